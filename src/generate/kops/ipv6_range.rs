//! A subnet's `ipv6CIDR`, which may stand for part of a prefix that AWS has yet to choose.

use std::net::Ipv6Addr;

use ipnet::Ipv6Net;

/// The length of the prefix that AWS gives a VPC.
const VPC_PREFIX_LENGTH: u8 = 56;

#[derive(Clone, Debug)]
pub enum Ipv6Range {
    /// With its spelling, which the output keeps.
    Given(Ipv6Net, String),
    /// `/64#a` is the eleventh /64 of the VPC's prefix.
    Generated { length: u8, index: u128 },
}

impl Ipv6Range {
    /// `None` for a range with host bits, and for a block that the VPC's prefix does not have.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((length, index)) = text.strip_prefix('/').and_then(|rest| rest.split_once('#')) else {
            let range = text.parse::<Ipv6Net>().ok().filter(|range| *range == range.trunc())?;
            return Some(Self::Given(range, text.to_owned()));
        };
        let length: u8 = length.parse().ok().filter(|length| (VPC_PREFIX_LENGTH..=128).contains(length))?;
        let index = u128::from_str_radix(index, 16).ok().filter(|index| index >> (length - VPC_PREFIX_LENGTH) == 0)?;
        Some(Self::Generated { length, index })
    }

    /// The range, if the VPC's prefix were to start at `prefix`.
    pub fn under(&self, prefix: Ipv6Addr) -> Option<Ipv6Net> {
        match *self {
            Self::Given(range, _) => Some(range),
            Self::Generated { length, index } => {
                Ipv6Net::new((prefix.to_bits() | index << (128 - length)).into(), length).ok()
            }
        }
    }
}
