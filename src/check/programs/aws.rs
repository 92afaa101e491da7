//! The AWS CLI, and the agents that Amazon's images hold.

use super::Source::{self, Command, File, Variable};
use super::Target::AwsApi;
use super::settings::{GO, PYTHON};
use super::{PROGRAM, Program, Proxy};
use crate::check::Effect;

pub const PROGRAMS: &[Program] = &[Program {
    names: "aws",
    valued: "--region --profile --endpoint-url --output --query --color --ca-bundle --cli-read-timeout \
        --cli-connect-timeout --cli-binary-format --cli-error-format",
    dials: &[("configure|help|history", &[]), ("s3 presign", &[]), ("eks get-token", &[]), ("", &[AwsApi])],
    proxy: &PYTHON,
    ..PROGRAM
}];

const CONFIG: &str = "/root/.aws/config";
const SET: &str = "configure set";

pub const REGION: &[Source] = &[
    Source::Option("--region"),
    Variable("AWS_REGION AWS_DEFAULT_REGION"),
    Command(SET, "region default.region"),
    File(CONFIG, "region"),
];
/// After `--endpoint-url` and `AWS_ENDPOINT_URL_<SERVICE>`.
pub const ENDPOINT_URL: &[Source] =
    &[Variable("AWS_ENDPOINT_URL"), Command(SET, "endpoint_url default.endpoint_url"), File(CONFIG, "endpoint_url")];
pub const DUAL_STACK: &[Source] = &[
    Variable("AWS_USE_DUALSTACK_ENDPOINT"),
    Command(SET, "use_dualstack_endpoint default.use_dualstack_endpoint"),
    File(CONFIG, "use_dualstack_endpoint"),
];
pub const S3_DUAL_STACK: &[Source] =
    &[Command(SET, "s3.use_dualstack_endpoint default.s3.use_dualstack_endpoint"), Source::Like(DUAL_STACK)];
pub const FIPS: &[Source] = &[
    Variable("AWS_USE_FIPS_ENDPOINT"),
    Command(SET, "use_fips_endpoint default.use_fips_endpoint"),
    File(CONFIG, "use_fips_endpoint"),
];

/// Commands whose endpoint has another name.
pub const RENAMED_SERVICES: [(&str, &str); 13] = [
    ("s3api", "s3"),
    ("ecr", "api.ecr"),
    ("ecr-public", "api.ecr-public"),
    ("elb", "elasticloadbalancing"),
    ("elbv2", "elasticloadbalancing"),
    ("efs", "elasticfilesystem"),
    ("cloudwatch", "monitoring"),
    ("configservice", "config"),
    ("deploy", "codedeploy"),
    ("ddb", "dynamodb"),
    ("ses", "email"),
    ("stepfunctions", "states"),
    ("resourcegroupstaggingapi", "tagging"),
];

pub const GLOBAL_SERVICES: [&str; 3] = ["iam", "route53", "cloudfront"];

/// What a command changes about the network.
pub enum Change {
    Record,
    /// This option names the target group or balancer.
    Target(&'static str),
    Other(Effect),
}

/// Each command, a word that it must have, and its change.
#[rustfmt::skip]
pub static CHANGES: [(&str, &str, Change); 8] = [
    ("route53 change-resource-record-sets", "", Change::Record),
    ("servicediscovery register-instance", "", Change::Record),
    ("elbv2 register-targets", "", Change::Target("--target-group-arn")),
    ("elb register-instances-with-load-balancer", "", Change::Target("--load-balancer-name")),
    ("ec2 modify-instance-attribute|modify-network-interface-attribute", "source-dest-check", Change::Other(Effect::DisablesSourceCheck)),
    ("ec2 create-route|replace-route", "", Change::Other(Effect::ChangesRoutes)),
    ("ec2 associate-address|assign-private-ip-addresses|attach-network-interface", "", Change::Other(Effect::TakesAddress)),
    ("ec2 authorize-security-group-ingress|authorize-security-group-egress", "", Change::Other(Effect::OpensGroups)),
];

/// The ECS agent starts by itself, and joins the cluster that this file names.
pub const ECS_CONFIG: &str = "/etc/ecs/ecs.config";
pub const ECS_PROXY: Proxy =
    Proxy { https: &[File(ECS_CONFIG, "https_proxy http_proxy")], exempt: &[File(ECS_CONFIG, "no_proxy")], ..GO };
