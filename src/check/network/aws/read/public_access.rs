//! VPC Block Public Access: a setting of the account in one region, and its exclusions.

use super::Reader;
use super::values::{Attributes, header, may_not_exist};
use crate::check::model::known::exists;
use crate::check::network::model::PublicAccess;
use crate::check::{Known, Setting};
use crate::terraform::Resource;

impl Reader<'_> {
    pub(super) fn read_public_access(&mut self) {
        for options in self.inventory.all(&["aws_vpc_block_public_access_options"]) {
            let (region, access) = (options.region_name(), mode(options, "internet_gateway_block_mode"));
            for subnet in self.model.subnets.values_mut() {
                let own = self.model.networks.get(&subnet.network).and_then(|vpc| vpc.region.as_deref());
                if own.zip(region).is_none_or(|(own, region)| own == region) {
                    subnet.public_access = Setting { value: access.clone(), place: header(options) };
                }
            }
        }
        for exclusion in self.inventory.all(&["aws_vpc_block_public_access_exclusion"]) {
            let Some(target) = self.linked(&exclusion.body, &["subnet_id", "vpc_id"]) else { continue };
            let allowed = target.clone().and(mode(exclusion, "internet_gateway_exclusion_mode"));
            for subnet in self.model.subnets.values_mut() {
                let is_excluded = target.as_ref().ok().is_none_or(|id| *id == subnet.id || *id == subnet.network);
                let access = &mut subnet.public_access.value;
                if is_excluded && *access != Ok(PublicAccess::Open) {
                    *access = allowed.clone();
                }
            }
        }
    }
}

fn mode(resource: &Resource, argument: &str) -> Known<PublicAccess> {
    exists(&may_not_exist(resource))?;
    Ok(match resource.body.text(argument)?.as_deref() {
        Some("block-bidirectional") => PublicAccess::Blocked,
        Some("block-ingress" | "allow-egress") => PublicAccess::EgressOnly,
        _ => PublicAccess::Open,
    })
}
