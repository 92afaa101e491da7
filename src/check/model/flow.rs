//! One traced connection or wait, hop by hop, and what stands in its way.

use std::fmt;
use std::sync::Arc;

use super::Id;
use super::{Cause, Doubt, Endpoint, Host, NeedKind, Spot};
use crate::glob::Glob;
use crate::source::Span;

/// The machine, group or pod that a flow starts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlowSource {
    /// Its full address, such as `aws_autoscaling_group.nodes-example-com`.
    pub id: Arc<str>,
    /// What people call it, such as `nodes`.
    pub name: Arc<str>,
    /// The address of the subnet that it starts in.
    pub subnet: Option<Arc<str>>,
}

impl FlowSource {
    pub fn named(name: &str) -> Self {
        let name: Arc<str> = name.into();
        Self { id: name.clone(), name, subnet: None }
    }

    pub fn is_named_by(&self, glob: &Glob) -> bool {
        glob.matches(&self.id) || glob.matches(&self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hop {
    pub text: String,
    /// The address of the resource that the step relies on.
    pub resource: Option<Arc<str>>,
    /// Taken on trust, not read from the files.
    pub assumed: bool,
}

/// What blocks a flow, or what keeps us from knowing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub cause: Cause,
    /// Obstacles with one cause and one root make one finding. It is never shown.
    pub root: String,
    /// A sentence without its full stop, shown under `place`.
    pub reason: String,
    /// How several like reasons are said as one.
    pub plural: Option<Plural>,
    /// The resource that blocks the flow, or that should have let it through.
    pub resource: Option<Arc<str>>,
    pub place: Option<Span>,
    /// Shown under the baked address, such as "an IPv4 address".
    pub about_address: Option<String>,
    /// The fix, or the fact that would settle an unknown.
    pub help: String,
    /// Replaces the finding's usual "A cannot reach B".
    pub headline: Option<String>,
}

/// "subnets {} give their instances no IPv4 address", and what goes in the braces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plural {
    pub sentence: String,
    pub subject: Arc<str>,
}

impl Obstacle {
    /// The root starts as the reason; [`Obstacle::rooted_in`] widens it.
    pub fn new(cause: Cause, reason: impl Into<String>, help: impl Into<String>) -> Self {
        let reason = reason.into();
        Self {
            cause,
            root: reason.clone(),
            reason,
            plural: None,
            resource: None,
            place: None,
            about_address: None,
            help: help.into(),
            headline: None,
        }
    }

    pub fn unknown(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self::new(Cause::Unknown, reason, help)
    }

    pub fn bad_config(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self::new(Cause::BadBootConfig, reason, help)
    }

    /// The same as a doubt, with the clause that says what could lift it.
    pub fn unless(self, clause: impl fmt::Display) -> Self {
        Self { cause: Cause::Unknown, reason: format!("{}, unless {clause}", self.reason), ..self }
    }

    pub fn no_host() -> Self {
        Self::new(Cause::UnresolvableName, "the address has no host in it", "bake a name or an address there")
    }

    pub fn rooted_in(self, root: impl Into<String>) -> Self {
        Self { root: root.into(), ..self }
    }

    pub fn plural(self, sentence: impl Into<String>, subject: &Arc<str>) -> Self {
        Self { plural: Some(Plural { sentence: sentence.into(), subject: subject.clone() }), ..self }
    }

    pub fn by(self, resource: impl Into<Arc<str>>) -> Self {
        Self { resource: Some(resource.into()), ..self }
    }

    pub fn at(self, place: impl Into<Option<Span>>) -> Self {
        Self { place: place.into(), ..self }
    }

    pub fn about_address(self, text: impl Into<String>) -> Self {
        Self { about_address: Some(text.into()), ..self }
    }

    pub fn headline(self, text: impl Into<String>) -> Self {
        Self { headline: Some(text.into()), ..self }
    }
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum FlowVerdict {
    Reachable,
    Unknown,
    Blocked,
}

/// What a path asks of the programs at its ends. Only their boot configs tell whether that is a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proviso {
    /// The client does without a TLS session that goes all the way to the server.
    NoEndToEndTls,
    /// The server answers a request that comes without TLS.
    AnswersPlainHttp,
    /// The server answers on this further port.
    AlsoListensOn(u16),
    /// The connection never leaves the client, which must serve it by itself.
    AnswersItself,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub hops: Vec<Hop>,
    /// What stops the flow for certain, whatever the doubts turn out to be.
    pub blocker: Option<Obstacle>,
    /// What could stop it, for all that the files say.
    pub doubts: Vec<Obstacle>,
    /// What makes it fail now and then, though it gets through. Each is a warning.
    pub cautions: Vec<Obstacle>,
    /// Each with the doubt to raise if it may not be met.
    pub provisos: Vec<(Proviso, Doubt)>,
    /// The machine and port where it ends, if that is in the files.
    pub arrival: Option<(Arc<str>, u16)>,
    /// The group from which a balancer picked that machine. Another of the group may take the next connection.
    pub pool: Option<Id>,
    /// What has the dialled address, whether or not the flow gets there.
    pub bound_for: Option<Spot>,
}

impl Trace {
    pub fn hop(&mut self, text: impl Into<String>) {
        self.record(Hop { text: text.into(), resource: None, assumed: false });
    }

    pub fn hop_through(&mut self, resource: impl Into<Arc<str>>, text: impl Into<String>) {
        self.record(Hop { text: text.into(), resource: Some(resource.into()), assumed: false });
    }

