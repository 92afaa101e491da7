//! Values that the files do not settle: those known after apply, and those that are missing.

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;

use super::formula::Formula;
use super::{Address, Mode};
use crate::source::Span;

/// Equal symbols stand for the same value, unless they are unknowns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Reference(Reference),
    /// `cidrsubnet` of a range that is itself a symbol.
    Subnet(Arc<SubnetOfRange>),
    /// `cidrhost` of a range that is itself a symbol.
    Host(Arc<HostOfRange>),
    Unknown(Unknown),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct SubnetOfRange {
    /// A reference, or a subnet of one.
    pub of: Symbol,
    pub size: SubnetSize,
    pub number: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubnetSize {
    /// So many bits longer than the range that it is cut from.
    NewBits(u8),
    /// This prefix length, from `cidrsubnet(range, 64 - <the range's length>, n)`.
    Prefix(u8),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct HostOfRange {
    /// A reference, or a subnet of one.
    pub of: Symbol,
    pub number: i64,
}

impl Symbol {
    /// The reference that this is, or that it was cut from.
    pub fn root(&self) -> Result<&Reference, &Unknown> {
        match self {
            Self::Reference(reference) => Ok(reference),
            Self::Subnet(subnet) => subnet.of.root(),
            Self::Host(host) => host.of.root(),
            Self::Unknown(unknown) => Err(unknown),
        }
    }

    /// Why something that is worked out from this symbol, at `span`, is not known.
    pub fn to_unknown(&self, span: &Span) -> Unknown {
        match self.root() {
            Ok(reference) => Unknown::new(Reason::AfterApply(reference.clone()), span),
            Err(unknown) => unknown.with_role(StandsFor::Value),
        }
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reference(reference) => reference.fmt(f),
            Self::Subnet(subnet) => match subnet.size {
                SubnetSize::NewBits(bits) => write!(f, "cidrsubnet({}, {bits}, {})", subnet.of, subnet.number),
                SubnetSize::Prefix(length) => write!(f, "/{length} number {} of {}", subnet.number, subnet.of),
            },
            Self::Host(host) => write!(f, "cidrhost({}, {})", host.of, host.number),
            Self::Unknown(unknown) => match unknown.formula() {
                Some(formula) => f.write_str(&formula.text),
                None => unknown.reason().fmt_subject(f),
            },
        }
    }
}

/// An attribute that a provider fills in, such as `aws_lb.api.dns_name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub address: Address,
    /// Empty for the instance as a whole.
    pub path: Arc<[AttributeStep]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttributeStep {
    Name(CompactString),
    Index(usize),
}

impl Reference {
    /// To the instance as a whole.
    pub(super) fn to(address: &Address) -> Self {
        Self { address: address.clone(), path: Arc::default() }
    }

    /// The first step of the path: `ipv6_addresses` in `aws_instance.a.ipv6_addresses[0]`.
    pub fn attribute(&self) -> &str {
        match self.path.first() {
            Some(AttributeStep::Name(name)) => name,
            _ => "",
        }
    }

    pub(super) fn then(&self, step: AttributeStep) -> Self {
        Self { address: self.address.clone(), path: self.path.iter().cloned().chain([step]).collect() }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)?;
        self.path.iter().try_for_each(|step| match step {
            AttributeStep::Name(name) => write!(f, ".{name}"),
            AttributeStep::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// A value that cannot be worked out. It displays as a clause: "`var.region` has no value".
#[derive(Clone, Debug)]
pub struct Unknown {
    origin: Arc<(Reason, Span)>,
    role: StandsFor,
    /// How it will be worked out. Whatever is worked out from it in turn gets a formula of its own, or none.
    formula: Option<Arc<Formula>>,
}

#[derive(Clone, Debug)]
pub enum Reason {
    /// A root variable, by its bare name.
    UnsetVariable(CompactString),
    /// A module call's address, what is wrong, and what to do.
    MissingModule {
        address: String,
        problem: String,
        help: String,
    },
    /// A function that is not evaluated, or whose answer changes from run to run.
    Function(CompactString),
    File {
        path: String,
        problem: String,
        help: String,
    },
    /// Worked out from a value that is known only after apply.
    AfterApply(Reference),
    /// An attribute that a plan or state lacks, and the end of a sentence that says why.
    Unrecorded {
        attribute: String,
        problem: &'static str,
    },
    /// Terraform would refuse the expression.
    Invalid(String),
}

/// What an unknown stands for, where that is more than one missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StandsFor {
    Value,
    /// In a list: any number of items.
    Gap,
    /// In a list: the item before this one occurs any number of times.
    Repeat,
    /// The prefix length of the range that the reason names.
    PrefixLength,
    /// This number less that prefix length.
    BitsUpTo(u8),
}

impl Unknown {
    pub(super) fn new(reason: Reason, span: &Span) -> Self {
        Self { origin: Arc::new((reason, span.clone())), role: StandsFor::Value, formula: None }
    }

    pub fn reason(&self) -> &Reason {
        &self.origin.0
    }

    /// Where the trouble starts: the variable's or module's block, or the call.
    pub fn span(&self) -> &Span {
        &self.origin.1
    }

    /// How to make the value known.
    pub fn help(&self) -> String {
        match self.reason() {
            Reason::UnsetVariable(name) => {
                format!("set it in a tfvars file; outside a fixture, `--var {name}=VALUE` and `TF_VAR_{name}` work too")
            }
            Reason::MissingModule { help, .. } | Reason::File { help, .. } => help.clone(),
            Reason::AfterApply(Reference { address, .. }) if address.mode() == Mode::Data => {
                format!("answer `{address}` under `terraform.values` in the facts, or with `--plan` or `--state`")
            }
            Reason::Function(_) | Reason::AfterApply(_) => {
                "take the value from a variable, or use the attribute as it is".to_owned()
            }
            Reason::Unrecorded { .. } => super::snapshot::USE_THE_SOURCE.to_owned(),
            Reason::Invalid(_) => "run `terraform validate`, and correct the expression".to_owned(),
        }
    }

    pub(super) fn role(&self) -> StandsFor {
        self.role
    }

    pub(super) fn with_role(&self, role: StandsFor) -> Self {
        Self { origin: self.origin.clone(), role, formula: None }
    }

    pub(super) fn formula(&self) -> Option<&Formula> {
        self.formula.as_deref()
    }

    pub(super) fn with_formula(&self, formula: Formula) -> Self {
        Self { origin: self.origin.clone(), role: StandsFor::Value, formula: Some(Arc::new(formula)) }
    }

    pub(super) fn without_formula(&self) -> Self {
        self.with_role(StandsFor::Value)
    }

    fn formula_text(&self) -> Option<&str> {
        self.formula().map(|formula| formula.text.as_str())
    }

    /// Whether the user can supply what is missing, which makes it the better reason to give.
    pub(super) fn can_be_supplied(&self) -> bool {
        !matches!(self.reason(), Reason::AfterApply(_) | Reason::Function(_))
    }
}

/// Equal unknowns have one origin and one formula. Without a formula, they need not stand for the same value.
impl PartialEq for Unknown {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.origin, &other.origin) && self.formula_text() == other.formula_text()
    }
}

impl Eq for Unknown {}

impl std::hash::Hash for Unknown {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.span().range(), self.formula_text()).hash(state);
    }
}

impl Reason {
    fn fmt_subject(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnsetVariable(name) => write!(f, "unknown: var.{name}"),
            Self::MissingModule { address, .. } => write!(f, "unknown: {address}"),
            Self::Function(name) => write!(f, "unknown: {name}()"),
            Self::File { path, .. } => write!(f, "unknown: {path}"),
            Self::AfterApply(reference) => write!(f, "unknown: {reference}"),
            Self::Unrecorded { attribute, .. } => write!(f, "unknown: {attribute}"),
            Self::Invalid(_) => f.write_str("unknown"),
        }
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reason() {
            Reason::UnsetVariable(name) => write!(f, "`var.{name}` has no value"),
            Reason::MissingModule { address, problem, .. } => write!(f, "`{address}` {problem}"),
            Reason::Function(name) => write!(f, "the result of `{name}()` is not worked out"),
            Reason::File { problem, .. } => f.write_str(problem),
            Reason::AfterApply(reference) => write!(f, "`{reference}` is known only after apply"),
            Reason::Unrecorded { attribute, problem } => write!(f, "`{attribute}` {problem}"),
            Reason::Invalid(problem) => write!(f, "the expression at {} is invalid: {problem}", self.span()),
        }
    }
}
