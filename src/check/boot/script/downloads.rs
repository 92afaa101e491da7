//! What a command line tells its program to connect to.

use super::proxy::Client;
use super::{Boot, aws_cli, images, metadata, packages};
use crate::check::Need;
use crate::check::model::url::Authority;
use crate::check::programs::clusters::CONTROL_PLANE_PORTS;
use crate::check::programs::installers::Installer;
use crate::check::programs::settings::LIBCURL;
use crate::check::programs::{Invocation, Target};
use crate::userdata::Text;

pub fn needs(boot: &Boot, run: &Invocation<'_>, lists_read: &mut packages::ListsRead) -> Vec<Need> {
    let client = Client::of(boot, run);
    let download = |url| client.request("a download", url);
    let mut needs = run.installer.map(|installer| release(client, run, installer)).unwrap_or_default();
    for (target, operands) in run.targets() {
        match *target {
            Target::Operands => needs.extend(urls(run, operands).map(|url| web_request(client, run, url))),
            Target::UrlOperands => needs.extend(operands.iter().filter(is_remote).map(download)),
            Target::UrlOptions(options) => needs.extend(run.arguments.values(options).filter(is_remote).map(download)),
            Target::Image | Target::ImageIfMissing => {
                let if_missing = matches!(target, Target::ImageIfMissing);
                needs.extend(operands.first().into_iter().flat_map(|image| images::pull(boot, run, image, if_missing)));
            }
            Target::Registry => needs.push(images::login(client, operands.first())),
            Target::KubeadmImages => needs.extend(images::of_kubeadm(boot, run)),
            Target::GitRepository => {
                needs.extend(operands.first().and_then(|url| repository(client, &rewritten(boot, run, url))))
            }
            Target::Socket if run.arguments.has("-l -u -U") => {}
            Target::Socket => {
                needs.extend(
                    run.socket().map(|address| Need::one("a port that it waits for", boot.endpoint(&address, 0))),
                );
            }
            Target::SshHost => needs.extend(operands.first().and_then(|login| ssh(boot, run, login))),
            Target::SshPaths => {
                let logins = operands.iter().filter_map(|path| Some(path.part(path.split_once(':')?.0)));
                needs.extend(logins.filter_map(|login| ssh(boot, run, &login)));
            }
            Target::AwsApi => needs.extend(aws_cli::need(client, run)),
            Target::Packages(_) | Target::Index { .. } if packages::are_local(run, operands) => {}
            Target::Packages(managers) => needs.extend(packages::needs(boot, run, managers, lists_read)),
            Target::Index { purpose, url, set_by } => {
                let url = boot.setting(Some(run), set_by, "").unwrap_or_else(|| client.built_in(url));
                needs.extend((!url.is_empty() && !url.starts_with("file:")).then(|| client.request(purpose, &url)));
            }
            Target::AptRepository => needs.extend(packages::added_by_command(client, operands)),
        }
    }
    needs
}

fn is_remote(url: &&Text) -> bool {
    // `NAME=URL` is no URL, though it becomes an operand where a pipeline is run without a shell.
    url.split_once("://").is_some_and(|(scheme, _)| scheme != "file" && !scheme.contains('='))
}

/// What an installer fetches. All of them use curl, or else wget.
fn release(client: Client<'_>, run: &Invocation<'_>, installer: &Installer) -> Vec<Need> {
    let client = Client { proxy: &LIBCURL, ..client };
    let holds = |condition: &str| match condition.split_once('=') {
        Some((name, value)) => run.variable(name).is_some_and(|given| given.as_str() == value),
        None => run.variable(condition).is_some(),
    };
    let any_holds = |conditions: &str| conditions.split_whitespace().any(holds);
    let made =
        installer.fetches.iter().filter(|it| (it.only_if.is_empty() || any_holds(it.only_if)) && !any_holds(it.unless));
    made.map(|fetch| {
        let moved = fetch.moved_by.split_whitespace().find_map(|name| run.variable(name)).cloned();
        let url = moved.unwrap_or_else(|| client.built_in(&format!("https://{}", fetch.host)));
        client.request(&format!("the {} release", installer.product), &url)
    })
    .collect()
}

