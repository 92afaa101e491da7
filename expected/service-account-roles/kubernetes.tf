locals {
  cluster_name                                       = "accounts.example.com"
  iam_openid_connect_provider_arn                    = aws_iam_openid_connect_provider.accounts-example-com.arn
  iam_openid_connect_provider_issuer                 = "example-discovery.s3.eu-west-1.amazonaws.com/accounts.example.com"
  kube-system-aws-cloud-controller-manager_role_arn  = aws_iam_role.aws-cloud-controller-manager-kube-system-sa-accounts-example-com.arn
  kube-system-aws-cloud-controller-manager_role_name = aws_iam_role.aws-cloud-controller-manager-kube-system-sa-accounts-example-com.name
  kube-system-aws-load-balancer-controller_role_arn  = aws_iam_role.aws-load-balancer-controller-kube-system-sa-accounts-example-com.arn
  kube-system-aws-load-balancer-controller_role_name = aws_iam_role.aws-load-balancer-controller-kube-system-sa-accounts-example-com.name
  kube-system-aws-node-termination-handler_role_arn  = aws_iam_role.aws-node-termination-handler-kube-system-sa-accounts-example-com.arn
  kube-system-aws-node-termination-handler_role_name = aws_iam_role.aws-node-termination-handler-kube-system-sa-accounts-example-com.name
  kube-system-cert-manager_role_arn                  = aws_iam_role.cert-manager-kube-system-sa-accounts-example-com.arn
  kube-system-cert-manager_role_name                 = aws_iam_role.cert-manager-kube-system-sa-accounts-example-com.name
  kube-system-ebs-csi-controller-sa_role_arn         = aws_iam_role.ebs-csi-controller-sa-kube-system-sa-accounts-example-com.arn
  kube-system-ebs-csi-controller-sa_role_name        = aws_iam_role.ebs-csi-controller-sa-kube-system-sa-accounts-example-com.name
  kube-system-external-dns_role_arn                  = aws_iam_role.external-dns-kube-system-sa-accounts-example-com.arn
  kube-system-external-dns_role_name                 = aws_iam_role.external-dns-kube-system-sa-accounts-example-com.name
  master_autoscaling_group_ids                       = [aws_autoscaling_group.control-plane-masters-accounts-example-com.id]
  master_security_group_ids                          = [aws_security_group.masters-accounts-example-com.id]
  masters_role_arn                                   = aws_iam_role.masters-accounts-example-com.arn
  masters_role_name                                  = aws_iam_role.masters-accounts-example-com.name
  node_autoscaling_group_ids                         = [aws_autoscaling_group.nodes-accounts-example-com.id]
  node_security_group_ids                            = [aws_security_group.nodes-accounts-example-com.id]
  node_subnet_ids                                    = [aws_subnet.public-a-accounts-example-com.id]
  nodes_role_arn                                     = aws_iam_role.nodes-accounts-example-com.arn
  nodes_role_name                                    = aws_iam_role.nodes-accounts-example-com.name
  region                                             = "eu-west-1"
  route_table_public_id                              = aws_route_table.accounts-example-com.id
  security-auditor_role_arn                          = aws_iam_role.auditor-security-sa-accounts-example-com.arn
  security-auditor_role_name                         = aws_iam_role.auditor-security-sa-accounts-example-com.name
  subnet_public-a_id                                 = aws_subnet.public-a-accounts-example-com.id
  team-wildcard-reports_role_arn                     = aws_iam_role.reports-team-wildcard-sa-accounts-example-com.arn
  team-wildcard-reports_role_name                    = aws_iam_role.reports-team-wildcard-sa-accounts-example-com.name
  vpc_cidr_block                                     = aws_vpc.accounts-example-com.cidr_block
  vpc_id                                             = aws_vpc.accounts-example-com.id
  vpc_ipv6_cidr_block                                = aws_vpc.accounts-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length                               = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "cluster_name" {
  value = "accounts.example.com"
}

output "iam_openid_connect_provider_arn" {
  value = aws_iam_openid_connect_provider.accounts-example-com.arn
}

output "iam_openid_connect_provider_issuer" {
  value = "example-discovery.s3.eu-west-1.amazonaws.com/accounts.example.com"
}

output "kube-system-aws-cloud-controller-manager_role_arn" {
  value = aws_iam_role.aws-cloud-controller-manager-kube-system-sa-accounts-example-com.arn
}

output "kube-system-aws-cloud-controller-manager_role_name" {
  value = aws_iam_role.aws-cloud-controller-manager-kube-system-sa-accounts-example-com.name
}

output "kube-system-aws-load-balancer-controller_role_arn" {
  value = aws_iam_role.aws-load-balancer-controller-kube-system-sa-accounts-example-com.arn
}

output "kube-system-aws-load-balancer-controller_role_name" {
  value = aws_iam_role.aws-load-balancer-controller-kube-system-sa-accounts-example-com.name
}

output "kube-system-aws-node-termination-handler_role_arn" {
  value = aws_iam_role.aws-node-termination-handler-kube-system-sa-accounts-example-com.arn
}

output "kube-system-aws-node-termination-handler_role_name" {
  value = aws_iam_role.aws-node-termination-handler-kube-system-sa-accounts-example-com.name
}

output "kube-system-cert-manager_role_arn" {
  value = aws_iam_role.cert-manager-kube-system-sa-accounts-example-com.arn
}

output "kube-system-cert-manager_role_name" {
  value = aws_iam_role.cert-manager-kube-system-sa-accounts-example-com.name
}

output "kube-system-ebs-csi-controller-sa_role_arn" {
  value = aws_iam_role.ebs-csi-controller-sa-kube-system-sa-accounts-example-com.arn
}

output "kube-system-ebs-csi-controller-sa_role_name" {
  value = aws_iam_role.ebs-csi-controller-sa-kube-system-sa-accounts-example-com.name
}

output "kube-system-external-dns_role_arn" {
  value = aws_iam_role.external-dns-kube-system-sa-accounts-example-com.arn
}

output "kube-system-external-dns_role_name" {
  value = aws_iam_role.external-dns-kube-system-sa-accounts-example-com.name
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-masters-accounts-example-com.id]
}

