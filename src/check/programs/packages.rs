//! Package managers, and where each finds its repositories.

use super::Effect::MayServe;
use super::Source::{self, Command, File, Like, OptionKey, Variable};
use super::Target::*;
use super::settings::{LIBCURL, PYTHON, daemon_proxy};
use super::{PROGRAM, Program, Proxy, Target};
use crate::check::Distribution::{self, *};
use crate::userdata::Step;

/// A package manager of the operating system.
pub struct Manager {
    /// The files that add repositories.
    pub lists: &'static str,
    /// The starts of the paths of the distribution's own lists.
    pub own_lists: &'static str,
    /// The mirror of each distribution that has this manager. `{region}` stands for the machine's region, with its dot.
    pub mirrors: &'static [(Distribution, &'static str)],
    pub proxy: &'static Proxy,
}

/// Where the image is not known, these stand for all. The rest are reached in the same ways.
pub const USUAL_DISTRIBUTIONS: [Distribution; 4] = [Ubuntu, Debian, AmazonLinux2023, Fedora];

const APT_SETS: &str = "-o --option";
const APT_CONF: &str = "/etc/apt/apt.conf*";
/// The bare `Proxy` is the one in `Acquire::http { Proxy "..."; }`.
const APT_HTTP: &[Source] = &[
    OptionKey(APT_SETS, "Acquire::http::Proxy"),
    File(APT_CONF, "Acquire::http::Proxy::{host} Acquire::http::Proxy Proxy"),
];

/// For HTTPS, apt falls back on its settings for HTTP. It reads its variables in lower case only.
const APT_PROXY: Proxy = Proxy {
    http: &[Like(APT_HTTP), Variable("http_proxy")],
    https: &[
        OptionKey(APT_SETS, "Acquire::https::Proxy"),
        File(APT_CONF, "Acquire::https::Proxy::{host} Acquire::https::Proxy"),
        Like(APT_HTTP),
        Variable("https_proxy http_proxy"),
    ],
    exempt: &[Variable("no_proxy")],
    ..PYTHON
};

const YUM_OWN: &[Source] = &[OptionKey("--setopt", "proxy"), File("/etc/dnf/dnf.conf /etc/yum.conf", "proxy")];
const YUM_PROXY: Proxy =
    Proxy { http: &[Like(YUM_OWN), Like(LIBCURL.http)], https: &[Like(YUM_OWN), Like(LIBCURL.https)], ..LIBCURL };

const SUSE_PROXY: &str = "/etc/sysconfig/proxy";
const ZYPPER_PROXY: Proxy = Proxy {
    http: &[File(SUSE_PROXY, "http_proxy"), Like(LIBCURL.http)],
    https: &[File(SUSE_PROXY, "https_proxy"), Like(LIBCURL.https)],
    exempt: &[File(SUSE_PROXY, "no_proxy"), Like(LIBCURL.exempt)],
    ..LIBCURL
};

const SNAPD: Proxy = daemon_proxy!("snapd", "/etc/environment");
const SNAP_PROXY: Proxy = Proxy { https: &[Command("set system|core", "proxy.https"), Like(SNAPD.https)], ..SNAPD };

const PIP_CONF: &str = "/root/.config/pip/pip.conf /root/.pip/pip.conf /etc/pip.conf";
const PIP_OWN: &[Source] =
    &[Source::Option("--proxy"), Variable("PIP_PROXY"), Command("config set", "global.proxy"), File(PIP_CONF, "proxy")];
const PIP_PROXY: Proxy =
    Proxy { http: &[Like(PIP_OWN), Like(PYTHON.http)], https: &[Like(PIP_OWN), Like(PYTHON.https)], ..PYTHON };
const PIP_INDEX: &[Source] = &[
    Source::Flag("--no-index"),
    Source::Option("-i --index-url"),
    Variable("PIP_INDEX_URL"),
    Command("config set", "global.index-url"),
    File(PIP_CONF, "index-url"),
];

const NPMRC: &str = "/root/.npmrc /etc/npmrc";
const NPM_PROXY: Proxy = Proxy {
    https: &[
        Command("config set", "https-proxy proxy"),
        File(NPMRC, "https-proxy proxy"),
        Like(PYTHON.https),
        Like(PYTHON.http),
    ],
    ..PYTHON
};
const NPM_INDEX: &[Source] = &[
    Source::Flag("--offline"),
    Source::Option("--registry"),
    Variable("NPM_CONFIG_REGISTRY npm_config_registry"),
    Command("config set", "registry"),
    File(NPMRC, "registry"),
];

