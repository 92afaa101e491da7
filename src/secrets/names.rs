//! Names that mark their value as a secret, and values that are none despite such a name.

/// How the names of secrets end, in lower case and without `_` and `-`.
const NAME_ENDINGS: &str = "token password passwd passphrase secret secretkey secretaccesskey secretstring \
    privatekey privatekeypem apikey keydata certificatekey";

/// [`NAME_ENDINGS`] as a regular expression.
pub const NAME: &str = r"(?i:token|passw(?:or)?d|passphrase|secret(?:[_-]?(?:access[_-]?key|key|string))?|private[_-]?key(?:_pem)?|(?:api|certificate)[_-]?key|key-?data)";

pub fn has_secret_name(text: &str) -> bool {
    let text = plain_name(text);
    NAME_ENDINGS.split(' ').any(|ending| text.contains(ending))
}

pub fn is_secret_name(name: &str) -> bool {
    let name = plain_name(name);
    NAME_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}

fn plain_name(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '-'], "")
}

/// Whether an unquoted value only says where a secret is, or that there is none.
pub fn is_harmless(value: &str) -> bool {
    let is_reference = value.split_once('.').is_some_and(|(root, rest)| {
        matches!(root, "var" | "local" | "data" | "module" | "each") || (root.contains('_') && rest.contains('.'))
    });
    is_reference || is_pointer(value) || matches!(value, "true" | "false" | "null")
}

/// Whether a value names a variable, a file or an AWS resource that holds the secret.
pub fn is_pointer(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_directory = ["/etc/", "/var/", "/run/", "/srv/"].iter().any(|start| value.starts_with(start));
    is_variable || is_directory || value.starts_with("arn:") || matches!(value, "" | super::REDACTED)
}

/// A word of a command line, as it may be shown. `before` is the word before it.
pub fn argument(before: &str, word: &str, is_sensitive: bool) -> String {
    let precedes_secret = |word: &str| {
        let names_one = ["token", "key", "password", "header", "user"].iter().any(|ending| word.ends_with(ending));
        (word.starts_with("--") && names_one) || matches!(word, "-H" | "-u" | "join-cluster" | "create")
    };
    match (word.split_once('='), word.rsplit_once('@')) {
        (Some((option, _)), _) if precedes_secret(option) => format!("{option}=…"),
        _ if is_sensitive || (precedes_secret(before) && !word.starts_with('-')) => "…".to_owned(),
        (_, Some((_, rest))) => format!("…@{rest}"),
        _ => word.split('?').next().unwrap_or_default().to_owned(),
    }
}
