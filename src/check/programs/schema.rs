//! What the rows in `table/` may hold.

use std::collections::BTreeMap;
use std::ops::Deref;

use ipnet::IpNet;
use serde::Deserialize;

use crate::check::Distribution;
use crate::glob::Glob;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    #[serde(rename = "program")]
    pub programs: Vec<Program>,
    #[serde(rename = "installer")]
    pub installers: Vec<Installer>,
    #[serde(rename = "file")]
    pub files: Vec<KnownFile>,
    #[serde(rename = "network")]
    pub networks: Vec<PodNetwork>,
    #[serde(rename = "proxy")]
    pub proxies: BTreeMap<String, Proxy>,
    #[serde(rename = "manager")]
    pub managers: BTreeMap<String, Manager>,
    /// Where each container runtime finds its registry mirrors.
    pub mirrors: BTreeMap<String, Vec<MirrorList>>,
    pub systemd: Systemd,
    /// The ports that firewalls know by name.
    #[serde(rename = "port-names")]
    pub port_names: BTreeMap<String, String>,
    pub aws: AwsCli,
    /// Package repositories that have been shut down, each with the host that took over.
    #[serde(rename = "retired-hosts")]
    pub retired_hosts: BTreeMap<String, String>,
}

/// A list of names, options or paths, written as one string with spaces between them.
#[derive(Default, Deserialize)]
pub struct Words(String);

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }

    pub fn has(&self, word: &str) -> bool {
        self.iter().any(|own| own == word)
    }

    /// Whether one of them, as a glob, matches `text`.
    pub fn matches(&self, text: &str) -> bool {
        self.iter().any(|own| if own.contains(['*', '?']) { Glob(own.to_owned()).matches(text) } else { own == text })
    }
}

impl Deref for Words {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Program {
    pub names: Words,
    /// Globs, for a script whose name alone says too little.
    pub paths: Words,
    /// Its names are everyday words: `./install` and `/opt/shop/join` are someone's own scripts.
    pub only_in_system_folders: bool,
    /// The program whose options and commands it has.
    pub like: Option<String>,
    /// The options that take a value.
    pub valued: Words,
    /// Other programs that it runs as subcommands, as in `k3s kubectl`.
    pub bundles: Words,
    /// A key of [`Table::proxies`].
    pub proxy: Option<String>,
    /// A key of [`Table::mirrors`].
    pub mirrors: Option<String>,
    /// `NAME.COMMAND` is `NAME COMMAND`, as a snap installs it.
    pub has_dotted_commands: bool,
    /// It tries a connection again by itself.
    pub retries: bool,
    /// The first that fits counts. If none does, the step is opaque.
    pub commands: Vec<Subcommand>,
}

/// One use of a program. With nothing but `is` and `with`, it is inert.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Subcommand {
    /// Its first operands; see [`super::Arguments::after`].
    pub is: String,
    /// It fits only if a word of the command starts with one of these.
    pub with: Words,
    pub does: Vec<Deed>,
    /// It fails at once without these. In a retry loop they are waits.
    pub needs: Vec<Subject>,
    /// It blocks for these, until its own timeout.
    pub waits: Vec<Subject>,
    /// These hold when it returns.
    pub gives: Vec<Subject>,
    /// These follow some time after it returns.
    pub starts: Vec<Subject>,
    /// It only prints, so its failure matters only if the script uses its output, or stops before more work.
    pub only_prints: bool,
}

impl Subcommand {
    pub fn is_inert(&self) -> bool {
        self.does.is_empty() && [&self.needs, &self.waits, &self.gives, &self.starts].iter().all(|it| it.is_empty())
    }
}

