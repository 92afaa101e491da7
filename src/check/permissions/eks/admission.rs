//! Whether a cluster admits a node's role: by itself, by an access entry, or by aws-auth.

use std::collections::HashMap;

use super::Belongings;
use super::aws_auth::AwsAuth;
use crate::check::permissions::calls::Applicant;
use crate::check::permissions::credentials::managed_node_role;
use crate::check::permissions::iam::OpenName;
use crate::check::permissions::read::{Inventory, ROLE, Referent, given};
use crate::check::permissions::ruling::{CallOutcome, Ruling};
use crate::check::{Cause, Obstacle, Requirement, Trace};
use crate::logic::{Undecided, any};
use crate::terraform::{Address, Resource};

/// Whom a cluster admits.
pub struct Roster<'a> {
    /// `None` if it is not known.
    mode: Option<AuthenticationMode>,
    /// The node groups, Fargate profiles and Auto Mode settings, whose roles EKS admits by itself.
    managed: RoleUsers<'a>,
    node_entries: RoleUsers<'a>,
    standard_entries: RoleUsers<'a>,
    aws_auth: Vec<AwsAuth<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum AuthenticationMode {
    Api,
    Both,
    ConfigMap,
}

/// Resources that each name a role.
#[derive(Default)]
struct RoleUsers<'a> {
    by_role: HashMap<&'a Address, Vec<&'a Resource>>,
    /// Those whose role is not known to be one in the files.
    others: Vec<(OpenName, &'a Resource)>,
}

impl<'a> RoleUsers<'a> {
    fn add(&mut self, user: &'a Resource, role: Referent<'a>) {
        match role {
            Referent::To(role) => self.by_role.entry(&role.address).or_default().push(user),
            Referent::Named(name) => self.others.push((name, user)),
        }
    }

    fn of(&self, role: &Resource) -> &[&'a Resource] {
        self.by_role.get(&role.address).map_or(&[], Vec::as_slice)
    }

    fn perhaps_of(&self, role: &Resource, inventory: &Inventory<'a>) -> Option<&'a Resource> {
        self.others.iter().find(|(name, _)| inventory.may_name(name, role)).map(|(_, user)| *user)
    }
}

impl<'a> Roster<'a> {
    pub fn of(belongings: &Belongings<'_, 'a>) -> Self {
        let (cluster, inventory) = (belongings.cluster, belongings.inventory);
        let mut roster = Self {
            mode: mode_of(cluster),
            managed: RoleUsers::default(),
            node_entries: RoleUsers::default(),
            standard_entries: RoleUsers::default(),
            aws_auth: AwsAuth::all(belongings),
        };
        let compute =
            [belongings.of_kind("aws_eks_node_group"), belongings.of_kind("aws_eks_fargate_profile"), vec![cluster]];
        for resource in compute.concat() {
            if let Some(role) = managed_node_role(resource) {
                roster.managed.add(resource, inventory.link(ROLE, role));
            }
        }
        for entry in belongings.of_kind("aws_eks_access_entry") {
            let Some(role) = entry.get("principal_arn") else { continue };
            let is_standard = given(&entry.body, "type").is_none_or(|kind| kind.as_str() == Some("STANDARD"));
            let entries = if is_standard { &mut roster.standard_entries } else { &mut roster.node_entries };
            entries.add(entry, inventory.link(ROLE, role));
        }
        roster
    }

