//! Ordinary hosts: their routes, their packages, their databases, and what AWS refuses to start.

use super::images::{AMAZON_LINUX, JAMMY, on_image};
use super::*;

fn findings(blocks: &str) -> String {
    summary(&trace(&[("main.tf", &[NETWORK, blocks].concat())], &Facts::default()))
}

#[test]
fn a_default_route_of_its_own_may_pass_the_route_table_by() {
    let second = "resource \"aws_network_interface\" \"second\" {\nsubnet_id = aws_subnet.open.id\n\
        attachment { instance = aws_instance.host.id }\n}\n";
    for (route, interfaces, expected) in [
        ("via 10.0.1.1 dev ens6", second, "unknown unknown"),
        ("via $(cat /run/gateway)", second, "unknown unknown"),
        ("via 10.0.1.1 table 100", second, "error no-route"),
        ("via 10.0.2.77", "", "unknown unknown"),
        ("via 10.0.2.1", second, "error no-route"),
        ("via $(cat /run/gateway)", "", "error no-route"),
    ] {
        let host = instance("host", "closed", &format!("ip route replace default {route}\ncurl -f https://a.example"));
        assert_eq!(findings(&(host + interfaces)), expected, "{route}");
    }
}

#[test]
fn a_host_whose_script_stops_before_its_services_has_not_booted() {
    let script = |rest: &str| format!("#!/bin/bash\nset -e\ndnf install -y nginx\n{rest}");
    assert_eq!(on_image(AMAZON_LINUX, &script("systemctl start nginx"), ""), "");
    assert_eq!(on_image(AMAZON_LINUX, &script("apt-get clean; systemctl start nginx"), ""), "error bad-boot-config");
    assert_eq!(on_image(AMAZON_LINUX, &script("systemctl start nginx; apt-get clean"), ""), "warning bad-boot-config");
}

#[test]
fn an_image_needs_an_instance_type_of_its_architecture() {
    let script = "#!/bin/sh\ncurl -f https://a.example";
    assert_eq!(on_image(JAMMY, script, ""), "");
    assert_eq!(on_image(&JAMMY.replace("amd64", "arm64"), script, ""), "error bad-boot-config");
    assert_eq!(on_image(&JAMMY.replace("amd64", "*"), script, ""), "");

    let group = |arguments: &str| {
        let cluster = "resource \"aws_eks_cluster\" \"it\" {\nvpc_config { subnet_ids = [aws_subnet.open.id] }\n}\n";
        let start = "cluster_name = aws_eks_cluster.it.id\nsubnet_ids = [aws_subnet.open.id]";
        findings(&format!("{cluster}resource \"aws_eks_node_group\" \"it\" {{\n{start}\n{arguments}\n}}\n"))
    };
    let refuses = |arguments| group(arguments).contains("error bad-boot-config");
    assert!(refuses("instance_types = [\"t3.large\", \"t4g.large\"]"));
    assert!(refuses("instance_types = [\"g5.xlarge\"]\nami_type = \"AL2023_ARM_64_STANDARD\""));
    assert!(!refuses("instance_types = [\"c6gn.large\"]\nami_type = \"AL2023_ARM_64_STANDARD\""));
    assert!(!refuses("instance_types = [\"g4dn.xlarge\", \"m7i-flex.large\"]"));
}

#[test]
fn a_repository_that_was_shut_down_is_a_warning() {
    let script = |host| format!("echo 'deb https://{host}/ a main' >/etc/apt/sources.list.d/k.list; apt-get update");
    assert_eq!(findings(&instance("host", "open", &script("apt.kubernetes.io"))), "warning bad-boot-config");
    assert_eq!(findings(&instance("host", "open", &script("pkgs.k8s.io"))), "");
}

#[test]
fn what_comes_with_a_package_or_a_source_tree_is_a_program_and_no_unread_script() {
    for (command, expected) in [
        ("/opt/shop/venv/bin/gunicorn app", ""),
        ("./configure --prefix=/usr", ""),
        ("python3 manage.py migrate", ""),
        ("php artisan migrate", ""),
        ("/opt/shop/bin/run", "unknown unknown"),
        ("/opt/shop/configure", "unknown unknown"),
    ] {
        assert_eq!(findings(&instance("host", "open", command)), expected, "{command}");
    }
}

const DATABASE: &str = r#"
resource "aws_db_subnet_group" "it" { subnet_ids = [aws_subnet.closed.id] }
resource "aws_db_instance" "it" {
  engine                 = "mysql"
  db_subnet_group_name   = aws_db_subnet_group.it.name
  vpc_security_group_ids = [aws_security_group.shut.id]
}
"#;

#[test]
fn wp_tries_its_database_unless_it_is_told_not_to() {
    let script = |more| format!("wp config create --dbhost=${{aws_db_instance.it.endpoint}} {more}");
    assert_eq!(findings(&(instance("host", "open", &script("")) + DATABASE)), "error security-group");
    assert!(!findings(&(instance("host", "open", &script("--skip-check")) + DATABASE)).contains("error"));
}

