//! Follows a name from a pod's resolv.conf through each nameserver's Corefile to its answer.

use std::net::IpAddr;

use super::cluster::{GIVE_NAMESPACE, KubernetesCluster, KubernetesService, RESOLVER};
use super::corefile::{Corefile, ServerBlock, Upstream};
use super::pod::{Addressing, Pod};
use crate::check::{Cause, Obstacle, Protocol, Trace};
use crate::document::Node;
use crate::logic::Undecided;
use crate::net::{is_in_zone, is_off_internet};
use crate::source::Span;
use crate::wording;

/// Endings that no public name has.
const PRIVATE_ZONES: [&str; 6] = ["internal", "local", "svc", "lan", "localdomain", "home.arpa"];
/// Names that a cloud or a container engine gives its nodes' resolvers.
const NODE_ZONES: [&str; 4] = ["google.internal", "ec2.internal", "compute.internal", "docker.internal"];
/// With country codes, these tell `example.org` from `service.namespace`.
const PUBLIC_ENDINGS: [&str; 14] =
    ["com", "org", "net", "dev", "app", "cloud", "edu", "gov", "info", "biz", "tech", "xyz", "aws", "example"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nameserver {
    /// The cluster resolver's Service.
    Cluster,
    /// Whatever the node uses, which is taken to work and to know public names only.
    Node,
    At(IpAddr, u16),
    /// The cluster resolver, as a node-local cache asks it.
    BehindCache,
}

/// Where a connection goes.
#[derive(Clone, Copy)]
pub enum PodDestination<'a> {
    Service(&'a KubernetesService<'a>),
    /// The pods behind a Service, each at its own address.
    Members(&'a KubernetesService<'a>),
    Address(IpAddr),
    Internet,
    /// The cluster resolver, when the manifests do not hold it.
    StandInResolver,
    /// A Service that is there already, with backends that are not known.
    Existing,
}

pub type ClusterDnsAnswer<'a> = Result<PodDestination<'a>, Box<Obstacle>>;

/// The nameservers in a pod's resolv.conf, each with where it is written.
pub fn nameservers(pod: &Pod<'_>) -> Vec<(Nameserver, Option<Span>)> {
    let policy = pod.field("dnsPolicy");
    let first = match policy.and_then(Node::as_str) {
        Some("None") => None,
        Some("Default") => Some(Nameserver::Node),
        Some("ClusterFirstWithHostNet") => Some(Nameserver::Cluster),
        _ if pod.addressing == Addressing::Node => Some(Nameserver::Node),
        _ => Some(Nameserver::Cluster),
    };
    let listed = pod
        .list("dnsConfig.nameservers")
        .iter()
        .filter_map(|entry| Some((Nameserver::At(entry.as_str()?.parse().ok()?, 53), Some(entry.span.clone()))));
    first
        .map(|first| (first, policy.map(|policy| policy.span.clone()).or(pod.place.clone())))
        .into_iter()
        .chain(listed)
        .collect()
}

pub struct NameLookup<'a, 't> {
    cluster: &'a KubernetesCluster<'a>,
    trace: &'t mut Trace,
    /// The name as the pod has it, before any search domain is added.
    asked: &'t str,
    /// The servers that the query has been through.
    visited: Vec<&'a Pod<'a>>,
}

impl<'a, 't> NameLookup<'a, 't> {
    pub fn new(cluster: &'a KubernetesCluster<'a>, asked: &'t str, trace: &'t mut Trace) -> Self {
        Self { cluster, trace, asked, visited: Vec::new() }
    }

