//! Every special case by which the evaluator goes on past a value that is known only after apply.
//!
//! Each is here because common modules depend on it, and `docs/terraform.md` lists them for users. They are of two
//! kinds: what is assumed of attributes that providers fill in, and expressions that are recognised by their shape.

use super::symbol::StandsFor;
use super::{AttributeStep, Mode, Reason, Reference, Symbol, Unknown, Value};
use crate::source::Span;

/// Lists that counts and loops are often built on, with the length that they are taken to have.
const LENGTHS: [(&str, &str, usize); 3] = [
    ("aws_availability_zones", "names", 3),
    ("aws_availability_zones", "zone_ids", 3),
    ("google_compute_zones", "names", 3),
];

/// Attributes that are never null or empty, whatever the resource.
const ALWAYS_SET: [&str; 17] = [
    "account_id",
    "arn",
    "cidr_block",
    "default_network_acl_id",
    "default_route_table_id",
    "default_security_group_id",
    "dns_name",
    "fqdn",
    "hex",
    "id",
    "latest_version",
    "main_route_table_id",
    "name",
    "private_dns",
    "private_ip",
    "result",
    "zone_id",
];

/// The same, for the resources that one provider makes. A server's address that is turned off is no symbol.
const SET_BY_PROVIDER: [(&str, &[&str]); 2] = [
    ("hcloud_", &["ip", "ip_address", "ipv4", "ipv4_address", "ipv6", "ipv6_address"]),
    ("google_compute_", &["address", "instance_group", "ip_address", "nat_ip", "network_ip", "self_link"]),
];

/// Attributes that have a dot in them unless they are empty, and so are never a word such as `"none"`.
const ADDRESSES: [&str; 5] = ["private_ip", "public_ip", "private_dns", "public_dns", "dns_name"];

/// Resources that exist to have all the attributes that are read from them.
const ALWAYS_COMPLETE: [&str; 4] = ["aws_eip", "aws_nat_gateway", "aws_ssm_parameter", "tls_private_key"];

/// What a resource's `endpoint` holds besides its host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EndpointShape {
    /// `https://HOST`.
    Url,
    /// `ADDRESS:PORT`, each of which is an attribute too.
    WithPort,
}

const ENDPOINT_SHAPES: [(&str, EndpointShape); 2] =
    [("aws_eks_cluster", EndpointShape::Url), ("aws_db_instance", EndpointShape::WithPort)];

impl Reference {
    /// `None` unless this is such an `endpoint`, whole.
    pub fn endpoint_shape(&self) -> Option<EndpointShape> {
        if self.path.len() != 1 || self.attribute() != "endpoint" {
            return None;
        }
        ENDPOINT_SHAPES.iter().find(|(kind, _)| *kind == self.address.kind()).map(|(_, shape)| *shape)
    }
}

/// The host of an `endpoint`, if `part` is what a module takes off it to get that: its scheme or its port.
pub fn endpoint_without(subject: &Value, part: &Value) -> Option<Value> {
    let (reference, part) = (subject.as_reference()?, part.spelled());
    let pattern = part.trim_start_matches(['/', '^']);
    match reference.endpoint_shape()? {
        EndpointShape::Url if pattern.starts_with("http") && pattern.contains(':') => {
            Some(host_of(reference, subject.span()))
        }
        EndpointShape::WithPort if pattern.starts_with(':') && pattern.len() > 1 => {
            Some(host_of(reference, subject.span()))
        }
        _ => None,
    }
}

/// What `split` makes of an `endpoint`, at its scheme or its port.
pub fn split_endpoint(subject: &Value, separator: &str) -> Option<Vec<Value>> {
    let (reference, span) = (subject.as_reference()?, subject.span());
    let host = host_of(reference, span);
    match reference.endpoint_shape()? {
        EndpointShape::Url if separator.ends_with("//") => {
            Some(vec![Value::string("https://".strip_suffix(separator)?, span), host])
        }
        EndpointShape::WithPort if separator == ":" => {
            Some(vec![host, Value::attribute_of(&reference.address, "port", span)])
        }
        _ => None,
    }
}

fn host_of(endpoint: &Reference, span: &Span) -> Value {
    if endpoint.endpoint_shape() == Some(EndpointShape::WithPort) {
        return Value::attribute_of(&endpoint.address, "address", span);
    }
    Value::reference(endpoint.then(AttributeStep::Name("host".into())), span)
}

/// All that a test assumes: these attributes, and a random value, are never null or empty. A test's references are
/// the detached ones.
const IDENTIFIERS: [&str; 2] = ["id", "arn"];

pub fn length(list: &Reference) -> Option<usize> {
    if list.address.is_detached() {
        return None;
    }
    let is_list = |(kind, attribute, _): &&(&str, &str, usize)| {
        list.address.mode() == Mode::Data && list.address.kind() == *kind && list.attribute() == *attribute
    };
    if list.path.len() != 1 {
        return None;
    }
    LENGTHS.iter().find(is_list).map(|(_, _, length)| *length)
}

/// Whether the symbol surely turns out neither null nor empty, so that `coalesce` and `!= ""` can go on.
pub fn is_present(symbol: &Symbol) -> bool {
    match symbol {
        Symbol::Reference(reference) if reference.address.is_detached() => {
            let name = reference.attribute();
            let is_random = reference.address.kind().starts_with("random_") && matches!(name, "result" | "hex");
            reference.path.is_empty() || (reference.path.len() == 1 && (IDENTIFIERS.contains(&name) || is_random))
        }
        Symbol::Reference(reference) => match reference.path.last() {
            Some(AttributeStep::Name(name)) => {
                ALWAYS_SET.contains(&name.as_str())
                    || ALWAYS_COMPLETE.contains(&reference.address.kind())
                    || is_set_by_provider(reference, name)
            }
            Some(AttributeStep::Index(_)) | None => true,
        },
        Symbol::Subnet(_) | Symbol::Host(_) => true,
        Symbol::Unknown(_) => false,
    }
}

