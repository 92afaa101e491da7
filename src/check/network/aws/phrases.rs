//! Advice in AWS's own words.

use crate::check::network::model::Phrases;

pub static PHRASES: Phrases = Phrases {
    cloud: "AWS",
    network_noun: "VPC",
    resolver: "Amazon's resolver",
    resolver_settings: "the DHCP options",
    dns: "Route 53",
    public_access_block: "VPC Block Public Access",
    strict_balancer: "a classic balancer",
    target_noun: "instance or autoscaling group",
    balancer_name: "name.elb.amazonaws.com",
    label_noun: Some("reference to a group"),
    ipv4_way_out: "a NAT or internet gateway",
    ipv6_way_out: "an egress-only or internet gateway",
    give_ipv6: "set `ipv6_address_count = 1`, or `assign_ipv6_address_on_creation` on the subnet",
    give_public_address: "set `associate_public_ip_address = true`",
    turn_on_dns64: Some("set `enable_dns64 = true` on the subnet, and route 64:ff9b::/96 to a NAT gateway"),
    give_ranges: "give the VPC's ranges under `aws.vpcs` in facts.yaml",
    name_by_reference: "name the address by reference, as in \"${aws_eip.nat.public_ip}/32\"",
    correct_address: "bake the address that the load balancer or server has now; \
        if another host has this one, list it under `aws.otherAddresses` in facts.yaml",
    describe_address: "if it is a load balancer's, list it under `aws.loadBalancerAddresses` in facts.yaml; \
        if it is outside the VPC, give the VPC's ranges under `aws.vpcs`",
    use_nat: "route subnet {subnet} through a NAT gateway in another subnet",
    add_internet_gateway: "add an `aws_internet_gateway` to the VPC",
    attach_gateway: "set the gateway's `vpc_id`",
    make_nat_public: "make it a public NAT gateway, with an `allocation_id`",
    allow_forwarding: "set `source_dest_check = false`",
    allow_public_access: "add an `aws_vpc_block_public_access_exclusion` for the subnet or its VPC",
    accept_peering: "set `auto_accept = true`, or add an `aws_vpc_peering_connection_accepter`",
    describe_gateway: "list the ranges that it reaches under `aws.gateways.\"{gateway}\".reaches` in facts.yaml",
    correct_gateway: "route it elsewhere, or correct `aws.gateways.\"{gateway}\".reaches` in facts.yaml",
    attach_target: "name it in an autoscaling group's `target_group_arns`, or in an attachment",
    give_balancer_ipv6: "set `ip_address_type = \"dualstack\"` on the load balancer",
    turn_on_cross_zone: "set `enable_cross_zone_load_balancing = true`",
    drop_proxy_header: "turn `proxy_protocol_v2` off",
    hide_clients: "set `preserve_client_ip = false`",
    turn_on_resolver: "set `enable_dns_support = true`",
    private_names_setting: "`enable_dns_hostnames`",
    turn_on_private_names: "set `enable_dns_hostnames = true` on the VPC",
    ask_own_resolver: "put `AmazonProvidedDNS` in `domain_name_servers`",
    state_forwarding: "if they do, set `aws.vpcs.\"{network}\".amazonDns: true` in facts.yaml",
    associate_zone: "add a `vpc` block to the zone, or an `aws_route53_zone_association`",
    describe_zone: "give the zone and its `vpcs` under `aws.hostedZones` in facts.yaml",
    ..Phrases::PLAIN
};
