//! Values as JSON that is safe to store: what is open is a string with `${…}` in it, and nothing sensitive is kept.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};
use sha2::{Digest, Sha256};

use super::formula::Operation;
use super::text::{Builder, Encoding, exact_bytes};
use super::{Address, Kind, Mode, Reason, Symbol, Unknown, Value};
use crate::secrets::HIDDEN;

/// How the golden of a module starts, by which `diff` knows one.
pub const EVALUATION_HEADER: &str = "# Evaluated by goldpath.";

/// Arguments that providers mark as sensitive, by how their names end. Goldens depend on this list,
/// so it is kept apart from the guesses with which reports hide text.
const SENSITIVE_ENDINGS: [&str; 12] = [
    "password",
    "passphrase",
    "private_key",
    "private_key_pem",
    "secret_key",
    "secret_access_key",
    "client_secret",
    "secret_string",
    "secret_binary",
    "auth_token",
    "preshared_key",
    "_wo",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    /// As Terraform hands them to a provider.
    Exact,
    /// JSON and base64 are opened, under a key that names the encoder.
    Unfolded,
}

/// Exports values, and notes what is open in them.
pub struct Exporter {
    strings: Strings,
    /// The attributes that were needed from each data source.
    pub open_data: BTreeMap<Address, BTreeSet<String>>,
    /// The variables, modules, files and functions that left something unknown, by name.
    pub other_open: BTreeMap<String, Unknown>,
}

impl Exporter {
    pub fn new(strings: Strings) -> Self {
        Self { strings, open_data: BTreeMap::new(), other_open: BTreeMap::new() }
    }

    /// The arguments of a block. One that is null is not set, so it is left out.
    pub fn arguments(&mut self, body: &Value) -> Json {
        let mut exported = self.value(body);
        drop_nulls(&mut exported);
        exported
    }

    pub fn value(&mut self, value: &Value) -> Json {
        match value.kind() {
            _ if value.is_marked() => HIDDEN.into(),
            Kind::Null => Json::Null,
            Kind::Bool(flag) => (*flag).into(),
            Kind::Number(number) => value.as_i64().map_or_else(|| (*number).into(), Json::from),
            Kind::String(_) if self.strings == Strings::Unfolded => self.unfolded(value),
            Kind::String(_) | Kind::Symbol(_) => self.text(value, str::to_owned).into(),
            Kind::List(list) => list.items().iter().map(|item| self.value(item)).collect(),
            Kind::Object(object) => {
                let mut entries = Map::new();
                for entry in object.entries() {
                    let key = self.text(&entry.key(), str::to_owned);
                    // Sensitive keys all read alike.
                    let key = if entries.contains_key(&key) { format!("{key} ({})", entries.len()) } else { key };
                    entries.insert(key, self.named(&entry.name, &entry.value));
                }
                if let Some(more) = object.rest().filter(|rest| rest.as_unknown().is_some()) {
                    entries.insert("...".to_owned(), self.value(more));
                }
                entries.extend(object.may_exist().map(|why| ("for_each".to_owned(), self.unknown(why))));
                entries.into()
            }
        }
    }

    /// Like [`Self::value`], for a value that is hidden unless it only names another.
    pub fn sensitive(&mut self, value: &Value) -> Json {
        if value.is_null() || value.as_reference().is_some() { self.value(value) } else { HIDDEN.into() }
    }

    pub fn unknown(&mut self, why: &Unknown) -> Json {
        format!("${{{}}}", self.symbol(&Symbol::Unknown(why.clone()))).into()
    }

    fn named(&mut self, name: &str, value: &Value) -> Json {
        let Kind::String(text) = value.kind() else { return self.value(value) };
        if SENSITIVE_ENDINGS.iter().any(|ending| name.ends_with(ending)) && value.as_str() != Some("") {
            return HIDDEN.into();
        }
        // User-data is the same whether the module encodes it or is given it encoded.
        let is_plain = text.encoded().is_none() && !value.is_sensitive();
        let given =
            value.as_str().filter(|_| is_plain && self.strings == Strings::Unfolded && name.starts_with("user_data"));
        match given.and_then(|text| String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()) {
            Some(script) if !script.is_empty() => {
                json!({ "base64encode": self.value(&Value::string(&script, value.span())) })
            }
            _ => self.value(value),
        }
    }

