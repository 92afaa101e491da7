//! Replaces the directories in a folder atomically: after a crash, each is wholly old or wholly new.
//!
//! A new tree is built in [`STAGED`] and exchanged with the old one in a single system call. Where
//! there is no such call, the old tree steps aside into [`ASIDE`] first, and whoever takes the lock
//! next puts it back if the new one never arrived.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{failed, folders_of, plain_path, refuse_link};
use crate::source::Result;
use crate::tree::{Tree, TreePath};

/// Holds a tree on its way in or out. It is always safe to delete.
const STAGED: &str = ".goldpath-staged";
/// Holds a whole old tree under its name.
const ASIDE: &str = ".goldpath-aside";
/// Only for file systems that cannot lock a folder.
const LOCK: &str = ".goldpath-lock";

/// A write lock on the folder. Other threads and processes wait until it is dropped.
pub struct Store {
    root: PathBuf,
    _lock: File,
}

impl Store {
    /// Waits for other writers, then clears up after any that died.
    pub fn lock(root: &Path) -> Result<Self> {
        refuse_link(root)?;
        fs::create_dir_all(root).map_err(failed("create", root))?;
        let lock = match File::open(root).and_then(|folder| folder.lock().map(|()| folder)) {
            Ok(folder) => folder,
            Err(_) => lock_file(&root.join(LOCK))?,
        };
        let store = Self { root: root.to_owned(), _lock: lock };
        store.tidy()?;
        Ok(store)
    }

    /// Reads one tree while no writer is at work, without writing anything. `None` if there is none.
    pub fn peek(root: &Path, name: &str) -> Result<Option<Tree>> {
        let shared = |path: &Path| File::open(path).and_then(|file| file.lock_shared().map(|()| file));
        let _lock = shared(root).or_else(|_| shared(&root.join(LOCK)));
        load(&root.join(name))
    }

    pub fn read(&self, name: &str) -> Result<Option<Tree>> {
        load(&self.place(name)?)
    }

    /// Puts `new` in the place of `old`, which is what [`Store::read`] gave.
    pub fn replace(&self, name: &str, old: Option<&Tree>, new: &Tree) -> Result<()> {
        let place = self.place(name)?;
        refuse_link(&place)?;
        let staged = self.root.join(STAGED);
        let replaced = stage(&staged, &place, old, new).and_then(|()| {
            let swapped = match old {
                None => fs::rename(&staged, &place),
                Some(_) => exchange(&staged, &place).or_else(|_| self.exchange_in_steps(name)),
            };
            Ok(swapped.map_err(failed("replace", &place))?)
        });
        replaced.and(self.tidy())
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let place = self.place(name)?;
        match fs::rename(&place, self.root.join(STAGED)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(failed("remove", &place)(error).into()),
            _ => self.tidy(),
        }
    }

    fn place(&self, name: &str) -> Result<PathBuf> {
        Ok(self.root.join(plain_path(&TreePath::new(name))?))
    }

    fn exchange_in_steps(&self, name: &str) -> io::Result<()> {
        let (place, staged, aside) = (self.root.join(name), self.root.join(STAGED), self.root.join(ASIDE));
        fs::create_dir(&aside)?;
        fs::rename(&place, aside.join(name))?;
        fs::rename(&staged, &place)?;
        fs::rename(aside.join(name), &staged)
    }

    fn tidy(&self) -> Result<()> {
        let aside = self.root.join(ASIDE);
        if aside.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            self.put_back(&aside).map_err(failed("restore", &aside))?;
        }
        for leftover in [aside, self.root.join(STAGED)] {
            discard(&leftover).map_err(failed("remove", &leftover))?;
        }
        Ok(())
    }

    fn put_back(&self, aside: &Path) -> io::Result<()> {
        for entry in fs::read_dir(aside)? {
            let name = entry?.file_name();
            if self.root.join(&name).symlink_metadata().is_err() {
                fs::rename(aside.join(&name), self.root.join(&name))?;
            }
        }
        Ok(())
    }
}

