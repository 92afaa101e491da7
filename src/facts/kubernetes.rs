//! Facts about a running Kubernetes cluster: the `kubernetes` key.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct KubernetesFacts {}
