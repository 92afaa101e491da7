//! Speed and memory of the whole binary.

fn main() {}
