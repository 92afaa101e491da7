//! Steps that wait for cloud-init while cloud-init waits for them.

use std::collections::HashSet;

use super::Boot;
use crate::check::programs::Invocation;
use crate::check::{Cause, Flow, FlowSource, Obstacle, Requirement};
use crate::source::Span;
use crate::userdata::{Retry, Stage, Step};

/// The units that end with each stage or later. A step of one stage holds up that stage and all that follow.
const UNITS: [(Stage, &[&str]); 3] = [
    (Stage::Init, &["cloud-init.service", "cloud-init-network.service", "cloud-config.target"]),
    (Stage::Config, &["cloud-config.service"]),
    (Stage::Final, &["cloud-final.service", "cloud-init.target"]),
];

/// What cloud-init writes when it is done.
const LAST_FILES: [&str; 3] = ["boot-finished", "/run/cloud-init/result.json", "/var/lib/cloud/data/result.json"];

/// Why a step cannot end before cloud-init does, and what to do about that.
struct Wait {
    reason: String,
    help: String,
    place: Option<Span>,
}

impl Boot {
    /// A flow for the first such step, since the later ones are never reached.
    pub fn waits_for_itself(&self, source: &FlowSource) -> Option<Flow> {
        let awaited = self.transcript.steps.iter().enumerate().filter(|(_, step)| !step.background);
        let waits = awaited.filter_map(|(index, step)| Some((step, self.wait(index, step, step.stage?)?)));
        let is_sure = |step: &Step| !step.timed && !step.conditional && step.retry != Retry::Bounded;
        let (step, wait) = waits.min_by_key(|(step, _)| !is_sure(step))?;
        let obstacle = Obstacle::new(Cause::Deadlock, wait.reason, wait.help)
            .at(self.locate(wait.place.as_ref()))
            .about_address("cloud-init waits for this")
            .headline(format!("{} waits for cloud-init from inside cloud-init", source.name));
        Some(Flow {
            written: self.locate(step.place.as_ref()).map(|place| place.first_line()),
            requirement: if is_sure(step) { Requirement::Required } else { Requirement::Optional },
            ..Flow::new(source.clone(), "boot order", "the end of cloud-init", obstacle.into())
        })
    }

    fn wait(&self, index: usize, step: &Step, stage: Stage) -> Option<Wait> {
        let direct = |what: &str| {
            let help = "remove this wait: what comes before it in the user-data has run already".to_owned();
            Some(Wait { reason: format!("{what} only when the user-data has ended"), help, place: None })
        };
        let is_last_file = |text: &str| LAST_FILES.iter().any(|file| text.contains(file));
        if step.retry != Retry::Never && step.words.iter().any(|word| is_last_file(word)) {
            return direct("cloud-init writes the file that this loop waits for");
        }
        let says = |text: &str| step.arguments().iter().any(|word| word.contains(text));
        if step.retry != Retry::Never && says("/var/log/cloud-init") && says("finished") {
            return direct("cloud-init logs that it has finished");
        }
        if step.retry != Retry::Never && says("is-active") && (says("cloud-final") || says("cloud-init.target")) {
            return direct("this unit is active");
        }
        if !matches!(step.program(), "cloud-init" | "systemctl") && step.script_from.is_none() {
            return None;
        }
        let run = Invocation::of(index, step);
        let asks_if_done = run.after("cloud-init", "status").or(run.after("systemctl", "is-system-running")).is_some();
        if asks_if_done && run.arguments.has("-w --wait") {
            return direct("this command returns");
        }
        let is_polled = step.retry != Retry::Never && !step.conditional && self.transcript.is_read(index);
        if is_polled && run.after("cloud-init", "status").is_some() {
            return direct("cloud-init says that it is done");
        }
        let started = run.after("systemctl", if run.arguments.has("--now") { "enable" } else { "start|restart" });
        let mut units: Vec<&str> = started.unwrap_or_default().iter().map(|unit| unit.as_str()).collect();
        if self.members().iter().any(|member| member.step == Some(index) && member.software.name == "k3s") {
            units.extend(["k3s", "k3s-agent"].into_iter().filter(|_| step.script_from.is_some()));
        }
        units.into_iter().filter(|_| !run.arguments.has("--no-block")).find_map(|unit| self.ordered_after(unit, stage))
    }

    /// Whether the unit, or one that it pulls in and starts after, is ordered after a stage that is still running.
    fn ordered_after(&self, name: &str, stage: Stage) -> Option<Wait> {
        let is_held_up = |unit: &str| UNITS.iter().any(|(ends, units)| *ends >= stage && units.contains(&unit));
        let (mut open, mut seen) = (vec![name.to_owned()], HashSet::new());
        while let Some(next) = open.pop() {
            let Some(unit) = self.transcript.unit(&next).filter(|_| seen.insert(next.clone())) else { continue };
            if let Some(later) = unit.after.iter().find(|after| is_held_up(after)) {
                return Some(Wait {
                    reason: format!(
                        "{} starts only after {}, which ends only with the user-data",
                        self.spell(&next),
                        later.as_str()
                    ),
                    help: format!(
                        "start it with `systemctl --no-block`, or take {} out of its `After=`",
                        later.as_str()
                    ),
                    place: later.place(),
                });
            }
            open.extend(
                unit.wants.iter().filter(|wanted| unit.after.contains(wanted)).map(|wanted| wanted.to_string()),
            );
        }
        None
    }
}
