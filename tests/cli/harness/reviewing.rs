//! `goldpath review` and `goldpath test --watch`.

use std::fs::File;

use insta::assert_snapshot;

use super::{copying, without_dns};
use crate::support::{CLUSTER, Run, Sandbox};

fn review(suite: &Sandbox, arguments: &str, answers: &str) -> Run {
    suite.write("../answers", answers);
    suite.finish(suite.command(arguments).stdin(File::open(suite.path("../answers")).unwrap()))
}

/// All three share one change, and `c` has a second.
fn changed() -> Sandbox {
    let suite = copying(&["a", "b", "c"]);
    for name in ["a", "b", "c"] {
        suite.write(&format!("fixtures/{name}/in/note.txt"), "new\n");
    }
    suite.file("fixtures/c/in/extra.txt", "more\n")
}

fn notes(suite: &Sandbox) -> String {
    ["a", "b", "c"].map(|name| suite.read(&format!("expected/{name}/note.txt")).trim().to_owned()).join(" ")
}

#[test]
fn a_fixture_is_blessed_once_all_its_changes_are_accepted() {
    for (answers, code, blessed) in [
        ("a\na\n", 0, "new new new"),
        ("s\na\n", 1, "old old old"),
        ("v\na\nq\n", 1, "new new old"),
        ("", 1, "old old old"),
        ("x\na\n", 2, "old old old"),
    ] {
        let suite = changed();
        review(&suite, "review", answers).exits(code);
        assert_eq!(notes(&suite), blessed, "{answers:?}");
    }
    let suite = changed();
    assert_snapshot!(review(&suite, "review", "a\ns\n").exits(1));
    review(&suite, "review a b", "").exits(0).says("no changes to review");
}

#[test]
fn a_fault_is_never_blessed() {
    let suite = Sandbox::new().fixture("a", CLUSTER).fixture("b", CLUSTER);
    suite.run("update-golden").exits(0);
    let before = suite.files("expected/b");
    let bump = |spec: &str| spec.replace("t3.medium", "t3.large");
    let suite = suite.fixture("a", &bump(CLUSTER)).fixture("b", &bump(&without_dns()));
    review(&suite, "review", &"a\n".repeat(9)).exits(1).says("1 held back by a fault: b").says("unresolvable-name");
    assert_eq!(suite.files("expected/b"), before);
    suite.run("test a").exits(0);
}

#[test]
fn what_a_change_does_to_flows_is_no_question_of_its_own() {
    let suite = Sandbox::new().fixture("a", CLUSTER).fixture("b", CLUSTER);
    suite.run("update-golden").exits(0);
    for path in suite.files("expected").into_keys().filter(|path| path.contains("nodeupconfig")) {
        suite.replace(&format!("expected/{path}"), "logLevel: info", "logLevel: warn");
    }
    review(&suite, "review", "a\n").exits(0).says("[1/1]").says("opens");
}

#[test]
fn a_new_fixture_is_asked_about_and_an_orphan_only_with_prune() {
    let suite = copying(&["a"]).file("fixtures/fresh/in/note.txt", "").file("expected/gone/note.txt", "");
    review(&suite, "review", "a\na\n").exits(1).says("fresh is new");
    assert!(suite.path("expected/fresh").exists() && suite.path("expected/gone").exists());
    review(&suite, "review --prune", "a\n").exits(0);
    assert!(!suite.path("expected/gone").exists());
}

#[cfg(feature = "cli")]
#[test]
fn watch_runs_again_what_a_saved_file_affects() {
    struct Running(std::process::Child);
    impl Drop for Running {
        fn drop(&mut self) {
            drop((self.0.kill(), self.0.wait()));
        }
    }
    let suite = Sandbox::new().fixture("base", CLUSTER).fixture("other", CLUSTER);
    suite.write("fixtures/child/fixture.toml", "extends = 'base'\n");
    suite.run("update-golden").exits(0);
    let log = File::create(suite.path("../log")).unwrap();
    let _watch = Running(suite.command("test --watch").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
    let wait_for = |text: &str| {
        let is_done = |log: String| log.split_once(text).is_some_and(|(_, rest)| rest.ends_with("ends it\n"));
        super::wait_until(|| is_done(suite.read("../log")));
    };
    wait_for("3 fixtures: 3 passed");
    suite.replace("fixtures/base/cluster.yaml", "t3.medium", "t3.large");
    wait_for("2 fixtures: 2 failed");
    suite.write("goldpath.toml", "strict = maybe");
    wait_for("invalid TOML");
    suite.write("goldpath.toml", "ignore = ['**/instance_type']");
    wait_for("goldpath.toml changed\n");
    suite.write("fixtures/added/fixture.toml", "extends = 'other'\n");
    wait_for("added: there is no expected directory yet");
}
