//! A k3s server and an agent that joins it, and one edit after another.

use crate::check::network::reading::testing::{expect, trace};

const NETWORK: &str = r#"
variable "unset" {}
provider "google" {
  project = "shop"
  region  = "us-east1"
  zone    = "us-east1-b"
}
resource "google_compute_network" "main" {
  name                    = "shop"
  auto_create_subnetworks = false
  # NETWORK
}
resource "google_compute_subnetwork" "nodes" {
  name          = "east"
  network       = "projects/shop/global/networks/shop"
  ip_cidr_range = "10.8.4.0/24"
  # SUBNET
}
"#;

const MACHINES: &str = r#"
resource "google_compute_firewall" "api" {
  network     = google_compute_network.main.name
  source_tags = ["worker"]
  target_tags = ["api"]
  allow {
    protocol = "tcp"
    ports    = ["6443"]
  }
}
resource "google_compute_instance" "server" {
  name = "first"
  tags = ["api"]
  # SERVER
  network_interface {
    subnetwork = "east"
    access_config {}
  }
  metadata_startup_script = "curl -sfL https://get.k3s.io | sh -s - server --token t --cluster-init"
}
resource "google_compute_instance_template" "agents" {
  tags = ["worker"]
  network_interface {
    subnetwork = google_compute_subnetwork.nodes.self_link
    access_config { network_tier = "STANDARD" }
  }
  metadata = {
    # KEYS
    startup-script = <<-EOT
      # FIRST
      curl -sfL --retry 9 https://get.k3s.io | sh -s - agent --token t --server https://HOST:6443
    EOT
  }
}
resource "google_compute_instance_group_manager" "agents" {
  target_size = 2
  version { instance_template = google_compute_instance_template.agents.id }
  # GROUP
}
"#;

type Edit = (&'static str, &'static str);

const INTERNAL: &str = "${google_compute_instance.server.network_interface[0].network_ip}";
const PRIVATE: Edit = ("access_config { network_tier = \"STANDARD\" }", "");
const DENY_EGRESS: Edit = (
    "",
    "resource \"google_compute_firewall\" \"shut\" {\nnetwork = \"shop\"\ndirection = \"EGRESS\"\n# SHUT\ndeny { protocol = \"all\" }\n}",
);
const NO_INGRESS: &str = "error security-group: no ingress rule of google_compute_network.main";

fn joining(host: &str) -> String {
    [NETWORK, MACHINES].concat().replace("HOST", host)
}

#[test]
fn the_first_rule_that_names_both_ends_decides() {
    const DENY: Edit = (
        "",
        "resource \"google_compute_firewall\" \"no\" {\nnetwork = \"shop\"\npriority = 1000\nsource_ranges = [\"10.0.0.0/8\"]\ndeny { protocol = \"tcp\" }\n}",
    );
    const BY_ACCOUNT: Edit = ("source_tags = [\"worker\"]", "source_service_accounts = [\"node@shop.example\"]");
    let external = "${google_compute_instance.server.network_interface[0].access_config[0].nat_ip}";
    expect(
        &joining(INTERNAL),
        &[
            (&[], "clean"),
            (&[("  tags = [\"worker\"]", "labels = { worker = \"yes\" }")], NO_INGRESS),
            (&[("  tags = [\"api\"]", "")], NO_INGRESS),
            (&[("  tags = [\"api\"]", "tags = [var.unset]")], "unknown unknown: var.unset"),
            (&[("target_tags = [\"api\"]", "disabled = true")], NO_INGRESS),
            (&[(INTERNAL, external)], NO_INGRESS),
            (&[(INTERNAL, external), ("source_tags = [\"worker\"]", "source_ranges = [\"0.0.0.0/0\"]")], "clean"),
            (&[BY_ACCOUNT], "unknown unknown: its account"),
            (&[BY_ACCOUNT, ("  tags = [\"worker\"]", "service_account { email = \"node@shop.example\" }")], "clean"),
            (&[DENY], "error security-group: google_compute_firewall.no denies"),
            (&[DENY, ("priority = 1000", "priority = 1001")], "clean"),
            (&[DENY_EGRESS], "error security-group: denies egress"),
            (&[DENY_EGRESS, ("# SHUT", "target_tags = [\"other\"]")], "clean"),
            (
                &[("", "resource \"google_compute_network_firewall_policy_association\" \"it\" {}")],
                "unknown unknown: is not modelled",
            ),
            (&[("# NETWORK", "network_profile = \"rdma\"")], "unknown unknown: `network_profile`"),
            (
                &[
                    ("subnetwork = \"east\"", "network = \"default\""),
                    ("subnetwork = google_compute_subnetwork.nodes.self_link", ""),
                ],
                "clean",
            ),
            (
                &[("subnetwork = \"east\"", "network = \"default\""), (INTERNAL, external)],
                "unknown unknown: others add rules",
            ),
            (&[("projects/shop/global/networks/shop", "elsewhere")], "unknown unknown: network elsewhere"),
        ],
    );
}

