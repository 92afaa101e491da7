//! The endpoints that the AWS CLI calls.

use super::Boot;
use super::proxy::Client;
use crate::check::Need;
use crate::check::programs::Invocation;
use crate::check::programs::aws::{
    DUAL_STACK, ENDPOINT_URL, FIPS, GLOBAL_SERVICES, REGION, RENAMED_SERVICES, S3_DUAL_STACK,
};

pub fn need(client: Client<'_>, run: &Invocation<'_>) -> Option<Need> {
    let boot = client.boot;
    let command =
        run.arguments.operands.first().filter(|_| run.words.last().is_some_and(|last| last.as_str() != "help"))?;
    let renamed = RENAMED_SERVICES.iter().find(|(name, _)| *name == command.as_str());
    let service = renamed.map_or(command.as_str(), |(_, service)| service);
    let setting = |sources| boot.setting(Some(run), sources, "");
    let is_on = |sources| setting(sources).is_some_and(|value| value.eq_ignore_ascii_case("true"));

    let own_variable = format!("AWS_ENDPOINT_URL_{}", service.trim_start_matches("api.").to_ascii_uppercase());
    let given = run.arguments.value("--endpoint-url").or(run.variable(&own_variable)).cloned();
    let url = given.or_else(|| setting(ENDPOINT_URL)).unwrap_or_else(|| {
        // A region that is worked out at boot is the machine's own.
        let region = setting(REGION).filter(|region| boot.is_known(region));
        let region = region.as_deref().or(boot.region.as_deref()).filter(|_| !GLOBAL_SERVICES.contains(&service));
        let is_dual_stack = is_on(if service == "s3" { S3_DUAL_STACK } else { DUAL_STACK });
        client.built_in(&format!("https://{}", host(service, region, is_dual_stack, is_on(FIPS))))
    });
    Some(client.request(&format!("the AWS {} API", boot.spell(command)), &url))
}

fn host(service: &str, region: Option<&str>, is_dual_stack: bool, is_fips: bool) -> String {
    let name = if is_fips { format!("{}-fips", service.trim_start_matches("api.")) } else { service.to_owned() };
    let country = if region.is_some_and(|region| region.starts_with("cn-")) { ".cn" } else { "" };
    let region = region.map(|region| format!(".{region}")).unwrap_or_default();
    match (is_dual_stack, service) {
        (true, "s3") => format!("{name}.dualstack{region}.amazonaws.com{country}"),
        (true, _) => format!("{}{region}.api.aws", name.trim_start_matches("api.")),
        (false, _) => format!("{name}{region}.amazonaws.com{country}"),
    }
}

impl Boot {
    /// The host of a service in the machine's own region.
    pub(super) fn aws_host(&self, service: &str) -> String {
        host(service, self.region.as_deref(), false, false)
    }
}
