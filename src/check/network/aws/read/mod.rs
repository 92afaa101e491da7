//! Terraform's resources to an [`AwsNetwork`].

mod acls;
mod balancers;
mod dns;
mod existing;
mod gateways;
mod identity;
mod images;
mod machines;
mod node_classes;
mod ranges;
mod routes;
mod security_groups;
mod subnets;
mod values;

use std::collections::{HashMap, HashSet};

use super::model::{AwsNetwork, Id};
use crate::check::Machine;
use crate::check::model::known::Doubt;
use crate::facts::Facts;
use crate::terraform::{Configuration, Mode, Resource, Value};

pub struct Reader<'a> {
    pub network: AwsNetwork,
    pub launches: Vec<Machine<'a>>,
    /// The launch templates that some resource starts machines from.
    used_templates: HashSet<Id>,
    configuration: &'a Configuration,
    facts: &'a Facts,
    by_kind: HashMap<&'a str, Vec<&'a Resource>>,
    /// Resources by type and `name` attribute: a reference to a name arrives as the name itself.
    by_name: HashMap<(&'a str, String), Id>,
    /// The VPC that existing subnets are taken to be in.
    existing_vpc: Option<Id>,
    built_ins: identity::BuiltIns,
}

impl<'a> Reader<'a> {
    pub fn read(configuration: &'a Configuration, facts: &'a Facts) -> Self {
        let mut reader = Self {
            network: AwsNetwork { other_addresses: facts.aws.other_addresses.clone(), ..AwsNetwork::default() },
            launches: Vec::new(),
            used_templates: HashSet::new(),
            configuration,
            facts,
            by_kind: HashMap::new(),
            by_name: HashMap::new(),
            existing_vpc: None,
            built_ins: identity::BuiltIns::default(),
        };
        for resource in &configuration.resources {
            reader.by_kind.entry(resource.address.kind()).or_default().push(resource);
        }
        reader.index_names();
        reader.read_vpcs();
        reader.read_subnets();
        reader.read_gateways();
        reader.read_routes();
        reader.read_acls();
        reader.read_security_groups();
        reader.read_machines();
        reader.read_balancers();
        reader.read_dns();
        reader.read_missing_modules();
        reader.finish_machines();
        reader
    }

    /// The managed resources of these types.
    fn all(&self, kinds: &[&'a str]) -> Vec<&'a Resource> {
        kinds.iter().flat_map(|kind| self.of(Mode::Managed, kind)).collect()
    }

    fn data(&self, kind: &'a str) -> Vec<&'a Resource> {
        self.of(Mode::Data, kind).collect()
    }

    fn of(&self, mode: Mode, kind: &'a str) -> impl Iterator<Item = &'a Resource> {
        self.by_kind.get(kind).into_iter().flatten().copied().filter(move |resource| resource.address.mode() == mode)
    }

    /// A module that cannot be read may add rules, routes or targets to whatever it is handed.
    fn read_missing_modules(&mut self) {
        for module in &self.configuration.missing_modules {
            let mut pending: Vec<&Value> = vec![&module.arguments];
            while let Some(value) = pending.pop() {
                if value.as_reference().is_some() {
                    self.network.incomplete.extend(self.identity(value).map(|id| (id, Doubt::from(&module.reason))));
                }
                pending.extend(value.entries().iter().map(|entry| &entry.value));
                pending.extend(value.items().iter().filter(|item| !std::ptr::eq(*item, value)));
            }
        }
    }
}

fn id_of(resource: &Resource) -> Id {
    resource.address.as_str().into()
}
