//! The way of a DNS query: to Amazon's resolver, or to the VPC's own servers.

use std::net::IpAddr;

use super::answer::{Answer, Resolved, unresolvable};
use super::walk::Walk;
use super::{Placement, best};
use crate::check::network::aws::address::Family;
use crate::check::network::aws::model::{Subnet, Vpc};
use crate::check::{Cause, Doubt, Host, Id, Known, Obstacle, Protocol};
use crate::logic::all;
use crate::net::{is_in_zone, is_private};

impl<'a> Walk<'a> {
    pub fn use_resolver(&mut self, origin: Placement<'a>) -> Resolved<()> {
        let id = &origin.subnet.vpc;
        let Some(vpc) = self.network.vpcs.get(id) else { return Ok(()) };
        match &vpc.amazon_resolver.value {
            Ok(false) => self.query_own_servers(origin, vpc),
            Ok(true) => self.use_amazon_resolver(id, vpc)?,
            Err(doubt) if vpc.dns_support.value != Ok(true) => self.doubt(doubt),
            Err(_) => {}
        }
        if let Some(doubt) = self.network.dns.unread.get(id) {
            self.doubt(doubt);
        }
        Ok(())
    }

    pub fn use_amazon_resolver(&mut self, id: &Id, vpc: &Vpc) -> Resolved<()> {
        if self.known_or_doubt(vpc.dns_support.value.clone()) == Some(false) {
            let obstacle =
                unresolvable(format!("{id} has its resolver switched off"), "set `enable_dns_support = true`");
            return Err(obstacle.by(id.clone()).at(vpc.dns_support.place.clone()).into());
        }
        Ok(())
    }

    /// Groups and ACLs exempt only Amazon's resolver, so a query to another server is a flow like any other.
    fn query_own_servers(&mut self, origin: Placement<'a>, vpc: &'a Vpc) {
        // A server must itself ask another.
        let is_itself = |server: &Host| match server {
            Host::Ip(ip) => origin.machine.fixed_addresses.contains(ip),
            Host::Attribute { resource, .. } => **resource == *origin.machine.id,
            _ => false,
        };
        let queries = vpc.dns_servers.iter().filter(|_| !vpc.dns_servers.iter().any(is_itself)).map(|server| {
            let mut query = Walk::new(self.network, Protocol::Udp, 53);
            query.trace.hop(format!("asks {server}, a DNS server in the DHCP options"));
            match query.address_of_server(origin, server) {
                Some(answer) => query.dial(origin, &answer),
                None => query.doubt(&may_not_forward(&origin.subnet.vpc, vpc)),
            }
            query.finish()
        });
        if let Some(mut query) = best(queries) {
            query.arrival = None;
            query.blocker = query.blocker.map(|it| it.about_address("its name cannot be looked up"));
            self.trace.extend(query);
        }
        self.trace.assume("the DNS servers in the DHCP options answer for public names");
    }

    /// Servers often come from a directory or another module, so an address that nothing here has is no fault.
    fn address_of_server(&mut self, origin: Placement<'a>, server: &Host) -> Option<Answer<'a>> {
        match server {
            Host::Ip(ip) => Some(Answer::of(Family::of(*ip), self.identify(origin, *ip).ok()?)),
            Host::Attribute { attribute, .. } if attribute.contains("_ip") => self.resolve(origin, server).ok(),
            _ => None,
        }
    }

    /// Whether all the VPC's queries go to servers on the internet, which know nothing of its private names.
    pub fn asks_only_the_internet(&self, origin: Placement<'a>) -> bool {
        let Some(vpc) = self.network.vpcs.get(&origin.subnet.vpc) else { return false };
        let is_outside = |ip: &IpAddr| ip.is_ipv4() && !is_private(*ip) && !vpc.holds(*ip);
        !vpc.dns_servers.is_empty() && vpc.dns_servers.iter().all(|it| matches!(it, Host::Ip(ip) if is_outside(ip)))
    }

    /// Private names are served by Amazon's resolver alone, and only with DNS host names on.
    pub fn use_private_dns(&mut self, origin: Placement<'a>) {
        let id = &origin.subnet.vpc;
        let Some(vpc) = self.network.vpcs.get(id) else { return };
        if self.asks_only_the_internet(origin) {
            let reason = format!("{id} sends its queries to public DNS servers, which know no private name");
            let obstacle = unresolvable(reason, "put `AmazonProvidedDNS` in `domain_name_servers`");
            return self.meet(obstacle.at(vpc.amazon_resolver.place.clone()));
        }
        // Other servers may have records of their own, whatever the VPC's settings.
        if self.known_or_doubt(amazon_resolver(id, vpc)).is_some()
            && self.known_or_doubt(vpc.dns_hostnames.value.clone()) == Some(false)
        {
            let reason = format!("{id} resolves no private name while `enable_dns_hostnames` is off");
            let obstacle = unresolvable(reason, "set `enable_dns_hostnames = true` on the VPC");
            self.meet(obstacle.by(id.clone()).at(vpc.dns_hostnames.place.clone()));
        }
    }

    pub fn dns64(&self, subnet: &Subnet) -> Known<bool> {
        let resolver = self.network.vpcs.get(&subnet.vpc).map_or(Ok(true), |vpc| amazon_resolver(&subnet.vpc, vpc));
        all([subnet.dns64.value.clone(), resolver])
    }

    /// The most specific rule for a name wins, and it wins over a private zone that is no more specific.
    pub fn follow_forwarding_rules(&self, origin: Placement<'a>, name: &str) -> Resolved<()> {
        let (dns, vpc) = (&self.network.dns, &origin.subnet.vpc);
        let depth = |domain: &Option<String>| domain.as_ref().filter(|it| is_in_zone(name, it)).map(String::len);
        let rules = dns.forwarding.iter().filter(|rule| rule.vpc == *vpc);
        let Some((length, rule)) =
            rules.filter_map(|it| Some((depth(&it.domain)?, it))).max_by_key(|(length, _)| *length)
        else {
            return Ok(());
        };
        let mut zones = dns.zones.values().filter(|zone| zone.private && zone.vpcs.contains(vpc));
        if rule.is_exception || zones.any(|zone| depth(&zone.name) > Some(length)) {
            return Ok(());
        }
        Err(rule.doubt.obstacle().into())
    }

    /// A short name, completed by the first of the DHCP options' domains that has a record for it.
    pub fn complete(&self, origin: Placement<'a>, name: &str) -> Option<String> {
        let has_record = |name: &str| self.network.records_named(Some(name)).next().is_some();
        let domains = &self.network.vpcs.get(&origin.subnet.vpc)?.search_domains;
        let mut completed = domains.iter().map(|domain| format!("{name}.{domain}"));
        completed.find(|completed| has_record(completed) && !has_record(name))
    }
}

/// Other servers may forward to Amazon's, so they are a doubt and not a "no".
pub fn amazon_resolver(id: &Id, vpc: &Vpc) -> Known<bool> {
    if vpc.amazon_resolver.value.clone()? { Ok(true) } else { Err(may_not_forward(id, vpc)) }
}

fn may_not_forward(id: &Id, vpc: &Vpc) -> Doubt {
    let reason = format!("{id} uses its own DNS servers, which may not forward to Amazon's resolver");
    let help = format!("if they do, set `aws.vpcs.\"{id}\".amazonDns: true` in facts.yaml");
    Obstacle::new(Cause::Unknown, reason, help).at(vpc.amazon_resolver.place.clone()).into()
}
