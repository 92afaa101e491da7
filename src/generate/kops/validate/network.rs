//! Address ranges, subnets and the CNI.

use std::net::{IpAddr, Ipv6Addr};

use ipnet::IpNet;

use super::{ValidationRule, apply, known_names, lacks_prefix, refuse_repeated_items};
use crate::generate::kops::complete::region_of;
use crate::generate::kops::fields::{Fields, FieldsPart};
use crate::generate::kops::ipv6_range::Ipv6Range;
use crate::generate::kops::model::is_ipv6_only;
use crate::generate::kops::problems::Problems;
use crate::net::overlap;
use crate::source::Diagnostic;

/// Settings that an IPv6 cluster cannot have.
const IPV4_ONLY: [&str; 8] = [
    "cloudConfig.useIPBasedNodeNames",
    "networking.amazonvpc",
    "networking.calico.wireguardEnabled",
    "networking.cilium.enableEncryption",
    "networking.flannel",
    "networking.kopeio",
    "networking.kubenet",
    "networking.kuberouter",
];

const RULES: &[ValidationRule] = &[
    ValidationRule {
        field: "networking",
        broken: |spec| {
            spec.get("networking").and_then(|chosen| chosen.as_object()).is_some_and(|chosen| chosen.len() > 1)
        },
        message: "a cluster has one CNI",
        help: "keep one key under `networking`",
    },
    ValidationRule {
        field: "networkCIDR",
        broken: |spec| is_ipv6(spec, "networkCIDR"),
        message: "a VPC's own range is IPv4",
        help: "write an IPv4 range here, and give each subnet an `ipv6CIDR` such as `/64#0`",
    },
    ValidationRule {
        field: "nonMasqueradeCIDR",
        broken: |spec| is_ipv6(spec, "nonMasqueradeCIDR") && spec.text("nonMasqueradeCIDR") != Some("::/0"),
        message: "an IPv6 cluster masquerades nothing",
        help: "write `::/0`",
    },
    ValidationRule {
        field: "podCIDR",
        broken: |spec| {
            range(spec, "nonMasqueradeCIDR").zip(range(spec, "podCIDR")).is_some_and(|(all, pods)| !all.contains(&pods))
        },
        message: "`podCIDR` is outside `nonMasqueradeCIDR`",
        help: "move it inside, or remove it to use the upper half",
    },
    ValidationRule {
        field: "kubeDNS.serverIP",
        broken: |spec| is_outside(spec.text("kubeDNS.serverIP"), range(spec, "serviceClusterIPRange")),
        message: "the DNS service's address is outside `serviceClusterIPRange`",
        help: "move it inside, or remove it to use the range's tenth address",
    },
    ValidationRule {
        field: "networking.cilium.ipam",
        broken: |spec| spec.text("networking.cilium.ipam") == Some("eni") && is_ipv6(spec, "nonMasqueradeCIDR"),
        message: "Cilium's ENI mode does not work in an IPv6 cluster",
        help: "remove `ipam`",
    },
    ValidationRule {
        field: "subnets.*.name",
        broken: |subnet| !subnet.has("zone"),
        message: "this subnet's zone is not known",
        help: "add its `zone` or, for an existing subnet, give it under `aws.subnets` in the facts",
    },
    ValidationRule {
        field: "subnets.*.cidr",
        broken: |subnet| is_ipv6(subnet, "cidr"),
        message: "`cidr` is a subnet's IPv4 range",
        help: "write this as `ipv6CIDR`",
    },
    ValidationRule {
        field: "subnets.*.ipv6CIDR",
        broken: |subnet| ipv6_range(subnet).is_none(),
        message: "this is not an IPv6 range",
        help: "write it like `2001:db8:0:1::/64`, or `/64#1` for a block of the VPC's /56, counted in hexadecimal",
    },
    ValidationRule {
        field: "subnets.*.egress",
        broken: |subnet| lacks_prefix(subnet, "egress", &["nat-", "eipalloc-", "i-", "tgw-"]) && !is_external(subnet),
        message: "kOps cannot send traffic out through this",
        help: "give an ID that starts with `nat-`, `eipalloc-`, `i-` or `tgw-`, or write `External`",
    },
    ValidationRule {
        field: "subnets.*.egress",
        broken: |subnet| match subnet.text("type") {
            Some("Public") => !is_external(subnet) && !subnet.has("ipv6CIDR"),
            Some("Utility") => !is_external(subnet),
            _ => false,
        },
        message: "a public subnet's traffic leaves through the internet gateway",
        help: "move `egress` to the private subnet of this zone",
    },
    ValidationRule {
        field: "subnets.*.additionalRoutes",
        broken: |subnet| subnet.has("id") || subnet.text("type") != Some("Private"),
        message: "kOps adds routes only to private subnets that it creates",
        help: "remove them, and add them to the route table yourself",
    },
    ValidationRule {
        field: "subnets.*.additionalRoutes.*.target",
        broken: |route| lacks_prefix(route, "target", &["pcx-", "i-", "nat-", "tgw-", "igw-", "eigw-"]),
        message: "kOps cannot route to this",
        help: "give an ID that starts with `pcx-`, `i-`, `nat-`, `tgw-`, `igw-` or `eigw-`",
    },
];

