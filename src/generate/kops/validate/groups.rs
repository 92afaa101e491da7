//! Instance groups, alone and against the cluster's subnets and etcd members.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::{
    SHARED, ValidationRule, apply, check_name, is_not_arn, known_names, lacks_prefix, refuse_repeats, runs_nothing,
};
use crate::generate::kops::boot::MIME_BOUNDARY;
use crate::generate::kops::complete::warm_pool;
use crate::generate::kops::fields::{Fields, FieldsPart};
use crate::generate::kops::model::{GroupRole, SubnetKind, is_ipv6_only};
use crate::generate::kops::problems::Problems;
use crate::generate::kops::scalar::duration_seconds;
use crate::generate::kops::spec::{Document, Documents};

const RULES: &[ValidationRule] = &[
    ValidationRule {
        field: "role",
        broken: |group| is_control_plane(group) && !group.has("subnets"),
        message: "a control-plane group must name its subnet",
        help: "add `subnets`",
    },
    ValidationRule {
        field: "maxSize",
        broken: |group| is_control_plane(group) && group.int("maxSize") > Some(1),
        message: "a control-plane group holds one machine",
        help: "set `minSize` and `maxSize` to 1, and add more groups",
    },
    ValidationRule {
        field: "minSize",
        broken: |group| group.int("minSize").is_some_and(|size| size < 0),
        message: "`minSize` is negative",
        help: "use 0 or more",
    },
    ValidationRule {
        field: "maxSize",
        broken: |group| group.int("maxSize").is_some_and(|max| max < group.int("minSize").unwrap_or(0)),
        message: "`maxSize` is below `minSize`",
        help: "set both; each is 2 if left out, or 1 for the control plane and bastions",
    },
    ValidationRule {
        field: "manager",
        broken: |group| group.text("manager") == Some("Karpenter") && group.text("role") != Some("Node"),
        message: "Karpenter manages only groups of `role: Node`",
        help: "remove `manager`",
    },
    ValidationRule {
        field: "containerd.gvisor.enabled",
        broken: |group| group.flag("containerd.gvisor.enabled") && group.text("role") != Some("Node"),
        message: "gVisor runs only on groups of `role: Node`",
        help: "remove it",
    },
    ValidationRule {
        field: "tenancy",
        broken: |group| {
            group.text("tenancy") != Some("default")
                && !lacks_prefix(group, "machineType", &["t2."])
                && group.has("machineType")
        },
        message: "T2 instances have only the default tenancy",
        help: "use another `machineType`, such as `t3.medium`",
    },
    ValidationRule {
        field: "hooks.*",
        broken: |hook| hook.flag("disabled") && runs_nothing(hook),
        message: "a group cannot turn a unit off: kOps takes this for a hook with nothing to run",
        help: "move the hook to the cluster, and narrow it with `roles`",
    },
    ValidationRule {
        field: "taints.*",
        broken: |taint| taint.text("").is_some_and(|text| [':', '='].iter().any(|&c| text.matches(c).count() > 1)),
        message: "this is not a taint",
        help: "write it like `dedicated=batch:NoSchedule`",
    },
    ValidationRule {
        field: "maxInstanceLifetime",
        broken: |group| {
            group.text("maxInstanceLifetime").and_then(duration_seconds).is_some_and(|s| s != 0 && s < 86_400)
        },
        message: "AWS replaces instances no more than once a day",
        help: "use `24h` or more, or `0`",
    },
    ValidationRule {
        field: "instanceMetadata.httpPutResponseHopLimit",
        broken: |group| is_beyond(group, "instanceMetadata.httpPutResponseHopLimit", 1..=64),
        message: "the hop limit is out of range",
        help: "use 1 to 64",
    },
    ValidationRule {
        field: "mixedInstancesPolicy.onDemandAboveBase",
        broken: |group| is_beyond(group, "mixedInstancesPolicy.onDemandAboveBase", 0..=100),
        message: "`onDemandAboveBase` is a percentage",
        help: "use 0 to 100",
    },
    ValidationRule {
        field: "mixedInstancesPolicy.onDemandBase",
        broken: |group| {
            is_beyond(group, "mixedInstancesPolicy.onDemandBase", 0..=group.int("maxSize").unwrap_or(i64::MAX))
        },
        message: "`onDemandBase` is out of range",
        help: "use 0 to the group's `maxSize`",
    },
    ValidationRule {
        field: "additionalSecurityGroups.*",
        broken: |id| lacks_prefix(id, "", &["sg-"]),
        message: "this is not a security group's ID",
        help: "write it like `sg-0123456789abcdef0`",
    },
    ValidationRule {
        field: "iam.profile",
        broken: |group| is_not_arn(group.text("iam.profile"), "instance-profile/"),
        message: "this is not an instance profile's ARN",
        help: "write it like `arn:aws:iam::123456789012:instance-profile/NAME`",
    },
    ValidationRule {
        field: "volumes",
        broken: |group| !group.items("volumes").map(|volume| volume.text("device").map(str::to_owned)).all_unique(),
        message: "two volumes share a device",
        help: "give each its own `device`",
    },
    ValidationRule {
        field: "externalLoadBalancers.*",
        broken: |balancer| balancer.has("loadBalancerName") == balancer.has("targetGroupArn"),
        message: "an external load balancer is named in exactly one way",
        help: "give it either `loadBalancerName` or `targetGroupArn`",
    },
    ValidationRule {
        field: "additionalUserData.*.name",
        broken: |part| {
            part.text("name").is_some_and(|name| name.contains(|c: char| c.is_control() || "\"\\".contains(c)))
        },
        message: "this name would break its MIME header",
        help: "use a file name without quotes, backslashes or line breaks",
    },
    ValidationRule {
        field: "additionalUserData.*.content",
        broken: |part| {
            let lines = part.text("content").unwrap_or_default().lines();
            lines.filter_map(|line| line.strip_prefix("--")).any(|rest| rest.starts_with(MIME_BOUNDARY))
        },
        message: "a line of this content would end its MIME part",
        help: "write each part as an item of its own, without `--MIMEBOUNDARY` lines",
    },
];

