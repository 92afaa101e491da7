//! Follows each guide in `docs/` from top to bottom, in one folder.

use std::fs;
use std::path::Path;

use itertools::Itertools;

use crate::support::{CLUSTER, Sandbox};

const KOPS: &str = include_str!("../../docs/kops.md");
const MODULES: &str = include_str!("../../docs/modules.md");
const ROOTS: &str = include_str!("../../docs/roots.md");

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Runs one command, and returns its exit status. A `...` line stands for any output.
fn run_example(sandbox: &Sandbox, example: &str) -> i32 {
    let (arguments, shown) = example.split_once('\n').unwrap();
    let run = sandbox.run(arguments);
    let pattern = shown.split("...\n").map(regex::escape).join(".*");
    let pattern = regex::Regex::new(&format!("(?s)^{pattern}$")).unwrap();
    assert!(pattern.is_match(&run.stdout), "goldpath {arguments} now prints:\n{run}");
    run.code
}

fn apply_edit(sandbox: &Sandbox, edit: &str) {
    let (path, lines) = edit.split_once('\n').unwrap();
    let side = |sign: char| lines.lines().filter_map(|line| line.strip_prefix(sign)).join("\n");
    sandbox.replace(path, &side('-'), &side('+'));
}

/// A block whose first line is `# PATH` is that file.
fn write_if_named(sandbox: &Sandbox, text: &str) {
    if let Some((path, _)) = text.strip_prefix("# ").and_then(|named| named.split_once('\n')) {
        sandbox.write(path, text);
    }
}

/// Returns the exit status of each command.
fn follow(sandbox: &Sandbox, page: &str) -> Vec<i32> {
    let mut codes = Vec::new();
    for (language, text) in blocks(page) {
        match language {
            "console" => codes.extend(text.split("$ goldpath ").skip(1).map(|it| run_example(sandbox, it))),
            "diff" => text.split("--- ").skip(1).for_each(|edit| apply_edit(sandbox, edit)),
            _ => write_if_named(sandbox, text),
        }
    }
    codes
}

fn with_example_module(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("modules/k3s-cluster")).unwrap() {
        let entry = entry.unwrap();
        sandbox.write(&format!("{folder}/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    sandbox
}

#[test]
fn the_kops_guide_prints_what_it_shows() {
    let facts = KOPS.lines().find_map(|line| line.strip_prefix("echo '")?.strip_suffix("' > facts.yaml")).unwrap();
    let sandbox = Sandbox::new().file("cluster.yaml", CLUSTER).file("facts.yaml", facts);
    assert_eq!(follow(&sandbox, KOPS), [0, 0, 0, 1, 0, 0]);
}

#[test]
fn the_module_guide_prints_what_it_shows() {
    assert_eq!(follow(&with_example_module("modules/k3s-cluster"), MODULES), [0, 0, 0, 0, 1, 0, 0]);
}

#[test]
fn the_root_guide_prints_what_it_shows() {
    let sandbox = with_example_module("envs/prod");
    assert_eq!(follow(&sandbox, ROOTS), [0, 0, 1, 0]);
    let (_, facts) = blocks(ROOTS).find(|(language, _)| *language == "yaml").unwrap();
    sandbox.file("facts.yaml", facts).run("check envs/prod --config checks.toml --facts facts.yaml").exits(0);
}

/// A stand-in for kOps notes its arguments, so this shows what kOps is asked, and not what it answers.
#[cfg(unix)]
#[test]
fn the_recipe_keeps_kops_away_from_the_real_state_store() {
    use std::os::unix::fs::PermissionsExt;

    const STAND_IN: &str = r#"#!/bin/sh
echo "$KOPS_STATE_STORE $1 $2 $3" >> "$GOLDPATH_OUT/calls"
if [ "$1" = replace ]; then cp "$4" "$GOLDPATH_OUT/spec"; else echo "$4" > "$GOLDPATH_OUT/name"; fi
"#;
    let sandbox = Sandbox::new().fixture("production", CLUSTER).file("bin/kops", STAND_IN);
    fs::set_permissions(sandbox.path("bin/kops"), fs::Permissions::from_mode(0o755)).unwrap();
    for (_, text) in blocks(KOPS) {
        write_if_named(&sandbox, text);
    }
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    sandbox.finish(sandbox.command("update-golden").env("PATH", path)).exits(0);
    let store = "s3://my-kops-tests/production";
    let calls = format!("{store} replace --force --filename\n{store} update cluster --name\n");
    assert_eq!(sandbox.read("expected/production/calls"), calls);
    let spec = sandbox.read("expected/production/spec");
    assert!(CLUSTER.contains("configBase") && !spec.contains("configBase"));
    assert!(spec.contains(&format!("metadata:\n  name: {}", sandbox.read("expected/production/name"))));
}
