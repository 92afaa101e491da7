//! Address ranges. Cutting up a range that is a reference gives a symbol that says how.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use ipnet::IpNet;
use itertools::Itertools;

use super::{Arguments, Function, MANY};
use crate::terraform::stop::Eval;
use crate::terraform::{HostOfRange, SubnetOfRange, SubnetSize, Symbol, Value, idioms};

pub const FUNCTIONS: &[Function] = &[
    ("cidrcontains", 2..=2, cidrcontains),
    ("cidrhost", 2..=2, cidrhost),
    ("cidrnetmask", 1..=1, cidrnetmask),
    ("cidrsubnet", 3..=3, cidrsubnet),
    ("cidrsubnets", 1..=MANY, cidrsubnets),
    ("provider::assert::cidr", 1..=1, |it| it.give_bool(it.str(0)?.parse::<IpNet>().is_ok())),
    ("provider::assert::ip", 1..=1, |it| it.give_bool(it.str(0)?.parse::<IpAddr>().is_ok())),
    ("provider::assert::ipv4", 1..=1, |it| it.give_bool(it.str(0)?.parse::<Ipv4Addr>().is_ok())),
    ("provider::assert::ipv6", 1..=1, |it| it.give_bool(it.str(0)?.parse::<Ipv6Addr>().is_ok())),
];

fn range(it: &Arguments<'_>, at: usize) -> Eval<IpNet> {
    let text = it.str(at)?;
    // Terraform reads `10.0.01.0/24` as decimal.
    let without_zeros = |part: &str| part.parse::<u8>().map_or_else(|_| part.to_owned(), |number| number.to_string());
    let plain = || text.split('/').map(|side| side.split('.').map(without_zeros).join(".")).join("/").parse();
    let range =
        text.parse::<IpNet>().or_else(|_| plain()).map_err(|_| it.invalid("the range is not in CIDR notation"))?;
    Ok(range.trunc())
}

fn symbolic_range<'a>(it: &Arguments<'a>) -> Option<&'a Symbol> {
    fn can_be_cut(range: &Symbol, cuts_left: u8) -> bool {
        match range {
            Symbol::Subnet(subnet) => cuts_left > 0 && can_be_cut(&subnet.of, cuts_left - 1),
            other => matches!(other, Symbol::Reference(_)),
        }
    }
    it.get(0).ok()?.as_symbol().filter(|range| can_be_cut(range, 8))
}

fn shift_left(number: u128, bits: u8) -> u128 {
    number.unbounded_shl(bits.into())
}

/// The largest number that fits in `bits` bits.
fn all_ones(bits: u8) -> u128 {
    shift_left(1, bits).wrapping_sub(1)
}

fn address_at(range: IpNet, offset: u128) -> IpAddr {
    match range.network() {
        IpAddr::V4(start) => Ipv4Addr::from_bits(start.to_bits() | offset as u32).into(),
        IpAddr::V6(start) => Ipv6Addr::from_bits(start.to_bits() | offset).into(),
    }
}

fn new_bits(it: &Arguments<'_>, at: usize) -> Eval<u8> {
    u8::try_from(it.whole(at)?)
        .ok()
        .filter(|bits| *bits <= 128)
        .ok_or_else(|| it.invalid("the range cannot grow by that"))
}

/// Subnet `number` of those that are `bits` longer than the first argument.
fn subnet(it: &Arguments<'_>, bits: u8, number: u64) -> Eval<Value> {
    if u128::from(number) > all_ones(bits) {
        return Err(it.invalid("the subnet's number does not fit in the new bits"));
    }
    if let Some(range) = symbolic_range(it) {
        return Ok(symbolic_subnet(it, range, SubnetSize::NewBits(bits), number));
    }
    let range = range(it, 0)?;
    let host_bits = (range.max_prefix_len() - range.prefix_len()).checked_sub(bits);
    let host_bits = host_bits.ok_or_else(|| it.invalid("the range is too small for so many new bits"))?;
    it.give_str(&format!("{}/{}", address_at(range, shift_left(number.into(), host_bits)), range.prefix_len() + bits))
}

fn symbolic_subnet(it: &Arguments<'_>, range: &Symbol, size: SubnetSize, number: u64) -> Value {
    Value::symbol(Symbol::Subnet(Arc::new(SubnetOfRange { of: range.clone(), size, number })), it.span)
}

fn cidrsubnet(it: &Arguments<'_>) -> Eval<Value> {
    let number = u64::try_from(it.whole(2)?).map_err(|_| it.invalid("the subnet's number cannot be negative"))?;
    if let Some(range) = symbolic_range(it)
        && let Some(length) = idioms::subnet_length(range, it.get(1)?)
    {
        return Ok(symbolic_subnet(it, range, SubnetSize::Prefix(length), number));
    }
    subnet(it, new_bits(it, 1)?, number)
}

/// Each subnet starts at the first boundary of its own size after the one before.
fn cidrsubnets(it: &Arguments<'_>) -> Eval<Value> {
    const WIDEST: u8 = 64;
    let (mut subnets, mut used) = (Vec::new(), 0u128);
    for at in 1..it.values.len() {
        let bits = Some(new_bits(it, at)?).filter(|bits| (1..=WIDEST).contains(bits));
        let bits = bits.ok_or_else(|| it.invalid("each subnet needs from 1 to 64 new bits"))?;
        let size = shift_left(1, WIDEST - bits);
        let number = used.div_ceil(size);
        subnets.push(subnet(it, bits, u64::try_from(number).map_err(|_| it.invalid("the range is used up"))?)?);
        used = (number + 1) * size;
    }
    it.give_list(subnets)
}

fn cidrhost(it: &Arguments<'_>) -> Eval<Value> {
    let number = it.whole(1)?;
    if let Some(range) = symbolic_range(it) {
        return Ok(Value::symbol(Symbol::Host(Arc::new(HostOfRange { of: range.clone(), number })), it.span));
    }
    let range = range(it, 0)?;
    let last = all_ones(range.max_prefix_len() - range.prefix_len());
    let distance = u128::from(number.unsigned_abs());
    let offset = if number < 0 { last.checked_sub(distance - 1) } else { Some(distance).filter(|it| *it <= last) };
    it.give_str(&address_at(range, offset.ok_or_else(|| it.invalid("the range has no such host"))?).to_string())
}

fn cidrnetmask(it: &Arguments<'_>) -> Eval<Value> {
    match range(it, 0)? {
        IpNet::V4(range) => it.give_str(&range.netmask().to_string()),
        IpNet::V6(_) => Err(it.invalid("an IPv6 range has no netmask")),
    }
}

fn cidrcontains(it: &Arguments<'_>) -> Eval<Value> {
    let inner = it.str(1)?.parse::<IpAddr>().map_or_else(|_| range(it, 1), |address| Ok(address.into()))?;
    it.give_bool(range(it, 0)?.contains(&inner))
}
