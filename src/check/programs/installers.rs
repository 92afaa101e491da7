//! Well-known scripts that are piped into a shell, and what they go on to fetch.

use crate::userdata::Step;

/// A script that is piped into a shell, and what it fetches in turn.
pub struct Installer {
    pub product: &'static str,
    /// Any of these in its URL tells it.
    urls: &'static [&'static str],
    /// Each host, with the variables that spare the download from it.
    pub fetches: &'static [(&'static str, &'static [&'static str])],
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

impl Installer {
    /// The installer that `download` fetches, if it is a well-known one.
    pub fn fetched_by(download: &Step) -> Option<&'static Self> {
        let is_named = |url: &&str| download.arguments().iter().any(|word| word.contains(url));
        INSTALLERS.iter().find(|installer| installer.urls.iter().any(is_named))
    }
}
