//! A folder as git sees it, at a revision and now.

use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Contents, Listing};
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::limits;

/// The files in `folder` now, without those that git ignores.
pub fn working_files(folder: &Path) -> Result<Listing> {
    let names = git(folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], Stdio::null())?;
    let files = records(&names).map(|name| (folder.join(&name), name));
    // Deleted files are still listed, and so are submodules.
    let present = files.filter(|(path, _)| path.symlink_metadata().is_ok_and(|found| !found.is_dir()));
    Ok(present.map(|(path, name)| (name, Contents::OnDisk(path))).collect())
}

/// The files that were in `folder` at `revision`.
pub fn committed_files(folder: &Path, revision: &str) -> Result<Listing> {
    let tree = format!("{revision}^{{tree}}");
    let tree = git(folder, &["rev-parse", "--verify", "--end-of-options", &tree], Stdio::null()).map_err(|_| {
        Diagnostic::error(format!("git knows no revision `{revision}`"))
            .help("check the name; a shallow clone has to fetch it first")
    })?;
    let listing = git(folder, &["ls-tree", "-r", "-l", "-z", String::from_utf8_lossy(&tree).trim()], Stdio::null())?;
    let blobs: Vec<Blob> = records(&listing).filter_map(|record| Blob::parse(&record)).collect();
    if blobs.iter().map(|blob| blob.size as u64).fold(0, u64::saturating_add) > limits::TREE_BYTES {
        let message = format!("{} held over {} MiB at {revision}", folder.display(), limits::TREE_BYTES >> 20);
        return Err(Diagnostic::error(message).help("name the folder that holds only the output").into());
    }
    let request = request(&blobs).map_err(|error| Diagnostic::io("write to", &std::env::temp_dir(), &error))?;
    let answer = git(folder, &["cat-file", "--batch"], request.into())?;
    let mut rest = answer.as_slice();
    let mut files = Listing::new();
    for blob in blobs {
        let lacking = || Diagnostic::error(format!("this clone lacks {} at {revision}", blob.name)).help("fetch it");
        let body = rest.strip_prefix(format!("{} blob {}\n", blob.id, blob.size).as_bytes());
        let (bytes, after) = body.and_then(|body| body.split_at_checked(blob.size)).ok_or_else(lacking)?;
        rest = after.get(1..).unwrap_or_default();
        files.insert(blob.name, Contents::Held(bytes.to_vec()));
    }
    Ok(files)
}

struct Blob {
    id: String,
    size: usize,
    name: String,
}

impl Blob {
    /// From `mode type id size<TAB>name`.
    fn parse(record: &str) -> Option<Self> {
        let (fields, name) = record.split_once('\t')?;
        match fields.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "blob", id, size] => {
                Some(Self { id: id.to_owned(), size: size.parse().unwrap_or(0), name: name.into() })
            }
            _ => None,
        }
    }
}

/// A file rather than a pipe, which would fill up while git waits for its answers to be read.
fn request(blobs: &[Blob]) -> io::Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(blobs.iter().flat_map(|blob| [&blob.id, "\n"]).collect::<String>().as_bytes())?;
    file.rewind()?;
    Ok(file)
}

fn records(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty()).map(|it| String::from_utf8_lossy(it).into())
}

fn git(folder: &Path, arguments: &[&str], input: Stdio) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    // A partial clone would otherwise go to the network for what it lacks.
    command.arg("-C").arg(folder).args(arguments).stdin(input).env("GIT_NO_LAZY_FETCH", "1");
    let output = command.output().map_err(|error| {
        Diagnostic::io("run", Path::new("git"), &error).help("install git, or compare two folders instead")
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let why = said.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
        let problem = Diagnostic::error(format!("git cannot read {}: {why}", folder.display()));
        return Err(problem.help("`--base` needs a folder inside a git repository").into());
    }
    Ok(output.stdout)
}
