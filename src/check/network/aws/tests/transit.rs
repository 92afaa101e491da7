//! Transit gateways, between the client's VPC and a second one.

use super::cases::{WEB, reaches, reaches_given, stops};
use crate::check::Cause::*;

/// A second VPC with a host that admits the first, both attached with the default table, and routes both ways.
const HUB: &str = r#"
aws_ec2_transit_gateway.hub: description = "hub"
aws_vpc.far: cidr_block = "10.9.0.0/16"
aws_subnet.far: vpc_id = aws_vpc.far.id; availability_zone = "a"; cidr_block = "10.9.1.0/24"
aws_ec2_transit_gateway_vpc_attachment.near: transit_gateway_id = aws_ec2_transit_gateway.hub.id; vpc_id = aws_vpc.main.id; subnet_ids = [aws_subnet.front.id]
aws_ec2_transit_gateway_vpc_attachment.far: transit_gateway_id = aws_ec2_transit_gateway.hub.id; vpc_id = aws_vpc.far.id; subnet_ids = [aws_subnet.far.id]
aws_route.there: route_table_id = aws_route_table.back.id; destination_cidr_block = "10.8.0.0/15"; transit_gateway_id = aws_ec2_transit_gateway.hub.id
aws_route.home: route_table_id = aws_vpc.far.main_route_table_id; destination_cidr_block = "10.0.0.0/16"; transit_gateway_id = aws_ec2_transit_gateway.hub.id
aws_security_group.far: vpc_id = aws_vpc.far.id; ingress = [{ protocol = "-1", cidr_blocks = ["10.0.0.0/16"] }]
aws_instance.far: subnet_id = aws_subnet.far.id; private_ip = "10.9.1.9"; vpc_security_group_ids = [aws_security_group.far.id]
"#;
const FAR: &str = "10.9.1.9:22";
const STATIC: &str = r#"aws_ec2_transit_gateway_route.r: transit_gateway_route_table_id = aws_ec2_transit_gateway.hub.association_default_route_table_id; destination_cidr_block = "10.9.0.0/16"; transit_gateway_attachment_id = aws_ec2_transit_gateway_vpc_attachment.far.id"#;

