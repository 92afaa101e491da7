//! Container runtimes, and where each finds its registry mirrors.

use super::Effect::MayServe;
use super::Source::{File, Like};
use super::Target::*;
use super::settings::daemon_proxy;
use super::{PROGRAM, Program, Proxy};

/// Where a runtime's mirrors are listed. `{registry}` stands for the registry's name, such as `docker.io`.
pub enum Mirrors {
    /// In these YAML or JSON files, the list at the end of these keys.
    Listed { files: &'static str, keys: &'static [&'static str] },
    /// In these TOML files, the quoted addresses from `after` up to `until`.
    Quoted { files: &'static str, after: &'static str, until: &'static str },
}

pub const DOCKER_HUB: &str = "docker.io";

/// Docker's mirrors serve Docker Hub alone.
pub const HUB_MIRRORS: &str = "registry-mirrors";

const DAEMON_JSON: &str = "/etc/docker/daemon.json";
const DOCKER_UNIT: Proxy = daemon_proxy!("docker", "/etc/sysconfig/docker /etc/default/docker");
const DOCKER_PROXY: Proxy = Proxy {
    http: &[File(DAEMON_JSON, "http-proxy"), Like(DOCKER_UNIT.http)],
    https: &[File(DAEMON_JSON, "https-proxy"), Like(DOCKER_UNIT.https)],
    exempt: &[File(DAEMON_JSON, "no-proxy"), Like(DOCKER_UNIT.exempt)],
    ..DOCKER_UNIT
};

/// Of whichever runtime serves the kubelet.
pub(super) const CRI_PROXY: Proxy = daemon_proxy!(
    "containerd crio docker k3s k3s-agent rke2-server rke2-agent",
    "/etc/sysconfig/crio /etc/systemd/system/k3s*.env /etc/default/k3s* /etc/default/rke2* /etc/sysconfig/rke2*"
);

const HOSTS_TOML: Mirrors = Mirrors::Quoted {
    files: "/etc/containerd/certs.d/{registry}/hosts.toml /etc/containerd/certs.d/_default/hosts.toml",
    after: "",
    until: "\0",
};
const REGISTRIES_CONF: Mirrors =
    Mirrors::Quoted { files: "/etc/containers/registries.conf*", after: "\"{registry}\"", until: "[[registry]]" };

#[rustfmt::skip]
pub(super) const CRI_MIRRORS: &[Mirrors] = &[
    HOSTS_TOML,
    Mirrors::Quoted { files: "/etc/containerd/*.toml", after: "mirrors.\"{registry}\"]", until: "]" },
    Mirrors::Listed { files: "/etc/rancher/*/registries.yaml", keys: &["mirrors", "{registry}", "endpoint"] },
    Mirrors::Listed { files: "/etc/rancher/*/registries.yaml", keys: &["mirrors", "*", "endpoint"] },
    REGISTRIES_CONF,
];

const CLIENT: Program = Program {
    valued: "-e -v -p -w -u -l -m -h -n -a -H --name --env --env-file --volume --volumes-from --mount --publish --expose \
        --network --net --restart --workdir --user --username --password --label --entrypoint --platform --namespace --address \
        --cap-add --cap-drop --device --pid --ipc --uts --userns --cgroupns --hostname --log-driver --log-opt --memory --cpus \
        --add-host --dns --group-add --pull --runtime --runtime-endpoint --creds --tmpfs --security-opt --ulimit --gpus \
        --shm-size --sysctl --link --stop-timeout --stop-signal --health-cmd --hosts-dir --config \
        --token --advertise-addr --listen-addr --data-path-addr --availability",
    dials: &[("image|images|i? pull", &[Image]), ("container? run|create", &[ImageIfMissing]), ("login", &[Registry])],
    effect: MayServe,
    ..PROGRAM
};

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program { names: "docker", proxy: &DOCKER_PROXY, mirrors: &[Mirrors::Listed { files: DAEMON_JSON, keys: &[HUB_MIRRORS] }], ..CLIENT },
    Program { names: "podman", mirrors: &[REGISTRIES_CONF], ..CLIENT },
    Program { names: "nerdctl", mirrors: &[HOSTS_TOML], ..CLIENT },
    Program { names: "crictl", dials: &[("pull", &[Image])], proxy: &CRI_PROXY, mirrors: CRI_MIRRORS, ..CLIENT },
    Program { names: "ctr", dials: &[("image|images|i pull", &[Image])], ..CLIENT },
];
