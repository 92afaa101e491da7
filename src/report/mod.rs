//! One result type, written in each output format.
