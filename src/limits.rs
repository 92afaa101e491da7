//! Bounds on input that every reader shares. Each is far above real use; `docs/limits.md` lists them.

/// The largest file that is read.
pub const FILE_BYTES: u64 = 64 << 20;
/// The most bytes that one directory of output may hold.
pub const TREE_BYTES: u64 = 1 << 30;
/// The most files that one directory of output may hold.
pub const TREE_FILES: usize = 100_000;
/// The most that compressed data may grow to.
pub const INFLATED_BYTES: u64 = 16 << 20;
/// How deeply lists, maps and folders may nest.
pub const NESTING: usize = 64;
/// How many values YAML aliases may copy in one file.
pub const ALIASED_VALUES: usize = 200_000;
