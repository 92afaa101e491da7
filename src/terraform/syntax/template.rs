//! Quoted strings, heredocs and template files, with `~` and `<<-` applied.
//!
//! Outside quotes, text is taken a line at a time: Terraform strips and unindents by the line, and
//! each line then keeps its own place.

use std::ops::Range;

use compact_str::CompactString;

use super::scanner::{LineBreaks, Scanner, leading_name};
use super::{Expr, Form, Loop, TemplatePart};
use crate::source::{ByteSet, Result, limits};
use crate::terraform::Kind;
use crate::terraform::text::Text;

enum Token {
    /// With its escapes undone.
    Text(CompactString, Range<usize>),
    Tag(TemplateTag),
}

/// `${…}` or `%{…}`.
struct TemplateTag {
    start: usize,
    /// A `~` at its start or its end, which strips the white space on that side.
    strips_before: bool,
    strips_after: bool,
    kind: TagKind,
}

enum TagKind {
    Value(Expr),
    If(Expr),
    For(Loop),
    Closing(Closing),
}

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Closing {
    Else,
    Endif,
    Endfor,
}

/// What stands for itself between quotes, and in a heredoc or a template file.
const PLAIN_IN_QUOTES: ByteSet = ByteSet::all_but(b"$%\n\"\\");
const PLAIN_IN_LINE: ByteSet = ByteSet::all_but(b"$%\n");

type Tokens = std::iter::Peekable<std::vec::IntoIter<Token>>;

impl Scanner<'_> {
    /// From after the opening quote.
    pub fn quoted(&mut self) -> Result<Form> {
        // Most strings have no escape and no tag.
        let (plain, rest) = self.rest().split_at(PLAIN_IN_QUOTES.leading(self.rest()));
        if rest.starts_with('"') {
            self.at += plain.len() + 1;
            return Ok(Form::Literal(Kind::String(Text::literal(plain))));
        }
        let (opening, mut tokens) = (self.at - 1, Vec::new());
        loop {
            let start = self.at;
            let (text, range) = (self.quoted_text()?, start..self.at);
            let next = self.rest().bytes().next();
            if next == Some(b'"') && tokens.is_empty() {
                self.at += 1;
                return Ok(Form::Literal(Kind::String(Text::literal(&text))));
            }
            if !text.is_empty() {
                tokens.push(Token::Text(text, range));
            }
            match next {
                Some(b'"') => break,
                Some(b'$' | b'%') => tokens.push(Token::Tag(self.tag()?)),
                _ => return Err(self.refuse(opening, "this string is not closed on its line")),
            }
        }
        self.at += 1;
        strip(&mut tokens);
        self.template(tokens)
    }

    /// Reads up to a quote, a tag or the end of the line.
    pub fn quoted_text(&mut self) -> Result<CompactString> {
        let mut text = CompactString::default();
        loop {
            self.plain_text(&mut text, &PLAIN_IN_QUOTES);
            let Some(escape) = self.rest().strip_prefix('\\') else { return Ok(text) };
            let coded = |digits| coded_character(escape.get(1..=digits)?);
            let (character, length) = match escape.bytes().next() {
                Some(b'n') => (Some('\n'), 2),
                Some(b'r') => (Some('\r'), 2),
                Some(b't') => (Some('\t'), 2),
                Some(same @ (b'"' | b'\\')) => (Some(same.into()), 2),
                Some(b'u') => (coded(4), 6),
                Some(b'U') => (coded(8), 10),
                _ => (None, 0),
            };
            text.push(
                character.ok_or_else(|| self.refuse(self.at, "this is no escape; a backslash is written twice"))?,
            );
            self.at += length;
        }
    }

    /// Copies up to a tag or a byte that is not `plain`, undoing `$${` and `%%{`.
    fn plain_text(&mut self, text: &mut CompactString, plain: &ByteSet) {
        loop {
            let rest = self.rest();
            let length = plain.leading(rest);
            text.push_str(&rest[..length]);
            self.at += length;
            let (kept, length) = match self.rest().as_bytes() {
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => (1..3, 3),
                [b'$' | b'%', next @ ..] if !next.starts_with(b"{") => (0..1, 1),
                _ => return,
            };
            text.push_str(&self.rest()[kept]);
            self.at += length;
        }
    }

    pub fn heredoc(&mut self) -> Result<Form> {
        let (opening, is_indented) = (self.at, self.rest().starts_with("<<-"));
        self.at += 2 + usize::from(is_indented);
        let marker = leading_name(self.rest());
        self.at += marker.len();
        if marker.is_empty() || !matches!(self.rest().as_bytes(), [b'\n', ..] | [b'\r', b'\n', ..]) {
            return Err(self.refuse(self.at, "a heredoc starts with a name and a line break"));
        }
        self.at += self.rest().find('\n').map_or(0, |at| at + 1);
        let mut tokens = Vec::new();
        loop {
            match self.rest().lines().next() {
                None => return Err(self.refuse(opening, "this heredoc is never closed")),
                Some(line) if line.trim() == marker => break self.at += line.len(),
                Some(_) => self.line(&mut tokens)?,
            }
        }
        strip(&mut tokens);
        if is_indented {
            unindent(&mut tokens);
        }
        self.template(tokens)
    }

    pub fn template_file(&mut self) -> Result<Form> {
        let mut tokens = Vec::new();
        while !self.rest().is_empty() {
            self.line(&mut tokens)?;
        }
        strip(&mut tokens);
        self.template(tokens)
    }

    /// Reads as far as the first line break that is not inside a tag.
    fn line(&mut self, tokens: &mut Vec<Token>) -> Result<()> {
        loop {
            let (start, mut text) = (self.at, CompactString::default());
            self.plain_text(&mut text, &PLAIN_IN_LINE);
            let is_at_tag = self.rest().starts_with(['$', '%']);
            if self.rest().starts_with('\n') {
                text.push('\n');
                self.at += 1;
            }
            if !text.is_empty() {
                tokens.push(Token::Text(text, start..self.at));
            }
            if !is_at_tag {
                return Ok(());
            }
            tokens.push(Token::Tag(self.tag()?));
        }
    }

    fn tag(&mut self) -> Result<TemplateTag> {
        let (start, is_value) = (self.at, self.rest().starts_with('$'));
        self.at += 2;
        self.nested(LineBreaks::Ignored, |this| {
            let strips_before = this.take("~");
            let kind = if is_value { TagKind::Value(this.expression()?) } else { this.directive()? };
            let strips_after = this.take("~");
            this.expect("}").map(|()| TemplateTag { start, strips_before, strips_after, kind })
        })
    }

    fn directive(&mut self) -> Result<TagKind> {
        const KEYWORDS: &str = "`if`, `for`, `else`, `endif` or `endfor`";
        Ok(match self.name(KEYWORDS)? {
            "if" => TagKind::If(self.expression()?),
            "for" => TagKind::For(self.loop_header()?),
            other => TagKind::Closing(other.parse().map_err(|_| self.expected(KEYWORDS))?),
        })
    }

    fn template(&self, tokens: Vec<Token>) -> Result<Form> {
        let mut tokens = tokens.into_iter().peekable();
        let parts = self.parts(&mut tokens, 0)?;
        match tokens.next() {
            Some(Token::Tag(tag)) => Err(self.refuse(tag.start, "this closes no `if` or `for`")),
            _ => Ok(Form::Template(parts)),
        }
    }

    /// The parts up to the next closing tag, which is left in `tokens`.
    fn parts(&self, tokens: &mut Tokens, depth: usize) -> Result<Vec<TemplatePart>> {
        let mut parts = Vec::new();
        while let Some(token) = tokens.next_if(|token| token.closing().is_none()) {
            let tag = match token {
                Token::Text(text, range) => {
                    parts.push(TemplatePart::Text(text, self.span(range)));
                    continue;
                }
                Token::Tag(tag) => tag,
            };
            if depth == limits::NESTING {
                return Err(self.refuse(tag.start, &format!("expected at most {} nested levels", limits::NESTING)));
            }
            let take = |tokens: &mut Tokens, wanted| tokens.next_if(|token| token.closing() == Some(wanted)).is_some();
            let (part, closing) = match tag.kind {
                TagKind::Value(value) => (TemplatePart::Value(value), None),
                TagKind::For(over) => (TemplatePart::For(over, self.parts(tokens, depth + 1)?), Some(Closing::Endfor)),
                TagKind::If(test) => {
                    let then = self.parts(tokens, depth + 1)?;
                    let otherwise =
                        if take(tokens, Closing::Else) { self.parts(tokens, depth + 1)? } else { Vec::new() };
                    (TemplatePart::If(test, then, otherwise), Some(Closing::Endif))
                }
                TagKind::Closing(_) => break,
            };
            if let Some(missing) = closing.filter(|&closing| !take(tokens, closing)) {
                return Err(self.refuse(tag.start, &format!("this has no `%{{ {missing} }}`")));
            }
            parts.push(part);
        }
        Ok(parts)
    }
}

