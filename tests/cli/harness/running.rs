//! `goldpath test`: what fails, and how fixtures are found and chosen.

use insta::assert_snapshot;

use super::{ACCEPT, copying, without_dns};
use crate::support::{CLUSTER, Sandbox};

#[test]
fn every_kind_of_difference_fails_and_nothing_is_written() {
    let suite = copying(&["changed", "extra", "missing", "same"])
        .file("fixtures/changed/in/note.txt", "new\n")
        .file("fixtures/extra/in/.hidden", "extra\n")
        .file("expected/missing/sub/gone.txt", "gone\n")
        .file("fixtures/new/in/note.txt", "new\n")
        .file("expected/orphan/note.txt", "old\n");
    let before = suite.files("..");
    assert_snapshot!(suite.run("test").exits(1));
    for name in ["changed", "extra", "missing", "new", "orphan"] {
        suite.run(&format!("test {name}")).exits(1);
    }
    suite.run("test same").exits(0);
    assert_eq!(suite.files(".."), before);
}

#[test]
fn line_ends_and_the_last_newline_are_forgiven() {
    let suite = copying(&["a"]).file("fixtures/a/in/note.txt", "one\ntwo\n").file("expected/a/note.txt", "one\r\ntwo");
    suite.run("test").exits(0);
    suite.run("update-golden").exits(0);
    assert_eq!(suite.read("expected/a/note.txt"), "one\r\ntwo");
}

#[test]
fn a_fault_fails_although_expected_matches() {
    let suite = Sandbox::new().fixture("a", &without_dns());
    suite.run("generate fixtures/a/cluster.yaml --out expected/a").exits(0);
    suite.run("test").exits(1).says("error[unresolvable-name]").says("fixtures/a/facts.yaml");
    suite.write("fixtures/a/fixture.toml", ACCEPT);
    suite.run("test").exits(0);
}

#[test]
fn a_change_is_shown_with_the_flows_that_it_opens() {
    let suite = Sandbox::new().fixture("a", CLUSTER);
    suite.run("update-golden").exits(0);
    suite.replace(
        "expected/a/kubernetes.tf",
        "destination_cidr_block = \"0.0.0.0/0\"",
        "destination_cidr_block = \"192.0.2.0/24\"",
    );
    suite.run("test").exits(1).says("aws_route.").says("opens");
}

#[test]
fn one_broken_fixture_hides_no_other() {
    let suite = copying(&["bad-config", "bad-facts", "changed", "same"])
        .file("fixtures/bad-config/fixture.toml", "strict = yes\n")
        .file("fixtures/bad-facts/facts.yaml", "aws: [\n")
        .file("fixtures/changed/in/note.txt", "new\n")
        .file("fixtures/no-spec/fixture.toml", "generator.builtin = true\n");
    assert_snapshot!(suite.run("test").exits(2));
}

#[test]
fn filters_choose_fixtures_and_each_must_match() {
    let suite = copying(&["ha", "ha-ipv6", "ipv6-only"]).file("fixtures/.hidden/x", "").file("fixtures/README.md", "");
    assert_eq!(suite.run("test --list").exits(0).stdout, "ha\nha-ipv6\nipv6-only\n");
    assert_eq!(suite.run("test --list only ha").exits(0).stdout, "ha\nipv6-only\n");
    assert_snapshot!(suite.run("test ha ha-ipv5").exits(2));
}

#[test]
fn the_suite_is_found_from_below_or_named() {
    let suite = copying(&["a"]).file("src/fixtures/unrelated/data.json", "{}").file("fixtures/a/in/note.txt", "new\n");
    suite.finish(suite.command("test").current_dir(suite.path("src"))).exits(1);
    let from_outside = |arguments| suite.finish(suite.command(arguments).current_dir(suite.path("../home")));
    from_outside("test").exits(2).says("goldpath init");
    from_outside("test --suite ../work").exits(1).says("goldpath update-golden --suite ../work");
    from_outside("update-golden --suite ../work").exits(0);
    assert_eq!(suite.read("expected/a/note.txt"), "new\n");
}

#[test]
fn a_suite_with_no_fixture_is_an_error() {
    let suite = Sandbox::new().file("goldpath.toml", "").file("expected/a/note.txt", "kept");
    suite.run("test").exits(2).says("there is no fixture");
    suite.run("update-golden --prune").exits(2);
    assert_eq!(suite.read("expected/a/note.txt"), "kept");
}

#[test]
fn the_report_does_not_depend_on_the_number_of_jobs() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let suite = copying(&names);
    names.iter().for_each(|name| suite.write(&format!("fixtures/{name}/in/note.txt"), name));
    assert_eq!(suite.run("test --jobs 1").exits(1), suite.run("test --jobs 6"));
    suite.run("test --jobs 0").exits(2);
}

#[test]
fn after_a_filtered_run_the_update_command_takes_no_other_fixture() {
    let names = ["a1", "a2", "a3", "a4", "b"];
    let suite = copying(&names);
    names.iter().for_each(|name| suite.write(&format!("fixtures/{name}/in/note.txt"), "new\n"));
    suite.run("test a").exits(1).says("goldpath update-golden a1 a2 a3 a4\n");
    suite.run("test").exits(1).says("goldpath update-golden\n");
}

#[test]
fn a_pipe_or_a_broken_link_is_that_fixtures_error() {
    let suite = copying(&["fine", "linked", "piped"]);
    std::fs::remove_dir_all(suite.path("fixtures/linked")).unwrap();
    std::os::unix::fs::symlink("nowhere", suite.path("fixtures/linked")).unwrap();
    suite.finish(&mut suite.program("mkfifo", "fixtures/piped/facts.yaml")).exits(0);
    let run = suite.run("update-golden --prune").exits(2).says("1 unchanged, 2 could not be run");
    run.says("fixtures/linked is a link that leads nowhere").says("facts.yaml is not an ordinary file");
    assert_eq!(suite.read("expected/linked/note.txt"), "old\n");
    suite.run("test --suite nope").exits(2).says("cannot read nope");
}