/// What a command does. Each names a mechanism in `check/events/pass`; the operands are those after the subcommand.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", rename_all_fields = "kebab-case")]
pub enum Deed {
    /// Every operand is a URL, with a scheme or without.
    Requests,
    /// It fetches the operands that have a scheme.
    UrlOperands,
    /// It fetches the values of these options that have a scheme.
    UrlOptions(Words),
    /// It dials `url` unless one of `set_by` moves it. An empty setting means nowhere.
    Dials {
        purpose: String,
        url: String,
        #[serde(default)]
        set_by: Vec<SettingSource>,
    },
    /// The first operand is a URL, or `user@host:path`.
    Clones,
    /// The operands are a host and a port.
    Socket,
    /// The first operand is `user@host`.
    Ssh,
    /// Some operands are `user@host:path`.
    CopiesOverSsh,
    /// It is a client of a database: of the one in a URL among its words, or else at `host`, or else on this machine.
    Queries {
        host: Vec<SettingSource>,
        #[serde(default)]
        port: Vec<SettingSource>,
        usual_port: u16,
        /// Unless that is "its database".
        purpose: Option<String>,
    },
    /// It mounts its first operand, or what `/etc/fstab` lists.
    Mounts,
    /// The first operand names an AWS service.
    AwsCli,
    /// It calls these AWS services in the machine's region.
    AwsServices(Words),
    /// The operands are packages for one of these keys of [`Table::managers`].
    Packages(Words),
    /// The operands are a PPA or a line of `sources.list`.
    AptRepository,
    /// The operands name what it installs.
    Installs,
    /// The first operand is a container image.
    Pulls,
    /// It starts the image in its first operand, and pulls that only if the machine lacks it.
    RunsContainer,
    /// It puts images on the machine without a registry.
    LoadsImages,
    /// The first operand is an image registry.
    LogsIn,
    KubeadmImages,
    /// The operands are systemd units.
    StartsUnits,
    StopsUnits,
    /// It applies manifests or a chart, which may be a pod network.
    Applies,
    /// It serves a folder over HTTP.
    ServesFiles,
    /// It listens on a port, and passes connections on.
    Relays,
    /// It may start a server, or move a file to where one serves it.
    MayServe,
    /// It may set a route, a resolver or an address of the machine's own.
    Interfaces,
    /// It changes the file in its last operand.
    Edits,
    Sysctl,
    Firewall(FirewallTool),
    Reboots,
    /// Its first operand is a script.
    Interprets,
    /// It applies a description of the whole machine from elsewhere.
    Configures,
    /// What it prints is settings for the shell itself, and no script.
    PrintsSettings,
    /// Another boot format reads this command.
    HandsOver,
    /// It does more than its other deeds say.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FirewallTool {
    Ufw,
    Firewalld,
    Iptables,
    Nftables,
}

/// Something that a command depends on or brings about. The pass works out which one a command line means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
    /// The network, unless the file of `k8s bootstrap` leaves it out.
    BuiltInNetwork,
    /// The port on another host that the command connects to.
    DialledPort,
    /// The file that the command fetches from another host.
    FetchedFile,
}

/// One place that can hold a setting. In a list of them, the first that is set counts.
///
/// Paths may hold `*`. `{host}` in a key stands for the host that is dialled.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum SettingSource {
    Option {
        option: Words,
    },
    /// One of these options, without a value, sets it to nothing.
    Flag {
        flag: Words,
    },
    /// One of these options is given `KEY=VALUE`.
    OptionKey {
        option: Words,
        key: Words,
    },
    Variable {
        variable: Words,
    },
    File {
        file: Words,
        key: Words,
    },
    /// A key of the file that one of these options names.
    NamedFile {
        file_option: Words,
        key: Words,
    },
    /// A variable in the environment of one of these systemd units.
    Unit {
        unit: Words,
        variable: Words,
    },
    /// An earlier run of the program with this subcommand: `git config KEY VALUE`.
    Command {
        command: String,
        key: Words,
    },
}

/// How a program chooses its proxy: by `http` or `https`, then by `both`, then as a `daemon`, then as the one it is `like`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Proxy {
    pub http: Vec<SettingSource>,
    pub https: Vec<SettingSource>,
    pub both: Vec<SettingSource>,
    /// The list of hosts that it dials directly.
    pub exempt: Vec<SettingSource>,
    pub daemon: Option<Daemon>,
    pub like: Option<String>,
    /// Address ranges in that list mean nothing to it.
    pub ignores_ranges: bool,
    /// The port of a proxy whose URL has none, if that is not 80.
    pub port: Option<u16>,
}

/// A daemon never sees the script's variables: only those of its `units`, of the `files` that its packaged unit reads,
/// and systemd's defaults.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Daemon {
    pub units: Words,
    pub files: Words,
}

/// A package manager of the operating system.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manager {
    /// The files that add repositories.
    pub lists: Words,
    /// The distribution's own lists.
    pub own_lists: Words,
    /// The mirror of each distribution that has this manager. `{region}` stands for the machine's region, with its dot.
    pub mirrors: Vec<(Distribution, String)>,
    pub proxy: String,
    pub asks: Prompt,
}

