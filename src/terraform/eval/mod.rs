//! The evaluator. Each variable, local, output and resource attribute is worked out once, when it
//! is first needed, so only a value that needs itself is a cycle.

mod access;
mod answers;
mod budget;
mod calls;
mod computed;
mod conditions;
mod downloads;
mod expand;
mod expr;
mod files;
mod loops;
mod modules;
mod open;
mod operators;
mod other_roots;
mod planning;
mod policy;
mod providers;
mod provisioners;
mod refusals;
mod rendered;
mod resources;
mod reuse;
mod rules;
mod secrets;
mod sources;
mod steering;
mod template;
mod testing;
mod uploads;
mod variables;
mod workdir;

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use itertools::Itertools;

use super::dependencies::{ApplyOrder, BlockId, Graph};
use super::functions::Patterns;
use super::module::{Class, Module};
use super::stop::{Eval, MAX_DEPTH, Stop};
use super::syntax::Expr;
use super::{Answers, Configuration, Inputs, MissingModule, Move, Output, Precision, Provider, Unknown, Value};
use crate::secrets::Mask;
use crate::source::{Diagnostic, Result, Span};
use crate::tree::{Tree, TreePath};
use budget::Budget;
use modules::Caller;
pub(super) use modules::is_local;
use refusals::Refusals;
pub use rendered::is_computed_here;
use resources::Instance;
use secrets::Secrets;
pub use sources::self_contained;
pub use testing::FileRunner;
pub use variables::automatic_files;
use workdir::Workdir;

/// How deep evaluation goes on the caller's stack before it moves to one of its own.
const SHALLOW_DEPTH: usize = 64;
/// Room for [`MAX_DEPTH`] levels in a debug build. Only what is used is ever touched.
const DEEP_STACK_BYTES: usize = 256 << 20;
/// How many steps starting a thread costs.
const THREAD_STEPS: usize = 500;

/// Evaluates the root module in `folder`, and every module that it calls, for the checker.
pub fn evaluate_in(tree: &Tree, folder: &TreePath, inputs: &Inputs) -> Result<Configuration> {
    Evaluator::new(tree, folder, inputs).finish(Evaluator::run_for_checker)
}

/// Evaluates the module at the tree's root for a golden: nothing is assumed, and nothing is dropped.
pub fn evaluate_exactly(tree: &Tree, inputs: &Inputs) -> Result<Configuration> {
    Evaluator::new(tree, &TreePath::root(), inputs).finish(Evaluator::run_exactly)
}

/// [`evaluate_exactly`], and then [`evaluate_in`] if `accept` does not object. The files are parsed once.
pub fn evaluate_both_ways<T>(
    tree: &Tree,
    inputs: &Inputs,
    accept: impl FnOnce(Configuration) -> Result<T>,
) -> Result<(T, Configuration)> {
    let root = TreePath::root();
    let mut exact = Evaluator::new(tree, &root, inputs);
    let accepted = accept(exact.finish(Evaluator::run_exactly)?)?;
    let mut assuming = Evaluator::new(tree, &root, inputs);
    assuming.workdir.parsed = std::mem::take(&mut exact.workdir.parsed);
    drop(exact);
    Ok((accepted, assuming.finish(Evaluator::run)?))
}

struct Evaluator<'t> {
    workdir: Workdir<'t>,
    precision: Precision,
    answers: &'t Answers,
    found: answers::FoundInStates,
    joined: other_roots::JoinedRoots<'t>,
    scopes: Vec<Scope>,
    instances: Vec<Instance>,
    missing_modules: Vec<MissingModule>,
    /// One for each missing module.
    missing_callers: Vec<Caller>,
    notices: Vec<Diagnostic>,
    refusals: Refusals,
    secrets: Secrets,
    unset_variables: Vec<Unknown>,
    /// The root module's variables that were given a value.
    assigned: HashMap<CompactString, Value>,
    templates: HashMap<TreePath, Arc<Expr>>,
    files_read: Vec<TreePath>,
    providers: HashMap<BlockId, Arc<Provider>>,
    patterns: Patterns,
    /// Set while a run of a test file is evaluated.
    test: Option<testing::Testing>,
    /// The paths of files that a resource or a data source writes.
    written_files: HashSet<String>,
    /// The digest of each file or folder that a provider or a provisioner reads.
    uploads: uploads::Uploads,
    results: reuse::Results,
    /// Each `count`, `for_each` and `enabled` that is open, by its scope and the address of its block there.
    open_amounts: HashMap<(usize, String), Value>,
    /// How many operations of the current cell were left open, and so may still fail.
    open_steps: usize,
    /// How many loops over an open collection the current expression is in.
    open_loops: usize,
    /// The cells being worked out, outermost first.
    running: Vec<CellId>,
    budget: Budget,
}

