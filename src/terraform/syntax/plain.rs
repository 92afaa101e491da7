//! A fast path for HCL as generators write it: blocks, and one value to a line.
//!
//! The general parser would be the largest cost of a run. This reader knows only literals, references, lists and
//! objects, and hands any other line's value to that parser. At anything else it gives up and the whole file goes
//! there, so it never decides that a file is invalid.

use compact_str::CompactString;

use super::{Access, Attribute, Block, Body, Expr, Form};
use crate::source::{Source, Span};
use crate::terraform::Kind;

const MAX_DEPTH: usize = 16;
/// Any number this long is exact as a float.
const MAX_DIGITS: usize = 15;
const KEYWORDS: [&str; 4] = ["for", "true", "false", "null"];

pub fn blocks(source: &Source) -> Option<Vec<Block>> {
    let mut reader = Reader { source, at: 0 };
    let mut blocks = Vec::new();
    while reader.skip_blank_lines().is_some() {
        blocks.push(reader.block()?);
        reader.end_line()?;
    }
    Some(blocks)
}

struct Reader<'a> {
    source: &'a Source,
    at: usize,
}

impl<'a> Reader<'a> {
    fn block(&mut self) -> Option<Block> {
        let start = self.at;
        let (keyword, mut labels) = (self.name()?.into(), Vec::new());
        while self.skip_spaces() == Some(b'"') {
            labels.push(self.quoted()?.into());
        }
        let body = self.body(0)?;
        Some(Block { keyword, labels, span: self.since(start), body })
    }

    fn body(&mut self, depth: usize) -> Option<Body> {
        let mut attributes = self.lines_in_braces(depth, |reader| {
            let start = reader.at;
            let name = reader.name()?;
            if reader.skip_spaces() == Some(b'{') {
                let body = reader.body(depth + 1)?;
                return Some(Attribute::written_block(name, reader.since(start), body));
            }
            let value = reader.assigned_value(depth)?;
            Some(Attribute { name: name.into(), span: reader.since(start), value })
        })?;
        attributes.sort_by(|a, b| a.name.cmp(&b.name));
        let is_block = |attribute: &Attribute| matches!(attribute.value.form, Form::Blocks(_));
        let is_set_twice = |[a, b]: &[Attribute; 2]| a.name == b.name && !(is_block(a) && is_block(b));
        (!attributes.array_windows().any(is_set_twice)).then(|| Body::new(attributes))
    }

    fn lines_in_braces<T>(&mut self, depth: usize, line: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.expect(b'{').filter(|()| depth < MAX_DEPTH)?;
        let mut lines = Vec::new();
        while self.expect(b'}').is_none() {
            self.end_line()?;
            if self.skip_blank_lines()? != b'}' {
                lines.push(line(self)?);
                self.is_at_line_end().then_some(())?;
            }
        }
        Some(lines)
    }

    /// `=` and a value. Outside brackets a line end ends an expression, so a line that parses is the whole of it.
    fn assigned_value(&mut self, depth: usize) -> Option<Expr> {
        self.expect(b'=')?;
        self.skip_spaces();
        let start = self.at;
        if let Some(value) = self.value(depth).filter(|_| self.is_at_line_end()) {
            return Some(value);
        }
        self.at = start;
        let line = self.take_while(|byte| byte != b'\n');
        let has_trivia = line.ends_with([' ', '\t', '\r']) || ["#", "//", "/*"].iter().any(|mark| line.contains(mark));
        if has_trivia { None } else { super::expression(line, &self.since(start)).ok() }
    }

    fn value(&mut self, depth: usize) -> Option<Expr> {
        let start = self.at;
        let form = match self.peek()? {
            b'"' => return Some(Expr::string(self.quoted()?, self.since(start))),
            b'{' => Form::Object(self.lines_in_braces(depth, |reader| reader.item(depth + 1))?),
            b'[' if depth < MAX_DEPTH => Form::Tuple(self.list(depth + 1)?),
            b'0'..=b'9' => {
                let digits = Some(self.take_while(|byte| byte.is_ascii_digit())).filter(|it| it.len() <= MAX_DIGITS)?;
                Form::Literal(Kind::Number(digits.parse().ok()?))
            }
            _ => match self.name()? {
                "true" => Form::Literal(Kind::Bool(true)),
                "false" => Form::Literal(Kind::Bool(false)),
                root if KEYWORDS.contains(&root) => return None,
                root => Form::Name(root.into(), self.attribute_names()?),
            },
        };
        Some(Expr { form, span: self.since(start) })
    }

