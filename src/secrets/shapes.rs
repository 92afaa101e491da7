//! Keys and tokens that are recognised by how they look.

use std::ops::Range;
use std::sync::LazyLock;

use super::names::Secrecy;
use super::pattern::LazyRegex;
use super::values::looks_random;
use super::{Credential, runs};

/// The services that start their tokens in a way of their own.
const TOKEN_PREFIXES: [(&str, &str); 16] = [
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_"),
    ("a GitLab token", "glpat- glrt- gldt- glptt-"),
    ("a Slack token", "xoxa- xoxb- xoxp- xoxr- xoxs- xapp-"),
    ("a Vault token", "hvs. hvb. hvr."),
    ("a Google key", "AIza ya29. GOCSPX-"),
    ("a Stripe key", "sk_live_ rk_live_ sk_test_ whsec_"),
    ("a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_"),
    ("a Tailscale key", "tskey-"),
    ("a Docker Swarm token", "SWMTKN-1- SWMKEY-1-"),
    ("a package registry's token", "npm_ pypi- dckr_pat_ rubygems_ AKCp"),
    ("a Grafana token", "glsa_ glc_"),
    ("a SendGrid key", "SG."),
    ("a New Relic key", "NRAK- NRII-"),
    ("a Doppler token", "dp.st. dp.pt."),
    ("an API key", "sk- hf_ shpat_ pul- ATATT"),
    ("a private key", "AGE-SECRET-KEY-1"),
];
const SHORTEST_TOKEN: usize = 16;

/// A pattern whose group is a secret. It is tried only on a text that holds one of its signs.
struct Shape {
    signs: &'static [&'static str],
    pattern: &'static str,
    secrecy: Secrecy,
}

const fn always(signs: &'static [&'static str], pattern: &'static str) -> Shape {
    Shape { signs, pattern, secrecy: Secrecy::Always }
}

const fn if_random(signs: &'static [&'static str], pattern: &'static str) -> Shape {
    Shape { signs, pattern, secrecy: Secrecy::IfRandom }
}

