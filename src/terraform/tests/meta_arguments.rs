//! Providers, dependencies, conditions and `moved` blocks.

use super::*;

#[track_caller]
fn instance<'a>(configuration: &'a Configuration, address: &str) -> &'a Resource {
    configuration.resources.iter().find(|resource| resource.address.as_str() == address).unwrap()
}

#[test]
fn a_resource_has_the_provider_that_reaches_it() {
    let root = r#"
        provider "aws" { region = "home" }
        provider "aws" {
          alias  = "far"
          region = "cn-north-1"
        }
        resource "aws_a" "plain" {}
        resource "aws_a" "aliased" { provider = aws.far }
        resource "aws_a" "own" { region = "own" }
        resource "other_a" "none" {}
        module "inherits" { source = "./m" }
        module "passed" {
          source    = "./m"
          providers = { aws = aws.far, aws.peer = aws }
        }
        output "partitions" { value = [module.inherits.partition, module.passed.partition] }"#;
    let child = r#"
        provider "aws" { alias = "peer" }
        resource "aws_a" "x" {}
        resource "aws_a" "y" { provider = aws.peer }
        data "aws_partition" "it" {}
        output "partition" { value = data.aws_partition.it.partition }"#;
    let loaded = load(&[("main.tf", root), ("m/main.tf", child)]);
    for (address, region) in [
        ("aws_a.plain", Some("home")),
        ("aws_a.aliased", Some("cn-north-1")),
        ("aws_a.own", Some("own")),
        ("other_a.none", None),
        ("module.inherits.aws_a.x", Some("home")),
        ("module.inherits.aws_a.y", None),
        ("module.passed.aws_a.x", Some("cn-north-1")),
        ("module.passed.aws_a.y", Some("home")),
    ] {
        assert_eq!(instance(&loaded, address).region().and_then(Value::as_str), region, "{address}");
    }
    assert_eq!(loaded.outputs[0].value.to_string(), r#"["aws", "aws-cn"]"#);
}

#[test]
fn a_resource_waits_for_what_is_written_on_the_way_to_it() {
    let root = r#"resource "t" "base" { name = "known" }
        locals { name = false ? t.base.name : "" }
        resource "t" "first" {}
        module "m" {
          source     = "./m"
          name       = local.name
          depends_on = [t.first]
        }
        resource "t" "by_output" { x = module.m.id }
        resource "t" "by_module" { depends_on = [module.m] }
        provider "helm" { host = t.base.host }
        resource "helm_release" "it" {}"#;
    let child = r#"variable "name" {}
        resource "t" "named" { name = var.name }
        resource "t" "other" {}
        output "id" { value = t.named.id }"#;
    let loaded = load(&[("main.tf", root), ("m/main.tf", child)]);
    let waits = |one, other| {
        let dependencies = loaded.dependencies.of(&instance(&loaded, one).address);
        dependencies.on(&instance(&loaded, other).address).map(ToString::to_string)
    };
    for (one, other, place) in [
        ("module.m.t.named", "t.base", Some("m/main.tf:2")),
        ("module.m.t.other", "t.base", None),
        ("module.m.t.other", "t.first", Some("main.tf:7")),
        ("t.by_output", "t.base", Some("main.tf:9")),
        ("t.by_output", "t.first", Some("main.tf:7")),
        ("t.by_output", "module.m.t.other", None),
        ("t.by_module", "module.m.t.other", Some("main.tf:10")),
        ("helm_release.it", "t.base", Some("main.tf:11")),
        ("t.base", "t.by_output", None),
    ] {
        assert_eq!(waits(one, other).as_deref(), place, "{one} on {other}");
    }
}

#[test]
fn a_false_condition_is_a_refusal_and_an_open_one_is_not() {
    let root = r#"variable "size" {
          default = 9
          validation {
            condition     = var.size < 5
            error_message = "${var.size} is too large."
          }
        }
        resource "t" "a" {
          count = 2
          size  = count.index
          lifecycle {
            precondition {
              condition     = count.index == 0
              error_message = "Only one."
            }
            postcondition {
              condition     = self.size < 2 && self.state == "up"
              error_message = "Down."
            }
          }
        }"#;
    let json = r#"{"variable": {"n": {"default": 1, "validation": {"condition": "${var.n > 1}", "error_message": "Small."}}}}"#;
    let loaded = load(&[("main.tf", root), ("more.tf.json", json)]);
    assert_eq!(
        loaded.warnings().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "more.tf.json:1: `var.n` fails its validation: Small.",
            "main.tf:2: `var.size` fails its validation: 9 is too large.",
            "main.tf:13: `t.a[1]` fails its precondition: Only one.",
        ]
    );
}

#[test]
fn moves_have_whole_addresses() {
    let child = "moved {\n from = t.a[0]\n to = t.b[\"x\"]\n}";
    let loaded = load(&[("main.tf", "module \"m\" {\n source = \"./m\"\n count = 1\n}"), ("m/main.tf", child)]);
    assert_eq!(loaded.moves, [Move { from: "module.m[0].t.a[0]".into(), to: "module.m[0].t.b[\"x\"]".into() }]);
}

#[test]
fn a_block_that_is_not_enabled_is_null() {
    let block = "resource \"t\" \"a\" {\n lifecycle { enabled = 1 > 2 }\n}";
    assert_eq!(listing(&load(&[("main.tf", block)])), "");
    check(block, &[("t.a == null", "true"), ("try(t.a.id, \"none\")", "none")]);
}
