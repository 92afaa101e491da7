//! `compare`, `ignore` and `redact`: what a generator with unstable output is forgiven.

use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Error, Result};
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compare {
    /// Only CRLF and the last newline are forgiven.
    #[default]
    Exact,
    /// Formatting is forgiven too: layout, comments, quoting and the order of keys.
    Semantic,
}

/// One entry of `ignore` or `redact`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub text: String,
    /// `None` if it came from the command line.
    pub written: Option<Span>,
}

impl Pattern {
    /// The warning for a pattern that matched nothing wherever it applies.
    pub fn matched_nothing(&self) -> Diagnostic {
        self.locate(Diagnostic::warning(format!("the pattern `{}` matches nothing", self.text)))
            .help("correct it, or remove it")
    }

    fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        self.written.iter().fold(diagnostic, Diagnostic::at)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub(super) compare: Compare,
    pub(super) ignore: Vec<Pattern>,
    pub(super) redact: Vec<(Pattern, Regex)>,
}

impl Rules {
    pub fn new(compare: Compare, ignore: Vec<Pattern>, redact: Vec<Pattern>) -> Result<Self> {
        let (mut compiled, mut problems) = (Vec::new(), Vec::new());
        for pattern in redact {
            match RegexBuilder::new(&pattern.text).multi_line(true).build() {
                Ok(regex) => compiled.push((pattern, regex)),
                Err(error) => {
                    let error = error.to_string();
                    let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                    let problem = Diagnostic::error(format!("`{}` is not a regular expression: {why}", pattern.text));
                    let help = r"write it in single quotes, with a backslash before a literal bracket: 'built \(\d+\)'";
                    problems.push(pattern.locate(problem).help(help));
                }
            }
        }
        if problems.is_empty() { Ok(Self { compare, ignore, redact: compiled }) } else { Err(Error(problems)) }
    }
}
