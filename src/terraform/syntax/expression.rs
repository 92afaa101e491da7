//! Expressions in HCL's own notation.

use compact_str::CompactString;

use super::scanner::{LineBreaks, Scanner, leading_name};
use super::{Access, BinaryOperator, Call, Expr, For, Form, Loop};
use crate::source::Result;
use crate::terraform::Kind;

/// How many operators may stand one inside another, as in `a || b || …`. Walks over the tree are recursive.
const MAX_CHAIN: usize = 500;

impl Scanner<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        let outer_chain = std::mem::take(&mut self.longest_chain);
        let start = self.start();
        let mut expr = self.operand()?;
        let mut operators = 0;
        // Most expressions are one operand.
        if !matches!(self.ahead().as_bytes(), [b'\n' | b',' | b')' | b']' | b'}', ..] | [b'=', b' ', ..]) {
            expr = self.operations(start, expr, &mut operators)?;
        }
        self.longest_chain = outer_chain.max(self.longest_chain + operators);
        Ok(expr)
    }

    /// The rest of an expression, whose `first` operand is at `start`.
    fn operations(&mut self, mut start: usize, first: Expr, operators: &mut usize) -> Result<Expr> {
        // `a ? b : c ? d : e` is read in a loop, so that a long one does not count as nesting.
        let mut arms = Vec::new();
        let mut last = self.binary_after(start, first, 0, operators)?;
        while self.take("?") {
            self.count_operator(operators)?;
            arms.push((start, last, self.nested(self.line_breaks, Self::expression)?));
            self.expect(":")?;
            start = self.start();
            last = self.binary(0, operators)?;
        }
        Ok(arms.into_iter().rfold(last, |otherwise, (start, test, then)| Expr {
            form: Form::Conditional(Box::new([test, then, otherwise])),
            span: self.since(start),
        }))
    }

    fn count_operator(&self, operators: &mut usize) -> Result<()> {
        *operators += 1;
        match *operators + self.longest_chain {
            ..=MAX_CHAIN => Ok(()),
            _ => Err(self.expected(&format!("at most {MAX_CHAIN} operators in a row"))),
        }
    }

    /// Operands joined by operators that bind at least as tightly as `weakest`.
    fn binary(&mut self, weakest: u8, operators: &mut usize) -> Result<Expr> {
        let start = self.start();
        let left = self.operand()?;
        self.binary_after(start, left, weakest, operators)
    }

    fn binary_after(&mut self, start: usize, mut left: Expr, weakest: u8, operators: &mut usize) -> Result<Expr> {
        while let Some(operator) = BinaryOperator::leading(self.ahead()).filter(|it| it.precedence() >= weakest) {
            self.take(operator.spelling());
            self.count_operator(operators)?;
            let right = self.binary(operator.precedence() + 1, operators)?;
            left = Expr { form: Form::Binary(operator, Box::new([left, right])), span: self.since(start) };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr> {
        self.count_value()?;
        let start = self.start();
        let term = self.term()?;
        if !matches!(self.ahead().as_bytes(), [b'.' | b'[', ..]) {
            return Ok(term);
        }
        let accesses = self.accesses()?;
        let is_bare = self.text.as_bytes()[start] != b'(';
        let form = match term.form {
            _ if accesses.is_empty() => return Ok(term),
            Form::Name(name, _) if is_bare => Form::Name(name, accesses),
            _ => Form::Access(Box::new(term), accesses),
        };
        Ok(Expr { form, span: self.since(start) })
    }

    fn term(&mut self) -> Result<Expr> {
        let start = self.at;
        let form = match self.rest().as_bytes() {
            [b'0'..=b'9', ..] => Form::Literal(Kind::Number(self.number()?)),
            [b'<', b'<', ..] => self.heredoc()?,
            [first @ (b'"' | b'(' | b'[' | b'{' | b'!' | b'-'), ..] => {
                self.at += 1;
                match first {
                    b'"' => self.quoted()?,
                    b'(' => return self.expression_before(")"),
                    b'[' => self.nested(LineBreaks::Ignored, Self::tuple)?,
                    b'{' => self.nested(LineBreaks::Ignored, Self::object)?,
                    b'!' => Form::Not(Box::new(self.nested(self.line_breaks, Self::operand)?)),
                    _ => match self.nested(self.line_breaks, Self::operand)? {
                        Expr { form: Form::Literal(Kind::Number(number)), .. } => Form::Literal(Kind::Number(-number)),
                        operand => Form::Negate(Box::new(operand)),
                    },
                }
            }
            _ => self.name_or_call()?,
        };
        Ok(Expr { form, span: self.since(start) })
    }

    /// An expression in brackets, from after the opening one.
    fn expression_before(&mut self, closing: &str) -> Result<Expr> {
        self.nested(LineBreaks::Ignored, |this| {
            let inner = this.expression()?;
            this.expect(closing).map(|()| inner)
        })
    }

    fn number(&mut self) -> Result<f64> {
        let start = self.at;
        loop {
            self.at += match self.rest().as_bytes() {
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9' | b'e' | b'E', ..] | [b'e' | b'E', b'0'..=b'9', ..] => 1,
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 2,
                _ => break,
            };
        }
        let number = self.text[start..self.at].parse::<f64>();
        number.map(|number| number.min(f64::MAX)).map_err(|_| self.refuse(start, "this is not a number"))
    }

    fn name_or_call(&mut self) -> Result<Form> {
        let mut name = CompactString::from(self.name("an expression")?);
        if !matches!(self.ahead().as_bytes(), [b'(', ..] | [b':', b':', ..]) {
            return Ok(match name.as_str() {
                "null" => Form::Literal(Kind::Null),
                "true" | "false" => Form::Literal(Kind::Bool(name == "true")),
                _ => Form::Name(name, Vec::new()),
            });
        }
        while self.take("::") {
            name.extend(["::", self.name("a function's name")?]);
        }
        let name = name.strip_prefix("core::").unwrap_or(&name).into();
        self.expect("(")?;
        self.nested(LineBreaks::Ignored, |this| {
            let arguments = this.items_before(")")?;
            let spread = !arguments.is_empty() && this.take("...");
            this.close_list(")").map(|()| Form::Call(Box::new(Call { name, arguments, spread })))
        })
    }

    fn tuple(&mut self) -> Result<Form> {
        if self.take_keyword("for") {
            return self.for_expression("]");
        }
        let items = self.items_before("]")?;
        self.close_list("]").map(|()| Form::Tuple(items))
    }

    /// Expressions with commas between them, and perhaps one after the last.
    fn items_before(&mut self, closing: &str) -> Result<Vec<Expr>> {
        let mut items = Vec::new();
        while (items.is_empty() || self.take(",")) && !self.ahead().starts_with(closing) {
            items.push(self.expression()?);
        }
        Ok(items)
    }

    fn close_list(&mut self, closing: &str) -> Result<()> {
        if self.take(closing) { Ok(()) } else { Err(self.expected(&format!("`,` or `{closing}`"))) }
    }

    fn object(&mut self) -> Result<Form> {
        if self.take_keyword("for") {
            return self.for_expression("}");
        }
        self.line_breaks = LineBreaks::EndItems;
        let mut items = Vec::new();
        loop {
            self.skip_blank_lines();
            if self.take("}") {
                return Ok(Form::Object(items));
            }
            let key = self.object_key()?;
            if !self.take("=") && !self.take(":") {
                return Err(self.expected("`=` after the key"));
            }
            items.push((key, self.expression()?));
            if !self.take(",") && !self.ahead().starts_with(['\n', '}']) {
                return Err(self.expected("`,`, a line break or `}`"));
            }
        }
    }

    /// A bare name is a string here, even `null`.
    fn object_key(&mut self) -> Result<Expr> {
        let (start, name) = (self.at, leading_name(self.rest()));
        let key = self.expression()?;
        Ok(if self.at == start + name.len() { Expr::string(name, key.span) } else { key })
    }

    /// `key, value in collection`, from after the `for`.
    pub fn loop_header(&mut self) -> Result<Loop> {
        let first = self.name("a name after `for`")?.into();
        let (key, value) =
            if self.take(",") { (Some(first), self.name("a second name")?.into()) } else { (None, first) };
        if !self.take_keyword("in") {
            return Err(self.expected("`in`"));
        }
        Ok(Loop { key, value, collection: self.expression()? })
    }

    fn for_expression(&mut self, closing: &str) -> Result<Form> {
        let over = self.loop_header()?;
        self.expect(":")?;
        let (mut key, mut value) = (None, self.expression()?);
        if closing == "}" {
            self.expect("=>")?;
            key = Some(std::mem::replace(&mut value, self.expression()?));
        }
        let grouped = key.is_some() && self.take("...");
        let filter = self.take_keyword("if").then(|| self.expression()).transpose()?;
        self.expect(closing).map(|()| Form::For(Box::new(For { over, key, value, grouped, filter })))
    }

    fn accesses(&mut self) -> Result<Vec<Access>> {
        let mut written = Vec::new();
        loop {
            let notation = match self.ahead().as_bytes() {
                [b'.', b'.', ..] => break,
                [b'.', ..] => AccessNotation::Dot,
                [b'[', ..] => AccessNotation::Bracket,
                _ => break,
            };
            self.at = self.start() + 1;
            written.push((notation, self.access(notation)?));
        }
        // `[*]` applies to all that follows it, and the older `.*` only as far as the dots go.
        let mut dotted = 0;
        for (following, (notation, access)) in written.iter_mut().rev().enumerate() {
            if let Access::Splat(reach) = access {
                *reach = if *notation == AccessNotation::Dot { dotted } else { following };
            }
            dotted =
                if *notation == AccessNotation::Dot && !matches!(access, Access::Splat(_)) { dotted + 1 } else { 0 };
        }
        Ok(written.into_iter().map(|(_, access)| access).collect())
    }

    /// From after the dot or the opening bracket. A splat's reach is left at 0.
    fn access(&mut self, notation: AccessNotation) -> Result<Access> {
        if self.take("*") {
            return if notation == AccessNotation::Dot { Ok(()) } else { self.expect("]") }.map(|()| Access::Splat(0));
        }
        if notation == AccessNotation::Bracket {
            return Ok(Access::Index(Box::new(self.expression_before("]")?)));
        }
        let start = self.start();
        self.at += self.rest().bytes().take_while(u8::is_ascii_digit).count();
        Ok(match self.text[start..self.at].parse() {
            Ok(index) => {
                Access::Index(Box::new(Expr { form: Form::Literal(Kind::Number(index)), span: self.since(start) }))
            }
            Err(_) => Access::Name(self.name("an attribute's name")?.into()),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum AccessNotation {
    Dot,
    Bracket,
}
