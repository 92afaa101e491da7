//! Problems with the input, each with its place and what to do about it.

use std::fmt;
use std::path::Path;

use crate::source::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
}

/// A place, with what to say under it. The text may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub level: Level,
    pub message: String,
    /// The first is the main place.
    pub labels: Vec<Label>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { level: Level::Error, message: message.into(), labels: Vec::new(), help: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::error(message) }
    }

    pub fn note(message: impl Into<String>) -> Self {
        Self { level: Level::Note, ..Self::error(message) }
    }

    /// "cannot `verb` `path`: why".
    pub fn io(verb: &str, path: &Path, error: &std::io::Error) -> Self {
        let text = error.to_string();
        let why = text.split(" (os error").next().unwrap_or(&text);
        let problem = Self::error(format!("cannot {verb} {}: {why}", path.display()));
        match error.kind() {
            std::io::ErrorKind::NotFound => problem.help("check the path, and the folder that you are in"),
            _ => problem,
        }
    }

    /// [`Diagnostic::io`] for whatever could not be read below `root`.
    pub fn walk(root: &Path, error: &walkdir::Error) -> Self {
        let path = error.path().unwrap_or(root);
        match error.io_error() {
            Some(cause) => Self::io("read", path, cause),
            None => Self::error(format!("cannot read {}: {error}", path.display())),
        }
    }

    pub fn at(self, span: &Span) -> Self {
        self.label(span, "")
    }

    /// Points at the first line of a place, if there is one.
    pub fn near(self, span: Option<&Span>) -> Self {
        span.iter().fold(self, |problem, span| problem.at(&span.first_line()))
    }

    pub fn label(mut self, span: &Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span: span.clone(), text: text.into() });
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

/// One line, without excerpts; `report` draws the full form.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(label) = self.labels.first() {
            write!(f, "{}: ", label.span)?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

/// Why an input cannot be used: all that was found wrong with it in one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub Vec<Diagnostic>);

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", itertools::Itertools::format(self.0.iter(), "\n"))
    }
}

impl std::error::Error for Error {}