const SHAPES: [Shape; 14] = [
    always(
        &["earer ", "uthorization: "],
        r"(?:[Bb]earer|[Aa]uthorization: (?:Basic|[Tt]oken)) +([\w.~+/=-]*\d[\w.~+/=-]*|[\w.~+/=-]{8,})",
    ),
    if_random(&["Basic ", "uthorization: "], r"(?:Basic|[Aa]uthorization: \w+) +([\w.~+/=-]+)"),
    // A URL's password may hold `/` and `@`. Digits before a slash are a port.
    always(&["@"], r#"://[^/\s:@\["']*:(\d*[^\d/\s"',$][^\s"']*|[^/\s"']+)@"#),
    // A token in the place of a URL's user.
    if_random(&["@"], r#"://([^/\s:@"']+)(?::[^/\s@]*)?@"#),
    // A data source name of Go's MySQL driver.
    always(&["@tcp(", "@unix("], r#"[\w.}-]:([^\s"']+)@(?:tcp|unix)\("#),
    // Whoever knows a webhook's URL can post to it.
    always(&["hooks.slack.com/"], r#"hooks\.slack\.com/[a-z]+/([^\s"'\\,)]+)"#),
    always(&["/webhook"], r#"(?:discord(?:app)?\.com/api/webhooks|office\.com/webhook\w*)/([^\s"'\\,)]+)"#),
    if_random(&["hook", "-ping."], r#"://[^\s"']*(?:hook|-ping\.)[^\s"']*/([\w-]+)"#),
    if_random(&["/integration"], r#"://[^\s"']*/integrations?/([\w-]+)"#),
    always(&["telegram.org/bot"], r"/bot\d+:([\w-]+)"),
    // k3s and RKE2.
    always(&["K10"], r"\b(K10[0-9a-f]{64}::[\w:.-]+)"),
    always(&["AKIA", "ASIA"], r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    // A JSON web token, and a token of HCP Terraform.
    always(&["eyJ", ".atlasv1."], r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+|\w+\.atlasv1\.[\w-]+)"),
    always(&["--from-literal"], r#"--from-literal[ =]["']?[\w.-]+=("[^"\n]*"|'[^'\n]*'|[^\s"']+)"#),
];

/// The schemes that start a password's hash, as in `$6$salt$hash`.
const HASH_SCHEMES: [&str; 10] = ["$1$", "$5$", "$6$", "$y$", "$2a$", "$2b$", "$2y$", "$apr1$", "$argon2", "$pbkdf2"];
const SHORTEST_HASH: usize = 20;

/// The bodies of private keys in PEM, of OpenVPN's static keys and of PuTTY's keys.
pub fn private_keys(text: &str) -> Vec<Range<usize>> {
    static REGEX: LazyRegex = LazyRegex::new();
    const PATTERN: &str = concat!(
        r"-----BEGIN (?:[A-Z0-9 ]*PRIVATE KEY[A-Z ]*|OpenVPN Static key V1)-----((?s:.*?))(?:-----END|\z)",
        r"|Private-Lines: \d+((?s:.*?))(?:Private-MAC|\z)"
    );
    if !["PRIVATE KEY", "Static key", "Private-Lines"].iter().any(|sign| text.contains(sign)) {
        return Vec::new();
    }
    let mut bodies = REGEX.groups(text, || PATTERN.to_owned());
    bodies.retain(|body| Secrecy::Always.covers(&text[body.clone()]));
    bodies
}

pub fn tokens(text: &str) -> Vec<Range<usize>> {
    static REGEXES: [LazyRegex; SHAPES.len()] = [const { LazyRegex::new() }; SHAPES.len()];
    let mut found = password_hashes(text);
    found.extend(account_rows(text));
    for word in long_words(text) {
        if service_of(&text[word.clone()]).is_some() || is_bootstrap_token(&text[word.clone()]) {
            found.push(word);
        }
    }
    for (shape, regex) in SHAPES.iter().zip(&REGEXES) {
        if shape.signs.iter().any(|sign| text.contains(sign)) {
            let values = regex.groups(text, || shape.pattern.to_owned());
            found.extend(values.into_iter().flat_map(|value| super::values::secrets_in(text, value, shape.secrecy)));
        }
    }
    found
}

pub fn credentials(text: &str) -> Vec<Credential> {
    let mut found = Vec::new();
    for range in private_keys(text) {
        // A script that only looks for a key's first line has no key after it.
        let first_line = text[range.clone()].lines().find(|line| !line.trim().is_empty() && !line.contains(": "));
        let first_line = first_line.unwrap_or_default().trim_start().trim_start_matches("\\n");
        if first_line.bytes().take_while(|byte| super::encoded::is_base64(*byte)).count() >= SHORTEST_TOKEN {
            found.push(Credential { kind: "a private key", range });
        }
    }
    for range in long_words(text) {
        found.extend(service_of(&text[range.clone()]).map(|kind| Credential { kind, range }));
    }
    found
}

fn long_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = runs(text, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'));
    let words = words.map(|word| word.start..word.start + text[word].trim_end_matches('.').len());
    words.filter(|word| word.len() >= SHORTEST_TOKEN)
}

/// What a word is, if it is a token of a known service.
fn service_of(word: &str) -> Option<&'static str> {
    static PREFIXES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        TOKEN_PREFIXES.iter().flat_map(|(kind, prefixes)| prefixes.split(' ').map(|prefix| (*kind, prefix))).collect()
    });
    let has_prefix = |prefix: &str| prefix.bytes().next() == word.bytes().next() && word.starts_with(prefix);
    let (kind, _) = PREFIXES.iter().find(|(_, prefix)| has_prefix(prefix))?;
    // `npm_config_registry` starts as a token does.
    let is_unbroken = word.split(['_', '-', '.']).any(|part| part.len() >= SHORTEST_TOKEN);
    (is_unbroken || looks_random(word)).then_some(kind)
}

/// kubeadm's and Talos's, such as `abcdef.0123456789abcdef`.
fn is_bootstrap_token(word: &str) -> bool {
    let is_part = |part: &str| part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let Some((id, secret)) = word.split_once('.') else { return false };
    id.len() == 6 && secret.len() == 16 && is_part(id) && is_part(secret)
}

/// The first field of each line such as `SECRET,user,uid`, as in the files of tokens and passwords of an API server.
fn account_rows(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.contains(',') {
        return found;
    }
    let names_file = ["token.csv", "tokens.csv", "auth.csv"].iter().any(|name| text.contains(name));
    for row in runs(text, |byte| byte.is_ascii_graphic() && !b"\"'\\".contains(&byte)) {
        let mut fields = text[row.clone()].split(',');
        let (Some(secret), Some(user), Some(_)) = (fields.next(), fields.next(), fields.next()) else { continue };
        let before = text[..row.start].trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with(['\n', '"', '\'']) || before.ends_with("echo");
        let is_user = user.starts_with(|c: char| c.is_ascii_lowercase()) && !looks_random(user);
        if !starts_line || !is_user || secret.starts_with(['-', ':']) {
            continue;
        }
        let has_group = fields.next().is_some_and(|group| group.starts_with("system:"))
            || text[row.end..].trim_start_matches(['\\', '"']).starts_with("system:");
        let secrecy = if names_file || has_group { Secrecy::Always } else { Secrecy::IfRandom };
        if secrecy.covers(secret) {
            found.push(row.start..row.start + secret.len());
        }
    }
    found
}

/// To a shell these would be variables, so the usual test of a value would let them through.
fn password_hashes(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.contains('$') {
        return found;
    }
    for word in runs(text, |byte| byte.is_ascii_alphanumeric() || b"$./=+".contains(&byte)) {
        let Some(dollar) = text[word.clone()].find('$') else { continue };
        let hash = word.start + dollar..word.end;
        if hash.len() >= SHORTEST_HASH && HASH_SCHEMES.iter().any(|scheme| text[hash.clone()].starts_with(scheme)) {
            found.push(hash);
        }
    }
    found
}

#[cfg(test)]
#[test]
fn each_shape_compiles() {
    for shape in SHAPES {
        assert!(super::pattern::compile(shape.pattern).captures_len() > 1, "{}", shape.pattern);
    }
}
