//! The host and port in a URL, however loosely it is written.

use std::ops::Range;

use ipnet::IpNet;

use super::{Endpoint, Host};
use crate::net::is_in_zone;

/// The parts of `scheme://user@host:port/path` that say where to connect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Authority<'a> {
    pub scheme: Option<&'a str>,
    /// Without brackets. It may be empty.
    pub host: &'a str,
    /// Where `host` stands in the text.
    pub host_range: Range<usize>,
    pub port: Option<&'a str>,
}

impl<'a> Authority<'a> {
    /// Also reads a bare `host`, `host:port` or IPv6 literal.
    pub fn parse(url: &'a str) -> Self {
        let (scheme, rest) = match url.split_once("://") {
            Some((scheme, rest)) if !scheme.contains('/') => (Some(scheme), rest),
            _ => (None, url),
        };
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let address = authority.rsplit('@').next().unwrap_or_default();
        let start = url.len() - rest.len() + authority.len() - address.len();
        let (skip, host, port) = match address.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((host, rest)) => (1, host, rest.strip_prefix(':')),
            None => match address.split_once(':') {
                Some((host, port)) if !port.contains(':') => (0, host, Some(port)),
                _ => (0, address, None),
            },
        };
        Self { scheme, host, host_range: start + skip..start + skip + host.len(), port }
    }

    /// At `port`, unless the URL gives another.
    pub fn endpoint(&self, port: u16) -> Endpoint {
        Endpoint::tcp(Host::parse(self.host), self.port_number().unwrap_or(port))
    }

    /// The port as written, or else the scheme's usual one.
    pub fn port_number(&self) -> Option<u16> {
        match (self.port, self.scheme) {
            (Some(port), _) => port.parse().ok(),
            (None, Some("https" | "wss" | "oci")) => Some(443),
            (None, Some("http" | "ws")) => Some(80),
            (None, Some("ftp")) => Some(21),
            (None, Some("ssh")) => Some(22),
            (None, Some("git")) => Some(9418),
            (None, Some("ldap")) => Some(389),
            (None, Some("ldaps")) => Some(636),
            (None, Some("amqp")) => Some(5672),
            (None, Some("amqps")) => Some(5671),
            _ => None,
        }
    }
}

/// The registry that serves a container image, as `host` or `host:port`.
pub fn registry_of(image: &str) -> &str {
    match image.split_once('/') {
        Some((first, _)) if first != "docker.io" && (first.contains(['.', ':']) || first == "localhost") => first,
        _ => "registry-1.docker.io",
    }
}

/// The HTTP proxy that a program is given.
#[derive(Clone)]
pub struct HttpProxy {
    pub endpoint: Endpoint,
    /// The list of hosts that bypass it.
    pub no_proxy: String,
}

impl HttpProxy {
    /// The connection that the program makes in order to reach `to`, which it knows by the host `named`.
    pub fn first_hop(&self, to: Endpoint, named: &Host) -> Endpoint {
        if bypasses_proxy(&self.no_proxy, named) { to } else { to.through(self.endpoint.clone()) }
    }
}

/// Whether a `no_proxy` list sends connections to `host` past the proxy.
pub fn bypasses_proxy(no_proxy: &str, host: &Host) -> bool {
    no_proxy.split([',', ' ']).any(|entry| match host {
        _ if entry == "*" => true,
        Host::Ip(ip) => entry.parse() == Ok(*ip) || entry.parse().is_ok_and(|range: IpNet| range.contains(ip)),
        Host::Name(name) => {
            let domain = entry.trim_start_matches(['*', '.']);
            !domain.is_empty() && is_in_zone(name, domain)
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_host_and_port() {
        for (url, host, port) in [
            ("https://example.org/a:b", "example.org", Some(443)),
            ("http://me:pw@proxy:3128", "proxy", Some(3128)),
            ("https://[2001:db8::a]:3988/", "2001:db8::a", Some(3988)),
            ("https://:3988/", "", Some(3988)),
            ("10.0.0.1:6443", "10.0.0.1", Some(6443)),
            ("2001:db8::a", "2001:db8::a", None),
        ] {
            let found = Authority::parse(url);
            assert_eq!((found.host, found.port_number()), (host, port));
            assert_eq!(&url[found.host_range], host);
        }
    }
}
