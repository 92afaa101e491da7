//! The values that a Terraform plan or state marks as sensitive, but holds in the clear.

use serde_json::Value;

/// A key that holds values, and the key beside it that has `true` in the place of each sensitive one.
const MARKED: [(&str, &str); 4] = [
    ("values", "sensitive_values"),
    ("before", "before_sensitive"),
    ("after", "after_sensitive"),
    ("value", "sensitive"),
];

pub fn sensitive_values(document: &Value) -> Vec<String> {
    let mut secrets = Vec::new();
    let variables = document.pointer("/configuration/root_module/variables").and_then(Value::as_object);
    for (name, variable) in variables.into_iter().flatten() {
        for value in [&variable["default"], &document["variables"][name]["value"]] {
            collect(value, &variable["sensitive"], &mut secrets);
        }
    }
    visit(document, &mut secrets);
    secrets
}

fn visit(node: &Value, secrets: &mut Vec<String>) {
    for (values, marks) in &MARKED {
        collect(&node[values], &node[marks], secrets);
    }
    // A state file lists paths instead. Their first step is the attribute.
    let paths = node["sensitive_attributes"].as_array().into_iter().flatten();
    for attribute in paths.filter_map(|path| path[0]["value"].as_str()) {
        collect(&node["attributes"][attribute], &Value::Bool(true), secrets);
    }
    match node {
        Value::Array(items) => {
            for item in items {
                visit(item, secrets);
            }
        }
        Value::Object(entries) => {
            for entry in entries.values() {
                visit(entry, secrets);
            }
        }
        _ => {}
    }
}

fn collect(value: &Value, marks: &Value, secrets: &mut Vec<String>) {
    let is_marked = *marks == true;
    match value {
        _ if marks.is_null() => {}
        Value::String(text) if is_marked => secrets.push(text.clone()),
        Value::Number(number) if is_marked => secrets.push(number.to_string()),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                collect(item, if is_marked { marks } else { &marks[index] }, secrets);
            }
        }
        Value::Object(entries) => {
            for (key, it) in entries {
                collect(it, if is_marked { marks } else { &marks[key] }, secrets);
            }
        }
        _ => {}
    }
}
