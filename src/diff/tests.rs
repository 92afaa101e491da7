//! Pairs of files, and the changes that they should give.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use proptest::prelude::*;
use sha2::{Digest, Sha256};

use super::*;
use crate::check::{Cause, FlowSource, Obstacle, Trace};
use crate::{gzip, short_names};

type Files<'a> = &'a [(&'a str, &'a str)];

fn tree(files: Files<'_>) -> Tree {
    files.iter().copied().collect()
}

fn rules(how: Compare, ignore: &[&str], redact: &[&str]) -> Rules {
    let patterns = |texts: &[&str]| texts.iter().map(|it| Pattern { text: (*it).to_owned(), written: None }).collect();
    Rules::new(how, patterns(ignore), patterns(redact)).unwrap()
}

/// Each change as `new line: path edit`, and what was folded into it.
fn spell(diff: &Diff) -> Vec<String> {
    let spell = |change: &Change| {
        let changed = change.edit.hunk().iter().filter(|line| line.side != Side::Both);
        let edit = match &change.edit {
            Edit::Added(value) => format!("+{value}"),
            Edit::Removed(value) => format!("-{value}"),
            Edit::Changed { old, new } => format!("{old} -> {new}"),
            Edit::Text(_) => changed.map(|line| format!("{}{}", line.side.sign(), line.text)).join("|"),
            Edit::Formatting(_) => "Formatting".to_owned(),
            other => format!("{other:?}").replace('"', ""),
        };
        let folded: String = change.derived.iter().map(|it| format!(" (and {}:{})", it.file, it.line)).collect();
        format!("{}: {}{folded}", change.new_line, format!("{} {edit}", change.path).trim())
    };
    diff.changes.iter().map(spell).collect()
}

#[track_caller]
fn check_trees(old: Files<'_>, new: Files<'_>, expected: &[&str]) {
    assert_eq!(spell(&compare(&tree(old), &tree(new), &Rules::default()).diff), expected);
}

#[track_caller]
fn check(name: &str, old: &str, new: &str, expected: &[&str]) {
    check_trees(&[(name, old)], &[(name, new)], expected);
}

#[track_caller]
fn check_edit(name: &str, old: &str, (from, to): (&str, &str), expected: &[&str]) {
    assert!(old.contains(from));
    check(name, old, &old.replace(from, to), expected);
}

#[test]
fn only_crlf_and_the_last_newline_are_forgiven() {
    check("a.yaml", "a: 1\r\nb: 2\r\n", "a: 1\nb: 2", &[]);
    for new in ["a: 1\nb:  2\n", "a: 1\nb: 2 # two\n", "a: 1\n'b': 2\n"] {
        check("f", "a: 1\nb: 2\n", new, &["2: Formatting"]);
    }
    check("f", "a: 1\n", "a: 1\n\n", &["2: Formatting"]);
    check("a.txt", "a\n", "\u{feff}a\n", &["1: Formatting"]);
    check("a.bin", "\0\r\n", "\0\n", &["1: Binary"]);
}

const NETWORK: &str = r#"resource "aws_subnet" "a" {
  cidr_block = "10.0.0.0/24"
  tags       = { "kubernetes.io/role" = "node" }
}
resource "aws_instance" "web" {
  subnet_id = aws_subnet.a.id
  count     = var.on ? 1 : 0
  disk {
    size = 8
  }
  policy = jsonencode({ Action = ["s3:Get", "s3:Put"] })
}
"#;

