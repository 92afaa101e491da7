//! Finds the Kubernetes objects in a set of files.

use std::path::Path;

use crate::check::{Flow, FlowSource, Obstacle, Traced};
use crate::document::{self, Node};
use crate::source::{Diagnostic, Result, Source, Span};

/// Kinds that are in no namespace, whatever their metadata says, besides those whose name starts with `Cluster`.
const CLUSTER_WIDE: [&str; 17] = [
    "Namespace",
    "Node",
    "PersistentVolume",
    "StorageClass",
    "PriorityClass",
    "IngressClass",
    "RuntimeClass",
    "CSIDriver",
    "IPPool",
    "GlobalNetworkPolicy",
    "CiliumClusterwideNetworkPolicy",
    "AdminNetworkPolicy",
    "BaselineAdminNetworkPolicy",
    "CustomResourceDefinition",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

#[derive(Clone, Copy)]
pub struct KubernetesObject<'a> {
    pub node: &'a Node,
    pub kind: &'a str,
    pub name: &'a str,
    /// That of the facts if none is written, or else `default`.
    pub namespace: &'a str,
}

impl KubernetesObject<'_> {
    pub fn is_namespaced(&self) -> bool {
        !CLUSTER_WIDE.contains(&self.kind) && !self.kind.starts_with("Cluster")
    }

    pub fn names_namespace(&self) -> bool {
        self.node.str_at("metadata.namespace").is_some_and(|namespace| !namespace.is_empty())
    }

    /// Whether it is this kind of Kubernetes's own, and not another project's kind of the same name.
    pub fn is(&self, kind: &str) -> bool {
        let group =
            self.node.str_at("apiVersion").and_then(|version| version.split_once('/')).map_or("", |(group, _)| group);
        self.kind == kind && (!group.contains('.') || group == "networking.k8s.io")
    }

    /// "namespace/name"
    pub fn path(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn flow_source(&self) -> FlowSource {
        let id = format!("{}/{}/{}", self.namespace, self.kind.to_ascii_lowercase(), self.name);
        FlowSource { id: id.into(), name: self.path().into(), subnet: None }
    }

    pub fn place(&self) -> Span {
        self.node.at("metadata.name").unwrap_or(self.node).span.first_line()
    }
}

/// The documents of every file that holds manifests.
pub fn documents(files: &[Source], traced: &mut Traced) -> Result<Vec<Node>> {
    let mut documents = Vec::new();
    for file in files {
        match document::try_documents(&file.whole()) {
            Ok(found) => documents.extend(found),
            // A README, say, that quotes a manifest.
            Err(_) if !is_named_as_data(file) => {}
            Err(_) if file.text().contains("{{") && !file.text().contains("# Source: ") => {
                let notice = Diagnostic::note(format!("{} looks like a template, and is not checked", file.path()));
                traced.notices.push(notice.help("render it first, as with `helm template`"));
            }
            // Charts often render a key twice, and kubectl lets that pass.
            Err(document::YamlError::RepeatedKey(_)) => documents.extend(readable_documents(file, traced)),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(documents)
}

/// Whether a file's name promises YAML or JSON, so that failing to parse it is an error.
fn is_named_as_data(file: &Source) -> bool {
    let extension = Path::new(file.path()).extension();
    extension.is_none_or(|extension| ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Each document that cannot be read becomes an unknown.
fn readable_documents(file: &Source, traced: &mut Traced) -> Vec<Node> {
    let (mut documents, mut start) = (Vec::new(), 0);
    for end in file.text().match_indices("\n---").map(|(at, _)| at + 1).chain([file.text().len()]) {
        match document::documents(&file.span(start..end)) {
            Ok(found) => documents.extend(found),
            Err(error) => traced.flows.extend(error.0.into_iter().map(|problem| {
                let doubt = Obstacle::unknown(problem.message, problem.help.unwrap_or_default())
                    .at(problem.labels.first().map(|label| label.span.clone()));
                Flow::new(
                    FlowSource::named(file.path()),
                    "",
                    "what its pods need",
                    doubt.headline("an object cannot be read, and is left out").into(),
                )
            })),
        }
        start = end;
    }
    documents
}

/// The objects in `documents`, with lists opened. Those that name no namespace go to `usual`.
pub fn all<'a>(documents: &'a [Node], usual: &'a str) -> Vec<KubernetesObject<'a>> {
    let mut objects = Vec::new();
    for node in documents {
        let Some(kind) = node.str_at("kind") else { continue };
        if kind.ends_with("List") {
            objects.extend(all(node.items_at("items"), usual));
        } else if let Some(name) = node.str_at("metadata.name").or_else(|| node.str_at("metadata.generateName")) {
            let namespace =
                node.str_at("metadata.namespace").filter(|namespace| !namespace.is_empty()).unwrap_or(usual);
            objects.push(KubernetesObject { node, kind, name, namespace });
        }
    }
    objects
}
