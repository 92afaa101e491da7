//! Commands as generators, and `validate`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use insta::assert_snapshot;

use super::{COPY, copying, scripted, wait_until};
use crate::support::Sandbox;

/// Starts a process that would outlive the script, and notes its ID.
const STRAGGLER: &str = "sleep 600 & echo $! > pid.new; mv pid.new pid\n";

fn wait_for_straggler_to_die(suite: &Sandbox) {
    let pid = suite.read("pid");
    wait_until(|| {
        let state = suite.finish(&mut suite.program("ps", &format!("-o stat= -p {pid}"))).stdout;
        state.trim().is_empty() || state.trim().starts_with('Z')
    });
}

fn executable(suite: &Sandbox, path: &str, script: &str) {
    suite.write(path, format!("#!/bin/sh\n{script}"));
    fs::set_permissions(suite.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_command_gets_a_fresh_folder_and_a_scrubbed_environment() {
    let script = r#"found=$(ls -A "$1"); test "$1" = "$GOLDPATH_OUT" &&
        echo "[$found] $PWD $GOLDPATH_FIXTURE $TZ ${AWS_PROFILE-unset} $TOOL_MODE $RELEASE" > "$1/seen""#;
    let suite = scripted(script, "pass-env = ['TOOL_*']\nenv = { RELEASE = 'r-{name}' }\n");
    let mut update = suite.command("update-golden");
    update.current_dir(suite.path("fixtures/a")).envs([("AWS_PROFILE", "live"), ("TOOL_MODE", "on"), ("TZ", "CET")]);
    suite.finish(&mut update).exits(0);
    assert_eq!(suite.read("expected/a/seen"), "[] /GOLDPATH_ROOT /GOLDPATH_ROOT/fixtures/a UTC unset on r-a\n");
    assert_eq!(fs::read_dir(suite.path("../tmp")).unwrap().count(), 0);
}

#[test]
fn a_name_stays_one_argument_whatever_is_in_it() {
    let name = "é $(touch x); {out} 'a'";
    let suite = copying(&[name]).file(&format!("fixtures/{name}/in/note.txt"), "new\n");
    suite.run("update-golden").exits(0);
    assert_eq!(suite.read(&format!("expected/{name}/note.txt")), "new\n");
}

#[test]
fn standard_output_can_be_the_output() {
    let suite = Sandbox::new()
        .file("fixtures/a/fixture.toml", "[generator]\ncommand = ['bin/render', '{name}']\nstdout = 'out.txt'\n");
    executable(&suite, "bin/render", "echo rendered $1; echo noise >&2");
    suite.finish(suite.command("update-golden").current_dir(suite.path("fixtures"))).exits(0);
    assert_eq!(suite.read("expected/a/out.txt"), "rendered a\n");
}

#[test]
fn a_failure_is_shown_and_leaves_expected_alone() {
    let mut seen = String::new();
    for (script, settings) in [
        ("echo partial > $1/note.txt; echo chatter; printf 'no such\\n\\033[31mtemplate\\033[0m\\n' >&2; exit 3", ""),
        ("exit 1", ""),
        ("echo only printed", ""),
        ("ln -s ../stderr $1/note.txt", ""),
        ("", "[generator]\ncommand = ['no-such-program']"),
    ] {
        let suite = scripted(script, "").file("fixtures/a/fixture.toml", settings).file("expected/a/note.txt", "old");
        seen += &suite.run("update-golden").exits(2).stderr;
        assert_eq!(suite.files("expected").into_values().collect::<Vec<_>>(), ["old"]);
    }
    assert_snapshot!(seen);
}

#[test]
fn a_timeout_or_a_crash_is_not_the_refusal_that_a_fixture_expects() {
    for (script, status) in [("sleep 600", 2), ("kill -s KILL $$", 2), ("exit 1", 0)] {
        let suite = scripted(script, "timeout = '1s'\n");
        suite.write("fixtures/a/fixture.toml", "expect-error = '.'");
        suite.run("test").exits(status);
    }
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    let suite = scripted(&format!("{STRAGGLER}echo waiting >&2; wait"), "timeout = '2s'\n");
    suite.run("test").exits(2).says("timed out after 2s").says("waiting");
    wait_for_straggler_to_die(&suite);
}

#[test]
fn what_a_finished_command_left_running_is_ended() {
    let suite = scripted(&format!("{STRAGGLER}echo done > $1/note.txt"), "");
    suite.run("update-golden").exits(0);
    wait_for_straggler_to_die(&suite);
}

#[test]
fn a_command_and_what_it_started_do_not_outlive_a_killed_goldpath() {
    // The pause lets goldpath finish starting the command.
    let suite = scripted(&format!("sleep 1\n{STRAGGLER}wait"), "timeout = '10m'\n");
    let mut goldpath = suite.command("test").stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| suite.path("pid").exists());
    goldpath.kill().unwrap();
    goldpath.wait().unwrap();
    wait_for_straggler_to_die(&suite);
}

#[test]
fn an_interrupt_ends_the_command_and_removes_its_scratch() {
    for signal in ["INT", "TERM"] {
        let suite = scripted(&format!("echo partial > $1/note.txt\n{STRAGGLER}wait"), "timeout = '10m'\n");
        let mut goldpath = suite.command("update-golden").stdout(Stdio::null()).spawn().unwrap();
        wait_until(|| suite.path("pid").exists());
        suite.finish(&mut suite.program("sh", &format!("-c 'kill -{signal} {}'", goldpath.id()))).exits(0);
        assert_eq!(goldpath.wait().unwrap().code(), Some(130));
        wait_for_straggler_to_die(&suite);
        assert_eq!(fs::read_dir(suite.path("../tmp")).unwrap().count(), 0);
        assert!(!suite.path("expected").exists());
    }
}

/// A suite that validates, and a stand-in for `tofu` that objects to the word "wrong".
fn validating(terraform: &str) -> Sandbox {
    let suite = Sandbox::new()
        .file("goldpath.toml", format!("validate = 'tofu'\n{COPY}"))
        .file("fixtures/a/in/main.tf", terraform)
        .file("fixtures/not-terraform/in/note.txt", "wrong");
    let script = r#"echo "$@" >> "$HOME/calls"; touch .terraform.lock.hcl
        if [ $1 = validate ] && grep -q wrong *; then echo "Error: Unsupported argument" >&2; exit 1; fi"#;
    executable(&suite, "tools/bin/tofu", script);
    suite
}

fn run_with_tofu(suite: &Sandbox, arguments: &str) -> crate::support::Run {
    let path = format!("{}:{}", suite.path("tools/bin").display(), std::env::var("PATH").unwrap());
    suite.finish(suite.command(arguments).env("PATH", path))
}

#[test]
fn validate_runs_offline_on_a_copy_and_its_objection_is_not_blessed() {
    let suite = validating("locals { a = \"right\" }\n");
    run_with_tofu(&suite, "update-golden").exits(0);
    let calls = suite.read("../home/calls");
    let [init, "validate -no-color"] = calls.lines().collect::<Vec<_>>()[..] else { panic!("{calls}") };
    assert!(init.starts_with("init -backend=false -input=false -plugin-dir="), "{init}");

    let before = suite.files("expected/a");
    assert_eq!(before, suite.files("fixtures/a/in"));
    suite.replace("fixtures/a/in/main.tf", "right", "wrong");
    run_with_tofu(&suite, "update-golden").exits(1).says("`tofu validate` failed").says("Unsupported argument");
    assert_eq!(suite.files("expected/a"), before);
}

#[test]
fn validate_is_given_a_module_fixture_with_all_that_it_calls() {
    let call = "module \"m\" {\n source = \"../../shared\"\n count = 0\n}";
    let suite = Sandbox::new()
        .file("goldpath.toml", "validate = 'tofu'")
        .file("fixtures/a/main.tf", call)
        .file("shared/main.tf", "locals { a = \"right\" }");
    executable(&suite, "tools/bin/tofu", "[ $1 = init ] || grep -q right ../../shared/main.tf");
    run_with_tofu(&suite, "update-golden").exits(0);
    suite.replace("shared/main.tf", "right", "wrong");
    run_with_tofu(&suite, "test").exits(1).says("`tofu validate` failed");
    suite.replace("fixtures/a/main.tf", "../../shared", "acme/m/aws");
    run_with_tofu(&suite, "test").exits(2).says("cannot validate offline: module.m");
}

#[test]
fn validate_says_why_it_cannot_run() {
    let suite = validating("module \"vpc\" {\n  source = \"example/vpc/aws\"\n}\n");
    run_with_tofu(&suite, "test a").exits(2).says("cannot validate offline: module.vpc");
    assert!(!suite.path("../home/calls").exists());

    suite.write("fixtures/a/fixture.toml", "[generator]\ncommand = ['/bin/sh', '-c', 'echo > {out}/main.tf']");
    suite.finish(suite.command("test a").env("PATH", suite.path("empty"))).exits(2).says("needs tofu on PATH");
}

#[test]
fn a_command_may_neither_swap_its_folder_for_a_link_nor_print_for_ever() {
    scripted("rmdir $1; ln -s \"$PWD/fixtures\" $1", "").run("update-golden").exits(2).says("with a link");
    scripted("yes", "").run("update-golden").exits(2).says("printed more than the limit of 256 MiB");
}
