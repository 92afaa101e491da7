//! The folder where Terraform would be run, and the modules that have been loaded from there.

use std::collections::HashMap;
use std::sync::Arc;

use super::downloads::{DATA_FOLDER, Installed};
use super::modules::is_local;
use super::refusals::Refusals;
use crate::source::{self, Error};
use crate::terraform::module::{Class, Module, is_override};
use crate::terraform::stop::Eval;
use crate::terraform::{Download, Inputs, is_configuration};
use crate::tree::{Tree, TreePath};

pub(super) struct Workdir<'t> {
    pub tree: &'t Tree,
    /// The root module's folder, where every path starts.
    pub folder: &'t TreePath,
    pub inputs: &'t Inputs,
    /// The modules that were called, by their folders.
    pub modules: HashMap<TreePath, Arc<Module>>,
    /// Every module whose files have been read, by this evaluation or by one before it.
    pub parsed: HashMap<TreePath, Arc<Module>>,
    /// What `terraform get` has recorded, once that has been read.
    pub installed: Option<Installed>,
    /// The downloads that were called.
    pub downloads: Vec<Download>,
}

/// Why a module's files cannot be had.
pub(super) struct NotLoaded {
    pub problem: String,
    pub help: String,
}

impl NotLoaded {
    pub fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { problem: problem.into(), help: help.into() }
    }

    fn unreadable(error: &Error) -> Self {
        let first = error.0.first();
        let help = first.and_then(|it| it.help.as_deref()).unwrap_or("check the module's `source`");
        Self::new(format!("cannot be read: {}", first.map_or("", |it| &it.message)), help)
    }
}

impl<'t> Workdir<'t> {
    pub fn new(tree: &'t Tree, folder: &'t TreePath, inputs: &'t Inputs) -> Self {
        Self {
            tree,
            folder,
            inputs,
            modules: HashMap::new(),
            parsed: HashMap::new(),
            installed: None,
            downloads: Vec::new(),
        }
    }

    /// Where a path from the root module lies in the tree. Values always say `.terraform`, so that `path.module`
    /// is the same for every developer, and only here does that become the real data folder.
    pub fn in_tree(&self, path: &TreePath) -> TreePath {
        match (&self.inputs.data_folder, path.as_str().strip_prefix(DATA_FOLDER)) {
            (Some(data), Some(rest)) if rest.starts_with('/') => self.folder.join(&format!("{data}{rest}")),
            _ => self.folder.join(path.as_str()),
        }
    }

    pub fn allow_data_folder(&self) {
        if let Some(data) = &self.inputs.data_folder {
            self.tree.allow(&self.folder.join(data.as_str()));
        }
    }

    /// `path.cwd`. The real one would differ between machines, so this is `../NAME`: the same folder, with the
    /// right `basename`.
    pub fn portable_path(&self) -> String {
        if self.inputs.is_for_any_checkout && self.tree.is_whole_checkout() {
            return "../checkout".to_owned();
        }
        let name = Some(self.folder.file_name()).filter(|name| !name.is_empty()).or(self.tree.name());
        name.map_or(".".to_owned(), |name| format!("../{name}"))
    }

    /// Done before anything is evaluated, so that `file()` may read from these whichever comes first.
    pub fn allow_local_modules(&self, module: &Module) {
        let sources = module.of_class(Class::Call).filter_map(|(_, call)| call.body.get("source")?.as_word());
        for source in sources.filter(|source| is_local(source)) {
            let folder = self.in_tree(&module.folder.join(source));
            self.tree.allow_in_work_tree(&folder, is_configuration);
        }
    }

    /// The files in a folder of the tree. Roots often share a file through a link, which may lead anywhere in the
    /// git work tree.
    pub fn files_of_module(&self, folder: &TreePath) -> source::Result<Vec<TreePath>> {
        let is_terraform = |path: &TreePath| is_configuration(path) || path.file_name().contains(".tfvars");
        let mut files = self.tree.files_in(folder)?;
        // Git ignores a download as a whole, and yet everyone has the same one.
        let is_download = self.downloads.iter().any(|it| it.folder == *folder || folder.is_under(&it.folder));
        if self.inputs.is_for_any_checkout && !is_download {
            files.retain(|file| !(is_override(file) && self.tree.is_ignored_by_git(file)));
        }
        for file in files.iter().filter(|file| is_terraform(file)) {
            self.tree.allow_link_in_work_tree(file, is_terraform);
        }
        Ok(files)
    }

    pub fn load_module(&mut self, folder: TreePath, refusals: &mut Refusals) -> Eval<Result<Arc<Module>, NotLoaded>> {
        if let Some(module) = self.modules.get(&folder) {
            return Ok(Ok(module.clone()));
        }
        let files = match self.files_of_module(&self.in_tree(&folder)) {
            Ok(files) => files,
            Err(error) => return Ok(Err(NotLoaded::unreadable(&error))),
        };
        let Some(module) = self.parse_module(&folder, &files, refusals)? else {
            let help = "check the module's `source`, or run `terraform get`";
            return Ok(Err(NotLoaded::new(format!("has no Terraform files in {folder}"), help)));
        };
        self.modules.insert(folder, module.clone());
        Ok(Ok(module))
    }

    /// `None` if the files hold no Terraform.
    pub fn parse_module(
        &mut self,
        folder: &TreePath,
        files: &[TreePath],
        refusals: &mut Refusals,
    ) -> Eval<Option<Arc<Module>>> {
        if let Some(module) = self.parsed.get(folder) {
            return Ok(Some(module.clone()));
        }
        let Some(module) = Module::load(self.tree, folder, files)?.map(Arc::new) else { return Ok(None) };
        refusals.check_names(&module);
        self.parsed.insert(folder.clone(), module.clone());
        Ok(Some(module))
    }
}
