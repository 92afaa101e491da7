//! What only AWS knows and the generator needs: IDs, images and instance types.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Image {
    pub id: Option<String>,
    pub root_device: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct InstanceType {
    pub architecture: Option<Architecture>,
    pub gpu: Option<bool>,
    pub ephemeral_disks: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    #[serde(alias = "x86_64")]
    Amd64,
    Arm64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostedZone {
    pub name: String,
    #[serde(default)]
    pub private: bool,
    /// The VPCs that a private zone already serves.
    #[serde(default)]
    pub vpcs: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Bucket {
    pub region: Option<String>,
    /// Its policy lets anyone read it.
    pub public: bool,
    pub encrypted_by_default: bool,
}
