//! The files that Terraform uploads to kOps's state store.

use std::collections::HashMap;

use crate::check::Doubt;
use crate::check::network::aws::Reader;
use crate::document::{self, Node};
use crate::source::Span;
use crate::source::diagnostic::Result;
use crate::terraform::Value;

pub struct Store<'a> {
    objects: Vec<Object<'a>>,
    /// Nodeup configs, by the name of their group.
    configs: HashMap<&'a str, Object<'a>>,
    /// The completed cluster spec.
    pub spec: Option<Node>,
}

#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub key: &'a str,
    content: &'a Value,
}

impl<'a> Object<'a> {
    /// Exactly what is uploaded.
    pub fn bytes(&self) -> Result<&'a [u8], Doubt> {
        let file = self.content.file().map(|file| file.bytes());
        file.or(self.content.as_str().map(str::as_bytes)).ok_or_else(|| match self.content.why_unknown() {
            Some(unknown) => Doubt::from(&unknown),
            None => Doubt::new(format!("the content of {} is not text", self.key), "generate the output again"),
        })
    }

    pub fn text(&self) -> Option<Span> {
        match self.content.file() {
            Some(file) => Some(file.source().whole()),
            None => {
                let text = self.content.as_str()?;
                Some(crate::source::Source::new(crate::source::Base::Tree, self.key, text).whole())
            }
        }
    }

    pub fn yaml(&self) -> Result<Option<Node>> {
        self.text().map(|text| document::single_document(&text)).transpose()
    }
}

impl<'a> Store<'a> {
    pub fn read(reader: &Reader<'a>) -> Result<Self> {
        let resources = reader.all(&["aws_s3_object", "aws_s3_bucket_object"]).into_iter();
        let objects: Vec<_> = resources
            .filter_map(|it| Some(Object { key: it.get("key")?.as_str()?, content: it.get("content")? }))
            .collect();
        let configs =
            objects.iter().filter_map(|object| Some((group_of(object.key, "nodeupconfig.yaml")?, *object))).collect();
        let spec = objects.iter().find(|object| object.key.ends_with("cluster-completed.spec"));
        Ok(Self { spec: spec.map(Object::yaml).transpose()?.flatten(), objects, configs })
    }

    pub fn nodeup_config(&self, group: &str) -> Option<Object<'a>> {
        self.configs.get(group).copied()
    }

    /// The objects whose key has `part` in it.
    pub fn under(&self, part: &str) -> impl Iterator<Item = Object<'a>> {
        self.objects.iter().copied().filter(move |object| object.key.contains(part))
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
}

/// The group in `…/igconfig/<role>/<group>/<file>`.
fn group_of<'a>(key: &'a str, file: &str) -> Option<&'a str> {
    key.strip_suffix(file)?.strip_suffix('/')?.rsplit('/').next()
}
