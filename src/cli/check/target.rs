//! Groups the paths on `check`'s command line into targets, each of which is checked alone.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::report::Case;
use crate::source::{Diagnostic, Error, Result, limits};
use crate::terraform;
use crate::tree::{Tree, TreePath};
use crate::wording;

const STANDARD_INPUT: &str = "-";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Folder(PathBuf),
    /// Manifests and boot scripts refer to each other, so loose files are checked as one.
    Files(Vec<PathBuf>),
}

impl Target {
    pub fn all(paths: &[PathBuf]) -> Vec<Self> {
        let (mut targets, mut files) = (Vec::new(), Vec::new());
        for path in paths {
            let is_terraform = terraform::is_configuration(&TreePath::new(&path.to_string_lossy()));
            if path != Path::new(STANDARD_INPUT) && (path.is_dir() || !path.exists()) {
                targets.push(Self::Folder(path.components().collect()));
            } else if is_terraform {
                // A Terraform file means nothing without the rest of its module.
                targets.push(Self::Folder(folder_of(path).to_owned()));
            } else {
                files.push(path.clone());
            }
        }
        targets.extend((!files.is_empty()).then(|| Self::Files(files.into_iter().unique().collect())));
        targets.into_iter().unique().collect()
    }

    pub fn case(&self) -> Case {
        match self {
            Self::Folder(folder) => Case::new(folder.display().to_string(), folder),
            Self::Files(files) => {
                let name = wording::list(&files.iter().map(|file| file.display()).collect_vec(), 3);
                Case::new(name, common_folder(files))
            }
        }
    }

    pub fn open(&self, allowed: &[PathBuf]) -> Result<Tree> {
        match self {
            Self::Folder(folder) => Tree::open(folder, allowed),
            Self::Files(files) => files.iter().map(|file| read(file, common_folder(files))).collect(),
        }
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn common_folder(files: &[PathBuf]) -> &Path {
    let mut above = files.first().into_iter().flat_map(|file| file.ancestors().skip(1));
    above.find(|folder| files.iter().all(|file| file.starts_with(folder))).unwrap_or(Path::new(""))
}

/// A file's name from `root`, and its bytes.
fn read(file: &Path, root: &Path) -> Result<(String, Vec<u8>)> {
    if file == Path::new(STANDARD_INPUT) {
        let bytes = limits::read_standard_input()?;
        if bytes.trim_ascii().is_empty() {
            return Err(empty("standard input"));
        }
        return Ok(("stdin.yaml".to_owned(), bytes));
    }
    let bytes = limits::read_file(file)?;
    if bytes.trim_ascii().is_empty() && file.extension().is_some_and(|it| it == "json" || it == "tfstate") {
        return Err(empty(&file.to_string_lossy()));
    }
    Ok((file.strip_prefix(root).unwrap_or(file).to_string_lossy().into_owned(), bytes))
}

/// This is what a failed `helm template` or `terraform show -json` leaves, and it must not pass.
fn empty(input: &str) -> Error {
    Diagnostic::error(format!("{input} is empty")).help("see whether the command that wrote it failed").into()
}