impl Token {
    fn closing(&self) -> Option<Closing> {
        match self {
            Self::Tag(TemplateTag { kind: TagKind::Closing(closing), .. }) => Some(*closing),
            _ => None,
        }
    }
}

fn coded_character(digits: &str) -> Option<char> {
    // `from_str_radix` would take a sign too.
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    char::from_u32(u32::from_str_radix(digits, 16).ok()?)
}

fn strip(tokens: &mut [Token]) {
    for at in 1..tokens.len() {
        match &mut tokens[at - 1..=at] {
            [Token::Tag(tag), Token::Text(text, range)] if tag.strips_after => {
                cut_start(text, range, text.len() - text.trim_start().len());
            }
            [Token::Text(text, range), Token::Tag(tag)] if tag.strips_before => {
                range.end = range.end.saturating_sub(text.len() - text.trim_end().len());
                text.truncate(text.trim_end().len());
            }
            _ => {}
        }
    }
}

fn unindent(tokens: &mut [Token]) {
    let mut line_starts = Vec::new();
    let mut at_line_start = true;
    for token in tokens {
        let starts_line = at_line_start;
        at_line_start = matches!(token, Token::Text(text, _) if text.ends_with('\n'));
        match token {
            Token::Tag(_) if starts_line => return,
            Token::Text(text, range) if starts_line && !(at_line_start && text.trim().is_empty()) => {
                line_starts.push((text, range));
            }
            _ => {}
        }
    }
    let indent = |text: &str| text.chars().take_while(|c| c.is_whitespace()).count();
    let least = line_starts.iter().map(|(text, _)| indent(text)).min().unwrap_or(0);
    for (text, range) in line_starts {
        cut_start(text, range, text.chars().take(least).map(char::len_utf8).sum());
    }
}

fn cut_start(text: &mut CompactString, range: &mut Range<usize>, bytes: usize) {
    text.drain(..bytes);
    range.start += bytes;
}
