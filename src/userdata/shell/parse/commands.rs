//! Parses lists, pipelines, simple commands and assignments.

use super::syntax::{
    Assigned, Assignment, Chain, ChainOperator, CommandForm, CommandList, DECLARING_BUILTINS, Pipeline, ShellCommand,
    Word,
};
use super::{Parse, Parser, name_length};

/// Words that end the list before them.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    pub fn list(&mut self) -> Parse<CommandList> {
        let mut list = Vec::new();
        self.nested(|parser| parser.list_into(&mut list))?;
        Ok(list)
    }

    pub fn list_into(&mut self, list: &mut CommandList) -> Parse<()> {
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
                ChainOperator::And
            } else if self.eat("||") {
                ChainOperator::Or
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

    pub fn command(&mut self) -> Parse<ShellCommand> {
        self.skip_blanks();
        let start = self.at;
        let Some(form) = self.compound()? else { return self.simple() };
        let (range, mut redirects) = (start..self.at, Vec::new());
        self.skip_blanks();
        while self.redirect(&mut redirects)? {
            self.skip_blanks();
        }
        Ok(ShellCommand { form, redirects, range })
    }

    fn simple(&mut self) -> Parse<ShellCommand> {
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
        Ok(ShellCommand { form: CommandForm::Simple { assignments, words }, redirects, range })
    }

    fn assignment(&mut self) -> Parse<Option<Assignment>> {
        let name = self.at..self.at + name_length(self.rest());
        self.at = name.end;
        let after_bracket = if name.is_empty() { None } else { self.rest().strip_prefix('[') };
        let subscript = after_bracket.and_then(|rest| {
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
