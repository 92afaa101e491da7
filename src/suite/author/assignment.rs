//! `--set [TARGET:]PATH=VALUE`: one edit to a fixture's YAML.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::document::edit::{self, KeyPath};
use crate::document::{self, Node};
use crate::generate::Input;
use crate::source::Source;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::suggest;
use crate::suite::fixture::FACTS_FILE;

#[derive(Clone, Debug)]
pub struct Assignment {
    /// A file of the fixture, or the name of a document in its spec.
    target: Option<String>,
    path: KeyPath,
    value: String,
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (place, value) =
            text.split_once('=').ok_or("write it as PATH=VALUE, such as spec.topology.dns.type=None")?;
        let targeted = place.split_once(':').filter(|(target, _)| !target.contains('['));
        let (target, path) = targeted.map_or((None, place), |(target, path)| (Some(target.to_owned()), path));
        if target.as_ref().is_some_and(|target| target.contains(['/', '\\'])) {
            return Err("before the `:`, give a group's name or the name of a file in the fixture".to_owned());
        }
        Ok(Self { target, path: path.parse()?, value: value.to_owned() })
    }
}

impl Assignment {
    /// The file of the fixture in `folder` that this edits, and its new text.
    pub fn apply(&self, folder: &Path) -> Result<(PathBuf, Source)> {
        let named_file = self.target.as_ref().filter(|target| is_yaml(target));
        let file = named_file.map_or_else(|| main_file(folder), |name| Ok(folder.join(name)))?;
        let source = Source::read(&file)?;
        let documents = document::documents(&source.whole())?;
        let document = match (&self.target, named_file) {
            (Some(name), None) => named_document(&documents, name, &source)?,
            _ => documents.iter().position(|document| document.str_at("kind") == Some("Cluster")).unwrap_or(0),
        };
        Ok((file, edit::set(&source, document, &self.path, &self.value)?))
    }
}

fn is_yaml(name: &str) -> bool {
    name.ends_with(".yaml") || name.ends_with(".yml")
}

/// The spec, or else the fixture's only YAML file besides its facts.
fn main_file(folder: &Path) -> Result<PathBuf> {
    if let Some(spec) = Input::SPEC_FILES.iter().map(|name| folder.join(name)).find(|path| path.exists()) {
        return Ok(spec);
    }
    let listing = std::fs::read_dir(folder).map_err(|error| Diagnostic::io("read", folder, &error))?;
    let names = listing.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    match &names.filter(|name| is_yaml(name) && name != FACTS_FILE).collect::<Vec<_>>()[..] {
        [only] => Ok(folder.join(only)),
        _ => Err(Diagnostic::error("cannot tell which file `--set` should change")
            .help("name a YAML file of the fixture first: --set values.yaml:replicas=3")
            .into()),
    }
}

fn named_document(documents: &[Node], name: &str, source: &Source) -> Result<usize> {
    let names: Vec<&str> = documents.iter().map(|it| it.str_at("metadata.name").unwrap_or_default()).collect();
    names.iter().position(|known| *known == name).ok_or_else(|| {
        let problem = Diagnostic::error(format!("{} has no document named `{name}`", source.path()));
        problem.help(suggest::choices(name, &names)).into()
    })
}
