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
        if !binds_one {
            return None;
        }
        let bound = if dial.service == K0sService::Etcd { host.clone() } else { self.api_address(owner?).host };
        let only_on = |address: &str| {
            let reason = format!("with `onlyBindToAddress`, {name} serves port {} only on {address}", endpoint.port);
            Some((reason, BOUND_ELSEWHERE))
        };
        match (&bound, host) {
            (Host::Ip(_), Host::Ip(_)) if bound != *host => return only_on(&bound.to_string()),
            (Host::Unknown { .. }, _) if is_virtual => return only_on("its own address"),
            (Host::Ip(_), _) if !is_virtual => {}
            _ => return None,
        }
        let mut binders = vec![machine];
        if dial.service != K0sService::Etcd && self.node("api.address").is_some() {
            binders.extend(self.controllers.iter().map(|controller| &self.hosts[*controller]));
        }
        let has_it = |machine: &K0sHost<'_>| machine.interfaces().iter().any(|it| Host::Ip(it.address.addr()) == bound);
        let unable = binders.into_iter().find(|machine| machine.facts.is_some() && !has_it(machine))?;
        let reason = format!("{} cannot listen on {bound}, which is on none of its interfaces", unable.source.name);
        Some((reason, dial.choice.help))
    }
}
