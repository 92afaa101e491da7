//! A whole module: `kubernetes.tf` with its blocks in order, and the files under `data/`.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::body::{HclBody, Tags};
use super::expr::{BlockName, HclExpr, identifier};
use crate::tree::{Tree, TreePath};

const REQUIREMENTS: &str = r#"terraform {
  required_version = ">= 0.15.0"
  required_providers {
    aws = {
      "configuration_aliases" = [aws.files]
      "source"                = "hashicorp/aws"
      "version"               = ">= 5.0.0"
    }
  }
}
"#;

#[derive(Default)]
pub struct HclModule {
    outputs: BTreeMap<String, HclExpr>,
    list_outputs: BTreeMap<String, BTreeSet<HclExpr>>,
    providers: String,
    /// Data sources' types start with `data.`, which sorts them after the `aws_` resources.
    blocks: BTreeMap<BlockName, String>,
    files: Tree,
    clash: Option<String>,
}

impl HclModule {
    /// Adds a resource, or a data source if `kind` starts with `data.`.
    pub fn add(&mut self, kind: &'static str, name: &str, body: HclBody) -> BlockName {
        let address = BlockName::new(kind, name);
        let (keyword, kind) = kind.split_once('.').unwrap_or(("resource", kind));
        let mut text = String::with_capacity(1024);
        text.extend([keyword, " \"", kind, "\" \"", &address.label, "\""]);
        body.write(&mut text, 0);
        if !insert_once(&mut self.blocks, address.clone(), text) {
            self.clash.get_or_insert_with(|| address.to_string());
        }
        address
    }

    /// Writes a data file for an attribute of a resource, and gives the expression that reads it.
    pub fn file(&mut self, kind: &str, name: &str, attribute: &str, contents: String) -> HclExpr {
        HclExpr::read_file("file", &self.write_file(kind, name, attribute, contents))
    }

    /// As [`HclModule::file`], for an attribute that takes base64.
    pub fn base64_file(&mut self, kind: &str, name: &str, attribute: &str, contents: String) -> HclExpr {
        HclExpr::read_file("filebase64", &self.write_file(kind, name, attribute, contents))
    }

    fn write_file(&mut self, kind: &str, name: &str, attribute: &str, contents: String) -> String {
        // Nothing in a name may make a folder, or be refused by a file system.
        let name = name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "-");
        let path = format!("data/{kind}_{name}_{attribute}");
        if self.files.held().get(path.as_str()).is_some_and(|held| **held != contents.as_bytes()) {
            self.clash.get_or_insert_with(|| path.clone());
        }
        self.files.insert(TreePath::new(&path), contents);
        path
    }

    /// Adds a local value, and an output of the same name.
    pub fn output(&mut self, name: &str, value: impl Into<HclExpr>) {
        if !insert_once(&mut self.outputs, identifier(name), value.into()) {
            self.clash.get_or_insert_with(|| format!("output.{}", identifier(name)));
        }
    }

    /// Adds to an output that is a sorted list.
    pub fn output_items(&mut self, name: &str, items: impl IntoIterator<Item = HclExpr>) {
        self.list_outputs.entry(identifier(name)).or_default().extend(items);
    }

    /// Adds a configuration of the AWS provider.
    pub fn provider(&mut self, settings: &Tags) {
        let settings: BTreeMap<_, _> = settings.iter().map(|(key, value)| (identifier(key), value)).collect();
        self.providers.push_str("provider \"aws\"");
        settings.iter().fold(HclBody::new(), |body, (key, value)| body.set(key, *value)).write(&mut self.providers, 0);
        self.providers.push('\n');
    }

    /// The files, or the first name that two different things were given.
    pub fn finish(mut self) -> Result<Tree, String> {
        if let Some(clash) = self.clash {
            return Err(clash);
        }
        self.outputs.extend(self.list_outputs.into_iter().map(|(name, items)| (name, HclExpr::list(items))));

        let mut text = String::from("locals");
        self.outputs.iter().fold(HclBody::new(), |body, (name, value)| body.set(name, value)).write(&mut text, 0);
        for (name, value) in &self.outputs {
            text.extend(["\noutput \"", name, "\" {\n  value = ", value.as_str(), "\n}\n"]);
        }
        text.extend(["\n", &self.providers]);
        text.reserve(self.blocks.values().map(|block| block.len() + 1).sum::<usize>() + REQUIREMENTS.len());
        text.extend(self.blocks.values().flat_map(|block| [block, "\n"]));
        text.push_str(REQUIREMENTS);
        self.files.insert(TreePath::new("kubernetes.tf"), text);
        Ok(self.files)
    }
}

/// Whether `key` now holds `value`: saying the same thing twice is harmless.
fn insert_once<K: Ord, V: PartialEq>(map: &mut BTreeMap<K, V>, key: K, value: V) -> bool {
    match map.entry(key) {
        Entry::Occupied(held) => *held.get() == value,
        Entry::Vacant(slot) => {
            slot.insert(value);
            true
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_puts_a_file_outside_data() {
        let mut module = HclModule::default();
        module.file("aws_s3_object", "../../x\\y", "content", String::new());
        let tree = module.finish().unwrap();
        let paths: Vec<_> = tree.held().keys().map(TreePath::as_str).collect();
        assert_eq!(paths, ["data/aws_s3_object_..-..-x-y_content", "kubernetes.tf"]);
    }

    #[test]
    fn one_name_for_two_things_is_a_clash() {
        let finish = |second: i32| {
            let mut module = HclModule::default();
            module.add("aws_subnet", "a.b", HclBody::new().set("n", 1));
            module.add("aws_subnet", "a-b", HclBody::new().set("n", second));
            module.finish().err()
        };
        assert_eq!((finish(1), finish(2)), (None, Some("aws_subnet.a-b".into())));
    }
}
