//! DNS zones and their records.

use super::Placement;
use super::answer::{DnsAnswer, Resolved, unresolvable};
use super::walk::Walk;
use crate::check::Obstacle;
use crate::check::model::known::exists;
use crate::check::network::model::{Id, Record, RoutingPolicy, Zone};
use crate::net::is_in_zone;

impl<'a> Walk<'a> {
    /// What the zones and records in the files say, if they say anything.
    pub fn answer_from_zones(
        &mut self,
        origin: Placement<'a>,
        name: &str,
        depth: usize,
    ) -> Resolved<Option<DnsAnswer<'a>>> {
        let dns = &self.model.dns;
        let is_associated = |zone: &Zone| zone.private && zone.networks.contains(&origin.subnet.network);
        let covering = |private: bool| {
            let zones = dns.zones.iter().filter(|(_, zone)| if private { is_associated(zone) } else { !zone.private });
            let zones = zones.filter(|(_, zone)| zone.name.as_ref().is_some_and(|apex| is_in_zone(name, apex)));
            zones.max_by_key(|(_, zone)| zone.name.as_ref().map(String::len))
        };
        // A private zone hides public DNS for all that it covers, even where it has no record.
        let hiding = if self.asks_only_the_internet(origin) { None } else { covering(true) };
        let is_visible = |record: &&Record| match (hiding, dns.zones.get(&record.zone)) {
            (Some((id, _)), _) => record.zone == *id,
            (None, Some(zone)) => !zone.private || is_associated(zone),
            (None, None) => true,
        };
        let matching = self.records_for(name, |_| true);
        let visible = self.records_for(name, is_visible);
        if let Some(record) = visible.first() {
            if record.name.as_deref().is_ok_and(|own| own != name)
                && let Some(other) = dns.other_records.get(&(record.zone.clone(), name.to_owned()))
            {
                let reason =
                    format!("{other} has the name {name}, so the wildcard {} does not answer for it", record.id);
                let help = "give the name an address record of its own";
                let has_no_other = dns.zones.get(&record.zone).is_some_and(|zone| zone.complete)
                    && !dns.at_run_time.contains_key(name);
                let obstacle = if has_no_other { unresolvable(reason, help) } else { Obstacle::unknown(reason, help) };
                return Err(obstacle.by(record.zone.clone()).at(record.place.clone()).into());
            }
            return self.read_records(origin, &visible, depth).map(Some);
        }
        if let Some(publication) = dns.at_run_time.get(name) {
            let goes_to = publication.as_ref().ok().and_then(|publication| publication.zone.as_ref());
            if !hiding.is_some_and(|(_, zone)| zone.complete && goes_to.is_some() && zone.name.as_ref() != goes_to) {
                return Ok(None);
            }
        }
        let unnamed = self.model.records_named(None).filter(is_visible).find_map(|record| record.name.clone().err());
        if let Some((id, zone)) =
            hiding.or(covering(false)).filter(|(_, zone)| zone.complete && (zone.private || matching.is_empty()))
        {
            let reason = format!("{id} covers {name} and has no record for it");
            let missing =
                unresolvable(reason, "add the record, or correct the name").by(id.clone()).at(zone.place.clone());
            return Err(unnamed.map_or(missing, |doubt| doubt.obstacle()).into());
        }
        match matching.first().and_then(|record| dns.zones.get_key_value(&record.zone)) {
            Some((id, zone)) if zone.private => {
                Err(self.not_associated(origin, id, zone.complete).at(zone.place.clone()).into())
            }
            _ => Ok(None),
        }
    }

    pub fn not_associated(&self, origin: Placement<'a>, zone: &Id, zone_is_new: bool) -> Obstacle {
        let network = &origin.subnet.network;
        let network_exists = self.model.networks.get(network).is_none_or(|network| network.unseen.is_some());
        if network_exists && !zone_is_new {
            let reason = format!("the files do not say whether the private zone {zone} is associated with {network}");
            return self
                .platform
                .doubt_over_existing(zone, Obstacle::unknown(reason, self.model.phrases.describe_zone));
        }
        let help = self.model.phrases.associate_zone;
        unresolvable(format!("the private zone {zone} is not associated with {network}"), help).by(zone.clone())
    }

    fn read_records(&mut self, origin: Placement<'a>, records: &[&'a Record], depth: usize) -> Resolved<DnsAnswer<'a>> {
        let mut answer = DnsAnswer::looked_up();
        let has = |policy| records.iter().any(|record| record.policy == policy);
        let is_replaced = records.iter().any(|record| record.is_written_at_boot);
        let skips_standby = has(RoutingPolicy::Always) && !has(RoutingPolicy::Sometimes);
        if let [first, _, ..] = records
            && has(RoutingPolicy::Sometimes)
        {
            let dns = self.model.phrases.dns;
            let reason =
                format!("{dns} chooses among the records of this name by health or by location, and they differ");
            let help = "make every record's address reachable, or accept this unknown";
            answer.choice = Some(Obstacle::unknown(reason, help).by(first.id.clone()).at(first.place.clone()).into());
        }
        let is_given = |it: &&&Record| {
            it.is_written_at_boot == is_replaced && !(skips_standby && it.policy == RoutingPolicy::Standby)
        };
        for record in records.iter().filter(is_given) {
            self.pass(&record.zone);
            self.known_or_doubt(exists(&record.doubt));
            self.trace.hop_through(record.id.clone(), format!("{} publishes the name", record.id));
            if self.model.dns.zones.get(&record.zone).is_some_and(|zone| zone.private) {
                self.use_private_dns(origin);
            }
            for value in &record.values {
                // An AAAA alias of an IPv4-only balancer gives nothing, so the target decides the families.
                answer.merge(self.follow(origin, value, depth + 1)?, record.family);
            }
        }
        match records.first() {
            Some(record) if answer.ipv4.is_empty() && answer.ipv6.is_empty() && answer.perhaps_ipv6.is_none() => {
                let reason = format!("{} gives no address of its type", record.id);
                let obstacle = unresolvable(reason, "point it at something with an address of that family");
                Err(obstacle.by(record.id.clone()).at(record.place.clone()).into())
            }
            _ => Ok(answer),
        }
    }

    /// The records with this very name, or else the closest wildcards over it.
    fn records_for(&self, name: &str, keep: impl Fn(&&'a Record) -> bool) -> Vec<&'a Record> {
        let wildcards = name.match_indices('.').map(|(dot, _)| format!("*{}", &name[dot..]));
        let names = [name.to_owned()].into_iter().chain(wildcards);
        let mut found = names.map(|name| self.model.records_named(Some(&name)).filter(&keep).collect::<Vec<_>>());
        found.find(|records| !records.is_empty()).unwrap_or_default()
    }
}
