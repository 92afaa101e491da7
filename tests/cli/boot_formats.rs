//! Machines that are not set up by cloud-init alone, and joins that are found at boot.

use crate::accounting::public_subnet;
use crate::support::Sandbox;

/// A public subnet, and a group `nodes` whose members may reach one another on `var.ports` alone.
const NETWORK: &str = concat!(
    public_subnet!(),
    r#"
variable "ports" { type = list(number) }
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
"#
);

fn instance(name: &str, arguments: &str) -> String {
    format!(
        "resource \"aws_instance\" \"{name}\" {{\nsubnet_id = aws_subnet.lab.id\niam_instance_profile = \"lab\"\n\
         vpc_security_group_ids = [aws_security_group.nodes.id]\n{arguments}\n}}\n"
    )
}

fn user_data(script: &str) -> String {
    format!("user_data = <<EOT\n#!/bin/bash\n{script}\nEOT")
}

fn k3s_server() -> String {
    instance("server", &format!("tags = {{ Role = \"boss\" }}\n{}", user_data("curl -sfL https://get.k3s.io | sh -")))
}

const K3S_JOIN: &str =
    "curl -sfL https://get.k3s.io | K3S_TOKEN=t K3S_URL=https://${aws_instance.server.private_ip}:6443 sh -";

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
    let association = format!(
        "resource \"aws_ssm_association\" \"join\" {{\nname = \"AWS-RunShellScript\"\nparameters = {{ commands = \"{K3S_JOIN}\" }}\n\
         targets {{\nkey = \"tag:Role\"\nvalues = [\"hand\"]\n}}\n}}\n"
    );
    for worker in [
        instance("worker", &inline),
        instance("worker", uploaded),
        instance("worker", "") + &format!("resource \"terraform_data\" \"join\" {{\n{connection}\n{inline}\n}}\n"),
        instance("worker", "") + &ssh,
        instance("worker", &uploaded.replace("\"/tmp/join.sh", "\"/home/admin/join.sh").replace("bash /tmp", "bash ~")),
        instance(
            "worker",
            &uploaded.replace("\"join.sh", "\"kit").replace("\"/tmp/join.sh", "\"/opt").replace("/tmp", "/opt/kit"),
        ),
        instance(
            "worker",
            &format!(
                "{inline}\nprovisioner \"remote-exec\" {{\non_failure = continue\ninline = [\"curl 10.9.9.9\"]\n}}"
            ),
        ),
        instance("worker", "tags = { Role = \"hand\" }") + &association,
    ] {
        let script = "curl -sfL https://get.k3s.io | K3S_TOKEN=t K3S_URL=https://$1:6443 sh -\n";
        let sandbox = Sandbox::new().file("join.sh", script).file("kit/join.sh", script);
        needs_ports(sandbox, &(k3s_server() + &worker), AT_SERVER, &[6443]);
    }
}

#[test]
fn provisioning_that_cannot_be_followed_is_a_doubt() {
    for added in [
        instance("worker", "provisioner \"remote-exec\" { script = \"missing.sh\" }"),
        instance("worker", &user_data("hive join --as drone")),
        instance("worker", "connection { type = \"winrm\" }\nprovisioner \"remote-exec\" { inline = [\"enrol\"] }"),
        instance("worker", &user_data("k3s server; ssh github.com 'kubeadm join 10.7.1.10:6443'")),
        instance("worker", "") + "resource \"ansible_host\" \"it\" { name = aws_instance.worker.public_ip }\n",
        instance("worker", &user_data("id"))
            + "resource \"terraform_data\" \"it\" {\nprovisioner \"local-exec\" { command = \"ansible-playbook all.yml\" }\n}\n",
        "resource \"talos_machine_configuration_apply\" \"it\" { node = \"192.0.2.7\" }\n".into(),
        instance("worker", "provisioner \"local-exec\" { command = \"k3sup join --ip ${self.public_ip}\" }"),
        "resource \"terraform_data\" \"it\" {\nconnection { host = \"192.0.2.7\" }\nprovisioner \"remote-exec\" { inline = [\"id\"] }\n}\n".into(),
    ] {
        assert_eq!(verdict(&(k3s_server() + &added)), "unknown", "{added}");
    }
}

