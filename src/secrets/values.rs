//! Whether a value is a secret itself, or only says where one is.

use std::ops::Range;

use super::names::Secrecy;
use super::word_list::WordList;
use super::{HIDDEN, REDACTED, stored};

/// Settings about a secret, and types.
static PLAIN_WORDS: WordList = WordList::new(
    "true false null nil none yes no on off auto enabled disabled required optional read write \
    inherit string number bool any",
);
/// How a value starts that names a secret's store, or that is public or encrypted.
static POINTERS: WordList =
    WordList::new("arn: alias/ projects/ file: env: vault: op:// ref+ ENC[ ssh-rsa ssh-ed25519 ecdsa-sha2-");
const PATH_STARTS: [&str; 4] = ["/", "./", "../", "~/"];
/// How references start in Terraform, Terragrunt and common languages.
static REFERENCE_ROOTS: WordList = WordList::new("var local data module each self ephemeral dependency os process");
/// Functions whose argument names a secret.
static LOOKUPS: WordList = WordList::new("file filebase64 templatefile env getenv get_env");

const SHORTEST_RANDOM: usize = 12;

/// Whether a value is no secret even under a secret's name.
pub fn is_harmless(value: &str) -> bool {
    let is_placeholder =
        value.starts_with('<') && value.ends_with('>') && !looks_random(value.trim_matches(['<', '>']));
    if is_placeholder || value == REDACTED || PLAIN_WORDS.has(value) {
        return true;
    }
    let literal = without_references(value);
    let is_only_syntax = literal.chars().all(|c| c.is_whitespace() || "{}[]()|>-+,:;/\\\"'`".contains(c));
    let is_path = PATH_STARTS.iter().any(|start| literal.starts_with(start)) && literal.chars().all(is_in_path);
    let is_pointer = POINTERS.words().iter().any(|start| literal.starts_with(start));
    is_only_syntax || is_pointer || (is_path && !looks_random(&literal))
}

fn is_in_path(c: char) -> bool {
    c.is_ascii_alphanumeric() || "/._-~".contains(c)
}

/// What is left of a value without its variables, substitutions and masks.
fn without_references(value: &str) -> String {
    let (mut literal, mut rest) = (String::new(), value);
    while let Some(first) = rest.chars().next() {
        let length = reference_length(rest);
        if length.is_none() {
            literal.push(first);
        }
        rest = &rest[length.unwrap_or(first.len_utf8())..];
    }
    literal
}

/// The length of the reference that a text starts with.
fn reference_length(text: &str) -> Option<usize> {
    if text.starts_with(HIDDEN) {
        return Some(stored::length_at_start(text).unwrap_or(HIDDEN.len()));
    }
    if text.starts_with("$(") {
        return Some(bracketed_length(text, '(', ')'));
    }
    if ["{{", "%{"].iter().any(|start| text.starts_with(start)) {
        return Some(bracketed_length(text, '{', '}'));
    }
    if text.starts_with("${") || text.starts_with("$${") {
        let length = bracketed_length(text, '{', '}');
        return if holds_literal(&text[..length]) { None } else { Some(length) };
    }
    let name = text.strip_prefix('$').or_else(|| text.strip_prefix("\\$"))?;
    let length = name.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    // A password may start with a dollar sign too.
    let is_variable = length > 0 && !looks_random(&name[..length]);
    is_variable.then_some(text.len() - name.len() + length)
}

/// To the bracket that closes the first one, or else to the end.
fn bracketed_length(text: &str, open: char, close: char) -> usize {
    let mut depth = 0;
    for (at, bracket) in text.match_indices([open, close]) {
        depth += if bracket.starts_with(open) { 1 } else { -1 };
        if depth == 0 {
            return at + 1;
        }
    }
    text.len()
}

/// Such as `${A:-default}` or `${a ? "one" : "two"}`.
fn holds_literal(substitution: &str) -> bool {
    let default = substitution.split_once(":-").map(|(_, default)| default);
    let has_default = default.is_some_and(|default| !default.starts_with(['}', '$']));
    has_default || strings_in(substitution).into_iter().any(|string| has_words(&substitution[string]))
}

fn has_words(string: &str) -> bool {
    !string.starts_with(['$', '*']) && string.contains(char::is_alphanumeric)
}

