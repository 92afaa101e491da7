//! Gathers the calls that a boot's events make, and weighs each by how sure the script is to need it.

use crate::check::events::{Boot, EventKind, Manner};
use crate::check::{ApiCall, CallSubject, Host, Need, NeedKind, Requirement};

const SSM_AGENT: &str = "amazon-ssm-agent";

/// How the names of the actions start that change nothing.
const READING: [&str; 3] = [":Get", ":List", ":Describe"];

/// What software calls when it dials a service of AWS, by the first label of that service's host: the ECS agent, and
/// whatever finds its peers by their tags.
const OF_SOFTWARE: [(&str, &str, CallSubject); 4] = [
    ("ecs", "ecs:RegisterContainerInstance", CallSubject::Unspecified),
    ("ecs", "ecs:DiscoverPollEndpoint", CallSubject::Nothing),
    ("ecs", "ecs:Poll", CallSubject::Unspecified),
    ("ec2", "ec2:DescribeInstances", CallSubject::Nothing),
];

pub fn of(boot: &Boot) -> Vec<ApiCall> {
    let mut calls = if boot.sets_up_credentials() { Vec::new() } else { of_software(boot) };
    for event in &boot.events {
        match &event.kind {
            EventKind::Calls(call) if can_do_without(call, event.manner, boot) => {
                calls.push(optional(ApiCall::clone(call)))
            }
            EventKind::Calls(call) => calls.push(ApiCall::clone(call)),
            // A setting of the account can stand in for the role.
            EventKind::Installs(name) | EventKind::Starts(name) if name.contains(SSM_AGENT) => {
                let call = ApiCall::new("ssm:UpdateInstanceInformation", CallSubject::Unspecified, "the SSM agent");
                calls.push(optional(ApiCall { written: event.place.clone(), ..call }));
            }
            _ => {}
        }
    }
    calls
}

fn of_software(boot: &Boot) -> Vec<ApiCall> {
    let joins = boot.kinds().filter_map(|kind| match kind {
        EventKind::Dials(need) if need.kind == NeedKind::Join => Some(need),
        _ => None,
    });
    let mut calls = Vec::new();
    for need in boot.members().flat_map(|member| &member.needs).chain(joins) {
        let rows = OF_SOFTWARE.iter().filter(|(service, ..)| service_of(need) == Some(service));
        calls.extend(rows.map(|(_, action, subject)| ApiCall::over(need, *action, *subject)));
    }
    calls
}

fn service_of(need: &Need) -> Option<&str> {
    let first = need.endpoints.first()?;
    let Host::Name(host) = &first.request.onward.first().unwrap_or(first).host else { return None };
    if host.contains(".amazonaws.com") { host.split('.').next() } else { None }
}

fn optional(call: ApiCall) -> ApiCall {
    ApiCall { requirement: Requirement::Optional, ..call }
}

fn can_do_without(call: &ApiCall, manner: Manner, boot: &Boot) -> bool {
    // Machines that share a script often choose at boot which of them writes, and only that one's role may.
    if manner.is_conditional && !READING.iter().any(|verb| call.action.contains(verb)) {
        return true;
    }
    match manner.alternatives {
        Some(group) => has_other_way(call, group, boot),
        None => manner.is_tolerated,
    }
}

/// Whether one of the steps that stand in for one another does more than try the same call again.
fn has_other_way(call: &ApiCall, group: usize, boot: &Boot) -> bool {
    let name = |call: &ApiCall| call.name.as_ref().map(|name| name.text.spelled());
    let (mut dials, mut tries) = (0, 0);
    for event in boot.events.iter().filter(|event| event.manner.alternatives == Some(group)) {
        match &event.kind {
            EventKind::Dials(_) => dials += 1,
            EventKind::Calls(other) if other.action == call.action && name(other) == name(call) => tries += 1,
            _ => {}
        }
    }
    // One try alone in its group is the fallback of some other kind of command.
    tries < dials || tries == 1
}
