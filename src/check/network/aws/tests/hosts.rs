//! What a boot sets on the machine itself: a firewall, and forwarding.

use super::cases::{FRONT, SERVER, WEB};
use super::{BALANCER, Net, trace_with};
use crate::check::Cause::{self, *};
use crate::check::Direction::{Egress, Ingress};
use crate::check::{Doubt, HostFirewall, HostRule, NetworkEffect, Request};

fn cause(effects: &[(&str, NetworkEffect)], layers: &[&str], dial: &str) -> Option<Cause> {
    let trace = trace_with(&Net::new(layers), "", effects, dial, &Request::default());
    trace.obstacles().first().map(|obstacle| obstacle.cause)
}

fn firewall(rules: &[HostRule], unseen: Option<Doubt>) -> NetworkEffect {
    NetworkEffect::Firewall(HostFirewall { tool: "ufw".into(), rules: rules.to_vec(), unseen, place: None })
}

#[test]
fn the_first_rule_of_a_hosts_firewall_that_matches_decides() {
    let on_server = |rules: &[HostRule]| [("aws_instance.server", firewall(rules, None))];
    let shut = HostRule::for_all(Ingress, false);
    let from =
        |range: &str| HostRule { ports: 6443..=6443, peer: range.parse().ok(), ..HostRule::for_all(Ingress, true) };
    assert_eq!(cause(&on_server(&[from("10.0.2.0/24"), shut.clone()]), &[], SERVER), None);
    assert_eq!(cause(&on_server(&[shut.clone(), from("10.0.2.0/24")]), &[], SERVER), Some(SecurityGroup));
    assert_eq!(cause(&on_server(&[from("10.0.3.0/24"), shut.clone()]), &[], SERVER), Some(SecurityGroup));
    assert_eq!(cause(&on_server(&[from("10.0.2.0/25"), shut.clone()]), &[], SERVER), Some(Unknown));
    assert_eq!(cause(&on_server(&[shut]), &[BALANCER], FRONT), Some(SecurityGroup));
}

#[test]
fn a_block_that_may_not_be_in_force_is_a_doubt() {
    let unsure = firewall(&[HostRule::for_all(Ingress, false)], Some(Doubt::new("it may be off", "")));
    assert_eq!(cause(&[("aws_instance.server", unsure)], &[], SERVER), Some(Unknown));
    let outbound = firewall(&[HostRule::for_all(Egress, false)], None);
    assert_eq!(cause(&[("aws_instance.client", outbound)], &[], WEB), Some(Unknown));
}

#[test]
fn a_nat_instance_with_forwarding_off_drops_everything() {
    let nat = r#"aws_instance.nat: subnet_id = aws_subnet.front.id; associate_public_ip_address = true; source_dest_check = false; vpc_security_group_ids = [aws_security_group.client.id, aws_security_group.server.id]
        aws_vpc_security_group_ingress_rule.in: from_port = 443
        aws_route.back: nat_gateway_id = null; network_interface_id = aws_instance.nat.primary_network_interface_id"#;
    let on_nat = |is_on| {
        [("aws_instance.nat", NetworkEffect::Masquerades), ("aws_instance.nat", NetworkEffect::Forwards(is_on))]
    };
    assert_eq!(cause(&on_nat(true), &[nat], WEB), None);
    assert_eq!(cause(&on_nat(false), &[nat], WEB), Some(NoRoute));
    assert_eq!(cause(&on_nat(false)[1..], &[nat], WEB), Some(Unknown));
}
