//! Each case is a cluster on two sites that share a mesh, and the findings that it gives.

use itertools::Itertools;

use super::*;
use crate::check::{Finding, judge};
use crate::facts::Facts;
use crate::source::Base;

const FACTS: &str = "
hosts:
  10.9.0.1: {interfaces: [{name: cali1, address: 10.244.0.1/32}, {name: lan, address: 172.16.1.1/24, network: east, default: true}, {name: mesh, address: 10.9.0.1/24, network: mesh}]}
  10.9.0.2: {interfaces: [{name: lan, address: 172.16.2.2/24, network: west, default: true}, {name: mesh, address: 10.9.0.2/24, network: mesh}]}
  10.9.0.3: {interfaces: [{name: lan, address: 172.16.1.3/24, network: east, default: true}, {name: mesh, address: 10.9.0.3/24, network: mesh}]}
";
const BIND: &str = "api: {onlyBindToAddress: true}";
const NLLB: &str = "nodeLocalLoadBalancing: {enabled: true}";
const CPLB: &str = "controlPlaneLoadBalancing: {enabled: true, keepalived: {vrrpInstances: [{virtualIPs: [10.9.0.50/24], authPass: x, interface: mesh}]}}";

/// A letter for the role of each host in turn: `c`, `w`, `s`ingle or `-` for none, in upper case with a `privateAddress` on the mesh.
fn findings(roles: &str, spec: &str, facts: &str) -> Vec<Finding> {
    let host = |(number, role): (u8, char)| {
        let private = if role.is_uppercase() { format!(", privateAddress: 10.9.0.{number}") } else { String::new() };
        let role =
            ["controller", "worker", "single"].into_iter().find(|name| name.starts_with(role.to_ascii_lowercase()))?;
        Some(format!("{{role: {role}, openSSH: {{address: 10.9.0.{number}}}{private}}}"))
    };
    let hosts = (1..).zip(roles.chars()).filter_map(host).join(", ");
    let spec = spec.replace("BIND", BIND).replace("NLLB", NLLB).replace("CPLB", CPLB);
    let text = format!(
        "apiVersion: k0sctl.k0sproject.io/v1beta1\nkind: Cluster\nspec:\n  hosts: [{hosts}]\n  k0s: {{config: {{spec: {{{spec}}}}}}}"
    );
    let facts = Facts::parse(&Source::new(Base::Tree, "facts.yaml", facts)).unwrap();
    let context = Context { facts: &facts, flow_rules: &[], variables: &Default::default() };
    let mut traced = Traced::default();
    check(&[Source::new(Base::Tree, "k0sctl.yaml", text)], context, &mut traced).unwrap();
    assert!(!traced.flows.is_empty());
    judge(&traced.flows, &[]).findings
}

fn expect(facts: &str, cases: &[(&str, &str, &str)]) {
    for (roles, spec, expected) in cases {
        let findings = findings(roles, spec, facts);
        let found = findings
            .iter()
            .map(|finding| format!("{} {} {}", finding.severity, finding.cause, finding.destinations[0]))
            .join("; ");
        assert_eq!(found, *expected, "{roles} {spec}\n{findings:#?}");
    }
}

#[test]
fn hosts_join_at_the_address_that_the_rules_choose() {
    expect(
        FACTS,
        &[
            ("CC", "", "error no-route 172.16.1.1:9443"),
            ("CW", "api: {port: 7443}", "error no-route 172.16.1.1:7443"),
            ("c-w", "", ""),
            ("s", "", ""),
            ("CCW", "BIND, network: {NLLB}", ""),
            ("cw", "BIND", "error no-route 172.16.1.1:6443"),
            ("CW", "api: {address: 10.9.0.1}", ""),
            ("CW", "api: {externalAddress: 10.9.0.1}", ""),
            (
                "CW",
                "api: {externalAddress: 10.9.0.1}, konnectivity: {externalAddress: 172.16.1.1}",
                "error no-route 172.16.1.1:8132",
            ),
            ("CCW", "api: {externalAddress: 10.9.0.77}", ""),
            ("CW", "api: {externalAddress: lb.example}", "unknown unknown lb.example:6443"),
        ],
    );
}

#[test]
fn etcd_peers_on_the_private_address() {
    expect(
        FACTS,
        &[
            ("cc", "api: {externalAddress: 10.9.0.77}", "error no-route 172.16.2.2:2380"),
            ("cc", "api: {externalAddress: 10.9.0.77}, storage: {type: kine}", ""),
        ],
    );
}

#[test]
fn balancers_need_an_address_for_each_controller() {
    expect(
        FACTS,
        &[
            ("CCW", "api: {address: 10.9.0.50}, network: {NLLB, CPLB}", "error forwarding-loop 10.9.0.50:6443"),
            ("CCW", "BIND, network: {NLLB, CPLB}", ""),
            ("CCW", "BIND", "warning no-target every controller"),
            ("CC", "api: {externalAddress: 10.9.0.50}, network: {CPLB}", "warning no-route 172.16.2.2:6443"),
            ("CW", "api: {externalAddress: 10.9.0.50}, network: {CPLB}", "error no-route 172.16.1.1:6443"),
            (
                "CC",
                &format!("api: {{externalAddress: 10.9.0.50}}, network: {{{}}}", CPLB.replace(", interface: mesh", "")),
                "error no-route 10.9.0.50:9443; warning no-route 172.16.2.2:6443",
            ),
        ],
    );
}

#[test]
fn something_must_listen_at_the_address() {
    expect(
        FACTS,
        &[
            (
                "CC",
                "api: {externalAddress: 10.9.0.50, onlyBindToAddress: true}, network: {CPLB}",
                "error no-listener 10.9.0.50:9443",
            ),
            ("CC", "api: {externalAddress: '10.9.0.77:6443'}", "error no-listener 10.9.0.77:6443"),
            ("CC", "api: {address: 10.9.0.1, onlyBindToAddress: true}", "error no-listener 10.9.0.1:9443"),
            ("CW", "api: {externalAddress: 10.9.0.1}, network: {NLLB}", "error no-listener its own API server"),
            ("S", "network: {NLLB}", "error no-listener its own API server"),
        ],
    );
}

#[test]
fn without_facts_only_the_file_itself_is_judged() {
    expect(
        "",
        &[
            ("s", "", ""),
            ("cw", "", "unknown unknown port 6443 of 10.9.0.1"),
            (
                "CC",
                "api: {address: 10.9.0.50}, network: {CPLB}",
                "error forwarding-loop 10.9.0.50:6443; unknown unknown 10.9.0.50:9443",
            ),
        ],
    );
}

#[test]
fn interfaces_without_network_names_are_joined_by_their_subnets() {
    let unnamed = [", network: east", ", network: west", ", network: mesh"]
        .iter()
        .fold(FACTS.to_owned(), |facts, name| facts.replace(name, ""));
    expect(&unnamed, &[("CC", "", "error no-route 172.16.1.1:9443"), ("CC", "BIND", "")]);
    expect(
        &unnamed.replace(", {name: mesh, address: 10.9.0.2/24}", ""),
        &[("cw", "", "unknown unknown 172.16.1.1:6443")],
    );
}

#[test]
fn one_range_at_two_hosts_that_meet_by_a_tunnel_may_be_two_networks() {
    let tunnelled = FACTS.replace("name: mesh", "name: wg0");
    expect(&tunnelled, &[("c-w", "", "")]);
    expect(&tunnelled.replace(", network: east", ""), &[("c-w", "", "unknown unknown 172.16.1.1:6443")]);
}
