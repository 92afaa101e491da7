//! Paths inside a tree.

use std::borrow::Borrow;
use std::fmt;
use std::path::{MAIN_SEPARATOR, Path};

/// A path from a tree's root: `/` between its parts, no `.` part, and `..` only at the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TreePath(String);

impl TreePath {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn new(path: &str) -> Self {
        Self::root().join(path)
    }

    pub fn of(path: &Path) -> Self {
        Self::new(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
    }

    /// Follows `relative` from here, by its text alone. An absolute path replaces this one.
    pub fn join(&self, relative: &str) -> Self {
        let mut path = if relative.starts_with('/') { "/".to_owned() } else { self.0.clone() };
        path.reserve(relative.len() + 1);
        for part in relative.split('/').filter(|part| !matches!(*part, "" | ".")) {
            let last = path.rfind('/').map_or(0, |slash| slash + 1);
            if part == ".." && !matches!(&path[last..], "" | "..") {
                path.truncate(if last == 1 { 1 } else { last.saturating_sub(1) });
            } else {
                if !path.is_empty() && !path.ends_with('/') {
                    path.push('/');
                }
                path.push_str(part);
            }
        }
        Self(path)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn parent(&self) -> Self {
        self.join("..")
    }

    /// The folders that hold the path, from its own up to the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        let ends = self.0.rmatch_indices('/').map(|(at, _)| at).chain((!self.0.is_empty()).then_some(0));
        ends.map(|end| Self(self.0[..end].to_owned()))
    }

    /// Whether the path lies somewhere below `folder`, which is not the root.
    pub fn is_under(&self, folder: &Self) -> bool {
        self.0.strip_prefix(&folder.0).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Whether the path stays under the root.
    pub fn is_inside(&self) -> bool {
        !(self.0 == ".." || self.0.starts_with("../") || self.0.starts_with('/'))
    }
}

impl Borrow<str> for TreePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_empty() { "." } else { &self.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::TreePath;

    #[test]
    fn paths_are_normalised_and_know_when_they_leave() {
        for (written, normal, inside) in [
            ("./data//a", "data/a", true),
            ("a/b/../../c", "c", true),
            ("a/../../../c", "../../c", false),
            ("/etc/../hosts", "/hosts", false),
            ("..data", "..data", true),
        ] {
            let path = TreePath::new(written);
            assert_eq!((path.as_str(), path.is_inside()), (normal, inside));
        }
    }
}
