//! Each case changes one healthy cluster, and gives the findings that follow.

use itertools::Itertools;

use crate::check::{self, Context, Traced, judge};
use crate::facts::Facts;
use crate::terraform::Inputs;
use crate::tree::Tree;

/// Subnet `dmz` routes to the internet gateway, `app` to the NAT gateway, and `vault` nowhere.
const NETWORK: &str = r#"
provider "aws" { region = "eu-north-1" }
resource "aws_vpc" "net" {
  cidr_block = "172.24.0.0/16"
  enable_dns_hostnames = true
  assign_generated_ipv6_cidr_block = true
}
resource "aws_subnet" "of" {
  for_each = { dmz = 0, app = 1, vault = 2 }
  vpc_id = aws_vpc.net.id
  cidr_block = "172.24.${each.value}.0/24"
  ipv6_cidr_block = cidrsubnet(aws_vpc.net.ipv6_cidr_block, 8, each.value)
  tags = { tier = each.key }
}
resource "aws_route_table" "of" {
  for_each = aws_subnet.of
  vpc_id = aws_vpc.net.id
}
resource "aws_route_table_association" "of" {
  for_each = aws_subnet.of
  subnet_id = each.value.id
  route_table_id = aws_route_table.of[each.key].id
}
resource "aws_internet_gateway" "net" { vpc_id = aws_vpc.net.id }
resource "aws_eip" "out" {}
resource "aws_nat_gateway" "out" {
  subnet_id = aws_subnet.of["dmz"].id
  allocation_id = aws_eip.out.id
}
resource "aws_route" "dmz" {
  route_table_id = aws_route_table.of["dmz"].id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id = aws_internet_gateway.net.id
}
resource "aws_route" "app" {
  route_table_id = aws_route_table.of["app"].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id = aws_nat_gateway.out.id
}
resource "aws_security_group" "own" {
  vpc_id = aws_vpc.net.id
  tags = { role = "own" }
  egress {
    protocol = "-1"
    cidr_blocks = ["0.0.0.0/0"]
  }
}
resource "aws_eks_cluster" "k" {
  name = "shop"
  #cluster
  vpc_config {
    subnet_ids = [aws_subnet.of["app"].id]
    #endpoint
  }
}
locals {
  group = aws_eks_cluster.k.vpc_config[0].cluster_security_group_id
  url = aws_eks_cluster.k.endpoint
}
"#;

const MANAGED: &str = r#"
resource "aws_eks_node_group" "pool" {
  cluster_name = aws_eks_cluster.k.name
  subnet_ids = [aws_subnet.of["app"].id] #nodes
  #group
}
"#;

const SELF_MANAGED: &str = r#"
resource "aws_autoscaling_group" "pool" {
  vpc_zone_identifier = [aws_subnet.of["app"].id] #nodes
  launch_template { id = aws_launch_template.pool.id }
}
"#;

const FARGATE: &str = r#"
resource "aws_eks_fargate_profile" "pool" {
  cluster_name = "shop"
  subnet_ids = [aws_subnet.of["app"].id] #nodes
}
"#;

const NODE_CONFIG: &str = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster:\n    name: shop\n    \
    apiServerEndpoint: ${local.url}\n    certificateAuthority: Q0E=\n    cidr: 10.100.0.0/16\n";
const BOTTLEROCKET: &str =
    "[settings.kubernetes]\ncluster-name = 'shop'\napi-server = '${local.url}'\ncluster-certificate = 'Q0E='\n";
const AL2: &str = "eks/optimized-ami/1.32/amazon-linux-2/recommended";
const OFFICE: &str = r#"public_access_cidrs = ["203.0.113.0/24"]"#;
const PROFILE: &str = r#"iam_instance_profile { name = "nodes" }"#;
const PRIVATE: &str = "endpoint_private_access = true";
const NO_PLUGIN: &str = "bootstrap_self_managed_addons = false";

#[derive(Clone)]
struct Case {
    main: String,
    files: Vec<(&'static str, String)>,
}

fn cluster(nodes: &str) -> Case {
    Case { main: format!("{NETWORK}{nodes}"), files: Vec::new() }
}

fn mime(media_type: &str, text: &str) -> String {
    format!(
        "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: {media_type}\n\n{text}\n--B--\n"
    )
}

impl Case {
    fn change(mut self, old: &str, new: &str) -> Self {
        assert!(self.main.contains(old), "{old}");
        self.main = self.main.replace(old, new);
        self
    }

