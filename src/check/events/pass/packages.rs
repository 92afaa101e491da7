//! What package managers connect to: the distribution's mirrors, and the repositories that the user-data adds.

use std::collections::HashSet;

use itertools::Itertools;

use super::proxy::{self, Client};
use super::settings::{sed_replacement, setting_lines, value_in};
use super::{Followed, Invocation, download};
use crate::check::events::{EventKind, HostChange, Mistake, Remedy};
use crate::check::programs::{Deed, Manager, Prompt, Words, table};
use crate::check::{Demand, Distribution, Need};
use crate::glob::Glob;
use crate::userdata::{Hole, Step, Text};

const REPOSITORY: &str = "a package repository";
/// How the lines that name a repository start.
const REPOSITORY_LINES: [&str; 5] = ["deb", "URIs", "baseurl", "mirrorlist", "metalink"];
const PACKAGE_FILES: [&str; 6] = [".deb", ".rpm", ".snap", ".whl", ".tar.gz", ".tgz"];
/// Where the image is not known, these stand for all. The rest are reached in the same ways.
const USUAL_DISTRIBUTIONS: [Distribution; 4] =
    [Distribution::Ubuntu, Distribution::Debian, Distribution::AmazonLinux2023, Distribution::Fedora];

/// What is kept from one package command to the next.
pub struct Packages {
    /// The managers that the boot runs on branches of their own, since it is written for several distributions.
    on_branches: Vec<&'static str>,
    /// The lists of repositories that earlier steps have read, by path and length.
    lists_read: HashSet<(String, usize)>,
}

impl Packages {
    pub fn new(runs: &[Invocation<'_>]) -> Self {
        let mut on_branches = Vec::new();
        for (command, _) in runs.iter().filter(|run| is_on_branch(run)).filter_map(Invocation::command) {
            for deed in &command.does {
                if let Deed::Packages(names) = deed {
                    on_branches.extend(names.iter());
                }
            }
        }
        Self { on_branches: on_branches.into_iter().unique().collect(), lists_read: HashSet::new() }
    }

    pub fn events(
        &mut self,
        boot: &Followed,
        run: &Invocation<'_>,
        names: &Words,
        operands: &[Text],
    ) -> Vec<EventKind> {
        let mut kinds = installed(run, operands);
        if are_local(run, operands) {
            return kinds;
        }
        let mut managers = managers_named(names.iter());
        if let Some(known) = managers.iter().find(|manager| serves_image(boot, manager)) {
            managers = vec![*known];
        } else if boot.given.distribution.is_some() && is_on_branch(run) {
            // This image never takes the branch.
            return Vec::new();
        }
        // Where the image is not known, neither is the branch that it takes.
        let is_one_of_several = boot.given.distribution.is_none() && is_on_branch(run) && self.on_branches.len() > 1;
        let possible =
            if is_one_of_several { managers_named(self.on_branches.iter().copied()) } else { managers.clone() };
        kinds.extend(own_mirrors(boot, run, &possible).map(download));
        for manager in managers {
            kinds.extend(unanswered(boot, run, &manager.asks));
            kinds.extend(self.added_repositories(boot, run, manager).into_iter().map(download));
        }
        kinds
    }

    fn added_repositories(&mut self, boot: &Followed, run: &Invocation<'_>, manager: &Manager) -> Vec<Need> {
        let chooses_repositories = run.arguments.has("--enablerepo --disablerepo --repo");
        let mut needs = Vec::new();
        for (path, file) in boot.files(Some(run), &manager.lists) {
            if !chooses_repositories && !self.lists_read.insert((path.to_owned(), file.len())) {
                continue;
            }
            // An entry is a section, or in apt's lists a paragraph.
            let separator = if path.ends_with(".repo") { "\n[" } else { "\n\n" };
            for list in boot.transcript.choices(file) {
                let entries = list.split(separator).map(|entry| list.part(entry));
                for entry in entries.filter(|entry| is_enabled(boot, run, entry)) {
                    needs.extend(repositories(client(boot, run, manager), &entry));
                }
            }
        }
        needs
    }
}

fn unanswered(boot: &Followed, run: &Invocation<'_>, prompt: &Prompt) -> Option<EventKind> {
    if !prompt.programs.has(run.program()) || run.arguments.after(&prompt.command).is_none() {
        return None;
    }
    let may_answer = |word: &Text| prompt.unless.matches(word) || word.chars().all(Hole::is_mark);
    let is_fed = run.step.input.is_some();
    if is_fed || run.words.iter().any(may_answer) || !boot.files(Some(run), &prompt.settings).is_empty() {
        return None;
    }
    let reason = format!("`{}` gives up if it has to ask before it installs, as no terminal answers", run.program());
    Some(EventKind::Errs(Mistake::AsksQuestion(Remedy::new(reason, "add `-y`"))))
}

fn is_on_branch(run: &Invocation<'_>) -> bool {
    run.step.conditional || run.step.alternatives.is_some()
}

fn managers_named<'n>(names: impl Iterator<Item = &'n str>) -> Vec<&'static Manager> {
    names.filter_map(|name| table().managers.get(name)).collect()
}

