//! The regular expressions of the finder's tables.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::built_in;

/// One word, or a string in any kind of quotes.
pub const VALUE: &str = r#"\\"[^"\\\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"'\\,;&]+"#;

/// A regular expression that is compiled on first use, since compiling them all takes longer than checking a cluster.
pub struct LazyRegex(OnceLock<Regex>);

impl LazyRegex {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Of each match, the first group that took part.
    pub fn groups(&self, text: &str, pattern: impl FnOnce() -> String) -> Vec<Range<usize>> {
        let matches = self.0.get_or_init(|| compile(&pattern())).captures_iter(text.as_bytes());
        let groups = matches.filter_map(|found| found.iter().skip(1).flatten().next());
        groups.map(|group| group.range()).collect()
    }
}

pub fn compile(pattern: &str) -> Regex {
    built_in::table(RegexBuilder::new(pattern).unicode(false).build())
}
