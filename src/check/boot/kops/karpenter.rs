//! Karpenter's nodes have no launch template: an `EC2NodeClass` in its add-on says how they start.

use super::store::Store;
use crate::check::network::aws::{Id, Machine, Membership, Reader};
use crate::check::{Doubt, Setting};
use crate::document::Node;
use crate::source::Span;
use crate::source::diagnostic::Result;
use crate::userdata::Text;

/// Each node class as a machine, with its user-data. A machine whose selectors match nothing in the files has no subnets.
pub fn node_classes(reader: &Reader<'_>, store: &Store<'_>) -> Result<Vec<(Machine, Text)>> {
    let mut classes = Vec::new();
    for manifest in store.under("/addons/karpenter").filter_map(|object| object.text()) {
        // The add-on is mostly CRDs, which are not worth parsing.
        let whole = Text::from(&manifest);
        let documents = whole
            .split("\n---")
            .filter(|document| document.lines().any(|line| line.trim_end() == "kind: EC2NodeClass"));
        for text in documents.map(|document| whole.part(document)) {
            for class in text.detached_yaml()? {
                let Some(user_data) = class.at("spec.userData").and_then(|node| text.scalar(node)) else { continue };
                classes.push((machine(reader, &class, &|node| text.place_of(node.span.range())), user_data));
            }
        }
    }
    Ok(classes)
}

fn machine(reader: &Reader<'_>, class: &Node, place: &dyn Fn(&Node) -> Option<Span>) -> Machine {
    let name = class.str_at("metadata.name").unwrap_or_default();
    let mut machine = Machine::new(format!("EC2NodeClass/{name}").into(), name.into());
    let selected = |kind, field: &str| -> Vec<Id> {
        let terms = class.items_at(field).iter().filter_map(|term| term.get("tags"));
        let selected = terms.flat_map(|tags| {
            let tags: Vec<_> =
                tags.entries().iter().map(|tag| (tag.key.as_str(), tag.node.as_str().unwrap_or_default())).collect();
            reader.tagged(kind, &tags)
        });
        let by_id = class.items_at(field).iter().filter_map(|term| term.str_at("id").map(Id::from));
        itertools::Itertools::unique(selected.chain(by_id)).collect()
    };
    let network = &reader.network;
    machine.subnets = selected("aws_subnet", "spec.subnetSelectorTerms");
    machine.subnets.retain(|id| network.subnets.contains_key(id));
    let groups = selected("aws_security_group", "spec.securityGroupSelectorTerms");
    let all_seen = !groups.is_empty() && groups.iter().all(|id| network.security_groups.contains_key(id));
    let doubt = || {
        Doubt::new(
            format!("the security groups that {name} selects are not in the files"),
            "select groups that these files create",
        )
    };
    machine.membership = Membership { groups, unseen: (!all_seen).then(doubt) };
    if let Some(public) = class.at("spec.associatePublicIPAddress") {
        machine.wants_public_ipv4 = Setting { value: Ok(public.as_bool()), place: place(public) };
    }
    if let Some(endpoint) = class.at("spec.metadataOptions.httpEndpoint") {
        machine.metadata = Setting { value: Ok(endpoint.as_str() != Some("disabled")), place: place(endpoint) };
    }
    machine.max_count = u32::MAX;
    machine.place = class.at("metadata.name").and_then(place);
    machine
}
