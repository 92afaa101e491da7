//! Address ranges and domain names, as every network has them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use serde::Deserialize;

use std::ops::RangeInclusive;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, schemars::JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[strum(to_string = "IPv4")]
    Ipv4,
    #[strum(to_string = "IPv6")]
    Ipv6,
}

impl Family {
    pub const BOTH: [Self; 2] = [Self::Ipv4, Self::Ipv6];

    pub fn of(ip: IpAddr) -> Self {
        if ip.is_ipv4() { Self::Ipv4 } else { Self::Ipv6 }
    }

    /// `0.0.0.0/0` or `::/0`.
    pub fn everywhere(self) -> IpNet {
        if self == Self::Ipv4 { v4(0, 0, 0, 0) } else { v6(0, 0, 0) }
    }
}

pub const fn v4(a: u8, b: u8, c: u8, length: u8) -> IpNet {
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), length))
}

pub const fn v6(a: u16, b: u16, length: u8) -> IpNet {
    IpNet::V6(Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), length))
}

/// The instance metadata service.
pub const METADATA_IPV4: IpAddr = IpAddr::V4(Ipv4Addr::new(169, 254, 169, 254));
pub const METADATA_IPV6: IpAddr = IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254));

/// The ranges that anyone may use for a network of their own.
pub const PRIVATE: [IpNet; 5] =
    [v4(10, 0, 0, 8), v4(172, 16, 0, 12), v4(192, 168, 0, 16), v4(100, 64, 0, 10), v6(0xfc00, 0, 7)];
const LOOPBACK_AND_LINK_LOCAL: [IpNet; 3] = [v4(127, 0, 0, 8), v4(169, 254, 0, 16), v6(0xfe80, 0, 10)];

pub fn is_private(ip: IpAddr) -> bool {
    PRIVATE.iter().any(|range| range.contains(&ip))
}

/// Whether the internet routes none of these addresses.
pub fn is_off_internet(addresses: impl Into<IpNet>) -> bool {
    let addresses = addresses.into();
    PRIVATE.iter().chain(&LOOPBACK_AND_LINK_LOCAL).any(|range| range.contains(&addresses))
}

pub fn overlap(a: impl Into<IpNet>, b: impl Into<IpNet>) -> bool {
    let (a, b) = (a.into(), b.into());
    a.contains(&b) || b.contains(&a)
}

/// In lower case, without a final dot.
pub fn canonical_name(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}

/// Whether a canonical name is `zone` or lies under it. The root zone is `.`.
pub fn is_in_zone(name: &str, zone: &str) -> bool {
    let zone = canonical_name(zone);
    zone.is_empty() || name.strip_suffix(&zone).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

/// A bare address is a range of one.
pub fn ip_range(written: &str) -> Option<IpNet> {
    written.parse().or_else(|_| written.parse::<IpAddr>().map(IpNet::from)).ok()
}

pub fn port_range(written: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = written.split_once([':', '-']).unwrap_or((written, written));
    Some(first.parse().ok()?..=last.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_ends_at_a_dot() {
        for (zone, holds) in [("a.test", true), ("Test.", true), (".", true), ("st", false), ("b.a.test", false)] {
            assert_eq!(is_in_zone("a.test", zone), holds, "{zone}");
        }
    }
}
