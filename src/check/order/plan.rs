//! Each host's events as the actions that matter to the order of the boot.

use itertools::Itertools;

use super::cluster::{BootingCluster, HostId, Meaning};
use crate::check::events::{Condition, Event, EventKind, Manner, Mistake, Offer, OpaqueForm, Ticket, Timing};
use crate::source::Span;
use crate::userdata::Retry;

/// Something that becomes true during the boot, and stays so. `None` stands for any host.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Api(Option<HostId>),
    Node(Option<HostId>),
    Network,
    Token(String),
    Port(HostId, u16),
    File(HostId, String),
    /// The return of a server that runs in the foreground, which never comes.
    Return,
}

impl Fact {
    /// This fact, and the wider one that follows from it.
    pub fn implied(&self) -> impl Iterator<Item = Fact> {
        let wider = match self {
            Self::Api(Some(_)) => Some(Self::Api(None)),
            Self::Node(Some(_)) => Some(Self::Node(None)),
            _ => None,
        };
        std::iter::once(self.clone()).chain(wider)
    }

    pub fn implies(&self, other: &Fact) -> bool {
        self.implied().any(|implied| implied == *other)
    }

    pub fn describe(&self, cluster: &BootingCluster<'_>) -> String {
        match self {
            Self::Api(None) => "an API server".to_owned(),
            Self::Api(Some(host)) => format!("the API server on {}", cluster.name_of(*host)),
            Self::Node(None) => "a registered Node".to_owned(),
            Self::Node(Some(host)) => format!("the Node of {}", cluster.name_of(*host)),
            Self::Network => "a Ready Node".to_owned(),
            Self::Token(_) => "its bootstrap token".to_owned(),
            Self::Port(host, port) => format!("{}:{port}", cluster.name_of(*host)),
            Self::File(host, path) => {
                format!("{} on {}", cluster.boot(*host).spell(path), cluster.name_of(*host))
            }
            Self::Return => "the end of a server in the foreground".to_owned(),
        }
    }
}

/// What becomes of a wait that nothing ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Patience {
    /// The script does not wait for it.
    Background,
    /// It may not run at all.
    Conditional,
    /// It times out, and the script goes on.
    GivesUp,
    /// It times out, and the boot has failed.
    Fails,
    #[default]
    Forever,
}

#[derive(Debug, Default)]
pub struct PlannedStep {
    pub step: Option<usize>,
    /// As it may be shown.
    pub command: String,
    pub place: Option<Span>,
    pub patience: Patience,
    pub needs: Vec<Fact>,
    /// What it needs if a detail that the files do not give goes one way.
    pub may_need: Vec<Fact>,
    pub waits: Vec<Fact>,
    pub gives: Vec<Fact>,
    pub starts: Vec<Fact>,
    /// What it may provide, for all that the files say.
    pub guess: Guess,
    /// What it depends on outside these hosts.
    pub foreign: Vec<String>,
    /// Why it fails whatever the order, and what to do about that.
    pub refusal: Option<(String, String)>,
    /// It is a control-plane join that looks for another host's Node.
    pub needs_peer: bool,
}

impl PlannedStep {
    /// Whether it uses an API server without saying whose.
    fn talks_to_cluster(&self) -> bool {
        self.needs.contains(&Fact::Api(None)) || self.waits.contains(&Fact::Api(None))
    }

    /// What holds by the time that it ends, or some time later.
    pub fn provides(&self) -> impl Iterator<Item = &Fact> {
        self.gives.iter().chain(&self.starts)
    }

    /// Whether `fact` holds once it has ended.
    pub fn settles(&self, fact: &Fact) -> bool {
        self.gives.iter().chain(&self.waits).chain(&self.needs).any(|own| own.implies(fact))
    }

