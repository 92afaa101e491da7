//! Sorts a command's words into options and operands.

use super::builtins::is_flag;
use crate::userdata::Text;

pub struct ParsedOptions<'w> {
    /// Each name without its dashes, and its value or else empty text.
    options: Vec<(&'w str, Text)>,
    pub operands: Vec<&'w Text>,
}

impl<'w> ParsedOptions<'w> {
    /// `valued` lists, between spaces, the options that take a value. Options may follow operands.
    pub fn new(words: &'w [Text], valued: &str) -> Self {
        let (mut parsed, mut rest) = Self::leading(words, valued);
        while let Some(operand) = rest.split_off_first() {
            parsed.operands.push(operand);
            let (more, after) = Self::leading(rest, valued);
            parsed.options.extend(more.options);
            rest = after;
        }
        parsed
    }

    /// The options before the first operand, and the words from there on.
    pub fn leading(mut words: &'w [Text], valued: &str) -> (Self, &'w [Text]) {
        let takes_value = |name: &str| valued.split(' ').any(|valued| valued == name);
        let mut options = Vec::new();
        while let Some(word) = words.first().filter(|word| is_flag(word)) {
            words = &words[1..];
            let mut next = || words.split_off_first().cloned().unwrap_or_default();
            match word.strip_prefix("--").map(|long| (long, long.split_once('='))) {
                Some(("", _)) => break,
                Some((_, Some((name, value)))) => options.push((name, word.part(value))),
                Some((name, None)) => options.push((name, if takes_value(name) { next() } else { Text::default() })),
                None => {
                    for (at, letter) in word.char_indices().skip(1) {
                        let (name, attached) = word[at..].split_at(letter.len_utf8());
                        if takes_value(name) {
                            options.push((name, if attached.is_empty() { next() } else { word.part(attached) }));
                            break;
                        }
                        options.push((name, Text::default()));
                    }
                }
            }
        }
        (Self { options, operands: Vec::new() }, words)
    }

    /// The values of the options in `names`, between spaces.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &Text> {
        self.options.iter().filter(move |(name, _)| names.split(' ').any(|it| it == *name)).map(|(_, value)| value)
    }

    pub fn value(&self, names: &str) -> Option<&Text> {
        self.values(names).last()
    }

    pub fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }

    /// `None` if any option but those in `names` is given.
    pub fn only(self, names: &str) -> Option<Self> {
        let is_followed = self.values(names).count() == self.options.len();
        is_followed.then_some(self)
    }
}
