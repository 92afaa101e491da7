//! The one shape that every format is read into before it is compared.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use indexmap::IndexMap;
use itertools::Itertools;

use super::path::{PathStep, secrecy_at};
use crate::secrets::{self, Secrecy};
use crate::source::{Base, Source, Span};

/// How the lines of a text relate to those of the file that it came from. The limit on a file's size keeps a line's
/// number within 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineOrigin {
    /// It is the file.
    File,
    /// It stands in the file line for line, from this one on.
    From(u32),
    /// It is quoted or encoded on this line.
    Inside(u32),
}

impl LineOrigin {
    pub fn line(self, own_line: usize) -> usize {
        match self {
            Self::File => own_line,
            Self::From(first) => (first as usize + own_line).saturating_sub(1),
            Self::Inside(line) => line as usize,
        }
    }

    /// The origin of a text that stands line for line in this one.
    pub fn verbatim_at(self, own_line: usize) -> Self {
        if let Self::Inside(_) = self { self } else { Self::From(self.line(own_line) as u32) }
    }

    pub fn quoted_at(self, own_line: usize) -> Self {
        Self::Inside(self.line(own_line) as u32)
    }
}

#[derive(Clone, Debug)]
pub struct DiffNode {
    pub value: DiffValue,
    pub line: usize,
    /// Equal for nodes that mean the same.
    pub hash: u64,
}

#[derive(Clone, Debug)]
pub enum DiffValue {
    Scalar(DiffScalar),
    List(Vec<DiffNode>),
    /// A list whose only item needs no index, such as the nested blocks of one type.
    Repeated(Vec<DiffNode>),
    Map(Box<IndexMap<PathStep, DiffNode>>),
    /// Text to compare by lines, each with its line in the file.
    Lines(Vec<(usize, String)>),
}

#[derive(Clone, Debug)]
pub struct DiffScalar {
    pub kind: ScalarKind,
    pub text: ScalarText,
    pub origin: LineOrigin,
    /// Another spelling could safely be put in its place in the file.
    is_replaceable: bool,
    /// What the entries beside it, or beside what holds it, say of it: `name: DB_PASSWORD`, `kind: Secret`.
    pub marked: Secrecy,
}

/// A large file has millions of scalars, so a text is copied only if it is not what was written.
#[derive(Clone, Debug)]
pub enum ScalarText {
    AsWritten(Span),
    /// With the place of its spelling, if it has one.
    Decoded(Box<(String, Option<Span>)>),
}

impl ScalarText {
    pub fn as_str(&self) -> &str {
        match self {
            Self::AsWritten(span) => span.text(),
            Self::Decoded(decoded) => &decoded.0,
        }
    }

    /// The text as a file of its own.
    pub fn to_source(&self) -> Source {
        match self {
            Self::AsWritten(span) if span.text().len() == span.source().text().len() => span.source().clone(),
            _ => Source::new(Base::Tree, "", self.as_str()),
        }
    }

    fn spelling(&self) -> Option<&Span> {
        match self {
            Self::AsWritten(span) => Some(span),
            Self::Decoded(decoded) => decoded.1.as_ref(),
        }
    }
}

impl std::ops::Deref for ScalarText {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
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

impl DiffNode {
    pub fn new(mut value: DiffValue, line: usize) -> Self {
        if let DiffValue::Map(entries) = &mut value {
            mark_payloads(entries);
        }
        let hash = match &value {
            DiffValue::Scalar(scalar) => hash_of((0, scalar.kind, scalar.text.as_str())),
            DiffValue::List(items) | DiffValue::Repeated(items) => {
                hash_of((1, items.iter().map(|it| it.hash).collect_vec()))
            }
            DiffValue::Map(entries) => {
                entries.iter().map(|(step, it)| hash_of((step, it.hash))).fold(2, u64::wrapping_add)
            }
            DiffValue::Lines(lines) => hash_of((3, lines.iter().map(|(_, text)| text).collect_vec())),
        };
        Self { value, line, hash }
    }

    pub fn text(text: impl Into<String>, origin: LineOrigin) -> Self {
        Self::of_text(ScalarText::Decoded(Box::new((text.into(), None))), origin)
    }

    pub fn whole_file(source: &Source) -> Self {
        Self::of_text(ScalarText::AsWritten(source.whole()), LineOrigin::File)
    }

    fn of_text(text: ScalarText, origin: LineOrigin) -> Self {
        let scalar = DiffScalar { kind: ScalarKind::Text, text, origin, is_replaceable: false, marked: Secrecy::None };
        Self::new(DiffValue::Scalar(scalar), origin.line(1))
    }

