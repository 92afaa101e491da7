//! Forwarding rules, from the address that a client dials to the backend service or the pool behind it.

use super::Google;
use super::links::is_same_region;
use crate::check::network::model::{Balancer, Family, Listener, ListenerAction, OwnedAddress, Placement, Traffic};
use crate::check::network::reading::parts::{pinned_address, ports};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, host, may_not_exist};
use crate::check::{Cause, Host, Id, Known, Obstacle, Protocol, Setting, Trace};
use crate::logic::any;
use crate::terraform::Resource;

/// Where external balancers are, as a network, a subnet and a route table.
pub const EDGE: &str = "Google's public network";

const GLOBAL_RULE: &str = "google_compute_global_forwarding_rule";
const ADDRESSES: &[&str] = &["google_compute_address", "google_compute_global_address"];
const BACKEND_SERVICES: &[&str] = &["google_compute_backend_service", "google_compute_region_backend_service"];
const URL_MAPS: &[&str] = &["google_compute_url_map", "google_compute_region_url_map"];
const TARGETS: &[&str] = &[
    "google_compute_target_pool",
    "google_compute_target_instance",
    "google_compute_target_tcp_proxy",
    "google_compute_region_target_tcp_proxy",
    "google_compute_target_ssl_proxy",
    "google_compute_target_http_proxy",
    "google_compute_region_target_http_proxy",
    "google_compute_target_https_proxy",
    "google_compute_region_target_https_proxy",
];

/// An internal balancer, which serves its own region only unless it is told otherwise.
pub struct RegionalFront {
    region: String,
    allows_global_access: Setting<bool>,
}

impl<'a> Google<'a> {
    pub(super) fn read_balancers(&mut self) {
        for rule in self.resources.all(&["google_compute_forwarding_rule", GLOBAL_RULE]) {
            let id = self.front(rule);
            let way = self.way_to_backends(rule);
            let mut listeners = Vec::new();
            for traffic in traffic(rule) {
                let mut listener = Listener::forwarding(id_of(rule), traffic, id_of(rule));
                listener.rules[0].action = way.clone().map(|way| ListenerAction::Forward(vec![way.group]));
                listener.terminates = way.as_ref().is_ok_and(|way| way.terminates);
                listener.doubt = may_not_exist(rule);
                listener.place = header(rule);
                listeners.push(listener);
            }
            self.model.balancers.entry(id).and_modify(|balancer| balancer.listeners.extend(listeners));
        }
    }

    /// The balancer at the rule's address. Rules that share an address are one, which goes by the first of them.
    fn front(&mut self, rule: &Resource) -> Id {
        let written = rule.body.first(&["ip_address"]);
        let reserved = written.and_then(|value| self.find(ADDRESSES, value, rule).ok()?);
        let pinned = pinned_address(&rule.body, "ip_address").or_else(|| pinned_address(&reserved?.body, "address"));
        let dialled = match (pinned, reserved) {
            (Some(ip), _) => Some(Host::Ip(ip)),
            (None, Some(reserved)) => Some(Host::attribute(reserved.address.as_str(), "address")),
            (None, None) => written.map(host),
        };
        if let Some(OwnedAddress::Balancer { id, .. }) = dialled.as_ref().and_then(|host| self.model.owners.get(host)) {
            return id.clone();
        }

        let (id, region) = (id_of(rule), self.region_of(rule));
        let subnet = if is_internal(rule) {
            let has_none = rule.body.first(&["subnetwork"]).is_none();
            let placed = reserved.filter(|address| has_none && address.get("subnetwork").is_some()).unwrap_or(rule);
            self.subnet(&placed.body, placed, &region)
        } else {
            self.model.add_public_side(EDGE)
        };
        if is_internal(rule) && rule.address.kind() != GLOBAL_RULE {
            let allows_global_access = rule.body.flag_or("allow_global_access", false);
            self.regional_fronts.insert(id.clone(), RegionalFront { region, allows_global_access });
        }
        let is_ipv6 =
            [Some(rule), reserved].iter().flatten().any(|it| it.body.is("ip_version", "IPV6", "").value == Ok(true));
        let family = if is_ipv6 { Family::Ipv6 } else { Family::Ipv4 };
        let address = OwnedAddress::Balancer { id: id.clone(), subnet: Some(subnet.clone()), family, public: false };
        self.model.name_address(&id, "ip_address", address.clone());
        self.model.name_address(&id, "service_name", address.clone());
        self.model.owners.extend(dialled.map(|host| (host, address)));

        let mut balancer = Balancer::new(id.clone(), id.clone(), vec![subnet]);
        balancer.internal = is_internal(rule).into();
        balancer.addresses = Vec::from_iter(pinned);
        balancer.place = header(rule);
        self.model.balancers.insert(id.clone(), balancer);
        id
    }