pub fn validate(spec: &Fields, region: &str, problems: &mut Problems) {
    apply(RULES, &spec.part(""), problems);
    let subnets: Vec<_> = spec.items("subnets").collect();
    refuse_repeated_items("subnets", &subnets, problems);
    check_zones(region, &subnets, problems);
    check_existing(spec, &subnets, problems);
    check_families(spec, &subnets, problems);
    check_placement(spec, &subnets, problems);
    check_overlaps(&subnets, "cidr", |subnet| range(subnet, "cidr"), problems);
    check_overlaps(&subnets, "ipv6CIDR", ipv6_range, problems);
    check_balancer_subnets(spec, &subnets, problems);
}

fn range(scope: &FieldsPart, path: &str) -> Option<IpNet> {
    scope.text(path)?.parse().ok()
}

fn is_ipv6(scope: &FieldsPart, path: &str) -> bool {
    matches!(range(scope, path), Some(IpNet::V6(_)))
}

fn is_external(subnet: &FieldsPart) -> bool {
    subnet.text("egress") == Some("External")
}

fn is_outside(address: Option<&str>, range: Option<IpNet>) -> bool {
    let address = address.and_then(|address| address.parse::<IpAddr>().ok());
    address.zip(range).is_some_and(|(address, range)| !range.contains(&address))
}

/// A subnet's IPv6 range. A block of the VPC's generated /56 is placed as if that were `::/56`.
fn ipv6_range(subnet: &FieldsPart) -> Option<IpNet> {
    Ipv6Range::parse(subnet.text("ipv6CIDR")?)?.under(Ipv6Addr::UNSPECIFIED).map(IpNet::V6)
}

fn check_zones(home: &str, subnets: &[FieldsPart], problems: &mut Problems) {
    for subnet in subnets {
        let Some(zone) = subnet.text("zone") else { continue };
        let (message, help) = match region_of(zone) {
            None => (format!("`{zone}` is not an availability zone"), "write it like `us-east-1a`".to_owned()),
            Some(region) if region != home => {
                (format!("`{zone}` is not in {home}"), "keep all of a cluster's subnets in one region".to_owned())
            }
            Some(_) => continue,
        };
        problems.error(&subnet.span("zone"), message, help);
    }
}

fn check_existing(spec: &Fields, subnets: &[FieldsPart], problems: &mut Problems) {
    let Some(existing) = subnets.iter().find(|subnet| subnet.has("id")) else { return };
    if !spec.has("networkID") {
        let message = "an existing subnet cannot be in a VPC that kOps creates";
        problems.error(&existing.span("id"), message, "give its VPC's ID as `networkID`");
    }
    for subnet in subnets.iter().filter(|subnet| !subnet.has("id")) {
        let problem = Diagnostic::error("a cluster's subnets either all exist already or are all created");
        let problem = problem.label(&subnet.span("name"), "to be created").label(&existing.span("id"), "exists");
        problems.push(problem.help("give every subnet an `id`, or none"));
    }
}

fn check_families(spec: &Fields, subnets: &[FieldsPart], problems: &mut Problems) {
    if is_ipv6_only(spec) {
        for path in IPV4_ONLY.into_iter().filter(|path| spec.has(path) && spec.boolean(path) != Some(false)) {
            let help = "remove it, or make `nonMasqueradeCIDR` an IPv4 range";
            problems.error(&spec.span(path), format!("`{path}` does not work in an IPv6 cluster"), help);
        }
        return;
    }
    for subnet in subnets {
        let (path, message) = match subnet.text("type") {
            Some("DualStack") => ("type", "only an IPv6 cluster has `DualStack` subnets"),
            Some("Private") if subnet.has("ipv6CIDR") && !subnet.has("cidr") => {
                ("ipv6CIDR", "only an IPv6 cluster has subnets without IPv4")
            }
            _ => continue,
        };
        let help = "set `nonMasqueradeCIDR: ::/0`, or make this a `Private` subnet with a `cidr`";
        problems.error(&subnet.span(path), message, help);
    }
}

