//! Judges what is written in user-data but never runs: an error if the join is in it, and otherwise a warning.

use super::Boot;
use crate::check::programs::clusters::NODE_COMMANDS;
use crate::check::{Cause, Flow, FlowSource, Machine, NeedKind, Obstacle, Requirement};
use crate::terraform::Script;
use crate::userdata::{self, Skip, Text};

/// How many mistakes are each tried on their own. Any more share the blame of all together.
const MAX_TRIED: usize = 8;
/// EC2's limit, before base64.
const MAX_USER_DATA_BYTES: usize = 16 << 10;

/// Parts of the paths of files that the system may run by itself.
const RUN_LATER: [&str; 3] = ["/systemd/", "/cron", "/rc.local"];

/// What a boot does for its cluster.
#[derive(Clone, Copy)]
struct Outcome {
    joins: bool,
    founds: bool,
    /// How many scripts and stretches that cannot be read might do either.
    unread: usize,
}

impl Outcome {
    fn of(boot: &Boot) -> Self {
        Self {
            joins: boot.dials().iter().any(|need| need.kind == NeedKind::Join),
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
            flows.extend(self.dormant_join(source));
        }
        flows
    }

    /// A doubt for a cluster command in a file or a cloud-config, on a machine that is not seen to run any.
    fn dormant_join(&self, source: &FlowSource) -> Option<Flow> {
        let files = self.transcript.files.iter().filter(|(path, file)| {
            file.text.starts_with("#!") || path.ends_with(".sh") || RUN_LATER.iter().any(|it| path.contains(it))
        });
        let texts = files.map(|(_, file)| &file.text).chain(self.transcript.cloud_configs());
        let mut lines = texts.clone().flat_map(|text| text.lines().map(move |line| (text, line)));
        let is_run = |command| self.transcript.steps.iter().any(|step| Text::join(&step.words, " ").contains(command));
        let not_run: Vec<&str> = NODE_COMMANDS
            .into_iter()
            .filter(|command| texts.clone().any(|text| text.contains(command)) && !is_run(*command))
            .collect();
        let (text, line) = lines.find(|(_, line)| {
            let is_remark = line.trim_start().starts_with('#') || line.contains("echo ");
            !is_remark && not_run.iter().any(|command| line.contains(command))
        })?;
        let outcome = Outcome::of(self);
        (!outcome.founds && !outcome.joins && outcome.unread == 0).then(|| {
            let help = "run it from `runcmd`; if something outside the user-data runs it, accept this unknown";
            let doubt = Obstacle::unknown("this sets up a node, but nothing in the first boot is seen to run it", help);
            let doubt = doubt.by(source.id.clone()).at(self.locate(text.part(line.trim()).place().as_ref()));
            let doubt = doubt.headline(format!("cannot tell whether {} ever joins", source.name));
            Flow::new(source.clone(), "", "its cluster", doubt.into())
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
            let (cause, headline, requirement) = if meant.joins && !left.joins {
                (Cause::BadBootConfig, format!("{name} never runs its join"), Requirement::Required)
            } else if meant.founds && !left.founds && !left.joins {
                (Cause::BadBootConfig, format!("{name} never starts its cluster"), Requirement::Required)
            } else if meant.unread > left.unread && !real.joins && !real.founds {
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

/// EC2 refuses a machine whose user-data is too long, so that none of it runs.
pub fn oversized(machine: &Machine<'_>, requirement: Requirement) -> Option<Flow> {
    let is_on_aws = machine.resource.is_some_and(|resource| resource.address.kind().starts_with("aws_"));
    let user_data = machine.user_data.clone().ok().flatten().filter(|_| is_on_aws)?;
    let plain = Some(user_data.script()).filter(|plain| plain.text().len() > MAX_USER_DATA_BYTES / 2)?;
    let sent = Script::new(user_data);
    let bytes = userdata::base64(sent.text()).map_or(sent.text().len(), |bytes| bytes.len());
    // A value that is filled in later may be shorter than its stand-in, and Terraform's gzip may do a little better.
    let stand_ins: usize = plain.placeholders_in(plain.text()).map(|(range, _)| range.len()).sum();
    let margin = if bytes == plain.text().len() { stand_ins } else { bytes / 50 };
    (bytes - margin > MAX_USER_DATA_BYTES).then(|| {
        let reason = format!("this is about {bytes} bytes, and EC2 takes at most {MAX_USER_DATA_BYTES}");
        let help = "compress it, as with `user_data_base64 = base64gzip(...)`, or fetch its large files at boot";
        let obstacle = Obstacle::new(Cause::BadBootConfig, reason, help).by(machine.id().clone());
        let obstacle = obstacle.at(user_data.span().first_line());
        let headline = format!("EC2 refuses the user-data of {}", machine.source.name);
        Flow {
            requirement,
            ..Flow::new(machine.source.clone(), "", "its user-data", obstacle.headline(headline).into())
        }
    })
}
