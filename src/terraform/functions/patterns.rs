//! `regex`, `regexall` and `replace`.

use std::borrow::Cow;
use std::collections::HashMap;

use regex::{Captures, Regex, RegexBuilder};

use super::Arguments;
use crate::terraform::collection::{Entry, ListKind, ObjectKind};
use crate::terraform::stop::{Eval, Stop, check_size};
use crate::terraform::text::Builder;
use crate::terraform::{Value, idioms};

/// How many different regular expressions one configuration may use.
const MAX_PATTERNS: usize = 1000;
/// A longer one is not evaluated.
const MAX_PATTERN_BYTES: usize = 16 << 10;

/// Escapes that mean something else here than in Go.
const GO_ESCAPES: [(&str, &str); 9] = [
    (r"\d", "[0-9]"),
    (r"\D", "[^0-9]"),
    (r"\w", "[0-9A-Za-z_]"),
    (r"\W", "[^0-9A-Za-z_]"),
    (r"\s", r"[\t\n\f\r ]"),
    (r"\S", r"[^\t\n\f\r ]"),
    (r"\b", r"(?-u:\b)"),
    (r"\<", "<"),
    (r"\>", ">"),
];

/// Regular expressions, each compiled once.
#[derive(Default)]
pub struct Patterns(HashMap<String, Option<Regex>>);

impl Patterns {
    pub fn call(&mut self, it: &Arguments<'_>) -> Option<Eval<Value>> {
        Some(match it.name {
            "regex" => it.count(2..=2).and_then(|it| self.first(it)),
            "regexall" => it.count(2..=2).and_then(|it| self.all(it)),
            "replace" => it.count(3..=3).and_then(|it| self.replace(it)),
            _ => return None,
        })
    }

    fn compile(&mut self, pattern: &str, it: &Arguments<'_>) -> Eval<&Regex> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(it.unsupported());
        }
        if self.0.len() > MAX_PATTERNS {
            return Err(Stop::over_limit(
                &format!("uses more than the limit of {MAX_PATTERNS} regular expressions"),
                it.span,
            ));
        }
        let build = || RegexBuilder::new(&from_go(pattern)).size_limit(1 << 20).build().ok();
        self.0.entry(pattern.to_owned()).or_insert_with(build).as_ref().ok_or_else(|| {
            // Go takes a few patterns that this engine does not, so any other refusal proves nothing.
            let looks_around = ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|start| pattern.contains(start));
            if looks_around { it.invalid("a pattern cannot look ahead or behind") } else { it.unsupported() }
        })
    }

    fn first(&mut self, it: &Arguments<'_>) -> Eval<Value> {
        let pattern = it.str(0)?;
        if let Some(length) = idioms::prefix_length(it.get(1)?, it.span)
            && idioms::captures_prefix_length(&pattern)
        {
            return it.give_items(ListKind::Tuple, vec![length]);
        }
        let text = it.str(1)?;
        let regex = self.compile(&pattern, it)?;
        Ok(captured(regex, &regex.captures(&text).ok_or_else(|| it.invalid("the pattern does not match"))?, it))
    }

    fn all(&mut self, it: &Arguments<'_>) -> Eval<Value> {
        let pattern = it.str(0)?;
        if !it.get(1)?.is_known()
            && let Some((_, first)) = it.text(1)?.runs().next()
            && let Some(start) = first.tag.hole.as_deref()
            && let Some(is_name) = idioms::is_zone_name(&pattern, start)
        {
            if !is_name {
                return it.give_list(Vec::new());
            }
            let matched = start.why_unknown().map(|why| Value::unknown(why, it.span));
            return it.give_list(Vec::from_iter(matched));
        }
        let text = it.str(1)?;
        let regex = self.compile(&pattern, it)?;
        let mut matches = Vec::new();
        for captures in regex.captures_iter(&text) {
            matches.push(captured(regex, &captures, it));
            check_size(matches.len() * captures.len() * size_of::<Value>(), it.span)?;
        }
        it.give_list(matches)
    }

    fn replace(&mut self, it: &Arguments<'_>) -> Eval<Value> {
        if it.get(2)?.as_str() == Some("")
            && let Some(host) = idioms::endpoint_without(it.get(0)?, it.get(1)?)
        {
            return Ok(host);
        }
        let (subject, text, search, with) = (it.get(0)?, it.text(0)?, it.str(1)?, it.get(2)?.require_scalar()?);
        let pattern = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
        if idioms::may_hide(subject, &search)
            || pattern.is_some_and(|it| it.contains(['.', '[']) && !text.contains('\n'))
        {
            subject.require_known()?;
        }
        let (mut result, mut done) = (Builder::default(), 0);
        let mut substitute = |range: std::ops::Range<usize>, with: &Value| {
            result.push_slice(&text, done..range.start);
            result.push(with);
            done = range.end;
            check_size(result.footprint(), it.span)
        };
        match pattern {
            None => text.match_indices(&*search).try_for_each(|(at, found)| substitute(at..at + found.len(), with))?,
            Some(pattern) => {
                for captures in self.compile(pattern, it)?.captures_iter(&text) {
                    substitute(captures.get_match().range(), &expand(&captures, &text, with, it)?)?;
                }
            }
        }
        result.push_slice(&text, done..text.len());
        // Replacements that showed would tell what the secret holds.
        Ok(result.finish(it.span).marked_if(subject.is_marked()))
    }
}

