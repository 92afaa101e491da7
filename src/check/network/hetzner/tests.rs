//! A k3s server and an agent that joins it, and one edit after another.

use crate::check::network::reading::testing::{expect, trace};

const MODULE: &str = r#"
variable "unset" {}
resource "hcloud_network" "main" { ip_range = "10.8.0.0/16" }
resource "hcloud_network_subnet" "nodes" {
  network_id   = hcloud_network.main.id
  type         = "cloud"
  network_zone = "eu-central"
  ip_range     = "10.8.4.0/24"
}
resource "hcloud_server" "server" {
  image  = "debian-12"
  labels = { role = "server" }
  network {
    network_id = hcloud_network.main.id
    ip         = "10.8.4.10"
  }
  # SERVER
  user_data = <<-EOT
    #!/bin/bash
    # FORWARD
    curl -sfL https://get.k3s.io | sh -s - server --token t --cluster-init
  EOT
}
resource "hcloud_server" "agent" {
  image    = "ubuntu-24.04"
  location = "hel1"
  # AGENT
  user_data = <<-EOT
    #!/bin/bash
    # SETUP
    curl -sfL https://get.k3s.io | sh -s - agent --token t --server https://10.8.4.10:6443
    # LATER
  EOT
}
resource "hcloud_server_network" "agent" {
  server_id = hcloud_server.agent.id
  subnet_id = hcloud_network_subnet.nodes.id
  ip        = "10.8.4.11"
}
"#;

type Edit = (&'static str, &'static str);

const JOIN: &str = "https://10.8.4.10";
const JOIN_PUBLICLY: Edit = (JOIN, "https://${hcloud_server.server.ipv4_address}");

#[test]
fn a_private_address_is_reached_only_inside_its_network() {
    let other = "resource \"hcloud_network\" \"other\" { ip_range = \"10.9.0.0/16\" }";
    expect(
        MODULE,
        &[
            (&[], "clean"),
            (&[JOIN_PUBLICLY], "clean"),
            (&[(JOIN, "https://${one(hcloud_server.server.network).ip}")], "clean"),
            (&[("10.8.4.10", "10.8.5.10")], "unknown unknown: in no subnet"),
            (&[(JOIN, "https://10.8.4.99")], "error no-listener: nothing in subnet"),
            (
                &[(JOIN, "https://10.8.4.99"), ("ip         = \"10.8.4.10\"", "")],
                "unknown unknown: what has the address",
            ),
            (
                &[("", other), ("subnet_id = hcloud_network_subnet.nodes.id", "network_id = hcloud_network.other.id")],
                "error no-route: private",
            ),
            (&[("# SETUP", "set -e; yum install -y jq")], "error bad-boot-config: comes without `yum`"),
            (&[("# SETUP", "set -e; yum install -y jq"), ("ubuntu-24.04", "rocky-9")], "clean"),
            (&[("hel1", "ash")], "error no-route: the zone us-east"),
            (&[("# AGENT", "rescue = \"linux64\"")], "unknown unknown: `rescue`"),
            (&[("", "resource \"hcloud_novelty\" \"it\" {}")], "unknown unknown: hcloud_novelty.it"),
            (
                &[("# SETUP", "%{for n in range(1000)}# This line only takes up room in the user-data.\n%{endfor}")],
                "error bad-boot-config: at most 32768",
            ),
        ],
    );
}

