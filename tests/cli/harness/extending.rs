//! `extends`, `[set]`, `unset`, `[matrix]`, `golden` and `expect-error`.

use insta::assert_snapshot;

use super::{ACCEPT, scripted, without_dns};
use crate::support::{CLUSTER, Sandbox};

/// Its output is the fixture's folder as a generator sees it, less the fixture.toml.
const SHOW: &str = "[generator]\ncommand = ['sh', '-c', 'cp -R \"$GOLDPATH_FIXTURE\"/. \"$GOLDPATH_OUT\"; rm -f \"$GOLDPATH_OUT\"/fixture.toml']\n";

const SWEEP: &str = r#"extends = "base"
golden = false
[set]
"facts.yaml:aws.loadBalancerAddresses.api" = "auto"
"spec.subnets[+]" = { name = "private-a", type = "Private", zone = "us-east-1a", cidr = "10.20.32.0/20" }
"spec.subnets[public-a].type" = "Utility"
"control-plane:spec.subnets" = ["private-a"]
"nodes:spec.subnets" = ["private-a"]
[matrix.balancer.ipv4]
[matrix.balancer.dual-stack]
"spec.subnets[public-a].ipv6CIDR" = "2001:db8::/64"
[matrix.dns.public]
[matrix.dns.none]
"spec.topology.dns.type" = "None"
[matrix.cni.calico]
"spec.networking" = { calico = {} }
[matrix.cni.cilium]
"spec.networking" = { cilium = {} }
"#;

fn over_base(name: &str, settings: &str) -> Sandbox {
    Sandbox::new().fixture("base", CLUSTER).file(&format!("fixtures/{name}/fixture.toml"), settings)
}

#[test]
fn a_change_to_a_base_reaches_all_that_extend_it() {
    let suite =
        over_base("child", "extends = 'base'\n[set]\n'nodes:spec.maxSize' = 5\nspec.kubernetesVersion = '1.35.0'\n")
            .file("fixtures/grandchild/fixture.toml", "extends = 'child'\nunset = ['spec.kubernetesApiAccess']\n")
            .fixture("by-hand", &CLUSTER.replace("maxSize: 2", "maxSize: 5").replace("1.34.0", "1.35.0"));
    suite.run("update-golden").exits(0);
    assert_eq!(suite.files("expected/child"), suite.files("expected/by-hand"));
    let terraform = suite.read("expected/grandchild/kubernetes.tf");
    assert!(terraform.contains("max_size              = 5") && !terraform.contains("0-0-0-0--0-ingress-tcp-443"));

    suite.replace("fixtures/base/cluster.yaml", "t3.medium", "t3.large");
    suite.run("test").exits(1).says("changed in 3 fixtures: base, child and grandchild");
}

#[test]
fn facts_merge_and_a_file_hides_its_bases_with_the_edits_to_it() {
    let suite = Sandbox::new()
        .file("goldpath.toml", SHOW)
        .file("fixtures/a/values.yaml", "size: 1\n")
        .file("fixtures/a/notes.txt", "a\n")
        .file("fixtures/a/facts.yaml", "aws: {accountId: '1'}\n")
        .file("fixtures/a/fixture.toml", "[set]\nsize = 2\n")
        .file("fixtures/b/values.yaml", "size: 3\n")
        .file("fixtures/b/facts.yaml", "aws: {partition: aws-cn}\n")
        .file("fixtures/b/fixture.toml", "extends = 'a'\nunset = ['notes.txt:']\n");
    suite.run("update-golden").exits(0);
    assert_eq!(
        [suite.read("expected/a/values.yaml"), suite.read("expected/b/values.yaml")],
        ["size: 2\n", "size: 3\n"]
    );
    assert_eq!(suite.read("expected/b/facts.yaml"), "{aws: {accountId: \"1\", partition: aws-cn}}\n");
    assert!(!suite.path("expected/b/notes.txt").exists());
    assert_eq!(suite.read("fixtures/a/values.yaml"), "size: 1\n");
}