/// One instance of a module.
struct Scope {
    module: Arc<Module>,
    /// Empty for the root; otherwise such as `module.pool["a"].`.
    prefix: String,
    caller: Option<Caller>,
    may_exist: Option<Unknown>,
    /// One for each of the module's declarations.
    cells: Vec<Cell>,
}

/// A declaration's or an attribute's value, which is worked out at most once.
#[derive(Clone)]
enum Cell {
    Waiting,
    Running,
    Done(Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CellId {
    Declaration {
        scope: usize,
        index: usize,
    },
    /// The index after an instance's last attribute is for those that its provider renders.
    Attribute {
        instance: usize,
        index: usize,
    },
}

/// The names that an expression can use.
#[derive(Clone, Copy)]
enum Env<'a> {
    Module(usize),
    /// The entries of this value, and nothing else.
    Only(&'a Value),
    Bound(&'a str, &'a Value, &'a Env<'a>),
}

impl Env<'_> {
    /// Whether the name means something other than it does in the module.
    fn binds(&self, name: &str) -> bool {
        match self {
            Self::Module(_) => false,
            Self::Only(_) => true,
            Self::Bound(bound, _, outer) => *bound == name || outer.binds(name),
        }
    }

    fn scope(&self) -> Option<usize> {
        match self {
            Self::Module(scope) => Some(*scope),
            Self::Only(_) => None,
            Self::Bound(_, _, outer) => outer.scope(),
        }
    }
}

impl<'t> Evaluator<'t> {
    fn new(tree: &'t Tree, folder: &'t TreePath, inputs: &'t Inputs) -> Self {
        Self {
            workdir: Workdir::new(tree, folder, inputs),
            precision: Precision::Assuming,
            answers: &inputs.answers,
            found: answers::FoundInStates::new(),
            joined: other_roots::JoinedRoots::among(&inputs.answers.roots),
            scopes: Vec::new(),
            instances: Vec::new(),
            missing_modules: Vec::new(),
            missing_callers: Vec::new(),
            notices: Vec::new(),
            refusals: Refusals::default(),
            secrets: Secrets::default(),
            unset_variables: Vec::new(),
            assigned: HashMap::new(),
            templates: HashMap::new(),
            files_read: Vec::new(),
            providers: HashMap::new(),
            patterns: Patterns::default(),
            test: None,
            written_files: HashSet::new(),
            uploads: Default::default(),
            results: HashMap::new(),
            open_amounts: HashMap::new(),
            open_steps: 0,
            open_loops: 0,
            running: Vec::new(),
            budget: Budget::new(),
        }
    }

    fn finish<T>(&mut self, run: impl FnOnce(&mut Self) -> Eval<T>) -> Result<T> {
        run(self).map_err(|stop| Mask::new(&self.secrets.texts).guard(stop.into_error()))
    }

    fn run_for_checker(&mut self) -> Eval<Configuration> {
        let mut configuration = self.run()?;
        self.check_blocks_and_outputs(&configuration);
        configuration.refusals.append(&mut self.refusals.found);
        Ok(configuration)
    }

    fn run_exactly(&mut self) -> Eval<Configuration> {
        self.precision = Precision::Exact;
        let configuration = self.run()?;
        self.with_steering(configuration)
    }

    /// Adds to an exact evaluation all that only a golden needs.
    fn with_steering(&mut self, mut configuration: Configuration) -> Eval<Configuration> {
        configuration.steering = self.steering()?;
        configuration.apply_order = Some(ApplyOrder::of(&configuration));
        self.check_plan(&configuration);
        configuration.refusals.append(&mut self.refusals.found);
        configuration.secrets.extend(std::mem::take(&mut self.secrets.texts));
        configuration.secret_origins = std::mem::take(&mut self.secrets.origins);
        Ok(configuration)
    }

    fn run(&mut self) -> Eval<Configuration> {
        let inputs = self.workdir.inputs;
        self.workdir.allow_data_folder();
        let files = self.workdir.files_of_module(self.workdir.folder)?;
        let root = self.workdir.parse_module(&TreePath::root(), &files, &mut self.refusals)?.unwrap_or_default();
        self.open_scope(root.clone(), String::new(), None, None);
        self.assign_variables(&root, &files, inputs)?;
        self.evaluate_root(&root)
    }

