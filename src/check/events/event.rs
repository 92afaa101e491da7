//! What a step of a boot means.

use super::Member;
use crate::check::programs::{FirewallTool, PodNetwork};
use crate::check::{ApiCall, Endpoint, Host, HostRule, Need, NeedKind, NetworkEffect};
use crate::source::Span;
use crate::terraform::Value;
use crate::userdata::{Branch, Environment, Retry, Text};

pub struct Event {
    pub kind: EventKind,
    /// The number of its step. `None` for what a file says, or a format states outright.
    pub step: Option<usize>,
    /// In the user's own files.
    pub place: Option<Span>,
    pub branch: Branch,
    pub manner: Manner,
}

impl Event {
    /// An event that no step makes.
    pub fn stated(kind: EventKind, place: Option<Span>) -> Self {
        Self { kind, step: None, place, branch: Branch::default(), manner: Manner::default() }
    }

    /// Another event of the same step.
    pub fn with_kind(&self, kind: EventKind) -> Self {
        Self { kind, step: self.step, place: self.place.clone(), branch: self.branch.clone(), manner: self.manner }
    }
}

/// How the script runs a step.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// It is under a condition that cannot be decided.
    pub is_conditional: bool,
    /// The script does not wait for it.
    pub is_background: bool,
    /// The script expects that it may fail, as in `|| true`.
    pub is_tolerated: bool,
    /// If it fails, the script ends or skips what was to follow.
    pub is_vital: bool,
    /// It runs under `timeout`.
    pub is_timed: bool,
    /// It is in one of the scripts that cloud-init runs last, and only once.
    pub is_in_user_script: bool,
    pub retry: Retry,
    /// Steps that share this number stand in for one another, as in `a || b`.
    pub alternatives: Option<usize>,
}

pub enum EventKind {
    /// It connects to these endpoints.
    Dials(Need),
    /// It calls this action of AWS's API, with the machine's role.
    Calls(Box<ApiCall>),
    /// It starts a cluster. It may join one instead, on another arm of a branch.
    Founds(Box<Member>),
    /// It starts a cluster's software, which joins where it is told to.
    Joins(Box<Member>),
    /// It listens on a port.
    Serves(OpenPort),
    /// It brings the package or the product of this name.
    Installs(String),
    /// It starts the systemd unit of this name.
    Starts(String),
    Sets(HostChange),
    /// It leaves something for another machine. The value is given if it tells where to join.
    Stores(Key, Option<Value>),
    /// It takes what Terraform or another machine has left.
    Fetches(Key),
    /// It prints something with which another machine joins.
    Issues(Ticket),
    /// It fails at once unless this holds.
    Requires(Condition),
    /// It blocks until this holds.
    Waits(Condition),
    /// It waits for cloud-init, which waits for it.
    WaitsForCloudInit(Remedy),
    Provides(Condition, Timing),
    /// The machine goes down, and cloud-init does not go on with its scripts.
    Reboots,
    /// Another boot format reads this command.
    HandsOver(HandedCommand),
    /// It is written wrongly.
    Errs(Mistake),
    /// The table says that it touches no network.
    Inert,
    /// Anything else.
    Opaque(Opaque),
}

impl EventKind {
    pub fn member(&self) -> Option<&Member> {
        match self {
            Self::Founds(member) | Self::Joins(member) => Some(member),
            _ => None,
        }
    }

    pub fn opaque(&self) -> Option<&Opaque> {
        match self {
            Self::Opaque(opaque) => Some(opaque),
            _ => None,
        }
    }

    /// Whether it joins a cluster at an address that is in the files.
    pub fn is_join(&self) -> bool {
        match self {
            Self::Dials(need) => need.kind == NeedKind::Join,
            _ => self.member().is_some_and(|member| !member.joins.is_empty()),
        }
    }

    pub fn joins_or_founds(&self) -> bool {
        self.is_join() || matches!(self, Self::Founds(_))
    }
}

impl From<Member> for EventKind {
    fn from(member: Member) -> Self {
        if member.founds { Self::Founds(Box::new(member)) } else { Self::Joins(Box::new(member)) }
    }
}

pub struct OpenPort {
    pub port: u16,
    pub offer: Offer,
}

/// What answers at a port.
pub enum Offer {
    /// It passes connections on: to these places, as far as they are known.
    Relay(Vec<Endpoint>),
    Files(ServedFolder),
    /// A container, or a program that is given this number, may serve anything there.
    Unknown,
}

pub struct ServedFolder {
    /// If it is known.
    pub path: Option<String>,
    pub files: Vec<ServedFile>,
}

/// A file that the boot writes, and another host may fetch.
pub struct ServedFile {
    pub path: String,
    /// How many steps had started when it was written.
    pub after_steps: usize,
    /// The step whose output it holds.
    pub made_by: Option<usize>,
}

pub enum HostChange {
    Network(NetworkEffect),
    Firewall(FirewallTool, FirewallChange),
    /// It installs a pod network, whose own range stays as it is unless `changes_range`.
    PodNetwork {
        network: &'static PodNetwork,
        changes_range: bool,
    },
    /// Its proxy server hands requests on to another.
    UpstreamProxy,
    /// A `k8s` control-plane join does not look for other Nodes.
    SkipsNodeCheck,
    /// It takes the `k8s` snap from this channel.
    SnapChannel(Text),
    /// It gives these variables to a unit that another boot format starts.
    UnitEnvironment(String, Environment),
    /// It changes a file that the boot does not write: if that is known, by giving the field at a dotted path a value.
    Edit {
        path: String,
        setting: Option<(String, String)>,
    },
    /// It leaves a file that another boot format reads.
    File {
        path: String,
        text: Text,
    },
}

