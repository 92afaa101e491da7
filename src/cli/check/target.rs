//! Groups the paths on `check`'s command line into targets, each of which is checked alone.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::spec::{SpecFiles, SpecFolder};
use crate::generate::input::Spec;
use crate::report::Case;
use crate::source::{Base, Diagnostic, Error, Result, Source, limits};
use crate::terraform;
use crate::tree::{Tree, TreePath};
use crate::wording;

const STANDARD_INPUT: &str = "-";

pub enum CheckedPaths {
    Folder(PathBuf),
    /// Manifests and boot scripts refer to each other, so loose files are checked as one.
    Files(Vec<LooseFile>),
    Spec(SpecFiles),
}

/// A file that was named by itself. It is read once, since it may be a pipe.
pub struct LooseFile {
    path: PathBuf,
    bytes: Result<Vec<u8>>,
}

impl CheckedPaths {
    pub fn all(paths: &[PathBuf]) -> Vec<Self> {
        let (mut folders, mut files, mut specs) = (Vec::<PathBuf>::new(), Vec::new(), Vec::new());
        for path in paths.iter().unique() {
            let is_terraform = terraform::is_configuration(&TreePath::new(&path.to_string_lossy()));
            if path != Path::new(STANDARD_INPUT) && (path.is_dir() || !path.exists()) {
                folders.push(path.components().collect());
            } else if is_terraform {
                // A Terraform file means nothing without the rest of its module.
                folders.push(folder_of(path).to_owned());
            } else {
                let file = LooseFile { path: path.clone(), bytes: read(path) };
                match file.as_spec() {
                    Some(source) => specs.push(source),
                    None => files.push(file),
                }
            }
        }
        let mut targets = folders.into_iter().unique().flat_map(Self::in_folder).collect_vec();
        targets.extend(SpecFiles::group(specs).into_iter().map(Self::Spec));
        if !files.is_empty() {
            targets.push(Self::Files(files));
        }
        targets
    }

    fn in_folder(folder: PathBuf) -> Vec<Self> {
        match SpecFolder::find(&folder) {
            None => vec![Self::Folder(folder)],
            Some(SpecFolder { spec, has_other_input: false }) => vec![Self::Spec(spec)],
            Some(SpecFolder { spec, has_other_input: true }) => vec![Self::Spec(spec), Self::Folder(folder)],
        }
    }

    pub fn case(&self) -> Case {
        match self {
            Self::Folder(folder) => Case::new(folder.display().to_string(), folder),
            Self::Files(files) => {
                let name = wording::list(&files.iter().map(|file| file.path.display()).collect_vec(), 3);
                Case::new(name, common_folder(files))
            }
            Self::Spec(spec) => spec.case(),
        }
    }
}

impl LooseFile {
    /// The files as one tree, by their names from the folder that holds them all.
    pub fn tree_of(files: &[Self]) -> Result<Tree> {
        let root = common_folder(files);
        files.iter().map(|file| Ok((file.name_from(root), file.bytes.clone()?))).collect()
    }

    fn name_from(&self, root: &Path) -> String {
        if self.path == Path::new(STANDARD_INPUT) {
            return "stdin.yaml".to_owned();
        }
        self.path.strip_prefix(root).unwrap_or(&self.path).to_string_lossy().into_owned()
    }

    /// What cannot be read or decoded is no spec, and is reported with the other files.
    fn as_spec(&self) -> Option<Source> {
        let source = Source::decode(Base::WorkingDirectory, self.name_from(Path::new("")), self.bytes.as_ref().ok()?);
        source.ok().filter(Spec::is_in)
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn common_folder(files: &[LooseFile]) -> &Path {
    let mut above = files.first().into_iter().flat_map(|file| file.path.ancestors().skip(1));
    above.find(|folder| files.iter().all(|file| file.path.starts_with(folder))).unwrap_or(Path::new(""))
}

fn read(file: &Path) -> Result<Vec<u8>> {
    if file == Path::new(STANDARD_INPUT) {
        let bytes = limits::read_standard_input()?;
        if bytes.trim_ascii().is_empty() {
            return Err(empty("standard input"));
        }
        return Ok(bytes);
    }
    let bytes = limits::read_file(file)?;
    if bytes.trim_ascii().is_empty() && file.extension().is_some_and(|it| it == "json" || it == "tfstate") {
        return Err(empty(&file.to_string_lossy()));
    }
    Ok(bytes)
}

/// This is what a failed `helm template` or `terraform show -json` leaves, and it must not pass.
fn empty(input: &str) -> Error {
    Diagnostic::error(format!("{input} is empty")).help("see whether the command that wrote it failed").into()
}
