//! What an opaque step costs. It is never an error, and never silent.
//!
//! | An opaque step | Costs |
//! |---|---|
//! | On a branch that neither joins nor founds, in a root that has a cluster | A doubt: the join may be in it |
//! | A script that is not in the files, on such a branch in any root | The same doubt |
//! | Any other | It is traced as a download, and to each address that it is given. A block is a doubt |

use itertools::Itertools;

use super::{MachineBoot, Root, Unread};
use crate::check::events::{Event, EventKind, Opaque, OpaqueForm};
use crate::check::model::url::Authority;
use crate::check::{Demand, Endpoint, Flow, Host, Machine, Need, NeedKind, Obstacle};
use crate::userdata::Branch;
use crate::wording;

/// Puts what the facts say in the place of each opaque step that they name.
pub fn apply_facts(boot: &mut MachineBoot, root: &Root<'_>) {
    let fact_for = |name: &str| root.facts.programs.get(name).filter(|fact| !fact.is_blank());
    boot.unread.retain(|unread| fact_for(&unread.name).is_none());
    for script in &mut boot.scripts {
        let mut stated = Vec::new();
        for event in &mut script.events {
            let Some(name) = event.kind.opaque().map(|opaque| opaque.name.clone()) else { continue };
            let Some(fact) = fact_for(&name) else { continue };
            event.kind = EventKind::Inert;
            for (addresses, kind) in [(&fact.dials, NeedKind::Other), (&fact.joins, NeedKind::Join)] {
                for address in addresses {
                    let endpoint = Endpoint { written: event.place.clone(), ..stated_endpoint(address, root) };
                    let need = Need::one(format!("what {name} dials"), endpoint).of_kind(kind);
                    boot.needs.push(Need { demand: demand_of(event), ..need.clone() });
                    stated.push(event.with_kind(EventKind::Dials(need)));
                }
            }
        }
        script.events.extend(stated);
    }
}

fn stated_endpoint(address: &str, root: &Root<'_>) -> Endpoint {
    let authority = Authority::parse(address);
    let is_resource = |name: &str| root.configuration.resources.iter().any(|it| it.address.as_str() == name);
    let host = match authority.host.rsplit_once('.') {
        Some((resource, attribute)) if is_resource(resource) => Host::attribute(resource, attribute),
        _ => Host::parse(authority.host),
    };
    Endpoint::tcp(host, authority.port_number().unwrap_or(443))
}

/// Adds the doubts, needs and notes that the boot's opaque steps cost.
pub fn charge(machine: &Machine<'_>, boot: &mut MachineBoot, has_cluster: bool) {
    let events = boot.scripts.iter().flat_map(|script| &script.events).collect_vec();
    let joins = events.iter().filter(|event| event.kind.joins_or_founds()).map(|event| &event.branch).collect_vec();
    // A format such as EKS's joins whatever the scripts do.
    let always_joins = boot.always_joins || (joins.is_empty() && boot.takes_part());
    let may_hold_join = |branch: &Branch| !always_joins && !joins.iter().any(|join| join.meets(branch));

    let unread = boot.unread.iter().filter(|unread| may_hold_join(&unread.branch));
    let mut doubts = unread.map(|unread| may_join_in_script(machine, unread)).collect_vec();
    let mut names = boot.unread.iter().map(|unread| unread.name.as_str()).collect_vec();
    let mut traced = Vec::new();
    for event in events {
        let Some(opaque) = event.kind.opaque() else { continue };
        match opaque.form {
            // Its need has the reason.
            OpaqueForm::Unreadable(_) => continue,
            OpaqueForm::RemoteJoin => doubts.push(joins_another(machine, opaque, event)),
            OpaqueForm::Program | OpaqueForm::Workload if has_cluster && may_hold_join(&event.branch) => {
                doubts.push(may_join_in_program(machine, opaque, event));
            }
            OpaqueForm::Script(_) | OpaqueForm::Tool if may_hold_join(&event.branch) => {}
            _ => traced.push((event, opaque)),
        }
        names.push(&opaque.name);
    }
    let mut needs = Vec::from_iter(as_download(&traced));
    needs.extend(traced.iter().flat_map(|(event, opaque)| to_addresses(event, opaque)));
    for need in needs {
        let is_traced = |known: &Need| known.endpoints.iter().any(|it| need.endpoints[0].is_same_place(it));
        if !boot.needs.iter().any(is_traced) {
            boot.needs.push(need);
        }
    }
    boot.notes.extend(names.into_iter().unique().map(note));
    boot.doubts = doubts;
}