#[test]
fn a_firewall_filters_the_public_side_alone() {
    const FIREWALL: Edit = ("", "resource \"hcloud_firewall\" \"wall\" {\n# RULE\n}");
    const ON_SERVER: Edit = ("# SERVER", "firewall_ids = [hcloud_firewall.wall.id]");
    const ADMIT: Edit =
        ("# RULE", "rule {\ndirection = \"in\"\nprotocol = \"tcp\"\nport = \"6000-7000\"\nsource_ips = [FROM]\n}");
    const PING: Edit =
        ("# RULE", "rule {\ndirection = \"out\"\nprotocol = \"icmp\"\ndestination_ips = [\"0.0.0.0/0\"]\n}");
    const SELECT: Edit = ("# RULE", "apply_to { label_selector = \"SELECTOR\" }");
    const ATTACH: Edit = (
        "",
        "resource \"hcloud_firewall_attachment\" \"it\" {\nfirewall_id = hcloud_firewall.wall.id\nserver_ids = [hcloud_server.server.id]\n}",
    );
    const ON_AGENT: Edit = ("# AGENT", ON_SERVER.1);
    const ONLY_TCP_OUT: Edit = (
        "# RULE",
        "rule {\ndirection = \"out\"\nprotocol = \"tcp\"\nport = \"any\"\ndestination_ips = [\"0.0.0.0/0\"]\n}",
    );
    const SECOND_SERVER: Edit = ("- agent", "- server");
    const SHUT: &str = "error security-group: no ingress rule of hcloud_firewall.wall";
    expect(
        MODULE,
        &[
            (&[FIREWALL, ON_SERVER], "clean"),
            (&[FIREWALL, ON_SERVER, JOIN_PUBLICLY], SHUT),
            (&[FIREWALL, ATTACH, JOIN_PUBLICLY], SHUT),
            (
                &[FIREWALL, ON_SERVER, JOIN_PUBLICLY, ADMIT, ("FROM", "\"${hcloud_server.agent.ipv4_address}/32\"")],
                "clean",
            ),
            (&[FIREWALL, ON_SERVER, JOIN_PUBLICLY, ADMIT, ("FROM", "\"10.8.0.0/16\"")], SHUT),
            (&[FIREWALL, ON_SERVER, JOIN_PUBLICLY, ADMIT, ("FROM", "var.unset")], "unknown unknown: var.unset"),
            (&[FIREWALL, ON_SERVER, PING], "error security-group: no egress rule"),
            (&[("# SERVER", "firewall_ids = [4711]")], "unknown unknown: hcloud_firewall"),
            (&[FIREWALL, JOIN_PUBLICLY, SELECT, ("SELECTOR", "role in (db, server),!zone")], SHUT),
            (&[FIREWALL, JOIN_PUBLICLY, SELECT, ("SELECTOR", "role,role!=server")], "clean"),
            (&[FIREWALL, JOIN_PUBLICLY, SELECT, ("SELECTOR", "role notin (server)")], "clean"),
            (&[FIREWALL, JOIN_PUBLICLY, SELECT, ("SELECTOR", "role=${var.unset}")], "unknown unknown: var.unset"),
            (
                &[FIREWALL, ON_AGENT, ONLY_TCP_OUT, ("# SETUP", "echo nameserver 185.12.64.2 >/etc/resolv.conf")],
                "clean",
            ),
            (
                &[FIREWALL, ON_AGENT, ONLY_TCP_OUT, ("# SETUP", "echo DNS=9.9.9.9 >>/etc/systemd/resolved.conf")],
                "clean",
            ),
            (
                &[FIREWALL, ON_AGENT, ONLY_TCP_OUT, ("# SETUP", "echo nameserver 9.9.9.9 >/etc/resolv.conf")],
                "error security-group: UDP 53",
            ),
            // etcd takes the default route's address.
            (&[FIREWALL, ON_SERVER, SECOND_SERVER], SHUT),
            (&[FIREWALL, ON_SERVER, SECOND_SERVER, ("--cluster-init", "--cluster-init --node-ip 10.8.4.10")], "clean"),
        ],
    );
}

