//! `fields.txt` as a JSON Schema, for editors.

use serde_json::{Map, Value, json};

use super::schema::{self, FieldKind, FieldSchema, Treatment};
use super::{API_VERSION, KINDS, LEGACY_API_VERSION};

/// The schema of any one document of a spec.
pub fn json_schema() -> Value {
    let by_kind = KINDS.map(|kind| {
        json!({
            "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
            "then": {
                "allOf": [reference("Document")],
                "properties": {"apiVersion": {"enum": [API_VERSION, LEGACY_API_VERSION]}, "spec": reference(kind)},
            },
        })
    });
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A document of a kOps spec",
        "type": "object",
        "required": ["apiVersion", "kind"],
        "properties": {"apiVersion": {"examples": [API_VERSION]}, "kind": {"examples": KINDS}},
        "allOf": by_kind,
        "definitions": schema::record_names().map(|name| (name.to_owned(), record(name))).collect::<Map<_, _>>(),
    })
}

fn reference(record: &str) -> Value {
    json!({"$ref": format!("#/definitions/{record}")})
}

fn record(name: &str) -> Value {
    let fields = schema::fields(name);
    let required = fields.iter().filter(|field| field.treatment == Treatment::Required);
    json!({
        "type": ["object", "null"],
        "properties": fields.iter().map(|it| (it.name.to_owned(), field(it))).collect::<Map<_, _>>(),
        "required": required.map(|field| field.name).collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

fn field(field: &FieldSchema) -> Value {
    let refused = |why: String| json!({"description": why, "type": "null"});
    match field.treatment {
        Treatment::DropZero | Treatment::KeepZero | Treatment::Required => value(&field.kind),
        Treatment::Ignored => json!({"description": "kOps ignores this field.", "deprecated": true}),
        Treatment::Removed { release } => refused(format!("Removed in kOps {release}.")),
        Treatment::OtherCloud => refused("Not for clusters on AWS.".to_owned()),
        Treatment::Unmodelled => refused("The built-in generator does not model this field.".to_owned()),
    }
}

/// Null counts as absent anywhere, and any scalar can be read as text.
fn value(kind: &FieldKind) -> Value {
    let text = |description: &str| json!({"type": ["string", "null"], "description": description});
    match kind {
        FieldKind::Text => json!({"type": ["string", "number", "boolean", "null"]}),
        FieldKind::Bool => json!({"type": ["boolean", "null"]}),
        FieldKind::Int | FieldKind::Long => json!({"type": ["integer", "null"]}),
        FieldKind::IntOrText => json!({"type": ["string", "integer", "null"]}),
        FieldKind::Quantity => {
            json!({"type": ["string", "number", "null"], "description": "Such as 250m, 2 or 512Mi."})
        }
        FieldKind::Duration => text("Such as 30s, 5m or 48h."),
        FieldKind::Time => text("Such as 2026-01-31T09:30:00Z."),
        FieldKind::Ip => text("An IP address."),
        FieldKind::Cidr => text("A CIDR."),
        FieldKind::Source => text("A CIDR, or the ID of a prefix list."),
        FieldKind::Any | FieldKind::Elsewhere => json!({}),
        FieldKind::OneOf(words) => {
            json!({"enum": words.iter().map(Value::from).chain([Value::Null]).collect::<Value>()})
        }
        FieldKind::List(item) => json!({"type": ["array", "null"], "items": value(item)}),
        FieldKind::Map(item) => json!({"type": ["object", "null"], "additionalProperties": value(item)}),
        FieldKind::Record(name) => reference(name),
    }
}
