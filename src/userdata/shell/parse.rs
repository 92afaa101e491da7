//! Parses the commands of a POSIX or Bash script. Words are in `words.rs`.

use std::ops::Range;
use std::rc::Rc;

use super::redirects::Pending;
use super::syntax::{
    Assigned, Assignment, Body, Chain, Command, DECLARING_BUILTINS, Form, Link, List, Piece, PieceKind, Pipeline, Word,
};

/// How deep commands and expansions may nest. Real scripts stay under ten.
const MAX_NESTING: usize = 40;

/// Words that end the list before them.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// Like a shell, the parser keeps the commands that come before a syntax error.
#[derive(Debug)]
pub struct Parsed {
    pub list: List,
    pub here_documents: Vec<Word>,
    pub errors: Vec<SyntaxError>,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub at: usize,
    pub message: String,
}

pub(super) type Parse<T> = Result<T, SyntaxError>;

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser { text, ..Parser::default() };
    let mut list = Vec::new();
    let error = parser.list_into(&mut list).and_then(|()| parser.expect_end()).err();
    parser.errors.extend(error);
    Parsed { list, here_documents: parser.here_documents, errors: parser.errors }
}

#[derive(Default)]
pub(super) struct Parser<'a> {
    /// The script, cut short while a backquoted command or a here-document is read.
    pub text: &'a str,
    pub at: usize,
    depth: usize,
    /// What the innermost loop holds so far.
    seen: Seen,
    errors: Vec<SyntaxError>,
    pub pending: Vec<Pending>,
    pub here_documents: Vec<Word>,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    breaks: bool,
    /// A `return` or an `exit`.
    ends: bool,
    shifts: bool,
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

/// The length of the variable name that `text` starts with.
pub(super) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count()
}

