//! Expands words: braces, substitutions, field splitting and file names.

use super::printing::decode_escapes;
use super::syntax::{Chain, CommandForm, Piece, PieceKind, Redirect, Word};
use super::variables::VariableState;
use super::{CommandContext, ExitStatus, MAX_ROUNDS, Shell};
use crate::userdata::{Hole, Text};

/// What a piece of a word expands to.
pub enum Expansion<'w> {
    One(Text),
    /// The elements of an array.
    Many(Vec<Text>),
    /// A word inside it, such as a default.
    Word(&'w Word),
}

/// What an expansion is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Value,
    /// The shell decides something by it, so an unset variable is the empty text that it really is.
    Test,
}

/// A piece of a word whose braces have been multiplied out.
#[derive(Clone, Copy)]
enum WordPart<'w> {
    Piece(&'w Piece),
    Number(u32),
}

#[derive(Default)]
pub struct SplitFields {
    pub done: Vec<Text>,
    open: Option<Text>,
    /// A blank has just ended a field, so a separator that follows ends no other.
    after_blank: bool,
    has_wildcard: bool,
}

impl SplitFields {
    fn push(&mut self, text: &Text) {
        self.open.get_or_insert_default().push(text);
        self.after_blank = false;
    }

    pub fn end(&mut self) {
        self.done.extend(self.open.take());
        self.after_blank = false;
    }

    fn push_split(&mut self, value: &Text, separators: &str) {
        for chunk in value.split_inclusive(|c| separators.contains(c)) {
            let part = chunk.strip_suffix(|c| separators.contains(c)).unwrap_or(chunk);
            let (separator, after_blank) = (&chunk[part.len()..], self.after_blank);
            if !part.is_empty() || !(separator.trim().is_empty() || after_blank) {
                self.push(&value.part(part));
            }
            if !separator.is_empty() {
                let is_blank = separator.trim().is_empty() && (self.open.is_some() || after_blank);
                self.end();
                self.after_blank = is_blank;
            }
        }
    }
}

