//! The ways in which a spec causes a finding. Each rule goes by the finding's cause and by the spec, never by wording.

use std::net::IpAddr;

use itertools::Itertools;

use super::field::SpecField;
use super::{Blame, Suspects};
use crate::check::Cause;
use crate::generate::kops::{Behaviour, Cluster, ClusterSubnet, DnsMode, Group, GroupRole, Provenance, SubnetKind};
use crate::wording;

type BlameRule = fn(&Suspects<'_>) -> Option<Blame>;

/// Each with the causes that it explains, or with none for any cause. The first that fits is taken.
const RULES: &[(&[Cause], BlameRule)] = &[
    (&[Cause::UnresolvableName], no_baked_address),
    (&[Cause::UnresolvableName, Cause::NoTarget], no_control_plane),
    (&[Cause::UnresolvableName], nobody_publishes),
    (&[Cause::NoTarget], zone_without_control_plane),
    (&[Cause::NoPublicAddress], no_public_address),
    (&[Cause::SecurityGroup], api_access),
    (&[Cause::AddressFamily], baked_address_of_other_family),
    (&[Cause::NoRoute], way_out),
    (&[Cause::Permission], denying_policy),
    (&[], existing_resource),
    (&[], written_address),
    (&[Cause::Unknown], karpenter),
];

pub(super) fn blame(suspects: &Suspects<'_>) -> Option<Blame> {
    let fitting = RULES.iter().filter(|(causes, _)| causes.is_empty() || causes.contains(&suspects.finding.cause));
    fitting.filter_map(|(_, rule)| rule(suspects)).find(|blame| !blame.fields.is_empty())
}

impl<'a> Suspects<'a> {
    fn cluster(&self) -> &'a Cluster {
        &self.provenance.cluster
    }

    /// The hosts that the machines could not reach.
    fn hosts(&self) -> impl Iterator<Item = &'a str> {
        let hosts = self.finding.destinations.iter().filter_map(|destination| destination.rsplit_once(':'));
        hosts.map(|(host, _port)| host.trim_matches(['[', ']'])).unique()
    }

    fn is_about_internal_name(&self) -> bool {
        let ending = format!(".internal.{}", self.cluster().name);
        self.hosts().any(|host| host.ends_with(&ending))
    }

    /// The subnets that the machines start in.
    fn subnets(&self) -> impl Iterator<Item = &'a ClusterSubnet> {
        let cluster = self.cluster();
        self.groups.iter().flat_map(move |group| cluster.subnets_of(group)).unique_by(|subnet| &subnet.name)
    }

    fn control_plane(&self) -> impl Iterator<Item = &'a Group> + use<'a> {
        self.cluster().groups.iter().filter(|group| group.role == GroupRole::ControlPlane)
    }

    fn cluster_field(&self, path: &str, text: &str) -> (SpecField, String) {
        (SpecField::of_cluster(self.cluster(), path), text.to_owned())
    }

    fn subnet_field(&self, subnet: &ClusterSubnet, key: &str, text: &str) -> (SpecField, String) {
        (SpecField::of_subnet(self.cluster(), subnet, key), text.to_owned())
    }

    /// The fields in which the hosts are written.
    fn address_fields(&self) -> Vec<SpecField> {
        // An asserted flow's destination may be a group's name.
        let addresses = self.hosts().filter(|host| host.contains(['.', ':']));
        addresses.flat_map(|host| SpecField::mentioning(host, self.cluster(), &self.groups)).collect()
    }
}

fn advise(fields: impl IntoIterator<Item = (SpecField, String)>, help: impl Into<String>) -> Blame {
    Blame { fields: fields.into_iter().collect(), notes: Vec::new(), help: Some(help.into()) }
}

fn names_of<'a>(subnets: impl IntoIterator<Item = &'a ClusterSubnet>) -> String {
    wording::list(&subnets.into_iter().map(|subnet| format!("`{}`", subnet.name)).collect_vec(), 6)
}

