//! Whether the software is on the machine at all, whether anything starts it, and what its image may add.

use super::installer;
use super::reading::Reading;
use super::starts::{self, Start, Starter};
use crate::check::events::pass::{Followed, Invocation};
use crate::check::events::{Event, EventKind, OpaqueForm};
use crate::check::programs::Deed;
use crate::check::programs::clusters::KUBERNETES;
use crate::check::programs::software::Software;
use crate::check::{Cause, Demand, KnownImage, Need, NeedKind, Obstacle};
use crate::userdata::{Stage, Text};

pub struct Installation<'a> {
    boot: &'a Followed,
    software: &'static Software,
    runs: &'a [Invocation<'a>],
    /// Those of the steps.
    events: &'a [Event],
}

impl<'a> Installation<'a> {
    pub fn of(
        boot: &'a Followed,
        software: &'static Software,
        runs: &'a [Invocation<'a>],
        events: &'a [Event],
    ) -> Self {
        Self { boot, software, runs, events }
    }

    /// The first step that brings it.
    fn installed_at(&self) -> Option<usize> {
        let installs =
            |event: &&Event| matches!(&event.kind, EventKind::Installs(name) if self.software.packages.has(name));
        let by_script = || self.runs.iter().find(|run| installer::is_run_by(self.software, run)).map(|run| run.index);
        self.events.iter().find(installs).and_then(|event| event.step).or_else(by_script)
    }

    pub fn is_built_in(&self) -> bool {
        self.boot.given.image.zip(self.software.builtin).is_some_and(|(image, builtin)| image.has(builtin))
    }

    /// The machine's image, if that certainly comes without it.
    fn bare_image(&self) -> Option<KnownImage> {
        self.boot.given.image.filter(|image| image.is_stock() && !self.is_built_in())
    }

    /// Whether the boot installs another of its family, so that the image is not taken to start this one.
    pub fn is_displaced(&self) -> bool {
        let mut family = Software::all().iter().filter(|other| other.family() == self.software.family());
        let is_installed = |other| Installation { software: other, ..*self }.installed_at().is_some();
        !is_installed(self.software) && family.any(is_installed)
    }

    /// Whether a script that is not followed, other than its installer, runs among these steps.
    fn has_unread_script(&self, is_among: impl Fn(usize) -> bool) -> bool {
        let is_installer =
            |step| self.runs.iter().any(|run| run.index == step && installer::is_run_by(self.software, run));
        let is_unread = |event: &Event| {
            event.kind.opaque().is_some_and(|it| it.is_unread() || matches!(it.form, OpaqueForm::Unreadable(_)))
        };
        let mut steps = self.events.iter().filter(|event| is_unread(event)).filter_map(|event| event.step);
        !self.boot.transcript.gaps.is_empty() || steps.any(|step| is_among(step) && !is_installer(step))
    }

    /// Whether the files that the boot is seen to write are all that it finds at `start`.
    ///
    /// An image is taken to hold no settings for what the boot installs.
    pub fn has_only_seen_files(&self, start: &Start<'_>) -> bool {
        let Some(config) = self.software.config.as_ref().filter(|config| !config.paths.is_empty()) else { return true };
        let is_stock = self.boot.given.image.is_some_and(KnownImage::is_stock);
        if start.is_in_container || (self.installed_at().is_none() && !is_stock) {
            return false;
        }
        let is_earlier = |step| start.run.is_none_or(|run| step < run.index);
        // As `yq -i` or `aws s3 sync` may.
        let may_edit = |word: &str| {
            let mut paths = config.paths.iter().map(|path| path.split('*').next().unwrap_or(path));
            paths.any(|path| word.contains(path) || (word.len() > "/etc/".len() && path.starts_with(word)))
        };
        let mut earlier = self.runs.iter().filter(|run| is_earlier(run.index));
        !self.has_unread_script(is_earlier) && !earlier.any(|run| run.words.iter().any(|word| may_edit(word)))
    }

    /// Why the software never runs with the settings that the boot gives it, or may not.
    pub fn obstacle(&self, starts: &[Start<'_>]) -> Option<Obstacle> {
        let obstacle = self.not_installed(starts).or_else(|| self.folder_missing());
        let obstacle = obstacle.or_else(|| self.waits_for_cloud_init(starts));
        obstacle.or_else(|| self.never_started(starts)).or_else(|| self.undone(starts))
    }

    fn not_installed(&self, starts: &[Start<'_>]) -> Option<Obstacle> {
        let image = self.bare_image()?;
        let packages = &self.software.packages;
        let is_by_package_manager = |step| {
            self.runs.iter().any(|run| Some(run.index) == step && run.does(|deed| matches!(deed, Deed::Packages(_))))
        };
        let may_bring_it = |event: &Event| match &event.kind {
            EventKind::Dials(need) => need.kind == NeedKind::Download && !is_by_package_manager(event.step),
            EventKind::Installs(name) => {
                name.is_empty() || !self.boot.is_known(name) || packages.iter().any(|it| name.contains(it))
            }
            kind => kind.opaque().is_some(),
        };
        let is_elsewhere = packages.is_empty() || starts.iter().any(|start| start.is_in_container);
        if is_elsewhere || self.events.iter().any(may_bring_it) || !self.boot.transcript.gaps.is_empty() {
            return None;
        }
        let (name, image) = (&self.software.name, image.name());
        let reason = format!("{image} comes without {name}, and the boot does not install it");
        let place = starts.iter().find_map(|start| self.boot.line_of(start.run?.step));
        Some(Obstacle::bad_config(reason, "install it first, or use an image that has it").at(place))
    }

    /// A shell's redirection makes no folder, and the image has none for what is not on it.
    fn folder_missing(&self) -> Option<Obstacle> {
        let image = self.bare_image()?;
        for (path, text) in self.boot.files(None, &self.software.config.as_ref()?.paths) {
            let Some(&written_at) = self.boot.transcript.redirected_blindly.get(path) else { continue };
            let (folder, _) = path.rsplit_once('/')?;
            let may_make_it = |event: &Event| {
                event.step.is_some_and(|step| step < written_at) && matches!(event.kind, EventKind::Opaque(_))
            };
            let is_unpacked = |run: &Invocation<'_>| {
                let names_it = run.words.iter().any(|word| word.starts_with(folder) || word.as_str() == "/");
                run.index < written_at && names_it
            };
            let is_installed_first = self.installed_at().is_some_and(|step| step < written_at);
            if folder == "/etc"
                || is_installed_first
                || self.events.iter().any(may_make_it)
                || self.runs.iter().any(is_unpacked)
            {
                continue;
            }
            let reason =
                format!("{} has no folder {folder}, and nothing makes it before this is written there", image.name());
            let obstacle = Obstacle::bad_config(reason, format!("run `mkdir -p {folder}` first"));
            return Some(obstacle.at(self.boot.line_at(text.place().as_ref())));
        }
        None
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

    /// The registry that it pulls its own images from, if the boot installs it and brings none.
    pub fn images(&self, reading: &Reading<'_>) -> Option<Need> {
        let row = self.software.images.as_ref()?;
        self.installed_at()?;
        let files = &self.boot.transcript.files;
        let mut names = self
            .runs
            .iter()
            .flat_map(|run| &run.words)
            .map(|word| word.as_str())
            .chain(files.keys().map(String::as_str));
        if reading.settings.is_given("system-default-registry")
            || files.contains_key(&row.mirrors)
            || names.any(|it| row.staged_as.matches(it))
        {
            return None;
        }
        let name = &self.software.name;
        let mut need = reading.request(&format!("the images of {name}"), &reading.built_in(&row.registry));
        if row.is_optional {
            need.demand = Demand::Optional;
        }
        let reason = format!("the boot is not seen to bring the images of {name}, so it may pull them");
        let help = "put their archive beside the binary, name a registry that it reaches, or accept this unknown if the machine has them";
        need.doubt = Some(Obstacle::unknown(reason, help).at(need.endpoints.first().and_then(|it| it.written.clone())));
        Some(need.of_kind(NeedKind::Download))
    }
}
