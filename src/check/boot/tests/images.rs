//! What a stock image makes of a script: the programs that it lacks, its `sh`, and its use as a NAT instance.

use super::*;

pub const AMAZON_LINUX: &str = "al2023-ami-2023.*-x86_64";
pub const JAMMY: &str = "ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-*";

/// The findings when `host` has an image of this name and runs `user_data`.
pub fn on_image(image: &str, user_data: &str, others: &str) -> String {
    let host = format!(
        r#"
data "aws_ami" "os" {{
  owners     = ["amazon"]
  name_regex = "{image}"
}}
resource "aws_instance" "host" {{
  ami               = data.aws_ami.os.id
  instance_type     = "t3.small"
  subnet_id         = aws_subnet.open.id
  source_dest_check = false
  user_data         = <<EOT
{user_data}
EOT
}}
"#
    );
    summary(&trace(&[("main.tf", &[NETWORK, &host, others].concat())], &Facts::default()))
}

#[test]
fn a_program_that_the_image_lacks_fails_until_something_may_have_installed_it() {
    let lost = "error bad-boot-config";
    for (first, expected) in [
        ("apt-get update", lost),
        ("dnf install -y jq; apt-get update", lost),
        ("docker pull a", lost),
        ("dnf install -y moby-engine; docker pull a", ""),
        ("apt-get update || dnf makecache", ""),
        ("if command -v apt-get; then apt-get update; fi", ""),
    ] {
        let script = format!("#!/bin/bash\nset -e\n{first}\ncurl -sfL https://get.k3s.io | sh -");
        assert_eq!(on_image(AMAZON_LINUX, &script, ""), expected, "{first}");
        assert_eq!(on_image("shop-al2023-*", &script, ""), "", "{first}");
    }
}

#[test]
fn the_release_tells_whether_dash_has_pipefail() {
    let script = "#!/bin/sh\nset -o pipefail\ncurl -sfL https://get.k3s.io | sh -";
    assert_eq!(on_image(JAMMY, script, ""), "error bad-boot-config");
    assert_eq!(on_image("debian-13-amd64-*", script, ""), "");
    assert_eq!(on_image("ubuntu/images/*", script, ""), "unknown unknown");
}

#[test]
fn a_nat_instance_needs_forwarding_the_right_interface_and_the_right_range() {
    let route = r#"
resource "aws_route_table" "closed" {
  vpc_id = aws_vpc.main.id
  route {
    cidr_block           = "0.0.0.0/0"
    network_interface_id = aws_instance.host.primary_network_interface_id
  }
}
resource "aws_route_table_association" "closed" {
  subnet_id      = aws_subnet.closed.id
  route_table_id = aws_route_table.closed.id
}
"#;
    let others = route.to_owned() + &instance("client", "closed", "curl -fO https://a.example/b");
    let (on, saved) = ("sysctl -w net.ipv4.ip_forward=1", "echo net.ipv4.ip_forward=1 >/etc/sysctl.d/nat.conf");
    let stopped = "error no-route";
    for (forwarding, options, expected) in [
        (on, "", ""),
        (on, "-o ens5 -s 10.0.0.0/16", ""),
        (on, "! -o eth0 ! -s 10.0.1.0/24", ""),
        (on, "-o eth0", stopped),
        (on, "-s 10.0.1.0/24", stopped),
        (on, "-t filter", stopped),
        (on, "-p udp", "unknown unknown"),
        (on, "-j MASQUERADE; iptables -t nat -F #", "unknown unknown"),
        (&format!("{on}; iptables -P FORWARD DROP"), "", "unknown unknown"),
        (&format!("{on}; iptables -P FORWARD DROP; iptables -A FORWARD -s 10.0.0.0/8 -j ACCEPT"), "", ""),
        (&format!("{on}; iptables -P FORWARD DROP; iptables -A FORWARD -j LOG"), "", "unknown unknown"),
        (&format!("{on}; iptables -P FORWARD DROP; iptables -D FORWARD -j ACCEPT"), "", "unknown unknown"),
        (saved, "", stopped),
        (&format!("{saved}; {on}"), "-o eth0", stopped),
        (&format!("{saved}; sysctl -p"), "", stopped),
        (&format!("{saved}; sysctl -p /etc/sysctl.d/nat.conf"), "", ""),
        (&format!("{saved}; sysctl --system"), "", ""),
        (&format!("{saved}; tune-kernel"), "", "unknown unknown"),
    ] {
        let script = format!("#!/bin/bash\n{forwarding}\niptables -t nat -A POSTROUTING {options} -j MASQUERADE");
        assert_eq!(on_image(JAMMY, &script, &others), expected, "{script}");
    }
}

#[test]
fn on_a_stock_image_a_server_that_is_given_no_token_makes_one_up() {
    let join = "curl -sfL https://get.k3s.io | K3S_TOKEN=t K3S_URL=https://${aws_instance.host.private_ip}:6443 sh -";
    let agent = instance("agent", "open", join);
    let server = "#!/bin/sh\ncurl -sfL https://get.k3s.io | sh -s -";
    assert_eq!(on_image(JAMMY, server, &agent), "error bad-boot-config");
    assert_eq!(on_image(JAMMY, &format!("{server} --token t"), &agent), "");
    assert_eq!(on_image(JAMMY, &format!("{server} --token u --agent-token t"), &agent), "");
    assert_eq!(on_image(JAMMY, &format!("{server} --token u --agent-token v"), &agent), "error bad-boot-config");
    assert_eq!(on_image(JAMMY, &format!("{server} --token u --agent-token $(cat /t)"), &agent), "");
    assert_eq!(on_image("shop-*", server, &agent), "warning bad-boot-config");
}
