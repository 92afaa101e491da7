//! k3s and RKE2, which take the same settings from options, variables and a configuration file.

use itertools::Itertools;

use super::Started;
use crate::check::events::pass::settings::{is_log, setting_lines, value_in};
use crate::check::events::pass::{Followed, Invocation};
use crate::check::events::{Member, RangeKind, Role, Store};
use crate::check::programs::clusters::{API_PORT, ETCD_CLIENT_PORT, Rancher, Service};
use crate::check::programs::{Arguments, Program};
use crate::check::{Demand, Endpoint, Host, Need, NeedKind, Obstacle};
use crate::userdata::Text;

/// One way that the service is started, and where its settings come from.
struct Start<'a> {
    boot: &'a Followed,
    rancher: &'static Rancher,
    run: Option<&'a Invocation<'a>>,
    /// The service gets the variables of `run`. systemd passes none on, but k3s's installer saves them.
    has_variables: bool,
    arguments: Arguments,
    role: Option<Role>,
}

pub(super) fn members<'a>(
    boot: &'a Followed,
    rancher: &'static Rancher,
    runs: &'a [Invocation<'a>],
) -> Vec<Started<'a>> {
    let bare = |run, role| Start { boot, rancher, run, has_variables: false, arguments: Arguments::default(), role };
    let mut starts = runs.iter().flat_map(|run| commanded(boot, rancher, run)).collect_vec();
    if starts.iter().all(|start| start.role.is_none()) {
        let units = runs.iter().filter_map(|run| Some((run, unit_started_by(rancher, run)?)));
        starts.extend(units.unique_by(|(_, unit)| *unit).map(|(run, unit)| {
            let start = bare(Some(run), role_named(unit));
            // The unit `k3s` is a server's, unless an image gave that name to an agent's.
            let is_server = unit.is_empty() && start.addresses().is_empty();
            Start { role: start.role.or(is_server.then_some(Role::Server)), ..start }
        }));
    }
    if starts.is_empty() {
        // The image may start it, with what the user-data writes.
        starts.extend(
            Some(bare(None, None)).filter(|start| !start.config_files().is_empty() || !start.addresses().is_empty()),
        );
    }
    let mut members = starts.iter().map(|start| Started { member: start.member(), run: start.run }).collect_vec();
    if let Some((Started { member, .. }, installer)) = members.first_mut().zip(installed_only(boot, rancher, runs)) {
        let name = rancher.software.name;
        let reason = format!("the installer does not start {name}, and no later command does");
        let help = "start its unit with `systemctl enable --now`, or accept this unknown";
        let doubt = Obstacle::unknown(reason, help).headline(format!("cannot tell whether {name} ever starts"));
        member.refusals.push(doubt.at(boot.locate(installer.step.place.as_ref()).map(|place| place.first_line())));
    }
    members
}

/// The run of an installer that does not start the service, if nothing else may start it either.
fn installed_only<'a>(boot: &Followed, rancher: &Rancher, runs: &'a [Invocation<'a>]) -> Option<&'a Invocation<'a>> {
    let is_its = |run: &&Invocation<'_>| run.installer.is_some_and(|it| it.product == rancher.software.name);
    let skips_start = |run: &Invocation<'_>| {
        let is_on = |name| run.variable(name).is_some_and(|value| value.as_str() == "true");
        !rancher.installer_starts_it || is_on("INSTALL_K3S_SKIP_START") || is_on("INSTALL_K3S_SKIP_ENABLE")
    };
    let installer = runs.iter().rfind(is_its).filter(|run| skips_start(run))?;
    let may_start = |run: &Invocation<'_>| {
        let has =
            |words: &[&str]| run.words.iter().any(|word| words.contains(&word.rsplit('/').next().unwrap_or(word)));
        let may_name_it = run.words.iter().any(|word| word.contains(rancher.program) || !boot.is_known(word));
        (may_name_it && has(&["start", "restart", "--now", rancher.program]))
            || has(&["reboot", "shutdown"])
            || (run.is_script() && run.installer.is_none())
    };
    // cloud-config may reboot, Ignition may enable the unit, and another unit may want it.
    let transcript = &boot.transcript;
    let is_started =
        transcript.reboots || transcript.started_units.iter().any(|unit| unit.starts_with(rancher.program));
    let is_open = is_started || !transcript.gaps.is_empty() || boot.given.script.is_none();
    (!is_open && !runs.iter().any(may_start)).then_some(installer)
}

