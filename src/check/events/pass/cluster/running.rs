//! Whether the boot gets the software to run, and leaves it running.

use super::presence::Installation;
use super::starts::{self, Start, Starter};
use crate::check::events::pass::Invocation;
use crate::check::programs::clusters::KUBERNETES;
use crate::check::{Cause, Obstacle};
use crate::userdata::{Stage, Text};

impl Installation<'_> {
    pub(super) fn why_not_running(&self, starts: &[Start<'_>]) -> Option<Obstacle> {
        self.waits_for_cloud_init(starts).or_else(|| self.never_started(starts)).or_else(|| self.undone(starts))
    }

    /// A packaged unit that starts after cloud-init cannot be waited for by one of cloud-init's scripts.
    fn waits_for_cloud_init(&self, starts: &[Start<'_>]) -> Option<Obstacle> {
        let row = starts.iter().map(|start| start.row).find(|row| row.is_after_cloud_init)?;
        let unit = format!("{}.service", &*row.unit);
        let is_edited = self.runs.iter().flat_map(|run| &run.words).any(|word| word.ends_with(&format!("/{unit}")));
        if is_edited || self.boot.transcript.unit(&unit).is_some_and(|own| own.has_commands()) {
            return None;
        }
        let run = self.runs.iter().find(|run| {
            let names_it = starts::units_started_by(run).iter().any(|it| row.unit.has(it.trim_end_matches(".service")));
            let starts_it = run.after("systemctl", "enable").is_none() || run.arguments.has("--now");
            let waits = !run.arguments.has("--no-block") && !run.step.background && !run.step.timed;
            names_it && starts_it && waits && run.step.stage == Some(Stage::Final)
        })?;
        let reason = format!("the packaged {unit} starts only after cloud-final.service, which waits for this command");
        let mut obstacle = Obstacle::new(Cause::Deadlock, reason, "start it with `systemctl --no-block`");
        if !self.is_built_in() && self.installed_at().is_none() {
            obstacle =
                Obstacle::unknown(format!("{}, unless the image has changed it", obstacle.reason), obstacle.help);
        }
        Some(obstacle.at(self.boot.line_of(run.step)))
    }

    /// A doubt if the image does not start it, and nothing else is seen to start it.
    fn never_started(&self, starts: &[Start<'_>]) -> Option<Obstacle> {
        let (software, transcript) = (self.software, &self.boot.transcript);
        let installing = starts.iter().find(|start| start.row.only_installs).and_then(|start| start.run);
        let installed_at = installing.map(|run| run.index).or_else(|| self.installed_at());
        // Otherwise the image may start it.
        if installed_at.is_none() && self.bare_image().is_none() {
            return None;
        }
        // Without Terraform's values, this is a file of user-data whose machine may do more.
        if self.is_built_in() || transcript.reboots || self.boot.given.script.is_none() {
            return None;
        }
        let is_its_unit = |unit: &str| self.is_its_unit(unit, starts);
        // Consul and its kin are often started by scripts of their image. A node that no step starts may be lost.
        if starts.iter().any(|start| self.runs_at_once(start))
            || transcript.started_units.iter().any(|unit| is_its_unit(unit))
            || self.runs.iter().any(|run| self.starts_without_systemd(run, starts))
            || (software.family() != KUBERNETES && self.has_unread_script(|step| Some(step) > installed_at))
        {
            return None;
        }
        let name = &software.name;
        let reason =
            format!("{name} is set up, but neither its installation nor any later command is seen to start it");
        let help = "start its unit with `systemctl enable --now`, or accept this unknown";
        let doubt = Obstacle::unknown(reason, help).headline(format!("cannot tell whether {name} ever starts"));
        Some(doubt.at(installed_at.and_then(|step| self.boot.place_of(step))))
    }

    /// A doubt if the boot's last word on it is to leave the cluster, or to stop its unit.
    fn undone(&self, starts: &[Start<'_>]) -> Option<Obstacle> {
        let software = self.software;
        let is_its_unit = |unit: &Text| self.is_its_unit(unit, starts);
        let last_start = self.runs.iter().rposition(|run| {
            starts.iter().any(|start| start.run.is_some_and(|own| own.index == run.index))
                || starts::units_started_by(run).iter().any(is_its_unit)
                || self.starts_without_systemd(run, starts)
        })?;
        let undoes = |run: &&Invocation<'_>| {
            let leaves = |command: &String| software.program.iter().any(|it| run.after(it, command).is_some());
            let stopped = run.after("systemctl", "stop").unwrap_or_default();
            let stops = stopped.iter().any(|unit| self.boot.is_known(unit) && is_its_unit(unit));
            software.leaves_by.iter().any(leaves) || (stops && !self.boot.transcript.reboots)
        };
        let is_sure = |run: &&Invocation<'_>| !run.step.conditional && !run.step.scheduled;
        let run = self.runs[last_start + 1..].iter().filter(is_sure).find(undoes)?;
        if self.has_unread_script(|step| step > run.index) {
            return None;
        }
        let name = &software.name;
        let reason = format!("this undoes the start of {name}, and no later step is seen to start it again");
        let doubt = Obstacle::unknown(reason, "run it before the start, or accept this unknown if that is meant");
        Some(doubt.headline(format!("cannot tell whether {name} stays in its cluster")).at(self.boot.line_of(run.step)))
    }

    fn starts_without_systemd(&self, run: &Invocation<'_>, starts: &[Start<'_>]) -> bool {
        let by_command = self.software.program.as_ref().zip(self.software.started_by.as_ref());
        // As Upstart, OpenRC, supervisord and the scripts in /etc/init.d take it.
        let mut names = run.words.iter().filter_map(|word| word.rsplit('/').next());
        let by_other_init =
            run.words.iter().any(|word| word.as_str() == "start") && names.any(|name| self.is_its_unit(name, starts));
        by_other_init || by_command.is_some_and(|(program, by)| run.after(program, &by.command).is_some())
    }

    /// Whether `unit` may be the one that runs it.
    fn is_its_unit(&self, unit: &str, starts: &[Start<'_>]) -> bool {
        let unit = unit.trim_end_matches(".service");
        if !self.boot.is_known(unit) || self.software.started_by.as_ref().is_some_and(|it| it.units.has(unit)) {
            return true;
        }
        let Some(row) = self.software.starts.iter().find(|row| row.unit.matches(unit)) else { return false };
        // An installer that writes the unit writes only that of the role which it is given.
        let writes_unit = self.software.installer.as_ref().is_some_and(|it| it.starts_unless.is_some());
        let is_for_other_role = |start: &Start<'_>| {
            let is_renamed = start.variables.keys().any(|name| name.starts_with("INSTALL_") && name.ends_with("_NAME"));
            let differs = start.role.zip(row.role).is_some_and(|(given, own)| given != own);
            matches!(start.by, Starter::Installer { .. }) && differs && !is_renamed
        };
        let is_written = self.boot.transcript.unit(&format!("{unit}.service")).is_some();
        !writes_unit || is_written || starts.is_empty() || !starts.iter().all(is_for_other_role)
    }

    fn runs_at_once(&self, start: &Start<'_>) -> bool {
        match (start.by, &self.software.installer) {
            (Starter::Command, _) => !start.row.only_installs,
            (Starter::Installer { .. }, Some(row)) => {
                let is_on = |name| start.variables.get(name).is_some_and(|value| value.as_str() == "true");
                !row.starts_unless.iter().flat_map(|names| names.iter()).any(is_on)
            }
            (by, _) => by == Starter::Script,
        }
    }
}
