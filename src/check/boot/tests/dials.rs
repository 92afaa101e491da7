//! Each case is user-data in a small Terraform module, and what it dials.

use itertools::Itertools;

use crate::check::boot::{MachineBoot, effects, needs};
use crate::check::events::{Boot, BootingMachine};
use crate::check::{Demand, Host, Need};
use crate::terraform;
use crate::tree::Tree;

const DECLARATIONS: &str = r#"
variable "unset" {}
resource "aws_lb" "api" {}
resource "aws_instance" "server" {}
"#;

fn follow(expression: &str, machine: BootingMachine<'_>) -> Boot {
    let main = format!("resource \"aws_instance\" \"node\" {{\n  user_data = {expression}\n}}\n{DECLARATIONS}");
    let files = [("main.tf", main.into_bytes()), ("boot.gz", crate::gzip::compress(b"#!/bin/sh\ncurl a.example"))];
    let configuration = crate::testing::evaluate(&Tree::from_iter(files), &terraform::Inputs::default()).unwrap();
    let node = configuration.resources.iter().find(|resource| resource.address.name() == "node").unwrap();
    Boot::of_value(node.get("user_data").unwrap(), machine)
}

fn boot_of(script: &str, machine: BootingMachine<'_>) -> Boot {
    follow(&format!("<<EOT\n#!/bin/bash\n{script}\nEOT"), machine)
}

fn dials_of(expression: &str) -> Vec<Need> {
    let machine =
        BootingMachine { region: Some("eu-west-1"), address: "10.0.0.9".parse().ok(), ..BootingMachine::default() };
    needs::of(&follow(expression, machine))
}

/// Mirrors are joined by `|`, an optional need is in brackets, and a doubtful one ends in `?`.
fn show(dials: &[Need]) -> String {
    let show = |dial: &Need| {
        let endpoints = dial.endpoints.iter().join("|") + if dial.doubt.is_some() { "?" } else { "" };
        if dial.demand == Demand::Optional { format!("[{endpoints}]") } else { endpoints }
    };
    dials.iter().map(show).join(" ")
}

fn check(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(script, expected)| {
        let header = if script.starts_with("#cloud-config") { "" } else { "#!/bin/bash\n" };
        let found = show(&dials_of(&format!("<<EOT\n{header}{script}\nEOT")));
        (found != *expected).then(|| format!("{script}: wanted `{expected}`, found `{found}`"))
    });
    assert_eq!(wrong.collect_vec(), [""; 0]);
}

