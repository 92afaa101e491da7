//! Runs a test file. Each `run` block is an evaluation of its own, in which [`Testing`] stands in for the providers.

mod asserts;
mod attributes;
mod calls;
mod comparison;
mod expectations;
mod stand_ins;
mod state;
mod variables;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use compact_str::CompactString;
use itertools::Itertools;

use super::Evaluator;
use crate::secrets::Mask;
use crate::source::{Diagnostic, Error, Result};
use crate::terraform::module::Module;
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::tftest::{Run, RunCommand, RunResult, TestFile};
use crate::terraform::{Configuration, Input, Inputs, Precision, Value, is_configuration};
use crate::tree::{Tree, TreePath};
use comparison::Untyped;
pub(super) use expectations::CheckedCondition;
use stand_ins::StandIns;
use state::{Filler, State};
use variables::Outside;

/// What an evaluation of a run is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Plan,
    Apply,
    /// The golden of a fixture. Managed resources stay references, as in any other, so that they can be traced.
    Golden,
}

/// What the evaluator keeps while it evaluates a run.
pub(super) struct Testing {
    phase: Phase,
    /// Such as `run.defaults.`. It tells the values that this run leaves open from those of other runs.
    prefix: String,
    stand_ins: StandIns,
    /// What earlier runs have applied.
    state: State,
    /// By the number of an instance.
    fillers: HashMap<usize, Filler>,
    /// The outputs of each overridden module, by its scope.
    overridden: HashMap<usize, Value>,
    untyped: Untyped,
    /// The module's own conditions that do not surely hold.
    pub conditions: Vec<CheckedCondition>,
}

/// Runs the `run` blocks of one file, each with what those before it have left.
pub struct FileRunner<'a> {
    tree: &'a Tree,
    root: TreePath,
    inputs: &'a Inputs,
    file: &'a TestFile,
    outside: Outside,
    /// Each module is parsed once.
    modules: HashMap<TreePath, Arc<Module>>,
    /// Of each run so far. One that could not be run has an unknown.
    outputs: HashMap<String, Value>,
    /// By state key.
    states: HashMap<&'a str, State>,
}

/// A run's module, evaluated.
struct Evaluation<'t> {
    evaluator: Evaluator<'t>,
    configuration: Configuration,
    /// The values of the test's own variables, which its asserts may use beside the module's.
    own_variables: HashMap<CompactString, Value>,
}

impl<'a> FileRunner<'a> {
    /// The module under test is at the root of `tree`.
    pub fn new(tree: &'a Tree, file: &'a TestFile, inputs: &'a Inputs) -> Result<Self> {
        Ok(Self {
            tree,
            root: TreePath::root(),
            inputs,
            file,
            outside: Outside::read(tree, &file.path.parent(), inputs)?,
            modules: HashMap::new(),
            outputs: HashMap::new(),
            states: HashMap::new(),
        })
    }

    /// The values in `forced` win over the run's own.
    pub fn run(&mut self, run: &'a Run, forced: &[Input]) -> RunResult {
        let started = Instant::now();
        let mut result = RunResult { name: run.name.clone(), ..RunResult::default() };
        match self.execute(run, forced, &mut result) {
            Ok(Some(left)) => {
                self.modules.extend(left.modules);
                self.outputs.insert(run.name.clone(), left.outputs);
                self.states.extend(left.state.map(|state| (run.state_key.as_str(), state)));
            }
            Ok(None) => {}
            Err(error) => result.errors.extend(error.0),
        }
        self.outputs.entry(run.name.clone()).or_insert_with(|| variables::no_outputs(run));
        result.duration = started.elapsed();
        result
    }

    /// Runs those before the run at `at` that may leave it something: a state, or outputs that the file names.
    pub fn run_those_before(&mut self, at: usize) {
        for run in self.file.runs.iter().take(at) {
            let text = run.span.source().text();
            if run.command == RunCommand::Apply || text.contains(&format!("run.{}", run.name)) || text.contains("run[")
            {
                self.run(run, &[]);
            }
        }
    }

    /// What a run that has yet to be run evaluates to: exactly for its golden, and then for the checker. `None` if its
    /// module is not downloaded.
    pub fn describe(&self, run: &Run, forced: &[Input]) -> Result<Option<[Configuration; 2]>> {
        let mut exact = Evaluator::new(self.tree, &self.root, self.inputs);
        exact.precision = Precision::Exact;
        let described = self.evaluate_with(&mut exact, run, forced, Phase::Golden);
        let described =
            described.and_then(|it| it.map(|(configuration, _)| exact.with_steering(configuration)).transpose());
        let described = described.map_err(|stop| exact.error_of(stop))?;
        let traced = self.evaluate(run, forced, Phase::Golden)?.map(|evaluation| evaluation.configuration);
        Ok(described.zip(traced).map(<[_; 2]>::from))
    }

    /// `None` if the run got no further than a plan that it could not apply.
    fn execute(&self, run: &Run, forced: &[Input], result: &mut RunResult) -> Result<Option<RunLeftovers>> {
        let Some(mut evaluation) = self.evaluate(run, forced, Phase::Plan)? else {
            let doubt = Diagnostic::warning("the module of this run is not downloaded").at(&run.span.first_line());
            result.doubts.push(doubt.help("run `terraform get` in the module's folder"));
            return Ok(None);
        };
        if run.command == RunCommand::Apply {
            evaluation.judge_plan_before_apply(run, result);
            if !result.errors.is_empty() || !result.failures.is_empty() {
                evaluation.mask(result);
                return Ok(None);
            }
            let Some(applied) = self.evaluate(run, forced, Phase::Apply)? else { return Ok(None) };
            evaluation = applied;
        }
        let left = evaluation.conclude(run, &self.outputs, result);
        evaluation.mask(result);
        left.map(Some).map_err(|stop| evaluation.evaluator.error_of(stop))
    }

