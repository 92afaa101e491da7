//! Finding private keys and tokens, so that no report shows them.
//!
//! This lives beside the diff because a hunk may hold only the middle of a key: what is secret has
//! to be decided while the whole text is at hand.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::path::Step;

pub const HIDDEN: &str = "********";

/// How the names of secrets end, in lower case and without `_` and `-`.
const NAME_ENDINGS: [&str; 13] = [
    "token",
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secretkey",
    "secretaccesskey",
    "secretstring",
    "privatekey",
    "privatekeypem",
    "apikey",
    "keydata",
    "certificatekey",
];

/// [`NAME_ENDINGS`] in running text.
const NAME: &str = r"(?i:token|passw(?:or)?d|passphrase|secret(?:[_-]?(?:access[_-]?key|key|string))?|private[_-]?key(?:_pem)?|(?:api|certificate)[_-]?key|key-?data)";
const VALUE: &str = r#"\\"[^"\\\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"'\\,;&]+"#;

/// In each, the one group is the secret.
const SHAPES: [&str; 9] = [
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?s:.*?))(?:-----END|\z)",
    r#"(?:[Bb]earer|[Aa]uthorization: Basic) +([\w.~+/=-]{8,})"#,
    r"://[^/\s:@]*:([^/\s@]+)@",
    r"\b([a-z0-9]{6}\.[a-z0-9]{16})\b",
    r"\b(K10[0-9a-f]{64}::[\w:.-]+)",
    r"\b((?:gh[pousr]_|github_pat_|glpat-|xox[abpr]-)[\w-]{16,})",
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",
    // Nobody reads this much base64, and it may hold anything.
    r"([A-Za-z0-9+/]{140,}=*)",
];

static FINDER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let named = [
        format!(r#"{NAME}: [|>][-+]?\n[ \t]+([^\s-][^\n]*)"#),
        format!(r#"{NAME}["']?\n[ \t]*value: ({VALUE})"#),
        format!(r#"{NAME}\\?["']?[ \t]*[:=][ \t]*({VALUE})"#),
        format!(r#"--[a-z-]*{NAME}(?:[ \t]+|["']?,\s*|["']?\n[ \t]*- )({VALUE})"#),
    ];
    let all: Vec<&str> = named.iter().map(String::as_str).chain(SHAPES).collect();
    RegexBuilder::new(&all.join("|")).unicode(false).build().ok()
});

/// Whether the value at the end of a path is a secret, whatever it looks like.
pub fn is_secret_place(path: &[Step]) -> bool {
    let is_key = |step: &Step, keys: &[&str]| matches!(step, Step::Key(key) if keys.contains(&key.as_str()));
    let in_secret_object = path.windows(2).any(|pair| {
        matches!(&pair[0], Step::Manifest { kind, .. } if kind == "Secret") && is_key(&pair[1], &["data", "stringData"])
    });
    let mut names = path.iter().rev().filter(|step| !matches!(step, Step::Index(_)));
    let name = names.find(|step| !is_key(step, &["value", "default"]));
    in_secret_object || name.is_some_and(|step| is_secret_name(&step.plain()))
}

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    NAME_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether an unquoted value only says where a secret is, or that there is none.
pub fn is_harmless(value: &str) -> bool {
    let is_reference = value.split_once('.').is_some_and(|(root, rest)| {
        matches!(root, "var" | "local" | "data" | "module" | "each") || (root.contains('_') && rest.contains('.'))
    });
    is_reference || is_pointer(value) || matches!(value, "true" | "false" | "null")
}

fn is_pointer(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_directory = ["/etc/", "/var/", "/run/", "/srv/"].iter().any(|start| value.starts_with(start));
    is_variable || is_directory || value.starts_with("arn:") || matches!(value, "" | super::rules::MASK)
}

/// Where the secrets are, in order and without overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    if !may_hold_secret(text) {
        return Vec::new();
    }
    // If the finder did not build, showing nothing is the safe side.
    let Some(finder) = FINDER.as_ref() else { return std::iter::once(0..text.len()).collect() };
    let groups = finder.captures_iter(text.as_bytes()).filter_map(|found| found.iter().skip(1).flatten().next());
    let mut ranges: Vec<_> = groups.filter_map(|group| secret_part(text, group.range())).collect();
    ranges.extend(secret_objects_data(text));
    merge(ranges)
}