#[test]
fn a_file_that_is_gzip_already_is_inflated() {
    assert_eq!(show(&dials_of(r#"filebase64("boot.gz")"#)), "a.example:80");
}

#[test]
fn downloads() {
    check(&[
        (
            "curl -fsSLo a.tgz -H 'Referer: https://no.example' https://a.example/x; wget -qO- b.example:81/y",
            "a.example:443 b.example:81",
        ),
        (
            "curl https://a.example || curl https://b.example; curl http://c.example || true",
            "a.example:443|b.example:443 [c.example:80]",
        ),
        ("curl https://a.example '|' K3S_URL=https://10.0.0.1:6443 sh", "a.example:443"),
        ("for m in a b; do curl -O https://$m.example/f && break; done", "a.example:443|b.example:443"),
        (
            "mount /a || curl https://a.example; mount /b || { curl https://b.example; exit 1; }",
            "[a.example:443] [b.example:443]",
        ),
        (
            "curl -sfL https://get.k3s.io | INSTALL_K3S_VERSION=v1 sh - || echo failed",
            "get.k3s.io:443 github.com:443 [registry-1.docker.io:443?]",
        ),
        (
            "aws s3 cp s3://b/k /k; aws --region us-east-2 ssm get-parameter; aws configure list",
            "s3.eu-west-1.amazonaws.com:443 ssm.us-east-2.amazonaws.com:443",
        ),
        (
            "docker pull nginx; ctr -n k8s.io i pull quay.io/a/b; docker run -e A=b -d r.example:5000/c",
            "registry-1.docker.io:443 quay.io:443 r.example:5000",
        ),
        (
            "git clone -b v1 git@a.example:x.git; k3s kubectl apply -f https://b.example/c.yaml",
            "a.example:22 b.example:443",
        ),
        (
            "apt-get install -y ./a.deb; echo 'deb [a=b] https://r.example/ /' >/etc/apt/sources.list; apt-get update",
            "r.example:443",
        ),
        (
            "#cloud-config\npackages: [jq]\nyum_repos:\n  k: {baseurl: 'https://r.example/el9'}",
            "archive.ubuntu.com:80|debian.org:443|s3.eu-west-1.amazonaws.com:443|mirrors.fedoraproject.org:443 r.example:443",
        ),
    ]);
}

#[test]
fn proxies() {
    check(&[
        (
            "export https_proxy=http://p.example:3128 no_proxy=.corp,10.0.0.0/8; curl https://a.example https://b.corp https://10.1.1.1",
            "p.example:3128 b.corp:443 10.1.1.1:443",
        ),
        ("https_proxy=http://p.example:3128; curl https://a.example", "a.example:443"),
        (
            "echo 'Acquire::http::Proxy \"http://p.example:8080\";' >/etc/apt/apt.conf.d/9p; apt update",
            "p.example:8080",
        ),
    ]);
}

#[test]
fn each_program_has_its_own_proxy_rules() {
    check(&[
        ("export HTTP_PROXY=p:1; curl http://a.example; helm repo add r http://b.example", "a.example:80 p:1"),
        ("export HTTPS_PROXY=p:1; wget https://a.example; curl https://b.example", "a.example:443 p:1"),
        ("export all_proxy=http://p; curl https://a.example; aws s3 ls", "p:1080 s3.eu-west-1.amazonaws.com:443"),
        (
            "export https_proxy=p:1 no_proxy=10.0.0.0/8; wget https://10.1.1.1; curl https://10.1.1.2",
            "p:1 10.1.1.2:443",
        ),
        ("curl -x p:1 --noproxy b.example https://a.example https://b.example", "p:1 b.example:443"),
        (
            "export https_proxy=p:1; curl -x '' https://a.example; wget --no-proxy https://b.example",
            "a.example:443 b.example:443",
        ),
        ("wget https://a.example; echo 'https_proxy = p:1' >/etc/wgetrc; wget https://b.example", "a.example:443 p:1"),
        ("git config --global https.proxy p:1; git clone https://a.example/r", "a.example:443"),
        (
            "git config --global http.proxy p:1; git clone https://a.example/r; git clone ssh://b.example/r",
            "p:1 b.example:22",
        ),
        ("export HTTP_PROXY=p:1; apt-get update", "archive.ubuntu.com:80|debian.org:443"),
        ("apt-get -o Acquire::http::Proxy=http://p:1 update", "p:1"),
        ("echo proxy=http://p:1 >/etc/dnf/dnf.conf; dnf install -y jq", "p:1"),
        (
            "export https_proxy=p:1; snap install a; snap set system proxy.https=q:2; snap install b",
            "api.snapcraft.io:443 q:2",
        ),
        ("export https_proxy=p:1; docker pull a.example/i; podman pull b.example/i", "a.example:443 p:1"),
        (
            r#"echo '{"proxies": {"https-proxy": "p:1", "no-proxy": "b.example"}}' >/etc/docker/daemon.json; docker pull i; docker pull b.example/i"#,
            "p:1 b.example:443",
        ),
        (
            "printf '[Service]\\nEnvironment=\"HTTPS_PROXY=p:1\"' >/etc/systemd/system/containerd.service.d/p.conf; docker pull a.example/i; crictl pull i",
            "a.example:443 p:1",
        ),
    ]);
}

#[test]
fn mirrors_and_other_settings_move_a_download() {
    check(&[
        ("curl --resolve a.example:443:10.1.1.1 https://a.example https://b.example", "10.1.1.1:443 b.example:443"),
        ("curl --connect-to ::b.example:81 https://a.example", "b.example:81"),
        (
            r#"echo '{"registry-mirrors": ["http://m:5000"]}' >/etc/docker/daemon.json; docker pull i; docker pull a.example/i"#,
            "m:5000|registry-1.docker.io:443 a.example:443",
        ),
        (
            "echo '[host.\"https://m\"]' >/etc/containerd/certs.d/registry.k8s.io/hosts.toml; kubeadm config images pull",
            "m:443|registry.k8s.io:443",
        ),
        (
            "echo 'mirrors: {\"*\": {endpoint: [\"https://m\"]}}' >/etc/rancher/k3s/registries.yaml; k3s crictl pull a.example/i",
            "m:443|a.example:443",
        ),
        ("docker run --pull=never a.example/i; docker load -i /i.tar; docker run b.example/i", "[b.example:443]"),
        (
            "docker pull 1.dkr.ecr.us-east-2.amazonaws.com/i",
            "1.dkr.ecr.us-east-2.amazonaws.com:443 prod-us-east-2-starport-layer-bucket.s3.us-east-2.amazonaws.com:443",
        ),
        ("aws --cli-read-timeout 5 ssm get-parameter; aws s3 presign s3://b/k", "ssm.eu-west-1.amazonaws.com:443"),
        (
            "aws configure set default.s3.use_dualstack_endpoint true; aws configure set region us-east-2; aws s3 ls; aws sts x",
            "s3.dualstack.us-east-2.amazonaws.com:443 sts.us-east-2.amazonaws.com:443",
        ),
        (
            "AWS_USE_DUALSTACK_ENDPOINT=true aws ecr x; AWS_ENDPOINT_URL_S3=http://m:9000 aws s3 ls",
            "ecr.eu-west-1.api.aws:443 m:9000",
        ),
        ("curl https://get.k3s.io | INSTALL_K3S_SKIP_DOWNLOAD=true sh -", "get.k3s.io:443 [registry-1.docker.io:443?]"),
        (
            "curl https://get.k3s.io | INSTALL_K3S_SKIP_DOWNLOAD=no INSTALL_K3S_CHANNEL_URL=https://m/c sh -",
            "get.k3s.io:443 m:443 github.com:443 [registry-1.docker.io:443?]",
        ),
        (
            "curl https://get.rke2.io | INSTALL_RKE2_VERSION=v1 INSTALL_RKE2_METHOD=rpm sh -",
            "get.rke2.io:443 rpm.rancher.io:443",
        ),
        ("python3 -m pip install a; pip install -i https://m/simple b; pip install --no-index c", "pypi.org:443 m:443"),
        ("sed -i 's|http://archive.ubuntu.com|http://m|' /etc/apt/sources.list; apt-get update", "m:80"),
        (
            "rm -f /etc/yum.repos.d/*; printf '[a]\\nbaseurl=https://a\\nenabled=0\\n[b]\\nbaseurl=https://b\\nproxy=p:1\\n' >/etc/yum.repos.d/x.repo; yum install -y q",
            "p:1",
        ),
        (
            "printf '[a]\\nbaseurl=https://a\\nenabled=0\\n' >/etc/yum.repos.d/x.repo; yum --disablerepo='*' --enablerepo=a install q",
            "a:443",
        ),
        ("echo 'deb https://r/ /' >>/etc/apt/sources.list; apt update", "archive.ubuntu.com:80|debian.org:443 r:443"),
        (
            "git config --global url.https://m/.insteadOf https://a/; git clone https://a/r; git clone https://b/r",
            "m:443 b:443",
        ),
        ("scp -P 2222 u@a.example:/join .; ssh -J b.example c.example true", "a.example:2222 b.example:22"),
    ]);
}

#[test]
fn a_known_image_has_one_mirror() {
    let machine = BootingMachine {
        image: crate::check::KnownImage::named(&["ubuntu".to_owned()], &[]),
        ..BootingMachine::default()
    };
    let script = "if [ -d /etc/apt ]; then apt-get update; else yum update; fi";
    assert_eq!(show(&needs::of(&boot_of(script, machine))), "archive.ubuntu.com:80");
}

#[test]
fn a_request_without_a_metadata_token_counts_where_its_answer_does() {
    for (script, expected) in [
        ("set -e; curl -f URL", Some(Demand::All)),
        ("k3s server --node-ip $(curl -s URL)", Some(Demand::All)),
        (
            "echo \"node-ip: $(curl URL)\" >/etc/rancher/rke2/config.yaml; systemctl start rke2-server",
            Some(Demand::All),
        ),
        (
            "set -e; T=$(curl http://169.254.169.254/latest/api/token); curl -f -H \"X-aws-ec2-metadata-token: $T\" URL",
            Some(Demand::All),
        ),
        ("set -e; curl URL >/etc/motd", Some(Demand::Optional)),
        ("set -e; T=$(get-token); curl -f -H \"x-aws-ec2-metadata-token: $T\" URL", None),
        ("set -e; curl -f URL || curl -f -H \"X-aws-ec2-metadata-token: $T\" URL", None),
    ] {
        let script = script.replace("URL", "http://169.254.169.254/latest/meta-data/local-ipv4");
        for address in [None, "10.0.0.9".parse().ok()] {
            let dials = needs::of(&boot_of(&script, BootingMachine { address, ..BootingMachine::default() }));
            let without = dials.iter().find(|need| need.endpoints.iter().any(|endpoint| endpoint.request.lacks_token));
            assert_eq!(without.map(|need| need.demand), expected, "{script}");
        }
    }
}

#[test]
fn what_a_boot_changes_about_the_network() {
    use crate::check::NetworkEffect::*;
    for (script, expected) in [
        (
            "sysctl -w net.ipv4.ip_forward=1; iptables -t nat -A POSTROUTING -j MASQUERADE",
            vec![Masquerades, Forwards(true)],
        ),
        ("iptables -t nat -A POSTROUTING -j MASQUERADE", vec![]),
        (
            "echo 'oifname eth0 masquerade;' >/n; nft -f /n; echo 1 >/proc/sys/net/ipv4/ip_forward",
            vec![Masquerades, Forwards(true)],
        ),
        ("echo MASQUERADE; iptables -P FORWARD ACCEPT", vec![]),
        ("aws ec2 modify-instance-attribute --instance-id i --no-source-dest-check", vec![DisablesSourceCheck]),
        ("aws ec2 modify-instance-attribute --instance-id i --groups g", vec![]),
        (
            r#"echo '{"Changes": [{"ResourceRecordSet": {"Name": "API.a.", "Type": "A"}}]}' >/b; aws route53 change-resource-record-sets --change-batch file:///b"#,
            vec![WritesRecord(Some("api.a".to_owned()))],
        ),
        ("aws route53 change-resource-record-sets --change-batch \"$(make-batch)\"", vec![WritesRecord(None)]),
        (
            "aws elbv2 register-targets --target-group-arn ${aws_lb.api.arn}",
            vec![RegistersTarget(Some("aws_lb.api".into()))],
        ),
    ] {
        assert_eq!(effects::of(&boot_of(script, BootingMachine::default())), expected, "{script}");
    }
}

#[test]
fn agents_that_no_distribution_sets_up() {
    check(&[
        (
            "echo 'clusters: [{cluster: {server: \"https://a:6443\"}}]' >/k; docker run --name kubelet k --bootstrap-kubeconfig=/k",
            "[registry-1.docker.io:443] a:6443",
        ),
        ("kubectl config set-cluster c --server https://a --kubeconfig /k; kubelet --kubeconfig /k", "a:443"),
        ("echo 'clusters: [{cluster: {server: \"https://a:6443\"}}]' >/k; kubectl --kubeconfig /k get nodes", ""),
        (
            "echo ECS_CLUSTER=c >>/etc/ecs/ecs.config",
            "ecs.eu-west-1.amazonaws.com:443 ecs-a.eu-west-1.amazonaws.com:443 [ecs-t.eu-west-1.amazonaws.com:443]",
        ),
    ]);
}

#[test]
fn databases_and_file_systems() {
    check(&[
        ("mysql -h db -e 'select 1'; mysqladmin -h db -P 3307 ping; mysql -e 'select 1'", "db:3306 db:3307"),
        ("PGHOST=a psql; psql postgres://u:p@b:5433/d; psql 'host=c port=1'; pg_isready -h /run", "a:5432 b:5433 c:1"),
        ("redis-cli -h r ping; mongosh mongodb://m/d; sqlcmd -S tcp:s", "r:6379 m:27017 s:1433"),
        ("mount -t nfs4 -o vers=4 n:/ /a; mount -t cifs //c/share /b; mount /dev/xvdb /c", "n:2049 c:445"),
        ("mount -t efs -o mounttargetip=10.0.0.7 fs-1:/ /a", "10.0.0.7:2049"),
        (
            "printf 'a:/ /a nfs nofail 0 0\\nb:/ /b nfs noauto\\nc:/ /c nfs\\n' >>/etc/fstab; mount -a",
            "[a:2049] c:2049",
        ),
        ("#cloud-config\nmounts: [['n:/', /a, nfs4]]", "n:2049"),
    ]);
}

#[test]
fn joins() {
    check(&[
        ("H=${aws_lb.api.dns_name}; K3S_URL=https://$H:6443 /opt/install.sh", "aws_lb.api.dns_name:6443"),
        (
            "k3s server --datastore-endpoint='mysql://u:p@tcp(db:3307)/k'; K3S_DATASTORE_ENDPOINT=postgres://u:p/@pg/k k3s server",
            "db:3307 pg:5432",
        ),
        ("export S=a; echo 'server: https://$S:6443' | envsubst >/etc/rancher/k3s/config.yaml", "a:6443"),
        (
            "cd /etc/rancher/k3s; echo 'server: https://a:1' >config.yaml; echo 'server: https://b:2' >config.yaml.bak",
            "a:1",
        ),
        (
            "cd /etc/rancher/k3s; echo 'server: https://a:1' >config.yaml; echo 'server: https://b:2' >config.yaml.d/z.yml",
            "b:2",
        ),
        ("echo 'system-default-registry: r:5000' >/etc/rancher/rke2/config.yaml", "r:5000"),
        ("until echo >/dev/tcp/b/9345; do :; done", "b:9345"),
        (
            "#cloud-config\nwrite_files: [{path: /var/lib/cloud/scripts/per-boot/j, permissions: '0700', content: \"#!/bin/sh\\nkubeadm join a:1\"}]",
            "a:1",
        ),
        ("K3S_URL=https://a:1 INSTALL_K3S_EXEC='agent --server https://b:2' sh /opt/i", "b:2"),
        ("if [ -d /x ]; then A=--cluster-init; else A='--server https://a:6443'; fi; k3s server $A", "a:6443"),
        (
            "f=/etc/rancher/k3s/config.yaml; echo 'token: t' >$f; [ -d /x ] && echo 'server: https://a:6443' >>$f",
            "a:6443",
        ),
        (
            "#cloud-config\nwrite_files:\n- path: /etc/rancher/rke2/config.yaml\n  encoding: gz+b64\n  content: ${base64gzip(\"server: https://${aws_instance.server.private_ip}:9345\")}",
            "aws_instance.server.private_ip:9345 aws_instance.server.private_ip:6443",
        ),
        (
            "echo '${aws_instance.server.private_ip} api' >>/etc/hosts; kubeadm join --token a.b api:6443",
            "aws_instance.server.private_ip:6443",
        ),
        (
            "cat >/j <<E\ndiscovery: {bootstrapToken: {apiServerEndpoint: '[2001:db8::1]:443'}}\nE\nkubeadm join --config=/j",
            "[2001:db8::1]:443",
        ),
        (
            "echo ${base64gzip(yamlencode({clusters = [{cluster = {server = \"https://${aws_lb.api.dns_name}:6443\"}}]}))} >/t; k0s install worker --token-file /t",
            "aws_lb.api.dns_name:6443",
        ),
    ]);
}

#[test]
fn what_is_not_dialled() {
    check(&[
        (
            "# curl https://a.example\necho curl https://b.example\nk3s server --tls-san c.example --cluster-cidr 10.42.0.0/16",
            "",
        ),
        ("until curl -k https://localhost:6443 https://10.0.0.9:6443 https://$(hostname -f):1; do sleep 1; done", ""),
        ("if [ server = agent ]; then k3s agent --server https://a:6443; fi; unused() { curl https://b.example; }", ""),
        ("[ $(hostname -I) = 10.0.0.9 ] || k3s server --server https://a:6443", ""),
        ("K3S_URL=https://a:6443\nsh /opt/k3s-install.sh", ""),
        ("kubectl config set-cluster c --server https://a:6443", ""),
    ]);
}

#[test]
fn what_cannot_be_known_says_why() {
    check(&[
        ("if [ $(hostname) = one ]; then k3s server; else k3s agent -s https://a:6443; fi", "a:6443?"),
        ("if [ '${var.unset}' = yes ]; then curl https://a.example; fi", "a.example:443?"),
    ]);
    for (script, reason) in [
        ("k3s agent --server https://${var.unset}:6443", "`var.unset` has no value"),
        ("${var.unset}", "`var.unset` has no value"),
        ("cat >/etc/rancher/rke2/config.yaml <<E\ntoken: t\n${var.unset}\nE", "`var.unset` has no value"),
        ("curl https://$(hostname | sed s/$/-server/):1", "what `hostname` gives at boot"),
        ("kubeadm join $(dig +short api | head -1):6443", "what `dig` gives at boot"),
        ("k0s install worker --token-file /t", "inside a join token"),
        ("if true; then", "`fi` is missing"),
        ("k3s agent -s https://${aws_instance.server.ipv6_addresses[0]}:6443", "without brackets"),
        ("eval $(aws ssm get-parameter --endpoint-url http://localhost --name join)", "fetched from ssm at boot"),
        ("${aws_instance.server.tags_all.join}", "known only after apply"),
    ] {
        let dials = dials_of(&format!("<<EOT\n#!/bin/sh\n{script}\nEOT"));
        let hosts = dials.iter().flat_map(|dial| &dial.endpoints).map(|endpoint| &endpoint.host).collect_vec();
        assert!(
            matches!(hosts[..], [Host::Unknown { reason: given, .. }] if given.contains(reason)),
            "{script}: {hosts:?}"
        );
    }
}

#[test]
fn code_that_is_not_shell_or_not_in_the_files_is_unread() {
    for (script, is_unread) in [
        ("run-parts /opt/boot", true),
        ("/opt/bin/enrol", true),
        (". /etc/os-release; ./aws/install", false),
        (". /opt/profile/join", true),
        ("curl h.example | python3 -", true),
        ("python3 -c 'get(\"http://h.example\")'", false),
        ("curl h.example | python3 -c 'print(1)'", false),
    ] {
        assert_eq!(
            MachineBoot::from(boot_of(script, BootingMachine::default())).unread.len(),
            usize::from(is_unread),
            "{script}"
        );
    }
    assert_eq!(
        MachineBoot::from(follow(r##""#include\nhttp://h""##, BootingMachine::default())).unread[0].name,
        "http://h"
    );
}

#[test]
fn user_data_that_cannot_be_followed_is_not_taken_to_dial_nothing() {
    for (expression, reason) in [
        ("var.unset", "`var.unset` has no value"),
        (r##""#cloud-config\nruncmd: [a]\n${var.unset}\nb: c""##, "`var.unset` has no value"),
        (r##""#!/usr/bin/python3\nimport os""##, "only a shell script"),
    ] {
        let host = &dials_of(expression)[0].endpoints[0].host;
        assert!(
            matches!(host, Host::Unknown { reason: given, .. } if given.contains(reason)),
            "{expression}: {host:?}"
        );
    }
}

#[test]
fn an_address_points_at_the_line_that_gives_it() {
    let dials = dials_of("base64encode(<<EOT\n#!/bin/sh\nHOST=api.example\nkubeadm join $HOST:6443\nEOT\n)");
    let written = dials[0].endpoints[0].written.as_ref().unwrap();
    assert_eq!((written.to_string().as_str(), written.text()), ("main.tf:4", "api.example"));
}

#[test]
fn a_cloud_configs_mirror_replaces_the_images() {
    let dials = |apt: &str| show(&dials_of(&format!("<<EOT\n#cloud-config\npackages: [jq]\napt: {apt}\nEOT")));
    assert_eq!(dials("{primary: [{uri: 'http://m/u'}], security: [{uri: 'http://s/u'}]}"), "m:80 s:80");
    assert!(dials("{sources_list: 'deb $MIRROR $RELEASE main'}").starts_with("archive.ubuntu.com:80"));
}
