//! Parses the commands that hold others: groups, branches, loops and functions.

use std::rc::Rc;

use super::syntax::{CommandForm, CommandList, LoopBody, Piece, PieceKind, Word};
use super::{Parse, Parser, Seen, SyntaxError, name_length};

impl Parser<'_> {
    /// `None` if a simple command is next.
    pub fn compound(&mut self) -> Parse<Option<CommandForm>> {
        if self.at_arithmetic() {
            return Ok(Some(CommandForm::Arithmetic(self.arithmetic()?)));
        }
        if self.eat("(") {
            let list = self.apart(Self::list)?;
            self.expect(")")?;
            return Ok(Some(CommandForm::Subshell(list)));
        }
        let token = self.token();
        let read: fn(&mut Self) -> Parse<CommandForm> = match token {
            "{" => |parser| parser.list_until("}").map(CommandForm::Group),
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

    fn list_until(&mut self, closer: &str) -> Parse<CommandList> {
        let list = self.list()?;
        self.expect_keyword(closer)?;
        Ok(list)
    }

    fn conditional(&mut self) -> Parse<CommandForm> {
        let mut arms = vec![(self.list_until("then")?, self.list()?)];
        while self.keyword("elif") {
            arms.push((self.list_until("then")?, self.list()?));
        }
        let otherwise = if self.keyword("else") { self.list()? } else { Vec::new() };
        self.expect_keyword("fi")?;
        Ok(CommandForm::If { arms, otherwise })
    }

    fn while_loop(&mut self, until: bool) -> Parse<CommandForm> {
        Ok(CommandForm::While { until, condition: self.list()?, body: self.body()? })
    }

    fn body(&mut self) -> Parse<LoopBody> {
        self.expect_keyword("do")?;
        let outer = std::mem::take(&mut self.seen);
        let body = LoopBody {
            list: self.list_until("done")?,
            leaves: self.seen.breaks || self.seen.ends,
            shifts: self.seen.shifts,
        };
        self.seen = Seen { ends: outer.ends || self.seen.ends, ..outer };
        Ok(body)
    }

    fn for_loop(&mut self) -> Parse<CommandForm> {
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
            return Ok(CommandForm::Count { header, body: self.body()? });
        }
        let name = self.at..self.at + name_length(self.rest());
        self.at = name.end;
        let words = if self.keyword("in") { Some(self.words_on_line()?) } else { None };
        self.skip_blanks();
        self.eat(";");
        Ok(CommandForm::For { name, words, body: self.body()? })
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

    fn case(&mut self) -> Parse<CommandForm> {
        let subject = self.required_word()?;
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok(CommandForm::Case { subject, arms });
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

    fn function(&mut self) -> Parse<CommandForm> {
        self.skip_blanks();
        let name = self.at..self.at + self.token().len();
        self.at = name.end;
        self.skip_blanks();
        self.eat("()");
        self.skip_lines()?;
        Ok(CommandForm::Function { name, body: Rc::new(self.apart(|parser| parser.nested(Self::command))?) })
    }

    fn double_brackets(&mut self) -> Parse<CommandForm> {
        let literal = |range| vec![Piece { kind: PieceKind::Literal, range, quoted: false }];
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            let start = self.at;
            if self.keyword("]]") {
                return Ok(CommandForm::Test(words));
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
}
