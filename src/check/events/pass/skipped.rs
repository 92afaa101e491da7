//! What is written in user-data but never runs, and what the boot loses by that.

use std::cell::RefCell;

use itertools::Itertools;

use super::settings::setting_lines;
use super::{Followed, Invocation};
use crate::check::events::{Event, EventKind, Loss, Mistake, OpaqueForm, Remedy};
use crate::check::programs::clusters::{FURTHER_NODE_COMMANDS, NODE_COMMANDS};
use crate::userdata::{Skip, Text};

/// How many mistakes are each tried on their own. Any more share the blame of all together.
const MAX_TRIED: usize = 8;
/// Parts of the paths of files that the system may run by itself.
const RUN_LATER: [&str; 3] = ["/systemd/", "/cron", "/rc.local"];

/// What a boot gets done.
#[derive(Clone, Copy)]
struct Work {
    joins: bool,
    founds: bool,
    /// How many scripts and stretches that cannot be read might do either.
    unread: usize,
    /// How many units and containers it starts.
    services: usize,
    does_anything: bool,
    /// Without that it may be an appliance's own language, and no script.
    does_known_work: bool,
}

impl Work {
    fn of(events: &[Event]) -> Self {
        let kinds = || events.iter().map(|event| &event.kind);
        let is_unread = |kind: &&EventKind| match kind {
            EventKind::Opaque(opaque) => opaque.is_unread() || matches!(opaque.form, OpaqueForm::Unreadable(_)),
            _ => kind.member().is_some_and(|member| member.lacks_address),
        };
        let starts_service = |kind: &&EventKind| match kind {
            EventKind::Opaque(opaque) => matches!(opaque.form, OpaqueForm::Workload),
            _ => matches!(kind, EventKind::Starts(_)),
        };
        Self {
            joins: kinds().any(EventKind::is_join),
            founds: kinds().any(|kind| matches!(kind, EventKind::Founds(_))),
            unread: kinds().filter(is_unread).count(),
            services: kinds().filter(starts_service).count(),
            does_anything: !events.is_empty(),
            does_known_work: kinds().any(|kind| !matches!(kind, EventKind::Opaque(_) | EventKind::Serves(_))),
        }
    }

    fn overlooking(boot: &Followed, is_mended: &dyn Fn(&Skip) -> bool) -> Self {
        let mended = boot.overlooking(is_mended);
        Self::of(&super::deeds(&mended, &Invocation::all(&mended.transcript)))
    }
}

/// An event for each mistake that keeps something from running, and for a join that nothing runs.
pub fn events(boot: &Followed, deeds: &[Event]) -> Vec<Event> {
    let real = Work::of(deeds);
    let mut events = mistakes(boot, real);
    let is_explained = events
        .iter()
        .any(|event| !matches!(event.kind, EventKind::Errs(Mistake::Skips(_, Loss::Services | Loss::Part))));
    if !is_explained && !real.joins && !real.founds && real.unread == 0 {
        events.extend(never_run(boot));
    }
    events
}

fn mistakes(boot: &Followed, real: Work) -> Vec<Event> {
    let skips = &boot.transcript.skipped;
    if skips.is_empty() {
        return Vec::new();
    }
    // What a boot with every mistake mended does not meet only follows from one, as `set -e` does from a failure.
    let causes = RefCell::new(Vec::new());
    let meant = Work::overlooking(boot, &|skip| {
        causes.borrow_mut().push(skip.clone());
        true
    });
    let causes = causes.into_inner();
    let skips = skips.iter().filter(|skip| causes.contains(skip)).collect_vec();
    let mut events = Vec::new();
    for (index, &skip) in skips.iter().enumerate() {
        let is_tried_alone = index < MAX_TRIED && skips.len() > 1;
        let is_another = |other: &Skip| other != skip && causes.contains(other);
        let left = if is_tried_alone { Work::overlooking(boot, &is_another) } else { real };
        let loss = if meant.joins && !left.joins {
            Loss::Join
        } else if meant.founds && !left.founds && !left.joins {
            Loss::Founding
        } else if meant.unread > left.unread && !real.joins && !real.founds {
            Loss::Script
        } else if meant.does_known_work && !left.does_anything {
            Loss::Everything
        } else if meant.services > 0 && left.services == 0 {
            Loss::Services
        } else {
            Loss::Part
        };
        let mistake = Mistake::Skips(Remedy::new(boot.spell(&skip.reason), boot.spell(&skip.help)), loss);
        events.push(Event::stated(EventKind::Errs(mistake), boot.line_at(skip.place.as_ref())));
    }
    events
}

/// The first command that sets up a node and is not run, in the user-data or in a script or unit that it writes.
fn never_run(boot: &Followed) -> Option<Event> {
    let transcript = &boot.transcript;
    let scripts = transcript.files.iter().filter(|(path, file)| {
        file.text.starts_with("#!") || path.ends_with(".sh") || RUN_LATER.iter().any(|part| path.contains(part))
    });
    let steps = transcript.steps.iter().filter(|step| !step.scheduled);
    let run = steps.filter_map(|step| node_command(&step.words.iter().map(Text::as_str).collect_vec())).collect_vec();
    for text in scripts.map(|(_, file)| &file.text).chain(transcript.parts()) {
        for line in setting_lines(text) {
            if node_command_in(line).is_some_and(|command| !run.contains(&command)) {
                let place = boot.locate(text.part(line).place().as_ref());
                return Some(Event::stated(EventKind::Errs(Mistake::NeverRun), place));
            }
        }
    }
    None
}

/// Text in quotes is one word, and so no command, unless a shell is given it.
fn node_command_in(line: &str) -> Option<&'static str> {
    // A cloud-config may quote a whole command.
    let line = line.strip_prefix("- ").map_or(line, |item| item.trim_matches(['"', '\'']));
    let words = shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect());
    if words.iter().any(|word| matches!(word.as_str(), "echo" | "printf" | "logger")) {
        return None;
    }
    let mut scripts = words.iter().tuple_windows().filter(|(option, _)| *option == "-c");
    let inner = scripts.find_map(|(_, script)| node_command_in(script));
    inner.or_else(|| node_command(&words.iter().map(String::as_str).collect_vec()))
}

fn node_command(words: &[&str]) -> Option<&'static str> {
    let names = words.iter().map(|word| match word.split_once("://") {
        Some((_, url)) if !word.contains(' ') => url.split('/').next().unwrap_or(url),
        _ => word.rsplit(['/', '=']).next().unwrap_or(word).trim_end_matches(';'),
    });
    let names = names.collect_vec();
    NODE_COMMANDS.into_iter().chain(FURTHER_NODE_COMMANDS).find(|command| {
        let wanted = command.split(' ').collect_vec();
        names.windows(wanted.len()).any(|window| window == wanted)
    })
}
