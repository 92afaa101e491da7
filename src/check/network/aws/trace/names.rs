//! Who publishes a name, where the machine can see it, and in which families.

use std::net::IpAddr;

use super::Placement;
use super::answer::{Answer, Destination, Resolved, unresolvable};
use super::balancer::Front;
use super::walk::Walk;
use crate::check::network::aws::address::{Address, Extent, Family};
use crate::check::network::aws::model::{Balancer, Id, InterfaceEndpoint, Publication};
use crate::check::network::aws::services::AwsService;
use crate::check::{Doubt, Host, Obstacle};
use crate::facts::names::{NameFact, NameFacts};

/// How many records may point at one another in a row.
const LONGEST_CHAIN: usize = 8;

impl<'a> Walk<'a> {
    pub fn resolve(&mut self, origin: Placement<'a>, host: &Host) -> Resolved<Answer<'a>> {
        self.follow(origin, host, 0)
    }

    pub fn follow(&mut self, origin: Placement<'a>, host: &Host, depth: usize) -> Resolved<Answer<'a>> {
        match host {
            Host::Ip(ip) => Ok(Answer::of(Family::of(*ip), self.identify(origin, *ip)?)),
            Host::Name(name) => self.look_up_name(origin, name, depth),
            Host::Attribute { resource, attribute } => self.attribute(origin, resource, attribute, depth),
            Host::Unknown { reason, help } => Err(Obstacle::unknown(reason, help).into()),
        }
    }

    pub fn look_up_name(&mut self, origin: Placement<'a>, name: &str, depth: usize) -> Resolved<Answer<'a>> {
        let (network, dns) = (self.network, &self.network.dns);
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
            self.trace.hop(format!("the domain in the DHCP options makes that {completed}"));
            return self.look_up_name(origin, &completed, depth + 1);
        }
        self.follow_forwarding_rules(origin, name)?;
        if let Some(balancer) = network.balancers.values().find(|balancer| balancer.names.iter().any(|own| own == name))
        {
            return self.name_of_balancer(origin, balancer);
        }
        if let Some(answer) = self.route53(origin, name, depth)? {
            return Ok(answer);
        }
        match dns.at_run_time.get(name) {
            Some(Ok(publication)) => self.published(origin, name, publication),
            Some(Err(obstacle)) => Err(obstacle.clone().into()),
            None => self.resolve_elsewhere(origin, name),
        }
    }

    fn stated(&mut self, origin: Placement<'a>, name: &str, fact: &NameFact) -> Resolved<Answer<'a>> {
        if fact.addresses.is_empty() {
            return Ok(self.on_internet(name, None, Some(&fact.families)));
        }
        self.trace.hop(format!("the facts give the addresses of {name}"));
        let mut answer = Answer::looked_up();
        for &ip in &fact.addresses {
            answer.add(Family::of(ip), self.identify(origin, ip)?);
        }
        Ok(answer)
    }

    pub fn name_of_balancer(&mut self, origin: Placement<'a>, balancer: &'a Balancer) -> Resolved<Answer<'a>> {
        self.use_resolver(origin)?;
        let internal = balancer.internal.value.clone().map_err(|doubt| doubt.obstacle())?;
        let kind = if internal { "private" } else { "public" };
        self.trace.hop_through(balancer.id.clone(), format!("the name gives the {kind} addresses of {}", balancer.id));
        let front = |public| Destination::Balancer(Front { balancer, public, interface: None });
        let mut answer = Answer { from_dns: true, ..Answer::of(Family::Ipv4, front(!internal)) };
        // Its IPv6 addresses lie in its subnets whatever the scheme, so the local route serves them.
        match &balancer.dual_stack.value {
            Ok(true) => answer.ipv6.push(front(false)),
            Ok(false) => {}
            Err(doubt) => answer.perhaps_ipv6 = Some((doubt.clone(), front(false))),
        }
        Ok(answer)
    }

    fn published(&mut self, origin: Placement<'a>, name: &str, publication: &Publication) -> Resolved<Answer<'a>> {
        let network = self.network;
        self.trace.hop(format!("{} publishes {name} once the control plane runs", publication.publisher));
        if let Some(assumption) = &publication.assumption {
            self.trace.assume(assumption);
        }
        if let Some(zone) = publication.zone.as_ref().filter(|_| publication.private) {
            self.use_private_dns(origin);
            // A zone that the files know only by its ID may be the one that the cluster names.
            let is_it =
                |id: &str, name: Option<&String>| id == zone || name.map_or(zone.contains('.'), |name| name == zone);
            let mut associated =
                network.dns.zones.iter().filter(|(_, it)| it.private && it.vpcs.contains(&origin.subnet.vpc));
            if !associated.any(|(id, it)| is_it(id, it.name.as_ref())) {
                self.meet(self.not_associated(origin, &zone.as_str().into(), false));
            }
        }
        let mut answer = Answer::looked_up();
        for machine in
            publication.machines.iter().filter_map(|id| network.machines.get(id)).filter(|it| it.max_count > 0)
        {
            for placement in network.placements(machine) {
                answer.add(publication.family, Destination::Machine(placement, None));
            }
        }
        Ok(answer)
    }

    fn resolve_elsewhere(&mut self, origin: Placement<'a>, name: &str) -> Resolved<Answer<'a>> {
        if let Some(ip) = address_in_name(name) {
            self.use_private_dns(origin);
            return Ok(Answer { from_dns: true, ..Answer::of(Family::Ipv4, self.identify(origin, ip)?) });
        }
        if let Some(service) = AwsService::at(name) {
            return Ok(self.aws_service(origin, name, service));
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
        let dns = &self.network.dns;
        let sees_only_the_files =
            dns.forwarding.iter().all(|rule| rule.vpc != origin.subnet.vpc || rule.domain.is_some())
                && dns.zones.values().all(|zone| zone.complete || !zone.private)
                && !self.network.incomplete.contains_key(&origin.subnet.vpc)
                && self.network.records_named(None).next().is_none()
                && self
                    .network
                    .vpcs
                    .get(&origin.subnet.vpc)
                    .is_some_and(|vpc| vpc.unseen.is_none() && vpc.amazon_resolver.value == Ok(true));
        let obstacle = if top_level == "internal" && sees_only_the_files {
            let reason = format!("{name} is not a public name, and no private zone of the VPC covers it");
            unresolvable(reason, "publish it in a private zone that is associated with the VPC")
                .by(origin.subnet.vpc.clone())
        } else {
            let help = format!(
                "give its `addresses`, or for a public host its `families`, under `names.\"{name}\"` in facts.yaml"
            );
            Obstacle::unknown(format!("the files do not say what {name} points at"), help)
        };
        Err(obstacle.into())
    }

    pub fn aws_service(&mut self, origin: Placement<'a>, name: &str, mut service: AwsService) -> Answer<'a> {
        let vpc = &origin.subnet.vpc;
        let home = self.network.vpcs.get(vpc).and_then(|vpc| vpc.region.as_ref());
        // A name without a region is served from us-east-1, or for STS by no endpoint at all.
        if origin.machine.has_region
            && service.region.is_none()
            && name.split('.').count() == 3
            && name.ends_with(".com")
        {
            service.region = Some(if service.name == "sts" { "global" } else { "us-east-1" }.to_owned());
        }
        service.region = service.region.or(home.cloned());
        let serves = |endpoint: &InterfaceEndpoint| {
            endpoint.vpc == *vpc && endpoint.service.serves(&service) && endpoint.private_dns != Ok(false)
        };
        // An endpoint takes over only the service's usual name, not its dual-stack one.
        let can_be_taken = !service.dual_stack && !self.asks_only_the_internet(origin);
        let Some((id, endpoint)) = self.network.endpoints.iter().find(|(_, endpoint)| can_be_taken && serves(endpoint))
        else {
            let families = if service.dual_stack { &Family::BOTH[..] } else { &[Family::Ipv4] };
            let answer = self.on_internet(name, Some(service), Some(families));
            let Some(doubt) = self.network.dns.unknown_endpoints.get(vpc).filter(|_| can_be_taken) else {
                return answer;
            };
            return Answer { doubt_if_blocked: Some(doubt.clone()), ..answer };
        };
        self.known_or_doubt(endpoint.private_dns.clone());
        self.use_private_dns(origin);
        self.name_of_endpoint(id, endpoint)
    }

    pub fn name_of_endpoint(&mut self, id: &Id, endpoint: &'a InterfaceEndpoint) -> Answer<'a> {
        self.trace.hop_through(id.clone(), format!("{id} takes over the name"));
        let mut answer = Answer::looked_up();
        endpoint.families.iter().for_each(|&family| answer.add(family, Destination::Endpoint(endpoint)));
        answer
    }

    fn on_internet(&mut self, name: &str, service: Option<AwsService>, families: Option<&[Family]>) -> Answer<'a> {
        let host = |family| {
            Destination::Outside(Address::new(
                family,
                Extent::Internet { name: name.to_owned(), service: service.clone() },
            ))
        };
        let mut answer = Answer::looked_up();
        match families.filter(|families| !families.is_empty()) {
            Some(families) => {
                self.trace.assume(format!("{name} is on the internet, with {}", crate::wording::list(families, 2)));
                families.iter().for_each(|&family| answer.add(family, host(family)));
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

/// The address in an instance's own name, such as `ip-10-0-1-5.ec2.internal`.
fn address_in_name(name: &str) -> Option<IpAddr> {
    let (label, domain) = name.strip_prefix("ip-")?.split_once('.')?;
    let is_amazons = domain == "ec2.internal" || domain.ends_with(".compute.internal");
    label.replace('-', ".").parse().ok().filter(|_| is_amazons)
}