fn serves_image(boot: &Followed, manager: &Manager) -> bool {
    manager.mirrors.iter().any(|(owner, _)| Some(*owner) == boot.given.distribution)
}

fn client<'a>(boot: &'a Followed, run: &'a Invocation<'a>, manager: &'a Manager) -> Client<'a> {
    Client { boot, run: Some(run), rules: Some(&manager.proxy) }
}

/// Each package by its name, without its folder or version.
pub fn installed(run: &Invocation<'_>, packages: &[Text]) -> Vec<EventKind> {
    let mut kinds = Vec::new();
    for package in packages {
        let file = package.rsplit('/').next().unwrap_or_default();
        let parts = file.split(['=', '_', '.']).next().unwrap_or_default().split('-');
        let name = parts.take_while(|part| part.starts_with(|c: char| c.is_ascii_alphabetic())).join("-");
        if name == "k8s"
            && let Some(channel) = run.arguments.value("--channel")
        {
            kinds.push(EventKind::Sets(HostChange::SnapChannel(channel.clone())));
        }
        kinds.push(EventKind::Installs(name));
    }
    kinds
}

/// Whether the command installs only what is on the machine already, or at a URL of its own.
pub fn are_local(run: &Invocation<'_>, packages: &[Text]) -> bool {
    let is_file = |name: &Text| PACKAGE_FILES.iter().any(|ending| name.ends_with(ending));
    (!packages.is_empty() && packages.iter().all(is_file)) || run.arguments.has("-C --cacheonly --no-download")
}

/// What `add-apt-repository` is given: a PPA, or a line of `sources.list`.
pub fn added_by_command(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    let client = Client::of(boot, run);
    let mut urls = Vec::new();
    for word in operands {
        if word.starts_with("ppa:") {
            urls.push(client.built_in("https://ppa.launchpadcontent.net"));
        }
        urls.extend(urls_in(word, word));
    }
    urls.iter().map(|url| download(client.request(REPOSITORY, url))).collect()
}

/// The distribution's own mirrors, unless the boot turns them off.
fn own_mirrors(boot: &Followed, run: &Invocation<'_>, managers: &[&Manager]) -> Option<Need> {
    if run.arguments.has("--repo") || run.arguments.values("--disablerepo").any(|names| names.contains('*')) {
        return None;
    }
    let mut hops = Vec::new();
    for manager in managers {
        // User-data that replaces one manager's lists is written for an image that has that manager.
        for url in mirror_urls(boot, run, manager, managers.len() == 1)? {
            hops.extend(client(boot, run, manager).first_hops(&url));
        }
    }
    Some(proxy::need("its distribution's packages", Demand::Any, hops))
}

