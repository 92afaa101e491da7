//! HCL's own notation, from hcl-edit's tree to ours.

use std::borrow::Cow;
use std::ops::Range;

use compact_str::CompactString;
use hcl::edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, TraversalOperator, UnaryOperator};
use hcl::edit::structure::{self, Structure};
use hcl::edit::{Decorated, Span as Spanned, parser};

use super::template::Layout;
use super::{Access, Attribute, Block, Body, Call, Expr, For, Form, Loop};
use crate::source::diagnostic::{Diagnostic, Error, Result};
use crate::source::{Source, Span};
use crate::terraform::Kind;

pub fn blocks(source: &Source) -> Result<Vec<Block>> {
    let place = source.whole();
    let mut reader = Reader::new(source.text(), &place);
    // Taking the blocks by value frees each while it is still in the cache.
    let blocks = reader.whole_body()?.into_iter().map(|structure| match &structure {
        Structure::Block(block) => Ok(Block {
            keyword: block.ident.as_str().into(),
            labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
            span: reader.span_of(block),
            body: reader.body(&block.body),
        }),
        Structure::Attribute(attribute) => {
            let place = reader.span_of(attribute);
            let problem = Diagnostic::error(format!("{place}: `{}` is set outside any block", attribute.key.as_str()));
            Err(problem.help("values for variables belong in a .tfvars file").into())
        }
    });
    blocks.collect()
}

pub fn assignments(source: &Source) -> Result<Body> {
    let place = source.whole();
    let mut reader = Reader::new(source.text(), &place);
    let body = reader.whole_body()?;
    Ok(reader.body(&body))
}