#[test]
fn a_database_in_the_environment_of_a_task_is_traced() {
    let task = r#"
resource "aws_ecs_task_definition" "it" {
  container_definitions = jsonencode([{
    image       = "nginx"
    environment = [{ name = "DB", value = "mysql://shop@${aws_db_instance.it.address}/shop" }]
  }])
}
resource "aws_ecs_service" "it" {
  task_definition = aws_ecs_task_definition.it.arn
  launch_type     = "FARGATE"
  network_configuration {
    subnets          = [aws_subnet.open.id]
    assign_public_ip = true
  }
}
"#;
    assert_eq!(findings(&[DATABASE, task].concat()), "unknown unknown");
    let open = DATABASE.replace("[aws_security_group.shut.id]", "[aws_vpc.main.default_security_group_id]");
    assert_eq!(findings(&[&open, task].concat()), "");
}

#[test]
fn an_ecs_host_names_a_cluster_that_the_files_make() {
    let host = "#!/bin/bash\necho ECS_CLUSTER=shop >>/etc/ecs/ecs.config";
    let with_cluster = |name: &str| {
        let cluster = format!("resource \"aws_ecs_cluster\" \"it\" {{ name = {name} }}\nvariable \"unset\" {{}}\n");
        on_image("al2023-ami-ecs-hvm-*", host, &cluster).contains("unknown")
    };
    assert!(with_cluster("\"shop-production\""));
    assert!(!with_cluster("\"shop\""));
    assert!(!with_cluster("var.unset"));
}

#[test]
fn an_association_may_name_its_subnet_by_a_look_up() {
    let associate = |count: u8, filter: &str| {
        let lookups = format!(
            r#"
resource "aws_subnet" "app" {{
  count                   = 2
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.1${{count.index}}.0/24"
  map_public_ip_on_launch = true
  tags                    = {{ Tier = "app" }}
}}
data "aws_subnets" "app" {{
{filter}
}}
resource "aws_route_table_association" "app" {{
  count          = {count}
  subnet_id      = tolist(data.aws_subnets.app.ids)[count.index]
  route_table_id = aws_route_table.open.id
}}
"#
        );
        findings(&(lookups + &instance("host", "app[1]", "curl -f https://a.example")))
    };
    let by_tag = "tags = { Tier = \"app\" }";
    assert_eq!(associate(2, by_tag), "");
    assert_eq!(associate(1, by_tag), "unknown unknown");
    assert_eq!(associate(2, "filter {\nname = \"owner-id\"\nvalues = [\"1\"]\n}"), "unknown unknown");
    assert_eq!(associate(0, by_tag), "error no-route");
}

#[test]
fn a_stock_image_has_no_key_to_log_in_with() {
    let script = |setup: &str, options: &str| format!("#!/bin/sh\n{setup}\nscp {options} me@1.2.3.4:a /a");
    assert_eq!(on_image(JAMMY, &script("", ""), ""), "unknown unknown");
    assert_eq!(on_image(JAMMY, &script("", "-i /root/key"), ""), "");
    assert_eq!(on_image(JAMMY, &script("echo key >/root/.ssh/id_rsa", ""), ""), "");
    assert_eq!(on_image("shop-*", &script("", ""), ""), "");
}

#[test]
fn a_reboot_mounts_what_is_in_fstab() {
    let host =
        |last: &str| instance("host", "closed", &format!("echo '1.2.3.4:/ /a nfs4 defaults' >>/etc/fstab; {last}"));
    assert_eq!(findings(&host("true")), "");
    assert_eq!(findings(&host("reboot")), "error no-route");
    assert_eq!(findings(&host("init 6")), "error no-route");
}

#[test]
fn the_language_of_an_appliance_is_no_script_that_fails() {
    let part = |body: &str| {
        format!("Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/x-shellscript\n\n{body}\n--b--")
    };
    assert_eq!(on_image("shop-*", &part("config system global\nend"), ""), "warning bad-boot-config");
    assert_eq!(on_image("shop-*", &part("apt-get update"), ""), "error bad-boot-config");
}

#[test]
fn an_existing_vpc_may_have_endpoints() {
    let fetch = |url: &str, egress: &str| {
        findings(&format!(
            r##"
resource "aws_security_group" "inner" {{
  vpc_id = "vpc-0123456789abcdef0"
  {egress}
}}
resource "aws_instance" "host" {{
  subnet_id              = "subnet-0123456789abcdef0"
  vpc_security_group_ids = [aws_security_group.inner.id]
  user_data              = "#!/bin/sh\ncurl -f {url}"
}}
"##
        ))
    };
    let inwards = "egress {\nprotocol = \"tcp\"\nfrom_port = 443\nto_port = 443\ncidr_blocks = [\"10.0.0.0/8\"]\n}";
    let service = "https://ssm.eu-west-1.amazonaws.com";
    assert_eq!(fetch(service, inwards), "unknown unknown");
    assert_eq!(fetch(service, &inwards.replace("443", "22")), "error security-group");
    assert_eq!(fetch(service, ""), "error security-group");
    assert_eq!(fetch("https://a.example", inwards), "error security-group");
}
