//! The golden of a Terraform module, read by address.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;

use crate::built_in;
use crate::diff::node::{DiffNode, DiffValue, LineOrigin};
use crate::diff::path::PathStep;
use crate::diff::read::data;
use crate::source::Source;
use crate::terraform::EVALUATION_HEADER;
use crate::terraform::address::{prefixes, without_keys};

pub type Instances = IndexMap<String, DiffNode>;

#[derive(Default)]
pub struct GoldenContents {
    /// Resources and data sources.
    pub instances: Instances,
    /// From an old address to a new one, with the line that says so.
    pub moves: IndexMap<String, (String, usize)>,
    /// Outputs, providers and every other kind of block.
    pub others: Vec<(PathStep, DiffNode)>,
}

impl GoldenContents {
    /// `contents` is a whole file's text.
    pub fn in_file(contents: &DiffNode) -> Option<Self> {
        let text = Some(&contents.as_scalar()?.text).filter(|text| text.starts_with(EVALUATION_HEADER))?;
        Self::read(&text.to_source(), LineOrigin::File)
    }

    pub fn read(source: &Source, origin: LineOrigin) -> Option<Self> {
        if !source.text().starts_with(EVALUATION_HEADER) {
            return None;
        }
        let root = data::read(source, origin)?;
        let mut read = Self::default();
        for (section, contents) in entries(root)? {
            for (name, node) in entries(contents)? {
                let object = |kind: &str| PathStep::Terraform { kind: kind.to_owned(), name: name.clone() };
                match section.as_str() {
                    "resources" | "data" => drop(read.instances.insert(name, node)),
                    // It only repeats what the values refer to.
                    "open" if is_data(&name) => {}
                    "moved" => drop(read.moves.insert(name, (node.as_scalar()?.text.to_string(), node.line))),
                    "outputs" => read.others.push((object("output"), node)),
                    "providers" => read.others.push((object("provider"), node)),
                    other => read.others.push((object(other), node)),
                }
            }
        }
        Some(read)
    }

    /// One map, with each thing under the path that reports and rules know it by.
    pub fn into_node(self) -> DiffNode {
        let instances = self.instances.into_iter().map(|(address, node)| (step(&address), node));
        DiffNode::map(instances.chain(self.others), 1)
    }
}

fn entries(node: DiffNode) -> Option<impl Iterator<Item = (String, DiffNode)>> {
    let DiffValue::Map(entries) = node.value else { return None };
    Some(entries.into_iter().map(|(key, node)| (key.plain(), node)))
}

/// The address of the block that an instance belongs to.
pub fn block_of(address: &str) -> &str {
    prefixes(address).into_iter().rfind(|start| !start.ends_with(']')).unwrap_or(address)
}

/// The module's part of an address, with its last dot.
fn module_of(address: &str) -> &str {
    let block = block_of(address);
    let module = prefixes(block).into_iter().rfind(|start| start.len() < block.len());
    module.and_then(|module| address.get(..=module.len())).unwrap_or_default()
}

/// Such as `aws_subnet` or `data.aws_ami`.
pub fn type_of(address: &str) -> &str {
    let own = &block_of(address)[module_of(address).len()..];
    own.rsplit_once('.').map_or(own, |(kind, _)| kind)
}

pub fn is_data(address: &str) -> bool {
    type_of(address).starts_with("data.") || type_of(address).starts_with("ephemeral.")
}

/// An instance without the meta-arguments that a plan shows no change for.
pub fn values_of(instance: &DiffNode) -> DiffNode {
    const NOT_VALUES: [&str; 5] = ["connection", "depends_on", "implicit_depends_on", "lifecycle", "provisioner"];
    let DiffValue::Map(entries) = &instance.value else { return instance.clone() };
    let values =
        entries.iter().filter(|(key, _)| !matches!(key, PathStep::Key(name) if NOT_VALUES.contains(&name.as_str())));
    DiffNode::new(
        DiffValue::Map(Box::new(values.map(|(key, node)| (key.clone(), node.clone())).collect())),
        instance.line,
    )
}

/// The renames of instances, and with them those of the blocks and modules that dependencies name.
pub fn with_blocks(renames: &HashMap<String, String>) -> HashMap<String, String> {
    let mut all = renames.clone();
    for (from, to) in renames.iter().sorted() {
        let (from_block, to_block) = (without_keys(from), without_keys(to));
        let modules = (module_of(&from_block).trim_end_matches('.'), module_of(&to_block).trim_end_matches('.'));
        for (from, to) in [(block_of(from), block_of(to)), (&from_block, &to_block), modules] {
            if from != to && !from.is_empty() && !to.is_empty() {
                all.entry(from.to_owned()).or_insert_with(|| to.to_owned());
            }
        }
    }
    all
}

pub fn step(address: &str) -> PathStep {
    let kind_end = block_of(address).rfind('.');
    let object = |at: usize| PathStep::Terraform { kind: address[..at].to_owned(), name: address[at + 1..].to_owned() };
    kind_end.map_or_else(|| PathStep::Key(address.to_owned()), object)
}

/// The node with each reference to an instance in `renames` pointing at its new address.
pub fn with_references(node: &DiffNode, renames: &HashMap<String, String>) -> DiffNode {
    let all = |items: &[DiffNode]| items.iter().map(|item| with_references(item, renames)).collect();
    let value = match &node.value {
        DiffValue::Scalar(scalar) if scalar.text.contains("${") => {
            DiffValue::Scalar(scalar.with_text(renamed(&scalar.text, renames)))
        }
        DiffValue::List(items) => DiffValue::List(all(items)),
        DiffValue::Repeated(items) => DiffValue::Repeated(all(items)),
        DiffValue::Map(entries) => {
            let key = |key: &PathStep| {
                key.map_text(|text| if text.contains("${") { renamed(text, renames) } else { text.to_owned() })
            };
            DiffValue::Map(Box::new(
                entries.iter().map(|(step, node)| (key(step), with_references(node, renames))).collect(),
            ))
        }
        DiffValue::Scalar(_) | DiffValue::Lines(_) => return node.clone(),
    };
    DiffNode::new(value, node.line)
}

fn renamed(text: &str, renames: &HashMap<String, String>) -> String {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let (name, key) = (r#"[^\s.\[\](){}$,"!]+"#, r#"(?:\[(?:[0-9]+|\*|"(?:[^"\\]|\\.)*")\])?"#);
        built_in::regex(&format!(r"(?:module\.{name}{key}\.)*(?:data\.|ephemeral\.)?{name}\.{name}{key}"))
    });
    let new = |found: &regex::Captures<'_>| renames.get(&found[0]).map_or(&found[0], String::as_str).to_owned();
    ADDRESS.replace_all(text, new).into_owned()
}
