//! How much of a change a report shows.

#[derive(Clone, Copy)]
pub struct Detail {
    /// Characters of a line, unless more of them changed.
    pub width: usize,
    /// Characters of a line, even if more of them changed.
    pub changed_width: usize,
    /// Lines of one hunk, block or file: of one that adds something, of one that only removes, and of formatting.
    pub added_lines: usize,
    pub removed_lines: usize,
    pub formatting_lines: usize,
    /// How many forms of one removed object or file.
    pub forms: usize,
    /// Changes under one heading. Those that cut or open a flow always show.
    pub changes: usize,
    /// Names of cases, and flows beside a change.
    pub names: usize,
    pub flows: usize,
}

impl Detail {
    pub const BRIEF: Self = Self {
        width: 200,
        changed_width: 2000,
        added_lines: 200,
        removed_lines: 40,
        formatting_lines: 12,
        forms: 1,
        changes: 60,
        names: 5,
        flows: 1,
    };
    pub const FULL: Self = Self {
        width: ALL,
        changed_width: ALL,
        added_lines: ALL,
        removed_lines: ALL,
        formatting_lines: ALL,
        forms: ALL,
        changes: ALL,
        names: ALL,
        flows: ALL,
    };
}

const ALL: usize = usize::MAX;
