//! Users' own flows, `[[flow]]`, over all the root modules.

use super::{Account, Clouds, Flow, FlowRule};
use crate::source::{Diagnostic, Result};
use crate::suggest;

/// A rule that matches nothing is an error, or a misspelt name would pass for an assertion that holds.
pub fn trace(rules: &[FlowRule], roots: &[Clouds<'_>], machines: &[Account]) -> Result<Vec<Flow>> {
    let mut flows = Vec::new();
    for rule in rules {
        let before = flows.len();
        flows.extend(roots.iter().flat_map(|clouds| &clouds.0).flat_map(|cloud| cloud.trace_rule(rule)));
        if flows.len() == before {
            return Err(matches_nothing(rule, roots, machines).into());
        }
    }
    Ok(flows)
}

fn matches_nothing(rule: &FlowRule, roots: &[Clouds<'_>], machines: &[Account]) -> Diagnostic {
    let placements = machines.iter().flat_map(|it| roots.iter().flat_map(|clouds| clouds.placements(&it.source.id)));
    let sources: Vec<_> = placements.filter(|source| source.subnet.is_some()).collect();
    let glob = if sources.iter().any(|source| source.is_named_by(&rule.from)) { &rule.to } else { &rule.from };
    let names: Vec<&str> = itertools::Itertools::unique(sources.iter().map(|source| &*source.name)).collect();
    let help = if names.is_empty() {
        "the output has no machines whose network is modelled; remove the [[flow]]".to_owned()
    } else {
        suggest::choices(&glob.0, &names)
    };
    let problem = Diagnostic::error(format!("`{}` in this [[flow]] matches no group", glob.0)).help(help);
    problem.near(rule.written.as_ref().map(|span| span.narrow(&glob.0)).as_ref())
}
