//! Which of the API load balancer's addresses are baked into a node's boot config.

use std::net::IpAddr;

use ipnet::IpNet;

/// A cloud that kOps runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloudProvider {
    /// Amazon Web Services.
    Aws,
    /// Microsoft Azure.
    Azure,
    /// DigitalOcean.
    DigitalOcean,
    /// Google Compute Engine.
    Gce,
    /// Hetzner Cloud.
    Hetzner,
    /// Akamai, formerly Linode.
    Linode,
    /// Machines that no cloud manages.
    Metal,
    /// OpenStack.
    OpenStack,
    /// Scaleway.
    Scaleway,
}

/// The control-plane addresses that kOps gives to nodes, out of the load balancer's `candidates`, in their order.
///
/// `networks` holds the cluster's network CIDRs, or on GCE its subnets' CIDRs. As in kOps, an address is listed once
/// for each network that admits it, and on AWS, Hetzner and OpenStack every network admits every IPv6 address.
///
/// ```
/// use goldpath::{CloudProvider, select_control_plane_addresses};
///
/// let networks = ["172.20.0.0/16".parse().unwrap()];
/// let candidates = ["api.example.com", "172.20.6.26", "2001:db8::a"];
/// let ipv6_only = true;
/// let kept = select_control_plane_addresses(CloudProvider::Aws, &networks, ipv6_only, &candidates);
/// assert_eq!(kept, ["2001:db8::a"]);
/// ```
pub fn select_control_plane_addresses<'a>(
    cloud: CloudProvider,
    networks: &[IpNet],
    ipv6_only: bool,
    candidates: &'a [impl AsRef<str>],
) -> Vec<&'a str> {
    use CloudProvider::*;
    let copies = |candidate: &str| {
        let containing = |ip: IpAddr| networks.iter().filter(|network| network.contains(&ip)).count();
        match (cloud, candidate.parse::<IpAddr>()) {
            (Azure | DigitalOcean | Metal | Scaleway, _) => 1,
            (Linode, _) | (_, Err(_)) => 0,
            (Gce, Ok(ip)) => containing(ip),
            (Aws | Hetzner | OpenStack, Ok(IpAddr::V6(_))) => networks.len(),
            // An IPv6-only node has no route to any IPv4 address, even one in its own network.
            (Aws | Hetzner | OpenStack, Ok(_)) if ipv6_only => 0,
            (Aws | Hetzner | OpenStack, Ok(ip)) => containing(ip),
        }
    };
    let candidates = candidates.iter().map(AsRef::as_ref);
    candidates.flat_map(|candidate| std::iter::repeat_n(candidate, copies(candidate))).collect()
}

#[cfg(test)]
mod tests {
    use super::CloudProvider::*;
    use super::*;

    const NAME: &str = "api-1.elb.us-test-1.amazonaws.com";
    const INSIDE: &str = "172.20.6.26";
    const OUTSIDE: &str = "203.0.113.7";
    const IPV6: &str = "2001:db8:0:113::a";
    const ALL: &[&str] = &[NAME, INSIDE, IPV6, OUTSIDE];

    #[test]
    fn each_cloud_keeps_what_its_nodes_can_use() {
        let one: &[&str] = &["172.20.0.0/16"];
        let two: &[&str] = &["203.0.113.0/24", "172.20.0.0/16"];
        let table: [(&[_], _, _, &[_]); 8] = [
            (&[Aws, Hetzner, OpenStack], one, false, &[INSIDE, IPV6]),
            (&[Aws, Hetzner, OpenStack], one, true, &[IPV6]),
            (&[Aws, Hetzner, OpenStack], two, false, &[INSIDE, IPV6, IPV6, OUTSIDE]),
            (&[Gce], one, false, &[INSIDE]),
            (&[Gce], &["172.20.32.0/19"], false, &[]),
            (&[Azure, DigitalOcean, Metal, Scaleway], one, false, ALL),
            (&[Azure, DigitalOcean, Metal, Scaleway], one, true, ALL),
            (&[Linode], one, false, &[]),
        ];
        for (clouds, networks, ipv6_only, expected) in table {
            let networks: Vec<IpNet> = networks.iter().map(|cidr| cidr.parse().unwrap()).collect();
            for &cloud in clouds {
                let kept = select_control_plane_addresses(cloud, &networks, ipv6_only, ALL);
                assert_eq!(kept, expected, "{cloud:?} in {networks:?}, IPv6-only: {ipv6_only}");
            }
        }
    }
}
