//! What ends an evaluation, and how it is worded.

use super::*;
use crate::source::Diagnostic;

/// `locals` in which `l0` is `first`, and each of the others is `step` with `@` for the one before.
fn chain(first: &str, step: &str, length: usize) -> String {
    let locals: String =
        (1..=length).map(|n| format!("l{n} = {}\n", step.replace('@', &format!("local.l{}", n - 1)))).collect();
    format!("locals {{\nl0 = {first}\n{locals}a_last = local.l{length}\n}}\n")
}

#[track_caller]
fn assert_refused(table: &[(&str, &str)]) {
    for (main, problem) in table {
        let error = refusal(&[("main.tf", main), ("loop.tftpl", "${templatefile(\"loop.tftpl\", {})}")]);
        assert!(error.contains(problem), "expected {problem}, found {error}");
    }
}

#[test]
fn mistakes_are_refused_at_their_line() {
    assert_refused(&[
        ("\nresource \"t\" \"a\" {\n  x = \n}", "main.tf:3: invalid HCL"),
        ("resource \"t\" {}", "main.tf:1: this `resource` block has the wrong number of labels"),
        ("locals { a = “b” }", "replace the character U+201C"),
        ("locals {\n a = 1\n a = 2\n}", "main.tf:3: invalid HCL: `a` is already set at main.tf:2"),
        ("locals {\n a = \"b\n}", "main.tf:2: invalid HCL: this string is not closed"),
        ("locals {\n a = <<EOT\nb\n}", "main.tf:2: invalid HCL: this heredoc is never closed"),
        ("locals {\n a = \"%{ if true }\"\n}", "main.tf:2: invalid HCL: this has no `%{ endif }`"),
        ("locals {\n a = [1 2]\n}", "main.tf:2: invalid HCL: expected `,` or `]`"),
        ("locals {\n a = 1\n", "main.tf:3: invalid HCL: expected `}`"),
        ("region = 1", "main.tf:1: `region` is set outside any block"),
        ("locals { a = 1 }\nlocals { a = 2 }", "main.tf:2: `local.a` is declared twice"),
    ]);
    assert!(refusal(&[("a.tf.json", "{\n\"a\": 1,\n}")]).starts_with("a.tf.json:3: invalid JSON"));
    assert!(refusal(&[("override.tf", "locals { a = 1 }")]).contains("there is no `local.a` to override"));
    assert_eq!(refusal(&[("a.tf", "{"), ("b.tf", "}")]).lines().count(), 2);
}

#[test]
fn a_cycle_is_spelt_out() {
    assert_refused(&[
        ("locals {\n a = try(local.b, 1)\n b = [local.a]\n}", "cycle: local.a -> local.b -> local.a"),
        ("resource \"t\" \"a\" { x = t.b.y }\nresource \"t\" \"b\" { y = t.a.x }", "cycle: t.a.x -> t.b.y -> t.a.x"),
        ("resource \"t\" \"a\" { count = length(t.a) }", "cycle: t.a -> t.a"),
        ("module \"again\" { source = \"./\" }", "modules nest deeper than the limit"),
        (&probe("templatefile(\"loop.tftpl\", {})"), "nests expressions deeper than the limit"),
    ]);
}

