//! Output that no suite of ours keeps, paired up old with new for `goldpath diff`.

mod git;
mod relatives;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::tracer::not_checked;
use super::{FinishedCase, Tracer};
use crate::check::Traced;
use crate::report::{Baseline, Case, Checked, Presence};
use crate::source::limits::{self, TreeSize};
use crate::source::{Diagnostic, Result};
use crate::tree::{Tree, TreePath};
use crate::{diff, terraform};

/// Folders that tools keep beside the output.
const TOOLING: [&str; 3] = [".git", ".goldpath", ".terraform"];

#[derive(Clone)]
enum OutputContents {
    OnDisk(PathBuf),
    Held(Arc<[u8]>),
}

/// Files by their path from a folder.
type FilesByPath = BTreeMap<String, OutputContents>;

/// The old and the new state of one output. Nothing on disk is read until they are compared.
pub struct Pair {
    name: String,
    root: PathBuf,
    presence: Presence,
    /// For a new output, the other one that `old` is taken from.
    baseline: Option<Baseline>,
    old: FilesByPath,
    new: FilesByPath,
}

/// Two files, two outputs, or two folders of outputs.
pub fn on_disk(old: &Path, new: &Path) -> Result<Vec<Pair>> {
    let is_folder =
        |path| fs::metadata(path).map(|it| it.is_dir()).map_err(|error| Diagnostic::io("read", path, &error));
    match (is_folder(old)?, is_folder(new)?) {
        (true, true) => Ok(pair_up(new, list(old)?, list(new)?)),
        (false, false) => {
            let name = new.file_name().unwrap_or_default().to_string_lossy();
            let alone = |path| -> Result<FilesByPath> {
                Ok(FilesByPath::from([(name.to_string(), OutputContents::Held(limits::read_file(path)?.into()))]))
            };
            let root = new.parent().unwrap_or(new).to_owned();
            Ok(vec![Pair { root, ..Pair::whole(new, alone(old)?, alone(new)?) }])
        }
        _ => Err(Diagnostic::error(format!("only one of {} and {} is a folder", old.display(), new.display()))
            .help("compare two folders, or two files")
            .into()),
    }
}

/// An output, or a folder of them, at the git revision `base` against its state at `head`, or now.
pub fn in_git(base: &str, head: Option<&str>, folder: &Path) -> Result<Vec<Pair>> {
    let repository = git::Folder::new(folder)?;
    let mut new = head.map_or_else(|| repository.working_files(), |head| repository.committed_files(head))?;
    let mut old = repository.committed_files(base)?;
    for listing in [&mut old, &mut new] {
        listing.retain(|path, _| !path.split('/').any(|part| TOOLING.contains(&part)));
    }
    if old.is_empty() && new.is_empty() {
        let head = head.map_or("now".to_owned(), |head| format!("at {head}"));
        let problem = Diagnostic::error(format!("git has no files in {}, {head} or at {base}", folder.display()));
        return Err(problem.help("check the path, and that the folder is not ignored").into());
    }
    Ok(pair_up(folder, old, new))
}

fn list(folder: &Path) -> Result<FilesByPath> {
    let (mut files, mut size) = (FilesByPath::new(), TreeSize::of(folder));
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    for entry in walk.filter_entry(|entry| TOOLING.iter().all(|name| entry.file_name() != *name)) {
        let entry = entry.map_err(|error| Diagnostic::walk(folder, &error))?;
        if entry.file_type().is_file() || entry.file_type().is_symlink() {
            let name = TreePath::of(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
            files.insert(name.to_string(), OutputContents::OnDisk(entry.path().to_owned()));
            size.add_file(0)?;
        }
    }
    Ok(files)
}

fn pair_up(root: &Path, old: FilesByPath, new: FilesByPath) -> Vec<Pair> {
    if !holds_many(old.keys().chain(new.keys())) {
        return vec![Pair { presence: presence(&old, &new), ..Pair::whole(root, old, new) }];
    }
    let mut folders: BTreeMap<String, [FilesByPath; 2]> = BTreeMap::new();
    for (side, listing) in [old, new].into_iter().enumerate() {
        for (path, contents) in listing {
            let (folder, inside) = path.split_once('/').unwrap_or(("", &path));
            folders.entry(folder.to_owned()).or_default()[side].insert(inside.to_owned(), contents);
        }
    }
    let pair = |(name, [old, new]): (String, [FilesByPath; 2])| {
        // Files beside the outputs are compared too, as one more case.
        if name.is_empty() {
            return Pair::whole(root, old, new);
        }
        Pair { root: root.join(&name), name, presence: presence(&old, &new), baseline: None, old, new }
    };
    relatives::find(root, folders.into_iter().map(pair).collect())
}

fn presence(old: &FilesByPath, new: &FilesByPath) -> Presence {
    match (old.is_empty(), new.is_empty()) {
        (true, false) => Presence::OnlyNew,
        (false, true) => Presence::OnlyOld,
        _ => Presence::Both,
    }
}

/// Whether these are the paths of a folder of outputs, rather than of one output.
fn holds_many<'a>(paths: impl Iterator<Item = &'a String> + Clone) -> bool {
    let at_depth = |depth| paths.clone().filter(move |path| path.matches('/').count() == depth);
    let has_terraform = |depth| at_depth(depth).any(|path| terraform::is_configuration(&TreePath::new(path)));
    let has_content = at_depth(0).any(|name| !name.starts_with('.') && !name.ends_with(".md"));
    paths.clone().any(|path| path.contains('/')) && !has_terraform(0) && (has_terraform(1) || !has_content)
}

