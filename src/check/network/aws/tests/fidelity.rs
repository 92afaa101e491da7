//! Where AWS does something other than what the spelling suggests, and what is not read.

use super::cases::{FRONT, SERVER, WEB, reaches, reaches_given, stops, stops_given};
use super::{BALANCER, IPV6_ONLY, Net, trace, trace_with};
use crate::check::Cause::{self, *};
use crate::check::{NetworkEffect, Request, Trace};

const PUBLIC: &str = "aws_instance.client: subnet_id = aws_subnet.front.id; associate_public_ip_address = true";
const CLOSED: &str = "-aws_route.back";
const IRELAND: &str = r#"provider.aws: region = "eu-west-1""#;
const ZONE: &str = r#"aws_route53_zone.z: name = "k.internal"; vpc = [{ vpc_id = aws_vpc.main.id }]"#;
const RECORD: &str =
    r#"aws_route53_record.a: zone_id = aws_route53_zone.z.id; name = "api"; type = "A"; records = ["10.0.1.10"]"#;
const API: &str = "api.k.internal:6443";

fn cause(trace: &Trace) -> Option<Cause> {
    trace.obstacles().first().map(|obstacle| obstacle.cause)
}

fn after(effects: &[(&str, NetworkEffect)], layers: &[&str], dial: &str) -> Option<Cause> {
    cause(&trace_with(&Net::new(layers), "", effects, dial, &Request::default()))
}

fn ask(request: &Request, layers: &[&str], dial: &str) -> Trace {
    trace_with(&Net::new(layers), "", &[], dial, request)
}

#[test]
fn an_unread_resource_is_a_doubt_on_what_passes_it() {
    let unread = "aws_vpc_novelty.n: route_table_id = aws_route_table.front.id";
    stops(&[unread], WEB, Unknown, "aws_vpc_novelty.n acts on aws_route_table.front");
    reaches(&[unread, PUBLIC], SERVER);
    stops(&[unread, "-aws_route.front"], WEB, Unknown, "aws_vpc_novelty.n");
    stops(&[unread, "-aws_security_group_rule.out"], WEB, SecurityGroup, "");
    reaches(&["aws_flow_log.f: vpc_id = aws_vpc.main.id"], WEB);
    let firewall = "aws_route53_resolver_firewall_rule_group_association.f: vpc_id = aws_vpc.main.id";
    stops(&[firewall], WEB, Unknown, "firewall");
    reaches(&[firewall], SERVER);
}

#[test]
fn an_unread_argument_is_a_doubt_unless_it_is_off() {
    stops(&["aws_subnet.front: novelty = true"], SERVER, Unknown, "`novelty` of aws_subnet.front");
    stops(&["aws_instance.client: metadata_options = [{ novelty = 1 }]"], WEB, Unknown, "`novelty`");
    reaches(&["aws_subnet.front: novelty = false", "aws_instance.client: monitoring = true"], SERVER);
    let edge = "aws_route_table_association.e: gateway_id = aws_internet_gateway.out.id; route_table_id = aws_route_table.front.id";
    stops(&[edge], WEB, Unknown, "`gateway_id`");
}

#[test]
fn a_doubt_hides_no_later_block() {
    let handed = r#"module.m: source = "a/b/aws"; group = aws_security_group.client.id"#;
    stops(&[handed, "-aws_security_group_rule.out", CLOSED], WEB, NoRoute, "");
    let lost = "aws_route_table_association.back: route_table_id = var.unset";
    let far = "aws_vpc.far: cidr_block = \"10.1.0.0/16\"\naws_subnet.front: vpc_id = aws_vpc.far.id";
    stops(&[lost, far], "aws_instance.server.private_ip:22", SecurityGroup, "TCP 22");
}