    /// Adds a line at a `#mark`.
    fn set(self, mark: &str, line: &str) -> Self {
        self.change(&format!("#{mark}\n"), &format!("{line}\n#{mark}\n"))
    }

    fn and(mut self, blocks: &str) -> Self {
        self.main += blocks;
        self.main += "\n";
        self
    }

    fn in_subnet(self, name: &str) -> Self {
        self.change("\"app\"].id] #nodes", &format!("{name:?}].id]"))
    }

    fn template(mut self, lines: &str) -> Self {
        self.main = self.main.replace("#group\n", "launch_template { id = aws_launch_template.pool.id }\n#group\n");
        self.and(&format!("resource \"aws_launch_template\" \"pool\" {{\n{PROFILE}\n{lines}\n#template\n}}"))
    }

    fn user_data(self, text: &str) -> Self {
        self.template(&format!(
            "vpc_security_group_ids = [local.group]\nuser_data = base64encode(<<END\n{text}\nEND\n)"
        ))
    }

    fn image(self, family: &str) -> Self {
        self.set("template", &format!("image_id = \"resolve:ssm:/aws/service/{family}/image_id\""))
    }

    fn add_on(self, lines: &str) -> Self {
        let head =
            "resource \"aws_eks_addon\" \"cni\" {\ncluster_name = aws_eks_cluster.k.id\naddon_name = \"vpc-cni\"";
        self.and(&format!("{head}\n{lines}\n}}"))
    }

    /// Moves the nodes to the subnet with no way out, which gets these VPC endpoints and one for S3.
    fn isolated(self, services: &str) -> Self {
        self.in_subnet("vault").set("endpoint", PRIVATE).and(&format!(
            r#"resource "aws_vpc_endpoint" "to" {{
                 for_each = toset(split(" ", "{services}"))
                 vpc_id = aws_vpc.net.id
                 service_name = "com.amazonaws.eu-north-1.${{each.key}}"
                 vpc_endpoint_type = "Interface"
                 private_dns_enabled = true
                 subnet_ids = [aws_subnet.of["vault"].id]
                 security_group_ids = [local.group]
               }}
               resource "aws_vpc_endpoint" "s3" {{
                 vpc_id = aws_vpc.net.id
                 service_name = "com.amazonaws.eu-north-1.s3"
                 route_table_ids = [aws_route_table.of["vault"].id]
               }}"#
        ))
    }

    fn trace(&self) -> Traced {
        let tree: Tree = self.files.iter().cloned().chain([("main.tf", self.main.clone())]).collect();
        check::run(&tree, Context { facts: &Facts::default(), flow_rules: &[], variables: &Inputs::default() }).unwrap()
    }

    /// `expected` is each finding's severity and cause, and `words` must be somewhere in them.
    #[track_caller]
    fn gives(&self, expected: &str, words: &str) {
        let traced = self.trace();
        let findings = judge(&traced.flows, &[]).findings;
        let said = findings
            .iter()
            .map(|it| format!("{} {:?} {:?} {}", it.message, it.destinations, it.reasons, it.help))
            .join("\n");
        let found = findings.iter().map(|it| format!("{} {}", it.severity, it.cause)).unique().join(", ");
        assert_eq!(found, expected, "{said}");
        assert!(said.contains(words), "{said}");
    }

    #[track_caller]
    fn is_clean(&self) {
        self.gives("", "");
        let machines = self.trace().machines;
        assert!(!machines.is_empty());
        assert!(machines.iter().all(|machine| machine.joins == ["aws_eks_cluster.k.endpoint:443"]), "{machines:?}");
    }
}

