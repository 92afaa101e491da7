use super::*;
use crate::diff::{Diff, Rules, compare};
use crate::generate::module::golden;
use crate::terraform::Inputs;
use crate::tree::Tree;

fn diff_of(old: &[(&str, &str)], new: &[(&str, &str)]) -> Diff {
    let [old, new] = [old, new].map(|files| {
        let configuration =
            crate::terraform::evaluate_exactly(&files.iter().copied().collect(), &Inputs::default()).unwrap();
        Tree::from_iter([("evaluated.yaml", golden(&configuration).text)])
    });
    compare(&old, &new, &Rules::default()).diff
}

/// Each change in a few words, and then the counts.
fn plan(old: &[(&str, &str)], new: &[(&str, &str)]) -> Vec<String> {
    let diff = diff_of(old, new);
    let describe = |change: &Change| match &change.edit {
        Edit::Readdressed { from, fate } => format!("{fate:?} {from} -> {}", change.path),
        other => format!("{} {}", <&str>::from(other), change.path),
    };
    diff.changes.iter().map(describe).chain(diff.plan.map(|plan| plan.to_string())).collect()
}

fn plan_of(old: &str, new: &str) -> Vec<String> {
    plan(&[("main.tf", old)], &[("main.tf", new)])
}

const NETWORK: &str = r#"
resource "vpc" "main" { cidr = "10.0.0.0/16" }
resource "subnet" "a" {
  count = length(["x", "y", "z"])
  name  = ["x", "y", "z"][count.index]
  vpc   = vpc.main.id
}
output "vpc" { value = vpc.main.id }
"#;

