//! The table of kOps's fields in `fields.txt`, as types.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

/// What a field may hold. `fields.txt` explains each.
#[derive(Clone, Debug)]
pub enum FieldKind {
    Text,
    Bool,
    Int,
    Long,
    Quantity,
    Duration,
    Time,
    IntOrText,
    Ip,
    Cidr,
    Source,
    Any,
    Elsewhere,
    OneOf(Alternatives),
    List(Box<FieldKind>),
    Map(Box<FieldKind>),
    Record(&'static str),
}

impl FieldKind {
    /// The kind of the field at a dotted path, or `None` if there is no such field.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split_terminator('.').try_fold(self, |kind, step| match kind {
            Self::Record(name) => fields(name).iter().find(|field| field.name == step).map(|field| &field.kind),
            Self::List(item) if step.parse::<usize>().is_ok() => Some(&**item),
            Self::Map(item) => Some(&**item),
            _ => matches!(kind, Self::Any).then_some(kind),
        })
    }

    /// The kind of a list's items.
    pub fn item(&self) -> &Self {
        self.at("0").unwrap_or(self)
    }
}

/// Alternatives, written `a|b|c`.
#[derive(Clone, Copy, Debug)]
pub struct Alternatives(&'static str);

impl Alternatives {
    pub fn iter(self) -> impl Iterator<Item = &'static str> + Clone {
        self.0.split('|')
    }
}

/// What becomes of a field that the user wrote.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Treatment {
    DropZero,
    KeepZero,
    Required,
    Ignored,
    Removed { release: &'static str },
    OtherCloud,
    Unmodelled,
}

#[derive(Debug)]
pub struct FieldSchema {
    pub name: &'static str,
    pub kind: FieldKind,
    pub treatment: Treatment,
}

/// A record's lines are parsed when a spec first uses it, and most specs use few.
type RecordSchemas = HashMap<&'static str, (&'static str, OnceLock<Vec<FieldSchema>>)>;

static RECORDS: LazyLock<RecordSchemas> = LazyLock::new(|| {
    let paragraphs = include_str!("fields.txt").trim_end().split("\n\n");
    paragraphs
        .filter(|paragraph| !paragraph.starts_with('#'))
        .map(|paragraph| paragraph.split_once('\n').unwrap_or((paragraph, "")))
        .map(|(name, lines)| (name, (lines, OnceLock::new())))
        .collect()
});

pub fn record_names() -> impl Iterator<Item = &'static str> {
    RECORDS.keys().copied()
}

/// The fields of the named record.
pub fn fields(record: &str) -> &'static [FieldSchema] {
    RECORDS
        .get(record)
        .map_or(&[], |(lines, parsed)| parsed.get_or_init(|| lines.lines().flat_map(parse_line).collect()))
}

fn parse_line(line: &'static str) -> impl Iterator<Item = FieldSchema> {
    let mut words = line.split_whitespace();
    let (kind, treatment) = parse_head(words.next().unwrap_or_default());
    words.map(move |name| FieldSchema { name, kind: kind.clone(), treatment })
}

fn parse_head(word: &'static str) -> (FieldKind, Treatment) {
    match word {
        "ignored" => return (FieldKind::Any, Treatment::Ignored),
        _ if let Some(release) = word.strip_prefix("removed-") => {
            return (FieldKind::Any, Treatment::Removed { release });
        }
        "other-cloud" => return (FieldKind::Any, Treatment::OtherCloud),
        "unmodelled" => return (FieldKind::Any, Treatment::Unmodelled),
        _ => {}
    }
    let marked = (word.strip_prefix("ignored").zip(Some(Treatment::Ignored)))
        .or(word.strip_suffix('?').zip(Some(Treatment::KeepZero)))
        .or(word.strip_suffix('!').zip(Some(Treatment::Required)));
    let (kind, treatment) = marked.unwrap_or((word, Treatment::DropZero));
    (parse_kind(kind), treatment)
}

fn parse_kind(word: &'static str) -> FieldKind {
    let inner = word.get(1..word.len().saturating_sub(1)).unwrap_or_default();
    match word {
        "text" => FieldKind::Text,
        "bool" => FieldKind::Bool,
        "int" => FieldKind::Int,
        "long" => FieldKind::Long,
        "quantity" => FieldKind::Quantity,
        "duration" => FieldKind::Duration,
        "time" => FieldKind::Time,
        "int-or-text" => FieldKind::IntOrText,
        "ip" => FieldKind::Ip,
        "cidr" => FieldKind::Cidr,
        "source" => FieldKind::Source,
        "any" => FieldKind::Any,
        "elsewhere" => FieldKind::Elsewhere,
        _ if word.starts_with('(') => FieldKind::OneOf(Alternatives(inner)),
        _ if word.starts_with('[') => FieldKind::List(Box::new(parse_kind(inner))),
        _ if word.starts_with('{') => FieldKind::Map(Box::new(parse_kind(inner))),
        record => FieldKind::Record(record),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use itertools::Itertools;

    use super::*;
    use crate::tree::Tree;

    /// `Fields` checks each path that a test runs against its own record. This finds typos in the lines that none runs.
    #[test]
    fn every_path_in_the_generators_source_is_in_some_record() {
        let readers = "has|text|boolean|flag|int|texts|text_map|items|part|view|span|copy|fill|take";
        let tables = "Has|Flag|OwnFlag|OwnText|OwnUnset|SameAs";
        let pattern = format!(r#"(?:(?:\.(?:{readers})|spec\.[gs]et|\b(?:{tables}))\(|field: )"([^"]+)""#);
        let pattern = regex::Regex::new(&pattern).unwrap();
        let source = Tree::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/generate/kops")).unwrap();
        let mut count = 0;
        for (file, bytes) in source.held().iter().filter(|(file, _)| file.as_str().ends_with(".rs")) {
            for found in pattern.captures_iter(str::from_utf8(bytes).unwrap()) {
                let path = found[1].replace('*', "0");
                assert!(RECORDS.keys().any(|record| FieldKind::Record(record).at(&path).is_some()), "{file}: {path}");
                count += 1;
            }
        }
        assert!(count > 400, "only {count} paths were found");
    }

    #[test]
    fn every_kind_is_known_and_every_field_is_listed_once() {
        for record in RECORDS.keys() {
            assert!(fields(record).iter().map(|field| field.name).all_unique(), "{record}");
            for field in fields(record) {
                let mut kind = &field.kind;
                while let FieldKind::List(inner) | FieldKind::Map(inner) = kind {
                    kind = inner;
                }
                if let FieldKind::Record(name) = kind {
                    assert!(RECORDS.contains_key(name), "{record}.{}: {name}", field.name);
                }
            }
        }
    }
}
