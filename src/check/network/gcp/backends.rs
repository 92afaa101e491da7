//! Backend services and target pools: their instances, and where connections and health checks come from.

use ipnet::IpNet;

use super::Google;
use super::balancers::{is_internal, traffic};
use super::machines::{INSTANCES, MANAGERS};
use super::networks::SUBNET;
use crate::check::network::model::{Family, NetworkAddress, Target, TargetGroup};
use crate::check::network::modelled::CloudReader;
use crate::check::network::reading::parts::{cidr, may_be_absent};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, may_not_exist};
use crate::check::network::trace::End;
use crate::check::{Cause, Doubt, Flow, FlowSource, Id, Known, Obstacle, Protocol, Setting};
use crate::logic;
use crate::net::v4;
use crate::terraform::{Resource, Value};

const UNMANAGED_GROUP: &str = "google_compute_instance_group";
const HEALTH_CHECKS: &[&str] =
    &["google_compute_health_check", "google_compute_region_health_check", "google_compute_http_health_check"];

/// Every kind of health check comes from here.
const CHECKERS: IpNet = v4(35, 191, 0, 16);
/// Those of external passthrough balancers come from here too.
const EXTERNAL_CHECKERS: IpNet = v4(209, 85, 204, 22);
/// And those of target pools from here.
const POOL_CHECKERS: IpNet = v4(209, 85, 152, 22);
/// Where a global proxy connects from.
const FRONT_ENDS: [IpNet; 2] = [CHECKERS, v4(130, 211, 0, 22)];

impl<'a> Google<'a> {
    /// The group for a backend service, a target pool or a target instance that gets packets as the client sent them.
    pub(super) fn passthrough_group(&mut self, rule: &Resource, backend: &Resource) -> Id {
        let first_port = traffic(rule).into_iter().next().map_or(Ok(0), |traffic| Ok(*traffic?.ports.start()));
        let mut group = TargetGroup::new(first_port, header(backend));
        group.passes_through = true;
        let drops =
            backend.items_of("failover_policy").first().map(|it| it.flag_or("drop_traffic_if_unhealthy", false));
        group.fails_open = drops.is_none_or(|drops| drops.value == Ok(false));
        group.health_check_port = self.checked_port(backend.items_of("health_checks").first(), backend);
        group.checks_from = match (backend.address.kind(), is_internal(rule)) {
            ("google_compute_target_pool", _) => vec![CHECKERS, EXTERNAL_CHECKERS, POOL_CHECKERS],
            (_, false) => vec![CHECKERS, EXTERNAL_CHECKERS],
            (_, true) => vec![CHECKERS],
        };
        let listed = backend.items_of("instances").iter().chain(backend.get("instance"));
        group.targets = listed.map(|instance| self.instance(instance, backend)).collect();
        for manager in self.resources.all(MANAGERS) {
            match logic::any(manager.items_of("target_pools").iter().map(|pool| self.names(pool, manager, backend))) {
                Ok(true) => group.targets.push(self.target(manager)),
                Ok(false) => {}
                Err(doubt) => group.targets.push(Err(doubt)),
            }
        }
        for block in backend.items_of("backend") {
            match self.instance_group(block, backend) {
                Ok(instances) => group.targets.extend(self.members(instances)),
                Err(doubt) => group.targets.push(Err(doubt)),
            }
        }
        self.model.target_groups.insert(id_of(backend), group);
        id_of(backend)
    }

    /// The group for a backend service behind a proxy, which connects to each instance group's named port.
    pub(super) fn proxy_group(&mut self, rule: &Resource, proxy: &Resource, service: &Resource) -> Known<Id> {
        let port_name = service.body.text("port_name")?.unwrap_or("http".to_owned());
        let mut group = TargetGroup::new(Ok(80), header(service));
        group.sends_from = if rule.address.kind().contains("_global_") && !is_internal(rule) {
            FRONT_ENDS.into()
        } else {
            self.proxy_ranges(rule)?
        };
        group.checks_from = vec![CHECKERS];
        group.health_check_port = self.checked_port(service.items_of("health_checks").first(), service);
        let Setting { value: is_plain, place } = proxy.body.is("proxy_header", "NONE", "NONE");
        group.sends_proxy_header = Setting { value: logic::not(is_plain), place };
        let mut unnamed = None;
        for block in service.items_of("backend") {
            let found = self.instance_group(block, service).and_then(|it| Ok((it, self.named_port(it, &port_name)?)));
            match found {
                Ok((instances, None)) if port_name != "http" => unnamed = Some(instances),
                Ok((instances, port)) => {
                    group.port = Ok(port.unwrap_or(80));
                    let on_port = |target: Known<Target>| Ok(Target { port: Ok(port.or(Some(80))), ..target? });
                    group.targets.extend(self.members(instances).into_iter().map(on_port));
                }
                Err(doubt) => group.targets.push(Err(doubt)),
            }
        }
        if let (Some(instances), []) = (unnamed, group.targets.as_slice()) {
            let reason = format!("{} has no `named_port` called {port_name}", instances.address);
            let fault = Obstacle::new(Cause::NoTarget, reason, "add it, or correct the backend service's `port_name`");
            group.if_no_target = Some(fault.by(id_of(service)).at(service.body.line("port_name")));
        }
        self.model.target_groups.insert(id_of(service), group);
        Ok(id_of(service))
    }

