//! One syntax tree for Terraform's two notations, HCL and JSON.

mod json;
mod json_text;
mod native;
mod plain;
mod template;

use compact_str::CompactString;
pub use hcl::edit::expr::BinaryOperator;

#[cfg(any(fuzzing, test))]
pub use plain::assert_agrees;

use super::Kind;
use super::text::Text;
use crate::source::diagnostic::Result;
use crate::source::{Source, Span};

#[derive(Debug)]
pub struct Expr {
    pub form: Form,
    pub span: Span,
}

#[derive(Debug)]
pub enum Form {
    Literal(Kind),
    Template(Vec<Part>),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// A name and what follows it, as in `aws_subnet.a[0].id`.
    Name(CompactString, Vec<Access>),
    Access(Box<Expr>, Vec<Access>),
    Call(Box<Call>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
    /// A block's contents, which evaluate to an object.
    Body(Body),
    /// All the nested blocks of one name, which evaluate to a list.
    Blocks(Vec<Nested>),
}

#[derive(Debug)]
pub enum Access {
    Name(CompactString),
    Index(Box<Expr>),
    /// So many of the accesses after it apply to each item.
    Splat(usize),
}

#[derive(Debug)]
pub struct Call {
    pub name: CompactString,
    pub arguments: Vec<Expr>,
    /// The last argument is followed by `...`.
    pub spread: bool,
}

/// `for key, value in collection`.
#[derive(Debug)]
pub struct Loop {
    pub key: Option<CompactString>,
    pub value: CompactString,
    pub collection: Expr,
}

#[derive(Debug)]
pub struct For {
    pub over: Loop,
    pub key: Option<Expr>,
    pub value: Expr,
    pub grouped: bool,
    pub filter: Option<Expr>,
}

#[derive(Debug)]
pub enum Part {
    Text(CompactString, Span),
    Value(Expr),
    If(Expr, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}

#[derive(Debug)]
pub enum Nested {
    Static(Expr),
    Dynamic { for_each: Expr, iterator: CompactString, content: Expr },
}

#[derive(Debug)]
pub struct Attribute {
    pub name: CompactString,
    pub span: Span,
    pub value: Expr,
}

/// Attributes and groups of nested blocks, sorted by name.
#[derive(Debug, Default)]
pub struct Body(Vec<Attribute>);

impl Body {
    /// Gathers the blocks of each name into one attribute, in the order written.
    pub fn new(mut attributes: Vec<Attribute>) -> Self {
        attributes.sort_by(|a, b| a.name.cmp(&b.name));
        attributes.dedup_by(|next, first| {
            let same = next.name == first.name;
            if same {
                let mut blocks = first.value.take_blocks();
                blocks.append(&mut next.value.take_blocks());
                first.value.form = Form::Blocks(blocks);
            }
            same
        });
        Self(attributes)
    }

    pub fn attributes(&self) -> &[Attribute] {
        &self.0
    }

    pub fn into_attributes(self) -> Vec<Attribute> {
        self.0
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.binary_search_by(|attribute| attribute.name.as_str().cmp(name)).ok()
    }

    pub fn get(&self, name: &str) -> Option<&Expr> {
        Some(&self.0[self.position(name)?].value)
    }

    pub fn remove(&mut self, name: &str) -> Option<Expr> {
        Some(self.0.remove(self.position(name)?).value)
    }

    /// As an override file does: an attribute, or all the blocks of a name, replace those here.
    pub fn override_with(&mut self, other: Self) {
        self.0.retain(|attribute| other.position(&attribute.name).is_none());
        self.0.extend(other.0);
        self.0.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

impl Expr {
    fn string(text: &str, span: Span) -> Self {
        Self { form: Form::Literal(Kind::String(Text::literal(text))), span }
    }

    /// The text of a plain string, or a bare name.
    pub fn as_word(&self) -> Option<&str> {
        match &self.form {
            Form::Literal(Kind::String(text)) => text.as_str(),
            Form::Name(name, rest) if rest.is_empty() => Some(name),
            _ => None,
        }
    }

    fn take_blocks(&mut self) -> Vec<Nested> {
        match std::mem::replace(&mut self.form, Form::Blocks(Vec::new())) {
            Form::Blocks(blocks) => blocks,
            Form::Tuple(items) => items.into_iter().map(Nested::Static).collect(),
            form => vec![Nested::Static(Self { form, span: self.span.clone() })],
        }
    }
}

impl Attribute {
    fn block(name: &str, span: Span, block: Nested) -> Self {
        Self { name: name.into(), span: span.clone(), value: Expr { form: Form::Blocks(vec![block]), span } }
    }

    /// A nested block that is written out.
    fn written_block(name: &str, span: Span, body: Body) -> Self {
        Self::block(name, span.clone(), Nested::Static(Expr { form: Form::Body(body), span }))
    }

    /// The block that `dynamic "name" { … }` stands for.
    fn dynamic(name: &str, span: Span, mut body: Body) -> Self {
        let null = || Expr { form: Form::Literal(Kind::Null), span: span.clone() };
        let iterator = body.get("iterator").and_then(Expr::as_word).unwrap_or(name).into();
        let for_each = body.remove("for_each").unwrap_or_else(null);
        let content = match body.remove("content").and_then(|mut content| content.take_blocks().pop()) {
            Some(Nested::Static(content)) => content,
            _ => null(),
        };
        Self::block(name, span, Nested::Dynamic { for_each, iterator, content })
    }
}

/// A block at the top of a file.
#[derive(Debug)]
pub struct Block {
    pub keyword: CompactString,
    pub labels: Vec<CompactString>,
    pub span: Span,
    pub body: Body,
}

fn is_json(source: &Source) -> bool {
    source.path().ends_with(".json")
}

/// The blocks of a configuration file.
pub fn blocks(source: &Source) -> Result<Vec<Block>> {
    if is_json(source) {
        json::blocks(source)
    } else {
        plain::blocks(source).map_or_else(|| native::blocks(source), Ok)
    }
}

/// The assignments of a tfvars file.
pub fn assignments(source: &Source) -> Result<Body> {
    if is_json(source) { json::assignments(source) } else { native::assignments(source) }
}

/// Parses `text`, which was written at `place`, as one expression.
pub fn expression(text: &str, place: &Span) -> Result<Expr> {
    native::Reader::new(text, place).whole_expression()
}

/// Parses `text`, which was written at `place`, as a template file.
pub fn template(text: &str, place: &Span) -> Result<Expr> {
    native::Reader::new(text, place).whole_template()
}