    /// A scalar that stands at `span` of a text that has the origin `outer`.
    pub fn scalar(kind: ScalarKind, text: &str, span: &Span, outer: LineOrigin, origin: LineOrigin) -> Self {
        let is_replaceable = outer == LineOrigin::File && !span.text().is_empty() && !span.text().contains('\n');
        let text = if text == span.text() {
            ScalarText::AsWritten(span.clone())
        } else {
            ScalarText::Decoded(Box::new((text.to_owned(), Some(span.clone()))))
        };
        let scalar = DiffScalar { kind, text, origin, is_replaceable, marked: Secrecy::None };
        Self::new(DiffValue::Scalar(scalar), outer.line(span.line()))
    }

    /// Entries that share a step are kept together, in order.
    pub fn map(entries: impl IntoIterator<Item = (PathStep, DiffNode)>, line: usize) -> Self {
        let mut grouped: IndexMap<PathStep, Vec<DiffNode>> = IndexMap::new();
        for (step, node) in entries {
            grouped.entry(step).or_default().push(node);
        }
        let entries = grouped.into_iter().map(|(step, nodes)| match <[DiffNode; 1]>::try_from(nodes) {
            Ok([only]) => (step, only),
            Err(nodes) => (step, Self::repeated(nodes)),
        });
        Self::new(DiffValue::Map(Box::new(entries.collect())), line)
    }

    pub fn repeated(items: Vec<DiffNode>) -> Self {
        let line = items.first().map_or(1, |first| first.line);
        Self::new(DiffValue::Repeated(items), line)
    }

    fn mark(&mut self, secrecy: Secrecy) {
        match &mut self.value {
            DiffValue::Scalar(scalar) => scalar.marked = scalar.marked.max(secrecy),
            DiffValue::List(items) | DiffValue::Repeated(items) => {
                for item in items.iter_mut() {
                    item.mark(secrecy);
                }
            }
            DiffValue::Map(entries) => {
                for entry in entries.values_mut() {
                    entry.mark(secrecy);
                }
            }
            DiffValue::Lines(_) => {}
        }
    }

    pub fn on_line(self, line: usize) -> Self {
        Self { line, ..self }
    }

    pub fn as_scalar(&self) -> Option<&DiffScalar> {
        if let DiffValue::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    fn text_at(&self, key: &str) -> Option<&str> {
        let DiffValue::Map(entries) = &self.value else { return None };
        Some(&entries.get(&PathStep::Key(key.to_owned()))?.as_scalar()?.text)
    }

    /// The address of a resource or a module in a Terraform plan or state.
    pub fn address(&self) -> Option<Cow<'_, str>> {
        let DiffValue::Map(entries) = &self.value else { return None };
        let has = |key: &str| entries.contains_key(&PathStep::Key(key.to_owned()));
        if let Some(address) = self.text_at("address") {
            return ["type", "resources", "child_modules", "change", "values"]
                .into_iter()
                .any(|key| has(key) && (key != "type" || has("name")))
                .then_some(address.into());
        }
        // A state file gives the parts of an address.
        if !has("instances") {
            return None;
        }
        let mode = self.text_at("mode")?;
        let parts =
            [self.text_at("module"), (mode == "data").then_some(mode), self.text_at("type"), self.text_at("name")];
        Some(parts.into_iter().flatten().join(".").into())
    }

    /// What a list item calls itself.
    pub fn name(&self) -> Option<Cow<'_, str>> {
        self.address().or_else(|| self.own_name().map(Cow::Borrowed))
    }

    fn own_name(&self) -> Option<&str> {
        let DiffValue::Map(entries) = &self.value else { return None };
        ["name", "Name", "Sid", "id", "key", "Key", "path", "device_name"].into_iter().find_map(|key| {
            let scalar = entries.get(&PathStep::Key(key.to_owned()))?.as_scalar()?;
            let is_short = (1..=100).contains(&scalar.text.len()) && !scalar.text.contains('\n');
            (scalar.kind == ScalarKind::Text && is_short).then_some(scalar.text.as_str())
        })
    }

