//! References and unknowns, through operators and functions.

use super::*;

const CLOUD: &str = r#"
variable "unset" {}
data "aws_availability_zones" "up" {}
resource "aws_vpc" "a" { cidr_block = "10.0.0.0/16" }
data "aws_vpc" "again" { id = aws_vpc.a.id }
resource "aws_lb" "api" {
  name = null
  subnet_mapping { subnet_id = "subnet-1" }
}
resource "aws_instance" "pool" { count = 2 }
resource "aws_subnet" "some" {
  count  = var.unset
  vpc_id = aws_vpc.a.id
}
locals {
  url    = "https://${aws_lb.api.dns_name}:6443"
  zones  = data.aws_availability_zones.up.names
  v6     = aws_vpc.a.ipv6_cidr_block
  length = local.v6 == "" ? null : tonumber(regex(".*/(\\d+)", local.v6)[0])
}
"#;
const UNSET: &str = "unknown: var.unset";

#[test]
fn an_attribute_is_as_configured_or_else_a_reference() {
    check(
        CLOUD,
        &[
            ("aws_vpc.a.cidr_block", "10.0.0.0/16"),
            ("aws_vpc.a.id", "aws_vpc.a.id"),
            ("[data.aws_vpc.again.cidr_block, data.aws_vpc.again.arn]", r#"["10.0.0.0/16", aws_vpc.a.arn]"#),
            ("aws_lb.api.name", "aws_lb.api.name"),
            ("aws_lb.api.subnet_mapping[0].subnet_id", "subnet-1"),
            ("aws_lb.api.subnet_mapping[*].outpost_id", "[aws_lb.api.subnet_mapping[0].outpost_id]"),
            ("aws_instance.pool[1].ipv6_addresses[0]", "aws_instance.pool[1].ipv6_addresses[0]"),
            ("aws_instance.pool.*.id", "[aws_instance.pool[0].id, aws_instance.pool[1].id]"),
            ("aws_vpc.a[*].id", "[aws_vpc.a.id]"),
            (r#"lookup(aws_vpc.a, "cidr_block", "")"#, "10.0.0.0/16"),
            ("merge(aws_vpc.a, { extra = 1 }).id", "aws_vpc.a.id"),
            ("try(aws_instance.pool[2].id, aws_instance.pool[0].id)", "aws_instance.pool[0].id"),
        ],
    );
}

#[test]
fn string_functions_keep_the_symbols_that_they_cannot_change() {
    check(
        CLOUD,
        &[
            ("local.url", "https://${aws_lb.api.dns_name}:6443"),
            (r#"format("%s:%d", aws_lb.api.dns_name, 80)"#, "${aws_lb.api.dns_name}:80"),
            (r#"join(",", aws_instance.pool[*].id)"#, "${aws_instance.pool[0].id},${aws_instance.pool[1].id}"),
            (r#"split(",", join(",", aws_instance.pool[*].id))[1]"#, "aws_instance.pool[1].id"),
            (r#"trimsuffix(trimprefix(local.url, "https://"), ":6443")"#, "aws_lb.api.dns_name"),
            (r#"split(",", join(",", [aws_vpc.a.id]))"#, "[aws_vpc.a.id]"),
            (r#"replace(local.url, "6443", "9345")"#, "https://${aws_lb.api.dns_name}:9345"),
            (r#"replace("to HOST", "HOST", aws_lb.api.dns_name)"#, "to ${aws_lb.api.dns_name}"),
            (r#"formatlist("%s/32", aws_instance.pool[*].public_ip)[0]"#, "${aws_instance.pool[0].public_ip}/32"),
            ("jsonencode({ a = [aws_vpc.a.id] })", r#"{"a":["${aws_vpc.a.id}"]}"#),
            ("yamldecode(yamlencode({ a = local.url })).a", "https://${aws_lb.api.dns_name}:6443"),
            ("base64decode(base64encode(local.url))", "https://${aws_lb.api.dns_name}:6443"),
            (r#""a ${var.unset} b""#, "a ${unknown: var.unset} b"),
            (r#"replace(local.url, ".", "-")"#, "unknown: aws_lb.api.dns_name"),
            (r#"split(".", aws_lb.api.dns_name)[0]"#, "unknown: aws_lb.api.dns_name"),
            ("sha256(local.url)", "unknown: aws_lb.api.dns_name"),
            ("timestamp()", "unknown: timestamp()"),
            (r#"provider::aws::arn_parse("a")"#, "unknown: provider::aws::arn_parse()"),
        ],
    );
}

#[test]
fn tests_are_settled_only_where_no_value_could_change_them() {
    check(
        CLOUD,
        &[
            ("aws_vpc.a.id != null", "true"),
            (r#"aws_vpc.a.id == """#, "false"),
            (r#"local.url == "http://a""#, "false"),
            (r#"startswith(local.url, "ftp:")"#, "false"),
            ("contains([var.unset, aws_vpc.a.id], aws_vpc.a.id)", "true"),
            ("var.unset && false", "false"),
            ("var.unset || true", "true"),
            ("var.unset ? { a = 1, b = 2 } : { a = 1, b = 3 }", "{a = 1, b = unknown: var.unset}"),
            (r#"coalesce("", aws_lb.api.dns_name, "x")"#, "aws_lb.api.dns_name"),
            (r#"coalesce(aws_instance.pool[0].public_ip, "x")"#, "unknown: aws_instance.pool[0].public_ip"),
            (r#"local.url == "https://a:6443""#, "unknown: aws_lb.api.dns_name"),
            ("var.unset == var.unset", UNSET),
            ("var.unset != null", UNSET),
            ("try(var.unset.a, 1)", UNSET),
            ("can(var.unset.a)", UNSET),
        ],
    );
}

#[test]
fn collections_keep_what_is_known_of_them() {
    check(
        CLOUD,
        &[
            ("length([1, var.unset])", "2"),
            ("concat([1], var.unset, [2])", "[1, unknown: var.unset, 2]"),
            ("concat([1], var.unset, [2])[0]", "1"),
            ("concat([1], var.unset, [2])[2]", UNSET),
            ("length(flatten([[1], var.unset]))", UNSET),
            ("[for n in [1, 2] : n if n == 1 || var.unset]", "[1, unknown: var.unset]"),
            ("merge(var.unset, { a = 1 }).a", "1"),
            ("merge({ a = 1 }, var.unset).a", UNSET),
            (r#"lookup(merge(var.unset, {}), "a", 1)"#, UNSET),
            ("aws_subnet.some[*].id", "[aws_subnet.some[*].id, unknown: var.unset]"),
            ("aws_subnet.some[3].vpc_id", "aws_vpc.a.id"),
            ("element([for s in aws_subnet.some : s.id], 1)", "aws_subnet.some[*].id"),
            ("length(aws_subnet.some)", UNSET),
        ],
    );
}

#[test]
fn zones_are_symbols_that_can_be_counted_and_used_as_keys() {
    check(
        CLOUD,
        &[
            ("local.zones[4]", "data.aws_availability_zones.up.names[4]"),
            ("element(local.zones, 1)", "data.aws_availability_zones.up.names[1]"),
            ("length(slice(local.zones, 0, 2))", "2"),
            ("length(local.zones)", "3"),
            ("{ for i, zone in local.zones : zone => i }[local.zones[2]]", "2"),
            (r#"length(regexall("^[a-z]{2}-", local.zones[0]))"#, "1"),
            ("lookup({}, local.zones[0], 0)", "0"),
            ("index(local.zones, local.zones[1])", "1"),
            (r#"lookup({ "eu-west-1a" = 1 }, local.zones[0], 0)"#, "unknown: data.aws_availability_zones.up.names[0]"),
        ],
    );
}

#[test]
fn an_endpoint_gives_up_its_scheme_or_its_port() {
    check(
        "resource \"aws_eks_cluster\" \"k\" {}\nresource \"aws_db_instance\" \"db\" {}",
        &[
            (r#"replace(aws_eks_cluster.k.endpoint, "https://", "")"#, "aws_eks_cluster.k.endpoint.host"),
            (r#"trimprefix(aws_eks_cluster.k.endpoint, "https://")"#, "aws_eks_cluster.k.endpoint.host"),
            (r#"split("//", aws_eks_cluster.k.endpoint)[1]"#, "aws_eks_cluster.k.endpoint.host"),
            (r#"replace(aws_db_instance.db.endpoint, ":5432", "")"#, "aws_db_instance.db.address"),
            (r#"split(":", aws_db_instance.db.endpoint)[1]"#, "aws_db_instance.db.port"),
        ],
    );
}

#[test]
fn ranges_cut_from_a_reference_say_how() {
    check(
        CLOUD,
        &[
            ("cidrsubnet(local.v6, 8, 3)", "cidrsubnet(aws_vpc.a.ipv6_cidr_block, 8, 3)"),
            ("cidrsubnets(local.v6, 8, 4)[1]", "cidrsubnet(aws_vpc.a.ipv6_cidr_block, 4, 1)"),
            ("cidrhost(cidrsubnet(local.v6, 8, 3), 9)", "cidrhost(cidrsubnet(aws_vpc.a.ipv6_cidr_block, 8, 3), 9)"),
            ("cidrsubnet(local.v6, 64 - local.length, 5)", "/64 number 5 of aws_vpc.a.ipv6_cidr_block"),
            (r#"cidrsubnet(local.v6, 64 - split("/", local.v6)[1], 5)"#, "/64 number 5 of aws_vpc.a.ipv6_cidr_block"),
            ("cidrsubnet(local.v6, 8, 1) == cidrsubnet(local.v6, 8, 1)", "true"),
            ("cidrsubnet(var.unset, 8, 1)", UNSET),
        ],
    );
}

#[test]
fn an_unknown_says_what_is_missing_and_how_to_supply_it() {
    for (expression, reason, help) in [
        ("[aws_vpc.a.id, var.unset]", "`var.unset` has no value", "--var unset=VALUE"),
        (r#"file("gone.sh")"#, "there is no file gone.sh", "add the file"),
        ("local.ulr", "`local.ulr` is not declared; did you mean `url`?", "terraform validate"),
    ] {
        let why = value_of(CLOUD, expression).why_unknown().unwrap();
        assert!(why.to_string().ends_with(reason) && why.help().contains(help), "{why}: {}", why.help());
    }
}

#[test]
fn the_current_region_is_its_providers() {
    let main = "data \"aws_region\" \"here\" {}\ndata \"aws_region\" \"far\" { provider = aws.far }\n\
        provider \"aws\" { region = \"eu-west-1\" }\nprovider \"aws\" { alias = \"far\" }";
    check(
        main,
        &[("data.aws_region.here.name", "eu-west-1"), ("data.aws_region.far.name", "data.aws_region.far.name")],
    );
}

#[test]
fn default_tags_are_the_providers_and_nothing_is_being_applied() {
    let main = "data \"aws_default_tags\" \"it\" {}\nprovider \"aws\" {\n default_tags { tags = { a = 1 } }\n}";
    check(main, &[("data.aws_default_tags.it.tags", r#"{a = "1"}"#), ("terraform.applying", "false")]);
}

#[test]
fn yaml_that_only_terraform_reads_is_unknown_and_not_refused() {
    check("", &[(r#"try(yamldecode("a: 1\na: 2"), "refused")"#, "unknown: yamldecode()")]);
}
