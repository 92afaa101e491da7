//! All the files that Terraform would load for a root module, whatever its inputs.

use super::modules::is_local;
use super::refusals::Refusals;
use super::workdir::Workdir;
use crate::source::{Diagnostic, Error, Result, limits};
use crate::terraform::Inputs;
use crate::terraform::module::Class;
use crate::terraform::stop::{Eval, Stop};
use crate::tree::{Tree, TreePath};

/// A root module with the modules that it calls, which needs nothing else to be validated.
pub struct SelfContained {
    pub files: Tree,
    /// Where the root module is. The modules that it calls may be above it.
    pub root: TreePath,
}

/// A copy of the module at the tree's root. `also` are other files that it reads.
pub fn self_contained(tree: &Tree, inputs: &Inputs, also: &[TreePath]) -> Result<SelfContained> {
    let root = TreePath::root();
    let files = Workdir::new(tree, &root, inputs).source_files(also).map_err(Stop::into_error)?;
    let levels_up = |path: &TreePath| path.as_str().split('/').take_while(|part| *part == "..").count();
    let root = TreePath::new(&"module/".repeat(files.iter().map(|(path, _)| levels_up(path)).max().unwrap_or(0)));
    let files = files.into_iter().map(|(path, bytes)| (root.join(path.as_str()), bytes));
    let files = files.filter(|(path, _)| path.is_inside()).map(|(path, bytes)| (path.as_str().to_owned(), bytes));
    Ok(SelfContained { files: files.collect(), root })
}

impl Workdir<'_> {
    /// Each file by its path from the root module.
    fn source_files(&mut self, also: &[TreePath]) -> Eval<Vec<(TreePath, Vec<u8>)>> {
        self.allow_data_folder();
        let mut paths = also.to_vec();
        for folder in self.source_folders()? {
            let place = self.in_tree(&folder);
            for file in self.tree.files_under(&place)? {
                let name = file.as_str().strip_prefix(place.as_str()).unwrap_or_default().trim_start_matches('/');
                if !name.contains(".tfstate") {
                    paths.push(folder.join(name));
                }
            }
        }
        let mut files = Vec::from_iter(self.portable_manifest());
        for path in paths {
            // A link that leads out of the allowed folders is left out. If it matters, Terraform says so.
            if let Ok(Some(bytes)) = self.tree.read(&self.in_tree(&path)) {
                files.push((path, bytes.to_vec()));
            }
        }
        Ok(files)
    }

    /// The root module's folder, and that of every call, even one with no instances.
    fn source_folders(&mut self) -> Eval<Vec<TreePath>> {
        let (mut folders, mut calls) = (Vec::new(), vec![(TreePath::root(), Vec::new())]);
        while let Some((folder, names)) = calls.pop() {
            let files = self.files_of_module(&self.in_tree(&folder))?;
            // `terraform validate` will say what it refuses.
            let Some(module) = self.parse_module(&folder, &files, &mut Refusals::default())? else { continue };
            self.allow_local_modules(&module);
            for (_, call) in module.of_class(Class::Call) {
                if names.len() >= limits::NESTING {
                    break;
                }
                let names = [names.as_slice(), &[call.name.to_string()]].concat();
                let word = |name| call.body.get(name).and_then(|it| it.as_word());
                let source = word("source").unwrap_or_default();
                if is_local(source) {
                    calls.push((folder.join(source), names));
                    continue;
                }
                // `init` would fetch it, and no flag stops that without disabling local modules too.
                let record = self.download(&names.join("."))?;
                let Some(record) = record.filter(|record| record.mismatch(source, word("version")).is_none()) else {
                    let problem =
                        Diagnostic::error(format!("cannot validate offline: {} is not downloaded", call.key()));
                    let help = "run `terraform get`, or set `validate = false`";
                    return Err(Error::from(problem.at(&call.span.first_line()).help(help)).into());
                };
                calls.push((self.folder_of(&record), names));
            }
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        Ok(folders)
    }
}
