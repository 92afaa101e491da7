//! How an unknown value is made from others, so that a golden changes when the expression does.

use compact_str::CompactString;

use super::Value;
use super::collection::Summary;
use super::syntax::BinaryOperator;

/// A larger or deeper formula could not be read, so only the reason for its unknown is kept.
const MAX_BYTES: usize = 4 << 10;
const MAX_DEPTH: usize = 8;

#[derive(Debug)]
pub(super) enum Operation {
    Call(CompactString),
    Binary(BinaryOperator),
    Conditional,
    Index,
    Not,
}

#[derive(Debug)]
pub(super) struct Formula {
    pub operation: Operation,
    pub operands: Vec<Value>,
    pub size: usize,
    pub depth: usize,
}

impl Formula {
    pub fn new(operation: Operation, operands: &[Value]) -> Option<Self> {
        let Summary { size, depth, .. } = operands.iter().map(Value::summary).fold(Summary::LEAF, Summary::with);
        (size <= MAX_BYTES && depth < MAX_DEPTH).then(|| Self {
            operation,
            operands: operands.to_vec(),
            size,
            depth: depth + 1,
        })
    }
}
