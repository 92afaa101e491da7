//! Traces through ten-line networks, all by way of [`trace`].
//!
//! A network is one resource a line, as `address: attribute = value; …`. A case's lines are laid over
//! [`BASE`]: they add resources, set attributes of those already there, or with `-address` remove one.

mod assertions;
mod cases;
mod fidelity;
mod hosts;
mod lookups;
mod properties;
mod shared_answers;
mod stores;
mod transit;

use indexmap::IndexMap;

use crate::check::network::aws::Reader;
use crate::check::network::modelled::Modelled;
use crate::check::{Cloud, Endpoint, Host, NetworkEffect, Request, Trace};
use crate::facts::Facts;
use crate::source::{Base, Source};
use crate::terraform::Inputs;
use crate::tree::Tree;

/// A client behind a NAT gateway, and a server in the public subnet that admits it on 6443.
const BASE: &str = r#"
aws_vpc.main: cidr_block = "10.0.0.0/16"; assign_generated_ipv6_cidr_block = true; enable_dns_hostnames = true
aws_subnet.front: vpc_id = aws_vpc.main.id; availability_zone = "a"; cidr_block = "10.0.1.0/24"
aws_subnet.back: vpc_id = aws_vpc.main.id; availability_zone = "a"; cidr_block = "10.0.2.0/24"
aws_internet_gateway.out: vpc_id = aws_vpc.main.id
aws_eip.nat: domain = "vpc"
aws_nat_gateway.out: subnet_id = aws_subnet.front.id; allocation_id = aws_eip.nat.id
aws_route_table.front: vpc_id = aws_vpc.main.id
aws_route_table.back: vpc_id = aws_vpc.main.id
aws_route.front: route_table_id = aws_route_table.front.id; destination_cidr_block = "0.0.0.0/0"; gateway_id = aws_internet_gateway.out.id
aws_route.back: route_table_id = aws_route_table.back.id; destination_cidr_block = "0.0.0.0/0"; nat_gateway_id = aws_nat_gateway.out.id
aws_route_table_association.front: subnet_id = aws_subnet.front.id; route_table_id = aws_route_table.front.id
aws_route_table_association.back: subnet_id = aws_subnet.back.id; route_table_id = aws_route_table.back.id
aws_security_group.client: vpc_id = aws_vpc.main.id
aws_security_group.server: vpc_id = aws_vpc.main.id
aws_security_group_rule.out: security_group_id = aws_security_group.client.id; type = "egress"; protocol = "-1"; cidr_blocks = ["0.0.0.0/0"]; ipv6_cidr_blocks = ["::/0"]
aws_vpc_security_group_ingress_rule.in: security_group_id = aws_security_group.server.id; ip_protocol = "tcp"; from_port = 6443; to_port = 6443; referenced_security_group_id = aws_security_group.client.id
aws_instance.client: subnet_id = aws_subnet.back.id; vpc_security_group_ids = [aws_security_group.client.id]
aws_instance.server: subnet_id = aws_subnet.front.id; private_ip = "10.0.1.10"; vpc_security_group_ids = [aws_security_group.server.id]
"#;

/// Makes the client's subnet IPv6-only, with DNS64, NAT64 and an egress-only gateway.
const IPV6_ONLY: &str = r#"
aws_subnet.back: cidr_block = null; ipv6_native = true; enable_dns64 = true; ipv6_cidr_block = cidrsubnet(aws_vpc.main.ipv6_cidr_block, 8, 2)
aws_egress_only_internet_gateway.out: vpc_id = aws_vpc.main.id
aws_route.nat64: route_table_id = aws_route_table.back.id; destination_ipv6_cidr_block = "64:ff9b::/96"; nat_gateway_id = aws_nat_gateway.out.id
aws_route.ipv6: route_table_id = aws_route_table.back.id; destination_ipv6_cidr_block = "::/0"; egress_only_gateway_id = aws_egress_only_internet_gateway.out.id
"#;

