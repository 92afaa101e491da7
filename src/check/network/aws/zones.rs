//! The names of availability zones.

use crate::check::network::model::{AvailabilityZone, ZoneList};

/// From a name such as `eu-west-1a`, or an ID such as `euw1-az1`.
pub fn zone_named(text: &str) -> AvailabilityZone {
    let list = if text.contains("-az") { ZoneList::Ids } else { ZoneList::Names };
    AvailabilityZone::One { list, position: text.to_owned(), written: text.to_owned() }
}

pub fn region_of(zone: &AvailabilityZone) -> Option<&str> {
    let AvailabilityZone::One { list: ZoneList::Names, written, .. } = zone else { return None };
    let region = written.strip_suffix(|letter: char| letter.is_ascii_lowercase())?;
    (region.ends_with(|digit: char| digit.is_ascii_digit()) && region.matches('-').count() <= 3).then_some(region)
}
