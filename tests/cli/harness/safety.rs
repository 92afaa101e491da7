//! Nothing is lost on a bad day, and nothing is written where it should not be.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::{copying, scripted, wait_until};
use crate::support::{CLUSTER, Sandbox};

const FILES: usize = 60;

/// Its generator writes many files, each holding the value of `VERSION`.
fn versioned() -> Sandbox {
    let script = format!("i=0; while [ $i -lt {FILES} ]; do echo $VERSION > $1/$i.txt; i=$((i + 1)); done");
    let suite = scripted(&script, "pass-env = ['VERSION']\n");
    suite.finish(suite.command("update-golden").env("VERSION", "first")).exits(0);
    suite
}

#[track_caller]
fn assert_whole(suite: &Sandbox) {
    let mut contents: Vec<String> = suite.files("expected/a").into_values().collect();
    assert_eq!(contents.len(), FILES);
    contents.dedup();
    assert_eq!(contents.len(), 1, "{contents:?}");
}

fn names_in(suite: &Sandbox, folder: &str) -> Vec<String> {
    let listing = fs::read_dir(suite.path(folder)).into_iter().flatten().flatten();
    listing.map(|entry| entry.file_name().into_string().unwrap()).collect()
}

#[test]
fn a_killed_update_leaves_old_or_new_and_the_next_cleans_up() {
    let suite = versioned();
    for staged in (0..=FILES).step_by(10) {
        let version = staged.to_string();
        let mut update = suite.command("update-golden").env("VERSION", &version).stdout(Stdio::null()).spawn().unwrap();
        let progress = || fs::read_dir(suite.path("expected/.goldpath-staged")).map(Iterator::count);
        wait_until(|| progress().is_ok_and(|files| files >= staged) || update.try_wait().unwrap().is_some());
        update.kill().unwrap();
        update.wait().unwrap();
        assert_whole(&suite);

        suite.finish(suite.command("update-golden").env("VERSION", &version)).exits(0);
        assert_eq!(names_in(&suite, "expected"), ["a"]);
        assert_eq!(suite.read("expected/a/0.txt").trim(), version);
    }
}

#[test]
fn what_a_killed_update_left_is_no_orphan_and_goes_even_if_nothing_changed() {
    let suite = copying(&["a"]).file("expected/.goldpath-staged/note.txt", "ne");
    suite.run("test").exits(0);
    suite.run("update-golden").exits(0);
    assert_eq!(names_in(&suite, "expected"), ["a"]);
}

#[test]
fn updates_at_once_take_turns() {
    let suite = versioned();
    let start = |version| suite.command("update-golden").env("VERSION", version).stdout(Stdio::null()).spawn().unwrap();
    for mut update in ["one", "two", "three", "four"].map(start) {
        assert!(update.wait().unwrap().success());
    }
    assert_whole(&suite);
    assert_eq!(names_in(&suite, "expected"), ["a"]);
}

/// A limit on file size fails a write part of the way through, as a full disk does.
#[test]
fn a_write_that_fails_leaves_the_old_directory() {
    let suite = Sandbox::new().fixture("a", CLUSTER).file("expected/a/kubernetes.tf", "# old\n");
    let mut cramped = suite.program("sh", r#"-c 'trap "" XFSZ; ulimit -f 16; exec "$0" update-golden'"#);
    suite.finish(cramped.arg(env!("CARGO_BIN_EXE_goldpath"))).exits(2).says("cannot write expected/a/");
    assert_eq!(suite.files("expected").into_values().collect::<Vec<_>>(), ["# old\n"]);
    assert_eq!(names_in(&suite, "expected"), ["a"]);
}

#[test]
fn an_update_follows_no_link() {
    for (link, exit) in [
        ("expected", 2),
        ("expected/a", 2),
        ("expected/a/sub", 2),
        ("expected/orphan", 0),
        ("expected/.goldpath-staged", 0),
        ("expected/.goldpath-aside", 0),
    ] {
        let suite = copying(&["a"]).file("fixtures/a/in/sub/x", "new").file("outside/precious/file", "kept");
        let _ = fs::remove_dir_all(suite.path(link));
        symlink(suite.path("outside"), suite.path(link)).unwrap();
        let before = suite.files("outside");
        suite.run("update-golden --prune").exits(exit);
        assert_eq!(suite.files("outside"), before, "{link}");
    }
}

#[test]
fn generate_deletes_nothing_and_follows_no_link() {
    let suite =
        Sandbox::new().file("cluster.yaml", CLUSTER).file("out/backend.tf", "mine").file("out/data/old", "mine");
    suite.run("generate cluster.yaml --out out").exits(0).says("also holds data/old");
    assert_eq!([suite.read("out/backend.tf"), suite.read("out/data/old")], ["mine", "mine"]);

    suite.write("outside/file", "kept");
    for (link, target) in [("data", "outside"), ("kubernetes.tf", "outside/file")] {
        let out = format!("linked-{link}");
        fs::create_dir(suite.path(&out)).unwrap();
        symlink(suite.path(target), suite.path(&out).join(link)).unwrap();
        suite.run(&format!("generate cluster.yaml --out {out}")).exits(2).says("refusing to write through the link");
        assert_eq!(suite.files("outside").into_values().collect::<Vec<_>>(), ["kept"]);
    }
}

#[test]
fn no_name_leads_a_write_outside() {
    let climbing = CLUSTER.replace("name: nodes", "name: ../../../../../escaped");
    let suite = copying(&["a"]).file("cluster.yaml", climbing);
    let before = suite.files("..");
    for arguments in [
        "generate cluster.yaml --out deep/out",
        "new ../escaped",
        "new .hidden",
        "new b --from ../../home",
        "new b --from a --set ../../cluster.yaml:kind=Other",
    ] {
        suite.run(arguments).exits(2);
        assert_eq!(suite.files(".."), before, "{arguments}");
    }
}
