//! The mocks and overrides that hold in one run, and which of them applies to a resource or a module.

use std::sync::Arc;

use super::FileRunner;
use super::variables::FileScope;
use crate::source::Span;
use crate::terraform::collection::{Entry, Object, ObjectKind};
use crate::terraform::eval::Evaluator;
use crate::terraform::meta::ProviderName;
use crate::terraform::module::{Class, Module};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::tftest::{Run, RunCommand, StandIn, StandInTarget, TestProvider};
use crate::terraform::{Address, Kind, Reason, Unknown, Value};

pub struct StandIns {
    /// The run's, and then the file's.
    overrides: Vec<(StandInTarget, Mocked)>,
    providers: Vec<GivenProvider>,
}

/// One of the file's providers, under the name that the module knows it by.
struct GivenProvider {
    name: ProviderName,
    settings: Vec<Entry>,
    is_mock: bool,
    stand_ins: Vec<(StandInTarget, Mocked)>,
}

/// What takes the place of a provider for one resource. It makes up whatever `values` leave out.
#[derive(Clone)]
pub struct Mocked {
    pub values: Option<Value>,
    pub during: RunCommand,
}

/// The settings of a provider that data sources give back.
const SETTINGS_READ: [&str; 2] = ["region", "default_tags"];

impl FileRunner<'_> {
    pub(super) fn stand_ins(&self, evaluator: &mut Evaluator<'_>, run: &Run) -> Eval<StandIns> {
        let mut scope = FileScope::new(self);
        let overrides = evaluate_all(&mut scope, evaluator, run.overrides.iter().chain(&self.file.overrides))?;
        let mut providers = Vec::new();
        for provider in &self.file.providers {
            for name in names_in_module(provider, run) {
                let mut settings = Vec::new();
                for setting in provider.settings.attributes().iter().filter(|it| SETTINGS_READ.contains(&&*it.name)) {
                    // It may name a run that is still to come, in which case this run cannot be using the provider.
                    let value = match scope.eval(evaluator, &setting.value) {
                        Err(Stop::Invalid(why)) => Value::unknown(why, &setting.span),
                        other => other?,
                    };
                    settings.push(Entry::new(setting.name.clone(), &setting.span, value));
                }
                let stand_ins = evaluate_all(&mut scope, evaluator, &provider.stand_ins)?;
                providers.push(GivenProvider { name, settings, is_mock: provider.is_mock, stand_ins });
            }
        }
        Ok(StandIns { overrides, providers })
    }
}

fn names_in_module(provider: &TestProvider, run: &Run) -> Vec<ProviderName> {
    if run.providers.is_empty() {
        return vec![provider.name.clone()];
    }
    run.providers.iter().filter(|(_, in_file)| *in_file == provider.name).map(|(name, _)| name.clone()).collect()
}

fn evaluate_all<'s>(
    scope: &mut FileScope<'_>,
    evaluator: &mut Evaluator<'_>,
    stand_ins: impl IntoIterator<Item = &'s StandIn>,
) -> Eval<Vec<(StandInTarget, Mocked)>> {
    let mut all = Vec::new();
    for stand_in in stand_ins {
        let values = stand_in.values.as_ref().map(|values| scope.eval(evaluator, values)).transpose()?;
        if let Some(values) = &values
            && !matches!(values.kind(), Kind::Object(_) | Kind::Symbol(_))
        {
            return Err(values.expected("an object"));
        }
        all.push((stand_in.target.clone(), Mocked { values, during: stand_in.during }));
    }
    Ok(all)
}

fn find<'a>(stand_ins: &'a [(StandInTarget, Mocked)], wanted: &StandInTarget) -> Option<&'a Mocked> {
    stand_ins.iter().find(|(target, _)| target == wanted).map(|(_, mocked)| mocked)
}

impl Evaluator<'_> {
    fn given_provider(&self, instance: usize) -> Option<&GivenProvider> {
        let providers = &self.test.as_ref()?.stand_ins.providers;
        let name = self.provider_name_in_root(instance)?;
        providers.iter().find(|provider| provider.name == name)
    }

    /// A setting of the test file's provider for an instance, if the file has one for it.
    pub(in crate::terraform::eval) fn provider_setting_in_test(
        &self,
        instance: usize,
        name: &str,
        span: &Span,
    ) -> Option<Value> {
        let setting = self.given_provider(instance)?.settings.iter().find(|setting| setting.name == name);
        Some(setting.map_or_else(|| Value::null(span), |setting| setting.value.clone()))
    }

    /// `None` if the real provider is asked.
    pub(super) fn mocked(&self, address: &Address) -> Option<Mocked> {
        let overrides = &self.test.as_ref()?.stand_ins.overrides;
        let provider = self.given_provider(address.serial());
        let of_provider = provider.map_or(&[][..], |provider| &provider.stand_ins);
        for name in [address.as_str(), address.block()] {
            let target = StandInTarget::Address(name.to_owned());
            if let Some(mocked) = find(overrides, &target).or(find(of_provider, &target)) {
                return Some(mocked.clone());
            }
        }
        let of_type = find(of_provider, &StandInTarget::Type(address.mode(), address.kind().to_owned()));
        // A mock's own `override_during` reaches only the types that it has a block for.
        let is_mock = provider.is_some_and(|provider| provider.is_mock);
        of_type.cloned().or(is_mock.then_some(Mocked { values: None, during: RunCommand::Apply }))
    }

    /// If the test overrides this instance of a call, gives the scope that is opened next the overriding outputs,
    /// and gives the empty module for it. `real` is the module that is overridden, if it is there.
    pub(in crate::terraform::eval) fn override_module(
        &mut self,
        instance: &str,
        call: &str,
        real: Option<&Module>,
        span: &Span,
    ) -> Option<Arc<Module>> {
        let test = self.test.as_mut()?;
        let overrides = &test.stand_ins.overrides;
        let mocked = [instance, call].iter().find_map(|it| find(overrides, &StandInTarget::Address(it.to_string())))?;
        let given = mocked.values.as_ref().map_or(&[][..], Value::entries);
        let outputs = match real {
            Some(real) => {
                let outputs = real.of_class(Class::Output).map(|(_, output)| {
                    let given = given.iter().find(|entry| entry.name == output.name).cloned();
                    given.unwrap_or_else(|| Entry::new(output.name.clone(), span, Value::null(span)))
                });
                Object::new(ObjectKind::Object, outputs.collect())
            }
            None => {
                let problem = "is not downloaded, and its override leaves out an output";
                let why = Unknown::new(Reason::Unrecorded { attribute: instance.to_owned(), problem }, span);
                Object::new(ObjectKind::Object, given.to_vec()).with_rest(Some(Value::unknown(why, span)))
            }
        };
        test.overridden.insert(self.scopes.len(), Value::of_object(outputs, span));
        Some(Arc::default())
    }

    pub(in crate::terraform::eval) fn overridden_outputs(&self, scope: usize) -> Option<Value> {
        self.test.as_ref()?.overridden.get(&scope).cloned()
    }
}
