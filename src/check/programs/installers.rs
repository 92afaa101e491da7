//! Well-known scripts that are piped into a shell, and what they go on to fetch.

use crate::userdata::Step;

pub struct Installer {
    pub product: &'static str,
    /// Any of these in its URL tells it.
    urls: &'static [&'static str],
    pub fetches: &'static [Fetch],
}

/// One download of an installer. Its conditions are written `NAME` for a variable that is set, or `NAME=VALUE`.
pub struct Fetch {
    pub host: &'static str,
    /// It is made only if one of these holds, unless there are none.
    pub only_if: &'static str,
    pub unless: &'static str,
    /// The variables that name another URL to fetch from.
    pub moved_by: &'static str,
}

const FETCH: Fetch = Fetch { host: "", only_if: "", unless: "", moved_by: "" };

#[rustfmt::skip]
const INSTALLERS: [Installer; 5] = [
    Installer {
        product: "k3s",
        urls: &["get.k3s.io", "/k3s-io/k3s/", "/rancher/k3s/"],
        fetches: &[
            Fetch {
                host: "update.k3s.io",
                unless: "INSTALL_K3S_SKIP_DOWNLOAD=true INSTALL_K3S_SKIP_DOWNLOAD=binary INSTALL_K3S_BIN_DIR_READ_ONLY=true \
                    INSTALL_K3S_VERSION INSTALL_K3S_COMMIT",
                moved_by: "INSTALL_K3S_CHANNEL_URL",
                ..FETCH
            },
            Fetch {
                host: "github.com",
                unless: "INSTALL_K3S_SKIP_DOWNLOAD=true INSTALL_K3S_SKIP_DOWNLOAD=binary INSTALL_K3S_BIN_DIR_READ_ONLY=true",
                moved_by: "INSTALL_K3S_ARTIFACT_URL GITHUB_URL",
                ..FETCH
            },
        ],
    },
    Installer {
        product: "RKE2",
        urls: &["get.rke2.io", "/rancher/rke2/"],
        fetches: &[
            Fetch {
                host: "update.rke2.io",
                unless: "INSTALL_RKE2_ARTIFACT_PATH INSTALL_RKE2_VERSION INSTALL_RKE2_COMMIT",
                moved_by: "INSTALL_RKE2_CHANNEL_URL",
                ..FETCH
            },
            Fetch {
                host: "github.com",
                unless: "INSTALL_RKE2_ARTIFACT_PATH INSTALL_RKE2_METHOD=rpm INSTALL_RKE2_METHOD=yum INSTALL_RKE2_METHOD=dnf",
                moved_by: "INSTALL_RKE2_ARTIFACT_URL",
                ..FETCH
            },
            Fetch { host: "rpm.rancher.io", only_if: "INSTALL_RKE2_METHOD=rpm INSTALL_RKE2_METHOD=yum INSTALL_RKE2_METHOD=dnf", ..FETCH },
        ],
    },
    Installer {
        product: "k0s",
        urls: &["get.k0s.sh"],
        fetches: &[Fetch { host: "docs.k0sproject.io", unless: "K0S_VERSION", ..FETCH }, Fetch { host: "github.com", ..FETCH }],
    },
    Installer { product: "Docker", urls: &["get.docker.com", "/install-docker/"], fetches: &[Fetch { host: "download.docker.com", moved_by: "DOWNLOAD_URL", ..FETCH }] },
    Installer { product: "Helm", urls: &["/get-helm-"], fetches: &[Fetch { host: "get.helm.sh", ..FETCH }] },
];

impl Installer {
    /// The installer that `download` fetches, if it is a well-known one.
    pub fn fetched_by(download: &Step) -> Option<&'static Self> {
        let is_named = |url: &&str| download.arguments().iter().any(|word| word.contains(url));
        INSTALLERS.iter().find(|installer| installer.urls.iter().any(is_named))
    }
}