output "master_security_group_ids" {
  value = [aws_security_group.masters-accounts-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-accounts-example-com.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-accounts-example-com.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.nodes-accounts-example-com.id]
}

output "node_security_group_ids" {
  value = [aws_security_group.nodes-accounts-example-com.id]
}

output "node_subnet_ids" {
  value = [aws_subnet.public-a-accounts-example-com.id]
}

output "nodes_role_arn" {
  value = aws_iam_role.nodes-accounts-example-com.arn
}

output "nodes_role_name" {
  value = aws_iam_role.nodes-accounts-example-com.name
}

output "region" {
  value = "eu-west-1"
}

output "route_table_public_id" {
  value = aws_route_table.accounts-example-com.id
}

output "security-auditor_role_arn" {
  value = aws_iam_role.auditor-security-sa-accounts-example-com.arn
}

output "security-auditor_role_name" {
  value = aws_iam_role.auditor-security-sa-accounts-example-com.name
}

output "subnet_public-a_id" {
  value = aws_subnet.public-a-accounts-example-com.id
}

output "team-wildcard-reports_role_arn" {
  value = aws_iam_role.reports-team-wildcard-sa-accounts-example-com.arn
}

output "team-wildcard-reports_role_name" {
  value = aws_iam_role.reports-team-wildcard-sa-accounts-example-com.name
}

output "vpc_cidr_block" {
  value = aws_vpc.accounts-example-com.cidr_block
}

output "vpc_id" {
  value = aws_vpc.accounts-example-com.id
}

output "vpc_ipv6_cidr_block" {
  value = aws_vpc.accounts-example-com.ipv6_cidr_block
}

output "vpc_ipv6_cidr_length" {
  value = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

provider "aws" {
  region = "eu-west-1"
}

provider "aws" {
  alias  = "files"
  region = "eu-west-1"
}

resource "aws_autoscaling_group" "control-plane-masters-accounts-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-masters-accounts-example-com.id
    version = aws_launch_template.control-plane-masters-accounts-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane.masters.accounts.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "accounts.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane.masters.accounts.example.com"
  }
  tag {
    key                 = "aws-node-termination-handler/managed"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/role/control-plane"
    propagate_at_launch = true
    value               = "1"
  }
  tag {
    key                 = "k8s.io/role/master"
    propagate_at_launch = true
    value               = "1"
  }
  tag {
    key                 = "kops.k8s.io/instancegroup"
    propagate_at_launch = true
    value               = "control-plane"
  }
  tag {
    key                 = "kubernetes.io/cluster/accounts.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-accounts-example-com.id]
}

