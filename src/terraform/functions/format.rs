//! `format` and `formatlist`.

use super::strings::characters;
use super::{Arguments, Function, MANY, encode};
use crate::terraform::stop::{Eval, Stop, check_size};
use crate::terraform::text::Builder;
use crate::terraform::types::Type;
use crate::terraform::{Kind, Value};

pub const FUNCTIONS: &[Function] =
    &[("format", 1..=MANY, |it| format(it, &it.values[1..])), ("formatlist", 1..=MANY, formatlist)];

/// One `%-08.2[1]f`.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    argument: Option<usize>,
    letter: char,
}

impl<'a> Verb<'a> {
    /// The verb that `text` starts with, after its `%`, and the text that is left.
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let number = |text: &'a str| {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
            (text[..text.len() - rest.len()].parse::<u16>().ok().map(usize::from), rest)
        };
        let rest = text.trim_start_matches(['0', '#', '-', '+', ' ']);
        let flags = &text[..text.len() - rest.len()];
        let (width, rest) = number(rest);
        let (precision, rest) = rest.strip_prefix('.').map_or((None, rest), number);
        let (argument, rest) = match rest.strip_prefix('[').map(number) {
            Some((position, rest)) => (Some(position?.checked_sub(1)?), rest.strip_prefix(']')?),
            None => (None, rest),
        };
        let mut rest = rest.chars();
        Some((Self { flags, width: width.unwrap_or(0), precision, argument, letter: rest.next()? }, rest.as_str()))
    }

    fn write(&self, value: &Value, it: &Arguments<'_>, out: &mut Builder) -> Eval<()> {
        let is_scalar = !matches!(value.kind(), Kind::Null | Kind::List(_) | Kind::Object(_));
        let is_plain = self.flags.is_empty() && self.width == 0 && self.precision.is_none();
        match self.letter {
            'v' if matches!(value.kind(), Kind::Number(_)) && !self.flags.contains('#') => {
                Self { letter: 'g', ..*self }.write(value, it, out)?;
            }
            's' | 'v' if is_plain && is_scalar => out.push(value),
            'd' if is_plain && (value.as_i64().is_some() || value.as_symbol().is_some()) => {
                out.push(&Type::Number.convert(value)?);
            }
            'q' if is_plain => encode::json(&value.require_text()?.finish(value.span()), out)?,
            'v' if !is_scalar || self.flags.contains('#') => encode::json(value, out)?,
            _ => match self.known(it.read(value), it) {
                Err(Stop::Unknown(why)) => out.push(&Value::unknown(why, value.span())),
                text => out.push_str(&text?, value.span()),
            },
        }
        Ok(())
    }

    fn known(&self, value: &Value, it: &Arguments<'_>) -> Eval<String> {
        let (sign, text) = match self.letter {
            's' | 'v' | 'q' => {
                let text: String =
                    characters(&value.require_str()?).take(self.precision.unwrap_or(usize::MAX)).collect();
                ("", if self.letter == 'q' { format!("\"{}\"", encode::escape_json(&text)) } else { text })
            }
            't' => ("", value.require_bool()?.to_string()),
            'b' | 'd' | 'o' | 'x' | 'X' => (self.sign(value)?, self.whole(value.require_whole()?.unsigned_abs())),
            'e' | 'E' | 'f' | 'g' | 'G' => (self.sign(value)?, self.fraction(value.require_number()?.abs())),
            _ => return Err(it.invalid("there is no such verb")),
        };
        let missing = self.width.saturating_sub(sign.len() + characters(&text).count());
        Ok(match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => [sign, &text, &" ".repeat(missing)].concat(),
            (false, true) => [sign, &"0".repeat(missing), &text].concat(),
            (false, false) => [&" ".repeat(missing), sign, &text].concat(),
        })
    }

    fn sign(&self, value: &Value) -> Eval<&'static str> {
        let positive = ["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or("");
        Ok(if value.require_number()? < 0.0 { "-" } else { positive })
    }

    fn whole(&self, number: u64) -> String {
        let (prefix, digits) = match self.letter {
            'b' => ("0b", format!("{number:b}")),
            'o' => ("0", format!("{number:o}")),
            'x' => ("0x", format!("{number:x}")),
            'X' => ("0X", format!("{number:X}")),
            _ => ("", number.to_string()),
        };
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        [if self.flags.contains('#') { prefix } else { "" }, &zeros, &digits].concat()
    }

    fn fraction(&self, number: f64) -> String {
        // Past this, an `f64` has only zeros.
        let precision = self.precision.map(|digits| digits.min(1100));
        let text = match (self.letter.to_ascii_lowercase(), precision) {
            ('f', digits) => format!("{number:.0$}", digits.unwrap_or(6)),
            ('e', digits) => format!("{number:.0$e}", digits.unwrap_or(6)),
            (_, digits) => {
                let rounded = digits.and_then(|it| format!("{number:.0$e}", it.saturating_sub(1)).parse().ok());
                let number: f64 = rounded.unwrap_or(number);
                let is_ordinary = number == 0.0 || (1e-4..10f64.powi(digits.unwrap_or(6) as i32)).contains(&number);
                if is_ordinary { number.to_string() } else { format!("{number:e}") }
            }
        };
        let marker = if self.letter.is_ascii_uppercase() { 'E' } else { 'e' };
        match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
            Some((digits, exponent)) => format!("{digits}{marker}{exponent:+03}"),
            None => text,
        }
    }
}

