//! How a boot takes part in a cluster: where it joins, what it serves to others, and the addresses that it claims.
//!
//! A distribution takes its settings from several steps and files, so each is read from the whole boot.

mod k0s;
mod kubeadm;
mod kubelet;
mod plain;
mod rancher;

pub use kubeadm::addresses as kubeadm_addresses;

use super::settings::setting_lines;
use super::{Followed, Invocation};
use crate::check::events::{
    Binding, Change, ClusterRange, Condition, Event, EventKind, Member, OpaqueForm, RangeKind, Role, Timing,
};
use crate::check::programs::clusters::{CONTROL_PLANE_PORTS, RANCHER, SKIPS_NODE_CHECK};
use crate::check::{Cause, Host, NeedKind, Obstacle};
use crate::userdata::Text;

/// A member, and the step that starts it unless the image does.
struct Started<'a> {
    member: Member,
    run: Option<&'a Invocation<'a>>,
}

/// Adds an event for each start of a cluster's software to the `events` of the steps and files.
pub fn add_members(boot: &Followed, runs: &[Invocation<'_>], events: &mut Vec<Event>) {
    let mut started: Vec<Started<'_>> = RANCHER.iter().flat_map(|it| rancher::members(boot, it, runs)).collect();
    for run in runs {
        let member = match run.program() {
            "kubeadm" => kubeadm::member(boot, run),
            "k0s" => k0s::member(boot, run),
            "k8s" => kubeadm::canonical_member(boot, run),
            _ => plain::member(boot, run),
        };
        started.extend(member.map(|member| Started { member, run: Some(run) }));
        if skips_node_check(boot, run) {
            events.push(boot.event(EventKind::Sets(Change::SkipsNodeCheck), run));
        }
    }
    if started.is_empty() {
        started.extend(kubelet::member(boot, runs));
    }
    for Started { mut member, run } in started {
        // What a cron job starts is no part of the boot.
        if run.is_some_and(|run| run.step.scheduled) {
            continue;
        }
        member.place = run.and_then(|run| boot.line_of(run.step));
        take_pod_range(&mut member, events);
        reveal_address(&mut member, events);
        let Some(run) = run else {
            events.push(Event::stated(member.into(), None));
            continue;
        };
        excuse_installer(run, events);
        for need in member.joins.iter_mut().map(|(_, join)| join).chain(&mut member.needs) {
            need.doubt = super::why_it_may_not_run(boot, run.step, need).or(need.doubt.take());
        }
        let kinds = provisions(&member, run).into_iter().chain([member.into()]);
        events.extend(kinds.map(|kind| boot.event(kind, run)));
    }
}

/// A pod network may bring a range of its own, or take its addresses from the machines' subnets by design.
fn take_pod_range(member: &mut Member, events: &[Event]) {
    for event in events {
        let EventKind::Sets(Change::PodNetwork { network, changes_range }) = event.kind else { continue };
        if network.uses_machines_network {
            member.ranges.retain(|claimed| claimed.kind != RangeKind::Pod);
        } else if let Some((range, _)) = network.range
            && member.leaves_pod_range_open
            && !changes_range
        {
            let written = member.place.clone();
            member.ranges.push(ClusterRange { kind: RangeKind::Pod, range, setting: "--pod-network-cidr", written });
        }
    }
}

/// Where a token hides the address of a join, a wait at one of the control plane's ports shows it.
fn reveal_address(member: &mut Member, events: &mut [Event]) {
    if !member.has_address_in_token {
        return;
    }
    for event in events {
        if let EventKind::Dials(need) = &mut event.kind
            && need.endpoints.iter().any(|endpoint| CONTROL_PLANE_PORTS.contains(&endpoint.port))
        {
            need.kind = NeedKind::Join;
            member.lacks_address = false;
            member.joins.retain(|(_, join)| join.endpoints.iter().all(|it| !matches!(it.host, Host::Unknown { .. })));
        }
    }
}

/// A script that is told not to download is the distribution's installer, from the image or from a mirror.
fn excuse_installer(run: &Invocation<'_>, events: &mut Vec<Event>) {
    if run.variable("INSTALL_K3S_SKIP_DOWNLOAD").or(run.variable("INSTALL_RKE2_ARTIFACT_PATH")).is_some() {
        let is_script = |kind: &EventKind| kind.opaque().is_some_and(|it| matches!(it.form, OpaqueForm::Script(_)));
        events.retain(|event| event.step != Some(run.index) || !is_script(&event.kind));
    }
}

/// What a start provides, for software that runs as a service and retries its join for ever.
fn provisions(member: &Member, run: &Invocation<'_>) -> Vec<EventKind> {
    let provides = EventKind::Provides;
    let Some(network) = member.own_network else { return Vec::new() };
    if member.role == Some(Role::Agent) {
        return vec![provides(Condition::OwnNode, Timing::Later)];
    }
    let timing = if run.step.background { Timing::Later } else { Timing::OnReturn };
    let mut kinds = vec![provides(Condition::OwnApi, timing), provides(Condition::OwnNode, timing)];
    kinds.extend(network.map(|timing| provides(Condition::Network, timing)));
    kinds
}

fn skips_node_check(boot: &Followed, run: &Invocation<'_>) -> bool {
    if run.program() != "k8s" {
        return false;
    }
    let config = run.arguments.value("--file").and_then(|path| boot.file_named(run, path));
    run.words.iter().chain(config).flat_map(|text| setting_lines(text)).any(|line| line.contains(SKIPS_NODE_CHECK))
}

impl Member {
    fn bind(&mut self, boot: &Followed, setting: &'static str, written: &[Text], port: u16) {
        for address in written.iter().flat_map(|list| list.split(',').map(|address| list.part(address))) {
            if !address.is_empty() && !sets_up(boot, &address) {
                let is_looked_up_public = boot.is_own_public_address(&address);
                self.bindings.push(Binding { setting, address: boot.endpoint(&address, port), is_looked_up_public });
            }
        }
    }

    fn refuse(&mut self, boot: &Followed, written: &Text, reason: String, help: impl Into<String>) {
        let place = boot.endpoint(written, 0).written.or_else(|| self.place.clone());
        self.refusals.push(Obstacle::new(Cause::BadBootConfig, reason, help).at(place));
    }
}

/// When a distribution's pod network comes. With its own turned off, one may be among the manifests that it applies.
fn own_network(boot: &Followed, is_off: bool) -> Option<Timing> {
    if !is_off {
        return Some(Timing::Later);
    }
    boot.transcript.files.keys().any(|path| path.contains("/manifests/")).then_some(Timing::Perhaps)
}

/// Whether the script sets up an interface itself, and names this address or interface as it does.
fn sets_up(boot: &Followed, name: &str) -> bool {
    let steps = boot.transcript.steps.iter().filter(|step| matches!(step.program(), "ip" | "ifconfig" | "nmcli"));
    let configs = boot.files(None, "/etc/netplan/* /etc/network/* /etc/systemd/network/* /etc/keepalived/*");
    let words = steps.flat_map(|step| &step.words).map(Text::as_str);
    words.chain(configs.into_iter().flat_map(|(_, text)| setting_lines(text))).any(|text| text.contains(name))
}

/// Whether `address` is a host, with a port or without, and not a value that may hold a whole URL.
fn is_bare_host(boot: &Followed, address: &Text) -> bool {
    !address.contains("://") && (boot.is_known(address) || boot.endpoint(address, 0).host.is_address())
}

/// The `server` of each cluster in a kubeconfig.
fn servers_in(boot: &Followed, kubeconfig: &Text) -> Vec<Text> {
    let Ok(documents) = kubeconfig.detached_yaml() else { return boot.yaml_values(kubeconfig, "server") };
    let clusters = documents.iter().flat_map(|document| document.items_at("clusters"));
    clusters.filter_map(|cluster| kubeconfig.scalar(cluster.at("cluster.server")?)).collect()
}