/// If `run` starts or enables one of the units, what follows the program's name there: `agent` for `rke2-agent`.
fn unit_started_by<'r>(rancher: &Rancher, run: &'r Invocation<'_>) -> Option<&'r str> {
    let units = run.after("systemctl", "start|restart|enable")?.iter().map(|unit| unit.trim_end_matches(".service"));
    let mut endings = units.filter_map(|unit| unit.strip_prefix(rancher.program));
    endings.find_map(|ending| if ending.is_empty() { Some(ending) } else { ending.strip_prefix('-') })
}

/// Whether a command is given `url`, or a file other than a log sets something to it.
fn is_used(boot: &Followed, url: &str) -> bool {
    let words = boot.transcript.steps.iter().flat_map(|step| &step.words).map(Text::as_str);
    let files = boot.transcript.files.iter().filter(|(path, _)| !is_log(path));
    words.chain(files.flat_map(|(_, file)| setting_lines(&file.text))).any(|text| text.contains(url))
}

fn role_named(word: &str) -> Option<Role> {
    match word {
        "server" => Some(Role::Server),
        "agent" => Some(Role::Agent),
        _ => None,
    }
}

/// The starts that `run` makes, if it is the program itself or an installer: one for each value of `INSTALL_K3S_EXEC`.
fn commanded<'a>(boot: &'a Followed, rancher: &'static Rancher, run: &'a Invocation<'a>) -> Vec<Start<'a>> {
    let is_direct = run.program() == rancher.program && run.arguments.after("server|agent").is_some();
    let is_installer =
        run.installer.is_some_and(|it| it.product == rancher.software.name) && rancher.installer_starts_it;
    // An installer from a mirror or from the image is told by what it is given.
    let is_meant = || {
        let has_prefix = |name: &String| name.trim_start_matches("INSTALL_").starts_with(rancher.prefix);
        run.step.environment.keys().any(has_prefix) || run.words.iter().any(|word| word.contains(rancher.program))
    };
    if !(is_direct || is_installer || (run.installer.is_none() && run.is_script() && is_meant())) {
        return Vec::new();
    }
    let exec = run.variable(&format!("INSTALL_{}EXEC", rancher.prefix)).filter(|_| !is_direct).cloned();
    let start = |exec: Text| {
        let words = exec.split_whitespace().map(|word| exec.part(word.trim_matches(['"', '\''])));
        let words = words.chain(run.words.iter().skip(1).cloned()).collect_vec();
        let arguments = Arguments::parse(&words, Program::at(rancher.program).map_or("", |row| &row.valued));
        let named = arguments.operands.iter().find_map(|word| role_named(word));
        let may_be_hidden = words.first().is_some_and(|first| !first.starts_with('-') && !boot.is_known(first));
        let urls = boot.transcript.choices(run.variable(&format!("{}URL", rancher.prefix)).unwrap_or(&Text::default()));
        let by_default = match urls.iter().map(|url| url.is_empty()).all_equal_value() {
            Ok(true) if is_installer => Some(Role::Server),
            Ok(false) if is_installer => Some(Role::Agent),
            _ => None,
        };
        let role = named.or(by_default.filter(|_| !may_be_hidden));
        Start { boot, rancher, run: Some(run), has_variables: true, arguments, role }
    };
    boot.transcript.choices(&exec.unwrap_or_default()).into_iter().map(start).collect()
}

