//! What the files that a boot leaves mean without a step that names them. Each is read by its own format.

use super::settings::setting_lines;
use super::{Followed, Invocation, firewall, manifests, nat, opaque};
use crate::check::NetworkEffect;
use crate::check::events::{Event, EventKind, HandedCommand, HostChange, Offer, Opaque, OpaqueForm, OpenPort};
use crate::check::programs::{Holding, Words, table};
use crate::userdata::Text;

pub fn events(boot: &Followed) -> Vec<Event> {
    let mut events = Vec::new();
    for known in &table().files {
        for (path, text) in boot.files(None, &known.paths) {
            let place = boot.line_of_text(text);
            let kinds = meaning(boot, path, text, &known.holds);
            events.extend(kinds.into_iter().map(|kind| Event::stated(kind, place.clone())));
        }
    }
    for unit in table().systemd.handed_units.iter() {
        let environment = boot.transcript.unit_environment(unit);
        if !environment.is_empty() {
            events
                .push(Event::stated(EventKind::Sets(HostChange::UnitEnvironment(unit.to_owned(), environment)), None));
        }
    }
    events
}

/// What an editor or a copy does to its last operand. Of yq's language, only assignments of plain strings are read.
pub fn edited(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    let Some(path) = operands.last() else { return Vec::new() };
    let edit = |setting| EventKind::Sets(HostChange::Edit { path: path.to_string(), setting });
    let ("yq", [.., expression, _]) = (run.program(), operands) else { return vec![edit(None)] };
    let assignment = |written: &str| {
        let (key, value) = written.trim().strip_prefix('.')?.split_once('=')?;
        let value = value.trim().strip_prefix('"')?.strip_suffix('"')?;
        (boot.is_known(value) && !value.contains('"')).then(|| (key.trim().to_owned(), value.to_owned()))
    };
    expression.split('|').map(assignment).map(edit).collect()
}

/// A command that another boot format reads, and the files that it is pointed at.
pub fn handed_over(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    let Some((program, arguments)) = run.own_words().split_first() else { return Vec::new() };
    let environment = run.step.environment.as_ref().clone();
    let place = run.step.place.clone();
    let command = HandedCommand { program: program.clone(), arguments: arguments.to_vec(), environment, place };
    let mut kinds = vec![EventKind::HandsOver(command)];
    for (_, start) in run.words.iter().filter_map(|word| word.split_once("file://")) {
        for (path, text) in boot.files(None, &format!("{start}*")) {
            kinds.extend(meaning(boot, path, text, &Holding::FormatSettings));
        }
    }
    kinds
}

fn meaning(boot: &Followed, path: &str, text: &Text, holding: &Holding) -> Vec<EventKind> {
    let sets = |change| vec![EventKind::Sets(change)];
    match holding {
        Holding::Relay { listens, forwards } => {
            let texts = boot.transcript.choices(text);
            texts.iter().flat_map(|text| relay(boot, text, listens, forwards)).collect()
        }
        Holding::UpstreamProxy(keys) if statements(text, keys).next().is_some() => sets(HostChange::UpstreamProxy),
        // `interfaces` reads these, as it matters from which step they hold.
        Holding::UpstreamProxy(_) | Holding::Interfaces => Vec::new(),
        Holding::Sysctl => nat::file(boot, path, text),
        Holding::Firewall(tool) => firewall::file(boot, text, *tool),
        Holding::NatService => {
            let effects =
                [NetworkEffect::Forwards(true), NetworkEffect::Masquerades, NetworkEffect::DisablesSourceCheck];
            effects.into_iter().map(HostChange::Network).map(EventKind::Sets).collect()
        }
        Holding::Manifests => manifests::in_folder(boot, path, text),
        Holding::Container => {
            let addresses = opaque::inside_addresses(boot, [text].into_iter());
            vec![EventKind::Opaque(Opaque { addresses, ..Opaque::new(boot.spell(path), OpaqueForm::Workload) })]
        }
        Holding::FormatSettings => sets(HostChange::File { path: path.to_owned(), text: text.clone() }),
    }
}

/// The words after the first, of each statement that starts with one of `keys`.
fn statements<'t>(config: &'t str, keys: &'t Words) -> impl Iterator<Item = Vec<&'t str>> {
    setting_lines(config).flat_map(|line| line.split([';', '{', '}'])).filter_map(|statement| {
        let mut words = statement.split_whitespace();
        let key = words.next()?.trim_end_matches(':');
        keys.has(key).then(|| words.collect())
    })
}

/// Which of its ports leads to which place is not worked out, so each may lead to any.
fn relay(boot: &Followed, config: &Text, listens: &Words, forwards: &Words) -> Vec<EventKind> {
    let addresses = statements(config, forwards).filter_map(|words| words.into_iter().find(|word| word.contains(':')));
    let onward: Vec<_> = addresses.map(|address| boot.endpoint(&config.part(address), 80)).collect();
    let ports = statements(config, listens).filter_map(|words| words.first()?.rsplit(':').next()?.parse().ok());
    ports.map(|port| EventKind::Serves(OpenPort { port, offer: Offer::Relay(onward.clone()) })).collect()
}