/// Whether a value looks made up by a machine: one word, in which digits and the cases of letters keep changing.
pub fn looks_random(value: &str) -> bool {
    let is_one_word = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.%~".contains(&byte));
    if value.len() < SHORTEST_RANDOM || !is_one_word || is_cloud_id(value) {
        return false;
    }
    let changes = value.as_bytes().windows(2).filter(|pair| changes_class(pair[0], pair[1])).count();
    // Short words in camel case change as often.
    let may_be_words = value.len() < 20 && !value.contains(|c: char| c.is_ascii_digit());
    changes >= 4 && changes * 5 >= value.len() && !may_be_words
}

/// A capital before a small letter only starts a word.
fn changes_class(first: u8, second: u8) -> bool {
    let both_count = first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric();
    let turns_capital = first.is_ascii_lowercase() && second.is_ascii_uppercase();
    both_count && (turns_capital || first.is_ascii_digit() != second.is_ascii_digit())
}

/// Such as `subnet-0a1b2c3d`.
fn is_cloud_id(value: &str) -> bool {
    let Some((kind, id)) = value.split_once('-') else { return false };
    let is_hex = matches!(id.len(), 8 | 17) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hex && kind.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Whether text outside quotes is code, and not a value as an INI or YAML file writes one.
pub fn is_expression(text: &str) -> bool {
    let head_length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte)).count();
    let (head, rest) = text.split_at(head_length);
    if let Some((root, path)) = head.split_once('.') {
        let is_resource = root.contains('_') && (path.contains('.') || rest.starts_with('['));
        if REFERENCE_ROOTS.has(root) || (is_resource && !looks_random(head)) {
            return true;
        }
    }
    let is_closed = rest.ends_with([')', ']', '}', '(', '[', '{', '`']) || rest.contains(' ');
    if head.is_empty() {
        let is_yaml_tag = rest.starts_with('!') && rest.contains(' ');
        return is_yaml_tag || rest.starts_with("<<") || (rest.starts_with(['(', '[', '{', '`']) && is_closed);
    }
    let is_function = head.len() >= 3 && !head.contains(|c: char| c.is_ascii_uppercase());
    is_function && rest.starts_with('(') && (is_closed || rest.contains('.'))
}

/// The insides of an expression's strings, but for those that only pick or name something: `a["key"]`, `file("path")`.
fn strings_in(expression: &str) -> Vec<Range<usize>> {
    let (mut strings, mut at) = (Vec::new(), 0);
    while let Some(offset) = expression.get(at..).and_then(|rest| rest.find(['"', '\''])) {
        let start = at + offset;
        let Some(inside) = quoted(&expression[start..]) else { break };
        if !names_something(&expression[..start]) {
            strings.push(start + inside.start..start + inside.end);
        }
        at = start + inside.end + 1;
    }
    strings
}

/// Whether the string that follows this code is an index, or the argument of a look-up.
fn names_something(before: &str) -> bool {
    if let Some(indexed) = before.strip_suffix('[') {
        return indexed.ends_with(|c: char| c.is_alphanumeric() || "_)]".contains(c));
    }
    let Some(called) = before.strip_suffix('(') else { return false };
    let function = called.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
    LOOKUPS.has(function)
}

/// The inside of the string that a text starts with. One that is left open ends with its line.
pub fn quoted(text: &str) -> Option<Range<usize>> {
    let quote = ["\\\"", "\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
    let mut at = quote.len();
    while let Some(rest) = text.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
        if rest.starts_with(quote.as_bytes()) || rest[0] == b'\n' {
            return Some(quote.len()..at);
        }
        at += if rest[0] == b'\\' && quote == "\"" { 2 } else { 1 };
    }
    Some(quote.len()..text.len())
}

/// The secrets in a value as it is written at `range`: bare, in quotes, or as an expression with strings in it.
pub fn secrets_in(text: &str, range: Range<usize>, secrecy: Secrecy) -> Vec<Range<usize>> {
    let Some(written) = text.get(range.clone()) else { return Vec::new() };
    let mut secrecy = secrecy;
    let literals = match quoted(written) {
        Some(inside) => vec![inside],
        None if is_expression(written) => strings_in(written),
        None => std::iter::once(0..written.len()).collect(),
    };
    if written.starts_with('{') && is_expression(written) {
        // A mapping's strings have names of their own.
        secrecy = secrecy.min(Secrecy::IfRandom);
    }
    let secrets = literals.into_iter().filter(|literal| secrecy.covers(&written[literal.clone()]));
    super::shifted(secrets.collect(), range.start)
}
