//! The stateful filters on an interface: security groups, and a cloud's firewalls.

use super::Walk;
use super::end::{End, Owner};
use super::filter::{Crossing, Denial, FilterVerdict};
use crate::check::network::model::{Extent, Membership, NetworkAddress};
use crate::check::{Cause, Direction, Obstacle};
use crate::wording;

impl<'a> Walk<'a> {
    /// This connection's request, at a filter that denies whatever no rule matches.
    pub(super) fn crossing<'p>(&self, direction: Direction, peer: &'p NetworkAddress) -> Crossing<'p> {
        Crossing {
            direction,
            protocol: self.protocol,
            ports: self.port..=self.port,
            peer,
            peer_membership: None,
            passes_by_default: false,
            phrases: self.model.phrases,
        }
    }

    /// Do the filters of `own` allow this connection to or from `peer`?
    pub fn check_filters(&mut self, direction: Direction, own: &End<'a>, peer: &End<'a>) {
        let Some(membership) = own.membership else { return };
        let (model, port) = (self.model, self.port);
        for id in &membership.filters {
            self.pass(id);
        }
        let crossing = Crossing {
            peer_membership: peer.membership,
            passes_by_default: membership.open_by_default.contains(&direction),
            ..self.crossing(direction, &peer.address)
        };
        let rules = membership.filters.iter().flat_map(|id| model.rules_for(id, port)).chain(&model.stray_rules);
        match crossing.judge(rules) {
            FilterVerdict::AllowedBy(rule) => {
                let text = format!("{} allows {direction} on {}", rule.id, self.traffic());
                self.trace.hop_through(rule.id.clone(), text);
            }
            FilterVerdict::AllowedTogether => {
                self.trace.hop(format!("several rules together allow {direction} on {}", self.traffic()));
            }
            FilterVerdict::AllowedByDefault => {}
            FilterVerdict::InDoubt(doubt) => self.doubt(&doubt),
            FilterVerdict::Denied(denial) => {
                // Rules that cannot be seen only ever allow more, so they matter only now.
                let mut filters = membership.filters.iter().filter_map(|id| model.filters.get(id));
                match membership.unseen.as_ref().or_else(|| filters.find_map(|filter| filter.unseen.as_ref())) {
                    Some(doubt) => self.doubt(doubt),
                    None => self.meet(self.refusal(direction, membership, peer, &denial)),
                }
            }
        }
    }

    fn refusal(&self, direction: Direction, membership: &Membership, peer: &End<'a>, denial: &Denial<'_>) -> Obstacle {
        let model = self.model;
        let holders = if membership.holder_of_rules.is_some() {
            membership.holder_of_rules.as_slice()
        } else {
            &membership.filters
        };
        let filters = wording::list(holders, 3);
        let traffic = self.traffic();
        let way = if direction == Direction::Ingress { "from" } else { "to" };
        let NamedPeer { in_reason, in_rule } = self.name_peer(direction, peer);
        let mut reason = format!("no {direction} rule of {filters} allows {traffic} {way} {in_reason}");
        let mut help = (model.phrases.add_rule)
            .replace("{direction}", &direction.to_string())
            .replace("{filters}", &filters)
            .replace("{what}", &format!("{traffic} {way} {in_rule}"));
        if let Some(rule) = denial.by {
            let reason = format!("{} denies {direction} on {traffic} {way} {in_reason}", rule.id);
            return Obstacle::new(Cause::SecurityGroup, reason, format!("{help}, ahead of {}", rule.id))
                .rooted_in(format!("{direction} {}", rule.id))
                .by(rule.id.clone())
                .at(rule.place.clone());
        }
        if let Some(rule) = denial.overwritten {
            reason = format!("the group's inline {direction} rules overwrite {} at the next apply", rule.id);
            help = format!("write the group's {direction} rules either all inline or all separately");
        }
        let blamed = holders.iter().find(|id| model.incomplete.contains_key(*id)).or(holders.first());
        let place = blamed.into_iter().chain(&membership.filters).find_map(|id| model.filters.get(id));
        Obstacle { resource: blamed.cloned(), ..Obstacle::new(Cause::SecurityGroup, reason, help) }
            .rooted_in(format!("{direction} {filters}"))
            .at(place.and_then(|filter| filter.place.clone()))
    }

    fn name_peer(&self, direction: Direction, peer: &End<'a>) -> NamedPeer {
        let address = &peer.address;
        let group = peer.membership.and_then(Membership::known_as);
        let (in_reason, in_rule) = match (&address.extent, group) {
            (Extent::Internet { .. }, _) => {
                (format!("the internet over {}", address.family), address.family.everywhere().to_string())
            }
            (Extent::Allocated { .. }, _) if direction == Direction::Ingress => match self.model.phrases.label_noun {
                Some(label) => (format!("{address}, which no {label} matches"), address.to_string()),
                None => (address.to_string(), address.to_string()),
            },
            (_, Some(group)) if matches!(peer.owner, Owner::Interface(_)) || direction == Direction::Ingress => {
                (format!("{group} or {address}"), group.to_string())
            }
            _ => (address.to_string(), address.to_string()),
        };
        NamedPeer { in_reason, in_rule }
    }
}

struct NamedPeer {
    in_reason: String,
    /// As the missing rule would name it.
    in_rule: String,
}
