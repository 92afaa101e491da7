//! String functions. Those that only cut and join keep the symbols and the places of what they keep.

use unicode_segmentation::UnicodeSegmentation;

use super::{Arguments, Function, MANY};
use crate::terraform::stop::{Eval, check_size};
use crate::terraform::text::{Builder, HOLE};
use crate::terraform::{Value, idioms};
use crate::tree::TreePath;

pub const FUNCTIONS: &[Function] = &[
    ("basename", 1..=1, basename),
    ("chomp", 1..=1, |it| cut(it, |text| text.trim_end_matches(['\r', '\n']))),
    ("dirname", 1..=1, dirname),
    ("endswith", 2..=2, |it| has(it, |text, part| text.ends_with(part), |text| text.rsplit(HOLE).next())),
    ("indent", 2..=2, indent),
    ("join", 2..=MANY, join),
    ("lower", 1..=1, |it| recase(it, str::to_lowercase)),
    ("pathexpand", 1..=1, |it| it.get(0)?.require_scalar().cloned()),
    ("split", 2..=2, split),
    ("startswith", 2..=2, |it| has(it, |text, part| text.starts_with(part), |text| text.split(HOLE).next())),
    ("strcontains", 2..=2, |it| has(it, |text, part| text.contains(part), |_| None)),
    ("strrev", 1..=1, |it| it.give_str(&characters(&it.str(0)?).rev().collect::<String>())),
    ("substr", 3..=3, substr),
    ("title", 1..=1, title),
    ("trim", 2..=2, |it| it.str(1).and_then(|set| cut(it, |text| text.trim_matches(|c| set.contains(c))))),
    ("trimprefix", 2..=2, |it| strip(it, |text, part| text.strip_prefix(part))),
    ("trimspace", 1..=1, |it| cut(it, str::trim)),
    ("trimsuffix", 2..=2, |it| strip(it, |text, part| text.strip_suffix(part))),
    ("upper", 1..=1, upper),
];

/// Terraform counts what a reader would call a character.
pub fn characters(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.graphemes(true)
}

/// `keep` returns a part of its argument.
fn cut(it: &Arguments<'_>, keep: impl Fn(&str) -> &str) -> Eval<Value> {
    let text = it.text(0)?;
    let kept = keep(&text);
    let start = (kept.as_ptr().addr()).saturating_sub(text.as_ptr().addr());
    Ok(text.slice(start..start + kept.len()).finish(it.get(0)?.span()))
}

fn strip(it: &Arguments<'_>, take_off: for<'t> fn(&'t str, &str) -> Option<&'t str>) -> Eval<Value> {
    if let Some(host) = idioms::endpoint_without(it.get(0)?, it.get(1)?) {
        return Ok(host);
    }
    let part = it.str(1)?;
    cut(it, |text| take_off(text, &part).unwrap_or(text))
}

/// `edge` gives the known text that could rule the part out, if there is such.
fn has(it: &Arguments<'_>, test: fn(&str, &str) -> bool, edge: fn(&str) -> Option<&str>) -> Eval<Value> {
    let (text, part) = (it.text(0)?, it.get(1)?.require_str()?);
    let found = test(&text, &part);
    if !found && edge(&text).is_none_or(|edge| test(&part, edge)) {
        it.get(0)?.require_known()?;
    }
    it.give_bool(found)
}

fn recase(it: &Arguments<'_>, change: fn(&str) -> String) -> Eval<Value> {
    let mut changed = Builder::default();
    changed.push_changed(&it.text(0)?, change);
    Ok(changed.finish(it.span))
}

fn upper(it: &Arguments<'_>) -> Eval<Value> {
    // Go maps one character to one, so `ß` stays.
    let one = |c: char| if c.to_uppercase().len() == 1 { c.to_uppercase().next().unwrap_or(c) } else { c };
    it.give_str(&it.str(0)?.chars().map(one).collect::<String>())
}

fn title(it: &Arguments<'_>) -> Eval<Value> {
    let (mut titled, mut in_word) = (String::new(), false);
    for c in it.str(0)?.chars() {
        titled.push(if in_word { c } else { c.to_uppercase().next().unwrap_or(c) });
        in_word = c.is_alphanumeric() || c == '_';
    }
    it.give_str(&titled)
}

fn indent(it: &Arguments<'_>) -> Eval<Value> {
    let width = usize::try_from(it.whole(0)?).map_err(|_| it.invalid("the width cannot be negative"))?;
    let text = it.text(1)?;
    check_size(width.saturating_mul(1 + text.matches('\n').count()), it.span)?;
    let (mut indented, mut start, padding) = (Builder::default(), 0, " ".repeat(width));
    for (at, _) in text.match_indices('\n') {
        indented.push_slice(&text, start..at + 1);
        indented.push_str(&padding, it.span);
        start = at + 1;
    }
    indented.push_slice(&text, start..text.len());
    Ok(indented.finish(it.span))
}

fn join(it: &Arguments<'_>) -> Eval<Value> {
    let separator = it.get(0)?.require_scalar()?;
    let lists = it.values[1..].iter().map(Value::require_items).collect::<Eval<Vec<_>>>()?;
    let mut joined = Builder::default();
    for (at, item) in lists.iter().flat_map(|items| items.iter()).enumerate() {
        if at > 0 {
            joined.push(separator);
        }
        match item.why_unknown() {
            Some(why) if item.is_gap() => joined.push(&Value::unknown(why, item.span())),
            _ => joined.push(item.require_scalar()?),
        }
        check_size(joined.footprint(), it.span)?;
    }
    Ok(joined.finish(it.span))
}

fn split(it: &Arguments<'_>) -> Eval<Value> {
    let (separator, subject, text) = (it.str(0)?, it.get(1)?, it.text(1)?);
    if separator == "/"
        && let Some(length) = idioms::prefix_length(subject, it.span)
    {
        let address = length.why_unknown().map(|why| Value::unknown(why, it.span));
        return it.give_list(address.into_iter().chain([length]).collect());
    }
    if let Some(parts) = idioms::split_endpoint(subject, &separator) {
        return it.give_list(parts);
    }
    if idioms::may_hide(subject, &separator) {
        subject.require_known()?;
    }
    let (mut parts, mut start) = (Vec::new(), 0);
    for part in text.split(&*separator).filter(|part| !(separator.is_empty() && part.is_empty())) {
        let item = text.slice(start..start + part.len()).finish(subject.span());
        parts.push(item.as_unknown().map_or_else(|| item.clone(), |why| Value::gap(why, item.span())));
        start += part.len() + separator.len();
        check_size(parts.len() * 256, it.span)?;
    }
    it.give_list(parts)
}

fn substr(it: &Arguments<'_>) -> Eval<Value> {
    let (text, offset, length) = (it.str(0)?, it.whole(1)?, it.whole(2)?);
    let start = if offset < 0 { offset + characters(&text).count() as i64 } else { offset };
    let (start, length) = (usize::try_from(start).unwrap_or(0), usize::try_from(length).unwrap_or(usize::MAX));
    it.give_str(&characters(&text).skip(start).take(length).collect::<String>())
}

fn basename(it: &Arguments<'_>) -> Eval<Value> {
    let path = it.str(0)?;
    let fallback = if path.is_empty() { "." } else { "/" };
    it.give_str(path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(fallback))
}

fn dirname(it: &Arguments<'_>) -> Eval<Value> {
    let path = it.str(0)?;
    let folder = path.rfind('/').map_or("", |slash| &path[..=slash]);
    it.give_str(&TreePath::new(folder).to_string())
}
