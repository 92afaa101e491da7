//! The resource blocks that the fixtures create and those that they miss, as text, JSON and LCOV.

use itertools::Itertools;
use serde::Serialize;

use super::escape;
use crate::wording::count;

/// In the order of their files and lines.
#[derive(Clone, Debug)]
pub struct Coverage(Vec<CoveredBlock>);

#[derive(Clone, Debug, Serialize)]
pub struct CoveredBlock {
    pub address: String,
    /// From the working directory.
    pub file: String,
    pub line: usize,
    /// How many fixtures surely create it.
    pub fixtures: usize,
    /// Whether a fixture leaves open how many instances it has.
    #[serde(skip)]
    pub is_count_open: bool,
}

#[derive(Serialize)]
pub struct CoverageJson<'a> {
    blocks: usize,
    covered: usize,
    missed: Vec<&'a str>,
    places: &'a [CoveredBlock],
}

impl CoveredBlock {
    pub(super) fn remark(&self) -> &'static str {
        if self.is_count_open { " (its count is open: set the variables or facts that decide it)" } else { "" }
    }
}

impl Coverage {
    pub fn new(mut blocks: Vec<CoveredBlock>) -> Self {
        blocks.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Self(blocks)
    }

    pub(super) fn missed(&self) -> impl Iterator<Item = &CoveredBlock> {
        self.0.iter().filter(|block| block.fixtures == 0)
    }

    fn covered(&self) -> usize {
        self.0.len() - self.missed().count()
    }

    pub(super) fn text(&self) -> String {
        let mut text = format!("coverage: {} of {}", self.covered(), count(self.0.len(), "resource block"));
        text += if self.covered() < self.0.len() { "; no fixture creates\n" } else { "\n" };
        let width = self.missed().map(|block| block.address.chars().count()).max().unwrap_or(0);
        for block in self.missed() {
            let line = format!("  {:width$}  {}:{}{}", block.address, block.file, block.line, block.remark());
            text += &format!("{}\n", escape::line(&line));
        }
        text
    }

    pub(super) fn json(&self) -> CoverageJson<'_> {
        let missed = self.missed().map(|block| block.address.as_str()).sorted().collect();
        CoverageJson { blocks: self.0.len(), covered: self.covered(), missed, places: &self.0 }
    }

    /// Each block is a function, and its first line a line. Its count is that of the fixtures that create it.
    pub fn lcov(&self) -> String {
        let mut text = String::new();
        for blocks in self.0.chunk_by(|a, b| a.file == b.file) {
            text += &format!("TN:\nSF:{}\n", escape::line(&blocks[0].file));
            for block in blocks {
                text += &format!("FN:{},{}\n", block.line, escape::line(&block.address));
            }
            for block in blocks {
                text += &format!("FNDA:{},{}\n", block.fixtures, escape::line(&block.address));
            }
            let hit = blocks.iter().filter(|block| block.fixtures > 0).count();
            text += &format!("FNF:{}\nFNH:{hit}\n", blocks.len());
            // In JSON, several blocks may start on one line.
            let lines = blocks.chunk_by(|a, b| a.line == b.line);
            let lines = lines.filter_map(|blocks| blocks.iter().min_by_key(|block| block.fixtures)).collect_vec();
            for block in &lines {
                text += &format!("DA:{},{}\n", block.line, block.fixtures);
            }
            let hit = lines.iter().filter(|block| block.fixtures > 0).count();
            text += &format!("LF:{}\nLH:{hit}\nend_of_record\n", lines.len());
        }
        text
    }
}
