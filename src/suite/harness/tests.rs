//! The harness, driven as cargo drives it.

use std::fs;

use tempfile::TempDir;

use super::*;
use crate::tree::write::merge_into;

const CLUSTER: &str = include_str!("../starter/cluster.yaml");

fn suite(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    merge_into(root.path(), &files.iter().copied().collect()).unwrap();
    root
}

/// The tests' verdicts on one line, and all that was printed.
fn run(harness: Harness, update: &str) -> (String, String) {
    run_some(harness, update, &[])
}

fn run_some(harness: Harness, update: &str, words: &[&str]) -> (String, String) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let fixed = ["golden", "--test-threads=1", "--color=never", "--logfile", log.path().to_str().unwrap()];
    let (arguments, filters) = parse(fixed.iter().chain(words));
    let conclusion = harness.run_with(&arguments, &filters, update);
    let log = fs::read_to_string(log.path()).unwrap();
    let tests = log.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
    let verdicts = tests.map(|(name, verdict)| format!("{} {verdict}", name.trim())).collect::<Vec<_>>().join(", ");
    assert_eq!(conclusion.has_failed(), verdicts.contains("FAILED"));
    (verdicts, log)
}

fn copying(root: &TempDir) -> Harness {
    Harness::new(root).generator(|fixture, out| Ok(fs::copy(fixture.join("in.txt"), out.join("out.txt")).map(drop)?))
}

#[test]
fn each_fixture_and_orphan_is_a_test_that_an_update_mends() {
    let root = suite(&[
        ("fixtures/changed/in.txt", "new"),
        ("expected/changed/out.txt", "old"),
        ("expected/orphan/out.txt", "old"),
        ("fixtures/same/in.txt", "same"),
        ("expected/same/out.txt", "same"),
    ]);
    let (verdicts, log) = run(copying(&root), "");
    assert_eq!(verdicts, "changed FAILED, orphan FAILED, same ok");
    assert!(log.contains("UPDATE_GOLDEN=1 cargo test --test goldpath -- --exact changed"), "{log}");
    assert!(log.contains("UPDATE_GOLDEN=prune"), "{log}");
    assert_eq!(run(copying(&root), "1").0, "changed ok, orphan ok, same ok");
    assert_eq!(run(copying(&root), "0").0, "changed ok, orphan FAILED, same ok");
    assert_eq!(run(copying(&root), "prune").0, "changed ok, orphan ok, same ok");
    assert_eq!(run(copying(&root), "").0, "changed ok, same ok");
}

#[test]
fn tests_are_chosen_as_under_the_standard_harness() {
    let root = suite(&[("fixtures/a/in.txt", ""), ("fixtures/ab/in.txt", ""), ("fixtures/c/in.txt", "")]);
    for (words, verdicts) in [
        (&["a"][..], "a ok, ab ok"),
        (&["--exact", "a", "c", "--no-capture"], "a ok, c ok"),
        (&["--skip", "a"], "c ok"),
        (&["another::test", "and::more"], ""),
    ] {
        assert_eq!(run_some(copying(&root), "1", words).0, verdicts);
    }
}

#[test]
fn a_fault_fails_even_when_expected_matches_and_even_in_an_update() {
    let accept = "[[accept]]\ncause = 'unresolvable-name'\nreason = 'no addresses yet'\n";
    let without_dns = CLUSTER.replace("dns:\n      type: Public", "dns:\n      type: None");
    let root = suite(&[("fixtures/a/cluster.yaml", &without_dns), ("goldpath.toml", accept)]);
    assert_eq!(run(Harness::new(&root), "1").0, "a ok");
    assert_eq!(run(Harness::new(&root), "").0, "a ok, goldpath.toml ok");

    fs::write(root.path().join("goldpath.toml"), accept.replace("unresolvable-name", "race")).unwrap();
    let (verdicts, log) = run(Harness::new(&root), "");
    assert_eq!(verdicts, "a FAILED, goldpath.toml FAILED");
    assert!(log.contains("error[unresolvable-name]") && log.contains("matches no flow"), "{log}");
    assert_eq!(run(Harness::new(&root), "1").0, "a FAILED");
}

#[test]
fn each_combination_is_a_test_and_so_are_the_accepts_that_they_share() {
    let matrix = "golden = false\n[matrix.dns.public]\n[matrix.dns.none]\n'spec.topology.dns.type' = 'None'\n\
                  [[accept]]\ncase = '*-none'\ncause = 'unresolvable-name'\nreason = 'no addresses yet'\n";
    let root = suite(&[("fixtures/m/cluster.yaml", CLUSTER), ("fixtures/m/fixture.toml", matrix)]);
    assert_eq!(run(Harness::new(&root), "").0, "m-none ok, m-public ok, m/fixture.toml ok");
    fs::write(root.path().join("fixtures/m/fixture.toml"), matrix.replace("*-none", "*-public")).unwrap();
    assert_eq!(run(Harness::new(&root), "").0, "m-none FAILED, m-public ok, m/fixture.toml FAILED");
}

#[cfg(unix)]
#[test]
fn a_command_generates_unless_the_fixture_names_its_own() {
    let own = "[generator]\ncommand = ['sh', '-c', 'echo own > {out}/by']\n";
    let root = suite(&[
        ("fixtures/a/in.txt", ""),
        ("expected/a/by", "harness"),
        ("fixtures/b/fixture.toml", own),
        ("expected/b/by", "own"),
    ]);
    assert_eq!(run(Harness::new(&root).command(["sh", "-c", "echo harness > {out}/by"]), "").0, "a ok, b ok");
}

#[test]
fn trouble_is_a_failing_test_that_says_what_it_is() {
    let root = suite(&[("fixtures/a/other.txt", "")]);
    for (harness, update, verdicts, said) in [
        (copying(&root), "", "a FAILED", "the generator failed"),
        (copying(&root), "yes please", "goldpath.toml FAILED", "UPDATE_GOLDEN is `yes please`"),
        (Harness::new(root.path().join("elsewhere")), "", "goldpath.toml FAILED", "cannot read"),
    ] {
        let result = run(harness, update);
        assert!(result.0 == verdicts && result.1.contains(said), "{}", result.1);
    }
}

#[test]
fn a_shared_accept_is_held_against_a_modules_evaluation() {
    let accept = "[[accept]]\ncause = 'unknown'\nreason = 'not on AWS'\n";
    let root = suite(&[("fixtures/a/main.tf", "resource \"vultr_instance\" \"a\" {}\n"), ("goldpath.toml", accept)]);
    assert_eq!(run(Harness::new(&root), "1").0, "a ok");
    assert_eq!(run(Harness::new(&root), "").0, "a ok, goldpath.toml ok");
}
