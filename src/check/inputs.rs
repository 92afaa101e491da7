//! Sorting a tree's files. Terraform comes first, and its data files are then not read as anything else.

use itertools::Itertools;

use crate::source::Source;
use crate::source::diagnostic::Result;
use crate::terraform::{self, Configuration, Inputs};
use crate::tree::{Tree, TreePath};

/// How the names of manifests, k0sctl files and user-data end, if they have an ending at all.
const ENDINGS: [&str; 10] = ["yaml", "yml", "json", "sh", "bash", "cfg", "txt", "mime", "userdata", "user-data"];

pub struct Contents {
    pub root_modules: Vec<Configuration>,
    /// For the other readers, which tell their own by content.
    pub other_files: Vec<Source>,
}

impl Contents {
    pub fn of(tree: &Tree, variables: &Inputs) -> Result<Self> {
        let root = TreePath::root();
        // The usual case needs no walk, which matters in a large repository.
        if tree.files_in(&root)?.iter().any(terraform::is_configuration) {
            return Ok(Self {
                root_modules: vec![terraform::evaluate_in(tree, &root, variables)?],
                other_files: Vec::new(),
            });
        }
        let files = tree.files()?;
        let folders =
            files.iter().filter(|path| terraform::is_configuration(path)).map(TreePath::parent).unique().collect_vec();
        let is_terraforms = |path: &TreePath| folders.iter().any(|folder| path.is_under(folder));

        let mut evaluated = Vec::new();
        for folder in folders.iter().filter(|folder| !is_terraforms(folder)) {
            evaluated.push((folder, terraform::evaluate_in(tree, folder, variables)?));
        }
        let called = evaluated.iter().flat_map(|(_, module)| module.module_folders.clone()).collect_vec();
        let root_modules =
            evaluated.into_iter().filter(|(folder, _)| !called.contains(folder)).map(|(_, module)| module).collect();

        // A folder on disk may be a whole repository, but a file that was named or generated is always read.
        let is_hand_picked = files.len() == 1 || !tree.held().is_empty();
        let mut other_files = Vec::new();
        for path in files.iter().filter(|path| !is_terraforms(path)) {
            match path.file_name().rsplit_once('.').map(|(_, ending)| ending) {
                Some("yaml" | "yml") => other_files.extend(tree.source(path)?),
                // Any of these may be a program or an archive.
                ending if is_hand_picked || ending.is_none_or(|ending| ENDINGS.contains(&ending)) => {
                    other_files.extend(tree.source(path).ok().flatten());
                }
                _ => {}
            }
        }
        Ok(Self { root_modules, other_files })
    }
}
