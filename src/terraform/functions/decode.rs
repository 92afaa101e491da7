//! Decoders. A symbol in the text comes out as a symbol in the value.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;

use super::{Arguments, Function};
use crate::built_in;
use crate::document::{self, Node, Scalar, YamlError};
use crate::gzip::{self, InflateError};
use crate::source::{Base, Result, Source, Span};
use crate::terraform::collection::{Entry, ListKind, ObjectKind, holds_unknown};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::text::{BOM, Builder, Encoding, Text};
use crate::terraform::types::Type;
use crate::terraform::{Kind, Script, Value, long_numbers, syntax};

pub const FUNCTIONS: &[Function] = &[
    ("base64decode", 1..=1, base64decode),
    ("base64gunzip", 1..=1, base64gunzip),
    ("csvdecode", 1..=1, csvdecode),
    ("jsondecode", 1..=1, |it| document(it, DataNotation::Json)),
    ("textdecodebase64", 2..=2, textdecodebase64),
    ("urldecode", 1..=1, urldecode),
    ("yamldecode", 1..=1, |it| document(it, DataNotation::Yaml)),
];

/// What was encoded, if the argument is the result of that encoder.
fn undone(it: &Arguments<'_>, wanted: Encoding) -> Option<Value> {
    let value = it.get(0).ok()?;
    let Kind::String(text) = value.kind() else { return None };
    let (_, inner) = text.encoded().filter(|(encoding, _)| *encoding == wanted)?;
    Some(Type::String.convert(inner).ok()?.marked_if(value.is_marked()))
}

fn bytes(it: &Arguments<'_>) -> Eval<Vec<u8>> {
    BASE64_STANDARD.decode(it.str(0)?.replace(['\r', '\n'], "")).map_err(|_| it.invalid("the string is not base64"))
}

fn utf8(it: &Arguments<'_>, bytes: &[u8]) -> Eval<Value> {
    it.give_str(str::from_utf8(bytes).map_err(|_| it.invalid("the result is not UTF-8"))?)
}

fn base64decode(it: &Arguments<'_>) -> Eval<Value> {
    undone(it, Encoding::Base64).map_or_else(|| utf8(it, &bytes(it)?), Ok)
}

fn base64gunzip(it: &Arguments<'_>) -> Eval<Value> {
    if let Some(inner) = undone(it, Encoding::Base64Gzip) {
        return Ok(inner);
    }
    let inflated = gzip::inflate(&bytes(it)?).map_err(|error| match error {
        InflateError::Damaged(_) => it.invalid("the data is not gzip"),
        InflateError::TooLarge => Stop::over_limit(&error.to_string(), it.span),
    })?;
    utf8(it, &inflated)
}

fn textdecodebase64(it: &Arguments<'_>) -> Eval<Value> {
    let wide = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes(it)?.as_chunks().0.iter().copied().map(unit).collect();
        it.give_str(&String::from_utf16(&units).map_err(|_| it.invalid("the data is not UTF-16"))?)
    };
    match it.str(1)?.to_ascii_uppercase().as_str() {
        "UTF-8" => base64decode(it),
        "UTF-16LE" => wide(u16::from_le_bytes),
        "UTF-16BE" => wide(u16::from_be_bytes),
        _ => Err(it.unsupported()),
    }
}

fn urldecode(it: &Arguments<'_>) -> Eval<Value> {
    utf8(it, &percent_encoding::percent_decode_str(&it.str(0)?.replace('+', " ")).collect::<Vec<_>>())
}