    /// A regional proxy connects from the proxy-only subnet of its region.
    fn proxy_ranges(&self, rule: &Resource) -> Known<Vec<IpNet>> {
        let is_for_proxies = |subnet: &&Resource| {
            let purpose = subnet.str_of("purpose").unwrap_or_default();
            (purpose.ends_with("_MANAGED_PROXY") || purpose == "INTERNAL_HTTPS_LOAD_BALANCER")
                && self.region_of(subnet) == self.region_of(rule)
        };
        let subnets = self.resources.all(SUBNET).into_iter().filter(is_for_proxies);
        let ranges: Vec<IpNet> =
            subnets.filter_map(|subnet| subnet.get("ip_cidr_range")).map(cidr).collect::<Known<_>>()?;
        if ranges.is_empty() {
            let reason = format!("the proxy-only subnet that {} connects from is not in the files", rule.address);
            return Err(Obstacle::unknown(reason, "accept this unknown if the backends admit its range")
                .at(header(rule))
                .into());
        }
        Ok(ranges)
    }

    fn instance_group(&self, backend: &Value, service: &Resource) -> Known<&'a Resource> {
        if let Some(doubt) = may_be_absent(service, backend) {
            return Err(doubt);
        }
        let group = backend.get("group").ok_or_else(|| doubt_about(backend, "a backend with a group"))?;
        self.require(&[MANAGERS, &[UNMANAGED_GROUP]].concat(), group, service)
    }

    fn members(&self, group: &Resource) -> Vec<Known<Target>> {
        if group.address.kind() != UNMANAGED_GROUP {
            return vec![self.target(group)];
        }
        let mut members =
            Vec::from_iter(group.items_of("instances").iter().map(|instance| self.instance(instance, group)));
        for membership in self.resources.all(&["google_compute_instance_group_membership"]) {
            let (Some(named), Some(instance)) = (membership.get("instance_group"), membership.get("instance")) else {
                continue;
            };
            match self.names(named, membership, group) {
                Ok(true) => members.push(self.instance(instance, membership)),
                Ok(false) => {}
                Err(doubt) => members.push(Err(doubt)),
            }
        }
        members
    }

    fn instance(&self, value: &Value, user: &Resource) -> Known<Target> {
        let target = self.target(self.require(INSTANCES, value, user)?)?;
        Ok(Target { doubt: may_not_exist(user), ..target })
    }

    fn target(&self, machine: &Resource) -> Known<Target> {
        if !self.model.interfaces.contains_key(machine.address.as_str()) {
            let reason = format!("the template of {} is not in the files", machine.address);
            return Err(Obstacle::unknown(reason, "accept this unknown if its instances serve")
                .at(header(machine))
                .into());
        }
        Ok(Target { interface: id_of(machine), port: Ok(None), doubt: None })
    }

    fn named_port(&self, group: &Resource, name: &str) -> Known<Option<u16>> {
        let mut blocks = Vec::from_iter(group.items_of("named_port"));
        for separate in self.resources.all(&["google_compute_instance_group_named_port"]) {
            if separate.get("group").map_or(Ok(false), |named| self.names(named, separate, group))? {
                blocks.push(&separate.body);
            }
        }
        for block in blocks {
            if block.text("name")?.as_deref() == Some(name) {
                return block.port("port");
            }
        }
        Ok(None)
    }

    /// The port of the health check that `value` names. `None` is the port that serves.
    fn checked_port(&self, value: Option<&Value>, user: &Resource) -> Known<Option<u16>> {
        let value = value.ok_or_else(|| Doubt::new(format!("{} has no health check", user.address), "add one"))?;
        let check = self.require(HEALTH_CHECKS, value, user)?;
        let kind = check
            .body
            .entries()
            .iter()
            .find(|entry| entry.name.ends_with("_health_check") && !entry.value.items().is_empty());
        let Some(kind) = kind else { return Ok(check.body.port("port")?.or(Some(80))) };
        let block = &kind.value.items()[0];
        if block.first(&["port_name"]).is_some() || block.is("port_specification", "USE_SERVING_PORT", "").value? {
            return Ok(None);
        }
        let usual = if matches!(kind.name.as_str(), "tcp_health_check" | "http_health_check") { 80 } else { 443 };
        Ok(block.port("port")?.or(Some(usual)))
    }

    /// A group that cannot check its instances' health recreates them for ever.
    pub(super) fn autohealing_checks(&self) -> Vec<Flow> {
        let mut flows = Vec::new();
        for manager in self.resources.all(MANAGERS) {
            let Some(policy) = manager.items_of("auto_healing_policies").first() else { continue };
            let Ok(Some(port)) = self.checked_port(policy.first(&["health_check"]), manager) else { continue };
            let Some(interface) = self.model.interfaces.get(manager.address.as_str()) else { continue };
            for placement in self.model.placements(interface) {
                let (from, to) =
                    (End::outside(NetworkAddress::within(CHECKERS)), End::of_interface(placement, Family::Ipv4));
                let trace = self.view().walk(Protocol::Tcp, port).leg(|walk| walk.enter_interface(&to, &from));
                let source = FlowSource::named(&format!("the autohealing of {}", manager.address));
                let flow = Flow::new(source, "", format!("port {port} of its instances"), trace);
                flows.push(Flow { written: policy.line("health_check"), ..flow });
            }
        }
        flows
    }
}