    pub fn may_provide(&self, host: HostId, fact: &Fact) -> bool {
        let is_elsewhere = matches!(fact, Fact::Api(Some(at)) | Fact::Node(Some(at)) | Fact::Port(at, _) | Fact::File(at, _) if *at != host);
        match &self.guess {
            _ if is_elsewhere || *fact == Fact::Return => false,
            Guess::Nothing => false,
            Guess::This(guessed) => guessed == fact,
            Guess::SomeToken => matches!(fact, Fact::Token(_)),
            Guess::SomethingServed => matches!(fact, Fact::Port(..) | Fact::File(..)),
            Guess::Anything => true,
        }
    }
}

#[derive(Debug, Default)]
pub enum Guess {
    #[default]
    Nothing,
    This(Fact),
    /// A token whose value is not known.
    SomeToken,
    /// A port or file on its own host.
    SomethingServed,
    /// It is a script that cannot be read.
    Anything,
}

/// The actions of each host, in order.
pub fn plans(cluster: &BootingCluster<'_>) -> Vec<Vec<PlannedStep>> {
    let mut plans = (0..cluster.hosts.len()).map(|host| plan(cluster, host)).collect_vec();
    let actions = || plans.iter().flatten();
    // A control-plane join brings an API server too, but only where there is one already.
    let mut unaided = actions().filter(|action| !action.talks_to_cluster());
    let has_api = unaided.any(|action| action.gives.iter().any(|fact| matches!(fact, Fact::Api(_))));
    let wanted = actions().flat_map(|action| action.needs.iter().chain(&action.waits)).unique().cloned().collect_vec();
    for fact in &wanted {
        if let Fact::File(host, path) = fact {
            add_writing(cluster, *host, path, &mut plans[*host]);
        }
    }
    for plan in &mut plans {
        // A server may well be the script's last word.
        plan.pop_if(|last| last.waits == [Fact::Return]);
        if !has_api {
            plan.iter_mut().for_each(leave_to_outside_cluster);
        }
    }
    plans
}

fn plan(cluster: &BootingCluster<'_>, host: HostId) -> Vec<PlannedStep> {
    let boot = cluster.boot(host);
    let mut plan = Vec::new();
    for events in boot.events.chunk_by(|a, b| a.step == b.step) {
        let Some(first) = events.first() else { continue };
        let mut action = PlannedStep::default();
        for event in events {
            action.add(cluster, host, event);
        }
        if action.is_empty() {
            continue;
        }
        let manner = first.manner;
        action.step = first.step;
        action.command = first.step.map_or("the part that is not followed".to_owned(), |it| boot.shown(it).to_string());
        action.place.clone_from(&first.place);
        action.patience = patience(manner, &action);

        let is_server = action.starts.iter().any(|fact| matches!(fact, Fact::Port(..)));
        let blocks = is_server && !manner.is_background && !manner.is_timed && !manner.is_conditional;
        let endless = blocks.then(|| PlannedStep {
            step: action.step,
            command: action.command.clone(),
            place: action.place.clone(),
            waits: vec![Fact::Return],
            ..PlannedStep::default()
        });
        plan.push(action);
        plan.extend(endless);
    }
    plan
}

/// Adds the moment at which `host` writes a file that another fetches.
fn add_writing(cluster: &BootingCluster<'_>, host: HostId, path: &str, plan: &mut Vec<PlannedStep>) {
    let Some(file) = cluster.served_file(host, path) else { return };
    let boot = cluster.boot(host);
    let writer = file.made_by.map_or("…".to_owned(), |step| boot.shown(step).to_string());
    let position = plan.iter().take_while(|action| action.step.is_some_and(|step| step < file.after_steps)).count();
    let writing = PlannedStep {
        step: Some(file.after_steps.saturating_sub(1)),
        command: format!("{writer} > {}", boot.spell(path)),
        gives: vec![Fact::File(host, path.to_owned())],
        ..PlannedStep::default()
    };
    plan.insert(position, writing);
}

