//! Networks, their subnets and their routes, and the public side that all servers share.

use std::net::IpAddr;

use super::Hetzner;
use crate::check::network::model::{
    Family, Gateway, OwnedAddress, PrivateNetwork, Range, Reserved, Route, RouteTable, Subnet,
};
use crate::check::network::reading::parts::{ipv4_range, pinned_address};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, header, host, may_not_exist};
use crate::check::{Cause, Doubt, Host, Id, Obstacle};
use crate::terraform::{Resource, Value};

/// The ID of the public side, as a network, a subnet and a route table.
pub const PUBLIC: &str = "Hetzner's public network";

/// The locations of each network zone.
const ZONES: [(&str, &[&str]); 4] = [
    ("eu-central", &["fsn1", "nbg1", "hel1"]),
    ("us-east", &["ash"]),
    ("us-west", &["hil"]),
    ("ap-southeast", &["sin"]),
];

impl Hetzner<'_> {
    pub(super) fn read_networks(&mut self) {
        self.model.add_public_side(PUBLIC);
        for network in self.resources.all(&["hcloud_network"]) {
            self.add_network(id_of(network), Some(network), None);
        }
        for resource in self.resources.all(&["hcloud_network_subnet"]) {
            let Some(network) = resource.get("network_id").map(|value| self.network(value)) else { continue };
            let mut subnet = Subnet::new(id_of(resource), network.clone(), Ok(network.clone()));
            subnet.ipv4 = ipv4_range(&resource.body, "ip_range");
            subnet.unseen = self.model.networks[&network].unseen.clone();
            subnet.place = header(resource);
            if resource.body.is("type", "vswitch", "").value != Ok(false) {
                subnet.unseen = Some(Doubt::new("a vSwitch leads to dedicated servers", "accept this unknown"));
            }
            // The gateway has the first address of the network's range, in whichever subnet that lies.
            if let [Range::Net(whole)] = self.model.networks[&network].ranges[..]
                && subnet.holds(whole.network()).is_some()
            {
                subnet.reserved = Reserved { first: 2, last: 0 };
            }
            self.model.subnets.insert(subnet.id.clone(), subnet);
        }
    }

    /// A network has one route table, which goes by the same ID.
    fn add_network(&mut self, id: Id, resource: Option<&Resource>, unseen: Option<Doubt>) {
        let range = resource.and_then(|it| ipv4_range(&it.body, "ip_range").value.ok().flatten());
        let place = resource.and_then(header);
        let reason = format!("{id} has no route out, and a network gives none by itself");
        let help = "give the server a public IPv4 address, or add an `hcloud_network_route` that sends 0.0.0.0/0 to a \
            server that masquerades";
        let if_no_route = match &unseen {
            Some(doubt) => doubt.obstacle(),
            None => Obstacle::new(Cause::NoRoute, reason, help).by(id.clone()).at(place.clone()),
        };
        self.model
            .route_tables
            .insert(id.clone(), RouteTable { routes: Vec::new(), if_no_route: Some(if_no_route), place });
        self.model
            .networks
            .insert(id, PrivateNetwork { ranges: Vec::from_iter(range), unseen, ..PrivateNetwork::default() });
    }

    /// The network that `value` names. One that is not in the files goes by the way in which it is named.
    fn network(&mut self, value: &Value) -> Id {
        let doubt = match self.find("hcloud_network", value) {
            Ok(network) => return id_of(network),
            Err(doubt) => doubt,
        };
        let id: Id = format!("network {}", value.spelled()).into();
        if !self.model.networks.contains_key(&id) {
            self.add_network(id.clone(), None, Some(doubt));
            self.model.networks.entry(id.clone()).and_modify(|network| network.anonymous = true);
        }
        id
    }

    /// The subnet that a `network` block, or a resource with the same arguments, attaches to.
    pub(super) fn subnet_of(&mut self, attachment: &Value) -> Option<Id> {
        let named = attachment.first(&["subnet_id", "network_id"])?;
        if let Ok(subnet) = self.find("hcloud_network_subnet", named) {
            return Some(id_of(subnet));
        }
        let network = self.network(named);
        let subnets = self.model.subnets.values().filter(|subnet| subnet.network == network);
        let found = match pinned_address(attachment, "ip") {
            Some(ip) => subnets.into_iter().find(|subnet| subnet.holds(ip).is_some()),
            None => subnets.max_by_key(|subnet| start_of(subnet)),
        };
        if let Some(subnet) = found {
            return Some(subnet.id.clone());
        }
        if let Some(ip) = pinned_address(attachment, "ip")
            && self.has_only_known_subnets(&network)
        {
            let reason = format!("{ip} is in no subnet of {network}, and Hetzner refuses such an address");
            let doubt =
                Obstacle::unknown(reason, "choose one in a subnet, or accept this unknown if there are more subnets");
            self.model.unread.insert(network.clone(), doubt.at(attachment.line("ip")).into());
        }
        // Nothing tells one subnet from another, so the network as a whole will do.
        let doubt = Doubt::new(format!("which subnet of {network} this is in is not known"), "give it a `subnet_id`");
        let mut whole = Subnet::new(network.clone(), network.clone(), Ok(network.clone()));
        whole.ipv4 = Some(Range::Unknown(Family::Ipv4, doubt.clone())).into();
        whole.unseen = Some(doubt);
        self.model.subnets.insert(network.clone(), whole);
        Some(network)
    }

    fn has_only_known_subnets(&self, network: &Id) -> bool {
        let mut subnets = self.model.subnets.values().filter(|subnet| subnet.network == *network).peekable();
        let is_known =
            |subnet: &Subnet| subnet.unseen.is_none() && matches!(subnet.ipv4.value, Ok(Some(Range::Net(_))));
        subnets.peek().is_some() && subnets.all(is_known)
    }

    /// Why Hetzner would refuse to attach `server` to `network`: no subnet of it is in the server's zone.
    pub(super) fn wrong_zone(&self, server: &Resource, network: &Id) -> Option<Obstacle> {
        let location = server.get("location")?.as_str()?;
        let (zone, _) = ZONES.iter().find(|(_, locations)| locations.contains(&location))?;
        let mut subnets = self.resources.all(&["hcloud_network_subnet"]);
        subnets.retain(|it| self.model.subnets.get(it.address.as_str()).is_some_and(|it| it.network == *network));
        let is_elsewhere = |subnet: &&Resource| subnet.body.is("network_zone", zone, "").value == Ok(false);
        if subnets.is_empty() || !subnets.iter().all(is_elsewhere) || self.model.networks[network].unseen.is_some() {
            return None;
        }
        let reason = format!("{location} is in the zone {zone}, where {network} has no subnet, so the apply fails");
        let help = "move the server to a location in the subnet's `network_zone`";
        Some(Obstacle::new(Cause::NoRoute, reason, help).by(id_of(server)).at(server.body.line("location")))
    }

    pub(super) fn read_routes(&mut self) {
        for resource in self.resources.all(&["hcloud_network_route"]) {
            let (Some(network), Some(gateway)) = (resource.get("network_id"), resource.get("gateway")) else {
                continue;
            };
            let Ok(Some(destination)) = ipv4_range(&resource.body, "destination").value else { continue };
            let network = self.network(network);
            let gateway = self.forwarder(&network, gateway, resource);
            let route = Route::new(id_of(resource), destination, Ok(gateway), header(resource));
            let route = Route { doubt: may_not_exist(resource), ..route };
            self.model.route_tables.entry(network).or_default().routes.push(route);
        }
    }

    /// The gateway for the server that has the address `value` in `network`.
    fn forwarder(&mut self, network: &Id, value: &Value, route: &Resource) -> Id {
        let model = &self.model;
        let address = host(value);
        let mut attached =
            model.interfaces.values().filter(|it| model.placements(it).any(|it| it.subnet.network == *network));
        let interface = match (&address, model.owners.get(&address)) {
            (_, Some(OwnedAddress::Interface(id, _))) => attached.find(|interface| interface.id == *id),
            (Host::Ip(ip), _) => attached.find(|interface| interface.fixed_addresses.contains(ip)),
            _ => None,
        };
        let Some(id) = interface.map(|interface| interface.id.clone()) else {
            let reason = format!("no server in the files is known to have {address}, the gateway of {}", route.address);
            let is_nobodys = matches!(address, Host::Ip(_))
                && model.networks[network].unseen.is_none()
                && model.subnets.values().all(|subnet| subnet.network != *network || subnet.unseen.is_none());
            let cause = if is_nobodys { Cause::NoRoute } else { Cause::Unknown };
            let obstacle =
                Obstacle::new(cause, reason, "set `gateway` to the private address of the server that forwards");
            let id = id_of(route);
            self.model
                .gateways
                .insert(id.clone(), Gateway::DeadEnd(obstacle.by(id.clone()).at(route.body.line("gateway")).into()));
            return id;
        };
        self.model.gateways.insert(id.clone(), Gateway::Instance(id.clone()));
        id
    }
}

fn start_of(subnet: &Subnet) -> Option<IpAddr> {
    match subnet.ipv4.value {
        Ok(Some(Range::Net(range))) => Some(range.network()),
        _ => None,
    }
}
