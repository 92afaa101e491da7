//! What a text that one machine stores says to the machine that fetches it: a command or an address to join with.

use itertools::Itertools;

use super::settings::sed_replacement;
use super::{Boot, kubeadm_addresses};
use crate::check::programs::Invocation;
use crate::check::programs::clusters::PRINTED_JOINS;
use crate::check::{Host, Machine};
use crate::source::Span;
use crate::terraform::Value;
use crate::userdata::{Hole, Step, Text};

/// A variable that no script sets, for the part of a stored text that only the running machine knows.
const UNKNOWN: &str = "${STORED_VALUE}";

impl Boot {
    /// `text` as another machine gets it, if it tells where to join.
    pub(super) fn as_fetched(&self, text: &Text, machine: &Machine<'_>) -> Option<Value> {
        let span = self.locate(text.place().as_ref()).or(machine.place.clone())?;
        let sources = self.sources(text).collect_vec();
        // These take one field of a command, such as its token.
        let is_whole = !text.contains(" join ") && !sources.iter().any(|step| matches!(step.program(), "awk" | "cut"));
        let commands = sources.iter().filter(|_| is_whole).map(|step| Text::join(&step.words, " "));
        if let Some(form) = commands.filter_map(|command| form_printed_by(&command)).next() {
            let edited = sources.iter().rev().find_map(|step| self.address_put_in_by(step));
            let inputs = sources.iter().filter_map(|step| step.input.as_ref());
            let for_servers = inputs.chain([text]).any(|text| text.contains("--control-plane"));
            let form = if for_servers { form.replace('\n', " --control-plane\n") } else { form.to_owned() };
            return self.filled_in(&form, edited.or_else(|| self.advertised()), machine, &span);
        }
        let value = self.with_own_addresses(text, machine, &span)?;
        let names_machine = !value.references().is_empty()
            || machine.address.is_some_and(|own| text.contains(&Host::Ip(own).to_string()));
        (names_machine || text.contains(" join ")).then_some(value)
    }

    /// The join that `command` prints on this machine, if it prints one.
    pub(super) fn printed_join(&self, command: &str, machine: &Machine<'_>) -> Option<Value> {
        self.filled_in(form_printed_by(command)?, self.advertised(), machine, machine.place.as_ref()?)
    }

    /// `form` with `address` in it, or else the machine's own.
    fn filled_in(&self, form: &str, address: Option<Text>, machine: &Machine<'_>, span: &Span) -> Option<Value> {
        let (before, after) = form.split_once("{}")?;
        let port =
            self.members().iter().filter(|it| it.founds && after.starts_with(' ')).find_map(|it| it.serves.first()?.1);
        let port = port.filter(|_| address.as_ref().is_none_or(|address| !address.contains(':')));
        let address = match address {
            Some(address) => self.with_own_addresses(&address, machine, span)?,
            None => Value::attribute_of(&machine.resource?.address, "private_ip", span),
        };
        let after = port.map_or(after.to_owned(), |port| format!(":{port}{after}"));
        Some(Value::joined(&[Value::string(before, span), address, Value::string(&after, span)], span))
    }

    /// The address that the founder is told to give to those who join.
    fn advertised(&self) -> Option<Text> {
        let k0s = self.files(None, "/etc/k0s/*.yaml").into_iter();
        let k0s = k0s.flat_map(|(_, config)| self.yaml_values(config, "spec.api.externalAddress"));
        let runs = Invocation::all(&self.transcript);
        let inits = runs.iter().filter(|run| run.after("kubeadm", "init").is_some());
        let swarms = runs.iter().filter(|run| run.after("docker", "swarm init").is_some());
        // Docker takes the name of an interface here too.
        let swarms = swarms.filter_map(|run| run.arguments.value("--advertise-addr").cloned());
        let swarms = swarms.filter(|address| address.contains('.') || !self.is_known(address));
        inits.flat_map(|run| kubeadm_addresses(self, run)).chain(k0s).chain(swarms).next()
    }

    /// The address that `step` writes, if it is a `sed` that replaces one.
    fn address_put_in_by(&self, step: &Step) -> Option<Text> {
        step.arguments().iter().filter(|_| step.program() == "sed").find_map(|word| {
            let new = sed_replacement(word)?;
            let address = new.split(' ').find(|word| word.contains('.') || !self.is_known(word))?;
            Some(new.part(address)).filter(|_| !new.contains("--"))
        })
    }

    /// `text` with an attribute of the machine for each address that it asked for at boot.
    fn with_own_addresses(&self, text: &str, machine: &Machine<'_>, span: &Span) -> Option<Value> {
        let own = |attribute| Some(Value::attribute_of(&machine.resource?.address, attribute, span));
        let mut parts = Vec::new();
        for piece in text.split_inclusive(Hole::is_mark) {
            let (known, mark) = piece.split_at(piece.trim_end_matches(Hole::is_mark).len());
            parts.push(self.script.as_ref().map_or_else(|| Value::string(known, span), |it| it.restore(known, span)));
            match mark {
                "" => {}
                _ if self.is_own_address(mark) => parts.push(own("private_ip")?),
                _ if self.is_own_public_address(mark) => parts.push(own("public_ip")?),
                _ => parts.push(Value::string(UNKNOWN, span)),
            }
        }
        Some(Value::joined(&parts, span))
    }
}

fn form_printed_by(command: &str) -> Option<&'static str> {
    let words = command.split_whitespace().map(|word| word.rsplit('/').next().unwrap_or(word)).collect_vec();
    let is_quiet = words.iter().any(|word| matches!(*word, "-q" | "--quiet" | "phase"));
    let row = PRINTED_JOINS.iter().find(|(needed, _)| needed.split(' ').all(|word| words.contains(&word)));
    row.filter(|_| !is_quiet).map(|(_, form)| *form)
}