#[test]
fn any_generators_yaml_json_and_tfvars_can_be_edited() {
    let edits = r#"extends = "a"
unset = ["values.yaml:ports[80]", "in.tfvars:old"]
[set]
"values.yaml:image.tag" = "1.30"
"data.json:list[+]" = { a = true }
"in.tfvars:tags.team" = "${x}"
"in.tfvars:zones[+]" = "b"
"in.tfvars:zones[+2]" = "c"
"in.tfvars:size" = 3
"#;
    let suite = Sandbox::new()
        .file("goldpath.toml", SHOW)
        .file("fixtures/a/values.yaml", "# kept\nimage: {name: !Ref app}\nports:\n- 80\n- 443\n")
        .file("fixtures/a/data.json", "{\"list\": [1.50]}")
        .file(
            "fixtures/a/in.tfvars",
            "# kept\nold = 1\ntags = {\n  env = \"dev\"\n  n = -1\n}\nzones = [\"a\"] # too\n",
        )
        .file("fixtures/b/fixture.toml", edits);
    suite.run("update-golden").exits(0);
    let files = suite.files("expected/b");
    assert_eq!(files["values.yaml"], "# kept\nimage: {name: !Ref app, tag: \"1.30\"}\nports:\n- 443\n");
    assert_eq!(files["data.json"], "{\"list\": [1.50, {\"a\": true}]}\n");
    let variables = "# kept\ntags = {env = \"dev\", \"n\" = -1, team = \"$\\u007bx}\"}\nzones = [\"a\", \"b\", \"c\"] # too\nsize = 3\n";
    assert_eq!(files["in.tfvars"], variables);
}

#[test]
fn each_combination_is_a_fixture_unless_it_is_left_out() {
    let matrix = "extends = 'base'\nexclude = [{size = 'large', dns = 'private'}, 'm-small-pub*']\n\
                  [matrix.size.small]\n[matrix.size.large]\n'nodes:spec.maxSize' = 9\n\
                  [matrix.dns.public]\n[matrix.dns.private]\n'spec.topology.dns.type' = 'Private'\n";
    let suite = over_base("m", matrix);
    assert_eq!(suite.run("test --list fixtures/m/").exits(0).stdout, "m-large-public\nm-small-private\n");
    suite.run("update-golden").exits(0);
    assert!(suite.read("expected/m-large-public/kubernetes.tf").contains("max_size              = 9"));
    suite.write("fixtures/n/fixture.toml", "extends = 'm-large-public'");
    suite.run("update-golden n").exits(0);
    assert_eq!(suite.files("expected/n"), suite.files("expected/m-large-public"));

    suite.write("fixtures/m/fixture.toml", format!("{matrix}oops"));
    suite.run("update-golden --prune").exits(2);
    assert!(suite.path("expected/m-large-public").exists());
}

#[test]
fn a_shared_finding_is_shown_once_and_its_accept_covers_no_more() {
    let suite = over_base("sweep", SWEEP);
    let report = suite.run("test sweep").exits(1).says("fails whenever balancer=dual-stack and dns=none");
    assert_eq!(report.stdout.matches("error[address-family]").count(), 1, "{report}");
    let accept = &report.stdout[report.stdout.find("[[accept]]").unwrap()..];
    let accept = accept.split("\n\n").next().unwrap();
    assert!(accept.contains("case = \"sweep-dual-stack-none-*\""), "{accept}");

    suite.write("fixtures/sweep/fixture.toml", format!("{SWEEP}{accept}"));
    suite.run("test sweep").exits(0).says("is still \"(say why)\"");
    assert!(!suite.path("expected").exists());
    suite.replace("fixtures/sweep/fixture.toml", "none-*", "none-calico");
    suite.run("test sweep").exits(1).says("FAIL sweep-dual-stack-none-cilium");

    suite.write("fixtures/sweep/fixture.toml", format!("{SWEEP}{accept}\n{ACCEPT}"));
    suite.run("test sweep").exits(1).says("matches no flow");
    suite.run("test sweep-ipv4-none-calico").exits(0);
}

#[test]
fn an_error_points_at_the_line_that_caused_it() {
    let errors = [
        "extends = 'base'\n[set]\n'nodes:spec.maxSize' = 'many'",
        "extends = 'base'\n[set]\n'node:spec.maxSize' = 3",
        "extends = 'base'\nunset = ['spec.subnet']",
        "extends = 'base'\n[set]\n'spec.networkCIDR' = '10.99.0.0/16'",
        "extends = 'base'\n[matrix.a.x]\n[matrix.a.y]\n'spec.networkCidr' = '10.20.0.0/16'\n[matrix.b.p]\n[matrix.b.q]",
        "extends = 'bsae'",
        "extends = 'a'",
        "extends = 'base'\n[matrix.x.p]\n[matrix.x.p-q]\n[matrix.y.q-r]\n[matrix.y.r]",
        "extends = 'base'\n[matrix]\nsize = [1, 2]",
        "extends = 'base'\nexclude = [{size = 'smal'}]\n[matrix.size.small]",
    ];
    let run = |settings: &str| over_base("a", settings).run("update-golden").exits(2).stderr;
    assert_snapshot!(errors.map(run).join("\n"));

    let axes: String = (0..14).map(|axis| format!("[matrix.a{axis}.x]\n[matrix.a{axis}.y]\n")).collect();
    assert!(run(&axes).contains("more than the limit of 10000 combinations"));
    let suite = over_base("middle", "extends = 'base'\n[set]\n'spec.subnets[0].type' = 'Open'");
    suite
        .file("fixtures/last/fixture.toml", "extends = 'middle'")
        .run("test last")
        .exits(2)
        .says("middle/fixture.toml:3");
    over_base("a", "").file("goldpath.toml", "extends = 'base'").run("test").exits(2).says("is for one fixture");
}

