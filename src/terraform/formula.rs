//! What cannot be worked out, written as the expression that will give it.
//!
//! A formula has its known parts folded in and its locals expanded, so it changes when behaviour does, and not when
//! the code is only rearranged. Only an [exact](super::Precision::Exact) evaluation makes formulas.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::spelling::{Speller, is_name};
use super::syntax::BinaryOperator;
use super::{Kind, Reference, Symbol, Value};
use crate::secrets;

/// A longer formula is cut here, and ends in a digest of the rest.
const MAX_BYTES: usize = 4 << 10;
const DIGEST_DIGITS: usize = 16;

/// Attributes that no provider knows before it has created the resource.
const KNOWN_AFTER_APPLY: [&str; 7] = ["arn", "dns_name", "hex", "id", "private_ip", "result", "self_link"];

/// Functions that can give null. So can those of providers.
const MAY_GIVE_NULL: &str = "convert element ephemeralasnull jsondecode lookup nonsensitive one sensitive templatefile \
    templatestring tobool tolist tomap tonumber toset tostring try yamldecode";

#[derive(Debug)]
pub(super) struct Formula {
    pub text: String,
    /// Whether it needs no parentheses as an operand.
    pub is_term: bool,
    /// The references in it, and the reasons why anything else in it is unknown.
    pub sources: Vec<Symbol>,
    /// Whether a string is written in it.
    pub holds_text: bool,
    pub may_be_null: bool,
    /// An attribute without which even Terraform's plan cannot know it.
    pub after_apply: Option<Reference>,
}

