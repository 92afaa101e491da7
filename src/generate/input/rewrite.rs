//! Edits made in the text of a fixture's files, for readers that parse it themselves.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::edit::notation_of;
use super::spec::find_document;
use super::{EditedDocument, FACTS_FILE, Files, InputEdit, tfvars};
use crate::document::edit::text;
use crate::document::{self, Notation};
use crate::source::{Base, Diagnostic, Result, Source, Span};
use crate::{suggest, terraform};

/// Where variables go in a fixture that has no file of them.
const DEFAULT_VARIABLES: &str = "terraform.tfvars";

#[derive(Default)]
pub struct Rewritten {
    files: BTreeMap<String, Source>,
    /// Each edit, with its file's text before and after it.
    history: Vec<(InputEdit, Source, Source)>,
}

impl Files {
    /// The files that the edits change or add.
    pub fn edited(&self) -> Result<&BTreeMap<String, Source>> {
        Ok(&self.rewritten()?.files)
    }

    /// The tfvars files with their edits, by name.
    pub fn variable_files(&self) -> Result<Vec<terraform::Input>> {
        let done = self.rewritten()?;
        let names: BTreeSet<&str> = self.names()?.chain(done.files.keys().map(String::as_str)).collect();
        let read = |name| {
            let original = self.current(name, &Rewritten::default())?;
            let Some(file) = done.files.get(name).cloned() else { return Ok(terraform::Input::File(original)) };
            let own = done.history.iter().filter(|(_, _, after)| after.path() == file.path());
            let edits = own.map(|(edit, ..)| (tfvars::variable(edit).to_owned(), edit.place.clone())).collect();
            Ok(terraform::Input::Edited { file, original, edits })
        };
        names.into_iter().filter(|name| is_variables(name) && !name.contains('/')).map(read).collect()
    }

    fn rewritten(&self) -> Result<&Rewritten> {
        self.rewritten.get_or_init(|| self.rewrite()).as_ref().map_err(Clone::clone)
    }

    /// Moves a problem's places out of edited text, which the user never sees, to the edit or the original line.
    pub fn trace_back(&self, problem: &mut Diagnostic) {
        if let Some(Ok(rewritten)) = self.rewritten.get() {
            rewritten.trace_back(problem);
        }
    }

    fn rewrite(&self) -> Result<Rewritten> {
        let mut done = Rewritten::default();
        let is_merged = self.folders.len() > 1 && self.edits().any(|edit| edit.is_for_file(FACTS_FILE))
            || self.folders.iter().filter(|folder| folder.join(FACTS_FILE).exists()).count() > 1;
        if is_merged && let Some(facts) = self.facts()? {
            done.files.insert(FACTS_FILE.to_owned(), self.new_file(FACTS_FILE, facts.inline(Notation::Yaml) + "\n"));
        }
        for (layer, edit) in &self.edits {
            if self.removes_a_file(edit) || (is_merged && edit.is_for_file(FACTS_FILE)) {
                continue;
            }
            let name = self.file_for(edit, &done)?;
            if self.listing()?.get(&name).is_some_and(|own| own > layer) {
                continue;
            }
            let before = self.current(&name, &done)?;
            let after = self.apply(edit, &before).map_err(|mut error| {
                for problem in &mut error.0 {
                    done.trace_back(problem);
                }
                error
            })?;
            done.history.push((edit.clone(), before, after.clone()));
            done.files.insert(name, after);
        }
        Ok(done)
    }

    fn new_file(&self, name: &str, text: String) -> Source {
        Source::new(Base::WorkingDirectory, self.folder().join(name).display().to_string(), text)
    }

    /// A file with the edits so far. One that is not there is empty.
    fn current(&self, name: &str, done: &Rewritten) -> Result<Source> {
        match done.files.get(name) {
            Some(source) => Ok(source.clone()),
            None => Ok(self.original(name)?.unwrap_or_else(|| self.new_file(name, String::new()))),
        }
    }