resource "aws_autoscaling_group" "nodes-accounts-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.nodes-accounts-example-com.id
    version = aws_launch_template.nodes-accounts-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "nodes.accounts.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "accounts.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "nodes.accounts.example.com"
  }
  tag {
    key                 = "aws-node-termination-handler/managed"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/role/node"
    propagate_at_launch = true
    value               = "1"
  }
  tag {
    key                 = "kops.k8s.io/instancegroup"
    propagate_at_launch = true
    value               = "nodes"
  }
  tag {
    key                 = "kubernetes.io/cluster/accounts.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-accounts-example-com.id]
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-accounts-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.nodes-accounts-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "nodes-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "accounts-example-com-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_accounts.example.com-ASGLifecycle_event_pattern")
  name          = "accounts.example.com-ASGLifecycle"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com-ASGLifecycle"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "accounts-example-com-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_accounts.example.com-InstanceScheduledChange_event_pattern")
  name          = "accounts.example.com-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com-InstanceScheduledChange"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "accounts-example-com-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_accounts.example.com-InstanceStateChange_event_pattern")
  name          = "accounts.example.com-InstanceStateChange"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com-InstanceStateChange"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "accounts-example-com-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_accounts.example.com-SpotInterruption_event_pattern")
  name          = "accounts.example.com-SpotInterruption"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com-SpotInterruption"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "accounts-example-com-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.accounts-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.accounts-example-com-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "accounts-example-com-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.accounts-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.accounts-example-com-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "accounts-example-com-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.accounts-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.accounts-example-com-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "accounts-example-com-SpotInterruption-Target" {
  arn  = aws_sqs_queue.accounts-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.accounts-example-com-SpotInterruption.id
}

resource "aws_ebs_volume" "a-etcd-events-accounts-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "a.etcd-events.accounts.example.com"
    "k8s.io/etcd/events"                         = "a/a"
    "k8s.io/role/control-plane"                  = "1"
    "k8s.io/role/master"                         = "1"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "a-etcd-main-accounts-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "a.etcd-main.accounts.example.com"
    "k8s.io/etcd/main"                           = "a/a"
    "k8s.io/role/control-plane"                  = "1"
    "k8s.io/role/master"                         = "1"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_iam_instance_profile" "masters-accounts-example-com" {
  name = "masters.accounts.example.com"
  role = aws_iam_role.masters-accounts-example-com.name
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "masters.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "nodes-accounts-example-com" {
  name = "nodes.accounts.example.com"
  role = aws_iam_role.nodes-accounts-example-com.name
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "nodes.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_iam_openid_connect_provider" "accounts-example-com" {
  client_id_list = ["amazonaws.com"]
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
  thumbprint_list = ["9e99a48a9960b14926bb7f3b02e22da2b0ab7280", "a9d53002e97e00e043244f3d170d6f4c414104fd"]
  url             = "https://example-discovery.s3.eu-west-1.amazonaws.com/accounts.example.com"
}

resource "aws_iam_role" "auditor-security-sa-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_auditor.security.sa.accounts.example.com_policy")
  name                 = "auditor.security.sa.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "auditor.security.sa.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "service-account.kops.k8s.io/name"           = "auditor"
    "service-account.kops.k8s.io/namespace"      = "security"
  }
}

resource "aws_iam_role" "aws-cloud-controller-manager-kube-system-sa-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_aws-cloud-controller-manager.kube-system.sa.accounts.example.com_policy")
  name                 = "aws-cloud-controller-manager.kube-system.sa.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "aws-cloud-controller-manager.kube-system.sa.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "service-account.kops.k8s.io/name"           = "aws-cloud-controller-manager"
    "service-account.kops.k8s.io/namespace"      = "kube-system"
  }
}

resource "aws_iam_role" "aws-load-balancer-controller-kube-system-sa-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_aws-load-balancer-controller.kube-system.sa.accounts.example.com_policy")
  name                 = "aws-load-balancer-controller.kube-system.sa.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "aws-load-balancer-controller.kube-system.sa.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "service-account.kops.k8s.io/name"           = "aws-load-balancer-controller"
    "service-account.kops.k8s.io/namespace"      = "kube-system"
  }
}

