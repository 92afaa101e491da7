//! Whether anything takes a connection once it has arrived at a controller.

use super::config::{Cluster, Machine, Role};
use super::needs::{Dialler, Service};
use crate::check::{Endpoint, Host};

const BOUND_ELSEWHERE: &str = "remove `spec.api.externalAddress`, so that hosts join at the leader's own address, or turn `onlyBindToAddress` off";

impl Cluster<'_> {
    /// The reason and the help, if the packets arrive and nothing takes them.
    pub(super) fn why_not_listening(
        &self,
        dialler: &Dialler<'_>,
        endpoint: &Endpoint,
        owner: Option<usize>,
    ) -> Option<(String, &'static str)> {
        let host = &endpoint.host;
        let is_virtual = self.virtual_ip(host).is_some();
        let owner = if is_virtual { Some(self.leader()) } else { owner };
        let own_port = if dialler.service == Service::Join { self.join_port() } else { self.api_port() };
        let is_wrong_port = endpoint.port != own_port && (owner.is_some() || endpoint.port == self.api_port());
        if matches!(dialler.service, Service::Join | Service::Api) && is_wrong_port {
            let reason =
                format!("a port in `externalAddress` is used for every join, but {} is on {own_port}", dialler.service);
            return Some((reason, "write `spec.api.externalAddress` without a port"));
        }
        let machine = &self.machines[owner?];
        let name = &machine.party.name;
        if machine.role == Role::Worker {
            return Some((format!("{name} is a worker"), dialler.choice.help));
        }
        let binds_one = match dialler.service {
            Service::Etcd => true,
            Service::Konnectivity => false,
            // The balancer takes the API port on the virtual IP, and no other port.
            Service::Api if is_virtual => false,
            Service::Api | Service::Join => self.switch("api.onlyBindToAddress").is_some(),
        };
        let bound = if dialler.service == Service::Etcd { host.clone() } else { self.api_address(owner?).host };
        let lacks = |machine: &Machine<'_>| {
            machine.facts.is_some() && machine.interfaces().iter().all(|it| Host::Ip(it.address.addr()) != bound)
        };
        let bound_by_all =
            self.controllers.iter().filter(|_| dialler.service != Service::Etcd && self.node("api.address").is_some());
        let unable = [machine]
            .into_iter()
            .chain(bound_by_all.map(|controller| &self.machines[*controller]))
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
                    format!("{} cannot listen on {bound}, which is on none of its interfaces", unable.party.name),
                    dialler.choice.help,
                )
            }),
            _ => None,
        }
    }
}
