//! The ways in which a boot starts one row's software: by a command, a container, an installer, a unit, or its image.

use std::sync::LazyLock;

use itertools::Itertools;

use super::installer;
use crate::check::events::pass::{Followed, Invocation};
use crate::check::programs::software::{Role, Software, StartRow};
use crate::check::programs::{CommandLine, Deed, Program};
use crate::userdata::{Environment, Text};

/// For a start that tells nothing by itself.
pub static PLAIN_START: LazyLock<StartRow> = LazyLock::new(StartRow::default);

pub struct Start<'a> {
    pub by: Starter,
    pub row: &'static StartRow,
    /// `None` if no step starts it.
    pub run: Option<&'a Invocation<'a>>,
    /// What the start itself tells. Its settings may tell more.
    pub role: Option<Role>,
    pub arguments: CommandLine,
    /// Those after the subcommand.
    pub operands: Vec<Text>,
    pub variables: Environment,
    pub is_in_container: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Starter {
    Command,
    /// The software's own installer, which was given no subcommand if it `chose_role`.
    Installer {
        chose_role: bool,
    },
    /// A script that is not in the files, and that is given the software's name or variables.
    Script,
    Unit,
    Image,
}

impl<'a> Start<'a> {
    pub fn new(by: Starter, row: &'static StartRow, run: Option<&'a Invocation<'a>>) -> Self {
        let (arguments, operands, variables) = Default::default();
        Self { by, row, run, role: row.role, arguments, operands, variables, is_in_container: false }
    }
}

pub fn of<'a>(boot: &Followed, software: &'static Software, runs: &'a [Invocation<'a>]) -> Vec<Start<'a>> {
    let mut starts = Vec::new();
    // What a cron job starts is no part of the boot.
    for run in runs.iter().filter(|run| !run.step.scheduled) {
        starts.extend(by_command(software, run).or_else(|| in_container(software, run)));
        starts.extend(installer::starts(boot, software, run));
    }
    let says_all = |start: &Start<'_>| !start.row.is_client && (start.by == Starter::Command || start.role.is_some());
    if !starts.iter().any(says_all) {
        starts.extend(by_units(boot, software, runs));
    }
    starts
}

fn by_command<'a>(software: &'static Software, run: &'a Invocation<'a>) -> Option<Start<'a>> {
    if software.program.as_deref() != Some(run.program()) || run.only_asks_version() {
        return None;
    }
    let start = with_words(software, run.own_words().get(1..)?, run)?;
    Some(Start { variables: run.step.environment.as_ref().clone(), ..start })
}

fn in_container<'a>(software: &'static Software, run: &'a Invocation<'a>) -> Option<Start<'a>> {
    if software.containers.is_empty() || !run.does(|deed| matches!(deed, Deed::RunsContainer)) {
        return None;
    }
    let image = run.command()?.1.first()?;
    if !software.containers.has(image.rsplit('/').next()?.split([':', '@']).next()?) {
        return None;
    }
    let mut words = run.words.get(run.words.iter().position(|word| word.as_str() == image.as_str())? + 1..)?;
    if let Some((first, rest)) = words.split_first()
        && first.rsplit('/').next() == software.program.as_deref()
    {
        words = rest;
    }
    let mut start = with_words(software, words, run)?;
    for pair in run.arguments.values("-e --env") {
        start.variables.extend(pair.split_once('=').map(|(name, value)| (name.to_owned(), pair.part(value))));
    }
    Some(Start { is_in_container: true, ..start })
}

/// The start that the program makes with these arguments, if it makes one.
pub fn with_words<'a>(software: &'static Software, words: &[Text], run: &'a Invocation<'a>) -> Option<Start<'a>> {
    let arguments = parse(software, words);
    let (row, operands) =
        software.starts.iter().find_map(|row| Some((row, arguments.after(row.command.as_ref()?)?.to_vec())))?;
    if arguments.has(&row.except) || operands.first().is_some_and(|next| row.except.has(next)) {
        return None;
    }
    Some(Start { arguments, operands, ..Start::new(Starter::Command, row, Some(run)) })
}

pub fn parse(software: &Software, words: &[Text]) -> CommandLine {
    let Some(switches) = &software.switches else {
        let row = software.program.as_deref().and_then(Program::at);
        return CommandLine::parse(words, row.map_or("", |row| &row.grammar().valued));
    };
    let with_two_dashes = |word: &Text| {
        if word.starts_with('-') && !word.starts_with("--") {
            Text::join([&"-".into(), word], "")
        } else {
            word.clone()
        }
    };
    let words = words.iter().map(with_two_dashes).collect_vec();
    let valued = words.iter().filter(|word| word.starts_with("--") && !switches.has(word)).map(Text::as_str).join(" ");
    CommandLine::parse(&words, &valued)
}

/// A unit that is only enabled counts too. `presence` tells whether it ever runs.
fn by_units<'a>(boot: &Followed, software: &'static Software, runs: &'a [Invocation<'a>]) -> Vec<Start<'a>> {
    let mut named: Vec<(&str, Option<&Invocation<'_>>)> = Vec::new();
    for run in runs.iter().filter(|run| !run.step.scheduled) {
        named.extend(units_started_by(run).iter().map(|unit| (unit.as_str(), Some(run))));
    }
    // Another unit may want it, or Ignition may enable it.
    named.extend(boot.transcript.started_units.iter().map(|unit| (unit.as_str(), None)));
    let named = named.into_iter().map(|(unit, run)| (unit.trim_end_matches(".service"), run));

    let mut starts = Vec::new();
    for (unit, run) in named.unique_by(|(unit, _)| *unit) {
        if let Some(row) = software.starts.iter().find(|row| row.unit.matches(unit)) {
            starts.push(Start {
                variables: boot.transcript.unit_environment(unit),
                ..Start::new(Starter::Unit, row, run)
            });
        }
    }
    starts
}

pub fn units_started_by<'r>(run: &'r Invocation<'_>) -> &'r [Text] {
    match (run.program(), run.arguments.operands.as_slice()) {
        ("service", [unit, verb]) if matches!(verb.as_str(), "start" | "restart") => std::slice::from_ref(unit),
        _ => run.after("systemctl", "start|restart|enable").unwrap_or_default(),
    }
}
