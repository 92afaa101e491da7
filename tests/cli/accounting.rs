//! Nothing is dropped: each machine beside a healthy one is read, idle or a doubt.

use crate::support::Sandbox;

/// A public subnet whose hosts reach one another.
macro_rules! public_subnet {
    () => {
        r#"
provider "aws" { region = "eu-north-1" }
resource "aws_vpc" "lab" { cidr_block = "10.7.0.0/16" }
resource "aws_internet_gateway" "lab" { vpc_id = aws_vpc.lab.id }
resource "aws_route" "out" {
  route_table_id         = aws_vpc.lab.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.lab.id
}
resource "aws_subnet" "lab" {
  vpc_id                  = aws_vpc.lab.id
  cidr_block              = "10.7.1.0/24"
  map_public_ip_on_launch = true
}"#
    };
}
pub(crate) use public_subnet;

/// That, and a k3s server in it.
pub const HEALTHY: &str = concat!(
    public_subnet!(),
    r##"
resource "aws_instance" "first" {
  subnet_id = aws_subnet.lab.id
  user_data = "#!/bin/sh\ncurl -sfL https://get.k3s.io | sh -\n"
}
"##
);

pub fn instance(arguments: &str) -> String {
    format!("resource \"aws_instance\" \"other\" {{\n  subnet_id = aws_subnet.lab.id\n  {arguments}\n}}\n")
}

pub fn running(script: &str) -> String {
    instance(&format!("user_data = <<EOT\n#!/bin/bash\n{script}\nEOT"))
}

