//! Encoders. A symbol is written as a string with the symbol inside.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Arguments, Function};
use crate::terraform::stop::{Eval, check_size};
use crate::terraform::text::{Builder, Encoding, Text};
use crate::terraform::{Kind, Value};

const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');

pub const FUNCTIONS: &[Function] = &[
    ("base64encode", 1..=1, |it| encoded(it, Encoding::Base64)),
    ("base64gzip", 1..=1, |it| encoded(it, Encoding::Base64Gzip)),
    ("jsonencode", 1..=1, |it| document(it, json)),
    ("textencodebase64", 2..=2, textencodebase64),
    ("urlencode", 1..=1, |it| {
        it.give_str(&utf8_percent_encode(&it.str(0)?, URL_ESCAPED).to_string().replace(' ', "+"))
    }),
    ("yamlencode", 1..=1, |it| document(it, yaml_document)),
];

fn encoded(it: &Arguments<'_>, encoding: Encoding) -> Eval<Value> {
    match it.get(0)?.require_scalar()? {
        unknown if unknown.as_unknown().is_some() => Err(unknown.expected("a string")),
        inner => Ok(Value::new(Kind::String(Text::encode(encoding, inner.clone())), it.span)),
    }
}

fn textencodebase64(it: &Arguments<'_>) -> Eval<Value> {
    let wide = |order: fn(u16) -> [u8; 2]| {
        it.give_str(&Encoding::Base64.apply(&it.str(0)?.encode_utf16().flat_map(order).collect::<Vec<_>>()))
    };
    match it.str(1)?.to_ascii_uppercase().as_str() {
        "UTF-8" => encoded(it, Encoding::Base64),
        "UTF-16LE" => wide(u16::to_le_bytes),
        "UTF-16BE" => wide(u16::to_be_bytes),
        _ => Err(it.unsupported()),
    }
}

fn document(it: &Arguments<'_>, write: fn(&Value, &mut Builder) -> Eval<()>) -> Eval<Value> {
    let value = it.get(0)?;
    if value.as_symbol().is_some() {
        value.require_known()?;
    }
    let mut out = Builder::default();
    write(value, &mut out)?;
    Ok(out.finish(it.span))
}

/// An object's keys and values. What was merged in from an unknown map is one more pair.
fn pairs(object: &Value) -> Vec<(Value, Value)> {
    let rest = object.require_object().ok().and_then(|object| object.rest()?.why_unknown());
    let rest = rest.map(|why| Value::unknown(why, object.span())).map(|unknown| (unknown.clone(), unknown));
    object.entries().iter().map(|entry| (entry.key(), entry.value.clone())).chain(rest).collect()
}

pub fn json(value: &Value, out: &mut Builder) -> Eval<()> {
    let span = value.span();
    match value.kind() {
        Kind::List(_) => {
            out.push_str("[", span);
            for (at, item) in value.items().iter().enumerate() {
                out.push_str(if at > 0 { "," } else { "" }, span);
                json(item, out)?;
            }
            out.push_str("]", span);
        }
        Kind::Object(_) => {
            out.push_str("{", span);
            for (at, (key, item)) in pairs(value).iter().enumerate() {
                out.push_str(if at > 0 { "," } else { "" }, span);
                quoted(key, escape_json, out);
                out.push_str(":", span);
                json(item, out)?;
            }
            out.push_str("}", span);
        }
        _ => scalar(value, escape_json, out),
    }
    check_size(out.footprint(), span)
}

fn scalar(value: &Value, escape: fn(&str) -> String, out: &mut Builder) {
    match value.kind() {
        Kind::Null => out.push_str("null", value.span()),
        Kind::Bool(_) | Kind::Number(_) => out.push(value),
        _ => quoted(value, escape, out),
    }
}

fn quoted(value: &Value, escape: fn(&str) -> String, out: &mut Builder) {
    out.push_str("\"", value.span());
    let start = out.len();
    out.push_changed(&Builder::of(value), escape);
    for tag in out.tags_from(start) {
        tag.is_escaped = true;
    }
    out.push_str("\"", value.span());
}

