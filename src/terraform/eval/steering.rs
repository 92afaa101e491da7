//! Describes meta-arguments, and the blocks that make no resource, by the table in [`language`].

use std::collections::HashSet;

use itertools::Itertools;

use super::open::named;
use super::{CellId, Env, Evaluator};
use crate::source::Span;
use crate::terraform::address::without_keys;
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind};
use crate::terraform::language::{self, ArgumentTreatment};
use crate::terraform::meta::{ProviderName, Repeat};
use crate::terraform::module::{Class, Declaration, Module};
use crate::terraform::steering::{GoldenSection, Steering, SteeringBlock};
use crate::terraform::stop::Eval;
use crate::terraform::syntax::{self, Access, Block, Body, Expr, Form};
use crate::terraform::{Reason, Reference, Unknown, Value};

/// Names that mean something in the blocks that are not expanded here, such as an `import` with `for_each`.
const UNEXPANDED_NAMES: [&str; 5] = ["count", "each", "self", "key_provider", "method"];

type DescribedArguments<'a> = Vec<(&'a str, &'a Expr)>;

impl Evaluator<'_> {
    /// Runs when every value has been worked out.
    pub(super) fn steering(&mut self) -> Eval<Steering> {
        let mut steering = Steering::default();
        for instance in 0..self.instances.len() {
            self.refusals.is_muted = self.instances[instance].may_exist.is_some();
            steering.of_resources.push(self.resource_steering(instance)?);
        }
        let mut described = HashSet::new();
        for scope in 0..self.scopes.len() {
            self.refusals.is_muted = self.scopes[scope].may_exist.is_some();
            let (module, prefix) = (self.scopes[scope].module.clone(), self.scopes[scope].prefix.clone());
            let mut blocks = self.declared_steering(scope, &module)?;
            blocks.extend(self.unexpanded_blocks(scope, &module)?);
            for block in &mut blocks {
                block.name.insert_str(0, &prefix);
            }
            // These are constants, and so the same in every instance of a module.
            let call = without_keys(&prefix);
            if described.insert(call.clone()) {
                blocks.extend(self.terraform_settings(scope, &module, &call)?);
            }
            blocks.iter().try_for_each(|block| self.budget.add_to_result(&block.body, block.body.span()))?;
            steering.blocks.append(&mut blocks);
        }
        steering.blocks.extend(self.call_steering()?);
        steering.named_secrets = self.named_secrets();
        self.refusals.is_muted = false;
        Ok(steering)
    }

    fn resource_steering(&mut self, instance: usize) -> Eval<Value> {
        let (scope, binding) = (self.instances[instance].scope, self.instances[instance].binding.clone());
        let module = self.scopes[scope].module.clone();
        let resource = &module.declarations[self.instances[instance].declaration];
        let (span, address) = (&resource.span, self.instances[instance].address.clone());
        let own = Value::reference(Reference::to(&address), span);
        let mut entries =
            binding.within(scope, |env| self.meta_arguments(scope, resource, &Env::Bound("self", &own, env)))?;
        let provisioners = entries.iter().find(|entry| entry.name == "provisioner");
        if let Some(digests) = self.upload_digests(instance, provisioners.map_or(&[], |it| it.value.items()), span)? {
            entries.push(Entry::new("file_digests", span, digests));
        }
        let provider = self.provider_title(instance);
        if provider != ProviderName::implied_by(&resource.kind).to_string() {
            entries.push(Entry::new("provider", span, Value::string(&provider, span)));
        }
        let steering = block(entries, span);
        self.budget.add_to_result(&steering, span)?;
        Ok(steering)
    }

    /// What a resource, a module call or an output has besides its values.
    fn meta_arguments(&mut self, scope: usize, declaration: &Declaration, env: &Env<'_>) -> Eval<Vec<Entry>> {
        let (meta, span) = (&declaration.meta, &declaration.span);
        let nested =
            [("lifecycle", &meta.lifecycle), ("provisioner", &meta.provisioner), ("connection", &meta.connection)];
        let nested = nested.into_iter().filter_map(|(name, expr)| Some((name, expr.as_ref()?))).collect();
        let mut entries = self.describe_arguments("resource", nested, scope, env)?;
        // What a variable or a local stands for is listed with the implicit dependencies.
        let is_block = |used: &&Expr| !matches!(&used.form, Form::Name(root, _) if root == "var" || root == "local");
        if let Some(blocks) = self.addresses(meta.depends_on.iter().filter(is_block).collect(), scope, env)? {
            entries.push(Entry::new("depends_on", span, blocks));
        }
        if !meta.provider_keys.is_empty() {
            let keys = meta.provider_keys.iter().map(|key| self.eval_or_unknown(key, env)).try_collect()?;
            entries.push(Entry::new("provider_keys", span, Value::list(ListKind::List, keys, span)));
        }
        if let Some(repeat) = &meta.repeat
            && let Some(amount) = self.open_amounts.get(&(scope, declaration.key().to_string()))
        {
            let keyword = if matches!(repeat, Repeat::Count(_)) { "count" } else { "for_each" };
            entries.push(Entry::new(keyword, span, amount.clone()));
        }
        Ok(entries)
    }

    /// Of a module instance's variables and outputs.
    fn declared_steering(&mut self, scope: usize, module: &Module) -> Eval<Vec<SteeringBlock>> {
        let (env, mut blocks) = (Env::Module(scope), Vec::new());
        for (class, keyword, section) in [
            (Class::Variable, "variable", GoldenSection::Variables),
            (Class::Output, "output", GoldenSection::OutputSettings),
        ] {
            for (index, declaration) in module.of_class(class) {
                // A validation is about every input, so it is shown for any value and not for this one.
                let any: &[&str] = if class == Class::Variable { &["var"] } else { &[] };
                let arguments = arguments_of(&declaration.body);
                let mut entries = self.describe_with_names(any, keyword, arguments, scope, &declaration.span)?;
                entries.extend(self.type_of_open_variable(scope, index, declaration)?);
                if !declaration.meta.depends_on.is_empty() {
                    entries.extend(self.meta_arguments(scope, declaration, &env)?);
                }
                if !entries.is_empty() {
                    let (name, body) = (declaration.name.to_string(), block(entries, &declaration.span));
                    blocks.push(SteeringBlock { section, name, body });
                }
            }
        }
        Ok(blocks)
    }

    /// A type's effect is in the values, except that it has yet to drop attributes from one that is open.
    fn type_of_open_variable(&mut self, scope: usize, index: usize, variable: &Declaration) -> Eval<Option<Entry>> {
        if variable.class != Class::Variable {
            return Ok(None);
        }
        let Some(written) = variable.body.get("type") else { return Ok(None) };
        if self.force(CellId::Declaration { scope, index })?.as_symbol().is_none() {
            return Ok(None);
        }
        let (of, span) = (self.constraint(written)?, &written.span);
        Ok(of.has_attributes().then(|| Entry::new("type", span, Value::string(&of.to_string(), span))))
    }

    /// Of each call that has meta-arguments. Where the number of instances is open, other values can only name the
    /// call's outputs, so those are shown here.
    fn call_steering(&mut self) -> Eval<Vec<SteeringBlock>> {
        let mut blocks = Vec::new();
        for scope in 1..self.scopes.len() {
            let Some(caller) = self.scopes[scope].caller.clone() else { continue };
            self.refusals.is_muted = self.scopes[scope].may_exist.is_some();
            let (outer, inner) = (self.scopes[caller.scope].module.clone(), self.scopes[scope].module.clone());
            let call = &outer.declarations[caller.declaration];
            let mut entries =
                caller.binding.within(caller.scope, |env| self.meta_arguments(caller.scope, call, env))?;
            let name = self.scopes[scope].prefix.trim_end_matches('.').to_owned();
            if self.open_amounts.contains_key(&(caller.scope, call.key().to_string())) {
                let mut outputs = Vec::new();
                for (index, output) in inner.of_class(Class::Output) {
                    let value = self.force(CellId::Declaration { scope, index })?;
                    outputs.push(Entry::new(output.name.clone(), &output.span, value));
                }
                entries.push(Entry::new("outputs", &call.span, Value::object(ObjectKind::Object, outputs, &call.span)));
            }
            if !entries.is_empty() {
                blocks.push(SteeringBlock { section: GoldenSection::Modules, name, body: block(entries, &call.span) });
            }
        }
        Ok(blocks)
    }

    fn unexpanded_blocks(&mut self, scope: usize, module: &Module) -> Eval<Vec<SteeringBlock>> {
        let mut blocks = Vec::new();
        for written in module.providers.iter().chain(&module.checks).chain(&module.others) {
            let described = with_unexpanded_names(&UNEXPANDED_NAMES, &written.span, &Env::Module(scope), |env| {
                self.unexpanded_block(written, scope, env)
            })?;
            // A provider block that sets nothing is the same as none.
            if described.section != GoldenSection::Providers || !described.body.entries().is_empty() {
                blocks.push(described);
            }
        }
        Ok(blocks)
    }

    fn unexpanded_block(&mut self, written: &Block, scope: usize, env: &Env<'_>) -> Eval<SteeringBlock> {
        let mut address = |name| written.body.get(name).map(|address| self.address(address, env)).transpose();
        let (section, name) = match written.keyword.as_str() {
            "provider" => (GoldenSection::Providers, ProviderName::of_block(written).to_string()),
            "removed" => (GoldenSection::Removed, address("from")?.unwrap_or_default()),
            "import" => (GoldenSection::Import, address("to")?.unwrap_or_default()),
            "check" => (GoldenSection::Checks, written.labels.join(".")),
            _ => (GoldenSection::Actions, written.labels.join(".")),
        };
        let entries = self.describe_arguments(&written.keyword, arguments_of(&written.body), scope, env)?;
        Ok(SteeringBlock { section, name, body: block(entries, &written.span) })
    }

    fn terraform_settings(&mut self, scope: usize, module: &Module, call: &str) -> Eval<Vec<SteeringBlock>> {
        let Some(first) = module.settings.attributes().first() else { return Ok(Vec::new()) };
        let arguments = arguments_of(&module.settings);
        let mut entries = self.describe_with_names(&UNEXPANDED_NAMES, "terraform", arguments, scope, &first.span)?;
        for (name, requirement) in module.required_providers() {
            let described =
                self.describe_arguments("required_provider", requirement.fields(), scope, &Env::Module(scope))?;
            let is_implied = |entry: &Entry| {
                let source = entry.value.as_str().unwrap_or_default().trim_start_matches("registry.terraform.io/");
                source.eq_ignore_ascii_case(&format!("hashicorp/{name}"))
            };
            if !described.iter().all(is_implied) {
                let span = &requirement.span;
                entries.push(Entry::new(format!("required_providers.{name}"), span, block(described, span)));
            }
        }
        let described = |entry: Entry| SteeringBlock {
            section: GoldenSection::Terraform,
            name: format!("{call}{}", entry.name),
            body: entry.value,
        };
        Ok(entries.into_iter().map(described).collect())
    }

    /// [`Self::describe_arguments`], with each of `names` standing for itself.
    fn describe_with_names(
        &mut self,
        names: &[&str],
        keyword: &str,
        mut arguments: DescribedArguments<'_>,
        scope: usize,
        span: &Span,
    ) -> Eval<Vec<Entry>> {
        // Most variables and outputs have nothing to show, and a module may have hundreds.
        arguments.retain(|(name, _)| {
            !matches!(language::reading(keyword, name), ArgumentTreatment::Folded | ArgumentTreatment::CannotMatter)
        });
        if arguments.is_empty() {
            return Ok(Vec::new());
        }
        with_unexpanded_names(names, span, &Env::Module(scope), |env| {
            self.describe_arguments(keyword, arguments, scope, env)
        })
    }

    /// An entry for each argument of a `keyword` block that makes a difference.
    fn describe_arguments(
        &mut self,
        keyword: &str,
        arguments: DescribedArguments<'_>,
        scope: usize,
        env: &Env<'_>,
    ) -> Eval<Vec<Entry>> {
        let mut entries = Vec::new();
        for (name, expr) in arguments {
            let value = match language::reading(keyword, name) {
                ArgumentTreatment::Folded | ArgumentTreatment::CannotMatter => None,
                ArgumentTreatment::Evaluated => Some(self.eval_or_unknown(expr, env)?),
                ArgumentTreatment::Rule => {
                    // Evaluating it as a whole reports what Terraform would refuse in it.
                    self.eval_or_unknown(expr, env)?;
                    Some(self.spelt_rule(expr, env)?)
                }
                ArgumentTreatment::Words => words(expr),
                ArgumentTreatment::Addresses => self.addresses(expr.each(), scope, env)?,
                ArgumentTreatment::Block(labels) | ArgumentTreatment::Blocks(labels) => {
                    let bodies = expr.each().into_iter().map(|body| self.nested_block(name, labels, body, scope, env));
                    let mut bodies: Vec<Value> = bodies.try_collect()?;
                    bodies.retain(|body| !body.entries().is_empty());
                    match bodies.as_slice() {
                        [] => None,
                        [only] if language::reading(keyword, name) == ArgumentTreatment::Block(labels) => {
                            Some(only.clone())
                        }
                        _ => Some(Value::list(ListKind::List, bodies, &expr.span)),
                    }
                }
            };
            let Some(value) = value else { continue };
            if !value.is_null() && !value.to_str().is_some_and(|text| language::is_default(keyword, name, &text)) {
                entries.push(Entry::new(name, &expr.span, value));
            }
        }
        Ok(entries)
    }

    fn nested_block(&mut self, keyword: &str, labels: usize, body: &Expr, scope: usize, env: &Env<'_>) -> Eval<Value> {
        if labels == 0 {
            return Ok(block(self.describe_arguments(keyword, body.fields(), scope, env)?, &body.span));
        }
        let mut entries = Vec::new();
        for (label, inner) in body.fields() {
            let bodies = inner.each().into_iter().map(|body| self.nested_block(keyword, labels - 1, body, scope, env));
            let value = match bodies.collect::<Eval<Vec<_>>>()?.as_slice() {
                [only] => only.clone(),
                several => Value::list(ListKind::List, several.to_vec(), &inner.span),
            };
            entries.push(Entry::new(label, &inner.span, value));
        }
        Ok(block(entries, &body.span))
    }

    /// A sorted list of whole addresses, each as a reference. `None` if there are none.
    fn addresses(&mut self, written: Vec<&Expr>, scope: usize, env: &Env<'_>) -> Eval<Option<Value>> {
        let Some(span) = written.first().map(|first| &first.span) else { return Ok(None) };
        let addresses: Vec<String> = written.iter().map(|address| self.address(address, env)).try_collect()?;
        let prefix = &self.scopes[scope].prefix;
        let whole = addresses.iter().sorted().dedup().map(|address| unexpanded(&format!("{prefix}{address}"), span));
        Ok(Some(Value::list(ListKind::List, whole.collect(), span)))
    }

    /// An address as it is written, but with its keys worked out.
    fn address(&mut self, written: &Expr, env: &Env<'_>) -> Eval<String> {
        let Form::Name(root, accesses) = &written.form else {
            // In JSON, it is in quotes.
            let parsed = written.as_word().map(|text| syntax::expression(text, &written.span.narrow(text)));
            return match parsed {
                Some(Ok(parsed)) if matches!(parsed.form, Form::Name(..)) => self.address(&parsed, env),
                _ => Ok(written.to_string()),
            };
        };
        let mut address = root.to_string();
        for access in accesses {
            address += &match access {
                Access::Name(name) => format!(".{name}"),
                Access::Index(key) => format!("[{:?}]", self.eval_or_unknown(key, env)?),
                Access::Splat(_) => "[*]".to_owned(),
            };
        }
        Ok(address)
    }
}

