//! What an update must not delete, must not store, and must not pass.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::{COPY, copying, git, scripted};
use crate::support::{CLUSTER, Sandbox};

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nbm90IGEgcmVhbCBrZXkgYXQgYWxs\n-----END PRIVATE KEY-----\n";

fn committed(suite: Sandbox) -> Sandbox {
    for command in ["init -q", "add .", "commit -qm goldens"] {
        git(&suite, command);
    }
    suite
}

#[test]
fn a_file_that_git_ignores_is_no_part_of_the_golden() {
    let suite = committed(copying(&["a"]).file(".gitignore", "*.tfstate\n"));
    suite.write("expected/a/terraform.tfstate", "{}");
    suite.run("test").exits(0);
    suite.write("fixtures/a/in/note.txt", "new\n");
    suite.run("update-golden").exits(0);
    assert_eq!(Vec::from_iter(suite.files("expected/a").into_values()), ["new\n", "{}"]);
}

#[test]
fn a_file_that_git_ignores_is_neither_masked_nor_then_deleted() {
    let suite = copying(&["a"]).file("goldpath.toml", format!("redact = ['build-\\d+']\n{COPY}"));
    let suite = committed(suite.file(".gitignore", "*.tfstate\n"));
    suite.write("expected/a/terraform.tfstate", "build-7");
    for note in ["new\n", "newer\n"] {
        suite.write("fixtures/a/in/note.txt", note);
        suite.run("update-golden").exits(0);
        assert_eq!(suite.read("expected/a/terraform.tfstate"), "build-7");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_of_which_no_copy_can_be_kept_stops_a_prune() {
    use std::os::unix::ffi::OsStrExt;

    let suite = copying(&["a", "b"]);
    let file = suite.path("expected/a").join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt"));
    fs::write(&file, "mine").unwrap();
    fs::remove_dir_all(suite.path("fixtures/a")).unwrap();
    suite.run("update-golden --prune").exits(1).says("git could not bring back");
    assert_eq!(fs::read_to_string(file).unwrap(), "mine");
}

#[test]
fn a_file_that_git_could_not_bring_back_stops_an_update() {
    for (suite, file) in [(committed(copying(&["a", "b"])), "notes.md"), (copying(&["a", "b"]), "prod.tfstate.backup")]
    {
        let suite = suite.file(&format!("expected/a/{file}"), "mine");
        suite.run("update-golden").exits(1).says(&format!("expected/a holds {file}, which git could not bring back"));
        fs::remove_dir_all(suite.path("fixtures/a")).unwrap();
        suite.run("update-golden --prune").exits(1).says("git could not bring back");
        assert_eq!(suite.read(&format!("expected/a/{file}")), "mine");
    }
}

#[test]
fn an_edit_that_git_does_not_have_stops_an_update() {
    let edited = committed(copying(&["a"]).file("expected/a/notes.txt", "first\n"));
    let announced = committed(copying(&["a"])).file("expected/a/notes.txt", "first\n");
    git(&announced, "add -N expected");
    let written = committed(copying(&["a"])).file("fixtures/a/in/notes.txt", "first\n");
    written.run("update-golden").exits(0);
    fs::remove_file(written.path("fixtures/a/in/notes.txt")).unwrap();
    for suite in [edited, announced, written] {
        suite.write("expected/a/notes.txt", "first\nmine\n");
        suite.run("update-golden").exits(1).says("expected/a holds notes.txt, which git could not bring back");
        git(&suite, "add expected");
        suite.run("update-golden").exits(0);
        assert!(!suite.path("expected/a/notes.txt").exists() && !suite.path(".goldpath").exists());
    }
}

#[test]
fn outside_git_a_copy_is_kept_of_what_is_deleted() {
    let suite = copying(&["a"]).file("expected/a/notes.txt", "mine");
    suite.run("update-golden").exits(0).says("git has no copy of notes.txt, so one is kept in .goldpath/kept/1");
    suite.write("expected/orphan/notes.txt", "mine too");
    suite.run("update-golden --prune").exits(0);
    assert_eq!(suite.read(".goldpath/kept/1/expected/a/notes.txt"), "mine");
    assert_eq!(suite.read(".goldpath/kept/2/expected/orphan/notes.txt"), "mine too");
    suite.run("test").exits(0);
}

#[test]
fn what_an_earlier_update_added_may_go_before_it_is_committed() {
    let suite = committed(copying(&["a"])).file("fixtures/a/in/trial.txt", "");
    suite.run("update-golden").exits(0);
    fs::remove_file(suite.path("fixtures/a/in/trial.txt")).unwrap();
    suite.run("test").exits(1);
    suite.run("update-golden").exits(0);
    assert_eq!(Vec::from_iter(suite.files("expected/a").into_keys()), ["note.txt"]);
}

#[test]
fn a_renamed_fixture_keeps_its_old_golden_until_it_has_a_new_one() {
    let suite = copying(&["old"]);
    fs::rename(suite.path("fixtures/old"), suite.path("fixtures/new")).unwrap();
    suite.write("fixtures/new/fixture.toml", "typo = [");
    suite.run("update-golden --prune").exits(2).says("it may be the golden of new under an earlier name");
    assert_eq!(Vec::from_iter(suite.files("expected").into_keys()), ["old/note.txt"]);
    suite.write("fixtures/new/fixture.toml", "");
    suite.run("update-golden --prune").exits(0);
    assert_eq!(Vec::from_iter(suite.files("expected").into_keys()), ["new/note.txt"]);
}

#[test]
fn a_waiting_review_does_not_overwrite_a_newer_golden() {
    let suite = copying(&["a"]).file("fixtures/a/in/note.txt", "shown\n");
    let mut review = suite.command("review").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut question = BufReader::new(review.stdout.take().unwrap());
    question.skip_until(b'?').unwrap();
    suite.write("expected/a/note.txt", "newer\n");
    review.stdin.take().unwrap().write_all(b"a\n").unwrap();
    assert!(std::io::read_to_string(question).unwrap().contains("has changed since it was compared"));
    assert_eq!(review.wait().unwrap().code(), Some(1));
    assert_eq!(suite.read("expected/a/note.txt"), "newer\n");
}

#[test]
fn generate_keeps_data_files_that_it_did_not_write() {
    let folder = Sandbox::new().file("cluster.yaml", CLUSTER);
    folder.run("generate cluster.yaml --out live").exits(0);
    fs::rename(folder.path("live/kubernetes.tf"), folder.path("live/main.tf")).unwrap();
    let data = format!("live/data/{}", folder.files("live/data").into_keys().next().unwrap());
    folder.write(&data, "real");
    folder.run("generate cluster.yaml --out live").exits(2).says(&format!("{data} was not written by goldpath"));
    assert_eq!(folder.read(&data), "real");
}

#[test]
fn a_credential_is_not_stored_until_the_user_says_what_it_is() {
    for (setting, is_stored) in [("ignore = ['ca.key']", false), ("test-data = ['*.key']", true)] {
        let suite = copying(&["a"]).file("fixtures/a/in/ca.key", KEY);
        suite.run("update-golden").exits(1).says("an update would store a private key in expected/a/ca.key:1");
        assert!(!suite.path("expected/a/ca.key").exists());
        suite.write("goldpath.toml", format!("{setting}\n{COPY}"));
        suite.run("update-golden").exits(0);
        assert_eq!(suite.path("expected/a/ca.key").exists(), is_stored);
    }
}

#[test]
fn a_credential_that_the_golden_holds_already_stops_nothing() {
    let suite = copying(&["a"]).file("expected/a/ca.key", KEY).file("fixtures/a/in/ca.key", format!("# new\n{KEY}"));
    suite.run("update-golden").exits(0);
}

#[test]
fn a_script_that_gains_crlf_has_changed() {
    let (lf, crlf) = ("#!/bin/sh\ntrue\n", "#!/bin/sh\r\ntrue\r\n");
    copying(&["a"]).file("expected/a/run", lf).file("fixtures/a/in/run", crlf).run("test").exits(1).says("CRLF");
    copying(&["a"]).file("expected/a/run", crlf).file("fixtures/a/in/run", lf).run("test").exits(0);
}

#[test]
fn names_that_differ_only_in_case_are_refused() {
    let suite = copying(&["a"]);
    // Where case does not count, there is no second name to give.
    if !suite.path("fixtures/A").exists() {
        suite.run("new A --from a").exits(2).says("the names `A` and `a` differ only in case");
        suite.file("fixtures/a/in/NOTE.txt", "").run("update-golden").exits(1).says("both NOTE.txt and note.txt");
    }
}

#[test]
fn fixed_text_that_starts_as_the_checkouts_path_does_is_kept() {
    let suite = scripted("{ cat fixed.txt; echo $PWD/fixtures; } > $1/paths", "");
    let fixed = format!("{}\n", suite.path("data").display());
    suite.write("fixed.txt", &fixed);
    suite.run("update-golden").exits(0);
    assert_eq!(suite.read("expected/a/paths"), fixed + "/GOLDPATH_ROOT/fixtures\n");
    suite.run("test").exits(0);
}

#[test]
fn empty_standard_input_is_no_pass() {
    Sandbox::new().run("check -").exits(2).says("standard input is empty");
}
