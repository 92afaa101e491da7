//! Unread is not absent: whatever may change the network, and is not followed, becomes a doubt.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::values::header;
use super::{Reader, id_of};
use crate::built_in;
use crate::check::network::reading::arguments::{ACCEPT_UNREAD, ArgumentRow, ArgumentTable};
use crate::check::{Doubt, Id, Obstacle};
use crate::terraform::{Kind, Resource, Value};

/// The attributes by which a resource takes hold of a part of the network. A balancer's `dns_name` only names it.
const HANDLES: &str = "id arn name zone_id hosted_zone main_route_table_id default_route_table_id default_security_group_id \
    default_network_acl_id primary_network_interface_id";

/// Besides other providers' manifests and charts, these put targets into a group at run time.
const REGISTRARS: [&str; 2] = ["aws_ecs_", "aws_codedeploy_"];

static TABLE: LazyLock<ArgumentTable> = LazyLock::new(|| built_in::toml(include_str!("arguments.toml")));

impl<'a> Reader<'a> {
    pub(super) fn read_the_rest(&mut self) {
        let mut rows: HashMap<&str, Option<&ArgumentRow>> = HashMap::new();
        for resource in self.configuration.managed() {
            let kind = resource.address.kind();
            match *rows.entry(kind).or_insert_with(|| TABLE.row(kind)) {
                Some(row) => self.doubt_unread_argument(resource, row),
                None if TABLE.unread.other_providers.has(kind) || REGISTRARS.iter().any(|it| kind.starts_with(it)) => {
                    self.leave_targets_to(resource);
                }
                None if TABLE.unread.harmless.has(kind) => {}
                None => self.doubt_unread_resource(resource),
            }
        }
        self.read_missing_modules();
        self.read_what_scripts_are_handed();
    }

    fn doubt_unread_argument(&mut self, resource: &Resource, row: &ArgumentRow) {
        let Some(doubt) = TABLE.unread_argument(row, resource) else { return };
        let id = id_of(resource);
        // An association or a rule is no part of a path by itself, but it acts on parts.
        let is_a_part =
            self.is_part(&id) || self.model.interfaces.contains_key(&id) || self.model.services.contains_key(&id);
        let parts =
            if is_a_part || self.used_templates.contains(&id) { vec![id] } else { self.parts_in(&resource.body) };
        self.model.unread.extend(parts.into_iter().map(|id| (id, doubt.clone())));
    }

    /// It may block what passes there, and it may supply what seems to be missing.
    fn doubt_unread_resource(&mut self, resource: &Resource) {
        let kind = resource.address.kind();
        let mut parts = self.parts_in(&resource.body);
        if TABLE.unread.doubted.has(kind) {
            parts.extend(
                self.handles_in(&resource.body).into_iter().filter(|id| self.model.interfaces.contains_key(id)),
            );
        }
        for part in parts {
            let reason = format!("{} acts on {part}, and is not modelled", resource.address);
            let obstacle =
                Obstacle::unknown(reason, ACCEPT_UNREAD).rooted_in(kind).by(id_of(resource)).at(header(resource));
            let doubt = Doubt::from(obstacle);
            self.model.incomplete.insert(part.clone(), doubt.clone());
            let is_about_names = kind.starts_with("aws_route53") && self.model.networks.contains_key(&part);
            if is_about_names { &mut self.model.dns.unread } else { &mut self.model.unread }.insert(part, doubt);
        }
    }

    /// A service or a manifest that is handed a target group has its tasks or pods registered there.
    fn leave_targets_to(&mut self, resource: &Resource) {
        if self.model.target_groups.is_empty() {
            return;
        }
        for id in self.handles_in(&resource.body).into_iter().flat_map(|id| self.groups_of(id)).collect::<Vec<_>>() {
            if self.model.target_groups.contains_key(&id) {
                let reason = format!("the targets of {id} are registered at run time, through {}", resource.address);
                self.model.incomplete.insert(id, Obstacle::unknown(reason, ACCEPT_UNREAD).at(header(resource)).into());
            }
        }
    }

    /// A module that cannot be read may add rules, routes or targets to whatever it is handed.
    /// Most are handed the VPC, so only one that is named for endpoints is taken to add those.
    fn read_missing_modules(&mut self) {
        for module in &self.configuration.missing_modules {
            let source = module.arguments.str_of("source").unwrap_or_default();
            for reference in module.arguments.references() {
                let (id, doubt) = (self.identity_of(&reference), Doubt::from(&module.reason));
                if source.contains("endpoint") {
                    self.own.unknown_endpoints.insert(id.clone(), doubt.clone());
                }
                self.model.incomplete.insert(id, doubt);
            }
        }
    }

    /// A boot config has little use for the ID of a zone, a target group or a route table but to add to it.
    fn read_what_scripts_are_handed(&mut self) {
        let model = &self.model;
        let can_be_added_to = |id: &Id| {
            model.dns.zones.contains_key(id)
                || model.target_groups.contains_key(id)
                || model.route_tables.contains_key(id)
        };
        let mut doubts = Vec::new();
        for launch in &self.launches {
            let Ok(Some(user_data)) = launch.user_data else { continue };
            for id in self.referenced_handles(user_data).filter(can_be_added_to) {
                let reason = format!("the boot config of {} is handed {id}, and may add to it", launch.source.name);
                let help = "declare what it adds as a resource, or accept this unknown";
                doubts.push((id, Doubt::from(Obstacle::unknown(reason, help).at(launch.place.clone()))));
            }
        }
        self.model.incomplete.extend(doubts);
    }

    fn parts_in(&self, body: &Value) -> Vec<Id> {
        self.handles_in(body).into_iter().filter(|id| self.is_part(id)).collect()
    }

    /// Every ID in a resource's arguments, by reference or spelt out.
    fn handles_in(&self, body: &Value) -> Vec<Id> {
        let mut ids: Vec<Id> = self.referenced_handles(body).collect();
        let mut pending = vec![body];
        while let Some(value) = pending.pop() {
            match value.kind() {
                Kind::List(_) => pending.extend(value.items()),
                Kind::Object(_) => {
                    pending.extend(value.entries().iter().filter(|it| it.name != "tags").map(|entry| &entry.value));
                }
                // Every ID has a prefix and a hyphen, or is a zone's. A balancer may go by its name.
                _ => {
                    let literal = value.as_str().filter(|text| text.contains('-') || text.starts_with('Z'));
                    ids.extend(literal.map(Id::from));
                    ids.extend(
                        value.as_str().and_then(|name| self.by_name.get(&("aws_elb", name.to_owned()))).cloned(),
                    );
                }
            }
        }
        ids
    }

    fn referenced_handles(&self, value: &Value) -> impl Iterator<Item = Id> {
        let references = value.references().into_iter();
        references
            .filter(|it| HANDLES.split_whitespace().any(|name| name == it.attribute()))
            .map(|it| self.identity_of(&it))
    }

    fn is_part(&self, id: &Id) -> bool {
        let model = &self.model;
        let kind = self.inventory.made(id).map(|resource| resource.address.kind());
        model.networks.contains_key(id)
            || model.subnets.contains_key(id)
            || model.route_tables.contains_key(id)
            || model.gateways.contains_key(id)
            || model.filters.contains_key(id)
            || model.balancers.contains_key(id)
            || model.target_groups.contains_key(id)
            || self.own.endpoints.contains_key(id)
            || model.dns.zones.contains_key(id)
            || matches!(kind, Some("aws_network_interface" | "aws_lb_listener" | "aws_alb_listener"))
    }
}
