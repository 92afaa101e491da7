//! The region that each resource is in, and the zone that a value names.

use itertools::Itertools;

use super::Reader;
use super::values::doubt_about;
use crate::check::Known;
use crate::check::network::aws::zones::{region_of, zone_named};
use crate::check::network::model::{AvailabilityZone, ZoneList};
use crate::terraform::{AttributeStep, Value};

impl<'a> Reader<'a> {
    /// Where the provider's region is left to the environment, a zone's name still gives it away.
    pub(super) fn read_regions(&mut self) {
        for subnet in self.model.subnets.values() {
            let region = subnet.zone.as_ref().ok().and_then(region_of);
            if let Some(vpc) = self.model.networks.get_mut(&subnet.network).filter(|vpc| vpc.region.is_none()) {
                vpc.region = region.map(str::to_owned);
            }
        }
        for resource in self.inventory.all(&["aws_s3_bucket", "aws_ecr_repository"]) {
            let region = resource.region_name().map(|region| (super::id_of(resource), region.to_owned()));
            self.own.regions.extend(region);
        }
    }

    pub(super) fn zone(&self, value: &Value) -> Known<AvailabilityZone> {
        let value = self.as_written(value);
        if let Some(text) = value.as_str() {
            return Ok(zone_named(text));
        }
        if value.as_unknown().is_some() {
            return Err(doubt_about(value, "a zone"));
        }
        let written = value.to_string();
        let lookup =
            value.as_reference().and_then(|it| Some((self.configuration.resource(&it.address)?, it.path.last()?)));
        let (list, position) = match (lookup, written.rsplit_once('}')) {
            // `names` and `zone_ids` are in the same order, and every zone that can take a subnet is available.
            (Some((lookup, AttributeStep::Index(index))), _) if lookup.address.kind() == "aws_availability_zones" => {
                let filters = lookup.body.entries().iter().filter(|entry| entry.name != "state");
                let filters = filters.map(|entry| format!("{}={}", entry.name, entry.value)).join(" ");
                (format!("{:?} {filters}", lookup.region_name()), index.to_string())
            }
            // Such as `"${data.aws_region.current.name}a"`.
            (None, Some((region, letter))) => (region.to_owned(), letter.to_owned()),
            _ => (written.clone(), String::new()),
        };
        Ok(AvailabilityZone::One { list: ZoneList::LookedUp(list), position, written })
    }
}
