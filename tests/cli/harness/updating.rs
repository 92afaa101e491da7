//! `goldpath update-golden`, judged by what it does to the files.

use std::fs;
use std::os::unix::fs::MetadataExt;

use insta::assert_snapshot;

use super::{ACCEPT, COPY, copying, without_dns};
use crate::support::{CLUSTER, Sandbox};

fn outdated() -> Sandbox {
    copying(&["a", "b", "same"])
        .file("fixtures/a/in/note.txt", "new\n")
        .file("fixtures/b/in/note.txt", "new\n")
        .file("fixtures/a/in/sub/added.txt", "added\n")
        .file("expected/b/old/gone.txt", "gone\n")
        .file("fixtures/first/in/note.txt", "first\n")
        .file("expected/orphan/note.txt", "old\n")
        .file("expected/README.md", "not an expected directory\n")
}

#[test]
fn files_are_added_rewritten_and_deleted_once() {
    let suite = outdated();
    assert_snapshot!(suite.run("update-golden").exits(0));
    for name in ["a", "b", "first", "same"] {
        assert_eq!(suite.files(&format!("expected/{name}")), suite.files(&format!("fixtures/{name}/in")));
    }
    assert!(!suite.path("expected/b/old").exists());

    let identity = || fs::metadata(suite.path("expected/a")).map(|it| (it.ino(), it.mtime_nsec())).unwrap();
    let before = (suite.files(""), identity());
    suite.run("update-golden").exits(0);
    assert_eq!((suite.files(""), identity()), before);
}

#[test]
fn a_dry_run_writes_nothing() {
    let suite = outdated();
    let before = suite.files("");
    assert_snapshot!(suite.run("update-golden --dry-run --prune").exits(0));
    assert_eq!(suite.files(""), before);
}

#[test]
fn only_prune_removes_an_orphan() {
    let suite = outdated();
    suite.run("update-golden").exits(0).says("--prune");
    suite.run("update-golden --prune a").exits(0);
    suite.run("test").exits(1);
    suite.run("update-golden --prune").exits(0);
    suite.run("test").exits(0);
    assert!(!suite.path("expected/orphan").exists() && suite.path("expected/README.md").exists());
}

#[test]
fn a_whole_name_updates_no_other_fixture() {
    let suite = copying(&["a", "ab"]).file("fixtures/a/in/note.txt", "new\n").file("fixtures/ab/in/note.txt", "new\n");
    suite.run("update-golden a").exits(0);
    assert_eq!([suite.read("expected/a/note.txt"), suite.read("expected/ab/note.txt")], ["new\n", "old\n"]);
}

#[test]
fn a_fault_is_not_blessed_until_it_is_accepted() {
    let suite = Sandbox::new().fixture("broken", CLUSTER);
    suite.run("update-golden").exits(0);
    let before = suite.files("expected/broken");

    let suite = suite.fixture("broken", &without_dns()).fixture("fine", CLUSTER);
    suite.run("update-golden").exits(1).says("unresolvable-name");
    assert_eq!([suite.files("expected/broken"), suite.files("expected/fine")], [before.clone(), before.clone()]);

    suite.write("fixtures/broken/fixture.toml", ACCEPT);
    suite.run("update-golden").exits(0);
    assert_ne!(suite.files("expected/broken"), before);
}

#[test]
fn a_bad_spec_leaves_expected_as_it_was() {
    let suite = Sandbox::new().fixture("a", CLUSTER);
    suite.run("update-golden").exits(0);
    let before = suite.files("expected");
    suite.replace("fixtures/a/cluster.yaml", "networkCIDR", "networkCIRD");
    let run = suite.run("update-golden").exits(2);
    assert!(run.stderr.contains("fixtures/a/cluster.yaml:18") && run.stderr.contains("networkCIDR"), "{run}");
    assert_eq!(suite.files("expected"), before);
}

#[test]
fn masks_hold_through_an_update() {
    let suite = copying(&["a"])
        .file("goldpath.toml", format!("ignore = ['*.log']\nredact = ['build-\\d+']\n{COPY}"))
        .file("fixtures/a/in/note.txt", "new build-1\n")
        .file("fixtures/a/in/run.log", "1");
    suite.run("update-golden").exits(0);
    assert!(!suite.read("expected/a/note.txt").contains("build-1"));

    let suite = suite.file("fixtures/a/in/note.txt", "new build-2\n").file("fixtures/a/in/run.log", "2");
    suite.run("test").exits(0);
    suite.write("fixtures/a/in/note.txt", "newer build-2\n");
    suite.run("test").exits(1);
}