    /// The value on one line, without its secrets. `path` leads to it, and is left as it was.
    pub fn show(&self, path: &mut Vec<PathStep>) -> String {
        let secrecy = secrecy_at(path);
        let mut child = |step: PathStep, node: &DiffNode| {
            path.push(step);
            let shown = node.show(path);
            path.pop();
            shown
        };
        match &self.value {
            DiffValue::Scalar(scalar) => scalar.show(secrecy),
            DiffValue::Lines(_) if secrecy == Secrecy::Always => secrets::HIDDEN.to_owned(),
            DiffValue::Lines(lines) => format!("{:?}", secrets::hide(&lines.iter().map(|(_, text)| text).join("\n"))),
            DiffValue::Repeated(items) if items.len() == 1 => {
                items.iter().map(|it| child(step_to(items, 0), it)).collect()
            }
            DiffValue::List(items) | DiffValue::Repeated(items) => {
                format!("[{}]", items.iter().enumerate().map(|(index, it)| child(step_to(items, index), it)).join(", "))
            }
            DiffValue::Map(entries) => {
                let entry =
                    |(step, it): (&PathStep, &DiffNode)| format!("{}: {}", step.plain(), child(step.clone(), it));
                format!("{{{}}}", entries.iter().map(entry).join(", "))
            }
        }
    }
}

fn mark_payloads(entries: &mut IndexMap<PathStep, DiffNode>) {
    let is_payload = |step: &PathStep| matches!(step, PathStep::Key(key) if secrets::is_payload(key));
    if !entries.keys().any(is_payload) {
        return;
    }
    let marks = entries.iter().map(|(step, node)| match (step, node.as_scalar()) {
        (PathStep::Key(key), Some(scalar)) => secrets::marked_by(key, &scalar.text),
        _ => Secrecy::None,
    });
    let Some(mark) = marks.max().filter(|mark| *mark != Secrecy::None) else { return };
    for (_, payload) in entries.iter_mut().filter(|(step, _)| is_payload(step)) {
        payload.mark(mark);
    }
}

/// A longer list is not taken for a command line.
const MAX_ARGUMENTS: usize = 64;

/// The step to an item of a list.
pub fn step_to(items: &[DiffNode], index: usize) -> PathStep {
    let secret = || {
        let command = items.get(if index < MAX_ARGUMENTS { 0 } else { index - 1 }..=index)?;
        let words: Vec<&str> =
            command.iter().map(|item| Some(item.as_scalar()?.text.as_str())).collect::<Option<_>>()?;
        let option = words.iter().nth_back(1).filter(|before| before.starts_with('-') && !before.contains('='));
        secrets::ends_in_secret(&words)
            .then(|| PathStep::Secret(option.map_or(index.to_string(), |it| (*it).to_owned())))
    };
    let named = items.get(index).and_then(DiffNode::name).map(|name| PathStep::Named(name.into_owned()));
    named.or_else(secret).unwrap_or(PathStep::Index(index))
}

impl DiffScalar {
    /// Its spelling in the file, if another spelling could safely be put there.
    pub fn written(&self) -> Option<&Span> {
        if self.is_replaceable { self.text.spelling() } else { None }
    }

    /// The same scalar in the same place, with another text.
    pub fn with_text(&self, text: String) -> Self {
        Self { text: ScalarText::Decoded(Box::new((text, self.text.spelling().cloned()))), ..*self }
    }

    /// Whether all of it is a secret, in a place of that secrecy.
    pub fn is_secret(&self, place: Secrecy) -> bool {
        let is_expression = self.kind == ScalarKind::Code && secrets::is_expression(&self.text);
        !is_expression && place.max(self.marked).covers(&self.text)
    }

    /// Its text without its secrets.
    pub fn hidden(&self, place: Secrecy) -> Cow<'_, str> {
        if self.is_secret(place) {
            return secrets::HIDDEN.into();
        }
        secrets::hide_value(&self.text, place.max(self.marked))
    }

    /// On one line, in quotes if it could be misread without them.
    pub fn show(&self, place: Secrecy) -> String {
        let (is_code, text) = (self.kind == ScalarKind::Code, self.hidden(place));
        let reads_as_text = !(text.is_empty()
            || text.trim() != text
            || text.contains(|c: char| c.is_control() || c == ',')
            || text.contains(" -> ")
            || ["true", "false", "null", "yes", "no", "on", "off"].iter().any(|word| word.eq_ignore_ascii_case(&text))
            || text.parse::<f64>().is_ok());
        if is_code || reads_as_text { text.into_owned() } else { format!("{text:?}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_scalar_is_small_and_copies_no_text() {
        let source = Source::new(Base::Tree, "f", "- item");
        let node = DiffNode::scalar(ScalarKind::Text, "item", &source.span(2..6), LineOrigin::File, LineOrigin::File);
        assert!(std::ptr::eq(node.as_scalar().unwrap().text.as_str(), &source.text()[2..]));
        assert!(size_of::<DiffNode>() <= size_of::<crate::document::Node>());
    }
}