impl<'a> Parser<'a> {
    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.at += token.len();
        }
        found
    }

    pub fn fail<T>(&self, message: impl Into<String>) -> Parse<T> {
        Err(SyntaxError { at: self.at, message: message.into() })
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth >= MAX_NESTING {
            return self.fail(format!("it nests more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads a function or a subshell, whose jumps leave no loop around it.
    pub fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.seen;
        let result = read(self);
        self.seen = outer;
        result
    }

    /// Reads `range` as if the script ended there. An error is kept, and does not end the script around it.
    pub fn within<T>(&mut self, range: Range<usize>, read: impl FnOnce(&mut Self) -> Parse<T>) -> Option<T> {
        let (text, at) = (self.text, self.at);
        (self.text, self.at) = (text.get(..range.end).unwrap_or_default(), range.start);
        let result = self.nested(read);
        (self.text, self.at) = (text, at);
        result.map_err(|error| self.errors.push(error)).ok()
    }

    /// The text up to the next blank or operator, which is how keywords are told.
    fn token(&self) -> &'a str {
        let rest = self.rest();
        rest.get(..rest.bytes().position(ends_word).unwrap_or(rest.len())).unwrap_or_default()
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.skip_blanks();
        self.token() == word && self.eat(word)
    }

    fn expect_keyword(&mut self, word: &str) -> Parse<()> {
        self.skip_lines()?;
        if self.keyword(word) { Ok(()) } else { self.fail(format!("`{word}` is missing")) }
    }

    pub fn expect(&mut self, token: &str) -> Parse<()> {
        if self.eat(token) { Ok(()) } else { self.fail(format!("`{token}` is missing")) }
    }

    fn expect_end(&self) -> Parse<()> {
        match self.rest().split_whitespace().next() {
            Some(_) => self.fail("this closes nothing"),
            None => Ok(()),
        }
    }

    /// Skips spaces, line continuations and a comment, but not the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\\') if self.eat("\\\n") => {}
                Some(b'#') => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                _ => return,
            }
        }
    }

    fn skip_lines(&mut self) -> Parse<()> {
        self.skip_blanks();
        while self.eat("\n") {
            for pending in std::mem::take(&mut self.pending) {
                self.here_document_body(&pending)?;
            }
            self.skip_blanks();
        }
        Ok(())
    }

    pub fn list(&mut self) -> Parse<List> {
        let mut list = Vec::new();
        self.nested(|parser| parser.list_into(&mut list))?;
        Ok(list)
    }

    fn list_into(&mut self, list: &mut List) -> Parse<()> {
        loop {
            self.skip_lines()?;
            if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.contains(&self.token()) {
                return Ok(());
            }
            let mut chain = self.chain()?;
            chain.background = self.eat("&");
            list.push(chain);
            if !self.rest().starts_with(";;") && !self.rest().starts_with(";&") {
                self.eat(";");
            }
        }
    }

    fn chain(&mut self) -> Parse<Chain> {
        let mut chain = Chain { first: self.pipeline()?, rest: Vec::new(), background: false };
        loop {
            let link = if self.eat("&&") {
                Link::And
            } else if self.eat("||") {
                Link::Or
            } else {
                return Ok(chain);
            };
            self.skip_lines()?;
            chain.rest.push((link, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parse<Pipeline> {
        self.keyword("time");
        let negated = self.keyword("!");
        let mut commands = vec![self.command()?];
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            commands.push(self.command()?);
        }
        Ok(Pipeline { negated, commands })
    }

    fn command(&mut self) -> Parse<Command> {
        self.skip_blanks();
        let start = self.at;
        let Some(form) = self.compound()? else { return self.simple() };
        let (range, mut redirects) = (start..self.at, Vec::new());
        self.skip_blanks();
        while self.redirect(&mut redirects)? {
            self.skip_blanks();
        }
        Ok(Command { form, redirects, range })
    }

    fn compound(&mut self) -> Parse<Option<Form>> {
        if self.at_arithmetic() {
            return Ok(Some(Form::Arithmetic(self.arithmetic()?)));
        }
        if self.eat("(") {
            let list = self.apart(Self::list)?;
            self.expect(")")?;
            return Ok(Some(Form::Subshell(list)));
        }
        let token = self.token();
        let read: fn(&mut Self) -> Parse<Form> = match token {
            "{" => |parser| parser.list_until("}").map(Form::Group),
            "if" => Self::conditional,
            "while" => |parser| parser.while_loop(false),
            "until" => |parser| parser.while_loop(true),
            "for" => Self::for_loop,
            "case" => Self::case,
            "function" => Self::function,
            "[[" => Self::double_brackets,
            _ if self.at_function(token) => return self.function().map(Some),
            _ => return Ok(None),
        };
        self.at += token.len();
        read(self).map(Some)
    }

    fn list_until(&mut self, closer: &str) -> Parse<List> {
        let list = self.list()?;
        self.expect_keyword(closer)?;
        Ok(list)
    }

    fn conditional(&mut self) -> Parse<Form> {
        let mut arms = vec![(self.list_until("then")?, self.list()?)];
        while self.keyword("elif") {
            arms.push((self.list_until("then")?, self.list()?));
        }
        let otherwise = if self.keyword("else") { self.list()? } else { Vec::new() };
        self.expect_keyword("fi")?;
        Ok(Form::If { arms, otherwise })
    }

    fn while_loop(&mut self, until: bool) -> Parse<Form> {
        Ok(Form::While { until, condition: self.list()?, body: self.body()? })
    }

    fn body(&mut self) -> Parse<Body> {
        self.expect_keyword("do")?;
        let outer = std::mem::take(&mut self.seen);
        let body = Body {
            list: self.list_until("done")?,
            leaves: self.seen.breaks || self.seen.ends,
            shifts: self.seen.shifts,
        };
        self.seen = Seen { ends: outer.ends || self.seen.ends, ..outer };
        Ok(body)
    }

    fn for_loop(&mut self) -> Parse<Form> {
        self.skip_blanks();
        if self.at_arithmetic() {
            let inside = self.double_parentheses()?;
            let mut start = inside.start;
            let header = [(); 3].map(|()| {
                let rest = self.text.get(start..inside.end).unwrap_or_default();
                let range = start..start + rest.find(';').unwrap_or(rest.len());
                start = inside.end.min(range.end + 1);
                self.within(range, Self::here_word).unwrap_or_default()
            });
            self.skip_blanks();
            self.eat(";");
            return Ok(Form::Count { header, body: self.body()? });
        }
        let name = self.at..self.at + name_length(self.rest());
        self.at = name.end;
        let words = if self.keyword("in") { Some(self.words_on_line()?) } else { None };
        self.skip_blanks();
        self.eat(";");
        Ok(Form::For { name, words, body: self.body()? })
    }

    fn words_on_line(&mut self) -> Parse<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_blanks();
        while self.at_word() {
            words.push(self.word()?);
            self.skip_blanks();
        }
        Ok(words)
    }

    fn case(&mut self) -> Parse<Form> {
        let subject = self.required_word()?;
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok(Form::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = self.words_on_line()?;
            while self.eat("|") {
                patterns.extend(self.words_on_line()?);
            }
            self.expect(")")?;
            arms.push((patterns, self.list()?));
            if self.eat(";;&") || self.eat(";&") {
                let message = "falling through to the next pattern is not followed".to_owned();
                self.errors.push(SyntaxError { at: self.at - 2, message });
            }
            self.eat(";;");
        }
    }

    fn at_function(&self, name: &str) -> bool {
        let after = self.rest().get(name.len()..).unwrap_or_default().trim_start_matches(' ');
        !name.is_empty() && after.starts_with("()") && !name.contains(['=', '$', '"', '\''])
    }

    fn function(&mut self) -> Parse<Form> {
        self.skip_blanks();
        let name = self.at..self.at + self.token().len();
        self.at = name.end;
        self.skip_blanks();
        self.eat("()");
        self.skip_lines()?;
        Ok(Form::Function { name, body: Rc::new(self.apart(|parser| parser.nested(Self::command))?) })
    }

    fn double_brackets(&mut self) -> Parse<Form> {
        let literal = |range| vec![Piece { kind: PieceKind::Literal, range, quoted: false }];
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            let start = self.at;
            if self.keyword("]]") {
                return Ok(Form::Test(words));
            }
            if self.at_word() {
                words.push(self.word()?);
                if self.text.get(start..self.at) == Some("=~") {
                    self.skip_blanks();
                    words.push(self.regex()?);
                }
            } else if ["&&", "||", "(", ")", "<", ">", "|"].iter().any(|operator| self.eat(operator)) {
                words.push(literal(start..self.at));
            } else {
                return self.fail("`]]` is missing");
            }
        }
    }

    fn simple(&mut self) -> Parse<Command> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let mut range = self.at..self.at;
        // Their arguments are assignments too, with the same quoting and arrays.
        let mut declares = false;
        loop {
            if self.redirect(&mut redirects)? {
            } else if !self.at_word() {
                break;
            } else if (words.is_empty() || declares)
                && let Some(assignment) = self.assignment()?
            {
                assignments.push(assignment);
            } else {
                if words.is_empty() {
                    let program = self.token();
                    declares = DECLARING_BUILTINS.contains(&program);
                    self.seen.breaks |= program == "break";
                    self.seen.ends |= matches!(program, "return" | "exit");
                    self.seen.shifts |= program == "shift";
                }
                words.push(self.word()?);
            }
            range.end = self.at;
            self.skip_blanks();
        }
        if range.is_empty() {
            return self.fail("a command is missing");
        }
        Ok(Command { form: Form::Simple { assignments, words }, redirects, range })
    }

    fn assignment(&mut self) -> Parse<Option<Assignment>> {
        let name = self.at..self.at + name_length(self.rest());
        self.at = name.end;
        let subscript = self.rest().strip_prefix('[').filter(|_| !name.is_empty()).and_then(|rest| {
            let end = rest.find([']', '\n', ' '])?;
            ["]=", "]+="].iter().any(|operator| rest[end..].starts_with(operator)).then_some(end)
        });
        let index = subscript.and_then(|length| self.within(name.end + 1..name.end + 1 + length, Self::here_word));
        self.at += subscript.map_or(0, |length| length + 2);
        let append = !name.is_empty() && self.eat("+=");
        if name.is_empty() || !(append || self.eat("=")) {
            self.at = name.start;
            return Ok(None);
        }
        if !self.eat("(") {
            return Ok(Some(Assignment { name, index, append, value: Assigned::Word(self.word()?) }));
        }
        let mut elements = Vec::new();
        self.skip_lines()?;
        while !self.eat(")") {
            elements.push(self.required_word()?);
            self.skip_lines()?;
        }
        Ok(Some(Assignment { name, index, append, value: Assigned::Array(elements) }))
    }

    pub fn required_word(&mut self) -> Parse<Word> {
        self.skip_blanks();
        if self.at_word() { self.word() } else { self.fail("a word is missing") }
    }
}
