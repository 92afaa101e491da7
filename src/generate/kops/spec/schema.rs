//! The table of kOps's fields in `fields.txt`, as types.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

/// What a field may hold. `fields.txt` explains each.
#[derive(Clone, Debug)]
pub enum Kind {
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
    OneOf(Words),
    List(Box<Kind>),
    Map(Box<Kind>),
    Record(&'static str),
}

/// Alternatives, written `a|b|c`.
#[derive(Clone, Copy, Debug)]
pub struct Words(&'static str);

impl Words {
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
    Removed,
    OtherCloud,
    Unmodelled,
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub treatment: Treatment,
}

/// A record's lines are parsed when a spec first uses it, and most specs use few.
type Records = HashMap<&'static str, (&'static str, OnceLock<Vec<Field>>)>;

static RECORDS: LazyLock<Records> = LazyLock::new(|| {
    let paragraphs = include_str!("fields.txt").trim_end().split("\n\n");
    paragraphs
        .filter(|paragraph| !paragraph.starts_with('#'))
        .map(|paragraph| paragraph.split_once('\n').unwrap_or((paragraph, "")))
        .map(|(name, lines)| (name, (lines, OnceLock::new())))
        .collect()
});

/// The fields of the named record.
pub fn fields(record: &str) -> &'static [Field] {
    RECORDS
        .get(record)
        .map_or(&[], |(lines, parsed)| parsed.get_or_init(|| lines.lines().flat_map(parse_line).collect()))
}

fn parse_line(line: &'static str) -> impl Iterator<Item = Field> {
    let mut words = line.split_whitespace();
    let (kind, treatment) = parse_head(words.next().unwrap_or_default());
    words.map(move |name| Field { name, kind: kind.clone(), treatment })
}

fn parse_head(word: &'static str) -> (Kind, Treatment) {
    match word {
        "ignored" => return (Kind::Any, Treatment::Ignored),
        "removed" => return (Kind::Any, Treatment::Removed),
        "other-cloud" => return (Kind::Any, Treatment::OtherCloud),
        "unmodelled" => return (Kind::Any, Treatment::Unmodelled),
        _ => {}
    }
    let marked = (word.strip_prefix("ignored").zip(Some(Treatment::Ignored)))
        .or(word.strip_suffix('?').zip(Some(Treatment::KeepZero)))
        .or(word.strip_suffix('!').zip(Some(Treatment::Required)));
    let (kind, treatment) = marked.unwrap_or((word, Treatment::DropZero));
    (parse_kind(kind), treatment)
}

fn parse_kind(word: &'static str) -> Kind {
    let inner = word.get(1..word.len().saturating_sub(1)).unwrap_or_default();
    match word {
        "text" => Kind::Text,
        "bool" => Kind::Bool,
        "int" => Kind::Int,
        "long" => Kind::Long,
        "quantity" => Kind::Quantity,
        "duration" => Kind::Duration,
        "time" => Kind::Time,
        "int-or-text" => Kind::IntOrText,
        "ip" => Kind::Ip,
        "cidr" => Kind::Cidr,
        "source" => Kind::Source,
        "any" => Kind::Any,
        "elsewhere" => Kind::Elsewhere,
        _ if word.starts_with('(') => Kind::OneOf(Words(inner)),
        _ if word.starts_with('[') => Kind::List(Box::new(parse_kind(inner))),
        _ if word.starts_with('{') => Kind::Map(Box::new(parse_kind(inner))),
        record => Kind::Record(record),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_kind_is_known_and_every_field_is_listed_once() {
        for record in RECORDS.keys() {
            assert!(fields(record).iter().map(|field| field.name).all_unique(), "{record}");
            for field in fields(record) {
                let mut kind = &field.kind;
                while let Kind::List(inner) | Kind::Map(inner) = kind {
                    kind = inner;
                }
                if let Kind::Record(name) = kind {
                    assert!(RECORDS.contains_key(name), "{record}.{}: {name}", field.name);
                }
            }
        }
    }
}
