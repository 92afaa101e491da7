locals {
  cluster_name                      = "prefixes.example.com"
  master_autoscaling_group_ids      = [aws_autoscaling_group.control-plane-masters-prefixes-example-com.id]
  master_security_group_ids         = [aws_security_group.masters-prefixes-example-com.id]
  masters_role_arn                  = aws_iam_role.masters-prefixes-example-com.arn
  masters_role_name                 = aws_iam_role.masters-prefixes-example-com.name
  node_autoscaling_group_ids        = [aws_autoscaling_group.nodes-prefixes-example-com.id]
  node_security_group_ids           = [aws_security_group.nodes-prefixes-example-com.id]
  node_subnet_ids                   = [aws_subnet.private-b-prefixes-example-com.id]
  nodes_role_arn                    = aws_iam_role.nodes-prefixes-example-com.arn
  nodes_role_name                   = aws_iam_role.nodes-prefixes-example-com.name
  region                            = "eu-west-1"
  route_table_private-eu-west-1b_id = aws_route_table.private-eu-west-1b-prefixes-example-com.id
  route_table_public-eu-west-1a_id  = aws_route_table.public-eu-west-1a-prefixes-example-com.id
  route_table_public_id             = aws_route_table.prefixes-example-com.id
  subnet_private-b_id               = aws_subnet.private-b-prefixes-example-com.id
  subnet_public-a_id                = aws_subnet.public-a-prefixes-example-com.id
  subnet_utility-b_id               = aws_subnet.utility-b-prefixes-example-com.id
  vpc_cidr_block                    = aws_vpc.prefixes-example-com.cidr_block
  vpc_id                            = aws_vpc.prefixes-example-com.id
  vpc_ipv6_cidr_block               = aws_vpc.prefixes-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length              = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "cluster_name" {
  value = "prefixes.example.com"
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-masters-prefixes-example-com.id]
}

output "master_security_group_ids" {
  value = [aws_security_group.masters-prefixes-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-prefixes-example-com.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-prefixes-example-com.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.nodes-prefixes-example-com.id]
}

output "node_security_group_ids" {
  value = [aws_security_group.nodes-prefixes-example-com.id]
}

output "node_subnet_ids" {
  value = [aws_subnet.private-b-prefixes-example-com.id]
}

output "nodes_role_arn" {
  value = aws_iam_role.nodes-prefixes-example-com.arn
}

output "nodes_role_name" {
  value = aws_iam_role.nodes-prefixes-example-com.name
}

output "region" {
  value = "eu-west-1"
}

output "route_table_private-eu-west-1b_id" {
  value = aws_route_table.private-eu-west-1b-prefixes-example-com.id
}

output "route_table_public-eu-west-1a_id" {
  value = aws_route_table.public-eu-west-1a-prefixes-example-com.id
}

output "route_table_public_id" {
  value = aws_route_table.prefixes-example-com.id
}

output "subnet_private-b_id" {
  value = aws_subnet.private-b-prefixes-example-com.id
}

output "subnet_public-a_id" {
  value = aws_subnet.public-a-prefixes-example-com.id
}

output "subnet_utility-b_id" {
  value = aws_subnet.utility-b-prefixes-example-com.id
}

output "vpc_cidr_block" {
  value = aws_vpc.prefixes-example-com.cidr_block
}

output "vpc_id" {
  value = aws_vpc.prefixes-example-com.id
}

output "vpc_ipv6_cidr_block" {
  value = aws_vpc.prefixes-example-com.ipv6_cidr_block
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

resource "aws_autoscaling_group" "control-plane-masters-prefixes-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-masters-prefixes-example-com.id
    version = aws_launch_template.control-plane-masters-prefixes-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane.masters.prefixes.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "prefixes.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane.masters.prefixes.example.com"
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
    key                 = "kubernetes.io/cluster/prefixes.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-prefixes-example-com-0ufb60.id]
  vpc_zone_identifier = [aws_subnet.public-a-prefixes-example-com.id]
}

