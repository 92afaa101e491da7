//! The files that Terraform uploads to kOps's state store.

use std::collections::HashMap;

use crate::check::boot::Root;
use crate::check::{Doubt, Known};
use crate::document::{self, Node};
use crate::source::{Base, Result, Source, Span};
use crate::terraform::{Resource, Value};

/// The types that kOps uploads a file with, and the argument that holds its key.
const OBJECT_TYPES: [(&str, &str); 6] = [
    ("aws_s3_object", "key"),
    ("aws_s3_bucket_object", "key"),
    ("azurerm_storage_blob", "name"),
    ("digitalocean_spaces_bucket_object", "key"),
    ("google_storage_bucket_object", "name"),
    ("scaleway_object", "key"),
];

pub struct StateStore<'a> {
    objects: Vec<StoredObject<'a>>,
    /// Nodeup configs, by the name of their group.
    configs: HashMap<&'a str, StoredObject<'a>>,
    /// The completed cluster spec.
    pub spec: Option<Node>,
}

#[derive(Clone)]
pub struct StoredObject<'a> {
    pub key: &'a str,
    content: Known<Value>,
}

impl<'a> StoredObject<'a> {
    fn read(resource: &'a Resource, root: &Root<'_>) -> Option<Self> {
        let (_, key) = OBJECT_TYPES.iter().find(|(kind, _)| *kind == resource.address.kind())?;
        let key = resource.get(key)?.as_str()?;
        let content = match resource.get("content") {
            Some(value) => Ok(value.clone()),
            // Some providers take a file's path. Any bucket may hold large files, so only those that kOps writes are opened.
            None => {
                let path = resource.get("source").or(resource.get("file"))?;
                path.as_str().filter(|path| path.contains(&format!("data/{}_", resource.address.kind())))?;
                root.file(path)
            }
        };
        Some(Self { key, content })
    }

    /// Exactly what is uploaded.
    pub fn bytes(&self) -> Known<&[u8]> {
        let value = self.content.as_ref().map_err(Doubt::clone)?;
        let file = value.file().map(|file| file.bytes());
        file.or(value.as_str().map(str::as_bytes)).ok_or_else(|| match value.why_unknown() {
            Some(unknown) => Doubt::from(&unknown),
            None => Doubt::new(format!("the content of {} is not text", self.key), "generate the output again"),
        })
    }

    pub fn text(&self) -> Option<Span> {
        let value = self.content.as_ref().ok()?;
        match value.file() {
            Some(file) => Some(file.source().whole()),
            None => Some(Source::new(Base::Tree, self.key, value.as_str()?).whole()),
        }
    }

    pub fn yaml(&self) -> Result<Option<Node>> {
        self.text().map(|text| document::single_document(&text)).transpose()
    }
}

impl<'a> StateStore<'a> {
    pub fn read(root: &Root<'a>) -> Result<Self> {
        let objects: Vec<_> = root.configuration.managed().filter_map(|it| StoredObject::read(it, root)).collect();
        let with_group = |object: &StoredObject<'a>| Some((group_of(object.key, "nodeupconfig.yaml")?, object.clone()));
        let configs = objects.iter().filter_map(with_group).collect();
        let spec = objects.iter().find(|object| object.key.ends_with("cluster-completed.spec"));
        Ok(Self { spec: spec.map(StoredObject::yaml).transpose()?.flatten(), objects, configs })
    }

    pub fn nodeup_config(&self, group: &str) -> Option<StoredObject<'a>> {
        self.configs.get(group).cloned()
    }

    /// The objects whose key has `part` in it.
    pub fn under(&self, part: &str) -> impl Iterator<Item = &StoredObject<'a>> {
        self.objects.iter().filter(move |object| object.key.contains(part))
    }

    /// The groups that are meant to run nodeup.
    pub fn groups(&self) -> impl Iterator<Item = &'a str> {
        let configs = self.objects.iter().filter(|object| !object.key.contains("/igconfig/bastion/"));
        configs.filter_map(|object| group_of(object.key, "nodeupconfig.yaml"))
    }

    /// Whether a group's boot script is here, as Karpenter's are, and not in a launch template.
    pub fn has_script(&self, group: &str) -> bool {
        self.objects.iter().any(|object| group_of(object.key, "nodeupscript.sh") == Some(group))
    }

    pub fn spec_at(&self, path: &str) -> Option<&Node> {
        self.spec.as_ref()?.get("spec")?.at(path)
    }

    pub fn spec_items(&self, path: &str) -> &[Node] {
        self.spec_at(path).map_or(&[], Node::items)
    }

    pub fn network_ranges(&self) -> Vec<&Node> {
        self.spec_at("networkCIDR").into_iter().chain(self.spec_items("additionalNetworkCIDRs")).collect()
    }
}

/// The group in `…/igconfig/<role>/<group>/<file>`.
fn group_of<'a>(key: &'a str, file: &str) -> Option<&'a str> {
    key.strip_suffix(file)?.strip_suffix('/')?.rsplit('/').next()
}