pub fn note(name: &str) -> String {
    format!("not followed: {name}")
}

fn demand_of(event: &Event) -> Demand {
    if event.manner.is_tolerated { Demand::Optional } else { Demand::All }
}

/// One need stands for the downloads of them all.
fn as_download(steps: &[(&Event, &Opaque)]) -> Option<Need> {
    let mut steps = steps.iter().filter(|(_, opaque)| !matches!(opaque.form, OpaqueForm::Workload)).collect_vec();
    if steps.iter().any(|(event, _)| !event.manner.is_tolerated) {
        steps.retain(|(event, _)| !event.manner.is_tolerated);
    }
    let (event, opaque) = steps.first()?;
    let names = steps.iter().map(|(_, opaque)| format!("`{}`", opaque.name)).unique().collect_vec();
    let reason = format!("what {} dials is not known, so it may download", wording::list(&names, 3));
    let doubt = Obstacle::unknown(reason, facts_help(&opaque.name)).at(event.place.clone());
    let direct = || Endpoint::https(Opaque::SOME_PUBLIC_HOST);
    let need = Need::new("the internet", demand_of(event), vec![opaque.proxy.clone().unwrap_or_else(direct)]);
    Some(Need { doubt: Some(doubt), ..need })
}

fn to_addresses(event: &Event, opaque: &Opaque) -> Vec<Need> {
    let reason = format!("`{}` is given this address, and may dial it", opaque.name);
    let doubt = Obstacle::unknown(reason, format!("open the way if it does; {}", facts_help(&opaque.name)));
    let need = |endpoint: &Endpoint| Need {
        doubt: Some(doubt.clone()),
        ..Need::new(Need::GIVEN_ADDRESS, demand_of(event), vec![endpoint.clone()])
    };
    opaque.addresses.iter().map(need).collect()
}

fn facts_help(name: &str) -> String {
    let key = serde_json::Value::from(name);
    format!(
        "say what it does in facts.yaml: `programs: {{{key}: {{inert: true}}}}` if it touches no network, \
         or else with `dials: [HOST:PORT]` or `joins: [HOST:PORT]`"
    )
}

fn may_join_in_script(machine: &Machine<'_>, script: &Unread) -> Flow {
    let (problem, help) = if script.is_missing {
        ("is not in the files", format!("put the script into the user-data, or {}", facts_help(&script.name)))
    } else {
        ("is not followed", "state what the machine must reach with a [[flow]], and accept this unknown".to_owned())
    };
    let reason = format!("{} {problem}, and no join was found outside it", script.name);
    let doubt = Obstacle::unknown(reason, help).rooted_in(problem).at(script.place.clone());
    Flow::about(&machine.source, "what its scripts dial", doubt)
}

fn may_join_in_program(machine: &Machine<'_>, opaque: &Opaque, event: &Event) -> Flow {
    let reason = format!("what `{}` does is not known, and no join was found outside it", opaque.name);
    let doubt = Obstacle::unknown(reason, facts_help(&opaque.name)).rooted_in("is not known").at(event.place.clone());
    Flow::about(&machine.source, "what its programs dial", doubt)
}

/// The command is not followed on the other machine, and this machine's own join says nothing of it.
fn joins_another(machine: &Machine<'_>, opaque: &Opaque, event: &Event) -> Flow {
    let reason = format!("what `{}` runs on the other machine is not followed", opaque.name);
    let help = "run the join in that machine's own user-data or provisioner, or accept this unknown";
    let headline = format!("cannot tell whether the machines that {} sets up can join", machine.source.name);
    Flow::untraced(machine.source.clone(), Obstacle::unknown(reason, help).at(event.place.clone()).headline(headline))
}
