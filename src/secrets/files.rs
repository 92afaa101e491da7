//! A token that a script, a cloud-config or a Terraform resource writes to a file.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Match, Regex, RegexBuilder};

use super::is_secret_name;
use super::names::has_secret_name;
use super::shapes::{VALUE, secret_part};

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

static PATTERNS: LazyLock<Option<(Vec<Regex>, Regex)>> = LazyLock::new(|| {
    let build = |pattern: &str| {
        let pattern = PARTS.iter().fold(pattern.to_owned(), |pattern, (name, part)| pattern.replace(name, part));
        RegexBuilder::new(&pattern.replace("VALUE", &format!("(?<value>{VALUE})"))).unicode(false).build().ok()
    };
    Some((
        WRITES.into_iter().map(build).collect::<Option<_>>()?,
        build(r#"(?i:(?:token|password)[-_]?file)["']?[ =:]+FILE"#)?,
    ))
});

/// What is written to a file that has a secret's name, or that an option such as `--token-file` names.
pub fn find(text: &str) -> Vec<Range<usize>> {
    if !["echo ", "printf ", "<<", "content"].iter().any(|sign| text.contains(sign)) || !has_secret_name(text) {
        return Vec::new();
    }
    let Some((writes, token_file)) = &*PATTERNS else { return std::iter::once(0..text.len()).collect() };
    let spelt = |found: Match<'_>| text.get(found.range());
    let named: HashSet<&str> =
        token_file.captures_iter(text.as_bytes()).filter_map(|found| spelt(found.name("file")?)).collect();
    let writes = writes.iter().flat_map(|write| write.captures_iter(text.as_bytes()));
    let secrets = writes.filter_map(|write| {
        spelt(write.name("file")?).filter(|file| is_secret_file(file) || named.contains(file))?;
        secret_part(text, write.name("value")?.range())
    });
    secrets.collect()
}

/// Such as `node-token` or `token_file`, but not `rotate-token.sh`.
fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    is_secret_name(name) || (has_secret_name(name) && !name.contains('.'))
}

/// The values that [`find`] finds. A diff shows a key's value apart from the key beside it that names the file.
pub fn written(text: &str) -> Vec<String> {
    let values = find(text).into_iter().filter_map(|range| text.get(range));
    values.filter(|value| !value.ends_with(':')).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use crate::secrets::hide;

    #[test]
    fn a_token_that_is_written_to_a_file_is_hidden() {
        for text in [
            "echo s3cret > /etc/rancher/node-token; echo public > /etc/motd",
            r#"printf '%s\n' "s3cret" | sudo tee /etc/k0s/token.txt"#,
            "echo -n 's3cret' | base64 -d >/run/join\nk3s agent --token-file /run/join",
            "cat > /etc/token <<'END'\ns3cret\nEND\ncat > /etc/motd <<END\npublic\nEND",
            "echo s3cret > /tmp/token_file; echo public > /opt/rotate-token.sh",
            "cat <<END | tee /etc/token\n  s3cret\nEND",
            "- path: /etc/token\n  permissions: '0600'\n  content: |\n    s3cret\n- path: /etc/motd\n  content: public",
            "- content: public\n  path: /etc/motd\n- content: s3cret\n  owner: root\n  path: /etc/token",
            "resource \"local_file\" \"a\" {\n  content = \"s3cret\"\n  filename = \"${path.module}/token\"\n}",
        ] {
            assert_eq!(hide(text), text.replace("s3cret", "********"));
        }
    }
}
