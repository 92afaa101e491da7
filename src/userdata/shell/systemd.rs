//! Follows the systemd services that user-data writes and starts.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::options::ParsedOptions;
use super::variables::FOLDER;
use super::{CommandContext, ExitStatus, Shell, ShellOptions, ShellScript};
use crate::userdata::unit::{self, BootFiles, Exec, Unit, full_name};
use crate::userdata::{Fate, Retry, Skip, Text};

impl BootFiles for Shell<'_> {
    fn under(&self, prefix: &str) -> Vec<(String, Text)> {
        self.files.under(prefix)
    }
}

impl Shell<'_> {
    /// Follows what a step that has just been recorded asks of systemd.
    pub(super) fn ask_systemd(&mut self, index: usize) {
        let Some(step) = self.transcript.steps.get(index) else { return };
        self.transcript.reboots |= match (step.program(), step.arguments()) {
            ("init" | "telinit", [level]) => level.as_str() == "6",
            (program, _) => matches!(program, "reboot" | "shutdown"),
        };
        let words = match (step.program(), step.arguments()) {
            ("systemctl", words) => words.to_vec(),
            ("service", [name, verb]) => vec![verb.clone(), name.clone()],
            _ => return,
        };
        let options = ParsedOptions::new(&words, "");
        let Some((verb, names)) = options.operands.split_first() else { return };
        let context = CommandContext { background: self.context.background || options.has("no-block"), ..self.context };
        self.transcript.reboots |= verb.as_str() == "reboot";
        for name in names {
            match verb.as_str() {
                "enable" if !options.has("now") => drop(self.enabled_units.insert(full_name(name), name.place())),
                "enable" | "start" | "restart" | "reload-or-restart" => {
                    self.with_context(context, |shell| shell.start_unit(&full_name(name), &BTreeSet::new()))
                }
                "set-environment" => {
                    let line = Text::join([&"DefaultEnvironment=\"".into(), *name, &"\"\n".into()], "");
                    self.write_file(unit::RUNTIME_SETTINGS, line, true);
                }
                _ => {}
            }
            if verb.as_str() == "restart" && full_name(name) == "networkd-dispatcher.service" {
                self.run_link_hooks();
            }
        }
    }

    /// As it starts, networkd-dispatcher runs the hooks for the state that the links are in.
    fn run_link_hooks(&mut self) {
        for (path, _) in self.files.under("/etc/networkd-dispatcher/routable.d/") {
            let context = CommandContext { background: true, tested: false, ..self.context };
            self.with_context(context, |shell| shell.run_file(&path));
        }
    }

    /// Starts units together, each after those of them that it is ordered after.
    pub fn start_units(&mut self, names: &[String]) {
        let together = names.iter().map(|name| full_name(name)).collect();
        let mut names: Vec<String> = names.iter().map(|name| full_name(name)).collect();
        // One that enabling does nothing for may still be started by another.
        names.sort_by_cached_key(|name| self.enabled_in_vain(name).is_some());
        for name in names {
            if self.transcript.started_units.contains(&name) {
                continue;
            }
            if let Some(mistake) = self.enabled_in_vain(&name)
                && self.report(mistake) == Fate::Dropped
            {
                continue;
            }
            self.start_unit(&name, &together);
        }
    }

    fn enabled_in_vain(&self, name: &str) -> Option<Skip> {
        let file = Unit::read(name, self)?.file_without_install?;
        let link = format!(".wants/{name}");
        let is_linked = self.files.under("/etc/systemd/system/").iter().any(|(path, _)| path.ends_with(&link));
        let may_have_more = file.lines().any(|line| self.is_open(line.split('=').next().unwrap_or_default()));
        if is_linked || may_have_more {
            return None;
        }
        let reason = format!("{name} has no `[Install]` section, so enabling it starts nothing");
        Some(Skip::new(reason, "give it `[Install]` with `WantedBy=multi-user.target`", file.place()))
    }

    /// A shell runs a script that has no `#!` line, but the kernel does not.
    fn lacks_interpreter(&self, path: &Text) -> Option<Skip> {
        let file = self.files.get(path)?;
        if file.starts_with("#!") || self.is_open(file.split_whitespace().next()?) {
            return None;
        }
        let reason = format!("{} does not start with `#!`, so systemd cannot execute it", path.as_str());
        Some(Skip::new(reason, "make `#!/bin/bash` its very first line", file.place()))
    }

    pub fn reboot(&mut self) {
        self.transcript.reboots = true;
    }

    /// A unit that a script only enables starts at the next boot, if there is one.
    pub fn start_enabled_units(&mut self) {
        for (name, place) in std::mem::take(&mut self.enabled_units) {
            let unit = Unit::read(&name, self).filter(|unit| !unit.commands.is_empty() || name.ends_with(".timer"));
            let Some(unit) = unit else { continue };
            if self.transcript.started_units.contains(&name) {
                continue;
            }
            let reason = format!("{name} is enabled but not started, so it first runs at the next boot");
            let skip = Skip::new(reason, format!("write `systemctl enable --now {name}`"), place);
            // A unit that another wants starts with that one, whoever starts it.
            if self.transcript.reboots
                || unit.wanted_by.iter().any(|by| !by.ends_with(".target"))
                || self.report(skip) == Fate::Followed
            {
                self.start_unit(&name, &BTreeSet::new());
            }
        }
    }

    fn start_unit(&mut self, name: &str, together: &BTreeSet<String>) {
        self.transcript.started_units.insert(name.to_owned());
        let Some(unit) = Unit::read(name, self).filter(|unit| self.spend(unit.bytes)) else { return };
        let ordered = unit.after.iter().filter(|other| together.contains(other.as_str()));
        for other in unit.wants.iter().chain(ordered) {
            if !self.transcript.started_units.contains(other.as_str()) {
                let background = self.context.background || name.ends_with(".timer");
                self.with_context(CommandContext { background, ..self.context }, |shell| {
                    shell.nested(|shell| {
                        shell.start_unit(other, together);
                        ExitStatus::OK
                    })
                });
            }
        }
        let first = self.step_count();
        for command in &unit.commands {
            let context = CommandContext {
                background: self.context.background || !command.is_awaited,
                tested: false,
                ..self.context
            };
            self.with_context(context, |shell| shell.execute(command, name));
        }
        if unit.restarts {
            for step in self.steps_since(first) {
                step.retry = Retry::Forever;
            }
        }
    }

    /// systemd starts a command itself, with no shell: only its own variables are filled in.
    fn execute(&mut self, command: &Exec, name: &str) {
        // An earlier command of the unit may have written one of its environment files.
        let Some(unit) = Unit::read(name, self).filter(|unit| self.spend(unit.bytes)) else { return };
        let environment = Rc::new(unit.environment);
        let mut words = Vec::new();
        for word in &command.words {
            let mut value = |name: &str| match environment.get(name) {
                Some(value) if self.spend(value.footprint()) => value.clone(),
                _ => self.unknown(&Text::join([&"$".into(), &word.part(name)], "")),
            };
            match word.strip_prefix('$').filter(|name| super::variables::is_name(name)) {
                Some(name) if unit.is_environment_whole && !environment.contains_key(name) => {}
                Some(name) => words.extend(unit::words(&value(name))),
                None => words.push(unit::fill_in(word, value)),
            }
        }
        if let Some(operator) =
            ["|", "&&", "||"].iter().find(|it| command.words.iter().any(|word| word.as_str() == **it))
        {
            let reason = format!("systemd starts no shell, so `{operator}` is only an argument");
            if self.report(Skip::new(reason, "write the command as `/bin/sh -c '...'`", command.line.place()))
                == Fate::Followed
            {
                words = vec!["bash".into(), "-c".into(), command.line.clone()];
            }
        }
        if let Some(mistake) = words.first().and_then(|path| self.lacks_interpreter(path))
            && self.report(mistake) == Fate::Dropped
        {
            return;
        }
        let (first, range) = (self.step_count(), 0..command.line.len());
        let script = ShellScript::unparsed(command.line.clone());
        self.child(environment, |shell| {
            shell.options = ShellOptions::default();
            shell.variables.set(FOLDER, unit.folder.clone());
            shell.become_user(unit.user.as_ref());
            shell.variables.mark_read(unit.is_environment_whole);
            shell.in_script(script, |shell| shell.nested(|shell| shell.invoke(words, range)))
        });
        for step in self.steps_since(first) {
            step.tolerated |= command.may_fail;
        }
    }
}
