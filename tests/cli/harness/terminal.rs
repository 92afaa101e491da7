//! Help, colour, pipes and completions.

use insta::assert_snapshot;

use super::copying;
use crate::support::Sandbox;

#[test]
fn help_names_the_commands_and_the_exit_statuses() {
    assert_snapshot!(Sandbox::new().run("--help").exits(0));
    Sandbox::new().run("tset").exits(2).says("'test'");
}

#[test]
fn colour_is_for_terminals_or_on_request() {
    let suite = copying(&["a"]).file("fixtures/a/in/note.txt", "new\n");
    for (arguments, variables, coloured) in [
        ("test", &[][..], false),
        ("test", &["CLICOLOR_FORCE"], true),
        ("test", &["CLICOLOR_FORCE", "NO_COLOR"], false),
        ("test --color always", &["NO_COLOR"], true),
        ("test --color always --format json", &[], false),
    ] {
        let run = suite.finish(suite.command(arguments).envs(variables.iter().map(|name| (name, "1")))).exits(1);
        assert_eq!((run.stdout.contains('\x1b'), run.stderr.as_str()), (coloured, ""), "{arguments} {variables:?}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_verdict() {
    let suite = copying(&["a"]).file("fixtures/a/in/note.txt", "new\n");
    for (arguments, exit) in [("test", 1), ("test --list", 0), ("completions bash", 0), ("explain", 0), ("--help", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(suite.finish(suite.command(arguments).stdout(writer)).exits(exit).stderr, "");
    }
}

#[test]
fn completions_know_commands_flags_and_causes() {
    Sandbox::new().run("completions bash").exits(0).says("update-golden").says("--dry-run").says("address-family");
}

#[test]
fn explain_gives_the_meaning_an_example_and_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.run("explain no-route").exits(0).says("No route leads").says("Example.").says("Fix.");
    sandbox.run("explain").exits(0).says("deadlock");
    sandbox.run("explain no-rout").exits(2).says("similar value exists: 'no-route'");
}
