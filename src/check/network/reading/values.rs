//! Typed attributes of a block. Whatever is set but cannot be worked out becomes a [`Doubt`].

use crate::check::{Doubt, Host, Known, Obstacle, Setting};
use crate::source::Span;
use crate::terraform::{Reason, Resource, Symbol, Value};

/// Why `value` is not the `wanted` kind of thing.
pub fn doubt_about(value: &Value, wanted: &str) -> Doubt {
    match value.why_unknown() {
        Some(unknown) => Doubt::from(&unknown),
        None => Obstacle::unknown(format!("`{value}` is not {wanted}"), "correct the value")
            .at(value.span().first_line())
            .into(),
    }
}

/// An output of a module that is not downloaded is that module's own, and none of the resources in view.
pub fn is_from_missing_module(value: &Value) -> bool {
    value.as_unknown().is_some_and(|unknown| matches!(unknown.reason(), Reason::MissingModule { .. }))
}

pub fn may_not_exist(resource: &Resource) -> Option<Doubt> {
    resource.may_exist.as_ref().map(Doubt::from)
}

pub fn header(resource: &Resource) -> Option<Span> {
    Some(resource.span.first_line())
}

/// The attributes of a resource or of a nested block.
pub trait Attributes {
    /// The first of several spellings that is set.
    fn first(&self, names: &[&str]) -> Option<&Value>;
    /// The line on which an attribute is set.
    fn line(&self, name: &str) -> Option<Span>;
    fn text(&self, name: &str) -> Known<Option<String>>;
    fn flag(&self, name: &str) -> Setting<Option<bool>>;
    fn flag_or(&self, name: &str, default: bool) -> Setting<bool>;
    /// Whether a text attribute, or else its default, is `wanted`.
    fn is(&self, name: &str, wanted: &str, default: &str) -> Setting<bool>;
    fn number(&self, name: &str) -> Known<Option<i64>>;
    fn port(&self, name: &str) -> Known<Option<u16>>;
}

/// Terraform takes an empty string for an attribute that is not set.
fn set<'a>(block: &'a Value, name: &str) -> Option<&'a Value> {
    block.get(name).filter(|value| value.as_str() != Some(""))
}

fn typed<T>(block: &Value, name: &str, wanted: &str, convert: impl Fn(&Value) -> Option<T>) -> Known<Option<T>> {
    set(block, name).map(|value| convert(value).ok_or_else(|| doubt_about(value, wanted))).transpose()
}

impl Attributes for Value {
    fn first(&self, names: &[&str]) -> Option<&Value> {
        names.iter().find_map(|name| set(self, name))
    }

    fn line(&self, name: &str) -> Option<Span> {
        let entry = self.entry(name)?;
        let (line, written) = (entry.span.range(), entry.value.span());
        let is_inline = written.source() == entry.span.source() && line.contains(&written.range().start);
        // A value that comes from elsewhere is edited there.
        Some(if is_inline { entry.span.first_line() } else { written.first_line() })
    }

    fn text(&self, name: &str) -> Known<Option<String>> {
        typed(self, name, "text", |value| Some(value.to_str()?.into_owned()))
    }

    fn flag(&self, name: &str) -> Setting<Option<bool>> {
        Setting { value: typed(self, name, "true or false", Value::as_bool), place: self.line(name) }
    }

    fn flag_or(&self, name: &str, default: bool) -> Setting<bool> {
        let Setting { value, place } = self.flag(name);
        Setting { value: value.map(|flag| flag.unwrap_or(default)), place }
    }

    fn is(&self, name: &str, wanted: &str, default: &str) -> Setting<bool> {
        let value = self.text(name).map(|text| text.as_deref().unwrap_or(default).eq_ignore_ascii_case(wanted));
        Setting { value, place: self.line(name) }
    }

    fn number(&self, name: &str) -> Known<Option<i64>> {
        typed(self, name, "a whole number", Value::as_i64)
    }

    fn port(&self, name: &str) -> Known<Option<u16>> {
        typed(self, name, "a port", |value| u16::try_from(value.as_i64()?).ok())
    }
}

/// The name, address or attribute that a value holds. Text around an attribute, such as `dualstack.`, is left out.
pub fn host(value: &Value) -> Host {
    if let Some(text) = value.as_str() {
        return Host::parse(text);
    }
    let script = value.script();
    let symbol = script.placeholders_in(script.text()).next().map(|(_, placeholder)| &placeholder.symbol);
    match symbol {
        Some(Symbol::Reference(reference)) => Host::of_reference(reference),
        _ => {
            let doubt = doubt_about(value, "a name or an address").obstacle();
            Host::Unknown { reason: doubt.reason, help: doubt.help }
        }
    }
}
