//! What a golden holds: edits that must change it, edits that must not, and modules that must not be blessed.

mod mutants;
mod mutation;

use super::bless;
use crate::source::Result;
use crate::terraform::{self, Inputs};
use crate::tree::Tree;

/// Every block and argument of the language, and every kind of expression with an open value in it.
const EVERYTHING: [(&str, &str); 2] =
    [("main.tf", include_str!("everything.tf")), ("inner/main.tf", include_str!("inner.tf"))];

const OPEN: &str = "data \"d_a\" \"x\" {}\nresource \"r_made\" \"x\" { name = \"made\" }\n";

fn blessed(files: &Tree) -> Result<String> {
    terraform::evaluate_exactly(files, &Inputs::default()).and_then(bless)
}

fn try_golden(text: &str) -> Result<String> {
    let own_provider = ("own/main.tf", "provider \"r\" { region = 1 }");
    blessed(&Tree::from_iter([("main.tf", format!("{OPEN}{text}").as_str()), EVERYTHING[1], own_provider]))
}

#[track_caller]
fn golden_of(text: &str) -> String {
    try_golden(text).unwrap_or_else(|error| panic!("{text}\n{error}"))
}

/// How an expression reads in `eval`'s JSON.
fn spelled(expression: &str) -> String {
    let files = Tree::from_iter([("main.tf", format!("{OPEN}output \"o\" {{\n value = {expression}\n}}"))]);
    let printed = super::json(&terraform::evaluate_exactly(&files, &Inputs::default()).unwrap()).text;
    let output = serde_json::from_str::<serde_json::Value>(&printed).unwrap()["outputs"]["o"].take();
    output.as_str().map_or_else(|| output.to_string(), str::to_owned)
}

#[test]
fn the_whole_language_is_shown() {
    insta::assert_snapshot!(blessed(&Tree::from_iter(EVERYTHING)).unwrap());
}

/// To lengthen this list is to let an edit pass unseen. `docs/terraform.md` gives it to users.
#[test]
fn only_these_arguments_are_left_out() {
    assert_eq!(
        terraform::left_out_arguments(),
        [
            "assert.error_message",
            "output.deprecated",
            "output.description",
            "postcondition.error_message",
            "precondition.error_message",
            "provider.version",
            "required_provider.configuration_aliases",
            "required_provider.version",
            "terraform.required_version",
            "validation.error_message",
            "variable.deprecated",
            "variable.description",
        ]
    );
}

#[test]
fn an_argument_of_a_later_terraform_is_shown() {
    assert!(golden_of("terraform { curiosity = 8 }").contains("curiosity: 8"));
}

