//! What the scripts in a node's user-data leave for the programs that join it.

use crate::check::events::{Boot, EventKind, HostChange};
use crate::source::Span;
use crate::userdata::{Environment, Text};

/// One start of a program that joins the node.
pub struct JoinerRun<'b> {
    pub arguments: &'b [Text],
    pub environment: &'b Environment,
    pub place: Option<Span>,
}

/// Each start of the program whose path ends in `ending`.
pub fn runs_of<'b>(boot: &'b Boot, ending: &str) -> Vec<JoinerRun<'b>> {
    let mut runs = Vec::new();
    for kind in boot.kinds() {
        if let EventKind::HandsOver(command) = kind
            && let Some((program, arguments)) = command.words.split_first()
            && program.ends_with(ending)
        {
            runs.push(JoinerRun { arguments, environment: &command.environment, place: command.place.clone() });
        }
    }
    runs
}

/// The files whose paths start with `start`, in the order of their names.
pub fn files_at<'b>(boot: &'b Boot, start: &str) -> Vec<(&'b str, &'b Text)> {
    let files = boot.kinds().filter_map(|kind| match kind {
        EventKind::Sets(HostChange::File { path, text }) if path.starts_with(start) => Some((path.as_str(), text)),
        _ => None,
    });
    files.collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
}

/// The variables that the boot gives one of the image's systemd units.
pub fn unit_environment(boot: &Boot, unit: &str) -> Environment {
    let found = boot.kinds().find_map(|kind| match kind {
        EventKind::Sets(HostChange::UnitEnvironment(name, environment)) if name == unit => Some(environment.clone()),
        _ => None,
    });
    found.unwrap_or_default()
}