impl Shell<'_> {
    /// A word as one text, as in an assignment.
    pub(super) fn expand(&mut self, word: &Word) -> Text {
        self.joined(word, Purpose::Value, &|text, _| text)
    }

    pub(super) fn expand_to_test(&mut self, word: &Word) -> Text {
        self.joined(word, Purpose::Test, &|text, _| text)
    }

    /// A word as a pattern, with a backslash before each special character that was quoted.
    pub(super) fn pattern(&mut self, word: &Word) -> Text {
        self.joined(word, Purpose::Test, &|text, quoted| {
            if quoted { regex::escape(&text).as_str().into() } else { text }
        })
    }

    /// `finish` gets the text of each piece, and whether it was quoted.
    fn joined(&mut self, word: &Word, purpose: Purpose, finish: &dyn Fn(Text, bool) -> Text) -> Text {
        let mut text = Text::default();
        for piece in word {
            let value = match self.piece(piece, purpose) {
                Expansion::One(value) => value,
                Expansion::Many(elements) => Text::join(&elements, " "),
                Expansion::Word(inner) => self.joined(inner, purpose, finish),
            };
            let value = finish(value, piece.quoted);
            if text.is_empty() { text = value } else { text.push(&value) }
        }
        text
    }

    pub(super) fn separators(&self) -> String {
        match self.lookup("IFS") {
            VariableState::Set(value) | VariableState::MaybeUnset(value) if !Hole::is_in(&value) => {
                value.as_str().to_owned()
            }
            _ => " \t\n".to_owned(),
        }
    }

    /// Words as a program gets them.
    pub(super) fn fields(&mut self, words: &[Word], purpose: Purpose) -> Vec<Text> {
        let mut all = Vec::with_capacity(words.len());
        for word in words {
            match &word[..] {
                // Most words are plain.
                [Piece { kind: PieceKind::Literal, range, .. }] if !self.written(range).contains('*') => {
                    all.push(self.script.text.slice(range.clone()));
                    self.spend(range.len());
                }
                _ => self.push_fields(word, purpose, &mut all),
            }
        }
        all
    }

    fn push_fields(&mut self, word: &Word, purpose: Purpose, all: &mut Vec<Text>) {
        for parts in self.without_braces(word) {
            let mut fields = SplitFields::default();
            for part in parts {
                match part {
                    WordPart::Piece(piece) => self.push_piece(piece, piece.quoted, false, purpose, &mut fields),
                    WordPart::Number(number) => fields.push(&number.to_string().as_str().into()),
                }
            }
            fields.end();
            self.spend(fields.done.len() * size_of::<Text>());
            for field in fields.done {
                let paths = if fields.has_wildcard { self.matching_files(&field) } else { Vec::new() };
                // For `rm`, the pattern stays, since it stands for the image's files too.
                let keeps_pattern =
                    paths.is_empty() || all.first().is_some_and(|program: &Text| program.as_str() == "rm");
                all.extend(paths.into_iter().chain(keeps_pattern.then_some(field)));
            }
        }
    }

    /// Adds the fields of `value`. Where it differs by branch, its separators become the blanks that are split at later.
    pub(super) fn split_into(&mut self, value: &Text, fields: &mut SplitFields) {
        let separators = self.separators();
        let spaced = |_: &mut Self, choice: &Text| {
            Some(Text::join(
                &choice.split(|c| separators.contains(c)).map(|it| choice.part(it)).collect::<Vec<_>>(),
                " ",
            ))
        };
        let has_choices = !separators.trim().is_empty() && self.transcript.choices(value).len() > 1;
        let choices = if has_choices { self.each_choice(value, spaced) } else { None };
        fields.push_split(choices.as_ref().unwrap_or(value), &separators);
    }

    fn without_braces<'w>(&mut self, word: &'w Word) -> Vec<Vec<WordPart<'w>>> {
        let mut words = vec![Vec::new()];
        for piece in word {
            let endings: Vec<Vec<WordPart<'w>>> = match &piece.kind {
                PieceKind::Braces(options) => options.iter().flat_map(|option| self.without_braces(option)).collect(),
                PieceKind::Sequence(range) if range.clone().nth(MAX_ROUNDS).is_none() => {
                    range.clone().map(|number| vec![WordPart::Number(number)]).collect()
                }
                _ => {
                    for word in &mut words {
                        word.push(WordPart::Piece(piece));
                    }
                    continue;
                }
            };
            let longest = endings.iter().map(Vec::len).max().unwrap_or(0) + word.len();
            if !self.spend((words.len() * endings.len()).saturating_mul(longest * size_of::<Text>())) {
                return Vec::new();
            }
            words = words.iter().flat_map(|start| endings.iter().map(move |end| [&start[..], end].concat())).collect();
        }
        words
    }

    /// Literal text is split only if it is `inside` an expansion.
    fn push_piece(&mut self, piece: &Piece, quoted: bool, inside: bool, purpose: Purpose, fields: &mut SplitFields) {
        let splits = !quoted && (inside || !matches!(piece.kind, PieceKind::Literal));
        let values = match self.piece(piece, purpose) {
            Expansion::One(value) => vec![value],
            Expansion::Many(elements) => elements,
            Expansion::Word(inner) => {
                if quoted && !matches!(inner[..], [Piece { kind: PieceKind::Parameter(_), .. }]) {
                    fields.push(&Text::default());
                }
                for it in inner {
                    self.push_piece(it, quoted || it.quoted, true, purpose, fields);
                }
                return;
            }
        };
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                fields.end();
            }
            fields.has_wildcard |= !quoted && value.contains('*');
            if splits { self.split_into(value, fields) } else { fields.push(value) }
        }
    }

    fn piece<'w>(&mut self, piece: &'w Piece, purpose: Purpose) -> Expansion<'w> {
        if !self.spend(piece.range.len().min(64)) {
            return Expansion::One(Text::default());
        }
        if matches!(piece.kind, PieceKind::OutputFile(_) | PieceKind::InputFile(_)) {
            self.needs_bash("a process substitution", &piece.range);
        }
        let script = self.script.clone();
        let written = || script.text.slice(piece.range.clone());
        let value = match &piece.kind {
            PieceKind::Literal => Some(written()),
            PieceKind::Escaped => decode_escapes(&written(), true),
            PieceKind::Parameter(parameter) => {
                let mut expansion = None;
                self.nested(|shell| {
                    expansion = shell.parameter(parameter, &piece.range, purpose);
                    ExitStatus::OK
                });
                match expansion {
                    Some(Expansion::One(value)) => Some(value),
                    Some(other) => return other,
                    None => None,
                }
            }
            PieceKind::Output(list) => Some(self.substitute(|shell| shell.substituted(list))),
            PieceKind::Backquoted => {
                let plain = |text: Text, c: &str| text.replacing(&format!("\\{c}"), &c.into());
                let inner = ["$", "`", "\\"].into_iter().fold(written(), plain);
                Some(self.substitute(|shell| shell.source(inner)))
            }
            PieceKind::OutputFile(list) => {
                let output = self.capture(|shell| shell.subshell(|shell| shell.list(list))).0;
                let path = format!("/proc/self/fd/{}", self.budget.commands);
                self.write_file(&path, output, false);
                Some(path.as_str().into())
            }
            PieceKind::InputFile(list) => {
                let (input, context) = (self.unknown(&written()), CommandContext { background: true, ..self.context });
                let run = |shell: &mut Self| shell.with_input(Some(input), |it| it.subshell(|it| it.list(list)));
                self.with_context(context, |shell| shell.capture(run));
                Some("/dev/fd/63".into())
            }
            PieceKind::Arithmetic(word) => {
                self.arithmetic(word).map(|number| Text::derived(&number.to_string(), written().place()))
            }
            // Where a word stays one, as in an assignment, braces are plain text.
            PieceKind::Braces(options) => {
                let options: Vec<Text> = options.iter().map(|option| self.expand(option)).collect();
                Some(Text::join([&"{".into(), &Text::join(&options, ","), &"}".into()], ""))
            }
            PieceKind::Sequence(_) => None,
            PieceKind::Opaque(inner) => {
                self.expand(inner);
                None
            }
        };
        let value = value.unwrap_or_else(|| self.unknown(&written()));
        self.spend(value.footprint());
        Expansion::One(if purpose == Purpose::Test { self.without_unset(value) } else { value })
    }

    /// What `run` prints in a subshell, without its last line ends.
    fn substitute(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> Text {
        let context = CommandContext { substituted: true, ..self.context };
        let (output, status) = self.with_context(context, |shell| shell.capture(|shell| shell.subshell(run)));
        self.substitution_status = Some(status);
        self.trim_line_ends(&output, 0)
    }

    fn trim_line_ends(&mut self, text: &Text, depth: usize) -> Text {
        let trimmed = text.trim_end_matches('\n');
        let Some((at, Hole::Either(options))) =
            trimmed.char_indices().next_back().and_then(|(at, mark)| Some((at, self.transcript.hole(mark)?)))
        else {
            return text.part(trimmed);
        };
        let options = if depth < 8 && !self.budget.is_exhausted { options.clone() } else { return text.part(trimmed) };
        let options = options.iter().map(|option| self.trim_line_ends(option, depth + 1)).collect();
        Text::join([&text.slice(0..at), &self.either(options).unwrap_or_default()], "")
    }

    /// The list inside `$(...)`, where `<file` alone stands for the file.
    fn substituted(&mut self, list: &[Chain]) -> ExitStatus {
        if let [chain] = list
            && let [command] = &chain.first.commands[..]
            && let (CommandForm::Simple { words, .. }, [Redirect::Input(path)]) =
                (&command.form, &command.redirects[..])
            && words.is_empty()
        {
            let path = self.expand(path);
            return self.print_files(&[&path]);
        }
        self.list(list)
    }
}
