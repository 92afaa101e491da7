//! The endpoint that a command of the AWS CLI calls.

use super::downloads::{fetch, request};
use super::{Boot, Invocation};
use crate::check::Need;
use crate::userdata::Text;

/// Commands of the AWS CLI whose endpoint has another name.
const RENAMED_SERVICES: [(&str, &str); 5] = [
    ("s3api", "s3"),
    ("ecr", "api.ecr"),
    ("elb", "elasticloadbalancing"),
    ("elbv2", "elasticloadbalancing"),
    ("cloudwatch", "monitoring"),
];

const GLOBAL_SERVICES: [&str; 2] = ["iam", "route53"];

pub fn need(boot: &Boot, run: &Invocation<'_>) -> Option<Need> {
    let arguments = run.arguments("--region --profile --endpoint-url --output --query");
    let command = arguments.operands.first().filter(|command| !matches!(command.as_str(), "configure" | "help"))?;
    let service = RENAMED_SERVICES
        .iter()
        .find(|(name, _)| *name == command.as_str())
        .map_or(command.as_str(), |(_, service)| service);
    let purpose = format!("the AWS {} API", boot.spell(command));
    if let Some(url) = arguments.value("--endpoint-url") {
        return Some(request(boot, run, &purpose, url));
    }
    let given = arguments.value("--region").or(run.variable("AWS_REGION")).or(run.variable("AWS_DEFAULT_REGION"));
    // A region that is worked out at boot is the machine's own.
    let region = given.map(Text::as_str).filter(|region| boot.is_known(region)).or(boot.region.as_deref());
    let region =
        region.filter(|_| !GLOBAL_SERVICES.contains(&service)).map(|region| format!(".{region}")).unwrap_or_default();
    Some(fetch(boot, run, &purpose, &format!("{service}{region}.amazonaws.com")))
}
