//! Package managers, and where each finds its repositories.

use super::Effect::MayServe;
use super::ProxySource::{self, Command, Environment, File};
use super::Target::*;
use super::{PROGRAM, Program, Target};
use crate::userdata::Step;

pub struct Repositories {
    /// The files do not say which distribution the image is, so reaching any one of these will do.
    /// `{region}` stands for the machine's region, with its dot.
    pub mirrors: &'static [&'static str],
    /// The starts of the paths where repositories are added.
    pub added_in: &'static [&'static str],
    /// Writing one of these files replaces the mirrors.
    pub main_lists: &'static [&'static str],
}

const UBUNTU: &str = "http://archive.ubuntu.com";
/// Stands for whichever mirror the image names; its cloud images use HTTPS.
const DEBIAN: &str = "https://debian.org";
const AMAZON_LINUX: &str = "https://s3.{region}amazonaws.com";
const FEDORA: &str = "https://mirrors.fedoraproject.org";

const APT: Repositories = Repositories {
    mirrors: &[UBUNTU, DEBIAN],
    added_in: &["/etc/apt/sources.list"],
    main_lists: &[
        "/etc/apt/sources.list",
        "/etc/apt/sources.list.d/ubuntu.sources",
        "/etc/apt/sources.list.d/debian.sources",
    ],
};
const YUM: Repositories =
    Repositories { mirrors: &[AMAZON_LINUX, FEDORA], added_in: &["/etc/yum.repos.d/"], main_lists: &[] };
const ZYPPER: Repositories =
    Repositories { mirrors: &["https://download.opensuse.org"], added_in: &["/etc/zypp/repos.d/"], ..YUM };
/// cloud-init uses whichever manager the image has.
const ANY: Repositories = Repositories {
    mirrors: &[UBUNTU, DEBIAN, AMAZON_LINUX],
    added_in: &["/etc/apt/sources.list", "/etc/yum.repos.d/", "/etc/zypp/repos.d/"],
    ..APT
};

const APT_PROXY: ProxySource = File("/etc/apt/apt.conf", "::Proxy");
const YUM_PROXY: ProxySource = File("/etc/yum.conf", "proxy=");
const RPM_URLS: &[Target] = &[UrlOperands, UrlOptions("--add-repo --from-repofile")];
const MANAGER: Program =
    Program { valued: "-o -t -c -x --option --exclude --enablerepo --disablerepo", effect: MayServe, ..PROGRAM };

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program {
        names: "apt-get apt aptitude",
        dials: &[("update|install|upgrade|dist-upgrade|full-upgrade", &[Packages(&APT)])],
        proxy: &[APT_PROXY, Environment],
        ..MANAGER
    },
    Program { names: "add-apt-repository apt-add-repository", dials: &[("", &[AptRepository])], proxy: &[APT_PROXY, Environment], ..PROGRAM },
    Program {
        names: "yum dnf microdnf amazon-linux-extras",
        dials: &[("update|install|upgrade|makecache|groupinstall", &[UrlOperands, Packages(&YUM)]), ("", RPM_URLS)],
        proxy: &[YUM_PROXY, File("/etc/dnf/dnf.conf", "proxy="), Environment],
        ..MANAGER
    },
    Program { names: "zypper", dials: &[("install|in|refresh|ref|update|up", &[UrlOperands, Packages(&ZYPPER)]), ("", RPM_URLS)], ..MANAGER },
    Program { names: "rpm yum-config-manager", dials: &[("", RPM_URLS)], ..PROGRAM },
    Program { names: Step::PACKAGES, dials: &[("", &[Packages(&ANY)])], proxy: &[APT_PROXY, YUM_PROXY, Environment], ..MANAGER },
    Program { names: "snap", valued: "--channel", dials: &[("install|refresh", &[SnapStore])], proxy: &[Command("proxy.https="), Environment], ..PROGRAM },
    Program {
        names: "pip pip3",
        valued: "-i -r --index-url --extra-index-url",
        dials: &[("install", &[UrlOperands, UrlOptions("-i -r --index-url --extra-index-url")])],
        ..PROGRAM
    },
];
