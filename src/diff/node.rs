//! The one shape that every format is read into before it is compared.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use indexmap::IndexMap;
use itertools::Itertools;

use super::path::{Step, is_secret_place};
use crate::secrets;
use crate::source::Span;

/// How the lines of a text relate to those of the file that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is the file.
    File,
    /// It stands in the file line for line, from this one on.
    From(usize),
    /// It is quoted or encoded on this line.
    Inside(usize),
}

impl Origin {
    pub fn line(self, own_line: usize) -> usize {
        match self {
            Self::File => own_line,
            Self::From(first) => (first + own_line).saturating_sub(1),
            Self::Inside(line) => line,
        }
    }

    /// The origin of a text that stands line for line in this one.
    pub fn verbatim_at(self, own_line: usize) -> Self {
        if let Self::Inside(_) = self { self } else { Self::From(self.line(own_line)) }
    }

    pub fn quoted_at(self, own_line: usize) -> Self {
        Self::Inside(self.line(own_line))
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub line: usize,
    /// Equal for nodes that mean the same.
    pub hash: u64,
}

#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar),
    List(Vec<Node>),
    /// A list whose only item needs no index, such as the nested blocks of one type.
    Repeated(Vec<Node>),
    Map(IndexMap<Step, Node>),
    /// Text to compare by lines, each with its line in the file.
    Lines(Vec<(usize, String)>),
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub kind: ScalarKind,
    pub text: String,
    pub origin: Origin,
    /// Its spelling in the file, if another spelling could safely be put there.
    pub written: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Text,
    /// Text with interpolations in it.
    Template,
    /// A number, a boolean, null or an expression.
    Code,
}

pub fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Node {
    pub fn new(value: Value, line: usize) -> Self {
        let hash = match &value {
            Value::Scalar(scalar) => hash_of((0, scalar.kind, &scalar.text)),
            Value::List(items) | Value::Repeated(items) => hash_of((1, items.iter().map(|it| it.hash).collect_vec())),
            Value::Map(entries) => entries.iter().map(|(step, it)| hash_of((step, it.hash))).fold(2, u64::wrapping_add),
            Value::Lines(lines) => hash_of((3, lines.iter().map(|(_, text)| text).collect_vec())),
        };
        Self { value, line, hash }
    }

    pub fn text(text: impl Into<String>, origin: Origin) -> Self {
        let scalar = Scalar { kind: ScalarKind::Text, text: text.into(), origin, written: None };
        Self::new(Value::Scalar(scalar), origin.line(1))
    }

    /// A scalar that stands at `span` of a text that has the origin `outer`.
    pub fn scalar(kind: ScalarKind, text: String, span: &Span, outer: Origin, origin: Origin) -> Self {
        let replaceable = outer == Origin::File && !span.text().is_empty() && !span.text().contains('\n');
        let scalar = Scalar { kind, text, origin, written: replaceable.then(|| span.clone()) };
        Self::new(Value::Scalar(scalar), outer.line(span.line()))
    }

    /// Entries that share a step are kept together, in order.
    pub fn map(entries: impl IntoIterator<Item = (Step, Node)>, line: usize) -> Self {
        let mut grouped: IndexMap<Step, Vec<Node>> = IndexMap::new();
        entries.into_iter().for_each(|(step, node)| grouped.entry(step).or_default().push(node));
        let entries = grouped.into_iter().map(|(step, nodes)| match <[Node; 1]>::try_from(nodes) {
            Ok([only]) => (step, only),
            Err(nodes) => (step, Self::repeated(nodes)),
        });
        Self::new(Value::Map(entries.collect()), line)
    }

    pub fn repeated(items: Vec<Node>) -> Self {
        let line = items.first().map_or(1, |first| first.line);
        Self::new(Value::Repeated(items), line)
    }

    pub fn on_line(self, line: usize) -> Self {
        Self { line, ..self }
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        if let Value::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    /// What a list item calls itself.
    pub fn name(&self) -> Option<&str> {
        let Value::Map(entries) = &self.value else { return None };
        ["name", "Name", "Sid", "id", "key", "Key", "path", "device_name"].into_iter().find_map(|key| {
            let scalar = entries.get(&Step::Key(key.to_owned()))?.as_scalar()?;
            let is_short = (1..=100).contains(&scalar.text.len()) && !scalar.text.contains('\n');
            (scalar.kind == ScalarKind::Text && is_short).then_some(scalar.text.as_str())
        })
    }

    /// The value on one line, without its secrets. `path` leads to it, and is left as it was.
    pub fn show(&self, path: &mut Vec<Step>) -> String {
        let secret = is_secret_place(path);
        let mut child = |step: Step, node: &Node| {
            path.push(step);
            let shown = node.show(path);
            path.pop();
            shown
        };
        match &self.value {
            Value::Scalar(scalar) => scalar.show(secret),
            Value::Lines(_) if secret => secrets::HIDDEN.to_owned(),
            Value::Lines(lines) => format!("{:?}", secrets::hide(&lines.iter().map(|(_, text)| text).join("\n"))),
            Value::Repeated(items) if items.len() == 1 => items.iter().map(|it| child(step_to(items, 0), it)).collect(),
            Value::List(items) | Value::Repeated(items) => {
                format!("[{}]", items.iter().enumerate().map(|(index, it)| child(step_to(items, index), it)).join(", "))
            }
            Value::Map(entries) => {
                let entry = |(step, it): (&Step, &Node)| format!("{}: {}", step.plain(), child(step.clone(), it));
                format!("{{{}}}", entries.iter().map(entry).join(", "))
            }
        }
    }
}

/// The step to an item of a list. The argument after `--token` goes by that name, and so is known for a secret.
pub fn step_to(items: &[Node], index: usize) -> Step {
    let flag = || {
        let before = &items.get(index.checked_sub(1)?)?.as_scalar()?.text;
        (before.starts_with("--") && !before.contains('=') && secrets::is_secret_name(before))
            .then_some(before.as_str())
    };
    items.get(index).and_then(Node::name).or_else(flag).map_or(Step::Index(index), |name| Step::Named(name.to_owned()))
}

impl Scalar {
    fn show(&self, in_secret_place: bool) -> String {
        let is_code = self.kind == ScalarKind::Code;
        if in_secret_place && !(is_code && secrets::is_harmless(&self.text)) {
            return secrets::HIDDEN.to_owned();
        }
        let text = secrets::hide(&self.text);
        let reads_as_text = !(text.is_empty()
            || text.trim() != text
            || text.contains(|c: char| c.is_control() || c == ',')
            || text.contains(" -> ")
            || ["true", "false", "null", "yes", "no", "on", "off"].iter().any(|word| word.eq_ignore_ascii_case(&text))
            || text.parse::<f64>().is_ok());
        if is_code || reads_as_text { text.into_owned() } else { format!("{text:?}") }
    }
}