/// The output's verdict, and that of each machine but the healthy one.
fn verdicts(added: &str) -> String {
    let report = Sandbox::new().file("main.tf", format!("{HEALTHY}{added}")).run("check . --format json").json();
    let machines = report["machines"].as_array().unwrap().iter().filter(|it| it["source"] != "aws_instance.first");
    let words = [&report].into_iter().chain(machines).map(|it| it["verdict"].as_str().unwrap());
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_machine_without_a_boot_config_is_idle_unless_something_makes_it_a_member() {
    for (added, expected) in [
        (instance(""), "clean idle"),
        (instance(r#"tags = { "kubernetes.io/cluster/lab" = "owned" }"#), "unknown unknown"),
        (instance(r#"tags = { KubernetesCluster = "lab", "k8s.io/role/bastion" = "1" }"#), "clean idle"),
        (instance("provisioner \"remote-exec\" { inline = [\"date\"] }"), "clean clean"),
        (instance("provisioner \"local-exec\" { command = \"date\" }"), "clean idle"),
        (instance("provisioner \"remote-exec\" {\n when = destroy\n inline = [\"./leave\"]\n}"), "clean idle"),
        (instance("provisioner \"remote-exec\" { inline = [\"./join\"] }"), "unknown unknown"),
    ] {
        assert_eq!(verdicts(&added), expected, "{added}");
    }
}

#[test]
fn a_script_that_is_not_in_the_files_is_a_doubt_unless_the_join_is_traced() {
    let join = "curl -sfL https://get.k3s.io | K3S_TOKEN=t K3S_URL=https://${aws_instance.first.private_ip}:6443 sh -";
    for script in [
        "/srv/enrol",
        "bash /srv/k3s-enrol.sh",
        "python3 /srv/enrol.py",
        "wget -qO- https://tools.example.org/enrol | bash",
        "eval \"$(curl -s https://tools.example.org/command)\"",
        "ansible-pull -U https://git.example.org/site.git",
    ] {
        assert_eq!(verdicts(&running(script)), "unknown unknown", "{script}");
        assert_eq!(verdicts(&running(&format!("{script}\n{join}"))), "clean clean", "{script}");
    }
    assert_eq!(verdicts(&running(". /etc/os-release\n/usr/bin/systemctl restart chrony")), "clean clean");
}

#[test]
fn a_resource_that_starts_machines_anywhere_is_at_least_unknown() {
    for (kind, arguments, expected) in [
        ("azurerm_kubernetes_cluster_node_pool", "", "unknown unknown"),
        ("vultr_instance", "", "unknown unknown"),
        ("aws_ec2_fleet", "", "unknown unknown"),
        ("aws_cloudformation_stack_set_instance", "", "unknown unknown"),
        ("spotinst_ocean_ecs", "", "unknown unknown"),
        ("acme_widget", "user_data = \"#!/bin/sh\"", "unknown unknown"),
        ("google_sql_database_instance", "", "clean"),
        ("aws_sqs_queue", "", "clean"),
    ] {
        assert_eq!(verdicts(&format!("resource \"{kind}\" \"it\" {{\n{arguments}\n}}\n")), expected, "{kind}");
    }
}

#[test]
fn a_module_that_is_not_downloaded_may_hold_machines() {
    let call = |source: &str| verdicts(&format!("module \"it\" {{ source = \"{source}\" }}\n"));
    assert_eq!(call("acme/workers/aws"), "unknown");
    assert_eq!(call("terraform-aws-modules/kms/aws"), "clean");
}

/// A fixture's output with its machines moved to a cloud that is not modelled.
fn on_another_cloud(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::with_output_of(fixture);
    let text = sandbox.read("out/kubernetes.tf").replace("aws_autoscaling_group", "other_group");
    let text = text.replace("resource \"aws_launch_template\"", "resource \"other_server\"");
    let text = text.replace("aws_launch_template.", "other_server.");
    sandbox.write("out/kubernetes.tf", text.replace("aws_lb_listener", "other_listener"));
    sandbox
}

#[test]
fn kops_on_any_cloud_gets_the_checks_that_need_no_network() {
    let causes = |sandbox: &Sandbox| {
        let report = sandbox.run("check out --format json").json();
        let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "warning");
        findings.map(|finding| finding["cause"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(causes(&on_another_cloud("minimal-ipv6")), "unknown");

    let edit = |fixture: &str, file: &str, old: &str, new: &str| {
        let sandbox = on_another_cloud(fixture);
        let path = sandbox.files("out").into_keys().find(|path| path.contains(file)).unwrap();
        let text = regex::Regex::new(old).unwrap().replace(&sandbox.read(&format!("out/{path}")), new).into_owned();
        sandbox.write(&format!("out/{path}"), text);
        causes(&sandbox)
    };
    let server = r"https://\S+:3988";
    assert_eq!(edit("minimal-ipv6", "nodeupconfig-nodes", "^", "# edited\n"), "config-hash unknown");
    assert_eq!(
        edit("minimal-ipv6", "completed.spec", r"dns:\s+type: \w+", "dns:\n      type: None"),
        "unresolvable-name unknown"
    );
    assert_eq!(edit("minimal-ipv6", "template_nodes", server, "https://172.20.1.9:3988"), "address-family unknown");
    assert_eq!(edit("minimal", "template_nodes", server, "https://192.168.200.9:3988"), "no-route unknown");
}

#[test]
fn identical_machines_share_the_verdict_of_those_that_are_traced() {
    let many =
        instance("count = 40\nuser_data = \"#!/bin/sh\\nk3s agent -s https://${aws_instance.first.private_ip}:1\"");
    let run = Sandbox::new().file("main.tf", format!("{HEALTHY}{many}")).run("check .");
    assert!(run.stdout.contains("aws_instance.other (40)   fault: joins"), "{}", run.stdout);
}

#[test]
fn a_proxy_among_the_machines_needs_a_way_out_of_its_own() {
    let client =
        running("curl -x http://${aws_instance.proxy.private_ip}:3128 https://example.com/tool; systemctl start httpd");
    for (arguments, expected) in [
        ("", "clean clean idle"),
        ("associate_public_ip_address = false", "fault fault idle"),
        (
            "associate_public_ip_address = false\nuser_data = \"#!/bin/sh\\necho cache_peer up >/etc/squid/squid.conf; systemctl start squid\"",
            "clean clean clean",
        ),
    ] {
        assert_eq!(verdicts(&(instance(arguments).replace("other", "proxy") + &client)), expected, "{arguments}");
    }
}