    /// What `pod` gets for the name. Only its first nameserver is asked, since "no such name" is an answer too.
    pub fn by_pod(mut self, pod: &Pod<'a>) -> ClusterDnsAnswer<'a> {
        let is_named = |alias: &&Node| alias.items_at("hostnames").iter().any(|name| name.as_str() == Some(self.asked));
        if let Some(address) =
            pod.list("hostAliases").iter().find(is_named).and_then(|alias| alias.str_at("ip")?.parse().ok())
        {
            self.trace.hop(format!("`hostAliases` gives {address}"));
            return Ok(PodDestination::Address(address));
        }
        let Some((server, _)) = nameservers(pod).into_iter().next() else {
            return Err(self.failure(format!("{} has no nameserver", pod.source.name), None));
        };
        let domain = self.cluster.domain();
        let own = [format!("{}.svc.{domain}", pod.namespace), format!("svc.{domain}"), domain.to_owned()];
        let listed = pod
            .list("dnsConfig.searches")
            .iter()
            .filter_map(Node::as_str)
            .map(|search| search.trim_end_matches('.').to_owned());
        let mut searches = if server == Nameserver::Cluster { Vec::from_iter(own) } else { Vec::new() };
        searches.extend(listed);
        let ndots = pod.list("dnsConfig.options").iter().find(|option| option.str_at("name") == Some("ndots"));
        let ndots = ndots
            .and_then(|option| option.str_at("value")?.parse().ok())
            .unwrap_or(if server == Nameserver::Cluster { 5 } else { 1 });
        let mut names: Vec<String> = searches.iter().map(|search| format!("{}.{search}", self.asked)).collect();
        names.insert(if self.asked.matches('.').count() >= ndots { 0 } else { names.len() }, self.asked.to_owned());

        let (start, mut failures) = (self.trace.hops.len(), Vec::new());
        for name in &names {
            self.visited.clear();
            match self.ask(server, name) {
                Ok(PodDestination::Internet) if name != self.asked => {}
                Ok(destination) => return Ok(destination),
                // A search domain is no reason to doubt a name that has an ending of its own.
                Err(_)
                    if name != self.asked && (is_in_zone(self.asked, "internal") || is_in_zone(self.asked, domain)) => {
                }
                // No server is expected to know the short form of a Service's name as it stands.
                Err(obstacle) if obstacle.cause == Cause::Unknown && name.ends_with(".svc") && !failures.is_empty() => {
                }
                Err(obstacle) => failures.push((name.as_str(), obstacle, self.trace.hops.split_off(start))),
            }
            self.trace.hops.truncate(start);
        }
        // The likeliest meaning of the name explains the failure: one that may exist, or else one that is in a Service's form.
        let is_service = |name: &str| {
            name.strip_suffix(&format!(".svc.{domain}")).is_some_and(|start| start.matches('.').count() == 1)
        };
        let best = failures.into_iter().min_by_key(|(name, obstacle, _)| {
            (obstacle.cause != Cause::Unknown, !is_service(name), *name != self.asked)
        });
        let Some((_, obstacle, hops)) = best else { return Ok(PodDestination::Internet) };
        self.trace.hops.extend(hops);
        Err(obstacle)
    }

    /// What the server `pod` makes of the name when it is asked on `port`.
    pub fn at_server(mut self, pod: &'a Pod<'a>, port: u16) -> ClusterDnsAnswer<'a> {
        self.serve(pod, port, self.asked)
    }

