//! `validate = true`: the real `tofu validate` or `terraform validate`, on a scratch copy.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;

use crate::generate::Generated;
use crate::generate::command::process::{Ending, Scratch};
use crate::source::{Diagnostic, Result, Source};
use crate::terraform::{self, Inputs};
use crate::tree::{Tree, TreePath, write};

/// For each step. Loading a large provider takes seconds on an idle machine.
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Validator {
    Tofu,
    Terraform,
}

/// What the validator objects to. An error means that it could not be asked.
pub fn run(validators: &[Validator], generated: &Generated) -> Result<Vec<Diagnostic>> {
    if validators.is_empty() {
        return Ok(Vec::new());
    }
    // The output of a module fixture only describes the module.
    if let Some(module) = &generated.module {
        let inputs = Inputs { data_folder: terraform::data_folder(), ..Inputs::default() };
        let copy = terraform::self_contained(&module.files, &inputs, &module.configuration.files_read)?;
        return Ok(Vec::from_iter(validate(validators, &copy.files, &copy.root)?));
    }
    let mut objections = Vec::new();
    for module in root_modules(&generated.tree) {
        refuse_downloads(&generated.tree, &module)?;
        objections.extend(validate(validators, &generated.tree, &module)?);
    }
    Ok(objections)
}

/// The outermost folders that hold Terraform: the root, or one for each stack as CDKTF writes them.
fn root_modules(tree: &Tree) -> Vec<TreePath> {
    let files = tree.held().keys().filter(|path| terraform::is_configuration(path));
    let folders = files.map(TreePath::parent).unique().collect_vec();
    if folders.contains(&TreePath::root()) {
        return vec![TreePath::root()];
    }
    let is_outermost = |folder: &&TreePath| !folders.iter().any(|other| folder.is_under(other));
    folders.iter().filter(is_outermost).cloned().collect()
}

/// Providers are installed under one tool's registry name, so a tool that cannot start gives way to the next.
fn validate(validators: &[Validator], tree: &Tree, module: &TreePath) -> Result<Option<Diagnostic>> {
    let mut obstacle = None;
    for (tool, program) in validators.iter().filter_map(|tool| Some((tool, on_path(*tool)?))) {
        let scratch = Scratch::new()?;
        write::merge_into(&scratch.out(), tree)?;
        let step = |arguments: Vec<OsString>| -> Result<Option<Diagnostic>> {
            let shown =
                format!("`{tool} {}`", arguments.first().map(|verb| verb.to_string_lossy()).unwrap_or_default());
            let mut command = scratch.command(&program, |_| false);
            command.args(arguments).arg("-no-color").current_dir(scratch.out().join(module.as_str()));
            command.env("CHECKPOINT_DISABLE", "1").env("TF_IN_AUTOMATION", "1");
            match scratch.run(command, TIMEOUT).map_err(|error| Diagnostic::io("run", &program, &error))? {
                Ending::Exited(status) if status.success() => Ok(None),
                Ending::Exited(_) => Ok(Some(scratch.failure(format!("{shown} failed")))),
                Ending::Flooded => Err(scratch.failure(format!("{shown} {}", Ending::flood())).into()),
                Ending::TimedOut => Err(scratch.failure(format!("{shown} timed out")).into()),
            }
        };
        match step(init_arguments(&program, &scratch))? {
            Some(problem) => obstacle = Some(problem),
            None => {
                let objection = step(vec!["validate".into()])?;
                return Ok(objection.map(|problem| problem.help("mend the module, the generator or the fixture")));
            }
        }
    }
    Err(match obstacle {
        Some(problem) => {
            problem.help("providers are never downloaded: put them in TF_PLUGIN_CACHE_DIR or a `filesystem_mirror`")
        }
        None => Diagnostic::error(format!("`validate` needs {} on PATH", validators.iter().format(" or ")))
            .help("install it, or set `validate = false`"),
    }
    .into())
}

/// `init` would fetch a module that the output does not hold, and no flag stops that without disabling local ones.
fn refuse_downloads(tree: &Tree, module: &TreePath) -> Result<()> {
    let configuration = terraform::evaluate_in(tree, module, &Default::default())?;
    let Some(missing) = configuration.missing_modules.first() else { return Ok(()) };
    let problem = Diagnostic::error(format!("cannot validate offline: {} is not in the output", missing.address));
    let help = "have the generator copy the module in, or set `validate = false`";
    Err(problem.at(&missing.span.first_line()).help(help).into())
}

/// `-plugin-dir` is what keeps `init` away from the registry, so there is always at least one.
fn init_arguments(program: &Path, scratch: &Scratch) -> Vec<OsString> {
    let folders = provider_folders(program).into_iter().pad_using(1, |_| scratch.temporary());
    let flags = folders.map(|folder| ["-plugin-dir=".as_ref(), folder.as_os_str()].into_iter().collect());
    ["init", "-backend=false", "-input=false"].map(OsString::from).into_iter().chain(flags).collect()
}

/// The places on this machine where providers may already be.
fn provider_folders(program: &Path) -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let settings = match env::var_os("TF_CLI_CONFIG_FILE") {
        Some(named) => vec![PathBuf::from(named)],
        None => vec![home.join(".tofurc"), home.join(".terraformrc")],
    };
    let settings = settings.iter().filter_map(|file| Source::read(file).ok());
    settings
        .flat_map(|settings| filesystem_mirrors(&settings))
        .chain(env::var_os("TF_PLUGIN_CACHE_DIR").map(PathBuf::from))
        .chain([".terraform.d/plugins", ".terraform.d/plugin-cache"].map(|folder| home.join(folder)))
        .chain(program.ancestors().nth(2).map(|prefix| prefix.join("plugins")))
        .filter_map(|folder| std::path::absolute(folder).ok().filter(|folder| folder.is_dir()))
        .collect()
}

fn filesystem_mirrors(settings: &Source) -> Vec<PathBuf> {
    let blocks = terraform::syntax::hcl(settings).unwrap_or_default().blocks.into_iter();
    let methods = blocks.filter(|block| block.keyword == "provider_installation").flat_map(|block| block.body.blocks);
    let mirrors = methods.filter(|method| method.keyword == "filesystem_mirror").flat_map(|it| it.body.attributes);
    mirrors.filter(|it| it.name == "path").filter_map(|path| Some(path.value.as_word()?.into())).collect()
}

fn on_path(tool: Validator) -> Option<PathBuf> {
    std::path::absolute(which::which(tool.to_string()).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_inside_another_are_left_to_it() {
        let modules = |paths: &[&str]| root_modules(&paths.iter().map(|path| (path, "")).collect());
        assert_eq!(modules(&["main.tf", "modules/a/main.tf"]), [TreePath::root()]);
        assert_eq!(modules(&["a/cdk.tf.json", "b/main.tf", "b/c/main.tf", "d/x.yaml"]), ["a", "b"].map(TreePath::new));
    }

    #[test]
    fn only_mirrors_on_disk_are_taken_from_the_users_settings() {
        let settings = "provider_installation {\n filesystem_mirror { path = \"/mirror\" }\n direct {}\n}\n";
        let settings = Source::new(crate::source::Base::Tree, ".terraformrc", settings);
        assert_eq!(filesystem_mirrors(&settings), [Path::new("/mirror")]);
    }
}