impl Pair {
    fn whole(root: &Path, old: FilesByPath, new: FilesByPath) -> Self {
        Self {
            name: root.display().to_string(),
            root: root.to_owned(),
            presence: Presence::Both,
            baseline: None,
            old,
            new,
        }
    }

    pub fn compare(&self, tracer: Tracer<'_>, keep_flows: bool) -> FinishedCase {
        FinishedCase::of(Case { presence: self.presence, ..Case::new(&self.name, &self.root) }, |outcome| {
            let (old, new) = (read(&self.old, &self.root)?, read(&self.new, &self.root)?);
            let (rules, mut baseline) = (&tracer.config.rules, self.baseline.clone());
            let mut comparison = match &mut baseline {
                Some(baseline) => baseline.compare(&old, &new, rules),
                None if self.presence == Presence::OnlyNew => diff::added(&new, rules),
                None => diff::compare(&old, &new, rules),
            };
            outcome.case.baseline = baseline;
            if !comparison.diff.is_empty() || self.presence == Presence::OnlyNew {
                let mut traced = Traced::default();
                let warning = match tracer.trace(&new) {
                    Ok(after) => {
                        traced = after;
                        tracer.add_effects(&mut comparison.diff, &old, &new, &mut traced)
                    }
                    Err(error) => {
                        // The old side's secrets still need masking. If it fails too, one warning says enough.
                        traced.secrets = tracer.trace(&old).map(|before| before.secrets).unwrap_or_default();
                        Some(not_checked("new", error))
                    }
                };
                outcome.case.notices.extend(warning);
                outcome.case.checked = Some(Checked::new(traced, &tracer.config.accepts, keep_flows));
            }
            (outcome.case.diff, outcome.unmatched) = (comparison.diff, comparison.unmatched);
            Ok(())
        })
    }
}

/// A link counts as the path that it holds, as it does to git.
fn read(listing: &FilesByPath, root: &Path) -> Result<Tree> {
    let bytes = |contents: &OutputContents| match contents {
        OutputContents::Held(bytes) => Ok(bytes.to_vec()),
        OutputContents::OnDisk(path) => match fs::read_link(path) {
            Ok(target) => Ok(target.into_os_string().into_encoded_bytes()),
            Err(_) => limits::read_file(path),
        },
    };
    let (mut tree, mut size) = (Tree::new(), TreeSize::of(root));
    for (name, contents) in listing {
        let bytes = bytes(contents)?;
        size.add_file(bytes.len())?;
        tree.insert(TreePath::new(name), bytes);
    }
    Ok(tree)
}

#[cfg(test)]
mod tests {
    use super::holds_many;

    #[test]
    fn a_folder_of_outputs_is_told_from_one_output() {
        for (paths, many) in [
            ("kubernetes.tf data/a", false),
            ("main.tf modules/main.tf", false),
            ("k0sctl.yaml hosts/a.sh", false),
            ("OWNERS a/kubernetes.tf b/kubernetes.tf", true),
            ("README.md .gitignore a/pods.yaml", true),
            ("README.md", false),
        ] {
            assert_eq!(holds_many(paths.split(' ').map(String::from).collect::<Vec<_>>().iter()), many, "{paths}");
        }
    }
}
