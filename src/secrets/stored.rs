//! Secrets as a golden holds them: stars, where each came from, and the start of a digest.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use compact_str::CompactString;
use serde_json::{Map, Value as Json};
use sha2::{Digest, Sha256};

use super::names::Secrecy;
use super::places::{KeyContext, is_payload, marked_by};
use super::{HIDDEN, Mask, commands, merge};

/// Enough to fail a test when the secret changes, and too few to confirm a guess.
pub const DIGEST_DIGITS: usize = 3;
/// The origin of a secret that is known only by its name, its shape or its position.
const LITERAL: &str = "literal";
/// A longer list is not taken for a command line.
const MAX_ARGUMENTS: usize = 64;

/// Such as `********(var.db_password#3fa)`.
pub fn stored(secret: &str, origin: &str) -> String {
    let origin = origin.replace(|c| !is_in_origin(c), "_");
    let digest = hex::encode(Sha256::digest(secret));
    format!("{HIDDEN}({origin}#{})", &digest[..DIGEST_DIGITS])
}

fn is_in_origin(c: char) -> bool {
    c.is_alphanumeric() || "._-/+".contains(c)
}

/// The length of the [stored] secret that a text starts with.
pub fn length_at_start(text: &str) -> Option<usize> {
    let origin = text.strip_prefix(HIDDEN)?.strip_prefix('(')?;
    let digest = origin.trim_start_matches(is_in_origin).strip_prefix('#')?;
    let rest = digest.get(DIGEST_DIGITS..)?.strip_prefix(')')?;
    Some(text.len() - rest.len())
}

/// Where a text holds [stored] secrets.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let starts = text.match_indices("*(").filter_map(|(at, _)| (at + 1).checked_sub(HIDDEN.len()));
    starts.filter_map(|start| Some(start..start + length_at_start(text.get(start..)?)?)).collect()
}

/// Puts each secret of a document in its [stored] form, wherever in the document it recurs.
pub fn conceal(document: &mut Json) {
    conceal_with(document, &[]);
}

/// Like [`conceal`], with secrets that are `known` from outside the document.
pub fn conceal_with(document: &mut Json, known: &[String]) {
    let mut concealer = Concealer { found: known.to_vec(), ..Concealer::default() };
    concealer.value(document, KeyContext::default());
    // With `password = "postgres"`, to hide the engine too would give the password away.
    concealer.found.retain(|secret| is_distinctive(secret));
    let mask = Mask::new(&concealer.found);
    if mask.knows_values() {
        conceal_known(document, &mask);
    }
}

fn is_distinctive(secret: &str) -> bool {
    let is_plain_word = secret.len() < 12 && secret.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_number = secret.bytes().all(|byte| byte.is_ascii_digit());
    secret.len() >= 6
        && !is_plain_word
        && !is_number
        && !is_host_name(secret)
        && !secret.contains('\n')
        && !secret.contains(HIDDEN)
}

/// A Secret often holds the host that its password is for, and that stays readable elsewhere.
fn is_host_name(text: &str) -> bool {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-.".contains(&byte));
    is_plain && [".com", ".net", ".org", ".io", ".internal", ".local"].iter().any(|domain| text.ends_with(domain))
}

fn conceal_known(value: &mut Json, mask: &Mask) {
    match value {
        Json::String(text) => *text = replaced(text, &mask.known_ranges(text)),
        Json::Array(items) => {
            for item in items.iter_mut() {
                conceal_known(item, mask);
            }
        }
        Json::Object(entries) => {
            for entry in entries.values_mut() {
                conceal_known(entry, mask);
            }
        }
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
    }
}

/// The text with each range in its stored form. One that is stored already is never cut in two.
fn replaced(text: &str, ranges: &[Range<usize>]) -> String {
    let already_stored = find(text);
    let (mut result, mut at) = (String::new(), 0);
    for range in merge([ranges, &already_stored].concat()) {
        if already_stored.contains(&range) {
            continue;
        }
        let whole = &text[range.clone()];
        let start = range.end - whole.trim_start().len();
        result.push_str(&text[at..start]);
        result.push_str(&stored(whole.trim(), LITERAL));
        at = start + whole.trim().len();
    }
    result + &text[at..]
}

