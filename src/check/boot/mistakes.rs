//! What is wrong with a boot whatever its network is: parts that never run, and waits that never end.

use crate::check::events::{Boot, Event, EventKind, Loss, Mistake, Remedy};
use crate::check::programs::table;
use crate::check::{Cause, Flow, FlowSource, Host, Obstacle, Requirement};
use crate::userdata::Retry;

/// A flow for each mistake. Where there is a cluster, what matters is whether that forms.
pub fn flows(source: &FlowSource, boot: &Boot, has_cluster: bool) -> Vec<Flow> {
    let mut flows = Vec::new();
    for event in &boot.events {
        let EventKind::Errs(mistake) = &event.kind else { continue };
        match mistake {
            Mistake::Skips(remedy, loss) => flows.push(skipped(source, event, remedy, *loss, has_cluster)),
            Mistake::NeverRun => {
                let reason = "this sets up a node, but nothing in the first boot is seen to run it";
                let help = "make sure that the boot gets to this line; if this machine is not meant to join, or \
                    something else runs it, accept this unknown";
                flows.push(may_never_join(source, event, reason, help));
            }
            Mistake::ProxiesMetadata { endpoint, is_needed } => {
                let reason = "the request goes to the proxy, which cannot answer for this machine";
                let obstacle = Obstacle::new(Cause::Metadata, reason, format!("add {} to `no_proxy`", endpoint.host));
                let flow = Flow::new(source.clone(), "the instance metadata service", endpoint, obstacle.into());
                flows.push(flow.written_at(endpoint.written.clone()).optional_if(!is_needed));
            }
            Mistake::AsksQuestion(remedy) => flows.push(may_give_up(source, event, remedy)),
            Mistake::LikelyRejected(remedy) => {
                let headline = format!("cannot tell whether {} gets past this step", source.name);
                let doubt = Obstacle::unknown(&remedy.reason, &remedy.help).headline(headline);
                flows.push(at_step(source, event, "its user-data", doubt));
            }
            // The boot's order depends on it.
            Mistake::Refused(_) => {}
        }
    }
    flows.extend(reboots_before_joining(source, boot));
    flows.extend(boot.events.iter().filter_map(|event| dials_retired_host(source, event)));
    flows
}

fn skipped(source: &FlowSource, event: &Event, remedy: &Remedy, loss: Loss, has_cluster: bool) -> Flow {
    let (cause, what, is_required) = match loss {
        Loss::Join => (Cause::BadBootConfig, "runs its join", true),
        Loss::Founding => (Cause::BadBootConfig, "starts its cluster", true),
        Loss::Script => (Cause::Unknown, "runs a script that may hold its join", true),
        Loss::Everything => (Cause::BadBootConfig, "runs its user-data", !has_cluster),
        Loss::Services => (Cause::BadBootConfig, "starts its services", !has_cluster),
        Loss::Part => (Cause::BadBootConfig, "runs a part of its user-data", false),
    };
    let obstacle = Obstacle::new(cause, &remedy.reason, &remedy.help)
        .rooted_in(format!("{} {:?}", remedy.reason, event.place))
        .headline(format!("{} never {what}", source.name));
    at_step(source, event, "its user-data", obstacle).optional_if(!is_required)
}

/// The flow for a step that is to blame for `obstacle`.
fn at_step(source: &FlowSource, event: &Event, subject: &str, obstacle: Obstacle) -> Flow {
    Flow::about(source, subject, obstacle.by(source.id.clone()).at(event.place.clone()))
}

/// A doubt if the rest of the script hangs on it, and otherwise a warning.
fn may_give_up(source: &FlowSource, event: &Event, remedy: &Remedy) -> Flow {
    let is_vital = event.manner.is_vital && !event.manner.is_conditional;
    let cause = if is_vital { Cause::Unknown } else { Cause::BadBootConfig };
    let obstacle = Obstacle::new(cause, &remedy.reason, &remedy.help)
        .headline(format!("{} may never get its packages", source.name));
    at_step(source, event, "its packages", obstacle).optional_if(!is_vital)
}

/// Only a warning, since the image may have the packages, and a proxy may keep them.
fn dials_retired_host(source: &FlowSource, event: &Event) -> Option<Flow> {
    let EventKind::Dials(need) = &event.kind else { return None };
    let endpoint = need.endpoints.first()?;
    let Host::Name(name) = &endpoint.host else { return None };
    let successor = table().retired_hosts.get(name)?;
    let obstacle = Obstacle::bad_config(format!("{name} has been shut down"), format!("use {successor}"));
    let flow = Flow::new(source.clone(), &need.purpose, endpoint, obstacle.into());
    Some(flow.optional().written_at(endpoint.written.clone()))
}

fn reboots_before_joining(source: &FlowSource, boot: &Boot) -> Option<Flow> {
    let reboot = boot.events.iter().find(|event| matches!(event.kind, EventKind::Reboots))?;
    let starts: Vec<&Event> = boot.events.iter().filter(|event| event.kind.member().is_some()).collect();
    let is_cut_off = starts.iter().all(|start| start.step > reboot.step);
    if !is_cut_off || !starts.iter().any(|start| start.manner.is_in_user_script) {
        return None;
    }
    let reason = "the machine goes down here, and cloud-init does not run the rest of the script afterwards";
    let help = "reboot last, as with `power_state`, or start the node from a systemd unit";
    Some(may_never_join(source, reboot, reason, help))
}

fn may_never_join(source: &FlowSource, event: &Event, reason: &str, help: &str) -> Flow {
    let doubt = Obstacle::unknown(reason, help).headline(format!("cannot tell whether {} ever joins", source.name));
    at_step(source, event, "its cluster", doubt)
}

/// A flow for the first step that waits for cloud-init from inside it, since the later ones are never reached.
pub fn waits_for_cloud_init(source: &FlowSource, boot: &Boot) -> Option<Flow> {
    let waits = boot.events.iter().filter_map(|event| match &event.kind {
        EventKind::WaitsForCloudInit(remedy) => Some((event, remedy)),
        _ => None,
    });
    let is_endless =
        |event: &Event| !event.manner.is_timed && !event.manner.is_conditional && event.manner.retry != Retry::Bounded;
    let (event, remedy) = waits.min_by_key(|(event, _)| !is_endless(event))?;
    let obstacle = Obstacle::new(Cause::Deadlock, &remedy.reason, &remedy.help)
        .at(remedy.place.clone())
        .about_address("cloud-init waits for this")
        .headline(format!("{} waits for cloud-init from inside cloud-init", source.name));
    Some(Flow {
        written: event.place.clone(),
        requirement: Requirement::required_if(is_endless(event)),
        ..Flow::new(source.clone(), "boot order", "the end of cloud-init", obstacle.into())
    })
}
