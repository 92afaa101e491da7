//! The literals that Terraform files mark as sensitive, found without parsing or evaluating them.
//!
//! The evaluator knows sensitive values better, but a diff also shows files that do not parse,
//! modules that fail to evaluate, and modules and variable files that nothing uses.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::built_in;
use crate::source::Source;

/// What is nested deeper counts as standing at this depth.
const MAX_DEPTH: usize = 32;

/// A comment, the start of a here-document, a string, a word or a mark, in HCL or in JSON.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    built_in::table(Regex::new(
        r#"#.*|//.*|/\*(?s:.*?)\*/|<<-?[A-Za-z0-9_]+\n|"(?:[^"\\\n]|\\.)*"?|[A-Za-z0-9_.-]+|[\[\](){},\n]"#,
    ))
});

/// Whether a file is Terraform, or may be a plan or a state.
pub fn may_declare(path: &str, bytes: &[u8]) -> bool {
    is_terraform(path)
        || (bytes.trim_ascii_start().starts_with(b"{") && memchr::memmem::find(bytes, b"sensitive").is_some())
}

fn is_terraform(path: &str) -> bool {
    [".tf", ".tofu", ".tfvars"].iter().any(|ending| path.trim_end_matches(".json").ends_with(ending))
}

/// The arguments of `sensitive()`, and what is written as the value of a sensitive variable or output.
/// In a plan or a state, the values that it marks.
pub fn declared(files: &[Source]) -> Vec<String> {
    if !files.iter().any(|file| file.text().contains("sensitive") || file.text().contains("ephemeral")) {
        return Vec::new();
    }
    let (files, plans): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_terraform(file.path()));
    let mut sensitive = HashSet::new();
    for file in &files {
        scan(file.text(), |path, word| {
            if let (&[block, name, "sensitive" | "ephemeral"], "true") = (path, word.trim_matches('"')) {
                sensitive.insert((block, name));
            }
        });
    }
    let plans = plans.iter().filter_map(|plan| serde_json::from_str(plan.text()).ok());
    let mut secrets: Vec<String> = plans.flat_map(|plan| super::plan::sensitive_values(&plan)).collect();
    for file in files {
        let sets_variables = file.path().contains(".tfvars");
        scan(file.text(), |path, word| {
            let is_secret = match *path {
                _ if path.contains(&"sensitive(") => true,
                [name, ..] if sets_variables => sensitive.contains(&("variable", name)),
                ["module", _, name, ..] => sensitive.contains(&("variable", name)),
                [block, name, "default" | "value", ..] => sensitive.contains(&(block, name)),
                _ => false,
            };
            // A tfvars file has no references, so a bare word there is a value whose quotes were forgotten.
            let is_bare_value = sets_variables && !matches!(word, "true" | "false" | "null");
            let is_literal =
                is_bare_value || word.contains(['"', '\n']) || word.starts_with(|c: char| c.is_ascii_digit());
            if is_secret && is_literal && !word.replace("$${", "").contains("${") {
                secrets.push(word.trim_matches('"').to_owned());
                secrets.extend(serde_json::from_str::<String>(word));
            }
        });
    }
    secrets
}

/// Visits each word that is not a key, with the block types, labels, keys and calls that lead to it.
fn scan<'t>(text: &'t str, mut visit: impl FnMut(&[&'t str], &'t str)) {
    let (mut path, mut at) = (Vec::new(), 0);
    // For each open bracket, how long the path was.
    let mut brackets: Vec<usize> = Vec::new();
    while let Some(token) = TOKEN.find_at(text, at) {
        let (word, rest) = (token.as_str(), text.get(token.end()..).unwrap_or_default());
        at = token.end();
        // A bracket that was left open must not hide the declarations after it.
        if word == "variable" && text.get(..token.start()).is_some_and(|before| before.ends_with('\n')) {
            (path, brackets) = Default::default();
        }
        match word {
            "{" | "[" | "(" => brackets.push(path.len()),
            "}" | "]" | ")" => path.truncate(brackets.pop().unwrap_or(0)),
            "," | "\n" => path.truncate(brackets.last().copied().unwrap_or(0)),
            "sensitive" if rest.starts_with('(') => path.push("sensitive("),
            _ if word.starts_with(['#', '/']) => {}
            _ if word.starts_with("<<") => {
                let end = word.trim_start_matches(['<', '-']).trim_end();
                let length = rest.split_inclusive('\n').take_while(|line| line.trim() != end).map(str::len).sum();
                visit(&path, rest.get(..length).unwrap_or_default());
                at += length;
            }
            _ => {
                if !rest.starts_with(':') && !rest.trim_start_matches(' ').starts_with("= ") {
                    visit(&path, word);
                }
                path.push(word.trim_matches('"'));
            }
        }
        path.truncate(MAX_DEPTH);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::source::Base;

    #[test]
    fn sensitive_literals_are_found_wherever_they_are_written() {
        let declaration = "variable \"pin\" {\n  description = \"public\"\n  sensitive = true # \"public\"\n}";
        for (name, text, found) in [
            ("a.tf", "variable a {\n default = { \"key\" = [\"one\", 22] }\n sensitive = true\n}", "one 22"),
            ("a.tf", "variable \"a\" {\n default = <<-E\n one }\n E\n ephemeral = true\n}", " one }\n"),
            ("a.tf", "locals { a = [\nvariable \"a\" {\n sensitive = true\n default = \"unclosed\n}", "unclosed"),
            ("a.tf", "variable \"a\" {\n sensitive = false\n default = \"public\"\n}", ""),
            ("a.tf", "locals {\n a = [sensitive(\"one\"), \"public\"]\n pin = \"public\"\n}", "one"),
            ("a.tf", "module \"m\" {\n source = \"./m\"\n pin = \"one\"\n}", "one"),
            ("a.tf", "output \"a\" {\n value = [\"one\", \"${var.a}\"]\n sensitive = true\n}", "one"),
            ("a.tf.json", r#"{"variable": {"a": {"default": {"key": "one"}, "sensitive": true}}}"#, "one"),
            (
                "plan.json",
                r#"{"after": {"a": ["public", "one"], "b": "public"}, "after_sensitive": {"a": [false, true]}}"#,
                "one",
            ),
            ("a.tfstate", r#"{"attributes": {"a": "one"}, "sensitive_attributes": [[{"value": "a"}]]}"#, "one"),
            ("prod.tfvars", "pin = \"o\\\"ne\"\nsize = \"public\"", "o\\\"ne o\"ne"),
            ("prod.tfvars.json", r#"{"size": "public", "pin": "one"}"#, "one"),
        ] {
            let files =
                [("main.tf", declaration), (name, text)].map(|(name, text)| Source::new(Base::Tree, name, text));
            assert_eq!(declared(&files).iter().unique().join(" "), found, "{text}");
        }
    }
}
