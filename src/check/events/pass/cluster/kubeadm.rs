//! kubeadm, and the first node of Canonical Kubernetes.

use std::net::IpAddr;

use crate::check::Need;
use crate::check::events::pass::proxy::{self, Client};
use crate::check::events::pass::{Followed, Invocation};
use crate::check::events::{Member, RangeKind, Role, Store};
use crate::check::model::url::Authority;
use crate::check::programs::clusters::{API_PORT, CANONICAL, ETCD_CLIENT_PORT, KUBEADM, Service};
use crate::userdata::Text;

pub fn member(boot: &Followed, run: &Invocation<'_>) -> Option<Member> {
    let founds = run.arguments.after("init").is_some_and(<[_]>::is_empty);
    if !founds && run.arguments.after("join").is_none() {
        return None;
    }
    let config = run.arguments.value("--config").map(|path| boot.transcript.file(path).map(|file| &file.text));
    let is_open = config.is_some_and(|file| file.is_none_or(|file| boot.has_unknown_lines(file)));
    let setting = |option, path: &str| match run.arguments.value(option) {
        Some(value) => vec![value.clone()],
        None => config.flatten().map(|file| boot.yaml_values(file, path)).unwrap_or_default(),
    };
    let is_server = founds
        || run.arguments.has("--control-plane")
        || config.flatten().is_some_and(|file| file.lines().any(|line| line.starts_with("controlPlane:")));
    let is_agent = !is_open && run.arguments.operands.iter().skip(2).all(|word| boot.is_known(word));
    let role = if is_server { Some(Role::Server) } else { is_agent.then_some(Role::Agent) };
    let mut member = Member { founds, ..Member::new(&KUBEADM, role) };
    for address in addresses(boot, run) {
        let is_kubeconfig = run.arguments.has("--discovery-file");
        let lacks_port = !founds && super::is_bare_host(boot, &address) && Authority::parse(&address).port.is_none();
        if !is_kubeconfig && (address.contains("://") || lacks_port) {
            let reason = "kubeadm takes this address only as HOST:PORT".to_owned();
            member.refuse(boot, &address, reason, format!("write it as `HOST:{API_PORT}`, with no scheme"));
        }
        member.join(Service::Api, "the API server", boot.endpoint(&address, API_PORT));
        // kubeadm itself takes the script's proxy. The kubelet, which dials next, does not.
        let url = Text::join([&"https://".into(), &address], "");
        let request = Client { boot, run: Some(run), rules: None }.request("", &url);
        member.needs.extend((!founds && request.purpose == proxy::PURPOSE).then_some(request));
    }
    member.lacks_address = !founds && member.joins.is_empty();
    if !is_server {
        return Some(member);
    }
    let own = if founds { "localAPIEndpoint" } else { "controlPlane.localAPIEndpoint" };
    let ports = setting("--apiserver-bind-port", &format!("{own}.bindPort"));
    if is_open && ports.is_empty() {
        member.serves.push((Service::Api, None));
    } else {
        member.serve(Service::Api, &ports);
    }
    let stores = config.flatten().map(|file| boot.yaml_values(file, "etcd.external.endpoints")).unwrap_or_default();
    if config.flatten().is_some_and(|file| file.lines().any(|line| line.trim() == "external:")) {
        member.store = Store::Outside;
    }
    member.needs.extend(
        stores
            .iter()
            .filter(|url| url.contains("://"))
            .map(|url| Need::one("its etcd", boot.endpoint(url, ETCD_CLIENT_PORT))),
    );
    let advertised = setting("--apiserver-advertise-address", &format!("{own}.advertiseAddress"));
    member.advertises_default_address = advertised.is_empty() && !is_open;
    // kubeadm takes a loopback address to mean a routable one on the interface `lo`.
    let is_loopback = |address: &&Text| address.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    if let Some(address) = advertised.iter().find(is_loopback).filter(|_| !super::sets_up(boot, "lo")) {
        let reason = "kubeadm does not advertise a loopback address".to_owned();
        member.refuse(boot, address, reason, "leave it out, or give the machine's private address");
    }
    // The local etcd listens on the advertised address.
    if member.store == Store::Etcd {
        member.bind(boot, "the advertised address", &advertised, API_PORT);
    }
    if founds {
        let pods = setting("--pod-network-cidr", "networking.podSubnet");
        member.leaves_pod_range_open = pods.is_empty() && !is_open;
        member.claim(boot, RangeKind::Pod, "--pod-network-cidr", &pods);
        let services = setting("--service-cidr", "networking.serviceSubnet");
        if !(is_open && services.is_empty()) {
            member.claim(boot, RangeKind::Service, "--service-cidr", &services);
        }
    }
    Some(member)
}

/// Where `kubeadm join` finds the cluster, or where `kubeadm init` waits for its own API server.
pub fn addresses(boot: &Followed, run: &Invocation<'_>) -> Vec<Text> {
    let arguments = &run.arguments;
    let (given, setting) = match (arguments.after("join"), arguments.after("init")) {
        (Some(operands), _) => {
            let discovery = arguments.value("--discovery-file").filter(|file| file.contains("://"));
            let address = operands.iter().find(|operand| operand.contains(':')).or(operands.first());
            (address.filter(|it| it.as_str() != "phase").or(discovery), "discovery.bootstrapToken.apiServerEndpoint")
        }
        (_, Some([])) => (arguments.value("--control-plane-endpoint"), "controlPlaneEndpoint"),
        _ => return Vec::new(),
    };
    let file = |option| arguments.value(option).and_then(|path| boot.transcript.file(path));
    match (given, file("--config"), file("--discovery-file")) {
        (Some(address), ..) => vec![address.clone()],
        (None, Some(config), _) => boot.yaml_values(&config.text, setting),
        (None, None, Some(kubeconfig)) => super::servers_in(boot, &kubeconfig.text),
        (None, None, None) => Vec::new(),
    }
}

/// Its joins hide their address in a token, so only `k8s bootstrap` tells much.
pub fn canonical_member(boot: &Followed, run: &Invocation<'_>) -> Option<Member> {
    if run.arguments.after("join-cluster").is_some() {
        return Some(Member { lacks_address: true, has_address_in_token: true, ..Member::new(&CANONICAL, None) });
    }
    run.arguments.after("bootstrap")?;
    let mut member = Member { founds: true, ..Member::new(&CANONICAL, None) };
    let config = match run.arguments.value("--file").map(Text::as_str) {
        None => Some(Text::default()),
        Some("-") => run.step.input.clone(),
        Some(path) => boot.transcript.file(path).map(|file| file.text.clone()),
    };
    if let Some(config) = config.filter(|config| !boot.has_unknown_lines(config)) {
        member.claim(boot, RangeKind::Pod, "pod-cidr", &boot.yaml_values(&config, "pod-cidr"));
        member.claim(boot, RangeKind::Service, "service-cidr", &boot.yaml_values(&config, "service-cidr"));
    }
    Some(member)
}
