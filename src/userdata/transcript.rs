//! What a first boot does, as far as its user-data tells: the programs started and the files left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::branch::{BranchId, Branches};
use super::unit::{BootFiles, Unit, default_environment, full_name};
use super::{BootAction, Environment, PartKind, Retry, Stage, Text};
use crate::source::Span;

/// Holes stand in text as characters of the last private-use plane, so they pass through any quoting.
const FIRST_HOLE: u32 = 0x10_0000;
/// The most texts that [`Transcript::choices`] gives.
const MAX_CHOICES: usize = 16;
const MAX_CHOICE_BYTES: usize = 32 << 10;

#[derive(Debug, Default)]
pub struct Transcript {
    /// In the order run. Both arms of a branch that cannot be decided are here.
    pub steps: Vec<Step>,
    /// As last written, by path. A path is relative where the working directory is not known.
    pub files: BTreeMap<String, WrittenFile>,
    /// The variables of the outermost scripts, as those left them.
    pub variables: BTreeMap<String, Text>,
    pub hostname: Option<Text>,
    /// What could not be followed.
    pub gaps: Vec<Gap>,
    /// What is written, but never runs.
    pub skipped: Vec<Skip>,
    pub branches: Branches,
    /// The units that are started, by their full names.
    pub started_units: BTreeSet<String>,
    /// The files that a shell wrote into a folder which the boot had not made, each with how many steps had started.
    pub redirected_blindly: BTreeMap<String, usize>,
    pub reboots: bool,
    /// What it is the transcript of.
    pub(super) actions: Vec<BootAction>,
    pub(super) holes: Vec<Hole>,
    /// What each file held from a step on, if anything.
    pub(super) history: BTreeMap<String, Vec<(usize, Option<Text>)>>,
}

#[derive(Clone, Debug)]
pub struct WrittenFile {
    pub text: Text,
    /// How many steps had started when it was written.
    pub after_steps: usize,
    /// The boot did not only append to what the image may hold.
    pub is_whole: bool,
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub reason: String,
    pub place: Option<Span>,
}

/// A mistake that keeps a part of the user-data from running.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    pub reason: String,
    /// What to write instead.
    pub help: String,
    pub place: Option<Span>,
}

impl Skip {
    pub fn new(reason: impl Into<String>, help: impl Into<String>, place: Option<Span>) -> Self {
        Self { reason: reason.into(), help: help.into(), place }
    }
}

/// What becomes of the part of the user-data that a mistake keeps from running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Dropped,
    /// It is followed as if the mistake had not been made, to learn what the mistake costs.
    Followed,
}

/// A stretch of text that only the running machine knows.
#[derive(Clone, Debug)]
pub enum Hole {
    /// What the step with this index prints or downloads.
    Output(usize),
    /// A variable that no script sets, or an expansion that is not evaluated, as written.
    Expansion(String),
    /// The contents of a file that no script writes.
    File(String),
    /// One of these, by a branch that cannot be decided.
    Either(Vec<Text>),
}

/// A program that is started. Builtins, functions and scripts whose text is known are followed instead.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The program and its arguments, without wrappers such as `sudo`.
    pub words: Vec<Text>,
    pub environment: Rc<Environment>,
    pub input: Option<Text>,
    pub place: Option<Span>,
    /// The program is a script that the step with this index downloaded or printed.
    pub script_from: Option<usize>,
    /// It is under a condition that cannot be decided.
    pub conditional: bool,
    pub branch: BranchId,
    /// It is in a cron job, and so runs some time after the boot.
    pub scheduled: bool,
    /// The values that those conditions test, holes included.
    pub guard: Rc<str>,
    /// The script does not wait for it.
    pub background: bool,
    pub retry: Retry,
    /// The script expects that it may fail, as in `|| true`.
    pub tolerated: bool,
    /// Steps that share this number stand in for one another, as in `a || b`.
    pub alternatives: Option<usize>,
    /// If it fails, the script ends or skips what was to follow, as under `set -e` or before `&&`.
    pub vital: bool,
    /// It runs under `timeout`.
    pub timed: bool,
    /// The stage of cloud-init that starts it, and waits for it unless it is in the `background`.
    pub stage: Option<Stage>,
}

impl Step {
    /// The program of the step that stands for cloud-config's `packages` and its kin.
    pub const PACKAGES: &str = "#packages";
    /// The program of the step that stands for a line of an `#include` part.
    pub const INCLUDE: &str = "#include";
    /// The program of the step that stands for an [`BootAction::Unread`].
    pub const UNREAD: &str = "#unread";

    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        self.words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }

    pub fn arguments(&self) -> &[Text] {
        self.words.get(1..).unwrap_or_default()
    }
}

impl Hole {
    pub fn is_mark(c: char) -> bool {
        u32::from(c) >= FIRST_HOLE
    }

    pub(super) fn is_in(text: &str) -> bool {
        // Every mark starts with this byte, and no other character does.
        text.as_bytes().contains(&0xF4)
    }
}

impl BootFiles for Transcript {
    fn under(&self, prefix: &str) -> Vec<(String, Text)> {
        let files = self.files.range(prefix.to_owned()..).take_while(|(path, _)| path.starts_with(prefix));
        files.map(|(path, file)| (path.clone(), file.text.clone())).collect()
    }
}