fn escape(text: &str, as_code: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' | '\\' => escaped.extend(['\\', c]),
            '\n' => escaped += "\\n",
            '\r' => escaped += "\\r",
            '\t' => escaped += "\\t",
            '\u{8}' => escaped += "\\b",
            '\u{c}' => escaped += "\\f",
            _ if c < ' ' || matches!(c, '\u{2028}' | '\u{2029}') || as_code(c) => {
                let _ = write!(escaped, "\\u{:04x}", u32::from(c));
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

pub fn escape_json(text: &str) -> String {
    escape(text, |c| matches!(c, '<' | '>' | '&'))
}

fn escape_yaml(text: &str) -> String {
    escape(text, char::is_control)
}

/// Whether this result of `yamlencode` has a line that Terraform breaks at a space. Here it stays whole, which means
/// the same, and keeps each command beside its secrets and its place.
pub fn terraform_would_fold(document: &Value) -> bool {
    const WIDTH: usize = 80;
    Builder::of(document).lines().any(|line| {
        let is_quoted = line.trim_start().starts_with(['"', '-']) && line.ends_with('"');
        is_quoted && line.chars().skip(WIDTH).any(|c| c == ' ')
    })
}

fn yaml_document(value: &Value, out: &mut Builder) -> Eval<()> {
    yaml(value, 0, out)?;
    if matches!(value.kind(), Kind::Null | Kind::Bool(_) | Kind::Number(_)) {
        out.push_str("...\n", value.span());
    }
    Ok(())
}

/// Writes from the current column, which is `indent` for a collection, to the end of a line.
fn yaml(value: &Value, indent: usize, out: &mut Builder) -> Eval<()> {
    let span = value.span();
    let margin = |at: usize| " ".repeat(if at > 0 { indent } else { 0 });
    match value.kind() {
        Kind::List(_) if !is_block(value) => out.push_str("[]\n", span),
        Kind::Object(_) if !is_block(value) => out.push_str("{}\n", span),
        Kind::List(_) => {
            for (at, item) in value.items().iter().enumerate() {
                out.push_str(&(margin(at) + "- "), item.span());
                yaml(item, indent + 2, out)?;
            }
        }
        Kind::Object(_) => {
            for (at, (key, item)) in pairs(value).iter().enumerate() {
                out.push_str(&margin(at), key.span());
                quoted(key, escape_yaml, out);
                let inner = if matches!(item.kind(), Kind::List(_)) { indent } else { indent + 2 };
                let colon = if is_block(item) { format!(":\n{}", " ".repeat(inner)) } else { ": ".to_owned() };
                out.push_str(&colon, key.span());
                yaml(item, inner, out)?;
            }
        }
        Kind::String(_) if fits_literal_block(Builder::of(value).as_str()) => literal_block(value, indent.max(2), out),
        _ => {
            scalar(value, escape_yaml, out);
            out.push_str("\n", span);
        }
    }
    check_size(out.footprint(), span)
}

fn is_block(value: &Value) -> bool {
    match value.kind() {
        Kind::List(list) => !list.items().is_empty(),
        Kind::Object(object) => !object.entries().is_empty() || object.rest().is_some(),
        _ => false,
    }
}

fn fits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.contains(" \n")
        && !text.ends_with(' ')
        && !text.contains(|c: char| c.is_control() && c != '\n')
}

fn literal_block(value: &Value, indent: usize, out: &mut Builder) {
    let (text, span) = (Builder::of(value), value.span());
    let all = text.as_str();
    let width = if all.starts_with([' ', '\n']) { "2" } else { "" };
    let chomping = match all.strip_suffix('\n') {
        None => "-",
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
        Some(_) => "",
    };
    out.push_str(&format!("|{width}{chomping}\n"), span);
    let mut start = 0;
    for line in all.split_inclusive('\n') {
        out.push_str(&" ".repeat(if line == "\n" { 0 } else { indent }), span);
        out.push_slice(&text, start..start + line.len());
        start += line.len();
    }
    out.push_str(if chomping == "-" { "\n" } else { "" }, span);
}
