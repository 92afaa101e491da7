//! Availability zones, which the files may name in several ways.

use std::fmt;

use crate::check::{Doubt, Known};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AvailabilityZone {
    /// Only zones from the same `list` can be told apart: an account has its own mapping of names to IDs.
    One { list: ZoneList, position: String, written: String },
    /// A subnet that spans its region, or several that are taken as one.
    Every,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ZoneList {
    /// Such as `eu-west-1a`.
    Names,
    /// Such as `euw1-az1`.
    Ids,
    /// What is known only after apply, by a text that is equal for equal look-ups.
    LookedUp(String),
}

impl AvailabilityZone {
    /// Whether what is in `other` is sure to have this zone in common with it.
    pub fn holds(&self, other: &Self) -> Known<bool> {
        match (self, other) {
            (Self::Every, _) => Ok(true),
            (Self::One { list, position, .. }, Self::One { list: theirs, position: at, .. }) if list == theirs => {
                Ok(position == at)
            }
            _ => Err(Doubt::new(
                format!("the zone {self} may or may not be {other}"),
                "give the balancer's and the targets' subnets their zones in the same terms",
            )),
        }
    }
}

impl fmt::Display for AvailabilityZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One { written, .. } => f.write_str(written),
            Self::Every => f.write_str("any zone"),
        }
    }
}