resource "aws_iam_role" "aws-node-termination-handler-kube-system-sa-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_aws-node-termination-handler.kube-system.sa.accounts.example.com_policy")
  name                 = "aws-node-termination-handler.kube-system.sa.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "aws-node-termination-handler.kube-system.sa.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "service-account.kops.k8s.io/name"           = "aws-node-termination-handler"
    "service-account.kops.k8s.io/namespace"      = "kube-system"
  }
}

resource "aws_iam_role" "cert-manager-kube-system-sa-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_cert-manager.kube-system.sa.accounts.example.com_policy")
  name                 = "cert-manager.kube-system.sa.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "cert-manager.kube-system.sa.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "service-account.kops.k8s.io/name"           = "cert-manager"
    "service-account.kops.k8s.io/namespace"      = "kube-system"
  }
}

resource "aws_iam_role" "ebs-csi-controller-sa-kube-system-sa-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_ebs-csi-controller-sa.kube-system.sa.accounts.example.com_policy")
  name                 = "ebs-csi-controller-sa.kube-system.sa.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "ebs-csi-controller-sa.kube-system.sa.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "service-account.kops.k8s.io/name"           = "ebs-csi-controller-sa"
    "service-account.kops.k8s.io/namespace"      = "kube-system"
  }
}

resource "aws_iam_role" "external-dns-kube-system-sa-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_external-dns.kube-system.sa.accounts.example.com_policy")
  name                 = "external-dns.kube-system.sa.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "external-dns.kube-system.sa.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "service-account.kops.k8s.io/name"           = "external-dns"
    "service-account.kops.k8s.io/namespace"      = "kube-system"
  }
}

resource "aws_iam_role" "masters-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_masters.accounts.example.com_policy")
  name                 = "masters.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "masters.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_iam_role" "nodes-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_nodes.accounts.example.com_policy")
  name                 = "nodes.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "nodes.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_iam_role" "reports-team-wildcard-sa-accounts-example-com" {
  assume_role_policy   = file("${path.module}/data/aws_iam_role_reports.team-wildcard.sa.accounts.example.com_policy")
  name                 = "reports.team-wildcard.sa.accounts.example.com"
  permissions_boundary = "arn:aws:iam::123456789012:policy/boundary"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "reports.team-wildcard.sa.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "service-account.kops.k8s.io/name"           = "reports"
    "service-account.kops.k8s.io/namespace"      = "team-wildcard"
  }
}

resource "aws_iam_role_policy" "aws-cloud-controller-manager-kube-system-sa-accounts-example-com" {
  name   = "aws-cloud-controller-manager.kube-system.sa.accounts.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_aws-cloud-controller-manager.kube-system.sa.accounts.example.com_policy")
  role   = aws_iam_role.aws-cloud-controller-manager-kube-system-sa-accounts-example-com.name
}

resource "aws_iam_role_policy" "aws-load-balancer-controller-kube-system-sa-accounts-example-com" {
  name   = "aws-load-balancer-controller.kube-system.sa.accounts.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_aws-load-balancer-controller.kube-system.sa.accounts.example.com_policy")
  role   = aws_iam_role.aws-load-balancer-controller-kube-system-sa-accounts-example-com.name
}

resource "aws_iam_role_policy" "aws-node-termination-handler-kube-system-sa-accounts-example-com" {
  name   = "aws-node-termination-handler.kube-system.sa.accounts.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_aws-node-termination-handler.kube-system.sa.accounts.example.com_policy")
  role   = aws_iam_role.aws-node-termination-handler-kube-system-sa-accounts-example-com.name
}

resource "aws_iam_role_policy" "cert-manager-kube-system-sa-accounts-example-com" {
  name   = "cert-manager.kube-system.sa.accounts.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_cert-manager.kube-system.sa.accounts.example.com_policy")
  role   = aws_iam_role.cert-manager-kube-system-sa-accounts-example-com.name
}

resource "aws_iam_role_policy" "ebs-csi-controller-sa-kube-system-sa-accounts-example-com" {
  name   = "ebs-csi-controller-sa.kube-system.sa.accounts.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_ebs-csi-controller-sa.kube-system.sa.accounts.example.com_policy")
  role   = aws_iam_role.ebs-csi-controller-sa-kube-system-sa-accounts-example-com.name
}

resource "aws_iam_role_policy" "external-dns-kube-system-sa-accounts-example-com" {
  name   = "external-dns.kube-system.sa.accounts.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_external-dns.kube-system.sa.accounts.example.com_policy")
  role   = aws_iam_role.external-dns-kube-system-sa-accounts-example-com.name
}