#[test]
fn a_way_out_takes_a_route_and_an_external_address_or_a_nat() {
    const NAT: Edit = (
        "",
        "resource \"google_compute_router\" \"it\" {\nname = \"router\"\nnetwork = \"shop\"\n}\n\
        resource \"google_compute_router_nat\" \"it\" {\nrouter = \"router\"\nsource_subnetwork_ip_ranges_to_nat = \"ALL_SUBNETWORKS_ALL_IP_RANGES\"\n}",
    );
    const NO_DEFAULTS: Edit = ("# NETWORK", "delete_default_routes_on_create = true");
    const ROUTE: Edit = (
        "",
        "resource \"google_compute_route\" \"out\" {\nnetwork = \"shop\"\ndest_range = \"0.0.0.0/0\"\nnext_hop_gateway = \"default-internet-gateway\"\n}",
    );
    const BY_SERVER: Edit = (
        "next_hop_gateway = \"default-internet-gateway\"",
        "next_hop_instance = \"first\"\npriority = 1\ntags = [\"worker\"]",
    );
    const NO_ADDRESS: &str = "error no-public-address: gets no public IPv4 address";
    const GOOGLE_ACCESS: Edit = ("# SUBNET", "private_ip_google_access = true");
    const FROM_IMAGE: Edit =
        ("curl -sfL --retry 9 https://get.k3s.io | sh -s - agent", "gsutil cp gs://shop/ca.pem /tmp; k3s agent");
    expect(
        &joining(INTERNAL),
        &[
            (&[PRIVATE], NO_ADDRESS),
            (&[PRIVATE, NAT], "clean"),
            (&[PRIVATE, NAT, (" --retry 9", "")], "warning race: google_compute_router_nat.it"),
            (&[PRIVATE, NAT, ("name = \"router\"", "name = \"router\"\nregion = \"us-west1\"")], NO_ADDRESS),
            (&[PRIVATE, NAT, ("ALL_SUBNETWORKS_ALL_IP_RANGES", "LIST_OF_SUBNETWORKS")], NO_ADDRESS),
            (&[PRIVATE, GOOGLE_ACCESS], NO_ADDRESS),
            (&[PRIVATE, FROM_IMAGE], NO_ADDRESS),
            (&[PRIVATE, FROM_IMAGE, GOOGLE_ACCESS], "clean"),
            (&[NO_DEFAULTS], "error no-route: deletes its default routes"),
            (&[NO_DEFAULTS, ROUTE], "clean"),
            (
                &[NO_DEFAULTS, ROUTE, FROM_IMAGE, ("0.0.0.0/0", "199.36.153.8/30")],
                "error no-route: deletes its default routes",
            ),
            (&[PRIVATE, ROUTE, BY_SERVER], "error no-route: checks source and destination"),
        ],
    );
}

#[test]
fn names_resolve_by_zone_and_by_instance() {
    const ZONE: Edit = (
        "",
        "resource \"google_dns_managed_zone\" \"it\" {\nname = \"inner\"\ndns_name = \"shop.test.\"\nvisibility = \"private\"\n\
        private_visibility_config {\nnetworks { network_url = google_compute_network.main.id }\n}\n}\n\
        resource \"google_dns_record_set\" \"it\" {\nmanaged_zone = \"inner\"\nname = \"api.shop.test.\"\ntype = \"A\"\n\
        rrdatas = [google_compute_instance.server.network_interface[0].network_ip]\n}",
    );
    expect(
        &joining("NAME"),
        &[
            (&[("NAME", "first")], "clean"),
            (&[("NAME", "first.us-east1-b.c.shop.internal")], "clean"),
            (&[("NAME", "first.us-east1-c.c.shop.internal")], "error unresolvable-name: is called first.us-east1-b"),
            (&[("NAME", "first.c.shop.internal")], "unknown unknown: kind of internal DNS"),
            (&[("NAME", "first"), ("# GROUP", "zone = \"us-east1-c\"")], "unknown unknown: kind of internal DNS"),
            (&[ZONE, ("NAME", "api.shop.test")], "clean"),
            (&[ZONE, ("NAME", "apj.shop.test")], "error unresolvable-name: has no record"),
            (
                &[ZONE, ("NAME", "api.shop.test"), ("networks { network_url = google_compute_network.main.id }", "")],
                "error unresolvable-name: not associated",
            ),
        ],
    );
}