fn block(entries: Vec<Entry>, span: &Span) -> Value {
    Value::of_object(Object::of_block(entries), span)
}

fn arguments_of(body: &Body) -> DescribedArguments<'_> {
    body.attributes().iter().map(|attribute| (attribute.name.as_str(), &attribute.value)).collect()
}

/// One word, or a sorted list of them. `None` for an empty list.
fn words(written: &Expr) -> Option<Value> {
    let word = |expr: &Expr| expr.as_word().map_or_else(|| expr.to_string(), str::to_owned);
    let Form::Tuple(items) = &written.form else { return Some(Value::string(&word(written), &written.span)) };
    let sorted: Vec<_> = items.iter().map(word).sorted().dedup().map(|it| Value::string(&it, &written.span)).collect();
    if sorted.is_empty() { None } else { Some(Value::list(ListKind::List, sorted, &written.span)) }
}

fn unexpanded(name: &str, span: &Span) -> Value {
    let reason = Reason::Unrecorded { attribute: name.to_owned(), problem: "is not worked out" };
    named(&Unknown::new(reason, span), name.to_owned())
}

/// Runs `body` with each of `names` standing for itself.
fn with_unexpanded_names<T>(names: &[&str], span: &Span, env: &Env<'_>, body: impl FnOnce(&Env<'_>) -> T) -> T {
    match names {
        [] => body(env),
        [name, rest @ ..] => with_unexpanded_names(rest, span, &Env::Bound(name, &unexpanded(name, span), env), body),
    }
}
