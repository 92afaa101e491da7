//! The schema of `software.toml`: the software that clusters are made of. `events/pass/cluster` applies the rows.
//!
//! Where a row lists several settings for one thing, the first that is given counts.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use ipnet::IpNet;
use serde::Deserialize;

use super::Words;
use crate::built_in;
use crate::check::{Builtin, Citation};

pub(super) const TEXT: &str = include_str!("software.toml");

static TABLE: LazyLock<SoftwareTable> = LazyLock::new(|| built_in::toml(TEXT));

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SoftwareTable {
    pub services: BTreeMap<String, ServiceRow>,
    pub software: Vec<Software>,
    pub query: Vec<QueryRow>,
}

/// A cloud that Consul, Nomad and Vault can ask for their peers, with `provider=NAME tag_value=VALUE`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct QueryRow {
    pub provider: String,
    /// Its tags have no keys, so there is no `tag_key`.
    #[serde(default)]
    pub has_bare_tags: bool,
    /// A host, or the name of one of AWS's services.
    pub api: String,
    pub purpose: String,
}

impl QueryRow {
    pub fn named(provider: &str) -> Option<&'static Self> {
        TABLE.query.iter().find(|row| row.provider == provider)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ServiceRow {
    /// Unless a setting moves it.
    port: u16,
    /// A balancer may end its TLS.
    #[serde(default)]
    is_plain_http: bool,
}

/// What answers at a port, by its name in the table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Service(pub(super) Cow<'static, str>);

impl Service {
    /// The Kubernetes API.
    pub const API: Self = Self(Cow::Borrowed("api"));
    /// The API at which k0s's controllers join.
    pub const K0S: Self = Self(Cow::Borrowed("k0s"));
    /// Where a worker of Talos gets the certificate of its own API from.
    pub const TRUSTD: Self = Self(Cow::Borrowed("trustd"));

    /// Its port, unless a setting moves it.
    pub fn port(&self) -> u16 {
        TABLE.services.get(&*self.0).map_or(0, |row| row.port)
    }

    pub fn is_plain_http(&self) -> bool {
        TABLE.services.get(&*self.0).is_some_and(|row| row.is_plain_http)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Server,
    Agent,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Software {
    pub name: String,
    #[serde(rename = "source")]
    pub(super) _source: Option<Citation>,
    /// A machine runs only one of a family. Without one, it is a family of its own.
    family: Option<String>,

    // How it gets onto a machine, and starts.
    pub program: Option<String>,
    /// The packages and installers that bring it.
    pub packages: Words,
    /// The names of its container images.
    pub containers: Words,
    /// An image that has this starts it by itself.
    pub builtin: Option<Builtin>,
    pub installer: Option<InstallerRow>,
    /// The first that fits counts.
    pub starts: Vec<StartRow>,
    /// What starts it after a command that only installs it.
    pub started_by: Option<StartedBy>,
    /// The subcommands with which it leaves its cluster.
    pub leaves_by: Vec<String>,

    // Where its settings come from. An option wins over a variable, and that over the last file.
    /// If it takes options as Go's `flag` does, those that have no value. Each has two dashes here, and may have one.
    pub switches: Option<Words>,
    /// The setting `config` names its files, and those of `paths` count without that.
    pub config: Option<ConfigRow>,
    pub environment_files: Words,
    /// The settings that are not spelled as their names are. `proxy` and `no-proxy` apply to its dials.
    pub settings: BTreeMap<String, SettingRow>,
    /// The rules in the table of programs by which it chooses its proxy instead.
    pub proxy: Option<String>,

    // Its part in a cluster.
    /// Settings that tell its role where the start does not. Without any of them, it has the other role.
    pub server_if: Words,
    pub agent_if: Words,
    /// A server that is given no address founds a cluster.
    pub founds_alone: bool,
    /// So does one that has this setting.
    pub founds_if: Words,
    /// It cannot join without an address.
    pub needs_address: bool,
    /// Without an address, it finds its servers through this other software on its machine.
    pub finds_peers_through: Option<String>,
    /// With one of these, its servers meet in a database and need no address of one another.
    pub outside_store: Words,
    /// With one of these, its servers keep their data among themselves, though each starts without the others.
    pub has_peers_if: Words,
    /// The setting for how many servers must meet before they elect a leader.
    pub quorum: Words,
    pub joins: Vec<JoinRow>,
    /// What it dials once it has joined, at addresses that the cluster tells it.
    pub legs: Vec<Leg>,
    /// The address that it gives others for those, if that is not its private one.
    pub advertises: Words,
    /// Without one of these, its own address is that of the default route.
    pub chooses_address: Words,
    pub serves: Vec<ServeRow>,
    pub binds: Vec<BindRow>,
    pub dials: Vec<DialRow>,
    pub images: Option<ImagesRow>,
    pub pods: Option<RangeRow>,
    pub services: Option<RangeRow>,
    /// If it runs as a service that brings a pod network, the values that turn that off.
    pub network_off_if: Option<BTreeMap<String, String>>,

    // What it refuses.
    pub refuses: Vec<RefusalRow>,
    /// When no second server can join it. Each `reason` follows the machine's name.
    pub takes_no_servers: Vec<RefusalRow>,
    pub agree: Vec<Agreement>,
    /// The setting that names its node, which no other may share.
    pub node_name: Option<NodeNameRow>,
    /// If the cloud runs its cluster: the setting that names that, and the type of its resource.
    pub cluster: Option<ClusterRow>,
    /// The setting that lists its node's labels, and the one that holds flags for its kubelet.
    pub labels: Words,
    pub kubelet_flags: Words,
}

impl Software {
    pub fn all() -> &'static [Self] {
        &TABLE.software
    }

    /// For a row that code reads the settings of. A test fails if there is none.
    pub fn named(name: &str) -> &'static Self {
        built_in::table(Self::all().iter().find(|row| row.name == name).ok_or(name))
    }

