//! How a boot takes part in a cluster: where it joins, what it serves to others, and the addresses that it claims.
//!
//! Software takes its settings from several steps and files, so each row of `programs/software.toml` is held against the
//! whole boot. `starts` finds where it is started, `settings` what it is given there, and `reading` what that means.

mod config;
mod installer;
mod joins;
mod kubelet;
mod presence;
mod reading;
mod running;
mod settings;
mod starts;

use super::settings::{is_log, setting_lines};
use super::{Followed, Invocation};
use crate::check::events::{
    ClusterRange, Condition, Event, EventKind, HostChange, Member, OpaqueForm, RangeKind, Role, Timing,
};
use crate::check::programs::clusters::{CONTROL_PLANE_PORTS, SKIPS_NODE_CHECK};
use crate::check::programs::software::{AddressForm, Software};
use crate::check::{Host, Need, NeedKind, Obstacle};
use crate::userdata::Text;
use presence::Installation;
use reading::Reading;
use settings::Settings;
use starts::{PLAIN_START, Start, Starter};

/// A member, and the step that starts it unless the image does.
struct Started<'a> {
    member: Member,
    /// What it dials outside its cluster.
    dials: Vec<Need>,
    run: Option<&'a Invocation<'a>>,
    /// The image starts it, and the boot gives it no settings.
    is_unasked: bool,
}

/// Adds an event for each start of a cluster's software to the `events` of the steps and files.
pub fn add_members(boot: &Followed, runs: &[Invocation<'_>], events: &mut Vec<Event>) {
    let mut started = Vec::new();
    for software in Software::all() {
        started.extend(members_of(boot, software, runs, events));
    }
    if started.iter().any(|it| !it.is_unasked) {
        started.retain(|it| !it.is_unasked);
    }
    let kubelet = Software::named("the kubelet");
    if !started.iter().any(|it| it.member.software.family() == kubelet.family()) {
        started.extend(kubelet::member(boot, kubelet, runs));
    }
    started.extend(by_stray_queries(boot, runs, &started));
    for run in runs.iter().filter(|run| skips_node_check(boot, run)) {
        events.push(boot.event(EventKind::Sets(HostChange::SkipsNodeCheck), run));
    }

    let names: Vec<&str> = started.iter().map(|it| it.member.software).map(|it| it.name.as_str()).collect();
    for Started { mut member, dials, run, .. } in started {
        let finder = member.software.finds_peers_through.as_deref();
        member.meets_elsewhere |= member.joins.is_empty() && finder.is_some_and(|name| names.contains(&name));
        take_pod_range(&mut member, events);
        reveal_address(&mut member, events);
        let dials = dials.into_iter().map(EventKind::Dials);
        let Some(run) = run else {
            events.extend(dials.chain([member.into()]).map(|kind| Event::stated(kind, None)));
            continue;
        };
        if !member.joins.is_empty() {
            excuse_installer(member.software, runs, events);
        }
        for need in member.joins.iter_mut().map(|(_, join)| join).chain(&mut member.needs) {
            need.doubt = super::why_it_may_not_run(boot, run.step, need).or(need.doubt.take());
        }
        let kinds = provisions(&member, run).into_iter().chain(dials).chain([member.into()]);
        events.extend(kinds.map(|kind| boot.event(kind, run)));
    }
}

fn members_of<'a>(
    boot: &Followed,
    software: &'static Software,
    runs: &'a [Invocation<'a>],
    events: &[Event],
) -> Vec<Started<'a>> {
    let presence = Installation::of(boot, software, runs, events);
    let mut starts = starts::of(boot, software, runs);
    if starts.iter().all(|start| start.row.is_client) {
        // The image may start it, with what the user-data writes.
        let mut start = Start::new(Starter::Image, &PLAIN_START, None);
        start.role = software.only_role();
        let settings = Settings::of(boot, software, &start);
        let is_set_up = settings.has_files() || Reading::of(&settings).has_address();
        if presence.is_built_in() || (is_set_up && !presence.is_displaced()) {
            starts.push(start);
        }
    }
    let mut found = Vec::new();
    for start in &starts {
        let mut settings = Settings::of(boot, software, start);
        settings.has_only_these_files = presence.has_only_seen_files(start);
        let reading = Reading::of(&settings);
        let mut dials = reading.dials();
        let is_unasked = start.by == Starter::Image && presence.is_built_in() && !settings.has_files();
        if is_unasked {
            doubt_purpose(software, &mut dials);
        }
        dials.extend(presence.images(&reading));
        found.push(Started { member: reading.member(), dials, run: start.run, is_unasked });
    }
    if let Some(first) = found.first_mut()
        && let Some(obstacle) = presence.obstacle(&starts)
    {
        first.member.refusals.push(obstacle);
    }
    found
}

/// A machine that is told nothing may have its image for another reason.
fn doubt_purpose(software: &Software, dials: &mut [Need]) {
    let reason = format!("the image starts {} by itself, which may be what the machine is for", software.name);
    for need in dials {
        need.doubt =
            Some(Obstacle::unknown(&reason, "open the way, or accept this unknown if the machine has another job"));
    }
}

