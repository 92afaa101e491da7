//! The names of resource instances, as Terraform prints them.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

impl Mode {
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Managed => "",
            Self::Data => "data.",
            Self::Ephemeral => "ephemeral.",
        }
    }
}

/// What tells the instances of one block apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum InstanceKey {
    Single,
    Index(usize),
    Name(CompactString),
    /// Stands for however many instances an unknown `count` or `for_each` makes.
    Any,
}

impl fmt::Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single => Ok(()),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Name(name) => write!(f, "[{:?}]", name.as_str()),
            Self::Any => f.write_str("[*]"),
        }
    }
}

/// One instance, such as `module.agents.aws_instance.this["b"]`. Clones share it.
#[derive(Clone)]
pub struct Address(Arc<Parts>);

const DETACHED: usize = usize::MAX;

struct Parts {
    text: String,
    mode: Mode,
    kind: Range<usize>,
    name_end: usize,
    serial: usize,
}

impl Address {
    /// `module` is empty or ends in a dot. `serial` is the instance's place in the evaluator's table.
    pub(super) fn new(module: &str, mode: Mode, kind: &str, name: &str, key: &InstanceKey, serial: usize) -> Self {
        let mut text = [module, mode.prefix(), kind, ".", name].concat();
        let start = module.len() + mode.prefix().len();
        let name_end = text.len();
        let _ = write!(text, "{key}");
        Self(Arc::new(Parts { text, mode, kind: start..start + kind.len(), name_end, serial }))
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    pub fn mode(&self) -> Mode {
        self.0.mode
    }

    /// Whether it is a `resource`, which the root module makes, and not a look-up.
    pub fn is_managed(&self) -> bool {
        self.mode() == Mode::Managed
    }

    /// The resource type, such as `aws_instance`.
    pub fn kind(&self) -> &str {
        &self.0.text[self.0.kind.clone()]
    }

    /// The block's own name, without module or key.
    pub fn name(&self) -> &str {
        &self.0.text[self.0.kind.end + 1..self.0.name_end]
    }

    /// The address without the instance's own key.
    pub fn block(&self) -> &str {
        &self.0.text[..self.0.name_end]
    }

    /// Whether its block has `count` or `for_each`.
    pub fn is_repeated(&self) -> bool {
        self.0.name_end < self.0.text.len()
    }

    /// The same instance as another evaluation sees it: under `prefix`, and in no table.
    pub(super) fn detached(&self, prefix: &str) -> Self {
        let Parts { text, mode, kind, name_end, .. } = &*self.0;
        let (kind, name_end) = (prefix.len() + kind.start..prefix.len() + kind.end, prefix.len() + name_end);
        Self(Arc::new(Parts { text: [prefix, text].concat(), mode: *mode, kind, name_end, serial: DETACHED }))
    }

    pub(super) fn is_detached(&self) -> bool {
        self.0.serial == DETACHED
    }

    pub(super) fn serial(&self) -> usize {
        self.0.serial
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.as_str() == other.as_str()
    }
}

impl Eq for Address {}

impl PartialOrd for Address {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Address {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl Hash for Address {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The starts of an address that a `moved` block can name, shortest first: each module call and resource, without and with its key.
pub fn prefixes(address: &str) -> Vec<&str> {
    let (mut found, mut names) = (Vec::new(), 0);
    let (mut in_quotes, mut is_escaped, mut name_start) = (false, false, 0);
    for (at, character) in address.char_indices().chain([(address.len(), '.')]) {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => in_quotes = !in_quotes,
            '[' if !in_quotes => found.push(&address[..at]),
            '.' if !in_quotes => {
                // Names come in pairs, such as `module.vpc` and `aws_vpc.main`. `data` stands before a pair.
                let is_mode = names % 2 == 0 && matches!(&address[name_start..at], "data" | "ephemeral");
                names += usize::from(!is_mode);
                if !is_mode && names % 2 == 0 {
                    found.push(&address[..at]);
                }
                name_start = at + 1;
            }
            _ => {}
        }
    }
    found
}

/// `module.a.aws_subnet.b` for `module.a["x"].aws_subnet.b[0]`.
pub fn without_keys(address: &str) -> String {
    let (mut in_key, mut in_quotes, mut is_escaped) = (false, false, false);
    let is_kept = |c: &char| {
        let was_in_key = in_key;
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => in_quotes = !in_quotes,
            '[' | ']' if !in_quotes => in_key = *c == '[',
            _ => {}
        }
        !was_in_key && !in_key
    };
    address.chars().filter(is_kept).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_starts_with_its_modules() {
        assert_eq!(
            prefixes(r#"module.a["x.\"["].module.data.data.t.b[0]"#).iter().map(|it| it.len()).collect::<Vec<_>>(),
            [8, 17, 29, 38, 41]
        );
    }

    #[test]
    fn keys_are_taken_off_whatever_they_hold() {
        assert_eq!(without_keys(r#"module.a["x].\"["].aws_subnet.b[0]"#), "module.a.aws_subnet.b");
    }
}
