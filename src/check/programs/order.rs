//! The words in which a row says what a command needs, waits for and provides.

/// Something that a command depends on or brings about. `order/subjects.rs` works out which one a command line means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The API server on this host.
    OwnApi,
    /// Any API server, unless no host starts one: the cluster is then somebody else's.
    ClusterApi,
    /// The API server that `kubeadm join` is pointed at.
    JoinedApi,
    /// The bootstrap token that `kubeadm join` is given.
    UsedToken,
    /// The bootstrap token that kubeadm is told to create.
    CreatedToken,
    OwnNode,
    AnyNode,
    /// Another host's Node, if the `k8s` join token is one for the control plane.
    PeerNode,
    /// The Nodes that a `kubectl` command names or looks for.
    NamedNodes,
    /// A pod network, without which no Node is Ready.
    Network,
    /// The network, if a `kubectl` command looks for something that needs it.
    NetworkIfAwaited,
    /// The network, unless the distribution's own is turned off.
    BuiltInNetwork,
    /// The network, if that is what the command installs.
    InstalledNetwork,
    /// The port on another host that the command connects to.
    DialledPort,
    /// The file that the command fetches from another host.
    FetchedFile,
    /// The port that the command listens on.
    ServedPort,
}

pub struct Rule {
    /// The subcommand; see [`super::Arguments::after`].
    pub command: &'static str,
    /// The rule holds only if a word of the command starts with this.
    pub word: &'static str,
    /// It fails at once without these. In a retry loop they are waits.
    pub needs: &'static [Subject],
    /// It blocks for these, until its own timeout.
    pub waits: &'static [Subject],
    /// These hold when it returns.
    pub gives: &'static [Subject],
    /// These follow some time after it returns.
    pub starts: &'static [Subject],
    /// It only prints, so its failure matters only if the script uses its output, or stops before more work.
    pub only_prints: bool,
}

pub(super) const RULE: Rule =
    Rule { command: "", word: "", needs: &[], waits: &[], gives: &[], starts: &[], only_prints: false };

/// What a command may provide when no rule says what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Nothing,
    /// It may start a server, or move a file to where one serves it.
    MayServe,
    /// It runs commands that are not in the files.
    Anything,
}
