//! Which role a machine signs its calls with, and whether that role lets it.

use super::iam::{Asker, IamDecision, IamDenial, Question, decide_alone};
use super::read::{Inventory, PROFILE, ROLE, given};
use super::ruling::CallOutcome;
use super::{Permissions, explain};
use crate::check::{Cause, Machine, Obstacle, Signer};
use crate::terraform::{Resource, Value};

pub enum Credentials<'a> {
    Role(&'a Resource),
    /// Why the role is not known.
    Unseen(&'static str),
    /// It surely has none.
    Absent(Obstacle),
}

const OUTSIDE_ROLE: &str = "its role is not in the files";

impl<'a> Credentials<'a> {
    pub fn of(machine: &Machine<'a>, signer: &Signer, inventory: &Inventory<'a>) -> Self {
        if let Signer::Task { role, definition } = signer {
            let reason = "the task definition has no `execution_role_arn`";
            let help = "give it a role that trusts ecs-tasks.amazonaws.com";
            let absent = || Self::Absent(Obstacle::new(Cause::Permission, reason, help).at(definition.clone()));
            return role.as_ref().map_or_else(absent, |role| Self::of_role(Some(role), inventory));
        }
        if let Signer::EksNode(node) = signer
            && let Some(spec) = node.class.as_ref().and_then(|class| class.get("spec"))
        {
            return match given(spec, "instanceProfile") {
                Some(profile) => Self::of_profile(profile, inventory),
                None => Self::of_role(given(spec, "role"), inventory),
            };
        }
        let Some(resource) = machine.resource else { return Self::Unseen(OUTSIDE_ROLE) };
        match resource.address.kind() {
            "aws_eks_node_group" | "aws_eks_fargate_profile" | "aws_eks_cluster" => {
                Self::of_role(managed_node_role(resource), inventory)
            }
            _ => Self::of_instance(machine, resource, inventory),
        }
    }

    pub fn role(&self) -> Option<&'a Resource> {
        match self {
            Self::Role(role) => Some(role),
            Self::Unseen(_) | Self::Absent(_) => None,
        }
    }

    pub fn outcome(&self, permissions: &Permissions<'a>, machine: &Machine<'_>, signer: &Signer) -> CallOutcome {
        let is_fargate_profile = machine.resource.is_some_and(|it| it.address.kind() == "aws_eks_fargate_profile");
        let service = match signer {
            Signer::Task { .. } => "ecs-tasks.amazonaws.com",
            _ if is_fargate_profile => "eks-fargate-pods.amazonaws.com",
            _ => "ec2.amazonaws.com",
        };
        match self {
            Self::Role(role) => trust(permissions, role, service),
            Self::Unseen(why) => CallOutcome::Unchecked((*why).to_owned()),
            Self::Absent(obstacle) => CallOutcome::Stopped(obstacle.clone()),
        }
    }

    fn of_role(role: Option<&Value>, inventory: &Inventory<'a>) -> Self {
        role.and_then(|role| inventory.find(ROLE, role)).map_or(Self::Unseen(OUTSIDE_ROLE), Self::Role)
    }

    fn of_profile(profile: &Value, inventory: &Inventory<'a>) -> Self {
        let Some(profile) = inventory.find(PROFILE, profile) else {
            let unseen = Self::Unseen("its instance profile is not in the files");
            return role_in_its_place(profile, inventory).map_or(unseen, Self::Absent);
        };
        // Old providers took a list of one.
        match given(&profile.body, "role").or(profile.items_of("roles").first()) {
            Some(role) => Self::of_role(Some(role), inventory),
            None => {
                let obstacle =
                    Obstacle::new(Cause::Permission, format!("{} has no role", profile.address), "set its `role`");
                Self::Absent(obstacle.by(profile.address.as_str()).at(profile.span.first_line()))
            }
        }
    }

    fn of_instance(machine: &Machine<'a>, resource: &'a Resource, inventory: &Inventory<'a>) -> Self {
        if let Some(profile) = profile_in(resource) {
            return Self::of_profile(profile, inventory);
        }
        let Ok(template) = machine.template else { return Self::Unseen("its launch template is not in the files") };
        if let Some(profile) = template.and_then(profile_in) {
            return Self::of_profile(profile, inventory);
        }
        let owner = template.unwrap_or(resource);
        if owner.ignored_arguments.iter().any(|name| name == "iam_instance_profile") {
            return Self::Unseen("its instance profile is set outside the files");
        }
        let reason =
            format!("{} has no `iam_instance_profile`, and the boot sets up no other credentials", owner.address);
        let help = "give it an instance profile whose role allows the call";
        let obstacle = Obstacle::new(Cause::Permission, reason, help)
            .rooted_in(format!("no profile in {}", owner.address.block()));
        Self::Absent(obstacle.by(owner.address.as_str()).at(owner.span.first_line()))
    }
}

/// AWS's console makes a profile of each role's name, but Terraform does not.
fn role_in_its_place(profile: &Value, inventory: &Inventory<'_>) -> Option<Obstacle> {
    let role = &inventory.find(ROLE, profile)?.address;
    let (name, profiles) = (inventory.spell(profile), inventory.all(PROFILE));
    let has_role = |other: &&Resource| {
        other.get("role").and_then(|own| inventory.find(ROLE, own)).is_some_and(|own| own.address == *role)
    };
    // A role that has no profile in the files may have been imported, and have the console's.
    if !profiles.iter().any(has_role) || profiles.iter().any(|other| inventory.may_name(&name, other)) {
        return None;
    }
    let reason = format!("{role} is a role, and its instance profile has another name");
    let obstacle = Obstacle::new(Cause::Permission, reason, "give the name of the `aws_iam_instance_profile`");
    Some(obstacle.by(role.as_str()).at(profile.span().first_line()))
}

/// The role of a node group, of a Fargate profile, or of a cluster's Auto Mode nodes.
pub fn managed_node_role(resource: &Resource) -> Option<&Value> {
    let block = resource.items_of("compute_config").first().unwrap_or(&resource.body);
    given(block, "node_role_arn").or_else(|| given(block, "pod_execution_role_arn"))
}

/// An instance names its profile, and a launch template has a block that does.
fn profile_in(resource: &Resource) -> Option<&Value> {
    let value = given(&resource.body, "iam_instance_profile")?;
    if resource.address.kind() != "aws_launch_template" {
        return Some(value);
    }
    value.items().iter().find_map(|block| given(block, "arn").or_else(|| given(block, "name")))
}

/// Whether `service` may assume the role.
pub fn trust<'a>(permissions: &Permissions<'a>, role: &'a Resource, service: &'static str) -> CallOutcome {
    let Some(policy) = permissions.attachments.trust_of(role) else {
        return CallOutcome::Unchecked(format!("the trust policy of {} is not known", role.address));
    };
    let asker = Asker::Service(service);
    let question = Question { asker: &asker, action: "sts:AssumeRole", resource: None, request: &[] };
    let obstacle = match decide_alone(&question, std::slice::from_ref(policy)) {
        IamDecision::Allowed(citation) => return explain::allowed(&citation, &format!("trusts {service}")),
        IamDecision::Undecided(policy) => return CallOutcome::Unchecked(policy.doubt()),
        IamDecision::Denied(IamDenial::ByStatement(citation)) => explain::denied(&citation, &question, service),
        IamDecision::Denied(IamDenial::NoAllow(_)) => explain::untrusted(policy, service),
    };
    CallOutcome::Stopped(obstacle)
}
