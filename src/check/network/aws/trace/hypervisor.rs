//! What the hypervisor answers by itself: the metadata service, the resolver and the clock.

use std::net::IpAddr;

use super::Placement;
use super::walk::Walk;
use crate::check::network::aws::address::Family;
use crate::check::network::aws::model::AwsNetwork;
use crate::check::{Cause, Obstacle, Setting};
use crate::net::{METADATA_IPV4, METADATA_IPV6};

impl AwsNetwork {
    pub(super) fn is_on_link(&self, origin: Placement<'_>, ip: IpAddr, port: u16) -> bool {
        let is_resolver = || port == 53 && self.vpcs.get(&origin.subnet.vpc).is_some_and(|vpc| vpc.is_resolver(ip));
        match ip {
            IpAddr::V4(ip) => ip.is_link_local() || is_resolver(),
            IpAddr::V6(ip) => matches!(ip.segments(), [0xfd00, 0xec2, ..]),
        }
    }
}

impl<'a> Walk<'a> {
    pub(super) fn on_link(&mut self, origin: Placement<'a>, ip: IpAddr) {
        let machine = origin.machine;
        if ip.is_ipv6() && self.known_or_doubt(origin.has(Family::Ipv6)) == Some(false) {
            self.meet(origin.lacks(Family::Ipv6));
        } else if ip.is_ipv4() && origin.has(Family::Ipv4) == Ok(false) {
            self.trace.assume("the operating system takes the link-local IPv4 address that an IPv6-only subnet offers");
        }
        let vpc = self.network.vpcs.get_key_value(&origin.subnet.vpc).filter(|(_, vpc)| vpc.is_resolver(ip));
        if let Some(Err(obstacle)) = vpc.map(|(id, vpc)| self.use_amazon_resolver(id, vpc)) {
            self.meet(*obstacle);
        }
        let lacks_token = self.dialled.is_some_and(|dialled| dialled.request.lacks_token);
        let mut require = |setting: &Setting<bool>, reason: &str, help: &str| {
            if self.known_or_doubt(setting.value.clone()) == Some(false) {
                let place = setting.place.clone().or(machine.place.clone());
                self.meet(Obstacle::new(Cause::Metadata, reason, help).by(machine.id.clone()).at(place));
            }
        };
        if ip == METADATA_IPV4 || ip == METADATA_IPV6 {
            require(&machine.metadata, "the metadata service is switched off", "set `http_endpoint = \"enabled\"`");
            if lacks_token {
                let help = "get a token with a PUT to /latest/api/token, and send it as `X-aws-ec2-metadata-token`";
                require(&machine.metadata_without_token, "the metadata service requires a session token", help);
            }
        }
        if ip == METADATA_IPV6 {
            let help = "set `http_protocol_ipv6 = \"enabled\"` in `metadata_options`";
            require(&machine.metadata_over_ipv6, "the metadata service does not answer over IPv6", help);
        }
        self.trace.hop("the hypervisor answers, so no route, group or ACL applies");
    }
}
