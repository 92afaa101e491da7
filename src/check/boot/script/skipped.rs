//! Judges what is written in user-data but never runs: an error if the join is in it, and otherwise a warning.

use super::Boot;
use crate::check::programs::Invocation;
use crate::check::programs::clusters::{FURTHER_NODE_COMMANDS, NODE_COMMANDS};
use crate::check::{Cause, Flow, FlowSource, NeedKind, Obstacle, Requirement};
use crate::userdata::{Skip, Stage, Step, Text};

/// How many mistakes are each tried on their own. Any more share the blame of all together.
const MAX_TRIED: usize = 8;

/// Parts of the paths of files that the system may run by itself.
const RUN_LATER: [&str; 3] = ["/systemd/", "/cron", "/rc.local"];

/// What a boot does for its cluster.
#[derive(Clone, Copy)]
struct Outcome {
    joins: Join,
    founds: bool,
    /// How many scripts and stretches that cannot be read might do either.
    unread: usize,
}

/// How much of a join a boot shows, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Join {
    Nothing,
    /// It dials a cluster's address, if only to wait for it.
    Dial,
    /// It runs a command that joins.
    Command,
}

impl Outcome {
    fn of(boot: &Boot) -> Self {
        let runs_join = boot.members().iter().any(|member| !member.joins.is_empty())
            || Invocation::all(&boot.transcript).iter().any(Invocation::is_join);
        Self {
            joins: match boot.dials().iter().any(|need| need.kind == NeedKind::Join) {
                true if runs_join => Join::Command,
                true => Join::Dial,
                false => Join::Nothing,
            },
            founds: boot.founds_cluster(),
            unread: boot.unread_scripts().len() + boot.transcript.gaps.len(),
        }
    }
}

impl Boot {
    /// A flow for each mistake that keeps something from running, and for a join that nothing runs.
    pub fn skipped(&self, source: &FlowSource) -> Vec<Flow> {
        let mut flows = self.mistakes(source);
        if flows.iter().all(|flow| flow.requirement == Requirement::Optional) {
            flows.extend(self.dormant_join(source).or_else(|| self.join_after_reboot(source)));
        }
        flows
    }

    /// A doubt for a cluster command in the user-data or in a file that it writes, on a machine that is not seen to run any.
    fn dormant_join(&self, source: &FlowSource) -> Option<Flow> {
        let files = self.transcript.files.iter().filter(|(path, file)| {
            file.text.starts_with("#!") || path.ends_with(".sh") || RUN_LATER.iter().any(|it| path.contains(it))
        });
        let texts = files.map(|(_, file)| &file.text).chain(self.transcript.parts());
        let mut lines = texts.clone().flat_map(|text| text.lines().map(move |line| (text, line)));
        let is_run = |command| self.transcript.steps.iter().any(|step| Text::join(&step.words, " ").contains(command));
        let not_run: Vec<&str> = NODE_COMMANDS
            .into_iter()
            .chain(FURTHER_NODE_COMMANDS)
            .filter(|command| texts.clone().any(|text| text.contains(command)) && !is_run(*command))
            .collect();
        let (text, line) = lines.find(|(_, line)| {
            let is_remark = line.trim_start().starts_with('#') || line.contains("echo ");
            !is_remark && not_run.iter().any(|command| line.contains(command))
        })?;
        let outcome = Outcome::of(self);
        (!outcome.founds && outcome.joins < Join::Command && outcome.unread == 0).then(|| {
            let help = "make sure that the boot gets to this line; if this machine is not meant to join, or something else runs it, accept this unknown";
            let doubt = Obstacle::unknown("this sets up a node, but nothing in the first boot is seen to run it", help);
            may_never_join(source, doubt.at(self.locate(text.part(line.trim()).place().as_ref())))
        })
    }

    /// cloud-init starts its scripts once, and does not go on with them after a reboot.
    fn join_after_reboot(&self, source: &FlowSource) -> Option<Flow> {
        let steps = &self.transcript.steps;
        let is_scripted = |step: &Step| step.stage == Some(Stage::Final);
        let at = steps.iter().position(|step| is_scripted(step) && reboots_at_once(step))?;
        let starts = self.members().iter().map(|member| member.step.filter(|index| *index > at));
        let starts: Vec<&Step> = starts.map(|index| steps.get(index?)).collect::<Option<_>>()?;
        starts.into_iter().any(is_scripted).then(|| {
            let reason = "the machine goes down here, and cloud-init does not run the rest of the script afterwards";
            let help = "reboot last, as with `power_state`, or start the node from a systemd unit";
            let place = self.locate(steps[at].place.as_ref()).map(|place| place.first_line());
            may_never_join(source, Obstacle::unknown(reason, help).at(place))
        })
    }

    fn mistakes(&self, source: &FlowSource) -> Vec<Flow> {
        if self.transcript.skipped.is_empty() {
            return Vec::new();
        }
        let (real, meant) = (Outcome::of(self), Outcome::of(&self.overlooking(&|_| true)));
        let name = &source.name;
        let flow = |(index, skip): (usize, &Skip)| {
            let is_tried = index < MAX_TRIED && self.transcript.skipped.len() > 1;
            let left = if is_tried { Outcome::of(&self.overlooking(&|other| other != skip)) } else { real };
            let (cause, headline, requirement) = if meant.joins > left.joins {
                (Cause::BadBootConfig, format!("{name} never runs its join"), Requirement::Required)
            } else if meant.founds && !left.founds && left.joins < Join::Command {
                (Cause::BadBootConfig, format!("{name} never starts its cluster"), Requirement::Required)
            } else if meant.unread > left.unread && real.joins < Join::Command && !real.founds {
                (Cause::Unknown, format!("{name} never runs a script that may hold its join"), Requirement::Required)
            } else {
                (Cause::BadBootConfig, format!("{name} never runs a part of its user-data"), Requirement::Optional)
            };
            let place = self.locate(skip.place.as_ref()).map(|place| place.first_line());
            let obstacle = Obstacle::new(cause, self.spell(&skip.reason), self.spell(&skip.help));
            let root = format!("{} {place:?}", obstacle.root);
            let obstacle = obstacle.rooted_in(root).by(source.id.clone()).at(place).headline(headline);
            Flow { requirement, ..Flow::new(source.clone(), "", "its user-data", obstacle.into()) }
        };
        self.transcript.skipped.iter().enumerate().map(flow).collect()
    }
}

fn may_never_join(source: &FlowSource, doubt: Obstacle) -> Flow {
    let doubt = doubt.by(source.id.clone()).headline(format!("cannot tell whether {} ever joins", source.name));
    Flow::new(source.clone(), "", "its cluster", doubt.into())
}

fn reboots_at_once(step: &Step) -> bool {
    let has = |word: &str| step.arguments().iter().any(|own| own.as_str() == word);
    let reboots = match step.program() {
        "reboot" => true,
        "systemctl" => has("reboot"),
        "shutdown" => has("now"),
        _ => false,
    };
    reboots && !step.conditional && !step.background
}
