//! Talos: a machine config that is a machine's user-data, or that the `talos` provider applies to it.

use std::collections::HashMap;

use itertools::Itertools;

use super::hosts::{HostIndex, private_address};
use super::{MachineBoot, Root};
use crate::check::events::{Boot, BootingMachine, Member, RangeKind, Role};
use crate::check::model::url::{Authority, bypasses_proxy};
use crate::check::programs::nodes::{NODES, TalosImage};
use crate::check::programs::software::{Service, Software};
use crate::check::{Cause, Demand, Doubt, Endpoint, Flow, Host, Machine, Need, NeedKind, NetworkEffect, Obstacle};
use crate::document::Node;
use crate::terraform::{Address, Resource, Value};
use crate::userdata::Text;

/// The values that one machine's config is made of.
#[derive(Default)]
struct Sources<'a> {
    /// `data.talos_machine_configuration`.
    generated: Option<&'a Resource>,
    /// Whole configs and patches, the last winning.
    documents: Vec<&'a Value>,
}

impl<'a> Sources<'a> {
    fn of(config: &'a Value, root: &Root<'a>) -> Option<Self> {
        let references = config.references();
        let mut resources = references.iter().filter_map(|it| root.configuration.resource(&it.address));
        match resources.find(|resource| resource.address.kind() == "talos_machine_configuration") {
            Some(data) => {
                Some(Self { generated: Some(data), documents: data.items_of("config_patches").iter().collect() })
            }
            None => {
                let script = config.script();
                let has_line = |start| script.text().lines().any(|line| line.replace('"', "").starts_with(start));
                let is_config = ["version: v1alpha1", "machine:", "cluster:"].into_iter().all(has_line);
                (is_config && !script.text().starts_with("#!"))
                    .then(|| Self { generated: None, documents: vec![config] })
            }
        }
    }
}

pub fn is_config<'a>(user_data: &'a Value, root: &Root<'a>) -> bool {
    Sources::of(user_data, root).is_some()
}

pub fn read<'a>(machines: &[Machine<'a>], boots: &mut [Option<MachineBoot>], root: &Root<'a>) {
    let mut sources = machines.iter().map(|it| Sources::of(it.user_data.clone().ok()??, root)).collect_vec();
    let hosts = HostIndex::new(machines);
    for resource in resources_of(&NODES.talos.appliers, root) {
        let Some(config) = NODES.talos.config_arguments.iter().find_map(|name| resource.get(name)) else { continue };
        let Some(at) = hosts.named_by(resource, &["node", "endpoint"]) else { continue };
        let mut applied = Sources::of(config, root).unwrap_or(Sources { generated: None, documents: vec![config] });
        applied.documents.extend(resource.items_of("config_patches"));
        sources[at] = Some(applied);
    }
    let configs = machines.iter().zip(sources).map(|(machine, it)| Some(TalosConfig::new(machine, it?))).collect_vec();
    let control_planes = machines.iter().zip(&configs).filter_map(|(machine, config)| {
        config
            .as_ref()
            .filter(|config| config.is_control_plane())
            .map(|config| (config.endpoint().map(|it| it.to_string()), machine))
    });
    let control_planes = control_planes.into_group_map();
    let mut misplaced = misplaced_bootstraps(&configs, &hosts, root);
    misplaced.extend(strangers(&configs));
    for (at, ((machine, config), boot)) in machines.iter().zip(configs).zip(boots).enumerate() {
        let Some(config) = config else { continue };
        let own = control_planes.get(&config.endpoint().map(|it| it.to_string())).map_or(&[][..], Vec::as_slice);
        let boot = boot.insert(config.into_boot(machine, own));
        if let Some(obstacle) = misplaced.remove(&at) {
            boot.flows.push(Flow::new(machine.source.clone(), "", "its cluster", obstacle.into()));
        }
    }
}

fn resources_of<'a>(kinds: &[String], root: &Root<'a>) -> Vec<&'a Resource> {
    root.configuration.resources.iter().filter(|it| kinds.iter().any(|kind| kind == it.address.kind())).collect()
}

