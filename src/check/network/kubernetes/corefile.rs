//! The parts of a CoreDNS configuration that decide where a name's answer comes from.

use std::net::IpAddr;

use crate::check::model::url::Authority;
use crate::document::Node;
use crate::net::is_in_zone;
use crate::source::Span;

/// Plugins that answer from sources that are not followed.
const UNFOLLOWED: [&str; 10] =
    ["import", "file", "auto", "template", "etcd", "k8s_external", "k8s_gateway", "route53", "secondary", "grpc"];

pub struct Corefile<'a> {
    pub blocks: Vec<ServerBlock<'a>>,
    pub place: Span,
    /// It imports server blocks that are not here.
    pub is_partial: bool,
}

/// A server block.
#[derive(Default)]
pub struct ServerBlock<'a> {
    /// Each zone with its port.
    pub zones: Vec<(&'a str, u16)>,
    /// The addresses that `bind` names.
    pub bound: Vec<&'a str>,
    pub rewrites: Vec<(&'a str, &'a str)>,
    pub hosts: Option<Hosts<'a>>,
    /// The zones that the `kubernetes` plugin answers for.
    pub cluster_zones: Vec<&'a str>,
    pub forwards: Vec<Forward<'a>>,
    /// A plugin that may answer for any name.
    pub unfollowed: Option<&'a str>,
}

#[derive(Default)]
pub struct Hosts<'a> {
    /// All of the block's, if empty.
    pub zones: Vec<&'a str>,
    pub entries: Vec<(&'a str, IpAddr)>,
    pub falls_through: bool,
}

pub struct Forward<'a> {
    pub zone: &'a str,
    pub except: Vec<&'a str>,
    pub upstreams: Vec<Upstream>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Upstream {
    /// The pod's own nameservers.
    ResolvConf,
    /// The cluster resolver, whose address a node-local cache fills in as it starts.
    BehindCache {
        only_tcp: bool,
    },
    Address {
        address: IpAddr,
        port: u16,
        only_tcp: bool,
    },
    /// A variable, say.
    Unknown,
}

/// A line, and the lines between its braces.
struct Directive<'a> {
    words: Vec<&'a str>,
    inner: Vec<Directive<'a>>,
}

impl<'a> Directive<'a> {
    fn arguments(&self) -> &[&'a str] {
        self.words.get(1..).unwrap_or_default()
    }

    fn option(&self, name: &str) -> Option<&[&'a str]> {
        self.inner.iter().find(|line| line.words.first() == Some(&name)).map(Self::arguments)
    }
}

fn directives(text: &str) -> Vec<Directive<'_>> {
    let mut tokens =
        text.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split_whitespace().chain(["\n"]));
    directives_from(&mut tokens, 0)
}

fn directives_from<'a>(tokens: &mut impl Iterator<Item = &'a str>, depth: usize) -> Vec<Directive<'a>> {
    let (mut found, mut words) = (Vec::new(), Vec::new());
    loop {
        let token = tokens.next().unwrap_or("}");
        if !matches!(token, "{" | "}" | "\n") {
            words.push(token);
            continue;
        }
        // No plugin nests deeper than this.
        let inner = if token == "{" && depth < 8 { directives_from(tokens, depth + 1) } else { Vec::new() };
        if !words.is_empty() {
            found.push(Directive { words: std::mem::take(&mut words), inner });
        }
        if token == "}" {
            return found;
        }
    }
}

impl<'a> Corefile<'a> {
    /// `port` is for zones that name none, and `mounted` finds a file beside this one by its name.
    pub fn parse(node: &'a Node, port: u16, mounted: &dyn Fn(&str) -> Option<&'a Node>) -> Option<Self> {
        let (imports, servers): (Vec<_>, Vec<_>) =
            directives(node.as_str()?).into_iter().partition(|server| server.words.first() == Some(&"import"));
        let blocks = servers.iter().map(|server| ServerBlock::parse(server, port, mounted)).collect();
        Some(Self {
            blocks,
            place: node.span.clone(),
            is_partial: !imports.is_empty() || node.as_str()?.contains("{$"),
        })
    }

