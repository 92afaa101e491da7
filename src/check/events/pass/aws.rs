//! What the AWS CLI and the agents of Amazon's images call, and what those calls change about the network.

use super::proxy::Client;
use super::settings::value_in;
use super::{Followed, Invocation, download};
use crate::check::events::{EventKind, HostChange};
use crate::check::programs::{Changed, Words, table};
use crate::check::{Id, NetworkEffect};
use crate::net::canonical_name;
use crate::userdata::Text;

/// Which of a service's endpoints is meant.
#[derive(Default)]
struct Variant {
    is_dual_stack: bool,
    is_fips: bool,
}

pub fn cli(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    let Some(command) = run.arguments.operands.first() else { return Vec::new() };
    if run.words.last().is_some_and(|last| last.as_str() == "help") {
        return Vec::new();
    }
    let client = Client::of(boot, run);
    let service = table().aws.renamed.get(command.as_str()).map_or(command.as_str(), String::as_str);
    let need = client.request(&format!("the AWS {} API", boot.spell(command)), &url_of(client, run, service));
    let changes = effects(boot, run).into_iter().map(|effect| EventKind::Sets(HostChange::Network(effect)));
    [download(need)].into_iter().chain(changes).collect()
}

pub fn services(boot: &Followed, run: &Invocation<'_>, services: &Words) -> Vec<EventKind> {
    let client = Client::of(boot, run);
    let request = |service| client.request(&format!("the AWS {service} API"), &url_of(client, run, service));
    services.iter().map(request).map(download).collect()
}

fn url_of(client: Client<'_>, run: &Invocation<'_>, service: &str) -> Text {
    let (boot, cli) = (client.boot, &table().aws);
    let setting = |sources| boot.setting(Some(run), sources, "");
    let own_variable = format!("AWS_ENDPOINT_URL_{}", service.trim_start_matches("api.").to_ascii_uppercase());
    let given = run.arguments.value("--endpoint-url").or(run.variable(&own_variable)).cloned();
    if let Some(url) = given.or_else(|| setting(&cli.endpoint_url)) {
        return url;
    }
    // A region that is worked out at boot is the machine's own.
    let named = setting(&cli.region).filter(|region| boot.is_known(region));
    let region = if cli.global.has(service) { None } else { named.as_deref().or(boot.given.region.as_deref()) };
    let for_s3 = if service == "s3" { setting(&cli.s3_dual_stack) } else { None };
    let is_on = |value: Option<Text>| value.is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let variant = Variant {
        is_dual_stack: is_on(for_s3.or_else(|| setting(&cli.dual_stack))),
        is_fips: is_on(setting(&cli.fips)),
    };
    client.built_in(&format!("https://{}", host(service, region, &variant)))
}

fn host(service: &str, region: Option<&str>, variant: &Variant) -> String {
    let name =
        if variant.is_fips { format!("{}-fips", service.trim_start_matches("api.")) } else { service.to_owned() };
    let country = if region.is_some_and(|region| region.starts_with("cn-")) { ".cn" } else { "" };
    let region = region.map(|region| format!(".{region}")).unwrap_or_default();
    match (variant.is_dual_stack, service) {
        (true, "s3") => format!("{name}.dualstack{region}.amazonaws.com{country}"),
        (true, _) => format!("{}{region}.api.aws", name.trim_start_matches("api.")),
        (false, _) => format!("{name}{region}.amazonaws.com{country}"),
    }
}

/// The host of a service in the machine's own region.
pub fn own_host(boot: &Followed, service: &str) -> String {
    host(service, boot.given.region.as_deref(), &Variant::default())
}

fn effects(boot: &Followed, run: &Invocation<'_>) -> Vec<NetworkEffect> {
    let mut calls = table().aws.changes.iter().filter(|call| run.arguments.after(&call.is).is_some());
    let Some(call) = calls.find(|call| run.words.iter().any(|word| word.contains(&call.with))) else {
        return Vec::new();
    };
    vec![match &call.changes {
        Changed::Record => return record_names(boot, run).into_iter().map(NetworkEffect::WritesRecord).collect(),
        Changed::Targets(option) => NetworkEffect::RegistersTarget(resource_in(boot, run, option)),
        Changed::SourceCheck => NetworkEffect::DisablesSourceCheck,
        Changed::Routes => NetworkEffect::ChangesRoutes,
        Changed::Address => NetworkEffect::TakesAddress,
        Changed::Groups => NetworkEffect::OpensGroups,
    }]
}

/// The `Name` of each record in a change batch, which is JSON, a file of it, or the CLI's shorthand.
fn record_names(boot: &Followed, run: &Invocation<'_>) -> Vec<Option<String>> {
    let mut batch = run.arguments.value("--change-batch");
    if let Some(path) = batch.and_then(|batch| batch.strip_prefix("file://")) {
        batch = boot.files(Some(run), path).pop().map(|(_, text)| text).or(boot.file_named(run, path));
    }
    let mut names = Vec::new();
    for text in batch.map(|batch| boot.transcript.choices(batch)).unwrap_or_default() {
        for name in text.split([',', '{', '}']).filter_map(|field| value_in(&text.part(field), "Name")) {
            names.push(boot.is_known(&name).then(|| canonical_name(&name)));
        }
    }
    if names.is_empty() { vec![None] } else { names }
}

fn resource_in(boot: &Followed, run: &Invocation<'_>, option: &str) -> Option<Id> {
    let placeholder = boot.placeholders(run.arguments.value(option)?).next()?;
    Some(placeholder.symbol.root().ok()?.address.as_str().into())
}
