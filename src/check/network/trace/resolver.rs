//! The way of a DNS query: to the cloud's resolver, or to other servers.

use std::net::IpAddr;

use super::answer::{DnsAnswer, Resolved, unresolvable};
use super::{Walk, best};
use crate::check::network::model::{Family, OwnedAddress, Placement, Resolver};
use crate::check::{Doubt, Host, Id, Known, Obstacle, Protocol};
use crate::logic::all;
use crate::net::{is_in_zone, is_private};

impl<'a> Walk<'a> {
    /// A machine's resolver, and the machine or the network whose setting that is.
    pub fn resolver_of(&self, origin: Placement<'a>) -> Option<(&'a Id, &'a Resolver)> {
        if let Some(own) = &origin.interface.resolver {
            return Some((&origin.interface.id, own));
        }
        let (id, network) = self.model.networks.get_key_value(&origin.subnet.network)?;
        Some((id, &network.resolver))
    }

    pub fn use_resolver(&mut self, origin: Placement<'a>) -> Resolved<()> {
        let Some((id, resolver)) = self.resolver_of(origin) else { return Ok(()) };
        match &resolver.is_asked.value {
            Ok(false) => self.query_other_servers(origin, id, resolver),
            Ok(true) => self.use_cloud_resolver(id, resolver)?,
            Err(doubt) if resolver.is_on.value != Ok(true) => self.doubt(doubt),
            Err(_) => {}
        }
        if let Some(doubt) = self.model.dns.unread.get(&origin.subnet.network) {
            self.doubt(doubt);
        }
        Ok(())
    }

    pub fn use_cloud_resolver(&mut self, id: &Id, resolver: &Resolver) -> Resolved<()> {
        if self.known_or_doubt(resolver.is_on.value.clone()) == Some(false) {
            let phrases = self.model.phrases;
            let obstacle = unresolvable(format!("{id} {}", phrases.resolver_is_off), phrases.turn_on_resolver);
            return Err(obstacle.by(id.clone()).at(resolver.is_on.place.clone()).into());
        }
        Ok(())
    }

    /// Filters exempt only the cloud's resolver, so a query to another server is a flow like any other.
    fn query_other_servers(&mut self, origin: Placement<'a>, id: &Id, resolver: &'a Resolver) {
        let settings = self.model.phrases.resolver_settings;
        let is_itself = |server: &Host| match server {
            Host::Ip(ip) => origin.interface.fixed_addresses.contains(ip),
            Host::Attribute { resource, .. } => **resource == *origin.interface.id,
            _ => false,
        };
        // A server must itself ask another.
        let servers = if resolver.other_servers.iter().any(is_itself) { &[][..] } else { &resolver.other_servers };
        let queries = servers.iter().map(|server| {
            let mut query = self.cloud().walk(Protocol::Udp, 53);
            query.trace.hop(format!("asks {server}, a DNS server in {settings}"));
            match query.address_of_server(origin, server) {
                Some(answer) => query.dial(origin, &answer),
                None => query.doubt(&self.may_not_forward(id, resolver)),
            }
            query.finish()
        });
        if let Some(mut query) = best(queries) {
            query.arrival = None;
            query.pool = None;
            query.bound_for = None;
            query.blocker = query.blocker.map(|it| it.about_address("its name cannot be looked up"));
            self.trace.extend(query);
        }
        self.trace.assume(format!("the DNS servers in {settings} answer for public names"));
    }