    pub fn listens_on(&self, port: u16) -> bool {
        self.is_partial || self.blocks.iter().flat_map(|block| &block.zones).any(|(_, own)| *own == port)
    }

    /// The block whose zone fits `name` best.
    pub fn block_for(&self, name: &str, port: u16) -> Option<&ServerBlock<'a>> {
        let zones = self.blocks.iter().flat_map(|block| block.zones.iter().map(move |zone| (zone, block)));
        zones
            .filter(|((zone, own), _)| *own == port && is_in_zone(name, zone))
            .max_by_key(|((zone, _), _)| zone.len())
            .map(|(_, block)| block)
    }
}

impl<'a> ServerBlock<'a> {
    fn parse(server: &Directive<'a>, port: u16, mounted: &dyn Fn(&str) -> Option<&'a Node>) -> Self {
        let zone = |key: &&'a str| {
            let key = key.trim_start_matches("dns://").trim_end_matches(',');
            key.rsplit_once(':').map_or((key, port), |(zone, own)| (zone, own.parse().unwrap_or(port)))
        };
        let mut block = Self { zones: server.words.iter().map(zone).collect(), ..Self::default() };
        for plugin in &server.inner {
            match plugin.words[..] {
                ["hosts", ..] => block.read_hosts(plugin, mounted),
                ["bind", ref addresses @ ..] => block.bound.extend(addresses),
                ["kubernetes"] => block.cluster_zones.extend(block.zones.iter().map(|(zone, _)| *zone)),
                ["kubernetes", ref zones @ ..] => block.cluster_zones.extend(zones),
                ["forward", zone, ref upstreams @ ..] => {
                    let upstreams = upstreams
                        .iter()
                        .map(|upstream| Upstream::parse(upstream, plugin.option("force_tcp").is_some()))
                        .collect();
                    block.forwards.push(Forward {
                        zone,
                        except: plugin.option("except").unwrap_or_default().to_vec(),
                        upstreams,
                    });
                }
                ["rewrite", .., "name" | "exact", from, to] => {
                    block.rewrites.push((from.trim_end_matches('.'), to.trim_end_matches('.')))
                }
                [name, ..] if name == "rewrite" || UNFOLLOWED.contains(&name) => block.unfollowed = Some(name),
                _ => {}
            }
        }
        block
    }

    fn read_hosts(&mut self, plugin: &Directive<'a>, mounted: &dyn Fn(&str) -> Option<&'a Node>) {
        let (path, zones) =
            plugin.arguments().split_first().map_or(("/etc/hosts", &[][..]), |(path, zones)| (*path, zones));
        let file = path.rsplit('/').next().and_then(mounted).and_then(Node::as_str).map(directives);
        if file.is_none() && path.starts_with('/') && path != "/etc/hosts" {
            self.unfollowed = Some("hosts");
        }
        let lines = plugin.inner.iter().chain(file.iter().flatten());
        let addressed = lines.filter_map(|line| Some((line.words.first()?.parse::<IpAddr>().ok()?, line.arguments())));
        let entries = addressed
            .flat_map(|(address, names)| names.iter().map(move |name| (name.trim_end_matches('.'), address)))
            .collect();
        self.hosts =
            Some(Hosts { zones: zones.to_vec(), entries, falls_through: plugin.option("fallthrough").is_some() });
    }
}

impl Upstream {
    fn parse(text: &str, force_tcp: bool) -> Self {
        match text {
            "/etc/resolv.conf" | "__PILLAR__UPSTREAM__SERVERS__" => return Self::ResolvConf,
            "__PILLAR__CLUSTER__DNS__" => return Self::BehindCache { only_tcp: force_tcp },
            _ => {}
        }
        let authority = Authority::parse(text);
        let is_tls = authority.scheme == Some("tls");
        let port = authority.port_number().unwrap_or(if is_tls { 853 } else { 53 });
        authority.host.parse().map_or(Self::Unknown, |address| Self::Address {
            address,
            port,
            only_tcp: is_tls || force_tcp,
        })
    }
}
