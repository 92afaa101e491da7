//! What an IAM statement says, to put beside a change to one part of it.

use indexmap::IndexMap;
use itertools::Itertools;

use super::node::{DiffNode, DiffValue, hash_of};
use super::path::PathStep;

/// A statement's keys, in JSON and in `aws_iam_policy_document`, and the word that leads each value.
const PARTS: [(&str, &str, &str); 8] = [
    ("Effect", "effect", ""),
    ("Action", "actions", ""),
    ("NotAction", "not_actions", "all but "),
    ("Resource", "resources", "on "),
    ("NotResource", "not_resources", "on all but "),
    ("Principal", "principals", "for "),
    ("NotPrincipal", "not_principals", "for all but "),
    ("Condition", "condition", "if "),
];

/// Whether `path` leads to a statement, or into one.
pub fn is_inside(path: &[PathStep]) -> bool {
    path.iter().any(is_list_of_statements)
}

/// Whether `path` leads to a statement's actions, of which one is never an edit of another.
pub fn is_actions(path: &[PathStep]) -> bool {
    path.last().is_some_and(is_key_of_actions) && is_inside(path)
}

fn is_key_of_actions(step: &PathStep) -> bool {
    matches!(step, PathStep::Key(key) if matches!(key.as_str(), "Action" | "NotAction" | "actions" | "not_actions"))
}

/// A hash of all that a statement says but its actions. `None` for anything else.
pub fn scope(node: &DiffNode) -> Option<u64> {
    let DiffValue::Map(entries) = &node.value else { return None };
    if !entries.keys().any(is_key_of_actions) {
        return None;
    }
    let others = entries.iter().filter(|(step, _)| !is_key_of_actions(step));
    Some(others.map(|(step, value)| hash_of((step, value.hash))).fold(0, u64::wrapping_add))
}

fn is_list_of_statements(step: &PathStep) -> bool {
    matches!(step, PathStep::Key(key) if key == "Statement" || key == "statement")
}

/// Such as "Allow on *", for a change under the key `changed`. `None` unless `entries` are a statement.
pub fn describe(entries: &IndexMap<PathStep, DiffNode>, path: &[PathStep], changed: &PathStep) -> Option<String> {
    path.iter().rfind(|step| matches!(step, PathStep::Key(_))).filter(|step| is_list_of_statements(step))?;
    let part = |(json, hcl, lead): &(&str, &str, &str)| {
        let (step, node) =
            [json, hcl].iter().find_map(|key| entries.get_key_value(&PathStep::Key((**key).to_owned())))?;
        (step != changed).then(|| format!("{lead}{}", node.show(&mut vec![step.clone()])))
    };
    Some(PARTS.iter().filter_map(part).join(" ")).filter(|said| !said.is_empty())
}
