//! Machines that are not set up by cloud-init alone, and joins that are found at boot.

use crate::support::Sandbox;

/// A public subnet, and a group `nodes` whose members may reach one another on `var.ports` alone.
const NETWORK: &str = r#"
provider "aws" { region = "eu-north-1" }
variable "ports" { type = list(number) }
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
}
resource "aws_security_group" "nodes" {
  vpc_id = aws_vpc.lab.id
  dynamic "ingress" {
    for_each = var.ports
    content {
      protocol  = "tcp"
      from_port = ingress.value
      to_port   = ingress.value
      self      = true
    }
  }
  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}
"#;

fn instance(name: &str, arguments: &str) -> String {
    format!(
        "resource \"aws_instance\" \"{name}\" {{\nsubnet_id = aws_subnet.lab.id\n\
         vpc_security_group_ids = [aws_security_group.nodes.id]\n{arguments}\n}}\n"
    )
}

fn user_data(script: &str) -> String {
    format!("user_data = <<EOT\n#!/bin/bash\n{script}\nEOT")
}

fn k3s_server() -> String {
    instance("server", &format!("tags = {{ Role = \"boss\" }}\n{}", user_data("curl -sfL https://get.k3s.io | sh -")))
}

const K3S_JOIN: &str = "curl -sfL https://get.k3s.io | K3S_URL=https://${aws_instance.server.private_ip}:6443 sh -";

fn check(sandbox: &Sandbox, ports: &[u16]) -> serde_json::Value {
    sandbox.run(&format!("check . --format json --var 'ports={ports:?}'")).json()
}

/// The worker joins at `join`. The cluster is clean with all of `ports` open, and a fault with any one of them closed.
#[track_caller]
fn needs_ports(sandbox: Sandbox, resources: &str, join: &str, ports: &[u16]) {
    let sandbox = sandbox.file("main.tf", format!("{NETWORK}{resources}"));
    let report = check(&sandbox, ports);
    assert_eq!(report["verdict"], "clean", "{resources}\n{:#}", report["findings"]);
    let mut machines = report["machines"].as_array().unwrap().iter();
    let worker = machines.find(|it| it["source"].as_str().unwrap().starts_with("aws_instance.worker")).unwrap();
    assert!(worker["joins"].as_array().unwrap().contains(&join.into()), "{resources}\n{worker}");
    for closed in ports {
        let open: Vec<u16> = ports.iter().copied().filter(|port| port != closed).collect();
        assert_eq!(check(&sandbox, &open)["findings"][0]["cause"], "security-group", "{resources}\nwithout {closed}");
    }
}

#[track_caller]
fn verdict(resources: &str) -> serde_json::Value {
    check(&Sandbox::new().file("main.tf", format!("{NETWORK}{resources}")), &[6443])["verdict"].clone()
}

const AT_SERVER: &str = "aws_instance.server.private_ip:6443";

#[test]
fn provisioners_are_followed_on_the_machine_that_they_connect_to() {
    let inline = format!("provisioner \"remote-exec\" {{ inline = [\"set -e\", \"{K3S_JOIN}\"] }}");
    let connection = "connection { host = aws_instance.worker.public_ip }";
    let uploaded = r#"
        provisioner "file" {
          source      = "join.sh"
          destination = "/tmp/join.sh"
        }
        provisioner "remote-exec" { inline = ["sudo bash /tmp/join.sh ${aws_instance.server.private_ip}"] }"#;
    let ssh = format!(
        "resource \"ssh_resource\" \"join\" {{\nhost = aws_instance.worker.public_ip\ncommands = [\"{K3S_JOIN}\"]\n}}\n"
    );
    for worker in [
        instance("worker", &inline),
        instance("worker", uploaded),
        instance("worker", "") + &format!("resource \"terraform_data\" \"join\" {{\n{connection}\n{inline}\n}}\n"),
        instance("worker", "") + &ssh,
    ] {
        let sandbox = Sandbox::new().file("join.sh", "curl -sfL https://get.k3s.io | K3S_URL=https://$1:6443 sh -\n");
        needs_ports(sandbox, &(k3s_server() + &worker), AT_SERVER, &[6443]);
    }
}

