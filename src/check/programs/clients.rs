//! Download tools, remote shells and small servers.

use super::Effect::{Anything, MayServe};
use super::Source::{self, Command, File, Flag, Like, OptionKey, Variable};
use super::Subject::{DialledPort, FetchedFile, ServedPort};
use super::Target::*;
use super::order::RULE;
use super::settings::{LIBCURL, PYTHON};
use super::{PROGRAM, Program, Proxy, Rule};
use crate::userdata::Step;

const CURLRC: &str = "/root/.curlrc";
const CURL_OWN: &[Source] =
    &[Source::Option("-x --proxy --socks4 --socks4a --socks5 --socks5-hostname"), File(CURLRC, "proxy --proxy -x")];
const CURL: Proxy = Proxy {
    http: &[Like(CURL_OWN), Like(LIBCURL.http)],
    https: &[Like(CURL_OWN), Like(LIBCURL.https)],
    exempt: &[Source::Option("--noproxy"), File(CURLRC, "noproxy --noproxy"), Like(LIBCURL.exempt)],
    ..LIBCURL
};

/// wget reads its variables in lower case only.
const WGET: Proxy = Proxy {
    http: &[Flag("--no-proxy"), OptionKey(WGET_SETS, "http_proxy"), File(WGETRC, "http_proxy"), Variable("http_proxy")],
    https: &[
        Flag("--no-proxy"),
        OptionKey(WGET_SETS, "https_proxy"),
        File(WGETRC, "https_proxy"),
        Variable("https_proxy"),
    ],
    exempt: &[OptionKey(WGET_SETS, "no_proxy"), File(WGETRC, "no_proxy"), Variable("no_proxy")],
    ..PYTHON
};
const WGET_SETS: &str = "-e --execute";
const WGETRC: &str = "/root/.wgetrc /etc/wgetrc";

/// `http.proxy` serves HTTPS too. git has no `https.proxy`, though many guides set it.
const GIT_OWN: &[Source] = &[
    OptionKey("-c --config", "http.proxy"),
    Command("config", "http.https://{host}.proxy http.https://{host}/.proxy http.proxy"),
    File("/root/.gitconfig /etc/gitconfig", "proxy"),
];
const GIT: Proxy =
    Proxy { http: &[Like(GIT_OWN), Like(LIBCURL.http)], https: &[Like(GIT_OWN), Like(LIBCURL.https)], ..LIBCURL };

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

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program {
        names: "curl",
        valued: "-o -H -X -d -u -w -m -x -A -b -c -e -E -F -K -T -C -r -U -y -Y -z -D --output --header --request --data \
            --data-raw --data-binary --data-urlencode --json --form --user --user-agent --write-out --max-time --connect-timeout \
            --retry --retry-delay --retry-max-time --proxy --noproxy --proxy-user --cacert --capath --cert --key --config \
            --upload-file --resolve --connect-to --unix-socket --url --proto --proto-redir --output-dir --cookie --referer --range \
            --limit-rate --max-redirs --interface --dump-header --aws-sigv4 --speed-limit --speed-time --continue-at --stderr \
            --socks4 --socks4a --socks5 --socks5-hostname --oauth2-bearer --tls-max --ciphers --cookie-jar --netrc-file \
            --max-filesize --keepalive-time --trace --trace-ascii --time-cond --pinnedpubkey --proxy-cacert --proxy-header",
        proxy: &CURL,
        ..DOWNLOADER
    },
    Program {
        names: "wget",
        valued: "-O -o -P -t -T -w -e -U -a -i -l -A -R --output-document --output-file --directory-prefix --tries --timeout \
            --wait --waitretry --header --method --user --password --user-agent --post-data --post-file --body-data \
            --ca-certificate --progress --execute --connect-timeout --read-timeout --dns-timeout --http-user --http-password \
            --proxy-user --proxy-password --retry-on-http-error --limit-rate --max-redirect --secure-protocol",
        proxy: &WGET,
        ..DOWNLOADER
    },
    Program { names: Step::INCLUDE, order: &[], proxy: &PYTHON, ..DOWNLOADER },
    Program {
        names: "nc ncat netcat",
        valued: "-w -i -p -s -q --wait",
        dials: &[("", &[Socket])],
        order: &[Rule { needs: &[DialledPort], ..RULE }],
        ..PROGRAM
    },
    Program {
        names: "git",
        valued: "-b -c -C -o -j --branch --depth --origin --config --jobs --reference --filter",
        dials: &[("clone|ls-remote|fetch|pull", &[GitRepository]), ("submodule add", &[GitRepository])],
        proxy: &GIT,
        ..PROGRAM
    },
    Program { names: "ssh", valued: "-i -o -p -l -F -J -L -R -D -W -E -b -c", dials: &[("", &[SshHost])], effect: Anything, ..PROGRAM },
    Program { names: "scp", valued: "-i -o -P -l -F -J -c -S", dials: &[("", &[SshPaths])], effect: MayServe, ..PROGRAM },
    Program {
        names: "python python3",
        valued: "-m -d -b -p --directory --bind --protocol",
        bundles: "pip",
        order: &[Rule { word: "http.server", starts: &[ServedPort], ..RULE }],
        effect: MayServe,
        ..PROGRAM
    },
    Program { names: "systemctl service nginx caddy busybox socat cp mv install ln tar rsync", effect: MayServe, ..PROGRAM },
    Program { names: "source . ansible-pull ansible-playbook", effect: Anything, ..PROGRAM },
];

/// Words that show that a machine may pass connections on, whatever else it serves.
pub const RELAYS: [&str; 9] =
    ["haproxy", "nginx", "envoy", "socat", "caddy", "ipvsadm", "DNAT", "REDIRECT", "forward-port"];

/// Programs that load packet rules, and the files that they load by themselves.
pub const FIREWALLS: [&str; 6] =
    ["iptables", "iptables-legacy", "iptables-nft", "iptables-restore", "nft", "firewall-cmd"];
pub const FIREWALL_FILES: &str =
    "/etc/sysconfig/iptables /etc/sysconfig/nftables.conf /etc/iptables/* /etc/nftables* /etc/ufw/before.rules";
/// The words of a rule that forwards packets under the machine's own address.
pub const MASQUERADES: [&str; 5] = ["MASQUERADE", "SNAT", "masquerade", "snat", "--add-masquerade"];
