//! What the pull of a container image connects to: its registry or a mirror, and the store of its layers.

use super::Boot;
use super::proxy::{self, Client};
use crate::check::model::url::registry_of;
use crate::check::programs::Invocation;
use crate::check::programs::containers::{DOCKER_HUB, HUB_MIRRORS, Mirrors};
use crate::check::{Demand, Host, Need};
use crate::userdata::Text;

const PURPOSE: &str = "a container image";

/// `if_missing` is for a command that pulls only what the machine lacks.
pub fn pull(boot: &Boot, run: &Invocation<'_>, image: &Text, if_missing: bool) -> Vec<Need> {
    let may_be_local = match run.arguments.value("--pull").map(Text::as_str) {
        Some("never") => return Vec::new(),
        Some("always") => false,
        _ => if_missing && (!image.contains('/') || boot.loads_images_before(run.index)),
    };
    let first = image.split(['/', ':']).next().unwrap_or_default();
    let registry = match registry_of(image) {
        _ if !boot.is_known(first) && !first.contains('.') => image.part(first),
        registry if image.starts_with(registry) => image.part(registry),
        registry => Text::derived(registry, image.place()),
    };
    let client = Client::of(boot, run);
    let mirrors = mirrors(boot, run, if registry.as_str() == registry_of("") { DOCKER_HUB } else { &registry });
    let hops = mirrors.iter().chain([&registry]).flat_map(|address| client.first_hops(&with_scheme(address)));
    let mut needs = vec![proxy::need(PURPOSE, Demand::InOrder, hops.collect())];
    if let Some(store) = layer_store(boot, &registry).filter(|_| mirrors.is_empty()) {
        needs.push(
            client.request("the S3 bucket in which ECR keeps image layers", &Text::derived(&store, image.place())),
        );
    }
    if may_be_local {
        needs.iter_mut().for_each(|need| need.demand = Demand::Optional);
    }
    needs
}

pub fn login(client: Client<'_>, registry: Option<&Text>) -> Need {
    let registry = registry.cloned().unwrap_or_else(|| client.built_in(registry_of("")));
    client.request("an image registry", &with_scheme(&registry))
}

/// `init` pulls only what the machine's image lacks.
pub fn of_kubeadm(boot: &Boot, run: &Invocation<'_>) -> Vec<Need> {
    let config = run.arguments.value("--config").and_then(|path| boot.transcript.file(path));
    let configured = config.and_then(|file| boot.yaml_values(&file.text, "imageRepository").pop());
    let repository = run.arguments.value("--image-repository").cloned().or(configured);
    let repository = repository.unwrap_or_else(|| Client::of(boot, run).built_in("registry.k8s.io"));
    let mut needs = pull(boot, run, &Text::join([&repository, &"/pause".into()], ""), false);
    if run.arguments.after("init").is_some() {
        needs.iter_mut().for_each(|need| need.demand = Demand::Optional);
    }
    needs
}

fn with_scheme(address: &Text) -> Text {
    if address.contains("://") { address.clone() } else { Text::join([&"https://".into(), address], "") }
}

/// The runtime tries these in order, and then the registry itself.
fn mirrors(boot: &Boot, run: &Invocation<'_>, registry: &str) -> Vec<Text> {
    let fill = |template: &str| template.replace("{registry}", registry);
    let mut found = Vec::new();
    for place in run.row.mirrors {
        let (Mirrors::Listed { files, .. } | Mirrors::Quoted { files, .. }) = place;
        for text in boot.files(Some(run), &fill(files)).into_iter().flat_map(|(_, text)| boot.transcript.choices(text))
        {
            match place {
                Mirrors::Listed { keys: [HUB_MIRRORS], .. } if registry != DOCKER_HUB => {}
                Mirrors::Listed { keys, .. } => {
                    let documents = text.detached_yaml().unwrap_or_default();
                    let lists = documents
                        .iter()
                        .filter_map(|root| keys.iter().try_fold(root, |node, key| node.get(&fill(key))));
                    found.extend(lists.flat_map(|list| list.items()).filter_map(|url| text.scalar(url)));
                }
                Mirrors::Quoted { after, until, .. } => {
                    let stretch = text.split_once(&fill(after)).and_then(|(_, rest)| rest.split(until).next());
                    let lines = stretch.unwrap_or_default().lines().filter(|line| !line.trim_start().starts_with('#'));
                    let quoted = lines.flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
                    let is_address =
                        |word: &&str| !word.starts_with('/') && (word.contains(['.', ':']) || !boot.is_known(word));
                    found.extend(quoted.filter(is_address).map(|address| text.part(address)));
                }
            }
        }
    }
    found
}

/// ECR answers a request for a layer with a redirect to this bucket in its own region.
fn layer_store(boot: &Boot, registry: &Text) -> Option<String> {
    let region = match boot.endpoint(registry, 443).host {
        Host::Attribute { attribute, .. } if attribute == "repository_url" => None,
        Host::Name(name) => Some(name.split_once(".dkr.ecr.")?.1.split('.').next()?.to_owned()).filter(|it| it != "*"),
        _ => return None,
    };
    Some(match region.as_ref().or(boot.region.as_ref()) {
        Some(region) => format!("https://prod-{region}-starport-layer-bucket.s3.{region}.amazonaws.com"),
        None => format!("https://{}", boot.aws_host("s3")),
    })
}
