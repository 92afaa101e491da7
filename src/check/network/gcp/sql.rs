//! Cloud SQL, as a destination.

use super::Google;
use super::networks::unseen_subnet;
use crate::check::network::model::{Family, ManagedService, Membership, PublicEndpoint, Range, ServiceKind};
use crate::check::network::reading::parts::may_be_absent;
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, header};
use crate::check::network::trace::{DnsAnswer, Recipient, Walk};
use crate::check::{Cause, Direction, Doubt, Id, Obstacle};
use crate::terraform::{Resource, Value};

/// The port of each engine, by how its `database_version` starts.
const PORTS: [(&str, u16); 3] = [("POSTGRES", 5432), ("MYSQL", 3306), ("SQLSERVER", 1433)];
/// Those of the Cloud SQL Auth Proxy and of managed connection pooling.
const OTHER_PORTS: [u16; 2] = [3307, 6432];

pub struct SqlInstance {
    id: Id,
    port: Option<u16>,
    /// `None` if it may have no public address.
    public: Option<PublicEndpoint>,
}

impl SqlInstance {
    pub fn answer<'a>(&'a self, walk: &mut Walk<'a>, attribute: &str) -> Option<DnsAnswer<'a>> {
        let destination = match attribute {
            "private_ip_address" => Recipient::Service(walk.model.services.get(&self.id)?),
            "public_ip_address" => Recipient::PublicEndpoint(self.public.as_ref()?),
            // The first is the public one, if there is one.
            "first_ip_address" | "ip_address" => match &self.public {
                Some(public) => Recipient::PublicEndpoint(public),
                None => Recipient::Service(walk.model.services.get(&self.id)?),
            },
            _ => return None,
        };
        if let Some(port) = self.port.filter(|port| *port != walk.port && !OTHER_PORTS.contains(&walk.port)) {
            let obstacle =
                Obstacle::new(Cause::NoListener, format!("{} listens on port {port}", self.id), "dial that port");
            walk.meet(obstacle.by(self.id.clone()));
        }
        Some(DnsAnswer::of(Family::Ipv4, destination))
    }
}

impl Google<'_> {
    pub(super) fn read_databases(&mut self) {
        for resource in self.resources.all(&["google_sql_database_instance"]) {
            let id = id_of(resource);
            let config = resource.items_of("settings").iter().flat_map(|it| it.items_of("ip_configuration")).next();
            // Private services access puts it behind a peering, which only the client's rules filter.
            if let Some(network) = config.and_then(|config| config.first(&["private_network"])) {
                let network = self.network(Some(network), resource);
                let doubt = Doubt::new(
                    format!("Google Cloud picks the address of {id}"),
                    "allow the whole range that is set aside for it",
                );
                let subnet = unseen_subnet(format!("the services range of {id}").into(), network, doubt);
                let subnet = self.add_subnet(subnet, self.region_of(resource));
                self.add_service(resource, subnet);
            }
            let version = resource.str_of("database_version").unwrap_or_default();
            let port = PORTS.iter().find(|(engine, _)| version.starts_with(engine)).map(|(_, port)| *port);
            let is_public = config.is_none_or(|config| config.flag_or("ipv4_enabled", true).value == Ok(true));
            let public = is_public.then(|| self.public_endpoint(resource, config));
            self.databases.insert(id.clone(), SqlInstance { id, port, public });
        }
    }

    /// Something that Google runs in `subnet`, and that no rule of the network applies to.
    pub(super) fn add_service(&mut self, resource: &Resource, subnet: Id) {
        let service = ManagedService {
            id: id_of(resource),
            name: id_of(resource),
            kind: ServiceKind::Store,
            subnets: vec![subnet],
            unplaced: None,
            membership: Membership { open_by_default: &[Direction::Ingress], ..Membership::default() },
            families: vec![Family::Ipv4],
            addresses: Vec::new(),
        };
        self.model.services.insert(id_of(resource), service);
    }

    fn public_endpoint(&self, resource: &Resource, config: Option<&Value>) -> PublicEndpoint {
        let mut admitted = Vec::new();
        for block in config.map(|config| config.items_of("authorized_networks")).unwrap_or_default() {
            let Some(value) = block.get("value") else { continue };
            let range = may_be_absent(resource, block).map_or_else(|| self.range(value), Err);
            admitted.push(range.unwrap_or_else(|doubt| Range::Unknown(Family::Ipv4, doubt)));
        }
        let help = "add the client's external address to it, or dial `private_ip_address`".to_owned();
        PublicEndpoint {
            owner: id_of(resource),
            admitted,
            argument: "authorized_networks",
            help,
            place: header(resource),
        }
    }
}