/// Puts an internal network load balancer, without groups, in front of the server.
const BALANCER: &str = r#"
aws_lb.api: load_balancer_type = "network"; internal = true; subnets = [aws_subnet.front.id]
aws_lb_listener.api: load_balancer_arn = aws_lb.api.arn; protocol = "TCP"; port = 6443; default_action = [{ target_group_arn = aws_lb_target_group.api.arn }]
aws_lb_target_group.api: protocol = "TCP"; port = 6443
aws_lb_target_group_attachment.api: target_group_arn = aws_lb_target_group.api.arn; target_id = aws_instance.server.id
aws_vpc_security_group_ingress_rule.in: referenced_security_group_id = null; cidr_ipv4 = "10.0.2.0/24"
"#;

#[derive(Clone, Debug)]
struct Net(IndexMap<String, IndexMap<String, String>>);

impl Net {
    fn new(layers: &[&str]) -> Self {
        let mut resources: IndexMap<String, IndexMap<String, String>> = IndexMap::new();
        for line in std::iter::once(&BASE).chain(layers).flat_map(|layer| layer.lines()).map(str::trim) {
            if let Some(address) = line.strip_prefix('-') {
                assert!(resources.shift_remove(address).is_some(), "no {address}");
            } else if let Some((address, attributes)) = line.split_once(": ") {
                let attributes = attributes.split("; ").map(|attribute| attribute.split_once(" = ").unwrap());
                resources
                    .entry(address.into())
                    .or_default()
                    .extend(attributes.map(|(name, value)| (name.into(), value.into())));
            }
        }
        Self(resources)
    }

    fn hcl(&self) -> String {
        let mut text = "variable \"unset\" {}\n".to_owned();
        for (address, attributes) in &self.0 {
            let (kind, name) = address.split_once('.').unwrap();
            let body: String = attributes.iter().map(|(name, value)| format!("  {name} = {value}\n")).collect();
            let (header, name) = match (kind, name.split_once('.')) {
                ("module" | "provider", _) => (kind.to_owned(), name),
                ("data", Some((kind, name))) => (format!("data \"{kind}\""), name),
                _ => (format!("resource \"{kind}\""), name),
            };
            text += &format!("{header} \"{name}\" {{\n{body}}}\n");
        }
        text
    }
}

fn trace(net: &Net, facts: &str, dial: &str) -> Trace {
    let [trace] = trace_each(net, facts, [dial]);
    trace
}

fn trace_each<const N: usize>(net: &Net, facts: &str, dials: [&str; N]) -> [Trace; N] {
    trace_all(net, facts, &[], dials, &Request::default())
}

fn trace_with(net: &Net, facts: &str, effects: &[(&str, NetworkEffect)], dial: &str, request: &Request) -> Trace {
    let [trace] = trace_all(net, facts, effects, [dial], request);
    trace
}

/// From `aws_instance.client` to each `host:port`, where the host may be a resource's attribute.
fn trace_all<const N: usize>(
    net: &Net,
    facts: &str,
    effects: &[(&str, NetworkEffect)],
    dials: [&str; N],
    request: &Request,
) -> [Trace; N] {
    with_cloud(net, facts, |cloud| {
        effects.iter().for_each(|(machine, effect)| cloud.learn(&(*machine).into(), effect));
        let origin = &cloud.placements(&"aws_instance.client".into())[0];
        dials.map(|dial| {
            let (host, port) = dial.rsplit_once(':').unwrap();
            let host = match host.rsplit_once('.').filter(|_| host.starts_with("aws_")) {
                Some((resource, attribute)) => {
                    Host::Attribute { resource: resource.into(), attribute: attribute.into() }
                }
                None => Host::parse(host),
            };
            let endpoint = Endpoint { request: request.clone(), ..Endpoint::tcp(host, port.parse().unwrap()) };
            cloud.trace(origin, &endpoint).unwrap()
        })
    })
}

fn with_cloud<T>(net: &Net, facts: &str, ask: impl FnOnce(&mut dyn Cloud<'_>) -> T) -> T {
    let tree: Tree = [("main.tf", net.hcl())].into_iter().collect();
    let configuration = crate::testing::evaluate(&tree, &Inputs::default()).unwrap();
    let facts = Facts::parse(&Source::new(Base::Tree, "facts.yaml", facts)).unwrap();
    ask(&mut Modelled(Reader::read(&configuration, &facts)))
}