    fn failure(&self, reason: String, place: Option<Span>) -> Box<Obstacle> {
        let serves = |pod: &&Pod<'_>| {
            let tables =
                pod.corefile.iter().flat_map(|corefile| &corefile.blocks).filter_map(|block| block.hosts.as_ref());
            tables.flat_map(|hosts| &hosts.entries).any(|(name, _)| name.eq_ignore_ascii_case(self.asked))
        };
        let help = match self.cluster.nameservers().find(serves) {
            Some(server) => format!(
                "{} serves this name: set `dnsPolicy: None` and put its Service's address in `dnsConfig.nameservers`, or forward the zone to it",
                server.source.name
            ),
            None => "correct the name, or add it to a nameserver that the pod asks".to_owned(),
        };
        Box::new(
            Obstacle::new(Cause::UnresolvableName, reason, help)
                .rooted_in(self.asked)
                .at(place)
                .about_address("this name does not resolve"),
        )
    }

    fn doubt(&self, reason: String, help: &str) -> ClusterDnsAnswer<'a> {
        Err(Box::new(Obstacle::unknown(reason, help).rooted_in(help)))
    }

    fn ask(&mut self, server: Nameserver, name: &str) -> ClusterDnsAnswer<'a> {
        let cluster = self.cluster;
        let address = match server {
            Nameserver::Cluster => cluster.resolver_address(),
            Nameserver::At(address, 53) => Some(address),
            _ => None,
        };
        if let Some(cache) = address.and_then(|address| cluster.cache_at(address)) {
            return self.serve(cache, 53, name);
        }
        let (service, port) = match server {
            Nameserver::BehindCache => (self.visited.last().and_then(|cache| cluster.upstream_of(cache)), 53),
            Nameserver::Node => return self.ask_public_resolver(name, "the node's resolver"),
            Nameserver::Cluster => (cluster.services.get(&RESOLVER), 53),
            Nameserver::At(address, port) => match (cluster.service_at(address), cluster.pod_at(address)) {
                (Some(service), _) => (Some(service), port),
                (None, Some(pod)) => return self.serve(pod, port, name),
                (None, None) if cluster.facts.cluster_dns == Some(address) => (None, port),
                (None, None) if !is_off_internet(address) => {
                    return self.ask_public_resolver(name, &address.to_string());
                }
                (None, None) => return self.ask_unseen_server(name, &format!("the nameserver {address}")),
            },
        };
        let backend = service.and_then(|service| {
            cluster
                .backends(service)
                .into_iter()
                .find_map(|pod| Some((pod, service.target_port(pod, port, Protocol::Udp).ok()?)))
        });
        match (backend, service) {
            (Some((pod, port)), _) => self.serve(pod, port, name),
            (None, Some(service)) if server != Nameserver::Cluster && !cluster.leads_to_stand_in(service) => {
                self.ask_unseen_server(name, &format!("the server behind Service {}", service.object.path()))
            }
            (None, _) => self.usual_resolver(name),
        }
    }

    fn usual_resolver(&mut self, name: &str) -> ClusterDnsAnswer<'a> {
        self.trace.assume(
            "the cluster resolver serves the cluster's Services, and forwards other names to the node's resolver",
        );
        if is_in_zone(name, self.cluster.domain()) {
            self.service_named(name)
        } else {
            self.ask_unseen_server(name, "the cluster resolver")
        }
    }

    /// A server whose configuration is not here is taken to know public names.
    fn ask_unseen_server(&mut self, name: &str, who: &str) -> ClusterDnsAnswer<'a> {
        self.ask_public_resolver(name, who).or_else(|failure| {
            let help = "check the nameserver's Service, workload and ConfigMap together with these manifests";
            if name.contains('.') {
                self.doubt(format!("{who} may know {name}, but its Corefile is not among the manifests"), help)
            } else {
                Err(failure)
            }
        })
    }

    fn ask_public_resolver(&mut self, name: &str, who: &str) -> ClusterDnsAnswer<'a> {
        let is_private = PRIVATE_ZONES.iter().any(|zone| is_in_zone(name, zone))
            && !NODE_ZONES.iter().any(|zone| is_in_zone(name, zone));
        let is_public = name.rsplit_once('.').is_some_and(|(start, ending)| {
            let is_known_ending = ending.len() == 2 || PUBLIC_ENDINGS.contains(&ending);
            !is_private && (is_known_ending || (start.contains('.') && self.cluster.has_namespace(ending) != Ok(true)))
        });
        if is_public {
            self.trace.assume(format!("{who} knows {name} as a public name"));
            return Ok(PodDestination::Internet);
        }
        let place = self
            .visited
            .last()
            .and_then(|pod| pod.corefile.as_ref())
            .map(|corefile| corefile.place.narrow("forward").first_line());
        let route = self.visited.iter().map(|pod| format!("{} and then ", pod.source.name)).collect::<String>();
        Err(self.failure(format!("{name} goes to {route}{who}, which knows only public names"), place))
    }

    fn serve(&mut self, pod: &'a Pod<'a>, port: u16, name: &str) -> ClusterDnsAnswer<'a> {
        let server = &pod.source.name;
        let Some(corefile) = &pod.corefile else {
            return if pod.namespace == RESOLVER.0 {
                self.usual_resolver(name)
            } else {
                self.ask_unseen_server(name, server)
            };
        };
        if let Some(start) = self.visited.iter().position(|seen| std::ptr::eq(*seen, pod)) {
            return Err(Box::new(forwarding_loop(self.visited.get(start..).unwrap_or_default(), corefile)));
        }
        if self.visited.len() >= 16 {
            return self
                .doubt("the query is forwarded more than 16 times".to_owned(), "shorten the chain of nameservers");
        }
        self.visited.push(pod);
        let block = corefile.block_for(name, port);
        let refused = || {
            Err(self.failure(
                format!("{server} serves no zone on port {port} that holds {name}"),
                Some(corefile.place.first_line()),
            ))
        };
        let answer = match block {
            Some(block) => self.plugins(pod, corefile, block, name),
            None => refused(),
        };
        let unfollowed = block.and_then(|block| block.unfollowed).or(corefile.is_partial.then_some("import"));
        match (answer, unfollowed) {
            (Err(obstacle), Some(plugin))
                if obstacle.cause == Cause::UnresolvableName && !is_in_zone(name, self.cluster.domain()) =>
            {
                self.doubt(
                    format!("`{plugin}` in the Corefile of {server} may answer for {name}"),
                    "list the name under `hosts` in the Corefile, or accept this unknown",
                )
            }
            (answer, _) => answer,
        }
    }

    /// CoreDNS runs its plugins in this order, whatever their order in the file.
    fn plugins(
        &mut self,
        pod: &'a Pod<'a>,
        corefile: &Corefile<'a>,
        block: &ServerBlock<'a>,
        name: &str,
    ) -> ClusterDnsAnswer<'a> {
        let server = &pod.source.name;
        let name = block.rewrites.iter().find(|(from, _)| from.eq_ignore_ascii_case(name)).map_or(name, |(_, to)| to);
        if let Some(hosts) = block
            .hosts
            .as_ref()
            .filter(|hosts| hosts.zones.is_empty() || hosts.zones.iter().any(|zone| is_in_zone(name, zone)))
        {
            if let Some((_, address)) = hosts.entries.iter().find(|(listed, _)| listed.eq_ignore_ascii_case(name)) {
                self.trace.hop(format!("{server} answers {address} from its `hosts`"));
                return Ok(PodDestination::Address(*address));
            }
            if !hosts.falls_through {
                let reason = format!("`hosts` in {server} does not list {name}, and has no `fallthrough`");
                return Err(self.failure(reason, Some(corefile.place.narrow("hosts").first_line())));
            }
        }
        if is_in_zone(name, self.cluster.domain()) && block.cluster_zones.iter().any(|zone| is_in_zone(name, zone)) {
            self.trace.hop(format!("{server} serves the cluster's Services"));
            return self.service_named(name);
        }
        let forward = block.forwards.iter().find(|forward| {
            is_in_zone(name, forward.zone) && !forward.except.iter().any(|zone| is_in_zone(name, zone))
        });
        let next = match forward.and_then(|forward| forward.upstreams.first()) {
            Some(Upstream::Address { address, port, .. }) => Some(Nameserver::At(*address, *port)),
            Some(Upstream::BehindCache { .. }) => Some(Nameserver::BehindCache),
            Some(Upstream::ResolvConf) => nameservers(pod).first().map(|(server, _)| *server),
            Some(Upstream::Unknown) => return self.ask_unseen_server(name, &format!("the upstream of {server}")),
            None => None,
        };
        let Some(next) = next else {
            return Err(self
                .failure(format!("{server} neither knows {name} nor forwards it"), Some(corefile.place.first_line())));
        };
        self.trace.hop(format!("{server} forwards {name}"));
        self.ask(next, name)
    }

    /// A name in the cluster's domain.
    fn service_named(&mut self, name: &str) -> ClusterDnsAnswer<'a> {
        let labels: Vec<&str> =
            name.strip_suffix(self.cluster.domain()).unwrap_or(name).split_terminator('.').collect();
        let (is_member, service, namespace) = match labels[..] {
            [service, namespace, "svc"] => (false, service, namespace),
            [member, service, namespace, "svc"] if !member.starts_with('_') => (true, service, namespace),
            [dashed, _, "pod"] if let Ok(address) = dashed.replace('-', ".").parse() => {
                return Ok(PodDestination::Address(address));
            }
            _ => return Err(self.failure(format!("{name} is not the name of a Service"), None)),
        };
        let found = self.cluster.service(namespace, service);
        match (found, self.cluster.service_existed(namespace, service)) {
            (Some(found), _) => {
                self.trace.hop(format!("{name} is Service {}", found.object.path()));
                Ok(if is_member || found.is_headless() {
                    PodDestination::Members(found)
                } else {
                    PodDestination::Service(found)
                })
            }
            (None, Ok(true)) if !is_member => {
                self.trace.assume(format!("Service {namespace}/{service} is in the cluster already, and works"));
                Ok(PodDestination::Existing)
            }
            (None, Err(Undecided) | Ok(true)) => {
                let help = "list the Services that the cluster has under `kubernetes.existingServices` in facts.yaml";
                self.doubt(format!("Service {namespace}/{service} is not among the manifests"), help)
            }
            (None, Ok(false)) if self.cluster.may_have_service(namespace, service) => {
                let reason = format!("Service {service} may be in {namespace}, as some objects name no namespace");
                self.doubt(reason, GIVE_NAMESPACE)
            }
            (None, Ok(false)) => {
                Err(self.failure(format!("there is no Service {service} in the namespace {namespace}"), None))
            }
        }
    }
}

fn forwarding_loop(cycle: &[&Pod<'_>], corefile: &Corefile<'_>) -> Obstacle {
    let mut names: Vec<&str> = cycle.iter().map(|pod| &*pod.source.name).collect();
    names.sort_unstable();
    let headline = match names[..] {
        [only] => format!("{only} forwards DNS queries to itself"),
        _ => format!("{} forward DNS queries to one another", wording::list(&names, 4)),
    };
    let help = "forward to a resolver outside the loop; with `dnsPolicy: Default`, /etc/resolv.conf names the node's";
    let obstacle = Obstacle::new(Cause::ForwardingLoop, "what this forwards comes back to it", help);
    obstacle.rooted_in(&headline).headline(headline).at(corefile.place.narrow("forward").first_line())
}
