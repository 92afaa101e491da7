//! `validate = true`: the real `tofu validate` or `terraform validate`, on a scratch copy.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;

use super::process::{Ending, Scratch};
use crate::diagnostic::{Diagnostic, Result};
use crate::terraform;
use crate::tree::{Tree, write};

/// For each step. Loading a large provider takes seconds on an idle machine.
const TIMEOUT: Duration = Duration::from_secs(300);
/// Names the user's own settings for installing providers, such as a file system mirror.
const CLI_CONFIG: &str = "TF_CLI_CONFIG_FILE";

#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Validator {
    Tofu,
    Terraform,
}

/// What the validator objects to. An error means that it could not be asked.
pub fn run(validators: &[Validator], tree: &Tree) -> Result<Vec<Diagnostic>> {
    if validators.is_empty() {
        return Ok(Vec::new());
    }
    root_modules(tree).iter().filter_map(|module| validate(validators, tree, module).transpose()).collect()
}

/// The outermost folders that hold Terraform: the root, or one for each stack as CDKTF writes them.
fn root_modules(tree: &Tree) -> Vec<PathBuf> {
    let files = tree.held().keys().filter(|path| terraform::is_configuration(path));
    let folders: BTreeSet<PathBuf> = files.map(|path| path.parent().as_str().into()).collect();
    let is_outermost = |folder: &&PathBuf| !folder.ancestors().skip(1).any(|above| folders.contains(above));
    folders.iter().filter(is_outermost).cloned().collect()
}

/// Providers are installed under one tool's registry name, so a tool that cannot start gives way to the next.
fn validate(validators: &[Validator], tree: &Tree, module: &Path) -> Result<Option<Diagnostic>> {
    let mut obstacle = None;
    for (tool, program) in validators.iter().filter_map(|tool| Some((tool, on_path(*tool)?))) {
        let scratch = Scratch::new()?;
        write::merge_into(&scratch.out(), tree)?;
        refuse_downloads(&scratch.out(), module)?;
        let step = |arguments: Vec<OsString>| -> Result<Option<Diagnostic>> {
            let shown =
                format!("`{tool} {}`", arguments.first().map(|verb| verb.to_string_lossy()).unwrap_or_default());
            let mut command = scratch.command(&program, |_| false);
            command.args(arguments).arg("-no-color").current_dir(scratch.out().join(module));
            command.env("CHECKPOINT_DISABLE", "1").env("TF_IN_AUTOMATION", "1").envs(cli_config());
            match scratch.run(command, TIMEOUT).map_err(|error| Diagnostic::io("run", &program, &error))? {
                Ending::Exited(status) if status.success() => Ok(None),
                Ending::Exited(_) => Ok(Some(scratch.blame(format!("{shown} failed")))),
                Ending::TimedOut => Err(scratch.blame(format!("{shown} timed out")).into()),
            }
        };
        match step(init_arguments(&program, &scratch))? {
            Some(problem) => obstacle = Some(problem),
            None => {
                let objection = step(vec!["validate".into()])?;
                return Ok(objection.map(|problem| problem.help("mend the generator or the fixture")));
            }
        }
    }
    Err(match obstacle {
        Some(problem) => problem.help(format!(
            "providers are not downloaded: put them in TF_PLUGIN_CACHE_DIR, or name a mirror in {CLI_CONFIG}"
        )),
        None => Diagnostic::error(format!("`validate` needs {} on PATH", validators.iter().format(" or ")))
            .help("install it, or set `validate = false`"),
    }
    .into())
}

/// `init` would fetch a module that the output does not hold, and no flag stops that without disabling local ones.
fn refuse_downloads(copy: &Path, module: &Path) -> Result<()> {
    let configuration = terraform::evaluate(&Tree::open(&copy.join(module), &[copy])?, &Default::default())?;
    let Some(missing) = configuration.missing_modules.first() else { return Ok(()) };
    let problem = Diagnostic::error(format!("cannot validate offline: {} is not in the output", missing.address));
    let help = "have the generator copy the module in, or set `validate = false`";
    Err(problem.at(&missing.span.first_line()).help(help).into())
}

fn cli_config() -> Option<(&'static str, PathBuf)> {
    Some((CLI_CONFIG, std::path::absolute(env::var_os(CLI_CONFIG)?).ok()?))
}

/// `-plugin-dir` is what keeps `init` away from the registry, so there is always one, unless the user's settings rule.
fn init_arguments(program: &Path, scratch: &Scratch) -> Vec<OsString> {
    let mut arguments = ["init", "-backend=false", "-input=false"].map(OsString::from).to_vec();
    if cli_config().is_none() {
        let home = env::home_dir().unwrap_or_default().join(".terraform.d");
        let beside_bin = program.ancestors().nth(2).map(|prefix| prefix.join("plugins"));
        let cache = env::var_os("TF_PLUGIN_CACHE_DIR").and_then(|folder| std::path::absolute(folder).ok());
        let folders = cache.into_iter().chain([home.join("plugins"), home.join("plugin-cache")]).chain(beside_bin);
        let folders = folders.filter(|folder| folder.is_dir()).pad_using(1, |_| scratch.temporary());
        arguments.extend(folders.map(|folder| ["-plugin-dir=".as_ref(), folder.as_os_str()].into_iter().collect()));
    }
    arguments
}

fn on_path(tool: Validator) -> Option<PathBuf> {
    let name = format!("{tool}{}", env::consts::EXE_SUFFIX);
    let found = env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file());
    std::path::absolute(found?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_inside_another_are_left_to_it() {
        let modules = |paths: &[&str]| root_modules(&paths.iter().map(|path| (path, "")).collect());
        assert_eq!(modules(&["main.tf", "modules/a/main.tf"]), [Path::new("")]);
        assert_eq!(modules(&["a/cdk.tf.json", "b/main.tf", "b/c/main.tf", "d/x.yaml"]), ["a", "b"].map(Path::new));
    }
}
