//! The suite in this repository: one test for each fixture.

fn main() {}
