//! One change to a fixture's input: an entry of `[set]` or `unset`, or a `--set` or `--unset`.

use std::fmt;

use crate::document::edit::{EditPath, text};
use crate::document::{Node, Notation};
use crate::source::{Base, Diagnostic, Error, Label, Result, Source, Span};
use crate::tree::TreePath;

#[derive(Clone, Debug)]
pub struct InputEdit {
    pub target: EditedDocument,
    /// Empty only to remove the whole target.
    pub path: EditPath,
    /// `None` removes.
    pub value: Option<NewValue>,
    /// Where the path was written.
    pub place: Span,
}

/// What comes before the `:` of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditedDocument {
    /// The Cluster, or else the fixture's one file of data.
    Main,
    /// The document with this `metadata.name`.
    Document(String),
    File(String),
}

#[derive(Clone, Debug)]
pub struct NewValue {
    pub node: Node,
    /// As it goes into YAML text.
    pub yaml: String,
}

/// The notation of a file that can be edited.
pub fn notation_of(file: &str) -> Option<Notation> {
    match file.rsplit_once('.')?.1 {
        "yaml" | "yml" => Some(Notation::Yaml),
        "json" => Some(Notation::Json),
        "tfvars" => Some(Notation::Hcl),
        _ => None,
    }
}

impl InputEdit {
    /// `written` is `[TARGET:]PATH`.
    pub fn new(written: &str, value: Option<Node>, place: &Span) -> Result<Self> {
        let refuse = |why: &str| {
            let help = "write it like `spec.subnets[public-a].cidr`, `nodes:spec.maxSize` or `values.yaml:replicas`";
            Diagnostic::error(why).at(place).help(help)
        };
        let (target, path) = match written.split_once(':').filter(|(target, _)| !target.contains('[')) {
            None => (EditedDocument::Main, written),
            Some((name, _)) if name.contains('\\') || !TreePath::new(name).is_inside() => {
                return Err(refuse("before the `:`, give a group's name or the name of a file in the fixture").into());
            }
            Some((name, path)) if notation_of(name).is_some() => {
                (EditedDocument::File(TreePath::new(name).to_string()), path)
            }
            Some((name, path)) => (EditedDocument::Document(name.to_owned()), path),
        };
        let path = match path {
            "" if value.is_none() && target != EditedDocument::Main => EditPath::default(),
            path => path.parse().map_err(|why: String| refuse(&why))?,
        };
        let value = value.map(|node| NewValue { yaml: node.inline(Notation::Yaml), node });
        Ok(Self { target, path, value, place: place.clone() })
    }

    /// `--set [TARGET:]PATH=VALUE`. The value is one line of YAML if it can be, and otherwise text.
    pub fn from_set_flag(argument: &str) -> Result<Self> {
        let whole = Source::new(Base::WorkingDirectory, "--set", argument).whole();
        let Some((written, value)) = argument.split_once('=') else {
            let problem = Diagnostic::error("this `--set` gives no value").at(&whole);
            return Err(problem.help("write it as PATH=VALUE, such as spec.topology.dns.type=None").into());
        };
        let value = NewValue { node: text::read_value(value, &whole), yaml: value.to_owned() };
        let edit = Self::new(written, Some(value.node.clone()), &whole.slice(0..written.len()))?;
        Ok(Self { value: Some(value), ..edit })
    }

    pub fn from_unset_flag(argument: &str) -> Result<Self> {
        Self::new(argument, None, &Source::new(Base::WorkingDirectory, "--unset", argument).whole())
    }

    /// Whether a place is in this edit's path or value.
    pub fn holds(&self, span: &Span) -> bool {
        let end = self.value.as_ref().map_or(0, |value| value.node.span.range().end).max(self.place.range().end);
        span.source() == self.place.source() && (self.place.range().start..end).contains(&span.range().start)
    }

    pub fn is_for_file(&self, name: &str) -> bool {
        matches!(&self.target, EditedDocument::File(own) if own == name)
    }

    /// The name of the file or document that this removes as a whole.
    pub fn removes(&self) -> Option<&str> {
        match &self.target {
            EditedDocument::File(name) | EditedDocument::Document(name) if self.path.steps().is_empty() => Some(name),
            _ => None,
        }
    }

    /// Makes the change in a document's values.
    pub fn apply(&self, document: &mut Node) -> Result<()> {
        let applied = match &self.value {
            Some(value) => document.set(&self.path, value.node.clone(), &self.place),
            None => document.unset(&self.path),
        };
        applied.map_err(|error| self.locate(error))
    }

    /// Makes this edit the main place of an error that it ran into.
    pub fn locate(&self, mut error: Error) -> Error {
        let may_be_a_name = self.value.is_none() && self.target == EditedDocument::Main && self.path.steps().len() == 1;
        for problem in &mut error.0 {
            if may_be_a_name && let Some(help) = &mut problem.help {
                *help += &format!("\nto remove the document of that name, write `{}:`", self.path);
            }
            problem.labels.insert(0, Label { span: self.place.clone(), text: String::new() });
        }
        error
    }
}

/// The target and the path, as [`InputEdit::new`] reads them.
impl fmt::Display for InputEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            EditedDocument::Main => write!(f, "{}", self.path),
            EditedDocument::Document(name) | EditedDocument::File(name) => write!(f, "{name}:{}", self.path),
        }
    }
}
