//! Small mechanical edits of a Terraform file: each literal, operator and function changed, and each argument and
//! block deleted.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use crate::source::{Base, Source, Span};
use crate::terraform::Kind;
use crate::terraform::syntax::{self, Access, BinaryOperator, Expr, Form, TemplatePart, WrittenBody};

/// An expression that could have any value.
const ANYTHING: &str = "uuid()";
/// The arguments whose deletion or change says nothing of whether their block is used.
const NOT_PROBED: [&str; 8] =
    ["count", "for_each", "iterator", "description", "type", "source", "version", "error_message"];

const SWAPPED_FUNCTIONS: [(&str, &str); 9] = [
    ("lower", "upper"),
    ("min", "max"),
    ("keys", "values"),
    ("floor", "ceil"),
    ("alltrue", "anytrue"),
    ("startswith", "endswith"),
    ("trimprefix", "trimsuffix"),
    ("jsonencode", "yamlencode"),
    ("sort", "reverse"),
];
const SWAPPED_OPERATORS: [(&str, &str); 7] =
    [("&&", "||"), ("==", "!="), ("<", ">="), (">", "<="), ("+", "-"), ("*", "/"), ("%", "*")];

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mutation {
    Literal,
    Operator,
    Function,
    DeletedArgument,
    DeletedBlock,
}

pub struct Mutant {
    pub mutation: Mutation,
    /// What is replaced.
    pub span: Span,
    replacement: String,
    /// The keywords of the blocks around it, and its argument: `variable.default`.
    pub place: String,
    /// The values that the edit concerns.
    values: Vec<Range<usize>>,
}

impl Mutant {
    pub fn file(&self) -> &str {
        self.span.source().path()
    }

    /// The whole file, edited.
    pub fn text(&self) -> String {
        let mut text = self.span.source().text().to_owned();
        text.replace_range(self.span.range(), &self.replacement);
        text
    }

    /// The whole file, with anything at all in the place of the values that the edit concerns. If a golden does not
    /// change even then, nothing in it comes from there.
    pub fn probe(&self) -> String {
        let mut text = self.span.source().text().to_owned();
        let mut values = self.values.clone();
        values.sort_by_key(|value| std::cmp::Reverse(value.start));
        values.into_iter().for_each(|value| text.replace_range(value, ANYTHING));
        text
    }

    /// Whether it edits only what a golden leaves out on purpose.
    pub fn cannot_matter(&self) -> bool {
        let is_version = self.place.starts_with("terraform.required_providers")
            && self.span.text().contains(|c: char| c.is_ascii_digit());
        let is_listed = |argument: &String| self.place == *argument || self.place.ends_with(&format!(".{argument}"));
        (is_version && self.mutation == Mutation::Literal)
            || crate::terraform::left_out_arguments().iter().any(is_listed)
    }

    pub fn describe(&self) -> String {
        let first_line = self.span.first_line();
        format!("{} {:?} in {}: {} => {}", self.span, self.mutation, self.place, first_line.text(), self.replacement)
    }
}

pub fn of_file(path: &str, text: &str) -> Vec<Mutant> {
    let mut mutator = Mutator { found: Vec::new(), place: Vec::new() };
    mutator.body(&syntax::hcl(&Source::new(Base::Tree, path, text)).unwrap());
    mutator.found
}

/// At most `size` of them, always the same ones for one seed.
pub fn sample(mut mutants: Vec<Mutant>, seed: u64, size: usize) -> Vec<Mutant> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    mutants.sort_by_cached_key(|it| hasher.hash_one((seed, it.file(), it.span.range(), it.mutation)));
    mutants.truncate(size);
    mutants
}

struct Mutator {
    found: Vec<Mutant>,
    place: Vec<String>,
}

impl Mutator {
    fn add(&mut self, mutation: Mutation, span: &Span, replacement: String, values: Vec<Range<usize>>) {
        self.found.push(Mutant { mutation, span: span.clone(), replacement, place: self.place.join("."), values });
    }

    fn body(&mut self, body: &WrittenBody) {
        for attribute in &body.attributes {
            self.place.push(attribute.name.to_string());
            self.add(Mutation::DeletedArgument, &attribute.span, String::new(), vec![attribute.value.span.range()]);
            self.expr(&attribute.value);
            self.place.pop();
        }
        for block in &body.blocks {
            self.place.push(block.keyword.to_string());
            self.add(Mutation::DeletedBlock, &block.span, String::new(), values_in(&block.body));
            self.body(&block.body);
            self.place.pop();
        }
    }

