//! What the pull of a container image connects to: its registry or a mirror, and the store of its layers.

use super::proxy::{self, Client};
use super::settings::setting_lines;
use super::{Followed, Invocation, aws, download, opaque};
use crate::check::events::EventKind;
use crate::check::model::url::registry_of;
use crate::check::programs::{MirrorList, table};
use crate::check::{Demand, Host, Need};
use crate::userdata::Text;

const DOCKER_HUB: &str = "docker.io";

pub fn pull(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    operands.first().map(|image| pulled(boot, run, image, false)).unwrap_or_default()
}

/// A container's image is pulled only if the machine lacks it.
pub fn container(boot: &Followed, run: &Invocation<'_>, operands: &[Text], has_loaded_images: bool) -> Vec<EventKind> {
    let Some(image) = operands.first() else { return Vec::new() };
    let mut kinds = match run.arguments.value("--pull").map(Text::as_str) {
        Some("never") => Vec::new(),
        Some("always") => pulled(boot, run, image, false),
        _ => pulled(boot, run, image, has_loaded_images || !image.contains('/')),
    };
    kinds.extend(opaque::container(boot, run, image));
    kinds
}

pub fn login(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    let client = Client::of(boot, run);
    let registry = operands.first().cloned().unwrap_or_else(|| client.built_in(registry_of("")));
    vec![download(client.request("an image registry", &with_scheme(&registry)))]
}

/// `init` pulls only what the machine's image lacks.
pub fn of_kubeadm(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    let config = run.arguments.value("--config").and_then(|path| boot.file_named(run, path));
    let configured = config.and_then(|config| boot.yaml_values(config, "imageRepository").pop());
    let repository = run.arguments.value("--image-repository").cloned().or(configured);
    let repository = repository.unwrap_or_else(|| Client::of(boot, run).built_in("registry.k8s.io"));
    pulled(boot, run, &Text::join([&repository, &"/pause".into()], ""), run.arguments.after("init").is_some())
}

fn pulled(boot: &Followed, run: &Invocation<'_>, image: &Text, may_be_local: bool) -> Vec<EventKind> {
    let client = Client::of(boot, run);
    let registry = registry(boot, image);
    let mirrors = mirrors(boot, run, if registry.as_str() == registry_of("") { DOCKER_HUB } else { &registry });
    let hops = mirrors.iter().chain([&registry]).flat_map(|address| client.first_hops(&with_scheme(address)));
    let mut needs = vec![proxy::need("a container image", Demand::InOrder, hops.collect())];
    if mirrors.is_empty()
        && let Some(store) = layer_store(boot, &registry)
    {
        let url = Text::derived(&store, image.place());
        needs.push(client.request("the S3 bucket in which ECR keeps image layers", &url));
    }
    let weighed = |need: Need| if may_be_local { Need { demand: Demand::Optional, ..need } } else { need };
    needs.into_iter().map(weighed).map(download).collect()
}

fn registry(boot: &Followed, image: &Text) -> Text {
    let first = image.split(['/', ':']).next().unwrap_or_default();
    if !boot.is_known(first) && !first.contains('.') {
        return image.part(first);
    }
    let registry = registry_of(image);
    if image.starts_with(registry) { image.part(registry) } else { Text::derived(registry, image.place()) }
}

pub fn is_in_ecr(boot: &Followed, image: &Text) -> bool {
    layer_store(boot, &registry(boot, image)).is_some()
}

fn with_scheme(address: &Text) -> Text {
    if address.contains("://") { address.clone() } else { Text::join([&"https://".into(), address], "") }
}

/// The runtime tries these in order, and then the registry itself.
fn mirrors(boot: &Followed, run: &Invocation<'_>, registry: &str) -> Vec<Text> {
    let lists = run.row.and_then(|row| table().mirrors.get(row.mirrors.as_ref()?));
    let mut found = Vec::new();
    for list in lists.into_iter().flatten() {
        let (MirrorList::Listed { files, .. } | MirrorList::Quoted { files, .. }) = list;
        for (_, file) in boot.files(Some(run), &files.replace("{registry}", registry)) {
            for text in boot.transcript.choices(file) {
                found.extend(mirrors_in(boot, &text, list, registry));
            }
        }
    }
    found
}

fn mirrors_in(boot: &Followed, file: &Text, list: &MirrorList, registry: &str) -> Vec<Text> {
    let fill = |template: &str| template.replace("{registry}", registry);
    match list {
        MirrorList::Listed { only: Some(only), .. } if only != registry => Vec::new(),
        MirrorList::Listed { keys, .. } => {
            let documents = file.detached_yaml().unwrap_or_default();
            let lists =
                documents.iter().filter_map(|root| keys.iter().try_fold(root, |node, key| node.get(&fill(key))));
            lists.flat_map(|list| list.items()).filter_map(|url| file.scalar(url)).collect()
        }
        MirrorList::Quoted { after, until, .. } => {
            let rest = file.split_once(&fill(after)).map_or("", |(_, rest)| rest);
            let stretch = until.as_ref().and_then(|until| rest.split_once(until)).map_or(rest, |(start, _)| start);
            let quoted = setting_lines(stretch).flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
            let is_address =
                |word: &&str| !word.starts_with('/') && (word.contains(['.', ':']) || !boot.is_known(word));
            quoted.filter(is_address).map(|address| file.part(address)).collect()
        }
    }
}

/// ECR answers a request for a layer with a redirect to this bucket in its own region.
fn layer_store(boot: &Followed, registry: &Text) -> Option<String> {
    let host = boot.endpoint(registry, 443).host;
    let named = match &host {
        Host::Attribute { attribute, .. } if attribute == "repository_url" => "*",
        Host::Name(name) => name.split_once(".dkr.ecr.")?.1.split('.').next()?,
        _ => return None,
    };
    let region = if named == "*" { boot.given.region.as_deref() } else { Some(named) };
    Some(match region {
        Some(region) => format!("https://prod-{region}-starport-layer-bucket.s3.{region}.amazonaws.com"),
        None => format!("https://{}", aws::own_host(boot, "s3")),
    })
}
