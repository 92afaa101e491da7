//! The arguments that steer Terraform, and are no part of a resource's values or of a module's input.

use std::collections::HashMap;
use std::fmt;

use compact_str::CompactString;

use super::syntax::{self, Access, Block, Body, Expr, Form};

pub enum Repeat {
    Count(Expr),
    ForEach(Expr),
}

/// A provider configuration as one module names it: `aws`, or `aws.west`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProviderName {
    pub name: CompactString,
    pub alias: Option<CompactString>,
}

impl ProviderName {
    /// What a resource of this type uses unless it says otherwise.
    pub fn implied_by(kind: &str) -> Self {
        Self { name: kind.split('_').next().unwrap_or(kind).into(), alias: None }
    }

    /// What a `provider` block configures.
    pub fn of_block(block: &Block) -> Self {
        Self {
            name: block.labels.iter().map(CompactString::as_str).collect(),
            alias: block.body.get("alias").and_then(Expr::as_word).map(Into::into),
        }
    }

    fn written(expr: &Expr) -> Option<Self> {
        let (name, alias) = match &expr.form {
            Form::Name(name, path) if let Some(Access::Name(alias)) = path.first() => {
                (name.as_str(), Some(alias.as_str()))
            }
            _ => expr
                .as_word()
                .map(|word| word.split_once('.').map_or((word, None), |(name, alias)| (name, Some(alias))))?,
        };
        Some(Self { name: name.into(), alias: alias.map(Into::into) })
    }
}

impl fmt::Display for ProviderName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}

#[derive(Default)]
pub struct Meta {
    pub repeat: Option<Repeat>,
    pub depends_on: Vec<Expr>,
    pub provider: Option<ProviderName>,
    /// For a module call: the caller's name for each name in the module.
    pub providers: HashMap<ProviderName, ProviderName>,
    /// In OpenTofu, which instance of each repeated provider is meant.
    pub provider_keys: Vec<Expr>,
    pub lifecycle: Option<Expr>,
    pub provisioner: Option<Expr>,
    pub connection: Option<Expr>,
}

impl Meta {
    /// Takes them out of the body of a resource, a module call or an output.
    pub fn take_from(body: &mut Body, is_managed_resource: bool) -> Self {
        let (count, for_each) = (body.remove("count"), body.remove("for_each"));
        let provider = body.remove("provider");
        let providers = match body.remove("providers").map(|map| map.form) {
            Some(Form::Object(items)) => items,
            _ => Vec::new(),
        };
        let passed = |(inner, outer): &(Expr, Expr)| ProviderName::written(inner).zip(ProviderName::written(outer));
        Self {
            repeat: count.map(Repeat::Count).or(for_each.map(Repeat::ForEach)),
            depends_on: match body.remove("depends_on").map(|list| list.form) {
                Some(Form::Tuple(items)) => items.into_iter().map(unquoted).collect(),
                _ => Vec::new(),
            },
            provider: provider.as_ref().and_then(ProviderName::written),
            providers: providers.iter().filter_map(passed).collect(),
            provider_keys: providers.into_iter().map(|(_, outer)| outer).chain(provider).filter_map(last_key).collect(),
            lifecycle: body.remove("lifecycle"),
            provisioner: if is_managed_resource { body.remove("provisioner") } else { None },
            connection: if is_managed_resource { body.remove("connection") } else { None },
        }
    }

    /// The `lifecycle` block's nested blocks, or the items of its list, under `name`.
    pub fn in_lifecycle<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Expr> {
        self.lifecycle.iter().flat_map(Expr::each).filter_map(|block| block.field(name)).flat_map(Expr::each)
    }

    /// The arguments under `ignore_changes` that are ignored as a whole; `all` stands for every one.
    pub fn ignored_arguments(&self) -> Vec<CompactString> {
        self.in_lifecycle("ignore_changes").filter_map(Expr::as_word).map(Into::into).collect()
    }
}

/// `k` in `aws.by_region[k]`.
fn last_key(name: Expr) -> Option<Expr> {
    let Form::Name(_, mut path) = name.form else { return None };
    if let Access::Index(key) = path.pop()? { Some(*key) } else { None }
}

/// An address that is not evaluated, as it is written without quotes.
pub fn unquoted_text(address: &Expr) -> String {
    address.as_word().map_or_else(|| address.to_string(), str::to_owned)
}

/// In JSON, and before Terraform 0.12, a reference that is not evaluated is written in quotes.
pub fn unquoted(expr: Expr) -> Expr {
    if !matches!(expr.form, Form::Literal(_)) {
        return expr;
    }
    let text = expr.as_word();
    text.and_then(|text| syntax::expression(text, &expr.span.narrow(text)).ok()).unwrap_or(expr)
}
