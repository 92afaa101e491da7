//! Whether the software is on the machine at all, and what its image may add.

use super::installer;
use super::reading::Reading;
use super::starts::Start;
use crate::check::events::pass::{Followed, Invocation};
use crate::check::events::{Event, EventKind, OpaqueForm};
use crate::check::programs::Deed;
use crate::check::programs::software::Software;
use crate::check::{Demand, KnownImage, Need, NeedKind, Obstacle};

pub struct Installation<'a> {
    pub(super) boot: &'a Followed,
    pub(super) software: &'static Software,
    pub(super) runs: &'a [Invocation<'a>],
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
    pub(super) fn installed_at(&self) -> Option<usize> {
        let installs =
            |event: &&Event| matches!(&event.kind, EventKind::Installs(name) if self.software.packages.has(name));
        let by_script = || self.runs.iter().find(|run| installer::is_run_by(self.software, run)).map(|run| run.index);
        self.events.iter().find(installs).and_then(|event| event.step).or_else(by_script)
    }

    pub fn is_built_in(&self) -> bool {
        self.boot.given.image.zip(self.software.builtin).is_some_and(|(image, builtin)| image.has(builtin))
    }

    /// The machine's image, if that certainly comes without it.
    pub(super) fn bare_image(&self) -> Option<KnownImage> {
        self.boot.given.image.filter(|image| image.is_stock() && !self.is_built_in())
    }

    /// Whether the boot installs another of its family, so that the image is not taken to start this one.
    pub fn is_displaced(&self) -> bool {
        let mut family = Software::all().iter().filter(|other| other.family() == self.software.family());
        let is_installed = |other| Installation { software: other, ..*self }.installed_at().is_some();
        !is_installed(self.software) && family.any(is_installed)
    }

    /// Whether a script that is not followed, other than its installer, runs among these steps.
    pub(super) fn has_unread_script(&self, is_among: impl Fn(usize) -> bool) -> bool {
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
        self.not_installed(starts).or_else(|| self.folder_missing()).or_else(|| self.why_not_running(starts))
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
            return Some(obstacle.at(self.boot.line_of_text(text)));
        }
        None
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
