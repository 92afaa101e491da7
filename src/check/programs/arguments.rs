//! The one parser of options and operands.

use crate::userdata::Text;

#[derive(Default)]
pub struct CommandLine {
    options: Vec<(String, Option<Text>)>,
    pub operands: Vec<Text>,
}

impl CommandLine {
    /// `valued` lists, between spaces, the options that take the next word as their value.
    pub fn parse(words: &[Text], valued: &str) -> Self {
        let takes_value = |option: &str| is_among(option, valued);
        let mut parsed = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.starts_with("--") {
                parsed.options.push(match word.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(word.part(value))),
                    None if takes_value(word) => (word.to_string(), words.next().cloned()),
                    None => (word.to_string(), None),
                });
                continue;
            }
            let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) else {
                parsed.operands.push(word.clone());
                continue;
            };
            for (at, letter) in letters.char_indices() {
                let name = format!("-{letter}");
                if !takes_value(&name) {
                    parsed.options.push((name, None));
                    continue;
                }
                let value = match &letters[at + letter.len_utf8()..] {
                    "" => words.next().cloned(),
                    attached => Some(word.part(attached.trim_start_matches('='))),
                };
                parsed.options.push((name, value));
                break;
            }
        }
        parsed
    }

    /// Whether any of the options in `names`, between spaces, is given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| is_among(name, names))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.options.iter().map(|(name, _)| name.as_str())
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &Text> {
        let named = self.options.iter().filter(move |(name, _)| is_among(name, names));
        named.filter_map(|(_, value)| value.as_ref())
    }

    /// The last value, which is the one that programs take.
    pub fn value(&self, names: &str) -> Option<&Text> {
        self.values(names).last()
    }

    /// The operands after the subcommand `path`, such as `repo add`, if they start with it.
    /// `|` stands between spellings, and `?` after a word that may be left out.
    pub fn after(&self, path: &str) -> Option<&[Text]> {
        let mut operands = self.operands.as_slice();
        for wanted in path.split_whitespace() {
            let mut spellings = wanted.trim_end_matches('?').split('|');
            match operands.split_first() {
                Some((first, rest)) if spellings.any(|name| name == first.as_str()) => operands = rest,
                _ if wanted.ends_with('?') => {}
                _ => return None,
            }
        }
        Some(operands)
    }
}

fn is_among(name: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}
