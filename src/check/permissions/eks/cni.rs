//! The VPC CNI gives pods their addresses, and no node is Ready until it has. It calls EC2 with a role of its own, or
//! else with the node's.

use super::Belongings;
use crate::check::permissions::calls::Applicant;
use crate::check::permissions::credentials::trust;
use crate::check::permissions::read::{ROLE, given};
use crate::check::permissions::ruling::{CallOutcome, Ruling};
use crate::check::{ApiCall, CallSubject};
use crate::terraform::{Dependencies, Kind, Resource, Value};

const SERVICE_ACCOUNT: &str = "aws-node";
const ROLE_ANNOTATION: &str = "eks.amazonaws.com/role-arn";
const PURPOSE: &str = "the VPC CNI";

/// The starts of the resource types that can change the CNI inside the cluster.
const KUBERNETES_PROVIDERS: [&str; 3] = ["kubernetes_", "kubectl_", "helm_"];

pub struct CniSetup<'a> {
    own_role: Option<OwnRole<'a>>,
    /// A resource that may give it a role in a way that is not read.
    perhaps_by: Option<&'a Resource>,
}

struct OwnRole<'a> {
    arn: &'a Value,
    given_by: &'a Resource,
    waits_for: Dependencies<'a>,
    is_by_pod_identity: bool,
}

impl<'a> CniSetup<'a> {
    pub fn of(belongings: &Belongings<'_, 'a>) -> Self {
        let configuration = belongings.inventory.configuration;
        let is = |resource: &Resource, name, wanted| {
            resource.get(name).is_some_and(|it| it.as_str().is_none_or(|it| it == wanted))
        };
        let mut add_ons = belongings.of_kind("aws_eks_addon");
        add_ons.retain(|add_on| is(add_on, "addon_name", "vpc-cni"));
        let mut associations = belongings.of_kind("aws_eks_pod_identity_association");
        associations.retain(|association| is(association, "service_account", SERVICE_ACCOUNT));
        let in_cluster = configuration.resources.iter().filter(|resource| {
            KUBERNETES_PROVIDERS.iter().any(|start| resource.address.kind().starts_with(start))
                && belongings.receives(resource) != Some(false)
        });
        let in_cluster: Vec<&Resource> =
            in_cluster.filter(|it| mentions(&it.body, &[SERVICE_ACCOUNT, "aws-vpc-cni"])).collect();

        let own = |given_by: &'a Resource, arn: Option<&'a Value>, is_by_pod_identity| {
            let waits_for = || configuration.dependencies.of(&given_by.address);
            arn.map(|arn| OwnRole { arn, given_by, waits_for: waits_for(), is_by_pod_identity })
        };
        let by_add_on = add_ons.iter().find_map(|add_on| {
            let associated = add_on.items_of("pod_identity_association").first().and_then(|it| it.get("role_arn"));
            own(add_on, given(&add_on.body, "service_account_role_arn"), false)
                .or_else(|| own(add_on, associated, true))
        });
        let own_role = by_add_on
            .or_else(|| associations.iter().find_map(|it| own(it, it.get("role_arn"), true)))
            .or_else(|| in_cluster.iter().find_map(|it| own(it, annotated_role(it), false)));

        // A role that trusts the service account was made for it, though the annotation is applied elsewhere.
        let trusts_it =
            |role: &&Resource| role.get("assume_role_policy").is_some_and(|it| mentions(it, &[":aws-node"]));
        let is_configured =
            |add_on: &&Resource| add_on.get("configuration_values").is_some_and(|it| mentions(it, &[ROLE_ANNOTATION]));
        let perhaps_by = in_cluster.first().copied();
        let perhaps_by = perhaps_by.or_else(|| add_ons.iter().copied().find(is_configured));
        let perhaps_by = perhaps_by.or_else(|| belongings.inventory.all(ROLE).iter().copied().find(trusts_it));
        Self { own_role, perhaps_by }
    }

    pub fn rulings(&self, node: &Applicant<'_, 'a>, cluster: &'a Resource) -> Vec<Ruling> {
        let Some(calls) = calls_in(cluster) else {
            return vec![Ruling::of(
                PURPOSE,
                CallOutcome::Unchecked("the cluster's IP family is not known".to_owned()),
            )];
        };
        let Some(own) = &self.own_role else { return self.with_node_role(node, cluster, &calls) };
        if own.comes_too_late(node, cluster) {
            let mut rulings: Vec<Ruling> = calls.iter().flat_map(|call| node.rulings(call)).collect();
            for ruling in &mut rulings {
                own.explain_lateness(ruling);
            }
            if rulings.iter().any(|ruling| ruling.outcome.is_refusal()) {
                return rulings;
            }
        }
        own.rulings(node, &calls)
    }

