//! `moved` blocks, applied to addresses as Terraform applies them to its state.

use std::collections::{HashMap, HashSet};

use super::address::prefixes;

/// A `moved` block, with whole addresses: of a resource, a module call, or one instance of either.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Move {
    pub from: String,
    pub to: String,
}

pub struct Moves<'a> {
    by_start: HashMap<&'a str, &'a str>,
    /// Both ends of each move, without their last key.
    mentioned: HashSet<&'a str>,
}

impl<'a> Moves<'a> {
    pub fn new(moves: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let by_start: HashMap<_, _> = moves.into_iter().collect();
        let ends = by_start.iter().flat_map(|(from, to)| [*from, *to]);
        let mentioned = ends.filter_map(|end| prefixes(end).into_iter().rfind(|start| !start.ends_with(']'))).collect();
        Self { by_start, mentioned }
    }

    /// Whether a move starts or ends at this block, or at one of its instances.
    pub fn mentions(&self, block: &str) -> bool {
        self.mentioned.contains(block)
    }

    /// Where an instance ends up, after any chain of moves.
    pub fn apply(&self, address: &str) -> String {
        let (mut address, mut used) = (address.to_owned(), Vec::new());
        while let Some((from, moved)) = self.next_move(&address, &used) {
            used.push(from);
            address = moved;
        }
        address
    }

    /// Each move is made once, or one into a child module would match its own result for ever.
    fn next_move(&self, address: &str, used: &[&str]) -> Option<(&'a str, String)> {
        prefixes(address).into_iter().rev().find_map(|prefix| {
            if used.contains(&prefix) {
                return None;
            }
            let (&from, &to) = self.by_start.get_key_value(prefix)?;
            let rest = &address[prefix.len()..];
            // A move to one instance takes only the instance that has no key.
            (!(rest.starts_with('[') && to.ends_with(']'))).then(|| (from, format!("{to}{rest}")))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_take_whole_blocks_single_instances_and_chains() {
        let moves = Moves::new([
            ("t.a", "t.b"),
            ("t.b[1]", "t.c"),
            ("t.one", "t.one[\"x\"]"),
            ("module.m", "module.m.module.inner"),
        ]);
        for (old, new) in [
            ("t.a[0]", "t.b[0]"),
            ("t.a[1]", "t.c"),
            ("t.ab", "t.ab"),
            ("t.one", "t.one[\"x\"]"),
            ("t.one[\"y\"]", "t.one[\"y\"]"),
            ("module.m.t.a", "module.m.module.inner.t.a"),
        ] {
            assert_eq!(moves.apply(old), new);
        }
    }
}
