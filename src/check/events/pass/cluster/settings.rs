//! The settings of one start: from its options, its variables and its configuration files.

use itertools::Itertools;

use super::config::FlatConfig;
use super::starts::Start;
use crate::check::events::pass::Followed;
use crate::check::programs::Words;
use crate::check::programs::software::{ConfigFormat, ConfigRow, SettingRow, Software};
use crate::source::Span;
use crate::userdata::{Hole, Text};

pub struct Settings<'a> {
    pub boot: &'a Followed,
    pub software: &'static Software,
    pub start: &'a Start<'a>,
    /// Each file in the order read, as each way that it can turn out.
    files: Vec<Vec<FlatConfig>>,
    /// Where the first of them is written.
    pub place_of_files: Option<Span>,
    /// A file that it is pointed at is not in the user-data.
    lacks_file: bool,
    /// Neither the image nor a step that is not followed can have added to its files.
    pub has_only_these_files: bool,
}

impl<'a> Settings<'a> {
    pub fn of(boot: &'a Followed, software: &'static Software, start: &'a Start<'a>) -> Self {
        let mut settings = Self {
            boot,
            software,
            start,
            files: Vec::new(),
            place_of_files: None,
            lacks_file: false,
            has_only_these_files: true,
        };
        if start.row.is_client {
            return settings;
        }
        let Some(config) = &software.config else { return settings };
        let mut texts = Vec::new();
        let named = settings.values("config");
        for path in &named {
            let found = settings.named_files(config, path);
            settings.lacks_file |= found.is_empty();
            texts.extend(found);
        }
        // A container's paths are not the machine's.
        if named.is_empty()
            || (texts.is_empty() && (start.is_in_container || !named.iter().all(|it| boot.is_known(it))))
        {
            texts = config.paths.iter().flat_map(|path| files_at(boot, config, path)).collect();
        }
        settings.place_of_files = texts.first().and_then(|text| text.place());
        for text in texts {
            let ways = boot.transcript.choices(text);
            settings.files.push(ways.iter().map(|way| FlatConfig::of(boot, way, config.format)).collect());
        }
        settings
    }

    fn named_files(&self, config: &ConfigRow, path: &str) -> Vec<&'a Text> {
        let mut found = files_at(self.boot, config, path);
        found.extend(files_at(self.boot, config, &format!("{}/*", path.trim_end_matches('/'))));
        if found.is_empty() {
            // The path may be relative, or stand for the command's input.
            found.extend(self.start.run.and_then(|run| self.boot.file_named(run, path)));
        }
        found
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// The values of a setting. It has several if it repeats, or if a branch that cannot be decided chooses it.
    pub fn values(&self, name: &str) -> Vec<Text> {
        let row = self.software.settings.get(name);
        let repeats = row.is_some_and(|row| row.repeats);
        let mut values = self.outside_files(name, row);
        for ways in self.files.iter().rev() {
            if !values.is_empty() && !repeats {
                break;
            }
            values.extend(ways.iter().flat_map(|way| in_file(way, name, row)));
        }
        values.into_iter().unique_by(|value| value.to_string()).collect()
    }

    /// The same, or what the file holds that takes its place. `None` if the boot does not show that.
    pub fn values_in_effect(&self, name: &str) -> Option<Vec<Text>> {
        let naming = self.software.settings.get(name).and_then(|row| row.in_file.as_deref());
        let paths = naming.map(|setting| self.values(setting)).unwrap_or_default();
        let Some(path) = paths.iter().at_most_one().ok()? else { return Some(self.values(name)) };
        let file = self.boot.transcript.files.get(path.as_str()).filter(|file| file.is_whole)?;
        // A later step that names the file may change it.
        let mut later = self.boot.transcript.steps.iter().enumerate().skip(file.after_steps);
        let is_start = |index| self.start.run.is_some_and(|run| run.index == index);
        if later.any(|(index, step)| !is_start(index) && step.words.contains(path)) {
            return None;
        }
        Some(vec![file.text.part(file.text.trim())])
    }

    /// The values of the first of `names` that has any.
    pub fn first_of(&self, names: &Words) -> Vec<Text> {
        names.iter().map(|name| self.values(name)).find(|values| !values.is_empty()).unwrap_or_default()
    }

