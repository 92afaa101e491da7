//! One difference, with its place.

use super::effects::FlowEffect;
use super::path::KeyPath;
use super::plan::MoveOutcome;
use crate::tree::TreePath;

#[derive(Clone, Debug)]
pub struct Change {
    pub file: TreePath,
    /// For something added, the line of what holds it.
    pub old_line: usize,
    /// For something removed, the line of what held it.
    pub new_line: usize,
    pub path: KeyPath,
    pub edit: Edit,
    pub expanded: Expanded,
    /// Changes that only follow from this one, and are folded into it.
    pub derived: Vec<Derived>,
    pub effects: Vec<FlowEffect>,
}

/// Values are ready to show: keys and tokens in them are already hidden.
#[derive(Clone, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Edit {
    Added(String),
    Removed(String),
    Changed {
        old: String,
        new: String,
    },
    /// A list item at another position, counted from 0.
    Reordered {
        value: String,
        from: usize,
        to: usize,
    },
    /// An object under another name; the path has the new one.
    Renamed {
        from: String,
    },
    /// An object in another file.
    Moved {
        from: String,
    },
    /// Terraform instances whose values are now at another address, which the path has.
    Readdressed {
        from: String,
        fate: MoveOutcome,
    },
    /// One hunk of a text diff.
    Text(Vec<Line>),
    /// The file means the same. The lines are those of every hunk.
    Formatting(Vec<Line>),
    Binary,
    FileAdded,
    FileRemoved,
    FileRenamed {
        from: String,
    },
}

/// What a reader needs besides the edit. Its secrets are hidden too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expanded {
    /// The block or file that was added, removed or replaced, laid out. Empty if one line shows it well.
    pub lines: Vec<Line>,
    /// The rest of the IAM statement that the change is in, such as "Allow on *".
    pub statement: Option<String>,
    /// Why the change is dangerous, where its values do not say.
    pub danger: Option<&'static str>,
}

impl Expanded {
    pub fn map_text(&self, map: impl Fn(&str) -> String) -> Self {
        Self { lines: map_lines(&self.lines, &map), statement: self.statement.as_deref().map(map), ..*self }
    }
}

fn map_lines(lines: &[Line], map: impl Fn(&str) -> String) -> Vec<Line> {
    lines.iter().map(|line| Line { side: line.side, text: map(&line.text) }).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub side: Side,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Old,
    New,
    Both,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derived {
    pub kind: DerivedKind,
    pub file: TreePath,
    pub line: usize,
    pub path: KeyPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DerivedKind {
    /// A digest of the changed file.
    Hash,
    /// A mention of the renamed object or file.
    Reference,
}

impl Change {
    pub(super) fn to_file(file: &TreePath, edit: Edit) -> Self {
        let (expanded, derived, effects) = Default::default();
        Self {
            file: file.clone(),
            old_line: 1,
            new_line: 1,
            path: KeyPath::default(),
            edit,
            expanded,
            derived,
            effects,
        }
    }

    /// All the text that it shows, line by line.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let values = match &self.edit {
            Edit::Added(value) | Edit::Removed(value) => vec![value],
            Edit::Changed { old, new } => vec![old, new],
            _ => Vec::new(),
        };
        let lines = self.edit.hunk().iter().chain(&self.expanded.lines).map(|line| &line.text);
        values.into_iter().chain(lines).map(String::as_str)
    }

    pub(super) fn into_derived(self, kind: DerivedKind) -> Derived {
        Derived { kind, file: self.file, line: self.new_line, path: self.path }
    }
}

impl Edit {
    /// Whether it concerns a file as a whole, and nothing inside it.
    pub fn is_about_file(&self) -> bool {
        matches!(self, Self::FileAdded | Self::FileRemoved | Self::FileRenamed { .. } | Self::Binary)
    }

    /// The same edit with each of its texts rewritten.
    pub fn map_text(&self, map: impl Fn(&str) -> String) -> Self {
        let lines = |lines| map_lines(lines, &map);
        match self {
            Self::Added(value) => Self::Added(map(value)),
            Self::Removed(value) => Self::Removed(map(value)),
            Self::Changed { old, new } => Self::Changed { old: map(old), new: map(new) },
            Self::Reordered { value, from, to } => Self::Reordered { value: map(value), from: *from, to: *to },
            Self::Renamed { from } => Self::Renamed { from: map(from) },
            Self::Readdressed { from, fate } => Self::Readdressed { from: map(from), fate: *fate },
            Self::Moved { from } => Self::Moved { from: map(from) },
            Self::FileRenamed { from } => Self::FileRenamed { from: map(from) },
            Self::Text(hunk) => Self::Text(lines(hunk)),
            Self::Formatting(hunk) => Self::Formatting(lines(hunk)),
            Self::Binary | Self::FileAdded | Self::FileRemoved => self.clone(),
        }
    }

    pub fn hunk(&self) -> &[Line] {
        match self {
            Self::Text(hunk) | Self::Formatting(hunk) => hunk,
            _ => &[],
        }
    }
}

impl Side {
    pub fn lines(self, texts: impl IntoIterator<Item = String>) -> Vec<Line> {
        texts.into_iter().map(|text| Line { side: self, text }).collect()
    }

    pub fn sign(self) -> char {
        match self {
            Self::Old => '-',
            Self::New => '+',
            Self::Both => ' ',
        }
    }
}
