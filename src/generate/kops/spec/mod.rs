//! Reads v1alpha2 documents, in any order, into fields that match the schema.

mod decode;
mod json_schema;
pub mod schema;

#[cfg(test)]
pub use decode::untyped;
pub use json_schema::json_schema;
use serde_json::Value;

use self::schema::FieldKind;
use super::fields::Fields;
use super::model::SshKey;
use super::problems::Problems;
use crate::document::{self, Node};
use crate::generate::input::{InputEdit, Spec};
use crate::source::Span;
use crate::suggest;

pub const API_VERSION: &str = "kops.k8s.io/v1alpha2";
const LEGACY_API_VERSION: &str = "kops/v1alpha2";
const KINDS: [&str; 3] = ["Cluster", "InstanceGroup", "SSHCredential"];

/// One of kOps's own documents.
pub struct Document {
    pub name: String,
    /// Where it is named.
    pub span: Span,
    pub metadata: Fields,
    pub spec: Fields,
}

pub struct Documents {
    pub cluster: Document,
    pub groups: Vec<Document>,
    pub ssh_key: Option<SshKey>,
    /// A KubeSchedulerConfiguration, the one additional object that reaches a machine's config.
    pub scheduler_config: Option<Value>,
    pub edits: Vec<InputEdit>,
}

#[derive(Default)]
struct SpecDocuments {
    clusters: Vec<Document>,
    groups: Vec<Document>,
    credentials: Vec<Document>,
    scheduler_configs: Vec<Node>,
    /// A document that could not be read may be the one that others need.
    unreadable: bool,
}

/// The documents, or `None` if one is unreadable or the Cluster is missing.
pub fn read(Spec { documents, start, edits }: Spec, problems: &mut Problems) -> Option<Documents> {
    let nodes: Vec<Node> = documents.into_iter().flat_map(unpack).collect();
    // Whatever else is wrong with another cloud's spec follows from this.
    let clusters = nodes.iter().filter(|node| node.str_at("kind") == Some("Cluster"));
    let mut clouds = clusters.filter_map(|cluster| cluster.at("spec.cloudProvider"));
    if let Some((cloud, name)) = clouds.find_map(|it| Some((it, it.as_str().filter(|name| *name != "aws")?))) {
        let message = format!("this spec is for `{name}`, and the built-in generator models only `cloudProvider: aws`");
        problems.error(&cloud.span, message, "for another cloud, run kOps as the suite's generator");
        return None;
    }
    let mut found = SpecDocuments::default();
    for node in nodes {
        found.add(node, problems);
    }
    problems.refuse_near_misses_in(&edits);
    found.refuse_repeats(problems);
    if found.unreadable {
        return None;
    }
    let Some(cluster) = found.clusters.into_iter().next() else {
        let help = "save the whole output of `kops get NAME -o yaml`, or of `kops create cluster --dry-run -o yaml`";
        problems.error(&start, "there is no document of `kind: Cluster`", help);
        return None;
    };
    let ssh_key = found.credentials.first().and_then(|credential| {
        Some(SshKey { text: credential.spec.text("publicKey")?.to_owned(), span: credential.spec.span("publicKey") })
    });
    let scheduler_config = found.scheduler_configs.first().map(decode::untyped);
    Some(Documents { cluster, groups: found.groups, ssh_key, scheduler_config, edits })
}

/// `kops get -o json` writes its documents as one list.
fn unpack(node: Node) -> Vec<Node> {
    match node.value {
        document::NodeValue::List(items) => items,
        _ => vec![node],
    }
}

impl SpecDocuments {
    fn add(&mut self, node: Node, problems: &mut Problems) {
        let (Some(version), Some(kind)) = (node.get("apiVersion"), node.get("kind")) else {
            let help = format!("start it with `apiVersion: {API_VERSION}` and a `kind`, such as `Cluster`");
            problems.error(&node.span.first_line(), "this document lacks an `apiVersion` or a `kind`", help);
            self.unreadable = true;
            return;
        };
        let name = kind.as_str().unwrap_or_default();
        match (version.as_str().unwrap_or_default(), name) {
            (API_VERSION | LEGACY_API_VERSION, "Cluster") => {
                self.clusters.push(document(node, &FieldKind::Record("Cluster"), problems))
            }
            (API_VERSION | LEGACY_API_VERSION, "InstanceGroup") => {
                self.groups.push(document(node, &FieldKind::Record("InstanceGroup"), problems))
            }
            (API_VERSION | LEGACY_API_VERSION, "SSHCredential") => {
                self.credentials.push(document(node, &FieldKind::Record("SSHCredential"), problems));
            }
            (API_VERSION | LEGACY_API_VERSION, _) => {
                let message = format!("the generator reads no document of kind `{name}`");
                problems.error(&kind.span, message, suggest::choices(name, &KINDS));
                self.unreadable = true;
            }
            (other, _) if other.starts_with("kops") || KINDS.contains(&name) => {
                let help = format!("write the spec as `{API_VERSION}`, as `kops get -o yaml` does");
                problems.error(&version.span, format!("the generator does not read `{other}`"), help);
                self.unreadable = true;
            }
            (_, "KubeSchedulerConfiguration") => self.scheduler_configs.push(node),
            _ => {
                let message = format!("this {name} is left out of the output, as all add-on manifests are");
                problems.warn(&kind.span, message, "remove it, or run kOps as the suite's generator");
            }
        }
    }

    fn refuse_repeats(&self, problems: &mut Problems) {
        let seconds = [
            ("Cluster", self.clusters.get(1).map(|cluster| &cluster.span)),
            ("SSHCredential", self.credentials.get(1).map(|credential| &credential.span)),
            ("KubeSchedulerConfiguration", self.scheduler_configs.get(1).map(|config| &config.span)),
        ];
        for (kind, second) in seconds {
            if let Some(span) = second {
                problems.error(&span.first_line(), format!("this is a second {kind}"), "keep one in each spec");
            }
        }
    }
}

fn document(mut node: Node, kind: &'static FieldKind, problems: &mut Problems) -> Document {
    let outer = decode::record(&node, "Document", problems);
    let spec = node.get("spec").map(|spec| decode::value(spec, kind, problems)).unwrap_or_default();
    let metadata = outer.get("metadata").cloned().unwrap_or_default();
    let metadata = Fields::new(metadata, detach(&mut node, "metadata"), &FieldKind::Record("Metadata"));
    Document {
        name: metadata.text("name").unwrap_or_default().to_owned(),
        span: metadata.span("name"),
        metadata,
        spec: Fields::new(spec, detach(&mut node, "spec"), kind),
    }
}

/// Moves a part out of a document. The part then stands at its key, where a field that it lacks is best reported.
fn detach(document: &mut Node, key: &str) -> Node {
    if let document::NodeValue::Map(entries) = &mut document.value
        && let Some(index) = entries.iter().position(|entry| entry.key == key)
    {
        let entry = entries.swap_remove(index);
        return Node { value: entry.node.value, span: entry.key_span };
    }
    Node { value: document::NodeValue::Map(Vec::new()), span: document.span.clone() }
}
