//! The JSON of an `aws_iam_policy_document`, laid out as the AWS provider lays it out.

use std::collections::BTreeMap;

use crate::source::Span;
use crate::terraform::collection::{Entry, ListKind, ObjectKind, key_name};
use crate::terraform::functions::{decode_json, encode_json};
use crate::terraform::stop::{Eval, Stop, check_size};
use crate::terraform::text::Builder;
use crate::terraform::types::Type;
use crate::terraform::{Kind, Value};

/// The provider writes these keys in this order, and any others by name.
const KEY_ORDER: [&str; 12] = [
    "Version",
    "Id",
    "Statement",
    "Sid",
    "Effect",
    "Action",
    "NotAction",
    "Resource",
    "NotResource",
    "Principal",
    "NotPrincipal",
    "Condition",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum JsonLayout {
    Indented,
    Minified,
}

/// Its `json` and its `minified_json`. Stops with an unknown if the number of statements, or of anything in them, is not known.
pub(super) fn render(arguments: &Value) -> Eval<[Value; 2]> {
    let span = arguments.span();
    let parsed = |name| {
        list(arguments, name)?.iter().filter(|it| !it.is_null() && it.as_str() != Some("")).map(decode_json).collect()
    };
    let (sources, overrides): (Eval<Vec<_>>, Eval<Vec<_>>) =
        (parsed("source_policy_documents"), parsed("override_policy_documents"));
    let statements = list(arguments, "statement")?.iter().map(statement).collect::<Eval<_>>()?;
    let version = arguments.get("version").cloned().unwrap_or_else(|| Value::string("2012-10-17", span));
    let statements = Value::list(ListKind::List, statements, span);
    let own = object([("Id", arguments.get("policy_id").cloned()), ("Statement", Some(statements))], span);

    let (mut id, mut merged, mut by_sid) = (None, Vec::<Value>::new(), BTreeMap::new());
    for document in sources?.iter().chain([&own]).chain(&overrides?) {
        id = document.get("Id").cloned().or(id);
        for statement in document.items_of("Statement") {
            // A later statement takes the place of an earlier one with its ID.
            let sid = statement.get("Sid").map(key_name).filter(|sid| !sid.is_empty());
            match sid.map_or(merged.len(), |sid| *by_sid.entry(sid).or_insert(merged.len())) {
                at if at < merged.len() => merged[at] = statement.clone(),
                _ => merged.push(statement.clone()),
            }
        }
    }
    let statements = (!merged.is_empty()).then(|| Value::list(ListKind::List, merged, span));
    let document = object([("Version", Some(version)), ("Id", id), ("Statement", statements)], span);
    let text = |layout| {
        let mut text = Builder::default();
        write(&document, layout, 0, &mut text).map(|()| text.finish(span))
    };
    Ok([text(JsonLayout::Indented)?, text(JsonLayout::Minified)?])
}

fn statement(block: &Value) -> Eval<Value> {
    let span = block.span();
    let names = |name| Ok::<_, Stop>(one_or_many(descending(strings(block, name)?, span), span));
    let entries = [
        ("Sid", block.get("sid").filter(|sid| sid.as_str() != Some("")).cloned()),
        ("Effect", Some(block.get("effect").cloned().unwrap_or_else(|| Value::string("Allow", span)))),
        ("Action", names("actions")?),
        ("NotAction", names("not_actions")?),
        ("Resource", names("resources")?),
        ("NotResource", names("not_resources")?),
        ("Principal", principals(&list(block, "principals")?, span)?),
        ("NotPrincipal", principals(&list(block, "not_principals")?, span)?),
        ("Condition", conditions(&list(block, "condition")?, span)?),
    ];
    Ok(object(entries, span))
}

fn principals(blocks: &[Value], span: &Span) -> Eval<Option<Value>> {
    let identifiers = |block: &Value| Ok(descending(strings(block, "identifiers")?, span));
    let by_type = grouped(blocks, "type", span, |blocks| {
        Ok(one_or_many(blocks.iter().map(identifiers).collect::<Eval<Vec<_>>>()?.concat(), span))
    })?;
    let everyone = by_type.as_ref().filter(|all| all.entries().len() == 1).and_then(|all| all.get("*"));
    Ok(everyone.filter(|it| it.as_str() == Some("*")).cloned().or(by_type))
}

fn conditions(blocks: &[Value], span: &Span) -> Eval<Option<Value>> {
    grouped(blocks, "test", span, |blocks| {
        grouped(blocks, "variable", span, |blocks| {
            let values = blocks.iter().map(|block| strings(block, "values")).collect::<Eval<Vec<_>>>()?;
            Ok(one_or_many(values.concat(), span))
        })
    })
}

/// An object with a key for each value that `blocks` give to the argument `by`.
fn grouped(
    blocks: &[Value],
    by: &str,
    span: &Span,
    value: impl Fn(&[Value]) -> Eval<Option<Value>>,
) -> Eval<Option<Value>> {
    let mut groups = BTreeMap::<_, (&Value, Vec<Value>)>::new();
    for block in blocks {
        let key = block.get(by).ok_or_else(|| Stop::invalid(format!("`{by}` is required"), block.span()))?;
        groups.entry(key_name(key.require_key()?)).or_insert((key, Vec::new())).1.push(block.clone());
    }
    let entry = |(key, blocks): (&Value, Vec<Value>)| {
        Ok(Entry::keyed(key, span, value(&blocks)?.unwrap_or_else(|| Value::list(ListKind::List, Vec::new(), span))))
    };
    let entries: Vec<_> = groups.into_values().map(entry).collect::<Eval<_>>()?;
    Ok((!entries.is_empty()).then(|| Value::object(ObjectKind::Object, entries, span)))
}

/// The items or the nested blocks under `name`, if it is known how many there are.
fn list(block: &Value, name: &str) -> Eval<Vec<Value>> {
    if let Some(open) = block.get(name).filter(|list| list.as_symbol().is_some()) {
        open.require_known()?;
    }
    let items = block.get(name).map(Value::require_all_items).transpose()?.unwrap_or_default();
    items.iter().find_map(Value::may_exist).map_or(Ok(items.to_vec()), |why| Err(Stop::Unknown(why.clone())))
}

/// `&{aws:username}` is how these arguments spell one of IAM's own variables.
fn strings(block: &Value, name: &str) -> Eval<Vec<Value>> {
    let string = |item: &Value| {
        let mut text = Builder::default();
        text.push_changed(&Builder::of(&Type::String.convert(item)?), |part| part.replace("&{", "${"));
        Ok(text.finish(item.span()))
    };
    list(block, name)?.iter().filter(|item| !item.is_null()).map(string).collect()
}

fn descending(items: Vec<Value>, span: &Span) -> Vec<Value> {
    Value::list(ListKind::Set, items, span).items().iter().rev().cloned().collect()
}

fn one_or_many(mut items: Vec<Value>, span: &Span) -> Option<Value> {
    if items.len() > 1 { Some(Value::list(ListKind::List, items, span)) } else { items.pop() }
}

fn object<const N: usize>(entries: [(&str, Option<Value>); N], span: &Span) -> Value {
    let entries = entries.into_iter().filter_map(|(name, value)| Some(Entry::new(name, span, value?)));
    Value::object(ObjectKind::Object, entries.collect(), span)
}

fn write(value: &Value, layout: JsonLayout, depth: usize, out: &mut Builder) -> Eval<()> {
    let (brackets, members): (_, Vec<_>) = match value.kind() {
        Kind::List(list) if !list.items().is_empty() => {
            (["[", "]"], list.items().iter().map(|it| (None, it)).collect())
        }
        Kind::Object(object) if !object.entries().is_empty() => {
            let mut entries: Vec<_> = object.entries().iter().collect();
            entries.sort_by_key(|entry| KEY_ORDER.iter().position(|key| entry.name == *key));
            (["{", "}"], entries.into_iter().map(|entry| (Some(entry.key()), &entry.value)).collect())
        }
        _ => return encode_json(value, out),
    };
    let (span, is_indented) = (value.span(), layout == JsonLayout::Indented);
    let new_line = |depth: usize| if is_indented { format!("\n{}", "  ".repeat(depth)) } else { String::new() };
    for (at, (key, member)) in members.iter().enumerate() {
        out.push_str(&[if at == 0 { brackets[0] } else { "," }, &new_line(depth + 1)].concat(), span);
        if let Some(key) = key {
            encode_json(key, out)?;
            out.push_str(if is_indented { ": " } else { ":" }, span);
        }
        write(member, layout, depth + 1, out)?;
    }
    out.push_str(&(new_line(depth) + brackets[1]), span);
    check_size(out.footprint(), span)
}
