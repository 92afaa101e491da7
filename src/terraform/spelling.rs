//! Values in Terraform's own notation, with each sensitive part in the form that is safe to store.

use std::collections::HashMap;

use indexmap::IndexSet;
use itertools::Itertools;

use super::collection::Object;
use super::text::Builder;
use super::{AttributeStep, Kind, Reason, Symbol, Value};
use crate::secrets;

/// The origin of a secret that was worked out from another, or marked by the module itself.
const DERIVED: &str = "sensitive";

/// How the names of attributes end that are strings, and hold nothing to escape.
const PLAIN_WORDS: [&str; 10] =
    ["address", "arn", "endpoint", "id", "ip", "name", "partition", "region", "suffix", "url"];

/// Where each secret came from, such as `var.token`, by its text.
#[derive(Debug, Default)]
pub struct SecretOrigins(HashMap<String, String>);

impl SecretOrigins {
    pub(super) fn note(&mut self, value: &Value, origin: &str) {
        match value.kind() {
            Kind::List(list) => {
                for item in list.items() {
                    self.note(item, origin);
                }
            }
            Kind::Object(object) => {
                for entry in object.entries() {
                    self.note(&entry.value, origin);
                }
            }
            _ => {
                if let Some(text) = value.to_str() {
                    self.0.entry(text.into_owned()).or_insert_with(|| origin.to_owned());
                }
            }
        }
    }

    /// For a collection, that of its first value.
    pub(super) fn of(&self, value: &Value) -> Option<&str> {
        match value.kind() {
            Kind::List(list) => list.items().iter().find_map(|item| self.of(item)),
            Kind::Object(object) => object.entries().iter().find_map(|entry| self.of(&entry.value)),
            _ => self.of_text(&value.to_str()?),
        }
    }

    pub(super) fn of_text(&self, text: &str) -> Option<&str> {
        self.0.get(text).map(String::as_str)
    }
}

/// What a string is written into, which decides what must be escaped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// Nothing: it is as a provider gets it.
    Raw,
    /// A template, where a `${` that is only text reads `$${`.
    Template,
    /// A template that is a JSON document, whose strings a reference such as `a["b"]` must not end.
    Json,
    /// A template between quotes. Line breaks stay, so that a script still reads as lines.
    Quotes,
}

/// Spells values, and notes what they refer to.
pub(super) struct Speller<'a> {
    origins: &'a SecretOrigins,
    /// The references so far, and the reasons why anything else was unknown.
    pub sources: IndexSet<Symbol>,
    pub has_written_text: bool,
}

impl<'a> Speller<'a> {
    pub fn new(origins: &'a SecretOrigins) -> Self {
        Self { origins, sources: IndexSet::new(), has_written_text: false }
    }

    pub fn expression(&mut self, value: &Value) -> String {
        if value.is_marked() {
            return self.secret(value);
        }
        match value.kind() {
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => value.to_string(),
            Kind::Symbol(symbol) => self.symbol(symbol),
            Kind::String(text) => match text.encoded() {
                Some((encoding, inner)) => format!("{}({})", encoding.function(), self.expression(inner)),
                None => format!("\"{}\"", self.text(value, Quoting::Quotes)),
            },
            Kind::List(list) => {
                let items = list.items().iter().map(|item| self.expression(item)).join(", ");
                // A loop over a set has other keys than one over a list.
                if value.is_set() { format!("toset([{items}])") } else { format!("[{items}]") }
            }
            Kind::Object(object) => self.object(object),
        }
    }

    /// Like [`Self::expression`], in parentheses if an operator could split it.
    pub fn operand(&mut self, value: &Value) -> String {
        let text = self.expression(value);
        if value.formula().is_some_and(|formula| !formula.is_term) { format!("({text})") } else { text }
    }

    /// The whole value as a secret.
    pub fn secret(&mut self, value: &Value) -> String {
        let plain = value.marked(false);
        let text = match plain.to_str() {
            Some(text) => text.into_owned(),
            None => self.expression(&plain),
        };
        stored(&text, self.origins.of(value))
    }

