//! Download tools, container runtimes, cloud clients and small servers.

use super::Effect::{Anything, MayServe};
use super::ProxySource::{self, Environment, Unit};
use super::Subject::{DialledPort, FetchedFile, ServedPort};
use super::Target::*;
use super::order::RULE;
use super::{PROGRAM, Program, Rule};
use crate::userdata::Step;

#[rustfmt::skip]
const DOWNLOADER: Program = Program {
    dials: &[("", &[Operands])],
    order: &[
        Rule { word: "--retry-all-errors", waits: &[DialledPort, FetchedFile], ..RULE },
        Rule { word: "--retry-connrefused", needs: &[FetchedFile], waits: &[DialledPort], ..RULE },
        Rule { needs: &[DialledPort, FetchedFile], ..RULE },
    ],
    ..PROGRAM
};

const CONTAINER_CLIENT: Program = Program {
    valued: "-e -v -p -w -u -l -m -h -n -a -H --name --env --env-file --volume --mount --publish --network --net --restart \
        --workdir --user --label --entrypoint --platform --namespace --address --cap-add --device --pid --hostname --log-driver \
        --log-opt --memory --cpus --add-host --pull --runtime-endpoint --creds --tmpfs --security-opt --ulimit --gpus",
    dials: &[("image|images|i? pull", &[Image]), ("run|create", &[ImageIfMissing])],
    ..PROGRAM
};

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program {
        names: "curl",
        valued: "-o -H -X -d -u -w -m -x -A -b -c -e -E -F -K -T -C -r -U -y -Y -z -D --output --header --request --data \
            --data-raw --data-binary --data-urlencode --json --form --user --user-agent --write-out --max-time --connect-timeout \
            --retry --retry-delay --retry-max-time --proxy --noproxy --proxy-user --cacert --capath --cert --key --config \
            --upload-file --resolve --connect-to --unix-socket --url --proto --proto-redir --output-dir --cookie --referer --range \
            --limit-rate --max-redirs --interface --dump-header --aws-sigv4 --speed-limit --speed-time --continue-at --stderr",
        proxy: &[ProxySource::Option("-x --proxy"), Environment],
        ..DOWNLOADER
    },
    Program {
        names: "wget",
        valued: "-O -o -P -t -T -w -e -U -a -i --output-document --output-file --directory-prefix --tries --timeout --wait \
            --waitretry --header --method --user --password --user-agent --post-data --ca-certificate --progress --execute",
        ..DOWNLOADER
    },
    Program { names: Step::INCLUDE, order: &[], ..DOWNLOADER },
    Program {
        names: "nc ncat netcat",
        valued: "-w -i -p -s -q --wait",
        dials: &[("", &[Socket])],
        order: &[Rule { needs: &[DialledPort], ..RULE }],
        ..PROGRAM
    },
    Program { names: "git", valued: "-b -c -C -o --branch --depth --origin", dials: &[("clone", &[GitRepository])], ..PROGRAM },
    Program { names: "aws", valued: "--region --profile --endpoint-url --output --query", dials: &[("configure|help", &[]), ("", &[AwsApi])], ..PROGRAM },
    Program { names: "docker", proxy: &[Unit("/etc/systemd/")], effect: MayServe, ..CONTAINER_CLIENT },
    Program { names: "crictl", proxy: &[Unit("/etc/systemd/")], ..CONTAINER_CLIENT },
    Program { names: "podman nerdctl", effect: MayServe, ..CONTAINER_CLIENT },
    Program { names: "ctr", dials: &[("image|images|i pull", &[Image])], ..CONTAINER_CLIENT },
    Program {
        names: "python python3",
        valued: "-m -d -b -p --directory --bind --protocol",
        order: &[Rule { word: "http.server", starts: &[ServedPort], ..RULE }],
        effect: MayServe,
        ..PROGRAM
    },
    Program { names: "systemctl service nginx caddy busybox socat cp mv install ln tar rsync", effect: MayServe, ..PROGRAM },
    Program { names: "source . ssh ansible-pull ansible-playbook", effect: Anything, ..PROGRAM },
];

/// Commands of the AWS CLI whose endpoint has another name.
pub const RENAMED_AWS_SERVICES: [(&str, &str); 5] = [
    ("s3api", "s3"),
    ("ecr", "api.ecr"),
    ("elb", "elasticloadbalancing"),
    ("elbv2", "elasticloadbalancing"),
    ("cloudwatch", "monitoring"),
];

pub const GLOBAL_AWS_SERVICES: [&str; 2] = ["iam", "route53"];