#[test]
fn a_private_server_needs_a_route_a_gateway_a_default_route_and_resolvers() {
    const PRIVATE: Edit = ("# AGENT", "public_net {\nipv4_enabled = false\nipv6_enabled = false\n}");
    const ROUTE: Edit = (
        "",
        "resource \"hcloud_network_route\" \"out\" {\nnetwork_id = hcloud_network.main.id\ndestination = \"0.0.0.0/0\"\ngateway = \"10.8.4.10\"\n}",
    );
    const FORWARD: Edit =
        ("# FORWARD", "sysctl -w net.ipv4.ip_forward=1; iptables -t nat -A POSTROUTING -j MASQUERADE");
    const DNS: Edit = ("# SETUP", "echo nameserver 1.1.1.1 >/etc/resolv.conf\n    # SETUP");
    const VIA: Edit = ("# SETUP", "ip route add default via 10.8.0.1");
    const NETPLAN: &str = "echo '{network: {ethernets: {a: {routes: [{to: default, via: 10.8.0.1}]}}}}' >/etc/netplan/a.yaml; netplan apply";
    const RESOLVED: Edit = ("# SETUP", "echo DNS=1.1.1.1 >>/etc/systemd/resolved.conf\n    # SETUP");
    const NO_DEFAULT: &str = "error no-route: no default route by 10.8.0.1";
    const RESTART: &str = "systemctl restart networkd-dispatcher";
    let path = "/etc/networkd-dispatcher/routable.d/nat";
    let hook = format!("printf '#!/bin/sh\\n{}' >{path}; chmod +x {path}; # RESTART", FORWARD.1);
    let with = |setup| [PRIVATE, ROUTE, FORWARD, DNS, ("# SETUP", setup)];
    expect(
        MODULE,
        &[
            (&[PRIVATE, ROUTE, FORWARD, DNS, VIA], "clean"),
            (&with(NETPLAN), "clean"),
            (&[PRIVATE, ROUTE, ("# FORWARD", &hook), DNS, VIA], "error no-route: does not make it forward"),
            (&[PRIVATE, ROUTE, ("# FORWARD", &hook), DNS, VIA, ("# RESTART", RESTART)], "clean"),
            (&[PRIVATE, ROUTE, FORWARD, DNS, VIA, ("1.1.1.1", "${one(hcloud_server.server.network).ip}")], "clean"),
            (&with(NETPLAN.trim_end_matches("; netplan apply")), NO_DEFAULT),
            (&[PRIVATE, ROUTE, FORWARD, RESOLVED, VIA], "unknown unknown: no resolver"),
            (
                &[PRIVATE, ROUTE, FORWARD, RESOLVED, VIA, (".conf", ".conf; systemctl restart systemd-resolved")],
                "clean",
            ),
            (&[PRIVATE, ROUTE, FORWARD, DNS, VIA, ("-j MASQ", "-o eth0 -j MASQ")], "clean"),
            (
                &[PRIVATE, ROUTE, FORWARD, DNS, VIA, ("-j MASQ", "-o enp7s0 -j MASQ")],
                "error no-route: leaves by enp7s0",
            ),
            (&with("route add default gw 10.8.0.1"), "clean"),
            (&with("nmcli con mod eth0 +ipv4.routes '0.0.0.0/0 10.8.0.1'"), "clean"),
            (&with("printf '[Network]\\nGateway=10.8.0.1\\n' >/etc/systemd/network/a.network"), "clean"),
            (
                &with(
                    "printf '[Route]\\nDestination=10.0.0.0/8\\nGateway=10.8.0.1\\n' >/etc/systemd/network/a.network",
                ),
                NO_DEFAULT,
            ),
            (&with("ip route add default via 10.8.4.1"), NO_DEFAULT),
            (&with(""), NO_DEFAULT),
            (
                &[PRIVATE, ROUTE, FORWARD, DNS, ("\"ubuntu-24.04\"", "4711")],
                "unknown unknown: unless its image has one",
            ),
            (&[PRIVATE, FORWARD, DNS, VIA], "error no-route: has no route out"),
            (&[PRIVATE, ROUTE, DNS, VIA], "error no-route: does not make it forward"),
            (&[PRIVATE, ROUTE, FORWARD, VIA], "unknown unknown: no resolver"),
            (
                &[PRIVATE, ROUTE, FORWARD, DNS, ("# LATER", VIA.1)],
                "error no-route: before its boot config sets its default route",
            ),
            (
                &[PRIVATE, ROUTE, FORWARD, DNS, VIA, ("gateway = \"10.8.4.10", "gateway = \"10.8.4.77")],
                "error no-route: no server",
            ),
            (&[("# AGENT", "public_net { ipv4_enabled = false }")], "error no-route: has no route out"),
        ],
    );
}