/// The URLs that a download tool is given.
fn urls<'a>(run: &'a Invocation<'_>, operands: &'a [Text]) -> impl Iterator<Item = &'a Text> {
    // An option that is not in the table may have left its value among the operands.
    let has_scheme = operands.iter().any(|url| is_remote(&url));
    let is_dialled = move |url: &&Text| !url.is_empty() && !url.starts_with("file:") && (!has_scheme || is_remote(url));
    let given = operands.iter().filter(is_dialled).chain(run.arguments.values("--url"));
    given.filter(|_| !run.arguments.has("--unix-socket"))
}

fn web_request(client: Client<'_>, run: &Invocation<'_>, url: &Text) -> Need {
    if let Some(need) = metadata::request(client.boot, run, url) {
        return need;
    }
    let path = path_of(url).filter(|path| client.boot.is_known(path)).map(str::to_owned);
    let url = redirected(run, url).unwrap_or_else(|| url.clone());
    let is_control_plane = Authority::parse(&url).port_number().is_some_and(|port| CONTROL_PLANE_PORTS.contains(&port));
    let mut need = client.request(if is_control_plane { "the control plane" } else { "a download" }, &url);
    need.endpoints.iter_mut().for_each(|endpoint| endpoint.request.path.clone_from(&path));
    need
}

fn path_of(url: &str) -> Option<&str> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest).split(['?', '#']).next()?;
    Some(rest.find('/').and_then(|start| rest.get(start..)).unwrap_or("/"))
}

/// Where curl's `--resolve HOST:PORT:ADDRESS` or `--connect-to HOST:PORT:HOST:PORT` sends a request for `url`.
fn redirected(run: &Invocation<'_>, url: &Text) -> Option<Text> {
    let authority = Authority::parse(url);
    let port = authority.port.map_or_else(|| authority.port_number().unwrap_or(80).to_string(), str::to_owned);
    let target = |rule: &Text| {
        let mut parts = rule.trim_start_matches('+').splitn(3, ':');
        let fits = |wanted: &str, given: &str| matches!(wanted, "" | "*") || wanted.eq_ignore_ascii_case(given);
        let applies = fits(parts.next()?, authority.host) && fits(parts.next()?, &port);
        Some(rule.part(parts.next()?.split(',').next()?)).filter(|_| applies)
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

/// `url` after `git config url.NEW.insteadOf OLD`.
fn rewritten(boot: &Boot, run: &Invocation<'_>, url: &Text) -> Text {
    let rewrite = |earlier: Invocation<'_>| {
        let [key, old] = earlier.arguments.after("config set?")? else { return None };
        let (new, _) =
            key.strip_prefix("url.")?.rsplit_once('.').filter(|(_, end)| end.eq_ignore_ascii_case("insteadOf"))?;
        Some(Text::join([&key.part(new), &url.part(url.strip_prefix(old.as_str())?)], ""))
    };
    boot.earlier_settings(run).find_map(rewrite).unwrap_or_else(|| url.clone())
}

/// git takes a proxy only for HTTP.
fn repository(client: Client<'_>, url: &Text) -> Option<Need> {
    const PURPOSE: &str = "a git repository";
    match url.split_once(':')? {
        ("file", _) => None,
        ("http" | "https", _) => Some(client.request(PURPOSE, url)),
        _ if is_remote(&url) => Some(Need::one(PURPOSE, client.boot.endpoint(url, 22))),
        (login, _) => Some(Need::one(PURPOSE, client.boot.endpoint(&url.part(login), 22))),
    }
}

/// Through a jump host, or with a file of options, the first hop is not the one that is written.
fn ssh(boot: &Boot, run: &Invocation<'_>, login: &Text) -> Option<Need> {
    let is_indirect =
        run.arguments.has("-J -F") || run.arguments.values("-o").any(|option| option.starts_with("Proxy"));
    let port =
        run.arguments.value(if run.program() == "ssh" { "-p" } else { "-P" }).map_or(Some(22), |it| it.parse().ok())?;
    (!is_indirect && boot.files(Some(run), "/root/.ssh/config").is_empty())
        .then(|| Need::one("an SSH server", boot.endpoint(login, port)))
}
