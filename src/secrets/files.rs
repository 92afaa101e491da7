//! A token that a script, a cloud-config or a Terraform resource writes to a file.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Match, Regex};

use super::names::{Secrecy, is_secret_name};
use super::pattern::{VALUE, compile};
use super::values::secrets_in;

/// The ways to write `VALUE` to `FILE`.
const WRITES: [&str; 6] = [
    r"(?:echo|printf)(?: -[ne]+)?(?: \S*%s\S*)? +VALUE *(?:\|[^\n|>]*)*?INTO",
    r"INTO *<<< *VALUE",
    r"INTO *<<[^<\n]+\n\s*VALUE",
    r"<<[^<\n]+?INTO[^\n]*\n\s*VALUE",
    r"PATH\nKEYS[ \t]+CONTENT",
    r"CONTENT\nKEYS[ \t]+PATH",
];
const PARTS: [(&str, &str); 5] = [
    ("INTO", r"(?:>>?|\btee(?: -a)? ) *FILE"),
    ("PATH", r"\b(?:path|filename|destination) *[:=] *FILE"),
    ("CONTENT", r"\bcontent *[:=] *(?:(?:[|>][-+]?|<<\S+)\n\s*)?VALUE"),
    ("KEYS", r"(?:[ \t]+\w+(?: *[:=][^\n]*)?\n)*?"),
    ("FILE", r#"\\?["']?(?<file>[\w./$~{}-]+)\\?["']?"#),
];

static WRITE_REGEXES: LazyLock<[Regex; WRITES.len()]> = LazyLock::new(|| WRITES.map(expand_and_compile));
static FILE_OPTION: LazyLock<Regex> =
    LazyLock::new(|| expand_and_compile(r#"(?i:(?:token|password)[-_]?file)["']?[ =:]+FILE"#));

fn expand_and_compile(pattern: &str) -> Regex {
    let pattern = PARTS.iter().fold(pattern.to_owned(), |pattern, (name, part)| pattern.replace(name, part));
    compile(&pattern.replace("VALUE", &format!("(?<value>{VALUE})")))
}

/// What is written to a file that has a secret's name, or that an option such as `--token-file` names.
pub fn find(text: &str) -> Vec<Range<usize>> {
    if !["echo ", "printf ", "<<", "content"].iter().any(|sign| text.contains(sign)) || !may_name_secret_file(text) {
        return Vec::new();
    }
    let spelt = |found: Option<Match<'_>>| text.get(found?.range());
    let options = FILE_OPTION.captures_iter(text.as_bytes());
    let named: HashSet<&str> = options.filter_map(|option| spelt(option.name("file"))).collect();
    let mut found = Vec::new();
    for write in WRITE_REGEXES.iter().flat_map(|regex| regex.captures_iter(text.as_bytes())) {
        let (Some(file), Some(value)) = (spelt(write.name("file")), write.name("value")) else { continue };
        let secrecy = if named.contains(file) { Secrecy::Always } else { secrecy_of_file(file) };
        found.extend(secrets_in(text, value.range(), secrecy));
    }
    found
}

fn may_name_secret_file(text: &str) -> bool {
    let mut words = super::runs(text, |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    words.any(|word| secrecy_of_file(&text[word.clone()]) == Secrecy::Always || text[word].ends_with(".key"))
}

/// `node-token` and `token_file` hold secrets, and `rotate-token.sh` need not.
fn secrecy_of_file(path: &str) -> Secrecy {
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.trim_end_matches("file").trim_end_matches("File").trim_end_matches("FILE");
    if is_secret_name(stem) { Secrecy::Always } else { Secrecy::of_name(name) }
}

/// The values that [`find`] finds. A diff shows a key's value apart from the key beside it that names the file.
pub fn written(text: &str) -> Vec<String> {
    let values = find(text).into_iter().filter_map(|range| text.get(range));
    values.filter(|value| !value.ends_with(':')).map(str::to_owned).collect()
}
