//! Asserted flows, and the flows of a balancer on its own.

use std::collections::BTreeSet;

use super::{BALANCER, Net, with_cloud};
use crate::check::{Cause, Flow, FlowRule, Requirement};

fn asserted(layers: &[&str], rest: &str) -> Option<Cause> {
    let rule: FlowRule = toml::from_str(&format!("from = 'aws_instance.client'\nport = 6443\n{rest}")).unwrap();
    let [flow] = &with_cloud(&Net::new(layers), "", |cloud| cloud.trace_rule(&rule))[..] else {
        panic!("not one flow")
    };
    flow.trace.obstacles().first().map(|obstacle| obstacle.cause)
}

#[test]
fn a_flow_can_name_a_public_address() {
    let public = "to = 'aws_instance.server'\naddress = 'public'";
    let has_one = "aws_instance.server: associate_public_ip_address = true";
    let admits_nat = r#"aws_vpc_security_group_ingress_rule.in: referenced_security_group_id = null; cidr_ipv4 = "${aws_eip.nat.public_ip}/32""#;
    assert_eq!(asserted(&[has_one], "to = 'aws_instance.server'"), None);
    assert_eq!(asserted(&[], public), Some(Cause::NoPublicAddress));
    assert_eq!(asserted(&[has_one], public), Some(Cause::SecurityGroup));
    assert_eq!(asserted(&[has_one, admits_nat], public), None);
    assert_eq!(asserted(&[has_one], "to = '10.0.1.10'\naddress = 'public'"), Some(Cause::Unknown));
}

#[test]
fn a_flow_can_name_either_side_of_a_balancer() {
    let facing = "aws_lb.api: internal = false";
    assert_eq!(asserted(&[BALANCER], "to = 'aws_lb.api'\naddress = 'public'"), Some(Cause::NoPublicAddress));
    assert_eq!(asserted(&[BALANCER, facing], "to = 'aws_lb.api'"), Some(Cause::SecurityGroup));
    assert_eq!(asserted(&[BALANCER, facing], "to = 'aws_lb.api'\naddress = 'private'"), None);
}

#[test]
fn a_flow_can_name_a_database() {
    let database = r#"aws_db_subnet_group.d: name = "d"; subnet_ids = [aws_subnet.front.id]
        aws_db_instance.d: engine = "postgres"; db_subnet_group_name = "d"; vpc_security_group_ids = [aws_security_group.server.id]"#;
    assert_eq!(asserted(&[database], "to = 'aws_db_instance.d'"), None);
    assert_eq!(asserted(&[database], "to = 'aws_db_instance.d'\naddress = 'public'"), Some(Cause::Unknown));
    let shut = "-aws_vpc_security_group_ingress_rule.in";
    assert_eq!(asserted(&[database, shut], "to = 'aws_db_instance.d'"), Some(Cause::SecurityGroup));
}

#[test]
fn a_blocked_health_check_is_an_error_only_if_the_group_acts_on_it() {
    let group = r#"-aws_lb_target_group_attachment.api
        aws_launch_template.web: vpc_security_group_ids = [aws_security_group.server.id]
        aws_autoscaling_group.web: vpc_zone_identifier = [aws_subnet.front.id]; launch_template = [{ id = aws_launch_template.web.id }]; target_group_arns = [aws_lb_target_group.api.arn]"#;
    let errors = |more: &[&str]| {
        let flows = with_cloud(&Net::new(&[&[BALANCER, group], more].concat()), "", |it| it.audit(&BTreeSet::new()));
        let is_error = |flow: &&Flow| flow.requirement == Requirement::Required && flow.trace.blocker.is_some();
        flows.iter().filter(is_error).count()
    };
    let acts = r#"aws_autoscaling_group.web: health_check_type = "ELB""#;
    assert_eq!(errors(&[]), 0);
    assert_eq!(errors(&[acts]), 1);
    assert_eq!(errors(&[acts, r#"aws_autoscaling_group.web: suspended_processes = ["ReplaceUnhealthy"]"#]), 0);
    assert_eq!(errors(&[acts, r#"aws_vpc_security_group_ingress_rule.in: cidr_ipv4 = "10.0.0.0/16""#]), 0);
}
