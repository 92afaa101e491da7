//! The URLs that a pod's containers are given, in variables and arguments.

use std::collections::HashMap;

use super::pod::{ConfigMaps, Pod, command_line};
use crate::check::model::url::Authority;
use crate::check::{Endpoint, Host, Protocol};
use crate::document::Node;
use crate::source::Span;

/// A URL in an option or variable with one of these in its name says where the pod is found or peer_name it trusts, and is not dialled.
const NOT_DIALLED: [&str; 9] =
    ["listen", "bind", "advertise", "issuer", "audience", "origin", "redirect", "external-url", "root-url"];

const SCHEME_PORTS: [(&str, u16); 8] = [
    ("postgres", 5432),
    ("postgresql", 5432),
    ("mysql", 3306),
    ("redis", 6379),
    ("mongodb", 27017),
    ("amqp", 5672),
    ("nats", 4222),
    ("ldap", 389),
];

impl<'a> Pod<'a> {
    /// Where the URLs in the containers' variables and arguments lead, each with the name that it is given under.
    pub fn urls(&self, config_maps: &ConfigMaps<'a>) -> Vec<(String, Endpoint)> {
        let mut urls = Vec::new();
        for container in self.containers() {
            let variables = self.variables(container, config_maps);
            let values: HashMap<&str, &str> =
                variables.iter().filter_map(|(name, value)| Some((*name, value.as_str()?))).collect();
            for (name, value) in &variables {
                urls.extend(urls_in(value, name, &values));
            }
            let mut before = "";
            for word in command_line(container) {
                urls.extend(urls_in(
                    word,
                    if before.starts_with('-') && !before.contains('=') { before } else { "" },
                    &values,
                ));
                before = word.as_str().unwrap_or_default();
            }
        }
        urls
    }

    fn variables(&self, container: &'a Node, config_maps: &ConfigMaps<'a>) -> Vec<(&'a str, &'a Node)> {
        let data = |reference: &'a Node| config_maps.get(&(self.namespace, reference.str_at("name")?)).copied();
        let imported = container
            .items_at("envFrom")
            .iter()
            .filter_map(|source| data(source.get("configMapRef")?))
            .flat_map(Node::entries);
        let own = container.items_at("env").iter().filter_map(|variable| {
            let referred = || {
                variable
                    .at("valueFrom.configMapKeyRef")
                    .and_then(|reference| data(reference)?.get(reference.str_at("key")?))
            };
            Some((variable.str_at("name")?, variable.get("value").or_else(referred)?))
        });
        imported.map(|entry| (entry.key.as_str(), &entry.node)).chain(own).collect()
    }
}

/// Fills in `$(NAME)`, as the kubelet does.
fn expanded(text: &str, values: &HashMap<&str, &str>) -> String {
    let mut pieces = text.split("$(");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        match piece
            .split_once(')')
            .and_then(|(name, rest)| Some((values.get(name).filter(|value| value.len() < 1024)?, rest)))
        {
            Some((value, rest)) => done + value + rest,
            None => done + "$(" + piece,
        }
    })
}

fn urls_in(node: &Node, given_as: &str, values: &HashMap<&str, &str>) -> Vec<(String, Endpoint)> {
    let text = expanded(node.as_str().unwrap_or_default(), values);
    // In a script, a URL may as well be in a comment or a message.
    let lines = text.lines().filter(|line| !["#", "echo "].iter().any(|start| line.trim_start().starts_with(start)));
    let mut urls = Vec::new();
    for word in lines.flat_map(str::split_whitespace).filter(|word| word.contains("://")) {
        let name =
            word.split_once('=').map(|(option, _)| option).filter(|option| option.starts_with('-')).unwrap_or(given_as);
        if NOT_DIALLED.iter().any(|hint| name.to_ascii_lowercase().replace('_', "-").contains(hint)) {
            continue;
        }
        let candidates = word.split([',', '=', '"', '\'', ';']).filter(|candidate| candidate.contains("://"));
        urls.extend(candidates.filter_map(|url| Some((name.to_owned(), endpoint(url, &node.span)?))));
    }
    urls
}

fn endpoint(url: &str, written: &Span) -> Option<Endpoint> {
    let authority = Authority::parse(url);
    let usual = || {
        SCHEME_PORTS
            .iter()
            .find(|(scheme, _)| authority.port.is_none() && authority.scheme == Some(scheme))
            .map(|(_, port)| *port)
    };
    let (host, port) = (Host::parse(authority.host), authority.port_number().or_else(usual)?);
    let is_plain = !authority.host.is_empty()
        && authority.host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte));
    let protocol = if authority.scheme == Some("udp") { Protocol::Udp } else { Protocol::Tcp };
    (is_plain && !host.is_loopback()).then(|| Endpoint {
        protocol,
        written: Some(written.narrow(authority.host).first_line()),
        ..Endpoint::tcp(host, port)
    })
}