#[test]
fn a_provisioner_that_dials_nothing_changes_no_verdict() {
    let bastion = instance("bastion", "provisioner \"remote-exec\" { inline = [\"chmod 600 key.pem\"] }");
    assert_eq!((verdict(&(k3s_server() + &bastion)), verdict(&bastion)), ("clean".into(), "unknown".into()));
}

#[test]
fn ignition_fetches_through_its_proxy_and_doubts_what_it_cannot_read() {
    let file = r#"storage = { files = [{ path = "/opt/tool", contents = { source = "https://example.com/tool" } }] }"#;
    let proxy = r#"proxy = { httpProxy = "http://${aws_instance.server.private_ip}:3128" }"#;
    for (config, expected) in [
        (format!("ignition = {{}}, {file}"), "clean"),
        (format!("ignition = {{ {proxy} }}, {file}"), "fault"),
        (
            r#"ignition = {}, systemd = { units = [{ name = "a.service", contents_local = "a" }] }"#.to_owned(),
            "unknown",
        ),
    ] {
        let worker = instance("worker", &format!("user_data = jsonencode({{ {config} }})"));
        assert_eq!(verdict(&(instance("server", &user_data("squid")) + &worker)), expected, "{config}");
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

    let not_enabled = json.replace("enabled = true, ", "").replace("/etc/rancher/k3s/config.yaml", "/opt/k3s.yaml");
    let not_enabled = not_enabled.replace("k3s agent", "k3s agent --config /opt/k3s.yaml");
    assert_eq!(verdict(&(k3s_server() + &instance("worker", &not_enabled))), "unknown");
    let link = "links = [{ path = \"/etc/systemd/system/multi-user.target.wants/k3s.service\" }], files =";
    let linked = instance("worker", &not_enabled.replace("files =", link));
    needs_ports(Sandbox::new(), &(k3s_server() + &linked), AT_SERVER, &[6443]);
}

#[test]
fn ignition_runs_a_script_only_if_its_mode_allows() {
    for (mode, expected) in [("", "fault"), ("mode: 0644", "fault"), ("mode: 0755", "clean"), ("mode: 493", "clean")] {
        let butane = format!(
            r##"data "ct_config" "worker" {{
              content = <<-EOT
                systemd: {{units: [{{name: join.service, enabled: true, contents: "[Service]\nExecStart=/opt/join\n[Install]\nWantedBy=default.target"}}]}}
                storage:
                  files:
                  - path: /opt/join
                    contents: {{inline: "#!/bin/sh\n{K3S_JOIN}"}}
                    {mode}
              EOT
            }}
            "##
        );
        let worker = instance("worker", "user_data = data.ct_config.worker.rendered");
        assert_eq!(verdict(&(k3s_server() + &worker + &butane)), expected, "{mode}");
    }
}

/// A Butane config whose unit runs `join.sh`, which lies beside the Terraform.
const BUTANE: &str = r#"data "ct_config" "worker" {
  files_dir = path.module
  content = <<-EOT
    variant: fcos
    version: 1.5.0
    storage: {files: [{path: /opt/join, mode: 0755, contents: {local: join.sh}}]}
    systemd: {units: [{name: join.service, enabled: true, contents: "[Service]\nExecStart=/opt/join\n[Install]\nWantedBy=a.target"}]}
  EOT
}
"#;
const JOIN_SCRIPT: &str = "#!/bin/sh\ncurl -sfL https://get.k3s.io | sh -s - agent -t t -s https://10.7.1.10:6443\n";

fn image_named(name: &str) -> String {
    format!("data \"aws_ami\" \"os\" {{\nfilter {{\nname = \"name\"\nvalues = [\"{name}\"]\n}}\n}}\n")
}

