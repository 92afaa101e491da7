//! Facts about a running Kubernetes cluster: the `kubernetes` key.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct KubernetesFacts {
    #[serde(rename = "podCIDR")]
    pub pod_cidr: Option<IpNet>,
    /// The address of the cluster resolver, if its Service is not among the manifests.
    #[serde(rename = "clusterDNS")]
    pub cluster_dns: Option<IpAddr>,
    pub cluster_domain: Option<String>,
    /// Where the objects go that name no namespace: what `helm` or `kubectl` is given as `--namespace`.
    pub namespace: Option<String>,
    /// Every NetworkPolicy that is there before, as `namespace/name`, if that is known.
    pub existing_policies: Option<Vec<String>>,
    /// Every namespace that is there before the manifests are applied, if that is known.
    pub existing_namespaces: Option<Vec<String>>,
    /// The labels of those namespaces.
    pub namespace_labels: BTreeMap<String, BTreeMap<String, String>>,
    /// Every Service that is there before, as `namespace/name`, if that is known.
    pub existing_services: Option<Vec<String>>,
    /// By node: the source address of what kube-proxy masquerades there.
    pub tunnel_addresses: BTreeMap<String, IpAddr>,
}
