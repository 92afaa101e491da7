//! The address at which a node joins its cluster: k3s, RKE2, k0s and kubeadm.

use super::{Boot, proxy};
use crate::check::programs::clusters::{API_PORT, K0S_JOIN_PORT, RANCHER, RKE2_JOIN_PORT, Rancher};
use crate::check::programs::{Arguments, Invocation, Program};
use crate::check::{Demand, Endpoint, Host, Need, NeedKind};
use crate::userdata::{self, Step, Text};

/// Each join, with the step that makes it unless a service does. `dialled` is what the script connects to besides.
pub fn needs<'a, 'n>(
    boot: &Boot,
    runs: &[Invocation<'a>],
    dialled: impl Iterator<Item = &'n Need>,
) -> Vec<(Option<&'a Step>, Need)> {
    let waits_for_api =
        dialled.flat_map(|need| &need.endpoints).any(|endpoint| [API_PORT, K0S_JOIN_PORT].contains(&endpoint.port));
    let mut needs = Vec::new();
    for rancher in &RANCHER {
        for (step, url) in rancher.addresses(boot, runs) {
            let server = Need::one(format!("the {} server", rancher.product), boot.endpoint(&url, 443));
            let api = api_beside_supervisor(&server);
            needs.extend([server].into_iter().chain(api).map(|need| (step, need)));
        }
    }
    needs.extend(datastores(boot, runs).into_iter().map(|endpoint| (None, Need::one("the k3s datastore", endpoint))));
    for run in runs {
        let found = match run.program() {
            "kubeadm" => kubeadm_addresses(boot, &run.arguments)
                .iter()
                .map(|url| Need::one("the API server", boot.endpoint(url, API_PORT)))
                .collect(),
            "k0s" => k0s(boot, run, waits_for_api),
            _ => Vec::new(),
        };
        needs.extend(found.into_iter().map(|need| (Some(run.step), need)));
    }
    if needs.is_empty() {
        needs.extend(runs.iter().filter_map(|run| Some((Some(run.step), handed_over(boot, run)?))));
    }
    for file in RANCHER.iter().filter_map(|rancher| boot.transcript.files.get(rancher.config)) {
        let registries = settings(boot, &file.text, "system-default-registry");
        needs.extend(registries.iter().map(|registry| {
            (None, Need::one("its image registry", boot.endpoint(registry, 443)).of_kind(NeedKind::Download))
        }));
    }
    needs
}

/// Whether `run` starts a control plane that is given no other to join.
pub fn founds(boot: &Boot, run: &Invocation<'_>) -> bool {
    let has = |wanted: &str| run.words.iter().any(|word| word.as_str() == wanted);
    let is_given = |role| has(role) || run.step.environment.values().any(|value| value.starts_with(role));
    let is_server = |rancher: &Rancher| {
        // An installer makes a server unless it is told otherwise, but any other script may do anything.
        let is_server = (run.installer.is_some() || is_given("server")) && !is_given("agent");
        rancher.is_started_by(run) && is_server && rancher.addresses(boot, std::slice::from_ref(run)).is_empty()
    };
    match run.program() {
        "kubeadm" => has("init"),
        "k0s" => has("controller") && !run.words.iter().any(|word| word.starts_with("--token-file")),
        "k8s" => has("bootstrap"),
        _ => RANCHER.iter().any(is_server),
    }
}

/// The URL of a control plane that is given to a script of the image's own, or edited into the service's configuration.
fn handed_over(boot: &Boot, run: &Invocation<'_>) -> Option<Need> {
    let is_script =
        run.is_script() || run.words.first().is_some_and(|path| path.starts_with("/opt/") || path.starts_with("./"));
    let edits_config = run.program() == "yq"
        && RANCHER.iter().any(|rancher| run.words.iter().any(|word| word.starts_with(rancher.config)));
    let words = run.words.iter().filter(|_| is_script || edits_config);
    let urls = words.flat_map(|word| {
        word.split(['=', '"', ' ']).filter(|part| part.starts_with("https://")).map(|url| word.part(url))
    });
    let endpoint = urls
        .map(|url| boot.endpoint(&url, 443))
        .find(|endpoint| [API_PORT, K0S_JOIN_PORT, RKE2_JOIN_PORT].contains(&endpoint.port))?;
    Some(Need::one("the control plane", endpoint))
}

/// The values at a dotted path in a YAML file that the boot writes. A value that Terraform could not
/// work out and that stands for whole lines is given too, since those may hold the setting.
pub fn settings(boot: &Boot, file: &Text, path: &str) -> Vec<Text> {
    let key = path.rsplit('.').next().unwrap_or_default();
    let mut values = Vec::new();
    for text in boot.transcript.choices(file) {
        let documents = text
            .detached_yaml()
            .ok()
            .filter(|documents| documents.iter().all(|document| document.as_scalar().is_none()));
        if let Some(documents) = documents {
            values.extend(documents.iter().filter_map(|document| text.scalar(document.at(path)?)));
            continue;
        }
        // Lines that only Terraform or the machine knows make the YAML invalid, but the other lines still count.
        let pairs = text
            .lines()
            .filter_map(|line| line.split_once(": "))
            .filter(|(name, _)| name.trim_matches([' ', '"']) == key);
        let written = pairs
            .filter_map(|(_, value)| value.split_whitespace().next())
            .map(|value| value.trim_matches(['"', '\'', ',']))
            .next_back();
        let missing = || {
            text.lines()
                .filter_map(|line| line.split([' ', ':']).find(|word| !word.is_empty()))
                .find(|word| boot.missing_value(word).is_some())
        };
        values.extend(written.or_else(missing).map(|value| text.part(value)));
    }
    values.retain(|value| !value.is_empty());
    values
}

impl Rancher {
    /// An option wins over the environment, and that over the configuration file.
    fn addresses<'a>(&self, boot: &Boot, runs: &[Invocation<'a>]) -> Vec<(Option<&'a Step>, Text)> {
        let mut found = Vec::new();
        let mut config = self.config.to_owned();
        for run in runs.iter().filter(|run| self.is_started_by(run)) {
            for arguments in self.arguments(boot, run) {
                let url = arguments.value("--server -s").or(run.variable(self.url_variable));
                let urls = url.into_iter().flat_map(|url| boot.transcript.choices(url));
                found.extend(urls.filter(|url| !url.is_empty()).map(|url| (Some(run.step), url)));
                config = arguments.value("--config -c").map_or(config, |path| path.as_str().to_owned());
            }
        }
        if found.is_empty() {
            let key = format!("{}=", self.url_variable);
            found.extend(
                self.environment_files
                    .iter()
                    .find_map(|start| proxy::setting(boot, start, &key))
                    .map(|url| (None, url)),
            );
        }
        if found.is_empty() {
            let files = boot.transcript.files.iter().filter(|(path, _)| path.starts_with(&config));
            let last = files.map(|(_, file)| settings(boot, &file.text, "server")).rfind(|urls| !urls.is_empty());
            found.extend(last.into_iter().flatten().map(|url| (None, url)));
        }
        found
    }

    /// The command line with the installer's variable before it, once for each value that the variable can have.
    fn arguments(&self, boot: &Boot, run: &Invocation<'_>) -> Vec<Arguments> {
        let valued = Program::named(self.program).valued;
        let parse = |exec: &Text| {
            let words = exec.split_whitespace().map(|word| exec.part(word.trim_matches(['"', '\''])));
            Arguments::parse(&words.chain(run.words.iter().skip(1).cloned()).collect::<Vec<_>>(), valued)
        };
        boot.transcript
            .choices(run.variable(self.exec_variable).unwrap_or(&Text::default()))
            .iter()
            .map(parse)
            .collect()
    }

    fn is_started_by(&self, run: &Invocation<'_>) -> bool {
        if let Some(installer) = run.installer {
            return installer.product == self.product;
        }
        let has_role = run.words.iter().skip(1).any(|word| matches!(word.as_str(), "agent" | "server"));
        // An installer from a mirror or from the image is told by what it is given.
        let prefixes =
            [format!("{}_", self.program.to_uppercase()), format!("INSTALL_{}_", self.program.to_uppercase())];
        let is_meant = run.step.environment.keys().any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
            || run.words.iter().any(|word| word.contains(self.program));
        (run.program() == self.program && has_role) || (run.is_script() && is_meant)
    }
}