#[test]
fn the_public_endpoint_admits_by_the_address_that_a_node_leaves_from() {
    let managed = cluster(MANAGED);
    managed.is_clean();
    managed.clone().set("endpoint", OFFICE).gives("error security-group", "the public address of aws_nat_gateway.out");
    managed.clone().set("endpoint", r#"public_access_cidrs = ["172.24.0.0/16"]"#).gives("error security-group", "");
    managed.clone().set("endpoint", r#"public_access_cidrs = ["${aws_eip.out.public_ip}/32"]"#).is_clean();
    managed.clone().set("endpoint", "endpoint_public_access = false").gives("error no-listener", "private access");
    let both = managed.set("endpoint", OFFICE).set("endpoint", PRIVATE);
    both.is_clean();
    let options = "resource \"aws_vpc_dhcp_options\" \"o\" { domain_name_servers = [\"9.9.9.9\"] }\n\
        resource \"aws_vpc_dhcp_options_association\" \"o\" {\nvpc_id = aws_vpc.net.id\ndhcp_options_id = aws_vpc_dhcp_options.o.id\n}";
    both.and(options).gives("error security-group", "Amazon's resolver");
}

#[test]
fn a_setting_that_is_not_known_matters_only_if_the_two_sides_differ() {
    let open = cluster(MANAGED).set("endpoint", "endpoint_private_access = var.inside").and("variable \"inside\" {}");
    open.is_clean();
    open.set("endpoint", OFFICE).gives("unknown unknown", "var.inside");
}

#[test]
fn the_private_zone_needs_host_names() {
    let off = cluster(MANAGED).change("enable_dns_hostnames = true", "").set("endpoint", PRIVATE);
    off.gives("warning unresolvable-name", "enable_dns_hostnames");
    off.clone().set("endpoint", OFFICE).gives("error unresolvable-name", "public_access_cidrs");
    off.set("endpoint", "endpoint_public_access = false").gives("warning unresolvable-name", "");
}

#[test]
fn a_template_with_groups_takes_the_cluster_group_away() {
    let private = cluster(MANAGED).set("endpoint", PRIVATE);
    private.clone().template("").is_clean();
    for groups in [
        "vpc_security_group_ids = [aws_security_group.own.id]",
        "network_interfaces { security_groups = [aws_security_group.own.id] }",
    ] {
        private.clone().template(groups).gives("error security-group, warning security-group", "TCP 443");
        cluster(MANAGED).template(groups).gives("warning security-group", "TCP 10250");
    }
    let looked_up = "vpc_security_group_ids = [data.aws_eks_cluster.k.vpc_config[0].cluster_security_group_id]";
    private.template(looked_up).and("data \"aws_eks_cluster\" \"k\" { name = \"shop\" }").is_clean();
}

#[test]
fn a_cluster_with_no_way_out_needs_its_endpoints() {
    let isolated = |services| cluster(MANAGED).isolated(services);
    isolated("ec2 ecr.api ecr.dkr").is_clean();
    isolated("ecr.api ecr.dkr").gives("error no-route", "ec2.eu-north-1");
    isolated("ec2 ecr.api").gives("error no-route", "dkr.ecr.eu-north-1");
    isolated("ec2 ecr.api ecr.dkr").change(PRIVATE, "").gives("error no-route", "endpoint_private_access");
    isolated("ec2 ecr.api ecr.dkr").add_on("service_account_role_arn = \"arn\"").gives("error no-route", "sts.");
    let identity = "pod_identity_association { role_arn = \"arn\" }";
    isolated("ec2 ecr.api ecr.dkr").add_on(identity).gives("error no-route", "eks-auth.");
    isolated("ec2 ecr.api ecr.dkr eks-auth").add_on(identity).is_clean();
    cluster(FARGATE).isolated("ecr.api ecr.dkr").is_clean();
}

#[test]
fn a_public_subnet_must_give_addresses() {
    let assigning = |case: Case| case.change("tags = { tier", "map_public_ip_on_launch = true\ntags = { tier");
    cluster(MANAGED).in_subnet("dmz").gives("error no-public-address", "map_public_ip_on_launch");
    assigning(cluster(MANAGED)).in_subnet("dmz").is_clean();
    assigning(cluster(FARGATE)).in_subnet("dmz").gives("error no-public-address", "only private subnets");
}

#[test]
fn auto_mode_starts_nodes_only_for_its_pools() {
    let auto = cluster("")
        .set("cluster", "compute_config {\nenabled = true\nnode_pools = [\"system\"]\n}")
        .set("cluster", NO_PLUGIN);
    auto.is_clean();
    auto.clone().set("endpoint", OFFICE).gives("error security-group", "Auto Mode");
    assert!(auto.change("[\"system\"]", "[]").trace().machines.is_empty());
}

#[test]
fn nodes_of_an_ipv6_cluster_are_dual_stack() {
    let ipv6 = cluster(MANAGED).set("cluster", "kubernetes_network_config { ip_family = \"ipv6\" }");
    ipv6.gives("error address-family", "assign_ipv6_address_on_creation");
    let assigning = ipv6.change("tags = { tier", "assign_ipv6_address_on_creation = true\ntags = { tier");
    assigning.is_clean();
    assigning.set("group", "ami_type = \"WINDOWS_CORE_2022_x86_64\"").gives("error address-family", "Windows");
}

#[test]
fn the_plugin_must_not_wait_for_the_nodes() {
    let (bare, waits) = (cluster(MANAGED).set("cluster", NO_PLUGIN), "depends_on = [aws_eks_node_group.pool]");
    bare.gives("unknown unknown", "no network plugin");
    bare.clone().add_on("").is_clean();
    bare.clone().add_on(waits).gives("error deadlock", "vpc-cni");
    bare.clone().add_on(waits).set("group", "scaling_config { desired_size = 0 }").is_clean();
    bare.clone().add_on(&format!("{waits}\nid = \"shop:vpc-cni\"")).is_clean();
    cluster(MANAGED).add_on(waits).is_clean();
    let chart =
        |line| bare.clone().and(&format!("resource \"helm_release\" \"cni\" {{\nchart = \"cilium\"\n{line}\n}}"));
    chart("").is_clean();
    chart(waits).gives("error deadlock", "cilium");

    let mut in_module = cluster("").set("cluster", NO_PLUGIN).add_on("depends_on = [module.nodes]");
    in_module = in_module.and("module \"nodes\" {\nsource = \"./nodes\"\nsubnet = aws_subnet.of[\"app\"].id\n}");
    let group =
        MANAGED.replace("aws_eks_cluster.k.name", "\"shop\"").replace("aws_subnet.of[\"app\"].id", "var.subnet");
    in_module.files.push(("nodes/main.tf", group + "variable \"subnet\" {}\n"));
    in_module.gives("error deadlock", "module.nodes.aws_eks_node_group.pool");
}

#[test]
fn each_kind_of_user_data_joins() {
    let bootstrap =
        "#!/bin/sh\nU=${local.url}\n/etc/eks/bootstrap.sh --apiserver-endpoint $U --b64-cluster-ca Q0E= shop";
    let windows = "<powershell>\n$f = 'Start-EKSBootstrap.ps1'\n& $f -EKSClusterName shop -APIServerEndpoint \"${local.url}\" -Base64ClusterCA Q0E=\n</powershell>";
    let from_file =
        format!("#!/bin/sh\ncat > /root/node.yaml <<EOF\n{NODE_CONFIG}EOF\nnodeadm init -c file:///root/node.yaml");
    let with_dns = format!("{BOTTLEROCKET}cluster-dns-ip = '10.100.0.10'");
    for text in [NODE_CONFIG, &mime("application/node.eks.aws", NODE_CONFIG), &from_file, bootstrap, &with_dns, windows]
    {
        let case = cluster(SELF_MANAGED).user_data(text);
        case.clone().isolated("ec2 ecr.api ecr.dkr").is_clean();
        case.clone().set("endpoint", OFFICE).gives("error security-group", "public_access_cidrs");
        case.set("template", "metadata_options { http_endpoint = \"disabled\" }").gives("error metadata", "");
    }
}

#[test]
fn eks_picks_the_service_range_that_a_module_leaves_null() {
    let config = NODE_CONFIG.replace("10.100.0.0/16", "${coalesce(local.range, \" \")}");
    let case = cluster(SELF_MANAGED)
        .user_data(&config)
        .set("cluster", "kubernetes_network_config { service_ipv4_cidr = null }");
    case.and("locals { range = aws_eks_cluster.k.kubernetes_network_config[0].service_ipv4_cidr }").is_clean();
}

#[test]
fn a_node_asks_the_eks_api_for_what_it_is_not_told() {
    let isolated = |text| cluster(SELF_MANAGED).user_data(text).isolated("ec2 ecr.api ecr.dkr");
    let by_name = "#!/bin/sh\n/etc/eks/bootstrap.sh shop --apiserver-endpoint ${local.url}";
    cluster(SELF_MANAGED).user_data(by_name).is_clean();
    isolated(by_name).gives("error no-route", "eks.eu-north-1");
    isolated("<powershell>\nStart-EKSBootstrap.ps1 -EKSClusterName shop\n</powershell>")
        .gives("error no-route", "eks.eu-north-1");
    isolated(BOTTLEROCKET).gives("warning no-route", "eks.eu-north-1");
}

#[test]
fn settings_that_the_image_does_not_take_are_refused() {
    let (refused, al2023) = ("error bad-boot-config", "eks/optimized-ami/1.33/amazon-linux-2023/x86_64");
    let own = |text: &str| cluster(SELF_MANAGED).user_data(text);
    own(&NODE_CONFIG.replace("cidr", "range")).gives(refused, "cluster.cidr");
    own(&NODE_CONFIG.replace("kind: NodeConfig", "kind: Node")).gives(refused, "kind: NodeConfig");
    own(&NODE_CONFIG.replace("name: shop", "name: stall")).gives(refused, "is that of shop");
    own("Start-EKSBootstrap.ps1 -EKSClusterName shop").gives("unknown unknown", "<powershell>");
    own(&BOTTLEROCKET.replace("cluster-certificate", "ca")).gives(refused, "cluster-certificate");
    own("#!/bin/sh\n/etc/eks/bootstrap.sh shop").image(al2023).gives(refused, "Amazon Linux 2023");
    assert!(judge(&own(&mime("text/plain", NODE_CONFIG)).trace().flows, &[]).findings[0].help.contains("content type"));

    let managed = |text: &str| cluster(MANAGED).user_data(text);
    let partial = mime("application/node.eks.aws", "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {}");
    managed(&partial).is_clean();
    managed(&partial).image(al2023).gives(refused, "cluster.name");
    cluster(MANAGED).template("").image(al2023).gives(refused, "nothing adds join settings");
    managed("#!/bin/sh\n/opt/site/join.sh").image("site").gives("unknown unknown", "could not be read");
    managed("#!/bin/sh\ndate").gives(refused, "MIME");
    managed(NODE_CONFIG).gives(refused, "MIME");
    managed(&partial).change("base64encode", "base64gzip").gives(refused, "no gzip");
    managed("#!/bin/sh\ndate -u").set("group", "ami_type = \"BOTTLEROCKET_x86_64\"").gives(refused, "TOML");
}

#[test]
fn a_group_of_eks_images_must_be_told_where_to_join() {
    let silent = cluster(SELF_MANAGED).user_data("").image("bottlerocket/aws-k8s-1.33/x86_64/latest");
    silent.gives("error bad-boot-config", "`kubernetes.cluster-name`");
    let runs = |line| cluster(SELF_MANAGED).user_data(&format!("#!/bin/sh\n{line}")).image(AL2);
    runs("date").gives("error bad-boot-config", "no join settings");
    runs("/opt/site/join.sh").gives("unknown unknown", "could not be read");
    runs("date").change("service/eks/", "service/ecs/").gives("", "");
    runs("sudo bash -x /etc/eks/bootstrap.sh shop").is_clean();
}

#[test]
fn only_amazon_linux_2_runs_a_part_without_an_interpreter() {
    let case = cluster(MANAGED).user_data(&mime("text/x-shellscript", "echo ready"));
    case.clone().set("group", "ami_type = \"AL2_x86_64\"").is_clean();
    case.set("group", "ami_type = \"AL2023_x86_64_STANDARD\"").gives("warning bad-boot-config", "#!");
}

#[test]
fn a_proxy_stands_for_all_that_does_not_bypass_it() {
    let settings =
        format!("{BOTTLEROCKET}[settings.network]\nhttps-proxy = '172.24.2.9:3128'\nno-proxy = ['.eks.amazonaws.com']");
    let flows = cluster(SELF_MANAGED).user_data(&settings).set("endpoint", PRIVATE).trace().flows;
    let own = flows.iter().filter(|flow| flow.source.id.ends_with("pool") && flow.kind != check::NeedKind::Permission);
    let dialled = own.map(|flow| flow.destination.as_str());
    let through_proxy = ["172.24.2.9:3128"; 5];
    let expected = [&["aws_eks_cluster.k.endpoint:443"][..], &through_proxy, &["169.254.169.254:80"]].concat();
    assert_eq!(dialled.collect_vec(), expected);
    let asked = flows.iter().flat_map(|flow| &flow.onward).map(ToString::to_string).join(" ");
    assert!(["ec2.", "api.ecr.", "layer-bucket.s3."].iter().all(|service| asked.contains(service)), "{asked}");

    let unit = "#!/bin/sh\necho HTTPS_PROXY=http://172.24.2.9:3128 >> /etc/environment\n\
        printf '[Service]\\nEnvironmentFile=/etc/environment\\n' > /etc/systemd/system/kubelet.service.d/proxy.conf\n\
        /etc/eks/bootstrap.sh shop";
    let variable = format!("{NODE_CONFIG}  instance: {{environment: {{default: {{HTTPS_PROXY: '172.24.2.9:3128'}}}}}}");
    for text in [unit, &variable] {
        assert_eq!(cluster(SELF_MANAGED).user_data(text).trace().machines[0].joins, ["172.24.2.9:3128"]);
    }
}

#[test]
fn mirrors_leave_it_open_whether_ecr_is_needed() {
    let mirror = "cluster-dns-ip = '10.100.0.10'\n[[settings.container-registry.mirrors]]\nregistry = '*'";
    let case = cluster(SELF_MANAGED).user_data(&format!("{BOTTLEROCKET}{mirror}"));
    case.clone().isolated("ec2 ecr.api ecr.dkr").is_clean();
    case.isolated("ec2").gives("unknown unknown", "registry mirrors");
}

#[test]
fn a_cluster_that_is_not_in_the_files_is_a_doubt() {
    cluster(FARGATE).change("cluster_name = \"shop\"", "cluster_name = \"other\"").gives("unknown unknown", "--state");
    let elsewhere = NODE_CONFIG.replace("${local.url}", "https://a1.gr7.eu-north-1.eks.amazonaws.com");
    cluster(SELF_MANAGED).user_data(&elsewhere).gives("unknown unknown", "--state");
}

#[test]
fn node_classes_select_their_subnets_and_groups() {
    let class = |subnets: &str, groups: &str| {
        format!(
            "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: spot}}\nspec:\n  \
             subnetSelectorTerms: [{subnets}]\n  securityGroupSelectorTerms: [{groups}]\n"
        )
    };
    let beside = |text: String| Case { files: vec![("k8s/class.yaml", text)], ..cluster("").set("endpoint", PRIVATE) };
    let (app, of_cluster) = ("tags: {tier: app}", "tags: {'aws:eks:cluster-name': shop}");
    beside(class(app, of_cluster)).is_clean();
    beside(class("tags: {tier: 'va*'}", of_cluster)).gives("error no-route", "EC2NodeClass/spot");
    beside(class(app, "tags: {role: own}")).gives("error security-group, warning security-group", "TCP 443");
    beside(class("tags: {tier: app, zone: a}", of_cluster)).gives("unknown unknown", "selects no subnet");
    let tag = "resource \"aws_ec2_tag\" \"t\" {\nresource_id = local.group\nkey = \"found\"\nvalue = \"yes\"\n}";
    beside(class(app, "tags: {found: '*'}")).and(tag).is_clean();

    let zoned = beside(class("tags: {tier: 'app-*'}", of_cluster))
        .change("tier = each.key", "tier = \"${each.key}-${aws_vpc.net.id}\"");
    zoned.is_clean();
    let twice = format!("{}---\n{}", class(app, of_cluster), class("tags: {tier: vault}", of_cluster));
    beside(twice).gives("error no-route", "EC2NodeClass/spot (2)");
    let values = format!("{{ resources = [yamldecode(<<END\n{}END\n)] }}", class("tags: {tier: vault}", of_cluster));
    let release = format!("resource \"helm_release\" \"raw\" {{\nvalues = [jsonencode({values})]\n}}");
    cluster(&release).gives("error no-route", "EC2NodeClass/spot");

    let by_id = class("id: '${aws_subnet.of[\"vault\"].id}'", "id: '${local.group}'");
    for (kind, argument) in
        [("kubectl_manifest", "yaml_body = (<<END"), ("kubernetes_manifest", "manifest = yamldecode(<<END")]
    {
        let applied = format!("resource \"{kind}\" \"class\" {{\n{argument}\n{by_id}END\n)\n}}");
        cluster(&applied).gives("error no-route", "EC2NodeClass/spot");
    }
}

const REFUSED: &str = "error bad-boot-config";
const AL2023: &str = "eks/optimized-ami/1.33/amazon-linux-2023/x86_64";
const NODE_CONFIG_TYPE: &str = "application/node.eks.aws";

fn own(user_data: &str) -> Case {
    cluster(SELF_MANAGED).user_data(user_data)
}

#[test]
fn nodeadm_forgives_less_than_cloud_init() {
    let message = mime(NODE_CONFIG_TYPE, NODE_CONFIG);
    own(&message).is_clean();
    own(&message.replace("--B--", "")).gives(REFUSED, "`--B--`");
    own(&format!("\n{message}")).gives("error bad-boot-config, warning bad-boot-config", "nodeadm cannot");
    own(&NODE_CONFIG.replace("v1alpha1", "v1")).gives(REFUSED, "v1alpha1");
    own(&format!("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n---\n{NODE_CONFIG}"))
        .gives(REFUSED, "cluster.name");

    let partial = mime(NODE_CONFIG_TYPE, "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig");
    let managed = |text: &str| cluster(MANAGED).user_data(text);
    managed(&partial.replace("--B--", "")).gives("unknown unknown", "may fail to");
    managed(&partial)
        .change("base64encode(<<END", "base64encode(base64encode(<<END")
        .change("END\n)", "END\n))")
        .gives(REFUSED, "one layer");
}

#[test]
fn nodeadm_reads_a_file_only_if_it_is_pointed_there() {
    let writes = |path: &str, command: &str| {
        own(&format!("#!/bin/sh\ncat >{path} <<'X'\n{NODE_CONFIG}X\n{command}")).image(AL2023)
    };
    writes("/etc/node.yaml", "nodeadm init -c file:///etc/node.yaml").is_clean();
    writes("/etc/eks/nodeadm.d/a.yaml", "nodeadm init --config-source=file:///etc/eks/nodeadm.d/").is_clean();
    writes("/etc/node.yaml", "nodeadm init").gives(REFUSED, "--config-source");
    writes("/etc/node.yaml", "nodeadm init -c file:///opt/baked.yaml").gives("unknown unknown", "could not be read");
    writes("/etc/eks/nodeadm.d/a.yaml", "").gives(REFUSED, "no drop-in");
}

#[test]
fn the_bootstrap_script_takes_only_its_own_options() {
    let calls = |arguments: &str| own(&format!("#!/bin/sh\n/etc/eks/bootstrap.sh {arguments}"));
    calls("--use-max-pods false shop").is_clean();
    calls("shop --use-max-pods=false").is_clean();
    calls("--use-max-pods=false shop").gives(REFUSED, "with a space");
    calls("shop --ip-family dual").gives(REFUSED, "ipv4 or ipv6");
    let on =
        |version: &str| calls("shop --container-runtime dockerd").set("cluster", &format!("version = \"{version}\""));
    on("1.23").is_clean();
    on("1.25").gives("unknown unknown", "version of the image's kubelet");
    on("1.30").gives(REFUSED, "containerd");
    calls("shop").image("ami-amazon-linux-latest/amzn2-ami-hvm").gives(REFUSED, "plain Amazon Linux 2");
}

#[test]
fn an_upgrade_takes_options_and_images_away() {
    let version = |version: &str| format!("version = \"{version}\"");
    let flagged = |flag: &str| own(&format!("{NODE_CONFIG}  kubelet: {{flags: ['{flag}']}}"));
    flagged("--container-runtime=remote").set("cluster", &version("1.26")).is_clean();
    flagged("--container-runtime=remote").set("cluster", &version("1.28")).gives("unknown unknown", "image's kubelet");
    flagged("--container-runtime=remote").set("cluster", &version("1.31")).gives(REFUSED, "no longer has");
    flagged("--container-runtime-endpoint=unix:///a").is_clean();
    own("#!/bin/sh\n/etc/eks/bootstrap.sh shop --kubelet-extra-args '--network-plugin cni'").gives(REFUSED, "1.24");

    let old = cluster(MANAGED).set("group", "ami_type = \"AL2_x86_64\"");
    old.is_clean();
    old.clone().set("cluster", &version("1.32")).is_clean();
    let upgraded = old.set("cluster", &version("1.33"));
    upgraded.gives(REFUSED, "ends at Kubernetes 1.32");
    upgraded.clone().set("group", &version("1.32")).is_clean();
    upgraded.change("AL2_x86_64", "AL2023_x86_64_STANDARD").is_clean();
}

#[test]
fn a_reserved_label_stops_the_kubelet_wherever_it_is_given() {
    const LABEL: &str = "node-role.kubernetes.io/web";
    let labelled = cluster(MANAGED).set("group", &format!("labels = {{ \"{LABEL}\" = \"\" }}"));
    labelled.gives(REFUSED, LABEL);
    labelled.user_data(NODE_CONFIG).image(AL2023).is_clean();
    own(&format!("{NODE_CONFIG}  kubelet: {{flags: ['--node-labels=a=b,{LABEL}=']}}")).gives(REFUSED, LABEL);
    own(&format!("#!/bin/sh\n/etc/eks/bootstrap.sh shop --kubelet-extra-args '--node-labels {LABEL}='"))
        .gives(REFUSED, LABEL);
    own(&format!("{BOTTLEROCKET}[settings.kubernetes.node-labels]\n'{LABEL}' = ''")).gives(REFUSED, LABEL);
}

#[test]
fn each_service_has_a_proxy_of_its_own() {
    let proxied = |service: &str| {
        let config =
            format!("{NODE_CONFIG}  instance: {{environment: {{{service}: {{HTTPS_PROXY: '172.24.2.9:3128'}}}}}}");
        let flows = own(&config).trace().flows;
        let asked = flows.iter().flat_map(|flow| &flow.onward).map(|to| to.host.to_string());
        asked.map(|host| host.split('.').next().unwrap().to_owned()).sorted().join(" ")
    };
    assert_eq!(proxied("kubelet"), "api aws_eks_cluster ec2");
    assert_eq!(proxied("containerd"), "* ec2 prod-eu-north-1-starport-layer-bucket");
}

#[test]
fn add_ons_and_nodes_must_not_wait_for_each_other() {
    let add_on = |name: &str, more: &str| {
        format!("resource \"aws_eks_addon\" \"it\" {{\ncluster_name = \"shop\"\naddon_name = \"{name}\"\n{more}\n}}")
    };
    let waiting = cluster(MANAGED).set("group", "depends_on = [aws_eks_addon.it]");
    waiting.clone().and(&add_on("kube-proxy", "")).is_clean();
    waiting.clone().and(&add_on("coredns", "")).gives("error deadlock", "stays degraded");
    waiting.and(&add_on("coredns", "")).and(FARGATE).is_clean();

    let with_identity =
        cluster(MANAGED).set("cluster", NO_PLUGIN).add_on("pod_identity_association { role_arn = \"r\" }");
    with_identity.clone().and(&add_on("eks-pod-identity-agent", "")).is_clean();
    let late_agent = add_on("eks-pod-identity-agent", "depends_on = [aws_eks_node_group.pool]");
    with_identity.and(&late_agent).gives("error deadlock", "eks-pod-identity-agent");
}

#[test]
fn another_plugin_has_its_images_on_the_internet() {
    let with = |more: &str| {
        let release = format!("resource \"helm_release\" \"cni\" {{\nchart = \"cilium\"\n{more}\n}}");
        cluster(MANAGED).set("cluster", NO_PLUGIN).and(&release).isolated("ec2 ecr.api ecr.dkr")
    };
    with("").gives("error no-route", "quay.io");
    with("values = [\"image: {}\"]").gives("unknown unknown", "values");
}

#[test]
fn a_node_class_needs_the_family_of_its_image() {
    let class = |family: &str| {
        let text = format!(
            "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: spot}}\nspec:\n  amiFamily: {family}\n  \
             amiSelectorTerms: [{{name: amazon-eks-node-al2023-*}}]\n  subnetSelectorTerms: [{{tags: {{tier: app}}}}]\n  \
             securityGroupSelectorTerms: [{{tags: {{Name: eks-cluster-sg-shop-*}}}}]\n"
        );
        cluster(&format!("data \"kubectl_file_documents\" \"all\" {{\ncontent = <<END\n{text}END\n}}"))
    };
    class("AL2023").is_clean();
    class("AL2").gives(REFUSED, "amiFamily");
}

#[test]
fn a_join_setting_must_be_of_the_right_kind() {
    const DATA: &str = "aws_eks_cluster.k.certificate_authority[0].data";
    let trusting = |given: &str| own(&NODE_CONFIG.replace("Q0E=", &format!("${{{given}}}")));
    trusting(DATA).is_clean();
    trusting(&format!("base64encode({DATA})")).gives(REFUSED, "a second time");
    trusting(&format!("base64decode({DATA})")).gives("unknown unknown", "base64decode");
    trusting("local.url").gives(REFUSED, "`endpoint` is given as its certificate");
    own(&BOTTLEROCKET.replace("Q0E=", "-----BEGIN CERTIFICATE-----")).gives(REFUSED, "is decoded");
    own(&NODE_CONFIG.replace("shop", "${aws_eks_cluster.k.arn}")).gives(REFUSED, "not the cluster's name");

    let flagged = |flags: &str| own(&format!("{NODE_CONFIG}  kubelet: {{flags: {flags}}}"));
    flagged("--v=2").gives(REFUSED, "not a list");
    flagged("['--register-with-taints=a=b:NoSchedule']").is_clean();
    flagged("['--register-with-taints=a=b:NO_SCHEDULE']").gives(REFUSED, "taint");
}

#[test]
fn a_numbered_version_of_a_template_is_said_to_be_assumed() {
    for (version, is_assumed) in
        [("\"1\"", true), ("\"$Latest\"", false), ("aws_launch_template.pool.latest_version", false)]
    {
        let pinned = format!("{{\nid = aws_launch_template.pool.id\nversion = {version}\n}}");
        let traced = own(NODE_CONFIG).change("{ id = aws_launch_template.pool.id }", &pinned).trace();
        assert_eq!(traced.machines[0].summary().contains("assumed: version 1"), is_assumed, "{version}");
    }
}
