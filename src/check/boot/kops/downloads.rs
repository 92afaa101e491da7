//! What nodeup fetches: itself, its assets, the state store and container images.

use itertools::Itertools;

use super::boot_config::{BootConfig, NodeupRole};
use crate::check::model::url::{Authority, HttpProxy, registry_of};
use crate::check::{Demand, Endpoint, Host, Need, NeedKind};
use crate::document::Node;
use crate::facts::aws::Architecture;
use crate::source::Span;

/// The fields of a nodeup config that name one image.
const IMAGES: [&str; 4] = [
    "containerdConfig.sandboxImage",
    "APIServerConfig.KubeAPIServer.image",
    "ControlPlaneConfig.KubeControllerManager.image",
    "ControlPlaneConfig.KubeScheduler.image",
];

pub struct Downloads<'a> {
    boot: &'a BootConfig,
    needs: Vec<Need>,
}

impl<'a> Downloads<'a> {
    /// With no architecture known, the downloads of both are needed.
    pub fn of(boot: &'a BootConfig, config: Option<&Node>, architecture: Option<Architecture>) -> Vec<Need> {
        let mut downloads = Self { boot, needs: Vec::new() };
        for own in Architecture::BOTH.into_iter().filter(|own| architecture.is_none_or(|wanted| wanted == *own)) {
            downloads.binaries(own.name(), config);
        }
        downloads.state_store(config);
        if let Some(config) = config {
            downloads.images(config);
        }
        downloads.needs
    }

    fn binaries(&mut self, architecture: &str, config: Option<&Node>) {
        if let Some(urls) = self.boot.variable(&format!("NODEUP_URL_{}", architecture.to_ascii_uppercase())) {
            // The script uses curl, and so S3's IPv4-only name.
            let mirrors = urls.split(',').filter_map(|url| self.endpoint(url, urls.part(url).place(), "s3"));
            self.add("the nodeup download", mirrors.collect());
        }
        let list =
            |field| config.and_then(|config| config.get(field)).map_or(&[][..], |lists| lists.items_at(architecture));
        for asset in list("Assets") {
            let text = asset.as_str().unwrap_or_default();
            let urls = text.split_once('@').filter(|(hash, _)| !hash.contains('/')).map_or(text, |(_, urls)| urls);
            let mirrors =
                urls.split(',').filter_map(|url| self.endpoint(url, Some(asset.span.narrow(url)), "s3.dualstack"));
            self.add("an asset download", mirrors.collect());
        }
        for image in list("images") {
            self.add("an image download", image.items_at("sources").iter().filter_map(|url| self.field(url)).collect());
        }
    }

    /// A node that has a config server never reads the store itself.
    fn state_store(&mut self, config: Option<&Node>) {
        let Some(base) = self.boot.yaml.get("ConfigBase") else { return };
        let mut paths = vec![base];
        if let Some(config) = config {
            paths.extend(["configStore.keypairs", "configStore.secrets"].iter().filter_map(|path| config.at(path)));
            if self.boot.role == NodeupRole::ControlPlane {
                paths.extend(config.items_at("etcdManifests").iter().chain(config.get("channelsManifest")));
            }
        }
        for path in paths {
            self.add("the state store", self.field(path).into_iter().collect());
        }
        if let Some(url) = config.and_then(|config| config.at("discoveryServiceWithUniverse.url")) {
            self.add("the discovery service", self.field(url).into_iter().collect());
        }
    }

    fn images(&mut self, config: &Node) {
        let enabled =
            |name, default| config.get(name).filter(|it| it.get("enabled").and_then(Node::as_bool).unwrap_or(default));
        let optional =
            [enabled("KubeProxy", true), enabled("NvidiaGPU", false)].into_iter().filter_map(|it| it?.get("image"));
        let hooks =
            config.items_at("Hooks").iter().flat_map(Node::items).filter_map(|hook| hook.at("execContainer.image"));
        let of_components = IMAGES.iter().filter_map(|path| config.at(path));
        let images = of_components.chain(optional).chain(hooks).chain(config.items_at("warmPoolImages"));
        let is_configured_by_kops =
            config.at("containerdConfig.configOverride").is_none() && !config.is_on("containerdConfig.skipInstall");
        let mirrors = if is_configured_by_kops { config.at("containerdConfig.registryMirrors") } else { None };
        for image in images {
            let Some(registry) = image.as_str().map(registry_of) else { continue };
            let key = if registry == "registry-1.docker.io" { "docker.io" } else { registry };
            let urls = mirrors.and_then(|mirrors| mirrors.get(key).or(mirrors.get("*"))).map_or(&[][..], Node::items);
            let itself = self.endpoint(&format!("https://{registry}"), Some(image.span.clone()), "s3");
            self.add("an image registry", urls.iter().filter_map(|url| self.field(url)).chain(itself).collect());
        }
    }

    fn field(&self, url: &Node) -> Option<Endpoint> {
        self.endpoint(url.as_str()?, Some(url.span.clone()), "s3.dualstack")
    }

    /// Where a fetch connects. `s3` is the start of the host name that this client uses for S3.
    fn endpoint(&self, url: &str, written: Option<Span>, s3: &str) -> Option<Endpoint> {
        let authority = Authority::parse(url.trim());
        let written = written.map(|span| span.narrow(authority.host));
        let to = match authority.scheme {
            // `memfs` is what kOps's tests put in place of S3.
            Some("s3" | "memfs") => self.boot.s3(s3),
            Some("gs") => Endpoint::https("storage.googleapis.com"),
            Some("file") => return None,
            _ => authority.endpoint(443),
        };
        Some(self.first_hop(to.written_at(written), authority.scheme))
    }

    fn first_hop(&self, to: Endpoint, scheme: Option<&str>) -> Endpoint {
        let variable = if scheme == Some("http") { "http_proxy" } else { "https_proxy" };
        let Some(url) = self.boot.variable(variable) else { return to };
        let authority = Authority::parse(url);
        let endpoint = authority.endpoint(80).written_at(url.place_of(authority.host_range.clone()));
        let no_proxy = self.boot.variable("no_proxy").map(|list| list.to_string()).unwrap_or_default();
        HttpProxy { endpoint, no_proxy }.first_hop(to.clone(), &to.host)
    }

    /// Any one of `mirrors` will do. The same hosts for the same purpose are needed only once.
    fn add(&mut self, purpose: &str, mirrors: Vec<Endpoint>) {
        let place = |endpoint: &Endpoint| (endpoint.host.clone(), endpoint.port);
        let endpoints: Vec<Endpoint> = mirrors.into_iter().unique_by(place).collect();
        let proxy = self.boot.variable("https_proxy").map(|proxy| Host::parse(Authority::parse(proxy).host));
        let is_proxied = endpoints.iter().all(|endpoint| Some(&endpoint.host) == proxy.as_ref());
        let purpose = if is_proxied { "the egress proxy" } else { purpose };
        let is_repeat =
            |need: &Need| need.purpose == purpose && need.endpoints.iter().map(place).eq(endpoints.iter().map(place));
        if !endpoints.is_empty() && !self.needs.iter().any(is_repeat) {
            self.needs.push(Need::new(purpose, Demand::Any, endpoints).of_kind(NeedKind::Download));
        }
    }
}
