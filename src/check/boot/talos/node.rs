//! What a machine with a Talos config joins, pulls and sets as it boots.

use itertools::Itertools;

use crate::check::boot::MachineBoot;
use crate::check::boot::hosts::private_address;
use crate::check::events::{Member, RangeKind, Role};
use crate::check::model::url::{Authority, HttpProxy};
use crate::check::programs::nodes::{NODES, TalosImage};
use crate::check::programs::software::{Service, Software};
use crate::check::{Demand, Endpoint, Flow, Host, Machine, Need, NeedKind, NetworkEffect};
use crate::document::Node;
use crate::userdata::Text;

use super::config::TalosConfig;

impl TalosConfig<'_> {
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
                    let gateway = route.str_at("gateway").and_then(|it| it.parse().ok());
                    effects.push(NetworkEffect::SetsDefaultRoute(gateway));
                }
            }
            if document.str_at("kind") == Some("HCloudVIPConfig") {
                shared.extend(document.get("name"));
            }
            for address in shared.into_iter().filter_map(|address| text.scalar(address)) {
                effects.extend([NetworkEffect::TakesAddress, NetworkEffect::Holds(host(&address))]);
            }
        }
        effects.extend(self.firewall().map(NetworkEffect::Firewall));
        effects
    }

    pub(super) fn into_boot(self, machine: &Machine<'_>, control_planes: &[&Machine<'_>]) -> MachineBoot {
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
            flows.push(machine.complaint("its cluster", refusal));
        }
        MachineBoot { flows, effects: self.effects(), ..MachineBoot::from(self.boot.with_members(vec![member])) }
    }

    /// The mirrors of the registry that serves an image, and then that registry itself unless it is skipped.
    fn registry(&self, image: &TalosImage) -> Need {
        let written = self.get(&image.setting.split('.').collect_vec()).pop();
        let named = written.and_then(|image| Some(image.part(image.split_once('/')?.0)));
        let registry = named.unwrap_or_else(|| image.registry.as_str().into());
        let mirror_documents = |key: &str| {
            let mirrors = self.documents_of("RegistryMirrorConfig");
            mirrors.filter(|(_, document)| document.str_at("name") == Some(key)).collect_vec()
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
        let proxy = self.proxy();
        let endpoints = urls.iter().map(|url| match &proxy {
            Some(proxy) => proxy.first_hop(self.boot.endpoint(url, 443), &Host::parse(Authority::parse(url).host)),
            None => self.boot.endpoint(url, 443),
        });
        Need::new("an image registry", Demand::InOrder, endpoints.collect()).of_kind(NeedKind::Download)
    }

    fn proxy(&self) -> Option<HttpProxy> {
        let get = |name: &str| self.get(&["machine", "env", name]).pop();
        let variable = |name: &str| get(name).or_else(|| get(&name.to_ascii_uppercase()));
        let endpoint = self.boot.endpoint(&variable("https_proxy")?, 443);
        Some(HttpProxy { endpoint, no_proxy: variable("no_proxy").unwrap_or_default().to_string() })
    }
}
