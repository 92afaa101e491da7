//! The sensitive values that an evaluation has met, which no message or report may show.

use std::collections::{BTreeSet, HashSet};

use super::{Cell, Evaluator};
use crate::secrets::{Secrecy, is_secret_name};
use crate::terraform::module::Class;
use crate::terraform::spelling::SecretOrigins;
use crate::terraform::text::{Builder, HOLE};
use crate::terraform::{Kind, Reference, Value, long_numbers};

#[derive(Default)]
pub(super) struct Secrets {
    pub texts: BTreeSet<String>,
    pub origins: SecretOrigins,
    /// Those that are taken for secrets by the name of their attribute.
    pub guessed: HashSet<String>,
    /// The attributes that `nonsensitive` was given. A reference carries no mark that it could take off.
    pub unmarked: HashSet<Reference>,
}

impl Secrets {
    /// Notes every string and number in `value`, as it reads and as it was written.
    pub fn note(&mut self, value: &Value) {
        /// The text between two unknown parts is often ordinary, such as `https://`.
        const SHORTEST_PART: usize = 8;
        match value.kind() {
            Kind::List(_) => {
                for item in value.items() {
                    self.note(item);
                }
            }
            Kind::Object(_) => {
                for entry in value.entries() {
                    self.note(&entry.value);
                }
            }
            Kind::String(_) | Kind::Number(_) => {
                let (text, written) = (Builder::of(value), value.span().text());
                let is_whole = !text.as_str().contains(HOLE);
                let lines = text.as_str().split(['\n', HOLE]).map(str::trim);
                self.texts.extend(lines.filter(|it| is_whole || it.len() >= SHORTEST_PART).map(str::to_owned));
                if written.starts_with('"') && !written.contains("${") {
                    self.texts.insert(written.trim_matches('"').to_owned());
                }
            }
            Kind::Symbol(_) if long_numbers::is_too_long(value.span().text().trim_matches('"')) => {
                self.texts.insert(value.span().text().trim_matches('"').to_owned());
            }
            Kind::Null | Kind::Bool(_) | Kind::Symbol(_) => {}
        }
    }

    pub fn note_sensitive_parts(&mut self, value: &Value) {
        match value.kind() {
            _ if !value.is_sensitive() => {}
            Kind::List(_) => {
                for item in value.items() {
                    self.note_sensitive_parts(item);
                }
            }
            Kind::Object(_) => {
                for entry in value.entries() {
                    self.note_sensitive_parts(&entry.value);
                }
            }
            _ => self.note(value),
        }
    }

    pub fn mark(&mut self, value: &Value) -> Value {
        self.note(value);
        value.marked(true)
    }
}

impl Evaluator<'_> {
    /// The values of variables and locals whose names say that they are secrets. They are not marked, since Terraform
    /// allows more with them than with a sensitive value.
    pub(super) fn named_secrets(&self) -> Vec<String> {
        let mut found = BTreeSet::new();
        for scope in &self.scopes {
            for (declaration, cell) in scope.module.declarations.iter().zip(&scope.cells) {
                let (Class::Variable | Class::Local, Cell::Done(value)) = (declaration.class, cell) else { continue };
                // Any other collection may be repeated for each instance of its module.
                let is_input = scope.caller.is_none() && declaration.class == Class::Variable;
                if is_input || matches!(value.kind(), Kind::String(_)) {
                    note_named(&declaration.name, value, &mut found);
                }
            }
        }
        found.into_iter().collect()
    }
}

fn note_named(name: &str, value: &Value, found: &mut BTreeSet<String>) {
    match value.kind() {
        Kind::List(list) => {
            for item in list.items() {
                note_named(name, item, found);
            }
        }
        Kind::Object(object) => {
            for entry in object.entries() {
                note_named(&entry.name, &entry.value, found);
            }
        }
        Kind::String(_) if is_secret_name(name) => {
            found.extend(value.as_str().filter(|text| Secrecy::Always.covers(text)).map(str::to_owned));
        }
        _ => {}
    }
}
