//! The few steps of a boot that change what later ones dial, found once so that no step scans all the others.

use std::collections::HashMap;

use super::Boot;
use crate::userdata::{Step, Transcript};

#[derive(Default)]
pub struct StepIndex {
    /// By program, the steps that may store a setting, such as `git config`.
    settings: HashMap<String, Vec<usize>>,
    /// The steps that edit or remove a package manager's lists.
    list_edits: Vec<usize>,
    /// The first that puts container images on the machine without a registry.
    image_load: Option<usize>,
}

impl StepIndex {
    fn of(transcript: &Transcript) -> Self {
        let mut found = Self::default();
        for (index, step) in transcript.steps.iter().enumerate() {
            let has = |wanted: &[&str]| step.arguments().iter().any(|word| wanted.contains(&word.as_str()));
            let is_list =
                |path: &str| path.starts_with("/etc/apt/sources.list") || path.starts_with("/etc/yum.repos.d/");
            let edits_list = match step.program() {
                "sed" | "rm" => step.arguments().iter().any(|word| is_list(word)),
                "mv" => step.arguments().iter().rev().skip(1).any(|word| is_list(word)),
                _ => has(&["--enable", "--set-enabled"]),
            };
            if edits_list {
                found.list_edits.push(index);
            }
            if has(&["config", "set"]) {
                found.settings.entry(step.program().to_owned()).or_default().push(index);
            }
            if matches!(step.program(), "docker" | "podman" | "nerdctl") && has(&["load", "import", "build", "tag"]) {
                found.image_load.get_or_insert(index);
            }
        }
        found
    }
}

impl Boot {
    fn index(&self) -> &StepIndex {
        self.index.get_or_init(|| StepIndex::of(&self.transcript))
    }

    pub(super) fn settings_commands(&self) -> &HashMap<String, Vec<usize>> {
        &self.index().settings
    }

    pub(super) fn edits_before(&self, step: usize) -> impl DoubleEndedIterator<Item = &Step> {
        self.index().list_edits.iter().filter(move |at| **at < step).filter_map(|at| self.transcript.steps.get(*at))
    }

    pub(super) fn loads_images_before(&self, step: usize) -> bool {
        self.index().image_load.is_some_and(|at| at < step)
    }
}
