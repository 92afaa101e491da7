//! What a name says of its value: that of a key, a variable, a flag or a file.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use heck::ToSnakeCase;

use super::values::{is_harmless, looks_random};
use super::word_list::WordList;
use crate::built_in;

/// As a name's last word, or as the end of it: `PGPASSWORD`.
static SECRET_ENDINGS: WordList =
    WordList::new("password passwd passphrase secret token apikey authkey privatekey secretkey");
/// As a name's whole last word.
static SECRET_WORDS: WordList = WordList::new(
    "pass passcode pwd pw psk passwords pgpass requirepass masterauth rootpw bindpw salt \
    pepper mnemonic plaintext encrypt rocommunity rwcommunity",
);
/// The keys that are secrets. Most are not: `ssh_key`, `tag_key`, an object's `key`.
static SECRET_KEYS: WordList = WordList::new(
    "access account api app application auth certificate client deploy encryption gossip \
    integration licence license master preshared private routing secret shared signing subscription unseal",
);
/// Last words that name a secret about as often as something else.
static DOUBTFUL_WORDS: WordList = WordList::new(
    "key keys auth authorization cookie credential credentials creds dsn jwt pat seed \
    secrets sig signature tokens",
);
/// Last words for what is said about a key, and may well look random.
static DESCRIPTIONS: WordList = WordList::new("arn digest etag fingerprint id ids name sha256 thumbprint version");
/// Last words that only say how the value is written, as in `password_hash`.
static FORMS: WordList =
    WordList::new("b64 base base64 content data encoded hash hex openssh pem pkcs8 plain string text txt value wo");
/// The word before a secret's that makes it something else: `proxy_pass`, `imagePullSecret`.
static OTHER_MEANINGS: WordList = WordList::new(
    "proxy_pass fastcgi_pass grpc_pass uwsgi_pass pull_secret tls_secret creation_token \
    idempotency_token lets_encrypt",
);
/// Anywhere in a name, these say that the value is public, or only names a secret.
static PUBLIC_WORDS: WordList = WordList::new("existing kms pub public");

/// Finds what every name of a secret holds, so that other text is passed over quickly.
static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = [&SECRET_ENDINGS, &SECRET_WORDS, &DOUBTFUL_WORDS].into_iter().flat_map(WordList::words);
    // A DFA would take longer to build than most runs spend searching.
    let kind = Some(AhoCorasickKind::ContiguousNFA);
    built_in::table(AhoCorasick::builder().ascii_case_insensitive(true).kind(kind).build(words))
});

/// Which values are secrets, under some name or in some place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Secrecy {
    #[default]
    None,
    /// Those that look made up by a machine.
    IfRandom,
    /// All that do not just say where the secret is.
    Always,
}

impl Secrecy {
    pub fn of_name(name: &str) -> Self {
        if !HINTS.is_match(name) {
            return Self::None;
        }
        let name = name.to_snake_case();
        let mut words: Vec<&str> = name.split('_').collect();
        let is_public = words.iter().any(|word| PUBLIC_WORDS.has(word));
        if is_public || OTHER_MEANINGS.words().iter().any(|other| name.ends_with(other)) {
            return Self::None;
        }
        while words.last().is_some_and(|word| FORMS.has(word) || word.parse::<u32>().is_ok()) {
            words.pop();
        }
        let words: Vec<&str> = words.iter().map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
        match words[..] {
            [.., last] if is_secret_word(last) => Self::Always,
            [.., kind, "key" | "keys"] if SECRET_KEYS.has(kind) => Self::Always,
            [.., last] if DOUBTFUL_WORDS.has(last) => Self::IfRandom,
            _ if words.iter().any(|word| is_secret_word(word)) => Self::IfRandom,
            [.., last] if DESCRIPTIONS.has(last) => Self::None,
            _ if words.iter().any(|word| DOUBTFUL_WORDS.has(word)) => Self::IfRandom,
            _ => Self::None,
        }
    }

    /// Whether this value, without its quotes, is a secret.
    pub fn covers(self, value: &str) -> bool {
        match self {
            Self::None => false,
            Self::IfRandom => looks_random(without_scheme(value.trim())),
            Self::Always => !is_harmless(value.trim()),
        }
    }
}

/// An `Authorization` header says what kind of credential follows.
fn without_scheme(value: &str) -> &str {
    value.split_once(' ').map_or(value, |(_, credential)| credential)
}

pub fn is_secret_name(name: &str) -> bool {
    Secrecy::of_name(name) == Secrecy::Always
}

/// Where a text has something that the name of a secret could hold.
pub fn hints(text: &str) -> impl Iterator<Item = usize> {
    HINTS.find_iter(text).map(|hint| hint.start())
}

fn is_secret_word(word: &str) -> bool {
    SECRET_WORDS.has(word) || SECRET_ENDINGS.words().iter().any(|ending| word.ends_with(ending))
}