    pub fn ruling(&self, applicant: &Applicant<'_, 'a>, role: &'a Resource, cluster: &'a Resource) -> Ruling {
        let wanted = format!("admission to {}", cluster.address);
        let case = AdmissionCase { roster: self, applicant, role, cluster };
        if let Some(entry) = self.node_entries.of(role).first() {
            return Ruling::of(wanted, case.by_entry(entry));
        }
        match self.managed.of(role) {
            [] => Ruling::of(wanted, case.of_unmanaged_role()),
            users => case.of_managed_role(users, wanted),
        }
    }
}

fn mode_of(cluster: &Resource) -> Option<AuthenticationMode> {
    let Some(config) = cluster.items_of("access_config").first() else { return Some(AuthenticationMode::ConfigMap) };
    let Some(mode) = given(config, "authentication_mode") else { return Some(AuthenticationMode::ConfigMap) };
    if config.may_exist().is_some() {
        return None;
    }
    match mode.as_str()? {
        "API" => Some(AuthenticationMode::Api),
        "API_AND_CONFIG_MAP" => Some(AuthenticationMode::Both),
        "CONFIG_MAP" => Some(AuthenticationMode::ConfigMap),
        _ => None,
    }
}

fn admitted(by: &Resource, text: String) -> CallOutcome {
    let mut trace = Trace::default();
    trace.hop_through(by.address.as_str(), text);
    CallOutcome::Allowed(trace)
}

/// One role before one cluster.
struct AdmissionCase<'c, 'a> {
    roster: &'c Roster<'a>,
    applicant: &'c Applicant<'c, 'a>,
    role: &'a Resource,
    cluster: &'a Resource,
}

impl<'a> AdmissionCase<'_, 'a> {
    fn inventory(&self) -> &Inventory<'a> {
        &self.applicant.permissions.inventory
    }

    /// A node presents its role's ARN without the path.
    fn presented_arn(&self) -> OpenName {
        OpenName::arn("iam", OpenName::default()).then("role/").then(self.inventory().name(self.role))
    }

    fn by_entry(&self, entry: &Resource) -> CallOutcome {
        let cluster = self.cluster;
        let is_left_open =
            entry.may_exist.is_some() || cluster.ignored_arguments.iter().any(|it| it == "access_config");
        if self.roster.mode != Some(AuthenticationMode::ConfigMap) || is_left_open {
            return admitted(entry, format!("{} admits {}", entry.address, self.role.address));
        }
        if let Some(code) = self.applicant.permissions.handovers().code_with("update-cluster-config") {
            return CallOutcome::Unchecked(format!("{code} may let {} take access entries", cluster.address));
        }
        let reason = format!("EKS refuses {}, as the mode of {} is CONFIG_MAP", entry.address, cluster.address);
        let help = "set `access_config { authentication_mode = \"API_AND_CONFIG_MAP\" }` on the cluster";
        let obstacle = Obstacle::new(Cause::Permission, reason, help);
        CallOutcome::Stopped(obstacle.by(entry.address.as_str()).at(entry.span.first_line()))
    }

    /// EKS admits the role as it makes `users`. Without access entries it does so in aws-auth, which may be overwritten.
    fn of_managed_role(&self, users: &[&'a Resource], wanted: String) -> Ruling {
        let dependencies = &self.inventory().configuration.dependencies;
        let arn = self.presented_arn();
        let by_eks = |user: &Resource| admitted(user, format!("EKS admits the role of {}", user.address));
        let keeps_role = any(self.roster.aws_auth.iter().map(|writer| writer.admits(&arn))) != Ok(false);
        let is_dropped = self.roster.mode == Some(AuthenticationMode::ConfigMap) && !keeps_role;
        let writer = if is_dropped { self.roster.aws_auth.first() } else { None };
        let Some(writer) = writer else {
            return Ruling::of(wanted, by_eks(users[0]));
        };
        let is_made_later = |user: &&&Resource| dependencies.of(&user.address).on(&writer.resource.address).is_some();
        if let Some(user) = users.iter().find(is_made_later) {
            return Ruling::of(wanted, by_eks(user));
        }
        let is_certain = users.iter().all(|user| writer.is_written_after(&user.address));
        let when = if is_certain { "after EKS has added it" } else { "and may do so after EKS has added it" };
        let obstacle = self.left_out(writer, &format!("overwrites aws-auth without {}, {when}", self.role.address));
        let mut ruling = Ruling::of(wanted, CallOutcome::Stopped(obstacle));
        if !is_certain {
            ruling.requirement = Requirement::Optional;
        }
        ruling
    }

    fn of_unmanaged_role(&self) -> CallOutcome {
        let (roster, role, inventory) = (self.roster, &self.role.address, self.inventory());
        let arn = self.presented_arn();
        let writers = if roster.mode == Some(AuthenticationMode::Api) { &[][..] } else { &roster.aws_auth };
        if let Some(writer) = writers.iter().find(|writer| writer.admits(&arn) == Ok(true)) {
            return admitted(writer.resource, format!("{} admits {role} in aws-auth", writer.resource.address));
        }
        let open_writer = writers.iter().find(|writer| writer.admits(&arn) == Err(Undecided));
        let perhaps = open_writer.map(|writer| writer.resource);
        let perhaps = perhaps.or_else(|| roster.node_entries.perhaps_of(self.role, inventory));
        let perhaps = perhaps.or_else(|| roster.managed.perhaps_of(self.role, inventory));
        let handovers = self.applicant.permissions.handovers();
        let perhaps = perhaps.map(|resource| resource.address.as_str());
        let perhaps = perhaps.or_else(|| handovers.code_given(self.role, inventory));
        if let Some(other) = perhaps.or_else(|| handovers.code_with("aws-auth")) {
            return CallOutcome::Unchecked(format!("{other} may or may not admit {role}"));
        }

        let obstacle = match (writers.first(), roster.mode) {
            (Some(writer), _) => self.left_out(
                writer,
                &format!("writes aws-auth without {role} in the group system:nodes, under each node's own name"),
            ),
            (None, Some(AuthenticationMode::Api)) => self.without_entry(),
            (None, _) => return CallOutcome::Stopped(self.admitted_by_hand()),
        };
        match handovers.output_of(self.role, inventory) {
            // Another root can add an access entry, but cannot add to an aws-auth that this one writes.
            Some(output) if roster.mode != Some(AuthenticationMode::ConfigMap) => CallOutcome::Unchecked(format!(
                "nothing in the files admits {role}, but whoever takes it from {output} may"
            )),
            _ => CallOutcome::Stopped(obstacle),
        }
    }

    /// `what` completes a sentence whose subject is the writer.
    fn left_out(&self, writer: &AwsAuth<'a>, what: &str) -> Obstacle {
        let (role, address) = (&self.role.address, writer.resource.address.as_str());
        let own_arn = self.inventory().arn(self.role);
        let has_path = own_arn != self.presented_arn();
        let (reason, arn) = match (has_path, writer.lists(&own_arn)) {
            (true, true) => {
                (format!("aws-auth has {role} with its path, which never matches"), self.presented_arn().to_string())
            }
            (true, false) => (format!("{address} {what}"), self.presented_arn().to_string()),
            (false, _) => (format!("{address} {what}"), format!("${{{role}.arn}}")),
        };
        let help = format!(
            "put into its `mapRoles`: {{ rolearn = \"{arn}\", username = \"system:node:{{{{EC2PrivateDNSName}}}}\", \
             groups = [\"system:bootstrappers\", \"system:nodes\"] }}"
        );
        Obstacle::new(Cause::Permission, reason, help).by(address).at(writer.place.clone())
    }

    fn entry_type(&self) -> &'static str {
        if self.roster.managed.by_role.values().flatten().any(|user| user.address == self.cluster.address) {
            return "\"EC2\" for Auto Mode, or else \"EC2_LINUX\"";
        }
        "\"EC2_LINUX\""
    }

    fn without_entry(&self) -> Obstacle {
        let (role, cluster, kind) = (&self.role.address, self.cluster, self.entry_type());
        if let Some(entry) = self.roster.standard_entries.of(self.role).first() {
            let reason = format!("the access entry for {role} is of the type STANDARD, which admits no node");
            let obstacle = Obstacle::new(Cause::Permission, reason, format!("set its `type` to {kind}"));
            return obstacle.by(entry.address.as_str()).at(entry.span.first_line());
        }
        let ignored = if self.roster.aws_auth.is_empty() { "" } else { " and ignores aws-auth" };
        let reason =
            format!("{} takes only access entries{ignored}, and no aws_eks_access_entry names {role}", cluster.address);
        let help = format!("add an `aws_eks_access_entry` with `principal_arn = {role}.arn` and the type {kind}");
        let mode = cluster.items_of("access_config").first().and_then(|config| config.entry("authentication_mode"));
        let place = mode.map_or(&cluster.span, |entry| &entry.span).first_line();
        Obstacle::new(Cause::Permission, reason, help).by(cluster.address.as_str()).at(place)
    }

    fn admitted_by_hand(&self) -> Obstacle {
        let (role, cluster) = (&self.role.address, &self.cluster.address);
        let reason = format!(
            "the files neither write aws-auth in kube-system nor have an access entry that admits {role} as a node"
        );
        let help = "add an `aws_eks_access_entry` of the type \"EC2_LINUX\", or accept this unknown if aws-auth is applied by hand";
        Obstacle::unknown(reason, help)
            .headline(format!("cannot tell whether {cluster} admits the nodes that have {role}"))
            .by(cluster.as_str())
            .at(self.cluster.span.first_line())
    }
}