/// The replacement for one match, with `$1` and `${name}` filled in from `text`.
fn expand(captures: &Captures<'_>, text: &Builder, with: &Value, it: &Arguments<'_>) -> Eval<Value> {
    let template = Builder::of(with);
    let (mut result, mut done) = (Builder::default(), 0);
    while let Some(dollar) = template[done..].find('$').map(|at| done + at) {
        result.push_slice(&template, done..dollar);
        let rest = &template[dollar + 1..];
        let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).map(|(name, _)| name);
        let (name, length) = braced.map_or((word, word.len()), |name| (name, name.len() + 2));
        if name.is_empty() {
            result.push_str("$", with.span());
        }
        if let Some(group) = name.parse().map_or_else(|_| captures.name(name), |number| captures.get(number)) {
            result.push_slice(text, group.range());
        }
        done = dollar + 1 + if rest.starts_with('$') { 1 } else { length };
        check_size(result.footprint(), it.span)?;
    }
    result.push_slice(&template, done..template.len());
    Ok(result.finish(with.span()))
}

fn captured(regex: &Regex, captures: &Captures<'_>, it: &Arguments<'_>) -> Value {
    let group = |at| captures.get(at).map_or(Value::null(it.span), |found| Value::string(found.as_str(), it.span));
    let named = regex.capture_names().enumerate().filter_map(|(at, name)| Some(Entry::new(name?, it.span, group(at))));
    match named.collect::<Vec<_>>() {
        _ if captures.len() == 1 => group(0),
        named if named.is_empty() => Value::list(ListKind::Tuple, (1..captures.len()).map(group).collect(), it.span),
        named => Value::object(ObjectKind::Object, named, it.span),
    }
}

/// Go's `\d` and its kin are ASCII. It has no operators in a class, and takes a brace that starts no repetition as itself.
fn from_go(pattern: &str) -> String {
    let (mut rust, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(next) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest, |at| &rest[..at + end.len()]);
        let escape = &rest[..rest.ceil_char_boundary(2.min(rest.len()))];
        let (taken, written): (&str, Cow<'_, str>) = match next {
            '\\' if let Some((_, class)) = GO_ESCAPES.iter().find(|(go, _)| *go == escape) => (escape, (*class).into()),
            '\\' if escape == r"\Q" => {
                (through(r"\E"), regex::escape(through(r"\E")[2..].trim_end_matches(r"\E")).into())
            }
            '\\' if [r"\p{", r"\P{", r"\x{"].iter().any(|it| rest.starts_with(it)) => {
                (through("}"), through("}").into())
            }
            '\\' => (escape, escape.into()),
            '[' if in_class && rest.starts_with("[:") && rest.contains(":]") => (through(":]"), through(":]").into()),
            '[' if !in_class => {
                in_class = true;
                let opening = ["[^]", "[]", "[^"].into_iter().find(|it| rest.starts_with(it)).unwrap_or("[");
                (opening, opening.replace(']', r"\]").into())
            }
            '[' | '&' | '~' => (&rest[..1], format!(r"\{next}").into()),
            '-' if in_class && rust.ends_with('-') => ("-", r"\-".into()),
            '{' if !is_repetition(through("}")) => ("{", r"\{".into()),
            _ => {
                in_class &= next != ']';
                (&rest[..next.len_utf8()], next.to_string().into())
            }
        };
        rust += &written;
        rest = &rest[taken.len()..];
    }
    rust
}

/// Such as `{2}`, `{2,}` or `{2,5}`.
fn is_repetition(braces: &str) -> bool {
    let counts = braces.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
    counts.starts_with(|c: char| c.is_ascii_digit()) && counts.chars().all(|c| c.is_ascii_digit() || c == ',')
}
