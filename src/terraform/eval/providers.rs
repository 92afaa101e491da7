//! Which `provider` block each resource uses, through aliases and the `providers` of module calls.

use std::sync::Arc;

use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::dependencies::BlockId;
use crate::terraform::meta::ProviderName;
use crate::terraform::stop::Eval;
use crate::terraform::{Provider, Value};

impl Evaluator<'_> {
    /// The index is among the `provider` blocks of that scope's module.
    pub(super) fn provider_block(&self, instance: usize) -> Option<BlockId> {
        let (scope, wanted) = self.provider_home(instance);
        Some(BlockId { scope, index: self.configured_provider(scope, &wanted)? })
    }

    /// The root module's name for an instance's provider, unless a called module configures that itself.
    pub(super) fn provider_name_in_root(&self, instance: usize) -> Option<ProviderName> {
        let (scope, name) = self.provider_home(instance);
        (scope == 0).then_some(name)
    }

    /// As a golden names an instance's provider: `aws.west`, or `module.dns.aws` for one that a module configures.
    pub(super) fn provider_title(&self, instance: usize) -> String {
        let (scope, name) = self.provider_home(instance);
        format!("{}{name}", self.scopes[scope].prefix)
    }

    /// The scope where the search for an instance's provider ends, and what the provider is called there.
    pub(super) fn provider_home(&self, instance: usize) -> (usize, ProviderName) {
        let mut scope = self.instances[instance].scope;
        let resource = &self.scopes[scope].module.declarations[self.instances[instance].declaration];
        let mut wanted = resource.meta.provider.clone().unwrap_or_else(|| ProviderName::implied_by(&resource.kind));
        while self.configured_provider(scope, &wanted).is_none()
            && let Some(caller) = &self.scopes[scope].caller
        {
            match self.scopes[caller.scope].module.declarations[caller.declaration].meta.providers.get(&wanted) {
                Some(passed) => wanted = passed.clone(),
                // Only a provider without an alias is inherited.
                None if wanted.alias.is_some() => break,
                None => {}
            }
            scope = caller.scope;
        }
        (scope, wanted)
    }

    fn configured_provider(&self, scope: usize, wanted: &ProviderName) -> Option<usize> {
        self.scopes[scope].module.providers.iter().position(|block| {
            // In a called module, a block that sets nothing only declares what the caller must pass.
            let is_placeholder = scope > 0 && block.body.attributes().len() == usize::from(wanted.alias.is_some());
            ProviderName::of_block(block) == *wanted && !is_placeholder
        })
    }

    pub(super) fn provider(&mut self, id: BlockId) -> Eval<Arc<Provider>> {
        if let Some(provider) = self.providers.get(&id) {
            return Ok(provider.clone());
        }
        let module = self.scopes[id.scope].module.clone();
        let block = &module.providers[id.index];
        // OpenTofu's repeated providers are not expanded, so `each` has no value in them.
        let was_muted = std::mem::replace(&mut self.refusals.is_muted, block.body.get("for_each").is_some());
        let body = Value::of_object(self.body(&block.body, &block.span, &Env::Module(id.scope))?, &block.span);
        self.refusals.is_muted = was_muted;
        let provider = Arc::new(Provider { name: block.labels.concat(), body });
        self.providers.insert(id, provider.clone());
        Ok(provider)
    }

    /// One setting of an instance's provider, or null. The others are left alone: they may need the instance.
    pub(super) fn provider_setting(&mut self, instance: usize, name: &str, span: &Span) -> Eval<Value> {
        if let Some(setting) = self.provider_setting_in_test(instance, name, span) {
            return Ok(setting);
        }
        let Some(BlockId { scope, index }) = self.provider_block(instance) else { return Ok(Value::null(span)) };
        let module = self.scopes[scope].module.clone();
        let body = &module.providers[index].body;
        match body.get(name) {
            Some(setting) if body.get("for_each").is_none() => self.eval(setting, &Env::Module(scope)),
            _ => Ok(Value::null(span)),
        }
    }
}
