//! One security group, and the rules that can be put on it.

use super::builder::ModuleBuilder;
use super::hcl::{HclBody, HclExpr};
use super::network::Network;

pub struct SecurityGroup {
    pub name: String,
    pub id: HclExpr,
    /// Keeps rules' names apart where a role has several groups. Empty for kOps's own.
    pub suffix: String,
}

/// The other end of a rule.
#[derive(Clone, Copy)]
pub enum RulePeer<'a> {
    Group(&'a SecurityGroup),
    Ipv4(&'a str),
    Ipv6(&'a str),
    PrefixList(&'a str),
}

impl<'a> RulePeer<'a> {
    /// An entry of an access list.
    pub fn range(text: &'a str) -> Self {
        match text {
            _ if text.starts_with("pl-") => Self::PrefixList(text),
            _ if text.contains(':') => Self::Ipv6(text),
            _ => Self::Ipv4(text),
        }
    }

    /// What a rule's name calls the peer. kOps has no word for a prefix list.
    pub fn in_rule_name(self) -> &'a str {
        match self {
            Self::Group(group) => &group.name,
            Self::Ipv4(cidr) | Self::Ipv6(cidr) => cidr,
            Self::PrefixList(_) => "0.0.0.0/0",
        }
    }
}

#[derive(Clone, Copy)]
pub enum RuleTraffic {
    All,
    Tcp(u16, u16),
    Udp(u16, u16),
    IpInIp,
    /// ICMP's "fragmentation needed", for path MTU discovery.
    TooBig,
    Icmpv6,
}

impl RuleTraffic {
    pub const fn tcp(port: u16) -> Self {
        Self::Tcp(port, port)
    }

    fn protocol_and_ports(self) -> (&'static str, i32, i32) {
        match self {
            Self::All => ("-1", 0, 0),
            Self::Tcp(from, to) => ("tcp", from.into(), to.into()),
            Self::Udp(from, to) => ("udp", from.into(), to.into()),
            Self::IpInIp => ("4", 0, 65535),
            Self::TooBig => ("icmp", 3, 4),
            Self::Icmpv6 => ("icmpv6", -1, -1),
        }
    }

    fn in_rule_name(self) -> String {
        match (self, self.protocol_and_ports()) {
            (Self::All, _) => "all-0to0".into(),
            (Self::IpInIp, _) => "4-0to0".into(),
            (_, (protocol, from, to)) => format!("{protocol}-{from}to{to}"),
        }
    }
}

impl SecurityGroup {
    /// Makes the group `prefix.cluster`, unless the ID of an existing one is given. `owner` describes it.
    pub fn new(b: &mut ModuleBuilder, network: &Network, prefix: &str, owner: &str, existing: Option<&str>) -> Self {
        let name = b.qualify(prefix);
        let id = existing.map(HclExpr::from).unwrap_or_else(|| {
            let tags = b.tags(&name);
            let body = HclBody::new()
                .set("name", &name)
                .set("description", &format!("Security group for {owner}"))
                .set("vpc_id", &network.vpc);
            b.add("aws_security_group", &name, body.tags(&tags)).id()
        });
        Self { name, id, suffix: String::new() }
    }

    /// Lets everything out.
    pub fn open_egress(&self, b: &mut ModuleBuilder) {
        for peer in [RulePeer::Ipv4("0.0.0.0/0"), RulePeer::Ipv6("::/0")] {
            let name = format!("from-{}-egress-all-0to0-{}", self.name, peer.in_rule_name());
            self.rule(b, &name, "egress", peer, RuleTraffic::All);
        }
    }

    /// Lets traffic in, by a rule that is named for what it does.
    pub fn admit(&self, b: &mut ModuleBuilder, peer: RulePeer, traffic: RuleTraffic) {
        let name = format!("from-{}-ingress-{}-{}", peer.in_rule_name(), traffic.in_rule_name(), self.name);
        self.admit_as(b, &name, peer, traffic);
    }

    pub fn admit_as(&self, b: &mut ModuleBuilder, name: &str, peer: RulePeer, traffic: RuleTraffic) {
        self.rule(b, name, "ingress", peer, traffic);
    }

    /// Lets in what path MTU discovery needs from an entry of an access list, in each family that it may hold.
    pub fn admit_path_mtu(&self, b: &mut ModuleBuilder, owner: &str, range: &str) {
        let peer = RulePeer::range(range);
        if !matches!(peer, RulePeer::Ipv6(_)) {
            self.admit_as(b, &format!("icmp-pmtu-{owner}-{range}"), peer, RuleTraffic::TooBig);
        }
        if !matches!(peer, RulePeer::Ipv4(_)) {
            self.admit_as(b, &format!("icmpv6-pmtu-{owner}-{range}"), peer, RuleTraffic::Icmpv6);
        }
    }

    fn rule(&self, b: &mut ModuleBuilder, name: &str, direction: &str, peer: RulePeer, traffic: RuleTraffic) {
        let (protocol, from, to) = traffic.protocol_and_ports();
        let body = HclBody::new()
            .set("type", direction)
            .set("security_group_id", &self.id)
            .set("protocol", protocol)
            .set("from_port", from)
            .set("to_port", to);
        let body = match peer {
            RulePeer::Group(group) => body.set("source_security_group_id", &group.id),
            RulePeer::Ipv4(cidr) => body.list("cidr_blocks", [cidr]),
            RulePeer::Ipv6(cidr) => body.list("ipv6_cidr_blocks", [cidr]),
            RulePeer::PrefixList(id) => body.list("prefix_list_ids", [id]),
        };
        b.add("aws_security_group_rule", name, body);
    }
}
