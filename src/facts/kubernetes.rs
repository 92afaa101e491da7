//! Facts about a running Kubernetes cluster: the `kubernetes` key.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct KubernetesFacts {
    /// The pod network. Service traffic from outside it is masqueraded.
    #[serde(rename = "podCIDR")]
    pub pod_cidr: Option<IpNet>,
    /// The address of the cluster resolver, if its Service is not among the manifests. Without it, a private nameserver
    /// address is unknown.
    #[serde(rename = "clusterDNS")]
    pub cluster_dns: Option<IpAddr>,
    /// The default is `cluster.local`.
    pub cluster_domain: Option<String>,
    /// Where the objects go that name no namespace: what `helm` or `kubectl` is given as `--namespace`. Without it they
    /// are in `default`, and a fault that another namespace would mend is unknown.
    pub namespace: Option<String>,
    /// Every NetworkPolicy that is there before, as `namespace/name`. Without it, a denial is unknown in an existing
    /// namespace that the manifests do not declare, as an operator may keep policies there.
    pub existing_policies: Option<Vec<String>>,
    /// Every namespace that is there before the manifests are applied. Without it, an undeclared one is unknown, except
    /// beside Terraform, which may well make it. `default` and the `kube-` ones always exist.
    pub existing_namespaces: Option<Vec<String>>,
    /// The labels of the existing namespaces.
    pub namespace_labels: BTreeMap<String, BTreeMap<String, String>>,
    /// Every Service that is there before, as `namespace/name`. Without it, an undeclared one is unknown if its
    /// namespace may exist already.
    pub existing_services: Option<Vec<String>>,
    /// By node: the source address of what kube-proxy masquerades there.
    pub tunnel_addresses: BTreeMap<String, IpAddr>,
}