    /// The root module's scope is open, and its variables are assigned.
    fn evaluate_root(&mut self, root: &Module) -> Eval<Configuration> {
        self.force_scopes_from(0)?;
        self.read_remote_states(0..self.instances.len())?;
        self.evaluate_missing_arguments()?;
        let resources = (0..self.instances.len()).map(|instance| self.resource(instance)).collect::<Eval<_>>()?;
        self.check_conditions()?;
        self.check_facts();
        Ok(Configuration {
            folder: self.workdir.folder.clone(),
            resources,
            joined: self.joined.instances(),
            providers: self.root_providers(root)?,
            outputs: self.root_outputs(root)?,
            moves: self.moves(),
            dependencies: self.dependencies(),
            module_folders: self.workdir.modules.keys().map(|path| self.workdir.in_tree(path)).sorted().collect(),
            downloads: std::mem::take(&mut self.workdir.downloads),
            files_read: std::mem::take(&mut self.files_read),
            missing_modules: std::mem::take(&mut self.missing_modules),
            notices: std::mem::take(&mut self.notices),
            recorded_hosts: Vec::new(),
            refusals: std::mem::take(&mut self.refusals.found),
            secrets: std::mem::take(&mut self.secrets.texts).into_iter().collect(),
            unset_variables: std::mem::take(&mut self.unset_variables),
            ..Configuration::default()
        })
    }

    fn force_scopes_from(&mut self, mut scope: usize) -> Eval<()> {
        // Calls add scopes as they are expanded.
        while let Some(module) = self.scopes.get(scope).map(|scope| scope.module.clone()) {
            for index in 0..module.declarations.len() {
                self.force(CellId::Declaration { scope, index })?;
            }
            scope += 1;
        }
        Ok(())
    }

    fn root_providers(&mut self, root: &Module) -> Eval<Vec<Arc<Provider>>> {
        let providers = (0..root.providers.len()).map(|index| self.provider(BlockId { scope: 0, index }));
        let mut providers = providers.collect::<Eval<Vec<_>>>()?;
        providers.sort_by_cached_key(|it| (it.name.clone(), it.body.get("alias").map(Value::to_string)));
        Ok(providers)
    }

    fn root_outputs(&mut self, root: &Module) -> Eval<Vec<Output>> {
        let outputs = root.of_class(Class::Output).map(|(index, output)| {
            let value = self.force(CellId::Declaration { scope: 0, index })?;
            self.budget.add_to_result(&value, &output.span)?;
            Ok(Output { name: output.name.clone(), value, is_sensitive: output.is_sensitive() })
        });
        outputs.collect()
    }

    fn moves(&self) -> Vec<Move> {
        let moves = self.scopes.iter().flat_map(|Scope { module, prefix, .. }| {
            module
                .moves
                .iter()
                .map(move |it| Move { from: format!("{prefix}{}", it.from), to: format!("{prefix}{}", it.to) })
        });
        moves.collect()
    }

    fn dependencies(&self) -> Graph {
        let call = |caller: &Caller| BlockId { scope: caller.scope, index: caller.declaration };
        let scopes = self.scopes.iter().map(|scope| (scope.module.clone(), scope.caller.as_ref().map(call))).collect();
        let blocks = self.instances.iter().map(|it| BlockId { scope: it.scope, index: it.declaration }).collect_vec();
        let providers =
            blocks.iter().enumerate().filter_map(|(at, block)| Some((*block, self.provider_block(at)?))).collect();
        Graph::new(scopes, blocks, providers)
    }

    fn open_scope(&mut self, module: Arc<Module>, prefix: String, caller: Option<Caller>, may_exist: Option<Unknown>) {
        self.workdir.allow_local_modules(&module);
        let cells = vec![Cell::Waiting; module.declarations.len()];
        self.scopes.push(Scope { module, prefix, caller, may_exist, cells });
    }

