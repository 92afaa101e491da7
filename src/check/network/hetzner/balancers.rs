//! Load balancers. Each is a proxy, and each of its services goes to all of its targets.

use super::Hetzner;
use super::networks::PUBLIC;
use crate::check::model::known::exists;
use crate::check::network::model::{Balancer, Family, Listener, OwnedAddress, Target, TargetGroup, Traffic};
use crate::check::network::reading::parts::{may_be_absent, pinned_address};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, may_not_exist};
use crate::check::{Cause, Doubt, Id, Known, Obstacle, Protocol, Setting};
use crate::logic::{self, all};
use crate::terraform::{Resource, Value};

impl<'a> Hetzner<'a> {
    pub(super) fn read_balancers(&mut self) {
        let [mut networks, mut targets, mut services] = ["network", "target", "service"].map(|part| {
            self.children(&format!("hcloud_load_balancer_{part}"), "load_balancer_id", "hcloud_load_balancer")
        });
        for resource in self.resources.all(&["hcloud_load_balancer"]) {
            let address = resource.address.as_str();
            let mut balancer = self.front(resource, &networks.remove(address).unwrap_or_default());

            let mut members = Vec::new();
            for block in resource.items_of("target") {
                members.extend(self.targets(&balancer, resource, block));
            }
            for target in targets.remove(address).unwrap_or_default() {
                members.extend(self.targets(&balancer, target, &target.body));
            }
            for service in services.remove(address).unwrap_or_default() {
                balancer.listeners.push(self.listener(service, &members));
            }
            if balancer.listeners.is_empty() {
                let reason = format!("{address} has no service in the files, so a cloud controller may fill it");
                let doubt = Obstacle::unknown(reason, "declare its services and targets, or accept this unknown");
                self.model.incomplete.insert(id_of(resource), doubt.at(header(resource)).into());
            }
            self.model.balancers.insert(id_of(resource), balancer);
        }
    }

    /// The balancer with its addresses. `attachments` are its `hcloud_load_balancer_network`s.
    fn front(&mut self, resource: &Resource, attachments: &[&Resource]) -> Balancer {
        let id = id_of(resource);
        let address =
            |subnet: Id, family| OwnedAddress::Balancer { id: id.clone(), subnet: Some(subnet), family, public: false };
        let mut balancer = Balancer::new(id.clone(), id.clone(), vec![PUBLIC.into()]);
        balancer.dual_stack = true.into();
        balancer.place = header(resource);
        self.model.name_address(&id, "ipv4", address(PUBLIC.into(), Family::Ipv4));
        self.model.name_address(&id, "ipv6", address(PUBLIC.into(), Family::Ipv6));
        for attachment in attachments {
            let Some(subnet) = self.subnet_of(&attachment.body) else { continue };
            self.model.name_address(&id_of(attachment), "ip", address(subnet.clone(), Family::Ipv4));
            self.model.name_address(&id, "network_ip", address(subnet.clone(), Family::Ipv4));
            balancer.addresses.extend(pinned_address(&attachment.body, "ip"));
            balancer.subnets.push(subnet);
            let is_public = attachment.body.flag_or("enable_public_interface", true);
            if is_public.value != Ok(true) {
                balancer.internal =
                    Setting { value: logic::not(is_public.value.clone()), place: is_public.place.clone() };
                balancer.subnets.retain(|subnet| **subnet != *PUBLIC);
                let reason = format!("{} turns the public addresses of {id} off", attachment.address);
                let off = Obstacle::new(Cause::NoListener, reason, "dial its private address")
                    .by(id.clone())
                    .at(is_public.place);
                let off = is_public.value.map_or_else(|doubt| doubt.obstacle(), |_| off);
                for attribute in ["ipv4", "ipv6"] {
                    self.model.name_address(&id, attribute, OwnedAddress::Nobody(Box::new(off.clone())));
                }
            }
        }
        balancer
    }

