//! Follows a first boot from start to end.

use super::shell::Shell;
use super::{BootAction, Knowledge, Skip, Step, Transcript, cloud_init};

/// Follows a first boot that does each of `actions` in turn.
pub fn run_actions(actions: &[BootAction], knowledge: &dyn Knowledge) -> Transcript {
    follow(actions.into(), Shell::new(knowledge, &|_| false))
}

/// Follows a boot again as if the mistakes that `is_mended` picks had not been made, to see what they cost.
pub fn run_again(boot: &Transcript, knowledge: &dyn Knowledge, is_mended: &dyn Fn(&Skip) -> bool) -> Transcript {
    follow(boot.actions.clone(), Shell::new(knowledge, is_mended))
}

fn follow(actions: Vec<BootAction>, mut shell: Shell<'_>) -> Transcript {
    'boot: for group in actions.chunk_by(|a, b| matches!((a, b), (BootAction::Enable(_), BootAction::Enable(_)))) {
        let mut units = Vec::new();
        for action in group {
            match action {
                BootAction::CloudInit(parts) => {
                    cloud_init::boot(parts, &mut shell);
                    shell.leave_cloud_init();
                }
                BootAction::Write { path, text, append } => {
                    shell.write_file(path, text.clone(), *append);
                    shell.set_executable(path, true);
                }
                BootAction::DenyExecute(path) => shell.set_executable(path, false),
                BootAction::Download { url, path, proxy } => {
                    let text = shell.download_through(url.clone(), proxy);
                    shell.write_file(path, text, false);
                    shell.set_executable(path, true);
                }
                BootAction::Unread(name) => drop(shell.record(vec![Step::UNREAD.into(), name.clone()], name.place())),
                BootAction::Enable(unit) => units.push(unit.clone()),
                BootAction::Run(script) => shell.run_as_login(script.clone()),
                BootAction::RunAs { user, script } => shell.run_as(user, script.clone()),
                BootAction::UploadAs { user, path } => {
                    if shell.refuses_upload(user, path) {
                        break 'boot;
                    }
                }
            }
        }
        shell.start_units(&units);
    }
    shell.start_enabled_units();
    shell.run_cron_jobs();
    Transcript { actions, ..shell.finish() }
}
