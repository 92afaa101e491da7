//! A database whose address a boot hands to an application: in a file that it writes or edits, or to a program that is not followed.

use itertools::Itertools;

use super::settings::{is_log, setting_lines};
use super::{Followed, Invocation};
use crate::check::events::{Event, EventKind};
use crate::check::model::database;
use crate::check::programs::Deed;
use crate::check::{Endpoint, Host};
use crate::terraform::{Placeholder, Symbol};
use crate::userdata::Text;

/// An event for each such database that none of `events` dials already.
pub fn in_settings(boot: &Followed, runs: &[Invocation<'_>], events: &[Event]) -> Vec<Event> {
    let files = boot.transcript.files.iter().filter(|(path, _)| !is_log(path));
    let mut texts = files.map(|(_, file)| &file.text).collect_vec();
    for run in runs {
        if run.command().is_none()
            || run.does(|deed| matches!(deed, Deed::Edits | Deed::RunsContainer | Deed::Interprets))
        {
            texts.extend(run.words.iter().chain(run.step.environment.values()));
        }
    }
    let mut seen = events.iter().flat_map(|event| dialled(&event.kind)).map(|it| it.host.clone()).collect_vec();
    let mut found = Vec::new();
    for endpoint in texts.into_iter().flat_map(|text| databases_in(boot, text)) {
        if seen.iter().any(|host| is_of_one_resource(host, &endpoint.host)) {
            continue;
        }
        seen.push(endpoint.host.clone());
        let place = endpoint.written.clone();
        let need = database::handed_to_application(endpoint);
        found.push(Event::stated(EventKind::Dials(need), place));
    }
    found
}

fn dialled(kind: &EventKind) -> &[Endpoint] {
    match kind {
        EventKind::Dials(need) => &need.endpoints,
        EventKind::Opaque(opaque) => &opaque.addresses,
        _ => &[],
    }
}

fn databases_in(boot: &Followed, text: &Text) -> Vec<Endpoint> {
    let mut found = Vec::new();
    for line in setting_lines(text) {
        for placeholder in boot.placeholders(line).filter(|placeholder| is_database(placeholder)) {
            let Some((_, word)) = line.match_indices(placeholder.word.as_str()).next() else { continue };
            found.push(boot.endpoint(&text.part(word), 0));
        }
    }
    found
}

fn is_database(placeholder: &Placeholder) -> bool {
    matches!(&placeholder.symbol, Symbol::Reference(reference) if database::is_address(reference))
}

fn is_of_one_resource(one: &Host, other: &Host) -> bool {
    match (one, other) {
        (Host::Attribute { resource: one, .. }, Host::Attribute { resource: other, .. }) => one == other,
        _ => false,
    }
}
