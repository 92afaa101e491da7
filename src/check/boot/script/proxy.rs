//! Which proxy, if any, a connection goes through.

use ipnet::IpNet;

use super::Boot;
use crate::check::model::url::{Authority, bypasses_proxy};
use crate::check::programs::{Invocation, ProxySource};
use crate::check::{Host, Need};
use crate::userdata::{Step, Text};

/// What the machine must reach instead, if `run` sends its request for `url` through a proxy.
pub fn through(boot: &Boot, run: &Invocation<'_>, url: &str, need: Need) -> Need {
    let proxy = run.row.proxy.iter().find_map(|source| named_by(source, boot, run, url));
    let is_local = need.endpoints.iter().all(|endpoint| boot.is_own(&endpoint.host));
    match proxy.filter(|proxy| !is_local && !proxy.is_empty()) {
        Some(proxy) => {
            let endpoints = boot.transcript.choices(&proxy).iter().map(|proxy| boot.endpoint(proxy, 1080)).collect();
            Need { purpose: "its proxy".to_owned(), endpoints, ..need }
        }
        None => need,
    }
}

fn named_by(source: &ProxySource, boot: &Boot, run: &Invocation<'_>, url: &str) -> Option<Text> {
    match source {
        ProxySource::Option(names) => run.arguments.value(names).cloned(),
        ProxySource::Environment => choose(url, |name| run.variable(name).cloned()),
        ProxySource::Unit(start) => choose(url, |name| setting(boot, start, &format!("{name}="))),
        ProxySource::File(start, key) => setting(boot, start, key),
        ProxySource::Command(prefix) => {
            let steps = boot.transcript.steps.iter().filter(|step| step.program() == run.program());
            steps.flat_map(Step::arguments).find_map(|word| Some(word.part(word.strip_prefix(prefix)?)))
        }
    }
}

/// The word after `key` in the first file under `prefix` that has it outside a comment.
pub fn setting(boot: &Boot, prefix: &str, key: &str) -> Option<Text> {
    let files = boot.transcript.files.range(prefix.to_owned()..).take_while(|(path, _)| path.starts_with(prefix));
    files.flat_map(|(_, file)| boot.transcript.choices(&file.text)).find_map(|text| {
        let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
        let rest = lines.filter_map(|line| line.split_once(key)).map(|(_, rest)| rest).next()?;
        Some(text.part(rest.split([' ', '"', '\'', ';']).find(|word| !word.is_empty())?))
    })
}

fn choose(url: &str, variable: impl Fn(&str) -> Option<Text>) -> Option<Text> {
    let either_case = |name: &str| variable(name).or_else(|| variable(&name.to_ascii_uppercase()));
    let authority = Authority::parse(url);
    let name = if authority.scheme.is_none_or(|scheme| scheme == "http") { "http_proxy" } else { "https_proxy" };
    let proxy = either_case(name).or_else(|| either_case("all_proxy"))?;
    let is_exempt = either_case("no_proxy").is_some_and(|list| exempts(&list, authority.host));
    (!is_exempt).then_some(proxy)
}

fn exempts(no_proxy: &str, host: &str) -> bool {
    // A host without a dot is a symbol or a hole, which in a list of ranges means a private address.
    let is_range = |entry: &str| entry.parse::<IpNet>().is_ok_and(|range| range.prefix_len() < 32);
    bypasses_proxy(no_proxy, &Host::parse(host))
        || (!host.contains(['.', ':']) && no_proxy.split([',', ' ']).any(is_range))
}
