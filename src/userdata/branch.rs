//! Which arms of the undecided branches around it a step is in.

use std::iter::successors;

/// A branch is told by its innermost turns alone.
const MAX_TURNS: usize = 64;

/// Going into one arm of a fork, or getting past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Turn {
    fork: usize,
    arm: usize,
    /// If not, that arm ends the script, and the step comes after it.
    is_taken: bool,
}

impl Turn {
    pub fn first_arm(fork: usize) -> Self {
        Self { fork, arm: 0, is_taken: true }
    }

    pub fn next_arm(self) -> Self {
        Self { arm: self.arm + 1, ..self }
    }

    pub fn avoided(self) -> Self {
        Self { is_taken: false, ..self }
    }

    fn excludes(self, other: Self) -> bool {
        if self.fork != other.fork {
            return false;
        }
        if self.arm == other.arm { self.is_taken != other.is_taken } else { self.is_taken && other.is_taken }
    }
}

/// The turns that lead to a step. The default is the trunk, which every boot runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Branch(Vec<Turn>);

impl Branch {
    /// Whether one boot can run steps of both.
    pub fn meets(&self, other: &Self) -> bool {
        !self.0.iter().any(|own| other.0.iter().any(|theirs| own.excludes(*theirs)))
    }
}

/// A branch in [`Branches`]. The default is the trunk.
#[derive(Clone, Copy, Debug, Default)]
pub struct BranchId(Option<usize>);

/// Every branch of a boot, each as the branch that it leaves and one more turn.
#[derive(Debug, Default)]
pub struct Branches(Vec<(BranchId, Turn)>);

impl Branches {
    pub(super) fn extend(&mut self, parent: BranchId, turn: Turn) -> BranchId {
        self.0.push((parent, turn));
        BranchId(Some(self.0.len() - 1))
    }

    pub fn get(&self, id: BranchId) -> Branch {
        let node = |id: BranchId| self.0.get(id.0?);
        let nodes = successors(node(id), |(parent, _)| node(*parent));
        Branch(nodes.take(MAX_TURNS).map(|(_, turn)| *turn).collect())
    }
}
