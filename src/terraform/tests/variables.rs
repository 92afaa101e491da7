//! Inputs, types and sensitivity.

use super::*;
use crate::source::Base;

fn var(name: &str, value: &str) -> Input {
    Input::Var { name: name.into(), value: value.into() }
}

fn arguments(arguments: impl Into<Vec<Input>>) -> Inputs {
    Inputs { arguments: arguments.into(), ..Inputs::default() }
}

#[test]
fn each_source_overrides_those_before_it_and_is_where_the_value_points() {
    let main = format!("variable \"v\" {{ default = \"default\" }}\n{}", probe("var.v"));
    let mut files = vec![("main.tf", main.as_str())];
    let mut inputs = Inputs::default();
    let seen = |files: &[_], inputs: &Inputs| {
        let value = probed(&try_with(files, inputs).unwrap());
        format!("{value} at {}", value.span())
    };
    assert_eq!(seen(&files, &inputs), "default at main.tf:1");
    inputs.environment.push(("v".into(), "environment".into()));
    assert_eq!(seen(&files, &inputs), "environment at TF_VAR_v:1");
    for (name, text) in [
        ("terraform.tfvars", "v = \"file\""),
        ("terraform.tfvars.json", "{\"v\": \"file\"}"),
        ("a.auto.tfvars.json", "{\"v\": \"file\"}"),
        ("b.auto.tfvars", "v = \"file\""),
    ] {
        files.push((name, text));
        assert_eq!(seen(&files, &inputs), format!("file at {name}:1"));
    }
    files.push(("unnamed.tfvars", "v = \"never read\""));
    inputs.arguments.push(var("v", "[bare]"));
    assert_eq!(seen(&files, &inputs), "[bare] at --var v:1");
    inputs.arguments.push(Input::File(Source::new(Base::WorkingDirectory, "prod.tfvars", "\nv = \"named\"")));
    assert_eq!(seen(&files, &inputs), "named at prod.tfvars:2");
}

#[test]
fn values_are_converted_to_the_declared_type() {
    let nested = "object({ a = optional(object({ b = optional(number, 1) }), {}), c = optional(string) })";
    for (settings, given, expected) in [
        ("type = number", "08", "8"),
        ("type = bool", "true", "true"),
        ("type = set(string)", "[2, \"10\", 2]", r#"["10", "2"]"#),
        ("type = list(any)", "[1, \"a\"]", r#"["1", "a"]"#),
        ("type = map(list(number))", "{ a = [\"1\"], b = null }", "{a = [1], b = null}"),
        ("type = tuple([string, bool])", "[1, \"false\"]", r#"["1", false]"#),
        ("type = object({ a = string })", "{ a = 1, dropped = 2 }", r#"{a = "1"}"#),
        (&format!("type = {nested}"), "{ a = null }", "{a = {b = 1}, c = null}"),
        ("type = any\ndefault = 1", "null", "null"),
        ("type = any\ndefault = 1\nnullable = false", "null", "1"),
    ] {
        let main = format!("variable \"v\" {{\n{settings}\n}}\n{}", probe("var.v"));
        let configuration = try_with(&[("main.tf", &main)], &arguments([var("v", given)])).unwrap();
        assert_eq!(probed(&configuration).to_string(), expected, "{settings}");
    }
}

#[test]
fn a_wrong_input_is_an_error_and_an_undeclared_one_a_warning() {
    let main = ("main.tf", "variable \"pool\" { type = object({ size = number }) }");
    for (tfvars, problem) in [
        ("pool = {\n size = \"big\"\n}", "terraform.tfvars:2: invalid value for `var.pool`: expected a number"),
        ("pool = {}", "terraform.tfvars:1: invalid value for `var.pool`: the attribute `size` is required"),
        ("pool = var.other", "`var` is not defined here"),
    ] {
        let error = refusal(&[main, ("terraform.tfvars", tfvars)]);
        assert!(error.contains(problem), "{error}");
    }
    let notices = load(&[main, ("terraform.tfvars", "poll = 1")]).notices;
    assert!(notices[0].to_string().contains("did you mean `pool`?"), "{notices:?}");
}

const TOKEN: &str = "variable \"token\" {\n  sensitive = true\n  default = \"open-sesame\"\n}\n";

#[test]
fn a_sensitive_value_stays_hidden_wherever_it_goes() {
    check(
        TOKEN,
        &[
            ("var.token", "(sensitive value)"),
            (r#""join --token ${var.token} now""#, "join --token (sensitive value) now"),
            (r#"format("%s=%s", "token", var.token)"#, "token=(sensitive value)"),
            (r#"format("%20s", var.token)"#, "(sensitive value)"),
            ("jsonencode({ t = var.token })", r#"{"t":"(sensitive value)"}"#),
            ("jsondecode(jsonencode([var.token]))", "[(sensitive value)]"),
            ("{ (var.token) = 1 }", "{(sensitive value) = 1}"),
            (r#"split("-", var.token)"#, r#"["(sensitive value)", "(sensitive value)"]"#),
            ("upper(var.token)", "(sensitive value)"),
            ("base64encode(var.token)", "(sensitive value)"),
            ("file(var.token)", "unknown: (sensitive value)"),
            ("nonsensitive(var.token)", "open-sesame"),
            ("keys(sensitive({ name = 1 }))", "[(sensitive value)]"),
            ("keys(nonsensitive(sensitive({ name = 1 })))", r#"["name"]"#),
        ],
    );
    for expression in
        ["{}[var.token]", "tonumber(var.token)", "{ for n in [1, 2] : var.token => n }", "file(var.token)"]
    {
        let why = value_of(TOKEN, expression).why_unknown().unwrap().to_string();
        assert!(!why.contains("sesame"), "{why}");
    }
}

#[test]
fn secrets_are_listed_and_kept_out_of_addresses() {
    let main = format!("{TOKEN}resource \"t\" \"it\" {{\n for_each = toset([var.token])\n a = upper(var.token)\n}}");
    let configuration = load(&[("main.tf", &main), ("terraform.tfvars", r#"token = "a\"quote""#)]);
    assert_eq!(configuration.secrets, ["A\"QUOTE", "a\"quote", "a\\\"quote", "open-sesame"]);
    assert_eq!(configuration.resources[0].address.as_str(), "t.it[*]");
}

#[test]
fn errors_show_no_line_that_holds_a_secret() {
    let main = format!("{TOKEN}variable \"size\" {{ type = number }}");
    for file in [
        ("terraform.tfvars", "token = \"unclosed-secret"),
        ("terraform.tfvars.json", r#"{"size": "big", "token": "one-line-secret"}"#),
        ("more.tf", "variable \"key\" {\n sensitive = true\n default = \"secret\" oops\n}"),
    ] {
        let error = try_with(&[("main.tf", &main), file], &Inputs::default()).unwrap_err();
        assert!(
            error.0.iter().all(|problem| problem.labels.is_empty() && problem.message.contains(file.0)),
            "{error:?}"
        );
    }
}

#[test]
fn the_workspace_is_the_selected_one() {
    check("", &[("terraform.workspace", "default")]);
    let selected = load(&[("main.tf", &probe("terraform.workspace")), (".terraform/environment", "prod")]);
    assert_eq!(probed(&selected).as_str(), Some("prod"));
}