/// The mirrors that the image may use, or `None` if the user-data replaces or removes its lists.
fn mirror_urls(boot: &Followed, run: &Invocation<'_>, manager: &Manager, is_only_manager: bool) -> Option<Vec<Text>> {
    for (path, list) in boot.files(Some(run), &manager.own_lists) {
        if boot.transcript.files.get(path).is_some_and(|file| file.is_whole) && !boot.has_unknown_lines(list) {
            return None;
        }
    }
    let is_own_list = |word: &Text| manager.own_lists.iter().any(|path| Glob(word.to_string()).matches(path));
    match boot.list_edits_before(run.index).rfind(|step| step.arguments().iter().any(is_own_list)) {
        Some(step) if step.program() != "sed" => return None,
        Some(step) if let Some(mirror) = substituted_mirror(boot, step) => return Some(vec![mirror]),
        _ => {}
    }
    let is_likely = |owner: Distribution| {
        if serves_image(boot, manager) {
            return Some(owner) == boot.given.distribution;
        }
        USUAL_DISTRIBUTIONS.contains(&owner) || (is_only_manager && manager.mirrors.len() == 1)
    };
    let region = boot.given.region.as_ref().map(|region| format!("{region}.")).unwrap_or_default();
    let likely = manager.mirrors.iter().filter(|(owner, _)| is_likely(*owner));
    Some(likely.map(|(_, url)| Client::of(boot, run).built_in(&url.replace("{region}", &region))).collect())
}

/// The mirror that `sed 's|OLD|NEW|'` puts into a list that only the image holds.
fn substituted_mirror(boot: &Followed, sed: &Step) -> Option<Text> {
    for new in sed.arguments().iter().rev().filter_map(sed_replacement) {
        if let Some(url) = urls_in(&new, &new).next() {
            return Some(url);
        }
        if !new.contains([' ', '\\', '&']) && (new.contains('.') || !boot.is_known(&new)) {
            return Some(new);
        }
    }
    None
}

fn is_on(entry: &Text, key: &str) -> Option<bool> {
    value_in(entry, key).map(|value| !matches!(value.to_ascii_lowercase().as_str(), "0" | "false" | "no"))
}

fn is_enabled(boot: &Followed, run: &Invocation<'_>, entry: &Text) -> bool {
    let name = entry.split_once(']').map_or("", |(start, _)| start.rsplit('[').next().unwrap_or_default());
    let is_named_by = |options| {
        run.arguments.values(options).flat_map(|list| list.split(',')).any(|it| Glob(it.to_owned()).matches(name))
    };
    if is_named_by("--enablerepo --repo") {
        return true;
    }
    if is_named_by("--disablerepo") || run.arguments.has("--repo") {
        return false;
    }
    let switches_on = |step: &Step| {
        let has = |wanted: &str| step.arguments().iter().any(|word| word.as_str() == wanted);
        has(name) && (has("--enable") || has("--set-enabled"))
    };
    is_on(entry, "enabled") != Some(false) || boot.list_edits_before(run.index).any(switches_on)
}

/// Each line is a repository, and the URLs on it are its mirrors.
fn repositories(client: Client<'_>, entry: &Text) -> Vec<Need> {
    let demand = if is_on(entry, "skip_if_unavailable") == Some(true) { Demand::Optional } else { Demand::Any };
    let first_hops = |url: Text| match value_in(entry, "proxy") {
        Some(proxy) => client.first_hops_through(Some(proxy), &url),
        None => client.first_hops(&url),
    };
    let lines = setting_lines(entry).filter(|line| REPOSITORY_LINES.iter().any(|start| line.starts_with(start)));
    lines.map(|line| proxy::need(REPOSITORY, demand, urls_in(entry, line).flat_map(first_hops).collect())).collect()
}

/// The web URLs in `line`, which is a part of `text`.
fn urls_in<'t>(text: &'t Text, line: &'t str) -> impl Iterator<Item = Text> {
    let words = line.split([' ', '\t', '=', ',']);
    words.filter(|word| word.starts_with("http") && word.contains("://")).map(|url| text.part(url))
}
