//! Follows the systemd services that user-data writes and starts.

use super::builtins::is_flag;
use super::{Context, Shell};
use crate::userdata::{Retry, Text};

impl Shell<'_> {
    /// Follows a service that the user-data wrote itself.
    pub(super) fn start_unit(&mut self, name: &str) {
        let Some(unit) = self.known_file(&format!("/etc/systemd/system/{}.service", name.trim_end_matches(".service")))
        else {
            return;
        };
        let mut script = Text::default();
        for (key, value) in unit.lines().filter_map(|line| line.trim().split_once('=')) {
            let start = match key {
                "Environment" => "export ",
                "EnvironmentFile" => "set -a; . ",
                "ExecStartPre" | "ExecStart" => "",
                _ => continue,
            };
            script
                .push(&Text::join([&start.into(), &unit.part(value.trim_start_matches(['-', '+'])), &"\n".into()], ""));
        }
        let (first, context) = (
            self.step_count(),
            Context { background: self.context.background || !unit.contains("Type=oneshot"), ..self.context },
        );
        self.with_context(context, |shell| shell.process(Vec::new(), |shell| shell.source(script)));
        if unit.contains("Restart=always") || unit.contains("Restart=on-failure") {
            self.steps_since(first).iter_mut().for_each(|step| step.retry = Retry::Forever);
        }
    }
}

pub(super) fn started_units(program: &str, arguments: &[Text]) -> Vec<String> {
    let starts =
        program == "systemctl" && arguments.iter().any(|word| matches!(word.as_str(), "start" | "restart" | "--now"));
    arguments.iter().filter(|word| starts && !is_flag(word)).skip(1).map(|unit| unit.as_str().to_owned()).collect()
}
