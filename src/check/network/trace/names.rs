//! Who publishes a name, where the machine can see it, and in which families.

use super::Placement;
use super::answer::{DnsAnswer, Recipient, Resolved, unresolvable};
use super::balancer::Front;
use super::walk::Walk;
use crate::check::network::model::{Balancer, CloudService, Extent, Family, NetworkAddress, OwnedAddress};
use crate::check::{Doubt, Host, Obstacle, Publication};
use crate::facts::names::{NameFact, NameFacts};

/// How many records may point at one another in a row.
const LONGEST_CHAIN: usize = 8;

impl<'a> Walk<'a> {
    pub fn resolve(&mut self, origin: Placement<'a>, host: &Host) -> Resolved<DnsAnswer<'a>> {
        self.follow(origin, host, 0)
    }

    pub fn follow(&mut self, origin: Placement<'a>, host: &Host, depth: usize) -> Resolved<DnsAnswer<'a>> {
        if let Some(address) = self.model.owners.get(host) {
            return self.follow_address(origin, address, depth);
        }
        let platform = self.platform;
        match host {
            Host::Ip(ip) => Ok(DnsAnswer::of(Family::of(*ip), self.identify(origin, *ip)?)),
            Host::Name(name) => self.look_up_name(origin, name, depth),
            Host::Attribute { resource, attribute } => platform.attribute(self, origin, resource, attribute, depth),
            Host::Unknown { reason, help } => Err(Obstacle::unknown(reason, help).into()),
        }
    }

    pub fn follow_address(
        &mut self,
        origin: Placement<'a>,
        address: &OwnedAddress,
        depth: usize,
    ) -> Resolved<DnsAnswer<'a>> {
        let model = self.model;
        let placements = |id| model.interfaces.get(id).into_iter().flat_map(|interface| model.placements(interface));
        let mut answer = DnsAnswer::default();
        match address {
            OwnedAddress::Name(name) => return self.look_up_name(origin, name, depth),
            OwnedAddress::Nobody(why) => return Err(why.clone()),
            OwnedAddress::Interface(id, family) => {
                for placement in placements(id) {
                    answer.add(*family, Recipient::Interface(placement, None));
                }
            }
            OwnedAddress::Public(id) => answer.ipv4.extend(placements(id).map(Recipient::PublicSide)),
            OwnedAddress::Balancer { id, subnet, family, public } => {
                let subnet = subnet.as_ref().and_then(|id| model.subnets.get(id));
                if let Some(balancer) = model.balancers.get(id) {
                    let front = Front { balancer, public: *public, side: subnet.map(|subnet| (subnet, None)) };
                    answer.add(*family, Recipient::Balancer(front));
                }
            }
        }
        Ok(answer)
    }

    pub fn look_up_name(&mut self, origin: Placement<'a>, name: &str, depth: usize) -> Resolved<DnsAnswer<'a>> {
        let (model, dns) = (self.model, &self.model.dns);
        if name.is_empty() {
            return Err(Obstacle::no_host().into());
        }
        if depth > LONGEST_CHAIN {
            return Err(unresolvable(format!("the records for {name} point at each other"), "break the loop").into());
        }
        self.use_resolver(origin)?;
        if let Some(fact) = dns.facts.stated(name) {
            return self.stated(origin, name, fact);
        }
        if let Some(completed) = self.complete(origin, name) {
            self.trace.hop(format!("the domain in {} makes that {completed}", model.phrases.resolver_settings));
            return self.look_up_name(origin, &completed, depth + 1);
        }
        self.follow_forwarding_rules(origin, name)?;
        if let Some(balancer) = model.balancers.values().find(|balancer| balancer.names.iter().any(|own| own == name)) {
            return self.name_of_balancer(origin, balancer);
        }
        if let Some(answer) = self.answer_from_zones(origin, name, depth)? {
            return Ok(answer);
        }
        match dns.at_run_time.get(name) {
            Some(Ok(publication)) => self.published(origin, name, publication),
            Some(Err(obstacle)) => Err(obstacle.clone().into()),
            None => self.resolve_elsewhere(origin, name),
        }
    }

    fn stated(&mut self, origin: Placement<'a>, name: &str, fact: &NameFact) -> Resolved<DnsAnswer<'a>> {
        if fact.addresses.is_empty() {
            return Ok(self.on_internet(name, None, Some(&fact.families)));
        }
        self.trace.hop(format!("the facts give the addresses of {name}"));
        let mut answer = DnsAnswer::looked_up();
        for &ip in &fact.addresses {
            answer.add(Family::of(ip), self.identify(origin, ip)?);
        }
        Ok(answer)
    }

    pub fn name_of_balancer(&mut self, origin: Placement<'a>, balancer: &'a Balancer) -> Resolved<DnsAnswer<'a>> {
        self.use_resolver(origin)?;
        let internal = balancer.internal.value.clone().map_err(|doubt| doubt.obstacle())?;
        let kind = if internal { "private" } else { "public" };
        self.trace.hop_through(balancer.id.clone(), format!("the name gives the {kind} addresses of {}", balancer.id));
        let front = |public| Recipient::Balancer(Front { balancer, public, side: None });
        let mut answer = DnsAnswer { from_dns: true, ..DnsAnswer::of(Family::Ipv4, front(!internal)) };
        // Its IPv6 addresses lie in its subnets whatever the scheme, so the local route serves them.
        match &balancer.dual_stack.value {
            Ok(true) => answer.ipv6.push(front(false)),
            Ok(false) => {}
            Err(doubt) => answer.perhaps_ipv6 = Some((doubt.clone(), front(false))),
        }
        Ok(answer)
    }

    fn published(&mut self, origin: Placement<'a>, name: &str, publication: &Publication) -> Resolved<DnsAnswer<'a>> {
        let model = self.model;
        self.trace.hop(format!("{} publishes {name} once the control plane runs", publication.publisher));
        if let Some(assumption) = &publication.assumption {
            self.trace.assume(assumption);
        }
        if publication.private
            && let Some(zone) = &publication.zone
        {
            self.use_private_dns(origin);
            // A zone that the files know only by its ID may be the one that the cluster names.
            let is_it =
                |id: &str, name: Option<&String>| id == zone || name.map_or(zone.contains('.'), |name| name == zone);
            let mut associated =
                model.dns.zones.iter().filter(|(_, it)| it.private && it.networks.contains(&origin.subnet.network));
            if !associated.any(|(id, it)| is_it(id, it.name.as_ref())) {
                self.meet(self.not_associated(origin, &zone.as_str().into(), false));
            }
        }
        let mut answer = DnsAnswer::looked_up();
        for interface in
            publication.machines.iter().filter_map(|id| model.interfaces.get(id)).filter(|it| it.max_count > 0)
        {
            for placement in model.placements(interface) {
                answer.add(publication.family, Recipient::Interface(placement, None));
            }
        }
        Ok(answer)
    }

    fn resolve_elsewhere(&mut self, origin: Placement<'a>, name: &str) -> Resolved<DnsAnswer<'a>> {
        let platform = self.platform;
        if let Some(answer) = platform.own_name(self, origin, name)? {
            return Ok(answer);
        }
        let known = NameFacts::built_in(name);
        let top_level = name.rsplit('.').next().unwrap_or_default();
        if top_level == "invalid" {
            return Err(
                unresolvable(format!("{name} is under .invalid, which never resolves"), "correct the name").into()
            );
        }
        let is_private =
            top_level == name || matches!(top_level, "internal" | "local" | "lan" | "corp" | "home" | "localdomain");
        // A download host is taken to be public; a name on any other port is more likely the cluster's own.
        if known.is_some() || (!is_private && matches!(self.port, 80 | 443)) {
            return Ok(self.on_internet(name, None, known.map(|fact| fact.families.as_slice())));
        }
        let dns = &self.model.dns;
        let sees_only_the_files =
            dns.forwarding.iter().all(|rule| rule.network != origin.subnet.network || rule.domain.is_some())
                && dns.zones.values().all(|zone| zone.complete || !zone.private)
                && !self.model.incomplete.contains_key(&origin.subnet.network)
                && self.model.records_named(None).next().is_none()
                && self
                    .model
                    .networks
                    .get(&origin.subnet.network)
                    .is_some_and(|network| network.unseen.is_none() && network.resolver.is_asked.value == Ok(true));
        let obstacle = if top_level == "internal" && sees_only_the_files {
            let noun = self.model.phrases.network_noun;
            let reason = format!("{name} is not a public name, and no private zone of the {noun} covers it");
            unresolvable(reason, &format!("publish it in a private zone that is associated with the {noun}"))
                .by(origin.subnet.network.clone())
        } else {
            let help = format!(
                "give its `addresses`, or for a public host its `families`, under `names.\"{name}\"` in facts.yaml"
            );
            Obstacle::unknown(format!("the files do not say what {name} points at"), help)
        };
        Err(obstacle.into())
    }

    /// Without `families`, it is not known whether the host has IPv6.
    pub fn on_internet(
        &mut self,
        name: &str,
        service: Option<CloudService>,
        families: Option<&[Family]>,
    ) -> DnsAnswer<'a> {
        let host = |family| {
            Recipient::Outside(NetworkAddress::new(
                family,
                Extent::Internet { name: name.to_owned(), service: service.clone() },
            ))
        };
        let mut answer = DnsAnswer::looked_up();
        match families.filter(|families| !families.is_empty()) {
            Some(families) => {
                self.trace.assume(format!("{name} is on the internet, with {}", crate::wording::list(families, 2)));
                for &family in families {
                    answer.add(family, host(family));
                }
            }
            None => {
                self.trace.assume(format!("{name} is on the internet, with IPv4 at least"));
                answer.add(Family::Ipv4, host(Family::Ipv4));
                let help = format!("give its `families` under `names.\"{name}\"` in facts.yaml");
                answer.perhaps_ipv6 =
                    Some((Doubt::new(format!("it depends on whether {name} has IPv6"), help), host(Family::Ipv6)));
            }
        }
        answer
    }
}
