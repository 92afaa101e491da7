//! Writes YAML as kOps does: block style, keys sorted, lists not indented, quotes only where a reader needs them.

use std::cmp::Ordering;
use std::fmt::Write;

use serde_json::{Map, Value};

use crate::source::all_bytes;

/// A reader finds the `:` of a key without a leading `?` only within this many bytes.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// One YAML document, ending in a newline. Equal values give equal bytes.
pub fn emit(value: &Value) -> String {
    let mut out = String::new();
    write_inline(&mut out, value, 0, Blocks::AsKops);
    out
}

/// Like [`emit`], but a script stays a block of lines even if it has tabs, or blanks at the end of a line.
pub fn emit_readable(value: &Value) -> String {
    let mut out = String::new();
    write_inline(&mut out, value, 0, Blocks::WhereverPossible);
    out
}

/// Which texts of several lines are written as blocks, and not escaped on one line.
#[derive(Clone, Copy)]
enum Blocks {
    AsKops,
    WhereverPossible,
}

/// Writes a value whose first line is already indented, as after a list's `- `.
fn write_inline(out: &mut String, value: &Value, indent: usize, blocks: Blocks) {
    match value {
        Value::Object(map) if !map.is_empty() => write_map(out, map, indent, blocks),
        Value::Array(items) if !items.is_empty() => write_list(out, items, indent, blocks),
        leaf => write_leaf(out, leaf, indent.max(2), blocks),
    }
}

fn write_map(out: &mut String, map: &Map<String, Value>, indent: usize, blocks: Blocks) {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_by(|a, b| key_order(a.0, b.0));
    for (index, (key, value)) in entries.into_iter().enumerate() {
        if index > 0 {
            pad(out, indent);
        }
        write_key(out, key, indent);
        match value {
            Value::Object(map) if !map.is_empty() => {
                out.push('\n');
                pad(out, indent + 2);
                write_map(out, map, indent + 2, blocks);
            }
            Value::Array(items) if !items.is_empty() => {
                out.push('\n');
                pad(out, indent);
                write_list(out, items, indent, blocks);
            }
            leaf => {
                out.push(' ');
                write_leaf(out, leaf, indent + 2, blocks);
            }
        }
    }
}

fn write_key(out: &mut String, key: &str, indent: usize) {
    let start = out.len();
    write_one_line(out, key);
    if out.len() - start > LONGEST_SIMPLE_KEY {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(out, indent);
    }
    out.push(':');
}

fn write_list(out: &mut String, items: &[Value], indent: usize, blocks: Blocks) {
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            pad(out, indent);
        }
        out.push_str("- ");
        write_inline(out, item, indent + 2, blocks);
    }
}

fn write_leaf(out: &mut String, value: &Value, indent: usize, blocks: Blocks) {
    match value {
        Value::String(text) if suits_block(text, blocks) => return write_block(out, text, indent),
        Value::String(text) => write_one_line(out, text),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        other => _ = write!(out, "{other}"),
    }
    out.push('\n');
}

fn pad(out: &mut String, indent: usize) {
    for _ in 0..indent / 2 {
        out.push_str("  ");
    }
}

fn suits_block(text: &str, blocks: Blocks) -> bool {
    memchr::memchr(b'\n', text.as_bytes()).is_some()
        && match blocks {
            Blocks::AsKops => {
                !text.starts_with('\n')
                    && !text.ends_with(' ')
                    && !text.contains(" \n")
                    && text.chars().all(|c| c == '\n' || is_printable(c))
            }
            Blocks::WhereverPossible => {
                !text.trim().is_empty() && text.chars().all(|c| matches!(c, '\n' | '\t') || is_printable(c))
            }
        }
}

fn write_block(out: &mut String, text: &str, indent: usize) {
    out.push_str(if text.starts_with([' ', '\t', '\n']) { "|2" } else { "|" });
    if !text.ends_with('\n') {
        out.push('-');
    } else if text.ends_with("\n\n") {
        out.push('+');
    }
    out.push('\n');
    for line in text.split_terminator('\n') {
        if !line.is_empty() {
            pad(out, indent);
        }
        out.push_str(line);
        out.push('\n');
    }
}

fn write_one_line(out: &mut String, text: &str) {
    if is_long_word(text) {
        out.push_str(text);
    } else if reads_as_another_type(text) || !is_all_printable(text) {
        write_escaped(out, text);
    } else if reads_as_syntax(text) {
        _ = write!(out, "'{}'", text.replace('\'', "''"));
    } else {
        out.push_str(text);
    }
}

/// Nearly every key and value is one of these, and none needs the slower tests. No reserved word is this long.
fn is_long_word(text: &str) -> bool {
    let bytes = text.as_bytes();
    matches!(bytes, [b'a'..=b'z' | b'A'..=b'Z', _, _, _, _, .., last] if *last != b':')
        && all_bytes(text, |byte| byte.is_ascii_graphic())
}

fn write_escaped(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            c if is_printable(c) => out.push(c),
            c => _ = write!(out, "\\u{:04X}", u32::from(c)),
        }
    }
    out.push('"');
}