/// Subnets lie inside the VPC, and the cluster's own ranges outside it.
fn check_placement(spec: &Fields, subnets: &[FieldsPart], problems: &mut Problems) {
    let whole = spec.part("");
    let Some(main) = range(&whole, "networkCIDR") else { return };
    let additional = spec.items("additionalNetworkCIDRs").filter_map(|cidr| range(&cidr, ""));
    let networks: Vec<_> = std::iter::once(main).chain(additional).collect();

    let pods_are_in_vpc = spec.has("networking.amazonvpc") || spec.text("networking.cilium.ipam") == Some("eni");
    if let Some(own) = range(&whole, "nonMasqueradeCIDR")
        && !pods_are_in_vpc
        && let Some(network) = networks.iter().find(|network| overlap(**network, own))
    {
        let message = format!("`nonMasqueradeCIDR` {own} overlaps the network {network}");
        problems.error(&spec.span("nonMasqueradeCIDR"), message, "give pods and services a range outside the VPC");
    }
    let services = range(&whole, "serviceClusterIPRange");
    for subnet in subnets {
        let Some(cidr @ IpNet::V4(_)) = range(subnet, "cidr") else { continue };
        if !networks.iter().any(|network| network.contains(&cidr)) {
            let problem = Diagnostic::error(format!("{cidr} is outside the network {main}")).at(&subnet.span("cidr"));
            problems.push(problem.help("move the subnet inside `networkCIDR`, or add to `additionalNetworkCIDRs`"));
        } else if let Some(services) = services.filter(|services| overlap(*services, cidr)) {
            let message = format!("{cidr} overlaps the service range {services}");
            problems.error(&subnet.span("cidr"), message, "move the subnet, or set another `serviceClusterIPRange`");
        }
    }
}

fn check_overlaps(
    subnets: &[FieldsPart],
    path: &str,
    range_of: fn(&FieldsPart) -> Option<IpNet>,
    problems: &mut Problems,
) {
    let mut ranges: Vec<_> = subnets.iter().filter_map(|subnet| Some((range_of(subnet)?.trunc(), subnet))).collect();
    // Ranges nest or are apart, so in this order each can overlap only the last one that stood alone.
    ranges.sort_by_key(|(range, _)| *range);
    let mut outer: Option<(IpNet, &FieldsPart)> = None;
    for (range, subnet) in ranges {
        let Some((_, other)) = outer.filter(|(outer, _)| outer.contains(&range)) else {
            outer = Some((range, subnet));
            continue;
        };
        let [name, other_name] = [subnet, other].map(|subnet| subnet.text("name").unwrap_or_default());
        let problem = Diagnostic::error(format!("subnet `{name}` overlaps subnet `{other_name}`"));
        let problem = problem.at(&subnet.span(path)).label(&other.span(path), "already taken");
        problems.push(problem.help(format!("give each subnet its own `{path}`")));
    }
}

fn check_balancer_subnets(spec: &Fields, subnets: &[FieldsPart], problems: &mut Problems) {
    let internal = spec.text("api.loadBalancer.type") == Some("Internal");
    for chosen in spec.items("api.loadBalancer.subnets") {
        let Some(name) = chosen.text("name") else { continue };
        let Some(subnet) = subnets.iter().find(|subnet| subnet.text("name") == Some(name)) else {
            let help = known_names(name, subnets.iter().filter_map(|subnet| subnet.text("name")));
            problems.error(&chosen.span("name"), format!("there is no subnet `{name}`"), help);
            continue;
        };
        let (misplaced, right_type) =
            if internal { ("allocationId", "Public") } else { ("privateIPv4Address", "Internal") };
        if chosen.has(misplaced) {
            let message = format!("`{misplaced}` is for a load balancer of `type: {right_type}`");
            problems.error(&chosen.span(misplaced), message, "remove it, or change the type");
        } else if is_outside(chosen.text("privateIPv4Address"), range(subnet, "cidr")) {
            let message = format!("this address is outside subnet `{name}`");
            problems.error(&chosen.span("privateIPv4Address"), message, "pick one inside its `cidr`");
        }
    }
}
