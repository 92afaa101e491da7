//! What package managers connect to: the distribution's mirrors, and the repositories that the user-data adds.

use std::collections::HashSet;

use super::{Boot, Invocation, downloads, proxy};
use crate::check::{Demand, Need};
use crate::userdata::{Step, Text};

struct Manager {
    programs: &'static [&'static str],
    /// The subcommands that use the network.
    verbs: &'static [&'static str],
    /// The files do not say which distribution the image is, so reaching any one of these will do.
    /// `{region}` stands for the machine's region, with its dot.
    mirrors: &'static [&'static str],
    /// Where repositories are added.
    repositories: &'static [&'static str],
    /// The files whose replacement replaces the mirrors.
    main_lists: &'static [&'static str],
    /// The start of the path of each file that can name a proxy, and the setting's key.
    proxies: &'static [(&'static str, &'static str)],
}

const UBUNTU: &str = "http://archive.ubuntu.com";
/// Stands for whichever mirror the image names; its cloud images use HTTPS.
const DEBIAN: &str = "https://debian.org";
const AMAZON_LINUX: &str = "https://s3.{region}amazonaws.com";
const FEDORA: &str = "https://mirrors.fedoraproject.org";
const APT_LISTS: &[&str] =
    &["/etc/apt/sources.list", "/etc/apt/sources.list.d/ubuntu.sources", "/etc/apt/sources.list.d/debian.sources"];
const APT_PROXY: (&str, &str) = ("/etc/apt/apt.conf", "::Proxy");

const MANAGERS: [Manager; 4] = [
    Manager {
        programs: &["apt-get", "apt", "aptitude"],
        verbs: &["update", "install", "upgrade", "dist-upgrade", "full-upgrade"],
        mirrors: &[UBUNTU, DEBIAN],
        repositories: &["/etc/apt/sources.list"],
        main_lists: APT_LISTS,
        proxies: &[APT_PROXY],
    },
    Manager {
        programs: &["yum", "dnf", "microdnf", "amazon-linux-extras"],
        verbs: &["update", "install", "upgrade", "makecache", "groupinstall"],
        mirrors: &[AMAZON_LINUX, FEDORA],
        repositories: &["/etc/yum.repos.d/"],
        main_lists: &[],
        proxies: &[("/etc/yum.conf", "proxy="), ("/etc/dnf/dnf.conf", "proxy=")],
    },
    Manager {
        programs: &["zypper"],
        verbs: &["install", "in", "refresh", "ref", "update", "up"],
        mirrors: &["https://download.opensuse.org"],
        repositories: &["/etc/zypp/repos.d/"],
        main_lists: &[],
        proxies: &[],
    },
    Manager {
        programs: &[Step::PACKAGES],
        verbs: &[],
        mirrors: &[UBUNTU, DEBIAN, AMAZON_LINUX],
        repositories: &["/etc/apt/sources.list", "/etc/yum.repos.d/", "/etc/zypp/repos.d/"],
        main_lists: APT_LISTS,
        proxies: &[APT_PROXY, ("/etc/yum.conf", "proxy=")],
    },
];

/// How the lines that name a repository start.
const REPOSITORY_LINES: [&str; 5] = ["deb", "URIs", "baseurl", "mirrorlist", "metalink"];

/// Remembers the repository files that earlier steps have read.
#[derive(Default)]
pub struct Packages<'a> {
    read: HashSet<&'a str>,
}

