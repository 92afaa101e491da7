//! The kOps release's versions, images and hashes from `release.txt`, under the user's facts.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use super::problems::Problems;
use super::scalar::Minor;
use crate::facts::aws::Architecture;
use crate::facts::release::ReleaseFacts;
use crate::suggest;

const UNKNOWN_HASH: &str = "0000000000000000000000000000000000000000000000000000000000000000";
const UNKNOWN_ENCRYPTION_HASH: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
const UNKNOWN_STATE_STORE: &str = "s3://kops-state-store";

/// Each name's values, with the Kubernetes version from which each applies.
static TABLE: LazyLock<HashMap<&str, Vec<(Minor, &str)>>> = LazyLock::new(|| {
    let mut table: HashMap<_, Vec<_>> = HashMap::new();
    let lines = include_str!("release.txt").lines().filter(|line| !line.starts_with('#'));
    for (key, value) in lines.filter_map(|line| line.split_once(' ')) {
        let (name, since) = key.split_once('@').unwrap_or((key, ""));
        table.entry(name).or_default().push((Minor::parse(since).unwrap_or_default(), value.trim_start()));
    }
    table
});

pub struct Release<'a> {
    facts: &'a ReleaseFacts,
    /// The cluster's Kubernetes version.
    pub kubernetes: Minor,
    stand_ins: RefCell<BTreeSet<String>>,
}

impl<'a> Release<'a> {
    /// The release as it treats this Kubernetes version, or else its recommended one.
    pub fn new(facts: &'a ReleaseFacts, kubernetes: Option<&str>) -> Self {
        let mut release = Self { facts, kubernetes: Minor::default(), stand_ins: RefCell::default() };
        let version = kubernetes.and_then(Minor::parse).or_else(|| Minor::parse(release.setting("kubernetes")));
        release.kubernetes = version.unwrap_or_default();
        release
    }

    /// Reports the facts that override a setting which does not exist.
    pub fn check_overrides(&self, problems: &mut Problems) {
        for (name, value) in &self.facts.release {
            if name.contains('/') || !TABLE.contains_key(name.as_str()) {
                let mut known: Vec<_> = TABLE.keys().copied().filter(|name| !name.contains('/')).collect();
                known.sort_unstable();
                let help = suggest::choices(name, &known);
                problems.error(&value.span, format!("the release has no setting `{name}`"), help);
            }
        }
    }

    pub fn setting(&self, name: &str) -> &'a str {
        match self.facts.release.get(name) {
            Some(given) => given,
            None => self.built_in(name).unwrap_or_default(),
        }
    }

    /// Whether the facts override this setting.
    pub fn is_given(&self, name: &str) -> bool {
        self.facts.release.contains_key(name)
    }

    fn built_in(&self, name: &str) -> Option<&'static str> {
        let applying = TABLE.get(name)?.iter().filter(|(since, _)| *since <= self.kubernetes);
        applying.max_by_key(|(since, _)| since).map(|(_, value)| *value)
    }

    /// The hash of one version of a file, whose origin is `url`.
    pub fn hash(&self, file: &str, version: &str, architecture: Architecture, url: &str) -> &'a str {
        let given = self.facts.asset_hashes.get(url).map(|hash| hash.as_str());
        let built_in = || {
            let (amd64, arm64) = self.built_in(&format!("{file}/{version}"))?.split_once(' ')?;
            Some(if architecture == Architecture::Amd64 { amd64 } else { arm64 })
        };
        self.or_stand_in(given.or_else(built_in), "assetHashes", UNKNOWN_HASH)
    }

    pub fn encryption_config_hash(&self) -> &'a str {
        let given = self.facts.encryption_config_hash.as_deref();
        self.or_stand_in(given, "encryptionConfigHash", UNKNOWN_ENCRYPTION_HASH)
    }

    pub fn state_store(&self) -> &'a str {
        self.or_stand_in(self.facts.state_store.as_deref(), "stateStore", UNKNOWN_STATE_STORE)
    }

    fn or_stand_in(&self, known: Option<&'a str>, key: &str, stand_in: &'static str) -> &'a str {
        known.unwrap_or_else(|| {
            self.stand_ins.borrow_mut().insert(format!("kops.{key}"));
            stand_in
        })
    }

    /// The keys of `facts.yaml` for which a stand-in has been used so far.
    pub fn stand_ins(&self) -> Vec<String> {
        self.stand_ins.borrow().iter().cloned().collect()
    }
}

/// Fills in the `{arch}` of a setting.
pub fn for_architecture(pattern: &str, architecture: Architecture) -> String {
    pattern.replace("{arch}", architecture.name())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::release::Sha256;

    #[test]
    fn every_default_download_has_its_hashes() {
        let facts = ReleaseFacts::default();
        for minor in 32..=36 {
            let release = Release::new(&facts, Some(&format!("1.{minor}")));
            let pinned = ["cni-plugins", "containerd", "crictl", "ecr-credential-provider", "nerdctl", "runc"];
            let others = [("nodeup", "kops"), ("kubelet", "kubernetes"), ("kubectl", "kubernetes")];
            for (file, setting) in pinned.map(|file| (file, file)).into_iter().chain(others) {
                for architecture in Architecture::BOTH {
                    let hash = release.hash(file, release.setting(setting), architecture, "");
                    assert!(hash != UNKNOWN_HASH && Sha256::try_from(hash.to_owned()).is_ok(), "{file} on 1.{minor}");
                }
            }
        }
    }
}
