//! Karpenter's nodes have no launch template: an `EC2NodeClass` says how they start.

use super::Reader;
use crate::check::network::aws::model::{Id, Machine, Membership};
use crate::check::{self, Doubt, Setting};
use crate::document::Node;
use crate::source::Span;

impl<'a> Reader<'a> {
    /// `None` if the class selects no subnet in the files.
    pub fn launch_node_class(
        &mut self,
        class: &Node,
        place: &dyn Fn(&Node) -> Option<Span>,
    ) -> Option<check::Machine<'a>> {
        let name = class.str_at("metadata.name").unwrap_or_default();
        let mut machine = Machine::new(format!("EC2NodeClass/{name}").into(), name.into());
        let selected = |kind, field: &str| -> Vec<Id> {
            let terms = class.items_at(field).iter().filter_map(|term| term.get("tags"));
            let selected = terms.flat_map(|tags| {
                let tags: Vec<_> = tags
                    .entries()
                    .iter()
                    .map(|tag| (tag.key.as_str(), tag.node.as_str().unwrap_or_default()))
                    .collect();
                self.tagged(kind, &tags)
            });
            let by_id = class.items_at(field).iter().filter_map(|term| term.str_at("id").map(Id::from));
            itertools::Itertools::unique(selected.chain(by_id)).collect()
        };
        let network = &self.network;
        machine.subnets = selected("aws_subnet", "spec.subnetSelectorTerms");
        machine.subnets.retain(|id| network.subnets.contains_key(id));
        if machine.subnets.is_empty() {
            return None;
        }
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

        let launched = check::Machine {
            max_count: machine.max_count,
            place: machine.place.clone(),
            ..check::Machine::new(machine.flow_source(), None)
        };
        self.network.machines.insert(machine.id.clone(), machine);
        Some(launched)
    }
}
