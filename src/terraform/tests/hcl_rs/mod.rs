//! Our parser beside hcl-rs's: both must read a text as the same tree. Where they differ, Terraform decides.

mod ours;
mod shape;
mod theirs;

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use walkdir::WalkDir;

use crate::source::{Base, Source};
use crate::terraform::syntax;
use shape::Shape;

/// What we read and what hcl-rs reads. Each is `None` if it refuses the text.
fn readings(text: &str) -> [Option<Shape>; 2] {
    let ours = syntax::hcl(&Source::new(Base::Tree, "main.tf", text)).ok().map(|body| ours::body(&body));
    let theirs = hcl::edit::parser::parse_body(text).ok().map(|body| theirs::body(&body));
    // We strip at a `~` while parsing, and hcl-rs only while evaluating. `answers.txt` has those cases.
    if text.contains("{~") || text.contains("~}") {
        return [ours.map(Shape::without_spaces), theirs.map(Shape::without_spaces)];
    }
    [ours, theirs]
}

#[test]
fn the_fixtures_read_alike() {
    let mut compared = 0;
    for folder in ["fixtures", "expected", "modules"] {
        for entry in WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|ending| ending == "tf" || ending == "tfvars" || ending == "hcl") {
                let [ours, theirs] = readings(Source::read(&path).unwrap().text());
                assert!(ours.is_some() && ours == theirs, "{}", path.display());
                compared += 1;
            }
        }
    }
    assert!(compared > 20, "{compared}");
}

#[test]
fn both_refuse_what_is_not_hcl() {
    for text in [r#"x = "\u+123""#, r#"x = "\q""#, "x = [1 2]", "x = { a }", "x = a ? b", "x = 1\nx = 2", "a {"] {
        assert_eq!(readings(text), [None, None], "{text}");
    }
}

/// Terraform 1.15 sides with us in each. The test fails once hcl-rs does too.
#[test]
fn hcl_rs_differs_from_terraform_in_known_ways() {
    for (text, is_valid) in [
        ("x = { for k in m : k => a ? b :\n c }\n", true),
        ("x = { a = 1, a = 2 }\n", true),
        ("x = [-\na]\n", true),
        ("x = <<-E\n  a\n  \n  b\n  E\n", true),
        ("x = \"a\nb\"\n", false),
        ("x = a.\nb\n", false),
    ] {
        let [ours, theirs] = readings(text);
        assert_eq!(ours.is_some(), is_valid, "{text}");
        assert_ne!(ours, theirs, "{text}");
    }
}

const TERMS: &[&str] = &[
    "a",
    "é-1",
    "_b",
    "null",
    "true",
    "0",
    "12",
    "1.5",
    "2e3",
    "1E-2",
    "\"\"",
    "\"a b\"",
    "[]",
    "{}",
    "f()",
    r#""\n\t\"\\\u00e9\U0001F600""#,
    r#""$${a} %%{b} $ % # //""#,
];
const OPERATORS: &[&str] = &["||", "&&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"];
const ACCESSES: &[&str] = &[".b", ".b.c", "[0]", "[\"k\"]", ".0.b", "[*]", "[*].b[0]", ".*.b", ".*.b[0].c"];

/// In each, `X`, `Y` and `Z` stand for expressions.
const FORMS: &[&str] = &[
    "(X)",
    "( # c\n X\n)",
    "!(X)",
    "-(X)",
    "(X) ? Y : Z",
    "[X, Y]",
    "[\n  X, // c\n  Y,\n]",
    "{ k = X, \"l\" : Y }",
    "{\n  (X) = Y /* c */\n  k = Z\n}",
    "f(X, Y)",
    "provider::p::f(\n  X,\n  (Y)...\n)",
    "a[X]",
    "[for v in X : Y]",
    "[for k, v in X : Y if Z]",
    "{ for k, v in X : Y => (Z)... }",
    "\"a${X}b${ Y }\"",
    "\"%{ if X }a%{ else }${Y}%{ endif }\"",
    "\"%{ for k, v in X } ${Y} %{ endfor }\"",
    "(<<E\n a ${X}\n\n  \\n \"b\"\nE\n)",
    "(<<-E\n    a ${X}\n      b\n  E\n)",
];

fn expressions() -> impl Strategy<Value = String> {
    select(TERMS).prop_map(str::to_owned).prop_recursive(4, 24, 3, |inner| {
        let form = (select(FORMS), [inner.clone(), inner.clone(), inner.clone()]);
        let form = form.prop_map(|(form, [x, y, z])| form.replace('X', &x).replace('Y', &y).replace('Z', &z));
        let binary = (inner.clone(), select(OPERATORS), inner.clone());
        let binary = binary.prop_map(|(left, operator, right)| format!("{left} {operator} {right}"));
        let access = (prop_oneof![Just("a".to_owned()), inner.prop_map(|root| format!("({root})"))], select(ACCESSES));
        prop_oneof![3 => form, 2 => binary, 1 => access.prop_map(|(root, access)| root + access)]
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn generated_files_read_alike(first in expressions(), second in expressions()) {
        let text = format!("x = {first}\nblock \"a b\" c {{\n  inner {{}}\n  y = {second} # c\n}}\n");
        let [ours, theirs] = readings(&text);
        prop_assert!(ours.is_some(), "{text}");
        prop_assert_eq!(ours, theirs, "{}", text);
    }
}
