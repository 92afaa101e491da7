//! What Terraform would refuse. Evaluation goes on past it with an unknown, and it is mentioned once.

use std::collections::HashSet;

use crate::source::{Diagnostic, Span};
use crate::suggest;
use crate::terraform::module::{Class, Declaration, Module};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::{Expr, Form, Surroundings};
use crate::terraform::target::{DeclarationKey, NameMeaning};
use crate::terraform::{Reason, Refusal, RefusalKind, Unknown, Value, functions};

/// The most that are mentioned in one configuration.
const MAX_MENTIONED: usize = 50;

#[derive(Default)]
pub(super) struct Refusals {
    pub found: Vec<Refusal>,
    /// The file and offset of each, since a block is evaluated once for each instance.
    places: HashSet<(String, usize)>,
    /// Set inside a block that may have no instances, where Terraform may never evaluate the expression.
    pub is_muted: bool,
}

impl Refusals {
    fn is_full(&self) -> bool {
        self.found.len() > MAX_MENTIONED
    }

    pub fn add(&mut self, kind: RefusalKind, place: &Span, mut warning: Diagnostic) {
        if self.is_full() || !self.places.insert((place.source().path().to_owned(), place.range().start)) {
            return;
        }
        if self.found.len() == MAX_MENTIONED {
            warning =
                Diagnostic::warning(format!("Terraform would refuse more than these {MAX_MENTIONED} expressions"));
        }
        self.found.push(Refusal { kind, warning });
    }

    pub fn refuse(&mut self, problem: &str, place: &Span, help: &str) {
        let warning = Diagnostic::warning(format!("Terraform would refuse this: {problem}"));
        self.add(RefusalKind::Expression, place, warning.at(&place.first_line()).help(help));
    }

    /// `place` is where the fault is, and `user` the expression that meets it.
    fn mention(&mut self, problem: &str, place: &Span, user: &Span) {
        let mut warning =
            Diagnostic::warning(format!("Terraform would refuse this: {problem}")).at(&place.first_line());
        if user.source() != place.source() || !user.range().contains(&place.range().start) {
            warning = warning.label(&user.first_line(), "needed here");
        }
        self.add(
            RefusalKind::Expression,
            place,
            warning.help("correct it; whatever depends on it is unknown until then"),
        );
    }

    /// Turns a failure of the expression at `span` into an unknown value, so that it costs only what depends on it.
    pub fn or_unknown(&mut self, result: Eval<Value>, span: &Span) -> Eval<Value> {
        result.or_else(|stop| Ok(Value::unknown(self.reason_for(stop, span)?, span)))
    }

    /// Why the expression at `span` has no value, unless that ends the evaluation.
    pub fn reason_for(&mut self, stop: Stop, span: &Span) -> Eval<Unknown> {
        match stop {
            Stop::Unknown(why) => Ok(why),
            Stop::Invalid(why) => {
                if let (Reason::Invalid(problem), false) = (why.reason(), self.is_muted) {
                    self.mention(problem, why.span(), span);
                }
                Ok(why)
            }
            Stop::Fatal(_) => Err(stop),
        }
    }

    /// Terraform refuses a name that is not declared even inside `try`, or in a branch that is not taken.
    pub fn check_names(&mut self, module: &Module) {
        for declaration in &module.declarations {
            let meta = &declaration.meta;
            let addresses = meta.depends_on.iter().chain(meta.in_lifecycle("replace_triggered_by"));
            for expr in declaration.expressions().chain(addresses) {
                expr.visit_uses_in_context(&mut |used, context| {
                    if !self.is_full()
                        && let Some(problem) = wrong_name(module, used, context)
                    {
                        self.mention(&problem, &used.span, &used.span);
                    }
                });
            }
        }
    }

    pub fn check_arguments(&mut self, call: &Declaration, called: &Module) {
        for argument in call.body.attributes().iter().filter(|it| !matches!(it.name.as_str(), "source" | "version")) {
            let variable = DeclarationKey::new(Class::Variable, &argument.name);
            if called.find(variable).is_none() && !self.is_full() {
                let problem = format!("in `{}`, {}", call.key(), not_declared(called, variable));
                self.mention(&problem, &argument.span, &argument.span);
            }
        }
    }
}

pub(super) fn wrong_name(module: &Module, used: &Expr, context: Surroundings) -> Option<String> {
    match &used.form {
        // With no blocks to make, Terraform never looks inside. With some, the evaluation meets the name.
        _ if context.in_dynamic_block => None,
        Form::Name(name, path) if path.is_empty() && !matches!(name.as_str(), "count" | "each") => {
            Some(format!("`{name}` is not defined here"))
        }
        Form::Name(root, path) => match NameMeaning::of(root, path)? {
            (NameMeaning::Declaration(key), _) if module.find(key).is_none() => Some(not_declared(module, key)),
            _ => None,
        },
        Form::Call(call) if !context.in_try && !functions::exists(&call.name) => Some(no_function(&call.name)),
        _ => None,
    }
}

pub(super) fn no_function(name: &str) -> String {
    match name {
        "list" => return "there is no function `list` since Terraform 0.15; write `tolist([...])`".to_owned(),
        "map" => return "there is no function `map` since Terraform 0.15; write `tomap({...})`".to_owned(),
        _ => {}
    }
    format!("there is no function `{name}`{}", suggest::hint(name, functions::names()))
}

pub(super) fn not_declared(module: &Module, key: DeclarationKey<'_>) -> String {
    let others = module.of_class(key.class).filter(|(_, other)| other.kind == key.kind);
    format!("`{key}` is not declared{}", suggest::hint(key.name, others.map(|(_, other)| other.name.as_str())))
}