    fn item(&mut self, depth: usize) -> Option<(Expr, Expr)> {
        let start = self.at;
        let key =
            if self.peek()? == b'"' { self.quoted()? } else { self.name().filter(|it| !KEYWORDS.contains(it))? };
        let key = Expr::string(key, self.since(start));
        self.skip_spaces();
        Some((key, self.assigned_value(depth)?))
    }

    fn list(&mut self, depth: usize) -> Option<Vec<Expr>> {
        self.expect(b'[')?;
        let mut items = Vec::new();
        while self.expect(b']').is_none() {
            if !items.is_empty() {
                self.expect(b',')?;
                self.skip_spaces();
            }
            items.push(self.value(depth)?);
        }
        Some(items)
    }

    fn attribute_names(&mut self) -> Option<Vec<Access>> {
        let mut names = Vec::new();
        while self.expect(b'.').is_some() {
            names.push(Access::Name(CompactString::from(self.name()?)));
        }
        Some(names)
    }

    fn name(&mut self) -> Option<&'a str> {
        self.peek().filter(|first| first.is_ascii_alphabetic() || *first == b'_')?;
        Some(self.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')))
    }

    /// A string with no escape and no template in it.
    fn quoted(&mut self) -> Option<&'a str> {
        self.expect(b'"')?;
        let text = self.take_while(|byte| !matches!(byte, b'"' | b'\\' | b'{' | ..b' '));
        self.expect(b'"').map(|()| text)
    }

    /// Gives the byte after them, unless the file ends.
    fn skip_blank_lines(&mut self) -> Option<u8> {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\n'));
            if self.peek()? != b'#' {
                return self.peek();
            }
            self.take_while(|byte| byte != b'\n' && byte != b'\r');
        }
    }

    fn skip_spaces(&mut self) -> Option<u8> {
        self.take_while(|byte| byte == b' ');
        self.peek()
    }

    fn is_at_line_end(&self) -> bool {
        self.peek() == Some(b'\n')
    }

    fn end_line(&mut self) -> Option<()> {
        self.expect(b'\n')
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    fn peek(&self) -> Option<u8> {
        self.source.text().as_bytes().get(self.at).copied()
    }

    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.source.text().get(self.at..).unwrap_or_default();
        let length = rest.bytes().position(|byte| !belongs(byte)).unwrap_or(rest.len());
        self.at += length;
        rest.get(..length).unwrap_or_default()
    }

    fn since(&self, start: usize) -> Span {
        self.source.span(start..self.at)
    }
}

/// Whether this reader took the file. Where it does, the general parser must give the same tree, with the same places.
#[cfg(any(fuzzing, test))]
pub fn assert_agrees(source: &Source) -> bool {
    let Some(plain) = blocks(source) else { return false };
    assert_eq!(
        format!("{:#?}", Ok::<_, ()>(plain)),
        format!("{:#?}", super::native::blocks(source)),
        "{}",
        source.text()
    );
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::assert_agrees;
    use crate::source::{Base, Source};

    const SAMPLE: &str = r#"# é
resource "t" "a" {
  b = "é $x %y"
  c = [1, 007, true, nullable.true, "", [], {}]
  d = {
    "k/1" = a.b-1.c
    k     = (f("${path.module}/x") ? null : 1.5)

    k = {
    }
  }
  e {}
  e {
    # note
    f = false
  }
}
"#;

    const PIECES: [&str; 22] = [
        "\n", " ", "\r", "\t", "{", "}", "[", "]", "\"", "\\", "=", ",", ".", "#", "${", "for", "null", "e", "0", "-",
        "é", "b = 1\n",
    ];

    fn is_taken(text: &str) -> bool {
        assert_agrees(&Source::new(Base::Tree, "main.tf", text))
    }

    #[test]
    fn generated_terraform_is_taken() {
        assert!(is_taken(SAMPLE));
        assert!(is_taken(include_str!("../../../expected/ipv4-nodes-dual-stack-balancer/kubernetes.tf")));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(3000))]

        #[test]
        fn whatever_is_taken_reads_as_the_general_parser_has_it(
            edits in prop::collection::vec((0..SAMPLE.len(), 0..3usize, select(&PIECES[..])), 1..3),
        ) {
            let mut text = SAMPLE.to_owned();
            for (at, removed, piece) in edits {
                text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + removed), piece);
            }
            is_taken(&text);
        }
    }
}
