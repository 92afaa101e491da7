//! The schema of `nodes.toml`: what the kubelet, EKS's programs and Talos take and refuse.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{CommandLine, Words};
use crate::built_in;
use crate::check::{Citation, Obstacle};
use crate::userdata::Text;

const TEXT: &str = include_str!("nodes.toml");

pub static NODES: LazyLock<NodeTable> = LazyLock::new(|| built_in::toml(TEXT));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeTable {
    pub kubelet: KubeletRow,
    pub nodeadm: NodeadmRow,
    pub bootstrap: BootstrapRow,
    pub add_ons: AddOnsRow,
    pub needs_root: Vec<RootCommand>,
    pub pod_network: Vec<PodNetworkRow>,
    pub talos: TalosRow,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KubeletRow {
    #[serde(rename = "source")]
    _source: Citation,
    labels_option: String,
    taints_option: String,
    taint_effects: Vec<String>,
    /// It exits when it is to give its node a label in one of these, or below one.
    reserved_domains: Vec<String>,
    allowed_domains: Vec<String>,
    allowed_labels: Vec<String>,
    removed: Vec<RemovedOptions>,
}

/// Options that the kubelet has not had since a minor version of Kubernetes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RemovedOptions {
    #[serde(rename = "source")]
    _source: Citation,
    since_minor: u32,
    options: Words,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeadmRow {
    #[serde(rename = "source")]
    _source: Citation,
    pub api_version: String,
    /// Paths under `spec`.
    pub requires: Vec<String>,
    /// Those at which it takes only a list.
    pub lists: Vec<String>,
    /// The folder whose files override the user-data, though they cannot stand in for it.
    pub drop_ins: String,
    /// Of the files that it reads in a folder.
    pub endings: Vec<String>,
}

/// `/etc/eks/bootstrap.sh`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BootstrapRow {
    #[serde(rename = "source")]
    _source: Citation,
    /// Each takes the next word as its value. Any other word is an operand.
    pub options: Vec<String>,
    pub choices: Vec<OptionChoice>,
}

/// The only values that an option may have.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptionChoice {
    pub option: String,
    pub values: Vec<String>,
    /// The minor version of Kubernetes from which that holds.
    pub since_minor: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddOnsRow {
    #[serde(rename = "source")]
    _source: Citation,
    /// EKS's add-ons that run as a Deployment, and so stay degraded until there is a node.
    pub need_nodes: Vec<String>,
}

/// A command that fails for any user but root.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RootCommand {
    #[serde(rename = "source")]
    _source: Citation,
    programs: Words,
    is: String,
    /// The options with which it changes nothing.
    unless: String,
}

impl RootCommand {
    pub fn fits(&self, words: &[Text]) -> bool {
        let Some((path, arguments)) = words.split_first() else { return false };
        if !self.programs.has(path.rsplit('/').next().unwrap_or_default()) {
            return false;
        }
        let arguments = CommandLine::parse(arguments, "");
        arguments.after(&self.is).is_some() && !arguments.has(&self.unless)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PodNetworkRow {
    /// How the name of its Helm chart ends.
    pub chart: String,
    /// Where its images are, unless that is beside EKS's own.
    pub registry: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TalosRow {
    #[serde(rename = "source")]
    _source: Citation,
    /// Where Terraform's provider dials a machine.
    pub api_port: u16,
    /// The arguments that may hold the config which a resource applies.
    pub config_arguments: Vec<String>,
    /// The resources that apply a config to a machine.
    pub appliers: Vec<String>,
    /// The resources that start etcd on one.
    pub bootstrappers: Vec<String>,
    /// The images that every node pulls.
    pub images: Vec<TalosImage>,
    /// The settings of the main document that a document of their own may give instead.
    pub documents: Vec<TalosDocument>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TalosImage {
    pub setting: String,
    /// Where it is if that is not set.
    pub registry: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TalosDocument {
    pub setting: String,
    pub kind: String,
    pub key: String,
}

impl KubeletRow {
    /// The labels that `--node-labels` gives on a command line.
    pub fn labels_in(&self, line: &Text) -> Vec<Text> {
        listed_by(&self.labels_option, line)
    }

    /// Each option on a command line that it has lost, with the first minor version that lacks it.
    pub fn removed_options_in<'t>(&self, line: &'t str) -> Vec<(&'t str, u32)> {
        let options = line.split_whitespace().filter_map(|word| word.trim_matches(['"', '\'']).split('=').next());
        let removal = |option| Some((option, self.removed.iter().find(|row| row.options.has(option))?.since_minor));
        options.filter_map(removal).collect()
    }

    /// The first taint on a command line that it refuses, and why.
    pub fn refused_taint(&self, line: &Text, is_known: impl Fn(&str) -> bool) -> Option<(Text, Obstacle)> {
        let is_wrong = |effect: &str| is_known(effect) && !self.taint_effects.iter().any(|own| own == effect);
        let mut taints = listed_by(&self.taints_option, line).into_iter();
        let taint = taints.find(|taint| taint.rsplit_once(':').is_some_and(|(_, effect)| is_wrong(effect)))?;
        let reason = "the kubelet exits at a taint whose effect it does not know";
        let help = format!("end the taint in {}", self.taint_effects.join(" or "));
        Some((taint, Obstacle::bad_config(reason, help)))
    }

    /// Why it does not start with `label`, which is `KEY` or `KEY=VALUE`.
    pub fn refusal_of_label(&self, label: &str) -> Option<Obstacle> {
        let key = label.split('=').next()?.trim();
        let (domain, _) = key.split_once('/')?;
        let is_in = |parent: &String| domain == parent || domain.ends_with(&format!(".{parent}"));
        let is_allowed = self.allowed_domains.iter().any(is_in) || self.allowed_labels.iter().any(|it| it == key);
        if is_allowed || !self.reserved_domains.iter().any(is_in) {
            return None;
        }
        let reason = format!("the kubelet exits when it is to give its own node the label {key}");
        let help =
            "use a label of your own or one under `node.kubernetes.io/`, or set this one later with `kubectl label`";
        Some(Obstacle::bad_config(reason, help))
    }
}

/// The items, between commas, that an option is given on a command line.
fn listed_by(option: &str, line: &Text) -> Vec<Text> {
    let (mut found, mut words) = (Vec::new(), line.split_whitespace().map(|word| word.trim_matches(['"', '\''])));
    while let Some(word) = words.next() {
        let list = match word.trim_start_matches('-').strip_prefix(option) {
            Some("") => words.next(),
            Some(rest) => rest.strip_prefix('='),
            None => None,
        };
        let items = list.into_iter().flat_map(|list| list.split(','));
        found.extend(items.map(|item| line.part(item.trim_matches(['"', '\'']))));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_fits_its_schema() {
        let table: NodeTable = toml::from_str(TEXT).unwrap();
        assert!(table.bootstrap.choices.iter().all(|choice| table.bootstrap.options.contains(&choice.option)));
    }

    #[test]
    fn the_kubelet_refuses_only_reserved_labels() {
        let is_refused = |label| NODES.kubelet.refusal_of_label(label).is_some();
        for label in ["node-role.kubernetes.io/web=", "kubernetes.io/role=node", "node.k8s.io/spot"] {
            assert!(is_refused(label), "{label}");
        }
        for label in ["tier=web", "node.kubernetes.io/role=web", "kubernetes.io/os=linux", "notk8s.io/a=k8s.io/b"] {
            assert!(!is_refused(label), "{label}");
        }
    }
}
