//! Where a value sits inside a file.

use std::fmt;

use crate::secrets::{KeyContext, Secrecy};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathStep {
    /// A Terraform object: `aws_route.main`, `data.aws_ami.ubuntu`, `output.vpc_id`.
    Terraform {
        kind: String,
        name: String,
    },
    /// A Kubernetes object. Its name starts with its namespace, if it has one.
    Manifest {
        kind: String,
        name: String,
    },
    /// A MIME part, or a file that a script writes.
    Part(String),
    /// The lines around the parts. It is never shown.
    Around,
    Key(String),
    Index(usize),
    /// The list item that has this name.
    Named(String),
    /// An argument that is a secret, by the option before it.
    Secret(String),
}

impl PathStep {
    /// The kind and name of something that can be renamed.
    pub fn object(&self) -> Option<(&str, &str)> {
        match self {
            Self::Terraform { kind, name } | Self::Manifest { kind, name } => Some((kind, name)),
            _ => None,
        }
    }

    /// What varies between the places where one change is made: an object's name, or a position.
    pub fn variable(&self) -> Option<String> {
        match self {
            Self::Index(index) => Some(index.to_string()),
            _ => self.object().map(|(_, name)| name.to_owned()),
        }
    }

    pub fn with_variable(&self, text: &str) -> Self {
        match self {
            Self::Terraform { kind, .. } => Self::Terraform { kind: kind.clone(), name: text.to_owned() },
            Self::Manifest { kind, .. } => Self::Manifest { kind: kind.clone(), name: text.to_owned() },
            Self::Index(_) => Self::Named(text.to_owned()),
            _ => self.clone(),
        }
    }

    pub fn map_text(&self, map: impl Fn(&str) -> String) -> Self {
        match self {
            Self::Terraform { name, .. } | Self::Manifest { name, .. } => self.with_variable(&map(name)),
            Self::Part(name) => Self::Part(map(name)),
            Self::Key(key) => Self::Key(map(key)),
            Self::Named(name) => Self::Named(map(name)),
            Self::Index(_) | Self::Secret(_) | Self::Around => self.clone(),
        }
    }

    /// The step by itself, without brackets or quotes.
    pub fn plain(&self) -> String {
        match self {
            Self::Terraform { kind, name } => format!("{kind}.{name}"),
            Self::Manifest { kind, name } => format!("{kind}/{name}"),
            Self::Part(text) | Self::Key(text) | Self::Named(text) | Self::Secret(text) => text.clone(),
            Self::Index(index) => index.to_string(),
            Self::Around => String::new(),
        }
    }
}

/// Empty for a change to a file as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyPath(pub Vec<PathStep>);

impl KeyPath {
    /// The Terraform or Kubernetes object that the path leads into.
    pub fn resource(&self) -> Option<String> {
        self.0.first().filter(|step| step.object().is_some()).map(PathStep::plain)
    }

    pub fn is_whole_object(&self) -> bool {
        self.0.last().is_some_and(|step| step.object().is_some())
    }

    pub fn last_key(&self) -> Option<&str> {
        self.0.iter().rev().find_map(|step| if let PathStep::Key(key) = step { Some(key.as_str()) } else { None })
    }
}

/// Which values at the end of a path are secrets.
pub fn secrecy_at(path: &[PathStep]) -> Secrecy {
    let enter = |place: KeyContext, step: &PathStep| match step {
        PathStep::Terraform { .. } => place.enter(&step.plain()),
        PathStep::Key(name) | PathStep::Part(name) => place.enter(name),
        PathStep::Secret(_) => place.marked(Secrecy::Always),
        // What an object's kind or an item's name says has marked its scalars already.
        PathStep::Manifest { .. } | PathStep::Named(_) | PathStep::Index(_) | PathStep::Around => place,
    };
    path.iter().fold(KeyContext::default(), enter).secrecy()
}

/// Writes steps as reports show them, or with `quote_keys` off, as people tend to type them.
pub fn spell(steps: &[PathStep], quote_keys: bool) -> String {
    let mut text = String::new();
    let mut separator = "";
    for step in steps {
        let is_odd = |key: &str| key.is_empty() || key.contains(['.', ' ', '[', '"', '\n']);
        match step {
            PathStep::Around => {}
            PathStep::Index(_) | PathStep::Named(_) | PathStep::Secret(_) => text.extend(["[", &step.plain(), "]"]),
            PathStep::Key(key) if quote_keys && is_odd(key) => text.push_str(&format!("[{key:?}]")),
            PathStep::Key(_) | PathStep::Terraform { .. } => text.extend([separator, &step.plain()]),
            PathStep::Manifest { .. } | PathStep::Part(_) => {
                text.extend([if separator.is_empty() { "" } else { " > " }, &step.plain()]);
            }
        }
        separator = if matches!(step, PathStep::Manifest { .. } | PathStep::Part(_)) { " > " } else { "." };
    }
    text
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell(&self.0, true))
    }
}
