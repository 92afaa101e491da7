//! Facts about machines that are not in any cloud: the `hosts` key.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct HostFacts {}