    /// The servers that one target stands for. `arguments` is `resource` itself, or a `target` block of it.
    fn targets(&mut self, balancer: &Balancer, resource: &Resource, arguments: &Value) -> Vec<Known<Target>> {
        let (ids, selectors) = (arguments.items_of("server_id"), arguments.items_of("label_selector"));
        if let Some(doubt) = ids.iter().find_map(|id| self.find("hcloud_server", id).err()) {
            return vec![Err(doubt)];
        }
        if let Some(ip) = arguments.first(&["ip"]) {
            return vec![Err(doubt_about(ip, "a cloud server"))];
        }
        let is_private = match arguments.flag_or("use_private_ip", false).value {
            Ok(is_private) => is_private,
            Err(doubt) => return vec![Err(doubt)],
        };
        let mut targets = Vec::new();
        for server in self.resources.all(&["hcloud_server"]) {
            let is_target = all([self.picks(server, ids, selectors), exists(&may_be_absent(resource, arguments))]);
            if is_target == Ok(false) {
                continue;
            }
            match self.side_for(balancer, server, is_private) {
                Ok(Some(interface)) => targets.push(Ok(Target { interface, port: Ok(None), doubt: is_target.err() })),
                Ok(None) if !ids.is_empty() && is_target == Ok(true) => {
                    self.model.refused.insert(balancer.id.clone(), out_of_reach(resource, server, is_private));
                }
                Ok(None) => {}
                Err(doubt) => targets.push(Err(doubt)),
            }
        }
        targets
    }

    /// The interface at which the balancer dials `server`, if they have that side in common.
    fn side_for(&self, balancer: &Balancer, server: &Resource, is_private: bool) -> Known<Option<Id>> {
        let model = &self.model;
        let first = &model.interfaces[server.address.as_str()];
        if !is_private {
            let has_both = first.wants_ipv4.clone()? && balancer.subnets.contains(&PUBLIC.into());
            return Ok(has_both.then(|| first.id.clone()));
        }
        let sides = || first.others.iter().flat_map(|id| model.placements(&model.interfaces[id]));
        if let Some(side) =
            sides().find(|side| model.subnets_of(balancer).any(|own| own.network == side.subnet.network))
        {
            return Ok(Some(side.interface.id.clone()));
        }
        let subnets = model.subnets_of(balancer).chain(sides().map(|side| side.subnet));
        let mut doubts =
            subnets.filter_map(|subnet| model.networks[&subnet.network].unseen.as_ref()).chain(&self.strays);
        doubts.next().cloned().map_or(Ok(None), Err)
    }

    fn listener(&mut self, service: &Resource, targets: &[Known<Target>]) -> Listener {
        let (id, body) = (id_of(service), &service.body);
        let protocol = body.text("protocol").ok().flatten();
        let port = |name: &str, usual| -> Known<u16> {
            let doubt = || Doubt::new(format!("{id} has no `{name}`"), "set it");
            body.port(name)?.or(usual).ok_or_else(doubt)
        };
        let (usual_front, usual_back) = match protocol.as_deref() {
            Some("http") => (Some(80), Some(80)),
            Some("https") => (Some(443), Some(80)),
            _ => (None, None),
        };
        let mut group = TargetGroup::new(port("destination_port", usual_back), header(service));
        group.sends_proxy_header = body.flag_or("proxyprotocol", false);
        if let Some(check) = body.items_of("health_check").first() {
            group.health_check_port = check.port("port");
            group.checks_in_plain_http = is_plain_http(check);
        }
        group.targets = targets.to_vec();
        self.model.target_groups.insert(id.clone(), group);

        let traffic =
            port("listen_port", usual_front).map(|port| Traffic { protocol: Some(Protocol::Tcp), ports: port..=port });
        let mut listener = Listener::forwarding(id.clone(), traffic, id);
        listener.terminates = protocol.as_deref() != Some("tcp");
        listener.doubt = may_not_exist(service);
        listener.place = header(service);
        listener
    }
}

fn is_plain_http(check: &Value) -> bool {
    let may_use_tls = check.items_of("http").iter().any(|http| http.flag_or("tls", false).value != Ok(false));
    check.str_of("protocol") == Some("http") && !may_use_tls
}

fn out_of_reach(target: &Resource, server: &Resource, is_private: bool) -> Obstacle {
    let (lack, help) = if is_private {
        ("is in no network of the balancer's", "attach both to one network")
    } else {
        ("and the balancer do not both have a public IPv4 address", "set `use_private_ip = true`")
    };
    let reason = format!("{} {lack}, so Hetzner refuses this target", server.address);
    Obstacle::new(Cause::NoTarget, reason, help).by(id_of(target)).at(header(target))
}
