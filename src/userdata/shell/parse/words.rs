//! Parses words: quoting, parameters and command substitution.

use std::ops::Range;

use super::syntax::{Modifier, Parameter, Piece, PieceKind, Subscript, Word};
use super::{Parse, Parser, ends_word, name_length};

/// How far ahead the end of a brace list, an index or arithmetic is looked for.
const MAX_BRACKETED_BYTES: usize = 1024;

/// What surrounds the text being read, which decides what ends it and what is special in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Word,
    DoubleQuotes,
    HereDocument,
    Braces,
    /// The pattern of `${name/pattern/...}`.
    Pattern,
    /// What follows `=~`, or text whose end is known already.
    Bare,
}

impl Within {
    fn ends_at(self, byte: u8) -> bool {
        match self {
            Self::Word => ends_word(byte),
            Self::DoubleQuotes => byte == b'"',
            Self::HereDocument | Self::Bare => false,
            Self::Braces => byte == b'}',
            Self::Pattern => matches!(byte, b'}' | b'/'),
        }
    }

    fn is_quoted(self) -> bool {
        matches!(self, Self::DoubleQuotes | Self::HereDocument)
    }

    fn is_special(self, byte: u8) -> bool {
        matches!(byte, b'\\' | b'$' | b'`')
            || (byte == b'{' && self == Self::Word)
            || (matches!(byte, b'"' | b'\'') && !self.is_quoted())
    }

    fn escapes(self, next: char) -> bool {
        !self.is_quoted() || matches!(next, '$' | '`' | '\\') || (next == '"' && self == Self::DoubleQuotes)
    }
}

fn literal(range: Range<usize>, quoted: bool) -> Piece {
    Piece { kind: PieceKind::Literal, range, quoted }
}

