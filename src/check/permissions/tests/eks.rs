use super::{Case, policy, root};

const CLUSTER: &str = r#"
resource "aws_eks_cluster" "k" {
  name = "shop"
  access_config { authentication_mode = "API" }
  vpc_config { subnet_ids = [aws_subnet.app.id] }
  #cluster
}
"#;

const GROUP: &str = r#"
resource "aws_eks_node_group" "pool" {
  cluster_name = aws_eks_cluster.k.name
  node_role_arn = aws_iam_role.app.arn
  subnet_ids = [aws_subnet.app.id]
  scaling_config { desired_size = 1 }
  #group
}
"#;

const SELF_MANAGED: &str = r##"
resource "aws_launch_template" "pool" {
  vpc_security_group_ids = [aws_eks_cluster.k.vpc_config[0].cluster_security_group_id]
  iam_instance_profile { arn = aws_iam_instance_profile.app.arn }
  user_data = base64encode("#!/bin/bash\n/etc/eks/bootstrap.sh shop\n")
  #template
}
resource "aws_autoscaling_group" "pool" {
  vpc_zone_identifier = [aws_subnet.app.id]
  launch_template { id = aws_launch_template.pool.id }
  #group
}
"##;

const WORKER: &str = "AmazonEKSWorkerNodePolicy";
const IMAGES: &str = "AmazonEC2ContainerRegistryPullOnly";
const CNI: &str = "AmazonEKS_CNI_Policy";
const ENTRY: &str = "cluster_name = aws_eks_cluster.k.name; principal_arn = aws_iam_role.app.arn";

fn nodes(blocks: &str, policies: &[&str]) -> Case {
    policies.iter().fold(root(CLUSTER).and(blocks), |case, name| case.attaching(name))
}

