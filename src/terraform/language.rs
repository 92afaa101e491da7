//! How each argument that steers Terraform, and is no resource's own value, comes into a golden.
//!
//! An argument that has no row here is evaluated and shown. So none is lost for want of a row.

/// What is done with an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentTreatment {
    Evaluated,
    /// A condition, with its comparisons left as they are written.
    Rule,
    /// A nested block that occurs once, with so many labels.
    Block(usize),
    /// Nested blocks, each with so many labels.
    Blocks(usize),
    /// A keyword or a type, or a list of them in any order.
    Words,
    /// The address of a block or an instance, or a list of them in any order.
    Addresses,
    /// Its effect is in other values of the golden.
    Folded,
    /// It cannot change what Terraform does, and is left out.
    CannotMatter,
}

use ArgumentTreatment::{Addresses, Block, Blocks, CannotMatter, Folded, Rule, Words};

/// A block, one of its arguments, and how that is read.
const ARGUMENTS: &[(&str, &str, ArgumentTreatment)] = &[
    ("assert", "error_message", CannotMatter),
    ("output", "deprecated", CannotMatter),
    ("output", "description", CannotMatter),
    ("postcondition", "error_message", CannotMatter),
    ("precondition", "error_message", CannotMatter),
    ("provider", "version", CannotMatter),
    ("required_provider", "configuration_aliases", CannotMatter),
    ("required_provider", "version", CannotMatter),
    ("terraform", "required_version", CannotMatter),
    ("validation", "error_message", CannotMatter),
    ("variable", "deprecated", CannotMatter),
    ("variable", "description", CannotMatter),
    ("import", "to", Folded),
    ("output", "value", Folded),
    ("provider", "alias", Folded),
    ("removed", "from", Folded),
    ("terraform", "required_providers", Folded),
    ("variable", "default", Folded),
    ("variable", "nullable", Folded),
    ("variable", "type", Folded),
    ("assert", "condition", Rule),
    ("postcondition", "condition", Rule),
    ("precondition", "condition", Rule),
    ("action", "config", Block(0)),
    ("check", "assert", Blocks(0)),
    ("lifecycle", "action_trigger", Blocks(0)),
    ("lifecycle", "postcondition", Blocks(0)),
    ("lifecycle", "precondition", Blocks(0)),
    ("output", "precondition", Blocks(0)),
    ("provisioner", "connection", Block(0)),
    ("removed", "connection", Block(0)),
    ("removed", "lifecycle", Block(0)),
    ("removed", "provisioner", Blocks(1)),
    ("resource", "connection", Block(0)),
    ("resource", "lifecycle", Block(0)),
    ("resource", "provisioner", Blocks(1)),
    ("terraform", "backend", Block(1)),
    ("variable", "validation", Blocks(0)),
    ("action", "provider", Words),
    ("action_trigger", "events", Words),
    ("import", "provider", Words),
    ("lifecycle", "ignore_changes", Words),
    ("output", "type", Words),
    ("provisioner", "on_failure", Words),
    ("provisioner", "when", Words),
    ("terraform", "experiments", Words),
    ("action_trigger", "actions", Addresses),
    ("lifecycle", "replace_triggered_by", Addresses),
];

/// What it makes no difference to write.
const DEFAULTS: [(&str, &str, &str); 9] = [
    ("lifecycle", "create_before_destroy", "false"),
    ("lifecycle", "enabled", "true"),
    ("lifecycle", "prevent_destroy", "false"),
    ("output", "ephemeral", "false"),
    ("output", "sensitive", "false"),
    ("provisioner", "on_failure", "fail"),
    ("provisioner", "when", "create"),
    ("variable", "ephemeral", "false"),
    ("variable", "sensitive", "false"),
];

pub fn reading(block: &str, argument: &str) -> ArgumentTreatment {
    let row = ARGUMENTS.iter().find(|row| row.0 == block && row.1 == argument);
    row.map_or(ArgumentTreatment::Evaluated, |row| row.2)
}

pub fn is_default(block: &str, argument: &str, value: &str) -> bool {
    DEFAULTS.contains(&(block, argument, value))
}

/// The arguments that are left out of a golden, as `block.argument`.
#[cfg(test)]
pub fn left_out_arguments() -> Vec<String> {
    let rows = ARGUMENTS.iter().filter(|row| row.2 == CannotMatter);
    rows.map(|(block, argument, _)| format!("{block}.{argument}")).collect()
}