impl Transcript {
    /// Whether the file is in place before the system starts, as one that Ignition writes is.
    pub fn is_there_at_start(&self, path: &str) -> bool {
        self.parts().next().is_none() && self.files.get(path).is_some_and(|file| file.after_steps == 0)
    }

    /// Adds a hole and gives its mark. Past the last mark, holes share one that stands for nothing.
    pub(super) fn mark(&mut self, hole: Hole, place: Option<Span>) -> Text {
        let index = u32::try_from(self.holes.len()).ok();
        let mark = index.and_then(|index| char::from_u32(FIRST_HOLE + index)).filter(|mark| *mark < char::MAX);
        if mark.is_some() {
            self.holes.push(hole);
        }
        Text::derived(mark.unwrap_or(char::MAX).encode_utf8(&mut [0; 4]), place)
    }

    /// What `mark` stands for, if it is the mark of a hole.
    pub fn hole(&self, mark: char) -> Option<&Hole> {
        self.holes.get(usize::try_from(u32::from(mark).checked_sub(FIRST_HOLE)?).ok()?)
    }

    /// The file whose path is `ending`, or ends in it after a slash.
    pub fn file(&self, ending: &str) -> Option<&WrittenFile> {
        let ending = ending.trim_start_matches("./");
        let ends = |path: &str| path.strip_suffix(ending).is_some_and(|folder| folder.ends_with('/'));
        self.files.get(ending).or_else(|| self.files.iter().find(|(path, _)| ends(path)).map(|(_, file)| file))
    }

    /// The files whose paths start with `prefix`, as they were when the step with this index started. Logs are left out.
    pub fn files_at<'t>(&'t self, step: usize, prefix: &str) -> impl Iterator<Item = (&'t str, &'t Text)> {
        let paths = self.history.range(prefix.to_owned()..).take_while(move |(path, _)| path.starts_with(prefix));
        paths.filter_map(move |(path, versions)| {
            let (_, text) = versions.get(versions.partition_point(|(from, _)| *from <= step).checked_sub(1)?)?;
            Some((path.as_str(), text.as_ref()?))
        })
    }

    /// The scripts and cloud-configs of the user-data, as they are written.
    pub fn parts(&self) -> impl Iterator<Item = &Text> + Clone {
        let parts =
            self.actions.iter().flat_map(|it| if let BootAction::CloudInit(parts) = it { &parts[..] } else { &[] });
        parts.filter(|part| matches!(part.kind, PartKind::Script | PartKind::CloudConfig)).map(|part| &part.text)
    }

    /// Whether the script does anything with what the step with this index prints.
    pub fn is_read(&self, step: usize) -> bool {
        self.holes.iter().any(|hole| matches!(hole, Hole::Output(index) if *index == step))
    }

    /// A systemd unit that the boot writes, or adds a drop-in to. `docker` stands for `docker.service`.
    pub fn unit(&self, name: &str) -> Option<Unit> {
        Unit::read(&full_name(name), self)
    }

    /// The variables that the boot gives a systemd unit, in its own files or as the default for all.
    pub fn unit_environment(&self, name: &str) -> Environment {
        self.unit(name).map_or_else(|| default_environment(self), |unit| unit.environment)
    }

    /// The texts that `text` can be, with each [`Hole::Either`] filled in as far as they stay few and small.
    pub fn choices(&self, text: &Text) -> Vec<Text> {
        if !Hole::is_in(text) {
            return vec![text.clone()];
        }
        let (mut done, mut open) = (Vec::new(), vec![text.clone()]);
        let mut rounds = 0..MAX_CHOICES;
        while let Some(text) = open.pop() {
            let either = text.chars().find_map(|mark| match self.hole(mark) {
                Some(Hole::Either(options)) => Some((mark.to_string(), options)),
                _ => None,
            });
            let fits = |(mark, options): &(String, &Vec<Text>)| {
                let copies = text.matches(mark).count();
                let is_small = |option: &Text| text.len() + option.len() * copies <= MAX_CHOICE_BYTES;
                done.len() + open.len() + options.len() <= MAX_CHOICES && options.iter().all(is_small)
            };
            match either.filter(|either| fits(either) && rounds.next().is_some()) {
                Some((mark, options)) => open.extend(options.iter().rev().map(|option| text.replacing(&mark, option))),
                None => done.push(text),
            }
        }
        done
    }

    /// The steps whose output went into `text`, directly or through pipes and filters, in order.
    pub fn sources(&self, text: &str) -> BTreeSet<usize> {
        let (mut steps, mut seen) = (BTreeSet::new(), BTreeSet::new());
        let mut open = vec![text];
        while let Some(text) = open.pop() {
            for mark in text.chars().filter(|mark| Hole::is_mark(*mark) && seen.insert(*mark)) {
                match self.hole(mark) {
                    Some(Hole::Either(options)) => open.extend(options.iter().map(Text::as_str)),
                    Some(Hole::Output(index)) => {
                        steps.insert(*index);
                        open.extend(self.steps.get(*index).and_then(|step| step.input.as_deref()));
                    }
                    _ => {}
                }
            }
        }
        steps
    }
}