#[test]
fn provisioning_that_cannot_be_followed_is_a_doubt() {
    for added in [
        instance("worker", "provisioner \"remote-exec\" { script = \"missing.sh\" }"),
        instance("worker", "provisioner \"local-exec\" { command = \"k3sup join --ip ${self.public_ip}\" }"),
        "resource \"terraform_data\" \"it\" {\nconnection { host = \"192.0.2.7\" }\nprovisioner \"remote-exec\" { inline = [\"id\"] }\n}\n".into(),
    ] {
        assert_eq!(verdict(&(k3s_server() + &added)), "unknown", "{added}");
    }
}

#[test]
fn ignition_writes_files_and_starts_units() {
    let unit = "[Service]\\nExecStart=/usr/bin/k3s agent\\n[Install]\\nWantedBy=multi-user.target\\n";
    let config = "server: https://${aws_instance.server.private_ip}:6443";
    let butane = format!(
        r#"data "ct_config" "worker" {{
          content  = yamlencode({{ variant = "flatcar", systemd = {{ units = [{{ name = "k3s.service", enabled = true, contents = "{unit}" }}] }} }})
          snippets = [yamlencode({{ storage = {{ files = [{{ path = "/etc/rancher/k3s/config.yaml", contents = {{ inline = "{config}" }} }}] }} }})]
        }}
        "#
    );
    let json = format!(
        r#"user_data = jsonencode({{
          ignition = {{ version = "3.4.0" }}
          storage  = {{ files = [{{ path = "/etc/rancher/k3s/config.yaml", contents = {{ source = "data:;base64,${{base64encode("{config}")}}" }} }}] }}
          systemd  = {{ units = [{{ name = "k3s.service", enabled = true, contents = "{unit}" }}] }}
        }})"#
    );
    let provider = format!(
        r#"data "ignition_systemd_unit" "k3s" {{
          name    = "k3s.service"
          content = "{unit}"
        }}
        data "ignition_file" "config" {{
          path = "/etc/rancher/k3s/config.yaml"
          content {{ content = "{config}" }}
        }}
        data "ignition_config" "worker" {{
          files   = [data.ignition_file.config.rendered]
          systemd = [data.ignition_systemd_unit.k3s.rendered]
        }}
        "#
    );
    let pointer =
        r#"user_data = jsonencode({ ignition = { config = { replace = { source = "s3://configs/worker.ign" } } } })"#;
    let object =
        "resource \"aws_s3_object\" \"it\" {\nkey = \"worker.ign\"\ncontent = data.ct_config.worker.rendered\n}\n";
    for worker in [
        instance("worker", "user_data_base64 = base64encode(data.ct_config.worker.rendered)") + &butane,
        instance("worker", &json),
        instance("worker", "user_data = data.ignition_config.worker.rendered") + &provider,
        instance("worker", pointer) + &butane + object,
    ] {
        needs_ports(Sandbox::new(), &(k3s_server() + &worker), AT_SERVER, &[6443]);
    }
    assert_eq!(verdict(&(k3s_server() + &instance("worker", pointer))), "unknown");
}

#[test]
fn talos_joins_at_its_endpoint_and_asks_trustd_for_a_certificate() {
    let config = |name: &str, kind: &str| {
        format!(
            "data \"talos_machine_configuration\" \"{name}\" {{\nmachine_type = \"{kind}\"\ncluster_endpoint = \"https://10.7.1.10:6443\"\n}}\n"
        )
    };
    let given = |name: &str| format!("user_data = data.talos_machine_configuration.{name}.machine_configuration");
    let server = config("server", "controlplane")
        + &instance("server", &format!("private_ip = \"10.7.1.10\"\n{}", given("server")));
    let applied = |patches: &str| {
        instance("worker", "")
            + &format!(
                "resource \"talos_machine_configuration_apply\" \"it\" {{\nnode = aws_instance.worker.private_ip\nconfig_patches = [{patches}]\n\
                 machine_configuration_input = data.talos_machine_configuration.worker.machine_configuration\n}}\n"
            )
    };
    let cluster = |worker: &str| format!("{server}{}{worker}", config("worker", "worker"));
    for worker in [instance("worker", &given("worker")), applied("")] {
        needs_ports(Sandbox::new(), &cluster(&worker), "10.7.1.10:6443", &[6443, 50001]);
    }
    let patch = r#"jsonencode([{ op = "replace", path = "/cluster/controlPlane", value = { endpoint = "https://10.7.1.10:50001" } }])"#;
    let sandbox = Sandbox::new().file("main.tf", format!("{NETWORK}{}", cluster(&applied(patch))));
    assert_eq!(check(&sandbox, &[6443, 50001])["findings"][0]["cause"], "no-listener");
}