    fn with_node_role(&self, node: &Applicant<'_, 'a>, cluster: &'a Resource, calls: &[ApiCall]) -> Vec<Ruling> {
        let mut rulings: Vec<Ruling> = calls.iter().flat_map(|call| node.rulings(call)).collect();
        for ruling in rulings.iter_mut().filter(|ruling| ruling.outcome.is_refusal()) {
            let by_code = || node.permissions.handovers().code_given(cluster, &node.permissions.inventory);
            if let Some(other) = self.perhaps_by.map(|resource| resource.address.as_str()).or_else(by_code) {
                ruling.outcome = CallOutcome::Unchecked(format!("{other} may replace {PURPOSE}, or give it a role"));
            }
        }
        rulings
    }
}

impl<'a> OwnRole<'a> {
    /// Terraform waits for a managed group to be Ready, and until then the CNI that EKS installs has only the node's role.
    fn comes_too_late(&self, node: &Applicant<'_, 'a>, cluster: &Resource) -> bool {
        let Some(group) = node.machine.resource.filter(|it| it.address.kind() == "aws_eks_node_group") else {
            return false;
        };
        let size = group.items_of("scaling_config").first().and_then(|config| config.get("desired_size"));
        let has_nodes = size.and_then(Value::as_i64).is_some_and(|size| size > 0);
        let has_default_cni = cluster.get("bootstrap_self_managed_addons").is_none_or(|it| it.as_bool() == Some(true));
        has_nodes && has_default_cni && !self.given_by.is_applied() && self.waits_for.on(&group.address).is_some()
    }

    fn explain_lateness(&self, ruling: &mut Ruling) {
        if let CallOutcome::Lacking(obstacle, _) = &mut ruling.outcome {
            let lateness =
                format!("; {} gives {PURPOSE} its own role only once the nodes are Ready", self.given_by.address);
            obstacle.reason += &lateness;
            if let Some(plural) = &mut obstacle.plural {
                plural.sentence += &lateness;
            }
        }
    }

    fn rulings(&self, node: &Applicant<'_, 'a>, calls: &[ApiCall]) -> Vec<Ruling> {
        let credentials = format!("AWS credentials for {PURPOSE}");
        let mut rulings = Vec::new();
        if self.is_by_pod_identity {
            // The agent on the node fetches the credentials.
            let call = ApiCall::new("eks-auth:AssumeRoleForPodIdentity", CallSubject::EksCluster, PURPOSE);
            rulings.extend(node.rulings(&call));
        }
        let Some(role) = node.permissions.inventory.find(ROLE, self.arn) else {
            rulings.push(Ruling::of(
                credentials,
                CallOutcome::Unchecked(format!("the role of {PURPOSE} is not in the files")),
            ));
            return rulings;
        };
        if self.is_by_pod_identity {
            rulings.push(Ruling::of(credentials, trust(node.permissions, role, "pods.eks.amazonaws.com")));
        }
        let plugin = Applicant { role: Some(role), ..*node };
        rulings.extend(calls.iter().flat_map(|call| plugin.rulings(call)));
        rulings
    }
}

/// The least that it calls. `None` if the cluster's IP family is not known.
fn calls_in(cluster: &Resource) -> Option<[ApiCall; 2]> {
    let family = cluster.items_of("kubernetes_network_config").first().and_then(|config| given(config, "ip_family"));
    let assign = match family.map_or(Some("ipv4"), Value::as_str)? {
        "ipv6" => "ec2:AssignIpv6Addresses",
        _ => "ec2:AssignPrivateIpAddresses",
    };
    Some([
        ApiCall::new("ec2:DescribeNetworkInterfaces", CallSubject::Nothing, PURPOSE),
        ApiCall::new(assign, CallSubject::NetworkInterface, PURPOSE),
    ])
}

/// The role that a `kubernetes_annotations` or a `kubernetes_service_account` gives to the CNI's service account.
fn annotated_role(resource: &Resource) -> Option<&Value> {
    let metadata = resource.items_of("metadata").first()?;
    if metadata.get("name")?.as_str() != Some(SERVICE_ACCOUNT) {
        return None;
    }
    resource.get("annotations").or(metadata.get("annotations"))?.get(ROLE_ANNOTATION)
}

fn mentions(value: &Value, words: &[&str]) -> bool {
    match value.kind() {
        Kind::List(_) => value.items().iter().any(|item| mentions(item, words)),
        Kind::Object(_) => value.entries().iter().any(|entry| mentions(&entry.value, words)),
        Kind::String(_) => {
            let script = value.script();
            words.iter().any(|word| script.text().contains(word))
        }
        _ => false,
    }
}