/// The verdict on a server at 10.7.1.10 and a worker that has these `arguments`.
fn verdict_with_script(arguments: &str, more: &str, script: &str) -> serde_json::Value {
    let server = instance("server", &format!("private_ip = \"10.7.1.10\"\n{}", user_data("k3s server")));
    let main = format!("{NETWORK}{server}{}{more}", instance("worker", arguments));
    check(&Sandbox::new().file("main.tf", main).file("join.sh", script), &[22, 6443])["verdict"].clone()
}

#[test]
fn systemd_starts_only_what_is_installed_and_can_be_executed() {
    let with = |butane: &str, script| verdict_with_script("user_data = data.ct_config.worker.rendered", butane, script);
    assert_eq!(with(BUTANE, JOIN_SCRIPT), "clean");
    assert_eq!(with(BUTANE, JOIN_SCRIPT.trim_start_matches("#!/bin/sh")), "fault");
    let uninstalled = BUTANE.replace("WantedBy=a.target", "");
    assert_eq!(with(&uninstalled, JOIN_SCRIPT), "fault");
    let link = "storage: {links: [{path: /etc/systemd/system/a.target.wants/join.service}], ";
    assert_eq!(with(&uninstalled.replace("storage: {", link), JOIN_SCRIPT), "clean");
}

#[test]
fn an_image_takes_only_its_own_kind_of_user_data() {
    let (ignition, script) = ("data.ct_config.worker.rendered", "file(\"join.sh\")");
    for (image, user_data, expected) in [
        ("fedora-coreos-42.*", ignition, "clean"),
        ("fedora-coreos-42.*", script, "fault"),
        ("fedora-coreos-42.*", "data.ct_config.worker.content", "fault"),
        ("fedora-coreos-42.*", "jsonencode({ ignition = { version = \"2.3.0\" } })", "fault"),
        ("Flatcar-stable-*", script, "clean"),
        ("ubuntu/images/*", ignition, "fault"),
        ("our-ubuntu-*", ignition, "unknown"),
        ("ours-*", ignition, "clean"),
    ] {
        let arguments = format!("ami = data.aws_ami.os.id\nuser_data = {user_data}");
        let verdict = verdict_with_script(&arguments, &(image_named(image) + BUTANE), JOIN_SCRIPT);
        assert_eq!(verdict, expected, "{image} {user_data}");
    }
}

#[test]
fn ignition_takes_only_its_own_version_and_keys_and_cannot_write_to_usr() {
    let config = r##"ami = data.aws_ami.os.id
      user_data = jsonencode({
        ignition = { version = "3.4.0" }
        storage  = { files = [{ path = "/opt/join", mode = 493, contents = { source = "data:;base64,${filebase64("join.sh")}" } }] }
        systemd  = { units = [{ name = "join.service", enabled = true, contents = "[Service]\nExecStart=/opt/join\n[Install]\nWantedBy=multi-user.target" }] }
      })"##;
    for (old, new, expected) in [
        ("/opt/", "/usr/local/bin/", "clean"),
        ("/opt/", "/usr/bin/", "fault"),
        ("3.4.0", "1.5.0", "fault"),
        ("source", "inline", "fault"),
        ("enabled", "enable", "unknown"),
    ] {
        let verdict = verdict_with_script(&config.replace(old, new), &image_named("fedora-coreos-42.*"), JOIN_SCRIPT);
        assert_eq!(verdict, expected, "{new}");
    }
}