resource "aws_iam_role_policy" "masters-accounts-example-com" {
  name   = "masters.accounts.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.accounts.example.com_policy")
  role   = aws_iam_role.masters-accounts-example-com.name
}

resource "aws_iam_role_policy" "reports-team-wildcard-sa-accounts-example-com" {
  name   = "reports.team-wildcard.sa.accounts.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_reports.team-wildcard.sa.accounts.example.com_policy")
  role   = aws_iam_role.reports-team-wildcard-sa-accounts-example-com.name
}

resource "aws_iam_role_policy_attachment" "external-auditor-security-sa-accounts-example-com-3423422813" {
  policy_arn = "arn:aws:iam::aws:policy/SecurityAudit"
  role       = aws_iam_role.auditor-security-sa-accounts-example-com.name
}

resource "aws_internet_gateway" "accounts-example-com" {
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
  vpc_id = aws_vpc.accounts-example-com.id
}

resource "aws_launch_template" "control-plane-masters-accounts-example-com" {
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      delete_on_termination = true
      encrypted             = true
      iops                  = 3000
      throughput            = 125
      volume_size           = 64
      volume_type           = "gp3"
    }
  }
  iam_instance_profile {
    name = aws_iam_instance_profile.masters-accounts-example-com.id
  }
  image_id      = "ami-12345678"
  instance_type = "m6i.large"
  lifecycle {
    create_before_destroy = true
  }
  metadata_options {
    http_endpoint               = "enabled"
    http_protocol_ipv6          = "disabled"
    http_put_response_hop_limit = 1
    http_tokens                 = "required"
  }
  monitoring {
    enabled = false
  }
  name = "control-plane.masters.accounts.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-accounts-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "accounts.example.com"
      "Name"                                                                                                  = "control-plane.masters.accounts.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/accounts.example.com"                                                            = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "accounts.example.com"
      "Name"                                                                                                  = "control-plane.masters.accounts.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/accounts.example.com"                                                            = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "accounts.example.com"
      "Name"                                                                                                  = "control-plane.masters.accounts.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/accounts.example.com"                                                            = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "accounts.example.com"
    "Name"                                                                                                  = "control-plane.masters.accounts.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/accounts.example.com"                                                            = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.accounts.example.com_user_data")
}

resource "aws_launch_template" "nodes-accounts-example-com" {
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      delete_on_termination = true
      encrypted             = true
      iops                  = 3000
      throughput            = 125
      volume_size           = 128
      volume_type           = "gp3"
    }
  }
  iam_instance_profile {
    name = aws_iam_instance_profile.nodes-accounts-example-com.id
  }
  image_id      = "ami-12345678"
  instance_type = "m6i.large"
  lifecycle {
    create_before_destroy = true
  }
  metadata_options {
    http_endpoint               = "enabled"
    http_protocol_ipv6          = "disabled"
    http_put_response_hop_limit = 1
    http_tokens                 = "required"
  }
  monitoring {
    enabled = false
  }
  name = "nodes.accounts.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-accounts-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "accounts.example.com"
      "Name"                                                                       = "nodes.accounts.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/accounts.example.com"                                 = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "accounts.example.com"
      "Name"                                                                       = "nodes.accounts.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/accounts.example.com"                                 = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "accounts.example.com"
      "Name"                                                                       = "nodes.accounts.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/accounts.example.com"                                 = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "accounts.example.com"
    "Name"                                                                       = "nodes.accounts.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "nodes"
    "kubernetes.io/cluster/accounts.example.com"                                 = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_nodes.accounts.example.com_user_data")
}

resource "aws_route" "route-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.accounts-example-com.id
  route_table_id         = aws_route_table.accounts-example-com.id
}

resource "aws_route" "route-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.accounts-example-com.id
  route_table_id              = aws_route_table.accounts-example-com.id
}

resource "aws_route_table" "accounts-example-com" {
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "kubernetes.io/kops/role"                    = "public"
  }
  vpc_id = aws_vpc.accounts-example-com.id
}

