//! What became of each machine, so that a hollow result shows at a glance.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::finding::complaints;
use super::{Flow, FlowSource, NeedKind, Severity};
use crate::source::Span;
use crate::wording;

/// What a reader says of a machine besides its flows.
#[derive(Clone, Debug)]
pub struct Account {
    pub source: FlowSource,
    pub role: MachineRole,
    pub notes: Vec<String>,
    pub lacks_boot_config: bool,
    /// What its steps have to show in the result.
    pub debts: Vec<Debt>,
}

/// A step of a boot, and what shows that it was not dropped.
#[derive(Clone, Debug)]
pub struct Debt {
    pub place: Option<Span>,
    pub proof: Proof,
}

#[derive(Clone, Debug)]
pub enum Proof {
    /// A flow of the machine to this destination.
    Flow(String),
    /// This note on the machine.
    Note(String),
    /// The step was given no meaning at all.
    Impossible,
}

impl Account {
    pub fn new(source: FlowSource) -> Self {
        Self { source, role: MachineRole::Node, notes: Vec::new(), lacks_boot_config: false, debts: Vec::new() }
    }

    /// The steps of which neither the machine's `flows` nor its notes show anything.
    pub fn unpaid(&self, flows: &[&Flow]) -> Vec<&Debt> {
        let destinations: HashSet<&str> = flows.iter().map(|flow| flow.destination.as_str()).collect();
        let notes: HashSet<&String> = self.notes.iter().collect();
        let is_paid = |debt: &&Debt| match &debt.proof {
            Proof::Flow(destination) => destinations.contains(destination.as_str()),
            Proof::Note(note) => notes.contains(note),
            Proof::Impossible => false,
        };
        self.debts.iter().filter(|debt| !is_paid(debt)).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MachineRole {
    /// It has no boot config and no provisioner, and nothing makes it a cluster's member.
    Idle,
    /// Its provisioners were read in full, and dial nothing.
    SelfContained,
    /// It starts a cluster that others join.
    Founder,
    /// It has no boot config, but others are traced to join it, so its image is taken to serve them.
    JoinTarget,
    /// It joins a cluster, though the network is not in the files and so the join is not traced.
    Joiner,
    /// It is a task on Fargate, which has no cluster to join.
    Task,
    /// No machine of its root module takes part in a cluster.
    Host,
    #[default]
    Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum MachineVerdict {
    Idle,
    Clean,
    Unknown,
    Fault,
}

/// One machine or group. Its verdict is that of its own flows, whatever an `[[accept]]` covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineResult {
    /// Its full address.
    pub source: Arc<str>,
    /// What people call it.
    pub name: Arc<str>,
    /// The machine whose flows stand for its own: itself, or an identical one.
    pub traced_as: Arc<str>,
    pub verdict: MachineVerdict,
    pub role: MachineRole,
    /// Each `host:port` at which it joins its cluster.
    pub joins: Vec<String>,
    /// How many hosts it downloads from.
    pub downloads: usize,
    pub notes: Vec<String>,
}

impl MachineResult {
    pub fn of_all(accounts: Vec<Account>, flows: &[Flow]) -> Vec<Self> {
        let by_source: HashMap<_, _> = flows.iter().into_group_map_by(|flow| &*flow.source.id);
        let result = |account: Account| {
            let own = by_source.get(&*account.source.id).map_or(&[][..], Vec::as_slice);
            Self::of(account, own)
        };
        accounts.into_iter().map(result).collect()
    }

    fn of(Account { source, role, notes, .. }: Account, flows: &[&Flow]) -> Self {
        let verdict = match flows.iter().flat_map(|flow| complaints(flow)).map(|(severity, _)| severity).min() {
            Some(Severity::Error) => MachineVerdict::Fault,
            Some(Severity::Unknown) => MachineVerdict::Unknown,
            _ if role == MachineRole::Idle => MachineVerdict::Idle,
            _ => MachineVerdict::Clean,
        };
        let destinations =
            |kind| flows.iter().filter(move |flow| flow.kind == kind).map(|flow| flow.destination.as_str()).unique();
        Self {
            traced_as: source.id.clone(),
            source: source.id,
            name: source.name,
            verdict,
            role,
            joins: destinations(NeedKind::Join).map(str::to_owned).collect(),
            downloads: destinations(NeedKind::Download).count(),
            notes,
        }
    }

    /// Such as "joins 10.0.0.5:6443; 4 downloads; not followed: /opt/agent.sh".
    pub fn summary(&self) -> String {
        let joins = wording::list(&self.joins, 3);
        let part = match (self.role, self.joins.is_empty()) {
            (MachineRole::Idle, _) => return format!("idle: {}", self.notes.join("; ")),
            (MachineRole::SelfContained, _) => "its provisioners dial nothing".to_owned(),
            (MachineRole::Founder, true) => "founds the cluster".to_owned(),
            (MachineRole::Founder, false) => format!("founds the cluster, or joins {joins}"),
            (MachineRole::JoinTarget, _) => "serves those that join it".to_owned(),
            (MachineRole::Joiner, _) => "joins the cluster".to_owned(),
            (MachineRole::Task, _) => "runs on Fargate".to_owned(),
            (MachineRole::Host, _) => "a plain host".to_owned(),
            (MachineRole::Node, true) => "no join was found".to_owned(),
            (MachineRole::Node, false) => format!("joins {joins}"),
        };
        let downloads = (self.downloads > 0).then(|| wording::count(self.downloads, "download"));
        [part].iter().chain(&downloads).chain(&self.notes).join("; ")
    }
}
