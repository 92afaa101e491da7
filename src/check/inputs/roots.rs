//! Finds the root modules of a tree, and the files that belong to them.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use crate::source::{Diagnostic, Error, Result, encoding};
use crate::terraform::{self, Configuration, Inputs, OtherRoot};
use crate::tree::{Tree, TreePath};

#[derive(Default)]
pub struct Roots {
    pub modules: Vec<Configuration>,
    /// Root modules inside another, which could not be evaluated.
    pub broken: Vec<(TreePath, Error)>,
    /// Why a root module and its plan do not agree.
    pub doubts: Vec<(TreePath, Diagnostic)>,
    /// Every folder that holds Terraform.
    folders: BTreeSet<TreePath>,
    /// The files that Terraform names, whether or not it came to read them.
    named: HashSet<TreePath>,
    /// The folder and ending of each file that Terraform reads by a computed name, as `"${var.role}.sh"` does.
    patterns: HashSet<(TreePath, String)>,
    reads_remote_state: bool,
}

impl Roots {
    /// Each folder of Terraform that no other calls is a root module.
    pub fn find(tree: &Tree, files: &[TreePath], variables: &Inputs) -> Result<Self> {
        let configuration_files = files.iter().filter(|path| terraform::is_configuration(path)).collect_vec();
        let mut roots = Self { folders: configuration_files.iter().map(|it| it.parent()).collect(), ..Self::default() };
        let is_alone = roots.folders.len() == 1;
        let sources = if is_alone { HashSet::new() } else { roots.note_names(tree, &configuration_files, files) };

        if variables.answers.plan.is_some() && !roots.folders.contains(&TreePath::root()) {
            let problem = Diagnostic::error("`--plan` needs the root module that the plan was made from");
            return Err(problem.help("name the folder that holds its .tf files, or check the plan alone").into());
        }
        // The variables that the user gave are for the outer root modules.
        let (mut outer, mut inner) = (variables.clone(), Inputs::default());
        if roots.reads_remote_state {
            let folders =
                roots.folders.iter().filter(|folder| **folder == TreePath::root() || !sources.contains(*folder));
            let inputs = |folder| if roots.covers(folder) { &inner } else { &outer };
            outer.answers.roots = folders.filter_map(|folder| OtherRoot::read(tree, folder, inputs(folder))).collect();
            inner.answers.roots = outer.answers.roots.clone();
        }
        let mut evaluated = Vec::new();
        for folder in &roots.folders {
            let is_top = *folder == TreePath::root();
            if !is_top && sources.contains(folder) {
                continue;
            }
            if is_top || !roots.covers(folder) {
                let mut module = terraform::evaluate_in(tree, folder, &outer)?;
                let doubt = terraform::lay_over(&mut module, &variables.answers);
                roots.doubts.extend(doubt.map(|doubt| (folder.clone(), doubt)));
                evaluated.push((folder, module));
                continue;
            }
            match terraform::evaluate_in(tree, folder, &inner) {
                Ok(module) if is_library(folder) && module.providers.is_empty() => {}
                Ok(module) => evaluated.push((folder, module)),
                Err(error) => roots.broken.push((folder.clone(), error)),
            }
        }
        let called: HashSet<_> = evaluated.iter().flat_map(|(_, module)| module.module_folders.clone()).collect();
        evaluated.retain(|(folder, _)| **folder == TreePath::root() || !called.contains(*folder));
        roots.modules = evaluated.into_iter().map(|(_, module)| module).collect();
        // Generated output has only files that its one module reads, and then its text need not be searched.
        roots.named.extend(roots.modules.iter().flat_map(|module| module.files_read.iter().cloned()));
        if is_alone && !files.iter().all(|path| roots.owns(path)) {
            roots.note_names(tree, &configuration_files, files);
        }
        Ok(roots)
    }

    /// Whether the path lies in a folder of Terraform, at any depth.
    pub fn covers(&self, path: &TreePath) -> bool {
        path.ancestors().any(|folder| self.folders.contains(&folder))
    }

    /// Whether the file is Terraform's own source or data, and so is not read as anything else.
    pub fn owns(&self, path: &TreePath) -> bool {
        terraform::is_configuration(path) || self.named.contains(path)
    }

    pub fn reads_files_like(&self, path: &TreePath) -> bool {
        let ending = path.file_name().rsplit('.').next().unwrap_or_default();
        self.patterns.contains(&(path.parent(), ending.to_owned()))
    }

    /// Goes by the quoted paths in the text, since the evaluator never sees those in a block with `count = 0`.
    /// Gives the folders that some module names as a `source`.
    fn note_names(&mut self, tree: &Tree, configuration_files: &[&TreePath], files: &[TreePath]) -> HashSet<TreePath> {
        let by_name = files.iter().into_group_map_by(|path| path.file_name());
        let mut sources = HashSet::new();
        for path in configuration_files {
            // Evaluation reports a file that cannot be read.
            let Ok(Some(bytes)) = tree.read(path) else { continue };
            let (text, folder) = (encoding::decode_lossy(&bytes), path.parent());
            self.reads_remote_state |= text.contains("terraform_remote_state") || text.contains("tfe_outputs");
            for line in text.lines().map(str::trim_ascii_start).filter(|line| !line.starts_with(['#', '/'])) {
                let Some(quoted) = memchr::memchr(b'"', line.as_bytes()).map(|quote| &line[quote..]) else { continue };
                let (is_source, reads_file) =
                    (line.trim_start_matches('"').starts_with("source"), line.contains("file"));
                let is_path = |word: &&str| reads_file || memchr::memchr2(b'.', b'/', word.as_bytes()).is_some();
                for word in quoted.split(['"', '\'', '\\', ' ']).filter(is_path) {
                    let (inner, name) = word.rsplit_once('/').unwrap_or(("", word));
                    if is_source && word.starts_with('.') {
                        sources.insert(folder.join(word));
                    }
                    self.named.extend(by_name.get(name).into_iter().flatten().map(|file| (*file).clone()));
                    if let Some((_, ending)) = name.rsplit_once('.').filter(|(stem, _)| stem.contains(['}', '*'])) {
                        let inner = inner.rsplit_once('}').map_or(inner, |(_, rest)| rest.trim_start_matches('/'));
                        self.patterns.insert((folder.join(inner), ending.to_owned()));
                    }
                }
            }
        }
        sources
    }
}

/// By Terraform's convention, `modules/` holds modules for others to call.
fn is_library(folder: &TreePath) -> bool {
    folder.as_str().split('/').any(|name| name == "modules")
}