/// What is wrong with each machine on which etcd is started, by its index. It must be one control plane of a cluster.
fn misplaced_bootstraps(
    configs: &[Option<TalosConfig<'_>>],
    hosts: &HostIndex<'_>,
    root: &Root<'_>,
) -> HashMap<usize, Obstacle> {
    let (mut misplaced, mut first_of_cluster) = (HashMap::new(), HashMap::new());
    for resource in resources_of(&NODES.talos.bootstrappers, root) {
        let Some(at) = hosts.named_by(resource, &["node"]) else { continue };
        let Some(config) = configs[at].as_ref().filter(|config| config.doubts.is_empty()) else { continue };
        let cluster = config.endpoint().map(|endpoint| endpoint.to_string());
        let obstacle = if config.machine_type().as_deref() == Some("worker") {
            let reason = format!("{} starts etcd on a worker, which Talos refuses", resource.address);
            Obstacle::new(Cause::BadBootConfig, reason, "give it a control plane's address as its `node`")
        } else if *first_of_cluster.entry(cluster).or_insert(at) != at {
            let reason =
                format!("{} starts etcd on a second control plane, which may split the cluster", resource.address);
            Obstacle::unknown(reason, "bootstrap only one control plane; the others join it")
        } else {
            continue;
        };
        misplaced.insert(at, obstacle.by(resource.address.as_str()).at(resource.span.first_line()));
    }
    misplaced
}

/// The workers whose secrets no control plane at their endpoint shares, by their indices.
fn strangers(configs: &[Option<TalosConfig<'_>>]) -> HashMap<usize, Obstacle> {
    let cluster = |config: &TalosConfig<'_>| config.endpoint().map(|endpoint| endpoint.to_string());
    let servers = configs.iter().flatten().filter(|config| config.is_control_plane());
    let trusted = servers.map(|config| (cluster(config), config.secrets())).into_group_map();
    let mut strangers = HashMap::new();
    for (at, config) in configs.iter().enumerate() {
        let Some(config) = config else { continue };
        let (Some(own), Some(trusted)) = (config.secrets(), trusted.get(&cluster(config))) else { continue };
        if trusted.iter().all(|other| other.is_some_and(|other| other != own)) {
            let reason = format!("its config is made from {own}, and its control plane's from other secrets");
            let help = "give every config of a cluster the same `machine_secrets`";
            let place = config.sources.generated.map(|data| data.span.first_line());
            strangers.insert(at, Obstacle::new(Cause::BadBootConfig, reason, help).by(own.as_str()).at(place));
        }
    }
    strangers
}

struct TalosConfig<'a> {
    boot: Boot,
    sources: Sources<'a>,
    /// The data source's `cluster_endpoint`.
    generated_endpoint: Option<Text>,
    documents: Vec<(Text, Node)>,
    /// Why one of the documents cannot be read.
    doubts: Vec<Doubt>,
}

impl<'a> TalosConfig<'a> {
    fn new(machine: &Machine<'_>, sources: Sources<'a>) -> Self {
        let endpoint = sources.generated.and_then(|data| data.get("cluster_endpoint"));
        let values = sources.documents.iter().copied().chain(endpoint).collect_vec();
        let (boot, mut texts) = Boot::of_documents(&values, BootingMachine::from(machine));
        let generated_endpoint = endpoint.and_then(|_| texts.pop());
        let (mut documents, mut doubts) = (Vec::new(), Vec::new());
        for (text, value) in texts.into_iter().zip(values) {
            match text.detached_yaml().ok().filter(|nodes| nodes.iter().all(|node| node.as_scalar().is_none())) {
                Some(nodes) => documents.extend(nodes.into_iter().map(|node| (text.clone(), node))),
                None => doubts.push(
                    value
                        .why_unknown()
                        .as_ref()
                        .map_or_else(|| Doubt::new("a Talos config or patch is not YAML", "correct it"), Doubt::from),
                ),
            }
        }
        Self { boot, sources, generated_endpoint, documents, doubts }
    }

    /// The texts at `path` in the last document that sets it, whether that is merged or is a JSON patch.
    fn get(&self, path: &[&str]) -> Vec<Text> {
        let found = self.documents.iter().rev().find_map(|(text, document)| {
            let operations = document.items().iter().filter_map(|operation| {
                let start = operation.str_at("path")?.trim_end_matches("/-").split('/').skip(1).collect_vec();
                Some((operation.get("value")?, path.strip_prefix(start.as_slice())?))
            });
            let own = in_own_document(document, path);
            let mut nodes = operations
                .chain([(document, path)])
                .chain(own)
                .filter_map(|(node, rest)| rest.iter().try_fold(node, |node, key| node.get(key)));
            Some((text, nodes.next_back()?))
        });
        found
            .map(|(text, node)| node.items().iter().chain([node]).filter_map(|it| text.scalar(it)).collect())
            .unwrap_or_default()
    }

    fn machine_type(&self) -> Option<String> {
        let generated = self.sources.generated.and_then(|data| data.get("machine_type")?.as_str());
        self.get(&["machine", "type"]).first().map(Text::as_str).or(generated).map(str::to_owned)
    }

    /// The resource that makes up its certificates and tokens.
    fn secrets(&self) -> Option<&'a Address> {
        let address = &self.sources.generated?.get("machine_secrets")?.as_reference()?.address;
        let is_replaced = !self.get(&["machine", "token"]).is_empty() || !self.doubts.is_empty();
        (address.kind() == "talos_machine_secrets" && !is_replaced).then_some(address)
    }

    fn refused_label(&self) -> Option<Obstacle> {
        let labels = self.get(&["machine", "kubelet", "extraArgs", "node-labels"]).pop()?;
        let refusal = labels.split(',').find_map(|label| NODES.kubelet.refusal_of_label(&self.boot.spell(label)))?;
        Some(refusal.at(self.boot.locate(labels.place().as_ref()).map(|place| place.first_line())))
    }

    fn is_control_plane(&self) -> bool {
        matches!(self.machine_type().as_deref(), Some("controlplane" | "init"))
    }

    fn endpoint(&self) -> Option<Endpoint> {
        let url = self.get(&["cluster", "controlPlane", "endpoint"]).pop().or(self.generated_endpoint.clone())?;
        let endpoint = self.boot.endpoint(&url, 443);
        Some(Endpoint { host: self.pinned(&endpoint.host).unwrap_or(endpoint.host.clone()), ..endpoint })
    }

    /// The address that the config itself gives a name.
    fn pinned(&self, name: &Host) -> Option<Host> {
        let has_name = |entry: &Node, key| {
            entry.items_at(key).iter().any(|it| it.as_str().map(Host::parse).as_ref() == Some(name))
        };
        self.documents.iter().find_map(|(text, document)| {
            let listed =
                document.items_at("machine.network.extraHostEntries").iter().find(|entry| has_name(entry, "aliases"));
            let address = match listed {
                Some(entry) => entry.get("ip")?,
                None if document.str_at("kind") == Some("StaticHostConfig") && has_name(document, "hostnames") => {
                    document.get("name")?
                }
                None => return None,
            };
            Some(self.boot.endpoint(&text.scalar(address)?, 0).host)
        })
    }

    /// What it sets on its interfaces. If it is handed no resolver and names none, it asks two public ones.
    fn effects(&self) -> Vec<NetworkEffect> {
        let host = |text: &Text| self.boot.endpoint(text, 0).host;
        let mut servers = self.get(&["machine", "network", "nameservers"]).iter().map(host).collect_vec();
        let mut effects = Vec::new();
        if servers.is_empty() {
            servers = ["1.1.1.1", "8.8.8.8"].map(Host::parse).into();
        } else {
            effects.push(NetworkEffect::DropsGivenResolvers);
        }
        effects.push(NetworkEffect::SetsResolvers(servers));
        for (text, document) in &self.documents {
            let mut shared = Vec::new();
            for interface in document.items_at("machine.network.interfaces") {
                // Only through the cloud's API does a shared address move: there is no ARP.
                if interface.at("vip.hcloud").is_some() {
                    shared.extend(interface.at("vip.ip"));
                }
                let is_default = |route: &&Node| route.str_at("network").is_none_or(|to| to == "0.0.0.0/0");
                for route in interface.items_at("routes").iter().filter(is_default) {
                    effects
                        .push(NetworkEffect::SetsDefaultRoute(route.str_at("gateway").and_then(|it| it.parse().ok())));
                }
            }
            if document.str_at("kind") == Some("HCloudVIPConfig") {
                shared.extend(document.get("name"));
            }
            for address in shared.into_iter().filter_map(|address| text.scalar(address)) {
                effects.extend([NetworkEffect::TakesAddress, NetworkEffect::Holds(host(&address))]);
            }
        }
        effects
    }

    fn into_boot(self, machine: &Machine<'_>, control_planes: &[&Machine<'_>]) -> MachineBoot {
        let is_server = self.is_control_plane();
        let mut member =
            Member::new(Software::named("Talos"), Some(if is_server { Role::Server } else { Role::Agent }));
        (member.founds, member.place) = (is_server, machine.place.clone());
        // A control plane gets by with its own API server.
        let demand = if is_server { Demand::Optional } else { Demand::All };
        let join = |endpoint| {
            (Service::API, Need::new("the cluster's endpoint", demand, vec![endpoint]).of_kind(NeedKind::Join))
        };
        member.joins.extend(self.endpoint().map(join));
        if is_server {
            member.share_data();
            member.serve(&Service::API, &self.get(&["cluster", "controlPlane", "localAPIServerPort"]));
            member.claim(&self.boot, RangeKind::Pod, &self.get(&["cluster", "network", "podSubnets"]));
            member.claim(&self.boot, RangeKind::Service, &self.get(&["cluster", "network", "serviceSubnets"]));
        } else {
            let trustd = control_planes.iter().map(|it| Endpoint::tcp(private_address(it), Service::TRUSTD.port()));
            member.needs.push(Need::new("trustd on the control plane", Demand::Any, trustd.collect()));
        }
        member.needs.extend(NODES.talos.images.iter().map(|image| self.registry(image)));
        member.needs.push(Need::metadata());
        let mut flows =
            self.doubts.iter().map(|doubt| Flow::untraced(machine.source.clone(), doubt.clone())).collect_vec();
        if let Some(refusal) = self.refused_label() {
            flows.push(Flow::new(machine.source.clone(), "", "its cluster", refusal.by(machine.id().clone()).into()));
        }
        MachineBoot { flows, effects: self.effects(), ..MachineBoot::from(self.boot.with_members(vec![member])) }
    }

    /// The mirrors of the registry that serves an image, and then that registry itself unless it is skipped.
    fn registry(&self, image: &TalosImage) -> Need {
        let written = self.get(&image.setting.split('.').collect_vec()).pop();
        let named = written.and_then(|image| Some(image.part(image.split_once('/')?.0)));
        let registry = named.unwrap_or_else(|| image.registry.as_str().into());
        let mirror_documents = |key: &str| {
            let is_its = |document: &Node| {
                document.str_at("kind") == Some("RegistryMirrorConfig") && document.str_at("name") == Some(key)
            };
            self.documents.iter().filter(|(_, document)| is_its(document)).collect_vec()
        };
        let mirrors = |key: &str| {
            let own = mirror_documents(key).into_iter().flat_map(|(text, document)| {
                document.items_at("endpoints").iter().filter_map(|it| text.scalar(it.get("url")?))
            });
            own.chain(self.get(&["machine", "registries", "mirrors", key, "endpoints"])).collect_vec()
        };
        let mut urls = Some(mirrors(&registry)).filter(|urls| !urls.is_empty()).unwrap_or_else(|| mirrors("*"));
        let skips_fallback = |key: &str| {
            let own = mirror_documents(key).into_iter().find_map(|(text, it)| text.scalar(it.get("skipFallback")?));
            own.or_else(|| self.get(&["machine", "registries", "mirrors", key, "skipFallback"]).pop())
        };
        if urls.is_empty() || skips_fallback(&registry).or_else(|| skips_fallback("*")).as_deref() != Some("true") {
            urls.push(Text::join([&"https://".into(), &registry], ""));
        }
        let variable = |name: &str| {
            self.get(&["machine", "env", name])
                .pop()
                .or_else(|| self.get(&["machine", "env", &name.to_ascii_uppercase()]).pop())
        };
        let first_hop = |url: &Text| {
            let is_exempt = variable("no_proxy")
                .is_some_and(|list| bypasses_proxy(&list, &Host::parse(Authority::parse(url).host)));
            let endpoint = self.boot.endpoint(url, 443);
            match variable("https_proxy") {
                Some(proxy) if !is_exempt => endpoint.through(self.boot.endpoint(&proxy, 443)),
                _ => endpoint,
            }
        };
        Need::new("an image registry", Demand::InOrder, urls.iter().map(first_hop).collect())
            .of_kind(NeedKind::Download)
    }
}

/// If `document` is of the kind that takes over a setting on `path`, that setting and the rest of the path.
fn in_own_document<'d, 'p>(document: &'d Node, path: &'p [&'p str]) -> Option<(&'d Node, &'p [&'p str])> {
    let kind = document.str_at("kind")?;
    NODES.talos.documents.iter().filter(|row| row.kind == kind).find_map(|row| {
        let setting = row.setting.split('.').collect_vec();
        let rest = path.strip_prefix(setting.as_slice())?;
        Some((document.get(&row.key)?, rest))
    })
}
