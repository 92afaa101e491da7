//! Numeric functions.

use super::{Arguments, Function, MANY};
use crate::terraform::stop::Eval;
use crate::terraform::{Kind, Value};

pub const FUNCTIONS: &[Function] = &[
    ("abs", 1..=1, |it| it.give_number(it.number(0)?.abs())),
    ("ceil", 1..=1, |it| it.give_number(it.number(0)?.ceil())),
    ("floor", 1..=1, |it| it.give_number(it.number(0)?.floor())),
    ("log", 2..=2, |it| it.give_number(it.number(0)?.ln() / it.number(1)?.ln())),
    ("max", 1..=MANY, |it| reduce(it, it.values, f64::max)),
    ("min", 1..=MANY, |it| reduce(it, it.values, f64::min)),
    ("parseint", 2..=2, parseint),
    ("pow", 2..=2, |it| it.give_number(it.number(0)?.powf(it.number(1)?))),
    ("signum", 1..=1, |it| it.give_number(it.whole(0)?.signum() as f64)),
    ("sum", 1..=1, |it| reduce(it, &it.items(0)?, |a, b| as_decimal(a + b))),
];

/// Takes the rounding error off a result that is next to a short decimal. Terraform's numbers are wide enough that
/// `ceil(1.1 * 100)` is 110, and not 111.
pub fn as_decimal(number: f64) -> f64 {
    let short = if number.fract() != 0.0 { format!("{number:.11e}").parse::<f64>().ok() } else { None };
    short.filter(|short| (short - number).abs() <= 4.0 * f64::EPSILON * number.abs()).unwrap_or(number)
}

fn reduce(it: &Arguments<'_>, values: &[Value], combine: fn(f64, f64) -> f64) -> Eval<Value> {
    let numbers = values.iter().map(|value| it.read(value).require_number()).collect::<Eval<Vec<_>>>()?;
    it.give_number(numbers.into_iter().reduce(combine).ok_or_else(|| it.invalid("the list is empty"))?)
}

fn parseint(it: &Arguments<'_>) -> Eval<Value> {
    let (text, base) = (it.str(0)?, it.whole(1)?);
    let base = u32::try_from(base).ok().filter(|base| (2..=62).contains(base));
    let base = base.ok_or_else(|| it.invalid("the base must be from 2 to 62"))?;
    // Past base 36, capitals are the digits after `z`.
    let digit = |c: char| Some(c.to_digit(36)? + if base > 36 && c.is_ascii_uppercase() { 26 } else { 0 });
    let digits = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let append = |sum: f64, c| Some(sum * f64::from(base) + f64::from(digit(c).filter(|digit| *digit < base)?));
    match digits.chars().try_fold(0.0, append) {
        Some(number) if !digits.is_empty() && matches!(it.get(0)?.kind(), Kind::String(_)) => {
            it.give_number(if text.starts_with('-') { -number } else { number })
        }
        _ => Err(it.invalid("the string is not a whole number in that base")),
    }
}
