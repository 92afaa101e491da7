//! Who publishes a name, where the machine can see it, and in which families.

use std::net::IpAddr;

use super::Placement;
use super::balancer::Front;
use super::walk::Walk;
use crate::check::network::aws::address::{Address, Extent, Family};
use crate::check::network::aws::model::{Balancer, Id, InterfaceEndpoint, Publication, Subnet};
use crate::check::network::aws::services::AwsService;
use crate::check::{Cause, Doubt, Host, Known, Obstacle, Setting};
use crate::facts::names::{NameFact, NameFacts};
use crate::logic::all;

/// A blocker, or a doubt that leaves nothing to trace.
pub type Resolved<T> = Result<T, Box<Obstacle>>;

/// How many records may point at one another in a row.
const LONGEST_CHAIN: usize = 8;

#[derive(Clone)]
pub enum Destination<'a> {
    Machine(Placement<'a>, Option<IpAddr>),
    /// A machine, dialled at its public IPv4 address.
    PublicSide(Placement<'a>),
    Balancer(Front<'a>),
    Endpoint(&'a InterfaceEndpoint),
    /// A host in one of the subnets that only the facts know of.
    Stated(&'a Subnet, IpAddr),
    Outside(Address),
}

#[derive(Default)]
pub struct Answer<'a> {
    pub ipv4: Vec<Destination<'a>>,
    pub ipv6: Vec<Destination<'a>>,
    /// An AAAA record that may or may not exist.
    pub perhaps_ipv6: Option<(Doubt, Destination<'a>)>,
    /// DNS64 helps only where there was a query.
    pub from_dns: bool,
}

impl<'a> Answer<'a> {
    pub fn of(family: Family, destination: Destination<'a>) -> Self {
        let mut answer = Self::default();
        answer.add(family, destination);
        answer
    }

    pub fn looked_up() -> Self {
        Self { from_dns: true, ..Self::default() }
    }

    fn add(&mut self, family: Family, destination: Destination<'a>) {
        if family == Family::Ipv4 { &mut self.ipv4 } else { &mut self.ipv6 }.push(destination);
    }
}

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

    pub fn use_resolver(&mut self, origin: Placement<'a>) -> Resolved<()> {
        let id = &origin.subnet.vpc;
        let Some(vpc) = self.network.vpcs.get(id) else { return Ok(()) };
        match (&vpc.amazon_resolver.value, &vpc.dns_support.value) {
            (Ok(false), _) => self.trace.assume("the DNS servers in the DHCP options answer for public names"),
            (Ok(true), Ok(false)) => {
                let obstacle =
                    unresolvable(format!("{id} has its resolver switched off"), "set `enable_dns_support = true`");
                return Err(obstacle.by(id.clone()).at(vpc.dns_support.place.clone()).into());
            }
            (_, Ok(true)) => {}
            (_, Err(doubt)) | (Err(doubt), _) => self.doubt(doubt),
        }
        Ok(())
    }

    /// Private names are served by Amazon's resolver alone; those of a zone also need DNS host names on.
    pub fn use_private_dns(&mut self, origin: Placement<'a>, for_zone: bool) {
        let id = &origin.subnet.vpc;
        let Some(vpc) = self.network.vpcs.get(id) else { return };
        let amazon = amazon_resolver(id, &vpc.amazon_resolver);
        // Other servers may have records of their own, whatever the VPC's settings.
        if self.known_or_doubt(amazon).is_some()
            && for_zone
            && self.known_or_doubt(vpc.dns_hostnames.value.clone()) == Some(false)
        {
            let reason = format!("{id} cannot use private zones while `enable_dns_hostnames` is off");
            let obstacle = unresolvable(reason, "set `enable_dns_hostnames = true` on the VPC");
            self.trace.meet(obstacle.by(id.clone()).at(vpc.dns_hostnames.place.clone()));
        }
    }

    pub fn dns64(&self, subnet: &Subnet) -> Known<bool> {
        let resolver = self
            .network
            .vpcs
            .get(&subnet.vpc)
            .map_or(Ok(true), |vpc| amazon_resolver(&subnet.vpc, &vpc.amazon_resolver));
        all([subnet.dns64.value.clone(), resolver])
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
        let front = |public| Destination::Balancer(Front { balancer, public, literal: None });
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
            self.use_private_dns(origin, true);
            // A zone that the files know only by its ID may be the one that the cluster names.
            let is_it =
                |id: &str, name: Option<&String>| id == zone || name.map_or(zone.contains('.'), |name| name == zone);
            let mut associated =
                network.dns.zones.iter().filter(|(_, it)| it.private && it.vpcs.contains(&origin.subnet.vpc));
            if !associated.any(|(id, it)| is_it(id, it.name.as_ref())) {
                self.trace.meet(self.not_associated(origin, &zone.as_str().into(), false));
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
            self.use_private_dns(origin, false);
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
        let sees_only_the_files = dns.forwarding.is_none()
            && dns.zones.values().all(|zone| zone.complete || !zone.private)
            && dns.records.iter().all(|record| record.name.is_ok())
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

    pub fn aws_service(&mut self, origin: Placement<'a>, name: &str, service: AwsService) -> Answer<'a> {
        let serves = |endpoint: &InterfaceEndpoint| {
            endpoint.vpc == origin.subnet.vpc && endpoint.service.serves(&service) && endpoint.private_dns != Ok(false)
        };
        // An endpoint takes over only the service's usual name, not its dual-stack one.
        let Some((id, endpoint)) =
            self.network.endpoints.iter().find(|(_, endpoint)| serves(endpoint) && !service.dual_stack)
        else {
            let families = if service.dual_stack { &Family::BOTH[..] } else { &[Family::Ipv4] };
            return self.on_internet(name, Some(service), Some(families));
        };
        self.known_or_doubt(endpoint.private_dns.clone());
        self.use_private_dns(origin, true);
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

pub fn unresolvable(reason: impl Into<String>, help: &str) -> Obstacle {
    Obstacle::new(Cause::UnresolvableName, reason, help)
}

/// Other servers may forward to Amazon's, so they are a doubt and not a "no".
fn amazon_resolver(vpc: &Id, setting: &Setting<bool>) -> Known<bool> {
    if setting.value.clone()? {
        return Ok(true);
    }
    let reason = format!("{vpc} uses its own DNS servers, which may not forward to Amazon's resolver");
    let help = format!("if they do, set `aws.vpcs.\"{vpc}\".amazonDns: true` in facts.yaml");
    Err(Obstacle::unknown(reason, help).at(setting.place.clone()).into())
}

/// The address in an instance's own name, such as `ip-10-0-1-5.ec2.internal`.
fn address_in_name(name: &str) -> Option<IpAddr> {
    let (label, domain) = name.strip_prefix("ip-")?.split_once('.')?;
    let is_amazons = domain == "ec2.internal" || domain.ends_with(".compute.internal");
    label.replace('-', ".").parse().ok().filter(|_| is_amazons)
}
