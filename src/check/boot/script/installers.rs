//! Well-known scripts that are piped into a shell, and what they go on to fetch.

use super::downloads::fetch;
use super::{Boot, Invocation};
use crate::check::Need;

/// A script that is piped into a shell, and what it fetches in turn.
pub struct Installer {
    pub product: &'static str,
    /// Any of these in its URL tells it.
    urls: &'static [&'static str],
    /// Each host, with the variables that spare the download from it.
    fetches: &'static [(&'static str, &'static [&'static str])],
}

const INSTALLERS: [Installer; 5] = [
    Installer {
        product: "k3s",
        urls: &["get.k3s.io", "/k3s-io/k3s/"],
        fetches: &[
            ("update.k3s.io", &["INSTALL_K3S_SKIP_DOWNLOAD", "INSTALL_K3S_VERSION", "INSTALL_K3S_CHANNEL_URL"]),
            ("github.com", &["INSTALL_K3S_SKIP_DOWNLOAD", "INSTALL_K3S_ARTIFACT_URL"]),
        ],
    },
    Installer {
        product: "RKE2",
        urls: &["get.rke2.io", "/rancher/rke2/"],
        fetches: &[
            ("update.rke2.io", &["INSTALL_RKE2_ARTIFACT_PATH", "INSTALL_RKE2_VERSION", "INSTALL_RKE2_CHANNEL_URL"]),
            ("github.com", &["INSTALL_RKE2_ARTIFACT_PATH", "INSTALL_RKE2_ARTIFACT_URL"]),
        ],
    },
    Installer {
        product: "k0s",
        urls: &["get.k0s.sh"],
        fetches: &[("docs.k0sproject.io", &["K0S_VERSION"]), ("github.com", &[])],
    },
    Installer { product: "Docker", urls: &["get.docker.com"], fetches: &[("download.docker.com", &["DOWNLOAD_URL"])] },
    Installer { product: "Helm", urls: &["/get-helm-"], fetches: &[("get.helm.sh", &[])] },
];

/// The well-known installer that `run` is, if it is one.
pub fn installer(boot: &Boot, run: &Invocation<'_>) -> Option<&'static Installer> {
    let download = boot.transcript.steps.get(run.step.script_from?)?;
    INSTALLERS
        .iter()
        .find(|installer| download.arguments().iter().any(|word| installer.urls.iter().any(|url| word.contains(url))))
}

pub fn needs(boot: &Boot, run: &Invocation<'_>) -> Vec<Need> {
    let Some(installer) = installer(boot, run) else { return Vec::new() };
    let purpose = format!("the {} release", installer.product);
    let fetched =
        installer.fetches.iter().filter(|(_, spared_by)| spared_by.iter().all(|name| run.variable(name).is_none()));
    fetched.map(|(host, _)| fetch(boot, run, &purpose, host)).collect()
}