    fn file_for(&self, edit: &InputEdit, done: &Rewritten) -> Result<String> {
        let names: BTreeSet<&str> = self.listing()?.keys().chain(done.files.keys()).map(String::as_str).collect();
        let data = names.into_iter().filter(|name| notation_of(name).is_some()).collect_vec();
        match &edit.target {
            EditedDocument::File(name) => {
                let may_be_new = name == FACTS_FILE || (is_variables(name) && !name.contains('/'));
                if !data.contains(&name.as_str()) && (!may_be_new || edit.value.is_none()) {
                    let help = if data.is_empty() { "add it".to_owned() } else { suggest::choices(name, &data) };
                    let problem = Diagnostic::error(format!("the fixture has no file `{name}`"));
                    return Err(problem.at(&edit.place).help(help).into());
                }
                return Ok(name.clone());
            }
            EditedDocument::Document(_) => {
                for name in data.iter().filter(|name| notation_of(name) == Some(Notation::Yaml)) {
                    // A file that does not parse, such as a template, holds no document that can be named.
                    let documents = document::documents(&self.current(name, done)?.whole()).unwrap_or_default();
                    if find_document(edit, documents.iter().enumerate()).is_ok() {
                        return Ok((*name).to_owned());
                    }
                }
            }
            EditedDocument::Main => {}
        }
        if let Some(main) = self.spec_parts()?.into_iter().next() {
            return Ok(main.name);
        }
        let at_top = data.into_iter().filter(|name| !name.contains('/') && *name != FACTS_FILE).collect_vec();
        let variables = at_top.iter().copied().filter(|name| is_variables(name)).collect_vec();
        if self.takes_variables || (!variables.is_empty() && variables.len() == at_top.len()) {
            // The last file that sets a variable wins, so that is the one to change.
            for name in variables.iter().rev() {
                if tfvars::sets(&self.current(name, done)?, edit)? {
                    return Ok((*name).to_owned());
                }
            }
            return Ok(variables.last().copied().unwrap_or(DEFAULT_VARIABLES).to_owned());
        }
        let yaml = at_top.iter().filter(|name| notation_of(name) == Some(Notation::Yaml)).exactly_one().ok();
        yaml.or(at_top.iter().exactly_one().ok()).map(|name| (*name).to_owned()).ok_or_else(|| {
            let problem = Diagnostic::error(format!("cannot tell which file `{edit}` is in")).at(&edit.place);
            problem
                .help("put the name of a YAML, JSON or tfvars file of the fixture first: values.yaml:replicas")
                .into()
        })
    }

    fn apply(&self, edit: &InputEdit, source: &Source) -> Result<Source> {
        let with_text = |text: String| Source::new(source.base(), source.path(), text);
        match notation_of(source.path()) {
            Some(Notation::Hcl) => return Ok(with_text(tfvars::apply(edit, source)?)),
            Some(Notation::Json) => {
                let mut document = document::single_document(&source.whole())?;
                edit.apply(&mut document)?;
                return Ok(with_text(document.inline(Notation::Json) + "\n"));
            }
            _ => {}
        }
        let documents = document::documents(&source.whole())?;
        let (source, index) = match find_document(edit, documents.iter().enumerate()) {
            Ok(index) => (source.clone(), index),
            Err(_) if documents.is_empty() && !matches!(edit.target, EditedDocument::Document(_)) => {
                (source.clone(), 0)
            }
            Err(missing) => {
                let has_cluster = documents.iter().any(|node| node.str_at("kind") == Some("Cluster"));
                if !has_cluster {
                    return Err(missing);
                }
                let group = self.new_group(edit).ok_or(missing)?;
                let line_end = if source.text().ends_with('\n') { "" } else { "\n" };
                (with_text(format!("{}{line_end}---\n{group}", source.text())), documents.len())
            }
        };
        let edited = match &edit.value {
            Some(value) => text::set(&source, index, &edit.path, &value.yaml),
            None => text::unset(&source, index, &edit.path),
        };
        edited.map_err(|error| edit.locate(error))
    }
}

fn is_variables(name: &str) -> bool {
    name.trim_end_matches(".json").ends_with(".tfvars")
}

impl Rewritten {
    fn trace_back(&self, problem: &mut Diagnostic) {
        for label in &mut problem.labels {
            for (edit, before, after) in self.history.iter().rev() {
                if label.span.source() == after {
                    label.span = place_before(&label.span, before).unwrap_or_else(|| edit.place.clone());
                }
            }
        }
    }
}

/// The same place in the text before an edit, unless it is on a line that the edit wrote.
fn place_before(span: &Span, before: &Source) -> Option<Span> {
    let (old, new) = (before.text(), span.source().text());
    let shared = |old: &mut dyn Iterator<Item = &str>, new: &mut dyn Iterator<Item = &str>| -> usize {
        old.zip(new).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    };
    let head = shared(&mut old.split_inclusive('\n'), &mut new.split_inclusive('\n'));
    let tail = shared(&mut old[head..].split_inclusive('\n').rev(), &mut new[head..].split_inclusive('\n').rev());
    let range = span.first_line().range();
    let start = match range.start {
        start if start < head => start,
        start if start >= new.len() - tail && tail > 0 => start + old.len() - new.len(),
        _ => return None,
    };
    Some(before.span(start..start + range.len()))
}
