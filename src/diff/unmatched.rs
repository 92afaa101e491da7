//! Tries the rules on files that did not change, to learn which rules match nothing at all.

use super::node::{DiffNode, DiffValue, step_to};
use super::path::PathStep;
use super::read::Opener;
use super::rules::ActiveRules;
use crate::tree::TreePath;

pub fn try_rules(file: &TreePath, contents: &DiffNode, rules: &ActiveRules<'_>) {
    Visitor { file, rules, opener: Opener::new(), path: Vec::new() }.visit(contents);
}

struct Visitor<'a> {
    file: &'a TreePath,
    rules: &'a ActiveRules<'a>,
    opener: Opener,
    path: Vec<PathStep>,
}

impl Visitor<'_> {
    fn visit(&mut self, node: &DiffNode) {
        if self.rules.unmatched().next().is_none() {
            return;
        }
        match &node.value {
            DiffValue::Repeated(items) if items.len() == 1 => {
                for item in items {
                    self.visit(item);
                }
            }
            DiffValue::List(items) | DiffValue::Repeated(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.enter(step_to(items, index), item);
                }
            }
            DiffValue::Map(entries) => {
                for (step, child) in entries.iter() {
                    self.enter(step.clone(), child);
                }
            }
            DiffValue::Lines(lines) => {
                for (_, text) in lines {
                    self.rules.redact(text);
                }
            }
            DiffValue::Scalar(scalar) => {
                self.rules.redact(&scalar.text);
                if let Some(inner) = self.opener.open(scalar, super::read::file_name(self.file, &self.path)) {
                    self.opener.depth += 1;
                    self.visit(&inner);
                    self.opener.depth -= 1;
                }
            }
        }
    }

    fn enter(&mut self, step: PathStep, node: &DiffNode) {
        self.path.push(step);
        self.rules.ignores(self.file, &self.path);
        self.visit(node);
        self.path.pop();
    }
}
