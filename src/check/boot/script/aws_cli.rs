//! The endpoint that a command of the AWS CLI calls.

use super::Boot;
use super::downloads::{fetch, request};
use crate::check::Need;
use crate::check::programs::Invocation;
use crate::check::programs::clients::{GLOBAL_AWS_SERVICES, RENAMED_AWS_SERVICES};
use crate::userdata::Text;

pub fn need(boot: &Boot, run: &Invocation<'_>) -> Option<Need> {
    let arguments = &run.arguments;
    let command = arguments.operands.first()?;
    let service = RENAMED_AWS_SERVICES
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
    let region = region
        .filter(|_| !GLOBAL_AWS_SERVICES.contains(&service))
        .map(|region| format!(".{region}"))
        .unwrap_or_default();
    Some(fetch(boot, run, &purpose, &format!("{service}{region}.amazonaws.com")))
}
