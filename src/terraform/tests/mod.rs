//! Tests of the evaluator through [`evaluate`].

mod answers;
mod bad_input;
mod computed;
mod hcl_rs;
mod meta_arguments;
mod modules;
mod properties;
mod resources;
mod scripts;
mod symbols;
mod syntax;
mod variables;

use super::*;
use crate::source::Result;
use crate::testing::evaluate;
use crate::tree::Tree;

fn try_with(files: &[(&str, &str)], inputs: &Inputs) -> Result<Configuration> {
    evaluate(&files.iter().copied().collect(), inputs)
}

#[track_caller]
fn load(files: &[(&str, &str)]) -> Configuration {
    try_with(files, &Inputs::default()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn refusal(files: &[(&str, &str)]) -> String {
    try_with(files, &Inputs::default()).map(|it| listing(&it)).expect_err("it evaluates").to_string()
}

/// A block whose `value` is `expression`.
fn probe(expression: &str) -> String {
    format!("resource \"probe\" \"it\" {{\n  value = {expression}\n}}\n")
}

#[track_caller]
fn probed(configuration: &Configuration) -> Value {
    let probe = configuration.resources.iter().find(|resource| resource.address.kind() == "probe").unwrap();
    probe.body.entry("value").unwrap().value.clone()
}

/// The value of `expression` in a module that also holds `declarations`.
#[track_caller]
fn value_of(declarations: &str, expression: &str) -> Value {
    probed(&load(&[("main.tf", declarations), ("probe.tf", &probe(expression))]))
}

/// Checks a table of expressions and how their values print.
#[track_caller]
fn check(declarations: &str, table: &[(&str, &str)]) {
    let wrong = table.iter().filter_map(|(expression, expected)| {
        let actual = value_of(declarations, expression).to_string();
        (actual != *expected).then(|| format!("{expression}\n  expected {expected}\n  found    {actual}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

/// A line for each instance.
fn listing(configuration: &Configuration) -> String {
    let line = |resource: &Resource| {
        let doubt = resource.may_exist.as_ref().map(|why| format!(" (may exist: {why})")).unwrap_or_default();
        format!("{} {}{doubt}\n", resource.address, resource.body)
    };
    let mut lines: Vec<_> = configuration.resources.iter().map(line).collect();
    lines.sort();
    lines.concat()
}