#[test]
fn a_balancer_is_a_proxy_to_public_addresses_unless_it_is_told_otherwise() {
    let module = MODULE.replace(JOIN, "https://${hcloud_load_balancer.api.ipv4}")
        + r#"
resource "hcloud_load_balancer" "api" {}
resource "hcloud_load_balancer_network" "api" {
  load_balancer_id = hcloud_load_balancer.api.id
  network_id       = hcloud_network.main.id
  # FRONT
}
resource "hcloud_load_balancer_target" "api" {
  load_balancer_id = hcloud_load_balancer.api.id
  label_selector   = "role=server"
  # TARGET
}
resource "hcloud_load_balancer_service" "api" {
  load_balancer_id = hcloud_load_balancer.api.id
  protocol         = "tcp"
  listen_port      = 6443
  destination_port = 6443
  # SERVICE
}
resource "hcloud_firewall" "wall" {}
resource "hcloud_zone" "main" {
  name = "example.com"
  mode = "primary"
}
resource "hcloud_zone_rrset" "api" {
  zone    = hcloud_zone.main.name
  name    = "api"
  type    = "A"
  records = [{ value = hcloud_load_balancer_network.api.ip }]
}
"#;
    const WALL: Edit = ("# SERVER", "firewall_ids = [hcloud_firewall.wall.id]");
    const PRIVATELY: Edit = ("# TARGET", "use_private_ip = true");
    const HIDDEN: Edit = ("# FRONT", "enable_public_interface = false");
    const FRONT: &str = "${hcloud_load_balancer.api.ipv4}";
    let checked_by = |protocol: &str| format!("health_check {{\nport = 6443\nprotocol = {protocol}\n}}");
    expect(
        &module,
        &[
            (&[], "clean"),
            (&[WALL], "error security-group: hcloud_firewall.wall"),
            (&[WALL, PRIVATELY], "clean"),
            (&[HIDDEN, PRIVATELY], "error no-listener: turns the public addresses"),
            (&[HIDDEN, PRIVATELY, (FRONT, "api.example.com")], "clean"),
            (&[(FRONT, "apj.example.com")], "error unresolvable-name: has no record"),
            (
                &[
                    HIDDEN,
                    (FRONT, "api.example.com"),
                    ("label_selector   = \"role=server\"", "server_id = hcloud_server.server.id"),
                ],
                "error no-target: refuses this target",
            ),
            (&[("# SERVICE", &checked_by("\"http\""))], "unknown unknown: without TLS"),
            (&[("# SERVICE", &checked_by("\"http\"\nhttp { tls = true }"))], "clean"),
            (&[("# SERVICE", &checked_by("\"tcp\""))], "clean"),
            (&[("role=server", "role=master")], "error no-target: no server is attached"),
            (&[("listen_port      = 6443", "listen_port = 443")], "error no-listener: only for 443"),
            (
                &[("protocol         = \"tcp\"", "protocol = \"tcp\"\nproxyprotocol = true")],
                "unknown unknown: PROXY header",
            ),
        ],
    );
}

#[test]
fn a_further_address_answers_once_it_is_assigned_and_added() {
    const ALIAS: Edit = ("ip         = \"10.8.4.10\"", "ip = \"10.8.4.10\"\nalias_ips = [\"10.8.4.50\"]");
    const ADD: Edit = ("# FORWARD", "ip addr add 10.8.4.50/32 dev eth1");
    const DIAL: Edit = (JOIN, "https://10.8.4.50");
    const FLOATING: Edit = ("", "resource \"hcloud_floating_ip\" \"it\" { server_id = hcloud_server.server.id }");
    expect(
        MODULE,
        &[
            (&[ALIAS, ADD, DIAL], "clean"),
            (&[ALIAS, DIAL], "unknown unknown: not seen to add it"),
            (&[ADD, DIAL], "error no-listener: nothing in subnet"),
            (&[FLOATING, (JOIN, "https://${hcloud_floating_ip.it.ip_address}")], "unknown unknown: not seen to add it"),
        ],
    );
}

#[test]
fn a_server_without_public_addresses_is_shown_in_its_private_subnet() {
    let module = MODULE.replace("# AGENT", "public_net {\nipv4_enabled = false\nipv6_enabled = false\n}");
    let flows = trace(&module).flows;
    let flow = flows.iter().find(|flow| &*flow.source.id == "hcloud_server.agent").unwrap();
    assert_eq!(flow.source.subnet.as_deref(), Some("hcloud_network_subnet.nodes"));
}
