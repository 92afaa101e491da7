//! Facts about the kOps release and its downloads: the `kops` key.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct ReleaseFacts {}
