//! Generators that write into a folder: any program, or a Rust function.

mod local_paths;
pub mod process;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{Failure, Generated, GeneratorInput};
use crate::glob::Glob;
use crate::source::{Diagnostic, Error, Result, limits};
use crate::tree::{Tree, TreePath};
pub use local_paths::LocalPaths;
use process::{Ending, Scratch};

/// Takes a fixture's folder and an empty folder to fill.
pub type GeneratorFunction = dyn Fn(&Path, &Path) -> Result<(), Box<dyn std::error::Error>> + Send + Sync;

/// How a command is run.
#[derive(Clone)]
pub struct CommandSettings {
    pub timeout: Duration,
    /// The file of the output that the command's standard output becomes.
    pub stdout: Option<TreePath>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<Glob>,
}

impl Default for CommandSettings {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(60), stdout: None, env: BTreeMap::new(), pass_env: Vec::new() }
    }
}

pub fn call(function: &GeneratorFunction, input: &GeneratorInput) -> Result<Generated, Failure> {
    let scratch = Scratch::new()?;
    let (folder, local_paths) = lay_out(input, &scratch)?;
    function(&folder, &scratch.out()).map_err(|error| {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        let message = causes.fold(format!("the generator failed: {error}"), |text, cause| format!("{text}: {cause}"));
        Failure::Refused(Diagnostic::error(message).into())
    })?;
    Ok(finish(collect(&scratch)?, local_paths)?)
}

pub fn run(words: &[String], settings: &CommandSettings, input: &GeneratorInput) -> Result<Generated, Failure> {
    let scratch = Scratch::new()?;
    let (folder, local_paths) = lay_out(input, &scratch)?;
    let command = prepare(words, settings, input, folder, &scratch)?;
    let broke = |problem: Diagnostic| Failure::Broke(problem.into());
    let ending = scratch.run(command, settings.timeout).map_err(|error| {
        let problem = Diagnostic::io("run", Path::new(words.first().map_or("", String::as_str)), &error);
        broke(
            problem.help("the command's first word must be a program on PATH, or a path to one from the suite's root"),
        )
    })?;
    let failure = |what: String| scratch.failure(format!("the generator `{}` {what}", words.join(" ")));
    match ending {
        Ending::Exited(status) if status.success() => {}
        // With no exit code, a signal ended it.
        Ending::Exited(status) if status.code().is_none() => return Err(broke(failure(format!("failed ({status})")))),
        Ending::Exited(status) => return Err(Failure::Refused(failure(format!("failed ({status})")).into())),
        Ending::Flooded => return Err(broke(failure(Ending::flood()))),
        Ending::TimedOut => {
            let problem = failure(format!("timed out after {}", humantime::format_duration(settings.timeout)));
            return Err(broke(problem.help("if it needs longer, raise `timeout` under [generator]")));
        }
    }
    let mut tree = collect(&scratch)?;
    if let Some(name) = &settings.stdout {
        tree.insert(
            name.clone(),
            limits::read_file_as(&scratch.stdout(), Path::new("the generator's standard output"))?,
        );
    }
    Ok(finish(tree, local_paths)?)
}

/// The folder that holds the fixture's input, and the paths that the output must not keep.
fn lay_out(input: &GeneratorInput, scratch: &Scratch) -> Result<(PathBuf, LocalPaths)> {
    let folder = if input.files.is_plain() {
        absolute(input.files.folder())?
    } else {
        let copy = scratch.fixtures().join(&input.name);
        input.files.copy_into(&copy)?;
        copy
    };
    let local_paths = LocalPaths::new(&absolute(&input.suite_root)?, &folder, &input.name, &scratch.out());
    Ok((folder, local_paths))
}

fn finish(tree: Tree, local_paths: LocalPaths) -> Result<Generated> {
    if tree.held().is_empty() {
        let help = "have it write into `{out}`, or keep what it prints with `stdout = \"FILE\"` under [generator]";
        return Err(Diagnostic::error("the generator wrote no file").help(help).into());
    }
    Ok(Generated { tree, local_paths, ..Generated::default() })
}

fn prepare(
    words: &[String],
    settings: &CommandSettings,
    input: &GeneratorInput,
    folder: PathBuf,
    scratch: &Scratch,
) -> Result<Command> {
    let root = absolute(&input.suite_root)?;
    let places =
        [("fixture", folder), ("out", scratch.out()), ("root", root.clone()), ("name", PathBuf::from(&input.name))];
    let mut words = words.iter().map(|word| fill(word, &places));
    let mut executable = PathBuf::from(words.next().unwrap_or_default());
    // Platforms disagree on whether a relative program is found from the old folder or the new one.
    if executable.components().count() > 1 {
        executable = root.join(executable);
    }
    let mut command = scratch.command(&executable, |name| settings.pass_env.iter().any(|glob| glob.matches(name)));
    command.args(words).current_dir(&root);
    command.envs(places.iter().map(|(name, value)| (format!("GOLDPATH_{}", name.to_uppercase()), value)));
    command.envs(settings.env.iter().map(|(name, value)| (name, fill(value, &places))));
    Ok(command)
}

/// Fills in each `{place}` in one pass, so that braces in a fixture's own name stay text.
fn fill(word: &str, places: &[(&str, PathBuf)]) -> OsString {
    let mut pieces = word.split('{');
    let mut filled = OsString::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let known = places.iter().find_map(|(name, value)| Some((value, piece.strip_prefix(name)?.strip_prefix('}')?)));
        let (head, rest) = known.map_or(("{".as_ref(), piece), |(value, rest)| (value.as_os_str(), rest));
        filled.extend([head, rest.as_ref()]);
    }
    filled
}

/// Reads the output. Errors call its folder `{out}`, since the real one is about to be deleted.
fn collect(scratch: &Scratch) -> Result<Tree> {
    let out = scratch.out();
    if out.is_symlink() {
        let problem = Diagnostic::error("the generator replaced {out} with a link");
        return Err(problem.help("have it copy its files into that folder").into());
    }
    let rename = |problem: Diagnostic| {
        let message = problem.message.replace(&*out.to_string_lossy(), "{out}");
        Diagnostic { message: format!("in the generator's output, {message}"), ..problem }
    };
    Tree::load(&out).map_err(|error| Error(error.0.into_iter().map(rename).collect()))
}

/// With no `..` in it, so that a command sees the same path wherever goldpath was started.
fn absolute(path: &Path) -> Result<PathBuf> {
    let path = Path::new(".").join(path);
    // Windows's canonical paths start with `\\?\`, which few programs take.
    let found = if cfg!(windows) { std::path::absolute(&path) } else { path.canonicalize() };
    Ok(found.map_err(|error| Diagnostic::io("find", &path, &error))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_places_are_filled_and_only_once() {
        let places = [("name", PathBuf::from("{out}")), ("out", PathBuf::from("/o"))];
        assert_eq!(fill("{{name}}:{out}/{other}{", &places), "{{out}}:/o/{other}{");
    }
}
