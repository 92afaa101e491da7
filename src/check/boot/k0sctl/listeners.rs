//! Whether anything takes a connection once it has arrived at a controller.

use super::config::{K0sCluster, K0sHost, Role};
use super::needs::{Dial, Service};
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
        let own_port = if dial.service == Service::Join { self.join_port() } else { self.api_port() };
        let is_wrong_port = endpoint.port != own_port && (owner.is_some() || endpoint.port == self.api_port());
        if matches!(dial.service, Service::Join | Service::Api) && is_wrong_port {
            let reason =
                format!("a port in `externalAddress` is used for every join, but {} is on {own_port}", dial.service);
            return Some((reason, "write `spec.api.externalAddress` without a port"));
        }
        let machine = &self.hosts[owner?];
        let name = &machine.source.name;
        if machine.role == Role::Worker {
            return Some((format!("{name} is a worker"), dial.choice.help));
        }
        let binds_one = match dial.service {
            Service::Etcd => true,
            Service::Konnectivity => false,
            // The balancer takes the API port on the virtual IP, and no other port.
            Service::Api if is_virtual => false,
            Service::Api | Service::Join => self.turned_on("api.onlyBindToAddress").is_some(),
        };
        let bound = if dial.service == Service::Etcd { host.clone() } else { self.api_address(owner?).host };
        let lacks = |machine: &K0sHost<'_>| {
            machine.facts.is_some() && machine.interfaces().iter().all(|it| Host::Ip(it.address.addr()) != bound)
        };
        let is_bound = dial.service != Service::Etcd && self.node("api.address").is_some();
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
