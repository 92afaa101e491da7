//! What Terraform refuses of a configuration as a whole when it plans. The checker looks only for part of this,
//! since it may be given a root that has been applied, in parts or with other files beside it.

use std::collections::HashSet;

use itertools::Itertools;

use super::Evaluator;
use super::refusals::Refusals;
use super::secrets::Secrets;
use crate::source::Span;
use crate::terraform::address::without_keys;
use crate::terraform::collection::ListKind;
use crate::terraform::formula::after_apply;
use crate::terraform::meta::{ProviderName, Repeat, unquoted_text};
use crate::terraform::module::{Class, Module};
use crate::terraform::syntax::Form;
use crate::terraform::text::Builder;
use crate::terraform::{Configuration, Kind, Mode, Reason, Reference, Unknown, Value};

/// Attributes that their providers mark as sensitive.
const SENSITIVE_ATTRIBUTES: [(&str, &str); 8] = [
    ("aws_db_instance", "password"),
    ("aws_iam_access_key", "secret"),
    ("aws_secretsmanager_secret_version", "secret_string"),
    ("aws_ssm_parameter", "value"),
    ("google_service_account_key", "private_key"),
    ("random_password", "result"),
    ("tls_private_key", "private_key_openssh"),
    ("tls_private_key", "private_key_pem"),
];

impl Evaluator<'_> {
    /// `amount` is the value of the `count` or `for_each`.
    pub(super) fn check_repeat(&mut self, repeat: &Repeat, amount: &Value) {
        if self.refusals.is_muted {
            return;
        }
        let (Repeat::Count(expr) | Repeat::ForEach(expr)) = repeat;
        let keys = match amount.kind() {
            Kind::List(_) => amount.items().to_vec(),
            _ => amount.entries().iter().map(|entry| entry.key()).collect(),
        };
        let open_parts = keys.iter().chain([amount]).filter(|it| !it.is_known()).flat_map(open_parts);
        let waited_for =
            open_parts.filter_map(|part| after_apply(&part)).find(|it| !self.is_imported(it.address.as_str()));
        match waited_for {
            Some(attribute) => self.refusals.refuse_waiting(&attribute, &expr.span),
            None => self.refusals.check_for_each_type(repeat, amount),
        }
    }

    /// The checker's share of [`Self::check_repeat`]. With a plan, a state or another root, the attribute may be one
    /// that is applied already.
    pub(super) fn check_open_count(&mut self, amount: &Value, span: &Span) {
        let is_first_plan = self.answers.plan.is_none() && self.answers.states.is_empty() && self.joined.is_empty();
        if !is_first_plan || self.test.is_some() || self.refusals.is_muted {
            return;
        }
        if let Some(Reason::AfterApply(cause)) = amount.as_unknown().map(Unknown::reason)
            && let Some(attribute) = after_apply(&Value::reference(cause.clone(), span))
            && !self.is_imported(attribute.address.as_str())
        {
            self.refusals.refuse_waiting(&attribute, span);
        }
    }

    /// The attributes of an imported resource are read before the plan is made.
    fn is_imported(&self, address: &str) -> bool {
        let imports = self.scopes[0].module.others.iter().filter(|block| block.keyword == "import");
        let mut targets = imports.filter_map(|block| block.body.get("to"));
        targets.any(|target| without_keys(&unquoted_text(target)) == without_keys(address))
    }

    /// Runs when every value has been worked out.
    pub(super) fn check_plan(&mut self, configuration: &Configuration) {
        self.check_blocks_and_outputs(configuration);
        self.check_providers();
        self.check_moves(configuration);
        if let Some(ring) = configuration.apply_order.as_ref().and_then(|order| order.cycle.as_ref())
            && let Some((first, place)) = ring.first()
        {
            let names = ring.iter().map(|(name, _)| name).chain([first]).join(" -> ");
            self.refusals.refuse(
                &format!("blocks wait for each other in a cycle: {names}"),
                place,
                "remove one of the dependencies",
            );
        }
    }

    /// What Terraform refuses whatever has been applied.
    pub(super) fn check_blocks_and_outputs(&mut self, configuration: &Configuration) {
        self.check_outputs(configuration);
        let modules = self.scopes.iter().map(|scope| scope.module.clone()).unique_by(|module| module.folder.clone());
        for module in modules.collect_vec() {
            self.refusals.check_blocks(&module);
        }
    }

    fn check_outputs(&mut self, configuration: &Configuration) {
        let root = self.scopes[0].module.clone();
        for ((_, block), output) in root.of_class(Class::Output).zip(&configuration.outputs) {
            if !output.is_sensitive && self.secrets.is_surely_sensitive(&output.value) {
                let problem = format!("`{}` holds a sensitive value", block.key());
                self.refusals.refuse(&problem, &block.span, "add `sensitive = true` to it");
            }
        }
    }

    fn check_providers(&mut self) {
        let root = self.scopes[0].module.clone();
        let requirements = root.required_providers().filter_map(|(_, it)| it.field("configuration_aliases"));
        let expected: HashSet<String> = requirements.flat_map(|aliases| aliases.each()).map(unquoted_text).collect();
        for instance in 0..self.instances.len() {
            let (scope, name) = self.provider_home(instance);
            let is_there =
                self.provider_block(instance).is_some() || (scope == 0 && expected.contains(&name.to_string()));
            if name.alias.is_some() && !is_there {
                let home = &self.instances[instance];
                let place = self.scopes[home.scope].module.declarations[home.declaration].span.clone();
                let help = "add a `provider` block with that alias, or pass one under `providers`";
                self.refusals.refuse(&format!("the provider `{name}` is not configured"), &place, help);
            }
        }
    }

    fn check_moves(&mut self, configuration: &Configuration) {
        if configuration.moves.is_empty() {
            return;
        }
        let made: HashSet<&str> = configuration.resources.iter().map(|resource| resource.address.as_str()).collect();
        for scope in 0..self.scopes.len() {
            let (module, prefix) = (self.scopes[scope].module.clone(), self.scopes[scope].prefix.clone());
            for moved in module.moves.iter().filter(|moved| made.contains(format!("{prefix}{}", moved.from).as_str())) {
                let problem = format!("`{}` is moved, but still declared", moved.from);
                self.refusals.refuse(&problem, &moved.span, "rename its block too, or remove the move");
            }
        }
    }
}

