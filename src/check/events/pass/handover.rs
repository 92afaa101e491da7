//! What a text that one machine stores says to the machine that fetches it: a command or an address to join with.

use itertools::Itertools;

use super::cluster::kubeadm_addresses;
use super::settings::sed_replacement;
use super::{Followed, Invocation, stored};
use crate::check::events::{Event, EventKind, Key};
use crate::check::programs::clusters::PRINTED_JOINS;
use crate::source::Span;
use crate::terraform::{Address, Value};
use crate::userdata::{Hole, Step, Text};

/// A variable that no script sets, for the part of a stored text that only the running machine knows.
const UNKNOWN: &str = "${STORED_VALUE}";

/// The machine that stores.
struct Giver<'a> {
    boot: &'a Followed,
    resource: &'a Address,
    place: &'a Span,
    /// The address that it is told to give to those who join.
    advertised: Option<Text>,
    /// Where the cluster that it founds takes joins.
    port: Option<u16>,
}

/// What the steps store, and what others may take from a cluster's first machine over SSH or HTTP.
pub fn events(boot: &Followed, runs: &[Invocation<'_>], earlier: &[Event]) -> Vec<Event> {
    let Some((resource, place)) = &boot.given.resource else { return Vec::new() };
    let founders = earlier.iter().filter_map(|event| event.kind.member()).filter(|it| it.founds).collect_vec();
    let port = founders.iter().find_map(|member| member.serves.first()?.port);
    let giver = Giver { boot, resource, place, advertised: advertised(boot, runs), port };

    let mut events = Vec::new();
    for run in runs {
        for (key, text) in stored::put_by(boot, run) {
            events.push(boot.event(EventKind::Stores(key, giver.as_fetched(text)), run));
        }
    }
    if founders.is_empty() {
        return events;
    }
    for (path, file) in &boot.transcript.files {
        if let Some(key) = stored::file_key(path)
            && let Some(value) = giver.as_fetched(&file.text)
        {
            events.push(Event::stated(EventKind::Stores(key, Some(value)), None));
        }
    }
    for (command, form) in PRINTED_JOINS {
        let value = giver.filled_in(form, giver.advertised.as_ref(), place);
        events.push(Event::stated(EventKind::Stores(Key::Output(command), value), None));
    }
    events
}

/// The row of [`PRINTED_JOINS`] for a command line, if it prints a way to join.
pub fn printed_by(line: &str) -> Option<(&'static str, &'static str)> {
    let words = line.split_whitespace().map(|word| word.rsplit('/').next().unwrap_or(word)).collect_vec();
    if words.iter().any(|word| matches!(*word, "-q" | "--quiet" | "phase")) {
        return None;
    }
    PRINTED_JOINS.into_iter().find(|(needed, _)| needed.split(' ').all(|word| words.contains(&word)))
}

fn advertised(boot: &Followed, runs: &[Invocation<'_>]) -> Option<Text> {
    let mut addresses = Vec::new();
    for run in runs {
        if run.after("kubeadm", "init").is_some() {
            addresses.extend(kubeadm_addresses(boot, run));
        }
        // Docker takes the name of an interface here too.
        if run.after("docker", "swarm init").is_some()
            && let Some(address) = run.arguments.value("--advertise-addr")
            && (address.contains('.') || !boot.is_known(address))
        {
            addresses.push(address.clone());
        }
    }
    for (_, config) in boot.files(None, "/etc/k0s/*.yaml") {
        addresses.extend(boot.yaml_values(config, "spec.api.externalAddress"));
    }
    addresses.into_iter().next()
}

impl Giver<'_> {
    /// `text` as another machine gets it, if it tells where to join.
    fn as_fetched(&self, text: &Text) -> Option<Value> {
        let boot = self.boot;
        let span = boot.locate(text.place().as_ref()).unwrap_or_else(|| self.place.clone());
        let sources = boot.sources(text).collect_vec();
        let is_written_out = text.contains(" join ");
        // These take one field of a command, such as its token.
        let is_cut = sources.iter().any(|step| matches!(step.program(), "awk" | "cut"));
        if !is_written_out
            && !is_cut
            && let Some((_, form)) = sources.iter().find_map(|step| printed_by(&Text::join(&step.words, " ")))
        {
            let edited = sources.iter().rev().find_map(|step| self.address_put_in_by(step));
            let mut texts = sources.iter().filter_map(|step| step.input.as_ref()).chain([text]);
            let ending = if texts.any(|text| text.contains("--control-plane")) { " --control-plane\n" } else { "\n" };
            return self.filled_in(&form.replace('\n', ending), edited.as_ref().or(self.advertised.as_ref()), &span);
        }
        let value = self.with_own_addresses(text, &span);
        let has_own_address = boot.given.address.is_some_and(|own| text.contains(&own.to_string()));
        (is_written_out || has_own_address || !value.references().is_empty()).then_some(value)
    }

    /// `form` with `address` in it, or else the machine's own.
    fn filled_in(&self, form: &str, address: Option<&Text>, span: &Span) -> Option<Value> {
        let (before, after) = form.split_once("{}")?;
        let lacks_port = after.starts_with(' ') && address.is_none_or(|address| !address.contains(':'));
        let after = match self.port {
            Some(port) if lacks_port => format!(":{port}{after}"),
            _ => after.to_owned(),
        };
        let address = match address {
            Some(address) => self.with_own_addresses(address, span),
            None => Value::attribute_of(self.resource, "private_ip", span),
        };
        Some(Value::joined(&[Value::string(before, span), address, Value::string(&after, span)], span))
    }

    /// The address that `step` writes, if it is a `sed` that replaces one.
    fn address_put_in_by(&self, step: &Step) -> Option<Text> {
        if step.program() != "sed" {
            return None;
        }
        let mut replacements = step.arguments().iter().filter_map(sed_replacement).filter(|new| !new.contains("--"));
        replacements.find_map(|new| {
            let address = new.split(' ').find(|word| word.contains('.') || !self.boot.is_known(word))?;
            Some(new.part(address))
        })
    }

    /// `text` with an attribute of the machine for each address that it asked for at boot.
    fn with_own_addresses(&self, text: &str, span: &Span) -> Value {
        let mut parts = Vec::new();
        for piece in text.split_inclusive(Hole::is_mark) {
            let (known, mark) = piece.split_at(piece.trim_end_matches(Hole::is_mark).len());
            parts.push(self.boot.restore(known, span));
            if mark.is_empty() {
                continue;
            }
            parts.push(if self.boot.is_own_address(mark) {
                Value::attribute_of(self.resource, "private_ip", span)
            } else if self.boot.is_own_public_address(mark) {
                Value::attribute_of(self.resource, "public_ip", span)
            } else {
                Value::string(UNKNOWN, span)
            });
        }
        Value::joined(&parts, span)
    }
}
