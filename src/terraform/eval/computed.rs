//! Attributes of Hetzner's and Google's providers whose value follows from the configuration.

use super::{CellId, Evaluator};
use crate::logic;
use crate::source::Span;
use crate::terraform::collection::ListKind;
use crate::terraform::module::Class;
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::{Mode, Reference, Value};

/// The kinds of `data.google_netblock_ip_ranges` that the provider answers from constants, with their IPv4 ranges.
const NETBLOCKS: [(&str, &[&str]); 6] = [
    ("health-checkers", &["35.191.0.0/16", "130.211.0.0/22"]),
    ("legacy-health-checkers", &["35.191.0.0/16", "209.85.152.0/22", "209.85.204.0/22"]),
    ("iap-forwarders", &["35.235.240.0/20"]),
    ("dns-forwarders", &["35.199.192.0/19"]),
    ("private-googleapis", &["199.36.153.8/30"]),
    ("restricted-googleapis", &["199.36.153.4/30"]),
];

impl Evaluator<'_> {
    /// An attribute that the block of `whole` does not set, and that no plan, fact or state has answered.
    pub(super) fn computed(&mut self, whole: &Reference, name: &str, span: &Span) -> Eval<Option<Value>> {
        match (whole.address.mode(), whole.address.kind(), name) {
            (Mode::Managed, "hcloud_server", "ipv4_address") => self.absent_public_address(whole, "ipv4", span),
            (Mode::Managed, "hcloud_server", "ipv6_address") => self.absent_public_address(whole, "ipv6", span),
            (Mode::Data, "hcloud_load_balancers", "load_balancers") => self.balancers_before_first_apply(whole, span),
            (Mode::Data, "google_netblock_ip_ranges", "cidr_blocks_ipv4") => {
                let kind = self.read(whole, "range_type", span)?;
                let Some((_, ranges)) = NETBLOCKS.iter().find(|(name, _)| kind.as_str() == Some(name)) else {
                    return Ok(None);
                };
                let ranges = ranges.iter().map(|range| Value::string(range, span)).collect();
                Ok(Some(Value::list(ListKind::List, ranges, span)))
            }
            _ => Ok(None),
        }
    }

    /// An argument as others read it. A forwarding rule that is given an address's link reads back its number.
    pub(super) fn read_back(&mut self, whole: &Reference, name: &str, written: Value, span: &Span) -> Eval<Value> {
        let is_rule_address = name == "ip_address" && whole.address.kind().ends_with("_forwarding_rule");
        match written.as_reference() {
            Some(link) if is_rule_address && matches!(link.attribute(), "id" | "self_link") => {
                self.read(&Reference::to(&link.address), "address", span)
            }
            _ => Ok(written),
        }
    }

    /// The empty string, if `public_net` turns the family off. A primary IP turns it on whatever the flag says.
    fn absent_public_address(&mut self, server: &Reference, family: &str, span: &Span) -> Eval<Option<Value>> {
        let Some(blocks) = self.written(server, "public_net")? else { return Ok(None) };
        let Some(block) = blocks.items().first() else { return Ok(None) };
        if let Some(why) = block.may_exist().or(block.as_unknown()) {
            return Err(Stop::Unknown(why.clone()));
        }
        let is_enabled = match block.get(&format!("{family}_enabled")) {
            Some(flag) => flag.require_bool(),
            None => Ok(true),
        };
        let has_primary_ip = match block.get(family).and_then(Value::as_unknown) {
            Some(why) => Err(Stop::Unknown(why.clone())),
            None => Ok(block.get(family).is_some()),
        };
        let is_on = logic::any([is_enabled, has_primary_ip])?;
        Ok(if is_on { None } else { Some(Value::string("", span)) })
    }

    /// Modules ask for their own balancer to tell a first apply from a later one. The first is taken: it finds none.
    fn balancers_before_first_apply(&mut self, lookup: &Reference, span: &Span) -> Eval<Option<Value>> {
        let selector = self.written(lookup, "with_selector")?;
        let Some((key, wanted)) = selector.as_ref().and_then(|it| it.as_str()?.split_once('=')) else {
            return Ok(None);
        };
        let instance = &self.instances[lookup.address.serial()];
        let (scope, module) = (instance.scope, self.scopes[instance.scope].module.clone());
        if !module.declarations[instance.declaration].meta.depends_on.is_empty() {
            return Ok(None);
        }
        for (index, block) in module.of_class(Class::Resource(Mode::Managed)) {
            // The `count` of a repeated one may hang on this very lookup.
            if block.kind != "hcloud_load_balancer" || block.repeat().is_some() {
                continue;
            }
            let balancer = self.force(CellId::Declaration { scope, index })?;
            let Some(balancer) = balancer.as_reference() else { continue };
            let labels = self.written(balancer, "labels")?;
            if labels.as_ref().and_then(|labels| labels.get(key)?.as_str()) == Some(wanted) {
                return Ok(Some(Value::list(ListKind::List, Vec::new(), span)));
            }
        }
        Ok(None)
    }

    /// An argument exactly as the block of `whole` sets it.
    fn written(&mut self, whole: &Reference, name: &str) -> Eval<Option<Value>> {
        let instance = whole.address.serial();
        let home = &self.instances[instance];
        match self.scopes[home.scope].module.declarations[home.declaration].body.position(name) {
            Some(index) => self.force(CellId::Attribute { instance, index }).map(Some),
            None => Ok(None),
        }
    }
}
