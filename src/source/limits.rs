//! Bounds on input that every reader shares. Each is far above real use; `docs/reference/limits.md` lists them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::source::{Diagnostic, Result};

/// The largest file that is read.
pub const FILE_BYTES: u64 = 64 << 20;
/// The most bytes that one directory of output may hold.
pub const TREE_BYTES: u64 = 1 << 30;
/// The most files that one directory of output may hold.
const TREE_FILES: usize = 100_000;
/// The most that a generator may print, so that one in a loop does not fill the disk.
pub const PRINTED_BYTES: u64 = 256 << 20;
/// The most that compressed data may grow to.
pub const INFLATED_BYTES: u64 = 16 << 20;
/// How deeply lists, maps and folders may nest.
pub const NESTING: usize = 64;
/// How many combinations one matrix may have, before any are left out.
pub const COMBINATIONS: usize = 10_000;
/// The longest name of a fixture. Past this, a file system may refuse it.
pub const NAME_BYTES: usize = 200;
/// The most values in one file of YAML, JSON or HCL. Each takes about a hundred bytes of memory.
pub const VALUES: usize = 2_000_000;
/// The most instances and groups that are traced in one root module.
pub const MACHINES: usize = 10_000;
/// How many values YAML aliases may copy in one file.
pub const ALIASED_VALUES: usize = 200_000;

/// It has no excerpt, since such a file is often one long line.
pub fn too_many_values(path: &str) -> Diagnostic {
    let name = if path.is_empty() { "the text" } else { path };
    Diagnostic::error(format!("{name} holds more than the limit of {VALUES} values")).help("split it")
}

/// Reads a whole file, refusing one over [`FILE_BYTES`].
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    read_file_as(path, path)
}

/// `None` for a link, a special file or no file.
pub fn read_ordinary(path: &Path) -> Result<Option<Vec<u8>>> {
    if path.is_symlink() || !path.is_file() {
        return Ok(None);
    }
    read_file(path).map(Some)
}

/// [`read_file`], where the user knows the file by another `name`.
pub fn read_file_as(path: &Path, name: &Path) -> Result<Vec<u8>> {
    let read = File::open(path).and_then(|file| read_bounded(&file, file.metadata()?.len()));
    Ok(read.map_err(|error| Diagnostic::io("read", name, &error))?)
}

pub fn read_standard_input() -> Result<Vec<u8>> {
    Ok(read_bounded(io::stdin(), 0).map_err(|error| Diagnostic::io("read", Path::new("standard input"), &error))?)
}

fn read_bounded(reader: impl Read, stated_size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stated_size <= FILE_BYTES {
        bytes.reserve_exact(stated_size as usize + 1);
        // A pipe has no size to go by, so the read is bounded too.
        reader.take(FILE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if stated_size.max(bytes.len() as u64) > FILE_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB a file", FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Counts the files of one directory as they are found, and refuses the first that is too many.
pub struct TreeSize<'a> {
    root: &'a Path,
    files: usize,
    bytes: u64,
}

impl<'a> TreeSize<'a> {
    pub fn of(root: &'a Path) -> Self {
        Self { root, files: 0, bytes: 0 }
    }

    pub fn add_file(&mut self, bytes: usize) -> Result<()> {
        (self.files, self.bytes) = (self.files + 1, self.bytes + bytes as u64);
        if self.files <= TREE_FILES && self.bytes <= TREE_BYTES {
            return Ok(());
        }
        let (root, mebibytes) = (self.root.display(), TREE_BYTES >> 20);
        let message = format!("{root} holds more than the limit of {TREE_FILES} files or {mebibytes} MiB");
        Err(Diagnostic::error(message).help("name the folder that holds only the output").into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_is_refused_past_either_limit() {
        let mut size = TreeSize::of(Path::new("out"));
        assert!(size.add_file(TREE_BYTES as usize).is_ok() && size.add_file(1).is_err());
        let mut size = TreeSize::of(Path::new("out"));
        assert_eq!((0..).position(|_| size.add_file(0).is_err()), Some(TREE_FILES));
    }
}