/// A managed group whose role lacks only `ec2:DescribeInstances`, and what its CNI calls.
pub fn group_without_ec2() -> Case {
    nodes(GROUP, &[IMAGES])
        .set("cluster", "bootstrap_self_managed_addons = false")
        .with("helm_release", r#"chart = "cilium""#)
}

fn self_managed() -> Case {
    nodes(SELF_MANAGED, &[WORKER, IMAGES, CNI])
}

fn admitted() -> Case {
    self_managed().with("aws_eks_access_entry", &format!(r#"{ENTRY}; type = "EC2_LINUX""#))
}

impl Case {
    fn by_config_map(&self) -> Self {
        self.change(r#"access_config { authentication_mode = "API" }"#, "")
    }

    fn aws_auth(&self, arn: &str, group: &str) -> Self {
        let roles = format!(r#"yamlencode([{{ rolearn = {arn}, groups = ["{group}"] }}])"#);
        self.with(
            "kubernetes_config_map_v1_data",
            &format!("metadata {{ name = \"aws-auth\" }}; data = {{ mapRoles = {roles} }}; #auth"),
        )
    }

    fn with_cni_role(&self, policy: &str) -> Self {
        let trust = super::policy(
            r#"{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "pods.eks.amazonaws.com" } }"#,
        );
        self.with(
            "aws_iam_role.cni",
            &format!(r#"assume_role_policy = {trust}; managed_policy_arns = ["arn:aws:iam::aws:policy/{policy}"]"#),
        )
    }

    fn with_add_on(&self, lines: &str) -> Self {
        self.with(
            "aws_eks_addon",
            &format!(r#"cluster_name = aws_eks_cluster.k.name; addon_name = "vpc-cni"; {lines}"#),
        )
    }
}

#[test]
fn a_node_needs_its_images_its_name_and_its_cni() {
    nodes(GROUP, &[WORKER, IMAGES, CNI]).is_allowed();
    nodes(GROUP, &[WORKER, CNI])
        .is_denied("allows ecr:GetAuthorizationToken, ecr:BatchGetImage and ecr:GetDownloadUrlForLayer");
    nodes(GROUP, &[WORKER, IMAGES]).is_denied("ec2:AssignPrivateIpAddresses");
    group_without_ec2().is_denied("will be refused ec2:DescribeInstances |");
    admitted().change(WORKER, "AmazonEKSWorkerNodeMinimalPolicy").is_denied("eks:DescribeCluster");
    nodes(GROUP, &[WORKER, IMAGES, CNI])
        .change("\"ec2.amazon", "\"eks.amazon")
        .is_denied("trusts eks.amazonaws.com, but not ec2");
    let own_images = nodes(GROUP, &[WORKER, CNI]).allowing("ecr:GetAuthorizationToken", "*");
    own_images
        .allowing("ecr:*", "arn:aws:ecr:*:*:repository/shop")
        .is_denied("only on arn:aws:ecr:*:*:repository/shop");
    own_images.allowing("ecr:*", "arn:aws:ecr:*:602401143452:repository/*").is_allowed();
}

#[test]
fn the_role_of_the_cluster_must_trust_eks() {
    let trusting = |service: &str| {
        let statement =
            format!(r#"{{ Effect = "Allow", Action = "sts:AssumeRole", Principal = {{ Service = "{service}" }} }}"#);
        nodes(GROUP, &[WORKER, IMAGES, CNI])
            .with("aws_iam_role.plane", &format!("assume_role_policy = {}", policy(&statement)))
            .set("cluster", "role_arn = aws_iam_role.plane.arn")
    };
    trusting("eks.amazonaws.com").is_allowed();
    trusting("ec2.amazonaws.com").is_denied("trusts ec2.amazonaws.com, but not eks");
}

#[test]
fn an_ipv6_cluster_needs_another_action() {
    let dual =
        nodes(GROUP, &[WORKER, IMAGES, CNI]).set("cluster", r#"kubernetes_network_config { ip_family = "ipv6" }"#);
    let denied = |case: &Case| {
        case.trace()
            .flows
            .iter()
            .any(|it| it.destination.as_str().starts_with("ec2:AssignIpv6") && it.trace.blocker.is_some())
    };
    assert!(denied(&dual));
    assert!(!denied(&dual.allowing("ec2:AssignIpv6Addresses", "*")));
}

#[test]
fn the_cni_may_have_a_role_of_its_own() {
    let bare = nodes(GROUP, &[WORKER, IMAGES]);
    let by_annotation = "service_account_role_arn = aws_iam_role.cni.arn";
    bare.with_cni_role(CNI).with_add_on(by_annotation).is_allowed();
    bare.with_cni_role(IMAGES).with_add_on(by_annotation).is_denied("no policy of aws_iam_role.cni allows");
    bare.with_add_on("service_account_role_arn = var.open").is_unchecked("the role of the VPC CNI");
    let late = format!("{by_annotation}; depends_on = [aws_eks_node_group.pool]");
    bare.with_cni_role(CNI).with_add_on(&late).is_denied("only once the nodes are Ready");
    bare.with_cni_role(CNI).with_add_on(&late).attaching(CNI).is_allowed();

    let association =
        r#"cluster_name = aws_eks_cluster.k.name; service_account = "aws-node"; role_arn = aws_iam_role.cni.arn"#;
    let associated = bare.with_cni_role(CNI).with("aws_eks_pod_identity_association", association);
    let associated =
        associated.with("aws_eks_addon", r#"cluster_name = "shop"; addon_name = "eks-pod-identity-agent""#);
    associated.is_allowed();
    associated.change("pods.eks.amazon", "eks.amazon").is_denied("but not pods.eks.amazonaws.com");
    bare.with("kubectl_manifest", r#"yaml_body = "metadata: {name: aws-node}""#)
        .is_unchecked("kubectl_manifest.it may replace");
    bare.with("helm_release", r#"chart = "cilium""#).is_allowed();
}

#[test]
fn a_role_that_eks_does_not_admit_needs_an_access_entry() {
    admitted().is_allowed();
    admitted().by_config_map().is_denied("is CONFIG_MAP");
    self_managed().is_denied("no aws_eks_access_entry names aws_iam_role.app");
    self_managed().with("aws_eks_access_entry", ENTRY).is_denied("STANDARD");
    self_managed().aws_auth("aws_iam_role.app.arn", "system:nodes").is_denied("ignores aws-auth");
    self_managed().and(GROUP).is_allowed();
    admitted()
        .change("principal_arn = aws_iam_role.app", "principal_arn = aws_iam_instance_profile.app")
        .is_denied("no aws_eks_access_entry");
    admitted()
        .change("principal_arn = aws_iam_role.app.arn", "principal_arn = var.open")
        .is_unchecked("may or may not admit");
    admitted()
        .change("iam_instance_profile { arn = aws_iam_instance_profile.app.arn }", "")
        .is_denied("has no `iam_instance_profile`");
}

#[test]
fn aws_auth_must_have_the_role_without_its_path() {
    let nodes = self_managed().by_config_map();
    nodes.gives("unknown unknown", "applied by hand");
    nodes.aws_auth("aws_iam_role.app.arn", "system:nodes").is_allowed();
    nodes.aws_auth(r#""arn:aws:iam::123456789012:role/shop-app""#, "system:nodes").is_allowed();
    nodes.aws_auth("aws_iam_role.app.arn", "system:masters").is_denied("in the group system:nodes");
    nodes.aws_auth("aws_iam_instance_profile.app.arn", "system:nodes").is_denied("without aws_iam_role.app");
    nodes.aws_auth("aws_iam_role.app.arn", "system:nodes").set("role", r#"path = "/eks/""#).is_denied("with its path");
    let listed = nodes.aws_auth("aws_iam_role.app.arn", "system:nodes");
    let named =
        |user: &str| listed.change("groups = [\"system:n", &format!("username = {user:?}, groups = [\"system:n"));
    named("system:node:{{SessionName}}").is_allowed();
    named("system:node:EC2PrivateDNSName").is_denied("each node's own name");
    listed
        .change("{ name = \"aws-auth\" }", "{\nname = \"aws-auth\"\nnamespace = \"default\"\n}")
        .gives("unknown unknown", "kube-system");
    nodes.aws_auth("var.open", "system:nodes").is_unchecked("may or may not admit");
    let yaml = "metadata: {name: aws-auth}\ndata:\n  mapRoles: |\n    - rolearn: ${aws_iam_role.app.arn}\n      groups: [system:nodes]";
    nodes.with("kubectl_manifest", &format!("yaml_body = <<END\n{yaml}\nEND")).is_allowed();
}

#[test]
fn aws_auth_may_be_overwritten_after_eks_has_added_a_group() {
    let both =
        nodes(GROUP, &[WORKER, IMAGES, CNI]).aws_auth(r#""arn:aws:iam::123456789012:role/admin""#, "system:masters");
    let after = both.set("auth", "depends_on = [aws_eks_node_group.pool]");
    after.by_config_map().is_denied("after EKS has added it");
    after.change("\"API\"", "\"API_AND_CONFIG_MAP\"").is_allowed();
    both.by_config_map().gives("warning permission", "may do so after");
    both.by_config_map().set("group", "depends_on = [kubernetes_config_map_v1_data.it]").is_allowed();
}

#[test]
fn a_fargate_profile_may_do_without_ecr() {
    let lines = "cluster_name = aws_eks_cluster.k.name; pod_execution_role_arn = aws_iam_role.app.arn; subnet_ids = [aws_subnet.app.id]";
    let profile = root(CLUSTER).with("aws_eks_fargate_profile", lines);
    profile.is_denied("but not eks-fargate-pods.amazonaws.com");
    let trusted = profile.change("\"ec2.amazon", "\"eks-fargate-pods.amazon");
    trusted.gives("warning permission", "ecr:BatchGetImage");
    trusted.attaching("AmazonEKSFargatePodExecutionRolePolicy").is_allowed();
}

#[test]
fn auto_mode_needs_only_its_images() {
    let compute =
        "compute_config {\nenabled = true\nnode_pools = [\"system\"]\nnode_role_arn = aws_iam_role.app.arn\n}";
    nodes("", &[IMAGES]).set("cluster", compute).is_allowed();
    nodes("", &[WORKER]).set("cluster", compute).is_denied("ecr:BatchGetImage");
}

#[test]
fn an_s3_endpoint_must_let_the_layers_through() {
    let only = |bucket: &str| {
        policy(&format!(
            r#"{{ Effect = "Allow", Principal = "*", Action = "s3:*", Resource = "arn:aws:s3:::{bucket}/*" }}"#
        ))
    };
    let healthy = nodes(GROUP, &[WORKER, IMAGES, CNI]);
    healthy
        .through_endpoint(&only("shop"))
        .is_denied(r#"Resource = "arn:aws:s3:::prod-eu-north-1-starport-layer-bucket/*""#);
    healthy.through_endpoint(&only("prod-eu-north-1-starport-layer-bucket")).is_allowed();
    healthy.through_endpoint("null").is_allowed();
    let outside = healthy.change("node_role_arn = aws_iam_role.app.arn", "node_role_arn = var.open");
    outside.is_unchecked("its role is not in the files");
    outside.through_endpoint(&only("shop")).is_denied("the endpoint's policy");
}

#[test]
fn the_key_of_a_groups_disks_must_admit_auto_scaling() {
    let disk = "block_device_mappings {\nebs {\nencrypted = true\nkms_key_id = aws_kms_key.it.arn\n}\n}";
    let encrypted = admitted().set("template", disk).with("aws_kms_key", "#key");
    encrypted.is_denied("neither the policy of aws_kms_key.it nor a grant");
    let role = "arn:aws:iam::${data.aws_caller_identity.me.account_id}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling";
    let admitting = policy(&format!(
        r#"{{ Effect = "Allow", Principal = {{ AWS = "{role}" }}, Action = "kms:*", Resource = "*" }}"#
    ));
    encrypted.set("key", &format!("policy = {admitting}")).is_allowed();
    let separate = encrypted.with("aws_kms_key_policy", &format!("key_id = aws_kms_key.it.id; policy = {admitting}"));
    separate.is_allowed();
    separate
        .set("group", &format!("service_linked_role_arn = \"{role}_shop\""))
        .is_denied("AWSServiceRoleForAutoScaling_shop");
    let operations = r#"operations = ["CreateGrant", "GenerateDataKeyWithoutPlaintext"]"#;
    encrypted
        .with(
            "aws_kms_grant",
            &format!(r#"key_id = aws_kms_key.it.key_id; grantee_principal = "{role}"; {operations}"#),
        )
        .is_allowed();

    let by_default = encrypted.change("kms_key_id = aws_kms_key.it.arn", "");
    by_default.is_allowed();
    by_default.with("aws_ebs_default_kms_key", "key_arn = aws_kms_key.it.arn").is_denied("aws_kms_key.it");
}
