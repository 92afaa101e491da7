//! Each host's script as the actions that matter to the order of the boot.

use itertools::Itertools;

use super::cluster::{Cluster, HostId};
use super::subjects::{Meaning, Reading};
use crate::check::programs::{Effect, Invocation, Rule};
use crate::source::Span;
use crate::userdata::{Hole, Retry, Step, Text};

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

    pub fn describe(&self, cluster: &Cluster<'_>) -> String {
        match self {
            Self::Api(None) => "an API server".to_owned(),
            Self::Api(Some(host)) => format!("the API server on {}", cluster.name_of(*host)),
            Self::Node(None) => "a registered Node".to_owned(),
            Self::Node(Some(host)) => format!("the Node of {}", cluster.name_of(*host)),
            Self::Network => "a Ready Node".to_owned(),
            Self::Token(_) => "its bootstrap token".to_owned(),
            Self::Port(host, port) => format!("{}:{port}", cluster.name_of(*host)),
            Self::File(host, path) => {
                format!("{} on {}", cluster.hosts[*host].boot.spell(path), cluster.name_of(*host))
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
pub struct Action {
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
    pub refusal: Option<(&'static str, &'static str)>,
}

impl Action {
    /// Whether it uses an API server without saying whose.
    fn talks_to_cluster(&self) -> bool {
        self.needs.contains(&Fact::Api(None)) || self.waits.contains(&Fact::Api(None))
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
pub fn plans(cluster: &Cluster<'_>) -> Vec<Vec<Action>> {
    let steps = |host: HostId| {
        cluster.hosts[host]
            .runs
            .iter()
            .flat_map(move |run| actions(cluster, host, run).into_iter().map(|action| (run.index + 1, action)))
    };
    let mut plans = (0..cluster.hosts.len()).map(|host| steps(host).collect_vec()).collect_vec();
    let actions = || plans.iter().flatten().map(|(_, action)| action);
    // A control-plane join brings an API server too, but only where there is one already.
    let mut unaided = actions().filter(|action| !action.talks_to_cluster());
    let has_api = unaided.any(|action| action.gives.iter().any(|fact| matches!(fact, Fact::Api(_))));
    let fetched = actions().flat_map(|action| action.needs.iter().chain(&action.waits)).unique().cloned().collect_vec();
    for fact in fetched {
        if let Fact::File(host, path) = &fact
            && let Some(file) = cluster.hosts[*host].boot.transcript.file(path)
        {
            let boot = cluster.hosts[*host].boot;
            let writer =
                boot.transcript.sources(&file.text).first().and_then(|index| boot.transcript.steps.get(*index));
            let command = format!(
                "{} > {}",
                writer.map_or("…".to_owned(), |step| shown(cluster, *host, &step.words)),
                boot.spell(path)
            );
            plans[*host].push((file.after_steps, Action { command, gives: vec![fact.clone()], ..Action::default() }));
        }
    }
    let ordered = |(host, mut plan): (HostId, Vec<(usize, Action)>)| {
        plan.sort_by_key(|(position, _)| *position);
        let mut plan = plan.into_iter().map(|(_, action)| action).collect_vec();
        // A server may well be the script's last word.
        if plan.last().is_some_and(|last| last.waits == [Fact::Return]) {
            plan.pop();
        }
        if !has_api {
            plan.iter_mut().for_each(leave_to_outside_cluster);
        }
        if !cluster.hosts[host].boot.transcript.gaps.is_empty() {
            plan.push(Action {
                command: "the part that cannot be read".to_owned(),
                guess: Guess::Anything,
                ..Action::default()
            });
        }
        plan
    };
    plans.into_iter().enumerate().map(ordered).collect()
}

/// Where no host starts a control plane, commands that do not name one talk to a cluster that exists already.
fn leave_to_outside_cluster(action: &mut Action) {
    if action.talks_to_cluster() {
        (action.needs, action.may_need, action.waits) = Default::default();
        if !action.gives.is_empty() {
            action.foreign.push("a control plane".to_owned());
        }
    }
}

fn actions(cluster: &Cluster<'_>, host: HostId, run: &Invocation<'_>) -> Vec<Action> {
    let (boot, step) = (cluster.hosts[host].boot, run.step);
    let described = || Action {
        command: shown(cluster, host, &run.words),
        place: boot.locate(step.place.as_ref()),
        ..Action::default()
    };
    let standing_for = stands_for(cluster, host, run).map(|words| Invocation::new(run.index, step, words));
    let run = standing_for.as_ref().unwrap_or(run);
    let Some(rule) = run.rule() else {
        return unknown_command(run).map(|guess| Action { guess, ..described() }).into_iter().collect();
    };
    let reading = Reading { cluster, host, run };
    let mut action = Action { patience: patience(step, rule), refusal: reading.refusal(), ..described() };
    let retries = step.retry != Retry::Never;
    for subject in rule.needs.iter().chain(rule.waits) {
        let waits = rule.waits.contains(subject) || (retries && reading.fails_without(*subject));
        for meaning in reading.meanings(*subject) {
            match meaning {
                Meaning::Sure(fact) if waits => action.waits.push(fact),
                _ if step.tolerated || reading.is_probe() || (rule.only_prints && reading.is_for_the_log()) => {}
                Meaning::Sure(fact) => action.needs.push(fact),
                Meaning::Possible(fact) if !waits => action.may_need.push(fact),
                Meaning::Foreign(what) => action.foreign.push(what),
                Meaning::Possible(_) | Meaning::SomeToken => {}
            }
        }
    }
    for subject in rule.gives.iter().chain(rule.starts) {
        for meaning in reading.meanings(*subject) {
            match meaning {
                Meaning::Sure(fact) if rule.gives.contains(subject) && !step.background => action.gives.push(fact),
                Meaning::Sure(fact) => action.starts.push(fact),
                Meaning::Possible(fact) => action.guess = Guess::This(fact),
                Meaning::SomeToken => action.guess = Guess::SomeToken,
                Meaning::Foreign(_) => {}
            }
        }
    }
    let blocks = matches!(action.starts[..], [Fact::Port(..)]) && !step.background && !step.timed && !step.conditional;
    let stuck = blocks.then(|| Action { waits: vec![Fact::Return], ..described() });
    std::iter::once(action).chain(stuck).collect()
}

fn patience(step: &Step, rule: &Rule) -> Patience {
    match step.retry {
        _ if step.background => Patience::Background,
        _ if step.conditional => Patience::Conditional,
        Retry::Forever => Patience::Forever,
        // A join that times out has failed the boot, whether or not the script notices.
        _ if step.vital || !rule.gives.is_empty() => Patience::Fails,
        _ => Patience::GivesUp,
    }
}

/// The command that `run` amounts to, if it is an installer, a service's start or a command from another host.
fn stands_for(cluster: &Cluster<'_>, host: HostId, run: &Invocation<'_>) -> Option<Vec<Text>> {
    let rest = run.words.get(1..).unwrap_or_default();
    let with = |start: &[&str], rest: &[Text]| {
        Some(start.iter().map(|word| Text::from(*word)).chain(rest.iter().cloned()).collect())
    };
    let says = |text: &str| {
        rest.iter().chain(run.step.environment.values()).any(|word| word.split_whitespace().any(|word| word == text))
    };
    if run.installer.is_some_and(|installer| installer.product == "k3s") {
        let is_agent = says("agent") || (run.variable("K3S_URL").is_some() && !says("server"));
        return with(&["k3s", if is_agent { "agent" } else { "server" }], rest);
    }
    if cluster
        .origin(host, run.step.script_from)
        .is_some_and(|step| step.words.iter().any(|word| word.as_str() == "--print-join-command"))
    {
        return with(&["kubeadm", "join"], &[]);
    }
    let starts = says("start") || says("restart") || says("--now");
    let unit = rest.iter().find_map(|word| word.trim_end_matches(".service").strip_prefix("rke2-"));
    match unit {
        _ if run.program() != "systemctl" || !starts => None,
        Some(role) => with(&["rke2", role], &[]),
        None => with(&["k3s", "server"], &[]).filter(|_| says("k3s") || says("k3s.service")),
    }
}

fn unknown_command(run: &Invocation<'_>) -> Option<Guess> {
    match run.row.effect {
        _ if run.installer.is_some() => None,
        _ if run.is_script() || run.program().contains(Hole::is_mark) => Some(Guess::Anything),
        Effect::Anything => Some(Guess::Anything),
        Effect::MayServe => Some(Guess::SomethingServed),
        Effect::Nothing => run.step.background.then_some(Guess::SomethingServed),
    }
}

/// A command line without its tokens, keys and passwords.
fn shown(cluster: &Cluster<'_>, host: HostId, words: &[Text]) -> String {
    const LONGEST: usize = 120;
    let texts = words.iter().map(Text::as_str).take(LONGEST).collect_vec();
    let mut masked = words.iter().take(LONGEST).enumerate().map(|(index, word)| {
        crate::secrets::last_argument(&texts[..=index], index > 0 && cluster.hosts[host].boot.is_sensitive(word))
    });
    let line = cluster.hosts[host].boot.spell(&masked.join(" "));
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", line.get(..end).unwrap_or_default()),
        None => line,
    }
}
