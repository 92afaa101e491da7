//! YAML to plain values by the schema. Whatever is not carried over is reported.
//!
//! A bad scalar is reported and kept as text, so that later steps neither default it nor report it missing.

use std::net::IpAddr;

use ipnet::IpNet;
use itertools::Itertools;
use serde_json::{Map, Value};

use super::schema::{self, FieldKind, FieldSchema, Treatment};
use crate::document::{self, MapEntry, Node};
use crate::generate::kops::problems::Problems;
use crate::generate::kops::scalar::{Duration, Quantity, utc_time};
use crate::source::Diagnostic;
use crate::suggest;

/// Names that are too far from their v1alpha2 ones to be near misses: v1alpha3's, which kOps's manual uses in
/// places, and those of `kops create cluster`'s flags and of similar tools.
const OTHER_SPELLINGS: &[(&str, &str)] = &[
    ("controlPlaneKubelet", "masterKubelet"),
    ("enabled", "disabled"),
    ("image", "imageName"),
    ("initImage", "initImageName"),
    ("instanceType", "machineType"),
    ("isolateControlPlane", "isolateMasters"),
    ("masquerade", "disableMasquerade"),
    ("publicName", "bastionPublicName"),
    ("rootVolume", "rootVolumeSize"),
    ("tagSubnets", "DisableSubnetTags"),
    ("volumeSize", "rootVolumeSize"),
    ("volumeType", "rootVolumeType"),
];

const OTHER_CNI: &str = "use another CNI under `networking`, such as `calico: {}` or `cilium: {}`";
const CONTAINERD_ONLY: &str = "remove it: containerd is the only runtime, and its settings go under `containerd`";
const BY_SUBNET: &str = "remove it: the `type` of a group's subnets makes its machines public or private";

/// What takes the place of a field that kOps has removed or ignores. The others have nothing in their place.
const SUCCESSORS: &[(&str, &str)] = &[
    ("admissionControl", "list the plugins under `enableAdmissionPlugins`"),
    ("canal", OTHER_CNI),
    ("classic", OTHER_CNI),
    ("containerRuntime", CONTAINERD_ONLY),
    ("docker", CONTAINERD_ONLY),
    ("experimentalAllowedUnsafeSysctls", "list them under `allowedUnsafeSysctls`"),
    ("external", "write `cni: {}` to bring your own CNI"),
    ("lyftvpc", "use `amazonvpc: {}`, or Cilium with `ipam: eni`"),
    ("masterInternalName", "remove it: the name is always `api.internal.` and the cluster's"),
    ("masters", BY_SUBNET),
    ("nodes", BY_SUBNET),
    ("podInfraContainerImage", "set `containerd.sandboxImage`"),
    ("romana", OTHER_CNI),
    ("weave", OTHER_CNI),
];

fn successor_of(field: &str) -> &'static str {
    SUCCESSORS.iter().find(|(name, _)| *name == field).map_or("remove it", |(_, help)| help)
}

/// A map, read as the named record.
pub fn record(node: &Node, name: &str, problems: &mut Problems) -> Value {
    if !matches!(node.value, document::NodeValue::Map(_)) {
        return mismatch(node, "a map of fields", "write `key: value` lines under it, or `{}`", problems);
    }
    let fields = schema::fields(name);
    let mut map = Map::new();
    for entry in node.entries() {
        let Some(field) = fields.iter().find(|field| field.name == entry.key) else {
            report_unknown(entry, fields, problems);
            continue;
        };
        if let Some(value) = field_value(entry, field, problems) {
            map.insert(field.name.to_owned(), value);
        }
    }
    for field in fields {
        if field.treatment == Treatment::Required && !map.contains_key(field.name) {
            let help = match &field.kind {
                FieldKind::OneOf(words) => format!("add it, as one of: {}", itertools::join(words.iter(), ", ")),
                _ => format!("give this {name} a `{}` that is not empty", field.name),
            };
            problems.error(&node.span.first_line(), format!("`{}` is missing", field.name), help);
        }
    }
    map.into()
}

