//! Steps that wait for cloud-init while cloud-init waits for them.

use std::collections::HashSet;

use super::{Followed, Invocation};
use crate::check::events::Remedy;
use crate::userdata::{Retry, Stage, Text};

/// The units that end with each stage or later. A step of one stage holds up that stage and all that follow.
const UNITS: [(Stage, &[&str]); 3] = [
    (Stage::Init, &["cloud-init.service", "cloud-init-network.service", "cloud-config.target"]),
    (Stage::Config, &["cloud-config.service"]),
    (Stage::Final, &["cloud-final.service", "cloud-init.target"]),
];

/// What cloud-init writes when it is done.
const LAST_FILES: [&str; 3] = ["boot-finished", "/run/cloud-init/result.json", "/var/lib/cloud/data/result.json"];

/// Why `run` cannot end before cloud-init does, if cloud-init waits for it.
pub fn wait(boot: &Followed, run: &Invocation<'_>) -> Option<Remedy> {
    let stage = run.step.stage?;
    if run.step.background {
        return None;
    }
    if let Some(what) = awaited(boot, run) {
        let help = "remove this wait: what comes before it in the user-data has run already";
        return Some(Remedy::new(format!("{what} only when the user-data has ended"), help));
    }
    awaited_units(run).into_iter().find_map(|unit| ordered_after(boot, unit, stage))
}

/// The sign of cloud-init's end that `run` waits for.
fn awaited(boot: &Followed, run: &Invocation<'_>) -> Option<&'static str> {
    let asks_status = run.after("cloud-init", "status").is_some();
    if (asks_status || run.after("systemctl", "is-system-running").is_some()) && run.arguments.has("-w --wait") {
        return Some("this command returns");
    }
    if run.step.retry == Retry::Never {
        return None;
    }
    let names = |text: &str| run.words.iter().any(|word| word.contains(text));
    if LAST_FILES.into_iter().any(names) {
        Some("cloud-init writes the file that this loop waits for")
    } else if names("/var/log/cloud-init") && names("finished") {
        Some("cloud-init logs that it has finished")
    } else if names("is-active") && (names("cloud-final") || names("cloud-init.target")) {
        Some("this unit is active")
    } else if asks_status && !run.step.conditional && boot.transcript.is_read(run.index) {
        Some("cloud-init says that it is done")
    } else {
        None
    }
}

/// The units that `run` starts, and returns only after.
fn awaited_units<'r>(run: &'r Invocation<'_>) -> Vec<&'r str> {
    if run.installer.is_some_and(|installer| installer.product == "k3s") {
        return vec!["k3s", "k3s-agent"];
    }
    if run.arguments.has("--no-block") {
        return Vec::new();
    }
    let verbs = if run.arguments.has("--now") { "enable" } else { "start|restart" };
    run.after("systemctl", verbs).unwrap_or_default().iter().map(Text::as_str).collect()
}

/// Whether the unit, or one that it pulls in and starts after, is ordered after a stage that is still running.
fn ordered_after(boot: &Followed, name: &str, stage: Stage) -> Option<Remedy> {
    let is_held_up = |unit: &&Text| UNITS.iter().any(|(ends, units)| *ends >= stage && units.contains(&unit.as_str()));
    let mut open = vec![name.to_owned()];
    let mut seen = HashSet::new();
    while let Some(name) = open.pop() {
        if !seen.insert(name.clone()) {
            continue;
        }
        let Some(unit) = boot.transcript.unit(&name) else { continue };
        if let Some(later) = unit.after.iter().find(is_held_up) {
            let (name, place, later) = (boot.spell(&name), boot.locate(later.place().as_ref()), later.as_str());
            let reason = format!("{name} starts only after {later}, which ends only with the user-data");
            let help = format!("start it with `systemctl --no-block`, or take {later} out of its `After=`");
            return Some(Remedy { reason, help, place });
        }
        let pulled_in = unit.wants.iter().filter(|wanted| unit.after.contains(wanted));
        open.extend(pulled_in.map(|wanted| wanted.to_string()));
    }
    None
}
