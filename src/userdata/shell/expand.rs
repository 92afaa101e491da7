//! Expands words: parameters, command substitution and field splitting.

use super::syntax::{Modifier, Piece, PieceKind, Word};
use super::{ELEMENT_BREAK, Shell, Status};
use crate::userdata::{Hole, Text};

/// The longest value that `${name%pattern}` and its kin are worked out for.
const MAX_TRIMMED_BYTES: usize = 512;

impl Shell<'_> {
    /// A word as one text, as in an assignment.
    pub(super) fn expand(&mut self, word: &Word) -> Text {
        let mut text = Text::default();
        for piece in word {
            match piece.kind {
                PieceKind::Literal if self.spend(piece.range.len()) => {
                    text.push_slice(&self.script.text, piece.range.clone())
                }
                _ => text.push(&self.piece(piece)),
            }
        }
        if text.contains(ELEMENT_BREAK) { text.replacing(ELEMENT_BREAK, &" ".into()) } else { text }
    }

    /// Words as a program gets them.
    pub(super) fn fields(&mut self, words: &[Word]) -> Vec<Text> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            let mut field: Option<Text> = None;
            for piece in word {
                if matches!(piece.kind, PieceKind::Literal) && self.spend(piece.range.len()) {
                    field.get_or_insert_default().push_slice(&self.script.text, piece.range.clone());
                    continue;
                }
                let value = self.piece(piece);
                let keeps_empty = piece.quoted
                    && !self.script.text.get(piece.range.clone()).is_some_and(|written| written.contains('@'));
                let splits = |c: char| ELEMENT_BREAK.starts_with(c) || (!piece.quoted && c.is_ascii_whitespace());
                for (index, part) in value.split(splits).enumerate() {
                    if index > 0 {
                        fields.extend(field.take());
                    }
                    if (keeps_empty || !part.is_empty()) && self.spend(size_of::<Text>()) {
                        field.get_or_insert_default().push(&value.part(part));
                    }
                }
            }
            fields.extend(field);
        }
        fields
    }

    fn piece(&mut self, piece: &Piece) -> Text {
        if self.exhausted {
            return Text::default();
        }
        let value = match &piece.kind {
            PieceKind::Literal => Some(self.script.text.slice(piece.range.clone())),
            PieceKind::Parameter { name, modifier } => {
                let script = self.script.clone();
                let mut value = None;
                self.nested(|shell| {
                    value = shell.parameter(script.text.get(name.clone()).unwrap_or_default(), modifier);
                    Status::OK
                });
                value
            }
            PieceKind::Output(list) => {
                let (output, status) = self.capture(|shell| shell.subshell(|shell| shell.list(list)));
                self.last_status = status;
                Some(output.part(output.trim_end_matches('\n')))
            }
            PieceKind::OutputFile(list) => {
                let output = self.capture(|shell| shell.subshell(|shell| shell.list(list))).0;
                let path = format!("/proc/self/fd/{}", self.commands);
                self.write_file(&path, output, false);
                Some(path.as_str().into())
            }
            PieceKind::Opaque => None,
        };
        let value = value.unwrap_or_else(|| {
            let written = self.script.text.get(piece.range.clone()).unwrap_or_default().to_owned();
            self.transcript.mark(Hole::Expansion(written), self.script.text.place_of(piece.range.clone()))
        });
        self.spend(value.footprint());
        value
    }

    fn parameter(&mut self, name: &str, modifier: &Modifier) -> Option<Text> {
        let value = self.lookup(name);
        match modifier {
            Modifier::None => value,
            Modifier::Element(index) => {
                let value = value.filter(|value| value.contains(ELEMENT_BREAK) || !Hole::is_in(value))?;
                Some(value.part(value.split(ELEMENT_BREAK).nth(*index).unwrap_or_default()))
            }
            // cloud-init starts scripts with next to no environment, so what they do not set is unset.
            Modifier::Default { word, assign } => value.filter(|value| !value.is_empty()).or_else(|| {
                let default = self.expand(word);
                if *assign {
                    self.assign(name, Some(default.clone()));
                }
                Some(default)
            }),
            Modifier::Alternative(word) => {
                Some(if value.is_some_and(|value| !value.is_empty()) { self.expand(word) } else { Text::default() })
            }
            Modifier::TrimStart { pattern, longest } => self.trimmed(&value?, pattern, true, *longest),
            Modifier::TrimEnd { pattern, longest } => self.trimmed(&value?, pattern, false, *longest),
        }
    }

    fn lookup(&self, name: &str) -> Option<Text> {
        let arguments = &self.frame.arguments;
        match name {
            "@" | "*" => Some(Text::join(arguments, if name == "@" { ELEMENT_BREAK } else { " " })),
            "#" => Some(arguments.len().to_string().as_str().into()),
            _ => match name.parse::<usize>() {
                Ok(position) => Some(arguments.get(position.checked_sub(1)?).cloned().unwrap_or_default()),
                Err(_) => self.variables.get(name).cloned().or_else(|| match name {
                    "HOSTNAME" => self.transcript.hostname.clone(),
                    "HOME" => Some("/root".into()),
                    _ => None,
                }),
            },
        }
    }

    fn trimmed(&mut self, value: &Text, pattern: &Word, at_start: bool, longest: bool) -> Option<Text> {
        let pattern = self.expand(pattern);
        if value.len().max(pattern.len()) > MAX_TRIMMED_BYTES
            || !self.spend(value.len() * value.len() * pattern.len() / 8)
        {
            return None;
        }
        let mut cuts: Vec<_> = (0..=value.len()).filter_map(|at| value.split_at_checked(at)).collect();
        if at_start == longest {
            cuts.reverse();
        }
        for (start, end) in cuts {
            let (removed, kept) = if at_start { (start, end) } else { (end, start) };
            if self.matches(&pattern, removed)? {
                return Some(value.part(kept));
            }
        }
        Some(value.clone())
    }
}
