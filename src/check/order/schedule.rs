//! Plays the hosts' plans against one another.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::cluster::HostId;
use super::plan::{Fact, Guess, Patience, PlannedStep};

/// An action, by its host and its place in that host's plan.
pub type At = (HostId, usize);

pub struct Schedule<'a> {
    pub plans: &'a [Vec<PlannedStep>],
    providers: HashMap<Fact, Vec<At>>,
    /// The boot that goes as well as it can.
    best: Play,
    /// The waits that it had to give up, each with why it could not end.
    pub abandoned: HashMap<At, WaitChain>,
    /// Many steps ask about one fact, so each answer is kept: how far each host gets without it, and what may provide it.
    reached_without: RefCell<HashMap<(Fact, bool), Vec<usize>>>,
    possible_providers: RefCell<HashMap<Fact, Option<At>>>,
}

/// Waits that each hang on the next.
#[derive(Clone)]
pub struct WaitChain {
    pub links: Vec<WaitLink>,
    /// Where the last link leads back to, unless nothing provides its fact.
    pub cycle_start: Option<usize>,
}

#[derive(Clone)]
pub struct WaitLink {
    pub waiter: At,
    pub fact: Fact,
    pub provider: Option<At>,
}

#[derive(Default)]
struct Play {
    /// For each host, the first action that has not ended.
    reached: Vec<usize>,
    /// Each with the action that provided it first.
    facts: HashMap<Fact, At>,
}

impl WaitChain {
    /// The links that are the trouble itself, and not just behind it.
    pub fn root(&self) -> &[WaitLink] {
        self.links.get(self.cycle_start.unwrap_or(self.links.len().saturating_sub(1))..).unwrap_or_default()
    }
}

impl<'a> Schedule<'a> {
    pub fn new(plans: &'a [Vec<PlannedStep>]) -> Self {
        let mut providers: HashMap<Fact, Vec<At>> = HashMap::new();
        for (host, plan) in plans.iter().enumerate() {
            for (index, action) in plan.iter().enumerate().filter(|(_, action)| action.refusal.is_none()) {
                for fact in action.provides().flat_map(Fact::implied) {
                    providers.entry(fact).or_default().push((host, index));
                }
            }
        }
        let mut schedule = Self {
            plans,
            providers,
            best: Self::start(plans),
            abandoned: HashMap::new(),
            reached_without: RefCell::default(),
            possible_providers: RefCell::default(),
        };
        loop {
            let mut best = std::mem::take(&mut schedule.best);
            schedule.advance(&mut best, None, true);
            schedule.best = best;
            let given_up = schedule.next_to_give_up();
            if given_up.is_empty() {
                return schedule;
            }
            schedule.abandoned.extend(given_up);
        }
    }

    fn start(plans: &[Vec<PlannedStep>]) -> Play {
        Play { reached: vec![0; plans.len()], facts: HashMap::new() }
    }

    pub fn action(&self, (host, index): At) -> &'a PlannedStep {
        &self.plans[host][index]
    }

    pub fn is_reached(&self, (host, index): At) -> bool {
        index <= self.best.reached[host]
    }

    pub fn provider(&self, fact: &Fact) -> Option<At> {
        self.best.facts.get(fact).copied()
    }

    pub fn is_planned(&self, fact: &Fact) -> bool {
        self.providers.contains_key(fact)
    }

    /// An action that may provide a fact that none is known to.
    pub fn possible_provider(&self, fact: &Fact) -> Option<At> {
        if self.is_planned(fact) {
            return None;
        }
        let in_plan = |(host, plan): (HostId, &Vec<PlannedStep>)| {
            Some((host, plan.iter().position(|it| it.may_provide(host, fact))?))
        };
        let mut known = self.possible_providers.borrow_mut();
        *known.entry(fact.clone()).or_insert_with(|| self.plans.iter().enumerate().find_map(in_plan))
    }

    /// Whether the action can be reached while `fact` has yet to come about.
    /// With `past_scripts` off, a script that cannot be read is taken to wait for the fact.
    pub fn can_outrun(&self, (host, index): At, fact: &Fact, past_scripts: bool) -> bool {
        if self.plans[host].iter().take(index).any(|action| action.settles(fact)) {
            return false;
        }
        let replay = || {
            let mut play = Self::start(self.plans);
            self.advance(&mut play, Some(fact), past_scripts);
            play.reached
        };
        index <= self.reached_without.borrow_mut().entry((fact.clone(), past_scripts)).or_insert_with(replay)[host]
    }

    /// Runs every host as far as it gets. With a `withheld` fact, whatever needs or guarantees that fact never ends.
    fn advance(&self, play: &mut Play, withheld: Option<&Fact>, past_scripts: bool) {
        let is_withheld = |fact: &Fact| withheld.is_some_and(|withheld| fact.implies(withheld));
        let mut moved = true;
        while std::mem::take(&mut moved) {
            for (host, plan) in self.plans.iter().enumerate() {
                while let Some(action) = plan.get(play.reached[host]) {
                    let at = (host, play.reached[host]);
                    let is_waiting = !self.abandoned.contains_key(&at) && self.missing(play, action).is_some();
                    let may_wait = !past_scripts && matches!(action.guess, Guess::Anything);
                    if is_waiting || may_wait || withheld.is_some_and(|fact| action.settles(fact)) {
                        break;
                    }
                    for fact in action.provides().filter(|fact| !is_withheld(fact)).flat_map(Fact::implied) {
                        play.facts.entry(fact).or_insert(at);
                    }
                    play.reached[host] += 1;
                    moved = true;
                }
            }
        }
    }

    /// The first fact that `action` still waits for. One that only a guess provides is taken to come.
    fn missing<'f>(&self, play: &Play, action: &'f PlannedStep) -> Option<&'f Fact> {
        action.waits.iter().find(|fact| !play.facts.contains_key(fact) && self.possible_provider(fact).is_none())
    }

    /// Why the host of this action gets no further, if this is where it stops.
    pub fn stall(&self, start: At) -> Option<WaitChain> {
        let (mut links, mut seen) = (Vec::<WaitLink>::new(), HashSet::new());
        let mut waiter = Some(start).filter(|(host, index)| self.best.reached[*host] == *index)?;
        while seen.insert(waiter) {
            let fact = self.missing(&self.best, self.plans[waiter.0].get(waiter.1)?)?.clone();
            let provider = self.providers.get(&fact).and_then(|providers| providers.first().copied());
            links.push(WaitLink { waiter, fact, provider });
            match provider {
                Some((host, _)) => waiter = (host, self.best.reached[host]),
                None => return Some(WaitChain { links, cycle_start: None }),
            }
        }
        let cycle_start = links.iter().position(|link| link.waiter == waiter);
        Some(WaitChain { links, cycle_start })
    }

    /// When every host is stuck or done, the least patient waits end, those at the root of the trouble first.
    fn next_to_give_up(&self) -> Vec<(At, WaitChain)> {
        let stops = self.best.reached.iter().copied().enumerate();
        let impatient = stops.filter(|(host, index)| {
            self.plans[*host].get(*index).is_some_and(|action| action.patience <= Patience::GivesUp)
        });
        let mut stalls: Vec<(At, WaitChain)> = impatient.filter_map(|at| Some((at, self.stall(at)?))).collect();
        let rank = |(at, chain): &(At, WaitChain)| {
            (chain.root().iter().all(|link| link.waiter != *at), self.action(*at).patience)
        };
        let first = stalls.iter().map(rank).min();
        stalls.retain(|stall| Some(rank(stall)) == first);
        stalls
    }
}
