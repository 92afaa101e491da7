//! The settings of an instance that only AWS has.

use super::EksCompute;
use crate::check::Setting;

#[derive(Clone, Debug)]
pub struct Ec2Settings {
    pub metadata: Setting<bool>,
    pub metadata_over_ipv6: Setting<bool>,
    pub metadata_without_token: Setting<bool>,
    pub naming: HostnameType,
    /// The files give its region. If not, a service's name without a region may be one that goldpath made up.
    pub has_region: bool,
    pub eks: Option<EksCompute>,
}

impl Default for Ec2Settings {
    fn default() -> Self {
        Self {
            metadata: true.into(),
            metadata_over_ipv6: false.into(),
            metadata_without_token: true.into(),
            naming: HostnameType::default(),
            has_region: false,
            eks: None,
        }
    }
}

/// How an instance's private host name is made. `None` leaves it to the subnet, and then to AWS.
#[derive(Clone, Copy, Debug, Default)]
pub struct HostnameType {
    /// From its ID, and not from its IPv4 address.
    pub by_resource: Option<bool>,
    pub a_record: Option<bool>,
    pub aaaa_record: Option<bool>,
}

impl HostnameType {
    pub fn or(self, other: Self) -> Self {
        Self {
            by_resource: self.by_resource.or(other.by_resource),
            a_record: self.a_record.or(other.a_record),
            aaaa_record: self.aaaa_record.or(other.aaaa_record),
        }
    }
}
