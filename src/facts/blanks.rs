//! The blanks in a block of facts that a finding offered. One that was not filled in says nothing.

use crate::document::{MapEntry, Node, NodeValue};

pub const BLANK: &str = "TODO";

/// Removes every fact about an existing network that still holds a blank.
pub fn remove(facts: &mut Node) {
    let Some(aws) = entries(facts).and_then(|keys| keys.iter_mut().find(|entry| entry.key == "aws")) else { return };
    for section in entries(&mut aws.node).into_iter().flatten() {
        let Some(things) = entries(&mut section.node) else { continue };
        match section.key.as_str() {
            "vpcs" | "subnets" => things.retain_mut(keep_given_fields),
            // These are believed to be whole, so a part of one would say that it has no more.
            "gateways" | "securityGroups" | "hostedZones" => things.retain(|thing| !has_blank(&thing.node)),
            _ => {}
        }
    }
}

/// Returns whether the thing is still described.
fn keep_given_fields(thing: &mut MapEntry) -> bool {
    if !has_blank(&thing.node) {
        return true;
    }
    let Some(fields) = entries(&mut thing.node) else { return false };
    fields.retain(|field| !has_blank(&field.node));
    !fields.is_empty()
}

fn entries(node: &mut Node) -> Option<&mut Vec<MapEntry>> {
    match &mut node.value {
        NodeValue::Map(entries) => Some(entries),
        NodeValue::Scalar(_) | NodeValue::List(_) => None,
    }
}

fn has_blank(node: &Node) -> bool {
    node.as_str() == Some(BLANK)
        || node.items().iter().any(has_blank)
        || node.entries().iter().any(|entry| has_blank(&entry.node))
}
