//! The queue from which the node termination handler hears of machines that are about to go.

use super::builder::ModuleBuilder;
use super::hcl::{BlockName, HclBody};
use super::iam::document::{self, Principal, Statement, StringOrList};
use super::names;
use crate::generate::kops::model::{Cluster, Group, drains_from_queue};

const QUEUE: &str = "aws_sqs_queue";
const RULE: &str = "aws_cloudwatch_event_rule";

/// How long a message is kept, and how long a machine waits to be drained.
const GRACE_SECONDS: i32 = 300;

/// A rule's name, and the events that it matches.
type EventPattern = (&'static str, &'static str);

const EVENTS: &[EventPattern] = &[
    ("ASGLifecycle", r#"{"source":["aws.autoscaling"],"detail-type":["EC2 Instance-terminate Lifecycle Action"]}"#),
    (
        "InstanceScheduledChange",
        concat!(
            r#"{"source": ["aws.health"],"detail-type": ["AWS Health Event"],"#,
            r#""detail": {"service": ["EC2"],"eventTypeCategory": ["scheduledChange"]}}"#
        ),
    ),
    ("InstanceStateChange", r#"{"source": ["aws.ec2"],"detail-type": ["EC2 Instance State-change Notification"]}"#),
    ("SpotInterruption", r#"{"source": ["aws.ec2"],"detail-type": ["EC2 Spot Instance Interruption Warning"]}"#),
];

const REBALANCE: EventPattern =
    ("RebalanceRecommendation", r#"{"source": ["aws.ec2"],"detail-type": ["EC2 Instance Rebalance Recommendation"]}"#);

/// The tag that marks the machines which the handler may drain.
pub fn managed_tag(cluster: &Cluster) -> Option<&str> {
    cluster
        .spec
        .text("nodeTerminationHandler.managedASGTag")
        .filter(|tag| !tag.is_empty() && drains_from_queue(&cluster.spec))
}

pub fn build_queue(b: &mut ModuleBuilder) {
    let cluster = b.cluster;
    if !drains_from_queue(&cluster.spec) {
        return;
    }
    let name = names::fit(&cluster.name.replace('.', "-"), 75) + "-nth";
    let arn = format!("arn:{}:sqs:{}:{}:{name}", b.cloud.partition(), cluster.region, b.cloud.account());
    let senders = StringOrList::List(["events.amazonaws.com".into(), "sqs.amazonaws.com".into()].into());
    let policy = document::to_json(&[Statement {
        action: Some(StringOrList::One("sqs:SendMessage".into())),
        principal: Principal { service: Some(senders), ..Principal::default() },
        resource: Some(StringOrList::One(arn)),
        ..Statement::default()
    }]);
    let queue = HclBody::new()
        .set("name", &name)
        .set("message_retention_seconds", GRACE_SECONDS)
        .set("policy", b.module.file(QUEUE, &name, "policy", policy));
    let queue = b.add(QUEUE, &name, queue.tags(&b.tags(&name)));

    let rebalance = cluster.spec.flag("nodeTerminationHandler.enableRebalanceDraining").then_some(&REBALANCE);
    for event in EVENTS.iter().chain(rebalance) {
        forward(b, event, &queue);
    }
}

fn forward(b: &mut ModuleBuilder, &(name, pattern): &EventPattern, queue: &BlockName) {
    let name = format!("{}-{name}", names::fit(&b.cluster.name, 40));
    let pattern = b.module.file(RULE, &name, "event_pattern", format!("{pattern}\n"));
    let rule = b.add(RULE, &name, HclBody::new().set("name", &name).set("event_pattern", pattern).tags(&b.tags(&name)));
    let target = HclBody::new().set("rule", rule.id()).set("arn", queue.get("arn"));
    b.add("aws_cloudwatch_event_target", &format!("{name}-Target"), target);
}

/// Holds a machine that is being removed until it has been drained.
pub fn build_hook(b: &mut ModuleBuilder, group: &Group, scaling_group: &BlockName) {
    if !drains_from_queue(&b.cluster.spec) {
        return;
    }
    let name = format!("{}-NTHLifecycleHook", group.name);
    let hook = HclBody::new()
        .set("name", &name)
        .set("autoscaling_group_name", scaling_group.id())
        .set("lifecycle_transition", "autoscaling:EC2_INSTANCE_TERMINATING")
        .set("default_result", "CONTINUE")
        .set("heartbeat_timeout", GRACE_SECONDS);
    b.add("aws_autoscaling_lifecycle_hook", &name, hook);
}
