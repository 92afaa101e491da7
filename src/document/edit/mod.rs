//! Changing a document by path: its values here, and its YAML text in [`text`].

pub mod text;

use std::fmt;
use std::str::FromStr;

use super::{MapEntry, Node, NodeValue};
use crate::source::{Diagnostic, Result, Span, limits};
use crate::suggest;

/// The step that adds an item to a list.
const APPEND: &str = "+";

/// A way into a document: `spec.subnets[0].cidr`, `spec.subnets[public-a].cidr` or `labels[k8s.io/role]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EditPath(Vec<String>);

impl EditPath {
    pub fn steps(&self) -> &[String] {
        &self.0
    }
}

impl FromStr for EditPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut steps = Vec::new();
        let mut rest = text;
        while steps.len() < limits::NESTING {
            let (step, after) = match rest.strip_prefix('[') {
                Some(inside) => inside.split_once(']').ok_or("a `[` in the path has no `]`")?,
                None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
            };
            if step.is_empty() {
                return Err("a step of the path is empty".to_owned());
            }
            // A table takes each key once, so a second item is added with `[+2]`.
            let appends = step.strip_prefix(APPEND).is_some_and(|rest| rest.bytes().all(|b| b.is_ascii_digit()));
            steps.push(if appends { APPEND } else { step.trim_matches('"') }.to_owned());
            if after.is_empty() {
                return Ok(Self(steps));
            }
            rest = after.strip_prefix('.').unwrap_or(after);
        }
        Err(format!("the path has more than the limit of {} steps", limits::NESTING))
    }
}

impl fmt::Display for EditPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, step)| match step.contains(['.', ':', '+']) {
            true => write!(f, "[{step}]"),
            false => write!(f, "{}{step}", if index == 0 { "" } else { "." }),
        })
    }
}

impl<'a> FromIterator<&'a str> for EditPath {
    fn from_iter<I: IntoIterator<Item = &'a str>>(steps: I) -> Self {
        Self(steps.into_iter().map(str::to_owned).collect())
    }
}

impl Node {
    /// Puts `value` at `path`. The keys and maps that this adds get `place` as theirs, so errors in them point there.
    pub fn set(&mut self, path: &EditPath, value: Node, place: &Span) -> Result<()> {
        let mut node = self;
        for (depth, step) in path.0.iter().enumerate() {
            if node.is_null() {
                let empty = if step == APPEND { NodeValue::List(Vec::new()) } else { NodeValue::Map(Vec::new()) };
                *node = Node { value: empty, span: place.clone() };
            }
            let index = match node.value {
                NodeValue::Scalar(_) => return Err(inside_a_scalar(node, step).into()),
                NodeValue::List(_) if step != APPEND => Some(item_index(node, step)?),
                _ => node.entries().iter().position(|entry| entry.key == step),
            };
            match (&mut node.value, index) {
                (NodeValue::List(items), None) => items.push(Node::null(place)),
                (NodeValue::Map(entries), None) => {
                    entries.push(MapEntry { key: step.into(), key_span: place.clone(), node: Node::null(place) });
                }
                (NodeValue::Map(entries), Some(index)) if depth + 1 == path.0.len() => {
                    entries[index].key_span = place.clone();
                }
                _ => {}
            }
            let last = (node.items().len() + node.entries().len()).saturating_sub(1);
            node = node.child_mut(index.unwrap_or(last));
        }
        *node = value;
        Ok(())
    }

    /// Removes the field or the item at `path`, which must be there.
    pub fn unset(&mut self, path: &EditPath) -> Result<()> {
        let Some((last, above)) = path.0.split_last() else { return Ok(()) };
        let mut parent = self;
        for step in above {
            let index = child_index(parent, step)?;
            parent = parent.child_mut(index);
        }
        let index = child_index(parent, last)?;
        match &mut parent.value {
            NodeValue::List(items) => drop(items.remove(index)),
            NodeValue::Map(entries) => drop(entries.remove(index)),
            NodeValue::Scalar(_) => {}
        }
        Ok(())
    }

    /// Lays `over` on this value: maps merge key by key, and anything else is replaced.
    pub fn merge(&mut self, over: Node) {
        match (&mut self.value, over.value) {
            (NodeValue::Map(entries), NodeValue::Map(others)) => {
                for other in others {
                    match entries.iter_mut().find(|entry| entry.key == other.key) {
                        Some(entry) => entry.node.merge(other.node),
                        None => entries.push(other),
                    }
                }
            }
            (_, value) => *self = Node { value, span: over.span },
        }
    }

    fn child_mut(&mut self, index: usize) -> &mut Node {
        match self.value {
            NodeValue::List(ref mut items) => &mut items[index],
            NodeValue::Map(ref mut entries) => &mut entries[index].node,
            NodeValue::Scalar(_) => self,
        }
    }
}

fn inside_a_scalar(scalar: &Node, step: &str) -> Diagnostic {
    let problem = Diagnostic::error(format!("cannot set `{step}` inside {}", scalar.describe()));
    problem.at(&scalar.span).help("set the value above it instead")
}

fn child_index(parent: &Node, step: &str) -> Result<usize> {
    if matches!(parent.value, NodeValue::List(_)) {
        return item_index(parent, step);
    }
    let keys: Vec<&str> = parent.entries().iter().map(|entry| entry.key.as_str()).collect();
    keys.iter().position(|key| *key == step).ok_or_else(|| {
        let help = if keys.is_empty() { "leave this path out".to_owned() } else { suggest::choices(step, &keys) };
        Diagnostic::error(format!("there is no `{step}` to remove")).at(&parent.span.first_line()).help(help).into()
    })
}

/// Finds a list's item by its `name`, its index or its own text.
fn item_index(list: &Node, step: &str) -> Result<usize> {
    let items = list.items();
    let found = (items.iter().position(|item| item.str_at("name") == Some(step)))
        .or_else(|| step.parse().ok().filter(|index| *index < items.len()))
        .or_else(|| items.iter().position(|item| item.as_str() == Some(step)));
    found.ok_or_else(|| {
        let names: Vec<&str> = items.iter().filter_map(|item| item.str_at("name")).collect();
        let help = match names[..] {
            [] => format!("give an index below {}, or `[{APPEND}]` to add an item", items.len()),
            _ => suggest::choices(step, &names),
        };
        Diagnostic::error(format!("this list has no item `{step}`")).at(&list.span.first_line()).help(help).into()
    })
}