#[test]
fn what_is_open_reads_as_the_expression_that_will_give_it() {
    for (expression, expected) in [
        ("lower(r_made.x.id)", "${lower(r_made.x.id)}"),
        ("(data.d_a.x.n + 1) * (2 + 3)", "${(data.d_a.x.n + 1) * 5}"),
        ("true && data.d_a.x.on || false", "${data.d_a.x.on}"),
        ("data.d_a.x.on ? [1, 2] : [1, 3]", r#"[1,"${data.d_a.x.on ? 2 : 3}"]"#),
        ("data.d_a.x.on ? 1 : [][0]", "${data.d_a.x.on ? 1 : error}"),
        ("data.d_a.x.list[*].id", "${data.d_a.x.list[*].id}"),
        ("(data.d_a.x.list[*].id)[0]", "${(data.d_a.x.list[*].id)[0]}"),
        ("[for i, s in data.d_a.x.list : upper(s)]", "${[for v0 in data.d_a.x.list : upper(v0)]}"),
        (
            "{for k, a in data.d_a.x.m : k => [for b in a : \"${k}/${b}\"] if a != []}",
            "${{for k0, v0 in data.d_a.x.m : k0 => [for v1 in v0 : \"${k0}/${v1}\"] if v0 != []}}",
        ),
        ("[for n in [1, 2] : n if n < data.d_a.x.n]", "${[for v0 in [1, 2] : v0 if v0 < data.d_a.x.n]}"),
        ("\"%{for s in data.d_a.x.list}-${s}%{endfor}\"", r#"${join("", [for v0 in data.d_a.x.list : "-${v0}"])}"#),
        ("try(r_made.x.id, 1)", "${r_made.x.id}"),
        ("try([][0], data.d_a.x.m.key, 1, 2)", "${try(data.d_a.x.m.key, 1)}"),
        ("coalesce(null, \"\", data.d_a.x.name, \"b\")", r#"${coalesce(data.d_a.x.name, "b")}"#),
        ("merge({a = 1}, data.d_a.x.m)", "${merge({a = 1}, data.d_a.x.m)}"),
        ("max(data.d_a.x.list...)", "${max(data.d_a.x.list...)}"),
        ("concat([r_made.x.id], [r_made.x.name])", r#"["${r_made.x.id}","made"]"#),
        ("\"a-${r_made.x.id}\" == null", "false"),
        ("pathexpand(\"~/a\")", r#"${pathexpand("~/a")}"#),
        ("9007199254740993", r#"${tonumber("9007199254740993")}"#),
        ("1700000000000001 + 1", "1700000000000002"),
    ] {
        assert_eq!(spelled(expression), expected);
    }
}

#[test]
fn a_long_expression_ends_in_a_digest_of_the_rest() {
    let long = |last| spelled(&format!("element(concat(range(1024), [{last}]), data.d_a.x.n)"));
    assert!(long(1).len() < 4200 && long(1).contains('…'));
    assert_ne!(long(1), long(2));
}

#[test]
fn an_edit_shows_even_where_little_of_it_is_left_in_a_value() {
    let value = |expression: &str| format!("resource \"r_a\" \"x\" {{\n a = {expression}\n}}");
    let rule = |condition: &str| {
        let rule = format!("precondition {{\n condition = {condition}\n error_message = \"No.\"\n}}");
        format!("locals {{ small = 1 < 1@ }}\nresource \"r_a\" \"x\" {{\n lifecycle {{\n {rule}\n}}\n}}")
    };
    for text in [
        value("1234567890123456789012@"),
        value("-0.1234567890123456789@"),
        value("tonumber(\"1234567890123456789012@\")"),
        value("jsondecode(\"[1234567890123456789012@]\")"),
        value("pow(10, 20) + @"),
        value("parseint(\"fffffffffffffff@\", 16) % 60"),
        rule("r_made.x.name != \"a@\""),
        rule("local.small"),
        rule("r_made.x.id != \"\" && !contains([@], 0)"),
        rule("alltrue([for n in [0] : n < @])"),
        rule("can(regex(\"made|@\", r_made.x.name))"),
    ] {
        assert_ne!(golden_of(&text.replace('@', "1")), golden_of(&text.replace('@', "2")), "{text}");
    }
    let by_hand = value(r#""{\"a\":\"${data.d_a.x.text}\"}""#);
    assert_ne!(golden_of(&by_hand), golden_of(&value("jsonencode({ a = data.d_a.x.text })")));
}

#[test]
fn an_edit_of_a_file_that_is_uploaded_shows() {
    for text in [
        "resource \"r_a\" \"x\" {\n provisioner \"file\" { source = \"${path.module}/src/a\" }\n}",
        "resource \"r_a\" \"x\" {\n provisioner \"remote-exec\" { scripts = [\"src/a\"] }\n}",
        "data \"archive_file\" \"x\" { source_dir = \"src\" }",
    ] {
        let with = |script| blessed(&Tree::from_iter([("main.tf", text), ("src/a", script)])).unwrap();
        assert_ne!(with("one\n"), with("two\n"));
        assert_eq!(with("one\n"), with("one\r\n"));
    }
}

#[test]
fn a_refactoring_changes_nothing() {
    let output = |value: &str| format!("output \"o\" {{\n value = {value}\n}}\n");
    let inner = "[for b in data.d_a.x.list : b.id]";
    let blocks = |name: &str| {
        format!(
            "resource \"r_a\" \"x\" {{\n dynamic \"rule\" {{\n for_each = data.d_a.x.list\n iterator = {name}\n \
             content {{ port = {name}.value }}\n}}\n}}"
        )
    };
    for (before, after) in [
        (
            output(&format!("[for a in data.d_a.x.m : {inner}]")),
            output("[for z in data.d_a.x.m : local.l]") + &format!("locals {{ l = {inner} }}"),
        ),
        (output("format(\"%s-a\", r_made.x.id)"), output("\"${r_made.x.id}-a\"")),
        (output("\"%{if data.d_a.x.on}a%{else}b%{endif}\""), output("data.d_a.x.on ? \"a\" : \"b\"")),
        (blocks("one"), blocks("other")),
        (output(r#""{\"a\": \"${r_made.x.arn}\"}""#), output("jsonencode({ a = r_made.x.arn })")),
        (
            "check \"c\" {\n assert { condition = r_made.x.name != \"\" }\n}".to_owned(),
            "check \"c\" {\n assert { condition = local.l }\n}\nlocals { l = r_made.x.name != \"\" }".to_owned(),
        ),
        (String::new(), "provider \"d\" {}\nterraform { required_version = \">= 1\" }".to_owned()),
        (
            "resource \"r_a\" \"x\" {}".to_owned(),
            "resource \"r_a\" \"x\" {\n a = null\n lifecycle { prevent_destroy = false }\n}".to_owned(),
        ),
    ] {
        assert_eq!(golden_of(&before), golden_of(&after));
    }
}

#[test]
fn what_only_an_open_value_would_meet_is_shown() {
    let open = "resource \"r_a\" \"x\" { count = data.d_a.x.n }\n";
    let policy = "data \"aws_iam_policy_document\" \"p\" { source_json = \"older\" }\n";
    let variable = "variable \"v\" { type = object({ size = optional(number, 7) }) }\n";
    for (text, shown) in [
        (format!("{open}moved {{\n from = r_a.old\n to = r_a.x[0]\n}}"), "r_a.old: r_a.x[0]"),
        ("removed { from = r_a.x }\nmoved {\n from = r_a.old\n to = r_a.x\n}".to_owned(), "r_a.old: r_a.x"),
        (format!("{policy}output \"o\" {{ value = data.aws_iam_policy_document.p.json }}"), "source_json: older"),
        (format!("{variable}output \"o\" {{ value = var.v.size }}"), "${defaults(var.v, {size = 7}).size}"),
    ] {
        assert!(golden_of(&text).contains(shown), "{}", golden_of(&text));
    }
}

#[test]
fn the_type_of_an_open_variable_is_shown_with_the_defaults_at_every_depth() {
    let typed = |of: &str| golden_of(&format!("variable \"v\" {{ type = {of} }}\noutput \"o\" {{ value = var.v }}"));
    let nested =
        |on: bool| typed(&format!("map(object({{ a = optional(object({{ b = optional(bool, {on}) }}), {{}}) }}))"));
    assert_ne!(nested(true), nested(false));
    assert_ne!(typed("object({ a = string, b = optional(bool) })"), typed("object({ a = string })"));
    assert_eq!(typed("object({ a = string, b = bool })"), typed("object({ b = bool, a = string })"));
    assert!(!typed("object({ password = string, token = list(string) })").contains('*'));
}

#[test]
fn an_edit_shows_in_a_file_that_a_command_or_an_open_path_names() {
    for block in [
        "resource \"r_a\" \"x\" {\n provisioner \"local-exec\" { command = \"bash ${path.module}/t/a.sh && ls\" }\n}",
        "data \"external\" \"x\" { program = [\"sh\", \"t/a.sh\"] }",
        "resource \"helm_release\" \"x\" { chart = \"./t\" }",
        "variable \"v\" {}\noutput \"o\" { value = templatefile(\"${path.module}/t/${var.v}.sh\", {}) }",
    ] {
        let with = |script, other| {
            blessed(&Tree::from_iter([("main.tf", block), ("t/a.sh", script), ("u/a.sh", other)])).unwrap()
        };
        assert_ne!(with("echo deny", "one"), with("echo allow", "one"), "{block}");
        assert_eq!(with("echo deny", "one"), with("echo deny", "two"), "{block}");
    }
}

#[test]
fn json_reads_as_the_same_blocks_in_hcl() {
    let hcl = "terraform {\n backend \"s3\" { key = \"k\" }\n}\nresource \"r_a\" \"x\" {\n lifecycle { ignore_changes = [tags] }\n \
        provisioner \"local-exec\" { when = destroy }\n}\nresource \"r_a\" \"y\" { depends_on = [r_a.x] }\n\
        removed { from = r_a.z }";
    let json = r#"{"terraform": {"backend": {"s3": {"key": "k"}}}, "removed": [{"from": "r_a.z"}], "resource": {"r_a": {
        "x": {"lifecycle": {"ignore_changes": ["tags"]}, "provisioner": [{"local-exec": {"when": "destroy"}}]},
        "y": {"depends_on": ["r_a.x"]}}}}"#;
    let [from_hcl, from_json] =
        [("main.tf", hcl), ("main.tf.json", json)].map(|it| blessed(&Tree::from_iter([it])).unwrap());
    assert_eq!(from_hcl, from_json);
}

#[test]
fn a_reference_that_reads_as_a_value_still_shows_as_a_dependency() {
    let user = |role| golden_of(&format!("resource \"r_user\" \"x\" {{ role = {role} }}"));
    assert!(user("r_made.x.name").contains("implicit_depends_on:\n    - ${r_made.x}"));
    assert!(!user("\"made\"").contains("implicit") && !user("r_made.x.id").contains("implicit"));
}

#[test]
fn a_secret_is_never_shown_but_its_change_is() {
    let variable = "variable \"v\" {\n default = \"@\"\n sensitive = true\n}\n";
    for (text, origin) in [
        (
            format!("{variable}resource \"r_a\" \"x\" {{ a = \"run ${{var.v}} ${{r_made.x.id}}\" }}"),
            "run ********(var.v#",
        ),
        (format!("{variable}resource \"r_a\" \"x\" {{ a = coalesce(data.d_a.x.a, var.v) }}"), "a, ********(var.v#"),
        (format!("{variable}resource \"r_a\" \"x\" {{ a = lower(var.v) }}"), "(sensitive#"),
        (
            "resource \"r_a\" \"x\" { password = \"@\" }\nresource \"r_a\" \"y\" { a = lower(r_a.x.password) }"
                .to_owned(),
            "(sensitive#",
        ),
        ("resource \"r_a\" \"x\" { password = data.d_a.x.on ? \"@\" : null }".to_owned(), "(literal#"),
        (
            "resource \"r_a\" \"x\" { a = \"<${sensitive(\"-${trim(data.d_a.x.a, \"@\")}\")}>\" }".to_owned(),
            "********(",
        ),
        (
            "variable \"password\" { default = \"@\" }\noutput \"o\" { value = \"run ${var.password}\" }".to_owned(),
            "run ****",
        ),
        ("variable \"db\" { default = { pwd = \"@\" } }\noutput \"o\" { value = var.db.pwd }".to_owned(), "(literal#"),
        (format!("{variable}resource \"r_a\" \"x\" {{ a = var.v == \"Made-up-1\" ? 1 : 2 }}"), "(sensitive#"),
        (format!("{variable}resource \"r_a\" \"x\" {{ a = lookup({{ Made-up-1 = 1 }}, var.v, 2) }}"), "(sensitive#"),
        ("provider \"d\" { client_secret = \"@\" }".to_owned(), "(literal#"),
        ("terraform {\n backend \"pg\" { conn_str = \"postgres://u:@@h/d\" }\n}".to_owned(), "(literal#"),
        ("resource \"r_a\" \"x\" {\n connection { password = \"@\" }\n}".to_owned(), "(literal#"),
    ] {
        let [first, second] = ["Made-up-1", "Made-up-2"].map(|secret| golden_of(&text.replacen('@', secret, 1)));
        assert!(first.contains(origin) && !first.to_lowercase().contains("made-up"), "{first}");
        assert_ne!(first, second);
    }
}

#[test]
fn a_script_that_gains_crlf_changes_and_other_text_does_not() {
    let with = |text: &str| {
        blessed(&Tree::from_iter([("main.tf", "output \"o\" { value = file(\"f\") }"), ("f", text)])).unwrap()
    };
    assert_ne!(with("#!/bin/sh\r\nls\r\n"), with("#!/bin/sh\nls\n"));
    assert_eq!(with("a\r\nb\r\n"), with("a\nb\n"));
}

#[test]
fn what_terraform_refuses_is_not_blessed() {
    let resource = |body: &str| format!("resource \"r_a\" \"x\" {{\n{body}\n}}\n");
    for (text, problem) in [
        (resource("count = length(compact([r_made.x.arn]))"), "`r_made.x.arn`, which is known only after apply"),
        (resource("for_each = toset([\"a-${r_made.x.id}\"])"), "known only after apply"),
        (resource("for_each = split(\",\", \"a,b\")"), "this is a list"),
        (resource("for_each = [for name in [] : name]"), "this is a list"),
        (resource("lifecycle { replace_triggered_by = [r_a.y] }"), "`r_a.y` is not declared"),
        (
            "resource \"random_password\" \"p\" {}\noutput \"o\" { value = random_password.p.result }".to_owned(),
            "sensitive",
        ),
        (resource("for_each = toset([1])"), "must be strings"),
        (resource("count = 1\nfor_each = {}"), "either `count` or `for_each`"),
        (resource("provider = r.west"), "`r.west` is not configured"),
        (resource("a = file(\"absent\")"), "there is no file absent"),
        (resource("depends_on = [r_a.y]") + "resource \"r_a\" \"y\" { a = r_a.x.id }", "in a cycle"),
        (resource("") + "moved {\n from = r_a.x\n to = r_a.y\n}", "moved, but still declared"),
        (resource("") + "removed { from = r_a.x }", "removed, but still declared"),
        ("import {\n to = r_a.x\n id = 1\n}".to_owned(), "imported, but not declared"),
        ("output \"o\" { value = [sensitive(1)] }".to_owned(), "holds a sensitive value"),
        ("provider \"r\" {}\nprovider \"r\" {}".to_owned(), "configured twice"),
        (resource("lifecycle { prevent_delete = true }"), "`prevent_delete` is no argument of `lifecycle`"),
        ("variable \"v\" { required = true }".to_owned(), "`required` is no argument of `variable`"),
        ("variable \"v\" {\n validation { condition = var.v }\n}".to_owned(), "and an `error_message`"),
        ("variable \"count\" {}".to_owned(), "no variable may be called `count`"),
        (resource("lifecycle { replace_triggered_by = [data.d_a.x] }"), "only managed resources"),
        (resource("provisioner \"local-exec\" {\n when = destroy\n command = r_made.x.id\n}"), "may use only `self`"),
        ("module \"m\" {\n source = \"./inner\"\n settings = {}\n version = \"1\"\n}".to_owned(), "has no `version`"),
        ("module \"m\" {\n source = \"./own\"\n count = 1\n}".to_owned(), "configures a provider"),
        (resource("a = true ? \"a\" : [\"b\"]"), "is a collection, and one is not"),
        (resource("a = true ? {} : 1"), "is a collection, and one is not"),
        ("resorce \"r_a\" \"x\" {}".to_owned(), "no kind of block `resorce`"),
        ("module \"m\" { source = \"acme/m/aws\" }".to_owned(), "is not downloaded"),
    ] {
        let refusal = try_golden(&text).expect_err(&text).to_string();
        assert!(refusal.contains(problem), "{refusal}");
    }
}

#[test]
fn what_terraform_plans_is_blessed() {
    let resource = |body: &str| format!("resource \"r_a\" \"x\" {{\n{body}\n}}\n");
    for text in [
        resource("count = length(flatten([[r_made.x.id]]))"),
        resource("count = lower(r_made.x.id) == null ? 0 : 1"),
        resource("count = r_made.x.id == \"\" ? 0 : 1") + "import {\n to = r_made.x\n id = 1\n}",
        resource("for_each = { a = r_made.x.id }"),
        resource("for_each = coalesce(toset(null), [\"a\"])"),
        resource("for_each = toset(data.d_a.x.ids)"),
        resource("a = try(no_such_function(1), file(\"absent\"), 1)"),
        resource("a = filemd5(data.archive_file.z.output_path)")
            + "data \"archive_file\" \"z\" { output_path = \"z.zip\" }",
        resource("provisioner \"local-exec\" { command = r_a.x.id }"),
    ] {
        golden_of(&text);
    }
}

#[test]
fn work_that_no_instance_changes_is_done_once() {
    let users: String = (0..3000).map(|number| format!("u{number}: {{team: t}}\n")).collect();
    let main = "module \"m\" {\n source = \"./m\"\n for_each = yamldecode(file(\"u.yaml\"))\n name = each.key\n \
        all = yamldecode(file(\"u.yaml\"))\n}";
    let inner = "variable \"name\" {}\nvariable \"all\" { type = map(object({ team = string })) }\n\
        resource \"r_a\" \"x\" { a = [var.all[var.name].team, length(keys(var.all))] }";
    // Done for each instance, any one of these would pass the limit on steps.
    let golden = blessed(&Tree::from_iter([("main.tf", main), ("m/main.tf", inner), ("u.yaml", &users)])).unwrap();
    assert_eq!(golden.matches("- 3000").count(), 3000);
}
