//! What download tools, git and well-known installers connect to.

use super::proxy::Client;
use super::{Followed, Invocation, download, metadata, opaque};
use crate::check::events::{EventKind, Mistake, Remedy};
use crate::check::model::url::Authority;
use crate::check::programs::clusters::CONTROL_PLANE_PORTS;
use crate::check::programs::{Deed, Installer, SettingSource};
use crate::check::{Endpoint, Need, NeedKind};
use crate::userdata::{Retry, Step, Text};

const PURPOSE: &str = "a download";

fn is_remote(url: &str) -> bool {
    // `NAME=URL` is no URL, though it becomes an operand where a pipeline is run without a shell.
    url.split_once("://").is_some_and(|(scheme, _)| scheme != "file" && !scheme.contains('='))
}

/// Those of `words` that are URLs.
pub fn urls<'t>(boot: &Followed, run: &Invocation<'_>, words: impl Iterator<Item = &'t Text>) -> Vec<EventKind> {
    let client = Client::of(boot, run);
    words.filter(|word| is_remote(word)).map(|url| download(client.request(PURPOSE, url))).collect()
}

/// A store that the program knows by itself, unless a setting moves it.
pub fn built_in(
    boot: &Followed,
    run: &Invocation<'_>,
    purpose: &str,
    url: &str,
    set_by: &[SettingSource],
) -> Vec<EventKind> {
    let client = Client::of(boot, run);
    let url = boot.setting(Some(run), set_by, "").unwrap_or_else(|| client.built_in(url));
    if url.is_empty() || url.starts_with("file:") {
        return Vec::new();
    }
    vec![download(client.request(purpose, &url))]
}

/// What an installer fetches. All of them use curl, or else wget.
pub fn installer(boot: &Followed, run: &Invocation<'_>, installer: &Installer) -> Vec<EventKind> {
    let client = Client { boot, run: Some(run), rules: Some("libcurl") };
    let holds = |condition: &str| match condition.split_once('=') {
        Some((name, value)) => run.variable(name).is_some_and(|given| given.as_str() == value),
        None => run.variable(condition).is_some(),
    };
    let mut kinds = vec![EventKind::Installs(installer.product.to_ascii_lowercase())];
    for fetch in &installer.fetches {
        let is_asked_for = fetch.only_if.is_empty() || fetch.only_if.iter().any(holds);
        if !is_asked_for || fetch.unless.iter().any(holds) {
            continue;
        }
        let moved = fetch.moved_by.iter().find_map(|name| run.variable(name)).cloned();
        let url = moved.unwrap_or_else(|| client.built_in(&format!("https://{}", fetch.host)));
        kinds.push(download(client.request(&format!("the {} release", installer.product), &url)));
    }
    kinds
}

/// The URLs that a download tool is given.
fn requested<'a>(run: &'a Invocation<'_>, operands: &'a [Text]) -> Vec<&'a Text> {
    let mut urls: Vec<&Text> = operands.iter().filter(|url| !url.is_empty() && !url.starts_with("file:")).collect();
    // An option that is not in the table may have left its value among the operands.
    if urls.iter().any(|url| is_remote(url)) {
        urls.retain(|url| is_remote(url));
    }
    urls.extend(run.arguments.values("--url"));
    urls
}

pub fn requests(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    let urls = requested(run, operands);
    let reads_urls_from_file =
        run.arguments.has(if run.program() == "curl" { "-K --config" } else { "-i --input-file" });
    if urls.is_empty() && reads_urls_from_file {
        return opaque::program(boot, run);
    }
    let mut kinds = Vec::new();
    for url in urls {
        match metadata::request(boot, run, url) {
            Some(of_metadata) => kinds.extend(of_metadata),
            None => {
                kinds.push(EventKind::Dials(web_request(boot, run, url)));
                kinds.extend(endless_wait(boot, run, url).map(Mistake::LikelyRejected).map(EventKind::Errs));
            }
        }
    }
    kinds
}

/// Why a loop that waits for curl to succeed at a cluster's API never ends.
fn endless_wait(boot: &Followed, run: &Invocation<'_>, url: &Text) -> Option<Remedy> {
    let is_at_api = Authority::parse(url).port_number().is_some_and(|port| CONTROL_PLANE_PORTS.contains(&port));
    let is_wait = run.program() == "curl" && run.step.retry == Retry::Forever && url.starts_with("https://");
    let has_settings = run.arguments.has("-K --config") || !boot.files(Some(run), "/root/.curlrc").is_empty();
    if !is_at_api || !is_wait || has_settings {
        return None;
    }
    let adds_authority = |step: &Step| step.program().starts_with("update-ca-");
    let trusts_it = run.arguments.has("-k --insecure --cacert --capath")
        || run.variable("CURL_CA_BUNDLE").or(run.variable("SSL_CERT_FILE")).is_some()
        || boot.transcript.steps.iter().any(adds_authority);
    if !trusts_it {
        let reason = "curl does not trust the certificate of a cluster's own CA, so this loop may never end";
        return Some(Remedy::new(reason, "pass `--insecure`, or the CA with `--cacert`"));
    }
    let logs_in = run.arguments.has("-E --cert -H --header -u --user");
    let is_refused = known_path(boot, url).is_some_and(|path| path == "/") && !logs_in;
    let reason = "the API refuses `/` without a login, and `--fail` makes that an error, so this loop may never end";
    (is_refused && run.arguments.has("-f --fail")).then(|| Remedy::new(reason, "leave `--fail` out"))
}

