//! Names that mark their value as a secret, and values that are none despite such a name.

use std::sync::LazyLock;

/// How the names of secrets end. Case does not count, and each `-` may be `_` or nothing.
const NAME_ENDINGS: &str = "token password passwd passphrase auth-pass db-pass secret secret-key secret-access-key \
    secret-string private-key private-key-pem api-key auth-key certificate-key encryption-key pre-shared-key key-data";

static PLAIN_ENDINGS: LazyLock<Vec<String>> = LazyLock::new(|| NAME_ENDINGS.split(' ').map(plain_name).collect());

/// The end of a secret's name, as a regular expression.
pub fn name_pattern() -> String {
    format!("(?i:{})", NAME_ENDINGS.replace('-', "[_-]?").replace(' ', "|"))
}

pub fn has_secret_name(text: &str) -> bool {
    let text = plain_name(text);
    PLAIN_ENDINGS.iter().any(|ending| text.contains(ending))
}

/// Of a key, a variable, a flag or a file.
pub fn is_secret_name(name: &str) -> bool {
    let name = plain_name(name.trim_end_matches(".txt"));
    PLAIN_ENDINGS.iter().any(|ending| name.ends_with(ending))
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