#[test]
fn terraform_is_compared_by_resource_and_attribute() {
    let edit = |edit, expected| check_edit("main.tf", NETWORK, edit, expected);
    edit(("\"node\"", "\"edge\""), &[r#"3: aws_subnet.a.tags["kubernetes.io/role"] node -> edge"#]);
    edit(("size = 8", "size = \"8\""), &["9: aws_instance.web.disk.size 8 -> \"8\""]);
    edit(("  disk {", "  disk { size = 4 }\n  disk {"), &["8: aws_instance.web.disk[0] +{size: 4}"]);
    edit(("\"s3:Get\", ", ""), &["11: aws_instance.web.policy.jsonencode().Action[0] -s3:Get"]);
    edit(("? 1 : 0", "? 2 : 0"), &["7: aws_instance.web.count var.on ? 1 : 0 -> var.on ? 2 : 0"]);
    edit(("var.on ? 1", "var.on /* why */ ?  1"), &["7: Formatting"]);
    edit(("size = 8", "size = "), &["9: -    size = 8|+    size ="]);
}

#[test]
fn a_rename_takes_its_references_with_it() {
    let renamed = NETWORK.replace("\"a\"", "\"private\"").replace("aws_subnet.a.", "aws_subnet.private.");
    check("main.tf", NETWORK, &renamed, &["1: aws_subnet.private Renamed { from: aws_subnet.a } (and main.tf:6)"]);
}

#[test]
fn another_resource_of_the_same_type_is_not_a_rename() {
    let route =
        |name, to| format!("resource \"aws_route\" \"{name}\" {{\n table = t\n gateway = g\n to = \"{to}\"\n}}\n");
    let expected = ["1: aws_route.a -{table: t, gateway: g, to: x}", "1: aws_route.b +{table: t, gateway: g, to: z}"];
    check("main.tf", &route("a", "x"), &route("b", "z"), &expected);
}

#[test]
fn resources_and_files_are_followed_when_they_move() {
    let (subnet, instance) = NETWORK.split_at(NETWORK.rfind("resource").unwrap());
    let expected = ["1: FileAdded", "1: aws_subnet.a Moved { from: main.tf }"];
    check_trees(&[("main.tf", NETWORK)], &[("main.tf", instance), ("net.tf", subnet)], &expected);
    let expected = ["1: FileRenamed { from: old }", "4: -d|+e"];
    check_trees(&[("old", "a\nb\nc\nd\n")], &[("new", "a\nb\nc\ne\n")], &expected);
}

#[test]
fn terraform_json_has_the_same_addresses() {
    let json = r#"{"resource": {"aws_vpc": {"main": {"cidr_block": "10.0.0.0/16"}}}}"#;
    check_edit("cdk.tf.json", json, ("/16", "/20"), &["1: aws_vpc.main.cidr_block 10.0.0.0/16 -> 10.0.0.0/20"]);
}

#[test]
fn lists_are_compared_in_order() {
    let list = |old: &str, new: &str, expected| check("f.yaml", &format!("l: {old}"), &format!("l: {new}"), expected);
    list("[a, b, c]", "[x, a, b, c]", &["1: l[0] +x"]);
    list("[a, b, c]", "[c, a, b]", &["1: l[0] Reordered { value: c, from: 2, to: 0 }"]);
    list("[app/web/v1]", "[other, app/web/v2]", &["1: l[0] +other", "1: l[1] app/web/v1 -> app/web/v2"]);
    list("[{name: a, v: 1}]", "[{name: z}, {name: a, v: 2}]", &["1: l[z] +{name: z}", "1: l[a].v 1 -> 2"]);
}

#[test]
fn spelling_that_changes_a_type_is_a_change() {
    check("f.yaml", "v: 1.30\non: yes\n", "v: 1.3\non: 'yes'\n", &["1: v 1.30 -> 1.3", "2: on yes -> \"yes\""]);
}

#[test]
fn kubernetes_objects_are_told_by_kind_and_name() {
    let web = "kind: Deployment\nmetadata: {name: web, namespace: shop}\nspec: {replicas: 2}\n";
    let both = format!("kind: Service\nmetadata: {{name: web}}\n---\n{}", web.replace('2', "3"));
    let expected =
        ["1: Service/web +{kind: Service, metadata: {name: web}}", "6: Deployment/shop/web > spec.replicas 2 -> 3"];
    check("all", web, &both, &expected);
}

#[test]
fn user_data_is_looked_into() {
    let script =
        |port| format!("#!/bin/sh\ncat > /etc/join.yaml <<'END'\nrole: node\nport: {port}\nEND\nstart {port}\n");
    check("boot", &script(1), &script(2), &["6: -start 1|+start 2", "4: /etc/join.yaml > port 1 -> 2"]);

    let packed = |port: &str| {
        format!("#!/bin/sh\necho '{}' | base64 -d | gzip -d > c\n", STANDARD.encode(gzip::compress(port.as_bytes())))
    };
    check("boot", &packed("port: 1\n"), &packed("port: 2\n"), &["2: c > port 1 -> 2"]);

    let mime = |kind: &str, packages: &str| {
        format!(
            "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/{kind}\n\
             Content-Disposition: attachment; filename=init\n\n#cloud-config\npackages: [{packages}]\n\n--B--\n"
        )
    };
    check("boot", &mime("plain", "jq"), &mime("plain", "jq, git"), &["8: init > packages[1] +git"]);
    let in_terraform =
        |text: String| format!("\nuser_data = \"{}\"\n", STANDARD.encode(gzip::compress(text.as_bytes())));
    let expected = ["2: user_data -Content-Type: text/plain|+Content-Type: text/html"];
    check("a.tf", &in_terraform(mime("plain", "jq")), &in_terraform(mime("html", "jq")), &expected);
}

#[test]
fn embedded_files_keep_their_lines() {
    let config = "#cloud-config\nwrite_files:\n- path: /run.sh\n  content: |\n    #!/bin/sh\n    one\n    two\n";
    check_edit("init", config, ("two", "three"), &["7: write_files[/run.sh].content -two|+three"]);
    check_edit("init", config, ("#cloud-config\n", ""), &["1: -#cloud-config"]);
}

#[test]
fn a_hash_is_folded_only_if_it_is_the_digest_of_a_changed_file() {
    let boot = |config: &str| format!("role: node\nhash: {}\n", STANDARD.encode(Sha256::digest(config)));
    let (old, new) = ("v: 1\n", "v: 2\n");
    let before = [("boot", &*boot(old)), ("config", old)];
    check_trees(&before, &[("boot", &boot(new)), ("config", new)], &["1: v 1 -> 2 (and boot:2)"]);

    let wrong = compare(&tree(&before), &tree(&[("boot", &boot("v: 3\n")), ("config", new)]), &Rules::default());
    assert_eq!(wrong.diff.changes.iter().map(|it| it.path.to_string()).collect_vec(), ["hash", "v"]);
}

#[test]
fn a_hash_of_a_hash_leads_back_to_the_first_change() {
    let files = |version: &str| {
        let hex = |text: &str| Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).join("");
        let sum = |text: &str| format!("SUM={}\n", hex(text));
        Tree::from_iter([("a", sum(&sum(version))), ("b", sum(version)), ("c", version.to_owned())])
    };
    let diff = compare(&files("one"), &files("two"), &Rules::default()).diff;
    assert_eq!(spell(&diff), ["1: -one|+two (and a:1) (and b:1)"]);
}

#[test]
fn secrets_never_reach_a_change() {
    let key = |line| format!("-----BEGIN PRIVATE KEY-----\na\nb\nc\n{line}\nd\ne\nf\n-----END PRIVATE KEY-----\n");
    check("key", &key("one"), &key("two"), &["5: -********|+********"]);
    check("f.yaml", "joinToken: one", "joinToken: two", &["1: joinToken ******** -> ********"]);
    check("f.yaml", "a: [--token, one]", "a: [--token, two]", &["1: a[--token] ******** -> ********"]);
    let secret = "kind: Secret\nmetadata: {name: s}\ndata: {a: b25l}\n";
    check_edit("f.yaml", secret, ("b25l", "dHdv"), &["3: Secret/s > data.a ******** -> ********"]);
    check(
        "f.yaml",
        "a: 1",
        "a: 1\nenv: [{name: DB_PASSWORD, value: one}]",
        &["2: env +[{name: DB_PASSWORD, value: ********}]"],
    );
}

#[test]
fn semantic_comparison_forgives_formatting_and_leaves_the_file_alone() {
    let (old, new) = (tree(&[("f.json", r#"{"a": 1, "b": 2}"#)]), tree(&[("f.json", "{\n\t\"b\": 2,\n\t\"a\": 1\n}")]));
    let comparison = compare(&old, &new, &rules(Compare::Semantic, &[], &[]));
    assert!(comparison.diff.is_empty());
    assert_eq!(comparison.updated.held(), old.held());
}

#[test]
fn an_update_keeps_what_is_ignored_and_masks_what_is_redacted() {
    let rules = rules(Compare::Exact, &["*.log", "meta.built", "f.yaml#absent"], &[r"run-(\d+)", "never"]);
    let old = tree(&[("f.yaml", "meta: {built: monday}\nid: run-REDACTED\nsize: 1\n"), ("a.log", "x")]);
    let new = tree(&[("f.yaml", "meta: {built: friday}\nid: run-77\nsize: 2\n"), ("logs/b.log", "y")]);
    let comparison = compare(&old, &new, &rules);
    assert_eq!(spell(&comparison.diff), ["3: size 1 -> 2"]);
    assert_eq!(comparison.unmatched.iter().map(|it| &it.text).collect_vec(), ["f.yaml#absent", "never"]);
    let written = tree(&[("f.yaml", "meta: {built: monday}\nid: run-REDACTED\nsize: 2\n"), ("a.log", "x")]);
    assert_eq!(comparison.updated.held(), written.held());
    assert!(compare(&written, &new, &rules).diff.is_empty());
}

#[test]
fn ignoring_one_value_does_not_forgive_the_formatting_of_the_rest() {
    let (old, new) = (tree(&[("f.yaml", "a: 1\nb: 2\n")]), tree(&[("f.yaml", "a: 5\nb:   2\n")]));
    assert_eq!(spell(&compare(&old, &new, &rules(Compare::Exact, &["a"], &[])).diff), ["2: Formatting"]);
}

#[test]
fn a_rule_matches_even_where_nothing_changed() {
    let same = tree(&[("main.tf", NETWORK)]);
    let rules = rules(Compare::Exact, &["aws_subnet.*", "disk.size", "tags.kubernetes.io/role"], &["s3:"]);
    assert_eq!(compare(&same, &same, &rules).unmatched, []);
}

#[test]
fn one_change_is_one_group_whatever_the_clusters_are_called() {
    let diff = |cluster: &str, bucket: &str| {
        let text = |bucket| format!("ClusterName: {cluster}\nstore: s3://{bucket}/{cluster}\n");
        let file = format!("data/{cluster}_config");
        compare(&tree(&[(&file, &text("old"))]), &tree(&[(&file, &text(bucket))]), &Rules::default()).diff
    };
    let cases = [("one", diff("a.test", "new")), ("odd", diff("b.test", "other")), ("two", diff("c.test", "new"))];
    let sections = group(cases.iter().map(|(name, diff)| (*name, diff)));
    assert_eq!(sections.iter().map(|section| section.cases.clone()).collect_vec(), [vec![0, 2], vec![1]]);
    let shared = &sections[0].groups[0];
    assert_eq!(shared.file, "data/{cluster}_config");
    assert_eq!(shared.edit, Edit::Changed { old: "s3://old/{cluster}".into(), new: "s3://new/{cluster}".into() });
}

#[test]
fn a_file_that_is_not_utf_8_is_compared_byte_for_byte() {
    let [old, new] = [b"caf\xe9", b"caf\xe8"].map(|bytes| Tree::from_iter([("menu", bytes.to_vec())]));
    assert_eq!(spell(&compare(&old, &new, &Rules::default()).diff), ["1: Binary"]);
}

#[test]
fn a_flow_is_put_beside_the_change_that_shifted_it() {
    let flow = |destination: &str, through: &str, blocker: Option<&str>| {
        let mut trace = Trace::default();
        trace.hop_through(through, "");
        trace.blocker = blocker.map(|resource| Obstacle::new(Cause::NoRoute, "", "").by(resource));
        Flow::new(FlowSource::named("nodes"), "", destination, trace)
    };
    let resources =
        |value| ["route", "rule"].map(|it| format!("resource \"{it}\" \"a\" {{\nv = {value}\ntags = {value}\n}}\n"));
    let [old, new] = [1, 2].map(|value| tree(&[("main.tf", &resources(value).concat())]));
    let before =
        [flow("lost", "module.vpc.route.a[0]", None), flow("freed", "x", Some("rule.a")), flow("odd", "x", None)];
    let after = [flow("lost", "x", Some("table.a")), flow("freed", "x", None), flow("odd", "x", Some("y"))];
    let mut diff = compare(&old, &new, &Rules::default()).diff;
    diff.trace_effects(&before, &after, None);
    let spell =
        |effects: &[FlowEffect]| effects.iter().map(|it| format!("{:?} {}", it.kind, it.destination)).join(", ");
    assert_eq!(diff.changes.iter().map(|it| spell(&it.effects)).collect_vec(), ["Cuts lost", "", "Opens freed", ""]);
    assert_eq!(spell(&diff.other_effects), "Cuts odd");
}

/// The change to which the cut is put down, where a flow is blocked if `blocks` holds of the file's text.
fn blamed(old: &str, new: &str, blocks: fn(&str) -> bool) -> Vec<String> {
    let trace = |tree: &Tree| {
        let text = String::from_utf8_lossy(tree.held().values().next()?).into_owned();
        let blocker = blocks(&text).then(|| Obstacle::new(Cause::NoRoute, "", "").by("route.a"));
        Some(vec![Flow::new(FlowSource::named("nodes"), "", "out", Trace { blocker, ..Trace::default() })])
    };
    let [old, new] = [old, new].map(|body| tree(&[("main.tf", &format!("resource \"route\" \"a\" {{\n{body}}}\n"))]));
    let mut diff = compare(&old, &new, &Rules::default()).diff;
    diff.trace_effects(&trace(&old).unwrap(), &trace(&new).unwrap(), Some(Trials::new(&old, &new, &trace)));
    diff.changes.iter().filter(|change| !change.effects.is_empty()).map(|change| change.path.to_string()).collect()
}

#[test]
fn of_several_changes_to_one_resource_only_the_guilty_cut() {
    let (old, new) = ("  a = 1\n  b = 1\n  gone {\n    x = 1\n  }\n", "  a = 2\n  b = 2\n  c = 2\n");
    assert_eq!(blamed(old, new, |text| text.contains("b = 2")), ["route.a.b"]);
    assert_eq!(blamed(old, new, |text| text.contains("c = 2")), ["route.a.c"]);
    assert_eq!(blamed(old, new, |text| !text.contains("gone")), ["route.a.gone"]);
    assert_eq!(blamed(old, new, |text| text.contains("a = 2") && text.contains("c = 2")), ["route.a.a", "route.a.c"]);
    assert_eq!(blamed(old, new, |text| text.contains("a = 2") || text.contains("c = 2")), ["route.a.a", "route.a.c"]);
}

/// An output with a cluster's name in full, cut short if it is long, and hashed, and with a digest of a file.
fn named_output(cluster: &str, more: &str) -> Tree {
    let role = short_names::fit(&format!("nodes.{cluster}"), 64);
    let balancer = short_names::with_hash(&format!("api-{}", cluster.replace('.', "-")), 32);
    let config = format!("ClusterName: {cluster}\n");
    let more = more.replace("ROLE", &role).replace("BALANCER", &balancer);
    let (name, hash) = (role.replace('.', "-"), STANDARD.encode(Sha256::digest(&config)));
    let main = format!(
        "resource \"role\" \"{name}\" {{\n  name = \"{role}\"\n  lb = \"{balancer}\"\n  hash = \"{hash}\"\n{more}}}\n"
    );
    tree(&[("main.tf", &main), (&format!("data/{role}.yaml"), &config)])
}

const LONG_NAME: &str = "a.name.that.is.much.longer.than.any.that.aws.would.take.for.a.role.test";

#[test]
fn changes_that_differ_in_a_shortened_or_hashed_name_are_one() {
    let edits_of = |more: &str| {
        let diff = |cluster| compare(&named_output(cluster, ""), &named_output(cluster, more), &Rules::default()).diff;
        let diffs = ["a.test", LONG_NAME].map(diff);
        let sections = group(["one", "two"].into_iter().zip(&diffs));
        sections.iter().flat_map(|section| &section.groups).map(|group| group.edit.clone()).collect_vec()
    };
    assert_eq!(edits_of("  for = \"ROLE\"\n"), [Edit::Added("nodes.{cluster}".into())]);
    assert_eq!(edits_of("  for = \"BALANCER\"\n"), [Edit::Added("api-{cluster}-{hash}".into())]);
    assert_eq!(edits_of("  for = \"a-master\"\n"), [Edit::Added("a-master".into())]);
}

#[test]
fn additions_that_differ_in_the_hash_of_an_added_file_are_one() {
    let diff = |cluster: &str| {
        let (config, added) = (format!("ClusterName: {cluster}\n"), format!("for: {cluster}\n"));
        let listed = format!("a: 1\nsum: {}\n", hex::encode(Sha256::digest(&added)));
        let old = tree(&[("config", &config), ("list.yaml", "a: 1\n")]);
        compare(&old, &tree(&[("config", &config), ("list.yaml", &listed), ("new", &added)]), &Rules::default()).diff
    };
    let diffs = ["a.test", "b.test"].map(diff);
    let [section] = &group(["one", "two"].into_iter().zip(&diffs))[..] else { panic!("not one section") };
    assert_eq!(section.groups[0].edit, Edit::Added("{hash}".into()));
}

#[test]
fn a_new_cluster_name_is_one_change_beside_the_others() {
    let longer = format!("not.{LONG_NAME}");
    let (old, new) = (named_output(LONG_NAME, ""), named_output(&longer, "  size = 2\n"));
    let comparison = compare(&old, &new, &Rules::default());
    let edits = comparison.diff.changes.iter().map(|change| change.edit.clone()).collect_vec();
    assert_eq!(edits, [Edit::Changed { old: LONG_NAME.into(), new: longer }, Edit::Added("2".into())]);
    assert_eq!(comparison.updated.held(), new.held());
}

#[test]
fn statements_are_paired_by_scope_and_actions_come_and_go() {
    let policy = |statements: &[(&str, &str)]| {
        let statement = |(action, on): &(&str, &str)| format!(r#"{{"Action": {action}, "Resource": "{on}"}}"#);
        format!(r#"{{"Statement": [{}]}}"#, statements.iter().map(statement).join(", "))
    };
    let old = policy(&[(r#"["s3:A", "s3:B"]"#, "x"), (r#"["kms:A", "kms:B"]"#, "y")]);
    let new = policy(&[(r#""ec2:New""#, "z"), (r#""s3:A""#, "x"), (r#"["kms:C", "kms:B"]"#, "y")]);
    let expected = [
        "1: Statement[0] +{Action: ec2:New, Resource: z}",
        "1: Statement[1].Action[1] -s3:B",
        "1: Statement[2].Action[0] -kms:A",
        "1: Statement[2].Action[0] +kms:C",
    ];
    check("policy.json", &old, &new, &expected);
}

fn fragments() -> impl Strategy<Value = String> {
    let pieces = [
        "a: 1\n",
        "b: &x [1, é]\n",
        "c: *x\n",
        "- a\n",
        "---\n",
        "  ",
        "#!/bin/sh\n",
        "cat <<E > f\n",
        "E\n",
        "x = 1\n",
        "b {\n",
        "}\n",
        "token=",
        "\r\n",
        "\"",
        "t: |\n",
        "Content-Type: text/plain\n\n",
        "1",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    #[test]
    fn the_verdict_is_exact_and_an_update_settles(old in fragments(), new in fragments(), extra in fragments()) {
        let ignoring = rules(Compare::Exact, &["a", "b[*]", "x"], &["token=(.+)"]);
        for (name, new) in ["f", "f.tf", "f.yaml"].into_iter().cartesian_product([new, old.clone() + &extra]) {
            let (before, after) = (tree(&[(name, &old)]), tree(&[(name, &new)]));
            let unix = |text: &str| text.replace("\r\n", "\n");
            let same = text::without_last_newline(&unix(&old)) == text::without_last_newline(&unix(&new));
            prop_assert_eq!(compare(&before, &after, &Rules::default()).diff.is_empty(), same);
            let updated = compare(&before, &after, &ignoring).updated;
            prop_assert_eq!(spell(&compare(&updated, &after, &ignoring).diff), Vec::<String>::new());
        }
    }
}

#[test]
fn a_sensitive_default_is_hidden_though_its_module_cannot_be_evaluated() {
    let variable = "variable \"pin\" {\n  sensitive = true\n  default = \"open-sesame\"\n}\n";
    let edit = ("open-sesame", "shut-sesame");
    let cycle = format!("{variable}locals {{\n  a = local.a\n}}\n");
    check_edit("main.tf", &cycle, edit, &["3: variable.pin.default ******** -> ********"]);
    let unparsed = format!("{variable}locals {{\n");
    check_edit("main.tf", &unparsed, edit, &[r#"3: -  default = "********"|+  default = "********""#]);
}
