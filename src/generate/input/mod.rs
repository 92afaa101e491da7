//! What a generator is given: a fixture's files, laid over those of the fixtures that it extends, and edited.
//!
//! The built-in generator and the facts take their edits as values, which keep their places in `fixture.toml`.
//! Every other reader gets edited text, from `rewrite`.

mod edit;
mod rewrite;
mod spec;
mod tfvars;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use walkdir::WalkDir;

use crate::document::Node;
use crate::facts::Facts;
use crate::source::{Diagnostic, Result, Source};
pub use edit::{EditedDocument, InputEdit};
use rewrite::Rewritten;
pub use spec::Spec;

/// The second is what kOps's own test cases call it.
pub const SPEC_FILES: [&str; 2] = ["cluster.yaml", "in-v1alpha2.yaml"];
pub const FACTS_FILE: &str = "facts.yaml";
pub const SSH_KEY_FILE: &str = "id_rsa.pub";

pub struct GeneratorInput {
    pub name: String,
    pub suite_root: PathBuf,
    pub files: Files,
    pub facts: Facts,
}

#[derive(Default)]
pub struct Files {
    /// The furthest base first, and the fixture's own folder last. A file hides one of its name in an earlier folder.
    folders: Vec<PathBuf>,
    /// In order, each with the index of the folder that it belongs to. It does not reach a file of a later folder.
    edits: Vec<(usize, InputEdit)>,
    /// The generator reads tfvars, so that is where a path with no target leads.
    pub takes_variables: bool,
    listing: OnceLock<Result<BTreeMap<String, usize>>>,
    rewritten: OnceLock<Result<Rewritten>>,
}

impl Files {
    pub fn of(folder: &Path) -> Self {
        Self::default().with_layer(folder, [])
    }

    /// These files under those of `folder`, and then edited.
    pub fn with_layer(mut self, folder: &Path, edits: impl IntoIterator<Item = InputEdit>) -> Self {
        self.edits.extend(edits.into_iter().map(|edit| (self.folders.len(), edit)));
        self.folders.push(folder.to_owned());
        Self { listing: OnceLock::new(), rewritten: OnceLock::new(), ..self }
    }

    /// These files with further edits of the fixture's own.
    pub fn with_edits(mut self, edits: Vec<InputEdit>) -> Self {
        let folder = self.folders.pop().unwrap_or_default();
        self.with_layer(&folder, edits)
    }

    pub fn edits(&self) -> impl Iterator<Item = &InputEdit> {
        self.edits.iter().map(|(_, edit)| edit)
    }

    /// The files as they are after only so many of the edits.
    pub fn after_edits(&self, count: usize) -> Self {
        let edits = self.edits.iter().take(count).cloned().collect();
        Self { folders: self.folders.clone(), edits, takes_variables: self.takes_variables, ..Self::default() }
    }

    /// The fixture's own folder.
    pub fn folder(&self) -> &Path {
        self.folders.last().map_or(Path::new(""), PathBuf::as_path)
    }

    /// Whether [`Files::folder`] holds the input just as it is.
    pub fn is_plain(&self) -> bool {
        self.folders.len() == 1 && self.edits.is_empty()
    }