    /// Servers often come from a directory or another module, so an address that nothing here has is no fault.
    fn address_of_server(&mut self, origin: Placement<'a>, server: &Host) -> Option<DnsAnswer<'a>> {
        let is_of_interface = matches!(self.model.owners.get(server), Some(OwnedAddress::Interface(..)));
        match server {
            Host::Ip(ip) => Some(DnsAnswer::of(Family::of(*ip), self.identify(origin, *ip).ok()?)),
            // An attribute that holds a name would need the very server that it names.
            Host::Attribute { attribute, .. } if attribute.contains("_ip") || is_of_interface => {
                self.resolve(origin, server).ok()
            }
            _ => None,
        }
    }

    /// Whether all the machine's queries go to servers on the internet, which know nothing of private names.
    pub fn asks_only_the_internet(&self, origin: Placement<'a>) -> bool {
        let Some((_, Resolver { other_servers, .. })) = self.resolver_of(origin) else { return false };
        let network = self.model.networks.get(&origin.subnet.network);
        let is_outside = |ip: &IpAddr| ip.is_ipv4() && !is_private(*ip) && !network.is_some_and(|it| it.holds(*ip));
        !other_servers.is_empty() && other_servers.iter().all(|it| matches!(it, Host::Ip(ip) if is_outside(ip)))
    }

    /// Private names are served by the cloud's resolver alone.
    pub fn use_private_dns(&mut self, origin: Placement<'a>) {
        let Some((id, resolver)) = self.resolver_of(origin) else { return };
        let phrases = self.model.phrases;
        if self.asks_only_the_internet(origin) {
            let reason = format!("{id} sends its queries to public DNS servers, which know no private name");
            return self.meet(unresolvable(reason, phrases.ask_own_resolver).at(resolver.is_asked.place.clone()));
        }
        // Other servers may have records of their own, whatever the network's settings.
        if self.known_or_doubt(self.asks_cloud_resolver(origin)).is_some()
            && self.known_or_doubt(resolver.serves_private_names.value.clone()) == Some(false)
        {
            let reason = format!("{id} resolves no private name while {} is off", phrases.private_names_setting);
            let obstacle = unresolvable(reason, phrases.turn_on_private_names);
            self.meet(obstacle.by(id.clone()).at(resolver.serves_private_names.place.clone()));
        }
    }

    pub fn dns64(&self, origin: Placement<'a>) -> Known<bool> {
        all([origin.subnet.dns64.value.clone(), self.asks_cloud_resolver(origin)])
    }

    /// Other servers may forward to the cloud's, so they are a doubt and not a "no".
    pub fn asks_cloud_resolver(&self, origin: Placement<'a>) -> Known<bool> {
        let Some((id, resolver)) = self.resolver_of(origin) else { return Ok(true) };
        if resolver.is_asked.value.clone()? { Ok(true) } else { Err(self.may_not_forward(id, resolver)) }
    }

    fn may_not_forward(&self, id: &Id, resolver: &Resolver) -> Doubt {
        let phrases = self.model.phrases;
        let reason = format!("{id} uses its own DNS servers, which may not forward to {}", phrases.resolver);
        let help = phrases.state_forwarding.replace("{network}", id);
        Obstacle::unknown(reason, help).at(resolver.is_asked.place.clone()).into()
    }

    /// The most specific rule for a name wins, and it wins over a private zone that is no more specific.
    pub fn follow_forwarding_rules(&self, origin: Placement<'a>, name: &str) -> Resolved<()> {
        let (dns, network) = (&self.model.dns, &origin.subnet.network);
        let depth = |domain: &Option<String>| domain.as_ref().filter(|it| is_in_zone(name, it)).map(String::len);
        let rules = dns.forwarding.iter().filter(|rule| rule.network == *network);
        let Some((length, rule)) =
            rules.filter_map(|it| Some((depth(&it.domain)?, it))).max_by_key(|(length, _)| *length)
        else {
            return Ok(());
        };
        let mut zones = dns.zones.values().filter(|zone| zone.private && zone.networks.contains(network));
        if rule.is_exception || zones.any(|zone| depth(&zone.name) > Some(length)) {
            return Ok(());
        }
        Err(rule.doubt.obstacle().into())
    }

    /// A short name, completed by the first of the search domains that has a record for it.
    pub fn complete(&self, origin: Placement<'a>, name: &str) -> Option<String> {
        let has_record = |name: &str| self.model.records_named(Some(name)).next().is_some();
        let (_, resolver) = self.resolver_of(origin)?;
        let mut completed = resolver.search_domains.iter().map(|domain| format!("{name}.{domain}"));
        completed.find(|completed| has_record(completed) && !has_record(name))
    }
}
