//! Each case is the user-data of a server and of a second machine in one subnet, and the findings that they give.

use itertools::Itertools;

use crate::check::{self, Context, Finding, judge};
use crate::tree::Tree;

/// The group admits every port but etcd's.
const NETWORK: &str = r#"
provider "aws" { region = "eu-west-1" }
variable "unset" {}
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_internet_gateway" "main" { vpc_id = aws_vpc.main.id }
resource "aws_route" "out" {
  route_table_id         = aws_vpc.main.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}
resource "aws_subnet" "nodes" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.1.0/24"
  map_public_ip_on_launch = true
}
resource "aws_security_group" "nodes" {
  vpc_id = aws_vpc.main.id
  dynamic "ingress" {
    for_each = [[1, 2378], [2381, 65535]]
    content {
      from_port = ingress.value[0]
      to_port   = ingress.value[1]
      protocol  = "tcp"
      self      = true
    }
  }
  egress {
    from_port   = 0
    to_port     = 0
    protocol    = "-1"
    cidr_blocks = ["0.0.0.0/0"]
  }
}
resource "aws_eip" "api" {}
"#;

const K3S: &str = "curl -sfL https://get.k3s.io | K3S_TOKEN=t sh -s -";

/// The server is at 10.0.1.10. `edit` replaces a part of the whole module.
fn findings(server: &str, node: &str, edit: (&str, &str)) -> Vec<Finding> {
    // A machine with nothing to do, beside a server that nobody joins, would be a finding of its own.
    let node = if node.is_empty() { "systemctl start httpd" } else { node };
    let instance = |name: &str, host: u8, script: &str| {
        let header = if script.starts_with("#cloud-config") { "" } else { "#!/bin/bash\nset -e\n" };
        format!(
            "resource \"aws_instance\" \"{name}\" {{\nsubnet_id = aws_subnet.nodes.id\nprivate_ip = \"10.0.1.{host}\"\n\
             iam_instance_profile = \"lab\"\nvpc_security_group_ids = [aws_security_group.nodes.id]\nuser_data = <<EOT\n{header}{}\nEOT\n}}\n",
            script.replace("INSTALL ", &format!("{K3S} "))
        )
    };
    let main = [NETWORK.to_owned(), instance("server", 10, server), instance("node", 11, node)].concat();
    judge(&trace(&main.replace(edit.0, edit.1)).flows, &[]).findings
}

fn trace(main: &str) -> check::Traced {
    let tree = Tree::from_iter([("main.tf", main.as_bytes().to_vec())]);
    check::run(&tree, Context { facts: &Default::default(), flow_rules: &[], variables: &Default::default() }).unwrap()
}

fn expect(edit: (&str, &str), cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(server, node, expected)| {
        let findings = findings(server, node, edit);
        let found = findings.iter().map(|it| format!("{} {}", it.severity, it.cause)).unique().join("; ");
        let reasons = findings.iter().flat_map(|finding| &finding.reasons).join("; ");
        (found != *expected).then(|| format!("{server} / {node}: wanted `{expected}`, found `{found}`: {reasons}"))
    });
    assert_eq!(wrong.collect_vec(), [""; 0]);
}

const AS_IT_IS: (&str, &str) = ("", "");
const RKE2_SERVER: &str = "systemctl enable --now rke2-server";

fn rke2(role: &str, url: &str) -> String {
    format!("echo 'server: {url}' >/etc/rancher/rke2/config.yaml; systemctl start rke2-{role}")
}

#[test]
fn a_join_ends_where_its_service_listens() {
    const FAULT: &str = "error no-listener";
    const AGENT: &str = "k3s agent -s https://10.0.1.10:6443";
    expect(
        AS_IT_IS,
        &[
            ("INSTALL server", AGENT, ""),
            ("INSTALL server", "k3s agent -s https://10.0.1.10", FAULT),
            ("INSTALL server", "k3s agent -s https://10.0.1.10:9345", FAULT),
            ("INSTALL --https-listen-port 443", "k3s agent -s https://10.0.1.10", ""),
            ("INSTALL --https-listen-port 443", AGENT, FAULT),
            ("INSTALL --bind-address 127.0.0.1", AGENT, FAULT),
            ("INSTALL --bind-address 0.0.0.0", AGENT, ""),
            ("INSTALL server $(cat /etc/flags)", "k3s agent -s https://10.0.1.10:7443", ""),
            ("k3s agent -s https://10.0.1.11:6443", AGENT, FAULT),
            (RKE2_SERVER, &rke2("agent", "https://10.0.1.10:9345"), ""),
            (RKE2_SERVER, &rke2("agent", "https://10.0.1.10:6443"), FAULT),
            (RKE2_SERVER, AGENT, FAULT),
            ("kubeadm init --apiserver-bind-port 8443", "kubeadm join 10.0.1.10:6443", FAULT),
            ("kubeadm init --apiserver-bind-port 8443", "kubeadm join 10.0.1.10:8443", ""),
        ],
    );
}

