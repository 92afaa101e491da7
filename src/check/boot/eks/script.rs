//! What the scripts in a node's user-data leave for the programs that join it.

use crate::check::events::{Boot, EventKind, HandedCommand, HostChange};
use crate::userdata::{Environment, Text};

/// Each start of the program whose path ends in `ending`.
pub fn runs_of<'b>(boot: &'b Boot, ending: &str) -> impl Iterator<Item = &'b HandedCommand> {
    boot.kinds().filter_map(move |kind| match kind {
        EventKind::HandsOver(command) if command.program.ends_with(ending) => Some(command),
        _ => None,
    })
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
pub fn unit_environment<'b>(boot: &'b Boot, unit: &str) -> Option<&'b Environment> {
    boot.kinds().find_map(|kind| match kind {
        EventKind::Sets(HostChange::UnitEnvironment(name, environment)) if name == unit => Some(environment),
        _ => None,
    })
}
