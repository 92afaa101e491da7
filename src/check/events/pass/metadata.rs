//! A script's own requests to the instance metadata service.

use itertools::Itertools;

use super::proxy::Client;
use super::{Followed, Invocation};
use crate::check::events::{EventKind, Mistake};
use crate::check::model::url::Authority;
use crate::check::programs::software::Software;
use crate::check::{Demand, Endpoint, Host, Need};
use crate::net::{METADATA_IPV4, METADATA_IPV6};
use crate::userdata::{Retry, Step, Text};

const TOKEN_PATH: &str = "/api/token";

/// What a request for `url` means, if that is the metadata service's.
pub fn request(boot: &Followed, run: &Invocation<'_>, url: &Text) -> Option<Vec<EventKind>> {
    let mut endpoint = boot.endpoint(url, 80);
    if matches!(Authority::parse(url).host, "instance-data" | "metadata" | "metadata.google.internal") {
        endpoint.host = Host::Ip(METADATA_IPV4);
    }
    if !matches!(endpoint.host, Host::Ip(METADATA_IPV4 | METADATA_IPV6)) {
        return None;
    }
    let mut kinds = Vec::new();
    // A proxy can only refuse the request, or answer with its own metadata.
    if Client::of(boot, run).first_hops(url).iter().all(Endpoint::is_proxy) {
        let mistake = Mistake::ProxiesMetadata { endpoint: endpoint.clone(), is_needed: is_needed(boot, run) };
        kinds.push(EventKind::Errs(mistake));
    }
    endpoint.request.lacks_token = lacks_token(boot, run, url);
    let demand = if endpoint.request.lacks_token && !is_needed(boot, run) { Demand::Optional } else { Demand::All };
    kinds.push(EventKind::Dials(Need::new("the instance metadata service", demand, vec![endpoint])));
    Some(kinds)
}

/// Whether the request is certain to have no session token, and no other way to fall back on.
fn lacks_token(boot: &Followed, run: &Invocation<'_>, url: &Text) -> bool {
    if url.contains(TOKEN_PATH) || run.arguments.values("-H --header").any(|header| may_be_token(boot, header)) {
        return false;
    }
    let has_unknown_operand = run.arguments.operands.iter().any(|word| word != url && !boot.is_known(word));
    if has_unknown_operand || run.arguments.has("-K --config") {
        return false;
    }
    let is_other_arm = run.step.conditional && boot.transcript.steps.iter().any(asks_for_token);
    run.step.alternatives.is_none() && !is_other_arm
}

fn may_be_token(boot: &Followed, header: &Text) -> bool {
    let (name, value) = header.split_once(':').unwrap_or((header, ""));
    // Google's service asks for this header, and for no token.
    if name.starts_with('@') || name.eq_ignore_ascii_case("Metadata-Flavor") || !boot.is_known(name) {
        return true;
    }
    let is_refusal = boot.sources(value).next().is_some() && boot.sources(value).all(|step| is_refused(boot, step));
    name.eq_ignore_ascii_case("X-aws-ec2-metadata-token") && !value.trim().is_empty() && !is_refusal
}

fn asks_for_token(step: &Step) -> bool {
    step.words.iter().any(|word| word.contains(TOKEN_PATH))
}

/// The service gives a token only for a PUT that says how long it is to last.
fn is_refused(boot: &Followed, step: &Step) -> bool {
    let is_put = step.words.iter().any(|word| word.ends_with("PUT"));
    let has_lifetime = step.words.iter().any(|word| word.to_ascii_lowercase().contains("token-ttl-seconds"));
    asks_for_token(step) && step.words.iter().all(|word| boot.is_known(word)) && !(is_put && has_lifetime)
}

/// Whether a refused request stops the script, or leaves a setting of the cluster's software empty.
fn is_needed(boot: &Followed, run: &Invocation<'_>) -> bool {
    let step = run.step;
    if step.tolerated || step.alternatives.is_some() {
        return false;
    }
    let fails = run.program() == "wget" || run.arguments.has("-f --fail --fail-with-body");
    if fails && !step.conditional && (step.vital || step.retry == Retry::Forever) {
        return true;
    }
    node_settings(boot).into_iter().any(|text| {
        // An answer that is known stands in the text itself, and points at the request.
        let points_at_request = text.runs().any(|(stretch, origin)| origin.place_of(stretch) == step.place);
        (step.place.is_some() && points_at_request) || boot.transcript.sources(text).contains(&run.index)
    })
}

/// The arguments, variables and files that configure a cluster's software.
fn node_settings(boot: &Followed) -> Vec<&Text> {
    let configs = Software::all().iter().filter_map(|software| software.config.as_ref());
    let files =
        configs.flat_map(|config| boot.files(None, &config.paths.iter().map(|path| format!("{path}*")).join(" ")));
    let mut settings: Vec<&Text> = files.map(|(_, text)| text).collect();
    for step in &boot.transcript.steps {
        if step.script_from.is_none() && !starts_node(step) {
            continue;
        }
        for word in step.arguments() {
            let path = word.rsplit('=').next().unwrap_or_default();
            settings.push(word);
            settings.extend(boot.transcript.files.get(path).map(|file| &file.text));
        }
        let variables = step.environment.iter().filter(|(name, _)| name.contains("K3S_") || name.contains("RKE2_"));
        settings.extend(variables.map(|(_, value)| value));
    }
    settings
}

fn starts_node(step: &Step) -> bool {
    let run = Invocation::of(0, step);
    let first = step.arguments().first().map_or("", Text::as_str);
    let is_start = |command: &String| command.starts_with(first) || run.arguments.after(command).is_some();
    let is_its = |software: &&Software| software.program.as_deref() == Some(run.program());
    let mut starts = Software::all().iter().filter(is_its).flat_map(|software| &software.starts);
    step.program() == "kubelet" || starts.any(|start| start.command.as_ref().is_some_and(is_start))
}
