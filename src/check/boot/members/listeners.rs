//! Getting through is not enough: a join must end at a port where the right program listens.

use itertools::Itertools;

use super::{BootedMachine, MemberJoin};
use crate::check::events::{EventKind, Member, Role, Served};
use crate::check::programs::clusters::{KUBERNETES, USUAL_PORTS};
use crate::check::programs::software::{Service, Software};
use crate::check::{Cause, Flow, JOIN_PORTS, Obstacle, Proviso};

/// Adds to a join's flow what is wrong at its far end. `to` is the machine where it ends, if that has a boot config.
pub fn check(flow: &mut Flow, from: BootedMachine<'_>, to: Option<BootedMachine<'_>>) {
    let Some((machine, port)) = flow.trace.arrival.clone() else { return };
    let join = from.join_behind(flow);
    let wanted = join.map(|join| join.service);
    if wanted.is_none() && !JOIN_PORTS.contains(&port) {
        return;
    }
    let answers_itself = flow.trace.provisos.iter().any(|(proviso, _)| *proviso == Proviso::AnswersItself);
    if wanted.is_some_and(|service| !service.is_plain_http()) {
        doubt_provisos(flow, to);
    }
    // It is stopped on its own machine, whatever that serves to others.
    if answers_itself && flow.trace.blocker.is_some() {
        return;
    }
    // An agent such as Consul's listens beside the cluster's own software.
    let family = join.map_or(KUBERNETES, |join| join.member.software.family());
    let members = to.into_iter().flat_map(|to| to.members_of(family)).collect_vec();
    let served = members.iter().flat_map(|member| &member.serves).collect_vec();
    let fits =
        |served: &&&Served| wanted.is_none_or(|it| *it == served.service) && served.port.is_none_or(|it| it == port);
    let fitting = served.iter().filter(fits).collect_vec();

    if fitting.iter().any(|served| served.hidden_by.is_none()) {
        if let (Some(to), Some(join)) = (to, join)
            && let Some(obstacle) = second_server(from, join, to, &members)
        {
            refuse(flow, to, obstacle.by(machine));
        }
        return;
    }
    let is_in_view = !members.is_empty() && members.iter().all(|member| member.role.is_some());
    let is_relayed = to.is_some_and(|to| to.relays(port));
    let judged = if is_in_view || !fitting.is_empty() { to } else { None };
    let Some(to) = judged else {
        if !is_relayed && let Some(doubt) = wanted.and_then(|service| doubt(service, &machine, port, to)) {
            flow.trace.meet(doubt.by(machine));
        }
        return;
    };
    let name = &to.machine.source.name;
    if is_relayed {
        return flow.trace.assume(format!("the proxy that {name} sets up passes port {port} on"));
    }
    let Some(member) = members.iter().find(|member| member.role == Some(Role::Server)).or(members.first()) else {
        return;
    };
    let hidden_by = fitting.iter().find_map(|served| served.hidden_by);
    let (runs, help) = what_it_runs(&member.software.name, &served, wanted, hidden_by);
    let obstacle =
        Obstacle::new(Cause::NoListener, format!("{name} {runs}"), help).by(machine).at(member.place.clone());
    refuse(flow, to, obstacle.about_address(format!("ends at port {port} of {name}")));
}

/// What to say of a machine that does not serve a join, and the help.
fn what_it_runs(
    product: &str,
    served: &[&Served],
    wanted: Option<&Service>,
    hidden_by: Option<&str>,
) -> (String, String) {
    if let Some(setting) = hidden_by {
        let help = format!("remove `{setting}`, or give it the machine's private address");
        return (format!("runs {product} with `{setting}` on its loopback"), help);
    }
    if let Some(port) = served.iter().find(|it| Some(&it.service) == wanted).and_then(|it| it.port) {
        return (format!("takes {product}'s joins on port {port}"), format!("send the join to port {port}"));
    }
    if served.is_empty() {
        return (format!("is a worker of {product}, and takes no joins"), "join at a server's address".to_owned());
    }
    let ports = served.iter().filter_map(|it| it.port).unique().join(" and ");
    let help = "join at a server of the same distribution, on its own port";
    (format!("runs {product}, which listens on {ports}"), help.to_owned())
}

