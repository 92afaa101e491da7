//! What Hetzner's and Google's providers are known to fill in.

use super::check;

#[test]
fn a_server_has_the_public_addresses_that_it_is_given() {
    let declarations = r#"
        resource "hcloud_primary_ip" "own" {}
        resource "hcloud_server" "both" {}
        resource "hcloud_server" "six" {
          public_net { ipv4_enabled = false }
        }
        resource "hcloud_server" "linked" {
          public_net {
            ipv4_enabled = false
            ipv4         = hcloud_primary_ip.own.id
          }
        }
    "#;
    let first = |name| format!("coalesce(hcloud_server.{name}.ipv4_address, hcloud_server.{name}.ipv6_address)");
    check(
        declarations,
        &[
            (&first("both"), "hcloud_server.both.ipv4_address"),
            (&first("six"), "hcloud_server.six.ipv6_address"),
            (&first("linked"), "hcloud_server.linked.ipv4_address"),
        ],
    );
}

#[test]
fn a_lookup_of_the_modules_own_balancer_finds_none() {
    let declarations = r#"
        resource "hcloud_load_balancer" "api" { labels = { role = "api" } }
        data "hcloud_load_balancers" "own" { with_selector = "role=api" }
        data "hcloud_load_balancers" "other" { with_selector = "role=web" }
        data "hcloud_load_balancers" "later" {
          with_selector = "role=api"
          depends_on    = [hcloud_load_balancer.api]
        }
    "#;
    check(
        declarations,
        &[
            ("data.hcloud_load_balancers.own.load_balancers", "[]"),
            ("data.hcloud_load_balancers.other.load_balancers", "data.hcloud_load_balancers.other.load_balancers"),
            ("data.hcloud_load_balancers.later.load_balancers", "data.hcloud_load_balancers.later.load_balancers"),
        ],
    );
}

#[test]
fn google_reads_back_addresses_ranges_and_zones() {
    let declarations = r#"
        resource "google_compute_address" "api" {}
        resource "google_compute_forwarding_rule" "api" { ip_address = google_compute_address.api.self_link }
        data "google_netblock_ip_ranges" "checks" { range_type = "health-checkers" }
        data "google_compute_zones" "all" {}
        locals { zones = data.google_compute_zones.all.names }
    "#;
    check(
        declarations,
        &[
            ("google_compute_forwarding_rule.api.ip_address", "google_compute_address.api.address"),
            ("data.google_netblock_ip_ranges.checks.cidr_blocks_ipv4[1]", "130.211.0.0/22"),
            (r#"matchkeys(["a", "b"], [local.zones[0], local.zones[1]], [local.zones[1]])"#, r#"["b"]"#),
        ],
    );
}
