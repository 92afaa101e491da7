//! The sensitive values that an evaluation has met, which no message or report may show.

use std::collections::{BTreeSet, HashSet};

use crate::terraform::spelling::SecretOrigins;
use crate::terraform::text::{Builder, HOLE};
use crate::terraform::{Kind, Value};

#[derive(Default)]
pub(super) struct Secrets {
    pub texts: BTreeSet<String>,
    pub origins: SecretOrigins,
    /// Those that are taken for secrets by the name of their attribute.
    pub guessed: HashSet<String>,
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
