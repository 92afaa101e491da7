//! What the targets in `.fuzz/` call. It is built only for them and for tests.

use std::sync::Arc;

use crate::check::{self, Context};
use crate::facts::Facts;
use crate::source::{Base, Source};
use crate::terraform::{Answers, Inputs, Snapshot};
use crate::tree::Tree;

/// Parts one input into several files.
const SEPARATOR: u8 = b'\x0c';

/// Checks a root module, and says how many flows it traced.
pub fn terraform(input: &[u8]) -> Option<usize> {
    check_as(&["main.tf", "node.tftpl", "terraform.tfvars", "more.tf.json", "child/main.tf"], input)
}

/// Checks cloud-init files, scripts, k0sctl configs or manifests, and says how many flows it traced.
pub fn boot_files(input: &[u8]) -> Option<usize> {
    check_as(&["a.yaml", "b.yaml", "c.sh"], input)
}

/// Checks a plan or a state alone, and then over source with another state, and says how many flows it traced.
pub fn snapshot(input: &[u8]) -> Option<usize> {
    let mut files = input.split(|byte| *byte == SEPARATOR);
    let (plan, state, source) = (files.next()?, files.next().unwrap_or_default(), files.next().unwrap_or_default());
    let alone = check_as(&["plan.json"], plan)?;
    let parse = |bytes| Snapshot::parse(&Source::decode(Base::Tree, "it.json", bytes).ok()?).ok().map(Arc::new);
    let answers = Answers { plan: parse(plan), states: Vec::from_iter(parse(state)), ..Answers::default() };
    let over_source =
        count_flows_with(&Tree::from_iter([("main.tf", source)]), &Inputs { answers, ..Inputs::default() });
    Some(alone.min(over_source?))
}

/// Generates a kOps cluster and checks it, and says how many flows it traced.
pub fn spec(input: &[u8]) -> Option<usize> {
    let spec = Source::decode(Base::Tree, "cluster.yaml", input).ok()?;
    let spec = crate::generate::input::Spec::parse(&[spec]).ok()?;
    count_flows(&crate::generate::kops::generate(spec, None, &Facts::default()).ok()?.tree)
}

fn check_as(names: &[&str], input: &[u8]) -> Option<usize> {
    count_flows(&names.iter().zip(input.split(|byte| *byte == SEPARATOR)).collect())
}

fn count_flows(tree: &Tree) -> Option<usize> {
    count_flows_with(tree, &Inputs::default())
}

fn count_flows_with(tree: &Tree, variables: &Inputs) -> Option<usize> {
    let context = Context { facts: &Facts::default(), flow_rules: &[], variables };
    Some(check::run(tree, context).ok()?.flows.len())
}

#[cfg(test)]
mod tests {
    /// A seed that is refused early would leave the fuzzer nothing to start from.
    #[test]
    fn the_seeds_reach_the_tracer() {
        let seed = |path: &str| std::fs::read(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
        assert!(super::terraform(&seed("tests/seeds/terraform/cluster")) > Some(0));
        assert!(super::boot_files(&seed("tests/seeds/boot_files/cloud-init")).is_some());
        assert!(super::snapshot(&seed("tests/seeds/snapshot/plan")) > Some(0));
        assert!(super::spec(&seed("src/suite/starter/cluster.yaml")) > Some(0));
    }
}