#[test]
fn both_vpcs_need_an_attachment_in_their_hosts_zone_and_a_route() {
    reaches(&[HUB], FAR);
    stops(&[HUB, "-aws_route.home"], FAR, NoRoute, "aws_vpc.far.main_route_table_id");
    stops(&[HUB, "-aws_ec2_transit_gateway_vpc_attachment.near"], FAR, NoRoute, "not attached");
    stops(
        &[HUB, r#"aws_subnet.back: availability_zone = "b""#],
        FAR,
        NoRoute,
        "attachment.near has no subnet in the zone",
    );
    let elsewhere = r#"aws_subnet.other: vpc_id = aws_vpc.far.id; availability_zone = "b"; cidr_block = "10.9.2.0/24"
        aws_ec2_transit_gateway_vpc_attachment.far: subnet_ids = [aws_subnet.other.id]"#;
    stops(&[HUB, elsewhere], FAR, NoRoute, "the reply is lost");
    stops(&[HUB, "aws_subnet.back: availability_zone = null"], FAR, Unknown, "picks the zone");
}

#[test]
fn an_attachment_uses_its_own_table() {
    let silent = "aws_ec2_transit_gateway_vpc_attachment.far: transit_gateway_default_route_table_propagation = false";
    stops(&[HUB, silent], FAR, NoRoute, "has no route for 10.9.1.9");
    reaches(&[HUB, silent, STATIC], FAR);
    let blackhole = "aws_ec2_transit_gateway_route.r: transit_gateway_attachment_id = null; blackhole = true";
    stops(&[HUB, STATIC, blackhole], FAR, NoRoute, "drops 10.9.0.0/16");

    let apart = "aws_ec2_transit_gateway_vpc_attachment.near: transit_gateway_default_route_table_association = false";
    let own = "aws_ec2_transit_gateway_route_table.own: transit_gateway_id = aws_ec2_transit_gateway.hub.id
        aws_ec2_transit_gateway_route_table_association.own: transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.own.id; transit_gateway_attachment_id = aws_ec2_transit_gateway_vpc_attachment.near.id";
    let propagated = "aws_ec2_transit_gateway_route_table_propagation.own: transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.own.id; transit_gateway_attachment_id = aws_ec2_transit_gateway_vpc_attachment.far.id";
    stops(&[HUB, apart], FAR, NoRoute, "associated with no route table");
    stops(&[HUB, apart, own], FAR, NoRoute, "aws_ec2_transit_gateway_route_table.own");
    reaches(&[HUB, apart, own, propagated], FAR);
}

#[test]
fn a_group_is_known_in_the_other_vpc_only_if_the_gateway_says_so() {
    let by_group =
        r#"aws_security_group.far: ingress = [{ protocol = "-1", security_groups = [aws_security_group.client.id] }]"#;
    stops(&[HUB, by_group], FAR, SecurityGroup, "aws_security_group.far");
    reaches(&[HUB, by_group, r#"aws_ec2_transit_gateway.hub: security_group_referencing_support = "enable""#], FAR);
}

#[test]
fn the_acl_of_an_attachments_subnet_applies() {
    stops(&[HUB, "aws_network_acl.shut: subnet_ids = [aws_subnet.front.id]"], FAR, NetworkAcl, "aws_network_acl.shut");
    let shared = r#"aws_ec2_transit_gateway_vpc_attachment.near: subnet_ids = [aws_subnet.back.id]
        aws_network_acl.far_only: subnet_ids = [aws_subnet.back.id]; ingress = [{ rule_no = 1, action = "allow", protocol = "-1", cidr_block = "10.9.0.0/16" }]; egress = [{ rule_no = 1, action = "allow", protocol = "-1", cidr_block = "10.9.0.0/16" }]"#;
    stops(&[HUB, shared], FAR, Unknown, "on its way to");
}

#[test]
fn another_vpc_can_be_the_way_out() {
    let client = r#"aws_instance.client: subnet_id = aws_subnet.far.id; vpc_security_group_ids = [aws_security_group.client.id]
        aws_route.home: destination_cidr_block = "0.0.0.0/0"
        aws_ec2_transit_gateway_vpc_attachment.near: subnet_ids = [aws_subnet.back.id]"#;
    let default = r#"aws_ec2_transit_gateway_route.r: destination_cidr_block = "0.0.0.0/0"; transit_gateway_attachment_id = aws_ec2_transit_gateway_vpc_attachment.near.id"#;
    let back = r#"aws_route.back_to_far: route_table_id = aws_route_table.front.id; destination_cidr_block = "10.9.0.0/16"; transit_gateway_id = aws_ec2_transit_gateway.hub.id"#;
    reaches(&[HUB, client, STATIC, default, back], WEB);
    stops(&[HUB, client, back], WEB, NoRoute, "has no route for github.com");
    stops(&[HUB, client, STATIC, default], WEB, NoRoute, "not back the way they came");
    let public = "aws_ec2_transit_gateway_vpc_attachment.near: subnet_ids = [aws_subnet.front.id]";
    stops(&[HUB, client, STATIC, default, back, public], WEB, NoRoute, "comes from another VPC");
}

#[test]
fn two_gateways_are_joined_by_an_accepted_peering_and_static_routes() {
    let peered = r#"aws_ec2_transit_gateway.peer: description = "peer"
        aws_ec2_transit_gateway_vpc_attachment.far: transit_gateway_id = aws_ec2_transit_gateway.peer.id
        aws_route.home: transit_gateway_id = aws_ec2_transit_gateway.peer.id
        aws_ec2_transit_gateway_peering_attachment.p: transit_gateway_id = aws_ec2_transit_gateway.hub.id; peer_transit_gateway_id = aws_ec2_transit_gateway.peer.id
        aws_ec2_transit_gateway_peering_attachment_accepter.p: transit_gateway_attachment_id = aws_ec2_transit_gateway_peering_attachment.p.id
        aws_ec2_transit_gateway_route.r: transit_gateway_attachment_id = aws_ec2_transit_gateway_peering_attachment.p.id"#;
    let back = r#"aws_ec2_transit_gateway_route.back: transit_gateway_route_table_id = aws_ec2_transit_gateway.peer.association_default_route_table_id; destination_cidr_block = "10.0.0.0/16"; transit_gateway_attachment_id = aws_ec2_transit_gateway_peering_attachment_accepter.p.id"#;
    reaches(&[HUB, STATIC, peered, back], FAR);
    stops(&[HUB, STATIC, peered], FAR, NoRoute, "the reply is lost");
}

#[test]
fn what_others_may_attach_is_a_doubt() {
    stops(&[HUB], "10.8.0.9:22", Unknown, "aws.gateways");
    reaches_given("aws: {gateways: {aws_ec2_transit_gateway.hub: {reaches: [10.8.0.0/16]}}}", &[HUB], "10.8.0.9:22");
    let everything = "aws_route.back: nat_gateway_id = null; transit_gateway_id = aws_ec2_transit_gateway.hub.id";
    let vpn = "aws_vpn_connection.office: transit_gateway_id = aws_ec2_transit_gateway.hub.id";
    stops(&[HUB, everything], WEB, NoRoute, "has no route");
    stops(&[HUB, everything, vpn], WEB, Unknown, "aws_vpn_connection.office");
}
