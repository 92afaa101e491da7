//! Getting through is not enough: a join must end at a port where the right program listens.

use itertools::Itertools;

use super::Node;
use crate::check::events::{EventKind, Member, Role, Store};
use crate::check::programs::clusters::{NODE_PACKAGES, Service, USUAL_PORTS};
use crate::check::{Cause, Destination, Flow, JOIN_PORTS, Obstacle, Proviso};

/// Adds to a join's flow what is wrong at its far end. `to` is the machine where it ends, if that has a boot config.
pub fn check(flow: &mut Flow, from: Node<'_>, to: Option<Node<'_>>) {
    let Some((machine, port)) = flow.trace.arrival.clone() else { return };
    let mut joins = from.members().flat_map(|member| &member.joins);
    let wanted = joins.find(|(_, need)| need.endpoints.iter().any(|it| Destination::from(it) == flow.destination));
    let wanted = wanted.map(|(service, _)| *service);
    if wanted.is_some() {
        doubt_provisos(flow, to);
    }
    // An agent such as Consul's listens beside the cluster's own software.
    if wanted.is_none() && !JOIN_PORTS.contains(&port) {
        return;
    }
    let fits = |(service, at): &(Service, Option<u16>)| {
        wanted.is_none_or(|it| it == *service) && at.is_none_or(|it| it == port)
    };
    let Some(to) = to.filter(|to| to.members().next().is_some() && to.members().all(|member| member.role.is_some()))
    else {
        let doubt =
            wanted.filter(|_| !to.is_some_and(|to| to.relays(port))).and_then(|it| doubt(it, &machine, port, to));
        doubt.into_iter().for_each(|doubt| flow.trace.meet(doubt.by(machine.clone())));
        return;
    };
    let served = to.members().flat_map(|member| &member.serves).collect_vec();
    let is_hidden = to.members().all(Member::serves_only_itself);
    let name = &to.machine.source.name;
    if served.iter().any(|it| fits(it)) && !is_hidden {
        let is_server = wanted.is_some() && from.members().all(|member| member.role == Some(Role::Server));
        if is_server && to.members().all(|member| member.store == Store::Single) {
            let reason = format!("{name} keeps the cluster's data in SQLite, which no second server can share");
            let help = "give the first server `--cluster-init`, or every server a `--datastore-endpoint`";
            let place = to.members().find_map(|member| member.place.clone());
            refuse(flow, to, Obstacle::new(Cause::BadBootConfig, reason, help).by(machine).at(place));
        }
        return;
    }
    let right_port = served.iter().find(|(service, _)| Some(*service) == wanted).and_then(|(_, port)| *port);
    let member = to.members().find(|member| member.role == Some(Role::Server)).or(to.members().next());
    let product = member.map_or("", |member| member.software.name);
    let (runs, help) = match (right_port, served.is_empty()) {
        _ if is_hidden => (
            format!("runs {product} with `bind-address` on its loopback"),
            "remove `bind-address`, or give it the machine's private address".to_owned(),
        ),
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
    if to.relays(port) {
        flow.trace.assume(format!("the proxy that {name} sets up passes port {port} on"));
    } else {
        refuse(flow, to, obstacle);
    }
}

/// Stops a join that `to` does not take. It is only a doubt if `to` runs a script that is not in the files.
fn refuse(flow: &mut Flow, to: Node<'_>, obstacle: Obstacle) {
    if let Some(script) = to.boot.unread.first() {
        let reason = format!("{}, unless {} changes that", obstacle.reason, script.name);
        flow.trace.meet(Obstacle { cause: Cause::Unknown, reason, ..obstacle });
    } else {
        // Opening the way would not help, so this comes before what blocks it.
        flow.trace.blocker = Some(obstacle);
    }
}

/// Every cluster's software proves who it is to the server itself, with a certificate of the cluster's own.
fn doubt_provisos(flow: &mut Flow, to: Option<Node<'_>>) {
    for (proviso, doubt) in std::mem::take(&mut flow.trace.provisos) {
        let is_met = match proviso {
            Proviso::NoEndToEndTls => false,
            Proviso::AnswersItself if to.is_some_and(|itself| !itself.boot.founds) => {
                let obstacle = doubt.obstacle();
                let reason = format!("{}, and nothing answers there until it has joined", obstacle.reason);
                flow.trace.meet(Obstacle { cause: Cause::NoListener, reason, ..obstacle });
                continue;
            }
            Proviso::AnswersItself => true,
            Proviso::AlsoListensOn(port) => to.is_none_or(|to| to.may_listen_on(port)),
        };
        if !is_met {
            flow.trace.meet(doubt.obstacle());
        }
    }
}

/// A machine whose role is not known may serve anything from its image. That is believed at the usual port, unless
/// all of its boot config is in view and has nothing to do with a cluster.
fn doubt(service: Service, machine: &str, port: u16, to: Option<Node<'_>>) -> Option<Obstacle> {
    let is_outsider = |to: Node<'_>| {
        let is_in_view = !to.boot.scripts.is_empty() && to.boot.unread.is_empty() && to.boot.flows.is_empty();
        is_in_view && !to.boot.takes_part() && !to.boot.kinds().any(may_start_server)
    };
    if to.is_some_and(is_outsider) {
        let reason = format!("it ends at {machine}, whose user-data starts nothing that listens on port {port}");
        return Some(Obstacle::unknown(
            reason,
            "join at a server's address, or accept this unknown if the image starts the server",
        ));
    }
    (service.port() != port).then(|| {
        let reason = format!("it ends at port {port} of {machine}, though the usual port is {}", service.port());
        Obstacle::unknown(reason, format!("dial port {}, or accept this unknown", service.port()))
    })
}

fn may_start_server(kind: &EventKind) -> bool {
    match kind {
        EventKind::Installs(name) | EventKind::Starts(name) => NODE_PACKAGES.iter().any(|it| name.starts_with(it)),
        _ => kind.member().is_some() || kind.opaque().is_some(),
    }
}

impl Node<'_> {
    fn may_listen_on(self, port: u16) -> bool {
        let serves = |member: &Member| {
            member.role.is_none() || member.serves.iter().any(|(_, served)| served.is_none_or(|it| it == port))
        };
        let is_in_view = self.boot.unread.is_empty() && self.members().next().is_some();
        !is_in_view || self.relays(port) || USUAL_PORTS.contains(&port) || self.members().any(serves)
    }

    fn relays(self, port: u16) -> bool {
        self.boot.scripts.iter().flat_map(|script| script.listeners()).any(|listener| listener.port == port)
    }
}