#[test]
fn what_else_may_listen_is_no_fault() {
    const AGENT: &str = "k3s agent -s https://10.0.1.10:8443";
    expect(
        AS_IT_IS,
        &[
            ("INSTALL server; echo 'bind :8443' >/etc/haproxy/haproxy.cfg", AGENT, ""),
            ("INSTALL server; /opt/more.sh", AGENT, "unknown unknown"),
            ("k3s-prepare", AGENT, "unknown unknown"),
            ("k3s-prepare", "k3s agent -s https://10.0.1.10:6443", "unknown unknown"),
            ("apt-get install -y jq", "k3s agent -s https://10.0.1.10:6443", "unknown unknown"),
            ("echo 'bind :6443' >/etc/haproxy/haproxy.cfg", "k3s agent -s https://10.0.1.10:6443", ""),
            ("[ -d /x ] && R=server || R=agent; k3s $R", "k3s agent -s https://10.0.1.10:6443", ""),
        ],
    );
}

#[test]
fn an_address_that_the_program_refuses() {
    const FAULT: &str = "error bad-boot-config";
    expect(
        AS_IT_IS,
        &[
            ("INSTALL server", "INSTALL agent -s http://10.0.1.10:6443", FAULT),
            ("INSTALL server", "k3s agent -s ${aws_instance.server.private_ip}:6443", FAULT),
            ("INSTALL server", "K3S_URL=https://10.0.1.10:6443 INSTALL ", FAULT),
            ("INSTALL server", "K3S_URL=https://10.0.1.10:6443\nINSTALL ", FAULT),
            ("INSTALL server", "export K3S_URL=https://10.0.1.10:6443\nINSTALL ", ""),
            ("K3S_URL=https://10.0.1.10:6443\nINSTALL ", "", ""),
            ("INSTALL server", "INSTALL agent", FAULT),
            ("INSTALL server", "k3s agent", "unknown unknown"),
            ("curl https://get.k3s.io | INSTALL_K3S_SKIP_START=true sh -", "", "unknown unknown"),
            ("curl https://get.k3s.io | INSTALL_K3S_SKIP_START=true sh -; systemctl start k3s", "", ""),
            ("curl https://get.rke2.io | sh -; systemctl enable rke2-server", "", "unknown unknown"),
            ("curl https://get.rke2.io | sh -; systemctl enable --now rke2-server", "", ""),
            ("yum install -y ecs-init; echo ECS_CLUSTER=a >/etc/ecs/ecs.config; start ecs", "", ""),
            ("kubeadm init", "HTTPS_PROXY=10.0.1.99:3128 kubeadm join 10.0.1.10:6443", "error no-listener"),
            ("kubeadm init", "HTTPS_PROXY=10.0.1.99:3128 NO_PROXY=10.0.0.0/8 kubeadm join 10.0.1.10:6443", ""),
            ("kubeadm init", "kubeadm join https://10.0.1.10:6443", FAULT),
            ("kubeadm init", "kubeadm join 10.0.1.10", FAULT),
            ("kubeadm init --control-plane-endpoint 10.0.1.10", "kubeadm join 10.0.1.10:6443", ""),
        ],
    );
}

#[test]
fn a_setting_that_the_program_does_not_take() {
    const FAULT: &str = "error bad-boot-config";
    const DOUBT: &str = "unknown unknown";
    let agent = |more: &str| format!("INSTALL agent -s https://10.0.1.10:6443 {more}");
    let join = |more: &str| format!("kubeadm join 10.0.1.10:6443 {more}");
    let label = "echo KUBELET_EXTRA_ARGS=--node-labels=node-role.kubernetes.io/a=b >/etc/default/kubelet";
    expect(
        AS_IT_IS,
        &[
            ("INSTALL server", &agent("--node-labels a=b"), DOUBT),
            ("INSTALL server", &agent("--node-taint a=b:NoExecute --node-taint c=d"), FAULT),
            ("INSTALL server", &agent("--node-taint a=b:NoExecute"), ""),
            ("export INSTALL_K3S_VERSION=1.33.1; INSTALL server", "", FAULT),
            ("export INSTALL_K3S_VERSION=v1.33.1+k3s1; INSTALL server", "", ""),
            ("curl https://get.k3s.io | sh -", &agent(""), "warning bad-boot-config"),
            ("INSTALL server", &agent("-t abcdef.0123456789abcdef"), ""),
            ("kubeadm init --pod-cidr 10.244.0.0/16", "", DOUBT),
            ("kubeadm init", &join("--pod-network-cidr 10.244.0.0/16"), FAULT),
            ("kubeadm init", &join("--discovery-token-ca-cert-hash abab"), FAULT),
            ("kubeadm init", &join("--dry-run"), DOUBT),
            ("kubeadm init", &format!("{label}; {}", join("")), FAULT),
            ("docker swarm init", "docker swarm join 10.0.1.10:2377", FAULT),
            ("consul agent -server -bootstrap-expect 3", "", DOUBT),
            ("consul agent -server -encrypt my-secret", "", FAULT),
            ("consul agent -server -datacenter EU", "consul agent -datacenter eu -join 10.0.1.10", ""),
            ("microk8s.add-node", "/snap/bin/microk8s.join 10.0.1.10:25000/t --worker", ""),
        ],
    );
}

