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
mod listeners;
mod lookups;
mod machines;
mod node_classes;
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

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::own::AwsParts;
use super::phrases::PHRASES;
use crate::check::network::model::{Id, Model};
use crate::check::{EksClusters, Machine};
use crate::facts::Facts;
use crate::terraform::{Address, Configuration, Mode, Origin, Resource, Value};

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
    by_kind: HashMap<&'a str, Vec<&'a Resource>>,
    /// The managed resources of AWS, by address.
    managed: HashMap<&'a str, &'a Resource>,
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
    /// Whether the first resource comes after the second, for each pair that was asked about.
    waits: RefCell<HashMap<[Address; 2], bool>>,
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
            by_kind: HashMap::new(),
            managed: HashMap::new(),
            defaults: HashMap::new(),
            default_regions: HashMap::new(),
            variants: HashMap::new(),
            by_name: HashMap::new(),
            added_tags: HashMap::new(),
            existing_vpc: None,
            built_ins: identity::BuiltIns::default(),
            waits: RefCell::default(),
            eks: EksClusters::of(configuration),
        };
        for resource in &configuration.resources {
            reader.by_kind.entry(resource.address.kind()).or_default().push(resource);
            if resource.address.mode() == Mode::Managed && resource.address.kind().starts_with("aws_") {
                reader.managed.insert(resource.address.as_str(), resource);
            }
        }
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

    /// The managed resource with this address.
    pub(super) fn made(&self, id: &str) -> Option<&'a Resource> {
        self.managed.get(id).copied()
    }

    /// Whether `other` is there when `resource` is created. It is after an EKS cluster, which takes far longer to make.
    pub(super) fn comes_after(&self, resource: &Resource, other: &Resource) -> bool {
        let follow = || {
            let dependencies = self.configuration.dependencies.of(&resource.address);
            let clusters = self.all(&["aws_eks_cluster"]).into_iter().filter(|it| it.origin == Origin::Source);
            clusters.chain([other]).any(|it| dependencies.on(&it.address).is_some())
        };
        *self.waits.borrow_mut().entry([resource.address.clone(), other.address.clone()]).or_insert_with(follow)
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
}

fn id_of(resource: &Resource) -> Id {
    resource.address.as_str().into()
}
