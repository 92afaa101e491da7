//! What a machine is given to boot with: its nodeup config, boot config and user-data.

pub mod addresses;
mod control_plane;
mod downloads;
mod nodeup;
mod user_data;

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
pub use control_plane::{oidc_settings, take_scheduler_config};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
pub use user_data::MIME_BOUNDARY;

use self::addresses::{CloudProvider, select_control_plane_addresses};
use super::fields::sparse;
use super::model::{Cluster, DnsMode, Group, GroupRole, KOPS_CONTROLLER_PORT};
use super::release::{Behaviour, Release};
use crate::document::emit::emit;
use crate::facts::cloud::RegionFacts;

/// Stands in for every CA. Its private key was never kept.
const TEST_CA: &str = include_str!("keys/ca.pem");
/// The public half of the stand-in key that signs service-account tokens, as a JSON web key set.
pub const TEST_KEY_SET: &str = include_str!("keys/jwks.json");

/// What all of a cluster's groups share, worked out once.
pub struct SharedBootConfig<'a> {
    cluster: &'a Cluster,
    release: &'a Release<'a>,
    /// The API load balancer's name and addresses, sorted as text.
    balancer: Vec<&'a str>,
    /// Those of them that nodes dial.
    baked: Vec<String>,
    scheduler_config: String,
    common_config: Value,
    script: user_data::BootstrapScript,
}

/// One group's files.
pub struct GroupFiles {
    pub nodeup_config: String,
    /// The bootstrap script with the boot config inside.
    pub script: String,
    pub user_data: String,
}

/// Those of the API load balancer's addresses that nodes dial.
pub fn baked_addresses(cluster: &Cluster, balancer: &[impl AsRef<str>]) -> Vec<String> {
    let networks = cluster.spec.texts("additionalNetworkCIDRs").into_iter().chain(cluster.spec.text("networkCIDR"));
    let networks: Vec<_> = networks.filter_map(|cidr| cidr.parse().ok()).collect();
    let drops_ipv4 = cluster.ipv6_only && !cluster.does(Behaviour::Ipv4ServersInIpv6Cluster);
    let baked = select_control_plane_addresses(CloudProvider::Aws, &networks, drops_ipv4, balancer);
    baked.into_iter().map(str::to_owned).collect()
}

impl<'a> SharedBootConfig<'a> {
    /// `balancer` is what a lookup of the API load balancer finds, which is nothing before it exists.
    pub fn new(
        cluster: &'a Cluster,
        release: &'a Release<'a>,
        cloud: &RegionFacts,
        balancer: &'a [String],
        scheduler_config: String,
    ) -> Self {
        // Where there is DNS, kOps looks up the balancer's name and not its addresses.
        let is_looked_up = |address: &&str| cluster.bakes_addresses() || address.parse::<IpAddr>().is_err();
        let mut balancer: Vec<_> = balancer.iter().map(String::as_str).filter(is_looked_up).collect();
        balancer.sort_unstable();
        Self {
            cluster,
            release,
            baked: baked_addresses(cluster, &balancer),
            balancer,
            scheduler_config,
            common_config: nodeup::common(cluster, release),
            script: user_data::BootstrapScript::new(cluster, release, cloud),
        }
    }

    /// A bastion is given nothing, unless it has user-data of its own.
    pub fn files(&self, group: &Group) -> Option<GroupFiles> {
        if group.role == GroupRole::Bastion && !group.spec.has("additionalUserData") {
            return None;
        }
        let nodeup_config = emit(&nodeup::config(self, group));
        let boot_config = emit(&self.boot_config(group, &nodeup_config));
        let script = self.script.around(&boot_config, group.spec.flag("compressUserData"));
        Some(GroupFiles { nodeup_config, user_data: user_data::assemble(group, &script), script })
    }

    /// Nodes need protokube only to find the control plane by gossip.
    fn runs_protokube(&self, role: GroupRole) -> bool {
        let gossips = self.cluster.dns == DnsMode::Gossip && (self.baked.is_empty() || role.runs_api_server());
        self.cluster.does(Behaviour::Protokube)
            && role != GroupRole::Bastion
            && (role == GroupRole::ControlPlane || gossips)
    }

    fn boot_config(&self, group: &Group, nodeup_config: &str) -> Value {
        let reads_store = self.cluster.reads_store(group.role);
        sparse([
            ("APIServerIPs", (!reads_store).then_some(self.baked.as_slice()).into()),
            ("CloudProvider", "aws".into()),
            ("ClusterName", self.cluster.name.as_str().into()),
            ("ConfigBase", reads_store.then(|| self.cluster.spec.text("configBase")).into()),
            ("ConfigServer", (!reads_store).then(|| self.config_server()).into()),
            ("InstanceGroupName", group.name.as_str().into()),
            ("InstanceGroupRole", group.role.name().into()),
            ("NodeupConfigHash", BASE64.encode(Sha256::digest(nodeup_config)).into()),
        ])
    }

    /// With no address to bake, nodes get kops-controller's name, whether or not anything publishes it.
    fn config_server(&self) -> Value {
        let name = format!("kops-controller.internal.{}", self.cluster.name);
        if self.baked.is_empty() {
            return json!({"CACertificates": TEST_CA, "servers": [format!("https://{name}:{KOPS_CONTROLLER_PORT}/")]});
        }
        // An address keeps its spelling, as it does in `APIServerIPs`.
        let hosts = self.baked.iter().map(|ip| if ip.contains(':') { format!("[{ip}]") } else { ip.clone() });
        let servers: Value = hosts.map(|host| format!("https://{host}:{KOPS_CONTROLLER_PORT}/")).collect();
        json!({"CACertificates": TEST_CA, "servers": servers, "tlsServerName": name})
    }
}
