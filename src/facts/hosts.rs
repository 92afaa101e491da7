//! Facts about machines that are not in any cloud: the `hosts` key.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;
use serde_json::Value;

use crate::document::Spanned;

/// By the address or name that the host is logged in to.
pub type HostFacts = BTreeMap<String, Spanned<Host>>;

#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Value")]
pub struct Host {
    /// One for each address, in the kernel's order of interfaces.
    pub interfaces: Vec<Interface>,
}

#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Interface {
    pub name: String,
    pub address: IpNet,
    /// Interfaces reach one another if they are on a network of the same name.
    pub network: Option<String>,
    /// It carries the default route.
    #[serde(default)]
    pub default: bool,
    #[serde(default)]
    pub secondary: bool,
}

/// A host as a map. `networks` and `defaultInterface` add what `ip address` does not print.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Described {
    interfaces: Value,
    #[serde(default)]
    networks: BTreeMap<String, String>,
    default_interface: Option<String>,
}

/// An entry of `ip -json address`.
#[derive(Deserialize)]
struct IpLink {
    #[serde(default)]
    ifindex: u32,
    ifname: String,
    #[serde(default)]
    addr_info: Vec<LinkAddress>,
}

/// `ip -4` and its like leave an empty entry for each address that they filter out.
#[derive(Deserialize)]
struct LinkAddress {
    local: Option<IpAddr>,
    prefixlen: Option<u8>,
    scope: Option<String>,
    #[serde(default)]
    secondary: bool,
}

impl TryFrom<Value> for Host {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if !value.is_object() {
            return Ok(Self { interfaces: interfaces(value)? });
        }
        let described: Described = serde_json::from_value(value).map_err(|error| error.to_string())?;
        let mut interfaces = interfaces(described.interfaces)?;
        let mut named = described.networks.keys().chain(&described.default_interface);
        if let Some(stray) = named.find(|name| interfaces.iter().all(|interface| interface.name != **name)) {
            return Err(format!("this host has no address on an interface `{stray}`"));
        }
        for interface in &mut interfaces {
            interface.network = described.networks.get(&interface.name).cloned().or(interface.network.take());
            interface.default |= described.default_interface.as_ref() == Some(&interface.name);
        }
        Ok(Self { interfaces })
    }
}

/// Reads a list of interfaces, or the output of `ip -json address`, pasted as it is or as a string.
fn interfaces(value: Value) -> Result<Vec<Interface>, String> {
    let not_ip_output = |error| format!("expected a list of interfaces or the output of `ip -json address`: {error}");
    let entries: Vec<Value> = match value {
        Value::String(text) => serde_json::from_str(&text),
        value => serde_json::from_value(value),
    }
    .map_err(not_ip_output)?;
    if entries.iter().all(|entry| entry.get("ifname").is_none()) {
        return entries.into_iter().map(written_interface).collect();
    }
    let links = entries.into_iter().filter(|entry| entry.get("ifname").is_some()).map(serde_json::from_value);
    let mut links: Vec<IpLink> = links.collect::<Result<_, _>>().map_err(not_ip_output)?;
    links.sort_by_key(|link| link.ifindex);
    Ok(links.iter().flat_map(|link| link.addr_info.iter().filter_map(|address| address.on(link))).collect())
}

fn written_interface(entry: Value) -> Result<Interface, String> {
    match entry.get("address").and_then(Value::as_str) {
        Some(address) if address.parse::<IpNet>().is_err() => {
            Err(format!("`{address}` is not an address with its prefix length, such as 10.0.0.5/24"))
        }
        _ => serde_json::from_value(entry).map_err(|error| format!("in an interface of this host: {error}")),
    }
}

impl LinkAddress {
    fn on(&self, link: &IpLink) -> Option<Interface> {
        let address = IpNet::new(self.local?, self.prefixlen?).ok()?;
        let interface =
            Interface { name: link.ifname.clone(), address, network: None, default: false, secondary: self.secondary };
        self.scope.as_deref().is_none_or(|scope| scope == "global").then_some(interface)
    }
}

#[cfg(test)]
mod tests {
    use crate::facts::Facts;
    use crate::source::{Base, Source};

    fn read(host: &str) -> Result<Vec<String>, String> {
        let facts = Facts::parse(&Source::new(Base::Tree, "facts.yaml", format!("hosts:\n  a: {host}")))
            .map_err(|error| error.to_string())?;
        Ok(facts.hosts["a"]
            .interfaces
            .iter()
            .map(|it| format!("{} {} {:?} {}", it.name, it.address, it.network, it.default))
            .collect())
    }

    #[test]
    fn the_output_of_ip_is_read_wherever_it_is_pasted() {
        let output = r#"[{"ifindex":3,"ifname":"wg0","mtu":1420,"addr_info":[{"local":"10.9.0.1","prefixlen":24,"scope":"global"},{}]},
            {"ifindex":1,"ifname":"lo","addr_info":[{"local":"127.0.0.1","prefixlen":8,"scope":"host"}]},
            {"ifindex":2,"ifname":"ens3","addr_info":[{"local":"172.16.0.4","prefixlen":20,"scope":"global"}]}]"#;
        for host in [output.to_owned(), format!("'{output}'"), format!("{{interfaces: {output}}}")] {
            assert_eq!(read(&host).unwrap(), ["ens3 172.16.0.4/20 None false", "wg0 10.9.0.1/24 None false"]);
        }
        let host = format!("{{interfaces: {output}, networks: {{wg0: mesh}}, defaultInterface: ens3}}");
        assert_eq!(read(&host).unwrap(), ["ens3 172.16.0.4/20 None true", "wg0 10.9.0.1/24 Some(\"mesh\") false"]);
    }

    #[test]
    fn mistakes_are_named_with_their_place() {
        for (host, problem) in [
            ("{interfaces: [{name: a, address: 10.0.0.1}]}", "prefix length"),
            ("{interfaces: [{name: a, address: 10.0.0.1/8, net: b}]}", "unknown field `net`"),
            ("{interfaces: [], defaultInterface: b}", "an interface `b`"),
            ("text", "ip -json address"),
        ] {
            let error = read(host).unwrap_err();
            assert!(error.starts_with("facts.yaml:2") && error.contains(problem), "{error}");
        }
    }
}
