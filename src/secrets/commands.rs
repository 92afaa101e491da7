//! The table of arguments that are secrets though their names do not say so, such as `curl -u`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use itertools::Itertools;

use super::names::{Secrecy, is_secret_name};
use super::pattern::{LazyRegex, VALUE};
use super::values::secrets_in;

/// Words that mark a command, and a regular expression for what follows them later in it. In that, a
/// space is whatever parts two arguments, and the secret is `@` or a group.
const SECRET_ARGUMENTS: [(&str, &str); 39] = [
    // k3s and RKE2, run directly or through their installers.
    ("agent|server|INSTALL_K3S_EXEC|sh -s", "-t @"),
    ("agent|server|INSTALL_K3S_EXEC|sh -s", "--vpn-auth @"),
    ("kubeadm", r#"token (?:create|delete) ["']?(\w[\w.]*)"#),
    ("k0s", r"(?:worker|controller) ([\w+/=]{20,})"),
    ("k8s", r"join-cluster ([\w+/=.-]{16,})"),
    ("microk8s", r"join [^\s/]+/(\w+)"),
    ("curl", "(?:-[a-zA-Z]*u |-u|--user |--oauth2-bearer )@"),
    ("curl", "(?:-[a-zA-Z]*U |-U|--proxy-user )@"),
    // A pod gives the program in `command`, apart from its arguments. A numeric `user:group` is no secret.
    ("args", r#"(?:-u|--user) ["']?([a-zA-Z][^\s:"']*:[^\s"',\]]+)"#),
    ("login|sshpass|useradd|usermod|mongo|mongosh|mongodump|mongorestore", "-p @"),
    ("sshpass|mysql|mysqldump|mysqladmin|mariadb|7z", "-p@"),
    ("mysqladmin", "password @"),
    ("redis-cli|valkey-cli", "-a @"),
    ("sqlcmd|bcp|mosquitto_pub|mosquitto_sub|ipmitool|zip|unzip", "-P @"),
    ("ldapsearch|ldapadd|ldapmodify|ldapwhoami", "-w @"),
    ("sqlplus", r"\w+/([^\s\x40]+)\x40"),
    ("smbclient|net ads", r"-U [^\s%]+%@"),
    ("rabbitmqctl", r"(?:add_user|change_password) \S+ @"),
    ("htpasswd", r"-[a-zA-Z]*b[a-zA-Z]* (?:-\S+ )*\S+ \S+ @"),
    ("htpasswd", r"-[a-zA-Z]*(?:nB?b|bB?n)B? \S+ @"),
    ("net user|wpa_passphrase", r"[\w$-]+ @"),
    ("openssl", r#"(?:-k |["']?pass:)@"#),
    ("keytool|jarsigner", "-[a-z]*(?:storepass|keypass) @"),
    ("ctr|crictl|skopeo|podman|buildah|etcdctl", "(?:-u|--user|--creds|--auth|--src-creds|--dest-creds) @"),
    ("put-parameter|keyvault secret", "--value @"),
    ("gh secret", "(?:-b|--body) @"),
    ("configure", "aws_(?:secret_access_key|session_token) @"),
    ("consul|nomad", "--?encrypt @"),
    ("vault", r"(?:login|unseal) ([\w+/.][\w+/.-]{7,}=*)(?:[\s;]|$)"),
    ("vault kv put", r"\S+ \w+=@"),
    ("mc", r"(?:alias set|config host add) \S+ \S+ \S+ @"),
    ("cloudflared", "service install @"),
    ("amazon-ssm-agent|ssm-setup-cli", "-(?:activation-)?code @"),
    ("lftp", r"-u [^\s,]+,@"),
    ("pro|ua", "attach @"),
    ("subscription-manager", "--activationkey @"),
    ("machine", "password @"),
    // SQL.
    ("USER|ROLE|LOGIN|GRANT|user|role|grant", "(?i:identified (?:with \\w+ )?by|password) (\\\\?'[^'\n]*')"),
    ("ConvertTo-SecureString", r#"(?:-String )?("[^"\n]*"|'[^'\n]*')"#),
];

/// Programs that take a secret on their input, and the part of that input which is the secret.
const SECRET_INPUTS: [(&str, &str); 2] = [
    ("chpasswd", r#"["']?[\w${}.-]+:([^\n]*?)["']?"#),
    ("passwd |-stdin|--with-token|kinit|cryptsetup|realm join|sudo -S", "@"),
];

/// In a shell's line, a flow list or a YAML list.
const SEPARATOR: &str = r#"(?:[ \t=]+(?:\\\n\s*)?|["']?,\s*|["']?\n[ \t]*- )"#;
/// The arguments between the word that marks a command and the one before its secret.
const BETWEEN: &str = concat!(
    r#"(?:(?:[^\n;&|\\]|\\[^n]|&[^\s&]|,\n|"[^"\n\\]*"|'[^'\n]*')*?[ \t"']"#,
    r#"|["':]?(?:\n[ \t]*- \S+)*?\n[ \t]*- ["']?)"#
);

pub fn find(text: &str) -> Vec<Range<usize>> {
    if !text.contains([' ', ',']) {
        return Vec::new();
    }
    let values = [arguments(text), inputs(text), user_lists(text)].concat();
    values.into_iter().flat_map(|value| secrets_in(text, value, Secrecy::Always)).collect()
}

fn arguments(text: &str) -> Vec<Range<usize>> {
    static REGEXES: [LazyRegex; SECRET_ARGUMENTS.len()] = [const { LazyRegex::new() }; SECRET_ARGUMENTS.len()];
    let mut found = Vec::new();
    for row in marked_rows(text) {
        let ((marks, rest), regex) = (SECRET_ARGUMENTS[row], &REGEXES[row]);
        if has_sign_of(text, rest) {
            found.extend(regex.groups(text, || argument_pattern(marks, rest)));
        }
    }
    found
}

/// The rows of [`SECRET_ARGUMENTS`] of which the text has a mark.
fn marked_rows(text: &str) -> BTreeSet<usize> {
    /// Each mark and its row, by the mark's first word.
    static MARKS: LazyLock<HashMap<&str, Vec<(&str, usize)>>> = LazyLock::new(|| {
        let mut by_word: HashMap<_, Vec<_>> = HashMap::default();
        for (row, (marks, _)) in SECRET_ARGUMENTS.iter().enumerate() {
            for mark in marks.split('|') {
                by_word.entry(words(mark).next().unwrap_or(mark)).or_default().push((mark, row));
            }
        }
        by_word
    });
    let candidates: BTreeSet<_> = words(text).filter_map(|word| MARKS.get(word)).flatten().collect();
    candidates.into_iter().filter(|(mark, _)| has_word(text, mark)).map(|(_, row)| *row).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    super::runs(text, |byte| byte.is_ascii_alphanumeric()).map(|word| &text[word])
}

fn argument_pattern(marks: &str, rest: &str) -> String {
    let rest = rest.replace(' ', SEPARATOR).replace('@', &format!("({VALUE})"));
    format!(r"\b(?:{marks})\b{BETWEEN}{rest}")
}

fn has_word(text: &str, word: &str) -> bool {
    let is_alone = |at: usize| {
        !text[..at].ends_with(char::is_alphanumeric) && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    text.contains(word) && text.match_indices(word).any(|(at, _)| is_alone(at))
}

/// Whether the text has the plain word that a pattern starts with. That spares compiling it for most prose.
fn has_sign_of(text: &str, pattern: &str) -> bool {
    let length = pattern.bytes().take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'-').count();
    let is_last_optional = pattern[length..].starts_with('?');
    is_last_optional || text.contains(&pattern[..length])
}

/// What `echo` pipes to a program, or a here-string gives it.
fn inputs(text: &str) -> Vec<Range<usize>> {
    static REGEXES: [LazyRegex; SECRET_INPUTS.len()] = [const { LazyRegex::new() }; SECRET_INPUTS.len()];
    let mut found = Vec::new();
    for ((programs, secret), regex) in SECRET_INPUTS.iter().zip(&REGEXES) {
        if programs.split('|').any(|program| text.contains(program)) {
            found.extend(regex.groups(text, || input_pattern(programs, secret)));
        }
    }
    found
}

fn input_pattern(programs: &str, secret: &str) -> String {
    let secret = secret.replace('@', &format!("({VALUE})"));
    let piped = format!(r"(?:echo|printf)(?: -[ne]+)?(?: \S*%s\S*)? +\\?{secret} *\|[^\n|;&]*(?:{programs})");
    format!(r"{piped}|(?:{programs})[^\n<]*<<< *{secret}(?:[\s;]|$)")
}

/// The `user:password` lines under cloud-init's `chpasswd`, or in a here-document for the program of that name.
fn user_lists(text: &str) -> Vec<Range<usize>> {
    static REGEX: LazyRegex = LazyRegex::new();
    let Some(start) = text.find("chpasswd") else { return Vec::new() };
    let line = || r#"(?m)^[ \t-]*["']?[a-z_][\w.-]*:([^\s/"'][^\s"']*)["']?\r?$"#.to_owned();
    super::shifted(REGEX.groups(&text[start..], line), start)
}

/// Whether the last of a command's words is a secret, or holds one.
pub fn ends_in_secret(words: &[&str]) -> bool {
    let [.., before, last] = words else { return false };
    if before.starts_with("--") && !before.contains('=') && is_secret_name(before) {
        return !last.starts_with('-');
    }
    // Joined so that each word stays one word.
    let line =
        words.iter().map(|word| word.replace(|c: char| c.is_whitespace() || "\"',;&|".contains(c), "_")).join(" ");
    find(&line).iter().any(|secret| secret.start + last.len() >= line.len())
}

/// The last of a command's words as a message may quote it. This also leaves out headers and queries, where a
/// token can go by any name.
pub fn last_argument(words: &[&str], is_sensitive: bool) -> String {
    let takes_secret =
        |word: &str| word == "-H" || (word.starts_with("--") && (word.ends_with("header") || word.ends_with("key")));
    let (word, before) = words.split_last().map_or(("", &[][..]), |(word, before)| (*word, before));
    let follows_option = before.last().is_some_and(|before| takes_secret(before)) && !word.starts_with('-');
    match (word.split_once('='), word.rsplit_once('@')) {
        (Some((option, _)), _) if takes_secret(option) || is_secret_name(option) => format!("{option}=…"),
        _ if is_sensitive || follows_option || ends_in_secret(words) => "…".to_owned(),
        (_, Some((_, rest))) => format!("…@{rest}"),
        _ => word.split('?').next().unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
#[test]
fn each_row_compiles() {
    let arguments = SECRET_ARGUMENTS.map(|(marks, rest)| argument_pattern(marks, rest));
    let inputs = SECRET_INPUTS.map(|(programs, secret)| input_pattern(programs, secret));
    for pattern in arguments.iter().chain(&inputs) {
        assert!(super::pattern::compile(pattern).captures_len() > 1, "{pattern}");
    }
}
