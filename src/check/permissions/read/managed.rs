//! The table of AWS's managed policies.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::built_in;
use crate::check::permissions::iam::{IamPolicy, IamStatement, OpenName, PatternList};

/// `managed.toml`, which describes its own format.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ManagedPolicies {
    judged: String,
    policy: Vec<ManagedRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ManagedRow {
    names: String,
    #[serde(default)]
    allows: String,
    #[serde(default)]
    allows_on: BTreeMap<String, String>,
}

static TABLE: LazyLock<ManagedPolicies> = LazyLock::new(|| built_in::toml(include_str!("managed.toml")));

/// Whether the table says of each of its policies if it allows `action`.
pub fn is_judged(action: &str) -> bool {
    TABLE.judged.split_whitespace().any(|judged| judged == action)
}

/// What the policy of this name grants, of the judged actions.
pub fn policy(name: &str) -> Option<IamPolicy> {
    let row = TABLE.policy.iter().find(|row| row.names.split_whitespace().any(|own| own == name))?;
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
        assert!(TABLE.policy.iter().flat_map(|row| row.names.split_whitespace()).all_unique());
        let lists = TABLE.policy.iter().flat_map(|row| row.allows_on.values().chain([&row.allows]));
        for pattern in lists.flat_map(|list| list.split_whitespace()) {
            assert!(TABLE.judged.split_whitespace().any(|action| Glob(pattern.into()).matches(action)), "{pattern}");
        }
    }
}
