//! Laws that hold for any network, tried on seeded random ones.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{BALANCER, IPV6_ONLY, Net, trace, trace_each};
use crate::check::FlowVerdict;

const CHANGES: [&str; 14] = [
    IPV6_ONLY,
    BALANCER,
    "-aws_route.front",
    "-aws_route_table_association.back",
    "aws_instance.client: subnet_id = aws_subnet.front.id",
    "aws_instance.client: associate_public_ip_address = true",
    "aws_instance.client: metadata_options = [{ http_endpoint = \"disabled\" }]",
    "aws_nat_gateway.out: subnet_id = aws_subnet.back.id",
    "aws_security_group_rule.out: protocol = \"tcp\"; from_port = 443; to_port = 443",
    "aws_security_group_rule.out: cidr_blocks = [\"10.0.0.0/16\"]",
    "aws_vpc_security_group_ingress_rule.in: from_port = 22; to_port = 22",
    "aws_vpc.main: enable_dns_support = false",
    r#"aws_route.lab: route_table_id = aws_route_table.back.id; destination_cidr_block = "198.51.100.0/24"; nat_gateway_id = aws_nat_gateway.out.id"#,
    r#"aws_network_acl.guard: subnet_ids = [aws_subnet.back.id]; egress = [{ rule_no = 1, action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]
       aws_network_acl_rule.in: network_acl_id = aws_network_acl.guard.id; rule_number = 1; rule_action = "allow"; protocol = "-1"; cidr_block = "10.0.0.0/16""#,
];

const DIALS: [&str; 7] = [
    "github.com:443",
    "example.org:443",
    "198.51.100.7:443",
    "10.0.1.10:6443",
    "10.0.1.77:6443",
    "aws_lb.api.dns_name:6443",
    "169.254.169.254:80",
];

fn networks() -> impl Strategy<Value = Net> {
    subsequence(CHANGES.to_vec(), 0..5).prop_map(|changes| Net::new(&changes))
}

fn allow_rules() -> impl Strategy<Value = String> {
    let peers =
        ["cidr_ipv4 = \"0.0.0.0/0\"", "cidr_ipv4 = \"10.0.2.0/25\"", "cidr_ipv6 = \"::/0\"", "cidr_ipv4 = var.unset"];
    (select(&["ingress", "egress"][..]), select(&["client", "server"][..]), 0..7000u16, select(peers.to_vec())).prop_map(
        |(direction, group, from, peer)| {
            let owner = format!("security_group_id = aws_security_group.{group}.id");
            format!("aws_vpc_security_group_{direction}_rule.more: {owner}; ip_protocol = \"tcp\"; from_port = {from}; to_port = 7000; {peer}")
        },
    )
}

fn verdicts(net: &Net) -> [FlowVerdict; DIALS.len()] {
    trace_each(net, "", DIALS).map(|trace| trace.verdict())
}

proptest! {
    #![proptest_config(crate::testing::seeded(96))]

    #[test]
    fn adding_an_allow_rule_never_makes_a_flow_worse(net in networks(), rule in allow_rules()) {
        let mut wider = net.clone();
        wider.0.extend(Net::new(&[&rule]).0.pop());
        for (before, after) in verdicts(&net).into_iter().zip(verdicts(&wider)) {
            prop_assert!(after <= before);
        }
    }

    #[test]
    fn the_order_of_resources_never_matters(net in networks(), swaps in prop::collection::vec(any::<(Index, Index)>(), 20), dial in select(&DIALS[..])) {
        let mut shuffled = net.clone();
        for (one, other) in swaps {
            shuffled.0.swap_indices(one.index(net.0.len()), other.index(net.0.len()));
        }
        let story = |net| {
            let trace = trace(net, "", dial);
            (trace.obstacles().iter().map(|obstacle| obstacle.reason.clone()).collect::<Vec<_>>(), trace.hops)
        };
        prop_assert_eq!(story(&net), story(&shuffled));
    }
}

/// Hiding a value may blur a verdict into `unknown`, but must never turn it into its opposite.
#[test]
fn an_unknown_value_never_gives_a_verdict_that_the_known_one_contradicts() {
    let config = crate::testing::seeded(1);
    let mut runner = TestRunner::new(config);
    let mut contradictions = BTreeSet::new();
    for _ in 0..400 {
        let (net, hidden) = (networks(), any::<Index>()).new_tree(&mut runner).unwrap().current();
        let attributes: Vec<_> =
            net.0.iter().flat_map(|(address, body)| body.keys().map(move |name| (address, name))).collect();
        let &(address, name) = hidden.get(&attributes);
        let mut blurred = net.clone();
        blurred.0[address][name] = "var.unset".to_owned();
        for (dial, (known, unknown)) in DIALS.into_iter().zip(verdicts(&net).into_iter().zip(verdicts(&blurred))) {
            if known != unknown && known != FlowVerdict::Unknown && unknown != FlowVerdict::Unknown {
                contradictions.insert(format!("{dial} is {known}, but {unknown} without {address}.{name}"));
            }
        }
    }
    assert!(contradictions.is_empty(), "{contradictions:#?}");
}
