//! One small network for each rule.

use super::{BALANCER, IPV6_ONLY, Net, trace};
use crate::check::Cause::{self, *};

pub const WEB: &str = "github.com:443";
pub const SERVER: &str = "10.0.1.10:6443";
pub const FRONT: &str = "aws_lb.api.dns_name:6443";

#[track_caller]
pub fn reaches(layers: &[&str], dial: &str) {
    reaches_given("", layers, dial);
}

#[track_caller]
pub fn reaches_given(facts: &str, layers: &[&str], dial: &str) {
    assert_eq!(trace(&Net::new(layers), facts, dial).obstacles(), []);
}

#[track_caller]
pub fn stops(layers: &[&str], dial: &str, cause: Cause, mention: &str) {
    stops_given("", layers, dial, cause, mention);
}

#[track_caller]
pub fn stops_given(facts: &str, layers: &[&str], dial: &str, cause: Cause, mention: &str) {
    let trace = trace(&Net::new(layers), facts, dial);
    let Some(obstacle) = trace.obstacles().first() else { panic!("it gets through: {:#?}", trace.hops) };
    let said = format!("{}; {}", obstacle.reason, obstacle.help);
    assert!(obstacle.cause == cause && said.contains(mention), "{}: {said}", obstacle.cause);
}

#[test]
fn ways_out() {
    reaches(&[], WEB);
    stops(&["-aws_route.back"], WEB, NoRoute, "aws_route_table.back");
    stops(&["-aws_route.front"], WEB, NoRoute, "where aws_nat_gateway.out sits");
    stops(&["aws_nat_gateway.out: subnet_id = aws_subnet.back.id"], WEB, NoRoute, "leads back to it");
    stops(&[r#"aws_nat_gateway.out: connectivity_type = "private""#], WEB, NoRoute, "no public address");
    stops(&["aws_internet_gateway.out: vpc_id = null"], WEB, NoRoute, "not attached");
    stops(&[], "192.168.0.9:443", NoRoute, "private addresses");
    let in_front = "aws_instance.client: subnet_id = aws_subnet.front.id";
    let assigns = "aws_subnet.front: map_public_ip_on_launch = true";
    stops(&[in_front], WEB, NoPublicAddress, "aws_instance.client");
    reaches(&[in_front, assigns], WEB);
    stops(&[in_front, "aws_eip.any: instance = var.unset"], WEB, Unknown, "var.unset");
    reaches(&[in_front, "aws_eip.own: instance = aws_instance.client.id"], WEB);
    stops(&[in_front, assigns, "aws_instance.client: associate_public_ip_address = false"], WEB, NoPublicAddress, "");
}

#[test]
fn the_main_table_and_the_longest_prefix() {
    let unassociated = "-aws_route_table_association.back";
    stops(&[unassociated], WEB, NoRoute, "main_route_table_id");
    reaches(
        &[
            unassociated,
            "aws_main_route_table_association.m: vpc_id = aws_vpc.main.id; route_table_id = aws_route_table.back.id",
        ],
        WEB,
    );
    reaches(&[unassociated, "aws_route.back: route_table_id = aws_vpc.main.default_route_table_id"], WEB);
    let narrower = r#"aws_route.lab: route_table_id = aws_route_table.back.id; destination_cidr_block = "192.168.0.0/16"; transit_gateway_id = "tgw-1""#;
    reaches(&[narrower], WEB);
    stops(&[narrower], "192.168.0.9:443", Unknown, "transit gateway tgw-1");
}

#[test]
fn ipv6_only_subnets() {
    reaches(&[IPV6_ONLY], WEB);
    reaches(&[IPV6_ONLY], "169.254.169.254:80");
    stops(&[IPV6_ONLY], SERVER, AddressFamily, "no IPv4 address");
    stops(&[IPV6_ONLY, "aws_subnet.back: enable_dns64 = false"], WEB, AddressFamily, "DNS64");
    stops(&[IPV6_ONLY, "-aws_route.nat64"], WEB, NoRoute, "64:ff9b::/96");
    reaches(&[IPV6_ONLY, "-aws_route.nat64"], "dl.k8s.io:443");
    // A real AAAA record is never replaced by a made-up one.
    stops(&[IPV6_ONLY, "-aws_route.ipv6"], "dl.k8s.io:443", NoRoute, "::/0");
    // Behind NAT64 the server sees the gateway, which is not in the client's group.
    stops(&[IPV6_ONLY], "aws_instance.server.private_dns:6443", SecurityGroup, "10.0.1.0/24");
}

#[test]
fn a_hosts_families_matter_only_when_the_two_ways_differ() {
    reaches(&[IPV6_ONLY], "example.org:443");
    let no_nat64 = [IPV6_ONLY, "-aws_route.nat64"];
    stops(&no_nat64, "example.org:443", Unknown, "whether example.org has IPv6");
    reaches_given("names: {example.org: {families: [ipv4, ipv6]}}", &no_nat64, "example.org:443");
    stops_given("names: {example.org: {families: [ipv4]}}", &no_nat64, "example.org:443", NoRoute, "64:ff9b");
}

#[test]
fn security_groups() {
    reaches(&[], SERVER);
    stops(&[], "10.0.1.10:22", SecurityGroup, "no ingress rule of aws_security_group.server");
    stops(&["-aws_security_group_rule.out"], SERVER, SecurityGroup, "no egress rule");
    let gone = "-aws_vpc_security_group_ingress_rule.in";
    let inline = |ranges: &str| {
        format!(
            r#"aws_security_group.server: ingress = [{{ protocol = "6", from_port = 6000, to_port = 7000, cidr_blocks = {ranges} }}]"#
        )
    };
    reaches(&[gone, &inline(r#"["10.0.2.0/24"]"#)], SERVER);
    reaches(&[gone, &inline(r#"["10.0.2.0/25", "10.0.2.128/25"]"#)], SERVER);
    reaches(&[gone, &inline(r#"["${aws_instance.client.private_ip}/32"]"#)], SERVER);
    stops(&[gone, &inline(r#"["10.0.2.0/25"]"#)], SERVER, Unknown, "may or may not hold");
    stops(&[&inline(r#"["10.9.0.0/16"]"#)], SERVER, SecurityGroup, "overwrite");
    let defaults = "aws_instance.client: vpc_security_group_ids = []\naws_instance.server: vpc_security_group_ids = []";
    reaches(&[defaults], SERVER);
    stops(
        &[defaults, "aws_default_security_group.none: vpc_id = aws_vpc.main.id"],
        SERVER,
        SecurityGroup,
        "aws_default_security_group.none",
    );
}

#[test]
fn attached_groups_and_interfaces() {
    let bare = "aws_instance.server: vpc_security_group_ids = []";
    let attached = "aws_network_interface_sg_attachment.a: security_group_id = aws_security_group.server.id; network_interface_id = aws_instance.server.primary_network_interface_id";
    stops(&[bare], SERVER, SecurityGroup, "default_security_group_id");
    reaches(&[bare, attached], SERVER);
    let second = r#"aws_network_interface.b: subnet_id = aws_subnet.back.id; private_ips = ["10.0.2.20"]; security_groups = [aws_security_group.server.id]; attachment = [{ instance = aws_instance.server.id }]"#;
    reaches(&[bare, second], "10.0.2.20:6443");
}

#[test]
fn an_outside_group_matters_only_when_no_visible_rule_allows() {
    let outside = r#"aws_instance.server: vpc_security_group_ids = [aws_security_group.server.id, "sg-1"]"#;
    reaches(&[outside], SERVER);
    stops(&[outside], "10.0.1.10:22", Unknown, "sg-1");
    let facts = "aws: {securityGroups: {sg-1: {ingress: [{ports: [22], cidrs: [10.0.0.0/8]}]}}}";
    reaches_given(facts, &[outside], "10.0.1.10:22");
    stops_given(facts, &[outside], "10.0.1.10:23", SecurityGroup, "sg-1");
}

fn acl(subnet: &str, inbound: &[(u16, &str, u16, u16)]) -> String {
    let entry = |(number, action, from, to): &(u16, &str, u16, u16)| {
        format!(
            r#"{{ rule_no = {number}, action = "{action}", protocol = "tcp", from_port = {from}, to_port = {to}, cidr_block = "0.0.0.0/0" }},"#
        )
    };
    let (ingress, egress): (String, _) = (inbound.iter().map(entry).collect(), entry(&(1, "allow", 0, 65535)));
    format!("aws_network_acl.guard: subnet_ids = [aws_subnet.{subnet}.id]; ingress = [{ingress}]; egress = [{egress}]")
}

#[test]
fn network_acls() {
    stops(&[&acl("back", &[(1, "allow", 443, 443)])], WEB, NetworkAcl, "replies entering");
    reaches(&[&acl("back", &[(1, "allow", 32768, 61000)])], WEB);
    reaches(&[&acl("back", &[(2, "deny", 0, 65535), (1, "allow", 1024, 65535)])], WEB);
    stops(&[&acl("back", &[(1, "deny", 0, 65535), (2, "allow", 1024, 65535)])], WEB, NetworkAcl, "denies");
    let separate = r#"aws_network_acl_rule.r: network_acl_id = aws_network_acl.guard.id; rule_number = 9; rule_action = "allow"; protocol = "-1"; cidr_block = "0.0.0.0/0""#;
    stops(&[&acl("back", &[(1, "allow", 443, 443)]), separate], WEB, NetworkAcl, "overwrite");
    // The NAT gateway's subnet takes the request in, and its replies come back to a wider range.
    stops(&[&acl("front", &[(1, "allow", 1024, 65535)])], WEB, NetworkAcl, "requests entering");
    stops(&[&acl("front", &[(1, "allow", 443, 443), (2, "allow", 32768, 61000)])], WEB, NetworkAcl, "56% of replies");
    reaches(&[&acl("front", &[(1, "deny", 3389, 3389), (2, "allow", 0, 65535)])], WEB);
    reaches(&[&acl("front", &[]), "aws_instance.client: subnet_id = aws_subnet.front.id"], SERVER);
    stops(
        &["aws_default_network_acl.d: default_network_acl_id = aws_vpc.main.default_network_acl_id"],
        SERVER,
        NetworkAcl,
        "",
    );
}

#[test]
fn balancers() {
    reaches(&[BALANCER], FRONT);
    reaches(&[BALANCER], "10.0.1.77:6443");
    stops(&[BALANCER], "aws_lb.api.dns_name:9345", NoListener, "only for 6443");
    stops(&[BALANCER, "-aws_lb_target_group_attachment.api"], FRONT, NoTarget, "aws_lb_target_group.api");
    stops(&[BALANCER, "aws_lb_target_group.api: port = 443"], FRONT, SecurityGroup, "TCP 443");
    stops(&[BALANCER, "aws_lb_target_group.api: preserve_client_ip = false"], FRONT, SecurityGroup, "10.0.1.0/24");
    let by_group = "aws_vpc_security_group_ingress_rule.in: cidr_ipv4 = null; referenced_security_group_id = aws_security_group.client.id";
    stops(&[BALANCER, by_group], FRONT, SecurityGroup, "aws_security_group.server");
    let guarded = "aws_lb.api: security_groups = [aws_security_group.client.id]";
    stops(&[BALANCER, by_group, guarded], FRONT, SecurityGroup, "no ingress rule of aws_security_group.client");
    let admits = r#"aws_security_group.client: ingress = [{ protocol = "-1", self = true }]"#;
    reaches(&[BALANCER, by_group, guarded, admits], FRONT);
}

#[test]
fn an_internet_facing_balancer_sees_the_public_address() {
    let public = "aws_lb.api: internal = false";
    stops(&[BALANCER, public], FRONT, SecurityGroup, "public address of aws_nat_gateway.out");
    let admits_nat = r#"aws_vpc_security_group_ingress_rule.in: cidr_ipv4 = "${aws_eip.nat.public_ip}/32""#;
    reaches(&[BALANCER, public, admits_nat], FRONT);
    stops(&[BALANCER, public, admits_nat, "aws_lb.api: subnets = [aws_subnet.back.id]"], FRONT, NoRoute, "replies");
    reaches(&[BALANCER, public], "10.0.1.77:6443");
}

#[test]
fn zones_are_judged_one_by_one_only_for_a_literal() {
    let far = r#"aws_subnet.far: vpc_id = aws_vpc.main.id; availability_zone = "b"; cidr_block = "10.0.3.0/24""#;
    let both = "aws_lb.api: subnets = [aws_subnet.far.id, aws_subnet.front.id]";
    let crossing = "aws_lb.api: enable_cross_zone_load_balancing = true";
    reaches(&[BALANCER, far, both], FRONT);
    stops(&[BALANCER, far, both], "10.0.3.77:6443", NoTarget, "cross-zone");
    reaches(&[BALANCER, far, both, crossing], "10.0.3.77:6443");
    stops(
        &[BALANCER, far, crossing, "aws_lb.api: subnets = [aws_subnet.far.id]"],
        FRONT,
        NoTarget,
        "no subnet in the zones",
    );
}

#[test]
fn a_target_that_dials_its_own_balancer() {
    let itself = "aws_lb_target_group_attachment.own: target_group_arn = aws_lb_target_group.api.arn; target_id = aws_instance.client.id";
    stops(&[BALANCER, itself, "-aws_lb_target_group_attachment.api"], FRONT, NoTarget, "hairpin");
    let with_another = trace(&Net::new(&[BALANCER, itself]), "", FRONT);
    assert_eq!((with_another.obstacles().len(), with_another.cautions.len()), (0, 1));
}

#[test]
fn literals() {
    stops(&[], "10.0.1.77:6443", NoListener, "nothing in subnet");
    stops(&[BALANCER], "10.0.1.2:6443", NoListener, "reserves");
    reaches_given("aws: {otherAddresses: [10.0.1.77]}", &[BALANCER], "10.0.1.77:3128");
    stops(&[], "10.0.200.9:6443", NoRoute, "none of its subnets");
    let facts = "aws: {loadBalancerAddresses: {api: [10.0.1.50]}}";
    reaches_given(facts, &[BALANCER], "10.0.1.50:6443");
    stops_given(facts, &[BALANCER], "10.0.1.77:6443", NoListener, "10.0.1.77");
}

#[test]
fn private_zones() {
    let zone = r#"aws_route53_zone.z: name = "corp.example.org"; vpc = [{ vpc_id = aws_vpc.main.id }]"#;
    let record = r#"aws_route53_record.api: zone_id = aws_route53_zone.z.zone_id; name = "api"; type = "A"; records = [aws_instance.server.private_ip]"#;
    let name = "api.corp.example.org:6443";
    reaches(&[zone, record], name);
    reaches(&[zone, record], "aws_route53_record.api.fqdn:6443");
    stops(&[zone, record], "www.corp.example.org:443", UnresolvableName, "has no record");
    stops(&[zone, record, "aws_vpc.main: enable_dns_hostnames = null"], name, UnresolvableName, "enable_dns_hostnames");
    stops(
        &[zone, record, r#"aws_route53_zone.z: vpc = [{ vpc_id = "vpc-2" }]"#],
        name,
        UnresolvableName,
        "not associated",
    );
    let servers = "aws_vpc_dhcp_options.d: domain_name_servers = [\"10.0.0.53\"]
        aws_vpc_dhcp_options_association.d: vpc_id = aws_vpc.main.id; dhcp_options_id = aws_vpc_dhcp_options.d.id";
    stops(&[zone, record, servers, "aws_vpc.main: enable_dns_hostnames = null"], name, Unknown, "its own DNS servers");
    stops(&[zone, record, servers], name, Unknown, "its own DNS servers");
    reaches_given("aws: {vpcs: {aws_vpc.main: {amazonDns: true}}}", &[zone, record, servers], name);
    stops(&["aws_vpc.main: enable_dns_support = false"], WEB, UnresolvableName, "switched off");
    stops(&[], name, Unknown, "what api.corp.example.org points at");
    reaches_given("names: {api.corp.example.org: {addresses: [10.0.1.10]}}", &[], name);
}

#[test]
fn vpc_endpoints() {
    let closed = "-aws_route.back";
    let gateway = r#"aws_vpc_endpoint.s3: vpc_id = aws_vpc.main.id; service_name = "com.amazonaws.eu-west-1.s3"; route_table_ids = [aws_route_table.back.id]"#;
    reaches(&[closed, gateway], "s3.dualstack.eu-west-1.amazonaws.com:443");
    reaches(&[closed, gateway], "aws_s3_bucket.assets.bucket_regional_domain_name:443");
    stops(&[closed, gateway], "s3.us-east-2.amazonaws.com:443", NoRoute, "0.0.0.0/0");
    stops(&[closed, gateway], WEB, NoRoute, "0.0.0.0/0");
    let ssm = "ssm.eu-west-1.amazonaws.com:443";
    let interface = r#"aws_vpc_endpoint.ssm: vpc_id = aws_vpc.main.id; service_name = "com.amazonaws.eu-west-1.ssm"; vpc_endpoint_type = "Interface"; subnet_ids = [aws_subnet.back.id]; security_group_ids = [aws_security_group.server.id]"#;
    let private_dns = "aws_vpc_endpoint.ssm: private_dns_enabled = true";
    stops(&[closed, interface], ssm, NoRoute, "0.0.0.0/0");
    stops(&[closed, interface, private_dns], ssm, SecurityGroup, "TCP 443");
    reaches(&[closed, interface, private_dns, "aws_vpc_security_group_ingress_rule.in: from_port = 443"], ssm);
}

#[test]
fn peered_vpcs_need_a_route_on_both_sides() {
    let peered = r#"
        aws_vpc.peer: cidr_block = "10.1.0.0/16"
        aws_subnet.peer: vpc_id = aws_vpc.peer.id; cidr_block = "10.1.1.0/24"
        aws_instance.server: subnet_id = aws_subnet.peer.id; private_ip = "10.1.1.10"
        aws_vpc_peering_connection.p: vpc_id = aws_vpc.main.id; peer_vpc_id = aws_vpc.peer.id; auto_accept = true
        aws_route.there: route_table_id = aws_route_table.back.id; destination_cidr_block = "10.1.0.0/16"; vpc_peering_connection_id = aws_vpc_peering_connection.p.id
        aws_route.home: route_table_id = aws_vpc.peer.main_route_table_id; destination_cidr_block = "10.0.0.0/16"; vpc_peering_connection_id = aws_vpc_peering_connection.p.id"#;
    reaches(&[peered], "10.1.1.10:6443");
    stops(&[peered, "aws_vpc_peering_connection.p: auto_accept = null"], "10.1.1.10:6443", Unknown, "accepts");
    stops(&[peered, BALANCER], FRONT, NoTarget, "only for targets in the balancer's VPC");
    stops(&[peered, "-aws_route.home"], "10.1.1.10:6443", NoRoute, "aws_vpc.peer");
    stops(
        &[peered, "-aws_route.back", r#"aws_route.there: destination_cidr_block = "0.0.0.0/0""#],
        WEB,
        NoRoute,
        "only the peer",
    );
}

#[test]
fn instance_metadata() {
    reaches(&["-aws_security_group_rule.out"], "169.254.169.254:80");
    stops(
        &[r#"aws_instance.client: metadata_options = [{ http_endpoint = "disabled" }]"#],
        "169.254.169.254:80",
        Metadata,
        "switched off",
    );
    stops(&[IPV6_ONLY], "[fd00:ec2::254]:80", Metadata, "http_protocol_ipv6");
}

#[test]
fn facts_turn_an_unknown_into_a_verdict() {
    let transit = r#"aws_route.back: nat_gateway_id = null; transit_gateway_id = "tgw-1""#;
    stops(&[transit], WEB, Unknown, "tgw-1: {reaches:");
    reaches_given("aws: {gateways: {tgw-1: {reaches: [0.0.0.0/0]}}}", &[transit], WEB);
    stops_given("aws: {gateways: {tgw-1: {reaches: [10.0.0.0/8]}}}", &[transit], WEB, NoRoute, "by the facts");

    let existing = r#"aws_instance.client: subnet_id = "subnet-1"; associate_public_ip_address = false"#;
    let described = |way_out| {
        format!(
            "aws: {{vpcs: {{default: {{amazonDns: true}}}}, subnets: {{subnet-1: {{cidrs: [10.5.0.0/24], aclOpen: true, wayOut: {way_out}}}}}}}"
        )
    };
    assert!(
        trace(&Net::new(&[existing]), "", WEB)
            .doubts
            .iter()
            .any(|doubt| doubt.help.contains("subnet-1: {zone: TODO, cidrs: TODO"))
    );
    reaches_given(&described("nat"), &[existing], WEB);
    stops_given(&described("internet-gateway"), &[existing], WEB, NoPublicAddress, "");
    stops_given(&described("none"), &[existing], WEB, NoRoute, "subnet-1");

    let shared = "aws_subnet.front: vpc_id = \"vpc-1\"\naws_subnet.back: vpc_id = \"vpc-1\"";
    stops(&[shared], SERVER, Unknown, "defaultAclOpen");
    reaches_given("aws: {vpcs: {vpc-1: {defaultAclOpen: true}}}", &[shared], SERVER);
}

#[test]
fn only_flows_that_depend_on_an_unknown_are_unknown() {
    let uncertain = "aws_route.back: count = var.unset ? 1 : 0";
    stops(&[uncertain], WEB, Unknown, "var.unset");
    reaches(&[uncertain], SERVER);
    let module = r#"module.rules: source = "example/rules/aws"; group = aws_security_group.server.id"#;
    stops(&[module], "10.0.1.10:22", Unknown, "module.rules");
    stops(&[module, "-aws_route.back"], WEB, NoRoute, "");
}