#[test]
fn an_address_that_is_on_no_interface() {
    const FAULT: &str = "error bad-boot-config";
    const PUBLIC: &str = "$(curl http://169.254.169.254/latest/meta-data/public-ipv4)";
    let init = |address: &str| format!("kubeadm init --apiserver-advertise-address {address}");
    expect(
        AS_IT_IS,
        &[
            (&init("10.0.1.10"), "", ""),
            (&init("0.0.0.0"), "", ""),
            (&init("10.0.1.11"), "", FAULT),
            (&init("127.0.0.1"), "", FAULT),
            (&format!("ip addr add 10.9.9.9/32 dev lo; {}", init("127.0.0.1")), "", ""),
            (&init("${aws_eip.api.public_ip}"), "", FAULT),
            (&init(PUBLIC), "", FAULT),
            (&format!("ip addr add 52.1.2.3/32 dev lo; {}", init("52.1.2.3")), "", ""),
            ("k3s server --node-ip 52.1.2.3", "", FAULT),
            (&format!("k3s server --node-external-ip {PUBLIC} --advertise-address {PUBLIC}"), "", ""),
        ],
    );
}

#[test]
fn servers_reach_one_anothers_etcd() {
    const FAULT: &str = "error security-group";
    const STORE: &str = "--datastore-endpoint postgres://localhost/k3s";
    expect(
        AS_IT_IS,
        &[
            ("k3s server --cluster-init", "k3s server -s https://10.0.1.10:6443", FAULT),
            (&format!("k3s server {STORE}"), &format!("k3s server -s https://10.0.1.10:6443 {STORE}"), ""),
            (RKE2_SERVER, &rke2("server", "https://10.0.1.10:9345"), FAULT),
            ("kubeadm init --control-plane-endpoint 10.0.1.10", "kubeadm join 10.0.1.10:6443 --control-plane", FAULT),
            ("k3s server --cluster-init", "k3s server --cluster-init", "unknown unknown"),
        ],
    );
    expect(("2378", "2380"), &[("k3s server --cluster-init", "k3s server -s https://10.0.1.10:6443", "")]);
}

#[test]
fn a_second_server_needs_a_first_one_that_can_share_its_data() {
    const SECOND: &str = "INSTALL server --server https://10.0.1.10:6443";
    expect(
        ("2378", "2380"),
        &[
            ("INSTALL server", SECOND, "error bad-boot-config"),
            ("INSTALL server; /opt/more.sh", SECOND, "unknown unknown"),
            ("INSTALL server --cluster-init", SECOND, ""),
            ("export K3S_CLUSTER_INIT=true; INSTALL server", SECOND, ""),
            ("echo 'cluster-init: true' >/etc/rancher/k3s/config.yaml; INSTALL server", SECOND, ""),
            ("INSTALL server $(cat /etc/flags)", SECOND, ""),
            ("INSTALL server", "INSTALL agent --server https://10.0.1.10:6443", ""),
        ],
    );
}

