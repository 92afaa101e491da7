//! Answering a `terraform_remote_state` from the source of the root module that writes that state.
//!
//! The other root is evaluated in scopes of its own, under a prefix such as `network:`. Its resources so stand beside
//! this root's, and a reference leads from one to the other.

use std::mem::{replace, take};
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::workdir::Workdir;
use super::{CellId, Evaluator};
use crate::source::{Diagnostic, Span};
use crate::terraform::backend::{OtherRoot, StateLocation};
use crate::terraform::collection::{Entry, Object, ObjectKind};
use crate::terraform::module::{Class, Module};
use crate::terraform::stop::Eval;
use crate::terraform::{Kind, Reference, RefusalKind, Value};
use crate::tree::TreePath;
use crate::wording;

const DEFAULT_WORKSPACE: &str = "default";

#[derive(Default)]
pub(super) struct JoinedRoots<'t> {
    candidates: &'t [OtherRoot],
    /// The roots that wait for the one that is being evaluated, outermost first.
    waiting: Vec<&'t TreePath>,
    /// The workspace of the one that is being evaluated, if that is another's.
    pub workspace: Option<String>,
    done: Vec<JoinedRoot<'t>>,
    /// Each `outputs` that has been given out, with the root that it is of.
    answers: Vec<(Arc<Object>, &'t TreePath)>,
}

struct JoinedRoot<'t> {
    folder: &'t TreePath,
    workspace: String,
    instances: Range<usize>,
    outputs: Vec<Entry>,
}

impl<'t> JoinedRoots<'t> {
    pub fn among(candidates: &'t [OtherRoot]) -> Self {
        Self { candidates, ..Self::default() }
    }

    /// Whether no other root has been evaluated.
    pub fn is_empty(&self) -> bool {
        self.done.is_empty()
    }

    /// The numbers of the instances that are other roots'.
    pub fn instances(&self) -> Vec<Range<usize>> {
        self.done.iter().map(|root| root.instances.clone()).collect()
    }

    /// An address as its own root has it.
    pub fn without_prefix<'a>(&self, address: &'a str) -> &'a str {
        let folders = self.candidates.iter().filter_map(|root| address.strip_prefix(root.folder.as_str()));
        let rests = folders.filter(|rest| rest.starts_with([':', '@']));
        rests.filter_map(|rest| rest.split_once(':')).map(|(_, own)| own).next().unwrap_or(address)
    }

    /// What to say of a key that `object` lacks, if it holds another root's outputs.
    pub fn missing_output(&self, object: &Object, name: &str) -> Option<String> {
        let (_, folder) = self.answers.iter().find(|(outputs, _)| std::ptr::eq(&**outputs, object))?;
        let names = object.entries().iter().map(|entry| format!("`{}`", entry.name));
        let closest = names.sorted_by_key(|other| strsim::osa_distance(other, name)).collect_vec();
        let others = if closest.is_empty() { "none".to_owned() } else { wording::list(&closest, 5) };
        Some(format!("the root module in {folder} has no output `{name}`; it has {others}"))
    }
}

impl<'t> Evaluator<'t> {
    /// The attributes of the data source `whole`, if exactly one other root module writes the state that it reads.
    pub(super) fn outputs_of_other_root(&mut self, whole: &Reference, arguments: &Value) -> Eval<Option<Value>> {
        let (kind, span) = (whole.address.kind(), arguments.span());
        let Some(location) = StateLocation::read_by(kind, arguments, self.workdir.folder) else { return Ok(None) };
        let writers = self.joined.candidates.iter().filter(|root| root.location == location);
        let Ok(root) = writers.exactly_one() else { return Ok(None) };
        let named = if kind == "tfe_outputs" { None } else { arguments.get("workspace") };
        let workspace = match named.map(Value::as_str) {
            None => DEFAULT_WORKSPACE,
            Some(Some(name)) => name,
            Some(None) => return Ok(None),
        };
        // A root that reads its own state sees what an earlier apply has left.
        if root.folder == *self.workdir.folder {
            return Ok(None);
        }
        if let Some(start) = self.joined.waiting.iter().position(|folder| **folder == root.folder) {
            self.refuse_cycle(start, span);
            return Ok(None);
        }
        let mut entries = arguments.get("defaults").map_or(&[][..], Value::entries).to_vec();
        entries.extend(self.outputs_in(root, workspace)?);
        let outputs = Arc::new(Object::new(ObjectKind::Object, entries));
        self.joined.answers.push((outputs.clone(), &root.folder));
        let outputs = Value::new(Kind::Object(outputs), span);
        let attributes =
            ["outputs", "values", "nonsensitive_values"].map(|name| Entry::new(name, span, outputs.clone()));
        Ok(Some(Value::object(ObjectKind::Object, attributes.into(), span)))
    }

