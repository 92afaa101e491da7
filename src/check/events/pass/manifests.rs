//! Whether a manifest or a chart that a boot applies is a pod network.

use super::settings::setting_lines;
use super::{Followed, Invocation};
use crate::check::events::{Condition, EventKind, HostChange, Timing};
use crate::check::programs::table;
use crate::userdata::Text;

/// The keys whose values say what a manifest runs.
const NAMING_KEYS: [&str; 3] = ["image:", "chart:", "name:"];

pub fn applied(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    let mut names: Vec<&str> = run.own_words().iter().map(Text::as_str).collect();
    let mut is_unseen = names.iter().any(|word| !boot.is_known(word) || word.contains("cni"));
    let command = Text::join(run.own_words().iter().take(2), " ");
    names.push(&command);
    let mut manifests = Vec::new();
    for path in run.arguments.values("-f -k --filename --kustomize --values").filter(|path| !path.contains("://")) {
        match boot.file_named(run, path) {
            Some(manifest) => manifests.push(manifest),
            None => is_unseen = true,
        }
    }
    for manifest in &manifests {
        names.extend(names_in(boot, manifest));
    }
    match pod_network(boot, &names, &manifests, is_unseen) {
        Some(change) => vec![EventKind::Sets(change), EventKind::Provides(Condition::Network, Timing::Later)],
        None if is_unseen => vec![EventKind::Provides(Condition::Network, Timing::Perhaps)],
        None => Vec::new(),
    }
}

/// A manifest that the cluster's software finds in its own folder.
pub fn in_folder(boot: &Followed, path: &str, manifest: &Text) -> Vec<EventKind> {
    let mut names = names_in(boot, manifest);
    names.push(path);
    Vec::from_iter(pod_network(boot, &names, &[manifest], false).map(EventKind::Sets))
}

/// The images and charts in a manifest, and where it was downloaded from.
fn names_in<'a>(boot: &'a Followed, manifest: &'a Text) -> Vec<&'a str> {
    let lines = setting_lines(manifest).filter(|line| NAMING_KEYS.iter().any(|key| line.contains(key)));
    let downloads = boot.sources(manifest).flat_map(|step| &step.words).map(Text::as_str);
    lines.chain(downloads).collect()
}

/// With `is_unseen`, some of its settings are not in the files.
fn pod_network(boot: &Followed, names: &[&str], manifests: &[&Text], is_unseen: bool) -> Option<HostChange> {
    let is_named = |sign: &String| names.iter().any(|name| name.contains(sign));
    let network = table().networks.iter().find(|network| network.signs.iter().any(is_named))?;
    let changes_range = network.range.as_ref().is_some_and(|(_, variable)| {
        // An editor may be given it, or `kubectl set env`.
        let commands = boot.transcript.steps.iter().flat_map(|step| &step.words).map(Text::as_str);
        manifests.iter().flat_map(|it| setting_lines(it)).chain(commands).any(|text| text.contains(variable))
    });
    let may_have_other_pool = is_unseen && network.node_prefix.is_some();
    Some(HostChange::PodNetwork { network, changes_range: changes_range || may_have_other_pool })
}
