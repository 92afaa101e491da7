//! The shell reader. It follows a script as a shell would, but starts nothing: what only the machine
//! knows becomes a [`Hole`], and both arms of a branch that depends on one are followed.

mod branches;
mod builtins;
mod condition;
mod control;
mod expand;
mod filters;
mod launch;
mod loops;
mod parse;
mod programs;
mod redirects;
mod store;
mod syntax;
mod systemd;
mod words;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::{File, Gap, Hole, Knowledge, Step, Text, Transcript};
use crate::source::Span;
use store::Store;
use syntax::{Command, Word};

/// How many commands are followed in one machine's user-data, loops and functions included.
const MAX_COMMANDS: usize = 20_000;
/// How much text its expansions and files may copy in all.
const MAX_COPIED_BYTES: usize = 32 << 20;
/// How deeply commands, functions and scripts may run inside one another.
const MAX_DEPTH: usize = 64;

/// Separates the elements of an array, and of `$@`, inside one text.
const ELEMENT_BREAK: &str = "\u{1f}";

struct Script {
    text: Text,
    here_documents: Vec<Word>,
}

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Known(bool),
    /// On a boot that goes well: programs succeed.
    Likely(bool),
    Unknown,
}

impl Status {
    const OK: Self = Self::Known(true);

    fn negated(self) -> Self {
        match self {
            Self::Known(ok) => Self::Known(!ok),
            Self::Likely(ok) => Self::Likely(!ok),
            Self::Unknown => Self::Unknown,
        }
    }
}

/// A way out of the commands around, other than their end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Jump {
    Continue,
    Break,
    Return { ok: bool },
    Exit { ok: bool },
}

/// What a command inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Context {
    conditional: bool,
    background: bool,
    /// Its status is tested, so `set -e` does not apply.
    tested: bool,
}

/// What `set` changes.
#[derive(Clone, Copy, Default)]
struct Options {
    errexit: bool,
    pipefail: bool,
    allexport: bool,
}

/// One call of a function or script.
#[derive(Default)]
struct Frame {
    arguments: Vec<Text>,
    /// What `local` hides.
    shadowed: Vec<(String, Option<Text>)>,
    /// An undecided branch may already have returned with success.
    may_have_returned: bool,
    /// An undecided branch may already have left the innermost loop.
    may_have_broken: bool,
}

pub struct Shell<'a> {
    knowledge: &'a dyn Knowledge,
    transcript: Transcript,
    script: Rc<Script>,
    variables: Store,
    exported: BTreeSet<String>,
    /// The exported variables, until one changes.
    environment: Option<Rc<BTreeMap<String, Text>>>,
    files: Store,
    written_after: HashMap<String, usize>,
    functions: HashMap<String, (Rc<Script>, Rc<Command>)>,
    frame: Frame,
    context: Context,
    /// What the last test that could not be decided looked at.
    undecided: String,
    /// The same for all the undecided branches around the command.
    guard: Rc<str>,
    options: Options,
    jump: Option<Jump>,
    last_status: Status,
    input: Option<Text>,
    /// What has been printed, while something reads it.
    output: Option<Text>,
    commands: usize,
    copied_bytes: usize,
    depth: usize,
    exhausted: bool,
}

impl<'a> Shell<'a> {
    pub fn new(knowledge: &'a dyn Knowledge) -> Self {
        Self {
            knowledge,
            transcript: Transcript::default(),
            script: Rc::new(Script { text: Text::default(), here_documents: Vec::new() }),
            variables: Store::default(),
            exported: BTreeSet::new(),
            environment: None,
            files: Store::default(),
            written_after: HashMap::new(),
            functions: HashMap::new(),
            frame: Frame::default(),
            context: Context::default(),
            undecided: String::new(),
            guard: "".into(),
            options: Options::default(),
            jump: None,
            last_status: Status::OK,
            input: None,
            output: None,
            commands: 0,
            copied_bytes: 0,
            depth: 0,
            exhausted: false,
        }
    }

    /// Follows one of the scripts that cloud-init starts.
    pub fn run_script(&mut self, text: Text) {
        self.process(Vec::new(), |shell| {
            let status = shell.source(text);
            shell
                .transcript
                .variables
                .extend(shell.variables.iter().map(|(name, value)| (name.clone(), value.clone())));
            status
        });
    }

    pub fn set_hostname(&mut self, hostname: Text) {
        self.transcript.hostname = Some(hostname);
    }

    pub fn add_gap(&mut self, gap: Gap) {
        self.transcript.gaps.push(gap);
    }