type Subnets<'a> = BTreeMap<&'a str, &'a FieldsPart<'a>>;

pub fn validate(Documents { cluster, groups, .. }: &Documents, problems: &mut Problems) {
    let subnets: Vec<_> = cluster.spec.items("subnets").collect();
    let subnets: Subnets = subnets.iter().filter_map(|subnet| Some((subnet.text("name")?, subnet))).collect();
    refuse_repeats("groups", groups.iter().map(|group| (group.name.as_str(), group.span.clone())), problems);
    warn_of_unmatched_roles(&cluster.spec, problems);
    for group in groups {
        check_name(&group.name, &group.span, problems);
        apply(RULES, &group.spec.part(""), problems);
        apply(SHARED, &group.spec.part(""), problems);
        check_subnets(&group.spec, &subnets, is_ipv6_only(&cluster.spec), problems);
        check_role(&group.spec, &cluster.spec, problems);
        warn_of_surprises(group, &cluster.name, problems);
    }
    check_etcd_members(&cluster.spec, groups, problems);
    let control_plane = groups.iter().filter(|group| is_control_plane(&group.spec.part(""))).count();
    if control_plane == groups.len() {
        let help = "add InstanceGroup documents, at least one of `role: Master` and one of `role: Node`; if they are in \
            other files, check the folder that holds them all";
        problems.error(&cluster.span, "this cluster has no nodes", help);
    }
}

fn is_control_plane(group: &FieldsPart) -> bool {
    matches!(group.text("role"), Some("Master" | "ControlPlane"))
}

fn is_beyond(group: &FieldsPart, path: &str, range: std::ops::RangeInclusive<i64>) -> bool {
    group.int(path).is_some_and(|number| !range.contains(&number))
}

fn check_subnets(group: &Fields, subnets: &Subnets, ipv6_only: bool, problems: &mut Problems) {
    if group.has("subnets") && group.items("subnets").next().is_none() {
        problems.error(&group.span("role"), "no subnet suits this group", "name its `subnets`");
    }
    let needs_ipv6 = ipv6_only && group.text("role") != Some("Bastion");
    for item in group.items("subnets") {
        let Some(name) = item.text("") else { continue };
        match subnets.get(name) {
            None => {
                let help = known_names(name, subnets.keys().copied());
                problems.error(&item.span(""), format!("there is no subnet `{name}`"), help);
            }
            Some(subnet) if needs_ipv6 && !subnet.has("ipv6CIDR") && !subnet.has("id") => {
                let message = format!("an IPv6 cluster's machines start in `{name}`, which has no IPv6 range");
                problems.error(&subnet.span("name"), message, "give it an `ipv6CIDR`, such as `/64#1`");
            }
            Some(_) => {}
        }
    }
    let used = group.texts("subnets").into_iter().filter_map(|name| subnets.get(name));
    if !used.filter_map(|subnet| subnet.view::<SubnetKind>("type").ok()).all_equal() {
        problems.error(
            &group.span("subnets"),
            "this group's subnets are of different types",
            "use subnets of one `type`",
        );
    }
}