pub struct Reader<'a> {
    pub text: &'a str,
    place: &'a Span,
    /// Whether `text` is exactly what stands at `place`, and not a string with its escapes undone.
    verbatim: bool,
    /// Where a key was changed to get it past the parser.
    disguised: Vec<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, place: &'a Span) -> Self {
        Self { text, place, verbatim: text.len() == place.range().len(), disguised: Vec::new() }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        if self.verbatim { self.place.slice(range) } else { self.place.clone() }
    }

    pub fn span_of(&self, node: &impl Spanned) -> Span {
        node.span().map_or_else(|| self.place.clone(), |range| self.span(range))
    }

    fn refuse(&self, error: &parser::Error) -> Error {
        let at = error.location().offset();
        let problem = Diagnostic::error(format!("invalid HCL: {}", error.message().replace('\n', "\\n")));
        let help = match self.text.get(at..).and_then(|rest| rest.chars().next()) {
            Some(odd) if !odd.is_ascii() && !odd.is_alphanumeric() || odd == '\r' => {
                format!("replace the character U+{:04X} with a plain space, quote or line end", u32::from(odd))
            }
            _ => "check the quotes and brackets here and on the lines above".to_owned(),
        };
        problem.at(&self.span(at..at + 1)).help(help).into()
    }

    /// Terraform lets an object repeat a key, and hcl-edit does not. So one letter of such a key is
    /// changed and the file parsed again; [`Self::item`] then takes the key from the real text.
    fn whole_body(&mut self) -> Result<structure::Body> {
        let (mut text, mut disguises) = (Cow::Borrowed(self.text), ('A'..='Z').chain('a'..='z'));
        loop {
            let error = match parser::parse_body(&text) {
                Ok(body) => return Ok(body),
                Err(error) => error,
            };
            let key = error.location().offset();
            let letter = key + usize::from(text.as_bytes().get(key) == Some(&b'"'));
            let is_letter = text.as_bytes().get(letter).is_some_and(u8::is_ascii_alphanumeric);
            let disguise = disguises.next().filter(|_| is_letter && error.message().contains("redefined object key"));
            let disguise = disguise.ok_or_else(|| self.refuse(&error))?;
            text.to_mut().replace_range(letter..=letter, disguise.encode_utf8(&mut [0]));
            self.disguised.push(key);
        }
    }

    pub fn whole_expression(&self) -> Result<Expr> {
        Ok(self.expr(&parser::parse_expr(self.text).map_err(|error| self.refuse(&error))?))
    }

    pub fn whole_template(&self) -> Result<Expr> {
        let template = parser::parse_template(self.text).map_err(|error| self.refuse(&error))?;
        Ok(Expr { form: self.template(&template, Layout::Lines), span: self.place.clone() })
    }

    fn body(&self, body: &structure::Body) -> Body {
        let attribute = |structure: &Structure| match structure {
            Structure::Attribute(attribute) => Attribute {
                name: attribute.key.as_str().into(),
                span: self.span_of(attribute),
                value: self.expr(&attribute.value),
            },
            Structure::Block(block) => self.nested(block),
        };
        let mut attributes = Vec::with_capacity(body.len());
        attributes.extend(body.iter().map(attribute));
        Body::new(attributes)
    }

    fn nested(&self, block: &structure::Block) -> Attribute {
        let (span, body) = (self.span_of(block), self.body(&block.body));
        match (block.ident.as_str(), block.labels.first()) {
            ("dynamic", Some(name)) => Attribute::dynamic(name.as_str(), span, body),
            (name, _) => Attribute::written_block(name, span, body),
        }
    }

    pub fn expr(&self, expression: &Expression) -> Expr {
        let span = self.span_of(expression);
        let form = match expression {
            Expression::Null(_) => Form::Literal(Kind::Null),
            Expression::Bool(flag) => Form::Literal(Kind::Bool(*flag.value())),
            Expression::Number(number) => Form::Literal(Kind::Number(number.value().as_f64().unwrap_or_default())),
            Expression::String(text) => return Expr::string(text, span),
            Expression::Parenthesis(inner) => return self.expr(inner.inner()),
            Expression::StringTemplate(template) => self.template(template, Layout::Quoted),
            Expression::HeredocTemplate(heredoc) => {
                let rest = expression.span().and_then(|range| self.text.get(range)).unwrap_or_default();
                self.template(&heredoc.template, if rest.starts_with("<<-") { Layout::Indented } else { Layout::Lines })
            }
            Expression::Array(items) => Form::Tuple(items.iter().map(|item| self.expr(item)).collect()),
            Expression::Object(object) => {
                Form::Object(object.iter().map(|(key, value)| self.item(key, value.expr())).collect())
            }
            Expression::Variable(name) => Form::Name(name.as_str().into(), Vec::new()),
            Expression::Traversal(traversal) => match &traversal.expr {
                Expression::Variable(name) => Form::Name(name.as_str().into(), self.accesses(&traversal.operators)),
                root => Form::Access(Box::new(self.expr(root)), self.accesses(&traversal.operators)),
            },
            Expression::FuncCall(call) => Form::Call(Box::new(self.call(call))),
            Expression::UnaryOp(unary) => match unary.operator.value() {
                UnaryOperator::Not => Form::Not(Box::new(self.expr(&unary.expr))),
                UnaryOperator::Neg => Form::Negate(Box::new(self.expr(&unary.expr))),
            },
            Expression::BinaryOp(binary) => {
                let operands = [self.expr(&binary.lhs_expr), self.expr(&binary.rhs_expr)];
                Form::Binary(*binary.operator.value(), Box::new(operands))
            }
            Expression::Conditional(choice) => {
                let parts = [&choice.cond_expr, &choice.true_expr, &choice.false_expr];
                Form::Conditional(Box::new(parts.map(|part| self.expr(part))))
            }
            Expression::ForExpr(each) => Form::For(Box::new(self.for_expr(each))),
        };
        Expr { form, span }
    }

    fn item(&self, key: &ObjectKey, value: &Expression) -> (Expr, Expr) {
        let value = self.expr(value);
        let disguised = key.span().filter(|at| self.disguised.contains(&at.start));
        if let Some(key) = disguised.and_then(|at| self.real_key(at)) {
            return (key, value);
        }
        let key = match key {
            ObjectKey::Ident(name) => Expr::string(name, name.span().map_or(value.span.clone(), |at| self.span(at))),
            ObjectKey::Expression(Expression::Null(null)) => Expr::string("null", self.span_of(null)),
            ObjectKey::Expression(key) => self.expr(key),
        };
        (key, value)
    }

    fn real_key(&self, at: Range<usize>) -> Option<Expr> {
        let (text, span) = (self.text.get(at.clone())?, self.span(at));
        let key = super::expression(text, &span).ok()?;
        Some(key.as_word().map(|word| Expr::string(word, span)).unwrap_or(key))
    }

    fn accesses(&self, operators: &[Decorated<TraversalOperator>]) -> Vec<Access> {
        let access = |(at, operator): (usize, &Decorated<TraversalOperator>)| match operator.value() {
            TraversalOperator::GetAttr(name) => Access::Name(name.as_str().into()),
            TraversalOperator::Index(index) => Access::Index(Box::new(self.expr(index))),
            TraversalOperator::LegacyIndex(index) => {
                let form = Form::Literal(Kind::Number(*index.value() as f64));
                Access::Index(Box::new(Expr { form, span: self.span_of(operator) }))
            }
            TraversalOperator::FullSplat(_) => Access::Splat(operators.len() - at - 1),
            // The old `.*` reaches only as far as the dots do.
            TraversalOperator::AttrSplat(_) => {
                let dotted = |next: &&Decorated<TraversalOperator>| {
                    matches!(next.value(), TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_))
                };
                Access::Splat(operators[at + 1..].iter().take_while(dotted).count())
            }
        };
        operators.iter().enumerate().map(access).collect()
    }

    fn call(&self, call: &FuncCall) -> Call {
        let mut name = CompactString::default();
        for part in call.name.namespace.iter().filter(|part| part.as_str() != "core") {
            name.extend([part.as_str(), "::"]);
        }
        name += call.name.name.as_str();
        let arguments = call.args.iter().map(|argument| self.expr(argument)).collect();
        Call { name, arguments, spread: call.args.expand_final() }
    }

    fn for_expr(&self, each: &ForExpr) -> For {
        For {
            over: Loop {
                key: each.intro.key_var.as_ref().map(|name| name.as_str().into()),
                value: each.intro.value_var.as_str().into(),
                collection: self.expr(&each.intro.collection_expr),
            },
            key: each.key_expr.as_ref().map(|key| self.expr(key)),
            value: self.expr(&each.value_expr),
            grouped: each.grouping,
            filter: each.cond.as_ref().map(|filter| self.expr(&filter.expr)),
        }
    }
}
