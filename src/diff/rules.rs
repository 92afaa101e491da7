//! `compare`, `ignore` and `redact`: the differences that do not count, for generators with unstable output.

use std::borrow::Cow;
use std::cell::Cell;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::path::{PathStep, spell};
use crate::glob::Glob;
use crate::secrets::REDACTED;
use crate::source::{Diagnostic, Error, Result, Span};
use crate::tree::TreePath;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema, clap::ValueEnum)]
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
        diagnostic.near(self.written.as_ref())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    compare: Compare,
    ignore: Vec<Pattern>,
    redact: Vec<(Pattern, Regex)>,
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

/// The rules as they apply to one pair of trees. It remembers which of them matched.
pub struct ActiveRules<'a> {
    rules: &'a Rules,
    files: Vec<Glob>,
    places: Vec<PathRule<'a>>,
    redacted: Vec<Cell<bool>>,
}

/// An `ignore` pattern for resources and key paths, in every file or in some.
struct PathRule<'a> {
    pattern: &'a Pattern,
    file: Option<Glob>,
    path: Glob,
    matched: Cell<bool>,
}

impl<'a> ActiveRules<'a> {
    /// A pattern that names any of `files` is about files alone.
    pub fn new(rules: &'a Rules, files: &[&TreePath]) -> Self {
        let redacted = vec![Cell::new(false); rules.redact.len()];
        let mut applied = Self { rules, files: Vec::new(), places: Vec::new(), redacted };
        let glob = |text: &str| Glob(text.trim_start_matches("./").trim_end_matches('/').replace("**/", "*"));
        for pattern in &rules.ignore {
            let whole = glob(&pattern.text);
            if files.iter().any(|file| whole.names_file(file.as_str())) {
                applied.files.push(whole);
                continue;
            }
            let (file, path) = match pattern.text.split_once('#') {
                Some((file, path)) => (Some(glob(file)), Glob(path.to_owned())),
                None => (None, whole),
            };
            applied.places.push(PathRule { pattern, file, path, matched: Cell::new(false) });
        }
        applied
    }

    pub fn forgives_formatting(&self) -> bool {
        self.rules.compare == Compare::Semantic
    }

    pub fn ignores_file(&self, file: &TreePath) -> bool {
        self.files.iter().any(|glob| glob.names_file(file.as_str()))
    }

    /// A pattern matches the end of a path, from any step on.
    pub fn ignores(&self, file: &TreePath, path: &[PathStep]) -> bool {
        if self.places.is_empty() {
            return false;
        }
        let tails = (0..path.len()).flat_map(|start| [true, false].map(|quoted| spell(&path[start..], quoted)));
        let tails = tails.dedup().collect_vec();
        let here = self.places.iter().filter(|place| place.file.iter().all(|glob| glob.names_file(file.as_str())));
        let matching = here.filter(|place| tails.iter().any(|tail| place.path.matches(tail))).collect_vec();
        for place in &matching {
            place.matched.set(true);
        }
        !matching.is_empty()
    }

    pub fn redacts(&self) -> bool {
        !self.rules.redact.is_empty()
    }

    /// Masks each match, or only its groups if the pattern has any.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        for ((_, regex), matched) in self.rules.redact.iter().zip(&self.redacted) {
            if let Some(masked) = mask(regex, &text) {
                matched.set(true);
                text = Cow::Owned(masked);
            }
        }
        text
    }

    pub fn unmatched(&self) -> impl Iterator<Item = &'a Pattern> {
        let places = self.places.iter().map(|place| (place.pattern, &place.matched));
        let masks = self.rules.redact.iter().map(|(pattern, _)| pattern).zip(&self.redacted);
        places.chain(masks).filter(|(_, matched)| !matched.get()).map(|(pattern, _)| pattern)
    }
}

fn mask(regex: &Regex, text: &str) -> Option<String> {
    let (mut masked, mut at) = (String::new(), 0);
    let groups = usize::from(regex.captures_len() > 1);
    for found in regex.captures_iter(text) {
        for part in found.iter().skip(groups).flatten().filter(|part| !part.is_empty()) {
            // A piece of an earlier mask must stay, or masking twice would differ from masking once.
            let mut nearby = part.end().saturating_sub(REDACTED.len())..=part.start();
            let is_mask = nearby.any(|start| text.get(start..).is_some_and(|rest| rest.starts_with(REDACTED)));
            if !is_mask && let Some(before) = text.get(at..part.start()) {
                masked.extend([before, REDACTED]);
                at = part.end();
            }
        }
    }
    (at > 0).then(|| masked + text.get(at..).unwrap_or_default())
}
