//! What the hypervisor answers by itself: the metadata service, the resolver and the clock.

use std::net::IpAddr;

use super::AwsParts;
use crate::check::network::model::{Family, Placement, PrivateNetwork, Range};
use crate::check::network::trace::Walk;
use crate::check::{Cause, Obstacle, Setting};
use crate::net::{METADATA_IPV4, METADATA_IPV6};

/// Amazon's resolver is at the third address of the first range.
pub fn resolver_address(vpc: &PrivateNetwork) -> Option<IpAddr> {
    let Some(Range::Net(net)) = vpc.ranges.first() else { return None };
    net.hosts().nth(1)
}

/// It also has a link-local address in each family.
pub fn is_resolver(vpc: &PrivateNetwork, ip: IpAddr) -> bool {
    resolver_address(vpc) == Some(ip)
        || ip == IpAddr::from([169, 254, 169, 253])
        || ip == IpAddr::from([0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x253])
}

pub fn is_on_link(walk: &Walk<'_>, origin: Placement<'_>, ip: IpAddr) -> bool {
    let vpc = walk.model.networks.get(&origin.subnet.network);
    match ip {
        IpAddr::V4(v4) => v4.is_link_local() || (walk.port == 53 && vpc.is_some_and(|vpc| is_resolver(vpc, ip))),
        IpAddr::V6(v6) => matches!(v6.segments(), [0xfd00, 0xec2, ..]),
    }
}

impl AwsParts {
    pub(super) fn on_link<'a>(&self, walk: &mut Walk<'a>, origin: Placement<'a>, ip: IpAddr) {
        if ip.is_ipv6() && walk.known_or_doubt(origin.has(Family::Ipv6)) == Some(false) {
            walk.meet(walk.lacks(origin, Family::Ipv6));
        } else if ip.is_ipv4() && origin.has(Family::Ipv4) == Ok(false) {
            walk.trace.assume("the operating system takes the link-local IPv4 address that an IPv6-only subnet offers");
        }
        if let Some((id, vpc)) = walk.model.networks.get_key_value(&origin.subnet.network)
            && is_resolver(vpc, ip)
            && let Err(obstacle) = walk.use_cloud_resolver(id, &vpc.resolver)
        {
            walk.meet(*obstacle);
        }
        let (machine, settings) = (origin.interface, self.settings_of(origin));
        let lacks_token = walk.dialled.is_some_and(|dialled| dialled.request.lacks_token);
        let mut require = |setting: &Setting<bool>, reason: &str, help: &str| {
            if walk.known_or_doubt(setting.value.clone()) == Some(false) {
                let place = setting.place.clone().or(machine.place.clone());
                walk.meet(Obstacle::new(Cause::Metadata, reason, help).by(machine.id.clone()).at(place));
            }
        };
        if ip == METADATA_IPV4 || ip == METADATA_IPV6 {
            require(&settings.metadata, "the metadata service is switched off", "set `http_endpoint = \"enabled\"`");
            if lacks_token {
                let help = "get a token with a PUT to /latest/api/token, and send it as `X-aws-ec2-metadata-token`";
                require(&settings.metadata_without_token, "the metadata service requires a session token", help);
            }
        }
        if ip == METADATA_IPV6 {
            let help = "set `http_protocol_ipv6 = \"enabled\"` in `metadata_options`";
            require(&settings.metadata_over_ipv6, "the metadata service does not answer over IPv6", help);
        }
        walk.trace.hop("the hypervisor answers, so no route, group or ACL applies");
    }
}
