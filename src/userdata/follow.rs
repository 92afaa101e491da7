//! Follows a first boot from start to end.

use super::shell::Shell;
use super::{Action, Knowledge, Skip, Step, Transcript, cloud_init};

/// Follows a first boot that does each of `actions` in turn.
pub fn run_actions(actions: &[Action], knowledge: &dyn Knowledge) -> Transcript {
    follow(actions.into(), Shell::new(knowledge, &|_| false))
}

/// Follows a boot again as if the mistakes that `is_mended` picks had not been made, to see what they cost.
pub fn run_again(boot: &Transcript, knowledge: &dyn Knowledge, is_mended: &dyn Fn(&Skip) -> bool) -> Transcript {
    follow(boot.actions.clone(), Shell::new(knowledge, is_mended))
}

fn follow(actions: Vec<Action>, mut shell: Shell<'_>) -> Transcript {
    for group in actions.chunk_by(|a, b| matches!((a, b), (Action::Enable(_), Action::Enable(_)))) {
        let mut units = Vec::new();
        for action in group {
            match action {
                Action::CloudInit(parts) => {
                    cloud_init::boot(parts, &mut shell);
                    shell.leave_cloud_init();
                }
                Action::Write { path, text, append } => {
                    shell.write_file(path, text.clone(), *append);
                    shell.set_executable(path, true);
                }
                Action::DenyExecute(path) => shell.set_executable(path, false),
                Action::Download { url, path, proxy } => {
                    let text = shell.download_through(url.clone(), proxy);
                    shell.write_file(path, text, false);
                    shell.set_executable(path, true);
                }
                Action::Unread(name) => drop(shell.record(vec![Step::UNREAD.into(), name.clone()], name.place())),
                Action::Enable(unit) => units.push(unit.clone()),
                Action::Run(script) => shell.run_as_login(script.clone()),
            }
        }
        shell.start_units(&units);
    }
    shell.start_enabled_units();
    shell.run_cron_jobs();
    Transcript { actions, ..shell.finish() }
}