/// k3s servers with an external database or etcd meet there, and not at one another.
fn datastores(boot: &Boot, runs: &[Invocation<'_>]) -> Vec<Endpoint> {
    const SETTING: &str = "datastore-endpoint";
    let [k3s, _] = &RANCHER;
    let given = runs.iter().filter(|run| k3s.is_started_by(run)).filter_map(|run| {
        let option = format!("--{SETTING}");
        let in_exec = k3s.arguments(boot, run).iter().find_map(|arguments| arguments.value(&option).cloned());
        in_exec.or(run.variable("K3S_DATASTORE_ENDPOINT").cloned())
    });
    let configured =
        boot.transcript.files.get(k3s.config).into_iter().flat_map(|file| settings(boot, &file.text, SETTING));
    let lists: Vec<Text> = given.chain(configured).collect();
    let urls =
        lists.iter().flat_map(|list| list.split(',').filter(|url| url.contains("://")).map(|url| list.part(url)));
    let endpoint = |url: Text| match url.split_once("tcp(").and_then(|(_, rest)| rest.split_once(')')) {
        Some((address, _)) => boot.endpoint(&url.part(address), 3306),
        // A password may hold characters that would end the host.
        None if url.starts_with("postgres") => {
            boot.endpoint(&url.part(url.rsplit('@').next().unwrap_or_default()), 5432)
        }
        None => boot.endpoint(&url, 2379),
    };
    urls.map(endpoint).collect()
}

/// An RKE2 node registers on one port and then talks to the API on another. It learns the servers'
/// own addresses by then, so only a server that is dialled directly must serve both.
fn api_beside_supervisor(server: &Need) -> Option<Need> {
    let endpoint = server.endpoints.first().filter(|endpoint| endpoint.port == RKE2_JOIN_PORT)?;
    let demand = match &endpoint.host {
        Host::Unknown { .. } => return None,
        Host::Attribute { attribute, .. } if attribute.starts_with("private_") => Demand::All,
        _ => Demand::Optional,
    };
    Some(Need { demand, ..Need::one("the API server", Endpoint { port: API_PORT, ..endpoint.clone() }) })
}

/// Where `kubeadm join` finds the cluster, or where `kubeadm init` waits for its own API server.
pub fn kubeadm_addresses(boot: &Boot, arguments: &Arguments) -> Vec<Text> {
    let (given, setting) = match (arguments.after("join"), arguments.after("init")) {
        (Some(operands), _) => {
            let discovery = arguments.value("--discovery-file").filter(|file| file.contains("://"));
            let address = operands.iter().find(|operand| operand.contains(':')).or(operands.first());
            (
                address.filter(|address| address.as_str() != "phase").or(discovery),
                "discovery.bootstrapToken.apiServerEndpoint",
            )
        }
        (_, Some([])) => (arguments.value("--control-plane-endpoint"), "controlPlaneEndpoint"),
        _ => return Vec::new(),
    };
    let file = |option| arguments.value(option).and_then(|path| boot.transcript.file(path));
    match (given, file("--config"), file("--discovery-file")) {
        (Some(address), ..) => vec![address.clone()],
        (None, Some(config), _) => settings(boot, &config.text, setting),
        (None, None, Some(kubeconfig)) => servers_in(&kubeconfig.text),
        (None, None, None) => Vec::new(),
    }
}

fn servers_in(kubeconfig: &Text) -> Vec<Text> {
    let documents = kubeconfig.detached_yaml().unwrap_or_default();
    let clusters = documents.iter().flat_map(|document| document.items_at("clusters"));
    clusters.filter_map(|cluster| kubeconfig.scalar(cluster.at("cluster.server")?)).collect()
}

/// A k0s join token is a kubeconfig in gzip and base64, and holds the address.
fn k0s(boot: &Boot, run: &Invocation<'_>, waits_for_api: bool) -> Vec<Need> {
    const PURPOSE: &str = "the k0s controller";
    let arguments = &run.arguments;
    let Some(operands) = arguments.after("install? worker|controller") else { return Vec::new() };
    let file = arguments.value("--token-file");
    let Some(named) = file.or(operands.first()).or(run.variable("K0S_TOKEN")) else { return Vec::new() };
    let token = file.and_then(|path| boot.transcript.file(path)).map_or(named, |file| &file.text);
    let parts =
        boot.transcript.choices(token).into_iter().flat_map(|token| userdata::unwrap(token).unwrap_or_default());
    let servers: Vec<Text> = parts.flat_map(|part| servers_in(&part.text)).collect();
    if !servers.is_empty() {
        return servers.iter().map(|url| Need::one(PURPOSE, boot.endpoint(url, API_PORT))).collect();
    }
    // The controllers put this address into every token that they issue.
    let config = boot.transcript.file(arguments.value("--config -c").map_or("/etc/k0s/k0s.yaml", Text::as_str));
    if let Some(address) = config.and_then(|config| settings(boot, &config.text, "spec.api.externalAddress").pop()) {
        let is_worker = arguments.operands.iter().any(|word| word.as_str() == "worker");
        return vec![Need::one(PURPOSE, boot.endpoint(&address, if is_worker { API_PORT } else { K0S_JOIN_PORT }))];
    }
    if waits_for_api {
        return Vec::new();
    }
    let reason = "the address is inside a join token that the files do not hold".to_owned();
    let help =
        "wait for the controller's port before the join, as with `until nc -z HOST 6443`, and that address is traced"
            .to_owned();
    let written = boot.locate(run.step.place.as_ref()).map(|place| place.first_line());
    vec![Need::one(PURPOSE, Endpoint { written, ..Endpoint::tcp(Host::Unknown { reason, help }, API_PORT) })]
}
