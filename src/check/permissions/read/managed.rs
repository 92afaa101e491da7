//! The table of AWS's managed policies.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::built_in;
use crate::check::permissions::iam::{IamPolicy, IamStatement, OpenName, PatternList};
use crate::check::programs::Words;

/// `managed.toml`, which describes its own format.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ManagedPolicies {
    judged: Words,
    regular: RegularActions,
    policy: Vec<ManagedRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RegularActions {
    services: Words,
    verbs: Words,
    except: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ManagedRow {
    names: Words,
    #[serde(default)]
    allows: String,
    #[serde(default)]
    allows_on: BTreeMap<String, String>,
    #[serde(default)]
    touches: Words,
}

static TABLE: LazyLock<ManagedPolicies> = LazyLock::new(|| built_in::toml(include_str!("managed.toml")));

/// Whether the table says of each of its policies if it allows `action`.
pub fn is_judged(action: &str) -> bool {
    TABLE.judged.has(action)
}

/// Whether an action that was named after a command is surely the one that the command asks for.
pub fn is_regular(action: &str) -> bool {
    let RegularActions { services, verbs, except } = &TABLE.regular;
    let Some((service, name)) = action.split_once(':') else { return false };
    let is_written_out = name.chars().all(|letter| letter.is_ascii_alphanumeric());
    services.has(service) && is_written_out && verbs.iter().any(|verb| name.starts_with(verb)) && !except.has(action)
}

/// Whether `name` is that of a policy in the table which allows anything of the service of a regular action.
pub fn touches(name: &str, action: &str) -> bool {
    let (service, _) = action.split_once(':').unwrap_or_default();
    TABLE.policy.iter().any(|row| row.names.has(name) && row.touches.has(service))
}

/// What the policy of this name grants, of the judged actions.
pub fn policy(name: &str) -> Option<IamPolicy> {
    let row = TABLE.policy.iter().find(|row| row.names.has(name))?;
    let allowing = |actions: &str| IamStatement::allowing(actions.split_whitespace().map(OpenName::from));
    let mut statements = vec![allowing(&row.allows)];
    for (resource, actions) in &row.allows_on {
        statements
            .push(IamStatement { resources: Some(PatternList::of([resource.as_str().into()])), ..allowing(actions) });
    }
    Some(IamPolicy { statements, is_incomplete: false })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::glob::Glob;

    #[test]
    fn the_table_lists_each_policy_once_and_only_judged_actions() {
        assert!(TABLE.policy.iter().flat_map(|row| row.names.iter()).all_unique());
        let lists = TABLE.policy.iter().flat_map(|row| row.allows_on.values().chain([&row.allows]));
        for pattern in lists.flat_map(|list| list.split_whitespace()) {
            assert!(TABLE.judged.iter().any(|action| Glob(pattern.into()).matches(action)), "{pattern}");
        }
    }
}
