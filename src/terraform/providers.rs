//! The little that is assumed of attributes that providers fill in.

use super::{Mode, Reference, Step, Symbol};

/// Lists that counts and loops are often built on, with the length that they are taken to have.
const LENGTHS: [(&str, &str, usize); 2] =
    [("aws_availability_zones", "names", 3), ("aws_availability_zones", "zone_ids", 3)];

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

/// Resources that exist to have all the attributes that are read from them.
const ALWAYS_COMPLETE: [&str; 4] = ["aws_eip", "aws_nat_gateway", "aws_ssm_parameter", "tls_private_key"];

pub fn length(list: &Reference) -> Option<usize> {
    let is_list = |(kind, attribute, _): &&(&str, &str, usize)| {
        list.address.mode() == Mode::Data && list.address.kind() == *kind && list.attribute() == *attribute
    };
    LENGTHS.iter().find(is_list).filter(|_| list.path.len() == 1).map(|(_, _, length)| *length)
}

/// Whether the symbol surely turns out neither null nor empty, so that `coalesce` and `!= ""` can go on.
pub fn is_present(symbol: &Symbol) -> bool {
    match symbol {
        Symbol::Reference(reference) => match reference.path.last() {
            Some(Step::Name(name)) => {
                ALWAYS_SET.contains(&name.as_str()) || ALWAYS_COMPLETE.contains(&reference.address.kind())
            }
            Some(Step::Index(_)) | None => true,
        },
        Symbol::Subnet(_) | Symbol::Host(_) => true,
        Symbol::Unknown(_) => false,
    }
}

/// Whether the symbol is one ID, name or address, and not free text that could be a list of them.
pub fn is_one_word(symbol: &Symbol) -> bool {
    let Symbol::Reference(reference) = symbol else { return is_present(symbol) };
    match reference.path.last() {
        Some(Step::Name(name)) => {
            ALWAYS_SET.contains(&name.as_str())
                || ["_arn", "_cidr_block", "_id", "_ip"].iter().any(|it| name.ends_with(it))
        }
        _ => true,
    }
}

/// For a region or a zone, whether it is spelt as `eu-west-1` is.
pub fn starts_with_a_region(reference: &Reference) -> Option<bool> {
    match (reference.address.kind(), reference.attribute()) {
        ("aws_availability_zones", "names") | ("aws_region", "id" | "name" | "region") => Some(true),
        ("aws_availability_zones", "zone_ids") => Some(false),
        _ => None,
    }
}