/// Reports a key that kOps does not have, and so ignores.
fn report_unknown(entry: &MapEntry, fields: &'static [FieldSchema], problems: &mut Problems) {
    let key = entry.key.as_str();
    let names = || fields.iter().map(|field| field.name);
    let mut respellings = OTHER_SPELLINGS.iter().filter(|(other, _)| *other == key).map(|(_, name)| *name);
    let respelt = respellings.find(|respelt| names().contains(respelt));
    if let Some(meant) = respelt.or_else(|| suggest::nearest(key, names())) {
        let problem = Diagnostic::warning(format!("v1alpha2 has no field `{key}` here, so kOps ignores it"));
        problems.near_miss(problem.at(&entry.key_span).help(format!("did you mean `{meant}`?")));
        return;
    }
    let holds_key = |field: &&FieldSchema| match field.kind {
        FieldKind::Record(record) => schema::fields(record).iter().any(|inner| inner.name == key),
        _ => false,
    };
    let help = match fields.iter().find(holds_key) {
        Some(parent) => format!("if it is meant for `{}`, indent it under that; else remove it", parent.name),
        None => "check its name and indentation, or remove it".to_owned(),
    };
    problems.warn(&entry.key_span, format!("kOps has no field `{key}` here, and ignores it"), help);
}

fn field_value(entry: &MapEntry, field: &FieldSchema, problems: &mut Problems) -> Option<Value> {
    let (name, at) = (field.name, &entry.key_span);
    if entry.node.is_null() {
        if matches!(field.kind, FieldKind::Record(_)) && field.treatment != Treatment::Required {
            let help = format!("write `{name}: {{}}` to use it with its defaults, or remove it");
            problems.warn(at, format!("`{name}` has no value, so kOps ignores it"), help);
        }
        return None;
    }
    match field.treatment {
        Treatment::KeepZero => return Some(value(&entry.node, &field.kind, problems)),
        Treatment::DropZero | Treatment::Required if entry.node.as_str() == Some("") => {}
        Treatment::DropZero | Treatment::Required => {
            return Some(value(&entry.node, &field.kind, problems)).filter(|value| !is_zero(value, &field.kind));
        }
        Treatment::Ignored => match (&field.kind, entry.node.as_str()) {
            (FieldKind::OneOf(words), Some(text)) if !words.iter().any(|word| word.eq_ignore_ascii_case(text)) => {
                let removed = if text == "docker" { ": it was removed in kOps 1.29" } else { "" };
                let problem = Diagnostic::error(format!("kOps no longer accepts `{name}: {text}`{removed}"));
                problems.misfit(problem.at(&entry.node.span).help(successor_of(name)), None);
            }
            _ => problems.warn(at, format!("kOps ignores `{name}`"), successor_of(name)),
        },
        Treatment::Removed { release } => {
            let problem =
                Diagnostic::error(format!("kOps no longer supports `{name}`: it was removed in kOps {release}"));
            problems.misfit(problem.at(at).help(successor_of(name)), None);
        }
        Treatment::OtherCloud => problems.error(at, format!("`{name}` is not for clusters on AWS"), "remove it"),
        Treatment::Unmodelled => {
            let help = "remove it, or run kOps as the suite's generator";
            problems.error(at, format!("the built-in generator does not model `{name}`"), help);
        }
    }
    None
}

fn is_zero(value: &Value, kind: &FieldKind) -> bool {
    match kind {
        FieldKind::Bool => value == false,
        FieldKind::Int | FieldKind::Long => value == 0,
        FieldKind::List(_) => value.as_array().is_some_and(Vec::is_empty),
        FieldKind::Map(_) => value.as_object().is_some_and(Map::is_empty),
        _ => false,
    }
}