impl Parser<'_> {
    pub(super) fn at_word(&self) -> bool {
        self.peek().is_some_and(|byte| !ends_word(byte)) || self.at_process_substitution()
    }

    pub(super) fn at_process_substitution(&self) -> bool {
        self.rest().starts_with("<(") || self.rest().starts_with(">(")
    }

    pub(super) fn word(&mut self) -> Parse<Word> {
        if !self.at_process_substitution() {
            return self.pieces(Within::Word);
        }
        let (start, reads) = (self.at, self.peek() == Some(b'<'));
        self.at += 2;
        let list = self.apart(Self::list)?;
        self.expect(")")?;
        let kind = if reads { PieceKind::OutputFile(list) } else { PieceKind::InputFile(list) };
        Ok(vec![Piece { kind, range: start..self.at, quoted: true }])
    }

    pub(super) fn here_text(&mut self) -> Parse<Word> {
        self.pieces(Within::HereDocument)
    }

    /// All of the text as one word, blanks included.
    pub(super) fn here_word(&mut self) -> Parse<Word> {
        self.pieces(Within::Bare)
    }

    /// The right side of `=~`, in which brackets and bars are plain.
    pub(super) fn regex(&mut self) -> Parse<Word> {
        let line = self.rest().lines().next().unwrap_or_default();
        let ends = [" ]]", " && ", " || "].into_iter().filter_map(|end| line.find(end));
        let range = self.at..self.at + line[..ends.min().unwrap_or(line.len())].trim_end_matches([' ', '\\']).len();
        self.at = range.end;
        Ok(self.within(range, Self::here_word).unwrap_or_default())
    }

    fn pieces(&mut self, within: Within) -> Parse<Word> {
        let mut word = Vec::new();
        let quoted = within.is_quoted();
        while let Some(byte) = self.peek().filter(|byte| !within.ends_at(*byte)) {
            let start = self.at;
            if !within.is_special(byte) {
                let rest = self.rest();
                self.at += rest.bytes().position(|b| within.is_special(b) || within.ends_at(b)).unwrap_or(rest.len());
                word.push(literal(start..self.at, quoted));
                continue;
            }
            self.at += 1;
            match byte {
                b'\\' => word.extend(self.escaped(within)),
                b'\'' => word.push(literal(self.until_unescaped(b'\'', false)?, true)),
                b'"' => word.extend(self.double_quoted()?),
                b'`' => {
                    let inside = self.until_unescaped(b'`', true)?;
                    if self.text.get(inside.clone()).is_some_and(|inside| inside.contains('\\')) {
                        word.push(Piece { kind: PieceKind::Backquoted, range: inside, quoted });
                        continue;
                    }
                    let kind = self.within(inside, Self::list).map_or(PieceKind::Opaque(Vec::new()), PieceKind::Output);
                    word.push(Piece { kind, range: start..self.at, quoted });
                }
                b'{' => word.push(Piece { kind: self.braces(), range: start..self.at, quoted }),
                _ if !quoted && self.eat("'") => word.push(Piece {
                    kind: PieceKind::Escaped,
                    range: self.until_unescaped(b'\'', true)?,
                    quoted: true,
                }),
                _ if !quoted && self.eat("\"") => word.extend(self.double_quoted()?),
                _ => word.push(Piece { kind: self.dollar()?, range: start..self.at, quoted }),
            }
        }
        Ok(word)
    }

    fn escaped(&mut self, within: Within) -> Option<Piece> {
        let start = self.at;
        match self.rest().chars().next()? {
            '\n' => {
                self.at += 1;
                None
            }
            next if within.escapes(next) => {
                self.at += next.len_utf8();
                Some(literal(start..self.at, true))
            }
            _ => Some(literal(start - 1..start, true)),
        }
    }

    fn double_quoted(&mut self) -> Parse<Word> {
        let start = self.at;
        let mut word = self.pieces(Within::DoubleQuotes)?;
        if !self.eat("\"") {
            self.at = start - 1;
            return self.fail("this quote is never closed");
        }
        if word.is_empty() {
            word.push(literal(start..start, true));
        }
        Ok(word)
    }

    /// The text up to the closing `quote`, which is consumed too.
    fn until_unescaped(&mut self, quote: u8, escapes: bool) -> Parse<Range<usize>> {
        let start = self.at;
        while let Some(byte) = self.peek() {
            if byte == quote {
                self.at += 1;
                return Ok(start..self.at - 1);
            }
            self.at += if escapes && byte == b'\\' { 2 } else { 1 };
        }
        self.at = start - 1;
        self.fail("this quote is never closed")
    }

    /// What follows a `$`.
    fn dollar(&mut self) -> Parse<PieceKind> {
        if self.at_arithmetic() {
            return self.arithmetic().map(PieceKind::Arithmetic);
        }
        if self.eat("(") {
            let list = self.apart(Self::list)?;
            self.expect(")")?;
            return Ok(PieceKind::Output(list));
        }
        if self.eat("{") {
            return self.nested(Self::braced);
        }
        let parameter = Parameter { name: self.parameter_name(), index: Subscript::None, modifier: Modifier::None };
        Ok(if parameter.name.is_empty() { PieceKind::Literal } else { PieceKind::Parameter(parameter.into()) })
    }

    fn parameter_name(&mut self) -> Range<usize> {
        let start = self.at;
        let special = self.peek().is_some_and(|byte| byte.is_ascii_digit() || b"@*#?$!-".contains(&byte));
        self.at += if special { 1 } else { name_length(self.rest()) };
        start..self.at
    }

    /// What follows `${`.
    fn braced(&mut self) -> Parse<PieceKind> {
        let prefix = ["#", "!"].into_iter().find(|prefix| self.rest().get(1..2) != Some("}") && self.eat(prefix));
        let mut name = self.parameter_name();
        while self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            self.at += 1;
            name.end = self.at;
        }
        let index = self.index();
        let operators = ":- - := = :+ + :? ? ## # %% % // / ^^ ,, :".split(' ');
        let operator = operators.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        let is_anchored = operator == "/" && self.rest().starts_with(['#', '%']);
        let word = self.pieces(if operator.starts_with('/') { Within::Pattern } else { Within::Braces })?;
        let with = if self.eat("/") { self.pieces(Within::Braces)? } else { Vec::new() };
        self.expect("}")?;
        let or_empty = operator.starts_with(':');
        let modifier = match (prefix, operator) {
            (None, ":-" | "-" | ":=" | "=") => Modifier::Default { word, assign: operator.ends_with('='), or_empty },
            (None, ":+" | "+") => Modifier::Alternative { word, or_empty },
            (None, ":?" | "?") => Modifier::Required { or_empty },
            (None, "#" | "##" | "%" | "%%") => {
                Modifier::Trim { pattern: word, at_start: operator.starts_with('#'), longest: operator.len() == 2 }
            }
            (None, "/" | "//") if !is_anchored => Modifier::Replace { pattern: word, with, all: operator == "//" },
            (None, ":") => Modifier::Slice(word),
            (None, "^^" | ",,") if word.is_empty() => Modifier::Case { upper: operator == "^^" },
            (None, "") if word.is_empty() => Modifier::None,
            (Some("#"), "") if word.is_empty() => Modifier::Length,
            (Some("!"), "") if word.is_empty() && self.text.get(name.clone()) != Some("#") => Modifier::Indirect,
            _ => return Ok(PieceKind::Opaque(word.into_iter().chain(with).collect())),
        };
        Ok(PieceKind::Parameter(Parameter { name, index, modifier }.into()))
    }

    fn index(&mut self) -> Subscript {
        let Some(end) = self.closer(b'[', b']', |byte| byte == b'\n') else { return Subscript::None };
        let inside = self.at + 1..end;
        self.at = end + 1;
        match self.text.get(inside.clone()) {
            Some("@") => Subscript::Each,
            Some("*") => Subscript::Joined,
            _ => Subscript::At(self.within(inside, Self::here_word).unwrap_or_default()),
        }
    }

    /// What follows a `{` that is not quoted: a list, a sequence, or nothing special.
    fn braces(&mut self) -> PieceKind {
        self.at -= 1;
        let end = self.closer(b'{', b'}', ends_word);
        self.at += 1;
        let Some((end, inside)) = end.and_then(|end| Some((end, self.text.get(self.at..end)?))) else {
            return PieceKind::Literal;
        };
        let (mut commas, mut depth, mut quote) = (Vec::new(), 0, None);
        for (at, byte) in inside.bytes().enumerate() {
            match byte {
                b'"' | b'\'' if quote.is_none_or(|open| open == byte) => quote = quote.xor(Some(byte)),
                b'{' => depth += 1,
                b'}' => depth -= 1,
                b',' if depth == 0 && quote.is_none() => commas.push(self.at + at),
                _ => {}
            }
        }
        let is_bound = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let kind = match inside.split_once("..") {
            _ if quote.is_some() => return PieceKind::Literal,
            _ if !commas.is_empty() => {
                let starts = [self.at].into_iter().chain(commas.iter().map(|comma| comma + 1));
                let ranges = starts.zip(commas.iter().copied().chain([end]));
                let word = |(start, end)| self.within(start..end, Self::word).unwrap_or_default();
                PieceKind::Braces(ranges.map(word).collect())
            }
            Some((first, last)) if inside.split("..").all(is_bound) => match (first.parse(), last.parse()) {
                // A leading zero asks for padding.
                (Ok(from), Ok(to)) if from <= to && (first == "0" || !first.starts_with('0')) => {
                    PieceKind::Sequence(from..=to)
                }
                _ => PieceKind::Opaque(Vec::new()),
            },
            _ => return PieceKind::Literal,
        };
        self.at = end + 1;
        kind
    }

    /// Whether `((` is next, and closed by `))`. Otherwise it opens two subshells.
    pub(super) fn at_arithmetic(&self) -> bool {
        self.rest().starts_with("((")
            && self.closer(b'(', b')', |_| false).is_some_and(|end| self.text.get(end - 1..end) == Some(")"))
    }

    pub(super) fn arithmetic(&mut self) -> Parse<Word> {
        let inside = self.double_parentheses()?;
        Ok(self.within(inside, Self::here_word).unwrap_or_default())
    }

    /// Skips `((...))`, and gives the place of what is inside.
    pub(super) fn double_parentheses(&mut self) -> Parse<Range<usize>> {
        let Some(end) = self.closer(b'(', b')', |_| false) else { return self.fail("`))` is missing") };
        Ok(std::mem::replace(&mut self.at, end + 1) + 2..end - 1)
    }

    /// Where the bracket that is next is closed, if that is near and before any byte that `stops`.
    fn closer(&self, open: u8, close: u8, stops: impl Fn(u8) -> bool) -> Option<usize> {
        let mut depth = 0;
        let mut bytes = self.rest().bytes().take(MAX_BRACKETED_BYTES).take_while(|byte| !stops(*byte));
        let length = bytes.position(|byte| {
            depth += i32::from(byte == open) - i32::from(byte == close);
            depth <= 0
        });
        length.filter(|length| *length > 0).map(|length| self.at + length)
    }
}
