//! Each program on a node has a proxy of its own, or none.

use super::script;
use crate::check::events::Boot;
use crate::check::model::url::HttpProxy;
use crate::userdata::{Environment, Text};

#[derive(Clone, Default)]
pub struct NodeProxies {
    /// Of nodeadm or `bootstrap.sh`, which ask EC2 for the node's name and EKS for its cluster.
    pub joiner: Option<HttpProxy>,
    /// The kubelet dials the cluster, and asks ECR for credentials.
    pub kubelet: Option<HttpProxy>,
    /// containerd pulls the images.
    pub containerd: Option<HttpProxy>,
}

pub fn of_variables(boot: &Boot, variable: impl Fn(&str) -> Option<Text>) -> Option<HttpProxy> {
    let either_case = |name: &str| {
        let spellings = [name.to_owned(), name.to_ascii_lowercase()];
        spellings.iter().filter_map(|name| variable(name)).find(|value| !value.is_empty())
    };
    let endpoint = boot.endpoint(&either_case("HTTPS_PROXY")?, 80);
    Some(HttpProxy { endpoint, no_proxy: either_case("NO_PROXY").unwrap_or_default().to_string() })
}

pub fn of_environment(boot: &Boot, environment: &Environment) -> Option<HttpProxy> {
    of_variables(boot, |name| environment.get(name).cloned())
}

impl NodeProxies {
    pub fn for_all(proxy: Option<HttpProxy>) -> Self {
        Self { joiner: proxy.clone(), kubelet: proxy.clone(), containerd: proxy }
    }

    /// Those that the scripts give to systemd's units.
    pub fn of_units(boot: &Boot) -> Self {
        let of_unit = |unit| of_environment(boot, script::unit_environment(boot, unit)?);
        let containerd = of_unit("containerd").or_else(|| of_unit("docker"));
        Self { joiner: None, kubelet: of_unit("kubelet"), containerd }
    }

    /// Pods are given theirs in the cluster, so they are taken to have the node's.
    pub fn of_pods(&self) -> Option<&HttpProxy> {
        self.kubelet.as_ref().or(self.containerd.as_ref())
    }
}
