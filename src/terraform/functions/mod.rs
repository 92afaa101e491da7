//! Terraform's pure functions. `tests/answers.txt` holds what Terraform itself says of each.

mod cidr;
mod convert;
mod decode;
mod encode;
mod exact;
mod format;
mod hash;
mod lists;
mod maps;
mod numbers;
mod patterns;
mod sets;
mod strings;

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::collection::ListKind;
use super::stop::{Eval, Stop};
use super::text::Builder;
use super::{Reason, Unknown, Value, long_numbers};
use crate::source::Span;
pub use decode::json as decode_json;
pub use encode::{json as encode_json, terraform_would_fold};
pub use exact::{assumes_nothing, essential_arguments};
pub use numbers::as_decimal;
pub use patterns::Patterns;
pub use strings::characters;

/// A name, how many arguments it takes, and what it does.
type Function = (&'static str, RangeInclusive<usize>, fn(&Arguments<'_>) -> Eval<Value>);

const MANY: usize = usize::MAX;

const TABLES: [&[Function]; 11] = [
    lists::FUNCTIONS,
    maps::FUNCTIONS,
    cidr::FUNCTIONS,
    encode::FUNCTIONS,
    format::FUNCTIONS,
    strings::FUNCTIONS,
    convert::FUNCTIONS,
    numbers::FUNCTIONS,
    sets::FUNCTIONS,
    decode::FUNCTIONS,
    hash::FUNCTIONS,
];

/// The functions that are not in a table: those that need the evaluator or its regular expressions,
/// and those that are not evaluated.
const OTHERS: &str = "abspath can convert lookup sensitive templatefile templatestring try regex regexall replace \
    file filebase64 filebase64sha256 filebase64sha512 fileexists filemd5 fileset filesha1 filesha256 filesha512 \
    bcrypt formatdate plantimestamp rsadecrypt timeadd timecmp timestamp uuid";

/// `None` if there is no such function here.
pub fn call(arguments: &Arguments<'_>, patterns: &mut Patterns) -> Option<Eval<Value>> {
    match TABLES.iter().copied().flatten().find(|(name, ..)| *name == arguments.name) {
        Some((_, count, function)) => Some(arguments.count(count.clone()).and_then(function)),
        None => patterns.call(arguments),
    }
}

/// A call's values.
///
/// A function that moves values or pieces of text about keeps their marks with them. One that reads
/// a value's content does so through here, and if that is sensitive, so is its whole result.
pub struct Arguments<'a> {
    pub name: &'a str,
    pub span: &'a Span,
    values: &'a [Value],
    read_a_secret: Cell<bool>,
}

impl<'a> Arguments<'a> {
    pub fn new(name: &'a str, values: &'a [Value], span: &'a Span) -> Self {
        Self { name, span, values, read_a_secret: Cell::new(false) }
    }

    pub fn count(&self, allowed: RangeInclusive<usize>) -> Eval<&Self> {
        match self.values.len() {
            given if given < *allowed.start() => Err(self.invalid("too few arguments")),
            given if given > *allowed.end() => Err(self.invalid("too many arguments")),
            _ => Ok(self),
        }
    }

    pub fn invalid(&self, problem: &str) -> Stop {
        Stop::invalid(format!("in `{}`, {problem}", self.name), self.span)
    }

    /// For a call that Terraform can work out, and this evaluator cannot.
    pub fn unsupported(&self) -> Stop {
        Stop::Unknown(Unknown::new(Reason::Function(self.name.into()), self.span))
    }

    pub fn get(&self, at: usize) -> Eval<&'a Value> {
        self.values.get(at).ok_or_else(|| self.invalid("too few arguments"))
    }

    pub fn read_a_secret(&self) -> bool {
        self.read_a_secret.get()
    }

    fn read<'v>(&self, value: &'v Value) -> &'v Value {
        self.read_a_secret.set(self.read_a_secret() || value.is_sensitive());
        value
    }

    pub fn str(&self, at: usize) -> Eval<Cow<'a, str>> {
        self.read(self.get(at)?).require_str()
    }

    fn number(&self, at: usize) -> Eval<f64> {
        self.read(self.get(at)?).require_number()
    }

    fn whole(&self, at: usize) -> Eval<i64> {
        self.read(self.get(at)?).require_whole()
    }

    fn text(&self, at: usize) -> Eval<Builder> {
        self.get(at)?.require_text()
    }

    /// A list of known length.
    fn items(&self, at: usize) -> Eval<Cow<'a, [Value]>> {
        self.get(at)?.require_all_items()
    }

    /// A list that may have gaps.
    fn some_items(&self, at: usize) -> Eval<Cow<'a, [Value]>> {
        self.get(at)?.require_items()
    }

    fn give_str(&self, text: &str) -> Eval<Value> {
        Ok(Value::string(text, self.span))
    }

    fn give_bool(&self, flag: bool) -> Eval<Value> {
        Ok(Value::bool(flag, self.span))
    }

    fn give_number(&self, number: f64) -> Eval<Value> {
        match number.is_finite() {
            true => long_numbers::unrounded(number, self.span),
            false => Err(self.invalid("the result is not a finite number")),
        }
    }

    fn give_list(&self, items: Vec<Value>) -> Eval<Value> {
        self.give_items(ListKind::List, items)
    }

    /// A list that is all gap is simply unknown.
    fn give_items(&self, kind: ListKind, items: Vec<Value>) -> Eval<Value> {
        match items.as_slice() {
            [gap] if gap.is_gap() => Err(gap.expected("a list")),
            _ => Ok(Value::list(kind, items, self.span)),
        }
    }
}

/// Whether Terraform, OpenTofu or a provider may have a function of this name.
pub fn exists(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| names().collect());
    NAMES.contains(name) || name.starts_with("provider::")
}

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLES.iter().copied().flatten().map(|(name, ..)| *name).chain(OTHERS.split_whitespace())
}
