//! `regex`, `regexall` and `replace`.

use std::collections::HashMap;

use regex::{Captures, Regex, RegexBuilder};

use super::Arguments;
use super::strings::may_hide;
use crate::terraform::collection::{Entry, ListKind, ObjectKind};
use crate::terraform::stop::{Eval, Stop, check_size};
use crate::terraform::text::Builder;
use crate::terraform::{Value, idioms};

/// How many different regular expressions one configuration may use.
const MAX_PATTERNS: usize = 1000;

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
        if self.0.len() > MAX_PATTERNS {
            return Err(Stop::over_limit(
                &format!("uses more than the limit of {MAX_PATTERNS} regular expressions"),
                it.span,
            ));
        }
        let build = || RegexBuilder::new(&from_go(pattern)).size_limit(1 << 20).build().ok();
        // Go takes a few patterns that this engine does not, so a refusal proves nothing.
        self.0.entry(pattern.to_owned()).or_insert_with(build).as_ref().ok_or_else(|| it.unsupported())
    }

    fn first(&mut self, it: &Arguments<'_>) -> Eval<Value> {
        let pattern = it.str(0)?;
        if let Some(length) =
            idioms::prefix_length(it.get(1)?, it.span).filter(|_| idioms::captures_prefix_length(&pattern))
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
            let matched = start.why_unknown().filter(|_| is_name).map(|why| Value::unknown(why, it.span));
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
        let (subject, text, search, with) = (it.get(0)?, it.text(0)?, it.str(1)?, it.get(2)?.require_scalar()?);
        let pattern = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
        if may_hide(subject, &search) || pattern.is_some_and(|it| it.contains(['.', '[']) && !text.contains('\n')) {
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

/// Go's classes are ASCII, and it takes a brace that starts no repetition as itself.
fn from_go(pattern: &str) -> String {
    let (mut rust, mut chars) = (String::new(), pattern.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some('d') => rust += "[0-9]",
                Some('w') => rust += "[0-9A-Za-z_]",
                Some(mark @ ('<' | '>')) => rust.push(mark),
                other => rust.extend(['\\'].into_iter().chain(other)),
            },
            '{' if !chars.as_str().starts_with(|c: char| c.is_ascii_digit())
                && !["\\p", "\\P", "\\x"].iter().any(|escape| rust.ends_with(escape)) =>
            {
                rust += "\\{";
            }
            _ => rust.push(c),
        }
    }
    rust
}
