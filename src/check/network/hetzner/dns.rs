//! Zones and their records. All are public, and servers have no names of their own.

use super::Hetzner;
use crate::check::network::model::Zone;
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, host};
use crate::check::{Host, Id, Known};
use crate::net::canonical_name;
use crate::terraform::Value;

impl Hetzner<'_> {
    pub(super) fn read_dns(&mut self) {
        for resource in self.resources.all(&["hcloud_zone"]) {
            let name = resource.str_of("name").map(canonical_name);
            // A secondary zone gets its records from elsewhere.
            let complete = resource.body.is("mode", "primary", "").value == Ok(true);
            self.model
                .dns
                .zones
                .insert(id_of(resource), Zone { name, complete, place: header(resource), ..Zone::default() });
        }
        for record in self.resources.all(&["hcloud_zone_rrset", "hcloud_zone_record"]) {
            let (Some(zone), Some(name)) = (record.get("zone"), record.get("name")) else { continue };
            let (zone, apex) = self.zone(zone);
            let listed = record.items_of("records").iter().filter_map(|it| it.get("value"));
            let values = listed.chain(record.get("value")).map(|value| match (host(value), in_zone(value, &apex)) {
                (Host::Name(_), Ok(name)) => Host::parse(&name),
                (other, _) => other,
            });
            let values = values.collect();
            self.model.add_record(record, zone, in_zone(name, &apex), values);
        }
    }

    /// The ID and the domain of the zone that `value` gives by either.
    fn zone(&self, value: &Value) -> (Id, Known<String>) {
        let name = self.resources.behind(value).and_then(|zone| zone.get("name")).unwrap_or(value);
        let Some(apex) = name.as_str().filter(|name| name.contains('.')).map(canonical_name) else {
            return (value.spelled().into(), Err(doubt_about(name, "a domain")));
        };
        let made = self.model.dns.zones.iter().find(|(_, zone)| zone.name.as_ref() == Some(&apex));
        (made.map_or_else(|| apex.as_str().into(), |(id, _)| id.clone()), Ok(apex))
    }
}

/// A name is relative to the zone unless it ends in a dot.
fn in_zone(name: &Value, apex: &Known<String>) -> Known<String> {
    match name.as_str() {
        None => Err(doubt_about(name, "a name")),
        Some("@") => apex.clone(),
        Some(name) if name.ends_with('.') => Ok(name.to_owned()),
        Some(name) => Ok(format!("{name}.{}", apex.clone()?)),
    }
}
