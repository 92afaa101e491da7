//! Quantities, durations, times and versions, read and written as Kubernetes and Go spell them.

use std::fmt::{self, Write};
use std::time::UNIX_EPOCH;

const NANO: i128 = 1_000_000_000;
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// A Kubernetes resource quantity, such as `250m` or `1.5Gi`. It displays in canonical form.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    nanos: i128,
    notation: NumberNotation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum NumberNotation {
    Decimal,
    Binary,
    Exponent,
}

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        let (sign, text) = split_sign(text.trim());
        let (number, suffix) = split_number(text);
        let power = |suffixes: &[&str]| suffixes.iter().position(|s| *s == suffix)?.try_into().ok();
        let (unit, notation) = if let Some(power) = power(&DECIMAL_SUFFIXES) {
            (1000_i128.pow(power), NumberNotation::Decimal)
        } else if let Some(power) = power(&BINARY_SUFFIXES) {
            (1024_i128.pow(power) * NANO, NumberNotation::Binary)
        } else {
            let exponent: i16 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
            (10_i128.checked_pow((i32::from(exponent) + 9).try_into().ok()?)?, NumberNotation::Exponent)
        };
        Some(Self { nanos: sign * scale(number, unit)?, notation })
    }

    pub fn to_f64(self) -> f64 {
        self.nanos as f64 / NANO as f64
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return f.write_str("0");
        }
        if self.notation == NumberNotation::Binary && self.nanos % NANO == 0 && self.nanos.abs() >= 1024 * NANO {
            let (count, power) = largest_unit(self.nanos / NANO, 1024, BINARY_SUFFIXES.len());
            return write!(f, "{count}{}", BINARY_SUFFIXES[power]);
        }
        let (count, power) = largest_unit(self.nanos, 1000, DECIMAL_SUFFIXES.len());
        match power as isize * 3 - 9 {
            exponent if exponent != 0 && self.notation == NumberNotation::Exponent => write!(f, "{count}e{exponent}"),
            _ => write!(f, "{count}{}", DECIMAL_SUFFIXES[power]),
        }
    }
}

/// A Go duration, such as `48h20m`. It displays as Go prints it: `48h20m0s`.
#[derive(Clone, Copy, Debug)]
pub struct Duration {
    nanos: i64,
}

impl Duration {
    pub fn parse(text: &str) -> Option<Self> {
        let (sign, mut rest) = split_sign(text);
        if rest == "0" {
            return Some(Self { nanos: 0 });
        }
        let mut nanos: i128 = 0;
        loop {
            let (number, tail) = split_number(rest);
            rest = tail.trim_start_matches(char::is_alphabetic);
            let unit = match tail.strip_suffix(rest)? {
                "ns" => 1,
                "us" | "µs" | "μs" => 1_000,
                "ms" => 1_000_000,
                "s" => NANO,
                "m" => 60 * NANO,
                "h" => 3600 * NANO,
                _ => return None,
            };
            nanos = nanos.checked_add(scale(number, unit)?)?;
            if rest.is_empty() {
                return Some(Self { nanos: (sign * nanos).try_into().ok()? });
            }
        }
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos < 0 {
            f.write_str("-")?;
        }
        let nanos = self.nanos.unsigned_abs();
        let minutes = nanos / 60_000_000_000;
        match minutes {
            0 => {}
            1..60 => write!(f, "{minutes}m")?,
            _ => write!(f, "{}h{}m", minutes / 60, minutes % 60)?,
        }
        let (size, unit) = match nanos {
            1..1_000 => (1e0, "ns"),
            1_000..1_000_000 => (1e3, "µs"),
            1_000_000..1_000_000_000 => (1e6, "ms"),
            _ => (1e9, "s"),
        };
        write!(f, "{}{unit}", (nanos % 60_000_000_000) as f64 / size)
    }
}

/// A duration in whole seconds.
pub fn duration_seconds(text: &str) -> Option<i64> {
    Some(Duration::parse(text)?.nanos / 1_000_000_000)
}

