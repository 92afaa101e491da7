//! The shell reader. It follows a script as a shell would, but starts nothing: what only the machine
//! knows becomes a [`Hole`], and both arms of a branch that depends on one are followed.

mod arithmetic;
mod branches;
mod builtins;
mod condition;
mod control;
mod expand;
mod files;
mod filters;
mod launch;
mod loops;
mod options;
mod parameters;
mod parse;
mod patterns;
mod printing;
mod programs;
mod reading;
mod redirects;
mod sed;
mod selecting;
mod store;
mod syntax;
mod systemd;
mod variables;
mod words;
mod wrappers;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::{Gap, Hole, Knowledge, Skip, Stage, Step, Text, Transcript};
use crate::source::Span;
use branches::EarlyExit;
pub(super) use builtins::binding;
use files::Files;
use syntax::{Command, Word};
use variables::Variables;

/// How many commands are followed in one machine's user-data, loops and functions included.
const MAX_COMMANDS: usize = 20_000;
/// How much text its expansions and files may copy in all.
const MAX_COPIED_BYTES: usize = 32 << 20;
/// How deeply commands, functions and scripts may run inside one another.
const MAX_DEPTH: usize = 64;
/// How many rounds of a loop that counts are followed one by one.
const MAX_ROUNDS: usize = 32;

struct Script {
    text: Text,
    here_documents: Vec<Word>,
}

#[derive(Clone)]
struct Function {
    /// Several, if undecided branches define it.
    bodies: Vec<(Rc<Script>, Rc<Command>)>,
    exported: bool,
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

/// A way out of the commands around, other than their end. The nearest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Jump {
    /// Leaves this many loops, and then goes on with the next round of the one around them.
    Continue(usize),
    /// Leaves this many loops besides the innermost.
    Break(usize),
    Return {
        ok: bool,
    },
    Exit {
        ok: bool,
    },
}

/// What a command inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Context {
    conditional: bool,
    background: bool,
    /// Its status is tested, so `set -e` does not apply.
    tested: bool,
    /// It is followed once for many rounds of a loop, so counters are not known.
    repeated: bool,
    /// Inside `$(...)`, where Bash does not stop at a failure.
    substituted: bool,
    stage: Option<Stage>,
}

/// What `set` changes.
#[derive(Clone, Copy, Default)]
struct Options {
    errexit: bool,
    pipefail: bool,
    allexport: bool,
    nounset: bool,
}

/// One call of a function or script.
#[derive(Default)]
struct Frame {
    /// The moment of the call, among the changes to variables.
    start: usize,
    is_function: bool,
    /// What `local` hides.
    shadowed: Vec<(String, Option<Text>)>,
    /// An undecided branch may already have returned with success.
    may_have_returned: bool,
    /// Or with failure.
    may_have_failed: bool,
    /// An undecided branch may already have left the innermost loop.
    may_have_broken: bool,
}

pub struct Shell<'a> {
    knowledge: &'a dyn Knowledge,
    /// Picks the mistakes that are followed as if they had not been made.
    is_mended: &'a dyn Fn(&Skip) -> bool,
    transcript: Transcript,
    script: Rc<Script>,
    variables: Variables,
    /// The holes that stand for variables which are certainly unset.
    unset_marks: HashSet<char>,
    files: Files,
    functions: HashMap<String, Function>,
    /// The units that have been started, and those that are only enabled.
    units: systemd::Units,
    early_exits: Vec<EarlyExit>,
    /// How often the boot could have gone another way so far.
    forks: usize,
    /// The last file whose existence could not be decided.
    awaited_file: Option<Text>,
    /// How many lines `read` has taken, and options `getopts`.
    consumed: usize,
    frame: Frame,
    context: Context,
    /// What the last test that could not be decided looked at.
    undecided: String,
    /// The same for all the undecided branches around the command.
    guard: Rc<str>,
    options: Options,
    jump: Option<Jump>,
    last_status: Status,
    /// The status of the last `$(...)` in the command being expanded.
    substitution_status: Option<Status>,
    input: Option<Text>,
    /// What has been printed, while something reads it.
    output: Option<Text>,
    /// How many readers of output are inside one another.
    captures: usize,
    commands: usize,
    copied_bytes: usize,
    depth: usize,
    exhausted: bool,
}

impl<'a> Shell<'a> {
    pub fn new(knowledge: &'a dyn Knowledge, is_mended: &'a dyn Fn(&Skip) -> bool) -> Self {
        Self {
            knowledge,
            is_mended,
            transcript: Transcript { hostname: knowledge.hostname().map(Text::from), ..Transcript::default() },
            script: Rc::new(Script { text: Text::default(), here_documents: Vec::new() }),
            variables: Variables::default(),
            unset_marks: HashSet::new(),
            files: Files::default(),
            functions: HashMap::new(),
            units: systemd::Units::default(),
            early_exits: Vec::new(),
            forks: 0,
            awaited_file: None,
            consumed: 0,
            frame: Frame::default(),
            context: Context::default(),
            undecided: String::new(),
            guard: "".into(),
            options: Options::default(),
            jump: None,
            last_status: Status::OK,
            input: None,
            output: None,
            captures: 0,
            substitution_status: None,
            commands: 0,
            copied_bytes: 0,
            depth: 0,
            exhausted: false,
        }
    }

