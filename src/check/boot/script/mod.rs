//! What a hand-written boot script dials: downloads, cloud APIs and the address that it joins at.
//!
//! Only what a known program is told to connect to counts. An address in a certificate name, a
//! comment or an `echo` is never an argument of one, so it needs no rule of its own.

mod address;
mod aws_cli;
mod cloud_init;
mod cluster;
mod dials;
mod downloads;
mod effects;
mod images;
mod index;
mod machine;
mod metadata;
mod packages;
mod proxy;
mod settings;
mod skipped;
#[cfg(test)]
mod tests;
mod unread;

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::net::IpAddr;

pub use cluster::{Binding, ClusterRange, Member, RangeKind, Role, kubeadm_addresses};
pub use machine::read;
pub use skipped::oversized;

use crate::check::{Distribution, Host};
use crate::source::{Base, Source, Span};
use crate::terraform::{self, Value};
use crate::userdata::{self, Gap, Kind, Knowledge, Part, Step, Text, Transcript};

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
    members: OnceCell<Vec<Member>>,
    index: OnceCell<index::StepIndex>,
}

/// What the shell reader is told.
struct ShellContext<'a> {
    machine: Instance<'a>,
    hostname: Option<&'a str>,
    script: Option<&'a terraform::Script>,
}

impl Knowledge for ShellContext<'_> {
    fn hostname(&self) -> Option<&str> {
        self.hostname
    }

    fn output_of(&self, step: &Step) -> Option<String> {
        let asks = |ending: &str| step.arguments().iter().any(|word| word.ends_with(ending));
        if asks("/local-ipv4") || (step.program() == "hostname" && (asks("-I") || asks("-i"))) {
            return self.machine.address.map(|address| address.to_string());
        }
        if let Some((_, key)) = step.arguments().iter().find_map(|word| word.split_once("/meta-data/tags/instance/")) {
            let tag = self.machine.tags.iter().find(|(own, _)| *own == key);
            return tag.and_then(|(_, value)| value.as_str()).map(str::to_owned);
        }
        self.machine.region.filter(|_| asks("/placement/region")).map(str::to_owned)
    }

    /// Only AWS's machines are given a region.
    fn is_on_aws(&self) -> bool {
        self.machine.region.is_some()
    }

    fn is_symbolic(&self, text: &str) -> bool {
        self.script.is_some_and(|script| script.placeholders_in(text).next().is_some())
    }
}

impl Boot {
    /// Follows a `user_data` or `user_data_base64` value.
    pub fn of_value(user_data: &Value, machine: Instance<'_>) -> Self {
        let script = user_data.script();
        let text = Text::from(&Source::new(Base::Tree, "user-data", script.text()).whole());
        let boot = Self::follow(text, &ShellContext { machine, hostname: None, script: Some(&script) });
        Self { script: Some(script), ..boot }
    }

    /// Follows a file of user-data, for a host that has this name unless the file gives it another.
    pub fn of_file(file: &Source, hostname: &str) -> Self {
        Self::follow(
            Text::from(&file.whole()),
            &ShellContext { machine: Instance::default(), hostname: Some(hostname), script: None },
        )
    }

    fn follow(text: Text, context: &ShellContext<'_>) -> Self {
        let place = text.place().map(|place| place.first_line());
        let transcript = match userdata::unwrap(text) {
            Ok(mut parts) => {
                // What starts with a value that is not known may well be a script.
                let is_open =
                    |part: &&mut Part| context.is_symbolic(part.text.split_whitespace().next().unwrap_or_default());
                parts.iter_mut().filter(is_open).for_each(|part| part.kind = Kind::Script);
                userdata::run_with(&parts, context)
            }
            Err(error) => {
                let mut transcript = Transcript::default();
                transcript
                    .gaps
                    .extend(error.0.into_iter().map(|problem| Gap { reason: problem.message, place: place.clone() }));
                transcript
            }
        };
        Self::of_transcript(transcript, context.machine)
    }

    fn of_transcript(transcript: Transcript, machine: Instance<'_>) -> Self {
        let Instance { region, address, has_twins, distribution, tags } = machine;
        Self {
            transcript,
            address,
            region: region.map(str::to_owned),
            has_twins,
            distribution,
            tags: tags.iter().map(|(key, value)| ((*key).to_owned(), (*value).clone())).collect(),
            script: None,
            sensitive_hosts: RefCell::default(),
            members: OnceCell::new(),
            index: OnceCell::new(),
        }
    }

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

    /// Whether `text` holds neither a symbol nor a hole.
    pub fn is_known(&self, text: &str) -> bool {
        !text.contains(userdata::Hole::is_mark) && self.placeholders(text).next().is_none()
    }
}