    /// A cell's value, worked out now if this is its first use.
    fn force(&mut self, id: CellId) -> Eval<Value> {
        match self.cell(id) {
            Cell::Done(value) => return Ok(value.clone()),
            Cell::Running => return Err(self.cycle(id)),
            waiting => *waiting = Cell::Running,
        }
        self.running.push(id);
        let may_not_exist = match id {
            CellId::Declaration { scope, .. } => self.scopes[scope].may_exist.is_some(),
            CellId::Attribute { instance, .. } => self.instances[instance].may_exist.is_some(),
        };
        let was_muted = std::mem::replace(&mut self.refusals.is_muted, may_not_exist);
        let outer = (std::mem::take(&mut self.open_steps), std::mem::take(&mut self.open_loops));
        let result = match id {
            CellId::Declaration { scope, index } => self.declaration(scope, index),
            CellId::Attribute { instance, index } => self.attribute(instance, index),
        };
        self.running.pop();
        (self.open_steps, self.open_loops) = outer;
        let value = match result {
            Ok(value) => value,
            Err(stop) => self.refusals.or_unknown(Err(stop), &self.describe(id).1)?,
        };
        self.refusals.is_muted = was_muted;
        *self.cell(id) = Cell::Done(value.clone());
        Ok(value)
    }

    fn cell(&mut self, id: CellId) -> &mut Cell {
        match id {
            CellId::Declaration { scope, index } => &mut self.scopes[scope].cells[index],
            CellId::Attribute { instance, index } => &mut self.instances[instance].cells[index],
        }
    }

    fn declaration(&mut self, scope: usize, index: usize) -> Eval<Value> {
        let module = self.scopes[scope].module.clone();
        let declaration = &module.declarations[index];
        self.budget.spend(1, &declaration.span)?;
        match declaration.class {
            Class::Variable => self.variable(scope, declaration),
            Class::Resource(mode) => self.expand_resource(scope, index, mode),
            Class::Call => self.expand_call(scope, index),
            // An output's `sensitive` only repeats the marks of what it is built from, which are finer.
            Class::Local | Class::Output => {
                let missing = || Stop::invalid("it has no `value`", &declaration.span);
                let value = self.eval(declaration.body.get("value").ok_or_else(missing)?, &Env::Module(scope))?;
                if !declaration.is_sensitive() || value.is_sensitive() {
                    return Ok(value);
                }
                Ok(match (value.is_known(), self.precision) {
                    (true, _) => self.secrets.mark(&value),
                    (false, Precision::Exact) => value.marked_in_parts(),
                    (false, Precision::Assuming) => value,
                })
            }
        }
    }

    fn describe(&self, id: CellId) -> (String, Span) {
        match id {
            CellId::Declaration { scope, index } => {
                let Scope { module, prefix, .. } = &self.scopes[scope];
                let declaration = &module.declarations[index];
                (format!("{prefix}{}", declaration.key()), declaration.span.clone())
            }
            CellId::Attribute { instance, index } => {
                let Instance { address, scope, declaration, .. } = &self.instances[instance];
                let declaration = &self.scopes[*scope].module.declarations[*declaration];
                match declaration.body.attributes().get(index) {
                    Some(attribute) => (format!("{address}.{}", attribute.name), attribute.span.clone()),
                    None => (address.to_string(), declaration.span.clone()),
                }
            }
        }
    }

    fn cycle(&self, again: CellId) -> Stop {
        const MAX_SHOWN: usize = 8;
        let ring = || self.running.iter().skip_while(|id| **id != again);
        let shown: Vec<_> = ring().take(MAX_SHOWN).map(|id| self.describe(*id)).collect();
        let more = (ring().count() > MAX_SHOWN).then_some("…");
        let first = self.describe(again).0;
        let names = shown.iter().map(|(name, _)| name.as_str()).chain(more).chain([first.as_str()]);
        let problem = Diagnostic::error(format!("values depend on each other in a cycle: {}", names.format(" -> ")));
        let problem = shown.iter().fold(problem, |problem, (_, span)| problem.at(&span.first_line()));
        Stop::Fatal(problem.help("give one of them a value that does not need the others").into())
    }

    /// Runs `work` one level down. A long chain of references is legal, and would overflow a small stack.
    fn deeper<T: Send>(&mut self, span: &Span, work: impl FnOnce(&mut Self) -> Eval<T> + Send) -> Eval<T> {
        let too_deep = || Stop::over_limit(&format!("nests expressions deeper than the limit of {MAX_DEPTH}"), span);
        self.budget.spend(if self.budget.depth + 1 == SHALLOW_DEPTH { THREAD_STEPS } else { 1 }, span)?;
        self.budget.depth += 1;
        let result = match self.budget.depth {
            SHALLOW_DEPTH => std::thread::scope(|threads| {
                let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES);
                let thread = thread.spawn_scoped(threads, || work(self)).map_err(|_| too_deep())?;
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }),
            MAX_DEPTH => Err(too_deep()),
            _ => work(self),
        };
        self.budget.depth -= 1;
        result
    }
}