    /// What follows runs as root, in this stage of cloud-init.
    pub fn enter(&mut self, stage: Stage) {
        self.context.stage = Some(stage);
        self.variables.set(variables::USER_ID, Some("0".into()));
    }

    pub fn leave_cloud_init(&mut self) {
        self.context.stage = None;
        self.variables.set(variables::USER_ID, None);
    }

    /// Follows a script that starts with no environment.
    pub fn run_script(&mut self, text: Text) {
        self.run_with(text, Rc::default());
    }

    /// Follows a file that the kernel starts, unless it is in another language or came from a step.
    pub fn run_file(&mut self, path: &str) {
        let script = Rc::new(Script { text: self.known_file(path).unwrap_or_default(), here_documents: Vec::new() });
        let range = 0..script.text.lines().next().map_or(0, str::len);
        self.in_script(script, |shell| shell.start(vec![path.into()], range));
    }

    pub fn run_as_login(&mut self, text: Text) {
        let environment = self.login_environment();
        self.run_with(text, Rc::new(environment));
    }

    fn run_with(&mut self, text: Text, environment: Rc<super::Environment>) {
        self.process(environment, &[], |shell| {
            shell.take_options_of(&text);
            let status = shell.source(text);
            shell.transcript.variables.extend(shell.variables.scalars());
            status
        });
    }

    pub fn knowledge(&self) -> &'a dyn Knowledge {
        self.knowledge
    }

    pub fn set_hostname(&mut self, hostname: Text) {
        self.transcript.hostname = Some(hostname);
    }

    pub fn add_gap(&mut self, gap: Gap) {
        self.transcript.gaps.push(gap);
    }

    /// Records a mistake that keeps something from running, and says whether to leave that out.
    pub fn skips(&mut self, skip: Skip) -> bool {
        let skips = !(self.is_mended)(&skip);
        if skips && self.spend(self.transcript.skipped.len() * 64) && !self.transcript.skipped.contains(&skip) {
            self.transcript.skipped.push(skip);
        }
        skips
    }

    /// Whether some of `text` is not known yet.
    pub fn is_open(&self, text: &str) -> bool {
        Hole::is_in(text) || self.knowledge.is_symbolic(text)
    }

    /// A hole for a value that is not worked out, named as it is written.
    pub fn unknown(&mut self, written: &Text) -> Text {
        self.transcript.mark(Hole::Expansion(written.as_str().to_owned()), written.place())
    }

    fn place_of(&self, range: &std::ops::Range<usize>) -> Option<Span> {
        self.script.text.place_of(range.clone())
    }

    /// Adds a step for a program, and gives its index.
    pub fn record(&mut self, words: Vec<Text>, place: Option<Span>) -> usize {
        let (index, bytes) = (self.step_count(), self.files.snapshot(&mut self.transcript));
        self.spend(bytes);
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
            stage: self.context.stage,
            ..Step::default()
        };
        self.transcript.steps.push(step);
        index
    }

    /// Adds a step, and gives what it prints.
    pub fn output_of(&mut self, words: Vec<Text>, place: Option<Span>) -> Text {
        let index = self.record(words, place);
        self.printed_by(index)
    }

    fn printed_by(&mut self, index: usize) -> Text {
        let Some(step) = self.transcript.steps.get(index) else { return Text::default() };
        match (self.knowledge.output_of(step), step.place.clone()) {
            (Some(answer), place) => Text::derived(&answer, place),
            (None, place) => self.transcript.mark(Hole::Output(index), place),
        }
    }

    /// Adds the `curl` that would fetch `url`, and gives what it gets.
    pub fn download(&mut self, url: Text, may_fail: bool) -> Text {
        let (first, place) = (self.step_count(), url.place());
        let text = self.output_of(vec!["curl".into(), url], place);
        self.steps_since(first).iter_mut().for_each(|step| step.tolerated = may_fail);
        text
    }

    pub fn finish(mut self) -> Transcript {
        self.transcript.files = self.files.finish(&self.transcript);
        self.transcript
    }

    fn failure_is_fatal(&self) -> bool {
        self.options.errexit && !self.context.tested && !self.context.background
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
        self.captures += 1;
        let status = run(self);
        self.captures -= 1;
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
    pub fn spend(&mut self, bytes: usize) -> bool {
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