    /// A string, or anything that can stand in one, with `${…}` around each open part.
    pub fn text(&mut self, value: &Value, setting: Quoting) -> String {
        if value.is_marked() {
            return self.secret(value);
        }
        if !value.is_sensitive()
            && let Some(known) = value.to_str()
        {
            return self.literal(&known, setting);
        }
        let (built, mut text) = (Builder::of(value), String::new());
        let stretches = built.runs().chunk_by(|(_, run)| (run.tag.hole.is_some(), run.tag.sensitive));
        for ((is_open, is_sensitive), runs) in &stretches {
            if is_open {
                for (_, run) in runs {
                    let Some(hole) = run.tag.hole.as_deref() else { continue };
                    let hole = hole.clone().marked_if(is_sensitive && !hole.is_sensitive());
                    self.write_hole(&hole, run.tag.is_escaped, setting, &mut text);
                }
                continue;
            }
            let known: String = runs.map(|(range, _)| &built[range]).collect();
            text += &if is_sensitive {
                stored(&known, self.origins.of_text(&known))
            } else {
                self.literal(&known, setting)
            };
        }
        text
    }

    fn write_hole(&mut self, hole: &Value, is_escaped: bool, setting: Quoting, text: &mut String) {
        // Otherwise this would read as an escaped `${`.
        if setting != Quoting::Raw && text.ends_with('$') {
            text.pop();
            text.push_str(if setting == Quoting::Json { r#"${\"$\"}"# } else { r#"${"$"}"# });
        }
        let mut expression = self.expression(hole);
        if setting == Quoting::Json {
            // Written into JSON by hand, a value is no number or list, and a quote in it breaks the document.
            if !is_escaped && !is_plain_word(hole) {
                expression = format!("unescaped({expression})");
            }
            let quoted = serde_json::Value::from(expression).to_string();
            expression = quoted[1..quoted.len() - 1].to_owned();
        }
        *text += &format!("${{{expression}}}");
    }

    fn literal(&mut self, text: &str, setting: Quoting) -> String {
        self.has_written_text |= !text.is_empty();
        match setting {
            Quoting::Raw => text.to_owned(),
            Quoting::Template | Quoting::Json => text.replace("${", "$${"),
            Quoting::Quotes => portable_line_ends(text).replace('\\', r"\\").replace('"', "\\\"").replace("${", "$${"),
        }
    }

    fn object(&mut self, object: &Object) -> String {
        // A nested block, which the provider fills in. What is set in it is shown with its resource.
        if let Some(block) = object.rest() {
            return self.expression(block);
        }
        let entries = object.entries().iter().map(|entry| {
            let key = entry.key();
            let name = match key.as_str() {
                Some(name) if is_name(name) && !key.is_sensitive() => name.to_owned(),
                _ => format!("\"{}\"", self.text(&key, Quoting::Quotes)),
            };
            format!("{name} = {}", self.expression(&entry.value))
        });
        format!("{{{}}}", entries.collect_vec().join(", "))
    }

    fn symbol(&mut self, symbol: &Symbol) -> String {
        match symbol.root() {
            Ok(reference) => drop(self.sources.insert(Symbol::Reference(reference.clone()))),
            Err(unknown) => match unknown.formula() {
                Some(formula) => {
                    self.sources.extend(formula.sources.iter().cloned());
                    self.has_written_text |= formula.holds_text;
                }
                None if matches!(unknown.reason(), Reason::Invalid(_)) => return "error".to_owned(),
                None => drop(self.sources.insert(symbol.clone())),
            },
        }
        symbol.to_string()
    }
}

fn is_plain_word(open: &Value) -> bool {
    let Some(AttributeStep::Name(name)) = open.as_reference().and_then(|it| it.path.last()) else { return false };
    name.rsplit('_').next().is_some_and(|last| PLAIN_WORDS.contains(&last))
}

fn stored(secret: &str, origin: Option<&str>) -> String {
    secrets::stored(&portable_line_ends(secret), origin.unwrap_or(DERIVED))
}

/// Git may check a template out with either line end, so CRLF reads as LF. A script cannot start with CRLF after the
/// name of its interpreter, so there it stays.
pub(super) fn portable_line_ends(text: &str) -> String {
    let breaks_a_script = text.split('\n').any(|line| line.starts_with("#!") && line.ends_with('\r'));
    if breaks_a_script { text.to_owned() } else { text.replace("\r\n", "\n").replace(super::text::BOM, "") }
}

/// Whether it can be written without quotes, as a key or after a dot.
pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}