/// Where `kubeadm join` finds the cluster, or where `kubeadm init` waits for its own API server.
pub fn kubeadm_addresses(boot: &Followed, run: &Invocation<'_>) -> Vec<Text> {
    let software = Software::named("kubeadm");
    let Some(start) = starts::with_words(software, run.own_words().get(1..).unwrap_or_default(), run) else {
        return Vec::new();
    };
    let settings = Settings::of(boot, software, &start);
    Reading::of(&settings).join_rows().flat_map(|row| joins::addresses(&settings, row)).collect()
}

/// A query for peers that is given to a script, or written into a file that no start is seen to read.
fn by_stray_queries<'a>(boot: &Followed, runs: &'a [Invocation<'a>], started: &[Started<'a>]) -> Vec<Started<'a>> {
    let mut queries = Vec::new();
    for run in runs {
        queries.extend(
            run.words
                .iter()
                .filter(|word| word.contains(joins::BY_TAGS))
                .map(|word| (run.path(), word.clone(), Some(run))),
        );
    }
    for (path, file) in
        boot.transcript.files.iter().filter(|(path, file)| file.text.contains(joins::BY_TAGS) && !is_log(path))
    {
        let lines = setting_lines(&file.text).filter(|line| line.contains(joins::BY_TAGS));
        queries.extend(lines.map(|line| (path.as_str(), file.text.part(line), None)));
    }
    let is_query = |need: &Need| need.endpoints.iter().any(|endpoint| endpoint.request.query.is_some());
    if started.iter().flat_map(|it| &it.member.joins).any(|(_, need)| is_query(need)) {
        return Vec::new();
    }
    let mut found = Vec::new();
    queries.retain(|(_, query, _)| joins::parse_query(boot, query).is_some());
    for (path, query, run) in queries {
        let peers_row =
            |software: &'static Software| software.joins.iter().rfind(|row| row.form == Some(AddressForm::AnyPeer));
        let is_named = |software: &&'static Software| {
            peers_row(software).is_some() && software.program.as_ref().is_some_and(|it| path.contains(it))
        };
        let named = Software::all().iter().find(is_named);
        let software = named.unwrap_or(Software::named("Consul"));
        let Some(row) = peers_row(software) else { continue };
        let mut member = Member::new(software, None);
        member.legs = named.iter().flat_map(|named| &named.legs).collect();
        joins::join_by_tags(boot, row, &query, row.service.port(), &mut member);
        found.push(Started { member, dials: Vec::new(), run, is_unasked: false });
    }
    found
}

/// A pod network may bring a range of its own, or take its addresses from the machines' subnets by design.
fn take_pod_range(member: &mut Member, events: &[Event]) {
    for event in events {
        let EventKind::Sets(HostChange::PodNetwork { network, changes_range }) = event.kind else { continue };
        if network.uses_machines_network {
            member.ranges.retain(|claimed| claimed.kind != RangeKind::Pod);
            continue;
        }
        let Some((range, setting)) = &network.range else { continue };
        let has_own_pool = network.node_prefix.is_some() && member.founds;
        if !changes_range && (member.leaves_pod_range_open || has_own_pool) {
            let (setting, written) = if has_own_pool {
                (setting.as_str(), event.place.clone())
            } else {
                ("pod-network-cidr", member.place.clone())
            };
            member.ranges.retain(|claimed| claimed.kind != RangeKind::Pod);
            member.ranges.push(ClusterRange {
                kind: RangeKind::Pod,
                range: *range,
                setting,
                written,
                node_prefix: network.node_prefix,
            });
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

/// The installer is no script that may hold a join, even if it comes from the image or from a mirror.
fn excuse_installer(software: &Software, runs: &[Invocation<'_>], events: &mut Vec<Event>) {
    for run in runs.iter().filter(|run| installer::is_run_by(software, run)) {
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

/// Whether the script sets up an interface itself, and names this address or interface as it does.
fn sets_up(boot: &Followed, name: &str) -> bool {
    let steps = boot.transcript.steps.iter().filter(|step| matches!(step.program(), "ip" | "ifconfig" | "nmcli"));
    let configs = boot.files(None, "/etc/netplan/* /etc/network/* /etc/systemd/network/* /etc/keepalived/*");
    let words = steps.flat_map(|step| &step.words).map(Text::as_str);
    words.chain(configs.into_iter().flat_map(|(_, text)| setting_lines(text))).any(|text| text.contains(name))
}

/// The `server` of each cluster in a kubeconfig.
fn servers_in(boot: &Followed, kubeconfig: &Text) -> Vec<Text> {
    let Ok(documents) = kubeconfig.detached_yaml() else { return boot.yaml_values(kubeconfig, "server") };
    let clusters = documents.iter().flat_map(|document| document.items_at("clusters"));
    clusters.filter_map(|cluster| kubeconfig.scalar(cluster.at("cluster.server")?)).collect()
}
