//! One machine's Talos config: the documents and patches that it is made of, and what they set.

use itertools::Itertools;

use crate::check::boot::Root;
use crate::check::events::{Boot, BootingMachine};
use crate::check::programs::nodes::NODES;
use crate::check::{Doubt, Endpoint, Host, Machine, Obstacle};
use crate::document::Node;
use crate::terraform::{Address, Resource, Value};
use crate::userdata::Text;

/// The values that one machine's config is made of.
#[derive(Default)]
pub(super) struct Sources<'a> {
    /// `data.talos_machine_configuration`.
    pub generated: Option<&'a Resource>,
    /// Whole configs and patches, the last winning.
    pub documents: Vec<&'a Value>,
}

impl<'a> Sources<'a> {
    pub fn of(config: &'a Value, root: &Root<'a>) -> Option<Self> {
        let mut resources = root.configuration.referred_by(config).into_iter();
        if let Some(data) = resources.find(|resource| resource.address.kind() == "talos_machine_configuration") {
            return Some(Self { generated: Some(data), documents: data.items_of("config_patches").iter().collect() });
        }
        let script = config.script();
        let has_line = |start| script.text().lines().any(|line| line.replace('"', "").starts_with(start));
        let is_config = ["version: v1alpha1", "machine:", "cluster:"].into_iter().all(has_line);
        (is_config && !script.text().starts_with("#!")).then(|| Self { generated: None, documents: vec![config] })
    }
}

pub(super) struct TalosConfig<'a> {
    pub boot: Boot,
    pub sources: Sources<'a>,
    /// The data source's `cluster_endpoint`.
    generated_endpoint: Option<Text>,
    pub documents: Vec<(Text, Node)>,
    /// Why one of the documents cannot be read.
    pub doubts: Vec<Doubt>,
}

impl<'a> TalosConfig<'a> {
    pub fn new(machine: &Machine<'_>, sources: Sources<'a>) -> Self {
        let endpoint = sources.generated.and_then(|data| data.get("cluster_endpoint"));
        let values = sources.documents.iter().copied().chain(endpoint).collect_vec();
        let (boot, mut texts) = Boot::of_documents(&values, BootingMachine::from(machine));
        let generated_endpoint = endpoint.and_then(|_| texts.pop());
        let (mut documents, mut doubts) = (Vec::new(), Vec::new());
        for (text, value) in texts.into_iter().zip(values) {
            match text.detached_yaml().ok().filter(|nodes| nodes.iter().all(|node| node.as_scalar().is_none())) {
                Some(nodes) => documents.extend(nodes.into_iter().map(|node| (text.clone(), node))),
                None => doubts.push(match value.why_unknown() {
                    Some(unknown) => Doubt::from(&unknown),
                    None => Doubt::new("a Talos config or patch is not YAML", "correct it"),
                }),
            }
        }
        Self { boot, sources, generated_endpoint, documents, doubts }
    }

    /// The texts at `path` in the last document that sets it, whether that is merged or is a JSON patch.
    pub fn get(&self, path: &[&str]) -> Vec<Text> {
        let found = self.documents.iter().rev().find_map(|(text, document)| {
            let operations = document.items().iter().filter_map(|operation| {
                let start = operation.str_at("path")?.trim_end_matches("/-").split('/').skip(1).collect_vec();
                Some((operation.get("value")?, path.strip_prefix(start.as_slice())?))
            });
            let own = in_own_document(document, path);
            let starts = operations.chain([(document, path)]).chain(own);
            let mut nodes = starts.filter_map(|(node, rest)| rest.iter().try_fold(node, |node, key| node.get(key)));
            Some((text, nodes.next_back()?))
        });
        let Some((text, node)) = found else { return Vec::new() };
        node.items().iter().chain([node]).filter_map(|it| text.scalar(it)).collect()
    }

    pub fn machine_type(&self) -> Option<String> {
        let generated = self.sources.generated.and_then(|data| data.get("machine_type")?.as_str());
        self.get(&["machine", "type"]).first().map(Text::as_str).or(generated).map(str::to_owned)
    }

    /// The resource that makes up its certificates and tokens.
    pub fn secrets(&self) -> Option<&'a Address> {
        let address = &self.sources.generated?.get("machine_secrets")?.as_reference()?.address;
        let is_replaced = !self.get(&["machine", "token"]).is_empty() || !self.doubts.is_empty();
        (address.kind() == "talos_machine_secrets" && !is_replaced).then_some(address)
    }

    pub fn refused_label(&self) -> Option<Obstacle> {
        let labels = self.get(&["machine", "kubelet", "extraArgs", "node-labels"]).pop()?;
        let refusal = labels.split(',').find_map(|label| NODES.kubelet.refusal_of_label(&self.boot.spell(label)))?;
        Some(refusal.at(self.boot.line_of_text(&labels)))
    }

    pub fn is_control_plane(&self) -> bool {
        matches!(self.machine_type().as_deref(), Some("controlplane" | "init"))
    }

    pub fn endpoint(&self) -> Option<Endpoint> {
        let url = self.get(&["cluster", "controlPlane", "endpoint"]).pop().or(self.generated_endpoint.clone())?;
        let endpoint = self.boot.endpoint(&url, 443);
        Some(Endpoint { host: self.pinned(&endpoint.host).unwrap_or(endpoint.host.clone()), ..endpoint })
    }

    /// What tells its cluster from others in the files.
    pub fn cluster(&self) -> Option<String> {
        Some(self.endpoint()?.to_string())
    }

    /// The address that the config itself gives a name.
    fn pinned(&self, name: &Host) -> Option<Host> {
        let has_name = |entry: &Node, key| {
            entry.items_at(key).iter().any(|it| it.as_str().map(Host::parse).as_ref() == Some(name))
        };
        self.documents.iter().find_map(|(text, document)| {
            let listed =
                document.items_at("machine.network.extraHostEntries").iter().find(|entry| has_name(entry, "aliases"));
            let address = match listed {
                Some(entry) => entry.get("ip")?,
                None if document.str_at("kind") == Some("StaticHostConfig") && has_name(document, "hostnames") => {
                    document.get("name")?
                }
                None => return None,
            };
            Some(self.boot.endpoint(&text.scalar(address)?, 0).host)
        })
    }

    pub fn documents_of(&self, kind: &str) -> impl Iterator<Item = &(Text, Node)> {
        self.documents.iter().filter(move |(_, document)| document.str_at("kind") == Some(kind))
    }
}

/// If `document` is of the kind that takes over a setting on `path`, that setting and the rest of the path.
fn in_own_document<'d, 'p>(document: &'d Node, path: &'p [&'p str]) -> Option<(&'d Node, &'p [&'p str])> {
    let kind = document.str_at("kind")?;
    NODES.talos.documents.iter().filter(|row| row.kind == kind).find_map(|row| {
        let setting = row.setting.split('.').collect_vec();
        let rest = path.strip_prefix(setting.as_slice())?;
        Some((document.get(&row.key)?, rest))
    })
}
