//! Expressions against what `terraform console` answered.
//!
//! In `answers.txt` each expression is followed by a line of `=> ` and its value as JSON, or `error`.
//! `⏎` is a line break. To fill in the answers, with Terraform on the `PATH`:
//! `cargo test --lib record_answers -- --ignored`.

use std::io::Write;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Reason, probe, probed, try_with};

const ANSWERS: &str = include_str!("answers.txt");
const ARROW: &str = "=> ";
const ERROR: &str = "error";

fn as_json(expression: &str) -> String {
    format!("jsonencode([{}\n])", expression.replace('⏎', "\n"))
}

/// Takes off the list that lets a bare null through.
fn unwrapped(json: &str) -> String {
    json[1..json.len() - 1].to_owned()
}

fn our_answer(expression: &str) -> String {
    let Ok(configuration) = try_with(&[("main.tf", &probe(&as_json(expression)))], &Default::default()) else {
        return ERROR.to_owned();
    };
    let value = probed(&configuration);
    match value.why_unknown() {
        None => unwrapped(value.as_str().unwrap()),
        Some(why) if matches!(why.reason(), Reason::Invalid(_)) => ERROR.to_owned(),
        Some(why) => why.to_string(),
    }
}

fn terraforms_answer(expression: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let local = format!("locals {{\n  it = base64encode({})\n}}\n", as_json(expression));
    std::fs::write(folder.path().join("main.tf"), local).unwrap();
    let mut command = Command::new("terraform");
    command.arg("console").current_dir(&folder).env("CHECKPOINT_DISABLE", "1");
    let mut console = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    console.stdin.take().unwrap().write_all(b"local.it\n").unwrap();
    let output = String::from_utf8(console.wait_with_output().unwrap().stdout).unwrap();
    let encoded = output.lines().last().and_then(|line| line.strip_prefix('"')?.strip_suffix('"'));
    encoded.map_or(ERROR.to_owned(), |it| unwrapped(str::from_utf8(&BASE64_STANDARD.decode(it).unwrap()).unwrap()))
}

fn is_expression(line: &str) -> bool {
    !(line.is_empty() || line.starts_with('#') || line.starts_with(ARROW))
}

#[test]
fn expressions_agree_with_terraform() {
    let lines: Vec<_> = ANSWERS.lines().collect();
    let mut wrong = String::new();
    for (at, expression) in lines.iter().enumerate().filter(|(_, line)| is_expression(line)) {
        let (expected, actual) = (lines.get(at + 1).and_then(|line| line.strip_prefix(ARROW)), our_answer(expression));
        if expected != Some(&actual) {
            wrong +=
                &format!("{expression}\n  Terraform: {}\n  goldpath:  {actual}\n", expected.unwrap_or("not recorded"));
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[ignore = "needs Terraform, and rewrites answers.txt"]
fn record_answers() {
    let record = |line| match is_expression(line) {
        true => format!("{line}\n{ARROW}{}\n", terraforms_answer(line)),
        false => format!("{line}\n"),
    };
    let table: String = ANSWERS.lines().filter(|line| !line.starts_with(ARROW)).map(record).collect();
    assert!(table.contains("\n=> true\n"), "Terraform gave no answers");
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/src/terraform/tests/answers.txt"), table).unwrap();
}
