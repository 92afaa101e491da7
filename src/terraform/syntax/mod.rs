//! One syntax tree for Terraform's two notations, HCL and JSON.
//!
//! The HCL parser is our own, and not hcl-edit (which hcl-rs is built on), for three reasons:
//!
//! - hcl-edit refuses text that Terraform takes and that common modules hold, such as a line break inside an
//!   object `for`, or a repeated key. It also unindents some heredocs differently, which would change user-data.
//! - Parsing is a large part of a check, and hcl-edit takes several times as long.
//! - Each line of a template must keep its own place, and nesting must be bounded, since the input is not trusted.
//!
//! `tests/hcl_rs` holds the two parsers to the same trees, and `tests/answers.txt` holds ours to Terraform.

mod expression;
mod json;
mod json_text;
mod native;
mod print;
mod scanner;
mod template;
mod walk;

use compact_str::CompactString;

use super::Kind;
use super::text::Text;
use crate::source::{Diagnostic, Result, Source, Span};
pub use json_text::parse as parse_json;
use scanner::{LineBreaks, Scanner};
pub use walk::{Surroundings, free_names_in};

#[derive(Debug)]
pub struct Expr {
    pub form: Form,
    pub span: Span,
}

#[derive(Debug)]
pub enum Form {
    Literal(Kind),
    Template(Vec<TemplatePart>),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    Eq,
    NotEq,
    LessEq,
    Less,
    GreaterEq,
    Greater,
    Plus,
    Minus,
    Mul,
    Div,
    Mod,
}

impl BinaryOperator {
    /// Each with its spelling and how tightly it binds, in the order of the enum. `<=` is tried before `<`.
    const ALL: [(Self, &str, u8); 13] = [
        (Self::Or, "||", 1),
        (Self::And, "&&", 2),
        (Self::Eq, "==", 3),
        (Self::NotEq, "!=", 3),
        (Self::LessEq, "<=", 4),
        (Self::Less, "<", 4),
        (Self::GreaterEq, ">=", 4),
        (Self::Greater, ">", 4),
        (Self::Plus, "+", 5),
        (Self::Minus, "-", 5),
        (Self::Mul, "*", 6),
        (Self::Div, "/", 6),
        (Self::Mod, "%", 6),
    ];

    /// The operator that `text` starts with.
    fn leading(text: &str) -> Option<Self> {
        let first = text.bytes().next()?;
        Self::ALL.iter().find(|(_, it, _)| it.as_bytes()[0] == first && text.starts_with(it)).map(|row| row.0)
    }

