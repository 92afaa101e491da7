//! The one entry point of the readers' tests: a root module with edits in, and its findings out.

use itertools::Itertools;

use crate::check::{self, Context, judge};
use crate::tree::Tree;

/// Edits of the module, and what they must give: `clean`, or `SEVERITY CAUSE: a part of the reason`.
///
/// An edit replaces every occurrence of its first text with its second. One whose first text is empty appends.
pub type Case<'a> = (&'a [(&'a str, &'a str)], &'a str);

pub fn expect(module: &str, cases: &[Case<'_>]) {
    let mut wrong = Vec::new();
    for (edits, expected) in cases {
        let mut text = module.to_owned();
        for (old, new) in *edits {
            assert!(text.contains(old), "the module has no `{old}`");
            text = if old.is_empty() { format!("{text}\n{new}\n") } else { text.replace(old, new) };
        }
        let found = findings(&text);
        let is_right = match expected.split_once(": ") {
            Some((kind, reason)) => {
                found.first().is_some_and(|worst| worst.starts_with(kind) && worst.contains(reason))
            }
            None => found.is_empty(),
        };
        if !is_right {
            wrong.push(format!("{edits:?}\n  wanted {expected}\n  found  {found:#?}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

pub fn trace(module: &str) -> check::Traced {
    let tree = Tree::from_iter([("main.tf", module.as_bytes().to_vec())]);
    let context = Context { facts: &Default::default(), flow_rules: &[], variables: &Default::default() };
    check::run(&tree, context).unwrap_or_else(|error| panic!("{error}"))
}

/// The worst first.
fn findings(module: &str) -> Vec<String> {
    let traced = trace(module);
    assert!(!traced.flows.is_empty(), "nothing was traced");
    let findings = judge(&traced.flows, &[]).findings.into_iter().sorted_by_key(|finding| finding.severity);
    findings.map(|it| format!("{} {}: {}", it.severity, it.cause, it.reasons.join("; "))).collect()
}
