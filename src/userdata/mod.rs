//! Unwrapping user-data, and reading the shell scripts inside it.
//!
//! [`unwrap`] takes off base64, gzip and MIME and gives the [`Part`]s. [`run_actions`] follows them as
//! cloud-init, systemd and a shell would, without running anything, and gives a [`Transcript`] of the
//! programs started and the files written. Every [`Text`] remembers where it was written.

mod branch;
mod cloud_init;
mod decode;
mod flaw;
mod follow;
mod parts;
mod shell;
#[cfg(test)]
mod tests;
mod transcript;
mod unit;

use std::collections::BTreeMap;

pub use crate::source::Text;
pub use branch::Branch;
pub use decode::{base64, inflate, may_be_base64, mode_allows_execute};
pub use flaw::Flaw;
pub use follow::{run_actions, run_again};
pub use parts::{Part, PartKind, is_mime, is_user_data, unwrap};
pub use transcript::{Fate, Gap, Hole, Skip, Step, Transcript, WrittenFile};

pub type Environment = BTreeMap<String, Text>;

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

    /// The paths and texts of the files that a step brings with a whole folder.
    fn files_fetched_by(&self, _step: &Step) -> Vec<(String, Text)> {
        Vec::new()
    }

    /// Whether `text` holds a placeholder for a value that is filled in later, and so decides no branch.
    fn is_symbolic(&self, _text: &str) -> bool {
        false
    }

    /// Whether a step only looks whether another machine is up, so that it may well fail on a boot that goes well.
    fn is_probe(&self, _step: &Step) -> bool {
        false
    }

    fn is_on_aws(&self) -> bool {
        false
    }

    fn image(&self) -> Option<ImageFamily> {
        None
    }

    /// Only releases after Ubuntu 24.04 and Debian 12 have it.
    fn dash_has_pipefail(&self) -> Option<bool> {
        None
    }

    /// The image's name, if that comes without `program`.
    fn image_without(&self, _program: &str) -> Option<&str> {
        None
    }

    /// No system gets another's package manager.
    fn can_be_installed(&self, _program: &str) -> bool {
        true
    }

    /// Whether a command fails for any user but root.
    fn needs_root(&self, _words: &[Text]) -> bool {
        false
    }

    /// Whether `step` may put `program` on the machine.
    fn may_install(&self, _step: &Step, _program: &str) -> bool {
        true
    }
}

impl Knowledge for () {}

/// The kinds of image that run user-data differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImageFamily {
    /// Or Ubuntu. Its `/bin/sh` is dash, where any other's is read as Bash.
    Debian,
    /// It starts scripts through a shell, so there they need no `#!`.
    AmazonLinux2,
    Other,
}

/// Something that is done to a machine at its first boot.
#[derive(Clone, Debug)]
pub enum BootAction {
    /// All that cloud-init does with these parts.
    CloudInit(Vec<Part>),
    /// The file is taken to be executable.
    Write { path: String, text: Text, append: bool },
    /// A file gets a mode that lets nobody execute it.
    DenyExecute(String),
    Download {
        url: Text,
        path: String,
        /// The variables that choose a proxy for it.
        proxy: Environment,
    },
    /// Something of this name is applied, and may do anything.
    Unread(Text),
    /// systemd starts a unit. Those that are enabled one after another start together, in the order that they ask for.
    Enable(String),
    /// A script that runs outside cloud-init, with the environment of a login.
    Run(Text),
    /// The same, as a user who is not root.
    RunAs { user: String, script: Text },
    /// Such a user is about to upload a file. Nothing more is done if that is refused.
    UploadAs { user: String, path: Text },
}

/// The stages of cloud-init, each of which is a systemd unit: `cloud-init`, `cloud-config` and `cloud-final`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Init,
    Config,
    Final,
}

/// How long a step is repeated until it works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retry {
    #[default]
    Never,
    Bounded,
    Forever,
}

/// What a generated script leaves behind for the program that it starts.
pub struct Leftovers {
    pub file: Option<Text>,
    pub variables: Environment,
}

impl Leftovers {
    /// Follows `script`, for the file whose path ends in `file`.
    pub fn of(script: Part, file: &str) -> Self {
        let transcript = run_actions(&[BootAction::CloudInit(vec![script])], &());
        Self { file: transcript.file(file).map(|file| file.text.clone()), variables: transcript.variables }
    }
}

/// The lines of a script that are neither comments nor text that it only prints, for a guess at what kind it is.
pub fn code_lines(script: &str) -> impl Iterator<Item = &str> {
    let is_said =
        |line: &str| (line.starts_with("echo ") || line.starts_with("logger ")) && !line.contains(['>', '|', ';']);
    script.lines().map(str::trim_start).filter(move |line| !line.starts_with('#') && !is_said(line))
}
