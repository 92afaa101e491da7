//! Throw-away folders in which the real binary runs with a scrubbed environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::{fmt, fs};

use regex::Regex;
use tempfile::TempDir;

/// A small kOps cluster that checks clean: the one that `goldpath init` writes.
pub const CLUSTER: &str = include_str!("../../src/suite/starter/cluster.yaml");

/// An empty working folder, with a home and a temporary folder of its own beside it.
pub struct Sandbox {
    base: PathBuf,
    _guard: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let base = guard.path().canonicalize().unwrap();
        for folder in ["work", "home", "tmp"] {
            fs::create_dir(base.join(folder)).unwrap();
        }
        Self { base, _guard: guard }
    }

    /// Adds a file, as a step of a builder.
    pub fn file(self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(path, contents);
        self
    }

    /// Adds `fixtures/<name>/cluster.yaml`.
    pub fn fixture(self, name: &str, spec: &str) -> Self {
        self.file(&format!("fixtures/{name}/cluster.yaml"), spec)
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.base.join("work").join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Replaces every `old` in a file, which must hold at least one.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}");
        self.write(path, text.replace(old, new));
    }

    /// Every file under `folder`, hidden ones too, by its path from there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let root = self.path(folder);
        let entries = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
        let named = |path: &Path| path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        let read = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|file| (named(file.path()), read(file.path())))
            .collect()
    }

    /// Runs `goldpath` with arguments that are split as a shell would, but never expanded.
    pub fn run(&self, arguments: &str) -> Run {
        self.finish(&mut self.command(arguments))
    }

    /// `goldpath`, not yet started, for a test that sets a variable or a folder before [`Sandbox::finish`].
    pub fn command(&self, arguments: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_goldpath"), arguments)
    }

    /// A copy of a fixture's expected output in `out/`, with its facts beside it.
    pub fn with_output_of(fixture: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let facts = fs::read(root.join("fixtures").join(fixture).join("facts.yaml")).unwrap_or_default();
        let expected = root.join("expected").join(fixture);
        let files = walkdir::WalkDir::new(&expected).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        files.fold(Self::new().file("facts.yaml", facts), |sandbox, entry| {
            let path = Path::new("out").join(entry.path().strip_prefix(&expected).unwrap());
            sandbox.file(path.to_str().unwrap(), fs::read(entry.path()).unwrap())
        })
    }

    /// Any program, in the same folder and environment.
    pub fn program(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(shlex::split(arguments).unwrap()).current_dir(self.path("")).stdin(Stdio::null()).env_clear();
        command.envs(["PATH", "SYSTEMROOT"].iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", self.base.join("home")).env("TMPDIR", self.base.join("tmp"));
        command
    }

    pub fn finish(&self, command: &mut Command) -> Run {
        let Output { status, stdout, stderr } = command.output().unwrap();
        Run { code: status.code().unwrap_or(-1), stdout: self.steady(&stdout), stderr: self.steady(&stderr) }
    }

    /// Masks what differs from run to run: this folder's path, scratch folders and elapsed times.
    fn steady(&self, output: &[u8]) -> String {
        static SCRATCH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[TMP\]/goldpath-\w+").unwrap());
        static ELAPSED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m) in \d+(\.\d+)? ?m?s$").unwrap());
        let text = String::from_utf8_lossy(output)
            .replace(self.base.join("work").to_str().unwrap(), "[SANDBOX]")
            .replace(self.base.join("tmp").to_str().unwrap(), "[TMP]");
        ELAPSED.replace_all(&SCRATCH.replace_all(&text, "[SCRATCH]"), " in [TIME]").into_owned()
    }
}

/// What the user saw. It displays whole, for a snapshot.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{self}");
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in\n{self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}\n{}", self.code, self.stdout)?;
        if self.stderr.is_empty() { Ok(()) } else { write!(f, "--- stderr\n{}", self.stderr) }
    }
}
