//! Networks and subnets: those in the files, the automatic ones, and those that exist already.

use ipnet::IpNet;

use super::Google;
use super::links::SelfLink;
use crate::check::network::model::{Carved, Family, PrivateNetwork, Range, Reserved, Subnet};
use crate::check::network::reading::parts::ipv4_range;
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, header};
use crate::check::{Doubt, Id, Obstacle};
use crate::net::v4;
use crate::terraform::{Resource, Value};

pub const NETWORK: &[&str] = &["google_compute_network"];
pub const SUBNET: &[&str] = &["google_compute_subnetwork"];

/// The network that a new project starts with.
pub const DEFAULT_NETWORK: &str = "the default network";

/// Each region's automatic subnet is 10.N.0.0/20.
const AUTOMATIC: &str = "us-central1=128 europe-west1=132 us-west1=138 asia-east1=140 us-east1=142 asia-northeast1=146 \
    asia-southeast1=148 us-east4=150 australia-southeast1=152 europe-west2=154 europe-west3=156 southamerica-east1=158 \
    asia-south1=160 northamerica-northeast1=162 europe-west4=164 europe-north1=166 us-west2=168 asia-east2=170 \
    europe-west6=172 asia-northeast2=174 asia-northeast3=178 us-west3=180 us-west4=182 asia-southeast2=184 \
    europe-central2=186 northamerica-northeast2=188 asia-south2=190 australia-southeast2=192 southamerica-west1=194 \
    europe-west8=198 europe-west9=200 us-east5=202 europe-southwest1=204 us-south1=206 me-west1=208 europe-west12=210 \
    me-central1=212 europe-west10=214 me-central2=216 africa-south1=218 northamerica-south1=224 europe-north2=226";

fn automatic_range(region: &str) -> Option<IpNet> {
    let number = AUTOMATIC.split_whitespace().find_map(|entry| entry.strip_prefix(region)?.strip_prefix('='))?;
    Some(v4(10, number.parse().ok()?, 0, 20))
}

