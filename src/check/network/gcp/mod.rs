//! Google Cloud. A network is global, with one route table and one list of firewall rules, and its subnets are regional.

mod backends;
mod balancers;
mod dns;
mod firewalls;
mod gke;
mod links;
mod machines;
mod names;
mod nat;
mod networks;
mod routes;
mod sql;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::model::{Model, Phrases, Placement};
use super::modelled::CloudReader;
use super::reading::arguments::ArgumentTable;
use super::reading::resources::Resources;
use super::trace::Platform;
use crate::built_in;
use crate::check::{Doubt, Endpoint, Flow, Id, Machine, NetworkEffect, Obstacle, Trace};
use crate::facts::Facts;
use crate::terraform::Configuration;
use balancers::RegionalFront;
use firewalls::Identity;
use gke::ControlPlane;
use sql::SqlInstance;

static ARGUMENTS: LazyLock<ArgumentTable> = LazyLock::new(|| built_in::toml(include_str!("arguments.toml")));

/// The products that make up a network. The others only live in one.
const PRODUCTS: [&str; 5] =
    ["google_compute_", "google_container_", "google_dns_", "google_network_", "google_sql_database_instance"];

static PHRASES: Phrases = Phrases {
    cloud: "Google Cloud",
    resolver: "the metadata server",
    resolver_settings: "the DNS policy",
    dns: "Cloud DNS",
    strict_balancer: "this kind of balancer",
    target_noun: "instance",
    label_noun: Some("source tag or service account"),
    ipv4_way_out: "`default-internet-gateway`",
    ipv6_way_out: "`default-internet-gateway`",
    unpublished_ranges: &names::API_RANGES,
    give_ipv4: "set `stack_type = \"IPV4_IPV6\"` on its `network_interface`",
    give_ipv6: "set `stack_type = \"IPV4_IPV6\"` on its `network_interface` and on the subnet",
    give_public_address: "add an `access_config` block to its `network_interface`",
    name_by_reference: "name the address by reference, as in \"${google_compute_address.nat.address}/32\"",
    describe_address: "pin the address with `network_ip`, or name it by reference",
    add_rule: "add a `google_compute_firewall` to {filters} that allows {direction} on {what}",
    use_nat: "give subnet {subnet} a `google_compute_router_nat` in its own region",
    allow_forwarding: "set `can_ip_forward = true`",
    accept_peering: "add a `google_compute_network_peering` in the other direction too",
    attach_target: "add the instances to a group in its `backend`",
    add_listener: "add port {port} to the forwarding rule's `ports` or `port_range`",
    drop_proxy_header: "set `proxy_header = \"NONE\"`",
    associate_zone: "add the network to the zone's `private_visibility_config`",
    ..Phrases::PLAIN
};

pub struct Google<'a> {
    resources: Resources<'a>,
    model: Model,
    machines: Vec<Machine<'a>>,
    /// What rules and routes know each interface by.
    identities: Vec<Identity<'a>>,
    /// The region of each subnet, as [`links::region_of`] spells it.
    regions: BTreeMap<Id, String>,
    regional_fronts: BTreeMap<Id, RegionalFront>,
    control_planes: BTreeMap<Id, ControlPlane>,
    databases: BTreeMap<Id, SqlInstance>,
    /// Why something may have been added to a resource that cannot be told.
    strays: Vec<Doubt>,
}

impl<'a> Google<'a> {
    /// `None` if the root module makes nothing there.
    pub fn read(configuration: &'a Configuration, facts: &Facts) -> Option<Self> {
        let resources = Resources::of(configuration, &PRODUCTS);
        if resources.is_empty() {
            return None;
        }
        let mut model = Model { phrases: &PHRASES, service_ranges: names::API_RANGES.into(), ..Model::default() };
        model.dns.facts = facts.names.clone();
        let mut cloud = Self {
            resources,
            model,
            machines: Vec::new(),
            identities: Vec::new(),
            regions: BTreeMap::new(),
            regional_fronts: BTreeMap::new(),
            control_planes: BTreeMap::new(),
            databases: BTreeMap::new(),
            strays: Vec::new(),
        };
        cloud.read_networks();
        cloud.read_machines();
        cloud.read_clusters();
        cloud.read_databases();
        cloud.read_balancers();
        // These act on every subnet and interface, so they come once all are known.
        cloud.read_routes();
        cloud.read_nat();
        cloud.read_firewalls();
        cloud.read_dns();
        cloud.model.mark_members(&mut cloud.machines);
        cloud.resources.doubt_the_rest(&ARGUMENTS, &mut cloud.model);
        for doubt in &cloud.strays {
            cloud.model.doubt_omissions(doubt);
        }
        Some(cloud)
    }
}

impl<'a> CloudReader<'a> for Google<'a> {
    fn model(&self) -> &Model {
        &self.model
    }

    fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    fn machines(&self) -> Vec<Machine<'a>> {
        self.machines.clone()
    }

    fn platform(&self) -> &dyn Platform {
        self
    }

    fn learn(&mut self, machine: &Id, effect: &NetworkEffect) {
        if matches!(effect, NetworkEffect::Holds(_) | NetworkEffect::TakesAddress) {
            let reason = format!("{machine} takes a further address as it boots");
            self.model.unplaced = Some(Doubt::new(reason, "accept this unknown if the network delivers it there"));
        }
    }

    fn objection(&self, from: Placement<'_>, _to: &Endpoint, trace: &Trace) -> Option<Obstacle> {
        self.out_of_region(from, trace)
    }

    fn boots_too_early(&self, from: Placement<'_>, trace: &Trace) -> Option<Obstacle> {
        self.boots_before_nat(from, trace)
    }

    fn own_flows(&self) -> Vec<Flow> {
        self.autohealing_checks()
    }
}