#[test]
fn runaway_growth_meets_a_limit() {
    const MANY_COPIES: &str = "resource \"t\" \"a\" {\n count = 99\n x = local.a_last\n}";
    assert_refused(&[
        ("resource \"t\" \"a\" { count = 1e12 }", "limit of 100000 instances"),
        (&probe("setproduct(range(1000), range(1000), range(1000))"), "limit of 32 MiB"),
        (&probe("indent(1e15, \"a\\nb\")"), "limit of 32 MiB"),
        (&chain("1", "[@, @]", 60), "limit of 32 MiB"),
        (&chain("format(\"%9999s\", 1)", "\"${@}${@}\"", 60), "limit of 32 MiB"),
        (&format!("{}{MANY_COPIES}", chain("1", "[@, @]", 14)), "evaluates to more than the limit"),
        (
            &format!("{}{MANY_COPIES}", chain("format(\"%9999s\", 1)", "\"${@}${@}\"", 9)),
            "evaluates to more than the limit",
        ),
        (&chain("1", "[@]", 100), "nests a value deeper than the limit"),
        (&chain("1", "base64encode(@)", 100), "limit"),
        (
            &format!(
                "{}{}",
                chain("range(999)", "[@, @]", 9),
                probe("[for n in local.l0 : local.l9 == [local.l9] || merge({ a = local.l9, b = n }) == 1]")
            ),
            "steps",
        ),
        (&probe(&"[".repeat(100_000)), "at most 64 nested levels"),
        (&probe(&"-".repeat(100_000)), "at most 64 nested levels"),
        (&probe(&format!("\"{}\"", "%{ if true }".repeat(100_000))), "at most 64 nested levels"),
        (&probe(&format!("{}1", "1 + ".repeat(100_000))), "at most 500 operators"),
        (&probe(&format!("{}1", "true ? 1 : ".repeat(100_000))), "at most 500 operators"),
        (
            &probe(&format!("{}1{}", "(".repeat(60), format!("{})", " + 1".repeat(400)).repeat(60))),
            "at most 500 operators",
        ),
        (&probe(&format!("1{}", "[*]".repeat(20_000))), "limit"),
    ]);
}

#[test]
fn a_long_chain_of_references_needs_no_large_stack() {
    assert_eq!(value_of(&chain("0", "@ + 1", 2000), "local.a_last").as_i64(), Some(2000));
}

#[test]
fn what_terraform_would_refuse_is_mentioned_once_at_its_place() {
    let mentions = |main: &str| {
        let loaded = load(&[("main.tf", main), ("child/main.tf", "variable \"name\" { default = 1 }")]);
        let brief = |notice: &Diagnostic| notice.to_string().replace("Terraform would refuse this: ", "");
        loaded.warnings().map(|notice| brief(notice).split(" (correct").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    for (main, expected) in [
        (
            "resource \"t\" \"a\" {\n count = 3\n x = [][count.index]\n}",
            "main.tf:3: index 0 is past the end of a list of 0",
        ),
        ("resource \"t\" \"a\" {\n count = -1\n}", "main.tf:2: `count` cannot be negative"),
        ("resource \"t\" \"a\" {\n for_each = 1\n}", "main.tf:2: expected a list, found a number"),
        (
            "locals {\n size = 1\n a = try(local.sise, 2)\n}",
            "main.tf:3: `local.sise` is not declared; did you mean `size`?",
        ),
        ("locals { a = true ? \"\" : \"${HOME}\" }", "main.tf:1: `HOME` is not defined here"),
        ("output \"a\" { value = lenght([]) }", "main.tf:1: there is no function `lenght`; did you mean `length`?"),
        ("output \"a\" { value = {}.b }", "main.tf:1: there is no attribute or key `b`"),
        (
            "module \"m\" {\n source = \"./child\"\n nme = 1\n}",
            "main.tf:3: in `module.m`, `var.nme` is not declared; did you mean `name`?",
        ),
    ] {
        assert_eq!(mentions(main), [expected]);
    }
    let caught_or_never_reached = "variable \"n\" {}\nlocals { a = try([][0], [for b in [] : b]) }\n\
        resource \"t\" \"a\" {\n count = var.n\n x = [][0]\n}\n\
        resource \"t\" \"b\" {\n dynamic \"d\" {\n for_each = var.n\n content { x = [d.value, [][0]] }\n }\n}";
    assert_eq!(mentions(caught_or_never_reached), [""; 0]);
    let many: String = (0..99).map(|n| format!("locals {{ a{n} = var.b }}\n")).collect();
    assert_eq!(mentions(&many).len(), 51);
}