    fn way_to_backends(&mut self, rule: &'a Resource) -> Known<RuleBackend> {
        rule.body.text("load_balancing_scheme")?;
        let passing = |group| RuleBackend { group, terminates: false };
        if let Some(service) = rule.body.first(&["backend_service"]) {
            let service = self.require(BACKEND_SERVICES, service, rule)?;
            return Ok(passing(self.passthrough_group(rule, service)));
        }
        let target = rule.get("target").ok_or_else(|| doubt_about(&rule.body, "a rule with a target"))?;
        let target = self.require(TARGETS, target, rule)?;
        if !target.address.kind().ends_with("_proxy") {
            return Ok(passing(self.passthrough_group(rule, target)));
        }
        let mut service = target.get("backend_service");
        if let Some(map) = target.get("url_map") {
            let map = self.require(URL_MAPS, map, target)?;
            if let Some(matcher) = map.items_of("path_matcher").first() {
                let reason = format!("the rules of {} are not modelled", map.address);
                return Err(Obstacle::unknown(reason, "accept this unknown if they lead to a backend that works")
                    .at(matcher.span().first_line())
                    .into());
            }
            service = map.get("default_service");
        }
        let service = service.ok_or_else(|| doubt_about(&target.body, "a proxy with one backend service"))?;
        let service = self.require(BACKEND_SERVICES, service, target)?;
        let terminates = !target.address.kind().ends_with("_tcp_proxy");
        Ok(RuleBackend { group: self.proxy_group(rule, target, service)?, terminates })
    }

    /// Why an internal balancer that the trace passes does not serve a client in another region.
    pub(super) fn out_of_region(&self, from: Placement<'_>, trace: &Trace) -> Option<Obstacle> {
        let mut passed = trace.hops.iter().filter_map(|hop| self.regional_fronts.get_key_value(hop.resource.as_ref()?));
        let (id, RegionalFront { region, allows_global_access }) = passed.next()?;
        let own = self.regions.get(&from.subnet.id)?;
        match any([is_same_region(own, region), allows_global_access.value.clone()]) {
            Ok(true) => None,
            Ok(false) => {
                let reason = format!("{id} is an internal balancer, which serves only its own region, {region}");
                let place = allows_global_access.place.clone().or(self.model.balancers[id].place.clone());
                Some(Obstacle::new(Cause::NoRoute, reason, "set `allow_global_access = true`").by(id.clone()).at(place))
            }
            Err(doubt) => Some(doubt.obstacle()),
        }
    }
}

/// Where a forwarding rule leads.
#[derive(Clone)]
struct RuleBackend {
    group: Id,
    /// A proxy speaks TLS or HTTP with the client on the way.
    terminates: bool,
}

/// An empty scheme is that of Private Service Connect.
pub fn is_internal(rule: &Resource) -> bool {
    let scheme = rule.get("load_balancing_scheme").and_then(|scheme| scheme.as_str());
    scheme.is_some_and(|scheme| scheme.is_empty() || scheme.starts_with("INTERNAL"))
}

pub fn traffic(rule: &Resource) -> Vec<Known<Traffic>> {
    let protocol = match rule.body.text("ip_protocol").as_ref().map(Option::as_deref) {
        Ok(Some("TCP") | None) => Some(Protocol::Tcp),
        Ok(Some("UDP")) => Some(Protocol::Udp),
        Ok(Some("L3_DEFAULT")) => None,
        Ok(Some(_)) => return Vec::new(),
        Err(doubt) => return vec![Err(doubt.clone())],
    };
    let listed = Vec::from_iter(rule.items_of("ports").iter().chain(rule.body.first(&["port_range"])));
    match rule.body.flag_or("all_ports", listed.is_empty()).value {
        Ok(true) => vec![Ok(Traffic { protocol, ..Traffic::ALL })],
        Ok(false) => listed.into_iter().map(|value| Ok(Traffic { protocol, ports: ports(value)? })).collect(),
        Err(doubt) => vec![Err(doubt)],
    }
}