fn format(it: &Arguments<'_>, values: &[Value]) -> Eval<Value> {
    if it.get(0)?.as_symbol().is_some() {
        it.get(0)?.require_known()?;
    }
    let template = it.text(0)?;
    let all = template.as_str();
    let (mut out, mut done, mut next, mut used) = (Builder::default(), 0, 0, 0);
    while let Some(percent) = all[done..].find('%').map(|at| done + at) {
        out.push_slice(&template, done..percent);
        let (verb, rest) = Verb::parse(&all[percent + 1..]).ok_or_else(|| it.invalid("a `%` starts no verb"))?;
        done = all.len() - rest.len();
        if verb.letter == '%' {
            out.push_slice(&template, percent..percent + 1);
            continue;
        }
        let at = verb.argument.unwrap_or(next);
        verb.write(values.get(at).ok_or_else(|| it.invalid("too few arguments"))?, it, &mut out)?;
        next = at + 1;
        used = used.max(next);
        check_size(out.footprint(), it.span)?;
    }
    if used < values.len() {
        return Err(it.invalid("too many arguments"));
    }
    out.push_slice(&template, done..all.len());
    Ok(out.finish(it.span))
}

fn formatlist(it: &Arguments<'_>) -> Eval<Value> {
    let values = &it.values[1..];
    let is_list = |value: &&Value| matches!(value.kind(), Kind::List(_));
    // A symbol may be a list or not; with no list beside it, it must be the one.
    let lists: Vec<_> = values.iter().filter(is_list).collect();
    if let Some(symbol) = values.iter().find(|value| lists.is_empty() && value.as_symbol().is_some()) {
        symbol.require_known()?;
    }
    if lists.len() > 1 {
        lists.iter().try_for_each(|list| list.require_all_items().map(drop))?;
    }
    let length = lists.first().map_or(1, |list| list.items().len());
    if lists.iter().any(|list| list.items().len() != length) {
        return Err(it.invalid("the lists differ in length"));
    }
    let (mut results, mut size) = (Vec::new(), 0);
    for at in 0..length {
        let row: Vec<_> =
            values.iter().map(|value| if is_list(&value) { &value.items()[at] } else { value }.clone()).collect();
        let result = row.iter().find(|item| item.is_gap()).cloned().map_or_else(|| format(it, &row), Ok)?;
        size += result.summary().size;
        check_size(size, it.span)?;
        results.push(result);
    }
    it.give_list(results)
}
