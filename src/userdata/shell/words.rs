//! Parses words: quoting, parameters and command substitution.

use std::ops::Range;

use super::parse::{Parse, Parser, ends_word, name_length};
use super::syntax::{Modifier, Piece, PieceKind, Word};

/// What surrounds the text being read, which decides what ends it and what is special in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Word,
    DoubleQuotes,
    HereDocument,
    Braces,
}

impl Within {
    fn ends_at(self, byte: u8) -> bool {
        match self {
            Self::Word => ends_word(byte),
            Self::DoubleQuotes => byte == b'"',
            Self::HereDocument => false,
            Self::Braces => byte == b'}',
        }
    }

    fn is_quoted(self) -> bool {
        matches!(self, Self::DoubleQuotes | Self::HereDocument)
    }

    fn is_special(self, byte: u8) -> bool {
        matches!(byte, b'\\' | b'$' | b'`') || (matches!(byte, b'"' | b'\'') && !self.is_quoted())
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
        let list = self.list()?;
        self.expect(")")?;
        let kind = if reads { PieceKind::OutputFile(list) } else { PieceKind::Opaque };
        Ok(vec![Piece { kind, range: start..self.at, quoted: true }])
    }

    pub(super) fn here_text(&mut self) -> Parse<Word> {
        self.pieces(Within::HereDocument)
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
                    let kind = self.within(inside, Self::list).map_or(PieceKind::Opaque, PieceKind::Output);
                    word.push(Piece { kind, range: start..self.at, quoted });
                }
                _ if !quoted && self.eat("'") => word.push(literal(self.until_unescaped(b'\'', true)?, true)),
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
        if self.rest().starts_with("((") {
            self.skip_parentheses()?;
            return Ok(PieceKind::Opaque);
        }
        if self.eat("(") {
            let list = self.list()?;
            self.expect(")")?;
            return Ok(PieceKind::Output(list));
        }
        if self.eat("{") {
            return self.nested(Self::braced);
        }
        let name = self.parameter_name();
        Ok(if name.is_empty() { PieceKind::Literal } else { PieceKind::Parameter { name, modifier: Modifier::None } })
    }

    fn parameter_name(&mut self) -> Range<usize> {
        let start = self.at;
        let special = self.peek().is_some_and(|byte| byte.is_ascii_digit() || b"@*#?$!-".contains(&byte));
        self.at += if special { 1 } else { name_length(self.rest()) };
        start..self.at
    }

    fn braced(&mut self) -> Parse<PieceKind> {
        let name = self.parameter_name();
        let _ = self.eat("[@]") || self.eat("[*]");
        let operators = [":-", "-", ":=", "=", ":+", "+", ":?", "?", "##", "#", "%%", "%", "["];
        let operator = operators.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        let start = self.at;
        let word = self.pieces(Within::Braces)?;
        let written = self.text.get(start..self.at).unwrap_or_default();
        self.expect("}")?;
        let modifier = match operator {
            ":-" | "-" | ":=" | "=" => Modifier::Default { word, assign: operator.ends_with('=') },
            ":+" | "+" => Modifier::Alternative(word),
            "#" | "##" => Modifier::TrimStart { pattern: word, longest: operator == "##" },
            "%" | "%%" => Modifier::TrimEnd { pattern: word, longest: operator == "%%" },
            ":?" | "?" => Modifier::None,
            "[" => match written.strip_suffix(']').and_then(|index| index.parse().ok()) {
                Some(index) => Modifier::Element(index),
                None => return Ok(PieceKind::Opaque),
            },
            _ if word.is_empty() => Modifier::None,
            _ => return Ok(PieceKind::Opaque),
        };
        Ok(PieceKind::Parameter { name, modifier })
    }

    /// Skips from a `(` to the one that closes it.
    pub(super) fn skip_parentheses(&mut self) -> Parse<()> {
        let mut open = 0_usize;
        for (offset, byte) in self.rest().bytes().enumerate() {
            match byte {
                b'(' => open += 1,
                b')' if open <= 1 => {
                    self.at += offset + 1;
                    return Ok(());
                }
                b')' => open -= 1,
                _ => {}
            }
        }
        self.fail("this parenthesis is never closed")
    }
}
