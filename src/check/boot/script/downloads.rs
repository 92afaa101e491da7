//! Downloads, image pulls and probes: what a command line tells its program to connect to.

use super::{Boot, aws_cli, proxy};
use crate::check::model::url::{Authority, registry_of};
use crate::check::programs::clusters::CONTROL_PLANE_PORTS;
use crate::check::programs::{Invocation, Target};
use crate::check::{Demand, Endpoint, Host, Need};
use crate::net::{METADATA_IPV4, METADATA_IPV6};
use crate::userdata::Text;

pub fn needs(boot: &Boot, run: &Invocation<'_>) -> Vec<Need> {
    let mut needs: Vec<Need> =
        run.targets().flat_map(|(target, operands)| needs_of(boot, run, target, operands)).collect();
    if let Some(installer) = run.installer {
        let purpose = format!("the {} release", installer.product);
        let fetched =
            installer.fetches.iter().filter(|(_, spared_by)| spared_by.iter().all(|name| run.variable(name).is_none()));
        needs.extend(fetched.map(|(host, _)| fetch(boot, run, &purpose, host)));
    }
    needs
}

/// A download from a host that the program knows by itself. It is placed at the command.
pub fn fetch(boot: &Boot, run: &Invocation<'_>, purpose: &str, host: &str) -> Need {
    let url = Text::derived(&format!("https://{host}"), run.step.place.as_ref().map(|place| place.first_line()));
    request(boot, run, purpose, &url)
}

pub fn request(boot: &Boot, run: &Invocation<'_>, purpose: &str, url: &Text) -> Need {
    proxy::through(boot, run, url, Need::one(purpose, boot.endpoint(url, 80)))
}

fn needs_of(boot: &Boot, run: &Invocation<'_>, target: &Target, operands: &[Text]) -> Vec<Need> {
    let is_remote = |url: &&Text| url.contains("://") && !url.starts_with("file:");
    let download = |url| request(boot, run, "a download", url);
    let one = match target {
        // These say where to connect in ways of their own.
        Target::Operands if run.arguments.has("--unix-socket --resolve --connect-to") => None,
        Target::Operands => {
            let urls = operands.iter().chain(run.arguments.values("--url"));
            // An option that is not in the table may have left its value among the operands.
            let has_scheme = operands.iter().any(|url| is_remote(&url));
            let urls =
                urls.filter(|url| !url.is_empty() && !url.starts_with("file:") && (!has_scheme || is_remote(url)));
            return urls.map(|url| web_request(boot, run, url)).collect();
        }
        Target::UrlOperands => return operands.iter().filter(is_remote).map(download).collect(),
        Target::UrlOptions(options) => return run.arguments.values(options).filter(is_remote).map(download).collect(),
        Target::Image => operands.first().map(|image| pull(boot, run, image, false)),
        Target::ImageIfMissing => operands.first().map(|image| pull(boot, run, image, true)),
        Target::GitRepository => operands.first().and_then(|url| match url.split_once(':') {
            _ if is_remote(&url) => Some(request(boot, run, "a git repository", url)),
            Some((login, _)) => Some(Need::one("a git repository", boot.endpoint(&url.part(login), 22))),
            None => None,
        }),
        Target::Socket if run.arguments.has("-l -u -U") => None,
        Target::Socket => run.socket().map(|address| Need::one("a port that it waits for", boot.endpoint(&address, 0))),
        Target::AwsApi => aws_cli::need(boot, run),
        Target::KubeadmImages => Some(kubeadm_images(boot, run)),
        Target::Packages(_) | Target::AptRepository | Target::SnapStore => None,
    };
    one.into_iter().collect()
}

fn web_request(boot: &Boot, run: &Invocation<'_>, url: &Text) -> Need {
    let endpoint = boot.endpoint(url, 80);
    let is_metadata = matches!(endpoint.host, Host::Ip(METADATA_IPV4 | METADATA_IPV6));
    if is_metadata || Authority::parse(url).host == "instance-data" {
        let host = if is_metadata { endpoint.host } else { Host::Ip(METADATA_IPV4) };
        return Need::one("the instance metadata service", Endpoint { host, ..endpoint });
    }
    let purpose = if CONTROL_PLANE_PORTS.contains(&endpoint.port) { "the control plane" } else { "a download" };
    let need = Need::one(purpose, endpoint);
    if run.arguments.has("--noproxy --no-proxy") { need } else { proxy::through(boot, run, url, need) }
}

/// `may_be_local` is for a command that pulls only what the machine lacks.
fn pull(boot: &Boot, run: &Invocation<'_>, image: &Text, may_be_local: bool) -> Need {
    let first = image.split(['/', ':']).next().unwrap_or_default();
    let registry = match registry_of(image) {
        _ if !boot.is_known(first) && !first.contains('.') => image.part(first),
        registry if image.starts_with(registry) => image.part(registry),
        registry => Text::derived(registry, image.place()),
    };
    let need = Need::one("a container image", boot.endpoint(&registry, 443));
    let demand = if may_be_local && !image.contains('/') { Demand::Optional } else { Demand::All };
    proxy::through(boot, run, &format!("https://{}", registry.as_str()), Need { demand, ..need })
}

/// `init` and `join` pull only what the machine's image lacks.
fn kubeadm_images(boot: &Boot, run: &Invocation<'_>) -> Need {
    let arguments = &run.arguments;
    let may_be_local = arguments.after("init").is_some();
    let config = arguments.value("--config").and_then(|path| boot.transcript.file(path));
    let configured = config.and_then(|file| super::joins::settings(boot, &file.text, "imageRepository").pop());
    let repository = arguments.value("--image-repository").cloned().or(configured);
    let repository = repository
        .unwrap_or_else(|| Text::derived("registry.k8s.io", run.step.place.as_ref().map(|place| place.first_line())));
    let need = pull(boot, run, &Text::join([&repository, &"/pause".into()], ""), false);
    Need { demand: if may_be_local { Demand::Optional } else { Demand::All }, ..need }
}