#[test]
fn a_missing_module_may_add_to_a_vpc_but_changes_none_of_its_settings() {
    let module = |name| format!(r#"module.m: source = "a/{name}/aws"; vpc = aws_vpc.main.id"#);
    stops(&[&module("b"), "aws_vpc.main: enable_dns_support = false"], WEB, UnresolvableName, "switched off");
    stops(&[&module("b")], API, Unknown, "");
    stops(&[&module("b"), CLOSED], "ssm.eu-west-1.amazonaws.com:443", NoRoute, "");
    stops(&[&module("endpoints"), CLOSED], "ssm.eu-west-1.amazonaws.com:443", Unknown, "module.m");
}

#[test]
fn block_public_access() {
    let mode = |mode| format!(r#"aws_vpc_block_public_access_options.o: internet_gateway_block_mode = "{mode}""#);
    let exclusion = |mode| {
        format!(
            r#"aws_vpc_block_public_access_exclusion.e: subnet_id = aws_subnet.front.id; internet_gateway_exclusion_mode = "{mode}""#
        )
    };
    let (both, ingress) = (mode("block-bidirectional"), mode("block-ingress"));
    stops(&[&both], WEB, NoRoute, "Block Public Access");
    reaches(&[&both, &exclusion("allow-egress")], WEB);
    reaches(&[&ingress], WEB);
    stops(&[&ingress, PUBLIC], WEB, NoRoute, "Block Public Access");
    reaches(&[&ingress, PUBLIC, &exclusion("allow-bidirectional")], WEB);
    stops(&[&ingress, BALANCER, "aws_lb.api: internal = false"], FRONT, NoRoute, "Block Public Access");
    reaches(&[IRELAND, &both, r#"aws_vpc_block_public_access_options.o: region = "us-east-2""#], WEB);
}

#[test]
fn nat_instances() {
    let nat = r#"
        aws_instance.nat: subnet_id = aws_subnet.front.id; associate_public_ip_address = true; source_dest_check = false; vpc_security_group_ids = [aws_security_group.client.id]
        aws_security_group.client: ingress = [{ protocol = "tcp", from_port = 443, to_port = 443, cidr_blocks = ["10.0.0.0/16"] }]
        aws_route.back: nat_gateway_id = null; network_interface_id = aws_instance.nat.primary_network_interface_id"#;
    let masquerades = ("aws_instance.nat", NetworkEffect::Masquerades);
    let does = std::slice::from_ref(&masquerades);
    stops(&[nat], WEB, Unknown, "what aws_instance.nat does");
    assert_eq!(after(does, &[nat], WEB), None);
    assert_eq!(after(does, &[nat], "github.com:80"), Some(SecurityGroup));
    assert_eq!(
        after(does, &[nat, "aws_instance.nat: associate_public_ip_address = false"], WEB),
        Some(NoPublicAddress)
    );
    let checks = "aws_instance.nat: source_dest_check = null";
    stops(&[nat, checks], WEB, NoRoute, "source_dest_check");
    assert_eq!(
        after(&[masquerades, ("aws_instance.nat", NetworkEffect::DisablesSourceCheck)], &[nat, checks], WEB),
        None
    );
    reaches(
        &[nat, "data.aws_ami.n: name_regex = \"amzn-ami-vpc-nat\"\naws_instance.nat: ami = data.aws_ami.n.id"],
        WEB,
    );
}

#[test]
fn routes_that_are_not_as_written() {
    let regional = r#"aws_nat_gateway.out: subnet_id = null; availability_mode = "regional""#;
    reaches(&[regional, "-aws_route.front"], WEB);
    stops(&[regional, "-aws_route.front", "-aws_internet_gateway.out"], WEB, NoRoute, "needs an internet gateway");
    let inline = r#"aws_route_table.back: route = [{ cidr_block = "172.16.0.0/12", transit_gateway_id = "tgw-1" }]"#;
    stops(&[inline], WEB, NoRoute, "overwrite aws_route.back");
    let propagated = r#"aws_route_table.back: propagating_vgws = ["vgw-1"]"#;
    reaches(&[propagated], WEB);
    stops(&[propagated], "192.168.0.9:443", Unknown, "vgw-1");
    stops(&[propagated, CLOSED], WEB, Unknown, "VPN gateway");
    let facts = "aws: {gateways: {vgw-1: {reaches: [192.168.0.0/24]}}}";
    reaches_given(facts, &[propagated], "192.168.0.9:443");
    stops_given(facts, &[propagated, CLOSED], WEB, NoRoute, "");
}

#[test]
fn a_nat_route_that_may_come_after_the_machine_is_a_warning() {
    let once = Request { is_tried_once: true, ..Request::default() };
    let cautions = |request: &Request, layers: &[&str]| ask(request, layers, WEB).cautions.len();
    assert_eq!(cautions(&once, &[]), 1);
    assert_eq!(cautions(&once, &["aws_instance.client: depends_on = [aws_route.back]"]), 0);
    assert_eq!(cautions(&once, &[PUBLIC]), 0);
    assert_eq!(
        cautions(
            &once,
            &["aws_eks_cluster.k: name = \"k\"\naws_instance.client: user_data = aws_eks_cluster.k.endpoint"]
        ),
        0
    );
    assert_eq!(cautions(&Request::default(), &[]), 0);
}

#[test]
fn endpoints_by_association_and_by_region() {
    let ssm = "ssm.eu-west-1.amazonaws.com:443";
    let endpoint = r#"
        aws_vpc_endpoint.e: vpc_id = aws_vpc.main.id; service_name = "com.amazonaws.eu-west-1.ssm"; vpc_endpoint_type = "Interface"
        aws_vpc_endpoint_subnet_association.e: vpc_endpoint_id = aws_vpc_endpoint.e.id; subnet_id = aws_subnet.front.id
        aws_vpc_endpoint_private_dns.e: vpc_endpoint_id = aws_vpc_endpoint.e.id; private_dns_enabled = true
        aws_vpc_endpoint_security_group_association.e: vpc_endpoint_id = aws_vpc_endpoint.e.id; security_group_id = aws_security_group.server.id
        aws_vpc_security_group_ingress_rule.in: from_port = 443"#;
    reaches(&[CLOSED, endpoint], ssm);
    reaches(&[CLOSED, endpoint, "-aws_vpc_endpoint_private_dns.e"], "aws_vpc_endpoint.e.dns_entry:443");
    stops(&[CLOSED, endpoint, "-aws_vpc_endpoint_security_group_association.e"], ssm, SecurityGroup, "default");
    stops(&[CLOSED, endpoint], "ssm.eu-west-2.amazonaws.com:443", NoRoute, "");
    let inbound = "aws_vpc_endpoint.e: dns_options = [{ private_dns_only_for_inbound_resolver_endpoint = true }]";
    stops(&[CLOSED, endpoint, inbound], ssm, NoRoute, "");
    stops(&[CLOSED, endpoint, "aws_vpc_endpoint.e: service_name = var.unset"], ssm, Unknown, "var.unset");

    let s3 = r#"
        data.aws_vpc_endpoint_service.s3: service = "s3"
        aws_vpc_endpoint.s3: vpc_id = aws_vpc.main.id; service_name = data.aws_vpc_endpoint_service.s3.service_name; route_table_ids = [aws_route_table.back.id]
        aws_s3_bucket.b: bucket = "b""#;
    let bucket = "aws_s3_bucket.b.bucket_regional_domain_name:443";
    reaches(&[IRELAND, CLOSED, s3], bucket);
    stops(&[IRELAND, CLOSED, s3, r#"aws_s3_bucket.b: region = "us-east-2""#], bucket, NoRoute, "");
    stops(&[IRELAND, CLOSED, s3], "s3.amazonaws.com:443", NoRoute, "");
    reaches(&[r#"provider.aws: region = "us-east-1""#, CLOSED, s3], "s3.amazonaws.com:443");
    let shut = r#"aws_vpc_endpoint.i: vpc_id = aws_vpc.main.id; service_name = "com.amazonaws.eu-west-1.s3"; vpc_endpoint_type = "Interface"; private_dns_enabled = true; subnet_ids = [aws_subnet.front.id]"#;
    reaches(&[IRELAND, s3, shut], bucket);
    stops(&[IRELAND, s3, shut, &inbound.replace(".e:", ".i:").replace("true", "false")], bucket, SecurityGroup, "");
}

#[test]
fn a_vpcs_own_dns_servers() {
    let options = |settings| {
        format!(
            "aws_vpc_dhcp_options.d: {settings}\naws_vpc_dhcp_options_association.d: vpc_id = aws_vpc.main.id; dhcp_options_id = aws_vpc_dhcp_options.d.id"
        )
    };
    let public = options(r#"domain_name_servers = ["1.1.1.1"]"#);
    let only_tcp = r#"aws_security_group_rule.out: protocol = "tcp"; from_port = 0; to_port = 65535"#;
    reaches(&[&public], WEB);
    stops(&[&public, only_tcp], WEB, SecurityGroup, "UDP 53");
    reaches(&[&options(r#"domain_name_servers = ["1.1.1.1", "AmazonProvidedDNS"]"#), only_tcp], WEB);
    stops(&[&public, ZONE, RECORD], API, UnresolvableName, "public DNS servers");
    stops(&[&options(r#"domain_name_servers = ["10.0.1.10"]"#)], WEB, SecurityGroup, "aws_security_group.server");
    reaches(&[&options(r#"domain_name = "k.internal""#), ZONE, RECORD], "api:6443");
    reaches(&["-aws_security_group_rule.out"], "10.0.0.2:53");
}

#[test]
fn forwarding_rules_win_over_zones_that_are_no_more_specific() {
    let rule = |domain| {
        format!(
            "aws_route53_resolver_rule.r: domain_name = \"{domain}\"; rule_type = \"FORWARD\"\naws_route53_resolver_rule_association.r: vpc_id = aws_vpc.main.id; resolver_rule_id = aws_route53_resolver_rule.r.id"
        )
    };
    stops(&[ZONE, RECORD, &rule("k.internal")], API, Unknown, "forwards names");
    reaches(&[ZONE, RECORD, &rule("internal")], API);
    stops(&[&rule("corp.internal")], API, UnresolvableName, "");
}

#[test]
fn a_record_answers_only_as_its_type_allows() {
    const WILDCARD: &str = r#"aws_route53_record.a: name = "*""#;
    const TEXT: &str = r#"aws_route53_record.t: zone_id = aws_route53_zone.z.id; name = "api"; type = "TXT""#;
    reaches(&[ZONE, RECORD, WILDCARD], API);
    reaches(&[ZONE, RECORD, TEXT], API);
    stops(&[ZONE, RECORD, WILDCARD, TEXT], API, UnresolvableName, "the wildcard");
    stops(&[ZONE, RECORD, r#"aws_route53_record.a: type = "CNAME""#], API, Unknown, "a CNAME");
    stops(&[ZONE, RECORD, "aws_route53_record.a: records = [aws_instance.server.private_dns]"], API, Unknown, "a name");
}

#[test]
fn records_with_routing_policies() {
    let dead = |policy| {
        format!(
            r#"aws_route53_record.b: zone_id = aws_route53_zone.z.id; name = "api"; type = "A"; records = [aws_instance.client.private_ip]; {policy}"#
        )
    };
    reaches(&[ZONE, RECORD, &dead("weighted_routing_policy = [{ weight = 0 }]")], API);
    stops(&[ZONE, RECORD, &dead("weighted_routing_policy = [{ weight = 1 }]")], API, SecurityGroup, "");
    reaches(&[ZONE, RECORD, &dead(r#"failover_routing_policy = [{ type = "SECONDARY" }]"#)], API);
    stops(&[ZONE, RECORD, &dead(r#"health_check_id = "h""#)], API, Unknown, "by health");
}

#[test]
fn names_and_targets_that_are_registered_at_run_time() {
    let cloud_map = r#"
        aws_service_discovery_private_dns_namespace.n: name = "k.internal"; vpc = aws_vpc.main.id
        aws_service_discovery_service.s: name = "api"; dns_config = [{ namespace_id = aws_service_discovery_private_dns_namespace.n.id }]"#;
    let instance = r#"aws_service_discovery_instance.i: service_id = aws_service_discovery_service.s.id; attributes = { AWS_INSTANCE_IPV4 = "10.0.1.10" }"#;
    reaches(&[cloud_map, instance], API);
    stops(&[cloud_map], API, Unknown, "at run time");
    stops(&[cloud_map], "db.k.internal:6443", UnresolvableName, "");

    let by_server = |effect| [("aws_instance.server", effect)];
    assert_eq!(after(&by_server(NetworkEffect::WritesRecord(Some("api.k.internal.".into()))), &[ZONE], API), None);
    assert_eq!(after(&by_server(NetworkEffect::WritesRecord(None)), &[ZONE], API), Some(Unknown));
    stops(
        &[ZONE, r#"aws_instance.server: user_data = "publish ${aws_route53_zone.z.zone_id}""#],
        API,
        Unknown,
        "is handed",
    );

    let empty = [BALANCER, "-aws_lb_target_group_attachment.api"];
    assert_eq!(
        after(&by_server(NetworkEffect::RegistersTarget(Some("aws_lb_target_group.api".into()))), &empty, FRONT),
        None
    );
    let service = "aws_ecs_service.s: load_balancer = [{ target_group_arn = aws_lb_target_group.api.arn }]";
    let binding = r#"kubectl_manifest.m: yaml_body = "targetGroupARN: ${aws_lb_target_group.api.arn}""#;
    for filler in [service, binding] {
        stops(&[empty[0], empty[1], filler], FRONT, Unknown, "registered at run time");
    }
}

#[test]
fn listener_rules_and_weights() {
    let rule = r#"
        aws_lb_listener.api: default_action = [{ fixed_response = [{ status_code = "404" }] }]
        aws_lb_listener_rule.r: listener_arn = aws_lb_listener.api.arn; action = [{ target_group_arn = aws_lb_target_group.api.arn }]; condition = [{ path_pattern = [{ values = ["/boot/*"] }] }]"#;
    let get = |path: &str, more| {
        cause(&ask(&Request { path: Some(path.into()), ..Request::default() }, &[BALANCER, rule, more], FRONT))
    };
    assert_eq!(get("/boot/a?b", ""), None);
    assert_eq!(get("/other", ""), Some(NoTarget));
    assert_eq!(
        get("/", r#"aws_lb_listener_rule.r: condition = [{ host_header = [{ values = ["a.example"] }] }]"#),
        Some(NoTarget)
    );
    assert_eq!(
        get("/", r#"aws_lb_listener_rule.r: condition = [{ http_header = [{ values = ["a"] }] }]"#),
        Some(Unknown)
    );
    reaches(&[BALANCER, rule], FRONT);
    stops(&[BALANCER, rule, "-aws_lb_listener_rule.r"], FRONT, NoTarget, "status 404");

    let redirect = |port| {
        format!(
            "aws_lb_listener.plain: load_balancer_arn = aws_lb.api.arn; port = 80; default_action = [{{ redirect = [{{ port = {port} }}] }}]"
        )
    };
    reaches(&[BALANCER, &redirect(6443)], "aws_lb.api.dns_name:80");
    reaches(&[BALANCER, &redirect(80)], "aws_lb.api.dns_name:80");
    stops(&[BALANCER, &redirect(443)], "aws_lb.api.dns_name:80", NoListener, "TCP 443");

    let split = |live, dead| {
        format!(
            "aws_lb_target_group.dead: port = 6443\naws_lb_listener.api: default_action = [{{ forward = [{{ target_group = [{{ arn = aws_lb_target_group.api.arn, weight = {live} }}, {{ arn = aws_lb_target_group.dead.arn, weight = {dead} }}] }}] }}]"
        )
    };
    reaches(&[BALANCER, &split(1, 0)], FRONT);
    stops(&[BALANCER, &split(0, 1)], FRONT, NoTarget, "dead");
    stops(&[BALANCER, &split(9, 1)], FRONT, NoTarget, "dead");
    stops(&[BALANCER, &split(0, 0)], FRONT, NoTarget, "503");
}

#[test]
fn a_classic_balancer_does_not_fail_open() {
    let classic = r#"
        aws_elb.c: internal = true; subnets = [aws_subnet.front.id]; security_groups = [aws_security_group.client.id]; instances = [aws_instance.server.id]; listener = [{ lb_port = 443, instance_port = 6443 }]
        aws_security_group.client: ingress = [{ protocol = "-1", self = true }]"#;
    let check = |target| format!(r#"aws_elb.c: health_check = [{{ target = "{target}" }}]"#);
    reaches(&[classic, &check("TCP:6443")], "aws_elb.c.dns_name:443");
    stops(&[classic, &check("HTTP:8080/ok")], "aws_elb.c.dns_name:443", SecurityGroup, "health check fails");
    stops(&[classic, &check("${var.unset}")], "aws_elb.c.dns_name:443", Unknown, "var.unset");
    let filled = "aws_elb.c: instances = null\naws_ecs_service.s: load_balancer = [{ elb_name = aws_elb.c.name }]";
    stops(&[classic, filled], "aws_elb.c.dns_name:443", Unknown, "registered at run time");
}

#[test]
fn zones_differ_only_where_they_are_named_alike() {
    let zones = |own: &str, theirs: &str| {
        let layers = format!(
            "data.aws_availability_zones.a: state = \"available\"\ndata.aws_availability_zones.b: state = null
            aws_subnet.back: availability_zone = {own}\naws_subnet.front: availability_zone = {theirs}
            aws_lb.api: subnets = [aws_subnet.back.id]"
        );
        cause(&trace(&Net::new(&[BALANCER, &layers]), "", FRONT))
    };
    let first = "data.aws_availability_zones.a.names[0]";
    assert_eq!(zones(first, "data.aws_availability_zones.b.zone_ids[0]"), None);
    assert_eq!(zones(first, "data.aws_availability_zones.b.names[1]"), Some(NoTarget));
    assert_eq!(zones(first, "\"eu-west-1a\""), Some(Unknown));
    assert_eq!(zones("\"euw1-az1\"", "\"eu-west-1a\""), Some(Unknown));
}

#[test]
fn an_address_belongs_to_its_vpc() {
    let twin = r#"
        aws_vpc.a_twin: cidr_block = "10.0.0.0/16"
        aws_subnet.a_twin: vpc_id = aws_vpc.a_twin.id; cidr_block = "10.0.0.0/20"
        aws_instance.a_twin: subnet_id = aws_subnet.a_twin.id; private_ip = "10.0.1.10""#;
    reaches(&[twin], SERVER);
    stops(&[twin, "-aws_instance.server"], SERVER, NoListener, "nothing in subnet aws_subnet.front");
}

#[test]
fn attributes_exist_only_when_aws_gives_them() {
    let open =
        r#"aws_vpc_security_group_ingress_rule.in: referenced_security_group_id = null; cidr_ipv4 = "0.0.0.0/0""#;
    let (public, elastic) =
        ("aws_instance.server: associate_public_ip_address = true", "aws_eip.s: instance = aws_instance.server.id");
    let [ip, public_name, private_name] =
        ["public_ip", "public_dns", "private_dns"].map(|it| format!("aws_instance.server.{it}:6443"));
    reaches(&[open, public], &ip);
    reaches(&[open, elastic], "aws_eip.s.public_ip:6443");
    stops(&[open, public, elastic], &ip, NoPublicAddress, "use aws_eip.s.public_ip");
    reaches(&[public], &public_name);
    stops(&[], &public_name, NoPublicAddress, "is empty");
    let no_names = "aws_vpc.main: enable_dns_hostnames = false";
    stops(&[public, no_names], &public_name, UnresolvableName, "is empty");
    stops(&[no_names], &private_name, UnresolvableName, "enable_dns_hostnames");
    reaches(&[IPV6_ONLY, "aws_instance.server: subnet_id = aws_subnet.back.id; private_ip = null"], &private_name);
    stops(
        &[r#"aws_subnet.front: private_dns_hostname_type_on_launch = "resource-name""#],
        &private_name,
        UnresolvableName,
        "its ID",
    );
}

#[test]
fn a_peer_gets_private_addresses_for_public_names_only_if_it_is_allowed_to() {
    let peered = r#"
        aws_vpc.far: cidr_block = "10.1.0.0/16"; enable_dns_hostnames = true
        aws_subnet.far: vpc_id = aws_vpc.far.id; cidr_block = "10.1.0.0/24"; map_public_ip_on_launch = true
        aws_instance.server: subnet_id = aws_subnet.far.id; private_ip = null
        aws_vpc_peering_connection.p: vpc_id = aws_vpc.main.id; peer_vpc_id = aws_vpc.far.id; auto_accept = true
        aws_route.there: route_table_id = aws_route_table.back.id; destination_cidr_block = "10.1.0.0/16"; vpc_peering_connection_id = aws_vpc_peering_connection.p.id
        aws_route.here: route_table_id = aws_vpc.far.main_route_table_id; destination_cidr_block = "10.0.0.0/16"; vpc_peering_connection_id = aws_vpc_peering_connection.p.id"#;
    let allow = |side| {
        format!(
            "aws_vpc_peering_connection_options.p: vpc_peering_connection_id = aws_vpc_peering_connection.p.id; {side} = [{{ allow_remote_vpc_dns_resolution = true }}]"
        )
    };
    reaches(&[peered, &allow("accepter")], "aws_instance.server.public_dns:6443");
    stops(&[peered], "aws_instance.server.public_dns:6443", NoRoute, "");
}

#[test]
fn a_further_interface_leads_to_the_machine_that_holds_it() {
    let spare =
        "aws_network_interface.n: subnet_id = aws_subnet.back.id; security_groups = [aws_security_group.server.id]";
    let dial = "aws_network_interface.n.private_ip:6443";
    stops(&[spare], dial, Unknown, "attaches aws_network_interface.n");
    assert_eq!(after(&[("aws_instance.server", NetworkEffect::TakesAddress)], &[spare], dial), None);
    for attached in [
        "aws_network_interface.n: attachment = [{ instance = aws_instance.server.id }]",
        "aws_network_interface_attachment.n: network_interface_id = aws_network_interface.n.id; instance_id = aws_instance.server.id",
        r#"aws_instance.server: network_interface = [{ device_index = 0 }, { device_index = 1, network_interface_id = aws_network_interface.n.id }]"#,
    ] {
        assert_eq!(trace(&Net::new(&[spare, attached]), "", dial).arrival, Some(("aws_instance.server".into(), 6443)));
    }
}

#[test]
fn a_machine_that_may_have_no_instance_is_a_doubt() {
    let settings = "vpc_security_group_ids = [aws_security_group.server.id]";
    let spot = format!("aws_spot_instance_request.s: subnet_id = aws_subnet.back.id; {settings}");
    let dial = "aws_spot_instance_request.s.private_ip:6443";
    stops(&[&spot], dial, Unknown, "wait_for_fulfillment");
    reaches(&[&spot, "aws_spot_instance_request.s: wait_for_fulfillment = true"], dial);
    let group = format!(
        "-aws_lb_target_group_attachment.api\naws_launch_template.t: {settings}
        aws_autoscaling_group.g: vpc_zone_identifier = [aws_subnet.front.id]; target_group_arns = [aws_lb_target_group.api.arn]; launch_template = [{{ id = aws_launch_template.t.id }}]"
    );
    reaches(&[BALANCER, &group], FRONT);
    stops(&[BALANCER, &group, "aws_autoscaling_group.g: desired_capacity = 0"], FRONT, Unknown, "no instance");
}

#[test]
fn a_balancers_elastic_ip_serves_one_zone() {
    let mapped = r#"
        aws_subnet.far: vpc_id = aws_vpc.main.id; availability_zone = "b"; cidr_block = "10.0.3.0/24"
        aws_route_table_association.far: subnet_id = aws_subnet.far.id; route_table_id = aws_route_table.front.id
        aws_eip.a: domain = "vpc"
        aws_eip.b: domain = "vpc"
        aws_lb.api: internal = false; subnets = null; subnet_mapping = [{ subnet_id = aws_subnet.front.id, allocation_id = aws_eip.a.id }, { subnet_id = aws_subnet.far.id, allocation_id = aws_eip.b.id }]
        aws_vpc_security_group_ingress_rule.in: cidr_ipv4 = "0.0.0.0/0""#;
    reaches(&[BALANCER, mapped], "aws_eip.a.public_ip:6443");
    stops(&[BALANCER, mapped], "aws_eip.b.public_ip:6443", NoTarget, "cross-zone");
}

#[test]
fn replies_may_pass_a_middlebox() {
    let back = r#"aws_route.m: route_table_id = aws_route_table.front.id; destination_cidr_block = "10.0.2.0/24"; vpc_endpoint_id = "vpce-1""#;
    stops(&[back], SERVER, Unknown, "middlebox");
    stops(&[back], WEB, Unknown, "middlebox");
}

#[test]
fn a_subnet_gives_a_public_address_only_to_a_single_interface() {
    let one = "aws_subnet.front: map_public_ip_on_launch = true
        aws_network_interface.a: subnet_id = aws_subnet.front.id; security_groups = [aws_security_group.client.id]
        aws_instance.client: subnet_id = null; network_interface = [{ network_interface_id = aws_network_interface.a.id }]";
    reaches(&[one], WEB);
    let two = r#"aws_instance.client: network_interface = [{ network_interface_id = aws_network_interface.a.id }, { device_index = 1, network_interface_id = "eni-1" }]"#;
    stops(&[one, two], WEB, NoPublicAddress, "");
}

#[test]
fn metadata_tokens_by_instance_account_and_image() {
    let bare = |layers: &[&str]| {
        cause(&ask(&Request { lacks_token: true, ..Request::default() }, layers, "169.254.169.254:80"))
    };
    let account = r#"aws_ec2_instance_metadata_defaults.d: http_tokens = "required""#;
    let image = "data.aws_ami.a: name_regex = \"^al2023-ami\"\naws_instance.client: ami = data.aws_ami.a.id";
    let optional = r#"aws_instance.client: metadata_options = [{ http_tokens = "optional" }]"#;
    assert_eq!([bare(&[]), bare(&[account, image, optional])], [None, None]);
    assert_eq!([bare(&[account]), bare(&[image])], [Some(Metadata); 2]);
    reaches(&[account], "169.254.169.254:80");
}

#[test]
fn each_template_of_a_mixed_group_is_a_machine() {
    let specify =
        |name| format!("launch_template_specification = [{{ launch_template_id = aws_launch_template.{name}.id }}]");
    let group = |overrides: &str| {
        format!(
            "aws_launch_template.open: vpc_security_group_ids = [aws_security_group.server.id]
            aws_launch_template.shut: vpc_security_group_ids = [aws_security_group.client.id]
            aws_autoscaling_group.g: vpc_zone_identifier = [aws_subnet.front.id]; target_group_arns = [aws_lb_target_group.api.arn]; mixed_instances_policy = [{{ launch_template = [{{ {}, override = [{overrides}] }}] }}]",
            specify("shut")
        )
    };
    let own = "-aws_lb_target_group_attachment.api";
    stops(&[BALANCER, own, &group("{}")], FRONT, SecurityGroup, "");
    reaches(&[BALANCER, own, &group(&format!("{{}}, {{ {} }}", specify("open")))], FRONT);
}

#[test]
fn no_public_host_is_in_a_mistyped_default_route() {
    stops(&[r#"aws_route.back: destination_cidr_block = "0.0.0.0/16""#], WEB, NoRoute, "no route for 0.0.0.0/0");
}

#[test]
fn a_nat_gateway_takes_no_connection() {
    stops(&[], "aws_eip.nat.public_ip:22", NoListener, "aws_nat_gateway.out");
}

#[test]
fn a_rule_may_name_its_host_by_reference() {
    let rule = r#"aws_lb_listener.api: default_action = [{ fixed_response = [{ status_code = 404 }] }]
        aws_lb_listener_rule.own: listener_arn = aws_lb_listener.api.arn; action = [{ target_group_arn = aws_lb_target_group.api.arn }]; condition = [{ host_header = [{ values = [aws_lb.api.dns_name] }] }]"#;
    let request = Request { path: Some("/".into()), ..Request::default() };
    assert_eq!(cause(&ask(&request, &[BALANCER, rule], FRONT)), None);
    assert_eq!(cause(&ask(&request, &[BALANCER, rule], "10.0.1.77:6443")), Some(NoTarget));
}