/// When a package manager asks before it goes on. At boot it has no terminal, and takes that for a no.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Prompt {
    pub programs: Words,
    /// As [`Subcommand::is`].
    pub command: String,
    /// Globs for the words that answer it.
    pub unless: Words,
    /// The files that may answer it for good.
    pub settings: Words,
}

/// Where a runtime's mirrors are listed. `{registry}` stands for the registry's name, such as `docker.io`.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum MirrorList {
    /// In these YAML or JSON files, the list at the end of these keys, if it is for any registry or `only` this one.
    Listed { files: Words, keys: Vec<String>, only: Option<String> },
    /// In these TOML files, the quoted addresses from `after` up to `until`.
    Quoted { files: Words, after: String, until: Option<String> },
}

/// A well-known script that is downloaded and run.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installer {
    pub product: String,
    /// Globs of its URL, without the scheme.
    pub urls: Words,
    /// Without any, it fetches more from the host that it came from.
    #[serde(default)]
    pub fetches: Vec<Fetch>,
}

/// One download of an installer. Its conditions are written `NAME` for a variable that is set, or `NAME=VALUE`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Fetch {
    pub host: String,
    /// It is made only if one of these holds, unless there are none.
    pub only_if: Words,
    pub unless: Words,
    /// The variables that name another URL to fetch from.
    pub moved_by: Words,
}

/// A file that means something without a step that names it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFile {
    pub paths: Words,
    pub holds: Holding,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Holding {
    /// A relay's configuration: the statements that give its ports, and those that say where it passes connections.
    Relay {
        listens: Words,
        forwards: Words,
    },
    /// A proxy's configuration, in which these statements hand requests on to another proxy.
    UpstreamProxy(Words),
    /// The machine's own routes, resolvers or addresses, or a hook that sets them.
    Interfaces,
    Sysctl,
    /// Packet rules that a service of the image loads.
    Firewall(FirewallTool),
    /// It makes the image's own service a NAT instance.
    NatService,
    /// Manifests that the cluster's software applies by itself.
    Manifests,
    /// Podman starts the container that this describes.
    Container,
    /// Another boot format reads it.
    FormatSettings,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PodNetwork {
    /// One of these is in the name of its chart, manifest or image.
    pub signs: Vec<String>,
    /// Pods get addresses of the machines' own subnets.
    #[serde(default)]
    pub uses_machines_network: bool,
    /// Its pod range where the cluster is given none, and the variable that changes that.
    pub range: Option<(IpNet, String)>,
    /// It keeps to that range whatever the cluster's is, and gives each node the next block of this length.
    pub node_prefix: Option<u8>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Systemd {
    /// Globs of the units that need no network to start.
    pub known_units: Words,
    /// Those of a cluster's software, whose joins are read from its settings.
    pub cluster_units: Words,
    /// Those whose variables another boot format reads.
    pub handed_units: Words,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct AwsCli {
    pub region: Vec<SettingSource>,
    /// After `--endpoint-url` and `AWS_ENDPOINT_URL_<SERVICE>`.
    pub endpoint_url: Vec<SettingSource>,
    pub dual_stack: Vec<SettingSource>,
    pub s3_dual_stack: Vec<SettingSource>,
    pub fips: Vec<SettingSource>,
    /// Commands whose endpoint has another name.
    pub renamed: BTreeMap<String, String>,
    /// Commands whose actions have another prefix in IAM.
    pub prefixes: BTreeMap<String, String>,
    pub global: Words,
    pub changes: Vec<NetworkCall>,
    /// What makes one command sign with other credentials than the machine's role, or with none.
    pub credentials: Vec<SettingSource>,
    /// A boot that has one of these in a command or a file may do so for all of them.
    pub credential_signs: Words,
    pub calls: Vec<SignedCommand>,
}

/// A command that names its resource, or whose action has another name than the command.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SignedCommand {
    pub is: String,
    pub action: String,
    pub on: crate::check::CallSubject,
    /// The options whose values, with slashes between, are the resource's name.
    #[serde(default)]
    pub named_by: Words,
    /// The name is only how those of the resources start.
    #[serde(default)]
    pub is_prefix: bool,
}

/// A command that changes the network.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkCall {
    pub is: String,
    /// A word of the command holds this.
    #[serde(default)]
    pub with: String,
    pub changes: Changed,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Changed {
    Record,
    /// This option names the target group or balancer.
    Targets(String),
    SourceCheck,
    Routes,
    Address,
    Groups,
}