fn web_request(boot: &Followed, run: &Invocation<'_>, url: &Text) -> Need {
    let dialled = redirected(run, url).unwrap_or_else(|| url.clone());
    let client = Client::of(boot, run);
    let is_wait = run.step.retry != Retry::Never && Authority::parse(&dialled).port.is_some();
    let mut need = if is_wait {
        client.request("a port that it waits for", &dialled)
    } else {
        client.request(PURPOSE, &dialled).of_kind(NeedKind::Download)
    };
    for endpoint in &mut need.endpoints {
        endpoint.request.path = known_path(boot, url);
    }
    need
}

/// Where the last URL of a download tool leads, whichever proxy it takes.
pub fn fetched(boot: &Followed, run: &Invocation<'_>) -> Option<Endpoint> {
    if !run.does(|deed| matches!(deed, Deed::Requests)) {
        return None;
    }
    let url = requested(run, &run.arguments.operands).pop()?;
    let mut endpoint = boot.endpoint(url, 80);
    endpoint.request.path = known_path(boot, url);
    Some(endpoint)
}

fn known_path(boot: &Followed, url: &str) -> Option<String> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest).split(['?', '#']).next()?;
    let path = rest.find('/').map_or("/", |start| &rest[start..]);
    boot.is_known(path).then(|| path.to_owned())
}

/// Where curl's `--resolve HOST:PORT:ADDRESS` or `--connect-to HOST:PORT:HOST:PORT` sends a request for `url`.
fn redirected(run: &Invocation<'_>, url: &Text) -> Option<Text> {
    let authority = Authority::parse(url);
    let port = authority.port.map_or_else(|| authority.port_number().unwrap_or(80).to_string(), str::to_owned);
    let fits = |wanted: &str, given: &str| matches!(wanted, "" | "*") || wanted.eq_ignore_ascii_case(given);
    let target = |rule: &Text| {
        let (from_host, rest) = rule.trim_start_matches('+').split_once(':')?;
        let (from_port, targets) = rest.split_once(':')?;
        let first = targets.split(',').next()?;
        (fits(from_host, authority.host) && fits(from_port, &port)).then(|| rule.part(first))
    };
    let (host, new_port) = match run.arguments.values("--connect-to").find_map(target) {
        Some(to) => to.rsplit_once(':').map(|(host, port)| (to.part(host), port.to_owned()))?,
        None => (run.arguments.values("--resolve").find_map(target)?, String::new()),
    };
    let host = if host.is_empty() { url.slice(authority.host_range) } else { host };
    let start = format!("{}://", authority.scheme.unwrap_or("http"));
    let end = format!(":{}", if new_port.is_empty() { &port } else { &new_port });
    Some(Text::join([&start.as_str().into(), &host, &end.as_str().into()], ""))
}

/// What git dials. It takes a proxy only for HTTP.
pub fn repository(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    const PURPOSE: &str = "a git repository";
    let url = operands.first().map(|url| rewritten(boot, run, url)).unwrap_or_default();
    let need = match url.split_once(':') {
        Some(("file", _)) => return Vec::new(),
        Some(("http" | "https", _)) => Client::of(boot, run).request(PURPOSE, &url),
        Some(_) if is_remote(&url) => Need::one(PURPOSE, boot.endpoint(&url, 22)),
        Some((login, _)) => Need::one(PURPOSE, boot.endpoint(&url.part(login), 22)),
        None if url.starts_with(['/', '.']) => return Vec::new(),
        // A remote's name, or a URL that is worked out at boot.
        None => return opaque::program(boot, run),
    };
    vec![download(need)]
}

/// `url` after `git config url.NEW.insteadOf OLD`.
fn rewritten(boot: &Followed, run: &Invocation<'_>, url: &Text) -> Text {
    for earlier in boot.earlier_settings(run) {
        if let Some([key, old]) = earlier.arguments.after("config set?")
            && let Some((new, name)) = key.strip_prefix("url.").and_then(|rest| rest.rsplit_once('.'))
            && name.eq_ignore_ascii_case("insteadOf")
            && let Some(rest) = url.strip_prefix(old.as_str())
        {
            return Text::join([&key.part(new), &url.part(rest)], "");
        }
    }
    url.clone()
}