/// Where no host starts a control plane, commands that do not name one talk to a cluster that exists already.
fn leave_to_outside_cluster(action: &mut PlannedStep) {
    if action.talks_to_cluster() {
        action.needs.clear();
        action.may_need.clear();
        action.waits.clear();
        if !action.gives.is_empty() {
            action.foreign.push("a control plane".to_owned());
        }
    }
}

fn patience(manner: Manner, action: &PlannedStep) -> Patience {
    if manner.is_background {
        Patience::Background
    } else if manner.is_conditional {
        Patience::Conditional
    } else if manner.retry == Retry::Forever {
        Patience::Forever
    } else if manner.is_vital || !action.gives.is_empty() {
        // A join that times out has failed the boot, whether or not the script notices.
        Patience::Fails
    } else {
        Patience::GivesUp
    }
}

impl PlannedStep {
    fn add(&mut self, cluster: &BootingCluster<'_>, host: HostId, event: &Event) {
        match &event.kind {
            EventKind::Requires(condition) => {
                self.needs_peer |= matches!(condition, Condition::PeerNode(_));
                match cluster.meaning(host, condition) {
                    Meaning::Sure(fact) => self.needs.push(fact),
                    Meaning::Possible(fact) => self.may_need.push(fact),
                    Meaning::Foreign(what) => self.foreign.push(what),
                    Meaning::Nothing => {}
                }
            }
            EventKind::Waits(condition) => match cluster.meaning(host, condition) {
                Meaning::Sure(fact) => self.waits.push(fact),
                Meaning::Foreign(what) if !event.manner.is_tolerated => self.foreign.push(what),
                _ => {}
            },
            EventKind::Provides(Condition::SomeToken, _) => self.guess_at(Guess::SomeToken),
            EventKind::Provides(Condition::SomethingServed, _) => self.guess_at(Guess::SomethingServed),
            EventKind::Provides(condition, timing) => match (cluster.meaning(host, condition), timing) {
                (Meaning::Sure(fact), Timing::OnReturn) => self.gives.push(fact),
                (Meaning::Sure(fact), Timing::Later) => self.starts.push(fact),
                (Meaning::Sure(fact), Timing::Perhaps) => self.guess_at(Guess::This(fact)),
                _ => {}
            },
            EventKind::Serves(listener) if matches!(listener.offer, Offer::Files(_)) => {
                self.starts.push(Fact::Port(host, listener.port));
            }
            EventKind::Serves(_) | EventKind::Installs(_) | EventKind::Starts(_) if event.step.is_some() => {
                self.guess_at(Guess::SomethingServed);
            }
            EventKind::Issues(Ticket::Token { host: Some(name), .. }) if cluster.named(name) == Some(host) => {
                let why = "that name is this node's own, and so is taken";
                self.refusal = Some((why.to_owned(), "name the host that is to join".to_owned()));
            }
            EventKind::Errs(Mistake::Refused(remedy)) => {
                self.refusal = Some((remedy.reason.clone(), remedy.help.clone()))
            }
            EventKind::Opaque(opaque) => match &opaque.form {
                OpaqueForm::Script(Some(from))
                    if matches!(cluster.ticket_at(host, from), Some(Ticket::JoinCommand)) =>
                {
                    self.waits.push(Fact::Api(None));
                    self.gives.push(Fact::Node(Some(host)));
                }
                OpaqueForm::Program | OpaqueForm::Workload => self.guess_at(Guess::SomethingServed),
                _ => self.guess = Guess::Anything,
            },
            _ => {}
        }
    }

    /// The first guess stays, unless it is the vaguest.
    fn guess_at(&mut self, guess: Guess) {
        if matches!(self.guess, Guess::Nothing | Guess::SomethingServed) {
            self.guess = guess;
        }
    }

    fn is_empty(&self) -> bool {
        let lists = [&self.needs, &self.may_need, &self.waits, &self.gives, &self.starts];
        lists.iter().all(|facts| facts.is_empty())
            && self.foreign.is_empty()
            && self.refusal.is_none()
            && matches!(self.guess, Guess::Nothing)
    }
}