    /// Every file that is not hidden, by its path from the fixture's folder, with the index of the folder that has it.
    fn listing(&self) -> Result<&BTreeMap<String, usize>> {
        let list = || {
            let mut files = BTreeMap::new();
            for (layer, folder) in self.folders.iter().enumerate() {
                let walk = WalkDir::new(folder).min_depth(1).into_iter();
                for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
                    let entry = entry.map_err(|error| Diagnostic::walk(folder, &error))?;
                    if !entry.file_type().is_dir() || SPEC_FILES.iter().any(|name| entry.file_name() == *name) {
                        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_string_lossy();
                        files.insert(name.replace(std::path::MAIN_SEPARATOR, "/"), layer);
                    }
                }
            }
            files.retain(|name, layer| self.edits.iter().all(|(at, edit)| at < layer || edit.removes() != Some(name)));
            Ok(files)
        };
        self.listing.get_or_init(list).as_ref().map_err(Clone::clone)
    }

    /// Whether an edit removes a file, and not a document.
    fn removes_a_file(&self, edit: &InputEdit) -> bool {
        edit.removes().is_some_and(|name| self.folders.iter().any(|folder| folder.join(name).is_file()))
    }

    /// Every file that is not hidden, by its path from the fixture's folder.
    pub fn names(&self) -> Result<impl Iterator<Item = &str>> {
        Ok(self.listing()?.keys().map(String::as_str))
    }

    /// Where a file is on disk, without its edits.
    pub fn path_of(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.listing()?.get(name).map(|&layer| self.folders[layer].join(name)))
    }

    /// A file without its edits.
    pub fn original(&self, name: &str) -> Result<Option<Source>> {
        self.path_of(name)?.map_or(Ok(None), |path| read_if_there(&path))
    }

    /// Each folder's facts are merged into those before it, key by key.
    pub fn facts(&self) -> Result<Option<Node>> {
        let mut facts: Option<Node> = None;
        for (layer, folder) in self.folders.iter().enumerate() {
            if let Some(source) = read_if_there(&folder.join(FACTS_FILE))? {
                match (&mut facts, Facts::document(&source)?) {
                    (None, own) => facts = Some(own),
                    (Some(facts), own) if !own.is_null() => facts.merge(own),
                    _ => {}
                }
            }
            for (_, edit) in self.edits.iter().filter(|(at, edit)| *at == layer && edit.is_for_file(FACTS_FILE)) {
                match edit.removes() {
                    Some(_) => facts = None,
                    None => edit.apply(facts.get_or_insert_with(|| Node::null(&edit.place)))?,
                }
            }
        }
        Ok(facts)
    }

    /// Fills a folder with the input, edits and all. Scripts stay executable, and links become copies.
    pub fn copy_into(&self, target: &Path) -> Result<()> {
        for folder in &self.folders {
            for entry in WalkDir::new(folder).follow_links(true) {
                let entry = entry.map_err(|error| Diagnostic::walk(folder, &error))?;
                let copy = target.join(entry.path().strip_prefix(folder).unwrap_or(Path::new("")));
                let copied = match entry.file_type() {
                    kind if kind.is_dir() => fs::create_dir_all(&copy),
                    kind if kind.is_file() => remove_file(&copy).and_then(|()| fs::copy(entry.path(), &copy).map(drop)),
                    _ => Err(std::io::Error::other("it is not an ordinary file")),
                };
                copied.map_err(|error| Diagnostic::io("copy", entry.path(), &error))?;
            }
        }
        if self.is_plain() { Ok(()) } else { self.save_edits(target) }
    }

    /// Makes the edits in a folder that holds the files without them.
    pub fn save_edits(&self, target: &Path) -> Result<()> {
        let (edited, listing) = (self.edited()?, self.listing()?);
        let removed = self.edits().filter_map(InputEdit::removes).filter(|name| !listing.contains_key(*name));
        for path in removed.map(|name| target.join(name)) {
            remove_file(&path).map_err(|error| Diagnostic::io("remove", &path, &error))?;
        }
        for (name, source) in edited {
            let path = target.join(name);
            let written = remove_file(&path).and_then(|()| fs::write(&path, source.text()));
            written.map_err(|error| Diagnostic::io("write", &path, &error))?;
        }
        Ok(())
    }
}

/// Makes way for a new file, even if the old one is read-only.
fn remove_file(path: &Path) -> std::io::Result<()> {
    if path.is_file() { fs::remove_file(path) } else { Ok(()) }
}

/// A broken link counts as being there, so that it is reported rather than passed over.
pub fn read_if_there(path: &Path) -> Result<Option<Source>> {
    // Opening a pipe would wait for ever, and hold back every other fixture's result.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(Diagnostic::error(format!("{} is not an ordinary file", path.display())).into());
    }
    path.symlink_metadata().is_ok().then(|| Source::read(path)).transpose()
}
