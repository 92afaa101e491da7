//! A record's attributes, with the marks that plans and state keep apart from them.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::secrets::{is_secret_argument, is_secret_name};
use crate::terraform::text::Encoding;

#[derive(Clone, PartialEq)]
pub enum Data {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    /// The text that was found inside base64.
    Encoded(Encoding, String),
    List(Vec<Data>),
    Map(BTreeMap<String, Data>),
    /// A sensitive number or text. A sensitive collection is marked item by item.
    Secret(Box<Data>),
    Open(Absence),
}

/// Why the file has no value.
#[derive(Clone, PartialEq)]
pub enum Absence {
    AfterApply,
    /// Known only after apply, but written as this attribute of this instance.
    Reference {
        address: String,
        attribute: String,
    },
    Hashed,
    OlderVersion,
    Unreadable,
}

impl Data {
    pub fn of(json: Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => number.as_f64().map_or(Self::Open(Absence::Unreadable), Self::Number),
            Json::String(text) => Self::Text(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::of).collect()),
            Json::Object(entries) => Self::Map(entries.into_iter().map(|(name, it)| (name, Self::of(it))).collect()),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        if let Self::Map(entries) = self { entries.get(name) } else { None }
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Self> {
        if let Self::Map(entries) = self { entries.get_mut(name) } else { None }
    }

    pub fn set(&mut self, name: &str, value: Self) {
        if let Self::Map(entries) = self {
            entries.insert(name.to_owned(), value);
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Self> {
        if let Self::Map(entries) = self { entries.remove(name) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Secret(inner) => inner.as_str(),
            _ => None,
        }
    }

    /// The attribute `name`, if it is text and not empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    /// Any known scalar, as Terraform converts it to a string.
    pub fn spelling(&self) -> Option<String> {
        match self {
            Self::Bool(flag) => Some(flag.to_string()),
            Self::Number(number) => Some(number.to_string()),
            Self::Secret(inner) => inner.spelling(),
            _ => self.as_str().map(str::to_owned),
        }
    }

    pub fn items(&self, name: &str) -> &[Self] {
        if let Some(Self::List(items)) = self.get(name) { items } else { &[] }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&String, &Self)> {
        (if let Self::Map(entries) = self { Some(entries) } else { None }).into_iter().flatten()
    }

    fn parts(&self) -> impl Iterator<Item = &Self> {
        let items = if let Self::List(items) = self { items.as_slice() } else { &[] };
        items.iter().chain(self.entries().map(|(_, value)| value))
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Open(_)) && self.parts().all(Self::is_known)
    }

    /// Adds each sensitive word. A longer text is mostly a script around such a word, and is never shown whole.
    pub fn collect_secrets(&self, secrets: &mut Vec<String>) {
        match self {
            Self::Secret(inner) => secrets.extend(inner.spelling().filter(|text| !text.trim().contains('\n'))),
            _ => {
                for part in self.parts() {
                    part.collect_secrets(secrets);
                }
            }
        }
    }

    /// Takes out null, `""`, `[]` and `{}`, which are how providers store an attribute that is not set.
    pub fn prune(&mut self) {
        let is_set = |data: &mut Self| {
            data.prune();
            match &*data {
                Self::Null => false,
                Self::List(_) | Self::Map(_) => data.parts().next().is_some(),
                _ => data.as_str() != Some(""),
            }
        };
        match self {
            Self::List(items) => items.retain_mut(is_set),
            // A tag with no value still counts.
            Self::Map(entries) => entries.retain(|name, value| match name.as_str() {
                "tags" | "tags_all" if matches!(value, Self::Map(_)) => value.parts().next().is_some(),
                _ => is_set(value),
            }),
            _ => {}
        }
    }

    pub fn conceal(&mut self) {
        match self {
            Self::Number(_) | Self::Text(_) | Self::Encoded(..) => {
                *self = Self::Secret(Box::new(std::mem::replace(self, Self::Null)));
            }
            Self::List(items) => items.iter_mut().for_each(Self::conceal),
            Self::Map(entries) => entries.values_mut().for_each(Self::conceal),
            _ => {}
        }
    }

    /// `marks` is a copy of the record's shape with `true` in it, or in a `.tfstate` file a list of paths.
    pub fn mark_sensitive(&mut self, marks: &Json) {
        match marks {
            Json::Array(paths) => {
                for path in paths.iter().filter_map(Json::as_array) {
                    self.conceal_at(path);
                }
            }
            _ => self.at_marks(marks, &Self::conceal),
        }
    }

    /// Where the path cannot be followed, all that lies below is taken to be sensitive.
    fn conceal_at(&mut self, path: &[Json]) {
        let Some((step, rest)) = path.split_first() else { return self.conceal() };
        // An attribute that may have any type is stored with it, and paths leave that wrapper out.
        if self.entries().map(|(name, _)| name).eq(["type", "value"]) && step["value"] != "value" {
            if let Some(inner) = self.get_mut("value") {
                inner.conceal_at(path);
            }
            return;
        }
        let key = step["value"].get("value").unwrap_or(&step["value"]);
        let inner = match (&mut *self, key) {
            (Self::Map(entries), Json::String(name)) if !entries.contains_key(name) => return,
            (Self::Map(entries), Json::String(name)) => entries.get_mut(name),
            (Self::List(items), Json::Number(index)) => index.as_u64().and_then(|it| items.get_mut(it as usize)),
            _ => None,
        };
        match inner {
            Some(inner) => inner.conceal_at(rest),
            None => self.conceal(),
        }
    }

    pub fn mark_secret_names(&mut self, kind: &str) {
        let is_secure_parameter = self.text("type") == Some("SecureString");
        let is_parameter = is_secure_parameter || kind == "aws_ssm_parameter";
        match self {
            Self::List(items) => {
                for item in items.iter_mut() {
                    item.mark_secret_names("");
                }
            }
            Self::Map(entries) => {
                for (name, value) in entries {
                    let is_secret = || {
                        if is_parameter && name == "value" {
                            return is_secure_parameter;
                        }
                        is_secret_name(name) || is_secret_argument(kind, name)
                    };
                    match value {
                        Self::Text(text) if !text.is_empty() && is_secret() => value.conceal(),
                        _ => value.mark_secret_names(""),
                    }
                }
            }
            _ => {}
        }
    }

    pub fn mark_unknown(&mut self, marks: &Json) {
        self.at_marks(marks, &|data| *data = Self::Open(Absence::AfterApply));
    }

    /// Calls `mark` wherever `marks` has `true`. A plan leaves unknown attributes out, so those are added.
    fn at_marks(&mut self, marks: &Json, mark: &dyn Fn(&mut Self)) {
        match (&mut *self, marks) {
            (_, Json::Bool(true)) => mark(self),
            (Self::List(items), Json::Array(marks)) => {
                for (item, marks) in items.iter_mut().zip(marks) {
                    item.at_marks(marks, mark);
                }
            }
            (Self::Map(entries), Json::Object(marks)) => {
                for (name, marks) in marks {
                    match entries.get_mut(name) {
                        Some(value) => value.at_marks(marks, mark),
                        None if *marks == true => mark(entries.entry(name.clone()).or_insert(Self::Null)),
                        None => {}
                    }
                }
            }
            _ => {}
        }
    }
}
