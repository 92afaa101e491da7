//! One provider's resources by type, and the account of those that its reader does not follow.

use std::collections::BTreeMap;

use super::arguments::{ACCEPT_UNREAD, ArgumentTable};
use super::values::header;
use crate::check::network::model::Model;
use crate::check::{Doubt, Id, Obstacle};
use crate::terraform::{Configuration, Origin, Resource, Value};

pub fn id_of(resource: &Resource) -> Id {
    resource.address.as_str().into()
}

/// What the source of a root module creates. State spells IDs and user-data in other ways, and is not among them.
pub struct Resources<'a> {
    pub configuration: &'a Configuration,
    by_type: BTreeMap<&'a str, Vec<&'a Resource>>,
}

impl<'a> Resources<'a> {
    /// Those whose types start with one of `prefixes`.
    pub fn of(configuration: &'a Configuration, prefixes: &[&str]) -> Self {
        let mut by_type: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for resource in &configuration.resources {
            let address = &resource.address;
            let is_ours = prefixes.iter().any(|prefix| address.kind().starts_with(prefix));
            if is_ours && address.is_managed() && resource.origin == Origin::Source {
                by_type.entry(address.kind()).or_default().push(resource);
            }
        }
        Self { configuration, by_type }
    }

    pub fn is_empty(&self) -> bool {
        self.by_type.is_empty()
    }

    pub fn all(&self, kinds: &[&str]) -> Vec<&'a Resource> {
        kinds.iter().filter_map(|kind| self.by_type.get(kind)).flatten().copied().collect()
    }

    /// The resource or data source of which `value` is an attribute.
    pub fn behind(&self, value: &Value) -> Option<&'a Resource> {
        self.configuration.resource(&value.as_reference()?.address)
    }

    /// Turns each type and each argument that `table` does not list into a doubt, and each module that is missing.
    pub fn doubt_the_rest(&self, table: &ArgumentTable, model: &mut Model) {
        for (kind, resources) in &self.by_type {
            let row = table.row(kind);
            if row.is_none() && table.unread.harmless.has(kind) {
                continue;
            }
            for resource in resources {
                let doubt = match row {
                    Some(row) => table.unread_argument(row, resource),
                    None => Some(not_modelled(resource)),
                };
                if let Some(doubt) = doubt {
                    model.doubt_part(&id_of(resource), &doubt);
                }
            }
        }
        // These clouds know things by name, so a module needs no reference in order to add to them.
        for module in &self.configuration.missing_modules {
            model.doubt_omissions(&Doubt::from(&module.reason));
        }
    }
}

fn not_modelled(resource: &Resource) -> Doubt {
    let reason = format!("{} may act on the network, and is not modelled", resource.address);
    let obstacle = Obstacle::unknown(reason, ACCEPT_UNREAD).rooted_in(resource.address.kind());
    obstacle.by(id_of(resource)).at(header(resource)).into()
}

impl Model {
    /// Puts in doubt what passes the resource. If it is no part of a path by itself, it may act on any.
    pub fn doubt_part(&mut self, id: &Id, doubt: &Doubt) {
        let is_part = self.interfaces.contains_key(id)
            || self.subnets.contains_key(id)
            || self.networks.contains_key(id)
            || self.filters.contains_key(id)
            || self.gateways.contains_key(id)
            || self.balancers.contains_key(id)
            || self.target_groups.contains_key(id)
            || self.dns.zones.contains_key(id)
            || self.dns.records.iter().any(|record| record.id == *id)
            || self.interfaces.values().any(|interface| interface.template.as_ref() == Some(id));
        if is_part {
            self.unread.insert(id.clone(), doubt.clone());
            self.incomplete.insert(id.clone(), doubt.clone());
            return;
        }
        self.unread.extend(self.networks.keys().map(|network| (network.clone(), doubt.clone())));
        self.doubt_omissions(doubt);
    }

    /// For what may add a rule, a route, a record or a target anywhere: whatever seems to be missing is then in doubt.
    pub fn doubt_omissions(&mut self, doubt: &Doubt) {
        let parts = (self.networks.keys())
            .chain(self.subnets.keys())
            .chain(self.interfaces.keys())
            .chain(self.filters.keys())
            .chain(self.balancers.keys())
            .chain(self.target_groups.keys())
            .chain(self.dns.zones.keys());
        self.incomplete.extend(parts.map(|id| (id.clone(), doubt.clone())));
    }
}