    pub fn write_file(&mut self, path: &str, text: Text, append: bool) {
        let path = self.resolve(path);
        if path.starts_with("/dev/") || !self.spend(text.footprint()) {
            return;
        }
        self.written_after.insert(path.clone(), self.transcript.steps.len());
        if let Some(before) = self.files.get_mut(&path).filter(|_| append) {
            return before.push(&text);
        }
        let text = Text::join(self.files.get(&path).filter(|_| append).into_iter().chain([&text]), "");
        self.spend(text.footprint());
        self.files.set(&path, Some(text));
    }

    /// The texts of the files whose paths start with `folder`, in the order of their names.
    pub fn files_under(&self, folder: &str) -> Vec<Text> {
        let files: BTreeMap<_, _> = self.files.iter().filter(|(path, _)| path.starts_with(folder)).collect();
        files.into_values().cloned().collect()
    }

    /// Adds a step for a program, and gives its index.
    pub fn record(&mut self, words: Vec<Text>, place: Option<Span>) -> usize {
        let index = self.transcript.steps.len();
        self.spend(self.input.as_ref().map_or(0, Text::footprint));
        let step = Step {
            words,
            environment: self.environment(),
            input: self.input.clone(),
            place,
            conditional: self.context.conditional,
            guard: self.guard.clone(),
            background: self.context.background,
            vital: self.failure_is_fatal(),
            ..Step::default()
        };
        self.transcript.steps.push(step);
        index
    }

    pub fn finish(mut self) -> Transcript {
        for (path, text) in self.files.into_values() {
            let after_steps = self.written_after.get(&path).copied().unwrap_or_default();
            self.transcript.files.insert(path, File { text, after_steps });
        }
        self.transcript
    }

    fn failure_is_fatal(&self) -> bool {
        self.options.errexit && !self.context.tested && !self.context.background
    }

    fn environment(&mut self) -> Rc<BTreeMap<String, Text>> {
        if let Some(environment) = &self.environment {
            return environment.clone();
        }
        let set = self.exported.iter().filter_map(|name| Some((name.clone(), self.variables.get(name)?.clone())));
        let environment: BTreeMap<_, _> = set.collect();
        self.spend(environment.iter().map(|(name, value)| 64 + name.len() + value.footprint()).sum());
        self.environment.insert(Rc::new(environment)).clone()
    }

    fn assign(&mut self, name: &str, value: Option<Text>) {
        if self.options.allexport || self.exported.contains(name) {
            self.export(name);
        }
        self.variables.set(name, value);
    }

    fn export(&mut self, name: &str) {
        self.exported.insert(name.to_owned());
        self.environment = None;
    }

    /// Makes a path absolute where the working directory is known.
    fn resolve(&self, path: &str) -> String {
        let path = path.trim_start_matches("./");
        match self.variables.get("PWD") {
            Some(folder) if !path.starts_with('/') && !Hole::is_in(folder) => {
                format!("{}/{path}", folder.trim_end_matches('/'))
            }
            _ => path.to_owned(),
        }
    }

    fn known_file(&mut self, path: &str) -> Option<Text> {
        let text = self.files.get(&self.resolve(path))?.clone();
        self.spend(text.footprint()).then_some(text)
    }

    fn read_file(&mut self, path: &Text) -> Text {
        self.known_file(path)
            .unwrap_or_else(|| self.transcript.mark(Hole::File(path.as_str().to_owned()), path.place()))
    }

    fn print(&mut self, text: &Text) {
        if self.spend(text.footprint())
            && let Some(output) = &mut self.output
        {
            output.push(text);
        }
    }

    fn capture(&mut self, run: impl FnOnce(&mut Self) -> Status) -> (Text, Status) {
        let outer = self.output.replace(Text::default());
        let status = run(self);
        (std::mem::replace(&mut self.output, outer).unwrap_or_default(), status)
    }

    fn with_input(&mut self, input: Option<Text>, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let outer = std::mem::replace(&mut self.input, input);
        let status = run(self);
        self.input = outer;
        status
    }

    fn with_context<T>(&mut self, context: Context, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = run(self);
        self.context = outer;
        result
    }

    fn step_count(&self) -> usize {
        self.transcript.steps.len()
    }

    fn steps_since(&mut self, first: usize) -> &mut [Step] {
        self.transcript.steps.get_mut(first..).unwrap_or_default()
    }

    /// Counts copied text against its limit, and says whether to go on.
    fn spend(&mut self, bytes: usize) -> bool {
        self.copied_bytes = self.copied_bytes.saturating_add(bytes);
        if self.copied_bytes > MAX_COPIED_BYTES {
            self.stop_at_limit(format!("it builds more than the limit of {} MiB of text", MAX_COPIED_BYTES >> 20));
        }
        !self.exhausted
    }

    fn stop_at_limit(&mut self, why: String) {
        if !std::mem::replace(&mut self.exhausted, true) {
            let place = self.script.text.place().map(|place| place.first_line());
            self.add_gap(Gap { reason: format!("the script is not followed to its end: {why}"), place });
        }
    }
}