    fn refuse_cycle(&mut self, start: usize, span: &Span) {
        let mut ring = self.joined.waiting[start..].iter().copied().chain([self.workdir.folder]).collect_vec();
        // Each root in it is to tell of the same cycle.
        let first = ring.iter().position_min().unwrap_or(0);
        ring.rotate_left(first);
        let ring = ring.iter().chain(ring.first()).join(" -> ");
        let problem = Diagnostic::warning(format!("root modules read each other's state in a cycle: {ring}"));
        let help = "none of them can be applied first; move what they share into a root module of its own";
        self.refusals.add(RefusalKind::Expression, span, problem.at(&span.first_line()).help(help));
    }

    fn outputs_in(&mut self, root: &'t OtherRoot, workspace: &str) -> Eval<Vec<Entry>> {
        let is_wanted = |done: &&JoinedRoot<'_>| *done.folder == root.folder && done.workspace == workspace;
        if let Some(done) = self.joined.done.iter().find(is_wanted) {
            return Ok(done.outputs.clone());
        }
        // All that depends on where Terraform is run is put aside, and put back afterwards.
        self.joined.waiting.push(self.workdir.folder);
        let mut workdir = Workdir::new(self.workdir.tree, &root.folder, &root.inputs);
        workdir.downloads = take(&mut self.workdir.downloads);
        let own_workdir = replace(&mut self.workdir, workdir);
        let answers = replace(&mut self.answers, &root.inputs.answers);
        let own_workspace = self.joined.workspace.replace(workspace.to_owned());
        let assigned = take(&mut self.assigned);
        let (notices, was_muted) = (take(&mut self.notices), replace(&mut self.refusals.is_muted, false));

        let joined = self.evaluate_other_root(root, workspace);

        (self.notices, self.refusals.is_muted) = (notices, was_muted);
        self.assigned = assigned;
        self.joined.workspace = own_workspace;
        self.answers = answers;
        self.workdir = Workdir { downloads: take(&mut self.workdir.downloads), ..own_workdir };
        self.joined.waiting.pop();

        let joined = joined?;
        let outputs = joined.outputs.clone();
        self.joined.done.push(joined);
        Ok(outputs)
    }

    fn evaluate_other_root(&mut self, root: &'t OtherRoot, workspace: &str) -> Eval<JoinedRoot<'t>> {
        let prefix = match workspace {
            DEFAULT_WORKSPACE => format!("{}:", root.folder),
            _ => format!("{}@{workspace}:", root.folder),
        };
        let files = self.workdir.files_of_module(&root.folder)?;
        let module = Arc::new(Module::load(self.workdir.tree, &TreePath::root(), &files)?.unwrap_or_default());
        let (scope, first_instance) = (self.scopes.len(), self.instances.len());
        self.open_scope(module.clone(), prefix, None, None);
        self.assign_variables(&module, &files, &root.inputs)?;
        self.force_scopes_from(scope)?;
        self.read_remote_states(first_instance..self.instances.len())?;
        // Its paths start from its own folder, so nothing of it may be left for later.
        for instance in first_instance..self.instances.len() {
            for index in 0..self.instances[instance].cells.len() {
                self.force(CellId::Attribute { instance, index })?;
            }
        }
        let mut outputs = Vec::new();
        for (index, output) in module.of_class(Class::Output) {
            let value = self.force(CellId::Declaration { scope, index })?;
            // A state keeps no output that is null.
            if !value.is_null() {
                outputs.push(Entry::new(output.name.clone(), &output.span, value));
            }
        }
        let instances = first_instance..self.instances.len();
        Ok(JoinedRoot { folder: &root.folder, workspace: workspace.to_owned(), instances, outputs })
    }
}
