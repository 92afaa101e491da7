//! The lists of words in the finder's tables.

use std::sync::OnceLock;

/// Words with spaces between them. They are split only once, since each key of a document is held against several lists.
pub struct WordList {
    text: &'static str,
    words: OnceLock<Vec<&'static str>>,
}

impl WordList {
    pub const fn new(text: &'static str) -> Self {
        Self { text, words: OnceLock::new() }
    }

    pub fn words(&self) -> &[&'static str] {
        self.words.get_or_init(|| self.text.split_whitespace().collect())
    }

    /// In any case.
    pub fn has(&self, word: &str) -> bool {
        self.words().iter().any(|listed| listed.eq_ignore_ascii_case(word))
    }
}