fn check_role(group: &Fields, cluster: &Fields, problems: &mut Problems) {
    let Ok(role) = group.view::<GroupRole>("role") else { return };
    if role == GroupRole::ApiServer && cluster.text("topology.dns.type") == Some("None") {
        let help = "remove this group, or set `topology.dns.type` to `Public` or `Private`";
        problems.error(&group.span("role"), "API-server-only machines find etcd through DNS, and there is none", help);
    }
    if warm_pool(group, role, cluster).is_some() {
        let help = "set `warmPool: {maxSize: 0}` on this group";
        if matches!(role, GroupRole::ControlPlane | GroupRole::Bastion) {
            problems.error(&group.span("warmPool"), "only nodes and API servers can have a warm pool", help);
        } else if group.has("maxPrice") {
            problems.error(&group.span("maxPrice"), "spot instances cannot wait in a warm pool", help);
        }
    }
}

/// Each etcd member runs on a control-plane group, and each of those runs a member of every etcd cluster.
fn check_etcd_members(cluster: &Fields, groups: &[Document], problems: &mut Problems) {
    // A group whose role is misspelt has been reported, and gets the benefit of the doubt.
    let is_worker =
        |group: &&Document| group.spec.view("role").is_ok_and(|role: GroupRole| role != GroupRole::ControlPlane);
    let hosts: BTreeMap<_, _> =
        groups.iter().filter(|g| !is_worker(g)).map(|group| (group.name.as_str(), group)).collect();
    for etcd in cluster.items("etcdClusters") {
        let members: Vec<_> = etcd.items("etcdMembers").collect();
        let placed: HashSet<_> = members.iter().filter_map(|member| member.text("instanceGroup")).collect();
        for member in &members {
            if let Some(name) = member.text("instanceGroup").filter(|name| !hosts.contains_key(name)) {
                let message = format!("there is no control-plane group `{name}`");
                problems.error(&member.span("instanceGroup"), message, known_names(name, hosts.keys().copied()));
            }
        }
        if placed.is_empty() || placed.iter().any(|name| !hosts.contains_key(name)) {
            continue;
        }
        for (name, group) in &hosts {
            if !placed.contains(name) && is_control_plane(&group.spec.part("")) {
                let message =
                    format!("etcd cluster `{}` has no member on `{name}`", etcd.text("name").unwrap_or_default());
                problems.error(&group.span, message, "add one to its `etcdMembers`");
            }
        }
    }
}

/// What kOps accepts, and then does otherwise than it reads.
fn warn_of_surprises(group: &Document, cluster_name: &str, problems: &mut Problems) {
    let owner = group.metadata.get("labels").and_then(|labels| labels.get("kops.k8s.io/cluster")?.as_str());
    if let Some(owner) = owner.filter(|owner| *owner != cluster_name && !cluster_name.is_empty()) {
        let message = format!("kOps would add this group to `{owner}`; here it joins `{cluster_name}`");
        problems.warn(&group.metadata.span("labels"), message, "correct its `kops.k8s.io/cluster` label");
    }
    for hook in group.spec.items("hooks").filter(|hook| hook.has("disabled") && !runs_nothing(hook)) {
        let message = "on a group's hook, kOps reads `disabled` as `enabled`";
        problems.warn(&hook.span("disabled"), message, "remove it, or move the hook to the cluster");
    }
    warn_of_unmatched_roles(&group.spec, problems);
}

fn warn_of_unmatched_roles(spec: &Fields, problems: &mut Problems) {
    for asset in spec.items("fileAssets") {
        let roles = asset.texts("roles");
        if roles.contains(&"Master") && !roles.contains(&"ControlPlane") {
            let message = "in a file asset, `Master` matches no machine";
            problems.warn(&asset.span("roles").narrow("Master"), message, "write `ControlPlane`");
        }
    }
}
