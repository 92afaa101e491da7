//! The golden of a Terraform module, read by address.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use crate::diff::node::{Node, Origin, Scalar, Value};
use crate::diff::path::Step;
use crate::diff::read::data;
use crate::source::{Base, Source};
use crate::terraform::EVALUATION_HEADER;
use crate::terraform::address::prefixes;

pub type Instances = IndexMap<String, Node>;

#[derive(Default)]
pub struct Evaluation {
    /// Resources, and the data sources that are open.
    pub instances: Instances,
    /// From an old address to a new one, with the line that says so.
    pub moves: IndexMap<String, (String, usize)>,
    /// Outputs, providers and whatever else is open.
    pub others: Vec<(Step, Node)>,
}

impl Evaluation {
    /// `contents` is a whole file's text.
    pub fn in_file(contents: &Node) -> Option<Self> {
        let text = Some(&contents.as_scalar()?.text).filter(|text| text.starts_with(EVALUATION_HEADER))?;
        Self::read(&Source::new(Base::Tree, "", text), Origin::File)
    }

    pub fn read(source: &Source, origin: Origin) -> Option<Self> {
        let root = source.text().starts_with(EVALUATION_HEADER).then(|| data::read(source, origin))??;
        let mut read = Self::default();
        for (section, contents) in entries(root)? {
            for (name, node) in entries(contents)? {
                let object = |kind: &str| Step::Terraform { kind: kind.to_owned(), name: name.clone() };
                match section.as_str() {
                    "resources" => drop(read.instances.insert(name, node)),
                    "open" if is_data(&name) => drop(read.instances.insert(name, node)),
                    "moved" => drop(read.moves.insert(name, (node.as_scalar()?.text.clone(), node.line))),
                    "outputs" => read.others.push((object("output"), node)),
                    "providers" => read.others.push((object("provider"), node)),
                    other => read.others.push((object(other), node)),
                }
            }
        }
        Some(read)
    }

    /// One map, with each thing under the path that reports and rules know it by.
    pub fn into_node(self) -> Node {
        let instances = self.instances.into_iter().map(|(address, node)| (step(&address), node));
        Node::map(instances.chain(self.others), 1)
    }
}

fn entries(node: Node) -> Option<impl Iterator<Item = (String, Node)>> {
    let Value::Map(entries) = node.value else { return None };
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
    type_of(address).starts_with("data.")
}

pub fn step(address: &str) -> Step {
    let kind_end = block_of(address).rfind('.');
    let object = |at: usize| Step::Terraform { kind: address[..at].to_owned(), name: address[at + 1..].to_owned() };
    kind_end.map_or_else(|| Step::Key(address.to_owned()), object)
}

/// The node with each reference to an instance in `renames` pointing at its new address.
pub fn with_references(node: &Node, renames: &HashMap<String, String>) -> Node {
    let all = |items: &[Node]| items.iter().map(|item| with_references(item, renames)).collect();
    let value = match &node.value {
        Value::Scalar(scalar) if scalar.text.contains("${") => {
            Value::Scalar(Scalar { text: renamed(&scalar.text, renames), ..scalar.clone() })
        }
        Value::List(items) => Value::List(all(items)),
        Value::Repeated(items) => Value::Repeated(all(items)),
        Value::Map(entries) => {
            let key = |key: &Step| {
                key.map_text(|text| if text.contains("${") { renamed(text, renames) } else { text.to_owned() })
            };
            Value::Map(entries.iter().map(|(step, node)| (key(step), with_references(node, renames))).collect())
        }
        Value::Scalar(_) | Value::Lines(_) => return node.clone(),
    };
    Node::new(value, node.line)
}

fn renamed(text: &str, renames: &HashMap<String, String>) -> String {
    static ADDRESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let (name, key) = (r#"[^\s.\[\](){}$,"!]+"#, r#"(?:\[(?:[0-9]+|\*|"(?:[^"\\]|\\.)*")\])?"#);
        Regex::new(&format!(r"(?:module\.{name}{key}\.)*(?:data\.)?{name}\.{name}{key}")).ok()
    });
    let new = |found: &regex::Captures<'_>| renames.get(&found[0]).map_or(&found[0], String::as_str).to_owned();
    ADDRESS.as_ref().map_or_else(|| text.to_owned(), |address| address.replace_all(text, new).into_owned())
}
