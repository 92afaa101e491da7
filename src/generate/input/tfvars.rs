//! Edits to a tfvars file. Only the variable that changes is written anew.

use super::InputEdit;
use crate::document::{MapEntry, Node, NodeValue, Notation, Scalar};
use crate::source::{Diagnostic, Result, Source};
use crate::terraform::syntax::{self, Expr, Form};

pub fn variable(edit: &InputEdit) -> &str {
    edit.path.steps().first().map_or("", String::as_str)
}

/// Whether the file sets the variable that `edit` is about.
pub fn sets(source: &Source, edit: &InputEdit) -> Result<bool> {
    Ok(!source.text().is_empty() && syntax::assignments(source)?.get(variable(edit)).is_some())
}

pub fn apply(edit: &InputEdit, source: &Source) -> Result<String> {
    let (name, body) = (variable(edit), syntax::assignments(source)?);
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        || !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
    {
        return Err(Diagnostic::error(format!("`{name}` is not the name of a variable")).at(&edit.place).into());
    }
    let mut entries = Vec::new();
    for attribute in body.attributes() {
        let is_entered = attribute.name == name && edit.path.steps().len() > 1;
        let node = if is_entered { node(&attribute.value) } else { Ok(Node::null(&attribute.span)) };
        let node = node.map_err(|error| edit.locate(error))?;
        entries.push(MapEntry { key: attribute.name.clone(), key_span: attribute.span.clone(), node });
    }
    // The error has no excerpt of this file, whose other values may be secret.
    let mut variables = Node { value: NodeValue::Map(entries), span: edit.place.clone() };
    edit.apply(&mut variables).map_err(|mut error| {
        for problem in &mut error.0 {
            problem.labels.truncate(1);
        }
        error
    })?;
    let entry = variables.entries().iter().find(|entry| entry.key == name);
    let line = entry.map(|entry| format!("{name} = {}", entry.node.inline(Notation::Hcl))).unwrap_or_default();
    let mut text = source.text().to_owned();
    match body.attributes().iter().find(|attribute| attribute.name == name) {
        Some(old) => {
            let (start, end) = (old.span.range().start, old.value.span.range().end);
            let end = start + text[start..end].trim_end().len();
            let line_end = usize::from(line.is_empty() && text[end..].starts_with('\n'));
            text.replace_range(start..end + line_end, &line);
        }
        None if text.is_empty() || text.ends_with('\n') => text += &format!("{line}\n"),
        None => text += &format!("\n{line}\n"),
    }
    Ok(text)
}

fn node(expr: &Expr) -> Result<Node> {
    let not_plain = |expr: &Expr| {
        let problem = Diagnostic::error(format!("cannot edit inside the expression at {}", expr.span));
        problem.help("set the whole variable instead")
    };
    let plain = Scalar { text: expr.span.text().into(), quoted: false };
    let value = match &expr.form {
        Form::Tuple(items) => NodeValue::List(items.iter().map(node).collect::<Result<_>>()?),
        Form::Object(pairs) => {
            let entry = |(key, value): &(Expr, Expr)| {
                let name = key.as_word().ok_or_else(|| not_plain(key))?;
                Ok(MapEntry { key: name.into(), key_span: key.span.clone(), node: node(value)? })
            };
            NodeValue::Map(pairs.iter().map(entry).collect::<Result<_>>()?)
        }
        _ if plain.is_null() || plain.as_strict_bool().is_some() || plain.as_f64().is_some() => {
            NodeValue::Scalar(plain)
        }
        Form::Literal(_) => {
            NodeValue::Scalar(Scalar { text: expr.as_word().ok_or_else(|| not_plain(expr))?.into(), quoted: true })
        }
        _ => return Err(not_plain(expr).into()),
    };
    Ok(Node { value, span: expr.span.clone() })
}
