//! What package managers connect to: the distribution's mirrors, and the repositories that the user-data adds.

use std::collections::HashSet;

use super::{Boot, downloads, proxy};
use crate::check::programs::packages::Repositories;
use crate::check::programs::{Invocation, Target};
use crate::check::{Demand, Need};
use crate::userdata::Text;

/// How the lines that name a repository start.
const REPOSITORY_LINES: [&str; 5] = ["deb", "URIs", "baseurl", "mirrorlist", "metalink"];

/// Remembers the repository files that earlier steps have read.
#[derive(Default)]
pub struct Packages<'a> {
    read: HashSet<&'a str>,
}

impl<'a> Packages<'a> {
    pub fn needs(&mut self, boot: &'a Boot, run: &Invocation<'_>) -> Vec<Need> {
        let mut needs = Vec::new();
        for (target, operands) in run.targets() {
            let is_file = |package: &Text| [".deb", ".rpm", ".snap"].iter().any(|ending| package.ends_with(ending));
            if (!operands.is_empty() && operands.iter().all(is_file)) || run.arguments.has("--cacheonly --no-download")
            {
                continue;
            }
            match target {
                Target::Packages(repositories) => needs.extend(self.repositories(boot, run, repositories)),
                Target::SnapStore => needs.push(downloads::fetch(boot, run, "the snap store", "api.snapcraft.io")),
                Target::AptRepository if operands.iter().any(|word| word.starts_with("ppa:")) => {
                    needs.push(downloads::fetch(boot, run, "a package repository", "ppa.launchpadcontent.net"));
                }
                Target::AptRepository => {
                    let urls = run.words.iter().flat_map(|word| urls_in(word, word));
                    needs.extend(urls.map(|url| any_of(boot, run, "a package repository", &[url])));
                }
                _ => {}
            }
        }
        needs
    }

    fn repositories(&mut self, boot: &'a Boot, run: &Invocation<'_>, manager: &Repositories) -> Vec<Need> {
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
            needs.push(any_of(boot, run, "its distribution's packages", &mirrors));
        }
        let added = written().filter(|(path, _)| manager.added_in.iter().any(|start| path.starts_with(start)));
        for text in
            added.filter(|(path, _)| self.read.insert(path)).flat_map(|(_, file)| boot.transcript.choices(&file.text))
        {
            let lines =
                text.lines().filter(|line| REPOSITORY_LINES.iter().any(|start| line.trim_start().starts_with(start)));
            needs.extend(
                lines
                    .filter_map(|line| urls_in(&text, line).next())
                    .map(|url| any_of(boot, run, "a package repository", &[url])),
            );
        }
        needs
    }
}

fn any_of(boot: &Boot, run: &Invocation<'_>, purpose: &str, urls: &[Text]) -> Need {
    let endpoints = urls.iter().map(|url| boot.endpoint(url, 80)).collect();
    let need = Need::new(purpose, Demand::Any, endpoints);
    urls.iter().fold(need, |need, url| proxy::through(boot, run, url, need))
}

/// The web URLs in `line`, which is a part of `text`.
fn urls_in<'t>(text: &'t Text, line: &'t str) -> impl Iterator<Item = Text> {
    line.split([' ', '\t', '='])
        .filter(|word| word.starts_with("http") && word.contains("://"))
        .map(|url| text.part(url))
}
