//! The one place where a plan, the state of other roots and facts answer what the source leaves open.

use std::collections::HashMap;

use super::Evaluator;
use super::expand::Iteration;
use crate::document::{self, Node};
use crate::source::Diagnostic;
use crate::suggest;
use crate::terraform::address::{InstanceKey, prefixes, without_keys};
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind, holds_unknown, identical};
use crate::terraform::module::{Class, Declaration};
use crate::terraform::snapshot::{self, Data};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::{AttributeStep, Kind, Mode, Reference, Value};

/// The providers whose networks are traced.
const TRACED_PROVIDERS: [&str; 3] = ["aws_", "google_", "hcloud_"];

/// What a plan answers for a managed resource of those. IDs, names and addresses stay references, since those are
/// what the network is traced by.
const PLAIN_AWS_ATTRIBUTES: [&str; 5] =
    ["availability_zone", "availability_zone_id", "cidr_block", "ipv6_cidr_block", "region"];

/// Data sources that read another root module's outputs.
const REMOTE_STATES: [&str; 2] = ["terraform_remote_state", "tfe_outputs"];

/// What each data source found in the states, by its instance's number.
pub(super) type FoundInStates = HashMap<usize, Option<Value>>;

impl Evaluator<'_> {
    /// The attribute `name` of the instance `whole`, which the source does not set. A plan is asked first, then
    /// facts, then the states. With no answer it stays a reference.
    pub(super) fn answer(&mut self, whole: &Reference, name: &str) -> Eval<Option<Value>> {
        let mut answer = self.planned_attribute(whole, name).or_else(|| self.stated_attribute(whole, name));
        let may_be_found = !self.answers.states.is_empty() || REMOTE_STATES.contains(&whole.address.kind());
        if answer.is_none() && whole.address.mode() == Mode::Data && may_be_found {
            answer = self.found_in_states(whole)?.and_then(|found| Some(found.entry(name)?.value.clone()));
        }
        if let Some(answer) = &answer {
            self.budget.spend(answer.summary().size / 64, answer.span())?;
            self.secrets.note_sensitive_parts(answer);
        }
        Ok(answer)
    }

    fn planned_attribute(&self, whole: &Reference, name: &str) -> Option<Value> {
        let (plan, address) = (self.answers.plan.as_ref()?, &whole.address);
        let is_managed = address.is_managed();
        let is_traced = TRACED_PROVIDERS.iter().any(|prefix| address.kind().starts_with(prefix));
        if is_managed && is_traced && !PLAIN_AWS_ATTRIBUTES.contains(&name) {
            return None;
        }
        // Rendered here, a script keeps the lines of its template.
        if matches!(name, "rendered" | "output") && super::rendered::is_rendered(address, name) {
            return None;
        }
        let data = plan.planned(address)?.get(name).filter(|data| !matches!(data, Data::Open(_)))?;
        let own = whole.then(AttributeStep::Name(name.into()));
        Some(plan.view(&own.to_string()).value(data, Some(&own)))
    }

    /// Facts may name an instance, or all the instances of a block.
    fn stated_attribute(&self, whole: &Reference, name: &str) -> Option<Value> {
        let (facts, address) = (&self.answers.facts, self.joined.without_prefix(whole.address.as_str()));
        let stated = |address: &str| facts.get(address)?.entries().iter().find(|entry| entry.key == name);
        let of_block = || if facts.is_empty() { None } else { stated(&without_keys(address)) };
        stated(address).or_else(of_block).map(|entry| value_of(&entry.node))
    }

    /// Asks each data source for the state that it reads, so that the roots that write them are joined to this one.
    pub(super) fn read_remote_states(&mut self, instances: std::ops::Range<usize>) -> Eval<()> {
        for instance in instances {
            let address = self.instances[instance].address.clone();
            if address.mode() == Mode::Data && REMOTE_STATES.contains(&address.kind()) {
                self.answer(&Reference::to(&address), "outputs")?;
            }
        }
        Ok(())
    }

    /// Warns of each fact whose module is there, but has no such block.
    pub(super) fn check_facts(&mut self) {
        if self.answers.facts.is_empty() {
            return;
        }
        let modules: HashMap<_, _> =
            self.scopes.iter().map(|scope| (without_keys(&scope.prefix), &scope.module)).collect();
        for (address, node) in &self.answers.facts {
            let block = without_keys(address);
            let starts = prefixes(&block).into_iter().filter_map(|start| block.get(..=start.len())).chain([""]);
            let Some((prefix, module)) =
                starts.filter_map(|start| modules.get_key_value(start)).max_by_key(|(start, _)| start.len())
            else {
                continue;
            };
            let own = &block[prefix.len()..];
            let names: Vec<_> = module.declarations.iter().map(|it| it.key().to_string()).collect();
            // A module that these inputs leave out may well have the block.
            if !names.iter().any(|name| prefixes(own).first() == Some(&name.as_str())) {
                let near = suggest::nearest(own, names.iter().map(String::as_str));
                let help = near.map_or("`goldpath eval` lists what is open".to_owned(), |near| {
                    format!("did you mean `{prefix}{near}`?")
                });
                let problem =
                    Diagnostic::warning(format!("the facts give values for `{address}`, which is not declared"));
                self.notices.push(problem.at(&node.span.first_line()).help(help));
            }
        }
    }

    fn found_in_states(&mut self, whole: &Reference) -> Eval<Option<Value>> {
        let (address, answers) = (&whole.address, self.answers);
        if let Some(found) = self.found.get(&address.serial()) {
            return Ok(found.clone());
        }
        let arguments = self.arguments(address.serial())?;
        let found = if REMOTE_STATES.contains(&address.kind()) {
            match self.remote_outputs(whole, &arguments) {
                None => self.outputs_of_other_root(whole, &arguments)?,
                recorded => recorded,
            }
        } else {
            let (found, tried) = snapshot::find(&answers.states, address.kind(), &arguments);
            self.budget.spend(tried, arguments.span())?;
            found.map(|(state, data)| state.view(address.as_str()).value(&data, Some(whole)))
        };
        self.found.insert(address.serial(), found.clone());
        Ok(found)
    }

    fn remote_outputs(&self, whole: &Reference, arguments: &Value) -> Option<Value> {
        let address = &whole.address;
        let settings = arguments.entries().iter().chain(arguments.get("config").map_or(&[][..], Value::entries));
        let locations = settings.filter(|it| matches!(it.name.as_str(), "key" | "path" | "prefix" | "workspace"));
        let locations: Vec<&str> = locations.filter_map(|it| it.value.as_str()).collect();
        let declared = self.scopes.iter().flat_map(|scope| scope.module.of_class(Class::Resource(Mode::Data)));
        let is_alone = !address.is_repeated()
            && declared.filter(|(_, block)| REMOTE_STATES.contains(&block.kind.as_str())).count() == 1;
        let (state, outputs) = snapshot::outputs(&self.answers.states, address.name(), &locations, is_alone)?;
        let outputs = state.view("outputs").value(&outputs, None);
        let (Kind::Object(object), span) = (outputs.kind(), outputs.span()) else { return None };
        let entry = |name: &str| {
            // An output that this state lacks may be in the one that the block really reads.
            let rest = Value::reference(whole.then(AttributeStep::Name(name.into())), span);
            Entry::new(name, span, Value::of_object(Object::clone(object).with_rest(Some(rest)), span))
        };
        Some(Value::object(ObjectKind::Object, ["outputs", "values", "nonsensitive_values"].map(entry).into(), span))
    }

    /// The plan's value for an argument that cannot be worked out here, as when a module is not downloaded.
    pub(super) fn or_planned(&mut self, instance: usize, name: &str, result: Eval<Value>) -> Eval<Value> {
        let Some(plan) = self.answers.plan.as_ref() else { return result };
        let is_open = match &result {
            Ok(value) => holds_unknown(value) || value.items().iter().any(|block| block.may_exist().is_some()),
            Err(stop) => matches!(stop, Stop::Unknown(_)),
        };
        let address = &self.instances[instance].address;
        let planned = is_open.then(|| plan.planned_arguments(address)?.remove(name)).flatten();
        let Some(data) = planned.filter(Data::is_known) else { return result };
        let planned = plan.view(&format!("{address}.{name}")).value(&data, None);
        // Terraform marks a whole script for one secret in it. Its other lines are in the source, and no secret.
        if !name.starts_with("user_data") {
            self.secrets.note_sensitive_parts(&planned);
        }
        Ok(planned)
    }

    /// The plan's instances of a resource whose `count` or `for_each` cannot be worked out here.
    pub(super) fn or_planned_instances(
        &self,
        scope: usize,
        block: &Declaration,
        own: Vec<Iteration>,
    ) -> Vec<Iteration> {
        let home = &self.scopes[scope];
        let (Some(plan), [Iteration { may_exist: Some(why), .. }], None) =
            (&self.answers.plan, own.as_slice(), &home.may_exist)
        else {
            return own;
        };
        let span = &block.span;
        let iteration = |key: &InstanceKey| {
            let (key, value) = match key {
                InstanceKey::Index(at) => (Value::number(*at as f64, span), Value::number(*at as f64, span)),
                InstanceKey::Name(name) => (Value::string(name, span), Value::unknown(why.clone(), span)),
                InstanceKey::Single | InstanceKey::Any => return None,
            };
            Some(Iteration { key, value, may_exist: None })
        };
        let address = format!("{}{}", home.prefix, block.key());
        let planned = plan.planned_keys(&address).map(iteration);
        // A plan with none of them may only have been made with `-target`.
        planned.collect::<Option<Vec<_>>>().filter(|planned| !planned.is_empty()).unwrap_or(own)
    }

    /// The plan's value for a root variable. Where the source gives the same, that is kept, for its line.
    pub(super) fn planned_variable(&mut self, variable: &Declaration) -> Option<Value> {
        let plan = self.answers.plan.as_ref()?;
        let planned = plan.view(&format!("var.{}", variable.name)).value(plan.variable(&variable.name)?, None);
        let own = self.assigned.get(&variable.name).cloned();
        let own = self.with_default_and_type(0, variable, own).ok();
        let settled = self.with_default_and_type(0, variable, Some(planned.clone())).ok();
        let is_same = own.zip(settled).is_some_and(|(own, planned)| identical(&own, &planned));
        (!is_same).then_some(planned)
    }
}

/// A number that would lose something, such as an account ID with a leading zero, stays text.
fn value_of(node: &Node) -> Value {
    let span = &node.span;
    match &node.value {
        document::NodeValue::List(items) => Value::list(ListKind::Tuple, items.iter().map(value_of).collect(), span),
        document::NodeValue::Map(entries) => {
            let entries = entries.iter().map(|it| Entry::new(it.key.clone(), &it.key_span, value_of(&it.node)));
            Value::object(ObjectKind::Object, entries.collect(), span)
        }
        document::NodeValue::Scalar(_) if node.is_null() => Value::null(span),
        document::NodeValue::Scalar(document::Scalar { text, quoted }) => match (text.parse::<f64>(), text.parse()) {
            (Ok(number), _) if !quoted && number.is_finite() && number.to_string() == *text => {
                Value::number(number, span)
            }
            (_, Ok(flag)) if !quoted => Value::bool(flag, span),
            _ => Value::string(text, span),
        },
    }
}
