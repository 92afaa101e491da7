//! Keys and tokens that are recognised by how they look, or by the name before them.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::names::{has_secret_name, is_harmless, is_pointer, name_pattern};
use super::{commands, files, merge};

/// One word, or a string in any kind of quotes.
pub const VALUE: &str = r#"\\"[^"\\\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"'\\,;&]+"#;
const PRIVATE_KEY: &str = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?s:.*?))(?:-----END|\z)";

type Test = fn(&str) -> bool;

/// A cheap test, and the pattern that is compiled and tried only if that passes. Compiling them all takes
/// longer than checking a cluster.
const TOKENS: [(Test, &str); 9] = [
    (
        |text| has_any(text, &["earer ", "uthorization: "]),
        r"(?:[Bb]earer|[Aa]uthorization: (?:Basic|[Tt]oken)) +([\w.~+/=-]{8,})",
    ),
    (|text| text.contains('@'), r"://[^/\s:@]*:([^/\s@]+)@"),
    (|text| has_run(text, 16, b""), r"\b([a-z0-9]{6}\.[a-z0-9]{16})\b"),
    (|text| text.contains("K10"), r"\b(K10[0-9a-f]{64}::[\w:.-]+)"),
    (
        |text| has_any(text, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox"]),
        r"\b((?:gh[pousr]_|github_pat_|glpat-|xox[abpr]-)[\w-]{16,})",
    ),
    (|text| has_any(text, &["AKIA", "ASIA"]), r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    (|text| text.contains("eyJ"), r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)"),
    (|text| text.contains("--from-literal"), r#"--from-literal[ =]["']?[\w.-]+=("[^"\n]*"|'[^'\n]*'|[^\s"']+)"#),
    // A long run of base64 is unreadable, and may encode a secret.
    (|text| has_run(text, 140, b"+/"), r"([A-Za-z0-9+/]{140,}=*)"),
];

/// How far from a secret the name, command or file that marks it may stand, in an excerpt.
const LINES_AROUND: usize = 20;

/// A regular expression, compiled on first use. The group that matches is the secret.
pub struct Shape(OnceLock<Option<Regex>>);

impl Shape {
    pub const fn unbuilt() -> Self {
        Self(OnceLock::new())
    }

    pub fn find(&self, text: &str, pattern: impl FnOnce() -> String) -> Vec<Range<usize>> {
        let built = self.0.get_or_init(|| RegexBuilder::new(&pattern()).unicode(false).build().ok());
        // If the pattern does not compile, hide the whole text.
        let Some(regex) = built else { return std::iter::once(0..text.len()).collect() };
        let groups = regex.captures_iter(text.as_bytes()).filter_map(|found| found.iter().skip(1).flatten().next());
        groups.filter_map(|group| secret_part(text, group.range())).collect()
    }
}

fn private_keys(text: &str) -> Vec<Range<usize>> {
    static SHAPE: Shape = Shape::unbuilt();
    if text.contains("PRIVATE KEY") { SHAPE.find(text, || PRIVATE_KEY.to_owned()) } else { Vec::new() }
}

fn tokens(text: &str) -> Vec<Range<usize>> {
    static SHAPES: [Shape; TOKENS.len()] = [const { Shape::unbuilt() }; TOKENS.len()];
    let likely = TOKENS.iter().zip(&SHAPES).filter(|((may_be_in, _), _)| may_be_in(text));
    likely.flat_map(|((_, pattern), shape)| shape.find(text, || (*pattern).to_owned())).collect()
}

fn named_values(text: &str) -> Vec<Range<usize>> {
    static SHAPE: Shape = Shape::unbuilt();
    let pattern = || {
        let name = name_pattern();
        let forms = [
            format!(r#"{name}: [|>][-+]?\n[ \t]+([^\s-][^\n]*)"#),
            format!(r#"{name}["']?\n[ \t]*value: ({VALUE})"#),
            format!(r#"{name}\\?["']?[ \t]*[:=][ \t]*({VALUE})"#),
            format!(r#"--[a-z0-9-]*{name}(?:[ \t]+(?:\\\n\s*)?|["']?,\s*|["']?\n[ \t]*- )({VALUE})"#),
        ];
        forms.join("|")
    };
    if has_secret_name(text) { SHAPE.find(text, pattern) } else { Vec::new() }
}

fn has_any(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

/// Whether `length` letters, digits or `others` stand in a row.
fn has_run(text: &str, length: usize, others: &[u8]) -> bool {
    text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !others.contains(byte)).any(|run| run.len() >= length)
}

/// Where the secrets are, in order and without overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    find_around(text, std::iter::once(0..text.len()))
}

/// At least the secrets that touch these whole `lines` of a long text.
pub fn find_around(text: &str, lines: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut found = [private_keys(text), secret_objects_data(text)].concat();
    for Range { start, end } in lines {
        let above = text.get(..start).unwrap_or_default().rmatch_indices('\n').nth(LINES_AROUND);
        let below = text.get(end..).unwrap_or_default().match_indices('\n').nth(LINES_AROUND);
        let (start, end) = (above.map_or(0, |(at, _)| at + 1), below.map_or(text.len(), |(at, _)| end + at));
        let near = text.get(start..end).unwrap_or_default();
        let inside = [named_values, tokens, commands::find, files::find].into_iter().flat_map(|find| find(near));
        found.extend(inside.map(|range| start + range.start..start + range.end));
    }
    merge(found)
}

/// The part of a value that is inside its quotes, unless it only says where a secret is.
pub fn secret_part(text: &str, range: Range<usize>) -> Option<Range<usize>> {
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
    if !text.contains("kind: Secret") {
        return Vec::new();
    }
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

#[cfg(test)]
mod tests {
    use crate::secrets::hide;

    #[test]
    fn secrets_are_hidden_and_what_surrounds_them_is_not() {
        for (text, shown) in [
            (
                "-----BEGIN EC PRIVATE KEY-----\n  bm90\n  YWtleQ\n-----END EC PRIVATE KEY-----",
                "-----BEGIN EC PRIVATE KEY-----\n  ********\n  ********\n-----END EC PRIVATE KEY-----",
            ),
            ("authPass: s3cret", "authPass: ********"),
            ("K3S_TOKEN=pässword sh -", "K3S_TOKEN=******** sh -"),
            (r#"{"db_password": "two words", "a": 1}"#, r#"{"db_password": "********", "a": 1}"#),
            (r#""{\"apiKey\":\"k\"}""#, r#""{\"apiKey\":\"********\"}""#),
            ("join 10.0.0.1:6443 --token 's3 cret' -v", "join 10.0.0.1:6443 --token '********' -v"),
            (r#"["--token", "t"]"#, r#"["--token", "********"]"#),
            ("-H 'Authorization: Bearer abcdefgh'", "-H 'Authorization: Bearer ********'"),
            (&format!("K10{}::server:x and ghp_{0:.16}", "0".repeat(64)), "******** and ********"),
            ("AKIAAAAABBBBCCCCDDDD eyJaaaaaaaa.bbbbbbbb.c", "******** ********"),
            (&format!("blob {}==", "z".repeat(140)), "blob ********"),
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
