//! Hetzner Cloud. A server has up to two sides: the public one has firewalls and no routes, and the private one has
//! routes and no firewalls.

mod addresses;
mod balancers;
mod dns;
mod firewalls;
mod guests;
mod networks;
mod selector;
mod servers;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use super::model::{Model, Phrases, Placement};
use super::modelled::CloudReader;
use super::reading::arguments::ArgumentTable;
use super::reading::resources::Resources;
use super::reading::values::{doubt_about, header};
use crate::built_in;
use crate::check::{Doubt, Endpoint, Host, Id, Known, Machine, NetworkEffect, Obstacle, Trace};
use crate::facts::Facts;
use crate::terraform::{Configuration, Resource, Value};
use guests::Guest;

static ARGUMENTS: LazyLock<ArgumentTable> = LazyLock::new(|| built_in::toml(include_str!("arguments.toml")));

static PHRASES: Phrases = Phrases {
    cloud: "Hetzner",
    resolver: "Hetzner's resolvers",
    resolver_settings: "its boot config",
    target_noun: "server",
    give_ipv4: "set `ipv4_enabled = true` in its `public_net`, or route 0.0.0.0/0 through a server that masquerades",
    give_ipv6: "set `ipv6_enabled = true` in its `public_net`",
    describe_address: "pin the address with `ip`, or name it by reference",
    add_rule: "add a `rule` to {filters} that allows {direction} on {what}; or use a private address, which no firewall filters",
    attach_target: "add an `hcloud_load_balancer_target`, or make its `label_selector` match the servers' `labels`",
    add_listener: "add an `hcloud_load_balancer_service` with `listen_port = {port}`",
    drop_proxy_header: "set `proxyprotocol = false`",
    ..Phrases::PLAIN
};

pub struct Hetzner<'a> {
    resources: Resources<'a>,
    model: Model,
    machines: Vec<Machine<'a>>,
    /// What each server's own system does about the network, by the server's ID.
    guests: BTreeMap<Id, Guest>,
    /// The server that each floating or alias IP is delivered to.
    assigned: HashMap<Host, Id>,
    /// Why something may have been added to a resource that cannot be told.
    strays: Vec<Doubt>,
}

impl<'a> Hetzner<'a> {
    /// `None` if the root module makes nothing there.
    pub fn read(configuration: &'a Configuration, facts: &Facts) -> Option<Self> {
        let resources = Resources::of(configuration, &["hcloud_"]);
        if resources.is_empty() {
            return None;
        }
        let mut model = Model { phrases: &PHRASES, ..Model::default() };
        model.dns.facts = facts.names.clone();
        let mut cloud = Self {
            resources,
            model,
            machines: Vec::new(),
            guests: BTreeMap::new(),
            assigned: HashMap::new(),
            strays: Vec::new(),
        };
        cloud.read_networks();
        cloud.read_servers();
        cloud.read_floating_ips();
        cloud.read_routes();
        cloud.read_balancers();
        cloud.read_firewalls();
        cloud.read_dns();
        cloud.set_up_guests();
        cloud.model.mark_members(&mut cloud.machines);
        cloud.resources.doubt_the_rest(&ARGUMENTS, &mut cloud.model);
        for doubt in &cloud.strays {
            cloud.model.doubt_omissions(doubt);
        }
        Some(cloud)
    }

    /// The resource of this type that `value` is the ID of, directly or through a data source.
    fn find(&self, kind: &str, value: &Value) -> Known<&'a Resource> {
        let Some(named) = self.resources.behind(value).filter(|named| named.address.kind() == kind) else {
            return Err(doubt_about(value, &format!("the ID of an `{kind}` in the files")));
        };
        if named.address.is_managed() {
            return Ok(named);
        }
        let has_its_name =
            |other: &&Resource| named.get("name").zip(other.get("name")).is_some_and(|(a, b)| a.is_identical_to(b));
        self.resources.all(&[kind]).into_iter().find(has_its_name).ok_or_else(|| {
            let reason = format!("{} finds what is not in the files", named.address);
            Obstacle::unknown(reason, "check it together with the files that make it, or accept this unknown")
                .at(header(named))
                .into()
        })
    }

    /// The resources of type `kind` by the ID of the `parent` that their `argument` names.
    fn children(&mut self, kind: &str, argument: &str, parent: &str) -> BTreeMap<&'a str, Vec<&'a Resource>> {
        let mut children: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for child in self.resources.all(&[kind]) {
            let Some(value) = child.get(argument) else { continue };
            match self.find(parent, value) {
                Ok(parent) => children.entry(parent.address.as_str()).or_default().push(child),
                Err(doubt) if value.as_unknown().is_some() => self.strays.push(doubt),
                // It belongs to one that exists already.
                Err(_) => {}
            }
        }
        children
    }
}

impl<'a> CloudReader<'a> for Hetzner<'a> {
    fn model(&self) -> &Model {
        &self.model
    }

    fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    fn machines(&self) -> Vec<Machine<'a>> {
        self.machines.clone()
    }

    fn learn(&mut self, server: &Id, effect: &NetworkEffect) {
        self.learn_of_guest(server, effect);
    }

    fn objection(&self, from: Placement<'_>, to: &Endpoint, trace: &Trace) -> Option<Obstacle> {
        self.comes_too_early(from, to, trace)
    }
}
