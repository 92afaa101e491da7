//! Whether anything takes a connection once it has arrived at a controller.

use super::config::{HostRole, K0sCluster, K0sHost};
use super::needs::{Dial, K0sService};
use crate::check::{Endpoint, Host};

const BOUND_ELSEWHERE: &str = "remove `spec.api.externalAddress`, so that hosts join at the leader's own address, or turn `onlyBindToAddress` off";

impl K0sCluster<'_> {
    /// The reason and the help, if the packets arrive and nothing takes them.
    pub(super) fn why_not_listening(
        &self,
        dial: &Dial<'_>,
        endpoint: &Endpoint,
        owner: Option<usize>,
    ) -> Option<(String, &'static str)> {
        let host = &endpoint.host;
        let is_virtual = self.virtual_ip(host).is_some();
        let owner = if is_virtual { Some(self.leader()) } else { owner };
        let own_port = if dial.service == K0sService::Join { self.join_port() } else { self.api_port() };
        let is_wrong_port = endpoint.port != own_port && (owner.is_some() || endpoint.port == self.api_port());
        if matches!(dial.service, K0sService::Join | K0sService::Api) && is_wrong_port {
            let reason =
                format!("a port in `externalAddress` is used for every join, but {} is on {own_port}", dial.service);
            return Some((reason, "write `spec.api.externalAddress` without a port"));
        }
        let machine = &self.hosts[owner?];
        let name = &machine.source.name;
        if machine.role == HostRole::Worker {
            return Some((format!("{name} is a worker"), dial.choice.help));
        }
        let binds_one = match dial.service {
            K0sService::Etcd => true,
            K0sService::Konnectivity => false,
            // The balancer takes the API port on the virtual IP, and no other port.
            K0sService::Api if is_virtual => false,
            K0sService::Api | K0sService::Join => self.turned_on("api.onlyBindToAddress").is_some(),
        };
        let bound = if dial.service == K0sService::Etcd { host.clone() } else { self.api_address(owner?).host };
        let lacks = |machine: &K0sHost<'_>| {
            machine.facts.is_some() && machine.interfaces().iter().all(|it| Host::Ip(it.address.addr()) != bound)
        };
        let is_bound = dial.service != K0sService::Etcd && self.node("api.address").is_some();
        let bound_by_all = if is_bound { self.controllers.iter() } else { [].iter() };
        let unable = [machine]
            .into_iter()
            .chain(bound_by_all.map(|controller| &self.hosts[*controller]))
            .find(|machine| lacks(machine));
        match (&bound, host) {
            _ if !binds_one => None,
            (Host::Ip(_), Host::Ip(_)) if bound != *host => Some((
                format!("with `onlyBindToAddress`, {name} serves port {} only on {bound}", endpoint.port),
                BOUND_ELSEWHERE,
            )),
            (Host::Unknown { .. }, _) if is_virtual => Some((
                format!("with `onlyBindToAddress`, {name} serves port {} only on its own address", endpoint.port),
                BOUND_ELSEWHERE,
            )),
            (Host::Ip(_), _) if !is_virtual => unable.map(|unable| {
                (
                    format!("{} cannot listen on {bound}, which is on none of its interfaces", unable.source.name),
                    dial.choice.help,
                )
            }),
            _ => None,
        }
    }
}