/// Nodes of a cluster without DNS have only the addresses that were baked into them, and there are none.
fn no_baked_address(suspects: &Suspects<'_>) -> Option<Blame> {
    let (cluster, provenance) = (suspects.cluster(), suspects.provenance);
    if !cluster.bakes_addresses() || !suspects.is_about_internal_name() {
        return None;
    }
    let (choice, use_dns) = if cluster.dns == DnsMode::Gossip {
        let text = "with gossip and a network load balancer, nodes dial the balancer by address";
        (vec![(SpecField::name_of_cluster(cluster), text.to_owned())], "set `metadata.name` to a name in a hosted zone")
    } else {
        let field = suspects.cluster_field("topology.dns.type", "without DNS, nodes dial the load balancer by address");
        (vec![field], "set `topology.dns.type` to `Public` or `Private`")
    };
    if !provenance.balancer_will_have_usable_addresses() {
        let ipv4_only =
            provenance.balancer_subnets().into_iter().filter(|subnet| subnet.ipv6_cidr.is_none()).collect_vec();
        let text = "the load balancer is in this subnet, which has no `ipv6CIDR`, so it gets no IPv6 address";
        let fields = ipv4_only.iter().map(|subnet| suspects.subnet_field(subnet, "ipv6CIDR", text));
        let help = format!("give {} an `ipv6CIDR`, or {use_dns}", names_of(ipv4_only.iter().copied()));
        return Some(advise(fields.chain(choice), help));
    }
    if !provenance.is_first_apply() {
        let help = format!(
            "give `aws.loadBalancerAddresses.api` in the facts an address that these nodes can use, or {use_dns}"
        );
        return Some(advise(choice, help));
    }
    let second_apply = if cluster.spec.has("networkID") {
        "a second apply needs `kops update cluster` to be run again once the balancer exists, and the nodes to be replaced"
    } else {
        "a second apply needs an existing VPC (`networkID`), since kOps finds the addresses by its ID; \
         then run `kops update cluster` again, and replace the nodes"
    };
    let notes = vec![
        "this holds on the first `terraform apply`: kOps writes the nodes' user-data before the load balancer exists"
            .to_owned(),
        second_apply.to_owned(),
    ];
    let help = format!(
        "{use_dns}. To check a second apply, or a cluster that kOps applies itself, \
         set `aws.loadBalancerAddresses.api` to `auto` in the facts"
    );
    Some(Blame { notes, ..advise(choice, help) })
}

fn no_control_plane(suspects: &Suspects<'_>) -> Option<Blame> {
    if suspects.control_plane().any(|group| group.spec.int("maxSize") != Some(0)) {
        return None;
    }
    let text = "the control plane has no machine";
    let fields = suspects.control_plane().map(|group| (SpecField::of_group(group, "maxSize"), text.to_owned()));
    Some(advise(fields, "set the control plane's `minSize` and `maxSize` to 1"))
}

fn nobody_publishes(suspects: &Suspects<'_>) -> Option<Blame> {
    let cluster = suspects.cluster();
    if !suspects.is_about_internal_name() {
        return None;
    }
    let written = cluster.spec.written();
    if cluster.spec.flag("externalDns.disable") {
        let path =
            if written.at("externalDns.disable").is_some() { "externalDns.disable" } else { "externalDns.provider" };
        let field = suspects.cluster_field(path, "no add-on publishes the cluster's names");
        return Some(advise([field], format!("remove `{path}`, so that dns-controller runs")));
    }
    written.get("dnsZone")?;
    let field = suspects.cluster_field("dnsZone", "the cluster's names are published only in this zone");
    Some(advise([field], format!("set `dnsZone` to a zone that holds {}", cluster.name)))
}

