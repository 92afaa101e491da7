//! Attributes that are written in a way of AWS's own. The rest are those of every cloud.

use crate::check::network::aws::own::HostnameType;
use crate::check::network::model::Traffic;
pub use crate::check::network::reading::values::*;
use crate::check::{Known, Protocol};
use crate::terraform::Value;

/// From the attributes for the type of host name, for an A record and for an AAAA record.
pub fn naming(block: &Value, [kind, a, aaaa]: [&str; 3]) -> HostnameType {
    let flag = |name| block.get(name).and_then(Value::as_bool);
    let by_resource = block.first(&[kind]).and_then(Value::as_str).map(|kind| kind == "resource-name");
    HostnameType { by_resource, a_record: flag(a), aaaa_record: flag(aaaa) }
}

/// A rule's protocol and ports; `None` if it is about neither TCP nor UDP.
pub fn traffic(rule: &Value, protocol: &str) -> Option<Known<Traffic>> {
    let protocol = match rule.text(protocol).map(|name| name.unwrap_or_default().to_ascii_lowercase()).as_deref() {
        Ok("-1" | "all") => return Some(Ok(Traffic::ALL)),
        Ok("tcp" | "6") => Protocol::Tcp,
        Ok("udp" | "17") => Protocol::Udp,
        Ok(_) => return None,
        Err(doubt) => return Some(Err(doubt.clone())),
    };
    let ports = rule.port("from_port").and_then(|from| Ok(from.unwrap_or(0)..=rule.port("to_port")?.unwrap_or(0)));
    Some(ports.map(|ports| Traffic { protocol: Some(protocol), ports }))
}