#[test]
fn metadata_holds_the_scripts_and_their_inputs() {
    const ASK: &str =
        "$(curl -f -H 'Metadata-Flavor: Google' http://metadata/computeMetadata/v1/instance/attributes/server)";
    const IMAGE: Edit = ("  metadata = {", "disk { source_image = \"debian-cloud/debian-12\" }\nmetadata = {");
    const APT: Edit = ("# FIRST", "set -e; apt-get update");
    const KEY: Edit = ("# KEYS", "server = google_compute_instance.server.network_interface[0].network_ip");
    expect(
        &joining(INTERNAL),
        &[
            (&[KEY, (INTERNAL, ASK)], "clean"),
            (&[KEY, (INTERNAL, ASK), ("  tags = [\"api\"]", "")], NO_INGRESS),
            (&[KEY, (INTERNAL, ASK), ("-H 'Metadata-Flavor: Google'", "")], "error metadata: Metadata-Flavor"),
            (&[("# FIRST", "#cloud-config")], "error bad-boot-config: goes to Bash"),
            (&[("# FIRST", "Content-Type: text/cloud-config")], "error bad-boot-config: MIME"),
            (&[("# FIRST", "Content-Type: text/x-shellscript")], "clean"),
            (&[("# FIRST", "#!/usr/bin/env python3")], "unknown unknown: python3"),
            (&[("# KEYS", "user-data = base64encode(\"#cloud-config\")")], "error bad-boot-config: base64"),
            (&[("# KEYS", "gce-container-declaration = \"spec\"")], "unknown unknown: gce-container-declaration"),
            (&[("startup-script =", "startup_script =")], "unknown unknown: not `startup-script`"),
            (&[IMAGE, APT], "clean"),
            (
                &[IMAGE, APT, ("debian-cloud/debian-12", "cos-cloud/cos-stable")],
                "error bad-boot-config: without `apt-get`",
            ),
            (&[IMAGE, APT, ("debian-cloud/debian-12", "shop/cos-ours")], "clean"),
        ],
    );
    let machines = trace(&joining(INTERNAL).replace("# FIRST", "gcloud secrets list")).machines;
    assert!(machines.iter().any(|machine| machine.summary().contains("permissions not checked")));
}

const BACKENDS: &str = r#"
resource "google_compute_instance_group" "servers" {
  instances = [google_compute_instance.server.self_link]
  named_port {
    name = "api"
    port = 6443
  }
}
resource "google_compute_health_check" "api" {
  tcp_health_check { port = 6443 }
}
resource "google_compute_firewall" "google" {
  network       = "shop"
  source_ranges = ["35.191.0.0/16", "130.211.0.0/22"]
  allow { protocol = "tcp" }
}
"#;

#[test]
fn a_passthrough_balancer_shows_its_backends_the_client() {
    let module = joining("${google_compute_forwarding_rule.api.ip_address}")
        + BACKENDS
        + r#"
resource "google_compute_region_backend_service" "api" {
  health_checks = [google_compute_health_check.api.id]
  backend { group = google_compute_instance_group.servers.id }
  # SERVICE
}
resource "google_compute_forwarding_rule" "api" {
  load_balancing_scheme = "INTERNAL"
  subnetwork            = google_compute_subnetwork.nodes.id
  ports                 = [6443]
  backend_service       = google_compute_region_backend_service.api.id
  # FRONT
}
"#;
    const WEST: Edit = (
        "",
        "resource \"google_compute_subnetwork\" \"west\" {\nnetwork = \"shop\"\nregion = \"us-west1\"\nip_cidr_range = \"10.8.5.0/24\"\n}",
    );
    const IN_WEST: Edit = ("nodes.self_link", "west.self_link");
    const UNCHECKED: Edit = ("\"35.191.0.0/16\", ", "");
    expect(
        &module,
        &[
            (&[], "clean"),
            (&[("  tags = [\"worker\"]", "")], NO_INGRESS),
            (&[("\"INTERNAL\"", "\"EXTERNAL\"")], NO_INGRESS),
            (&[("[6443]", "[443]")], "error no-listener: only for 443"),
            (&[("ports                 = [6443]", "all_ports = true")], "clean"),
            (&[WEST, IN_WEST], "error no-route: only its own region"),
            (&[WEST, IN_WEST, ("# FRONT", "allow_global_access = true")], "clean"),
            (&[UNCHECKED], "warning security-group: 35.191.0.0/16"),
            (
                &[UNCHECKED, ("# SERVICE", "failover_policy { drop_traffic_if_unhealthy = true }")],
                "error security-group: health check fails",
            ),
            (
                &[("# SERVICE", "backend { group = google_compute_instance_group_manager.agents.instance_group }")],
                "error no-listener: holds that address itself",
            ),
        ],
    );
}

