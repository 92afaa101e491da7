//! What takes the place of things that only AWS or the network knows.

use std::net::Ipv6Addr;

use ipnet::IpAdd;

use super::aws::api_load_balancer_subnets;
use super::model::{Cluster, ClusterSubnet};
use super::release::Release;
use crate::source::Diagnostic;
use crate::wording;

/// Past the addresses that AWS reserves, and inside its smallest subnet.
const HOST: u8 = 10;

/// The one note that names what had a stand-in: the CAs, kOps's version unless the facts give it, and these `keys` of
/// `facts.yaml`.
pub fn notice(keys: &[String], release: &Release) -> Diagnostic {
    let version = release.has_stand_in_version().then(|| "kOps's version (`kops.release.kops`)".to_owned());
    let wanted: Vec<_> = version.into_iter().chain(keys.iter().map(|key| format!("`{key}`"))).collect();
    let all = [&["the CAs".to_owned()], wanted.as_slice()].concat();
    let note = Diagnostic::note(format!("stand-ins take the place of {}", wording::list(&all, all.len())));
    if wanted.is_empty() { note } else { note.help("facts.yaml can give the real values of all but the CAs") }
}

/// The API load balancer's name, and an address of each of its families in each of its subnets.
pub fn balancer_addresses(cluster: &Cluster) -> Vec<String> {
    let subnets = api_load_balancer_subnets(cluster);
    let is_dual_stack = subnets.iter().all(|subnet| subnet.ipv6_cidr.is_some());
    let mut addresses = vec![format!("api-0123456789.elb.{}.amazonaws.com", cluster.region)];
    for subnet in subnets {
        addresses.extend(ipv4_address(cluster, subnet));
        if is_dual_stack {
            addresses.extend(ipv6_address(subnet).map(|address| address.to_string()));
        }
    }
    addresses
}

fn ipv4_address(cluster: &Cluster, subnet: &ClusterSubnet) -> Option<String> {
    let mapping = cluster.spec.items("api.loadBalancer.subnets").find(|item| item.text("name") == Some(&subnet.name));
    let chosen = mapping.and_then(|mapping| mapping.text("privateIPv4Address").map(str::to_owned));
    chosen.or_else(|| Some(subnet.cidr?.network().saturating_add(HOST.into()).to_string()))
}

/// A generated prefix is taken to be the one set aside for documentation.
fn ipv6_address(subnet: &ClusterSubnet) -> Option<Ipv6Addr> {
    let range = subnet.ipv6_cidr.as_ref()?.under(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 0))?;
    Some(range.network().saturating_add(HOST.into()))
}
