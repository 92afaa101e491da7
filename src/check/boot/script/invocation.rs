//! A step's command line, and its options and operands.

use crate::userdata::{Step, Text, Transcript};

/// Past this much text in all, command lines are left with their choices unmade.
const MAX_CHOSEN_BYTES: usize = 1 << 20;

/// One way that a step can be run. It has several if an undecided branch chose some of its words.
pub struct Invocation<'a> {
    pub index: usize,
    pub step: &'a Step,
    pub words: Vec<Text>,
}

impl<'a> Invocation<'a> {
    pub fn all(transcript: &'a Transcript) -> Vec<Self> {
        let (mut all, mut bytes) = (Vec::new(), 0);
        for (index, step) in transcript.steps.iter().enumerate() {
            let line = Text::join(&step.words, "\0");
            for line in if bytes < MAX_CHOSEN_BYTES { transcript.choices(&line) } else { vec![line] } {
                bytes += line.len();
                let chosen = line.split('\0').zip(&step.words).flat_map(|(word, before)| {
                    // A variable that differs by branch nearly always holds several options, unquoted.
                    let splits = word != before.as_str();
                    word.split(move |c: char| splits && c.is_whitespace())
                        .filter(move |part| !splits || !part.is_empty())
                });
                all.push(Self { index, step, words: chosen.map(|word| line.part(word)).collect() });
            }
        }
        all
    }

    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        self.words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }

    /// Whether it runs a script that was not followed: one that is downloaded, or that the image holds.
    pub fn is_script(&self) -> bool {
        self.step.script_from.is_some() || matches!(self.program(), "sh" | "bash") || self.program().ends_with(".sh")
    }

    /// See [`Arguments::parse`].
    pub fn arguments(&self, valued: &str) -> Arguments {
        Arguments::parse(self.words.get(1..).unwrap_or_default(), valued)
    }

    /// An environment variable, unless it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<&'a Text> {
        self.step.environment.get(name).filter(|value| !value.is_empty())
    }
}

pub struct Arguments {
    options: Vec<(String, Option<Text>)>,
    pub operands: Vec<Text>,
}

impl Arguments {
    /// `valued` lists, between spaces, the options that take the next word as their value.
    pub fn parse(words: &[Text], valued: &str) -> Self {
        let takes_value = |option: &str| valued.split_whitespace().any(|name| name == option);
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.starts_with("--") {
                options.push(match word.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(word.part(value))),
                    None => (word.as_str().to_owned(), takes_value(word).then(|| words.next().cloned()).flatten()),
                });
                continue;
            }
            let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) else {
                operands.push(word.clone());
                continue;
            };
            for (at, letter) in letters.char_indices() {
                let name = format!("-{letter}");
                if !takes_value(&name) {
                    options.push((name, None));
                    continue;
                }
                let attached = letters.get(at + letter.len_utf8()..).filter(|rest| !rest.is_empty());
                options.push((
                    name,
                    attached.map(|value| word.part(value.trim_start_matches('='))).or_else(|| words.next().cloned()),
                ));
                break;
            }
        }
        Self { options, operands }
    }

    /// Whether any of the options in `names`, between spaces, is given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| names.split(' ').any(|wanted| wanted == name))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &Text> {
        let named = self.options.iter().filter(move |(name, _)| names.split(' ').any(|wanted| wanted == name));
        named.filter_map(|(_, value)| value.as_ref())
    }

    /// The last value, which is the one that programs take.
    pub fn value(&self, names: &str) -> Option<&Text> {
        self.values(names).last()
    }

    /// The operands after the subcommand `path`, such as `repo add`, if they start with it.
    pub fn after(&self, path: &str) -> Option<&[Text]> {
        path.split_whitespace().try_fold(self.operands.as_slice(), |rest, wanted| {
            let (first, rest) = rest.split_first()?;
            wanted.split('|').any(|name| name == first.as_str()).then_some(rest)
        })
    }
}
