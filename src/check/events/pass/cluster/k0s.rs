//! k0s, whose join token is a kubeconfig in gzip and base64, and so holds the address.

use crate::check::events::pass::settings::setting_lines;
use crate::check::events::pass::{Followed, Invocation};
use crate::check::events::{Member, RangeKind, Role, Store};
use crate::check::programs::clusters::{K0S, Service};
use crate::check::{Endpoint, Host};
use crate::userdata::{self, Text};

const PURPOSE: &str = "the k0s controller";

pub fn member(boot: &Followed, run: &Invocation<'_>) -> Option<Member> {
    let operands = run.arguments.after("install? worker|controller")?;
    let is_worker = run.arguments.after("install? worker").is_some();
    let (role, service) = if is_worker { (Role::Agent, Service::Api) } else { (Role::Server, Service::K0s) };
    let mut member = Member::new(&K0S, Some(role));
    let given = run.arguments.value("--config -c");
    let config = boot.transcript.file(given.map_or("/etc/k0s/k0s.yaml", Text::as_str)).map(|file| &file.text);
    let setting = |path| config.map(|file| boot.yaml_values(file, path)).unwrap_or_default();

    let file = run.arguments.value("--token-file");
    match file.or(operands.first()).or(run.variable("K0S_TOKEN")) {
        Some(named) => {
            let token = file.and_then(|path| boot.transcript.file(path)).map_or(named, |file| &file.text);
            let parts =
                boot.transcript.choices(token).into_iter().flat_map(|it| userdata::unwrap(it).unwrap_or_default());
            let mut servers: Vec<Text> = parts.flat_map(|part| super::servers_in(boot, &part.text)).collect();
            if servers.is_empty() {
                // The controllers put this address into every token that they issue.
                servers = setting("spec.api.externalAddress");
            }
            servers.iter().for_each(|url| member.join(service, PURPOSE, boot.endpoint(url, service.port())));
            if servers.is_empty() {
                member.has_address_in_token = true;
                member.join(service, PURPOSE, Endpoint { written: boot.line_of(run.step), ..hidden_in_token() });
            }
        }
        None => (member.founds, member.lacks_address) = (!is_worker, is_worker),
    }
    // What `k0s config create` prints is not known, and scripts go on to edit it.
    let is_open = config.map_or(given.is_some(), |file| boot.has_unknown_lines(file));
    let has_custom_network = setting("spec.network.provider").iter().any(|provider| provider.as_str() == "custom");
    member.own_network = Some(super::own_network(boot, has_custom_network));
    if is_worker {
        return Some(member);
    }
    for (service, path) in [(Service::Api, "spec.api.port"), (Service::K0s, "spec.api.k0sApiPort")] {
        if is_open {
            member.serves.push((service, None));
        } else {
            member.serve(service, &setting(path));
        }
    }
    if setting("spec.storage.type").iter().any(|kind| kind.as_str() == "kine")
        || config.is_some_and(|file| setting_lines(file).any(|line| line.starts_with("externalCluster:")))
    {
        member.store = Store::Outside;
    }
    if !is_open {
        member.bind(boot, "peerAddress", &setting("spec.storage.etcd.peerAddress"), Service::Api.port());
        member.claim(boot, RangeKind::Pod, "spec.network.podCIDR", &setting("spec.network.podCIDR"));
        member.claim(boot, RangeKind::Service, "spec.network.serviceCIDR", &setting("spec.network.serviceCIDR"));
    }
    Some(member)
}

fn hidden_in_token() -> Endpoint {
    let reason = "the address is inside a join token that the files do not hold".to_owned();
    let help =
        "wait for the controller's port before the join, as with `until nc -z HOST 6443`, and that address is traced";
    Endpoint::tcp(Host::Unknown { reason, help: help.to_owned() }, Service::Api.port())
}