resource "aws_route_table_association" "public-a-accounts-example-com" {
  route_table_id = aws_route_table.accounts-example-com.id
  subnet_id      = aws_subnet.public-a-accounts-example-com.id
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key                    = "accounts.example.com/cluster-completed.spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "discovery-json" {
  acl                    = "public-read"
  bucket                 = "example-discovery"
  content                = file("${path.module}/data/aws_s3_object_discovery.json_content")
  key                    = "accounts.example.com/.well-known/openid-configuration"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key                    = "accounts.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key                    = "accounts.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "keys-json" {
  acl                    = "public-read"
  bucket                 = "example-discovery"
  content                = file("${path.module}/data/aws_s3_object_keys.json_content")
  key                    = "accounts.example.com/openid/v1/jwks"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "kops-version-txt" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key                    = "accounts.example.com/kops-version.txt"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane_content")
  key                    = "accounts.example.com/igconfig/control-plane/control-plane/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-nodes" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-nodes_content")
  key                    = "accounts.example.com/igconfig/node/nodes/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_security_group" "masters-accounts-example-com" {
  description = "Security group for masters"
  name        = "masters.accounts.example.com"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "masters.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
  vpc_id = aws_vpc.accounts-example-com.id
}

resource "aws_security_group" "nodes-accounts-example-com" {
  description = "Security group for nodes"
  name        = "nodes.accounts.example.com"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "nodes.accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
  vpc_id = aws_vpc.accounts-example-com.id
}

resource "aws_security_group_rule" "from-198-51-100-0--24-ingress-tcp-443to443-masters-accounts-example-com" {
  cidr_blocks       = ["198.51.100.0/24"]
  from_port         = 443
  protocol          = "tcp"
  security_group_id = aws_security_group.masters-accounts-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-masters-accounts-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-accounts-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-accounts-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-accounts-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-accounts-example-com-ingress-all-0to0-masters-accounts-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-accounts-example-com.id
  source_security_group_id = aws_security_group.masters-accounts-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-accounts-example-com-ingress-all-0to0-nodes-accounts-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-accounts-example-com.id
  source_security_group_id = aws_security_group.masters-accounts-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-accounts-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-accounts-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-accounts-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-accounts-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-accounts-example-com-ingress-all-0to0-nodes-accounts-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-accounts-example-com.id
  source_security_group_id = aws_security_group.nodes-accounts-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-accounts-example-com-ingress-tcp-1to2379-masters-accounts-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-accounts-example-com.id
  source_security_group_id = aws_security_group.nodes-accounts-example-com.id
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-accounts-example-com-ingress-tcp-2382to4000-masters-accounts-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-accounts-example-com.id
  source_security_group_id = aws_security_group.nodes-accounts-example-com.id
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-accounts-example-com-ingress-tcp-4003to65535-masters-accounts-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-accounts-example-com.id
  source_security_group_id = aws_security_group.nodes-accounts-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-accounts-example-com-ingress-udp-1to65535-masters-accounts-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-accounts-example-com.id
  source_security_group_id = aws_security_group.nodes-accounts-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_sqs_queue" "accounts-example-com-nth" {
  message_retention_seconds = 300
  name                      = "accounts-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_accounts-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts-example-com-nth"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_subnet" "public-a-accounts-example-com" {
  availability_zone                           = "eu-west-1a"
  cidr_block                                  = "172.20.0.0/20"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "public-a.accounts.example.com"
    "SubnetType"                                 = "Public"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
    "kubernetes.io/role/elb"                     = "1"
    "kubernetes.io/role/internal-elb"            = "1"
  }
  vpc_id = aws_vpc.accounts-example-com.id
}

resource "aws_vpc" "accounts-example-com" {
  assign_generated_ipv6_cidr_block = true
  cidr_block                       = "172.20.0.0/16"
  enable_dns_hostnames             = true
  enable_dns_support               = true
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options" "accounts-example-com" {
  domain_name         = "eu-west-1.compute.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  tags = {
    "KubernetesCluster"                          = "accounts.example.com"
    "Name"                                       = "accounts.example.com"
    "kubernetes.io/cluster/accounts.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options_association" "accounts-example-com" {
  dhcp_options_id = aws_vpc_dhcp_options.accounts-example-com.id
  vpc_id          = aws_vpc.accounts-example-com.id
}

terraform {
  required_version = ">= 0.15.0"
  required_providers {
    aws = {
      "configuration_aliases" = [aws.files]
      "source"                = "hashicorp/aws"
      "version"               = ">= 5.0.0"
    }
  }
}