pub enum FirewallChange {
    Enable,
    Disable,
    Append(HostRule),
    Prepend(HostRule),
    /// It takes back a rule like this one.
    Delete(HostRule),
    /// What becomes of the packets that no rule matches.
    Policy(HostRule),
    /// It drops the rules so far.
    Flush,
    /// It drops the rules so far that masquerade.
    FlushNat,
    /// What becomes of other machines' packets that no rule matches.
    ForwardingPolicy {
        allows: bool,
    },
    /// A rule lets some of those through.
    ForwardsSome,
    /// A rule that is not followed.
    Unread,
}

/// Where something is kept. Buckets and hosts are not told apart, as their names are often known only after apply.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
pub enum Key {
    #[strum(to_string = "the object {0}")]
    Object(String),
    #[strum(to_string = "the parameter {0}")]
    Parameter(String),
    #[strum(to_string = "the secret {0}")]
    Secret(String),
    /// A key of the machine's own metadata.
    #[strum(to_string = "the metadata key {0}")]
    Metadata(String),
    /// A file of this name on a cluster's first machine, fetched over SSH or HTTP.
    #[strum(to_string = "the file {0}")]
    File(String),
    /// What the command with these words prints there, when it is run over SSH.
    #[strum(to_string = "what `{0}` prints")]
    Output(&'static str),
}

impl Key {
    /// A parameter or a secret is the same whichever of its resource's attributes names it.
    pub fn name(spelled: String) -> String {
        match [".arn}", ".id}", ".name}"].into_iter().find_map(|ending| spelled.strip_suffix(ending)) {
            Some(resource) => format!("{resource}}}"),
            None => spelled,
        }
    }
}

pub enum Ticket {
    /// A whole `kubeadm join`.
    JoinCommand,
    /// A token of Canonical Kubernetes.
    Token { host: Option<String>, is_for_worker: bool },
}

/// Something that becomes true during a boot, as one host sees it.
#[derive(Clone)]
pub enum Condition {
    OwnApi,
    AnyApi,
    ApiAt(Endpoint),
    OwnNode,
    AnyNode,
    NodeNamed(String),
    /// The Node of the first of these words that names a host, or else any.
    NodeAmong(Vec<String>),
    /// Another host's Node, unless the join token is a worker's. It may have come from one of these.
    PeerNode(Vec<Endpoint>),
    /// A pod network, without which no Node is Ready.
    Network,
    Token(String),
    /// A token whose value is not known.
    SomeToken,
    Port(Endpoint),
    /// The file at the endpoint's path.
    File(Endpoint),
    /// Some port or file on its own host.
    SomethingServed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    OnReturn,
    /// Some time after it returns.
    Later,
    /// It hangs on a file or a value that is not here.
    Perhaps,
}

pub struct HandedCommand {
    pub program: Text,
    pub arguments: Vec<Text>,
    pub environment: Environment,
    /// In the boot's own text.
    pub place: Option<Span>,
}

/// What is wrong, and what to write instead.
pub struct Remedy {
    pub reason: String,
    pub help: String,
    /// Where to edit, if that is not the step itself.
    pub place: Option<Span>,
}

impl Remedy {
    pub fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self { reason: reason.into(), help: help.into(), place: None }
    }
}

pub enum Mistake {
    /// It keeps something from running.
    Skips(Remedy, Loss),
    /// This sets up a node, but nothing is seen to run it.
    NeverRun,
    /// A request for this endpoint of the metadata service goes to a proxy.
    ProxiesMetadata { endpoint: Endpoint, is_needed: bool },
    /// A package manager may stop at a question, which nobody is there to answer.
    AsksQuestion(Remedy),
    /// A connection gets through, and is then likely to be turned down.
    LikelyRejected(Remedy),
    /// The command fails whenever it runs.
    Refused(Remedy),
}

/// What a boot would have done but for a mistake.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Join,
    Founding,
    /// Run a script that may hold its join.
    Script,
    /// No step of it runs.
    Everything,
    /// Start any of its units or containers.
    Services,
    Part,
}

pub struct Opaque {
    /// The program or unit, the container's image, or the script's URL or path. Facts know it by this.
    pub name: String,
    pub form: OpaqueForm,
    /// The addresses among its arguments, and in the files that it is pointed at.
    pub addresses: Vec<Endpoint>,
    /// The proxy that its downloads would go through.
    pub proxy: Option<Endpoint>,
}

pub enum OpaqueForm {
    /// A program or a unit that the table does not know.
    Program,
    /// A container, or the unit of a package. Where it came from is traced already.
    Workload,
    /// A script that is not in the files. It may have been fetched from somewhere.
    Script(Option<Endpoint>),
    /// A tool whose work is not followed, though the files may hold it.
    Tool,
    /// It logs in to another machine, and joins that one.
    RemoteJoin,
    /// A stretch of the user-data that cannot be read, or a whole command that is filled in later. The host says why.
    Unreadable(Host),
}

impl Opaque {
    /// Stands for wherever on the internet it may download from.
    pub const SOME_PUBLIC_HOST: &str = "some-public-host.example";

    pub fn new(name: impl Into<String>, form: OpaqueForm) -> Self {
        Self { name: name.into(), form, addresses: Vec::new(), proxy: None }
    }

    /// Whether it runs commands that may do anything at all.
    pub fn is_unread(&self) -> bool {
        matches!(self.form, OpaqueForm::Script(_) | OpaqueForm::Tool)
    }
}