/// An operation on values, some of them open.
pub(super) enum Operation<'a> {
    Call {
        name: &'a str,
        arguments: &'a [Value],
        /// The last argument is followed by `...`.
        spread: bool,
    },
    Unary(&'static str, &'a Value),
    Binary(BinaryOperator, &'a [Value; 2]),
    Conditional([&'a Value; 3]),
    Index {
        collection: &'a Value,
        key: &'a Value,
    },
    /// `list[*]`, for the accesses that apply to each item to follow.
    Splat(&'a Value),
    /// A value as it is, which as an operand needs parentheses. It ends the reach of a splat.
    Group(&'a Value),
    For(&'a OpenLoop),
    /// The head of a `dynamic` block.
    Dynamic {
        variables: &'a str,
        collection: &'a Value,
    },
}

/// A `for` expression whose body was evaluated once, for any item.
pub(super) struct OpenLoop {
    /// Such as `k0, v0`.
    pub variables: String,
    pub collection: Value,
    pub key: Option<Value>,
    pub value: Value,
    pub grouped: bool,
    pub filter: Option<Value>,
    /// What keeps it open: the collection, or the filter for one of its items.
    pub cause: Value,
}

impl Formula {
    /// A bare name, such as `var.region` or `count.index`.
    pub fn name(text: String, sources: Vec<Symbol>) -> Self {
        Self { text, is_term: true, sources, holds_text: false, may_be_null: true, after_apply: None }
    }

    pub fn of(operation: &Operation<'_>, mut speller: Speller<'_>) -> Self {
        let text = abridged(operation.spell(&mut speller));
        let is_term = !matches!(
            operation,
            Operation::Unary(..) | Operation::Binary(..) | Operation::Conditional(_) | Operation::Group(_)
        );
        Self {
            text,
            is_term,
            holds_text: speller.has_written_text,
            sources: speller.sources.into_iter().collect(),
            may_be_null: operation.may_give_null(),
            after_apply: operation.after_apply(),
        }
    }
}

impl Operation<'_> {
    fn spell(&self, speller: &mut Speller<'_>) -> String {
        match *self {
            Self::Call { name, arguments, spread } => {
                let arguments = arguments.iter().map(|argument| speller.expression(argument)).join(", ");
                format!("{name}({arguments}{})", if spread { "..." } else { "" })
            }
            Self::Unary(operator, operand) => format!("{operator}{}", speller.operand(operand)),
            Self::Binary(operator, [left, right]) => {
                format!("{} {} {}", speller.operand(left), operator.spelling(), speller.operand(right))
            }
            Self::Conditional([test, yes, no]) => {
                format!("{} ? {} : {}", speller.operand(test), speller.operand(yes), speller.operand(no))
            }
            Self::Index { collection, key } => match key.as_str() {
                Some(name) if is_name(name) && !key.is_sensitive() => format!("{}.{name}", speller.operand(collection)),
                _ => format!("{}[{}]", speller.operand(collection), speller.expression(key)),
            },
            Self::Splat(list) => format!("{}[*]", speller.operand(list)),
            Self::Group(items) => speller.expression(items),
            Self::For(each) => each.spell(speller),
            Self::Dynamic { variables, collection } => format!("for {variables} in {}", speller.operand(collection)),
        }
    }

    fn may_give_null(&self) -> bool {
        match *self {
            Self::Call { name, .. } => name.contains("::") || MAY_GIVE_NULL.split(' ').any(|listed| listed == name),
            Self::Conditional([_, yes, no]) => may_be_null(yes) || may_be_null(no),
            Self::Index { .. } | Self::Splat(_) => true,
            Self::Unary(..) | Self::Binary(..) | Self::Group(_) | Self::For(_) | Self::Dynamic { .. } => false,
        }
    }

    /// Terraform sometimes knows a result from part of an operand. Wherever it might, this gives nothing.
    fn after_apply(&self) -> Option<Reference> {
        match *self {
            Self::Call { name: "compact" | "distinct" | "sort", arguments: [list], .. } => {
                list.items().iter().find_map(after_apply)
            }
            Self::Call { arguments, .. } => after_apply(arguments.first()?),
            Self::Binary(BinaryOperator::And | BinaryOperator::Or, [left, right]) => {
                after_apply(left).and(after_apply(right))
            }
            Self::Binary(_, [left, right]) => {
                let waited_for = after_apply(left).or_else(|| after_apply(right))?;
                // Terraform's own resource promises that its ID is not null.
                let is_promised = waited_for.address.kind() == "terraform_data" && (left.is_null() || right.is_null());
                if is_promised { None } else { Some(waited_for) }
            }
            Self::Unary(_, first)
            | Self::Conditional([first, ..])
            | Self::Index { collection: first, .. }
            | Self::Splat(first)
            | Self::Group(first) => after_apply(first),
            Self::For(each) => after_apply(&each.cause),
            Self::Dynamic { .. } => None,
        }
    }
}

impl OpenLoop {
    fn spell(&self, speller: &mut Speller<'_>) -> String {
        let head = format!("for {} in {}", self.variables, speller.operand(&self.collection));
        let value = speller.expression(&self.value);
        let filter = self.filter.as_ref().map(|it| format!(" if {}", speller.expression(it))).unwrap_or_default();
        match &self.key {
            Some(key) => {
                let dots = if self.grouped { "..." } else { "" };
                format!("{{{head} : {} => {value}{dots}{filter}}}", speller.expression(key))
            }
            None => format!("[{head} : {value}{filter}]"),
        }
    }
}

pub(super) fn may_be_null(value: &Value) -> bool {
    match value.kind() {
        Kind::Null => true,
        Kind::Symbol(Symbol::Reference(reference)) => !reference.path.is_empty(),
        Kind::Symbol(_) => value.formula().is_none_or(|formula| formula.may_be_null),
        _ => false,
    }
}

/// The attribute that keeps the value as a whole unknown in a first plan, if there surely is one.
pub(super) fn after_apply(value: &Value) -> Option<Reference> {
    let Some(reference) = value.as_reference() else { return value.formula()?.after_apply.clone() };
    let is_created = reference.address.is_managed() && KNOWN_AFTER_APPLY.contains(&reference.attribute());
    if is_created { Some(reference.clone()) } else { None }
}

fn abridged(text: String) -> String {
    if text.len() <= MAX_BYTES {
        return text;
    }
    // Half a secret would not be found later, and the digest of a whole one could confirm a guess.
    let mut concealed = serde_json::Value::String(text);
    secrets::conceal(&mut concealed);
    let text = concealed.as_str().unwrap_or_default();
    let (shown, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    format!("{shown}…{}", &hex::encode(Sha256::digest(rest))[..DIGEST_DIGITS])
}