pub const APT: Manager = Manager {
    lists: "/etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources",
    own_lists: "/etc/apt/sources.list /etc/apt/sources.list.d/ubuntu.sources /etc/apt/sources.list.d/debian.sources",
    // `debian.org` stands for whichever mirror the image names; Debian's cloud images use HTTPS.
    mirrors: &[(Ubuntu, "http://archive.ubuntu.com"), (Debian, "https://debian.org")],
    proxy: &APT_PROXY,
};
const YUM: Manager = Manager {
    lists: "/etc/yum.repos.d/*.repo",
    own_lists: "/etc/yum.repos.d/amazonlinux.repo /etc/yum.repos.d/amzn2-core.repo /etc/yum.repos.d/CentOS-Base.repo \
        /etc/yum.repos.d/rocky.repo /etc/yum.repos.d/fedora.repo",
    mirrors: &[
        (AmazonLinux2, "https://s3.{region}amazonaws.com"),
        (AmazonLinux2023, "https://s3.{region}amazonaws.com"),
        (Fedora, "https://mirrors.fedoraproject.org"),
        (RedHat, "https://rhui.{region}aws.ce.redhat.com"),
        (RhelRebuild, "https://mirrors.rockylinux.org"),
    ],
    proxy: &YUM_PROXY,
};
const ZYPPER: Manager = Manager {
    lists: "/etc/zypp/repos.d/*.repo",
    own_lists: "",
    mirrors: &[(Suse, "https://download.opensuse.org")],
    proxy: &ZYPPER_PROXY,
};

const RPM_URLS: &[Target] = &[UrlOperands, UrlOptions("--add-repo --from-repofile")];
const MANAGER: Program = Program {
    valued: "-o -t -c -x --option --exclude --enablerepo --disablerepo --repo --setopt --releasever",
    effect: MayServe,
    ..PROGRAM
};

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program {
        names: "apt-get apt aptitude",
        dials: &[("update|install|reinstall|upgrade|dist-upgrade|full-upgrade|build-dep|download", &[Packages(&[&APT])])],
        ..MANAGER
    },
    Program { names: "add-apt-repository apt-add-repository", dials: &[("", &[AptRepository])], proxy: &APT_PROXY, ..PROGRAM },
    Program {
        names: "yum dnf microdnf amazon-linux-extras",
        dials: &[("update|install|reinstall|upgrade|makecache|groupinstall|group|distro-sync", &[UrlOperands, Packages(&[&YUM])]), ("", RPM_URLS)],
        proxy: &YUM_PROXY,
        ..MANAGER
    },
    Program { names: "yum-config-manager", dials: &[("", RPM_URLS)], proxy: &YUM_PROXY, ..PROGRAM },
    Program { names: "rpm", dials: &[("", RPM_URLS)], proxy: &LIBCURL, ..PROGRAM },
    Program {
        names: "zypper",
        dials: &[("install|in|refresh|ref|update|up", &[UrlOperands, Packages(&[&ZYPPER])]), ("", RPM_URLS)],
        proxy: &ZYPPER_PROXY,
        ..MANAGER
    },
    // cloud-init uses whichever manager the image has.
    Program { names: Step::PACKAGES, dials: &[("", &[Packages(&[&APT, &YUM, &ZYPPER])])], ..MANAGER },
    Program {
        names: "snap",
        valued: "--channel --revision",
        dials: &[("install|refresh|download", &[Index { purpose: "the snap store", url: "https://api.snapcraft.io", set_by: &[] }])],
        proxy: &SNAP_PROXY,
        ..PROGRAM
    },
    Program {
        names: "pip pip3",
        valued: "-i -r -f -c -t -e --index-url --extra-index-url --find-links --proxy --trusted-host --target --requirement",
        dials: &[("install|download", &[
            UrlOperands,
            UrlOptions("-r -f --requirement --find-links --extra-index-url"),
            Index { purpose: "its Python packages", url: "https://pypi.org", set_by: PIP_INDEX },
        ])],
        proxy: &PIP_PROXY,
        ..PROGRAM
    },
    Program {
        names: "npm",
        valued: "--registry --prefix",
        dials: &[("install|i|ci", &[Index { purpose: "its npm packages", url: "https://registry.npmjs.org", set_by: NPM_INDEX }])],
        proxy: &NPM_PROXY,
        ..PROGRAM
    },
];
