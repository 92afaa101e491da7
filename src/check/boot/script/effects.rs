//! What a boot changes about the network: a NAT rule, or a call to the cloud's API.

use super::Boot;
use super::settings::value_in;
use crate::check::programs::Invocation;
use crate::check::programs::aws::{CHANGES, Change};
use crate::check::programs::clients::{FIREWALL_FILES, FIREWALLS, MASQUERADES};
use crate::check::{Effect, Id};
use crate::net::canonical_name;
use crate::userdata::Text;

impl Boot {
    pub fn effects(&self) -> Vec<Effect> {
        let steps = || self.transcript.steps.iter().enumerate();
        let calls =
            steps().filter(|(_, step)| step.program() == "aws").map(|(index, step)| Invocation::of(index, step));
        let mut effects: Vec<Effect> = calls.flat_map(|run| self.changes(&run)).collect();

        let commands = steps().map(|(_, step)| step).filter(|step| FIREWALLS.contains(&step.program()));
        let words = commands.flat_map(|step| step.words.iter().chain(&step.input));
        let loaded = words.clone().filter_map(|path| Some(&self.transcript.files.get(path.as_str())?.text));
        let mut rules = words.chain(loaded).chain(self.files(None, FIREWALL_FILES).into_iter().map(|(_, text)| text));
        // Linux forwards nothing until it is told to, which firewalld does by itself.
        if rules.any(|text| text.split_whitespace().any(|word| MASQUERADES.contains(&word.trim_end_matches(';'))))
            && self.mentions(&["ip_forward", ".forwarding", "/forwarding", "IPForward", "--add-masquerade"])
        {
            effects.push(Effect::Masquerades);
        }
        // The service in fck-nat's images does both, as this file tells it.
        if self.transcript.files.contains_key("/etc/fck-nat.conf") {
            effects.extend([Effect::Masquerades, Effect::DisablesSourceCheck]);
        }
        effects
    }

    fn changes(&self, run: &Invocation<'_>) -> Vec<Effect> {
        let is_call =
            |command, word| run.arguments.after(command).is_some() && run.words.iter().any(|it| it.contains(word));
        let Some((.., change)) = CHANGES.iter().find(|(command, word, _)| is_call(*command, *word)) else {
            return Vec::new();
        };
        match change {
            Change::Record => self.record_names(run).into_iter().map(Effect::WritesRecord).collect(),
            Change::Target(option) => vec![Effect::RegistersTarget(self.resource_in(run, option))],
            Change::Other(effect) => vec![effect.clone()],
        }
    }

    /// The `Name` of each record in a change batch, which is JSON, a file of it, or the CLI's shorthand.
    fn record_names(&self, run: &Invocation<'_>) -> Vec<Option<String>> {
        let batch = word_after(run, "--change-batch").and_then(|batch| match batch.strip_prefix("file://") {
            Some(path) => self
                .files(Some(run), path)
                .pop()
                .map(|(_, text)| text)
                .or(self.transcript.file(path).map(|it| &it.text)),
            None => Some(batch),
        });
        let texts = batch.map(|batch| self.transcript.choices(batch)).unwrap_or_default();
        let fields = texts.iter().flat_map(|text| text.split([',', '{', '}']).map(|field| text.part(field)));
        let names = fields.filter_map(|field| value_in(&field, "Name"));
        let names: Vec<_> = names.map(|name| self.is_known(&name).then(|| canonical_name(&name))).collect();
        if names.is_empty() { vec![None] } else { names }
    }

    fn resource_in(&self, run: &Invocation<'_>, option: &str) -> Option<Id> {
        let symbol = self.placeholders(word_after(run, option)?).next()?;
        Some(symbol.symbol.root().ok()?.address.as_str().into())
    }
}

/// The value of an option that is not in the table, since each of the CLI's commands has its own.
fn word_after<'a>(run: &'a Invocation<'_>, option: &str) -> Option<&'a Text> {
    run.arguments.value(option).or_else(|| run.words.iter().skip_while(|word| word.as_str() != option).nth(1))
}