    fn unfolded(&mut self, value: &Value) -> Json {
        if let Kind::String(text) = value.kind()
            && let Some((encoding, inner)) = text.encoded()
        {
            let binary = exact_bytes(inner).filter(|bytes| str::from_utf8(bytes).is_err() && !inner.is_sensitive());
            let digest = binary.map(|bytes| json!({ "sha256": hex::encode(Sha256::digest(bytes)) }));
            return json!({ encoder(encoding): digest.unwrap_or_else(|| self.value(inner)) });
        }
        // Git may check a template out with either line end.
        let text = self.text(value, str::to_owned).replace("\r\n", "\n");
        if !text.trim_start().starts_with(['{', '[']) {
            return text.into();
        }
        // A reference with a key in quotes must not end the JSON string that it stands in.
        let escaped = self.text(value, |open| open.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        serde_json::from_str::<Json>(&escaped)
            .map_or_else(|_| text.into(), |document| json!({ "jsonencode": document }))
    }

    /// Each `${…}` goes through `escape`.
    fn text(&mut self, value: &Value, escape: fn(&str) -> String) -> String {
        if let Some(known) = value.to_str().filter(|_| !value.is_sensitive()) {
            return known.into_owned();
        }
        let (built, mut text) = (Builder::of(value), String::new());
        for (range, run) in built.runs() {
            match &run.tag.hole {
                // Base64 with a secret somewhere inside is still shown, since `expression` hides that part.
                Some(hole) if !value.is_marked() => text += &escape(&format!("${{{}}}", self.expression(hole))),
                _ if run.tag.sensitive => text += if text.ends_with(HIDDEN) { "" } else { HIDDEN },
                _ => text += &built[range],
            }
        }
        text
    }

    /// The value in Terraform's own notation.
    fn expression(&mut self, value: &Value) -> String {
        match value.kind() {
            _ if value.is_marked() => HIDDEN.to_owned(),
            Kind::Symbol(symbol) => self.symbol(symbol),
            Kind::String(text) => match text.encoded() {
                Some((encoding, inner)) => format!("{}({})", encoder(encoding), self.expression(inner)),
                None => format!("\"{}\"", self.text(value, str::to_owned)),
            },
            Kind::List(list) => format!("[{}]", list.items().iter().map(|item| self.expression(item)).join(", ")),
            Kind::Object(object) => {
                let item = |it: &super::collection::Entry| {
                    format!("{} = {}", self.expression(&it.key()), self.expression(&it.value))
                };
                format!("{{{}}}", object.entries().iter().map(item).join(", "))
            }
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => value.to_string(),
        }
    }

    fn symbol(&mut self, symbol: &Symbol) -> String {
        self.note_open(symbol);
        let Symbol::Unknown(unknown) = symbol else { return symbol.to_string() };
        let Some(formula) = unknown.formula() else { return symbol.to_string() };
        let spell = |operand: &Value| match (self.expression(operand), operand.as_unknown()) {
            (reason, Some(unknown)) if unknown.formula().is_none() => format!("({reason})"),
            (text, _) => text,
        };
        let operands = formula.operands.iter().map(spell).collect_vec();
        match (&formula.operation, operands.as_slice()) {
            (Operation::Call(name), _) => format!("{name}({})", operands.join(", ")),
            (Operation::Binary(operator), _) => format!("({})", operands.join(&format!(" {} ", operator.spelling()))),
            (Operation::Conditional, [test, yes, no]) => format!("({test} ? {yes} : {no})"),
            (Operation::Index, [collection, key]) => format!("{collection}[{key}]"),
            (Operation::Not | Operation::Conditional | Operation::Index, _) => format!("!{}", operands.concat()),
        }
    }

    fn note_open(&mut self, symbol: &Symbol) {
        let reference = match symbol.root() {
            Ok(reference) => reference,
            Err(unknown) => {
                let name = match unknown.reason() {
                    Reason::AfterApply(reference) => return self.note_open(&Symbol::Reference(reference.clone())),
                    Reason::UnsetVariable(name) => format!("var.{name}"),
                    Reason::MissingModule { address, .. } => address.clone(),
                    Reason::File { path, .. } => path.clone(),
                    _ => return,
                };
                return drop(self.other_open.insert(name, unknown.clone()));
            }
        };
        if reference.address.mode() == Mode::Data {
            let attributes = self.open_data.entry(reference.address.clone()).or_default();
            attributes.extend(Some(reference.attribute().to_owned()).filter(|name| !name.is_empty()));
        }
    }
}

fn encoder(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::Base64 => "base64encode",
        Encoding::Base64Gzip => "base64gzip",
    }
}

/// A null inside an unfolded document is part of its text, and stays.
fn drop_nulls(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(drop_nulls),
        Json::Object(entries) if !entries.contains_key("jsonencode") => {
            entries.retain(|_, value| !value.is_null());
            entries.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