#[test]
fn instances_are_added_changed_and_destroyed_by_address() {
    let new = NETWORK.replace(r#", "z""#, "").replace("/16", "/17") + "resource \"subnet\" \"b\" { name = \"w\" }";
    assert_eq!(
        plan_of(NETWORK, &new),
        ["removed subnet.a[2]", "added subnet.b", "changed vpc.main.cidr", "1 to add, 1 to change, 1 to destroy"]
    );
}

#[test]
fn a_rename_destroys_unless_a_moved_block_says_so() {
    let renamed = NETWORK.replace("main", "this").replace(r#""a""#, r#""b""#);
    assert_eq!(
        plan_of(NETWORK, &renamed),
        ["Recreated subnet.a -> subnet.b", "Recreated vpc.main -> vpc.this", "4 to add, 0 to change, 4 to destroy"]
    );
    let saved = renamed + "moved {\n from = vpc.main\n to = vpc.this\n}\nmoved {\n from = subnet.a\n to = subnet.b\n}";
    assert_eq!(
        plan_of(NETWORK, &saved),
        ["Kept subnet.a -> subnet.b", "Kept vpc.main -> vpc.this", "0 to add, 0 to change, 0 to destroy, 4 moved"]
    );
    assert_eq!(
        plan_of(NETWORK, &NETWORK.replace("main", "this")).last().unwrap(),
        "1 to add, 3 to change, 1 to destroy"
    );
}

#[test]
fn a_rename_is_recognised_beside_a_change_if_half_the_values_stay() {
    let old = NETWORK.replace("{ cidr", "{\n size = 1\n cidr").replace("/16\" }", "/16\"\n}");
    let new = old.replace("main", "this").replace("size = 1", "size = 2");
    assert_eq!(
        plan_of(&old, &new),
        ["RecreatedWithChanges vpc.main -> vpc.this", "changed vpc.this.size", "1 to add, 3 to change, 1 to destroy"]
    );
    assert_eq!(plan_of(&old, &new.replace("/16", "/17"))[0], "removed vpc.main");
}

#[test]
fn a_shifted_index_is_called_out_beside_what_terraform_would_do() {
    assert_eq!(
        plan_of(NETWORK, &NETWORK.replace(r#""y", "#, "")),
        [
            "Shifted subnet.a[2] -> subnet.a[1]",
            "removed subnet.a[2]",
            "changed subnet.a[1].name",
            "0 to add, 1 to change, 1 to destroy"
        ]
    );
}

#[test]
fn count_may_be_added_without_a_move_but_for_each_may_not() {
    let block = |repeat| format!("resource \"t\" \"a\" {{\n {repeat}\n x = 1\n}}");
    assert_eq!(plan_of(&block(""), &block("count = 1"))[0], "Kept t.a -> t.a[0]");
    let keyed = plan_of(&block("count = 1"), &block("for_each = toset([\"k\"])"));
    assert_eq!(keyed, ["Recreated t.a[0] -> t.a[\"k\"]", "1 to add, 0 to change, 1 to destroy"]);
}

#[test]
fn no_move_is_offered_from_an_open_key() {
    let block = |keys| format!("variable \"v\" {{}}\nresource \"t\" \"a\" {{\n for_each = {keys}\n x = 1\n}}\n");
    let changes = plan_of(&block("var.v"), &block("toset([\"k\"])"));
    assert!(!changes.iter().any(|change| change.starts_with("Recreated")), "{changes:?}");
}

#[test]
fn count_is_not_added_for_free_to_a_resource_that_a_move_mentions() {
    let block = |name, repeat| format!("resource \"t\" \"{name}\" {{\n {repeat}\n x = 1\n}}\n");
    let counted = block("b", "count = 1") + "moved {\n from = t.a\n to = t.b\n}";
    for old in [block("a", ""), block("b", "")] {
        assert_eq!(plan_of(&old, &counted).last().unwrap(), "1 to add, 0 to change, 1 to destroy");
    }
}

#[test]
fn a_renamed_module_is_one_move_and_its_data_sources_need_none() {
    let child = NETWORK.replace("\"10.0.0.0/16\"", "data.pool.it.cidr") + "data \"pool\" \"it\" {}";
    let call = |name| format!("module \"{name}\" {{ source = \"./m\" }}");
    let (old, new) = (call("old"), call("new"));
    assert_eq!(
        plan(&[("main.tf", &old), ("m/main.tf", &child)], &[("main.tf", &new), ("m/main.tf", &child)]),
        [
            "Recreated module.old -> module.new",
            "renamed module.new.data.pool.it",
            "4 to add, 0 to change, 4 to destroy"
        ]
    );
}

#[test]
fn a_move_inside_a_module_is_written_there() {
    let block = pairing::moved_block("module.m[0].t.a[1]", "module.m[0].t.a[\"b\"]");
    assert_eq!(block, ["# in module.m[0]", "moved {", "  from = t.a[1]", "  to   = t.a[\"b\"]", "}"]);
}

#[test]
fn what_is_dangerous_is_said_in_words() {
    let guarded = "resource \"r_a\" \"x\" {\n lifecycle { prevent_destroy = true }\n}";
    let bare = "resource \"r_a\" \"x\" {}";
    let moved = format!("{bare}\nmoved {{\n from = r_a.old\n to = r_a.x\n}}");
    let backend = |key| format!("terraform {{\n backend \"s3\" {{ key = \"{key}\" }}\n}}");
    let role = |account| format!("provider \"r\" {{\n assume_role {{ role = {account} }}\n}}");
    let output = |is_sensitive| format!("output \"o\" {{\n value = null\n sensitive = {is_sensitive}\n}}");
    let removed = |destroy| format!("removed {{\n from = r_a.x\n lifecycle {{ destroy = {destroy} }}\n}}");
    for (old, new, said) in [
        (guarded, bare, Some("no longer guards")),
        (guarded, "", Some("no longer guards")),
        (bare, guarded, None),
        (&moved, bare, Some("destroyed and made again")),
        (bare, &moved, None),
        (&backend("a"), &backend("b"), Some("another state")),
        (&role(1), &role(2), Some("another account")),
        (&output(true), &output(false), Some("no longer hidden")),
        (&removed(false), &removed(true), Some("destroyed and not forgotten")),
    ] {
        let changes = diff_of(&[("main.tf", old)], &[("main.tf", new)]).changes;
        let dangers = changes.iter().filter_map(|change| change.expanded.danger).collect_vec();
        assert!(!changes.is_empty(), "{new}");
        assert_eq!(dangers.len(), usize::from(said.is_some()), "{old}\n{new}\n{dangers:?}");
        assert!(dangers.iter().all(|danger| danger.contains(said.unwrap())), "{dangers:?}");
    }
    assert_eq!(plan_of(guarded, bare).last().unwrap(), "0 to add, 0 to change, 0 to destroy");
}