resource "aws_autoscaling_group" "nodes-prefixes-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.nodes-prefixes-example-com.id
    version = aws_launch_template.nodes-prefixes-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "nodes.prefixes.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "prefixes.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "nodes.prefixes.example.com"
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
    key                 = "kubernetes.io/cluster/prefixes.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.private-b-prefixes-example-com.id]
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-prefixes-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.nodes-prefixes-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "nodes-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "prefixes-example-com-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_prefixes.example.com-ASGLifecycle_event_pattern")
  name          = "prefixes.example.com-ASGLifecycle"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com-ASGLifecycle"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "prefixes-example-com-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_prefixes.example.com-InstanceScheduledChange_event_pattern")
  name          = "prefixes.example.com-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com-InstanceScheduledChange"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "prefixes-example-com-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_prefixes.example.com-InstanceStateChange_event_pattern")
  name          = "prefixes.example.com-InstanceStateChange"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com-InstanceStateChange"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "prefixes-example-com-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_prefixes.example.com-SpotInterruption_event_pattern")
  name          = "prefixes.example.com-SpotInterruption"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com-SpotInterruption"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "prefixes-example-com-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.prefixes-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.prefixes-example-com-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "prefixes-example-com-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.prefixes-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.prefixes-example-com-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "prefixes-example-com-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.prefixes-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.prefixes-example-com-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "prefixes-example-com-SpotInterruption-Target" {
  arn  = aws_sqs_queue.prefixes-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.prefixes-example-com-SpotInterruption.id
}

resource "aws_ebs_volume" "a-etcd-events-prefixes-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "a.etcd-events.prefixes.example.com"
    "k8s.io/etcd/events"                         = "a/a"
    "k8s.io/role/control-plane"                  = "1"
    "k8s.io/role/master"                         = "1"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "a-etcd-main-prefixes-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "a.etcd-main.prefixes.example.com"
    "k8s.io/etcd/main"                           = "a/a"
    "k8s.io/role/control-plane"                  = "1"
    "k8s.io/role/master"                         = "1"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_egress_only_internet_gateway" "prefixes-example-com" {
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_eip" "eu-west-1a-prefixes-example-com" {
  domain = "vpc"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "eu-west-1a.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_eip" "eu-west-1b-prefixes-example-com" {
  domain = "vpc"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "eu-west-1b.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "masters-prefixes-example-com" {
  name = "masters.prefixes.example.com"
  role = aws_iam_role.masters-prefixes-example-com.name
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "masters.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "nodes-prefixes-example-com" {
  name = "nodes.prefixes.example.com"
  role = aws_iam_role.nodes-prefixes-example-com.name
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "nodes.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_iam_role" "masters-prefixes-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_masters.prefixes.example.com_policy")
  name               = "masters.prefixes.example.com"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "masters.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_iam_role" "nodes-prefixes-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_nodes.prefixes.example.com_policy")
  name               = "nodes.prefixes.example.com"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "nodes.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_iam_role_policy" "masters-prefixes-example-com" {
  name   = "masters.prefixes.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.prefixes.example.com_policy")
  role   = aws_iam_role.masters-prefixes-example-com.name
}

resource "aws_iam_role_policy" "nodes-prefixes-example-com" {
  name   = "nodes.prefixes.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_nodes.prefixes.example.com_policy")
  role   = aws_iam_role.nodes-prefixes-example-com.name
}

resource "aws_internet_gateway" "prefixes-example-com" {
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_launch_template" "control-plane-masters-prefixes-example-com" {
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
    name = aws_iam_instance_profile.masters-prefixes-example-com.id
  }
  image_id      = "ami-12345678"
  instance_type = "m6i.large"
  lifecycle {
    create_before_destroy = true
  }
  metadata_options {
    http_endpoint               = "enabled"
    http_protocol_ipv6          = "enabled"
    http_put_response_hop_limit = 1
    http_tokens                 = "required"
  }
  monitoring {
    enabled = false
  }
  name = "control-plane.masters.prefixes.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 1
    security_groups             = [aws_security_group.masters-prefixes-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "prefixes.example.com"
      "Name"                                                                                                  = "control-plane.masters.prefixes.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/prefixes.example.com"                                                            = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "prefixes.example.com"
      "Name"                                                                                                  = "control-plane.masters.prefixes.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/prefixes.example.com"                                                            = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "prefixes.example.com"
      "Name"                                                                                                  = "control-plane.masters.prefixes.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/prefixes.example.com"                                                            = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "prefixes.example.com"
    "Name"                                                                                                  = "control-plane.masters.prefixes.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/prefixes.example.com"                                                            = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.prefixes.example.com_user_data")
}

