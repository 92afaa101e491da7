//! The shell reader. It follows a script as a shell would, but starts nothing: what only the machine
//! knows becomes a [`Hole`], and both arms of a branch that depends on one are followed.

mod arithmetic;
mod assignments;
mod branches;
mod builtins;
mod calls;
mod choices;
mod condition;
mod control;
mod cron;
mod dash;
mod expand;
mod files;
mod filters;
mod forks;
mod launch;
mod limits;
mod login;
mod loops;
mod options;
mod parameters;
mod parse;
mod patterns;
mod printing;
mod programs;
mod reading;
mod sed;
mod selecting;
mod state;
mod store;
mod streams;
mod systemd;
mod variables;
mod wrappers;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::{Fate, Gap, Hole, Knowledge, Skip, Stage, Step, Text, Transcript};
use crate::source::Span;
pub(super) use assignments::binding;
use files::WrittenFiles;
use forks::Forks;
use limits::{MAX_ROUNDS, ScriptBudget};
use parse::syntax;
use patterns::TextEditor;
use state::{CommandContext, ExitStatus, Frame, Jump, ShellFunction, ShellOptions, ShellScript};
use streams::Streams;
use variables::Variables;

pub struct Shell<'a> {
    knowledge: &'a dyn Knowledge,
    /// Picks the mistakes that are followed as if they had not been made.
    is_mended: &'a dyn Fn(&Skip) -> bool,
    transcript: Transcript,
    script: Rc<ShellScript>,
    variables: Variables,
    /// The holes that stand for variables which are certainly unset.
    unset_marks: HashSet<char>,
    files: WrittenFiles,
    functions: Rc<HashMap<String, ShellFunction>>,
    /// The units that are only enabled, each with where.
    enabled_units: BTreeMap<String, Option<Span>>,
    /// Those of root's folders in which the boot may have let others write.
    opened_folders: HashSet<&'static str>,
    forks: Forks,
    /// The last file whose existence could not be decided.
    awaited_file: Option<Text>,
    /// How many lines `read` has taken, and options `getopts`.
    consumed: usize,
    frame: Frame,
    context: CommandContext,
    options: ShellOptions,
    jump: Option<Jump>,
    last_status: ExitStatus,
    /// The status of the last `$(...)` in the command being expanded.
    substitution_status: Option<ExitStatus>,
    streams: Streams,
    budget: ScriptBudget,
}

impl<'a> Shell<'a> {
    pub fn new(knowledge: &'a dyn Knowledge, is_mended: &'a dyn Fn(&Skip) -> bool) -> Self {
        Self {
            knowledge,
            is_mended,
            transcript: Transcript { hostname: knowledge.hostname().map(Text::from), ..Transcript::default() },
            script: ShellScript::unparsed(Text::default()),
            variables: Variables::default(),
            unset_marks: HashSet::new(),
            files: WrittenFiles::default(),
            functions: Rc::default(),
            enabled_units: BTreeMap::new(),
            opened_folders: HashSet::new(),
            forks: Forks::default(),
            awaited_file: None,
            consumed: 0,
            frame: Frame::default(),
            context: CommandContext::default(),
            options: ShellOptions::default(),
            jump: None,
            last_status: ExitStatus::OK,
            streams: Streams::default(),
            substitution_status: None,
            budget: ScriptBudget::default(),
        }
    }

    /// What follows runs as root, in this stage of cloud-init.
    pub fn enter(&mut self, stage: Stage) {
        self.context.stage = Some(stage);
        self.variables.set(variables::USER_ID, Some("0".into()));
        self.variables.set(variables::NO_HOME, Some(Text::default()));
    }

    pub fn leave_cloud_init(&mut self) {
        self.context.stage = None;
        self.variables.set(variables::USER_ID, None);
        self.variables.set(variables::NO_HOME, None);
    }

    /// Follows a script that starts with no environment.
    pub fn run_script(&mut self, text: Text) {
        self.run_with(text, Rc::default());
    }

    /// Follows a file that the kernel starts, unless it is in another language or came from a step.
    pub fn run_file(&mut self, path: &str) {
        let script = ShellScript::unparsed(self.known_file(path).unwrap_or_default());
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

    /// Records a mistake that keeps something from running.
    pub fn report(&mut self, skip: Skip) -> Fate {
        if (self.is_mended)(&skip) {
            return Fate::Followed;
        }
        let is_within_limit = self.spend(self.transcript.skipped.len() * 64);
        if is_within_limit && !self.transcript.skipped.contains(&skip) {
            self.transcript.skipped.push(skip);
        }
        Fate::Dropped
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

    /// Matches and edits text, at the cost of this boot's limits.
    fn editor(&mut self) -> TextEditor<'_> {
        TextEditor { budget: &mut self.budget, knowledge: self.knowledge }
    }

    pub fn finish(mut self) -> Transcript {
        self.report_limit();
        self.transcript.files = self.files.finish(&self.transcript);
        self.transcript
    }

    fn failure_is_fatal(&self) -> bool {
        self.options.errexit && !self.context.tested && !self.context.background
    }

    fn with_context<T>(&mut self, context: CommandContext, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = run(self);
        self.context = outer;
        result
    }

    /// The script's own spelling of what is at `range`.
    fn written(&self, range: &std::ops::Range<usize>) -> &str {
        self.script.text.get(range.clone()).unwrap_or_default()
    }

    pub fn steps(&self) -> &[Step] {
        &self.transcript.steps
    }

    fn step_count(&self) -> usize {
        self.transcript.steps.len()
    }

    fn steps_since(&mut self, first: usize) -> &mut [Step] {
        self.transcript.steps.get_mut(first..).unwrap_or_default()
    }
}