#[test]
fn a_k0sctl_config_in_an_output_gives_each_machine_its_role() {
    let output = r#"output "k0sctl" {
      value = yamlencode({
        apiVersion = "k0sctl.k0sproject.io/v1beta1"
        spec = { hosts = [
          { role = "controller", ssh = { address = aws_instance.server.public_ip } },
          { role = "worker", ssh = { address = aws_instance.worker.public_ip } },
        ] }
      })
    }"#;
    needs_ports(Sandbox::new(), &(instance("server", "") + &instance("worker", "") + output), AT_SERVER, &[6443, 8132]);
}

#[test]
fn a_tag_filter_finds_the_machines_that_have_the_tags() {
    let worker = |lookup: &str| {
        let join = "curl -sfL https://get.k3s.io | K3S_URL=https://$SERVER:6443 sh -";
        k3s_server() + &instance("worker", &user_data(&format!("{lookup}\n{join}")))
    };
    let describe = "aws ec2 describe-instances";
    for lookup in [
        format!("SERVER=$({describe} --filters Name=tag:Role,Values=boss --query '[].PrivateIpAddress' --output text)"),
        format!(
            r#"SERVER=$({describe} --filters '[{{"Name": "tag-value", "Values": ["bo*"]}}]' | jq -r '..|.PrivateIpAddress?' | head -1)"#
        ),
        format!(
            "ID=$({describe} --filters Name=tag-key,Values=Role --query '[].InstanceId')\nSERVER=$({describe} --instance-ids $ID --query '[].PrivateIpAddress')"
        ),
    ] {
        needs_ports(Sandbox::new(), &worker(&lookup), AT_SERVER, &[6443]);
    }
    assert_eq!(
        verdict(&worker(&format!(
            "SERVER=$({describe} --filters Name=tag:Role,Values=chief --query PrivateIpAddress)"
        ))),
        "unknown"
    );
}

#[test]
fn agents_that_join_by_tags_reach_one_another_on_their_own_ports() {
    let group = |line: &str| {
        let script = format!("cat > /etc/agent.hcl <<END\n{line} = \"provider=aws tag_key=Ring tag_value=one\"\nEND");
        instance("worker", &format!("count = 2\ntags = {{ Ring = \"one\" }}\n{}", user_data(&script)))
    };
    needs_ports(Sandbox::new(), &group("retry_join"), "aws_instance.worker[1].private_ip:8301", &[8301]);
    needs_ports(Sandbox::new(), &group("auto_join"), "aws_instance.worker[1].private_ip:8200", &[8200, 8201]);
}

#[test]
fn a_join_that_is_stored_for_another_machine_is_followed() {
    let own = "$(curl -s http://169.254.169.254/latest/meta-data/local-ipv4)";
    for (stores, fetches) in [
        (
            "aws ssm put-parameter --name /lab/join --value \"$(kubeadm token create --print-join-command)\""
                .to_owned(),
            "eval \"$(aws ssm get-parameter --name /lab/join | jq -r .Parameter.Value)\"",
        ),
        (
            "kubeadm token create --print-join-command > /root/enrol\naws s3 cp /root/enrol s3://lab/keys/".to_owned(),
            "aws s3 cp s3://lab/keys/enrol /tmp/enrol\nsh /tmp/enrol",
        ),
        (
            format!("aws secretsmanager put-secret-value --secret-id api --secret-string {own}"),
            "kubeadm join $(aws secretsmanager get-secret-value --secret-id api --query SecretString --output text):6443",
        ),
    ] {
        let server = instance("server", &user_data(&format!("kubeadm init\n{stores}")));
        needs_ports(Sandbox::new(), &(server + &instance("worker", &user_data(fetches))), AT_SERVER, &[6443]);
    }
    let object = format!("resource \"aws_s3_object\" \"it\" {{\nkey = \"enrol.sh\"\ncontent = \"{K3S_JOIN}\"\n}}\n");
    let worker = instance("worker", &user_data("aws s3 cp s3://lab/enrol.sh - | sh"));
    needs_ports(Sandbox::new(), &(k3s_server() + &worker + &object), AT_SERVER, &[6443]);
}
