//! Databases, data sources, the default VPC, and networks that exist already.

use super::cases::{SERVER, WEB, reaches, reaches_given, stops, stops_given};
use super::{Net, trace, trace_with};
use crate::check::Cause::*;
use crate::check::Request;

#[test]
fn databases() {
    let group = r#"
        aws_db_subnet_group.g: name = "g"; subnet_ids = [aws_subnet.front.id, aws_subnet.back.id]
        aws_vpc_security_group_ingress_rule.in: from_port = 5432"#;
    let settings = r#"engine = "aurora-postgresql"; db_subnet_group_name = "g"; vpc_security_group_ids = [aws_security_group.server.id]"#;
    let (instance, cluster) = (format!("aws_db_instance.d: {settings}"), format!("aws_rds_cluster.d: {settings}"));
    reaches(&[group, &instance], "aws_db_instance.d.address:5432");
    stops(&[group, &instance], "aws_db_instance.d.address:3306", NoListener, "listens on 5432");
    reaches(&[group, &instance], "aws_db_instance.d.endpoint:3306");
    stops(&[group, &instance, "aws_db_instance.d: port = 3306"], "aws_db_instance.d.address:3306", SecurityGroup, "");
    stops(
        &[group, &instance, r#"aws_db_instance.d: db_subnet_group_name = "x""#],
        "aws_db_instance.d.address:5432",
        Unknown,
        "group x",
    );
    stops(&[group, &cluster], "aws_rds_cluster.d.endpoint:5432", NoTarget, "no instance");
    let member = "aws_rds_cluster_instance.i: cluster_identifier = aws_rds_cluster.d.id";
    reaches(&[group, &cluster, member], "aws_rds_cluster.d.reader_endpoint:5432");
    let own_port = Request { has_port_of_host: true, ..Request::default() };
    let to_own_port =
        trace_with(&Net::new(&[group, &cluster, member]), "", &[], "aws_rds_cluster.d.endpoint:1", &own_port);
    assert_eq!(to_own_port.obstacles(), []);
    reaches(&[group, &cluster, member], "aws_rds_cluster_instance.i.endpoint:5432");
}

#[test]
fn data_sources_find_what_the_module_makes() {
    let tagged = r#"
        aws_vpc.main: tags = { Name = "main" }
        aws_subnet.back: tags = { Tier = "private" }
        aws_subnet.front: tags = { Tier = "public" }
        data.aws_vpc.v: tags = { Name = "ma*" }
        data.aws_subnets.s: filter = [{ name = "vpc-id", values = [data.aws_vpc.v.id] }]; tags = { Tier = "private" }
        aws_instance.client: subnet_id = element(sort(data.aws_subnets.s.ids), 1)"#;
    reaches(&[tagged], WEB);
    stops(&[tagged, r#"data.aws_subnets.s: tags = { Tier = "public" }"#], WEB, NoPublicAddress, "");
    let elsewhere = [tagged, r#"data.aws_subnets.s: tags = { Tier = "other" }"#];
    stops(&elsewhere, WEB, Unknown, r#""data.aws_subnets.s.ids[1]": {"#);
    stops(&[tagged, "aws_subnet.front: tags = { Tier = var.unset }"], WEB, Unknown, "");
    reaches(
        &[
            tagged,
            "aws_vpc_security_group_ingress_rule.in: referenced_security_group_id = null; cidr_ipv4 = data.aws_vpc.v.cidr_block",
        ],
        SERVER,
    );
    let by_provider = r#"provider.aws: default_tags = [{ tags = { Tier = "private" } }]"#;
    reaches(&[tagged, by_provider, "aws_subnet.back: tags = null"], WEB);
    let apart = r#"aws_ec2_tag.t: resource_id = aws_subnet.front.id; key = "Tier"; value = "other""#;
    stops(&[elsewhere[0], elsewhere[1], apart], WEB, NoPublicAddress, "");
    let narrowed = |filter| {
        format!(
            r#"data.aws_subnets.s: tags = null; filter = [{{ name = "subnet-id", values = [aws_subnet.front.id, aws_subnet.back.id] }}, {{ {filter} }}]"#
        )
    };
    reaches(&[tagged, &narrowed(r#"name = "tag:Tier", values = ["private"]"#)], WEB);
    let any_zone = narrowed(r#"name = "availability-zone-id", values = ["euw1-az1"]"#);
    reaches(&[tagged, &any_zone.replace("aws_subnet.front.id", "aws_subnet.back.id")], WEB);
    let shuffled = |name| {
        format!(
            "random_shuffle.s: input = [aws_subnet.{name}.id]\naws_instance.client: subnet_id = element(random_shuffle.s.result, 3)"
        )
    };
    reaches(&[&shuffled("back")], WEB);
    stops(&[&shuffled("front")], WEB, NoPublicAddress, "");
    let by_name = r#"
        aws_security_group.client: name = "clients"
        data.aws_security_group.g: name = "clients"
        aws_vpc_security_group_ingress_rule.in: referenced_security_group_id = data.aws_security_group.g.id"#;
    reaches(&[by_name], SERVER);
    stops(
        &[by_name, r#"data.aws_security_group.g: name = "default"; vpc_id = aws_vpc.main.id"#],
        SERVER,
        SecurityGroup,
        "",
    );
}

#[test]
fn the_default_vpc_is_as_aws_makes_it_unless_facts_differ() {
    let bare = "aws_instance.client: subnet_id = null; vpc_security_group_ids = null";
    let hops = trace(&Net::new(&[bare]), "", WEB).hops;
    assert!(hops.iter().any(|hop| hop.assumed && hop.text.contains("default VPC")), "{hops:?}");
    reaches(&[bare], WEB);
    stops(&[bare, "aws_instance.client: associate_public_ip_address = false"], WEB, NoPublicAddress, "");
    stops_given("aws: {vpcs: {default: {wayOut: none}}}", &[bare], WEB, NoRoute, "");
    stops(&[bare, "aws_default_security_group.d: tags = {}"], WEB, SecurityGroup, "aws_default_security_group.d");

    let looked_up = r#"
        data.aws_vpc.d: default = true
        data.aws_subnets.d: filter = [{ name = "vpc-id", values = [data.aws_vpc.d.id] }]
        aws_default_subnet.b: availability_zone = "b"
        aws_instance.client: subnet_id = data.aws_subnets.d.ids[0]
        aws_instance.server: subnet_id = aws_default_subnet.b.id; private_ip = null
        aws_vpc_security_group_ingress_rule.in: referenced_security_group_id = null; cidr_ipv4 = data.aws_vpc.d.cidr_block"#;
    reaches(&[looked_up], "aws_instance.server.private_dns:6443");
    stops(&[looked_up], "aws_instance.server.private_ip:22", SecurityGroup, "");
}

#[test]
fn an_existing_network_is_one_doubt_that_its_help_settles_once_filled_in() {
    let existing = r#"
        aws_instance.client: subnet_id = "subnet-1"; vpc_security_group_ids = ["sg-1"]
        aws_instance.server: subnet_id = "subnet-2"; private_ip = null; vpc_security_group_ids = ["sg-1"]"#;
    for dial in [WEB, "aws_instance.server.private_dns:6443"] {
        let [doubt] = &trace(&Net::new(&[existing]), "", dial).doubts[..] else { panic!("not one doubt") };
        assert_eq!(
            doubt.headline.as_deref(),
            Some("the existing network is not described (1 VPC, 2 subnets, 1 security group)")
        );
        let (_, facts) = doubt.help.split_once('\n').unwrap();
        assert!(!facts.contains(" default:"), "{facts}");
        assert_eq!(trace(&Net::new(&[existing]), facts, dial).doubts[0].help, doubt.help);
        let filled = facts
            .replace("-1: {zone: TODO, cidrs: TODO", "-1: {zone: us-east-1a, cidrs: [10.0.1.0/24]")
            .replace("-2: {zone: TODO, cidrs: TODO", "-2: {zone: us-east-1a, cidrs: [10.0.2.0/24]")
            .replace("cidrs: TODO", "cidrs: [10.0.0.0/16]")
            .replace("wayOut: TODO", "wayOut: nat")
            .replace("dns64: TODO", "dns64: false")
            .replace("egress: TODO", "egress: [{cidrs: [0.0.0.0/0]}]");
        let half_a_group = filled.replace("ingress: TODO", "ingress: [TODO]").replace(": TODO", ": true");
        assert!(!trace(&Net::new(&[existing]), &half_a_group, dial).doubts.is_empty());
        reaches_given(&half_a_group.replace("[TODO]", "[{groups: [sg-1]}]"), &[existing], dial);
    }
}

#[test]
fn the_facts_on_offer_hold_what_a_data_source_asks_for() {
    let existing = r#"
        data.aws_vpc.shared: cidr_block = "10.7.0.0/16"
        data.aws_subnet.a: vpc_id = data.aws_vpc.shared.id; cidr_block = "10.7.1.0/24"; availability_zone = "eu-west-1b"
        aws_instance.client: subnet_id = data.aws_subnet.a.id; vpc_security_group_ids = ["sg-1"]"#;
    let help = trace(&Net::new(&[existing]), "", WEB).doubts.remove(0).help;
    for line in [
        "data.aws_vpc.shared: {cidrs: [10.7.0.0/16, TODO], wayOut: TODO,",
        "data.aws_subnet.a: {vpc: data.aws_vpc.shared, zone: eu-west-1b, cidrs: [10.7.1.0/24, TODO], wayOut: TODO,",
    ] {
        assert!(help.contains(line), "{help}");
    }
}

#[test]
fn a_subnet_that_is_looked_up_in_a_new_vpc_is_one_of_those_that_may_match() {
    let lookup = r#"data.aws_availability_zones.up: state = "available"
        aws_subnet.back: availability_zone = data.aws_availability_zones.up.names[0]
        data.aws_subnet.found: vpc_id = aws_vpc.main.id; availability_zone = "b"
        aws_instance.client: subnet_id = data.aws_subnet.found.id"#;
    reaches(&[lookup], WEB);
    stops(&[lookup, "-aws_route.back"], WEB, NoRoute, "aws_route_table.back");
}

#[test]
fn a_prefix_list_is_found_by_its_endpoint_or_its_name() {
    let endpoint = r#"aws_vpc_endpoint.s3: vpc_id = aws_vpc.main.id; service_name = "com.amazonaws.eu-west-1.s3"; route_table_ids = [aws_route_table.back.id]
        aws_security_group_rule.out: cidr_blocks = null; prefix_list_ids = [data.aws_prefix_list.s3.id]"#;
    for lookup in [
        "data.aws_prefix_list.s3: prefix_list_id = aws_vpc_endpoint.s3.prefix_list_id",
        r#"data.aws_prefix_list.s3: filter = [{ name = "prefix-list-name", values = ["com.amazonaws.eu-west-1.s3"] }]"#,
    ] {
        reaches(&[endpoint, lookup], "s3.eu-west-1.amazonaws.com:443");
        stops(&[endpoint, lookup], WEB, SecurityGroup, "no egress rule");
    }
}
