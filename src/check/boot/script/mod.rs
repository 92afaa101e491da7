//! What a hand-written boot script dials: downloads, cloud APIs and the address that it joins at.
//!
//! Only what a known program is told to connect to counts. An address in a certificate name, a
//! comment or an `echo` is never an argument of one, so it needs no rule of its own.

mod address;
mod agents;
mod aws_cli;
mod cloud_init;
mod cluster;
mod dials;
mod downloads;
mod ecs;
mod effects;
mod follow;
mod handover;
mod images;
mod index;
mod machine;
mod metadata;
mod named;
mod packages;
mod proxy;
mod queries;
mod settings;
mod skipped;
mod stored;
#[cfg(test)]
mod tests;
mod unread;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

pub use cluster::{Binding, ClusterRange, Member, RangeKind, Role, Store, kubeadm_addresses};
pub use follow::Task;
pub use machine::{follow, read};
pub use queries::{Lookup, TagFilter};
pub use stored::Stored;

use crate::check::{Distribution, Host};
use crate::source::Span;
use crate::terraform::{self, Value};
use crate::userdata::{self, Step, Transcript};

/// What is known of the machine that runs the user-data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instance<'a> {
    pub region: Option<&'a str>,
    /// Its own private address, if that is fixed.
    pub address: Option<IpAddr>,
    /// Other machines run the same script, so each arm of a branch on a machine's identity runs on one of them.
    pub has_twins: bool,
    pub distribution: Option<Distribution>,
    /// Its tags, which a script may read from the metadata service.
    pub tags: &'a [(&'a str, &'a Value)],
}

/// One machine's first boot.
#[derive(Default)]
pub struct Boot {
    pub transcript: Transcript,
    pub address: Option<IpAddr>,
    region: Option<String>,
    has_twins: bool,
    distribution: Option<Distribution>,
    tags: Vec<(String, Value)>,
    /// What the transcript was read from, if that is a Terraform value and not a file.
    script: Option<terraform::Script>,
    /// The hosts found so far that are part of a sensitive value.
    sensitive_hosts: RefCell<HashSet<Host>>,
    /// The query behind each host found so far that is looked up at boot.
    queries: RefCell<HashMap<Host, queries::PeerQuery>>,
    members: OnceCell<Vec<Member>>,
    index: OnceCell<index::StepIndex>,
}

impl Boot {
    /// Where a place in the transcript is in the user's own files.
    pub fn locate(&self, place: Option<&Span>) -> Option<Span> {
        let place = place?;
        Some(self.script.as_ref().map_or_else(|| place.clone(), |script| script.span(place.range())))
    }

    /// `text` as it may be shown: symbols by name, holes as `…`, and no sensitive value.
    pub fn spell(&self, text: &str) -> String {
        let text = text.replace(userdata::Hole::is_mark, "…");
        self.script.as_ref().map_or_else(|| text.clone(), |script| script.spell(&text))
    }

    /// The steps whose output went into `text`, in order.
    fn sources(&self, text: &str) -> impl Iterator<Item = &Step> + use<'_> {
        self.transcript.sources(text).into_iter().filter_map(|index| self.transcript.steps.get(index))
    }

    /// Whether `text` holds neither a symbol nor a hole.
    pub fn is_known(&self, text: &str) -> bool {
        !text.contains(userdata::Hole::is_mark) && self.placeholders(text).next().is_none()
    }
}