impl Start<'_> {
    fn member(&self) -> Member {
        let (boot, name) = (self.boot, self.rancher.software.name);
        let mut member = Member::new(&self.rancher.software, self.role);
        let addresses = self.addresses();
        for url in &addresses {
            self.join(&mut member, url);
        }
        let stores = self.setting("datastore-endpoint", "DATASTORE_ENDPOINT");
        if self.role != Some(Role::Agent) {
            member.needs.extend(
                stores
                    .iter()
                    .flat_map(|list| datastores(boot, list))
                    .map(|it| Need::one(format!("the {name} datastore"), it)),
            );
        }
        let registries = self.setting("system-default-registry", "SYSTEM_DEFAULT_REGISTRY");
        let registry = |host| Need::one("its image registry", boot.endpoint(host, 443)).of_kind(NeedKind::Download);
        member.needs.extend(registries.iter().map(registry));
        member.bind(boot, "node-ip", &self.setting("node-ip", ""), self.rancher.service.port());

        let is_none = |name| self.setting(name, "").iter().any(|value| value.as_str() == "none");
        member.own_network = Some(super::own_network(boot, is_none("flannel-backend") || is_none("cni")));

        let has_unknown_lines = self.config_files().iter().any(|file| boot.has_unknown_lines(file));
        let is_first = self.arguments.has("--cluster-init") || (addresses.is_empty() && !has_unknown_lines);
        // A branch may add the address to the file, and the other arm then founds the cluster.
        let may_lack_address =
            || self.config_files().iter().any(|file| self.may_lack_server(file)) && !self.arguments.has("-s --server");
        member.founds = self.role == Some(Role::Server) && (is_first || may_lack_address());
        member.lacks_address = self.role.is_some() && addresses.is_empty() && !member.founds;
        let is_open = has_unknown_lines || self.has_unknown_options();
        // `advertise-address` moves the API server's address, but not etcd's.
        let is_told = ["node-ip", "flannel-iface"].iter().any(|name| !self.setting(name, "").is_empty());
        member.advertises_default_address = !is_told && !is_open;
        if self.role == Some(Role::Server) {
            self.serve(&mut member, is_open);
        }
        if !stores.is_empty() {
            member.store = Store::Outside;
        } else if member.founds && addresses.is_empty() && !is_open && !self.may_start_etcd() {
            member.store = Store::Single;
        }
        if let Some(url) = self.lost_address().filter(|_| addresses.is_empty()) {
            let reason = format!(
                "{}URL does not reach the installer, so this machine starts a cluster of its own",
                self.rancher.prefix
            );
            member.refuse(
                boot,
                url,
                reason,
                "export it, or put it right before `sh`, after the pipe and after any `sudo`",
            );
            member.refusals.iter_mut().for_each(|it| it.headline = Some(format!("{name} is never told where to join")));
        }
        member
    }

    fn join(&self, member: &mut Member, url: &Text) {
        let (boot, name, service) = (self.boot, self.rancher.software.name, self.rancher.service);
        let scheme = url.split_once("://").map(|(scheme, _)| scheme).filter(|scheme| boot.is_known(scheme));
        if super::is_bare_host(boot, url) || scheme.is_some_and(|scheme| !scheme.eq_ignore_ascii_case("https")) {
            let reason = format!("{name} takes only a server URL that starts with https://");
            member.refuse(boot, url, reason, format!("write it as `https://HOST:{}`", service.port()));
        }
        let endpoint = boot.endpoint(url, service.port());
        // An RKE2 node registers on one port and then talks to the API on another. It learns the servers'
        // own addresses by then, so only a server that is dialled directly must serve both.
        let api = match &endpoint.host {
            _ if service.port() == API_PORT || endpoint.port != service.port() => None,
            Host::Unknown { .. } => None,
            Host::Attribute { attribute, .. } if attribute.starts_with("private_") => Some(Demand::All),
            _ => Some(Demand::Optional),
        };
        member.join(service, format!("the {name} server"), endpoint.clone());
        let api = api.map(|demand| Need::new("the API server", demand, vec![Endpoint { port: API_PORT, ..endpoint }]));
        member.needs.extend(api.map(|need| need.of_kind(NeedKind::Join)));
    }

    /// With `is_open`, any setting may be given where the files do not show it.
    fn serve(&self, member: &mut Member, is_open: bool) {
        let (boot, service) = (self.boot, self.rancher.service);
        // RKE2's ports are fixed.
        let api = self.setting("https-listen-port", "");
        if is_open && api.is_empty() && service.port() == API_PORT {
            member.serves.extend([(service, None), (Service::Api, None)]);
        }
        let supervisor = self.setting("supervisor-port", "");
        member.serve(service, if supervisor.is_empty() && service.port() == API_PORT { &api } else { &supervisor });
        member.serve(Service::Api, &api);
        member.bind(boot, "bind-address", &self.setting("bind-address", ""), service.port());
        for (kind, setting) in [(RangeKind::Pod, "cluster-cidr"), (RangeKind::Service, "service-cidr")] {
            let written = self.setting(setting, "");
            if !(is_open && written.is_empty()) {
                member.claim(boot, kind, setting, &written);
            }
        }
    }

    /// RKE2 always does. An image that has k3s already may have a configuration for it too.
    fn may_start_etcd(&self) -> bool {
        self.rancher.program != "k3s"
            || self.run.is_none_or(|run| run.installer.is_none())
            || self.arguments.has("--cluster-init")
            || self.setting("cluster-init", "CLUSTER_INIT").iter().any(|value| value.as_str() != "false")
    }

    fn addresses(&self) -> Vec<Text> {
        self.setting("server", "URL")
    }

    /// The values of a setting. An option wins over a variable, and that over the last file that sets it.
    fn setting(&self, name: &str, variable: &str) -> Vec<Text> {
        let (boot, Rancher { prefix, program, .. }) = (self.boot, self.rancher);
        let short = if name == "server" { " -s" } else { "" };
        let variable = Some(format!("{prefix}{variable}")).filter(|_| !variable.is_empty());
        let from_files = || {
            let paths = format!("/etc/systemd/system/{program}* /etc/default/{program}* /etc/sysconfig/{program}*");
            boot.files(None, &paths).into_iter().find_map(|(_, file)| value_in(file, variable.as_ref()?))
        };
        let from_run = || self.run.filter(|_| self.has_variables)?.variable(variable.as_ref()?).cloned();
        let given = self.arguments.value(&format!("--{name}{short}")).cloned().or_else(from_run).or_else(from_files);
        let given =
            given.iter().flat_map(|value| boot.transcript.choices(value)).filter(|it| !it.is_empty()).collect_vec();
        if !given.is_empty() {
            return given;
        }
        let mut values = self.config_files().into_iter().rev().map(|file| boot.yaml_values(file, name));
        let mut found = values.find(|values| !values.is_empty()).unwrap_or_default();
        // Lines that are not known stand for a missing address, but are no reason to doubt every other setting.
        found.retain(|value| name == "server" || boot.missing_value(value).is_none());
        found
    }

    /// The configuration file, and then its drop-ins.
    fn config_files(&self) -> Vec<&Text> {
        let variable = || self.run?.variable(&format!("{}CONFIG_FILE", self.rancher.prefix));
        let given = self.arguments.value("--config -c").or_else(variable).map(|path| path.to_string());
        let path = given.unwrap_or_else(|| format!("/etc/rancher/{}/config.yaml", self.rancher.program));
        let files = self.boot.files(None, &format!("{path} {path}.d/*.y*ml")).into_iter();
        files.map(|(_, text)| text).collect()
    }

    fn may_lack_server(&self, file: &Text) -> bool {
        let choices = self.boot.transcript.choices(file);
        !choices.iter().map(|text| self.boot.yaml_values(text, "server").is_empty()).all_equal()
    }

    /// Whether a word that is not known may stand for whole options.
    fn has_unknown_options(&self) -> bool {
        self.arguments.operands.iter().any(|word| !self.boot.is_known(word))
    }

    /// The address in a variable that the script set, but did not pass to the installer.
    fn lost_address(&self) -> Option<&Text> {
        let run = self.run.filter(|run| run.installer.is_some() && self.role == Some(Role::Server))?;
        let (boot, name) = (self.boot, format!("{}URL", self.rancher.prefix));
        let is_meant = self.arguments.has("--cluster-init --tls-san --datastore-endpoint --disable")
            || self.arguments.after("server").is_some()
            || run.step.environment.contains_key(&name);
        let download = boot.transcript.steps.get(run.step.script_from?)?;
        // A variable that is not exported may be meant for another branch, or for the script's own use.
        let is_unused = |url: &&Text| {
            let is_passed = boot.transcript.steps.iter().any(|step| step.environment.contains_key(&name));
            !(run.step.conditional || is_passed || is_used(boot, url))
        };
        let url = download.environment.get(&name).or(boot.transcript.variables.get(&name).filter(is_unused))?;
        (!is_meant && url.contains("://") && !boot.is_own(&boot.endpoint(url, 0).host)).then_some(url)
    }
}

/// Servers with an external database or etcd meet there, and not at one another.
fn datastores<'a>(boot: &'a Followed, list: &'a Text) -> impl Iterator<Item = Endpoint> {
    let urls =
        list.split(',').filter(|url| url.contains("://") && !url.starts_with("sqlite")).map(|url| list.part(url));
    urls.map(|url| match url.split_once("tcp(").and_then(|(_, rest)| rest.split_once(')')) {
        Some((address, _)) => boot.endpoint(&url.part(address), 3306),
        // A password may hold characters that would end the host.
        None if url.starts_with("postgres") => {
            boot.endpoint(&url.part(url.rsplit('@').next().unwrap_or_default()), 5432)
        }
        None => boot.endpoint(&url, ETCD_CLIENT_PORT),
    })
}
