//! Talos: a machine config that is a machine's user-data, or that the `talos` provider applies to it.

use itertools::Itertools;

use super::hosts::{HostIndex, private_address};
use super::script::{Boot, Instance, Member, RangeKind, Role};
use super::{MachineBoot, Root};
use crate::check::model::url::{Authority, bypasses_proxy};
use crate::check::programs::clusters::{Service, TALOS};
use crate::check::{Demand, Doubt, Endpoint, Flow, Host, Machine, Need, NeedKind};
use crate::document::Node;
use crate::terraform::{Resource, Value};
use crate::userdata::Text;

/// Where a worker gets the certificate of its own API from.
const TRUSTD_PORT: u16 = 50001;
/// Talos's own kubelet image is on the first, and Kubernetes's images on the second.
const REGISTRIES: [(&[&str], &str); 2] =
    [(&["machine", "kubelet", "image"], "ghcr.io"), (&["cluster", "proxy", "image"], "registry.k8s.io")];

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

pub fn read<'a>(machines: &[Machine<'a>], boots: &mut [Option<MachineBoot>], root: &Root<'a>) {
    let mut sources = machines.iter().map(|it| Sources::of(it.user_data.clone().ok()??, root)).collect_vec();
    let hosts = HostIndex::new(machines);
    for resource in root.configuration.resources.iter().filter(|it| it.address.kind().starts_with("talos_machine")) {
        let Some(config) = resource.get("machine_configuration_input").or(resource.get("machine_configuration")) else {
            continue;
        };
        let Some(at) = hosts.named_by(resource, &["node", "endpoint"]) else { continue };
        let mut applied = Sources::of(config, root).unwrap_or(Sources { generated: None, documents: vec![config] });
        applied.documents.extend(resource.items_of("config_patches"));
        sources[at] = Some(applied);
    }
    let configs = machines.iter().zip(sources).map(|(machine, it)| Some(Config::new(machine, it?))).collect_vec();
    let control_planes = machines.iter().zip(&configs).filter_map(|(machine, config)| {
        config
            .as_ref()
            .filter(|config| config.is_control_plane())
            .map(|config| (config.endpoint().map(|it| it.to_string()), machine))
    });
    let control_planes = control_planes.into_group_map();
    for ((machine, config), boot) in machines.iter().zip(configs).zip(boots) {
        let Some(config) = config else { continue };
        let own = control_planes.get(&config.endpoint().map(|it| it.to_string())).map_or(&[][..], Vec::as_slice);
        *boot = Some(config.into_boot(machine, own));
    }
}

struct Config<'a> {
    boot: Boot,
    sources: Sources<'a>,
    /// The data source's `cluster_endpoint`.
    generated_endpoint: Option<Text>,
    documents: Vec<(Text, Node)>,
    /// Why one of the documents cannot be read.
    doubts: Vec<Doubt>,
}

impl<'a> Config<'a> {
    fn new(machine: &Machine<'_>, sources: Sources<'a>) -> Self {
        let endpoint = sources.generated.and_then(|data| data.get("cluster_endpoint"));
        let values = sources.documents.iter().copied().chain(endpoint).collect_vec();
        let (boot, mut texts) = Boot::of_documents(&values, Instance::from(machine));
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
            let mut nodes = operations
                .chain([(document, path)])
                .filter_map(|(node, rest)| rest.iter().try_fold(node, |node, key| node.get(key)));
            Some((text, nodes.next_back()?))
        });
        found
            .map(|(text, node)| node.items().iter().chain([node]).filter_map(|it| text.scalar(it)).collect())
            .unwrap_or_default()
    }

    fn is_control_plane(&self) -> bool {
        let generated = self.sources.generated.and_then(|data| data.get("machine_type")?.as_str());
        matches!(self.get(&["machine", "type"]).first().map(Text::as_str).or(generated), Some("controlplane" | "init"))
    }

    fn endpoint(&self) -> Option<Endpoint> {
        let url = self.get(&["cluster", "controlPlane", "endpoint"]).pop().or(self.generated_endpoint.clone())?;
        Some(self.boot.endpoint(&url, 443))
    }

    fn into_boot(self, machine: &Machine<'_>, control_planes: &[&Machine<'_>]) -> MachineBoot {
        let is_server = self.is_control_plane();
        let mut member =
            Member::new(&self.boot, &TALOS, Some(if is_server { Role::Server } else { Role::Agent }), None);
        (member.founds, member.place) = (is_server, machine.place.clone());
        // A control plane gets by with its own API server.
        let demand = if is_server { Demand::Optional } else { Demand::All };
        let join = |endpoint| {
            (Service::Api, Need::new("the cluster's endpoint", demand, vec![endpoint]).of_kind(NeedKind::Join))
        };
        member.joins.extend(self.endpoint().map(join));
        if is_server {
            member.serve(Service::Api, &self.get(&["cluster", "controlPlane", "localAPIServerPort"]));
            member.claim(
                &self.boot,
                RangeKind::Pod,
                "cluster.network.podSubnets",
                &self.get(&["cluster", "network", "podSubnets"]),
            );
            member.claim(
                &self.boot,
                RangeKind::Service,
                "cluster.network.serviceSubnets",
                &self.get(&["cluster", "network", "serviceSubnets"]),
            );
        } else {
            let trustd = control_planes.iter().map(|it| Endpoint::tcp(private_address(it), TRUSTD_PORT));
            member.needs.push(Need::new("trustd on the control plane", Demand::Any, trustd.collect()));
        }
        member.needs.extend(REGISTRIES.iter().map(|(path, usual)| self.registry(path, usual)));
        member.needs.push(Need::metadata());
        let flows = self.doubts.iter().map(|doubt| Flow::untraced(machine.source.clone(), doubt.clone())).collect();
        MachineBoot { flows, ..MachineBoot::from(self.boot.with_members(vec![member])) }
    }

    /// The mirrors of the registry that serves the image at `path`, and then that registry itself unless it is skipped.
    fn registry(&self, path: &[&str], usual: &str) -> Need {
        let named = self.get(path).pop().and_then(|image| Some(image.part(image.split_once('/')?.0)));
        let registry = named.unwrap_or_else(|| usual.into());
        let mirrors = |key: &str| {
            let is_its = |(_, document): &&(Text, Node)| {
                document.str_at("kind") == Some("RegistryMirrorConfig") && document.str_at("name") == Some(key)
            };
            let own = self.documents.iter().filter(is_its).flat_map(|(text, document)| {
                document.items_at("endpoints").iter().filter_map(|it| text.scalar(it.get("url")?))
            });
            own.chain(self.get(&["machine", "registries", "mirrors", key, "endpoints"])).collect_vec()
        };
        let mut urls = Some(mirrors(&registry)).filter(|urls| !urls.is_empty()).unwrap_or_else(|| mirrors("*"));
        let skips_fallback = |key| self.get(&["machine", "registries", "mirrors", key, "skipFallback"]).pop();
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
            let proxy = variable("https_proxy").filter(|_| !is_exempt).map(|proxy| self.boot.endpoint(&proxy, 443));
            proxy.into_iter().fold(self.boot.endpoint(url, 443), Endpoint::through)
        };
        Need::new("an image registry", Demand::InOrder, urls.iter().map(first_hop).collect())
            .of_kind(NeedKind::Download)
    }
}
