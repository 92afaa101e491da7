//! The words and the advice that differ from cloud to cloud. A reader overrides those that its cloud can meet.

#[derive(Debug)]
pub struct Phrases {
    // Nouns.
    pub cloud: &'static str,
    pub network_noun: &'static str,
    /// The cloud's own.
    pub resolver: &'static str,
    /// Where other DNS servers and search domains are given.
    pub resolver_settings: &'static str,
    /// What serves its zones.
    pub dns: &'static str,
    /// What sets [`super::PublicAccess`].
    pub public_access_block: &'static str,
    /// One that does not fail open.
    pub strict_balancer: &'static str,
    pub target_noun: &'static str,
    /// A name like those that it gives balancers, to hold against a listener's rules.
    pub balancer_name: &'static str,
    /// How a rule names a peer other than by its address, if it can.
    pub label_noun: Option<&'static str>,
    /// Completes "add a route for 0.0.0.0/0 to".
    pub ipv4_way_out: &'static str,
    pub ipv6_way_out: &'static str,

    // Addresses.
    /// Ranges of the cloud's services that only a private zone sends names to.
    pub unpublished_ranges: &'static [ipnet::IpNet],
    pub give_ipv4: &'static str,
    pub give_ipv6: &'static str,
    pub give_public_address: &'static str,
    /// `None` if the cloud has no DNS64.
    pub turn_on_dns64: Option<&'static str>,
    /// For a network whose ranges are not known.
    pub give_ranges: &'static str,
    /// For a literal range that may hold a public address.
    pub name_by_reference: &'static str,
    /// For a literal that nothing has.
    pub correct_address: &'static str,
    /// For a literal whose owner is not known.
    pub describe_address: &'static str,

    // Filters.
    /// With `{direction}`, `{filters}`, and `{what}` for "TCP 443 from 10.0.0.0/24".
    pub add_rule: &'static str,

    // Routes and gateways.
    /// Follows `give_public_address`. With `{subnet}`.
    pub use_nat: &'static str,
    pub add_internet_gateway: &'static str,
    pub attach_gateway: &'static str,
    pub make_nat_public: &'static str,
    /// For a machine whose source is checked.
    pub allow_forwarding: &'static str,
    pub allow_public_access: &'static str,
    pub accept_peering: &'static str,
    /// With `{gateway}`, whose far side is not known.
    pub describe_gateway: &'static str,
    /// With `{gateway}`, which by the facts does not lead there.
    pub correct_gateway: &'static str,

    // Balancers.
    /// With `{port}`.
    pub add_listener: &'static str,
    pub attach_target: &'static str,
    pub give_balancer_ipv6: &'static str,
    pub turn_on_cross_zone: &'static str,
    pub drop_proxy_header: &'static str,
    pub hide_clients: &'static str,

    // Names.
    /// Follows the network's or the machine's ID.
    pub resolver_is_off: &'static str,
    pub turn_on_resolver: &'static str,
    pub private_names_setting: &'static str,
    pub turn_on_private_names: &'static str,
    pub ask_own_resolver: &'static str,
    /// With `{network}`, whose DNS servers may forward to the cloud's.
    pub state_forwarding: &'static str,
    pub associate_zone: &'static str,
    /// For an existing zone that may be associated with the network.
    pub describe_zone: &'static str,
}

impl Phrases {
    pub const PLAIN: Self = Self {
        cloud: "the cloud",
        network_noun: "network",
        resolver: "the cloud's resolver",
        resolver_settings: "the DNS settings",
        dns: "the zone",
        public_access_block: "a setting of the account",
        strict_balancer: "the balancer",
        target_noun: "machine",
        balancer_name: "balancer.invalid",
        label_noun: None,
        ipv4_way_out: "a way out",
        ipv6_way_out: "a way out",
        unpublished_ranges: &[],
        give_ipv4: "give it an IPv4 address",
        give_ipv6: "give it an IPv6 address",
        give_public_address: "give it a public address",
        turn_on_dns64: None,
        give_ranges: "write the network's ranges out",
        name_by_reference: "name the address by reference",
        correct_address: "bake the address that the load balancer or server has now",
        describe_address: "name it by reference, or accept this unknown",
        add_rule: "add an {direction} rule to {filters} for {what}",
        use_nat: "give subnet {subnet} a way out through NAT",
        add_internet_gateway: "add an internet gateway to the network",
        attach_gateway: "attach it",
        make_nat_public: "give it a public address",
        allow_forwarding: "let the machine forward",
        allow_public_access: "exclude the subnet from it",
        accept_peering: "declare the peering on both sides",
        describe_gateway: "accept this unknown if {gateway} leads there",
        correct_gateway: "route it elsewhere",
        add_listener: "add a listener and a target group for port {port}",
        attach_target: "give it a target",
        give_balancer_ipv6: "give the load balancer an IPv6 address",
        turn_on_cross_zone: "balance across zones",
        drop_proxy_header: "turn the PROXY protocol off",
        hide_clients: "do not preserve clients' addresses",
        resolver_is_off: "has its resolver switched off",
        turn_on_resolver: "turn it on",
        private_names_setting: "the setting for them",
        turn_on_private_names: "turn it on",
        ask_own_resolver: "ask the cloud's resolver",
        state_forwarding: "accept this unknown if they do",
        associate_zone: "make the zone visible to the network",
        describe_zone: "accept this unknown if it is",
    };
}

impl Default for &Phrases {
    fn default() -> Self {
        &Phrases::PLAIN
    }
}
