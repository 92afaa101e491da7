//! Each public item of every release, used as a program written against that release uses it.

use std::path::Path;
use std::process::ExitCode;

use goldpath::{CloudProvider, Harness, select_control_plane_addresses};

#[test]
fn the_harness_keeps_its_signatures() {
    let generate = |_: &Path, _: &Path| -> Result<(), Box<dyn std::error::Error>> { Ok(()) };
    let _: Harness = Harness::new(".").command(["true"]).generator(generate);
    let _: fn(Harness) -> ExitCode = Harness::run;
    let _: fn() -> ExitCode = goldpath::run_cli;
}

#[test]
fn addresses_are_selected_for_each_released_cloud() {
    use CloudProvider::{Aws, Azure, DigitalOcean, Gce, Hetzner, Linode, Metal, OpenStack, Scaleway};
    let networks: [ipnet::IpNet; 1] = ["10.0.0.0/16".parse::<goldpath::IpNet>().unwrap()];
    let kept = [Aws, Azure, DigitalOcean, Gce, Hetzner, Linode, Metal, OpenStack, Scaleway]
        .map(|cloud| select_control_plane_addresses(cloud, &networks, false, &["10.0.0.4", "192.0.2.4"]).len());
    assert_eq!(kept, [1, 2, 2, 1, 1, 0, 2, 1, 2]);
}
