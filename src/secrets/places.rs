//! Values that are secrets by where they stand in data: under which keys, and beside which others.

use super::names::Secrecy;
use super::word_list::WordList;

/// What the type of a resource holds, if its payload is a secret or often one.
const STORE_TYPES: [(&str, Secrecy); 6] = [
    ("secret", Secrecy::Always),
    ("sensitive", Secrecy::Always),
    ("password", Secrecy::Always),
    ("api_key", Secrecy::Always),
    ("ssm_parameter", Secrecy::Always),
    ("_variable", Secrecy::IfRandom),
];
/// The same for the name of a block.
const STORE_BLOCKS: [(&str, Secrecy); 4] = [
    ("set_sensitive", Secrecy::Always),
    ("set_wo", Secrecy::Always),
    ("chpasswd", Secrecy::Always),
    ("_header", Secrecy::IfRandom),
];
/// The keys that hold what an object is there to hold.
static PAYLOADS: WordList = WordList::new(
    "value value_wo default content content_base64 data data_wo data_json data_json_wo binary_data \
    stringData string_value text_value plaintext_value payload result bcrypt_hash header_value ParameterValue \
    secret_binary text list",
);
/// Keys under which everything is a secret.
static CONTAINERS: WordList = WordList::new(
    "secret_string secret_string_wo secret_data secret_data_wo passwords protected_settings \
    secure_environment_variables secure_json_data secureJsonData sensitive_body sensitive_content sensitive_variables \
    sensitive_environment",
);
/// Keys whose value is the name of the payload beside them.
static LABELS: WordList = WordList::new("name key path filename destination dest header_name ParameterKey");
/// Entries that say outright that the payload beside them is a secret.
const MARKS: [(&str, &str); 8] = [
    ("kind", "Secret"),
    ("type", "SecureString"),
    ("type", "secret_text"),
    ("sensitive", "true"),
    ("secret", "true"),
    ("secured", "true"),
    ("masked", "true"),
    ("NoEcho", "true"),
];
/// Keys that hold their parent's value in another form.
static ENCODERS: WordList = WordList::new("base64encode base64gzip jsonencode yamlencode");

/// What the keys that lead to a value say of it. The default is the top of a document.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct KeyContext {
    /// Of a value right here.
    own: Secrecy,
    /// Of a value one key further down.
    of_children: Secrecy,
    /// Of everything from here down.
    inherited: Secrecy,
    /// Of the payload, if this is an object that has one.
    of_payload: Secrecy,
}

impl KeyContext {
    /// The place one key further down. A Terraform object's key is its address.
    pub fn enter(self, key: &str) -> Self {
        if key.ends_with("()") || ENCODERS.has(key) {
            return self;
        }
        let mut inherited = self.inherited;
        if is_payload(key) {
            inherited = inherited.max(self.of_payload);
        }
        if CONTAINERS.has(key) {
            inherited = Secrecy::Always;
        }
        let named = Secrecy::of_name(key);
        let resource_type = resource_type(key);
        // `tokens: {ci: …}` holds tokens, but `token: {ttl: …}` may hold settings.
        let may_hold_secrets = resource_type.is_none() && (named == Secrecy::Always || key.ends_with('s'));
        let own = named.max(self.of_children);
        let stored = match resource_type {
            Some(kind) => secrecy_of_payload(kind, &STORE_TYPES),
            None => secrecy_of_payload(key, &STORE_BLOCKS),
        };
        Self {
            own,
            of_children: if may_hold_secrets { named.min(Secrecy::IfRandom) } else { Secrecy::None },
            inherited,
            of_payload: own.max(stored),
        }
    }

    /// This place, given what the entries beside it say: see [`marked_by`].
    pub fn marked(self, secrecy: Secrecy) -> Self {
        Self { inherited: self.inherited.max(secrecy), ..self }
    }

    pub fn secrecy(self) -> Secrecy {
        self.own.max(self.inherited)
    }
}

fn secrecy_of_payload(name: &str, stores: &[(&str, Secrecy)]) -> Secrecy {
    stores.iter().find(|(part, _)| name.contains(part)).map_or(Secrecy::None, |(_, secrecy)| *secrecy)
}

/// The type in an address such as `module.db.aws_db_instance.main[0]`.
fn resource_type(address: &str) -> Option<&str> {
    let block = address.strip_suffix(']').and_then(|address| address.rsplit_once('['));
    let block = block.map_or(address, |(block, _)| block);
    block.rsplit('.').nth(1).filter(|kind| kind.contains('_'))
}

pub fn is_payload(key: &str) -> bool {
    PAYLOADS.has(key)
}

/// What an entry says of the [payloads](is_payload) beside it, as `name: DB_PASSWORD` does of `value`.
pub fn marked_by(key: &str, value: &str) -> Secrecy {
    if MARKS.iter().any(|(mark, marking)| mark.eq_ignore_ascii_case(key) && *marking == value) {
        return Secrecy::Always;
    }
    if LABELS.has(key) { Secrecy::of_name(value) } else { Secrecy::None }
}

/// Whether this argument or attribute of a resource or a data source is a secret, whatever its value.
pub fn is_secret_argument(resource_type: &str, name: &str) -> bool {
    KeyContext::default().enter(&format!("{resource_type}.this")).enter(name).secrecy() == Secrecy::Always
}