resource "aws_launch_template" "nodes-prefixes-example-com" {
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
    name = aws_iam_instance_profile.nodes-prefixes-example-com.id
  }
  image_id      = "ami-12345678"
  instance_type = "m6i.large"
  lifecycle {
    create_before_destroy = true
  }
  metadata_options {
    http_endpoint               = "enabled"
    http_protocol_ipv6          = "enabled"
    http_put_response_hop_limit = 1
    http_tokens                 = "required"
  }
  monitoring {
    enabled = false
  }
  name = "nodes.prefixes.example.com"
  network_interfaces {
    associate_public_ip_address = false
    delete_on_termination       = true
    ipv6_address_count          = 1
    security_groups             = [aws_security_group.nodes-prefixes-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "prefixes.example.com"
      "Name"                                                                       = "nodes.prefixes.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/prefixes.example.com"                                 = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "prefixes.example.com"
      "Name"                                                                       = "nodes.prefixes.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/prefixes.example.com"                                 = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "prefixes.example.com"
      "Name"                                                                       = "nodes.prefixes.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/prefixes.example.com"                                 = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "prefixes.example.com"
    "Name"                                                                       = "nodes.prefixes.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "nodes"
    "kubernetes.io/cluster/prefixes.example.com"                                 = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_nodes.prefixes.example.com_user_data")
}

resource "aws_lb" "api-prefixes-example-com" {
  enable_cross_zone_load_balancing = false
  internal                         = false
  ip_address_type                  = "dualstack"
  load_balancer_type               = "network"
  name                             = "api-prefixes-example-com-6gtdc0"
  security_groups                  = [aws_security_group.api-elb-prefixes-example-com.id]
  subnet_mapping {
    subnet_id = aws_subnet.public-a-prefixes-example-com.id
  }
  subnet_mapping {
    subnet_id = aws_subnet.utility-b-prefixes-example-com.id
  }
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "api.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_lb_listener" "api-prefixes-example-com-443" {
  default_action {
    target_group_arn = aws_lb_target_group.tcp-prefixes-example-com-0ufb60.id
    type             = "forward"
  }
  load_balancer_arn = aws_lb.api-prefixes-example-com.id
  port              = 443
  protocol          = "TCP"
}

resource "aws_lb_target_group" "tcp-prefixes-example-com-0ufb60" {
  connection_termination = "true"
  deregistration_delay   = "30"
  health_check {
    healthy_threshold   = 2
    interval            = 10
    protocol            = "TCP"
    unhealthy_threshold = 2
  }
  name     = "tcp-prefixes-example-com-0ufb60"
  port     = 443
  protocol = "TCP"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "tcp-prefixes-example-com-0ufb60"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_nat_gateway" "eu-west-1a-prefixes-example-com" {
  allocation_id = aws_eip.eu-west-1a-prefixes-example-com.id
  subnet_id     = aws_subnet.public-a-prefixes-example-com.id
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "eu-west-1a.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_nat_gateway" "eu-west-1b-prefixes-example-com" {
  allocation_id = aws_eip.eu-west-1b-prefixes-example-com.id
  subnet_id     = aws_subnet.utility-b-prefixes-example-com.id
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "eu-west-1b.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_route" "route-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.prefixes-example-com.id
  route_table_id         = aws_route_table.prefixes-example-com.id
}

resource "aws_route" "route-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.prefixes-example-com.id
  route_table_id              = aws_route_table.prefixes-example-com.id
}

resource "aws_route" "route-private-eu-west-1b-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.eu-west-1b-prefixes-example-com.id
  route_table_id         = aws_route_table.private-eu-west-1b-prefixes-example-com.id
}

resource "aws_route" "route-private-eu-west-1b-64_ff9b__--96" {
  destination_ipv6_cidr_block = "64:ff9b::/96"
  nat_gateway_id              = aws_nat_gateway.eu-west-1b-prefixes-example-com.id
  route_table_id              = aws_route_table.private-eu-west-1b-prefixes-example-com.id
}

resource "aws_route" "route-private-eu-west-1b-__--0" {
  destination_ipv6_cidr_block = "::/0"
  egress_only_gateway_id      = aws_egress_only_internet_gateway.prefixes-example-com.id
  route_table_id              = aws_route_table.private-eu-west-1b-prefixes-example-com.id
}

resource "aws_route" "route-public-eu-west-1a-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.prefixes-example-com.id
  route_table_id         = aws_route_table.public-eu-west-1a-prefixes-example-com.id
}