/// A document repeats its keys and texts for each instance, so each is searched once.
#[derive(Default)]
struct Concealer {
    /// The secrets so far, in the clear.
    found: Vec<String>,
    /// The texts that hold no secret of their own.
    plain_texts: HashSet<String>,
    plain_keys: HashSet<String>,
    /// Where each key leads from each place.
    places: HashMap<(KeyContext, CompactString), KeyContext>,
}

impl Concealer {
    fn value(&mut self, value: &mut Json, place: KeyContext) {
        match value {
            Json::String(text) => self.text(text, place.secrecy()),
            // A small number under a secret's name is a count or a version.
            Json::Number(number) if place.secrecy() == Secrecy::Always && number.to_string().len() >= 4 => {
                *value = stored(&number.to_string(), LITERAL).into();
            }
            Json::Array(items) => self.list(items, place),
            Json::Object(entries) => self.object(entries, place),
            Json::Null | Json::Bool(_) | Json::Number(_) => {}
        }
    }

    fn text(&mut self, text: &mut String, secrecy: Secrecy) {
        let is_covered = secrecy.covers(text);
        if !is_covered && self.plain_texts.contains(text) {
            return;
        }
        let ranges = if is_covered { std::iter::once(0..text.len()).collect() } else { super::find(text) };
        if ranges.is_empty() {
            self.plain_texts.insert(text.clone());
            return;
        }
        self.found.extend(ranges.iter().map(|range| text[range.clone()].trim().to_owned()));
        *text = replaced(text, &ranges);
    }

    fn enter(&mut self, place: KeyContext, key: &str) -> KeyContext {
        *self.places.entry((place, key.into())).or_insert_with(|| place.enter(key))
    }

    fn list(&mut self, items: &mut [Json], place: KeyContext) {
        let mut words: Vec<&str> = items.iter().map_while(Json::as_str).take(MAX_ARGUMENTS).collect();
        // Most lists are of references or of addresses, and no command line has only those.
        if words.iter().all(|word| word.starts_with(|c: char| c == '$' || c.is_ascii_digit())) {
            words.clear();
        }
        let is_secret: Vec<bool> = (1..=words.len()).map(|count| commands::ends_in_secret(&words[..count])).collect();
        for (index, item) in items.iter_mut().enumerate() {
            let is_secret_argument = is_secret.get(index) == Some(&true);
            self.value(item, if is_secret_argument { place.marked(Secrecy::Always) } else { place });
        }
    }

    fn object(&mut self, entries: &mut Map<String, Json>, place: KeyContext) {
        self.keys(entries);
        let mark = mark_of(entries);
        // `eval` gives a resource's address beside its values, and not as their key.
        let resource = entries.get("address").and_then(Json::as_str).map(|address| place.enter(address));
        let place = if is_plain_parameter(entries) { KeyContext::default() } else { place };
        for (key, value) in entries {
            let inner = match resource {
                Some(resource) if key == "values" => resource,
                _ if mark != Secrecy::None && is_payload(key) => self.enter(place, key).marked(mark),
                _ => self.enter(place, key),
            };
            self.value(value, inner);
        }
    }

    /// A token can be the key of a `for_each`.
    fn keys(&mut self, entries: &mut Map<String, Json>) {
        let unseen: Vec<String> = entries.keys().filter(|key| !self.plain_keys.contains(*key)).cloned().collect();
        for key in unseen {
            let tokens = super::shapes::tokens(&key);
            if tokens.is_empty() {
                self.plain_keys.insert(key);
                continue;
            }
            let mut concealed = replaced(&key, &tokens);
            while entries.contains_key(&concealed) && concealed != key {
                concealed.push('+');
            }
            let value = entries.remove(&key).unwrap_or_default();
            entries.insert(concealed, value);
        }
    }
}

fn mark_of(entries: &Map<String, Json>) -> Secrecy {
    let marks = entries.iter().map(|(key, value)| match value {
        Json::String(text) => marked_by(key, text),
        Json::Bool(true) => marked_by(key, "true"),
        _ => Secrecy::None,
    });
    marks.max().unwrap_or_default()
}

/// A parameter that its author stores as plain text. Reports hide its value, as Terraform's plans do.
fn is_plain_parameter(entries: &Map<String, Json>) -> bool {
    matches!(entries.get("type").and_then(Json::as_str), Some("String" | "StringList"))
}