fn lock_file(path: &Path) -> Result<File> {
    refuse_link(path)?;
    let file = File::options().create(true).write(true).truncate(false).open(path);
    Ok(file.and_then(|file| file.lock().map(|()| file)).map_err(failed("lock", path))?)
}

fn load(place: &Path) -> Result<Option<Tree>> {
    match Tree::load(place) {
        Err(_) if place.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) => Ok(None),
        loaded => loaded.map(Some),
    }
}

/// Builds `new` in `staged`. A file that has not changed is linked from `place`, and so keeps its mode and time.
fn stage(staged: &Path, place: &Path, old: Option<&Tree>, new: &Tree) -> Result<()> {
    let folders = folders_of(new)?;
    fs::create_dir(staged).map_err(failed("write", place))?;
    for folder in folders {
        fs::create_dir(staged.join(&folder)).map_err(failed("create", &place.join(&folder)))?;
    }
    for (path, bytes) in new.held() {
        let (from, to) = (place.join(path.as_str()), staged.join(path.as_str()));
        let unchanged = old.is_some_and(|old| old.held().get(path) == Some(bytes));
        if !unchanged || fs::hard_link(&from, &to).is_err() {
            write_durably(&to, bytes).map_err(failed("write", &from))?;
        }
    }
    Ok(())
}

/// Syncs the file, because some file systems report a full disk only then.
fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}

/// Removes whatever is at `path`. A link is removed, never followed.
fn discard(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| remove_read_only(path)),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// A folder's files cannot be removed while it is read-only.
fn remove_read_only(path: &Path) -> io::Result<()> {
    for entry in WalkDir::new(path).into_iter().filter_entry(|entry| entry.file_type().is_dir()) {
        let entry = entry?;
        let mut permissions = fs::metadata(entry.path())?.permissions();
        #[expect(clippy::permissions_set_readonly_false, reason = "the folder is about to be removed")]
        permissions.set_readonly(false);
        fs::set_permissions(entry.path(), permissions)?;
    }
    fs::remove_dir_all(path)
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::write::merge_into;

    fn contents(root: &Path) -> Vec<String> {
        let tree = Tree::load(root).unwrap();
        tree.held().iter().map(|(path, bytes)| format!("{path}={}", String::from_utf8_lossy(bytes))).collect()
    }

    #[test]
    fn the_next_writer_recovers_from_a_death_at_any_step() {
        let states: [(&[(&str, &str)], &str); 4] = [
            (&[("x/f", "old"), (".goldpath-staged/f", "ne")], "x/f=old"),
            (&[(".goldpath-aside/x/f", "old"), (".goldpath-staged/f", "new")], "x/f=old"),
            (&[(".goldpath-aside/x/f", "old"), ("x/f", "new")], "x/f=new"),
            (&[(".goldpath-staged/f", "old"), ("x/f", "new")], "x/f=new"),
        ];
        for (left, recovered) in states {
            let root = tempfile::tempdir().unwrap();
            merge_into(root.path(), &left.iter().copied().collect()).unwrap();
            Store::lock(root.path()).unwrap();
            assert_eq!(contents(root.path()), [recovered]);
        }
    }

    #[test]
    fn exchanging_in_steps_ends_as_the_single_call_does() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::lock(root.path()).unwrap();
        merge_into(root.path(), &Tree::from_iter([("x/f", "old"), (".goldpath-staged/f", "new")])).unwrap();
        store.exchange_in_steps("x").unwrap();
        assert_eq!(contents(root.path()), [".goldpath-staged/f=old", "x/f=new"]);
    }

    #[test]
    fn a_tree_that_cannot_be_written_leaves_the_old_one() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::lock(root.path()).unwrap();
        let old = Tree::from_iter([("f", "old")]);
        store.replace("x", None, &old).unwrap();
        let file_and_folder = Tree::from_iter([("f", "new"), ("g", ""), ("g/h", "")]);
        assert!(store.replace("x", Some(&old), &file_and_folder).is_err());
        assert_eq!(contents(root.path()), ["x/f=old"]);
    }
}
