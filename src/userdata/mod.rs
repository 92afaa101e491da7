//! Unwrapping user-data, and reading the shell scripts inside it.
//!
//! [`unwrap`] takes off base64, gzip and MIME and gives the [`Part`]s. [`run`] follows them as
//! cloud-init and a shell would, without running anything, and gives a [`Transcript`] of the
//! programs started and the files written. Every [`Text`] remembers where it was written.

mod cloud_config;
mod decode;
mod parts;
mod shell;
#[cfg(test)]
mod tests;
mod transcript;

pub use crate::source::Text;
pub use decode::{base64, inflate};
pub use parts::{Kind, Part, is_mime, is_user_data, unwrap};
pub use transcript::{File, Gap, Hole, Retry, Step, Transcript};

use cloud_config::CloudConfig;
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
}

impl Knowledge for () {}

/// Follows a first boot with these parts.
pub fn run(parts: &[Part]) -> Transcript {
    run_with(parts, &())
}

/// [`run`] on a machine of which more is known.
pub fn run_with(parts: &[Part], knowledge: &dyn Knowledge) -> Transcript {
    let mut shell = Shell::new(knowledge);
    if let Some(hostname) = knowledge.hostname() {
        shell.set_hostname(hostname.into());
    }
    let mut scripts = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        match part.kind {
            Kind::Script => scripts.push((part.name.clone().unwrap_or(format!("part-{index:03}")), part.text.clone())),
            Kind::BootHook => shell.run_script(part.text.clone()),
            Kind::Include => cloud_config::include(&part.text, &mut shell),
            Kind::CloudConfig => match CloudConfig::parse(&part.text) {
                Ok(config) => scripts.push(("runcmd".to_owned(), config.prepare(&mut shell))),
                Err(gap) => shell.add_gap(gap),
            },
            Kind::Other if part.text.trim().is_empty() => {}
            Kind::Other => shell.add_gap(Gap {
                reason: "this is neither a shell script that starts with `#!` nor a `#cloud-config`".to_owned(),
                place: part.text.place().map(|place| place.first_line()),
            }),
        }
    }
    for script in
        cloud_config::SCRIPT_FOLDERS.into_iter().flat_map(|folder| shell.files_under(folder)).collect::<Vec<_>>()
    {
        shell.run_script(script);
    }
    // cloud-init saves the scripts in one folder, and runs them in the order of their names.
    scripts.sort_by(|a, b| a.0.cmp(&b.0));
    for (_, script) in scripts {
        shell.run_script(script);
    }
    shell.finish()
}
