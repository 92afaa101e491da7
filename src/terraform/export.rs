//! Values as JSON: what is open is a string with `${…}` in it, and nothing that Terraform marks as sensitive is kept.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexSet;
use serde_json::{Map, Value as Json, json};
use sha2::{Digest, Sha256};

use super::collection::Object;
use super::spelling::{Quoting, Speller, portable_line_ends};
use super::text::exact_bytes;
use super::{Configuration, Kind, Symbol, Unknown, Value};

/// How the golden of a module starts, by which `diff` knows one.
pub const EVALUATION_HEADER: &str = "# Evaluated by goldpath.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StringExport {
    /// As Terraform hands them to a provider.
    Exact,
    /// As templates. JSON and base64 are opened, under a key that names the encoder.
    Unfolded,
}

/// Exports the values of one configuration, and notes what they refer to.
pub struct Exporter<'a> {
    strings: StringExport,
    speller: Speller<'a>,
}

impl<'a> Exporter<'a> {
    pub fn new(configuration: &'a Configuration, strings: StringExport) -> Self {
        Self { strings, speller: Speller::new(&configuration.secret_origins) }
    }

    /// The references in what was exported since this was last called, and the reasons why anything else was unknown.
    pub fn take_sources(&mut self) -> IndexSet<Symbol> {
        std::mem::take(&mut self.speller.sources)
    }

    pub fn value(&mut self, value: &Value) -> Json {
        match value.kind() {
            _ if value.is_marked() => self.speller.secret(value).into(),
            Kind::Null => Json::Null,
            Kind::Bool(flag) => (*flag).into(),
            Kind::Number(number) => value.as_i64().map_or_else(|| (*number).into(), Json::from),
            Kind::String(_) if self.strings == StringExport::Unfolded => self.unfolded(value),
            Kind::String(_) | Kind::Symbol(_) => self.text(value).into(),
            Kind::List(list) => list.items().iter().map(|item| self.value(item)).collect(),
            Kind::Object(object) => self.object(object),
        }
    }

    /// Like [`Self::value`], for a value of which only the references may be shown.
    pub fn sensitive(&mut self, value: &Value) -> Json {
        self.value(&value.marked_in_parts())
    }

    pub fn unknown(&mut self, why: &Unknown) -> Json {
        self.value(&Value::unknown(why.clone(), why.span()))
    }

    fn object(&mut self, object: &Object) -> Json {
        let mut entries = Map::new();
        for entry in object.entries() {
            // An argument that is null is not set. In a value, null may mean something of its own.
            if object.is_block() && entry.value.is_null() {
                continue;
            }
            let mut key = self.text(&entry.key());
            // Two sensitive keys may read alike.
            while entries.contains_key(&key) {
                key.push('+');
            }
            entries.insert(key, self.named(&entry.name, &entry.value));
        }
        if let Some(rest) = object.rest() {
            entries.insert("...".to_owned(), self.value(rest));
        }
        if let Some(repetition) = object.may_exist() {
            entries.insert("dynamic".to_owned(), self.unknown(repetition));
        }
        entries.into()
    }

    /// User-data is the same whether the module encodes it or is given it encoded.
    fn named(&mut self, name: &str, value: &Value) -> Json {
        if name.starts_with("user_data")
            && self.strings == StringExport::Unfolded
            && !value.is_encoded()
            && !value.is_sensitive()
            && let Some(Ok(bytes)) = value.as_str().map(|text| BASE64_STANDARD.decode(text))
            && let Ok(script) = String::from_utf8(bytes)
            && !script.is_empty()
        {
            return json!({ "base64encode": self.value(&Value::string(&script, value.span())) });
        }
        self.value(value)
    }

    fn unfolded(&mut self, value: &Value) -> Json {
        if let Kind::String(text) = value.kind()
            && let Some((encoding, inner)) = text.encoded()
        {
            let binary = exact_bytes(inner).filter(|bytes| str::from_utf8(bytes).is_err() && !inner.is_sensitive());
            let digest = binary.map(|bytes| json!({ "sha256": hex::encode(Sha256::digest(bytes)) }));
            return json!({ encoding.function(): digest.unwrap_or_else(|| self.value(inner)) });
        }
        let text = portable_line_ends(&self.text(value));
        if text.trim_start().starts_with(['{', '['])
            && let Ok(document) = serde_json::from_str::<Json>(&self.speller.text(value, Quoting::Json))
        {
            return json!({ "jsonencode": document });
        }
        text.into()
    }

    fn text(&mut self, value: &Value) -> String {
        self.speller.text(value, if self.strings == StringExport::Exact { Quoting::Raw } else { Quoting::Template })
    }
}