/// Why `to`, which runs these `members`, takes no join from a server.
fn second_server(
    from: BootedMachine<'_>,
    join: MemberJoin<'_>,
    to: BootedMachine<'_>,
    members: &[&Member],
) -> Option<Obstacle> {
    let is_server = from.members_of(join.member.software.family()).all(|member| member.role == Some(Role::Server));
    if !is_server || !join.member.joins_others() {
        return None;
    }
    let rules: Vec<_> = members.iter().map(|member| member.takes_no_servers).collect::<Option<_>>()?;
    let (rule, place) = (rules.first()?, members.iter().find_map(|member| member.place.clone()));
    let cause = if rule.is_doubt { Cause::Unknown } else { Cause::BadBootConfig };
    Some(Obstacle::new(cause, format!("{} {}", to.machine.source.name, rule.reason), &rule.help).at(place))
}

/// Stops a join that `to` does not take. It is only a doubt if `to` runs a script that is not in the files.
fn refuse(flow: &mut Flow, to: BootedMachine<'_>, obstacle: Obstacle) {
    if let Some(script) = to.boot.unread.first() {
        flow.trace.meet(obstacle.unless(format!("{} changes that", script.name)));
    } else if obstacle.cause == Cause::Unknown {
        flow.trace.meet(obstacle);
    } else {
        // Opening the way would not help, so this comes before what blocks it.
        flow.trace.blocker = Some(obstacle);
    }
}

/// Every cluster's software proves who it is to the server itself, with a certificate of the cluster's own.
fn doubt_provisos(flow: &mut Flow, to: Option<BootedMachine<'_>>) {
    for (proviso, doubt) in std::mem::take(&mut flow.trace.provisos) {
        let is_met = match proviso {
            Proviso::NoEndToEndTls | Proviso::AnswersPlainHttp => false,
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
fn doubt(service: &Service, machine: &str, port: u16, to: Option<BootedMachine<'_>>) -> Option<Obstacle> {
    let is_outsider = |to: BootedMachine<'_>| {
        let is_in_view = !to.boot.scripts.is_empty() && to.boot.unread.is_empty() && to.boot.flows.is_empty();
        is_in_view && !to.boot.takes_part() && !to.boot.kinds().any(may_start_server)
    };
    if to.is_some_and(is_outsider) {
        let reason = format!("it ends at {machine}, whose user-data starts nothing that listens on port {port}");
        let help = "join at a server's address, or accept this unknown if the image starts the server";
        return Some(Obstacle::unknown(reason, help));
    }
    (service.port() != port).then(|| {
        let reason = format!("it ends at port {port} of {machine}, though the usual port is {}", service.port());
        Obstacle::unknown(reason, format!("dial port {}, or accept this unknown", service.port()))
    })
}

fn may_start_server(kind: &EventKind) -> bool {
    match kind {
        EventKind::Installs(name) | EventKind::Starts(name) => {
            name == "kubelet"
                || Software::all().iter().flat_map(|row| row.packages.iter()).any(|it| name.starts_with(it))
        }
        _ => kind.member().is_some() || kind.opaque().is_some(),
    }
}

impl BootedMachine<'_> {
    fn may_listen_on(self, port: u16) -> bool {
        let serves = |member: &Member| {
            member.role.is_none() || member.serves.iter().any(|served| served.port.is_none_or(|it| it == port))
        };
        let is_in_view = self.boot.unread.is_empty() && self.members().next().is_some();
        !is_in_view || self.relays(port) || USUAL_PORTS.contains(&port) || self.members().any(serves)
    }

    pub fn relays(self, port: u16) -> bool {
        self.boot.scripts.iter().flat_map(|script| script.listeners()).any(|listener| listener.port == port)
    }
}