fn zone_without_control_plane(suspects: &Suspects<'_>) -> Option<Blame> {
    let cluster = suspects.cluster();
    let served = suspects.control_plane().flat_map(|group| cluster.subnets_of(group)).map(|it| &it.zone).collect_vec();
    let subnets = suspects.provenance.balancer_subnets().into_iter();
    let idle = subnets.filter(|subnet| !served.contains(&&subnet.zone)).collect_vec();
    if idle.is_empty() || !cluster.spec.has("api.loadBalancer") {
        return None;
    }
    let text = format!("it is also in {}, where the control plane is not", names_of(idle));
    let help =
        "set `api.loadBalancer.crossZoneLoadBalancing: true`, or name only the control plane's zones in its `subnets`";
    Some(advise([suspects.cluster_field("api.loadBalancer.crossZoneLoadBalancing", &text)], help))
}

fn no_public_address(suspects: &Suspects<'_>) -> Option<Blame> {
    let mut fields = Vec::new();
    for group in &suspects.groups {
        if group.spec.boolean("associatePublicIp") == Some(false) {
            let text = "these machines start in a public subnet, and get no public address";
            fields.push((SpecField::of_group(group, "associatePublicIp"), text.to_owned()));
        }
    }
    if !fields.is_empty() {
        return Some(advise(
            fields,
            "remove `associatePublicIp`, or list subnets of `type: Private` in the group's `subnets`",
        ));
    }
    // kOps gives no public address in a private subnet, though an existing one may have no NAT gateway.
    let existing = suspects.subnets().filter(|subnet| subnet.id.is_some() && subnet.kind == SubnetKind::Private);
    let text = "machines get no public address in a private subnet, but this one's way out is an internet gateway";
    let fields = existing.map(|subnet| suspects.subnet_field(subnet, "type", text));
    Some(advise(fields, "set the subnet's `type` to `Public`, or give the `id` of one that has a NAT gateway"))
}

/// Nodes that dial the API through its load balancer must be in the access list, as any other client.
fn api_access(suspects: &Suspects<'_>) -> Option<Blame> {
    let spec = &suspects.cluster().spec;
    let own_group = suspects.provenance.balancer_security_group();
    if !suspects.finding.resources.contains(&own_group) {
        return None;
    }
    let is_internal = spec.text("api.loadBalancer.type") == Some("Internal");
    let (whose, range) = if is_internal {
        ("private addresses", spec.text("networkCIDR").unwrap_or_default())
    } else {
        ("public or NAT addresses", "0.0.0.0/0")
    };
    let access = suspects.cluster_field("kubernetesApiAccess", &format!("this does not admit the nodes' {whose}"));
    let admit = format!("add a range that holds the nodes' {whose}, such as {range}, to `kubernetesApiAccess`");
    if !suspects.is_about_internal_name() {
        return Some(advise([access], admit));
    }
    let detour =
        suspects.cluster_field("api.loadBalancer.useForInternalApi", "nodes dial the API through the load balancer");
    let help = format!(
        "remove `api.loadBalancer.useForInternalApi`, so that nodes dial the control plane directly, or {admit}"
    );
    Some(advise([access, detour], help))
}

fn baked_address_of_other_family(suspects: &Suspects<'_>) -> Option<Blame> {
    let cluster = suspects.cluster();
    let address: IpAddr = suspects.hosts().find_map(|host| host.parse().ok())?;
    if !cluster.bakes_addresses() || !suspects.address_fields().is_empty() {
        return None;
    }
    if address.is_ipv6() {
        let ipv4_only = suspects.subnets().filter(|subnet| subnet.ipv6_cidr.is_none()).collect_vec();
        let lacking = "nodes start in this subnet, which has no `ipv6CIDR`";
        let fields = ipv4_only.iter().map(|subnet| suspects.subnet_field(subnet, "ipv6CIDR", lacking));
        let having = "the load balancer gets an IPv6 address here, which kOps gives to every node";
        let balancers = suspects.provenance.balancer_subnets();
        let fields = fields.chain(balancers.iter().map(|subnet| suspects.subnet_field(subnet, "ipv6CIDR", having)));
        let help = format!(
            "give {} an `ipv6CIDR`, or remove it from {}",
            names_of(ipv4_only.iter().copied()),
            names_of(balancers.iter().copied())
        );
        return Some(advise(fields, help));
    }
    if !cluster.does(Behaviour::Ipv4ServersInIpv6Cluster) {
        return None;
    }
    let fields = [
        suspects.cluster_field("topology.dns.type", "without DNS, nodes dial the load balancer by address"),
        suspects.cluster_field("nonMasqueradeCIDR", "the cluster is IPv6-only"),
    ];
    let note = format!("kOps {} gives IPv6-only nodes the load balancer's IPv4 addresses too", cluster.release.version);
    let help =
        "set `topology.dns.type` to `Public` or `Private`, or move to a later kOps (`kops.version` in the facts)";
    Some(Blame { notes: vec![note], ..advise(fields, help) })
}

