//! Getting through is not enough: a join must end at a port where the right program listens.

use itertools::Itertools;

use super::Node;
use crate::check::boot::script::Role;
use crate::check::programs::clusters::Service;
use crate::check::{Cause, Destination, Flow, Obstacle};

/// Adds to a join's flow what is wrong at its far end. `to` is the machine where it ends, if that has a boot config.
pub fn check(flow: &mut Flow, from: Node<'_>, to: Option<Node<'_>>) {
    let Some((machine, port)) = flow.trace.arrival.clone() else { return };
    let mut joins = from.members().flat_map(|member| &member.joins);
    let wanted = joins.find(|(_, need)| need.endpoints.iter().any(|it| Destination::from(it) == flow.destination));
    let wanted = wanted.map(|(service, _)| *service);
    let fits = |(service, at): &(Service, Option<u16>)| {
        wanted.is_none_or(|it| it == *service) && at.is_none_or(|it| it == port)
    };
    let Some(to) = to.filter(|to| to.members().next().is_some() && to.members().all(|member| member.role.is_some()))
    else {
        // Its image may serve anything, but hardly at a port that is not the usual one.
        if let Some(service) = wanted.filter(|service| service.port() != port) {
            let reason = format!("it ends at port {port} of {machine}, though the usual port is {}", service.port());
            flow.trace.meet(
                Obstacle::unknown(reason, format!("dial port {}, or accept this unknown", service.port())).by(machine),
            );
        }
        return;
    };
    let served = to.members().flat_map(|member| &member.serves).collect_vec();
    if served.iter().any(|it| fits(it)) {
        return;
    }
    let name = &to.machine.source.name;
    let right_port = served.iter().find(|(service, _)| Some(*service) == wanted).and_then(|(_, port)| *port);
    let member = to.members().find(|member| member.role == Some(Role::Server)).or(to.members().next());
    let product = member.map_or("", |member| member.distribution.name);
    let (runs, help) = match (right_port, served.is_empty()) {
        (Some(right), _) => {
            (format!("takes {product}'s joins on port {right}"), format!("send the join to port {right}"))
        }
        (None, true) => {
            (format!("is a worker of {product}, and takes no joins"), "join at a server's address".to_owned())
        }
        (None, false) => {
            let ports = served.iter().filter_map(|(_, port)| *port).unique().join(" and ");
            (
                format!("runs {product}, which listens on {ports}"),
                "join at a server of the same distribution, on its own port".to_owned(),
            )
        }
    };
    let obstacle = Obstacle::new(Cause::NoListener, format!("{name} {runs}"), help)
        .by(machine)
        .at(member.and_then(|member| member.place.clone()))
        .about_address(format!("ends at port {port} of {name}"));
    if to.boot.scripts.iter().any(|script| script.relays(port)) {
        flow.trace.assume(format!("the proxy that {name} sets up passes port {port} on"));
    } else if let Some(script) = to.boot.unread.first() {
        let reason = format!("{}, unless {} changes that", obstacle.reason, script.name);
        flow.trace.meet(Obstacle { cause: Cause::Unknown, reason, ..obstacle });
    } else {
        // Opening the way would not help, so this comes before what blocks it.
        flow.trace.blocker = Some(obstacle);
    }
}
