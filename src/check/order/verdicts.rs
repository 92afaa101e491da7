//! One flow for each thing that a step needs or waits for, with the deadlock or race that is in its way.

use itertools::Itertools;

use super::cluster::{BootingCluster, World};
use super::plan::{self, Fact, Patience};
use super::schedule::{At, Schedule, WaitChain, WaitLink};
use crate::check::{Cause, Flow, Obstacle, Requirement, Trace};

/// How many links of a chain a finding spells out.
const LINKS_SHOWN: usize = 8;

pub fn flows(cluster: &BootingCluster<'_>) -> Vec<Flow> {
    let plans = plan::plans(cluster);
    let judge = Judge { cluster, schedule: Schedule::new(&plans) };
    let all = plans.iter().enumerate().flat_map(|(host, plan)| (0..plan.len()).map(move |index| (host, index)));
    all.filter(|at| judge.schedule.is_reached(*at)).flat_map(|at| judge.flows(at)).collect()
}

struct Judge<'a> {
    cluster: &'a BootingCluster<'a>,
    schedule: Schedule<'a>,
}

impl Judge<'_> {
    fn flows(&self, at: At) -> Vec<Flow> {
        let action = self.schedule.action(at);
        let stall = self.schedule.stall(at);
        let stuck = stall.as_ref().or(self.schedule.abandoned.get(&at));
        let mut flows = Vec::new();
        for fact in action.needs.iter().chain(&action.may_need).unique() {
            flows.extend(self.need(at, fact));
        }
        for fact in action.waits.iter().unique() {
            flows.extend(match stuck.filter(|chain| chain.links.first().is_some_and(|link| link.fact == *fact)) {
                Some(chain) => Some(self.deadlock(at, fact, chain)),
                None => self.provided(at, fact, "waits for").map(|trace| self.flow(at, fact, trace)),
            });
        }
        for what in &action.foreign {
            let reason = format!("{} depends on {what}, which none of these files sets up", self.step(at));
            let help = "check the user-data of all the cluster's hosts together, each in a file named after its host";
            let doubt = self.doubt(at, what, reason, help);
            flows.push(self.flow_to(at, what.clone(), doubt.into()));
        }
        if let Some((why, help)) = &action.refusal {
            let refusal =
                Obstacle::new(Cause::Deadlock, why, help).headline(format!("{} can never succeed", self.step(at)));
            flows.push(self.flow_to(at, "a cluster".to_owned(), refusal.into()));
        }
        flows
    }

    fn flow(&self, at: At, fact: &Fact, trace: Trace) -> Flow {
        self.flow_to(at, fact.describe(self.cluster), trace)
    }

    fn flow_to(&self, at: At, destination: String, trace: Trace) -> Flow {
        let action = self.schedule.action(at);
        let is_aside = self.cluster.world == World::Open && trace.blocker.is_none();
        let flow = Flow::new(self.cluster.hosts[at.0].0.clone(), "boot order", destination, trace);
        flow.written_at(action.place.as_ref().map(|place| place.first_line())).optional_if(is_aside)
    }

    /// "`kubeadm init` on cp1"
    fn step(&self, at: At) -> String {
        format!("`{}` on {}", self.schedule.action(at).command, self.cluster.name_of(at.0))
    }

    fn doubt(&self, at: At, what: &str, reason: String, help: &str) -> Obstacle {
        let host = self.cluster.name_of(at.0);
        Obstacle::unknown(reason, help).headline(format!("cannot tell whether {host} gets {what}"))
    }

    /// How `fact` comes about, if it does or may.
    fn provided(&self, at: At, fact: &Fact, verb: &str) -> Option<Trace> {
        let (mut trace, what) = (Trace::default(), fact.describe(self.cluster));
        trace.hop(format!("{} {verb} {what}", self.step(at)));
        match self.schedule.provider(fact) {
            Some(provider) if self.schedule.action(provider).patience == Patience::Conditional => {
                trace.assume(format!("{} runs, and provides it", self.step(provider)));
            }
            Some(provider) => trace.hop(format!("{} provides it", self.step(provider))),
            None => {
                let guessed = self.schedule.possible_provider(fact)?;
                let reason = format!("no step is known to provide {what}, though {} may", self.step(guessed));
                let help = "write what that step runs or applies into the user-data, so that it can be followed";
                trace.meet(self.doubt(at, &what, reason, help).at(self.schedule.action(guessed).place.clone()));
            }
        }
        Some(trace)
    }

    fn need(&self, at: At, fact: &Fact) -> Option<Flow> {
        let action = self.schedule.action(at);
        let Some(mut trace) = self.provided(at, fact, "needs") else {
            // If it is planned, its provider is stuck, and that is reported there.
            let link = WaitLink { waiter: at, fact: fact.clone(), provider: None };
            let chain = WaitChain { links: vec![link], cycle_start: None };
            return (!self.schedule.is_planned(fact)).then(|| self.deadlock(at, fact, &chain));
        };
        let provider = if self.schedule.can_outrun(at, fact, true) { self.schedule.provider(fact) } else { None };
        let Some(provider) = provider else {
            trace.hop("an earlier step does not end before that");
            return Some(self.flow(at, fact, trace));
        };
        let (what, host) = (fact.describe(self.cluster), self.cluster.name_of(at.0));
        let timing = if self.schedule.action(provider).starts.iter().any(|started| started.implies(fact)) {
            " only some time after it returns, and nothing waits for that"
        } else {
            ", but nothing makes the other step wait for it"
        };
        let reason = format!("{} provides {what}{timing}", self.step(provider));
        let help = self.closing_wait(at, fact, provider);
        let is_sure = action.needs.contains(fact)
            && action.patience > Patience::Conditional
            && self.schedule.can_outrun(at, fact, false);
        let obstacle = if is_sure {
            Obstacle::new(Cause::Race, reason, help)
                .headline(format!("{} may run before there is {what}", self.step(at)))
        } else {
            Obstacle::unknown(reason, help).headline(format!("cannot tell whether {host} gets {what} in time"))
        };
        let place = self.schedule.action(provider).place.as_ref().map(|place| place.first_line());
        trace.meet(obstacle.at(place).about_address(format!("needs {what}, and does not wait")));
        let boot_goes_on = self.cluster.world == World::Open && action.patience == Patience::GivesUp;
        Some(self.flow(at, fact, trace).optional_if(boot_goes_on))
    }

    /// The wait that would close a race.
    fn closing_wait(&self, at: At, fact: &Fact, provider: At) -> String {
        let there = self.cluster.name_of(provider.0);
        match fact {
            Fact::Node(_) if self.schedule.action(at).needs_peer => format!(
                "on {there}, wait for registration before the token is handed out: `until k8s kubectl get node {there}; do sleep 1; done`; \
                 a wait for Ready would never end without a CNI"
            ),
            Fact::Node(_) => format!("wait for registration first: `until kubectl get node {there}; do sleep 1; done`"),
            _ if provider.0 == at.0 => format!("move it after {}", self.step(provider)),
            Fact::File(..) => "retry until the file is there: `until curl --fail …; do sleep 1; done`".to_owned(),
            _ => "retry it until it works: `until …; do sleep 1; done`".to_owned(),
        }
    }

    fn deadlock(&self, at: At, fact: &Fact, chain: &WaitChain) -> Flow {
        let (action, what) = (self.schedule.action(at), fact.describe(self.cluster));
        let mut trace = Trace::default();
        for link in chain.links.iter().take(LINKS_SHOWN) {
            trace.hop(self.link(link));
        }
        // A cycle reads the same from every host that is stuck on it, and starts at its wait for Ready if it has one.
        let mut root = chain.root().to_vec();
        let start =
            root.iter().position_min_by_key(|link| (link.fact != Fact::Network, link.waiter)).unwrap_or_default();
        root.rotate_left(start);
        let Some(first) = root.first() else { return self.flow(at, fact, trace) };
        let reason = root.iter().take(LINKS_SHOWN).map(|link| self.link(link)).join("; ");
        let (step, wanted) = (self.step(first.waiter), first.fact.describe(self.cluster));
        let headline = match (&first.fact, self.schedule.action(first.waiter).patience) {
            (Fact::Return, _) => format!("{step} never returns, so the rest of the script never runs"),
            (_, Patience::GivesUp) => format!("{step} times out without {wanted}"),
            _ => format!("{step} never gets {wanted}"),
        };
        let help = deadlock_help(first);
        let may_come_from_outside = self.cluster.world == World::Open
            && first.provider.is_none()
            && !matches!(first.fact, Fact::Network | Fact::Return);
        match action.patience {
            Patience::Background | Patience::Conditional if self.schedule.provider(fact).is_some() => {
                trace.assume("this wait holds nothing else up");
            }
            Patience::Conditional => trace.meet(self.doubt(at, &what, format!("if this line runs, {reason}"), help)),
            // Somebody may make the token by hand, but no image brings it.
            _ if may_come_from_outside && matches!(first.fact, Fact::Token(_)) => {
                trace.meet(self.doubt(at, &what, reason, help));
                return Flow { requirement: Requirement::Required, ..self.flow(at, fact, trace) };
            }
            _ => {
                let obstacle = Obstacle::new(Cause::Deadlock, reason, help).headline(headline);
                trace.meet(obstacle.about_address(format!("waits for {what}")));
            }
        }
        self.flow(at, fact, trace).optional_if(action.patience == Patience::GivesUp || may_come_from_outside)
    }

    fn link(&self, link: &WaitLink) -> String {
        let waits = format!("{} waits for {}", self.step(link.waiter), link.fact.describe(self.cluster));
        let waits = if link.fact == Fact::Network { format!("{waits} and so for a CNI") } else { waits };
        match link.provider {
            Some(provider) if provider.0 == link.waiter.0 => {
                format!("{waits}, which only the later `{}` brings", self.schedule.action(provider).command)
            }
            Some(provider) => format!("{waits}, which comes only with {}", self.step(provider)),
            None => format!("{waits}, which no step provides"),
        }
    }
}

fn deadlock_help(link: &WaitLink) -> &'static str {
    match (&link.fact, link.provider) {
        (Fact::Network, Some(_)) => {
            "apply the CNI before this wait, or wait only for the Node to register: `until kubectl get node NAME; do sleep 1; done`"
        }
        (Fact::Network, None) => {
            "apply a CNI before this wait (`k8s bootstrap --file` brings none without `cluster-config.network.enabled: true`), \
             or wait only for the Node to register"
        }
        (Fact::Return, _) => "start the server in the background, with `systemd-run` or `&`",
        (Fact::Token(_), None) => {
            "give `kubeadm init` the same `--token`, or hand over the output of `kubeadm token create --print-join-command`"
        }
        (_, None) => "add the step that provides it, or correct the name that is waited for",
        (_, Some(_)) => "move one of these waits after the step that the other host is waiting for",
    }
}