#[test]
fn provisioners_have_only_the_rights_of_their_user() {
    for (user, first, destination, expected) in [
        ("ubuntu", "sudo apt-get update", "/tmp/join.sh", "clean"),
        ("ubuntu", "sudo sh -c 'apt-get update'", "/tmp/join.sh", "clean"),
        ("ubuntu", "apt-get update", "/tmp/join.sh", "fault"),
        ("root", "apt-get update", "/opt/join.sh", "clean"),
        ("ubuntu", "true", "/opt/join.sh", "fault"),
        ("ubuntu", "sudo chown ubuntu /opt", "/opt/join.sh", "clean"),
    ] {
        let arguments = format!(
            "connection {{ user = \"{user}\" }}\nprovisioner \"remote-exec\" {{ inline = [\"{first}\"] }}\n\
             provisioner \"file\" {{\nsource = \"join.sh\"\ndestination = \"{destination}\"\n}}\n\
             provisioner \"remote-exec\" {{ inline = [\"set -e\", \"{first}\", \"sh {destination}\"] }}"
        );
        assert_eq!(verdict_with_script(&arguments, "", JOIN_SCRIPT), expected, "{arguments}");
    }
}

#[test]
fn provisioners_upload_plain_files_and_run_under_sh() {
    for (commands, expected) in [
        (r#""/tmp/join.sh""#, "fault"),
        (r#""chmod +x /tmp/join.sh", "/tmp/join.sh""#, "clean"),
        (r#""source /tmp/join.sh""#, "fault"),
        (r##""#!/bin/bash", "source /tmp/join.sh""##, "clean"),
    ] {
        let arguments = format!(
            "ami = data.aws_ami.os.id\nprovisioner \"file\" {{\nsource = \"join.sh\"\ndestination = \"/tmp/join.sh\"\n}}\n\
             provisioner \"remote-exec\" {{ inline = [{commands}] }}"
        );
        assert_eq!(
            verdict_with_script(&arguments, &image_named("ubuntu/images/*"), JOIN_SCRIPT),
            expected,
            "{commands}"
        );
    }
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

    let verdict_of = |resources: &str| {
        check(&Sandbox::new().file("main.tf", format!("{NETWORK}{resources}")), &[6443, 50001])["verdict"].clone()
    };
    let label =
        r#"yamlencode({ machine = { kubelet = { extraArgs = { node-labels = "node-role.kubernetes.io/a=" } } } })"#;
    assert_eq!(verdict_of(&cluster(&applied(label))), "fault");
    let with = |resources: &str, kind: &str, line: &str| {
        resources.replace(&format!("machine_type = {kind:?}"), &format!("machine_type = {kind:?}\n{line}"))
    };
    let secrets = |at: usize| format!("machine_secrets = talos_machine_secrets.it[{at}].machine_secrets");
    let base = cluster(&applied("")) + "resource \"talos_machine_secrets\" \"it\" { count = 2 }\n";
    for (at, expected) in [(0, "clean"), (1, "fault")] {
        assert_eq!(verdict_of(&with(&with(&base, "controlplane", &secrets(0)), "worker", &secrets(at))), expected);
    }

    let mirror = r#"yamlencode({ machine = { registries = { mirrors = { "*" = { endpoints = ["http://10.9.9.9"], skipFallback = SKIP } } } } })"#;
    for (skips, expected) in [("false", "clean"), ("true", "fault")] {
        let main = format!("{NETWORK}{}", cluster(&applied(&mirror.replace("SKIP", skips))));
        assert_eq!(check(&Sandbox::new().file("main.tf", main), &[6443, 50001])["verdict"], expected);
    }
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
        let join = "curl -sfL https://get.k3s.io | K3S_TOKEN=t K3S_URL=https://$SERVER:6443 sh -";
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
        format!("SERVER=$({describe} --instance-ids ${{aws_instance.server.id}} --query '[].PrivateIpAddress')"),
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
    let group = |folder: &str, config: &str| {
        let config = config.replace("QUERY", "\"provider=aws tag_key=Ring tag_value=one\"");
        let script = format!("cat > /etc/{folder}/a.hcl <<END\n{config}\nEND");
        instance("worker", &format!("count = 2\ntags = {{ Ring = \"one\" }}\n{}", user_data(&script)))
    };
    let agents = group("agent", "retry_join = [QUERY]");
    needs_ports(Sandbox::new(), &agents, "aws_instance.worker[1].private_ip:8301", &[8301]);
    let vaults = group("vault.d", "storage \"raft\" {\nretry_join { auto_join = QUERY }\n}");
    needs_ports(Sandbox::new(), &vaults, "aws_instance.worker[1].private_ip:8200", &[8200, 8201]);
    let servers = group("consul.d", "server = true\nretry_join = [QUERY]");
    needs_ports(Sandbox::new(), &servers, "aws_instance.worker[1].private_ip:8301", &[8301, 8300]);
}

#[test]
fn other_kinds_of_cluster_join_at_their_own_ports() {
    let cases: [(&str, &str, &[u16]); 9] = [
        ("docker swarm init", "docker swarm join --token t HOST", &[2377]),
        ("docker swarm init --listen-addr 0.0.0.0:2400", "docker swarm join --token t HOST:2400", &[2400]),
        ("microk8s add-node", "microk8s join HOST:25000/token --worker", &[25000, 16443]),
        ("consul agent -server", "consul agent -retry-join HOST", &[8301, 8300]),
        ("consul agent -server", "printf '{\"retry_join\": [\\n\"HOST\"\\n]}' >/etc/consul.d/a.json", &[8301, 8300]),
        ("nomad agent -server", "echo 'client { servers = [\"HOST\"] }' >/etc/nomad.d/a.hcl", &[4647]),
        (
            "vault server",
            "echo 'storage \"raft\" {\nretry_join { leader_api_addr = \"https://HOST:8200\" }\n}' >/etc/vault.d/a.hcl",
            &[8200, 8201],
        ),
        ("vault server", "vault server; vault operator raft join http://HOST:8200", &[8200, 8201]),
        ("etcd --name a", "etcd --name b --initial-cluster a=http://HOST:2380,b=http://10.9.9.9:2380", &[2380]),
    ];
    for (server, worker, ports) in cases {
        let worker = instance("worker", &user_data(&worker.replace("HOST", "${aws_instance.server.private_ip}")));
        let join = format!("aws_instance.server.private_ip:{}", ports[0]);
        needs_ports(Sandbox::new(), &(instance("server", &user_data(server)) + &worker), &join, ports);
    }
}

#[test]
fn an_address_that_an_unfamiliar_program_is_given_may_be_dialled() {
    for (script, expected) in [
        ("hive --queen HOST:6443", "clean"),
        ("hive --queen HOST:7000", "unknown"),
        ("docker run -e QUEEN=http://HOST hive/drone", "unknown"),
        ("echo 'queen: HOST:7000' >/etc/hive/main.yaml; systemctl start hive", "unknown"),
        ("echo 'queen: HOST:7000' >/etc/hive/main.yaml", "clean"),
        ("logger HOST:7000; source <(kubectl completion bash)", "clean"),
    ] {
        // Without a join of its own, the program might hold that.
        let joined = format!("k3s agent --token t --server https://HOST:6443; {script}");
        let worker = instance("worker", &user_data(&joined.replace("HOST", "${aws_instance.server.private_ip}")));
        assert_eq!(verdict(&(k3s_server() + &worker)), expected, "{script}");
    }
}

#[test]
fn a_kubelet_may_join_eks_on_its_own_port() {
    let cluster = "resource \"aws_eks_cluster\" \"it\" {\nvpc_config {\nsubnet_ids = [aws_subnet.lab.id]\n\
        endpoint_private_access = true\nsecurity_group_ids = [aws_security_group.nodes.id]\n}\n}\n";
    let script = "echo 'clusters: [{cluster: {server: ${aws_eks_cluster.it.endpoint}}}]' >/var/lib/kubelet/kubeconfig";
    let sandbox =
        Sandbox::new().file("main.tf", format!("{NETWORK}{cluster}{}", instance("worker", &user_data(script))));
    let report = check(&sandbox, &[443]);
    assert_eq!(report["machines"][0]["joins"][0], "aws_eks_cluster.it.endpoint:443");
    assert_eq!(report["verdict"], "clean", "{:#}", report["findings"]);
}

#[test]
fn templates_compare_indexes_and_addresses_with_words() {
    let template = r##"data "template_file" "it" {
      vars     = { index = 1, first = aws_instance.server.private_ip }
      template = "#!/bin/sh\n%%{if index == \"1\" && first != \"none\"}k3s agent -s https://$${first}:6443%%{endif}"
    }
    "##;
    let worker = instance("worker", "user_data = data.template_file.it.rendered");
    needs_ports(Sandbox::new(), &(k3s_server() + template + &worker), AT_SERVER, &[6443]);
}

#[test]
fn a_join_that_is_stored_for_another_machine_is_followed() {
    const PRINT: &str = "kubeadm token create --print-join-command";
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
        (format!("{PRINT} >/root/enrol\naws s3 cp /root/enrol s3://lab"), "aws s3 cp s3://lab/enrol - | sh"),
        (
            format!("{PRINT} >/root/enrol\naws s3api put-object --bucket lab --key in --body /root/enrol"),
            "aws s3api get-object --bucket lab --key in /tmp/in; sh /tmp/in",
        ),
        (format!("{PRINT} >/root/enrol"), "scp root@$SERVER:/root/enrol /tmp/; sh /tmp/enrol"),
        (format!("{PRINT} >/var/www/enrol"), "curl http://$SERVER:6443/enrol | sh"),
        (String::new(), "$(ssh $SERVER sudo kubeadm token create --print-join-command)"),
        (
            r#"aws ssm put-parameter --name api --value "{\"at\": \"$(ip -o address | cut -f4)\"}""#.to_owned(),
            "kubeadm join $(aws ssm get-parameter --name api | jq -r .at):6443",
        ),
        (
            "aws ssm put-parameter --name leader --value $(ec2-metadata -i)".to_owned(),
            "ID=$(aws ssm get-parameter --name leader)\n\
             kubeadm join $(aws ec2 describe-instances --instance-ids $ID --query PrivateIpAddress):6443",
        ),
        (
            format!(
                "aws ssm put-parameter --name join --value \"$({PRINT} | sed s/127.0.0.1:443/$(hostname -i):6443/)\""
            ),
            "aws ssm get-parameter --name join | tr -d '\\r' | sh",
        ),
    ] {
        let server = instance("server", &user_data(&format!("kubeadm init\n{stores}")));
        let worker = instance("worker", &user_data(&fetches.replace("$SERVER", "${aws_instance.server.private_ip}")));
        let ports: &[u16] = if fetches.contains("scp ") || fetches.contains("ssh ") { &[6443, 22] } else { &[6443] };
        needs_ports(Sandbox::new(), &(server + &worker), AT_SERVER, ports);
    }
    for (founds, prints, joins, port) in [
        ("docker swarm init", "docker swarm join-token worker | grep docker", "sh /tmp/in", 2377),
        ("k0s controller", "k0s token create", "k0s worker --token-file /tmp/in", 6443),
    ] {
        let server = instance("server", &user_data(&format!("{founds}\n{prints} | aws s3 cp - s3://lab/in")));
        let worker = instance("worker", &user_data(&format!("aws s3 cp s3://lab/in /tmp/in; {joins}")));
        needs_ports(Sandbox::new(), &(server + &worker), &format!("aws_instance.server.private_ip:{port}"), &[port]);
    }
    let object = format!("resource \"aws_s3_object\" \"it\" {{\nkey = \"enrol.sh\"\ncontent = \"{K3S_JOIN}\"\n}}\n");
    let worker = instance("worker", &user_data("aws s3 cp s3://lab/enrol.sh - | sh"));
    needs_ports(Sandbox::new(), &(k3s_server() + &worker + &object), AT_SERVER, &[6443]);
}
