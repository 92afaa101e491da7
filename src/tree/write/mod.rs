//! Writing a tree to disk safely.
