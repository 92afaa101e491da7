//! Terraform's numbers have over 150 digits, and ours about 16. One that ours would round is left open instead.

use super::formula::Formula;
use super::stop::{Eval, Stop};
use super::{Reason, Unknown, Value};
use crate::source::Span;

/// From here on, an `f64` does not hold every whole number.
const FIRST_GAP: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Whether the text is a number with more digits than an `f64` keeps.
pub fn is_too_long(text: &str) -> bool {
    if text.len() <= f64::DIGITS as usize {
        return false;
    }
    let Ok(number) = text.parse::<f64>() else { return false };
    let digits = significant_digits(text);
    digits.len() > f64::DIGITS as usize
        && (number.abs() >= FIRST_GAP || digits != significant_digits(&format!("{number:e}")))
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    mantissa.replace(['.', '-', '+'], "").trim_matches('0').to_owned()
}

/// The open value that keeps the digits of a number that [`is_too_long`].
pub fn kept(text: &str, span: &Span) -> Value {
    // In quotes, the digits are still found if they are a secret.
    let name = Formula::name(format!("tonumber(\"{text}\")"), Vec::new());
    Value::unknown(why(span).with_formula(Formula { holds_text: true, may_be_null: false, ..name }), span)
}

/// The result of arithmetic, unless it may have lost its last whole digits.
pub fn unrounded(number: f64, span: &Span) -> Eval<Value> {
    if number.abs() >= FIRST_GAP { Err(Stop::Unknown(why(span))) } else { Ok(Value::number(number, span)) }
}

pub fn why(span: &Span) -> Unknown {
    let problem = "has more digits than goldpath works with";
    Unknown::new(Reason::Unrecorded { attribute: "number".to_owned(), problem }, span)
}
