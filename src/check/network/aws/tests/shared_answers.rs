//! Like machines share answers, but a machine that differs must get its own.

use super::*;
use crate::check::FlowVerdict::{self, Blocked, Reachable};

/// Six peers that are the only targets of the balancer, and that see its clients' own addresses.
const PEERS: &str = r#"
aws_instance.peer: count = 6; subnet_id = aws_subnet.back.id; vpc_security_group_ids = count.index == 0 ? [aws_security_group.client.id, aws_security_group.server.id] : [aws_security_group.client.id]
aws_lb_target_group_attachment.api: count = 6; target_id = aws_instance.peer[count.index].id
"#;

/// The verdict of each peer's connection to the balancer, traced in turn through one model.
fn verdicts(layers: &[&str]) -> [FlowVerdict; 6] {
    let balancer = Host::Attribute { resource: "aws_lb.api".into(), attribute: "dns_name".into() };
    let endpoint = Endpoint::tcp(balancer, 6443);
    with_cloud(&Net::new(&[&[BALANCER, PEERS], layers].concat()), "", |cloud| {
        std::array::from_fn(|index| {
            let origin = &cloud.placements(&format!("aws_instance.peer[{index}]").into())[0];
            cloud.trace(origin, &endpoint).unwrap().verdict()
        })
    })
}

#[test]
fn only_the_one_working_target_meets_a_hairpin() {
    assert_eq!(verdicts(&[]), [Blocked, Reachable, Reachable, Reachable, Reachable, Reachable]);
}

#[test]
fn the_best_target_is_sent_to_another_that_works() {
    let all_work =
        "aws_instance.peer: vpc_security_group_ids = [aws_security_group.client.id, aws_security_group.server.id]";
    assert_eq!(verdicts(&[all_work]), [Reachable; 6]);
}

#[test]
fn a_rule_that_names_one_client_admits_no_other() {
    let rule = r#"aws_vpc_security_group_ingress_rule.in: cidr_ipv4 = "${aws_instance.peer[3].private_ip}/32""#;
    assert_eq!(verdicts(&[rule]), [Blocked, Blocked, Blocked, Reachable, Blocked, Blocked]);
}

#[test]
fn an_acl_tells_pinned_addresses_apart() {
    let pinned = r#"aws_instance.peer: private_ip = "10.0.2.1${count.index}""#;
    let acl = r#"aws_network_acl.guard: subnet_ids = [aws_subnet.front.id]; ingress = [{ rule_no = 1, action = "deny", protocol = "-1", cidr_block = "10.0.2.12/32" }, { rule_no = 2, action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]; egress = [{ rule_no = 1, action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]"#;
    assert_eq!(verdicts(&[pinned, acl]), [Blocked, Reachable, Blocked, Reachable, Reachable, Reachable]);
}
