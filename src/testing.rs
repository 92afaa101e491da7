//! What the unit tests of several modules share.

use proptest::test_runner::{Config, RngSeed};

use crate::source::Result;
use crate::terraform::{self, Configuration, Inputs};
use crate::tree::{Tree, TreePath};

/// A property test that tries the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Evaluates the module at the tree's root, and every module that it calls.
pub fn evaluate(tree: &Tree, inputs: &Inputs) -> Result<Configuration> {
    terraform::evaluate_in(tree, &TreePath::root(), inputs)
}