    fn outside_files(&self, name: &str, row: Option<&SettingRow>) -> Vec<Text> {
        let arguments = &self.start.arguments;
        let by_name = format!("--{}", name.replace('_', "-"));
        let options = row.and_then(|row| row.option.as_deref()).unwrap_or(&by_name);
        let mut given = arguments.values(options).cloned().collect_vec();
        if given.is_empty() && arguments.has(options) {
            given.push(Text::derived("true", self.start.run.and_then(|run| run.step.place.clone())));
        }
        if !row.is_some_and(|row| row.repeats) {
            given = Vec::from_iter(given.pop());
        }
        if let Some(row) = row {
            // Where a client tells the daemon whom to join, the daemon's own operands are no addresses.
            let takes_operands = self.start.row.is_client || !self.software.starts.iter().any(|start| start.is_client);
            if row.operand && takes_operands && (given.is_empty() || row.repeats) {
                given.extend(self.operands(row.repeats));
            }
            if given.is_empty() {
                given.extend(row.variable.iter().find_map(|variable| self.variable(variable)));
            }
        }
        given.iter().flat_map(|value| self.boot.transcript.choices(value)).filter(|value| !value.is_empty()).collect()
    }

    /// An option that is not in the table may have left its value among them, so one with a port is the likeliest.
    fn operands(&self, takes_all: bool) -> Vec<Text> {
        let operands = &self.start.operands;
        if takes_all {
            return operands.clone();
        }
        let with_port = operands.iter().find(|operand| operand.contains(':'));
        let plain = operands.iter().find(|operand| !self.may_hold_options(operand));
        Vec::from_iter(with_port.or(plain).or(operands.first()).cloned())
    }

    fn variable(&self, name: &str) -> Option<Text> {
        let own = self.start.variables.get(name).filter(|value| !value.is_empty()).cloned();
        own.or_else(|| self.boot.in_files(None, &self.software.environment_files, name))
    }

    /// Whether the files give it a value that does not turn it off.
    pub fn is_given(&self, name: &str) -> bool {
        self.values(name).iter().any(|value| !matches!(value.as_str(), "false" | "0"))
    }

    pub fn is_certainly_absent(&self, name: &str) -> bool {
        !self.is_given(name) && !self.is_open() && self.has_only_these_files
    }

    /// Whether a branch that cannot be decided adds it to a file, and another leaves it out.
    pub fn may_be_left_out(&self, name: &str) -> bool {
        let row = self.software.settings.get(name);
        let differs = |ways: &Vec<FlatConfig>| !ways.iter().map(|way| in_file(way, name, row).is_empty()).all_equal();
        self.outside_files(name, row).is_empty() && self.files.iter().any(differs)
    }

    /// Whether any setting may be given in a part of the user-data that is not known.
    pub fn is_open(&self) -> bool {
        self.has_open_files() || self.start.operands.iter().any(|operand| self.may_hold_options(operand))
    }

    pub fn has_open_files(&self) -> bool {
        self.lacks_file || self.unknown_line().is_some()
    }

    pub fn unknown_line(&self) -> Option<&Text> {
        self.files.iter().flatten().find_map(|way| way.unknown_line.as_ref())
    }

    fn may_hold_options(&self, operand: &Text) -> bool {
        let is_open = operand.contains(Hole::is_mark) || self.boot.missing_value(operand).is_some();
        is_open && !operand.contains(':')
    }
}

fn in_file(file: &FlatConfig, name: &str, row: Option<&SettingRow>) -> Vec<Text> {
    let keys = row.and_then(|row| row.key.as_deref()).unwrap_or(name);
    keys.split_whitespace().flat_map(|key| file.values(key)).cloned().collect()
}

/// The files that a glob names, each followed by its drop-ins.
fn files_at<'b>(boot: &'b Followed, config: &ConfigRow, glob: &str) -> Vec<&'b Text> {
    let drop_ins = config.drop_ins.as_ref().map(|ending| format!("{glob}{ending}")).unwrap_or_default();
    let is_read = |path: &str| {
        config.format != ConfigFormat::Hcl || path == glob || path.ends_with(".hcl") || path.ends_with(".json")
    };
    let files = boot.files(None, &format!("{glob} {drop_ins}"));
    files.into_iter().filter(|(path, _)| is_read(path)).map(|(_, text)| text).collect()
}