/// An RFC 3339 time as Kubernetes writes it: in UTC, to the second.
pub fn utc_time(text: &str) -> Option<String> {
    let (date, time) = text.split_once(['T', 't', ' '])?;
    let (clock, zone) = time.split_at(time.find(['Z', 'z', '+', '-']).unwrap_or(time.len()));
    let ahead = match zone.replace(':', "").as_str() {
        "" | "Z" | "z" => 0,
        offset => offset.parse::<i16>().ok().map(|hhmm| i64::from(hhmm / 100) * 3600 + i64::from(hhmm % 100) * 60)?,
    };
    let local = humantime::parse_rfc3339_weak(&format!("{date}T{clock}")).ok()?;
    let seconds = local.duration_since(UNIX_EPOCH).ok()?.as_secs().checked_add_signed(-ahead)?;
    let mut written = String::new();
    write!(written, "{}", humantime::format_rfc3339_seconds(UNIX_EPOCH + std::time::Duration::from_secs(seconds)))
        .ok()?;
    Some(written)
}

/// The major and minor numbers of a version, which are all that any default depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Minor(pub u32, pub u32);

impl Minor {
    /// Reads `1.34`, `v1.34.2` or `1.34.0-rc.1`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        if !text.bytes().all(|b| b.is_ascii_alphanumeric() || b".-+".contains(&b)) {
            return None;
        }
        let numbers = text.split(['-', '+']).next()?.split('.').map(|part| part.parse().ok());
        match numbers.collect::<Option<Vec<u32>>>()?[..] {
            [major, minor] | [major, minor, _] => Some(Self(major, minor)),
            _ => None,
        }
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

fn split_sign(text: &str) -> (i128, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn split_number(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|b| b.is_ascii_digit() || *b == b'.').count())
}

/// A decimal number times `unit`, rounded up.
fn scale(number: &str, unit: i128) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let divisor = 10_i128.checked_pow(fraction.len().try_into().ok()?)?;
    Some(digits.checked_mul(unit)?.checked_add(divisor - 1)? / divisor)
}

/// Divides by `base` for as long as that is exact and one of the `units` is left.
fn largest_unit(mut count: i128, base: i128, units: usize) -> (i128, usize) {
    let mut power = 0;
    while count % base == 0 && power + 1 < units {
        count /= base;
        power += 1;
    }
    (count, power)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_rewritten_canonically() {
        for (text, canonical) in [
            ("0.5", Some("500m")),
            ("3.14", Some("3140m")),
            ("2000m", Some("2")),
            ("1000", Some("1k")),
            ("1000Mi", Some("1000Mi")),
            ("2048Mi", Some("2Gi")),
            ("1.5Gi", Some("1536Mi")),
            ("0.5Ki", Some("512")),
            ("12e4", Some("120e3")),
            ("0Gi", Some("0")),
            ("1GB", None),
            ("Mi", None),
            ("1.2.3", None),
            ("9e999", None),
        ] {
            assert_eq!(Quantity::parse(text).map(|q| q.to_string()).as_deref(), canonical, "{text}");
        }
    }

    #[test]
    fn times_are_rewritten_in_utc() {
        for (text, utc) in [
            ("2026-01-01T00:00:00Z", Some("2026-01-01T00:00:00Z")),
            ("2026-01-01 05:30:00.25+05:30", Some("2026-01-01T00:00:00Z")),
            ("2025-12-31T20:30:00-0330", Some("2026-01-01T00:00:00Z")),
            ("9999-12-31T23:59:59-01:00", None),
            ("yesterday", None),
        ] {
            assert_eq!(utc_time(text).as_deref(), utc, "{text}");
        }
    }

    #[test]
    fn durations_are_rewritten_as_go_prints_them() {
        for (text, canonical) in [
            ("0", Some("0s")),
            ("90s", Some("1m30s")),
            ("48h20m", Some("48h20m0s")),
            ("1.5h", Some("1h30m0s")),
            ("1500ms", Some("1.5s")),
            ("0.25s", Some("250ms")),
            ("30", None),
            ("7d", None),
            ("", None),
            ("9999999999h", None),
        ] {
            assert_eq!(Duration::parse(text).map(|d| d.to_string()).as_deref(), canonical, "{text}");
        }
    }
}
