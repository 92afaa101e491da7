locals {
  cluster_name                 = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  master_autoscaling_group_ids = [aws_autoscaling_group.control-plane-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
  master_security_group_ids    = [aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
  masters_role_arn             = aws_iam_role.masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k.arn
  masters_role_name            = aws_iam_role.masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k.name
  node_autoscaling_group_ids   = [aws_autoscaling_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
  node_security_group_ids      = [aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
  node_subnet_ids              = [aws_subnet.public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
  nodes_role_arn               = aws_iam_role.nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu.arn
  nodes_role_name              = aws_iam_role.nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu.name
  region                       = "us-gov-west-1"
  route_table_public_id        = aws_route_table.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  subnet_public-a_id           = aws_subnet.public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  vpc_cidr_block               = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.cidr_block
  vpc_id                       = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  vpc_ipv6_cidr_block          = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length         = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "cluster_name" {
  value = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
}

output "master_security_group_ids" {
  value = [aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
}

output "node_security_group_ids" {
  value = [aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
}

output "node_subnet_ids" {
  value = [aws_subnet.public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
}

output "nodes_role_arn" {
  value = aws_iam_role.nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu.arn
}

output "nodes_role_name" {
  value = aws_iam_role.nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu.name
}

output "region" {
  value = "us-gov-west-1"
}

output "route_table_public_id" {
  value = aws_route_table.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

output "subnet_public-a_id" {
  value = aws_subnet.public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

output "vpc_cidr_block" {
  value = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.cidr_block
}

output "vpc_id" {
  value = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

output "vpc_ipv6_cidr_block" {
  value = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.ipv6_cidr_block
}

output "vpc_ipv6_cidr_length" {
  value = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

provider "aws" {
  region = "us-gov-west-1"
}

provider "aws" {
  alias  = "files"
  region = "us-gov-west-1"
}

resource "aws_autoscaling_group" "control-plane-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
    version = aws_launch_template.control-plane-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane.masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane.masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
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
    key                 = "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-2026-a-name-that-is-l-cn8kuo.id]
  vpc_zone_identifier = [aws_subnet.public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
}

resource "aws_autoscaling_group" "nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
    version = aws_launch_template.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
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
    key                 = "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "nodes-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "prefix_2026-a-name-that-is-longer-than-a-o91scg-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_2026-a-name-that-is-longer-than-a-o91scg-ASGLifecycle_event_pattern")
  name          = "2026-a-name-that-is-longer-than-a-o91scg-ASGLifecycle"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-a-o91scg-ASGLifecycle"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "prefix_2026-a-name-that-is-longer-than-a-o91scg-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_2026-a-name-that-is-longer-than-a-o91scg-InstanceScheduledChange_event_pattern")
  name          = "2026-a-name-that-is-longer-than-a-o91scg-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-a-o91scg-InstanceScheduledChange"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "prefix_2026-a-name-that-is-longer-than-a-o91scg-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_2026-a-name-that-is-longer-than-a-o91scg-InstanceStateChange_event_pattern")
  name          = "2026-a-name-that-is-longer-than-a-o91scg-InstanceStateChange"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-a-o91scg-InstanceStateChange"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "prefix_2026-a-name-that-is-longer-than-a-o91scg-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_2026-a-name-that-is-longer-than-a-o91scg-SpotInterruption_event_pattern")
  name          = "2026-a-name-that-is-longer-than-a-o91scg-SpotInterruption"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-a-o91scg-SpotInterruption"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "prefix_2026-a-name-that-is-longer-than-a-o91scg-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.prefix_2026-a-name-that-is-longer-than-a-o91scg-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "prefix_2026-a-name-that-is-longer-than-a-o91scg-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.prefix_2026-a-name-that-is-longer-than-a-o91scg-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "prefix_2026-a-name-that-is-longer-than-a-o91scg-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.prefix_2026-a-name-that-is-longer-than-a-o91scg-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "prefix_2026-a-name-that-is-longer-than-a-o91scg-SpotInterruption-Target" {
  arn  = aws_sqs_queue.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.prefix_2026-a-name-that-is-longer-than-a-o91scg-SpotInterruption.id
}

resource "aws_ebs_volume" "ebs-1-etcd-events-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  availability_zone = "us-gov-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "1.etcd-events.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "k8s.io/etcd/events"                                                                     = "1/1"
    "k8s.io/role/control-plane"                                                              = "1"
    "k8s.io/role/master"                                                                     = "1"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "ebs-1-etcd-main-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  availability_zone = "us-gov-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "1.etcd-main.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "k8s.io/etcd/main"                                                                       = "1/1"
    "k8s.io/role/control-plane"                                                              = "1"
    "k8s.io/role/master"                                                                     = "1"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_iam_instance_profile" "masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k" {
  name = "masters.2026-a-name-that-is-longer-than-aws-allows.for-ro-tuqp8k"
  role = aws_iam_role.masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k.name
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "masters.2026-a-name-that-is-longer-than-aws-allows.for-ro-tuqp8k"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu" {
  name = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-role-vep7nu"
  role = aws_iam_role.nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu.name
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-role-vep7nu"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_iam_role" "masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_masters.2026-a-name-that-is-longer-than-aws-allows.for-ro-tuqp8k_policy")
  name               = "masters.2026-a-name-that-is-longer-than-aws-allows.for-ro-tuqp8k"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "masters.2026-a-name-that-is-longer-than-aws-allows.for-ro-tuqp8k"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_iam_role" "nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_nodes.2026-a-name-that-is-longer-than-aws-allows.for-role-vep7nu_policy")
  name               = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-role-vep7nu"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-role-vep7nu"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_iam_role_policy" "masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k" {
  name   = "masters.2026-a-name-that-is-longer-than-aws-allows.for-ro-tuqp8k"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.2026-a-name-that-is-longer-than-aws-allows.for-ro-tuqp8k_policy")
  role   = aws_iam_role.masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k.name
}

resource "aws_iam_role_policy" "nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu" {
  name   = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-role-vep7nu"
  policy = file("${path.module}/data/aws_iam_role_policy_nodes.2026-a-name-that-is-longer-than-aws-allows.for-role-vep7nu_policy")
  role   = aws_iam_role.nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu.name
}

resource "aws_internet_gateway" "prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_key_pair" "kubernetes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-21ab9a9263910b46d8a0c76519fe08e2" {
  key_name   = "kubernetes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com-21:ab:9a:92:63:91:0b:46:d8:a0:c7:65:19:fe:08:e2"
  public_key = file("${path.module}/data/aws_key_pair_kubernetes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com-21ab9a9263910b46d8a0c76519fe08e2_public_key")
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_launch_template" "control-plane-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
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
    name = aws_iam_instance_profile.masters-2026-a-name-that-is-longer-than-aws-allows-for-ro-tuqp8k.id
  }
  image_id      = "ami-12345678"
  instance_type = "m6i.large"
  key_name      = aws_key_pair.kubernetes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-21ab9a9263910b46d8a0c76519fe08e2.id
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
  name = "control-plane.masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "Name"                                                                                                  = "control-plane.masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"                = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "Name"                                                                                                  = "control-plane.masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"                = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "Name"                                                                                                  = "control-plane.masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"                = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                                  = "control-plane.masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"                = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com_user_data")
}

resource "aws_launch_template" "nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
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
    name = aws_iam_instance_profile.nodes-2026-a-name-that-is-longer-than-aws-allows-for-role-vep7nu.id
  }
  image_id      = "ami-12345678"
  instance_type = "m6i.large"
  key_name      = aws_key_pair.kubernetes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-21ab9a9263910b46d8a0c76519fe08e2.id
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
  name = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "Name"                                                                                   = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "aws-node-termination-handler/managed"                                                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node"             = ""
      "k8s.io/role/node"                                                                       = "1"
      "kops.k8s.io/instancegroup"                                                              = "nodes"
      "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "Name"                                                                                   = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "aws-node-termination-handler/managed"                                                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node"             = ""
      "k8s.io/role/node"                                                                       = "1"
      "kops.k8s.io/instancegroup"                                                              = "nodes"
      "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "Name"                                                                                   = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
      "aws-node-termination-handler/managed"                                                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node"             = ""
      "k8s.io/role/node"                                                                       = "1"
      "kops.k8s.io/instancegroup"                                                              = "nodes"
      "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "aws-node-termination-handler/managed"                                                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node"             = ""
    "k8s.io/role/node"                                                                       = "1"
    "kops.k8s.io/instancegroup"                                                              = "nodes"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com_user_data")
}

resource "aws_lb" "api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  enable_cross_zone_load_balancing = false
  internal                         = false
  load_balancer_type               = "network"
  name                             = "api-2026-a-name-that-is-l-5disaa"
  security_groups                  = [aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id]
  subnet_mapping {
    subnet_id = aws_subnet.public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  }
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "api.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_lb_listener" "api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-443" {
  default_action {
    target_group_arn = aws_lb_target_group.tcp-2026-a-name-that-is-l-cn8kuo.id
    type             = "forward"
  }
  load_balancer_arn = aws_lb.api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  port              = 443
  protocol          = "TCP"
}

resource "aws_lb_target_group" "tcp-2026-a-name-that-is-l-cn8kuo" {
  connection_termination = "true"
  deregistration_delay   = "30"
  health_check {
    healthy_threshold   = 2
    interval            = 10
    protocol            = "TCP"
    unhealthy_threshold = 2
  }
  name     = "tcp-2026-a-name-that-is-l-cn8kuo"
  port     = 443
  protocol = "TCP"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "tcp-2026-a-name-that-is-l-cn8kuo"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_route" "route-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  route_table_id         = aws_route_table.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_route" "route-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  route_table_id              = aws_route_table.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_route53_record" "api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.dns_name
    zone_id                = aws_lb.api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.zone_id
  }
  name    = "api.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  type    = "A"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route53_record" "api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-AAAA" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.dns_name
    zone_id                = aws_lb.api-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.zone_id
  }
  name    = "api.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  type    = "AAAA"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route_table" "prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
    "kubernetes.io/kops/role"                                                                = "public"
  }
  vpc_id = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_route_table_association" "public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  route_table_id = aws_route_table.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  subnet_id      = aws_subnet.public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key                    = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com/cluster-completed.spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key                    = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key                    = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "kops-version-txt" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key                    = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com/kops-version.txt"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane_content")
  key                    = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com/igconfig/control-plane/control-plane/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-nodes" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-nodes_content")
  key                    = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com/igconfig/node/nodes/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_security_group" "api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  description = "Security group for api ELB"
  name        = "api-elb.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "api-elb.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_security_group" "masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  description = "Security group for masters"
  name        = "masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "masters.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_security_group" "nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  description = "Security group for nodes"
  name        = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "nodes.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_security_group_rule" "from-0-0-0-0--0-ingress-tcp-443to443-api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port         = 443
  prefix_list_ids   = ["pl-0123456789abcdef0"]
  protocol          = "tcp"
  security_group_id = aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-ingress-all-0to0-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-ingress-all-0to0-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-ingress-4-0to0-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port                = 0
  protocol                 = "4"
  security_group_id        = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-ingress-all-0to0-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-ingress-tcp-1to2379-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-ingress-tcp-2382to4000-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-ingress-tcp-4003to65535-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-ingress-udp-1to65535-masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.nodes-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "https-elb-to-master" {
  from_port                = 443
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 443
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-api-elb-pl-0123456789abcdef0" {
  from_port         = 3
  prefix_list_ids   = ["pl-0123456789abcdef0"]
  protocol          = "icmp"
  security_group_id = aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = 4
  type              = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-cp-to-elb" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-elb-to-cp" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.masters-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  source_security_group_id = aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmpv6-pmtu-api-elb-pl-0123456789abcdef0" {
  from_port         = -1
  prefix_list_ids   = ["pl-0123456789abcdef0"]
  protocol          = "icmpv6"
  security_group_id = aws_security_group.api-elb-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  to_port           = -1
  type              = "ingress"
}

resource "aws_sqs_queue" "prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-nth" {
  message_retention_seconds = 300
  name                      = "2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com-nth"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_subnet" "public-a-2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  availability_zone                           = "us-gov-west-1a"
  cidr_block                                  = "172.20.0.0/20"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "public-a.2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "SubnetType"                                                                             = "Public"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
    "kubernetes.io/role/elb"                                                                 = "1"
    "kubernetes.io/role/internal-elb"                                                        = "1"
  }
  vpc_id = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
}

resource "aws_vpc" "prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  assign_generated_ipv6_cidr_block = true
  cidr_block                       = "172.20.0.0/16"
  enable_dns_hostnames             = true
  enable_dns_support               = true
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options" "prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  domain_name         = "us-gov-west-1.compute.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  tags = {
    "KubernetesCluster"                                                                      = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "Name"                                                                                   = "2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com"
    "kubernetes.io/cluster/2026-a-name-that-is-longer-than-aws-allows.for-roles.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options_association" "prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com" {
  dhcp_options_id = aws_vpc_dhcp_options.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
  vpc_id          = aws_vpc.prefix_2026-a-name-that-is-longer-than-aws-allows-for-roles-example-com.id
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
