//! A folder as git sees it, at a revision and now.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::{FilesByPath, OutputContents};
use crate::git::{records, run as git};
use crate::source::{Diagnostic, Result, limits};

/// A folder of a repository, which need not be checked out.
pub struct Folder {
    /// The folder, or the nearest above it that exists.
    on_disk: PathBuf,
    /// The rest of its path, ending in a slash.
    below: String,
}

impl Folder {
    pub fn new(folder: &Path) -> Result<Self> {
        if folder.is_file() {
            let problem = Diagnostic::error(format!("{} is a file", folder.display()));
            return Err(problem.help("`--base` needs a folder inside a git repository").into());
        }
        let on_disk = folder.ancestors().find(|above| above.is_dir()).unwrap_or(Path::new(""));
        let below = folder.strip_prefix(on_disk).unwrap_or(folder).iter().map(|part| format!("{}/", part.display()));
        let on_disk = if on_disk.as_os_str().is_empty() { Path::new(".") } else { on_disk };
        Ok(Self { on_disk: on_disk.to_owned(), below: below.collect() })
    }

    /// Runs a command that lists files, for this folder alone.
    fn list(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let only = Some(self.below.as_str()).filter(|below| !below.is_empty());
        git(&self.on_disk, &[arguments, &["--"], only.as_slice()].concat(), Stdio::null())
    }

    fn inside(&self, name: &str) -> String {
        name.strip_prefix(&self.below).unwrap_or(name).to_owned()
    }

    /// Its files now, without those that git ignores.
    pub fn working_files(&self) -> Result<FilesByPath> {
        let names = self.list(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        let files = records(&names).map(|name| (self.on_disk.join(&name), self.inside(&name)));
        // Deleted files are still listed, and so are submodules.
        let present = files.filter(|(path, _)| path.symlink_metadata().is_ok_and(|found| !found.is_dir()));
        Ok(present.map(|(path, name)| (name, OutputContents::OnDisk(path))).collect())
    }

    pub fn committed_files(&self, revision: &str) -> Result<FilesByPath> {
        git(&self.on_disk, &["rev-parse", "--git-dir"], Stdio::null())?;
        let tree = format!("{revision}^{{tree}}");
        let tree =
            git(&self.on_disk, &["rev-parse", "--verify", "--end-of-options", &tree], Stdio::null()).map_err(|_| {
                Diagnostic::error(format!("git knows no revision `{revision}`"))
                    .help("check the name; a shallow clone has to fetch it first")
            })?;
        let listing = self.list(&["ls-tree", "-r", "-l", "-z", String::from_utf8_lossy(&tree).trim()])?;
        let blobs: Vec<Blob> = records(&listing).filter_map(|record| Blob::parse(&record)).collect();
        if blobs.iter().map(|blob| blob.size as u64).fold(0, u64::saturating_add) > limits::TREE_BYTES {
            let folder = self.on_disk.join(&self.below);
            let message = format!("{} held over {} MiB at {revision}", folder.display(), limits::TREE_BYTES >> 20);
            return Err(Diagnostic::error(message).help("name the folder that holds only the output").into());
        }
        let request = request(&blobs).map_err(|error| Diagnostic::io("write to", &std::env::temp_dir(), &error))?;
        let answer = git(&self.on_disk, &["cat-file", "--batch"], request.into())?;
        let mut rest = answer.as_slice();
        let mut files = FilesByPath::new();
        for blob in blobs {
            let lacking =
                || Diagnostic::error(format!("this clone lacks {} at {revision}", blob.name)).help("fetch it");
            let body = rest.strip_prefix(format!("{} blob {}\n", blob.id, blob.size).as_bytes());
            let (bytes, after) = body.and_then(|body| body.split_at_checked(blob.size)).ok_or_else(lacking)?;
            rest = after.get(1..).unwrap_or_default();
            files.insert(self.inside(&blob.name), OutputContents::Held(bytes.into()));
        }
        Ok(files)
    }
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
