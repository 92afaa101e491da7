//! What package managers connect to: the distribution's mirrors, and the repositories that the user-data adds.

use std::collections::HashSet;

use itertools::Itertools;

use super::Boot;
use super::proxy::{self, Client};
use super::settings::{sed_replacement, value_in};
use crate::check::programs::Invocation;
use crate::check::programs::packages::{Manager, USUAL_DISTRIBUTIONS};
use crate::check::{Demand, Distribution, Need};
use crate::glob::Glob;
use crate::userdata::{Step, Text};

const REPOSITORY: &str = "a package repository";

/// How the lines that name a repository start.
const REPOSITORY_LINES: [&str; 5] = ["deb", "URIs", "baseurl", "mirrorlist", "metalink"];

/// The lists of repositories that earlier steps have read, by path and length.
pub type ListsRead = HashSet<(String, usize)>;

/// Whether the command installs only what is on the machine already, or at a URL of its own.
pub fn are_local(run: &Invocation<'_>, packages: &[Text]) -> bool {
    let is_file =
        |name: &Text| [".deb", ".rpm", ".snap", ".whl", ".tar.gz", ".tgz"].iter().any(|end| name.ends_with(end));
    (!packages.is_empty() && packages.iter().all(is_file)) || run.arguments.has("-C --cacheonly --no-download")
}

pub fn needs(boot: &Boot, run: &Invocation<'_>, managers: &[&Manager], lists_read: &mut ListsRead) -> Vec<Need> {
    let client = |manager: &Manager| Client { boot, run: Some(run), proxy: manager.proxy };
    let has_image = |manager: &&&Manager| manager.mirrors.iter().any(|(owner, _)| Some(*owner) == boot.distribution);
    let known = managers.iter().find(has_image);
    // A script for several distributions has branches that this image never takes.
    if known.is_none() && boot.distribution.is_some() && (run.step.conditional || run.step.alternatives.is_some()) {
        return Vec::new();
    }
    let managers = known.map_or(managers, std::slice::from_ref);
    let is_likely = |owner| match known {
        Some(_) => Some(owner) == boot.distribution,
        None => USUAL_DISTRIBUTIONS.contains(&owner) || matches!(managers, [only] if only.mirrors.len() == 1),
    };
    let mut needs = Vec::new();
    let is_own_list_off =
        run.arguments.has("--repo") || run.arguments.values("--disablerepo").any(|it| it.contains('*'));
    // A user-data that replaces one manager's lists is written for an image that has that manager.
    let mirrors: Option<Vec<_>> =
        managers.iter().map(|manager| mirrors(client(manager), run, manager, &is_likely)).collect();
    if let Some(mirrors) = mirrors.filter(|_| !is_own_list_off) {
        let hops = managers
            .iter()
            .zip(&mirrors)
            .flat_map(|(manager, urls)| urls.iter().flat_map(|url| client(manager).first_hops(url)));
        needs.push(proxy::need("its distribution's packages", Demand::Any, hops.collect()));
    }
    let chooses_repositories = run.arguments.has("--enablerepo --disablerepo --repo");
    for manager in managers {
        for (path, list) in boot.files(Some(run), manager.lists) {
            if chooses_repositories || lists_read.insert((path.to_owned(), list.len())) {
                let entries = boot.transcript.choices(list).into_iter().flat_map(|list| entries(&list, path));
                needs.extend(
                    entries
                        .filter(|entry| is_enabled(boot, run, entry))
                        .flat_map(|it| repositories(client(manager), &it)),
                );
            }
        }
    }
    needs
}

/// What `add-apt-repository` is given: a PPA, or a line of `sources.list`.
pub fn added_by_command(client: Client<'_>, operands: &[Text]) -> Vec<Need> {
    let ppas = operands
        .iter()
        .filter(|word| word.starts_with("ppa:"))
        .map(|_| client.built_in("https://ppa.launchpadcontent.net"));
    let urls = operands.iter().flat_map(|word| urls_in(word, word));
    ppas.chain(urls).map(|url| client.request(REPOSITORY, &url)).collect()
}

