//! Installers that take the software's own arguments and variables, as k3s's does.

use itertools::Itertools;

use super::settings::Settings;
use super::starts::{self, PLAIN_START, Start, Starter};
use crate::check::Obstacle;
use crate::check::events::pass::settings::{is_log, setting_lines};
use crate::check::events::pass::{Followed, Invocation};
use crate::check::programs::software::{InstallerRow, Role, Software};
use crate::userdata::Text;

/// Whether `run` is the software's installer, from its usual address or from anywhere else.
pub fn is_run_by(software: &Software, run: &Invocation<'_>) -> bool {
    let is_offline = |row: &InstallerRow| run.is_script() && run.variable(&row.offline).is_some();
    run.installer.is_some_and(|it| it.product == software.name) || software.installer.as_ref().is_some_and(is_offline)
}

/// The starts that `run` makes, if it is an installer: one for each value of `INSTALL_K3S_EXEC`.
pub fn starts<'a>(boot: &Followed, software: &'static Software, run: &'a Invocation<'a>) -> Vec<Start<'a>> {
    let Some(installer) = &software.installer else { return Vec::new() };
    let is_installer = is_run_by(software, run);
    if is_installer && installer.starts_unless.is_none() {
        return Vec::new();
    }
    if !is_installer && !is_meant_for(software, installer, run) {
        return Vec::new();
    }
    let exec = run.variable(&format!("INSTALL_{}EXEC", installer.prefix)).cloned().unwrap_or_default();
    let mut found = Vec::new();
    for exec in boot.transcript.choices(&exec) {
        let words = exec.split_whitespace().map(|word| exec.part(word.trim_matches(['"', '\''])));
        let words = words.chain(run.words.iter().skip(1).cloned()).collect_vec();
        let mut arguments = starts::parse(software, &words);
        let row_of = |word: &Text| software.starts.iter().find(|row| row.command.as_deref() == Some(word));
        let row = arguments.operands.iter().find_map(row_of);
        let may_hide_role = words.first().is_some_and(|first| !first.starts_with('-') && !boot.is_known(first));
        let chose_role = is_installer && row.is_none() && !may_hide_role;

        let by = if is_installer { Starter::Installer { chose_role } } else { Starter::Script };
        let mut start = Start::new(by, row.unwrap_or(&PLAIN_START), Some(run));
        if chose_role {
            start.role = default_role(boot, installer, run);
        }
        start.operands = std::mem::take(&mut arguments.operands);
        found.push(Start { arguments, variables: run.step.environment.as_ref().clone(), ..start });
    }
    found
}

/// A script of the image's own is told by what it is given.
fn is_meant_for(software: &Software, installer: &InstallerRow, run: &Invocation<'_>) -> bool {
    if run.installer.is_some() || !run.is_script() {
        return false;
    }
    let has_prefix = |name: &String| name.trim_start_matches("INSTALL_").starts_with(&installer.prefix);
    let names_program = |word: &Text| software.program.as_ref().is_some_and(|program| word.contains(program));
    run.step.environment.keys().any(has_prefix) || run.words.iter().any(names_program)
}

fn default_role(boot: &Followed, installer: &InstallerRow, run: &Invocation<'_>) -> Option<Role> {
    let url = run.variable(&format!("{}URL", installer.prefix)).cloned().unwrap_or_default();
    let is_empty = boot.transcript.choices(&url).iter().map(|url| url.is_empty()).all_equal_value().ok()?;
    Some(if is_empty { Role::Server } else { Role::Agent })
}

/// Why a machine that was meant to join founds instead: the script set the address, but did not pass it to the installer.
pub fn lost_address(settings: &Settings<'_>) -> Option<Obstacle> {
    let Settings { boot, software, start, .. } = settings;
    let (run, name) = (start.run?, format!("{}URL", software.installer.as_ref()?.prefix));
    let has_server_options = start.arguments.has("--cluster-init --tls-san --datastore-endpoint --disable");
    if start.by != (Starter::Installer { chose_role: true })
        || has_server_options
        || start.variables.contains_key(&name)
    {
        return None;
    }
    let download = boot.transcript.steps.get(run.step.script_from?)?;
    // A variable that is not exported may be meant for another branch, or for the script's own use.
    let is_unused = |url: &&Text| {
        let is_passed = boot.transcript.steps.iter().any(|step| step.environment.contains_key(&name));
        !(run.step.conditional || is_passed || is_used(boot, url))
    };
    let url = download.environment.get(&name).or(boot.transcript.variables.get(&name).filter(is_unused))?;
    let endpoint = boot.endpoint(url, 0);
    if !url.contains("://") || boot.is_own(&endpoint.host) {
        return None;
    }
    let reason = format!("{name} does not reach the installer, so this machine starts a cluster of its own");
    let help = "export it, or put it right before `sh`, after the pipe and after any `sudo`";
    let refusal = Obstacle::bad_config(reason, help).at(endpoint.written);
    Some(refusal.headline(format!("{} is never told where to join", software.name)))
}

/// Whether a command is given `url`, or a file other than a log sets something to it.
fn is_used(boot: &Followed, url: &str) -> bool {
    let words = boot.transcript.steps.iter().flat_map(|step| &step.words).map(Text::as_str);
    let files = boot.transcript.files.iter().filter(|(path, _)| !is_log(path));
    words.chain(files.flat_map(|(_, file)| setting_lines(&file.text))).any(|text| text.contains(url))
}