/// A subnet whose routes the spec takes out of kOps's hands, or sends elsewhere.
fn way_out(suspects: &Suspects<'_>) -> Option<Blame> {
    let mut fields = Vec::new();
    let mut help = "change the subnet's `egress`, or remove it so that kOps makes a NAT gateway";
    for subnet in suspects.subnets() {
        match subnet.egress.as_deref() {
            Some("External") if subnet.id.is_none() => {
                fields.push(suspects.subnet_field(subnet, "egress", "kOps gives this subnet no route out of the VPC"));
                help =
                    "remove `egress: External` so that kOps makes the routes, or accept this if you add them yourself";
            }
            Some(id) if id.starts_with("nat-") || id.starts_with("tgw-") => {
                fields.push(suspects.subnet_field(subnet, "egress", "this subnet's traffic leaves through here"));
            }
            _ => {}
        }
    }
    Some(advise(fields, help))
}

/// kOps grants what its own machines need, so a refusal comes from a statement that the spec adds.
fn denying_policy(suspects: &Suspects<'_>) -> Option<Blame> {
    let mut paths = suspects.groups.iter().map(|group| Provenance::additional_policy_field(group));
    let path = paths.find(|path| suspects.cluster().spec.text(path).is_some_and(|policy| policy.contains("Deny")))?;
    let field = suspects.cluster_field(&path, "a Deny here outweighs what kOps allows");
    Some(advise([field], format!("take the call out of the Deny in `{path}`")))
}

/// The checker's help is about the facts, and stays.
fn existing_resource(suspects: &Suspects<'_>) -> Option<Blame> {
    let cluster = suspects.cluster();
    let groups = cluster.groups.iter().collect_vec();
    let fields = suspects.finding.resources.iter().flat_map(|id| SpecField::mentioning(id, cluster, &groups));
    let fields = fields.map(|field| (field, "this exists already, so only the facts can describe it".to_owned()));
    Some(Blame { fields: fields.collect(), ..Blame::default() })
}

/// A proxy, a mirror, a registry or any other address that the spec gives.
fn written_address(suspects: &Suspects<'_>) -> Option<Blame> {
    let fields = suspects.address_fields();
    let name = fields.first()?.name();
    let help = match suspects.finding.cause {
        Cause::Unknown => format!("{}\nthe address is in `{name}`", suspects.finding.help),
        Cause::NoRoute => {
            format!("correct `{name}`, or add a route to it in the `additionalRoutes` of a private subnet")
        }
        Cause::AddressFamily => format!("give `{name}` an address of a family that these machines have"),
        _ => format!("correct `{name}`, or else {}", suspects.finding.help),
    };
    Some(advise(fields.into_iter().map(|field| (field, "the address comes from here".to_owned())), help))
}

fn karpenter(suspects: &Suspects<'_>) -> Option<Blame> {
    let groups = suspects.groups.iter().filter(|group| group.karpenter);
    let fields =
        groups.map(|group| (SpecField::of_group(group, "manager"), "Karpenter starts these machines".to_owned()));
    Some(Blame { fields: fields.collect(), ..Blame::default() })
}
