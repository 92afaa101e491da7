//! Instances, nested blocks, JSON and override files.

use insta::assert_snapshot;

use super::*;

#[test]
fn count_and_for_each_give_terraforms_addresses() {
    let main = r#"
        resource "t" "none" { count = 0 }
        resource "t" "counted" {
          count      = "2"
          n          = count.index
          depends_on = [t.none]
          lifecycle { ignore_changes = [n] }
        }
        data "t" "keyed" {
          for_each = { "a b" = 1, c = 2 }
          pair     = [each.key, each.value]
        }
        resource "t" "chained" {
          for_each = data.t.keyed
          parent   = each.value.id
        }"#;
    assert_snapshot!(listing(&load(&[("main.tf", main)])), @r#"
    data.t.keyed["a b"] {pair = ["a b", 1]}
    data.t.keyed["c"] {pair = ["c", 2]}
    t.chained["a b"] {parent = data.t.keyed["a b"].id}
    t.chained["c"] {parent = data.t.keyed["c"].id}
    t.counted[0] {n = 0}
    t.counted[1] {n = 1}
    "#);
}

#[test]
fn a_conditional_between_a_list_and_a_set_can_be_a_for_each() {
    let main = r#"resource "t" "it" { for_each = true ? ["a"] : toset([]) }"#;
    assert_eq!(listing(&load(&[("main.tf", main)])), "t.it[\"a\"] {}\n");
}

#[test]
fn an_unknown_amount_gives_one_instance_that_may_exist() {
    let main = r#"
        variable "on" {}
        resource "t" "maybe" {
          count = var.on ? 1 : 0
          port  = 443
          n     = count.index
        }
        resource "t" "follower" {
          for_each = { for i, it in t.maybe : i => it }
          port     = each.value.port
        }
        resource "t" "partly" {
          for_each = toset(concat(["sure"], var.on))
          name     = each.key
        }"#;
    assert_snapshot!(listing(&load(&[("main.tf", main)])), @r#"
    t.follower[*] {port = 443} (may exist: `var.on` has no value)
    t.maybe[*] {n = unknown: var.on, port = 443} (may exist: `var.on` has no value)
    t.partly["sure"] {name = "sure"}
    t.partly[*] {name = unknown: var.on} (may exist: `var.on` has no value)
    "#);
}

#[test]
fn static_and_dynamic_blocks_read_alike() {
    let main = r#"
        variable "more" {}
        resource "t" "it" {
          rule { port = 1 }
          dynamic "rule" {
            for_each = { a = [2], b = [3, 4] }
            iterator = group
            content {
              port = group.key
              dynamic "inner" {
                for_each = group.value
                content { n = [group.key, inner.key, inner.value] }
              }
            }
          }
          dynamic "rule" {
            for_each = var.more
            content {
              port = 5
              peer = rule.value
            }
          }
        }"#;
    let configuration = load(&[("main.tf", main)]);
    let rules = configuration.resources[0].items_of("rule");
    assert_eq!(rules.iter().map(|rule| rule.may_exist().is_some()).collect::<Vec<_>>(), [false, false, false, true]);
    assert_eq!(rules[0].span().to_string(), "main.tf:4");
    assert_snapshot!(listing(&configuration), @r#"t.it {rule = [{port = 1}, {inner = [{n = ["a", 0, 2]}], port = "a"}, {inner = [{n = ["b", 0, 3]}, {n = ["b", 1, 4]}], port = "b"}, {peer = unknown: var.more, port = 5}]}"#);
}

#[test]
fn json_gives_what_hcl_does() {
    let hcl = r#"
        variable "ports" {
          type    = set(number)
          default = ["443", 80]
        }
        variable "raw" { default = "$${literal}" }
        locals { name = "n-${length(var.ports)}" }
        resource "t" "it" {
          count = 1
          name  = "${local.name}-${var.raw}"
          tags  = { (local.name) = lookup({}, "k", null) }
          rule { port = 22 }
          dynamic "rule" {
            for_each = var.ports
            iterator = each_port
            content { port = each_port.value }
          }
        }"#;
    let json = r#"{
	"//": "a comment",
	"//": "another",
	"variable": {"ports": {"type": "set(number)", "default": ["443", 80]}, "raw": {"default": "${literal}"}},
	"locals": [{"name": "n-${length(var.ports)}"}],
	"resource": [{"t": {"it": [{
		"//": {"path": "stack/it"},
		"count": 1,
		"name": "${local.name}-${var.raw}",
		"tags": {"${local.name}": "${lookup({}, \"k\", null)}"},
		"rule": {"port": 22},
		"dynamic": {"rule": {"for_each": "${var.ports}", "iterator": "each_port", "content": {"port": "${each_port.value}"}}}
	}]}}]
}"#;
    let from_json = load(&[("main.tf.json", json)]);
    assert_eq!(listing(&from_json), listing(&load(&[("main.tf", hcl)])));
    assert_eq!(from_json.resources[0].body.entry("name").unwrap().span.to_string(), "main.tf.json:9");
}

#[test]
fn override_files_replace_attributes_and_whole_groups_of_blocks() {
    let configuration = load(&[
        (
            "main.tf",
            "locals { n = 1 }\nresource \"t\" \"it\" {\n a = local.n\n b = 1\n rule { x = 1 }\n rule { x = 2 }\n}",
        ),
        ("a_override.tf", "locals { n = 2 }\nresource \"t\" \"it\" {\n b = 2\n rule { y = 3 }\n}"),
        ("override.tf.json", r#"{"resource": {"t": {"it": {"b": 3}}}}"#),
        (".hidden.tf", "not HCL at all"),
        ("other.tf", "not read, since there is an other.tofu"),
        ("other.tofu", ""),
    ]);
    assert_eq!(listing(&configuration), "t.it {a = 2, b = 3, rule = [{y = 3}]}\n");
}

#[test]
fn resources_may_read_each_others_other_attributes() {
    let main = "resource \"t\" \"a\" {\n x = 1\n y = t.b.x\n}\nresource \"t\" \"b\" {\n x = 2\n y = t.a.x\n}";
    assert_eq!(listing(&load(&[("main.tf", main)])), "t.a {x = 1, y = 2}\nt.b {x = 2, y = 1}\n");
}

#[test]
fn an_invalid_expression_costs_only_its_attribute() {
    let main = "resource \"t\" \"a\" {\n  rule {\n    bad = [][0]\n    good = 1\n  }\n}";
    let configuration = load(&[("main.tf", main)]);
    let rule = &configuration.resources[0].items_of("rule")[0];
    assert_eq!(rule.get("good").unwrap().as_i64(), Some(1));
    assert_eq!(rule.get("bad").unwrap().as_unknown().unwrap().span().to_string(), "main.tf:3");
}

#[test]
fn a_repeated_key_in_an_object_takes_the_last_value() {
    check("", &[("{ a = 1, b = { c = 1, \"c\" = 2, c = 3 }, a = 2, a = 3 }", "{a = 3, b = {c = 3}}")]);
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let main = "resource \"t\" \"é\" {\n  a = <<-EOT\n    x\n    ${join(\"\", [for\n n in [1] : n])}\n  EOT\n}\n";
    let windows = format!("\u{feff}{}", main.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [main.as_bytes().to_vec(), windows.into_bytes(), wide] {
        let configuration = evaluate(&Tree::from_iter([("main.tf", bytes)]), &Inputs::default()).unwrap();
        assert_eq!(listing(&configuration), "t.é {a = \"x\\n1\\n\"}\n");
    }
}

#[test]
fn a_provider_may_fill_in_nested_blocks_at_any_depth() {
    check(
        "resource \"t\" \"a\" {\n nic {\n access { tier = 1 }\n mtu = null\n }\n dynamic \"net\" {\n for_each = []\n content {}\n }\n}",
        &[
            ("t.a.nic[0].access[0].tier", "1"),
            ("t.a.nic[0].access[0].ip", "t.a.nic[0].access[0].ip"),
            ("t.a.nic[0].mtu", "t.a.nic[0].mtu"),
            ("t.a.net[0].range", "t.a.net[0].range"),
        ],
    );
}
