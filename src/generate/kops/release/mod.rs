//! The kOps release that the generator follows: a built-in one, under the user's facts.

mod built_in;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

pub use built_in::{Behaviour, BuiltInRelease};
use itertools::Itertools;

use super::fields::Fields;
use super::problems::Problems;
use super::scalar::Minor;
use crate::facts::aws::Architecture;
use crate::facts::release::ReleaseFacts;
use crate::source::Diagnostic;
use crate::{suggest, wording};

const UNKNOWN_HASH: &str = "0000000000000000000000000000000000000000000000000000000000000000";
const UNKNOWN_ENCRYPTION_HASH: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
const UNKNOWN_STATE_STORE: &str = "s3://kops-state-store";

/// The hashes for amd64 and arm64, by `file/version`.
static HASHES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("hashes.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).collect()
});

/// The release that `kops.version` names, or else the newest.
pub fn named_by(facts: &ReleaseFacts) -> Result<&'static BuiltInRelease, Diagnostic> {
    let Some(version) = &facts.version else { return Ok(BuiltInRelease::newest()) };
    let wanted = Minor::parse(version.trim());
    BuiltInRelease::find(|release| Some(release.version) == wanted).ok_or_else(|| {
        let known = BuiltInRelease::all().iter().rev().map(|release| format!("\"{}\"", release.version)).collect_vec();
        let help = format!(
            "it follows {}; for any other, run kOps as the suite's generator",
            wording::list(&known, known.len())
        );
        let message = format!("the built-in generator does not follow kOps `{}`", version.as_str());
        Diagnostic::error(message).at(&version.span).help(help)
    })
}

pub struct Release<'a> {
    pub built_in: &'static BuiltInRelease,
    facts: &'a ReleaseFacts,
    /// The cluster's Kubernetes version.
    pub kubernetes: Minor,
    stand_ins: RefCell<BTreeSet<String>>,
}

impl<'a> Release<'a> {
    /// The release as it treats this Kubernetes version, or else its recommended one.
    pub fn new(built_in: &'static BuiltInRelease, facts: &'a ReleaseFacts, kubernetes: Option<&str>) -> Self {
        let mut release = Self { built_in, facts, kubernetes: Minor::default(), stand_ins: RefCell::default() };
        let version = kubernetes.and_then(Minor::parse).or_else(|| Minor::parse(release.setting("kubernetes")));
        release.kubernetes = version.unwrap_or_default();
        release
    }

    pub fn does(&self, behaviour: Behaviour) -> bool {
        self.built_in.does(behaviour)
    }

    /// Reports the facts that override a setting which no release has.
    pub fn check_overrides(&self, problems: &mut Problems) {
        for (name, value) in &self.facts.release {
            let known = BuiltInRelease::all().iter().flat_map(BuiltInRelease::setting_names).sorted().dedup();
            let known = known.collect_vec();
            if !known.contains(&name.as_str()) {
                let help = suggest::choices(name, &known);
                problems.error(&value.span, format!("the release has no setting `{name}`"), help);
            }
        }
    }

    /// Takes the fields that only another release acts on out of a Cluster's spec, and reports each.
    pub fn drop_foreign_fields(&self, spec: &mut Fields, problems: &mut Problems) {
        let BuiltInRelease { version, refused_fields, ignored_fields, lacking_fields, .. } = self.built_in;
        for path in refused_fields.iter().chain(ignored_fields).chain(lacking_fields) {
            if spec.take(path).is_none() {
                continue;
            }
            let (name, place) = (path.rsplit('.').next().unwrap_or(path), spec.key_span(path));
            if refused_fields.contains(path) {
                let message = format!("kOps no longer supports `{name}`: it was removed in kOps {version}");
                let other = BuiltInRelease::find(|other| !other.refused_fields.contains(path));
                problems.misfit(Diagnostic::error(message).at(&place).help("remove it"), other);
            } else if lacking_fields.contains(path) {
                let message = format!("kOps {version} has no field `{name}` yet, and ignores it");
                let other = BuiltInRelease::find(|other| !other.lacking_fields.contains(path));
                problems.misfit(Diagnostic::warning(message).at(&place).help("remove it"), other);
            } else {
                problems.warn(&place, format!("kOps ignores `{name}`"), "remove it");
            }
        }
    }

    pub fn setting(&self, name: &str) -> &'a str {
        match self.facts.release.get(name) {
            Some(given) => given,
            None => self.built_in.setting(name, self.kubernetes).unwrap_or_default(),
        }
    }

    /// A setting that is the oldest or newest version of something. `None` is no limit.
    pub fn limit(&self, name: &str) -> Option<Minor> {
        Minor::parse(self.setting(name))
    }

    /// Whether the version that kOps calls itself by is made up.
    pub fn has_stand_in_version(&self) -> bool {
        self.does(Behaviour::Unreleased) && !self.facts.release.contains_key("kops")
    }

    /// The hash of one version of a file, whose origin is `url`.
    pub fn hash(&self, file: &str, version: &str, architecture: Architecture, url: &str) -> &'a str {
        let given = self.facts.asset_hashes.get(url).map(|hash| hash.as_str());
        let built_in = || {
            let (amd64, arm64) = HASHES.get(format!("{file}/{version}").as_str())?.split_once(' ')?;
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
        for built_in in BuiltInRelease::all() {
            for minor in built_in.limit("oldest-kubernetes").unwrap().1..=36 {
                let kubernetes = format!("1.{minor}.0");
                let release = Release::new(built_in, &facts, Some(&kubernetes));
                let pinned = ["cni-plugins", "containerd", "crictl", "ecr-credential-provider", "nerdctl", "runc"];
                let others = [("kubelet", kubernetes.as_str()), ("kubectl", &kubernetes)];
                for (file, version) in pinned.map(|file| (file, release.setting(file))).into_iter().chain(others) {
                    for architecture in Architecture::BOTH {
                        let hash = release.hash(file, version, architecture, "");
                        assert!(hash != UNKNOWN_HASH && Sha256::try_from(hash.to_owned()).is_ok(), "{file} {version}");
                    }
                }
            }
        }
    }
}