/// The mirrors that the image may use, or `None` if the user-data replaces or removes its lists.
fn mirrors(
    client: Client<'_>,
    run: &Invocation<'_>,
    manager: &Manager,
    is_likely: &dyn Fn(Distribution) -> bool,
) -> Option<Vec<Text>> {
    let boot = client.boot;
    let is_whole = |path: &str| boot.transcript.files.get(path).is_some_and(|file| file.is_whole);
    if boot
        .files(Some(run), manager.own_lists)
        .iter()
        .any(|(path, list)| is_whole(path) && !boot.has_unknown_lines(list))
    {
        return None;
    }
    let is_own_list =
        |word: &Text| manager.own_lists.split_whitespace().any(|path| Glob(word.to_string()).matches(path));
    let mut edits = boot.edits_before(run.index).filter(|step| step.arguments().iter().any(is_own_list));
    match edits.next_back() {
        Some(step) if step.program() != "sed" => return None,
        Some(step) if let Some(mirror) = substituted_mirror(boot, step) => return Some(vec![mirror]),
        _ => {}
    }
    let region = boot.region.as_ref().map(|region| format!("{region}.")).unwrap_or_default();
    Some(
        manager
            .mirrors
            .iter()
            .filter(|(owner, _)| is_likely(*owner))
            .map(|(_, url)| client.built_in(&url.replace("{region}", &region)))
            .collect(),
    )
}

/// The mirror that `sed 's|OLD|NEW|'` puts into a list that only the image holds.
fn substituted_mirror(boot: &Boot, sed: &Step) -> Option<Text> {
    sed.arguments().iter().rev().find_map(|word| {
        let replacement = sed_replacement(word)?;
        let is_host =
            !replacement.contains([' ', '\\', '&']) && (replacement.contains('.') || !boot.is_known(&replacement));
        urls_in(&replacement, &replacement).next().or_else(|| is_host.then(|| replacement.clone()))
    })
}

/// A list's sections, or in apt's lists its paragraphs.
fn entries(list: &Text, path: &str) -> Vec<Text> {
    let separator = if path.ends_with(".repo") { "\n[" } else { "\n\n" };
    list.split(separator).map(|entry| list.part(entry)).collect()
}

fn is_on(entry: &Text, key: &str) -> Option<bool> {
    value_in(entry, key).map(|value| !matches!(value.to_ascii_lowercase().as_str(), "0" | "false" | "no"))
}

fn is_enabled(boot: &Boot, run: &Invocation<'_>, entry: &Text) -> bool {
    let name = entry.split_once(']').map_or("", |(start, _)| start.rsplit('[').next().unwrap_or_default());
    let is_named_by = |options| {
        run.arguments.values(options).flat_map(|list| list.split(',')).any(|it| Glob(it.to_owned()).matches(name))
    };
    let is_switched_on = || {
        let mut commands = boot
            .edits_before(run.index)
            .map(Step::arguments)
            .filter(|words| words.iter().any(|it| it.as_str() == name));
        commands.any(|words| words.iter().any(|word| matches!(word.as_str(), "--enable" | "--set-enabled")))
    };
    match is_on(entry, "enabled") {
        _ if is_named_by("--enablerepo --repo") => true,
        _ if is_named_by("--disablerepo") || run.arguments.has("--repo") => false,
        Some(false) => is_switched_on(),
        _ => true,
    }
}

/// Each line is a repository, and the URLs on it are its mirrors.
fn repositories(client: Client<'_>, entry: &Text) -> Vec<Need> {
    let demand = if is_on(entry, "skip_if_unavailable") == Some(true) { Demand::Optional } else { Demand::Any };
    let hops = |url: Text| match value_in(entry, "proxy") {
        Some(proxy) => client.first_hops_through(Some(proxy), &url),
        None => client.first_hops(&url),
    };
    let lines = entry.lines().filter(|line| REPOSITORY_LINES.iter().any(|start| line.trim_start().starts_with(start)));
    let repositories =
        lines.map(|line| urls_in(entry, line.split('#').next().unwrap_or_default()).flat_map(hops).collect_vec());
    repositories.filter(|hops| !hops.is_empty()).map(|hops| proxy::need(REPOSITORY, demand, hops)).collect()
}

/// The web URLs in `line`, which is a part of `text`.
fn urls_in<'t>(text: &'t Text, line: &'t str) -> impl Iterator<Item = Text> {
    let words = line.split([' ', '\t', '=', ',']);
    words.filter(|word| word.starts_with("http") && word.contains("://")).map(|url| text.part(url))
}