fn is_set_by_provider(reference: &Reference, name: &str) -> bool {
    let address = &reference.address;
    address.is_managed()
        && SET_BY_PROVIDER.iter().any(|(prefix, names)| address.kind().starts_with(prefix) && names.contains(&name))
}

/// Whether two references are different items of a list of zones.
fn are_different_zones(a: &Reference, b: &Reference) -> bool {
    let ([list, AttributeStep::Index(first)], [other, AttributeStep::Index(second)]) = (&*a.path, &*b.path) else {
        return false;
    };
    let lists_zones = LENGTHS.iter().any(|(kind, name, _)| a.address.kind() == *kind && a.attribute() == *name);
    lists_zones && a.address == b.address && list == other && first != second
}

/// Whether the symbol surely turns out to differ from `other`.
pub fn cannot_be(symbol: &Symbol, other: &Value) -> bool {
    let is_blank = other.is_null() || other.as_str() == Some("");
    if symbol.root().is_ok_and(|reference| reference.address.is_detached()) {
        return is_blank && is_present(symbol);
    }
    if let (Symbol::Reference(own), Some(other)) = (symbol, other.as_reference()) {
        return are_different_zones(own, other);
    }
    let is_address = matches!(symbol, Symbol::Reference(it) if ADDRESSES.contains(&it.attribute()));
    let is_word = other.as_str().is_some_and(|text| !text.is_empty() && !text.contains(['.', ':']));
    (is_address && is_word) || (is_blank && is_present(symbol))
}

/// Whether searching `subject` for `part` may find something inside one of its symbols. Symbols are
/// taken to be names, IDs and addresses: they hold dots and hyphens, but no spaces or commas.
pub fn may_hide(subject: &Value, part: &str) -> bool {
    let is_name_like = part.len() < 3 && part.chars().all(|c| c.is_ascii_alphanumeric() || ".-:/".contains(c));
    match subject.as_symbol() {
        Some(symbol) => !(is_one_word(symbol) && part.contains([',', ' ', '\n', '"'])),
        None => is_name_like && !subject.is_known(),
    }
}

/// Whether the symbol is one ID, name or address, and not free text that could be a list of them.
fn is_one_word(symbol: &Symbol) -> bool {
    let Symbol::Reference(reference) = symbol else { return is_present(symbol) };
    match reference.path.last() {
        Some(AttributeStep::Name(name)) => {
            ALWAYS_SET.contains(&name.as_str())
                || ["_arn", "_cidr_block", "_id", "_ip"].iter().any(|it| name.ends_with(it))
        }
        _ => true,
    }
}

/// `regexall("^[a-z]{2}-", zone)` is how modules tell a zone's name (`eu-west-1a`) from its ID (`euw1-az1`).
/// Gives whether it matches text that begins with `start`.
pub fn is_zone_name(pattern: &str, start: &Value) -> Option<bool> {
    if pattern != "^[a-z]{2}-" {
        return None;
    }
    let reference = start.as_reference()?;
    match (reference.address.kind(), reference.attribute()) {
        ("aws_availability_zones", "names") | ("aws_region", "id" | "name" | "region") => Some(true),
        ("aws_availability_zones", "zone_ids") => Some(false),
        _ => None,
    }
}

// The rest follows one idiom, by which kOps and others cut a /64 from a range of any length:
//
//     length = range == "" ? null : tonumber(regex(".*/(\\d+)", range)[0])
//     subnet = cidrsubnet(range, 64 - length, n)

/// Whether a regular expression captures just what follows the slash of a range.
pub fn captures_prefix_length(pattern: &str) -> bool {
    let before = |ending| pattern.trim_end_matches('$').strip_suffix(ending);
    [r"/(\d+)", r"/([0-9]+)", r"/(.*)", r"/(.+)"].into_iter().filter_map(before).any(|start| !start.contains('('))
}

/// For `split` and `regex`: an unknown that stands for the prefix length of the range `subject`.
pub fn prefix_length(subject: &Value, span: &Span) -> Option<Value> {
    let range = subject.as_reference().filter(|range| range.attribute().contains("cidr"))?;
    Some(Value::unknown(Unknown::new(Reason::AfterApply(range.clone()), span).with_role(StandsFor::PrefixLength), span))
}

/// Of a conditional's branches, the one that is a prefix length if the other is null. Wherever the length is used,
/// the range is there.
pub fn length_or_null<'a>(a: &'a Value, b: &'a Value) -> Option<&'a Value> {
    [(a, b), (b, a)]
        .into_iter()
        .find(|(length, other)| length.role() == Some(StandsFor::PrefixLength) && other.is_null())
        .map(|it| it.0)
}

/// `total - length`.
pub fn bits_up_to(total: &Value, length: &Value, span: &Span) -> Option<Value> {
    let length = length.as_unknown().filter(|length| length.role() == StandsFor::PrefixLength)?;
    Some(Value::unknown(length.with_role(StandsFor::BitsUpTo(u8::try_from(total.as_i64()?).ok()?)), span))
}

/// The prefix length of `cidrsubnet(range, bits, …)`, if `bits` was worked out from that same range's length.
pub fn subnet_length(range: &Symbol, bits: &Value) -> Option<u8> {
    let bits = bits.as_unknown()?;
    match (range, bits.reason(), bits.role()) {
        (Symbol::Reference(own), Reason::AfterApply(measured), StandsFor::BitsUpTo(length)) if own == measured => {
            Some(length)
        }
        _ => None,
    }
}