impl Refusals {
    fn refuse_waiting(&mut self, attribute: &Reference, span: &Span) {
        let problem = format!("the instances depend on `{attribute}`, which is known only after apply");
        self.refuse(&problem, span, "decide by a variable, and use the attribute only in values");
    }

    pub(super) fn check_for_each_type(&mut self, repeat: &Repeat, amount: &Value) {
        let (Repeat::ForEach(expr), Kind::List(list), false) = (repeat, amount.kind(), self.is_muted) else {
            return;
        };
        let keys = list.items();
        // These make a set of a list if their other operand holds sets, which does not always show here.
        let unifies_types = match &expr.form {
            Form::Call(call) => matches!(call.name.as_str(), "coalesce" | "lookup"),
            form => matches!(form, Form::Conditional(_)),
        };
        let may_be_a_set = list.kind() == ListKind::Set || unifies_types;
        // Any other empty tuple may have come from one of those.
        let is_surely_a_list =
            !keys.is_empty() || list.kind() == ListKind::List || matches!(expr.form, Form::Tuple(_) | Form::For(_));
        if !may_be_a_set && is_surely_a_list {
            self.refuse(
                "`for_each` takes a map or a set of strings, and this is a list",
                &expr.span,
                "wrap it in `toset()`",
            );
        } else if amount.is_set()
            && keys.iter().all(|key| matches!(key.kind(), Kind::Number(_) | Kind::Bool(_)))
            && !keys.is_empty()
        {
            self.refuse(
                "the members of a `for_each` set must be strings",
                &expr.span,
                "convert them with `tostring()`",
            );
        }
    }

    fn check_blocks(&mut self, module: &Module) {
        for (problem, place) in &module.mistakes {
            self.refuse(problem, place, "remove it, or correct it");
        }
        for again in module.providers.iter().duplicates_by(|block| ProviderName::of_block(block)) {
            let problem = format!("the provider `{}` is configured twice", ProviderName::of_block(again));
            self.refuse(&problem, &again.span, "give one of them an `alias`");
        }
        let distinct = module.moves.iter().unique_by(|moved| (&moved.from, &moved.to));
        for again in distinct.duplicates_by(|moved| &moved.from) {
            self.refuse(&format!("`{}` is moved to two places", again.from), &again.span, "remove one of the moves");
        }
        let is_declared = |address: &str| {
            let blocks = module.of_class(Class::Resource(Mode::Managed)).chain(module.of_class(Class::Call));
            blocks.map(|(_, block)| block.key().to_string()).contains(&without_keys(address))
        };
        for block in &module.others {
            let address = |name| block.body.get(name).map(unquoted_text);
            match (block.keyword.as_str(), address("from"), address("to")) {
                ("removed", Some(from), _) if is_declared(&from) => {
                    self.refuse(&format!("`{from}` is removed, but still declared"), &block.span, "delete its block");
                }
                ("import", _, Some(to)) if !to.starts_with("module.") && !is_declared(&to) => {
                    self.refuse(&format!("`{to}` is imported, but not declared"), &block.span, "add its block");
                }
                _ => {}
            }
        }
    }
}

impl Secrets {
    /// Whether Terraform itself marks part of the value, and not only our guess at what a provider does.
    fn is_surely_sensitive(&self, value: &Value) -> bool {
        match value.kind() {
            _ if value.is_known() && !value.is_sensitive() => false,
            Kind::List(list) => list.items().iter().any(|item| self.is_surely_sensitive(item)),
            Kind::Object(object) => object.entries().iter().any(|entry| self.is_surely_sensitive(&entry.value)),
            _ if open_parts(value).iter().filter_map(Value::as_reference).any(|it| self.is_marked_by_provider(it)) => {
                true
            }
            _ if !value.is_sensitive() => false,
            _ if self.guessed.is_empty() => true,
            _ => {
                let text = Builder::of(value.decoded());
                let mut secrets = text.runs().filter(|(_, run)| run.tag.sensitive).map(|(range, _)| &text[range]);
                secrets.any(|secret| self.origins.of_text(secret).is_some() && !self.guessed.contains(secret))
            }
        }
    }

    fn is_marked_by_provider(&self, reference: &Reference) -> bool {
        SENSITIVE_ATTRIBUTES.contains(&(reference.address.kind(), reference.attribute()))
            && !self.unmarked.contains(reference)
    }
}

/// The value itself, or for a string the symbols in it.
fn open_parts(value: &Value) -> Vec<Value> {
    match value.kind() {
        Kind::String(_) => Builder::of(value).runs().filter_map(|(_, run)| run.tag.hole.as_deref().cloned()).collect(),
        _ => vec![value.clone()],
    }
}
