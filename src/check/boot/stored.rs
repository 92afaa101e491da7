//! What Terraform, or one machine, leaves for another machine to fetch.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::check::events::{Boot, EventKind, Key};
use crate::terraform::{Configuration, Resource, Value};

/// The objects that are worth opening. A bucket may hold archives too.
const TEXT_ENDINGS: [&str; 4] = [".sh", ".ign", ".yaml", ".yml"];

/// What is stored at each key.
#[derive(Default)]
pub struct Stored(HashMap<Key, Value>);

impl Stored {
    /// The objects that Terraform uploads, and the parameters to which it gives an address.
    pub fn by_terraform(configuration: &Configuration, open: impl Fn(&Value) -> Option<Value>) -> Self {
        let stored = configuration.managed().filter_map(|resource| match resource.address.kind() {
            "aws_s3_object" | "aws_s3_bucket_object" => object(resource, &open),
            "aws_ssm_parameter" => parameter(resource),
            _ => None,
        });
        Self(stored.collect())
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.0.get(key)
    }

    pub fn objects(&self) -> impl Iterator<Item = (&str, &Value)> {
        let objects = self.0.iter().filter_map(|(key, value)| match key {
            Key::Object(key) => Some((key.as_str(), value)),
            _ => None,
        });
        objects.sorted_by_key(|(key, _)| *key)
    }

    /// Adds the joins and addresses that a machine leaves at the `wanted` keys, and gives those keys. Of several
    /// machines, the first counts.
    pub fn learn(&mut self, boot: &Boot, wanted: &HashSet<&Key>) -> Vec<Key> {
        let mut keys = Vec::new();
        for kind in boot.kinds() {
            if let EventKind::Stores(key, Some(value)) = kind
                && wanted.contains(key)
            {
                self.0.entry(key.clone()).or_insert_with(|| value.clone());
                keys.push(key.clone());
            }
        }
        keys
    }
}

fn object(resource: &Resource, open: impl Fn(&Value) -> Option<Value>) -> Option<(Key, Value)> {
    let key = resource.get("key")?.spelled().trim_start_matches('/').to_owned();
    let content = match resource.get("content").or(resource.get("content_base64")) {
        Some(content) => content.clone(),
        None if TEXT_ENDINGS.iter().any(|ending| key.ends_with(ending)) => open(resource.get("source")?)?,
        None => return None,
    };
    Some((Key::Object(key), content))
}

/// A plain value is as often a stand-in that a machine overwrites, so only one with a reference counts.
fn parameter(resource: &Resource) -> Option<(Key, Value)> {
    let value = resource.get("value").filter(|value| !value.references().is_empty())?;
    Some((Key::Parameter(Key::name(resource.get("name")?.spelled())), value.clone()))
}

pub fn fetched_keys(boot: &Boot) -> impl Iterator<Item = &Key> {
    boot.kinds().filter_map(|kind| match kind {
        EventKind::Fetches(key) => Some(key),
        _ => None,
    })
}