pub fn value(node: &Node, kind: &FieldKind, problems: &mut Problems) -> Value {
    match (kind, &node.value) {
        (FieldKind::Any, _) => untyped(node),
        (FieldKind::Elsewhere, _) => Value::Null,
        (FieldKind::Record(name), _) => record(node, name, problems),
        (FieldKind::List(item), document::NodeValue::List(items)) => {
            items.iter().map(|node| value(node, item, problems)).collect()
        }
        (FieldKind::List(_), _) => mismatch(node, "a list", "start each item with `- `", problems),
        (FieldKind::Map(item), document::NodeValue::Map(entries)) => {
            entries.iter().map(|entry| (entry.key.as_str(), value(&entry.node, item, problems))).collect()
        }
        (FieldKind::Map(_), _) => mismatch(node, "a map", "write `key: value` lines under it", problems),
        // A label with no value has the empty one.
        (FieldKind::Text, _) if node.is_null() => "".into(),
        (_, document::NodeValue::Scalar(written)) => scalar(written, kind).unwrap_or_else(|(expected, help)| {
            mismatch(node, expected, &help, problems);
            written.text.as_str().into()
        }),
        _ => mismatch(node, "a single value", "put it on the line of its key, quoted if it holds `: `", problems),
    }
}

fn mismatch(node: &Node, expected: &str, help: &str, problems: &mut Problems) -> Value {
    problems.error(&node.span.first_line(), format!("expected {expected}, found {}", node.describe()), help);
    Value::Null
}

/// What was expected, and how to write it.
type Expected = (&'static str, String);

fn scalar(written: &document::Scalar, kind: &FieldKind) -> Result<Value, Expected> {
    let text = written.text.as_str();
    let (read, expected, help) = match kind {
        FieldKind::Cidr => return cidr(text),
        FieldKind::Source if !text.starts_with("pl-") => return cidr(text),
        FieldKind::OneOf(words) if !words.iter().any(|word| word == text) => {
            return Err(("a value that kOps knows", suggest::choices(text, &words.iter().collect::<Vec<_>>())));
        }
        FieldKind::IntOrText => return Ok(written.as_i64().map_or_else(|| text.into(), Value::from)),
        FieldKind::Bool => (written.as_bool().map(Value::from), "a boolean", "write `true` or `false`, without quotes"),
        FieldKind::Int => (
            written.as_i64().filter(|&number| i32::try_from(number).is_ok()).map(Value::from),
            "a whole number",
            "write one that fits in 32 bits, without quotes or a unit",
        ),
        FieldKind::Long => (written.as_i64().map(Value::from), "a whole number", "write one without quotes or a unit"),
        FieldKind::Quantity => {
            (Quantity::parse(text).map(|q| q.to_string().into()), "a quantity", "write it like `250m`, `2` or `512Mi`")
        }
        FieldKind::Duration => {
            (Duration::parse(text).map(|d| d.to_string().into()), "a duration", "write it like `30s`, `5m` or `48h`")
        }
        FieldKind::Time => (utc_time(text).map(Value::from), "a time", "write it like `2026-01-31T09:30:00Z`"),
        FieldKind::Ip => {
            (text.parse::<IpAddr>().ok().map(|_| text.into()), "an IP address", "write it like `10.0.0.2`")
        }
        _ => return Ok(text.into()),
    };
    read.ok_or_else(|| (expected, help.to_owned()))
}

fn cidr(text: &str) -> Result<Value, Expected> {
    match (text.parse::<IpNet>(), text.parse::<IpAddr>()) {
        (Ok(network), _) if network == network.trunc() => Ok(text.into()),
        (Ok(network), _) => {
            Err(("a CIDR with no bits set past its prefix", format!("did you mean `{}`?", network.trunc())))
        }
        (_, Ok(address)) => Err(("a CIDR", format!("did you mean `{}`?", IpNet::from(address)))),
        _ => Err(("a CIDR", "write it like `172.20.0.0/16`".to_owned())),
    }
}

/// A value that has no schema, typed by its spelling.
pub fn untyped(node: &Node) -> Value {
    match &node.value {
        document::NodeValue::List(items) => items.iter().map(untyped).collect(),
        document::NodeValue::Map(entries) => {
            entries.iter().map(|entry| (entry.key.as_str(), untyped(&entry.node))).collect()
        }
        document::NodeValue::Scalar(scalar) if scalar.is_null() => Value::Null,
        document::NodeValue::Scalar(scalar) => (scalar.as_bool().map(Value::from))
            .or_else(|| scalar.as_i64().map(Value::from))
            .or_else(|| scalar.as_f64().map(Value::from))
            .unwrap_or_else(|| scalar.text.as_str().into()),
    }
}
