//! Files, templates, and user-data as plain text.

use base64::Engine;

use super::*;

const MAIN: &str = r#"variable "port" { default = 1 }
variable "token" {
  default   = "open-sesame"
  sensitive = true
}
variable "unset" {}
resource "lb" "api" {}
"#;

fn user_data(expression: &str, files: &[(&str, &str)]) -> Value {
    let base = [("main.tf", MAIN), ("terraform.tfvars", "\nport = 6443"), ("probe.tf", &probe(expression))];
    probed(&load(&[&base, files].concat()))
}

fn place_of(script: &Script, needle: &str) -> String {
    let at = script.text().find(needle).unwrap();
    let span = script.span(at..at + needle.len());
    format!("{span} {}", span.text())
}

#[test]
fn each_stretch_points_at_where_it_was_written() {
    let template = "#!/bin/sh\r\n%{ for n in [1, 2] ~}\r\necho $${HOME} ${n}\r\n%{ endfor ~}\r\njoin https://${host}:${port}/x ${token}\r\n";
    let call = r#"base64gzip(templatefile("t.sh", { host = lb.api.dns_name, port = var.port, token = var.token }))"#;
    let script = user_data(call, &[("t.sh", template)]).script();
    let spelt = "#!/bin/sh\necho ${HOME} 1\necho ${HOME} 2\njoin https://${lb.api.dns_name}:6443/x (sensitive value)\n";
    assert_eq!(script.spell(script.text()), spelt.replace('\n', "\r\n"));
    assert_eq!(place_of(&script, "HOME"), "t.sh:3 HOME");
    assert_eq!(place_of(&script, "6443"), "terraform.tfvars:2 6443");
    assert_eq!(place_of(&script, "https://tfsymbol0x:6443/x"), "t.sh:5 https://${host}:${port}/x");
}

#[test]
fn places_survive_heredocs_and_encoders() {
    let script = user_data("indent(2, yamlencode({ run = <<-EOT\n  one\n  two ${lb.api.id}\n  EOT\n}))", &[]).script();
    assert_eq!(place_of(&script, "two"), "probe.tf:4 two");
}

#[test]
fn a_placeholder_comes_through_an_inner_encoding_and_never_clashes() {
    let script = user_data(r#""tfsymbol0x ${base64encode("to ${lb.api.dns_name}")}""#, &[]).script();
    assert_eq!(script.placeholders_in(script.text()).count(), 0);
    let inner = base64::prelude::BASE64_STANDARD.decode(script.text().split(' ').nth(1).unwrap()).unwrap();
    assert_eq!(script.spell(str::from_utf8(&inner).unwrap()), "to ${lb.api.dns_name}");
}

#[test]
fn an_unknown_directive_leaves_the_lines_around_it_whole() {
    let template = "run:\n%{ if flag ~}\n  - a \\\n%{ endif ~}\n  - b\n";
    let script = user_data(r#"templatefile("t", { flag = var.unset })"#, &[("t", template)]).script();
    assert_eq!(script.text(), "run:\n  tfsymbol0x \\\n  - b\n");
}

#[test]
fn a_file_keeps_its_exact_bytes() {
    let value = user_data(r#"filebase64("${path.module}/data/a")"#, &[("data/a", "x\r\ny\r\n")]);
    let file = value.file().unwrap();
    assert_eq!((file.bytes(), file.source().path()), (&b"x\r\ny\r\n"[..], "data/a"));
    assert_eq!((value.as_str(), value.script().text()), (Some("eA0KeQ0K"), "x\r\ny\r\n"));
    assert_eq!(place_of(&value.script(), "y"), "data/a:2 y");
}

#[test]
fn files_can_be_listed_tested_and_hashed() {
    let files = [("k/a.yaml", "a"), ("k/b.txt", ""), ("k/deep/c.yaml", "")];
    for (expression, expected) in [
        (r#"fileset("k", "*.yaml")"#, r#"["a.yaml"]"#),
        (r#"fileset(path.module, "k/**/*.{yaml,yml}")"#, r#"["k/a.yaml", "k/deep/c.yaml"]"#),
        (r#"[fileexists("k/b.txt"), fileexists("k/z")]"#, "[true, false]"),
        (r#"filemd5("k/a.yaml") == md5("a")"#, "true"),
    ] {
        assert_eq!(user_data(expression, &files).to_string(), expected);
    }
}

#[test]
fn template_and_cloud_init_data_sources_are_rendered() {
    let data = r#"
        data "template_file" "join" {
          template = file("join.sh")
          vars     = { host = lb.api.dns_name }
        }
        data "cloudinit_config" "node" {
          part {
            content_type = "text/x-shellscript"
            content      = data.template_file.join.rendered
          }
        }"#;
    let script =
        user_data("data.cloudinit_config.node.rendered", &[("data.tf", data), ("join.sh", "\njoin ${host}")]).script();
    let message = mailparse::parse_mail(script.text().as_bytes()).unwrap();
    assert_eq!(message.subparts[0].ctype.mimetype, "text/x-shellscript");
    assert_eq!(script.spell(message.subparts[0].get_body().unwrap().trim()), "join ${lb.api.dns_name}");
    assert_eq!(place_of(&script, "join "), "join.sh:2 join ");
}