#[test]
fn a_fixture_without_a_golden_is_still_checked_and_its_old_golden_is_pruned() {
    let suite = over_base("a", "extends = 'base'");
    suite.run("update-golden").exits(0);
    suite.write("fixtures/a/fixture.toml", "extends = 'base'\ngolden = false");
    suite.run("test a").exits(1).says("keeps no golden");
    suite.run("update-golden --prune").exits(0);
    suite.run("test").exits(0);
    assert!(!suite.path("expected/a").exists());

    suite.write("fixtures/a/cluster.yaml", without_dns());
    let report = suite.run("test").exits(1).says("add to fixtures/a/facts.yaml").says("api: auto");
    assert!(!report.stdout.contains("[[accept]]"), "{report}");
    let finding = &suite.run("test a --format json").json()["findings"][0];
    suite.write("fixtures/a/facts.yaml", finding["facts"].as_str().unwrap());
    suite.run("test --strict").exits(0);
}

#[test]
fn a_refusal_can_be_a_fixture() {
    let refused = |pattern: &str, edit: &str| {
        over_base("a", &format!("extends = 'base'\nexpect-error = '{pattern}'\n[set]\n{edit}")).run("update-golden a")
    };
    refused("removed in kOps 1\\.28", "'spec.networking' = { weave = {} }").exits(0);
    refused("canal", "'spec.networking' = { weave = {} }").exits(1).says("another message").says("`weave`");
    refused(".", "").exits(1).says("should refuse");
    refused(".", "'nobody:spec.maxSize' = 1").exits(2).says("no document named");
    refused("(", "").exits(2).says("not a regular expression");
    let command = scripted("echo 'size is negative' >&2; exit 3", "");
    command.file("fixtures/a/fixture.toml", "expect-error = '^size is neg'").run("test").exits(0);
}

#[test]
fn case_keeps_an_accept_or_a_flow_to_its_folder() {
    let sandbox = Sandbox::new().file("cluster.yaml", without_dns());
    for folder in ["out/a", "out/b"] {
        sandbox.run(&format!("generate cluster.yaml --out {folder}")).exits(0);
    }
    let accept = sandbox.run("check out/a --format json").exits(1).json()["findings"][0]["accept"].clone();
    sandbox.write("accepts.toml", accept.as_str().unwrap());
    sandbox.run("check out/a/ --config accepts.toml").exits(0);
    let other = sandbox.run("check out/b --config accepts.toml").exits(1).says("unresolvable-name");
    assert!(!other.stdout.contains("matches no flow"), "{other}");

    let flow = "[[flow]]\ncase = 'b'\nfrom = 'nodes'\nto = 'control-plane*'\nport = 4001\n";
    let suite = Sandbox::new().fixture("a", CLUSTER).fixture("b", CLUSTER).file("goldpath.toml", flow);
    suite.run("update-golden").exits(1).says("REFUSED b").says("1 updated");
    suite.replace("goldpath.toml", "'b'", "'c'");
    suite.run("update-golden").exits(1).says("asserts nothing");
}

#[test]
fn output_with_the_suites_own_path_passes_in_another_checkout() {
    let script = "echo \"at: $GOLDPATH_ROOT/lib $GOLDPATH_FIXTURE/x $1\" > $1/paths.yaml";
    let [first, second] = [(); 2].map(|()| scripted(script, "").file("fixtures/b/fixture.toml", "extends = 'a'"));
    first.run("update-golden").exits(0);
    assert_eq!(
        first.read("expected/b/paths.yaml"),
        "at: /GOLDPATH_ROOT/lib /GOLDPATH_ROOT/fixtures/b/x /GOLDPATH_OUT\n"
    );
    first.files("expected").iter().for_each(|(name, text)| second.write(&format!("expected/{name}"), text));
    second.run("test").exits(0);

    let older = scripted("echo $GOLDPATH_ROOT/lib > $1/path", "");
    older.write("expected/a/path", older.path("lib").to_str().unwrap());
    older.run("test").exits(0);
}