#[test]
fn a_proxy_connects_from_googles_ranges_to_a_named_port() {
    let module = joining("${google_compute_global_address.api.address}")
        + BACKENDS
        + r#"
resource "google_compute_backend_service" "api" {
  port_name     = "api"
  health_checks = [google_compute_health_check.api.id]
  backend { group = google_compute_instance_group.servers.id }
}
resource "google_compute_target_tcp_proxy" "api" { backend_service = google_compute_backend_service.api.id }
resource "google_compute_global_address" "api" {}
resource "google_compute_global_forwarding_rule" "api" {
  ip_address = google_compute_global_address.api.id
  port_range = "6443"
  target     = google_compute_target_tcp_proxy.api.id
}
"#;
    const HEALING: Edit = ("# GROUP", "auto_healing_policies { health_check = google_compute_health_check.api.id }");
    expect(
        &module,
        &[
            (&[("source_tags = [\"worker\"]", "source_tags = [\"other\"]")], "clean"),
            (&[(", \"130.211.0.0/22\"", "")], "error security-group: 130.211.0.0/22"),
            (&[("port_name     = \"api\"", "port_name = \"k8s\"")], "error no-target: no `named_port` called k8s"),
            (&[HEALING], "clean"),
            (
                &[HEALING, ("allow { protocol = \"tcp\" }", "allow { protocol = \"tcp\" }\ntarget_tags = [\"api\"]")],
                "error security-group: 35.191.0.0/16",
            ),
        ],
    );
}

#[test]
fn cloud_sql_is_reached_privately_or_from_its_authorised_networks() {
    let module = joining(INTERNAL).replace(
        "--cluster-init",
        "--datastore-endpoint postgres://${google_sql_database_instance.db.private_ip_address}:5432/k",
    ) + r#"
resource "google_sql_database_instance" "db" {
  database_version = "POSTGRES_16"
  settings {
    ip_configuration { private_network = google_compute_network.main.id }
  }
}
"#;
    expect(
        &module,
        &[
            (&[], "clean"),
            (&[("POSTGRES_16", "MYSQL_8_0")], "error no-listener: port 3306"),
            (&[("private_ip_address", "public_ip_address")], "error security-group: authorized_networks"),
        ],
    );
}

#[test]
fn every_pool_of_gke_needs_its_control_plane_and_googles_apis() {
    let module = NETWORK.to_owned()
        + r#"
resource "google_container_cluster" "main" {
  name                     = "main"
  subnetwork               = google_compute_subnetwork.nodes.id
  remove_default_node_pool = true
  # CLUSTER
}
resource "google_container_node_pool" "workers" {
  cluster = "main"
  node_config { tags = ["node"] }
}
"#;
    const PRIVATE_NODES: Edit = ("# CLUSTER", "private_cluster_config { enable_private_nodes = true }\n# CLUSTER");
    const LET_OUT: Edit = (
        "",
        "resource \"google_compute_firewall\" \"out\" {\nnetwork = \"shop\"\ndirection = \"EGRESS\"\npriority = 1\ntarget_tags = [\"node\"]\nallow { protocol = \"all\" }\n}",
    );
    const SHARED: Edit = ("# CLUSTER", "project = \"service\"");
    expect(
        &module,
        &[
            (&[], "clean"),
            (&[PRIVATE_NODES], "clean"),
            (&[PRIVATE_NODES, SHARED], "error no-public-address: gets no public IPv4 address"),
            (&[PRIVATE_NODES, SHARED, ("# SUBNET", "private_ip_google_access = true")], "clean"),
            (&[DENY_EGRESS, LET_OUT], "error security-group: denies egress"),
            (&[DENY_EGRESS, LET_OUT, ("# CLUSTER", "node_config { tags = [\"node\"] }")], "clean"),
            (
                &[
                    DENY_EGRESS,
                    LET_OUT,
                    (
                        "# CLUSTER",
                        "enable_autopilot = true\nnode_pool_auto_config {\nnetwork_tags { tags = [\"node\"] }\n}",
                    ),
                ],
                "clean",
            ),
        ],
    );
}
