//! Terraform's resources to a [`Model`].

mod acls;
mod balancers;
mod databases;
mod default_vpc;
mod dns;
mod effects;
mod eks;
mod endpoints;
mod existing;
mod fargate;
mod file_systems;
mod gateways;
mod identity;
mod images;
mod interfaces;
mod inventory;
mod listeners;
mod lookups;
mod machines;
mod node_classes;
mod processors;
mod public_access;
mod ranges;
mod recorded;
mod regions;
mod resolvers;
mod routes;
mod security_groups;
mod subnets;
mod tags;
mod templates;
mod transit;
mod unread;
mod values;

use std::collections::{HashMap, HashSet};

use super::own::AwsParts;
use super::phrases::PHRASES;
use crate::check::network::model::{Id, Model};
use crate::check::{EksClusters, Machine};
use crate::facts::Facts;
use crate::terraform::{Configuration, Resource, Value};

pub struct Reader<'a> {
    pub model: Model,
    pub own: AwsParts,
    /// The resource that gives each subnet its route table, unless it has the main one.
    pub associations: HashMap<Id, Id>,
    pub launches: Vec<Machine<'a>>,
    /// The launch templates that some resource starts machines from.
    used_templates: HashSet<Id>,
    pub(super) configuration: &'a Configuration,
    facts: &'a Facts,
    pub(super) inventory: inventory::AwsInventory<'a>,
    /// The default subnets that the files mention, and the region of each default VPC.
    defaults: HashMap<Id, default_vpc::DefaultSubnet>,
    default_regions: HashMap<Id, &'a str>,
    /// For an autoscaling group, the machines that it starts from further templates.
    variants: HashMap<Id, Vec<Id>>,
    /// Resources by type and `name` attribute: a reference to a name arrives as the name itself.
    by_name: HashMap<(&'a str, String), Id>,
    /// The tags that a resource gets from others.
    added_tags: HashMap<Id, Vec<(String, Value)>>,
    /// The VPC that existing subnets are taken to be in.
    existing_vpc: Option<Id>,
    built_ins: identity::BuiltIns,
    eks: EksClusters<'a>,
}

impl<'a> Reader<'a> {
    pub fn read(configuration: &'a Configuration, facts: &'a Facts) -> Self {
        let mut reader = Self {
            model: Model { phrases: &PHRASES, other_addresses: facts.aws.other_addresses.clone(), ..Model::default() },
            own: AwsParts::default(),
            associations: HashMap::new(),
            launches: Vec::new(),
            used_templates: HashSet::new(),
            configuration,
            facts,
            inventory: inventory::AwsInventory::new(configuration),
            defaults: HashMap::new(),
            default_regions: HashMap::new(),
            variants: HashMap::new(),
            by_name: HashMap::new(),
            added_tags: HashMap::new(),
            existing_vpc: None,
            built_ins: identity::BuiltIns::default(),
            eks: EksClusters::of(configuration),
        };
        reader.adopt_defaults();
        // Twice, since a default group is named after its VPC, and either may be what a data source finds.
        reader.read_lookups();
        reader.index_names();
        reader.read_lookups();
        reader.read_vpcs();
        reader.read_subnets();
        reader.read_default_settings();
        reader.read_regions();
        reader.read_gateways();
        reader.read_transit_gateways();
        reader.read_routes();
        reader.read_acls();
        reader.add_cluster_groups();
        reader.read_security_groups();
        reader.read_machines();
        reader.read_nat_instances();
        reader.read_databases();
        reader.read_file_systems();
        reader.read_eks();
        reader.read_fargate_tasks();
        reader.read_balancers();
        reader.read_dns();
        reader.read_public_access();
        reader.read_recorded_hosts();
        reader.read_the_rest();
        reader.finish_machines();
        reader.model.index.take();
        reader
    }
}

fn id_of(resource: &Resource) -> Id {
    resource.address.as_str().into()
}
