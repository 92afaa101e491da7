//! Security groups: allow-only and stateful, so one matching rule settles it.

use ipnet::IpNet;

use super::end::{End, Owner};
use super::walk::Walk;
use crate::check::model::known::exists;
use crate::check::network::aws::address::{Extent, Range};
use crate::check::network::aws::model::{Membership, Peer, Rule};
use crate::check::{Cause, Direction, Known, Obstacle};
use crate::logic::all;
use crate::wording;

impl<'a> Walk<'a> {
    /// Does one of `own`'s groups allow this connection to or from `peer`?
    pub fn check_groups(&mut self, direction: Direction, own: &End<'a>, peer: &End<'a>) {
        let Some(membership) = own.membership else { return };
        let network = self.network;
        let groups = || membership.groups.iter().filter_map(|id| network.security_groups.get(id));
        let (mut doubt, mut overwritten) = (None, None);
        let mut partial = Vec::new();
        membership.groups.iter().for_each(|id| self.pass(id));
        let port = self.port;
        for rule in membership.groups.iter().flat_map(|id| network.rules_for(id, port)).chain(&network.stray_rules) {
            if rule.direction != direction {
                continue;
            }
            let applies = self.applies(rule);
            if applies == Ok(false) {
                continue;
            }
            match all([applies.clone(), matches_peer(rule, peer)]) {
                Ok(true) if rule.overwritten => overwritten = Some(rule),
                Ok(true) => {
                    let text = format!("{} allows {direction} on {}", rule.id, self.traffic());
                    return self.trace.hop_through(rule.id.clone(), text);
                }
                Ok(false) => {}
                Err(reason) => {
                    doubt.get_or_insert(reason);
                    if let (Ok(true), Ok(Peer::Range(Range::Net(net)))) = (applies, &rule.peer) {
                        partial.push(*net);
                    }
                }
            }
        }
        if IpNet::aggregate(&partial).into_iter().any(|net| Range::Net(net).covers(&peer.address) == Ok(true)) {
            return self.trace.hop(format!("several rules together allow {direction} on {}", self.traffic()));
        }
        // Rules that cannot be seen only ever allow more, so they matter only now.
        match doubt.or(membership.unseen.clone()).or_else(|| groups().find_map(|group| group.unseen.clone())) {
            Some(doubt) => self.doubt(&doubt),
            None => {
                let mut refusal = self.refusal(direction, membership, peer);
                if let Some(Rule { id, .. }) = overwritten {
                    refusal.reason = format!("the group's inline {direction} rules overwrite {id} at the next apply");
                    refusal.help = format!("write the group's {direction} rules either all inline or all separately");
                }
                self.meet(refusal);
            }
        }
    }

    fn applies(&self, rule: &Rule) -> Known<bool> {
        match &rule.traffic {
            Ok(traffic) if !traffic.carries(self.protocol) || !traffic.ports.contains(&self.port) => Ok(false),
            Ok(_) => exists(&rule.doubt),
            Err(doubt) => Err(doubt.clone()),
        }
    }

    fn refusal(&self, direction: Direction, membership: &Membership, peer: &End<'a>) -> Obstacle {
        let groups = wording::list(&membership.groups, 3);
        let (traffic, family) = (self.traffic(), peer.address.family);
        let by_group = peer.membership.and_then(|theirs| theirs.groups.first());
        let way = if direction == Direction::Ingress { "from" } else { "to" };
        let (reason, fix) = match (&peer.address.extent, by_group) {
            (Extent::Internet { .. }, _) => (format!("the internet over {family}"), family.everywhere().to_string()),
            (Extent::Allocated { .. }, _) if direction == Direction::Ingress => {
                (format!("{}, which no reference to a group matches", peer.address), peer.address.to_string())
            }
            (_, Some(group)) if matches!(peer.owner, Owner::Machine(_)) || direction == Direction::Ingress => {
                (format!("{group} or {}", peer.address), group.to_string())
            }
            _ => (peer.address.to_string(), peer.address.to_string()),
        };
        let reason = format!("no {direction} rule of {groups} allows {traffic} {way} {reason}");
        let help = format!("add an {direction} rule to {groups} for {traffic} {way} {fix}");
        let blamed = membership.groups.iter().find(|id| self.network.incomplete.contains_key(*id));
        let blamed = blamed.or(membership.groups.first());
        let place = blamed.and_then(|id| self.network.security_groups.get(id)?.place.clone());
        Obstacle { resource: blamed.cloned(), ..Obstacle::new(Cause::SecurityGroup, reason, help) }
            .rooted_in(format!("{direction} {groups}"))
            .at(place)
    }
}

fn matches_peer(rule: &Rule, peer: &End<'_>) -> Known<bool> {
    match (rule.peer.as_ref().map_err(Clone::clone)?, peer.membership) {
        (Peer::Range(range), _) => range.covers(&peer.address),
        (Peer::Group(group), Some(theirs)) if theirs.groups.contains(group) => Ok(true),
        (Peer::Group(_), Some(Membership { unseen: Some(doubt), .. })) => Err(doubt.clone()),
        (Peer::Group(_), _) => Ok(false),
    }
}