/// A quick look that spares most runs the building of [`FINDER`].
fn may_hold_secret(text: &str) -> bool {
    let words = || text.split(|c: char| !c.is_ascii_alphanumeric());
    let letters = words().collect::<String>().to_ascii_lowercase();
    let signs = NAME_ENDINGS.iter().chain(&["bearer", "authorization", "glpat", "githubpat", "xox", "eyj"]);
    text.contains('@') || words().any(|word| word.len() >= 16) || signs.into_iter().any(|sign| letters.contains(sign))
}

/// Sorts ranges, and joins those that touch.
pub fn merge(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

fn secret_part(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let value = text.get(range.clone())?;
    if let Some(quote) = ["\\\"", "\"", "'"].into_iter().find(|quote| value.starts_with(quote)) {
        let inner = range.start + quote.len()..range.end.saturating_sub(quote.len());
        return (!is_pointer(text.get(inner.clone())?)).then_some(inner);
    }
    // An SSH public key, and a certificate in base64.
    let is_public = value.starts_with("AAAA") || value.starts_with("LS0tLS1CRUdJTiBDRVJU");
    let is_syntax = value.starts_with(['{', '[', '<', '(', '|', '>', '`', '=', '-']) || value.contains('(');
    (value.contains('\n') || !(is_public || is_syntax || is_harmless(value))).then_some(range)
}

/// The lines under `data` and `stringData` in each Kubernetes Secret.
fn secret_objects_data(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut at = 0;
    for document in text.split_inclusive("\n---") {
        let is_secret = document.lines().any(|line| line.trim_end() == "kind: Secret");
        let mut in_data = false;
        for line in document.split_inclusive('\n') {
            if !line.starts_with([' ', '\n']) {
                in_data = is_secret && matches!(line.trim_end(), "data:" | "stringData:");
            } else if in_data {
                ranges.push(at + line.find(": ").map_or(0, |colon| colon + 2)..at + line.trim_end().len());
            }
            at += line.len();
        }
    }
    ranges.retain(|range| !range.is_empty());
    ranges
}

/// The text without its secrets, and with as many lines.
pub fn hide(text: &str) -> Cow<'_, str> {
    cover(text, &find(text))
}

/// Replaces each line's share of each range by [`HIDDEN`].
pub fn cover<'a>(text: &'a str, ranges: &[Range<usize>]) -> Cow<'a, str> {
    if ranges.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut shown, mut at) = (String::new(), 0);
    for range in ranges {
        shown.push_str(text.get(at..range.start).unwrap_or_default());
        for line in text.get(range.clone()).unwrap_or_default().split_inclusive('\n') {
            let content = line.trim();
            shown.push_str(&if content.is_empty() { line.to_owned() } else { line.replacen(content, HIDDEN, 1) });
        }
        at = range.end;
    }
    Cow::Owned(shown + text.get(at..).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::hide;

    #[test]
    fn secrets_are_hidden_and_what_surrounds_them_is_not() {
        for (text, shown) in [
            (
                "-----BEGIN EC PRIVATE KEY-----\n  bm90\n  YWtleQ\n-----END EC PRIVATE KEY-----",
                "-----BEGIN EC PRIVATE KEY-----\n  ********\n  ********\n-----END EC PRIVATE KEY-----",
            ),
            ("K3S_TOKEN=pässword sh -", "K3S_TOKEN=******** sh -"),
            (r#"{"db_password": "two words", "a": 1}"#, r#"{"db_password": "********", "a": 1}"#),
            (r#""{\"apiKey\":\"k\"}""#, r#""{\"apiKey\":\"********\"}""#),
            ("join 10.0.0.1:6443 --token 's3 cret' -v", "join 10.0.0.1:6443 --token '********' -v"),
            (r#"["--token", "t"]"#, r#"["--token", "********"]"#),
            ("use abc123.0123456789abcdef now", "use ******** now"),
            ("http://me:hunter2@proxy:3128", "http://me:********@proxy:3128"),
            ("- name: A_TOKEN\n  value: plain", "- name: A_TOKEN\n  value: ********"),
            ("token: |\n  plain\nb: 1", "token: |\n  ********\nb: 1"),
            (
                "data:\n  a: eA==\nkind: Secret\n---\ndata:\n  b: c",
                "data:\n  a: ********\nkind: Secret\n---\ndata:\n  b: c",
            ),
        ] {
            assert_eq!(hide(text), shown);
        }
    }

    #[test]
    fn mentions_of_secrets_are_left_alone() {
        for text in [
            r#"http_tokens = "required""#,
            "automountServiceAccountToken: false",
            "token = random_password.cluster.result",
            r#"--token "${TOKEN}" --token-file /etc/token"#,
            "secretName: web-tls",
            "secret:\n  optional: true",
        ] {
            assert_eq!(hide(text), text);
        }
    }
}