impl Google<'_> {
    pub(super) fn read_networks(&mut self) {
        for network in self.resources.all(NETWORK) {
            self.model.networks.insert(id_of(network), PrivateNetwork::default());
        }
        for (number, resource) in (0..).zip(self.resources.all(SUBNET)) {
            let network = self.network(resource.get("network"), resource);
            let mut subnet = Subnet::new(id_of(resource), network.clone(), Ok(network.clone()));
            let stack = resource.body.text("stack_type");
            subnet.ipv4 = ipv4_range(&resource.body, "ip_cidr_range");
            if let Some(reserved) = resource.get("reserved_internal_range") {
                let doubt =
                    Doubt::new(format!("the range of {} is in {reserved}", subnet.id), "set `ip_cidr_range` too");
                subnet.ipv4.value = subnet.ipv4.value.map(|range| range.or(Some(Range::Unknown(Family::Ipv4, doubt))));
            }
            let block = Range::Carved(Carved { network, family: Family::Ipv6, managed: true, bits: 16, number });
            subnet.ipv6.value = stack.map(|stack| stack.is_some_and(|stack| stack.contains("IPV6")).then_some(block));
            subnet.reaches_services = resource.body.flag_or("private_ip_google_access", false).value;
            subnet.place = header(resource);
            self.add_subnet(subnet, self.region_of(resource));
        }
    }

    pub(super) fn add_subnet(&mut self, mut subnet: Subnet, region: String) -> Id {
        let id = subnet.id.clone();
        if !self.model.subnets.contains_key(&id) {
            subnet.reserved = Reserved { first: 2, last: 2 };
            let network = self.model.networks.entry(subnet.network.clone()).or_default();
            network.ranges.extend(subnet.ipv4.value.iter().flatten().cloned());
            subnet.unseen = subnet.unseen.or(network.unseen.clone());
            self.regions.insert(id.clone(), region);
            self.model.subnets.insert(id.clone(), subnet);
        }
        id
    }

    /// The network that an argument of `user` names. Without one, it is `default`.
    pub(super) fn network(&mut self, value: Option<&Value>, user: &Resource) -> Id {
        let Some(value) = value else {
            let own = self.resources.all(NETWORK).into_iter().find(|it| it.str_of("name") == Some("default"));
            return own.map_or_else(|| self.default_network(), id_of);
        };
        let name = self.name_in(value);
        match self.find(NETWORK, value, user) {
            Ok(Some(network)) => id_of(network),
            Ok(None) if name == "default" => self.default_network(),
            Ok(None) => self.existing_network(format!("network {name}"), value, name.contains("${")),
            Err(doubt) => {
                self.strays.push(doubt.clone());
                self.add_unseen_network(format!("network {name}").into(), doubt, true)
            }
        }
    }

    /// The name of what `value` links to, or of what the data source behind it asks for.
    fn name_in(&self, value: &Value) -> String {
        SelfLink::parse(self.resources.behind(value).and_then(|lookup| lookup.get("name")).unwrap_or(value)).name
    }

    fn default_network(&mut self) -> Id {
        let assumption = Some("the default network has the routes and the firewall rules that Google Cloud gives it");
        self.model
            .networks
            .entry(DEFAULT_NETWORK.into())
            .or_insert(PrivateNetwork { assumption, ..PrivateNetwork::default() });
        let reason = "no firewall rule in these files allows it, but others add rules to the default network too";
        let doubt = Doubt::new(reason, "add a `google_compute_firewall` for it, or accept this unknown");
        self.model.incomplete.insert(DEFAULT_NETWORK.into(), doubt);
        DEFAULT_NETWORK.into()
    }

    fn existing_network(&mut self, id: String, written: &Value, is_anonymous: bool) -> Id {
        let reason = format!("the routes and the firewall rules of {id} are not in the files");
        let help = "check it together with the files that make the network, or accept this unknown";
        let doubt = Obstacle::unknown(reason, help).at(written.span().first_line());
        self.add_unseen_network(id.into(), doubt.into(), is_anonymous)
    }

    fn add_unseen_network(&mut self, id: Id, doubt: Doubt, anonymous: bool) -> Id {
        let network = PrivateNetwork { unseen: Some(doubt.clone()), anonymous, ..PrivateNetwork::default() };
        self.model.networks.entry(id.clone()).or_insert(network);
        self.model.unread.entry(id.clone()).or_insert(doubt.clone());
        self.model.incomplete.entry(id.clone()).or_insert(doubt);
        id
    }

    /// The subnet that the `subnetwork` and `network` in `block`, a part of `user`, lead to in `region`.
    pub(super) fn subnet(&mut self, block: &Value, user: &Resource, region: &str) -> Id {
        let network = block.first(&["network"]);
        let Some(value) = block.first(&["subnetwork"]) else {
            let network = self.network(network, user);
            return self.automatic_subnet(network, region);
        };
        let found = self.find(SUBNET, value, user);
        if let Ok(Some(subnet)) = found {
            return id_of(subnet);
        }
        // An automatic subnet has its network's name.
        let name = self.name_in(value);
        let is_automatic = name == "default" || matches!(self.find(NETWORK, value, user), Ok(Some(_)));
        if is_automatic {
            let network = self.network(Some(value), user);
            return self.automatic_subnet(network, region);
        }
        let network = match network {
            Some(_) => self.network(network, user),
            None => self.existing_network(format!("the network of subnet {name}"), value, true),
        };
        let reason = format!("subnet {name} is not in the files");
        let absent = Obstacle::unknown(reason, "check it together with the files that make it, or accept this unknown");
        let doubt = found.err().unwrap_or_else(|| absent.at(value.span().first_line()).into());
        self.add_subnet(unseen_subnet(format!("{name} in {region}").into(), network, doubt), region.to_owned())
    }

    fn automatic_subnet(&mut self, network: Id, region: &str) -> Id {
        let id: Id = format!("{region} of {network}").into();
        let made = self.resources.all(NETWORK).into_iter().find(|it| *it.address.as_str() == *network);
        let is_automatic = match made {
            Some(made) => made.body.flag_or("auto_create_subnetworks", true).value == Ok(true),
            None => *network == *DEFAULT_NETWORK,
        };
        if !is_automatic {
            let mut own =
                self.model.subnets.values().filter(|it| it.network == network && self.regions[&it.id] == region);
            if let (Some(only), None) = (own.next(), own.next()) {
                return only.id.clone();
            }
            let doubt = Doubt::new(format!("which subnet of {network} is meant is not known"), "set `subnetwork`");
            return self.add_subnet(unseen_subnet(id, network, doubt), region.to_owned());
        }
        let doubt =
            || Doubt::new(format!("the range of the automatic subnet in {region} is not known"), "name the region");
        let mut subnet = Subnet::new(id, network.clone(), Ok(network));
        subnet.ipv4 =
            Some(automatic_range(region).map_or_else(|| Range::Unknown(Family::Ipv4, doubt()), Range::Net)).into();
        if made.is_none() {
            subnet.unseen = Some(Doubt::new("others use the default network too", self.model.phrases.describe_address));
        }
        self.add_subnet(subnet, region.to_owned())
    }
}

pub fn unseen_subnet(id: Id, network: Id, doubt: Doubt) -> Subnet {
    let mut subnet = Subnet::new(id, network.clone(), Ok(network));
    subnet.ipv4 = Some(Range::Unknown(Family::Ipv4, doubt.clone())).into();
    subnet.reaches_services = Err(doubt.clone());
    subnet.unseen = Some(doubt);
    subnet
}
