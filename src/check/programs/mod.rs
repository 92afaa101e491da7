//! The table of programs: what each one dials, serves, waits for and takes as its proxy.
//!
//! The rows are the TOML files in `table/`, and `schema` says what they may hold. `check/events` applies them.

mod arguments;
pub mod clusters;
pub mod nodes;
mod schema;
pub mod software;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use arguments::CommandLine;
pub use schema::*;

use crate::built_in;

const ROWS: &str = concat!(
    include_str!("table/aws.toml"),
    include_str!("table/clients.toml"),
    include_str!("table/clouds.toml"),
    include_str!("table/clusters.toml"),
    include_str!("table/containers.toml"),
    include_str!("table/installers.toml"),
    include_str!("table/packages.toml"),
    include_str!("table/system.toml"),
);

static TABLE: LazyLock<Table> = LazyLock::new(|| built_in::toml(ROWS));

pub fn table() -> &'static Table {
    &TABLE
}

impl Program {
    /// The row for the program at `path`, by its file's name or else by the whole path.
    pub fn at(path: &str) -> Option<&'static Self> {
        static BY_NAME: LazyLock<HashMap<&str, &Program>> = LazyLock::new(|| {
            let rows = table().programs.iter();
            rows.flat_map(|row| row.names.iter().map(move |name| (name, row))).collect()
        });
        let (folder, name) = path.rsplit_once('/').unwrap_or(("/bin", path));
        let is_system_folder = folder.ends_with("bin") || folder.starts_with("/usr/lib") || folder.starts_with("/lib");
        match BY_NAME.get(name).copied() {
            Some(row) if is_system_folder || !row.only_in_system_folders => Some(row),
            _ => Self::by_path(path),
        }
    }

    pub fn by_path(path: &str) -> Option<&'static Self> {
        table().programs.iter().find(|row| row.paths.matches(path))
    }

    /// The row that has its options and commands.
    pub fn grammar(&'static self) -> &'static Self {
        self.like.as_deref().and_then(Self::at).unwrap_or(self)
    }
}

impl Proxy {
    /// Without a name, the rules of Go's library, which most tools for clusters are written in.
    pub fn named(name: Option<&str>) -> Option<&'static Self> {
        table().proxies.get(name.unwrap_or("go"))
    }
}