#[test]
fn a_balancer_passes_tls_through_and_checks_a_port_that_answers() {
    const AGENT: &str = "k3s agent -s https://${aws_elb.api.dns_name}:6443";
    for (protocol, checked, server, expected) in [
        ("tcp", 6443, "k3s server", ""),
        ("ssl", 6443, "k3s server", "unknown unknown"),
        ("tcp", 9345, "k3s server", "unknown unknown"),
        ("tcp", 9345, "k3s server; busybox httpd -p 9345", ""),
        ("tcp", 10250, "k3s server", ""),
    ] {
        let balancer = format!(
            "resource \"aws_elb\" \"api\" {{\ninternal = true\nsubnets = [aws_subnet.nodes.id]\n\
             security_groups = [aws_security_group.nodes.id]\ninstances = [aws_instance.server.id]\n\
             health_check {{ target = \"TCP:{checked}\" }}\n\
             listener {{\nlb_port = 6443\ninstance_port = 6443\nlb_protocol = \"{protocol}\"\n}}\n}}"
        );
        expect((r#"resource "aws_eip" "api" {}"#, &balancer), &[(server, AGENT, expected)]);
    }
}

#[test]
fn a_join_that_the_script_never_gets_to() {
    const AGENT: &str = "k3s agent -s https://10.0.1.10:6443";
    const DOUBT: &str = "unknown unknown";
    let unit = |command: &str| {
        format!("printf '[Service]\\nExecStart={command}\\n' >/etc/systemd/system/u.service; systemctl start u")
    };
    let piped = "curl -sfL https://get.k3s.io | sh -s - agent -t t -s https://10.0.1.10:6443";
    expect(
        AS_IT_IS,
        &[
            ("k3s server", &format!("join() {{\n{AGENT}\n}}"), DOUBT),
            ("k3s server", &format!("until curl -k https://10.0.1.10:6443; do :; done\nexit\n{AGENT}"), DOUBT),
            ("k3s server", "cat <<EOF >/etc/motd\nHello\n/opt/join", DOUBT),
            ("kubeadm init", "apt-get install -y kubelet=1.33.1-1.1", DOUBT),
            ("kubeadm init", "apt-get install -y kubectl", ""),
            ("k3s server", &format!("exec tail -f /dev/null\n{AGENT}"), DOUBT),
            ("k3s server", &format!("ROLE=worker\nif [ $ROLE = agent ]; then\n{AGENT}\nfi"), DOUBT),
            ("k3s server", &format!("ROLE=agent\nif [ $ROLE = agent ]; then\n{AGENT}\nelse\nk3s server\nfi"), ""),
            ("k3s server", &format!("reboot\n{AGENT}"), DOUBT),
            ("k3s server", &format!("{AGENT}\nreboot"), ""),
            ("k3s server", &format!("[ -f /run/reboot-required ] && reboot\n{AGENT}"), ""),
            ("k3s server", &unit(piped), "error bad-boot-config"),
            ("k3s server", &unit(&format!("sh -c \"{piped}\"")), ""),
        ],
    );
}

#[test]
fn a_range_of_the_cluster_covers_the_machines_own_network() {
    const FAULT: &str = "error address-overlap";
    expect(
        AS_IT_IS,
        &[
            ("kubeadm init --pod-network-cidr 10.0.0.0/16", "", FAULT),
            ("kubeadm init --pod-network-cidr 10.0.128.0/17", "", ""),
            (
                "kubeadm init --pod-network-cidr 10.0.0.0/16; kubectl apply -f https://a.example/aws-k8s-cni.yaml",
                "",
                "",
            ),
            ("k3s server --service-cidr 10.0.0.0/24", "", FAULT),
        ],
    );
    expect(("10.0.", "10.42."), &[("INSTALL ", "", FAULT), ("INSTALL --cluster-cidr 172.20.0.0/16", "", "")]);
    expect(
        ("10.0.", "192.168."),
        &[("kubeadm init", "", ""), ("kubeadm init; kubectl apply -f https://a.example/calico.yaml", "", FAULT)],
    );
    expect(
        AS_IT_IS,
        &[
            ("kubeadm init; helm install cilium cilium/cilium", "", FAULT),
            ("kubeadm init; helm install cilium cilium/cilium --set ipam.mode=kubernetes", "", ""),
        ],
    );
    expect(("10.0.", "10.96."), &[("kubeadm init", "", FAULT)]);
    expect(("10.0.", "10.100."), &[("kubeadm init", "", "warning address-overlap")]);
}

#[test]
fn user_data_that_waits_for_cloud_init_never_ends() {
    const FAULT: &str = "error deadlock";
    const UNIT: &str =
        r"printf '[Unit]\nAfter=cloud-final.service\n[Service]\nExecStart=/bin/true\n' >/etc/systemd/system/u.service";
    let drop_in = UNIT.replace("u.service", "k3s.service.d/late.conf");
    expect(
        AS_IT_IS,
        &[
            ("cloud-init status --wait; k3s server", "", FAULT),
            ("until [ -f /var/lib/cloud/instance/boot-finished ]; do sleep 1; done; k3s server", "", FAULT),
            ("until cloud-init status | grep -q done; do sleep 1; done; k3s server", "", FAULT),
            ("timeout 60 cloud-init status --wait || true; k3s server", "", "warning deadlock"),
            ("(cloud-init status --wait; k3s server) &", "", ""),
            ("until systemctl is-active cloud-final; do :; done; k3s server", "", FAULT),
            ("until grep -q finished /var/log/cloud-init.log; do :; done; k3s server", "", FAULT),
            ("while cloud-init status | grep -q running; do :; done; k3s server", "", FAULT),
            (&format!("{UNIT}; systemctl enable --now u; k3s server"), "", FAULT),
            (&format!("{UNIT}; systemctl start --no-block u; k3s server"), "", ""),
            (&format!("{drop_in}; INSTALL server"), "", FAULT),
        ],
    );
}

#[test]
fn a_server_that_finds_no_cluster_founds_one() {
    let server = "UP=yes; if ! nc -z 10.0.1.11 6443; then UP=; fi\n\
        if [ -n \"$UP\" ]; then until curl -k https://10.0.1.11:6443; do sleep 1; done; fi; INSTALL --cluster-init";
    expect(
        ("2378", "2380"),
        &[(
            server,
            "until curl -k https://10.0.1.10:6443; do sleep 1; done; INSTALL server -s https://10.0.1.10:6443",
            "",
        )],
    );
}

#[test]
fn twins_past_the_first_ten_share_a_verdict() {
    let check = |script: &str, more: &str| {
        let many = format!(
            "resource \"aws_instance\" \"many\" {{\ncount = 30\nsubnet_id = aws_subnet.nodes.id\n\
             tags = {{ Name = \"n${{count.index}}\" }}\nuser_data = \"#!/bin/sh\\n{script}\"\n}}\n"
        );
        let traced = trace(&[NETWORK, &many, more].concat());
        let faults = traced.machines.iter().filter(|machine| machine.verdict == check::MachineVerdict::Fault);
        (traced.flows.iter().map(|flow| &flow.source.id).unique().count(), faults.count())
    };
    assert_eq!(check("curl 10.9.9.9", ""), (10, 30));
    assert_eq!(check("curl 10.9.9.9/${count.index}", ""), (30, 30));
    assert_eq!(
        check("curl 10.9.9.9", "resource \"aws_eip\" \"last\" { instance = aws_instance.many[29].id }"),
        (11, 30)
    );
}

#[test]
fn a_request_for_metadata_must_not_go_to_a_proxy() {
    const ASK: &str = "curl -f http://169.254.169.254/latest/meta-data/instance-id";
    expect(
        AS_IT_IS,
        &[
            (&format!("export http_proxy=10.0.1.11:3128; {ASK}; k3s server"), "", "error metadata"),
            (&format!("export http_proxy=10.0.1.11:3128; {ASK} || true; k3s server"), "", "warning metadata"),
            (&format!("export http_proxy=10.0.1.11:3128 no_proxy=169.254.169.254; {ASK}; k3s server"), "", ""),
        ],
    );
}

#[test]
fn settings_that_the_software_refuses() {
    const FAULT: &str = "error bad-boot-config";
    const INIT: &str = "kubeadm init --token abcdef.0123456789abcdef";
    const JOIN: &str = "kubeadm join 10.0.1.10:6443 --token abcdef.0123456789abcdef";
    const AGENT: &str = "INSTALL agent -s https://10.0.1.10:6443";
    const VAULT: &str =
        "apt-get install -y vault; echo 'storage \"raft\" {}' >/etc/vault.d/a.hcl; systemctl start vault";
    let tokenless = "curl -sfL https://get.k3s.io | sh -s - agent -s https://10.0.1.10:6443";
    expect(
        ("2378", "2380"),
        &[
            (INIT, JOIN, FAULT),
            (INIT, &format!("{JOIN} --discovery-token-ca-cert-hash sha256:a"), ""),
            (INIT, &format!("{JOIN} $(cat /etc/flags)"), ""),
            ("kubeadm init --token secret", "", FAULT),
            ("kubeadm init --token $(cat /etc/token)", "", ""),
            ("kubeadm init", "kubeadm join 10.0.1.10:6443 --control-plane", FAULT),
            (
                "echo 'kind: InitConfiguration' >/a; kubeadm init --config /a --pod-network-cidr 172.20.0.0/16",
                "",
                FAULT,
            ),
            ("echo 'kind: InitConfiguration' >/a; kubeadm init --config /a --upload-certs --skip-phases a", "", ""),
            ("INSTALL server", tokenless, FAULT),
            ("INSTALL server", &format!("echo 'token: t' >/etc/rancher/k3s/config.yaml; {tokenless}"), ""),
            ("INSTALL server", &format!("tar xf /a.tar -C /etc/rancher; {tokenless}"), ""),
            ("INSTALL server", &format!("{AGENT} --token other"), FAULT),
            ("INSTALL server", &format!("{AGENT} --token K10abc::server:t"), ""),
            ("INSTALL server", &format!("{AGENT} --disable traefik"), FAULT),
            ("INSTALL server", &format!("{AGENT} --node-label node-role.kubernetes.io/worker=true"), FAULT),
            ("INSTALL server", &format!("{AGENT} --node-label node.kubernetes.io/pool=a"), ""),
            ("INSTALL --cluster-init --flannel-backend host-gw", "INSTALL server -s https://10.0.1.10:6443", FAULT),
            ("INSTALL --cluster-init --flannel-backend vxlan", "INSTALL server -s https://10.0.1.10:6443", ""),
            ("microk8s add-node --token short", "", FAULT),
            ("consul agent -server -bootstrap -bootstrap-expect 1", "", FAULT),
            ("consul agent -server -datacenter a", "consul agent -datacenter b -retry-join 10.0.1.10", FAULT),
            (VAULT, "", FAULT),
            (&VAULT.replace("{}", "{}\ncluster_addr = \"https://10.0.1.10:8201\""), "", ""),
        ],
    );
}

#[test]
fn an_option_wins_over_a_variable_and_that_over_a_file() {
    const FILE: &str = "echo 'server: https://10.0.1.10:1' >/etc/rancher/k3s/config.yaml";
    expect(
        AS_IT_IS,
        &[
            ("k3s server", &format!("{FILE}; k3s agent"), "error no-listener"),
            ("k3s server", &format!("{FILE}; K3S_URL=https://10.0.1.10:6443 k3s agent"), ""),
            ("k3s server", "K3S_URL=https://10.0.1.10:1 k3s agent -s https://10.0.1.10:6443", ""),
            ("k3s server", "K3S_URL=https://10.0.1.10:6443 k3s agent -s https://10.0.1.10:1", "error no-listener"),
        ],
    );
}

#[test]
fn every_leg_of_a_join_is_traced() {
    let nomad = |config: &str| format!("echo '{config}' >/etc/nomad.d/a.hcl; nomad agent -config /etc/nomad.d");
    let nomad_server = nomad("server { enabled = true }");
    let nomad_peer = nomad("server {\nenabled = true\nserver_join { retry_join = [\"10.0.1.10\"] }\n}");
    let nomad_client = nomad("client {\nenabled = true\nservers = [\"10.0.1.10\"]\n}");
    let consul_json =
        r#"echo '{"server": false, "retry_join": ["10.0.1.10"]}' >/c.json; consul agent -config-file /c.json"#;
    for (server, node, closed, severity) in [
        (RKE2_SERVER, rke2("agent", "https://10.0.1.10:9345").as_str(), 6443, "error"),
        ("microk8s add-node", "microk8s join 10.0.1.10:25000/a --worker", 16443, "error"),
        ("microk8s add-node", "microk8s join 10.0.1.10:25000/a", 19001, "error"),
        ("docker swarm init", "docker swarm join --token t 10.0.1.10:2377", 7946, "warning"),
        ("consul agent -server", consul_json, 8300, "error"),
        (&nomad_server, &nomad_peer, 4647, "error"),
        (&nomad_server, &nomad_peer, 4648, "error"),
        (&nomad_server, &nomad_client, 4647, "error"),
    ] {
        expect(AS_IT_IS, &[(server, node, "")]);
        let around = format!("[[1, {}], [{}, 65535]]", closed - 1, closed + 1);
        expect(("[[1, 2378], [2381, 65535]]", &around), &[(server, node, &format!("{severity} security-group"))]);
    }
}

#[test]
fn settings_that_are_in_the_image_are_a_doubt() {
    expect(
        AS_IT_IS,
        &[
            ("consul agent -server", "systemctl start consul", "unknown unknown"),
            ("consul agent -server", "consul agent -config-dir /etc/consul.d", "unknown unknown"),
            ("apt-get install -y etcd-server; systemctl start etcd", "", ""),
        ],
    );
}

#[test]
fn a_stock_image_has_only_what_its_row_says() {
    const CONFIG: &str = "echo ECS_CLUSTER=a >>/etc/ecs/ecs.config";
    const FAULT: &str = "error bad-boot-config";
    for (owner, image, script, expected) in [
        ("amazon", "al2023-ami-ecs-hvm-*", CONFIG, ""),
        ("amazon", "al2023-ami-ecs-hvm-*", &format!("{CONFIG}; systemctl restart ecs"), "error deadlock"),
        ("amazon", "al2023-ami-ecs-hvm-*", &format!("{CONFIG}; systemctl restart --no-block ecs"), ""),
        ("amazon", "al2023-ami-ecs-hvm-*", "INSTALL server", ""),
        ("amazon", "al2023-ami-2023*", CONFIG, FAULT),
        ("self", "al2023-ami-2023*", CONFIG, ""),
        ("amazon", "al2023-ami-2023*", "echo 'token: t' >/etc/rancher/k3s/config.yaml; INSTALL server", FAULT),
        (
            "amazon",
            "al2023-ami-2023*",
            "mkdir -p /etc/rancher/k3s; echo 'token: t' >/etc/rancher/k3s/config.yaml; INSTALL server",
            "",
        ),
    ] {
        let with_image = format!(
            "data \"aws_ami\" \"it\" {{\nowners = [\"{owner}\"]\nfilter {{\nname = \"name\"\nvalues = [\"{image}\"]\n}}\n}}\n\
             resource \"aws_instance\" \"server\" {{\nami = data.aws_ami.it.id"
        );
        expect(("resource \"aws_instance\" \"server\" {", &with_image), &[(script, "", expected)]);
    }
}

#[test]
fn a_group_that_starts_with_one_server_needs_no_etcd_peer_yet() {
    for (desired, expected) in [(1, "warning"), (3, "error")] {
        let group = format!(
            "data \"talos_machine_configuration\" \"it\" {{\nmachine_type = \"controlplane\"\n\
             cluster_endpoint = \"https://api.example.com:6443\"\n}}\n\
             resource \"aws_launch_configuration\" \"it\" {{\nsecurity_groups = [aws_security_group.nodes.id]\n\
             user_data = data.talos_machine_configuration.it.machine_configuration\n}}\n\
             resource \"aws_autoscaling_group\" \"it\" {{\nlaunch_configuration = aws_launch_configuration.it.name\n\
             vpc_zone_identifier = [aws_subnet.nodes.id]\nmin_size = 1\nmax_size = 3\ndesired_capacity = {desired}\n}}\n"
        );
        let findings = judge(&trace(&[NETWORK, &group].concat()).flows, &[]).findings;
        let found = findings.iter().map(|it| format!("{} {}", it.severity, it.cause)).join("; ");
        assert_eq!(found, format!("{expected} security-group"));
    }
}

#[test]
fn a_default_that_an_image_may_change_disagrees_only_in_doubt() {
    let consul = |settings: &str| format!("echo '{settings}' >/etc/consul.d/a.hcl; systemctl start consul");
    let (server, client) = (consul("server = true datacenter = \"eu\""), "retry_join = [\"10.0.1.10\"]");
    let nomad = |options: &str| format!("nomad agent {options}");
    expect(
        AS_IT_IS,
        &[
            (&server, &consul(client), "unknown unknown"),
            (&server, &consul(&format!("{client} datacenter = \"eu\"")), ""),
            (&nomad("-server -region eu"), &nomad("-client -region us -servers 10.0.1.10"), "error bad-boot-config"),
            (&nomad("-server -region eu"), &nomad("-server -region us -join 10.0.1.10"), ""),
        ],
    );
}

#[test]
fn what_kubeadm_needs_of_its_first_control_plane() {
    let join = |more: &str| {
        format!(
            "kubeadm join 10.0.1.10:6443 --token abcdef.0123456789abcdef --discovery-token-unsafe-skip-ca-verification {more}"
        )
    };
    let init =
        |more: &str| format!("kubeadm init --control-plane-endpoint 10.0.1.10 --token abcdef.0123456789abcdef {more}");
    let second = join("--control-plane --certificate-key k");
    expect(
        ("[[1, 2378], [2381, 65535]]", "[[1, 65535]]"),
        &[
            (&init(""), &join(""), ""),
            (&init("").replace("abcdef.", "ghijkl."), &join(""), "unknown unknown"),
            (&init("--certificate-key k"), &second, "unknown unknown"),
            (&init("--certificate-key k --upload-certs"), &second, ""),
        ],
    );
    expect(
        ("iam_instance_profile = \"lab\"", "instance_type = \"t3.micro\""),
        &[(&init(""), &join(""), "error bad-boot-config"), (&init("--ignore-preflight-errors Mem"), &join(""), "")],
    );
}

#[test]
fn a_refused_request_for_metadata_matters_where_a_member_is_configured_with_it() {
    let script = |path: &str| {
        format!(
            "echo \"node_name = $(curl http://169.254.169.254/latest/meta-data/hostname)\" >{path}; consul agent -server"
        )
    };
    expect(
        ("iam_instance_profile = \"lab\"", "metadata_options { http_tokens = \"required\" }"),
        &[
            (&script("/etc/consul.d/a.hcl"), "", "error metadata"),
            (&script("/etc/motd"), "", "warning metadata"),
            (
                "kubeadm --v=5 init --node-name $(curl http://169.254.169.254/latest/meta-data/hostname)",
                "",
                "error metadata",
            ),
        ],
    );
}

#[test]
fn the_firewall_of_talos_must_admit_a_join() {
    let blocking = "{ kind = \"NetworkDefaultActionConfig\", ingress = \"block\" }";
    let rule = |source: &str| {
        let ports = "{ protocol = \"tcp\", ports = [6443, \"50000-50001\"] }";
        format!("{{ kind = \"NetworkRuleConfig\", portSelector = {ports}, ingress = [{{ {source} }}] }}")
    };
    let machine = |name: &str, host: u8, patches: &str| {
        format!(
            "data \"talos_machine_configuration\" \"{name}\" {{\nmachine_type = \"{name}\"\n\
             cluster_endpoint = \"https://10.0.1.10:6443\"\nconfig_patches = [for it in [{patches}] : yamlencode(it)]\n}}\n\
             resource \"aws_instance\" \"{name}\" {{\nsubnet_id = aws_subnet.nodes.id\nprivate_ip = \"10.0.1.{host}\"\n\
             vpc_security_group_ids = [aws_security_group.nodes.id]\n\
             user_data = data.talos_machine_configuration.{name}.machine_configuration\n}}\n"
        )
    };
    for (patches, expected) in [
        (String::new(), ""),
        (blocking.to_owned(), "error security-group"),
        (format!("{blocking}, {}", rule("subnet = \"10.0.0.0/16\"")), ""),
        (rule("subnet = \"10.9.0.0/16\""), "error security-group"),
        (rule("subnet = \"10.0.0.0/16\", except = \"10.0.1.0/24\""), "error security-group"),
        (format!("{blocking}, {{ kind = \"KubeSpanConfig\" }}"), "unknown unknown"),
    ] {
        let main = [NETWORK, &machine("controlplane", 10, &patches), &machine("worker", 11, "")].concat();
        let findings = judge(&trace(&main).flows, &[]).findings;
        let found = findings.iter().map(|it| format!("{} {}", it.severity, it.cause)).unique().join("; ");
        assert_eq!(found, expected, "{patches}");
    }
}

#[test]
fn every_chain_of_joins_ends_at_a_founder() {
    const DEADLOCK: &str = "error deadlock";
    let balancer = |targets: &str| {
        format!(
            "resource \"aws_elb\" \"api\" {{\ninternal = true\nsubnets = [aws_subnet.nodes.id]\ninstances = [{targets}]\n\
             security_groups = [aws_security_group.nodes.id]\nlistener {{\nlb_port = 6443\nlb_protocol = \"tcp\"\n\
             instance_port = 6443\ninstance_protocol = \"tcp\"\n}}\n}}\n"
        )
    };
    let joins_at = |host: &str| format!("INSTALL server --server https://{host}:6443");
    let (founds, joins) = ("INSTALL server --cluster-init", &joins_at("${aws_elb.api.dns_name}"));
    let behind = |targets: &str, cases: &[(&str, &str, &str)]| {
        let open = NETWORK.replace("[[1, 2378], [2381, 65535]]", "[[1, 65535]]") + &balancer(targets);
        expect((NETWORK, &open), cases);
    };
    behind(
        "aws_instance.node.id, aws_instance.server.id",
        &[
            (founds, joins, ""),
            (joins, joins, DEADLOCK),
            (&joins_at("10.0.1.11"), &joins_at("10.0.1.10"), DEADLOCK),
            (&format!("{joins} --datastore-endpoint https://example.com:443"), joins, ""),
        ],
    );
    behind("aws_instance.node.id", &[(founds, joins, DEADLOCK), (founds, &joins_at("10.0.1.10"), "")]);
}

#[test]
fn two_nodes_cannot_have_one_name() {
    let agent = |options: &str| format!("INSTALL agent -s https://10.0.1.10:6443 {options}");
    expect(
        AS_IT_IS,
        &[
            ("INSTALL server --node-name a", &agent("--node-name b"), ""),
            ("INSTALL server --node-name a", &agent("--node-name a"), "error bad-boot-config"),
            ("INSTALL server --node-name a", &agent("--node-name a --with-node-id"), ""),
            ("INSTALL server --node-name $(hostname)", &agent("--node-name $(hostname)"), ""),
        ],
    );
}

#[test]
fn servers_of_vault_on_raft_need_one_anothers_addresses() {
    let vault = |storage: &str| {
        format!(
            "echo 'cluster_addr = \"https://a:8201\" storage {storage}' >/etc/vault.hcl; vault server -config /etc/vault.hcl start"
        )
    };
    let (alone, on_s3) = (vault("raft {}"), vault("s3 {}"));
    let joining = vault("raft { retry_join { leader_api_addr = \"http://10.0.1.10:8200\" } }");
    expect(
        AS_IT_IS,
        &[(&alone, &alone, "unknown unknown"), (&alone, &joining, ""), (&alone, "", ""), (&on_s3, &on_s3, "")],
    );
}

#[test]
fn a_wait_that_the_api_always_turns_down_may_never_end() {
    let agent = |curl: &str| format!("until curl {curl}; do sleep 1; done; INSTALL agent -s https://10.0.1.10:6443");
    expect(
        AS_IT_IS,
        &[
            ("INSTALL server", &agent("-k https://10.0.1.10:6443"), ""),
            ("INSTALL server", &agent("-fk https://10.0.1.10:6443/ping"), ""),
            ("INSTALL server", &agent("https://10.0.1.10:6443"), "unknown unknown"),
            ("INSTALL server", &agent("-fk https://10.0.1.10:6443"), "unknown unknown"),
        ],
    );
}

#[test]
fn a_token_in_a_file_is_compared_where_the_boot_shows_it() {
    let agent = |before: &str| format!("{before}; INSTALL agent -s https://10.0.1.10:6443 --token-file /etc/token");
    expect(
        AS_IT_IS,
        &[
            ("INSTALL server", &agent("echo t >/etc/token"), ""),
            ("INSTALL server", &agent("echo u >/etc/token"), "error bad-boot-config"),
            ("echo u >/etc/token; INSTALL server --token-file /etc/token", &agent("echo u >/etc/token"), ""),
            ("INSTALL server", &agent("echo u >>/etc/token"), ""),
            ("INSTALL server", &agent("echo u >/etc/token; cp /mnt/token /etc/token"), ""),
            ("INSTALL server --token-file /mnt/token", &agent("echo u >/etc/token"), ""),
        ],
    );
}

#[test]
fn a_start_that_the_boot_undoes_or_misnames_is_in_doubt() {
    const DOUBT: &str = "unknown unknown";
    const JOIN: &str =
        "kubeadm join 10.0.1.10:6443 --discovery-token-unsafe-skip-ca-verification --token $(cat /etc/t)";
    const AGENT: &str = "INSTALL agent --server https://10.0.1.10:6443";
    let later = |unit: &str| format!("export INSTALL_K3S_SKIP_START=true; {AGENT}; systemctl start {unit}");
    expect(
        AS_IT_IS,
        &[
            ("kubeadm init", &format!("kubeadm reset -f; {JOIN}"), ""),
            ("kubeadm init", &format!("{JOIN} || kubeadm reset -f"), ""),
            ("kubeadm init", &format!("{JOIN}; kubeadm reset -f"), DOUBT),
            ("INSTALL server", &format!("{AGENT}; systemctl stop k3s-agent"), DOUBT),
            ("INSTALL server", &format!("{AGENT}; systemctl stop k3s-agent; systemctl start k3s-agent"), ""),
            ("INSTALL server", &format!("{AGENT}; systemctl stop k3s-agent; reboot"), ""),
            ("INSTALL server", &later("k3s-agent"), ""),
            ("INSTALL server", &later("k3s"), DOUBT),
            ("INSTALL server", &format!("export INSTALL_K3S_NAME=k3s; {}", later("k3s")), ""),
        ],
    );
}

#[test]
fn vault_is_joined_in_the_scheme_that_it_listens_in() {
    let vault = |leader: &str| {
        format!(
            "cat >/etc/vault.d/vault.hcl <<END\ncluster_addr = \"https://$HOSTNAME:8201\"\n\
             listener \"tcp\" {{\naddress = \"0.0.0.0:8200\"\ntls_disable = true\n}}\n\
             storage \"raft\" {{\nretry_join {{ leader_api_addr = \"{leader}\" }}\n}}\nEND\n\
             yum install -y vault; systemctl start vault"
        )
    };
    let first = vault("http://10.0.1.11:8200");
    expect(
        AS_IT_IS,
        &[(&first, &vault("http://10.0.1.10:8200"), ""), (&first, &vault("https://10.0.1.10:8200"), "unknown unknown")],
    );
}