fn is_all_printable(text: &str) -> bool {
    all_bytes(text, |byte| matches!(byte, b' '..=b'~')) || text.chars().all(is_printable)
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn reads_as_syntax(text: &str) -> bool {
    let opens_with_indicator = match text.as_bytes() {
        [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] => true,
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => true,
    };
    opens_with_indicator
        || text.ends_with([' ', ':'])
        || (text.contains(' ') && (text.contains(": ") || text.contains(" #")))
}

/// Whether YAML 1.1 or 1.2 would take the bare text for a null, a boolean, a number or a time.
fn reads_as_another_type(text: &str) -> bool {
    const WORDS: [&str; 13] = ["", "~", "=", "<<", "null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    if text.len() <= 5 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return true;
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && (is_number(&unsigned.replace('_', "")) || is_date(text))
}

fn is_number(text: &str) -> bool {
    let all = |part: &str, radix| !part.is_empty() && part.chars().all(|c| c.is_digit(radix));
    let in_radix = |(prefix, radix)| text.strip_prefix(prefix).is_some_and(|rest| all(rest, radix));
    let in_base_60 = || {
        let whole = text.split('.').next().unwrap_or(text);
        let mut parts = whole.split(':').enumerate();
        whole.contains(':') && parts.all(|(index, part)| all(part, 10) && (index == 0 || part.len() <= 2))
    };
    text.parse::<f64>().is_ok()
        || [".inf", ".nan"].iter().any(|word| word.eq_ignore_ascii_case(text))
        || [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().any(in_radix)
        || in_base_60()
}

fn is_date(text: &str) -> bool {
    let date = text.split(['T', 't', ' ']).next().unwrap_or(text);
    let widths = date.split('-').map(|part| part.bytes().all(|b| b.is_ascii_digit()).then_some(part.len()));
    matches!(widths.collect::<Vec<_>>()[..], [Some(4), Some(1 | 2), Some(1 | 2)])
}

/// Punctuation sorts before numbers, which sort by value, and those before letters.
fn key_order(a: &str, b: &str) -> Ordering {
    // Most keys first differ in a letter, which is a unit by itself.
    let difference = a.bytes().zip(b.bytes()).find(|(a, b)| a != b);
    match difference {
        Some((a, b)) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => a.cmp(&b),
        _ => sort_units(a).cmp(sort_units(b)),
    }
}

fn sort_units(mut rest: &str) -> impl Iterator<Item = (u8, usize, &str)> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let (rank, width) = if first.is_ascii_digit() {
            (1, rest.bytes().take_while(u8::is_ascii_digit).count())
        } else {
            (if first.is_alphabetic() { 2 } else { 0 }, first.len_utf8())
        };
        let (unit, tail) = rest.split_at_checked(width)?;
        rest = tail;
        Some((rank, width, unit))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document;
    use crate::source::{Base, Source};

    #[test]
    fn lays_out_nested_values() {
        let value = json!({
            "b": [{"x": 1, "z": [true, null]}, [1, 2], "one\ntwo\n"],
            "a": {"100": {}, "50": [], "text": " indented\nblock"},
            "B": 3.5,
        });
        insta::assert_snapshot!(emit(&value), @r#"
        B: 3.5
        a:
          "50": []
          "100": {}
          text: |2-
             indented
            block
        b:
        - x: 1
          z:
          - true
          - null
        - - 1
          - 2
        - |
          one
          two
        "#);
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn any_text_reads_back_as_itself(text in r#"[-?:,#&*!|>'"%@`\[\]{}~=<.\\ \n\t\r019aeEnxy_é\u{85}\u{2028}]{0,8}|\PC{0,8}|k{1100}"#) {
            for emit in [emit, emit_readable] {
                let written = emit(&json!({"list": [text, {&text: text}]}));
                let document = document::single_document(&Source::new(Base::Tree, "emitted", &written).whole()).unwrap();
                let [item, map] = document.items_at("list") else { panic!("{written}") };
                assert_eq!([item.as_str(), map.get(&text).unwrap().as_str()], [Some(text.as_str()); 2], "{written}");
            }
        }
    }

    #[test]
    fn quotes_only_what_would_be_misread() {
        for (text, written) in [
            ("1.34.0", "1.34.0"),
            ("::/0", "::/0"),
            ("-nodeipam", "-nodeipam"),
            ("2001:db8::1", "2001:db8::1"),
            ("/64#1", "/64#1"),
            ("prefix:", "'prefix:'"),
            ("False", r#""False""#),
            ("", r#""""#),
            ("1.30", r#""1.30""#),
            ("0644", r#""0644""#),
            ("no", r#""no""#),
            ("22:30", r#""22:30""#),
            ("2026-01-01T00:00:00Z", r#""2026-01-01T00:00:00Z""#),
            ("tab\there", r#""tab\there""#),
            ("space \nbefore a break", r#""space \nbefore a break""#),
            ("::", "'::'"),
            ("*", "'*'"),
            ("it's: so", "'it''s: so'"),
        ] {
            assert_eq!(emit(&json!(text)), format!("{written}\n"));
        }
    }
}
