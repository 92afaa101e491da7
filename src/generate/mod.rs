//! The generators, each of which turns a fixture into a tree of files.

pub mod kops;