    pub fn assume(&mut self, text: impl Into<String>) {
        self.record(Hop { text: text.into(), resource: None, assumed: true });
    }

    /// Nothing happens to a packet once it is blocked.
    fn record(&mut self, hop: Hop) {
        if self.blocker.is_none() {
            self.hops.push(hop);
        }
    }

    /// Records an obstacle: a doubt if its cause is [`Cause::Unknown`], else the blocker. The first blocker stays.
    pub fn meet(&mut self, obstacle: Obstacle) {
        if obstacle.cause != Cause::Unknown {
            self.blocker.get_or_insert(obstacle);
        } else if self.doubts.iter().all(|doubt| doubt.root != obstacle.root) {
            self.doubts.push(obstacle);
        }
    }

    /// Continues this trace with a further leg.
    pub fn extend(&mut self, leg: Trace) {
        for hop in leg.hops {
            self.record(hop);
        }
        self.cautions.extend(leg.cautions);
        self.provisos.extend(leg.provisos);
        self.arrival = leg.arrival.or(self.arrival.take());
        self.pool = self.pool.take().or(leg.pool);
        self.bound_for = self.bound_for.take().or(leg.bound_for);
        for obstacle in leg.doubts.into_iter().chain(leg.blocker) {
            self.meet(obstacle);
        }
    }

    pub fn verdict(&self) -> FlowVerdict {
        match (&self.blocker, self.doubts.is_empty()) {
            (Some(_), _) => FlowVerdict::Blocked,
            (None, false) => FlowVerdict::Unknown,
            (None, true) => FlowVerdict::Reachable,
        }
    }

    /// The blocker, or else the doubts.
    pub fn obstacles(&self) -> &[Obstacle] {
        if self.blocker.is_some() { self.blocker.as_slice() } else { &self.doubts }
    }
}

impl From<Obstacle> for Trace {
    fn from(obstacle: Obstacle) -> Self {
        let mut trace = Self::default();
        trace.meet(obstacle);
        trace
    }
}

/// What hangs on a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// Blocked, it is an error; in doubt, an unknown.
    Required,
    /// Blocked, it is a warning; a doubt is only listed with the flow.
    Optional,
    /// The user asserts that it is blocked, so getting through is the error.
    Forbidden,
}

impl Requirement {
    pub fn required_if(is_needed: bool) -> Self {
        if is_needed { Self::Required } else { Self::Optional }
    }
}

/// Where a flow goes: an endpoint, or in words what a boot step waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    /// As reports show it, which may be with a secret masked.
    shown: String,
    host: Option<Host>,
}

impl Destination {
    pub fn as_str(&self) -> &str {
        &self.shown
    }

    pub fn host(&self) -> Option<&Host> {
        self.host.as_ref()
    }
}

impl From<&Endpoint> for Destination {
    fn from(endpoint: &Endpoint) -> Self {
        Self { shown: endpoint.to_string(), host: Some(endpoint.host.clone()) }
    }
}

impl From<String> for Destination {
    fn from(words: String) -> Self {
        Self { shown: words, host: None }
    }
}

impl From<&str> for Destination {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    pub source: FlowSource,
    pub purpose: String,
    pub kind: NeedKind,
    pub destination: Destination,
    /// If that is a proxy, the places of which it must reach one.
    pub onward: Vec<Endpoint>,
    /// Where the destination is written.
    pub written: Option<Span>,
    pub requirement: Requirement,
    pub trace: Trace,
    /// The time that a blocked flow costs the machine.
    pub cost: Option<String>,
}

impl Flow {
    pub fn new(
        source: FlowSource,
        purpose: impl Into<String>,
        destination: impl Into<Destination>,
        trace: Trace,
    ) -> Self {
        let (purpose, destination) = (purpose.into(), destination.into());
        Self {
            source,
            purpose,
            kind: NeedKind::Other,
            destination,
            onward: Vec::new(),
            written: None,
            requirement: Requirement::Required,
            trace,
            cost: None,
        }
    }

    /// One that is no connection: what is wrong with `subject`, such as "its user-data".
    pub fn about(source: &FlowSource, subject: &str, why: impl Into<Trace>) -> Self {
        Self::new(source.clone(), "", subject, why.into())
    }

    /// Stands for all that a machine needs, where not even that can be told.
    pub fn untraced(source: FlowSource, why: impl Into<Trace>) -> Self {
        Self::about(&source, "what it needs to boot", why)
    }

    /// The boot goes on without it, so a block is only a warning.
    pub fn optional(self) -> Self {
        Self { requirement: Requirement::Optional, ..self }
    }

    pub fn optional_if(self, is_optional: bool) -> Self {
        if is_optional { self.optional() } else { self }
    }

    pub fn written_at(self, place: impl Into<Option<Span>>) -> Self {
        Self { written: place.into(), ..self }
    }

    pub fn verdict(&self) -> FlowVerdict {
        self.trace.verdict()
    }

    /// Every text of the flow that a report may show, for hiding what is sensitive.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Trace { hops, blocker, doubts, cautions, .. } = &mut self.trace;
        let of_obstacles = blocker.iter_mut().chain(doubts).chain(cautions).flat_map(|it| {
            [&mut it.reason, &mut it.help].into_iter().chain(&mut it.headline).chain(&mut it.about_address)
        });
        let of_hops = hops.iter_mut().map(|hop| &mut hop.text);
        [&mut self.destination.shown, &mut self.purpose].into_iter().chain(of_hops).chain(of_obstacles)
    }
}