    pub fn spelling(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    fn precedence(self) -> u8 {
        Self::ALL[self as usize].2
    }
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
pub enum TemplatePart {
    Text(CompactString, Span),
    Value(Expr),
    If(Expr, Vec<TemplatePart>, Vec<TemplatePart>),
    For(Loop, Vec<TemplatePart>),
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
        position_of(name, &self.0, |attribute| &attribute.name)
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

/// Where `name` is among items that are sorted by their names, which are unique.
pub fn position_of<T>(name: &str, items: &[T], name_of: impl Fn(&T) -> &str) -> Option<usize> {
    // Most names differ in length, so a few are quicker to test for equality than for order.
    if items.len() <= 16 {
        return items.iter().position(|item| name_of(item) == name);
    }
    items.binary_search_by(|item| name_of(item).cmp(name)).ok()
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

    /// The written-out blocks of a group, or the items of a list. JSON may give one of either by itself.
    pub fn each(&self) -> Vec<&Self> {
        match &self.form {
            Form::Blocks(blocks) => blocks
                .iter()
                .filter_map(|block| if let Nested::Static(body) = block { Some(body) } else { None })
                .collect(),
            Form::Tuple(items) => items.iter().collect(),
            _ => vec![self],
        }
    }

    /// An attribute of a block, which in JSON is an object.
    pub fn field(&self, name: &str) -> Option<&Self> {
        match &self.form {
            Form::Body(body) => body.get(name),
            Form::Object(items) => items.iter().find(|(key, _)| key.as_word() == Some(name)).map(|(_, value)| value),
            _ => None,
        }
    }

    /// All the attributes of a block, which in JSON is an object.
    pub fn fields(&self) -> Vec<(&str, &Self)> {
        match &self.form {
            Form::Body(body) => body.attributes().iter().map(|it| (it.name.as_str(), &it.value)).collect(),
            Form::Object(items) => items.iter().filter_map(|(key, value)| Some((key.as_word()?, value))).collect(),
            _ => Vec::new(),
        }
    }

    /// The attributes of a block, or of several together.
    pub fn into_attributes(mut self) -> Vec<Attribute> {
        let attribute =
            |(key, value): (Self, Self)| Some(Attribute { name: key.as_word()?.into(), span: key.span, value });
        match self.form {
            Form::Body(body) => body.into_attributes(),
            Form::Object(items) => items.into_iter().filter_map(attribute).collect(),
            Form::Blocks(_) | Form::Tuple(_) => {
                let bodies = self
                    .take_blocks()
                    .into_iter()
                    .map(|(Nested::Static(content) | Nested::Dynamic { content, .. })| content);
                bodies.flat_map(Self::into_attributes).collect()
            }
            _ => Vec::new(),
        }
    }

    /// If this is a group of nested blocks, the body of each as written.
    pub fn block_bodies(&self) -> Vec<&Body> {
        let Form::Blocks(blocks) = &self.form else { return Vec::new() };
        let contents = blocks.iter().map(|(Nested::Static(content) | Nested::Dynamic { content, .. })| &content.form);
        contents.filter_map(|form| if let Form::Body(body) = form { Some(body) } else { None }).collect()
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

    /// Labels become keys around the body, as they are in JSON.
    fn nested(Block { keyword, labels, span, body }: Block<WrittenBody>) -> Self {
        match (keyword.as_str(), labels.first()) {
            ("dynamic", Some(name)) => Self::dynamic(name, span, body.into()),
            _ => {
                let mut value = Expr { form: Form::Body(body.into()), span: span.clone() };
                for name in labels.into_iter().rev() {
                    let labelled = Body(vec![Self { name, span: span.clone(), value }]);
                    value = Expr { form: Form::Body(labelled), span: span.clone() };
                }
                Self::block(&keyword, span, Nested::Static(value))
            }
        }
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

#[derive(Debug)]
pub struct Block<Contents = Body> {
    pub keyword: CompactString,
    pub labels: Vec<CompactString>,
    pub span: Span,
    pub body: Contents,
}

/// The contents of a file or a block in HCL, in the order written and with no meaning given to any name.
#[derive(Debug, Default)]
pub struct WrittenBody {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block<WrittenBody>>,
}

impl From<WrittenBody> for Body {
    fn from(WrittenBody { mut attributes, blocks }: WrittenBody) -> Self {
        attributes.extend(blocks.into_iter().map(Attribute::nested));
        Self::new(attributes)
    }
}

pub fn is_json(source: &Source) -> bool {
    source.path().ends_with(".json")
}

/// Parses any file in HCL's own notation.
pub fn hcl(source: &Source) -> Result<WrittenBody> {
    parse_all(source.text(), &source.whole(), LineBreaks::EndItems, |scanner| scanner.body())
}

/// Given the keyword of the block around it, if any, and a name: the number of its labels, if it names a block.
pub type BlockLabels<'a> = dyn Fn(Option<&str>, &str) -> Option<usize> + 'a;

/// Parses a file in either notation. In JSON, only `labels` can tell a block from an argument.
pub fn written(source: &Source, labels: &BlockLabels<'_>) -> Result<WrittenBody> {
    if is_json(source) { json::written(&json_text::parse(source)?, None, labels) } else { hcl(source) }
}

/// The blocks of a configuration file.
pub fn blocks(source: &Source) -> Result<Vec<Block>> {
    if is_json(source) {
        return json::blocks(source);
    }
    let WrittenBody { attributes, blocks } = hcl(source)?;
    if let Some(Attribute { name, span, .. }) = attributes.first() {
        let problem = Diagnostic::error(format!("{span}: `{name}` is set outside any block"));
        return Err(problem.help("values for variables belong in a .tfvars file").into());
    }
    let blocks = blocks.into_iter();
    Ok(blocks.map(|it| Block { keyword: it.keyword, labels: it.labels, span: it.span, body: it.body.into() }).collect())
}

/// The assignments of a tfvars file.
pub fn assignments(source: &Source) -> Result<Body> {
    if is_json(source) { json::assignments(source) } else { hcl(source).map(Body::from) }
}

/// Parses `text`, which was written at `place`, as one expression.
pub fn expression(text: &str, place: &Span) -> Result<Expr> {
    parse_all(text, place, LineBreaks::Ignored, |scanner| scanner.expression())
}

/// Parses `text`, which was written at `place`, as a template file.
pub fn template(text: &str, place: &Span) -> Result<Expr> {
    let form = parse_all(text, place, LineBreaks::Ignored, |scanner| scanner.template_file())?;
    Ok(Expr { form, span: place.clone() })
}

fn parse_all<T>(text: &str, place: &Span, breaks: LineBreaks, read: fn(&mut Scanner<'_>) -> Result<T>) -> Result<T> {
    let mut scanner = Scanner::new(text, place, breaks);
    let parsed = read(&mut scanner)?;
    if scanner.ahead().is_empty() { Ok(parsed) } else { Err(scanner.expected("nothing more")) }
}