    /// The role that it has however it is started, if there is one.
    pub fn only_role(&self) -> Option<Role> {
        let mut roles = self.starts.iter().filter(|start| !start.is_client).map(|start| start.role);
        roles.next()?.filter(|first| roles.all(|role| role == Some(*first)))
    }

    pub fn family(&self) -> &str {
        self.family.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeNameRow {
    #[serde(default)]
    pub when: When,
    pub setting: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterRow {
    pub setting: String,
    pub resource: String,
}

/// A script that takes the software's variables, as k3s's does.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct InstallerRow {
    /// How the names of the software's variables start. The script's own have `INSTALL_` before that.
    pub prefix: String,
    /// A script that is given this variable is the installer, from the image or from a mirror.
    pub offline: String,
    /// If it writes a unit with its arguments and variables and starts that, the variables that keep it from starting.
    pub starts_unless: Option<Words>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct StartRow {
    /// A subcommand of the program.
    pub command: Option<String>,
    /// With one of these as its next operand or as an option, the subcommand does only a part of its work.
    pub except: Words,
    /// Or a glob for one of its packaged systemd units.
    pub unit: Words,
    pub role: Option<Role>,
    pub founds: bool,
    /// An image may have given this name to an agent's unit, so the role holds only if it joins nowhere.
    pub may_be_agent: bool,
    pub only_installs: bool,
    /// It tells a running daemon where to join, and reads none of that one's files.
    pub is_client: bool,
    /// The unit is ordered after cloud-init's last stage.
    pub is_after_cloud_init: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartedBy {
    pub command: String,
    pub units: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConfigRow {
    pub format: ConfigFormat,
    /// Globs.
    #[serde(default)]
    pub paths: Words,
    /// A glob that follows the path of a file, for those that are read after it.
    pub drop_ins: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConfigFormat {
    Yaml,
    /// Or JSON. Of a folder, only the files with those endings are read.
    Hcl,
    /// Lines of `NAME=VALUE`.
    Variables,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SettingRow {
    pub option: Option<Words>,
    /// Dotted paths. The labels of an HCL block are parts of them.
    pub key: Option<Words>,
    pub variable: Words,
    /// The subcommand's operand gives it too.
    pub operand: bool,
    /// Every value counts, and not only the last.
    pub repeats: bool,
    pub holds: Option<Held>,
    /// The setting that names a file with its value, and wins over it.
    pub in_file: Option<String>,
    pub default: Option<String>,
    /// A founder that is not given it draws one at random.
    pub is_made_up: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Held {
    /// A kubeconfig, its path or its URL. It may be in gzip and base64.
    Kubeconfig,
}

/// When a part of a row applies. All that is given must hold.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct When {
    pub role: Option<Role>,
    pub founds: Option<bool>,
    /// The installer was given no subcommand, and chose the role.
    pub role_by_installer: bool,
    /// Globs, of which the machine's instance type fits one.
    pub instance_types: Option<Words>,
    /// Each of these settings is given, and is not `false`.
    pub set: Words,
    /// None of these is. For a refusal that must be certain, and otherwise it is enough that the files do not give one.
    pub unset: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct JoinRow {
    #[serde(default)]
    pub when: When,
    /// The settings that give the address.
    pub at: Words,
    /// The setting that gives the port of an address that has none.
    #[serde(default)]
    pub port: Words,
    pub service: Service,
    /// Completes "cannot reach …".
    pub purpose: String,
    pub form: Option<AddressForm>,
    /// It also sends a request there through the script's proxy.
    #[serde(default)]
    pub takes_proxy: bool,
    /// A founder dials it only to wait for itself.
    #[serde(default)]
    pub is_own_wait: bool,
    /// If no setting shows the address, the token hides it.
    #[serde(default)]
    pub may_be_in_token: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AddressForm {
    HttpsUrl,
    /// With a port or without, but with no scheme.
    Host,
    HostAndPort,
    /// A list of addresses, of which one must answer, or of queries such as `provider=aws tag_key=K tag_value=V`.
    AnyPeer,
    /// A list of `NAME=URL`, of which all must answer but the one of the setting `name`.
    NamedPeers,
    /// A list of URLs of etcd, PostgreSQL or MySQL.
    Datastore,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Leg {
    #[serde(default)]
    pub when: When,
    pub to: LegTarget,
    pub service: Service,
    pub purpose: String,
    /// It dials the address that the other machine advertises, and not always its private one.
    #[serde(default)]
    pub at_advertised: bool,
    /// It tries the host that it joined at too, and either will do.
    #[serde(default)]
    pub or_join_address: bool,
    /// The node joins without it, so a block is a warning.
    #[serde(default)]
    pub is_optional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LegTarget {
    /// From each machine that is no server.
    AnyServer,
    /// From each server, if all of them have the leg.
    EachServer,
    EachMember,
    /// The address that the founder waits for itself at, or else its own.
    Founder,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ServeRow {
    pub service: Service,
    /// Settings that hold a port, or an address with one.
    #[serde(default)]
    pub port: Words,
    /// Settings that hold the address that it listens on.
    #[serde(default)]
    pub address: Words,
    /// Not only servers serve it.
    #[serde(default)]
    pub by_agents: bool,
}

/// A setting whose address must be on one of the machine's interfaces.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct BindRow {
    #[serde(default)]
    pub when: When,
    pub setting: String,
    /// It takes a loopback address to mean a routable one on the interface `lo`.
    #[serde(default)]
    pub refuses_loopback: bool,
}

/// What it connects to outside its cluster as it starts.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct DialRow {
    pub when: When,
    pub at: Words,
    pub form: Option<AddressForm>,
    /// The service of AWS that it dials if no setting gives an address.
    pub aws: Option<String>,
    pub purpose: String,
    pub kind: Option<DialKind>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DialKind {
    Join,
    Download,
    Optional,
}

/// The container images that it pulls as it starts, where the boot has installed it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ImagesRow {
    /// Unless the setting `system-default-registry` names another.
    pub registry: String,
    /// Globs for the word of a command that puts them on the machine instead.
    pub staged_as: Words,
    /// The file that names mirrors.
    pub mirrors: String,
    #[serde(default)]
    pub is_optional: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RangeRow {
    pub setting: String,
    pub default: Option<IpNet>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RefusalRow {
    pub when: When,
    /// It is about any of these options, or about any but these. They are globs, and `{}` in the reason is the option.
    pub options: Option<Words>,
    pub options_but: Option<Words>,
    /// Or about a value of this setting that does not fit the regular expression.
    pub value_of: Option<String>,
    pub unless_like: String,
    /// Another version may take it, or it may be meant, so it is no more than a doubt.
    pub is_doubt: bool,
    pub reason: String,
    pub help: String,
}

/// Settings that must be the same on all machines of a cluster to which it applies.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Agreement {
    pub when: When,
    pub on: Words,
    /// A setting whose value a server takes from the others too.
    pub or: Option<String>,
    /// Globs for values that are spelled in another way, and so cannot be compared.
    pub unless_like: Words,
    pub ignores_case: bool,
    /// Servers with different values federate, and each of the others needs only one of them.
    pub may_federate: bool,
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn the_table_fits_its_schema() {
        let table: SoftwareTable = toml::from_str(TEXT).unwrap();
        assert!(table.software.iter().map(|row| &row.name).all_unique());
        for row in &table.software {
            assert!(row._source.is_some(), "{} cites no source", row.name);
            let joined = row.joins.iter().map(|it| &it.service);
            let services =
                joined.chain(row.legs.iter().map(|it| &it.service)).chain(row.serves.iter().map(|it| &it.service));
            for service in services.chain([&Service::API, &Service::K0S, &Service::TRUSTD]) {
                assert_ne!(service.port(), 0, "{}: {service:?}", row.name);
            }
            for rule in row.refuses.iter().chain(&row.takes_no_servers) {
                assert!(!rule.reason.is_empty() && !rule.help.is_empty(), "{}", row.name);
                assert_eq!(rule.value_of.is_some(), !rule.unless_like.is_empty(), "{}", rule.reason);
                assert_eq!(
                    rule.options.is_some() || rule.options_but.is_some(),
                    rule.reason.contains("{}"),
                    "{}",
                    rule.reason
                );
                regex::Regex::new(&rule.unless_like).unwrap();
            }
            assert!(row.starts.iter().all(|start| start.command.is_some() == start.unit.is_empty()), "{}", row.name);
            assert!(row.dials.iter().all(|dial| !dial.purpose.is_empty()), "{}", row.name);
            assert!(row.finds_peers_through.iter().all(|other| Software::named(other).name == *other), "{}", row.name);
        }
        for name in ["kubeadm", "k0s", "Talos", "the kubelet", "Consul"] {
            assert_eq!(Software::named(name).name, name);
        }
    }
}