fn csvdecode(it: &Arguments<'_>) -> Eval<Value> {
    let text = it.str(0)?;
    let mut records = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records();
    let malformed = || it.invalid("the string is not CSV with a header and rows of one length");
    let header = records.next().and_then(Result::ok).ok_or_else(malformed)?;
    let row = |record: csv::Result<csv::StringRecord>| {
        let record = record.map_err(|_| malformed())?;
        let cells =
            header.iter().zip(&record).map(|(name, cell)| Entry::new(name, it.span, Value::string(cell, it.span)));
        Ok(Value::object(ObjectKind::Object, cells.collect(), it.span))
    };
    it.give_list(records.map(row).collect::<Eval<_>>()?)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DataNotation {
    Json,
    Yaml,
}

pub fn json(text: &Value) -> Eval<Value> {
    document(&Arguments::new("jsondecode", std::slice::from_ref(text), text.span()), DataNotation::Json)
}

fn document(it: &Arguments<'_>, notation: DataNotation) -> Eval<Value> {
    let value = it.get(0)?.require_scalar()?;
    // An unknown could be any stretch of the document, and not only a string.
    if value.as_symbol().is_some() || holds_unknown(value) {
        value.require_known()?;
    }
    let script = Script::of(&without_bom(value.require_text()?), value.span());
    let source = Source::new(Base::Tree, "", script.text());
    let parsed = match notation {
        DataNotation::Json => syntax::parse_json(&source),
        DataNotation::Yaml => document::single_document(&source.whole()),
    };
    let repeats_a_key = || matches!(document::try_documents(&source.whole()), Err(YamlError::RepeatedKey(_)));
    match parsed {
        Ok(node) => Ok(from_node(&node, &script)),
        _ if !value.is_known() => value.require_known().cloned(),
        // Terraform takes the last of two equal keys, and the YAML reader takes neither.
        _ if notation == DataNotation::Yaml && repeats_a_key() => Err(it.unsupported()),
        _ => Err(it.invalid("the string does not parse")),
    }
}

fn without_bom(text: Builder) -> Builder {
    if !text.as_str().starts_with(BOM) {
        return text;
    }
    let mut rest = Builder::default();
    rest.push_slice(&text, BOM.len()..text.len());
    rest
}

impl Value {
    /// Text that is written at `span`, such as a whole file.
    pub fn of_text(span: &Span) -> Self {
        Self::string(span.text(), span)
    }

    /// Each YAML document in this text, with the text's symbols inside.
    pub fn documents(&self) -> Result<Vec<Self>> {
        let script = self.script();
        let nodes = document::documents(&Source::new(Base::Tree, self.span().source().path(), script.text()).whole())?;
        Ok(nodes.iter().map(|node| from_node(node, &script)).collect())
    }
}

fn from_node(node: &Node, script: &Script) -> Value {
    let span = script.span(node.span.range());
    match &node.value {
        document::NodeValue::List(items) => {
            Value::list(ListKind::Tuple, items.iter().map(|item| from_node(item, script)).collect(), &span)
        }
        document::NodeValue::Map(entries) => {
            let entry = |entry: &document::MapEntry| {
                let place = script.span(entry.key_span.range());
                let is_quoted = entry.key_span.text().starts_with(['"', '\'']);
                let key = typed(&Scalar { text: entry.key.clone(), quoted: is_quoted })
                    .filter(|key| !matches!(key, Kind::Null));
                let key = key.map_or_else(|| script.restore(&entry.key, &place), |key| Value::new(key, &place));
                Entry::keyed(
                    &key.marked_if(script.is_sensitive(entry.key_span.range())),
                    &place,
                    from_node(&entry.node, script),
                )
            };
            Value::object(ObjectKind::Object, entries.iter().map(entry).collect(), &span)
        }
        document::NodeValue::Scalar(scalar) => {
            let value = match typed(scalar) {
                Some(kind) => Value::new(kind, &span),
                None if !scalar.quoted && long_numbers::is_too_long(&scalar.text) => {
                    long_numbers::kept(&scalar.text, &span)
                }
                None => script.restore(&scalar.text, &span),
            };
            value.marked_if(script.is_sensitive(node.span.range()))
        }
    }
}

fn typed(scalar: &Scalar) -> Option<Kind> {
    if long_numbers::is_too_long(&scalar.text) {
        return None;
    }
    // Unlike most readers of YAML, Terraform takes `0644` for a decimal number.
    let number = || scalar.as_f64().or_else(|| scalar.as_i64().map(|whole| whole as f64)).map(Kind::Number);
    let time = || timestamp(scalar).map(|time| Kind::String(Text::literal(&time)));
    if scalar.is_null() { Some(Kind::Null) } else { scalar.as_bool().map(Kind::Bool).or_else(number).or_else(time) }
}

/// Terraform rewrites a date or a time in YAML as RFC 3339, to the second.
fn timestamp(scalar: &Scalar) -> Option<String> {
    static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"[Tt ]([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})(?:\.[0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})?";
        built_in::regex(&format!("^([0-9]{{4}})-([0-9]{{1,2}})-([0-9]{{1,2}})(?:{time})?$"))
    });
    let text = Some(&scalar.text).filter(|text| !scalar.quoted && text.as_bytes().get(4) == Some(&b'-'))?;
    let found = TIMESTAMP.captures(text)?;
    let [year, month, day, hour, minute, second] =
        [1, 2, 3, 4, 5, 6].map(|at| found.get(at).map_or("", |it| it.as_str()));
    let zone = found.get(7).map_or("Z", |zone| zone.as_str());
    Some(format!("{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute:0>2}:{second:0>2}{zone}"))
}
