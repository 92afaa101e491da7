//! Downloads, image pulls and probes: what a command line tells its program to connect to.

use super::{Arguments, Boot, Invocation, aws_cli, installers, proxy};
use crate::check::model::url::{Authority, registry_of};
use crate::check::network::aws::{METADATA_IPV4, METADATA_IPV6};
use crate::check::{Demand, Endpoint, Host, Need};
use crate::userdata::{Step, Text};

/// A command that connects to something on its command line.
struct Client {
    /// Its names, between spaces.
    programs: &'static str,
    /// The subcommand, with `|` between spellings.
    subcommand: &'static str,
    /// The options that take a value.
    valued: &'static str,
    target: Target,
}

enum Target {
    /// Every operand is a URL, with a scheme or without.
    Operands,
    /// Operands and the values of these options, where they have a scheme.
    Urls(&'static str),
    /// The first operand is a container image.
    Image,
    /// The first operand is a URL, or `user@host:path`.
    Repository,
    /// The operands are a host and a port.
    Socket,
}

pub const CURL_VALUED: &str = "-o -H -X -d -u -w -m -x -A -b -c -e -E -F -K -T -C -r -U -y -Y -z -D --output --header --request --data \
    --data-raw --data-binary --data-urlencode --json --form --user --user-agent --write-out --max-time --connect-timeout --retry \
    --retry-delay --retry-max-time --proxy --noproxy --proxy-user --cacert --capath --cert --key --config --upload-file --resolve \
    --connect-to --unix-socket --url --proto --proto-redir --output-dir --cookie --referer --range --limit-rate --max-redirs \
    --interface --dump-header --aws-sigv4 --speed-limit --speed-time --continue-at --stderr";
pub const WGET_VALUED: &str = "-O -o -P -t -T -w -e -U -a -i --output-document --output-file --directory-prefix --tries --timeout --wait \
    --waitretry --header --method --user --password --user-agent --post-data --ca-certificate --progress --execute";
pub const NC_VALUED: &str = "-w -i -p -s -q --wait";
pub const KUBECTL_VALUED: &str = "-f -k -n -o -s -l -p -c --filename --kustomize --namespace --output --server --selector --kubeconfig --context --for --timeout --raw";
const CONTAINER_VALUED: &str = "-e -v -p -w -u -l -m -h -n -a -H --name --env --env-file --volume --mount --publish --network --net --restart --workdir \
    --user --label --entrypoint --platform --namespace --address --cap-add --device --pid --hostname --log-driver --log-opt --memory \
    --cpus --add-host --pull --runtime-endpoint --creds --tmpfs --security-opt --ulimit --gpus";

const CLIENTS: [Client; 14] = [
    Client { programs: "curl", subcommand: "", valued: CURL_VALUED, target: Target::Operands },
    Client { programs: "wget", subcommand: "", valued: WGET_VALUED, target: Target::Operands },
    Client { programs: Step::INCLUDE, subcommand: "", valued: "", target: Target::Operands },
    Client { programs: "nc ncat netcat", subcommand: "", valued: NC_VALUED, target: Target::Socket },
    Client {
        programs: "git",
        subcommand: "clone",
        valued: "-b -c -C -o --branch --depth --origin",
        target: Target::Repository,
    },
    Client {
        programs: "kubectl",
        subcommand: "",
        valued: KUBECTL_VALUED,
        target: Target::Urls("-f -k -s --filename --kustomize --server"),
    },
    Client {
        programs: "k3s k0s k8s microk8s",
        subcommand: "kubectl",
        valued: KUBECTL_VALUED,
        target: Target::Urls("-f -k --filename --kustomize"),
    },
    Client {
        programs: "helm",
        subcommand: "repo|install|upgrade|pull",
        valued: "-f -n --repo --values --set --set-string --set-json",
        target: Target::Urls("-f --repo --values"),
    },
    Client {
        programs: "pip pip3",
        subcommand: "install",
        valued: "-i -r --index-url --extra-index-url",
        target: Target::Urls("-i -r --index-url --extra-index-url"),
    },
    Client {
        programs: "rpm yum dnf zypper yum-config-manager",
        subcommand: "",
        valued: "",
        target: Target::Urls("--add-repo --from-repofile"),
    },
    Client {
        programs: "docker podman nerdctl crictl",
        subcommand: "pull|run|create",
        valued: CONTAINER_VALUED,
        target: Target::Image,
    },
    Client {
        programs: "docker podman nerdctl ctr",
        subcommand: "image|images|i pull",
        valued: CONTAINER_VALUED,
        target: Target::Image,
    },
    Client {
        programs: "k3s k0s",
        subcommand: "ctr image|images|i pull",
        valued: CONTAINER_VALUED,
        target: Target::Image,
    },
    Client { programs: "k3s", subcommand: "crictl pull", valued: CONTAINER_VALUED, target: Target::Image },
];

pub fn needs(boot: &Boot, run: &Invocation<'_>) -> Vec<Need> {
    let mut needs = Vec::new();
    for client in CLIENTS.iter().filter(|client| client.programs.split(' ').any(|name| name == run.program())) {
        let arguments = run.arguments(client.valued);
        if let Some(operands) = arguments.after(client.subcommand) {
            needs.extend(client.target.needs(boot, run, &arguments, operands));
        }
    }
    needs.extend(installers::needs(boot, run));
    match run.program() {
        "aws" => needs.extend(aws_cli::need(boot, run)),
        "kubeadm" => needs.extend(kubeadm_images(boot, run)),
        _ => {}
    }
    needs
}

/// A download from a host that the program knows by itself. It is placed at the command.
pub fn fetch(boot: &Boot, run: &Invocation<'_>, purpose: &str, host: &str) -> Need {
    let url = Text::derived(&format!("https://{host}"), run.step.place.as_ref().map(|place| place.first_line()));
    request(boot, run, purpose, &url)
}

pub fn request(boot: &Boot, run: &Invocation<'_>, purpose: &str, url: &Text) -> Need {
    proxy::through(boot, proxy::of_environment(run, url), Need::one(purpose, boot.endpoint(url, 80)))
}

impl Target {
    fn needs(&self, boot: &Boot, run: &Invocation<'_>, arguments: &Arguments, operands: &[Text]) -> Vec<Need> {
        let is_remote = |url: &&Text| url.contains("://") && !url.starts_with("file:");
        match self {
            // These say where to connect in ways of their own.
            Self::Operands if arguments.has("--unix-socket --resolve --connect-to") => Vec::new(),
            Self::Operands => {
                let urls = operands
                    .iter()
                    .chain(arguments.values("--url"))
                    .filter(|url| !url.is_empty() && !url.starts_with("file:"));
                // An option that is not in the table may have left its value among the operands.
                let has_scheme = operands.iter().any(|url| is_remote(&url));
                urls.filter(|url| !has_scheme || is_remote(url))
                    .map(|url| web_request(boot, run, arguments, url))
                    .collect()
            }
            Self::Urls(options) => {
                let takes_operands = !run.words.iter().any(|word| word.ends_with("kubectl"));
                let urls =
                    operands.iter().filter(|_| takes_operands).chain(arguments.values(options)).filter(is_remote);
                urls.map(|url| request(boot, run, "a download", url)).collect()
            }
            Self::Image => operands
                .first()
                .map(|image| pull(boot, run, image, arguments.after("run|create").is_some()))
                .into_iter()
                .collect(),
            Self::Repository => operands
                .first()
                .and_then(|url| match url.split_once(':') {
                    _ if is_remote(&url) => Some(request(boot, run, "a git repository", url)),
                    Some((login, _)) => Some(Need::one("a git repository", boot.endpoint(&url.part(login), 22))),
                    None => None,
                })
                .into_iter()
                .collect(),
            Self::Socket => match operands {
                [host, port] if !arguments.has("-l -u -U") => {
                    vec![Need::one("a port that it waits for", boot.endpoint(&socket(host, port), 0))]
                }
                _ => Vec::new(),
            },
        }
    }
}

/// A host and a port as one address.
pub fn socket(host: &Text, port: &Text) -> Text {
    let (open, close) = if host.contains(':') { ("[", "]:") } else { ("", ":") };
    Text::join([&open.into(), host, &close.into(), port], "")
}

fn web_request(boot: &Boot, run: &Invocation<'_>, arguments: &Arguments, url: &Text) -> Need {
    let endpoint = boot.endpoint(url, 80);
    let is_metadata = matches!(endpoint.host, Host::Ip(METADATA_IPV4 | METADATA_IPV6));
    if is_metadata || Authority::parse(url).host == "instance-data" {
        let host = if is_metadata { endpoint.host } else { Host::Ip(METADATA_IPV4) };
        return Need::one("the instance metadata service", Endpoint { host, ..endpoint });
    }
    let purpose = match endpoint.port {
        6443 | 9345 | 9443 => "the control plane",
        _ => "a download",
    };
    let given = arguments.value("-x --proxy").filter(|_| run.program() == "curl").cloned();
    let proxy = given.or_else(|| proxy::of_environment(run, url)).filter(|_| !arguments.has("--noproxy --no-proxy"));
    proxy::through(boot, proxy, Need::one(purpose, endpoint))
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
    proxy::through(boot, proxy::of_daemon(boot, run, &registry), Need { demand, ..need })
}

/// `init` and `join` pull only what the machine's image lacks.
fn kubeadm_images(boot: &Boot, run: &Invocation<'_>) -> Option<Need> {
    let arguments = run.arguments("--image-repository --config");
    let may_be_local = arguments.after("config images pull").is_none();
    if may_be_local && arguments.after("init").is_none() {
        return None;
    }
    let config = arguments.value("--config").and_then(|path| boot.transcript.file(path));
    let configured = config.and_then(|file| super::joins::settings(boot, &file.text, "imageRepository").pop());
    let repository = arguments.value("--image-repository").cloned().or(configured);
    let repository = repository
        .unwrap_or_else(|| Text::derived("registry.k8s.io", run.step.place.as_ref().map(|place| place.first_line())));
    let need = pull(boot, run, &Text::join([&repository, &"/pause".into()], ""), false);
    Some(Need { demand: if may_be_local { Demand::Optional } else { Demand::All }, ..need })
}