resource "aws_route" "route-public-eu-west-1a-64_ff9b__--96" {
  destination_ipv6_cidr_block = "64:ff9b::/96"
  nat_gateway_id              = aws_nat_gateway.eu-west-1a-prefixes-example-com.id
  route_table_id              = aws_route_table.public-eu-west-1a-prefixes-example-com.id
}

resource "aws_route" "route-public-eu-west-1a-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.prefixes-example-com.id
  route_table_id              = aws_route_table.public-eu-west-1a-prefixes-example-com.id
}

resource "aws_route53_record" "api-prefixes-example-com" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-prefixes-example-com.dns_name
    zone_id                = aws_lb.api-prefixes-example-com.zone_id
  }
  name    = "api.prefixes.example.com"
  type    = "A"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route53_record" "api-prefixes-example-com-AAAA" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-prefixes-example-com.dns_name
    zone_id                = aws_lb.api-prefixes-example-com.zone_id
  }
  name    = "api.prefixes.example.com"
  type    = "AAAA"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route_table" "prefixes-example-com" {
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
    "kubernetes.io/kops/role"                    = "public"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_route_table" "private-eu-west-1b-prefixes-example-com" {
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "private-eu-west-1b.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
    "kubernetes.io/kops/role"                    = "private-eu-west-1b"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_route_table" "public-eu-west-1a-prefixes-example-com" {
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "public-eu-west-1a.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
    "kubernetes.io/kops/role"                    = "public-eu-west-1a"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_route_table_association" "private-private-b-prefixes-example-com" {
  route_table_id = aws_route_table.private-eu-west-1b-prefixes-example-com.id
  subnet_id      = aws_subnet.private-b-prefixes-example-com.id
}

resource "aws_route_table_association" "public-public-a-prefixes-example-com" {
  route_table_id = aws_route_table.public-eu-west-1a-prefixes-example-com.id
  subnet_id      = aws_subnet.public-a-prefixes-example-com.id
}

