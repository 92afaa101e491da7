//! Each program on a node has a proxy of its own, or none.

use super::script;
use crate::check::events::Boot;
use crate::check::model::url::bypasses_proxy;
use crate::check::{Endpoint, Host, Need};
use crate::userdata::{Environment, Text};

#[derive(Clone)]
pub struct ServiceProxy {
    pub endpoint: Endpoint,
    /// The list of hosts that bypass it.
    pub bypassed: String,
}

#[derive(Clone, Default)]
pub struct NodeProxies {
    /// Of nodeadm or `bootstrap.sh`, which ask EC2 for the node's name and EKS for its cluster.
    pub joiner: Option<ServiceProxy>,
    /// The kubelet dials the cluster, and asks ECR for credentials.
    pub kubelet: Option<ServiceProxy>,
    /// containerd pulls the images.
    pub containerd: Option<ServiceProxy>,
}

impl ServiceProxy {
    pub fn of_variables(boot: &Boot, variable: impl Fn(&str) -> Option<Text>) -> Option<Self> {
        let either_case = |name: &str| {
            let spellings = [name.to_owned(), name.to_ascii_lowercase()];
            spellings.iter().filter_map(|name| variable(name)).find(|value| !value.is_empty())
        };
        let endpoint = boot.endpoint(&either_case("HTTPS_PROXY")?, 80);
        Some(Self { endpoint, bypassed: either_case("NO_PROXY").unwrap_or_default().to_string() })
    }

    pub fn of_environment(boot: &Boot, environment: &Environment) -> Option<Self> {
        Self::of_variables(boot, |name| environment.get(name).cloned())
    }

    /// The need as a program with this proxy has it.
    pub fn carry(&self, need: Need, region: &str) -> Need {
        if need.endpoints.iter().all(|to| self.is_bypassed_for(&to.host, region)) {
            return need;
        }
        let endpoints = need.endpoints.iter().map(|to| to.clone().through(self.endpoint.clone())).collect();
        Need { purpose: "its proxy".to_owned(), endpoints, ..need }
    }

    fn is_bypassed_for(&self, host: &Host, region: &str) -> bool {
        match host {
            Host::Name(_) | Host::Ip(_) => bypasses_proxy(&self.bypassed, host),
            // A cluster's endpoint has a name of this shape.
            _ => bypasses_proxy(&self.bypassed, &Host::Name(format!("id.gr7.{region}.eks.amazonaws.com"))),
        }
    }
}

impl NodeProxies {
    pub fn for_all(proxy: Option<ServiceProxy>) -> Self {
        Self { joiner: proxy.clone(), kubelet: proxy.clone(), containerd: proxy }
    }

    /// Those that the scripts give to systemd's units.
    pub fn of_units(boot: &Boot) -> Self {
        let of_unit = |unit| ServiceProxy::of_environment(boot, &script::unit_environment(boot, unit));
        Self {
            joiner: None,
            kubelet: of_unit("kubelet"),
            containerd: of_unit("containerd").or_else(|| of_unit("docker")),
        }
    }

    /// Pods are given theirs in the cluster, so they are taken to have the node's.
    pub fn of_pods(&self) -> Option<&ServiceProxy> {
        self.kubelet.as_ref().or(self.containerd.as_ref())
    }
}
