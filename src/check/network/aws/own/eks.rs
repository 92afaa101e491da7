//! An EKS cluster's endpoint: which side of it a node's query gives, and the way there.

use super::AwsParts;
use crate::check::network::model::{Family, Id, Model, Placement, PublicEndpoint};
use crate::check::network::trace::{DnsAnswer, End, Recipient, Walk};
use crate::check::{Cause, EksClusters, FlowVerdict, Host, Known, Obstacle, Setting, Trace};
use crate::logic::{all, any, not};

#[derive(Clone, Debug)]
pub struct EksCluster {
    pub id: Id,
    /// What stands for the control plane's interfaces in the VPC.
    pub interfaces: Id,
    pub private: Setting<bool>,
    pub public: Setting<bool>,
    /// It has no security group: `public_access_cidrs` alone admits a client.
    pub public_endpoint: PublicEndpoint,
    pub ipv6: Setting<bool>,
}

impl AwsParts {
    /// The cluster whose endpoint `host` is, or a doubt if it is that of one that is not in the files.
    pub(super) fn cluster_at(&self, model: &Model, host: &Host) -> Option<Known<&EksCluster>> {
        let alias = EksClusters::alias(host)?;
        if let Some(cluster) = self.eks.get(alias) {
            return Some(Ok(cluster));
        }
        // `oidc.eks.REGION.amazonaws.com` and `eks.REGION.amazonaws.com` end otherwise.
        let is_endpoint = alias.ends_with(".eks.amazonaws.com") || alias.split('.').any(|it| it == "aws_eks_cluster");
        let is_unseen = is_endpoint && model.dns.facts.stated(alias).is_none();
        is_unseen.then(|| Err(Obstacle::unseen_cluster(&format!("at {host}")).into()))
    }
}

impl EksCluster {
    pub(super) fn placements<'a>(&self, model: &'a Model) -> impl Iterator<Item = Placement<'a>> + use<'a> {
        model.interfaces.get(&self.interfaces).into_iter().flat_map(|interface| model.placements(interface))
    }

    pub(super) fn dial<'a>(&'a self, walk: &mut Walk<'a>, origin: Placement<'a>) {
        if let Err(obstacle) = walk.use_resolver(origin) {
            return walk.meet(*obstacle);
        }
        if self.public.value == Ok(false) && self.private.value == Ok(false) {
            let reason = "public access is off, and so is private access, which is off unless it is set";
            let obstacle = Obstacle::new(Cause::NoListener, reason, "set `endpoint_private_access = true`");
            return walk.trace.meet(obstacle.by(self.id.clone()).at(self.public.place.clone()));
        }
        let inside = || walk.leg(|walk| self.dial_interfaces(walk, origin));
        let outside = || walk.leg(|walk| self.dial_public_side(walk, origin));
        let is_private = any([not(self.public.value.clone()), self.shows_private_zone(walk, origin)]);
        let mut leg = match all([self.private.value.clone(), is_private]) {
            Ok(true) => inside(),
            Ok(false) => outside(),
            Err(doubt) => match (inside(), outside()) {
                (one, other) if one.verdict() == other.verdict() => one,
                _ => doubt.into(),
            },
        };
        self.blame_host_names(walk.model, origin, &mut leg);
        walk.trace.extend(leg);
    }

    /// With both sides on, only a hidden private zone of the cluster's VPC gives the private addresses.
    fn shows_private_zone<'a>(&self, walk: &Walk<'a>, origin: Placement<'a>) -> Known<bool> {
        let own = &origin.subnet.network;
        let Some((vpc, home)) = walk.model.networks.get(own).zip(self.placements(walk.model).next()) else {
            return Ok(false);
        };
        let doubt = walk.may_share_network(origin.subnet, &End::of_interface(home, Family::Ipv4).address);
        let is_home = if home.subnet.network == *own { Ok(true) } else { doubt.cloned().map_or(Ok(false), Err) };
        let can_ask = Ok(!walk.asks_only_the_internet(origin));
        all([is_home, can_ask, vpc.resolver.serves_private_names.value.clone(), walk.asks_cloud_resolver(origin)])
    }

    fn blame_host_names(&self, model: &Model, origin: Placement<'_>, leg: &mut Trace) {
        let id = &origin.subnet.network;
        let Some(host_names) = model.networks.get(id).map(|vpc| &vpc.resolver.serves_private_names) else { return };
        if host_names.value != Ok(false) || !self.placements(model).any(|home| home.subnet.network == *id) {
            return;
        }
        let obstacle = |reason: String| {
            Obstacle::new(Cause::UnresolvableName, reason, "set `enable_dns_hostnames = true` on the VPC")
                .rooted_in(format!("host names of {id}"))
                .by(id.clone())
                .at(host_names.place.clone())
        };
        let has_both_sides = self.private.value == Ok(true) && self.public.value == Ok(true);
        match &mut leg.blocker {
            Some(blocker) if has_both_sides => {
                *blocker = obstacle(format!(
                    "with `enable_dns_hostnames` off, the name gives the public endpoint, and {}",
                    blocker.reason
                ));
            }
            Some(_) => {}
            None => leg.cautions.push(
                obstacle("EKS's guide says that nodes cannot register while `enable_dns_hostnames` is off".into())
                    .headline(format!("the nodes of {} may fail to register", self.id)),
            ),
        }
    }

    pub(super) fn dial_interfaces<'a>(&self, walk: &mut Walk<'a>, origin: Placement<'a>) {
        walk.trace.hop_through(self.interfaces.clone(), format!("goes to the interfaces of {}", self.id));
        let mut answer = DnsAnswer::looked_up();
        answer.ipv4.extend(self.placements(walk.model).map(|to| Recipient::Interface(to, None)));
        if self.ipv6.value == Ok(true) {
            answer.ipv6.clone_from(&answer.ipv4);
        }
        if answer.ipv4.is_empty() {
            let reason = format!("{} names no subnet", self.id);
            return walk.trace.meet(Obstacle::unknown(reason, "set `vpc_config.subnet_ids`"));
        }
        walk.dial(origin, &answer);
    }

    fn dial_public_side<'a>(&'a self, walk: &mut Walk<'a>, origin: Placement<'a>) {
        walk.trace.hop(format!("the name gives the public endpoint of {}", self.id));
        let mut answer = DnsAnswer::looked_up();
        answer.ipv4.push(Recipient::PublicEndpoint(&self.public_endpoint));
        if self.ipv6.value == Ok(true) {
            answer.ipv6.clone_from(&answer.ipv4);
        }
        let mut leg = walk.leg(|walk| walk.dial(origin, &answer));
        if leg.verdict() == FlowVerdict::Blocked
            && self.private.value == Ok(false)
            && let Some(blocker) = leg.blocker.as_mut().filter(|blocker| blocker.cause == Cause::NoRoute)
        {
            blocker.help += ", or set `endpoint_private_access = true`";
        }
        walk.trace.extend(leg);
    }
}