resource "aws_route_table_association" "utility-b-prefixes-example-com" {
  route_table_id = aws_route_table.prefixes-example-com.id
  subnet_id      = aws_subnet.utility-b-prefixes-example-com.id
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key                    = "prefixes.example.com/cluster-completed.spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key                    = "prefixes.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key                    = "prefixes.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "kops-version-txt" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key                    = "prefixes.example.com/kops-version.txt"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane_content")
  key                    = "prefixes.example.com/igconfig/control-plane/control-plane/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-nodes" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-nodes_content")
  key                    = "prefixes.example.com/igconfig/node/nodes/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_security_group" "api-elb-prefixes-example-com" {
  description = "Security group for api ELB"
  name        = "api-elb.prefixes.example.com"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "api-elb.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_security_group" "masters-prefixes-example-com" {
  description = "Security group for masters"
  name        = "masters.prefixes.example.com"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "masters.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_security_group" "nodes-prefixes-example-com" {
  description = "Security group for nodes"
  name        = "nodes.prefixes.example.com"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "nodes.prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_security_group_rule" "from-0-0-0-0--0-ingress-tcp-443to443-api-elb-prefixes-example-com" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 443
  protocol          = "tcp"
  security_group_id = aws_security_group.api-elb-prefixes-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-__--0-ingress-tcp-443to443-api-elb-prefixes-example-com" {
  from_port         = 443
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "tcp"
  security_group_id = aws_security_group.api-elb-prefixes-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-api-elb-prefixes-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-prefixes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-api-elb-prefixes-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-prefixes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-prefixes-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-prefixes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-prefixes-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-prefixes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-prefixes-example-com-ingress-all-0to0-masters-prefixes-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-prefixes-example-com.id
  source_security_group_id = aws_security_group.masters-prefixes-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-prefixes-example-com-ingress-all-0to0-nodes-prefixes-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-prefixes-example-com.id
  source_security_group_id = aws_security_group.masters-prefixes-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-prefixes-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-prefixes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-prefixes-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-prefixes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-prefixes-example-com-ingress-all-0to0-nodes-prefixes-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-prefixes-example-com.id
  source_security_group_id = aws_security_group.nodes-prefixes-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-prefixes-example-com-ingress-tcp-1to2379-masters-prefixes-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-prefixes-example-com.id
  source_security_group_id = aws_security_group.nodes-prefixes-example-com.id
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-prefixes-example-com-ingress-tcp-2382to4000-masters-prefixes-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-prefixes-example-com.id
  source_security_group_id = aws_security_group.nodes-prefixes-example-com.id
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-prefixes-example-com-ingress-tcp-4003to65535-masters-prefixes-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-prefixes-example-com.id
  source_security_group_id = aws_security_group.nodes-prefixes-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-prefixes-example-com-ingress-udp-1to65535-masters-prefixes-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-prefixes-example-com.id
  source_security_group_id = aws_security_group.nodes-prefixes-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "https-elb-to-master" {
  from_port                = 443
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-prefixes-example-com.id
  source_security_group_id = aws_security_group.api-elb-prefixes-example-com.id
  to_port                  = 443
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-api-elb-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 3
  protocol          = "icmp"
  security_group_id = aws_security_group.api-elb-prefixes-example-com.id
  to_port           = 4
  type              = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-cp-to-elb" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.api-elb-prefixes-example-com.id
  source_security_group_id = aws_security_group.masters-prefixes-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-elb-to-cp" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.masters-prefixes-example-com.id
  source_security_group_id = aws_security_group.api-elb-prefixes-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmpv6-pmtu-api-elb-__--0" {
  from_port         = -1
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "icmpv6"
  security_group_id = aws_security_group.api-elb-prefixes-example-com.id
  to_port           = -1
  type              = "ingress"
}

resource "aws_sqs_queue" "prefixes-example-com-nth" {
  message_retention_seconds = 300
  name                      = "prefixes-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_prefixes-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes-example-com-nth"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_subnet" "private-b-prefixes-example-com" {
  assign_ipv6_address_on_creation                = true
  availability_zone                              = "eu-west-1b"
  enable_dns64                                   = true
  enable_resource_name_dns_aaaa_record_on_launch = true
  ipv6_cidr_block                                = cidrsubnet(local.vpc_ipv6_cidr_block, 64 - local.vpc_ipv6_cidr_length, 10)
  ipv6_native                                    = true
  private_dns_hostname_type_on_launch            = "resource-name"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "private-b.prefixes.example.com"
    "SubnetType"                                 = "Private"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
    "kubernetes.io/role/internal-elb"            = "1"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_subnet" "public-a-prefixes-example-com" {
  assign_ipv6_address_on_creation                = true
  availability_zone                              = "eu-west-1a"
  cidr_block                                     = "172.20.0.0/20"
  enable_resource_name_dns_a_record_on_launch    = true
  enable_resource_name_dns_aaaa_record_on_launch = true
  ipv6_cidr_block                                = cidrsubnet(local.vpc_ipv6_cidr_block, 64 - local.vpc_ipv6_cidr_length, 0)
  private_dns_hostname_type_on_launch            = "resource-name"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "public-a.prefixes.example.com"
    "SubnetType"                                 = "Public"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
    "kubernetes.io/role/elb"                     = "1"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_subnet" "utility-b-prefixes-example-com" {
  assign_ipv6_address_on_creation                = true
  availability_zone                              = "eu-west-1b"
  cidr_block                                     = "172.20.16.0/22"
  enable_resource_name_dns_a_record_on_launch    = true
  enable_resource_name_dns_aaaa_record_on_launch = true
  ipv6_cidr_block                                = cidrsubnet(local.vpc_ipv6_cidr_block, 64 - local.vpc_ipv6_cidr_length, 31)
  private_dns_hostname_type_on_launch            = "resource-name"
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "utility-b.prefixes.example.com"
    "SubnetType"                                 = "Utility"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
    "kubernetes.io/role/elb"                     = "1"
  }
  vpc_id = aws_vpc.prefixes-example-com.id
}

resource "aws_vpc" "prefixes-example-com" {
  assign_generated_ipv6_cidr_block = true
  cidr_block                       = "172.20.0.0/16"
  enable_dns_hostnames             = true
  enable_dns_support               = true
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options" "prefixes-example-com" {
  domain_name         = "eu-west-1.compute.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  tags = {
    "KubernetesCluster"                          = "prefixes.example.com"
    "Name"                                       = "prefixes.example.com"
    "kubernetes.io/cluster/prefixes.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options_association" "prefixes-example-com" {
  dhcp_options_id = aws_vpc_dhcp_options.prefixes-example-com.id
  vpc_id          = aws_vpc.prefixes-example-com.id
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
