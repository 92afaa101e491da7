//! Assignments, and the builtins that declare variables.

use std::rc::Rc;

use super::builtins::{has_letter, is_flag};
use super::expand::Purpose;
use super::syntax::{Assigned, Assignment};
use super::variables::{VariableAttribute, array, elements, is_array, is_name};
use super::{ExitStatus, Shell};
use crate::userdata::Text;

/// The name and value of `NAME=value`.
pub(in crate::userdata) fn binding(word: &Text) -> Option<(String, Text)> {
    let (name, value) = word.split_once('=')?;
    is_name(name).then(|| (name.to_owned(), word.part(value)))
}

impl Shell<'_> {
    /// `export`, `local` and their kin.
    pub(super) fn declare(&mut self, program: &str, operands: &[Text], assignments: &[Assignment]) {
        let has = |letter| operands.iter().any(|word| has_letter(word, letter));
        let is_local = self.frame.is_function && !matches!(program, "export" | "readonly") && !has('g');
        let is_reference = program != "export" && has('n');
        let unexports = (program == "export" && has('n')) || operands.iter().any(|word| word.as_str() == "+x");
        let declare = |shell: &mut Self, name: &str, assign: &dyn Fn(&mut Self)| {
            if is_local {
                shell.frame.shadowed.extend(shell.variables.with_attributes(name));
            }
            if program == "export" || has('x') || unexports {
                shell.variables.give(name, VariableAttribute::Exported, !unexports);
            }
            if has('A') {
                shell.variables.give(name, VariableAttribute::Associative, true);
            }
            assign(shell);
            if is_reference && let Some(target) = shell.variables.get(name).cloned() {
                shell.variables.give(&target, VariableAttribute::Opaque, true);
            }
            if is_reference || ['i', 'l', 'u'].into_iter().any(has) {
                shell.variables.give(name, VariableAttribute::Opaque, true);
            }
            if program == "readonly" || has('r') {
                shell.variables.give(name, VariableAttribute::ReadOnly, true);
            }
        };
        // All the values are expanded before the first is assigned.
        let values: Vec<Text> = assignments.iter().map(|assignment| self.assigned(assignment)).collect();
        for word in operands.iter().filter(|word| !is_flag(word)) {
            let (name, value) = binding(word).map_or((word.to_string(), None), |(name, value)| (name, Some(value)));
            if has('f') {
                Rc::make_mut(&mut self.functions).entry(name).and_modify(|function| function.exported = true);
            } else if self.is_open(&name) {
                self.variables.mark_unread();
            } else {
                declare(self, &name, &|shell| {
                    if value.is_some() || is_local {
                        shell.assign(&name, value.clone());
                    }
                });
            }
        }
        for (assignment, value) in assignments.iter().zip(values) {
            let name = self.written(&assignment.name).to_owned();
            declare(self, &name, &|shell| shell.store(assignment, value.clone()));
        }
    }

    pub(super) fn perform(&mut self, assignment: &Assignment) {
        let value = self.assigned(assignment);
        self.store(assignment, value);
    }

    fn assigned(&mut self, assignment: &Assignment) -> Text {
        match &assignment.value {
            Assigned::Word(word) => self.expand(word),
            Assigned::Array(words) => {
                self.needs_bash("an array", &assignment.name);
                array(&self.fields(words, Purpose::Value))
            }
        }
    }

    fn store(&mut self, assignment: &Assignment, value: Text) {
        let script = self.script.clone();
        let name = script.text.get(assignment.name.clone()).unwrap_or_default();
        if self.variables.has(name, VariableAttribute::ReadOnly) {
            return;
        } else if self.variables.has(name, VariableAttribute::Associative) {
            return self.store_by_key(name, assignment, value);
        }
        let before = self.variables.get(name);
        let value = match (&assignment.value, &assignment.index) {
            (Assigned::Word(_), None) if !before.is_some_and(|it| is_array(it)) => match before {
                Some(before) if assignment.append => Text::join([before, &value], ""),
                _ => value,
            },
            (Assigned::Word(_), index) => {
                let mut all = before.map(elements).unwrap_or_default();
                let at = index.as_ref().map_or(Some(0), |index| usize::try_from(self.arithmetic(index)?).ok());
                let Some(at) = at.filter(|at| *at <= all.len() && !all.iter().any(|it| self.is_ragged(it))) else {
                    return self.variables.give(name, VariableAttribute::Opaque, true);
                };
                let value = match all.get(at) {
                    Some(before) if assignment.append => Text::join([before, &value], ""),
                    _ => value,
                };
                all.splice(at..all.len().min(at + 1), [value]);
                array(&all)
            }
            (Assigned::Array(_), _) => {
                let kept = match before {
                    Some(before) if assignment.append => elements(before),
                    _ => Vec::new(),
                };
                let added = elements(&value);
                if added.iter().any(|element| element.starts_with('[') && element.contains("]=")) {
                    self.variables.give(name, VariableAttribute::Opaque, true);
                }
                array(&[kept, added].concat())
            }
        };
        self.spend(value.footprint());
        self.assign(name, Some(value));
    }

    fn store_by_key(&mut self, name: &str, assignment: &Assignment, value: Text) {
        if let Some(key) = &assignment.index {
            let element = format!("{name}[{}]", self.expand(key).as_str());
            return if assignment.append { self.assign_unknown(&element) } else { self.assign(&element, Some(value)) };
        }
        if !assignment.append {
            self.variables.remove_elements(name);
        }
        for entry in elements(&value) {
            let (key, value) = entry.split_once("]=").unwrap_or_default();
            self.assign(&format!("{name}{key}]"), Some(entry.part(value)));
        }
    }

    /// Follows a command with `NAME=value` words before it.
    pub(super) fn with_assignments(
        &mut self,
        assignments: &[Assignment],
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let mut before = Vec::new();
        for assignment in assignments {
            let name = self.written(&assignment.name).to_owned();
            let was = (self.variables.get(&name).cloned(), self.variables.has(&name, VariableAttribute::Exported));
            self.perform(assignment);
            self.variables.give(&name, VariableAttribute::Exported, true);
            before.push((name, was));
        }
        let status = run(self);
        for (name, (value, was_exported)) in before.into_iter().rev() {
            self.variables.set(&name, value);
            self.variables.give(&name, VariableAttribute::Exported, was_exported);
        }
        status
    }
}