    fn expr(&mut self, expr: &Expr) {
        let (span, whole) = (&expr.span, vec![expr.span.range()]);
        match &expr.form {
            Form::Literal(kind) => self.add(Mutation::Literal, span, other_literal(kind, expr), whole),
            Form::Template(parts) => self.parts(parts, span),
            Form::Tuple(items) => items.iter().for_each(|item| self.expr(item)),
            Form::Object(items) => items.iter().for_each(|(_, value)| self.expr(value)),
            Form::Name(_, accesses) => self.keys(accesses),
            Form::Access(root, accesses) => {
                self.expr(root);
                self.keys(accesses);
            }
            Form::Call(call) => {
                match (swapped(&SWAPPED_FUNCTIONS, &call.name), call.arguments.first()) {
                    (Some(other), _) => {
                        self.add(Mutation::Function, &span.slice(0..call.name.len()), other.to_owned(), whole)
                    }
                    (None, Some(first)) => {
                        self.add(Mutation::Function, span, format!("({})", first.span.text()), whole)
                    }
                    (None, None) => {}
                }
                call.arguments.iter().for_each(|argument| self.expr(argument));
            }
            Form::Not(operand) | Form::Negate(operand) => {
                self.add(Mutation::Operator, &span.slice(0..1), String::new(), whole);
                self.expr(operand);
            }
            Form::Binary(operator, operands) => {
                self.operator(*operator, operands, whole);
                operands.iter().for_each(|operand| self.expr(operand));
            }
            Form::Conditional(parts) => {
                self.add(Mutation::Operator, &parts[0].span, format!("!({})", parts[0].span.text()), whole);
                parts.iter().for_each(|part| self.expr(part));
            }
            Form::For(each) => {
                let parts = [&each.over.collection, &each.value].into_iter().chain(&each.key).chain(&each.filter);
                parts.for_each(|part| self.expr(part));
            }
            Form::Body(_) | Form::Blocks(_) => {}
        }
    }

    fn operator(&mut self, operator: BinaryOperator, [left, right]: &[Expr; 2], whole: Vec<Range<usize>>) {
        let between = left.span.source().span(left.span.range().end..right.span.range().start);
        let other = swapped(&SWAPPED_OPERATORS, operator.spelling()).unwrap();
        self.add(Mutation::Operator, &between.narrow(operator.spelling()), other.to_owned(), whole);
    }

    fn keys(&mut self, accesses: &[Access]) {
        for access in accesses {
            if let Access::Index(key) = access {
                self.expr(key);
            }
        }
    }

    fn parts(&mut self, parts: &[TemplatePart], template: &Span) {
        for part in parts {
            match part {
                TemplatePart::Text(text, _) if text.trim().is_empty() => {}
                TemplatePart::Text(_, span) => {
                    let first = span.narrow(span.text().trim_start());
                    self.add(Mutation::Literal, &first.slice(0..0), "x".to_owned(), vec![template.range()]);
                }
                TemplatePart::Value(value) => self.expr(value),
                TemplatePart::If(test, then, otherwise) => {
                    self.expr(test);
                    self.parts(then, template);
                    self.parts(otherwise, template);
                }
                TemplatePart::For(over, body) => {
                    self.expr(&over.collection);
                    self.parts(body, template);
                }
            }
        }
    }
}

fn other_literal(kind: &Kind, literal: &Expr) -> String {
    match kind {
        Kind::Bool(flag) => (!flag).to_string(),
        Kind::Number(number) => (number + 1.0).to_string(),
        _ => serde_json::Value::from(format!("{}x", literal.as_word().unwrap_or_default()))
            .to_string()
            .replace("${", "$${"),
    }
}

fn swapped(pairs: &[(&'static str, &'static str)], word: &str) -> Option<&'static str> {
    let mut both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    both_ways.find(|(from, _)| *from == word).map(|(_, to)| to)
}

fn values_in(body: &WrittenBody) -> Vec<Range<usize>> {
    let own = body.attributes.iter().filter(|attribute| !NOT_PROBED.contains(&attribute.name.as_str()));
    own.map(|attribute| attribute.value.span.range())
        .chain(body.blocks.iter().flat_map(|it| values_in(&it.body)))
        .collect()
}