    fn evaluate(&self, run: &Run, forced: &[Input], phase: Phase) -> Result<Option<Evaluation<'_>>> {
        let mut evaluator = Evaluator::new(self.tree, &self.root, self.inputs);
        match self.evaluate_with(&mut evaluator, run, forced, phase) {
            Ok(Some((configuration, own_variables))) => {
                Ok(Some(Evaluation { evaluator, configuration, own_variables }))
            }
            Ok(None) => Ok(None),
            Err(stop) => Err(evaluator.error_of(stop)),
        }
    }

    fn evaluate_with(
        &self,
        evaluator: &mut Evaluator<'_>,
        run: &Run,
        forced: &[Input],
        phase: Phase,
    ) -> Eval<Option<(Configuration, HashMap<CompactString, Value>)>> {
        if let Some(folder) = &self.inputs.data_folder {
            self.tree.allow(folder);
        }
        evaluator.workdir.modules = self.modules.clone();
        let Some(module) = self.module_of(evaluator, run)? else { return Ok(None) };
        evaluator.open_scope(module.clone(), String::new(), None, None);
        let own_variables = self.assign_variables(evaluator, run, &module, forced)?;
        let mut state = self.states.get(run.state_key.as_str()).cloned().unwrap_or_default();
        state.forget(&run.options.replace);
        evaluator.test = Some(Testing {
            phase,
            prefix: format!("run.{}.", run.name),
            stand_ins: self.stand_ins(evaluator, run)?,
            state,
            fillers: HashMap::new(),
            overridden: HashMap::new(),
            untyped: Untyped::default(),
            conditions: Vec::new(),
        });
        let mut configuration = evaluator.evaluate_root(&module)?;
        // A module is checked as it is loaded, and an earlier run may have loaded these.
        let used = evaluator.scopes.iter().map(|scope| scope.module.clone()).unique_by(Arc::as_ptr).collect_vec();
        for module in used.iter().filter(|module| self.modules.contains_key(&module.folder)) {
            evaluator.refusals.check_names(module);
        }
        if phase != Phase::Golden {
            evaluator.check_blocks_and_outputs(&configuration);
        }
        configuration.refusals.append(&mut evaluator.refusals.found);
        Ok(Some((configuration, own_variables)))
    }

    /// `None` if it comes from a registry, and is not downloaded.
    fn module_of(&self, evaluator: &mut Evaluator<'_>, run: &Run) -> Eval<Option<Arc<Module>>> {
        let folder = match &run.module {
            None => TreePath::root(),
            Some(source) => {
                let downloaded = evaluator.workdir.enter_download(&self.download_key(run))?;
                match downloaded {
                    _ if super::modules::is_local(source) => TreePath::new(source),
                    Some(folder) => folder,
                    None => return Ok(None),
                }
            }
        };
        self.tree.allow_in_work_tree(&folder, is_configuration);
        match evaluator.workdir.load_module(folder, &mut evaluator.refusals)? {
            Ok(module) => Ok(Some(module)),
            Err(why) => {
                let problem = Diagnostic::error(format!("the module of this run {}", why.problem));
                Err(Stop::Fatal(problem.at(&run.span.first_line()).help(why.help).into()))
            }
        }
    }

    /// What `terraform init` calls a run's module in its list of downloads.
    fn download_key(&self, run: &Run) -> String {
        let path = &self.file.path;
        let file = path.parent().join(crate::terraform::tftest::stem(path).unwrap_or_default());
        format!("test.{}.{}", file.as_str().replace('/', "."), run.name)
    }
}

/// What a run leaves to those after it.
struct RunLeftovers {
    outputs: Value,
    /// A plan changes no state.
    state: Option<State>,
    modules: HashMap<TreePath, Arc<Module>>,
}

impl Evaluation<'_> {
    /// Judges the module's conditions and the run's asserts.
    fn conclude(&mut self, run: &Run, earlier: &HashMap<String, Value>, result: &mut RunResult) -> Eval<RunLeftovers> {
        let halted = self.judge_conditions(run, result);
        let outputs = self.evaluator.outputs_for_later_runs(&self.configuration, &run.span)?;
        if result.errors.is_empty() && result.failures.is_empty() {
            self.judge_asserts(run, earlier, &halted, result)?;
        }
        result.notices.extend(self.configuration.notices.iter().cloned());
        for missing in &self.configuration.missing_modules {
            let notice = Diagnostic::warning(format!("{}, so nothing in it is tested", missing.reason));
            result.notices.push(notice.at(missing.reason.span()).help(missing.reason.help()));
        }
        let state = match run.command {
            RunCommand::Plan => None,
            RunCommand::Apply => Some(self.evaluator.state_after_apply(&self.configuration)?),
        };
        Ok(RunLeftovers { outputs, state, modules: self.evaluator.workdir.modules.clone() })
    }

    fn mask(&self, result: &mut RunResult) {
        let RunResult { errors, failures, doubts, notices, .. } = result;
        let mut diagnostics = [errors, failures, doubts, notices].into_iter().flatten().peekable();
        if diagnostics.peek().is_some() {
            let mask = Mask::new(self.configuration.secrets.iter().chain(&self.evaluator.secrets.texts));
            for diagnostic in diagnostics {
                mask.diagnostic(diagnostic);
            }
        }
    }
}

impl Evaluator<'_> {
    fn error_of(&self, stop: Stop) -> Error {
        let error = match stop {
            Stop::Fatal(error) => error,
            Stop::Unknown(why) | Stop::Invalid(why) => asserts::refused(&why).into(),
        };
        Mask::new(&self.secrets.texts).guard(error)
    }
}
