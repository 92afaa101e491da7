//! Follows the cron jobs that a boot sets up, and what it leaves in `rc.local`.

use super::{CommandContext, Shell};
use crate::userdata::{Hole, Text};

/// Stands for the table that `crontab` keeps for whoever runs it.
const OWN_TABLE: &str = "/var/spool/cron/crontabs/root";
/// The starts of the paths of tables, each with whether its lines name a user.
const TABLES: [(&str, bool); 3] = [("/etc/crontab", true), ("/etc/cron.d/", true), ("/var/spool/cron/", false)];
const RC_LOCAL: [&str; 2] = ["/etc/rc.local", "/etc/rc.d/rc.local"];
const SCRIPT_FOLDERS: [&str; 4] = ["/etc/cron.hourly/", "/etc/cron.daily/", "/etc/cron.weekly/", "/etc/cron.monthly/"];

impl Shell<'_> {
    /// Keeps the table that a step which has just been recorded hands to `crontab`.
    pub(super) fn ask_cron(&mut self, index: usize) {
        let Some(step) = self.transcript.steps.get(index) else { return };
        if step.program() != "crontab" {
            return;
        }
        let table = match step.input.clone() {
            Some(input) => Some(input),
            None => step.arguments().last().cloned().and_then(|path| self.known_file(&path)),
        };
        if let Some(table) = table {
            self.write_file(OWN_TABLE, Text::join([&table, &"\n".into()], ""), true);
        }
    }

    pub fn run_cron_jobs(&mut self) {
        let scheduled = CommandContext { scheduled: true, conditional: true, background: true, ..self.context };
        for (start, names_user) in TABLES {
            for (_, table) in self.files.under(start) {
                for line in table.lines() {
                    // What `crontab -l` prints comes before the line that a script adds.
                    let line = line.trim_start_matches(Hole::is_mark).trim();
                    let Some(command) = command_in(line, names_user) else { continue };
                    let command = table.part(command);
                    if !line.starts_with("@reboot") {
                        self.with_context(scheduled, |shell| shell.run_script(command));
                    } else if self.transcript.reboots {
                        self.run_script(command);
                    }
                }
            }
        }
        // The system runs it at the next boot, if it is executable. An image may make it so.
        for path in RC_LOCAL {
            if self.transcript.reboots
                && let Some(script) = self.known_file(path)
            {
                self.with_context(scheduled, |shell| shell.run_script(script));
            }
        }
        for folder in SCRIPT_FOLDERS {
            for (path, _) in self.files.under(folder) {
                self.with_context(scheduled, |shell| shell.run_file(&path));
            }
        }
    }
}

/// What follows the schedule and the user. `None` for a comment or a variable.
fn command_in(line: &str, names_user: bool) -> Option<&str> {
    let schedule_fields = match line.chars().next()? {
        '@' => 1,
        '*' | '0'..='9' => 5,
        _ => return None,
    };
    let mut rest = line;
    for _ in 0..schedule_fields + usize::from(names_user) {
        rest = rest.split_once(char::is_whitespace)?.1.trim_start();
    }
    Some(rest)
}
