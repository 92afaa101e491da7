//! `goldpath.toml` and `fixture.toml`.

use insta::assert_snapshot;

use super::{ACCEPT, COPY, copying, without_dns};
use crate::support::{CLUSTER, Sandbox};

#[test]
fn a_mistake_is_refused_at_its_place() {
    let suite = copying(&["a"]);
    let mut seen = String::new();
    for config in [
        "# defaults\nstirct = true",
        "strict = \"yes\"",
        "strict = true\nstrict = false",
        "validate = 'tofo'",
        "compare = 'loose'",
        "redact = ['built (']",
        r#"redact = ["\d+"]"#,
        "[generator]\ncommand = 'sh render.sh {out}'",
        "[generator]\ncommand = []",
        "[generator]\ntimeout = 60",
        "[generator]\nstdout = '../out.yaml'",
        "[generator]\ncommand = ['true']\nstrict = true",
        "[[accept]]\ncause = 'no-rout'\nreason = 'known'",
        "[[accept]]\ncause = 'no-route'",
        "[[flow]]\nfrom = 'a'\nto = 'b'\nport = 70_000",
    ] {
        suite.write("goldpath.toml", config);
        seen += &suite.run("test").exits(2).stderr;
    }
    assert_snapshot!(seen);
}

#[test]
fn it_reads_alike_however_it_was_saved() {
    let windows = format!("\u{feff}# é\n{COPY}").replace('\n', "\r\n");
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &utf16] {
        copying(&["a"]).file("goldpath.toml", bytes).run("test").exits(0);
    }
}

#[test]
fn a_fixture_overrides_the_suite_and_the_flag_overrides_both() {
    let suite = copying(&["inherits", "overrides"])
        .file("goldpath.toml", format!("strict = true\n{COPY}"))
        .file("fixtures/overrides/fixture.toml", "strict = false\ngenerator.timeout = '5m'\n");
    suite.run("test inherits").exits(1);
    suite.run("test overrides").exits(0).says("traced");
    suite.run("test overrides --strict").exits(1);
}

#[test]
fn an_accept_must_match_in_its_fixture_or_somewhere_in_its_suite() {
    let suite = Sandbox::new().fixture("faulty", &without_dns()).fixture("fine", CLUSTER).file("goldpath.toml", ACCEPT);
    suite.run("update-golden").exits(0);
    suite.run("test").exits(0);
    suite.run("test fine").exits(0);

    suite.write("goldpath.toml", format!("{ACCEPT}[[accept]]\ncause = 'race'\nreason = 'long gone'\n"));
    suite.run("test").exits(1).says("goldpath.toml:4").says("matches no flow");

    suite.write("fixtures/fine/fixture.toml", ACCEPT);
    suite.run("test fine").exits(1).says("fixtures/fine/fixture.toml:1");
}

#[test]
fn a_pattern_that_matches_nothing_is_reported() {
    let suite = copying(&["a", "b"])
        .file("goldpath.toml", format!("ignore = ['*.log', '*.tmp']\n{COPY}"))
        .file("fixtures/a/in/run.log", "only in one fixture")
        .file("fixtures/b/fixture.toml", "redact = ['\\d{4}']\n");
    assert_snapshot!(suite.run("test").exits(0));
}

#[test]
fn semantic_comparison_forgives_formatting() {
    let suite = copying(&["a"])
        .file("fixtures/a/in/x.json", r#"{"a":1,"b":2}"#)
        .file("expected/a/x.json", r#"{ "b": 2, "a": 1 }"#);
    suite.run("test").exits(1);
    suite.file("fixtures/a/fixture.toml", "compare = 'semantic'").run("test").exits(0);
}

#[test]
fn a_flow_of_the_users_own_is_held_to() {
    let flow = "[[flow]]\nfrom = 'nodes'\nto = 'control-plane'\nport = 4001\n";
    let suite =
        Sandbox::new().fixture("a", CLUSTER).file("fixtures/a/fixture.toml", format!("{flow}expect = 'blocked'"));
    suite.run("update-golden").exits(0);
    suite.file("fixtures/a/fixture.toml", flow).run("test").exits(1).says("error[security-group]");
}
