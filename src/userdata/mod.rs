//! Unwrapping user-data, and reading the shell scripts inside it.
//!
//! [`unwrap`] takes off base64, gzip and MIME and gives the [`Part`]s. [`run_actions`] follows them as
//! cloud-init, systemd and a shell would, without running anything, and gives a [`Transcript`] of the
//! programs started and the files written. Every [`Text`] remembers where it was written.

mod cloud_init;
mod decode;
mod flaw;
mod parts;
mod shell;
#[cfg(test)]
mod tests;
mod transcript;
mod unit;

pub use crate::source::Text;
pub use decode::{base64, inflate, may_be_base64, mode_allows_execute};
pub use flaw::Flaw;
pub use parts::{Kind, Part, is_mime, is_user_data, unwrap};
pub use transcript::{Environment, File, Gap, Hole, Retry, Skip, Stage, Step, Transcript};

use shell::Shell;

/// What a caller knows of a machine besides its user-data.
pub trait Knowledge {
    /// The name that it starts with. The user-data may set another.
    fn hostname(&self) -> Option<&str> {
        None
    }

    /// What a step prints: the machine's own address, say.
    fn output_of(&self, _step: &Step) -> Option<String> {
        None
    }

    /// Whether `text` holds a placeholder for a value that is filled in later, and so decides no branch.
    fn is_symbolic(&self, _text: &str) -> bool {
        false
    }

    fn is_on_aws(&self) -> bool {
        false
    }

    fn image(&self) -> Option<Image> {
        None
    }
}

impl Knowledge for () {}

/// The kinds of image that run user-data differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Image {
    /// Or Ubuntu. Its `/bin/sh` is dash, where any other's is read as Bash.
    Debian,
    /// It starts scripts through a shell, so there they need no `#!`.
    AmazonLinux2,
    Other,
}

/// Something that is done to a machine at its first boot.
#[derive(Clone, Debug)]
pub enum Action {
    /// All that cloud-init does with these parts.
    CloudInit(Vec<Part>),
    /// The file is taken to be executable.
    Write {
        path: String,
        text: Text,
        append: bool,
    },
    /// A file gets a mode that lets nobody execute it.
    DenyExecute(String),
    Download {
        url: Text,
        path: String,
    },
    /// systemd starts a unit. Those that are enabled one after another start together, in the order that they ask for.
    Enable(String),
    /// A script that runs outside cloud-init, with the environment of a login.
    Run(Text),
}

/// Follows a first boot with these parts.
pub fn run(parts: Vec<Part>) -> Transcript {
    follow(vec![Action::CloudInit(parts)], Shell::new(&(), &|_| false))
}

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
                Action::Download { url, path } => {
                    let text = shell.download(url.clone(), false);
                    shell.write_file(path, text, false);
                }
                Action::Enable(unit) => units.push(unit.clone()),
                Action::Run(script) => shell.run_as_login(script.clone()),
            }
        }
        shell.start_units(&units);
    }
    shell.start_enabled_units();
    Transcript { actions, ..shell.finish() }
}