impl<'a> Packages<'a> {
    pub fn needs(&mut self, boot: &'a Boot, run: &Invocation<'_>) -> Vec<Need> {
        let has = |wanted: &dyn Fn(&str) -> bool| run.words.iter().any(|word| wanted(word));
        match run.program() {
            "snap" if has(&|word| matches!(word, "install" | "refresh")) && !has(&|word| word.ends_with(".snap")) => {
                let store = downloads::fetch(boot, run, "the snap store", "api.snapcraft.io");
                vec![proxy::through(boot, snap_proxy(boot), store)]
            }
            "add-apt-repository" | "apt-add-repository" if has(&|word| word.starts_with("ppa:")) => {
                vec![downloads::fetch(boot, run, "a package repository", "ppa.launchpadcontent.net")]
            }
            "add-apt-repository" | "apt-add-repository" => {
                let urls = run.words.iter().flat_map(|word| urls_in(word, word));
                urls.map(|url| MANAGERS[0].need(boot, run, "a package repository", &[url])).collect()
            }
            program => {
                match MANAGERS.iter().find(|manager| manager.programs.contains(&program) && manager.goes_online(run)) {
                    Some(manager) => self.repositories(boot, run, manager),
                    None => Vec::new(),
                }
            }
        }
    }

    fn repositories(&mut self, boot: &'a Boot, run: &Invocation<'_>, manager: &Manager) -> Vec<Need> {
        let written = || boot.transcript.files.iter().filter(|(_, file)| file.after_steps <= run.index);
        let mut needs = Vec::new();
        let is_replaced = written().any(|(path, _)| manager.main_lists.contains(&path.as_str()));
        if !is_replaced && !run.words.iter().any(|word| word.starts_with("--disablerepo") || word.starts_with("--repo"))
        {
            let region = boot.region.as_ref().map(|region| format!("{region}.")).unwrap_or_default();
            let place = run.step.place.as_ref().map(|place| place.first_line());
            let mirrors: Vec<Text> = manager
                .mirrors
                .iter()
                .map(|url| Text::derived(&url.replace("{region}", &region), place.clone()))
                .collect();
            needs.push(manager.need(boot, run, "its distribution's packages", &mirrors));
        }
        let added = written().filter(|(path, _)| manager.repositories.iter().any(|start| path.starts_with(start)));
        for text in
            added.filter(|(path, _)| self.read.insert(path)).flat_map(|(_, file)| boot.transcript.choices(&file.text))
        {
            let lines =
                text.lines().filter(|line| REPOSITORY_LINES.iter().any(|start| line.trim_start().starts_with(start)));
            needs.extend(
                lines
                    .filter_map(|line| urls_in(&text, line).next())
                    .map(|url| manager.need(boot, run, "a package repository", &[url])),
            );
        }
        needs
    }
}

impl Manager {
    fn goes_online(&self, run: &Invocation<'_>) -> bool {
        let arguments = run.arguments("-o -t -c -x --option --exclude --enablerepo --disablerepo");
        let Some((verb, packages)) = arguments.operands.split_first() else { return self.verbs.is_empty() };
        let is_file = |package: &Text| package.ends_with(".deb") || package.ends_with(".rpm");
        self.verbs.contains(&verb.as_str())
            && (packages.is_empty() || !packages.iter().all(is_file))
            && !arguments.has("--cacheonly --no-download")
    }

    fn need(&self, boot: &Boot, run: &Invocation<'_>, purpose: &str, urls: &[Text]) -> Need {
        let configured = self.proxies.iter().find_map(|(path, key)| proxy::setting(boot, path, key));
        let proxy = configured.or_else(|| urls.iter().find_map(|url| proxy::of_environment(run, url)));
        let endpoints = urls.iter().map(|url| boot.endpoint(url, 80)).collect();
        proxy::through(boot, proxy, Need { purpose: purpose.to_owned(), demand: Demand::Any, endpoints })
    }
}

/// The web URLs in `line`, which is a part of `text`.
fn urls_in<'t>(text: &'t Text, line: &'t str) -> impl Iterator<Item = Text> {
    line.split([' ', '\t', '='])
        .filter(|word| word.starts_with("http") && word.contains("://"))
        .map(|url| text.part(url))
}

/// What `snap set system proxy.https=...` gave snapd.
fn snap_proxy(boot: &Boot) -> Option<Text> {
    let words = boot.transcript.steps.iter().filter(|step| step.program() == "snap").flat_map(Step::arguments);
    words.filter_map(|word| Some(word.part(word.strip_prefix("proxy.https=")?))).next()
}
