locals {
  bastion_autoscaling_group_ids     = [aws_autoscaling_group.bastions-private-corp-example-com.id]
  bastion_security_group_ids        = [aws_security_group.bastion-private-corp-example-com.id]
  bastions_role_arn                 = aws_iam_role.bastions-private-corp-example-com.arn
  bastions_role_name                = aws_iam_role.bastions-private-corp-example-com.name
  cluster_name                      = "private.corp.example.com"
  master_autoscaling_group_ids      = [aws_autoscaling_group.control-plane-masters-private-corp-example-com.id]
  master_security_group_ids         = [aws_security_group.masters-private-corp-example-com.id]
  masters_role_arn                  = aws_iam_role.masters-private-corp-example-com.arn
  masters_role_name                 = aws_iam_role.masters-private-corp-example-com.name
  node_autoscaling_group_ids        = [aws_autoscaling_group.nodes-private-corp-example-com.id]
  node_security_group_ids           = [aws_security_group.nodes-private-corp-example-com.id]
  node_subnet_ids                   = [aws_subnet.private-a-private-corp-example-com.id]
  nodes_role_arn                    = aws_iam_role.nodes-private-corp-example-com.arn
  nodes_role_name                   = aws_iam_role.nodes-private-corp-example-com.name
  region                            = "eu-west-1"
  route_table_private-eu-west-1a_id = aws_route_table.private-eu-west-1a-private-corp-example-com.id
  route_table_public_id             = aws_route_table.private-corp-example-com.id
  subnet_private-a_id               = aws_subnet.private-a-private-corp-example-com.id
  subnet_utility-a_id               = aws_subnet.utility-a-private-corp-example-com.id
  vpc_cidr_block                    = aws_vpc.private-corp-example-com.cidr_block
  vpc_id                            = aws_vpc.private-corp-example-com.id
  vpc_ipv6_cidr_block               = aws_vpc.private-corp-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length              = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "bastion_autoscaling_group_ids" {
  value = [aws_autoscaling_group.bastions-private-corp-example-com.id]
}

output "bastion_security_group_ids" {
  value = [aws_security_group.bastion-private-corp-example-com.id]
}

output "bastions_role_arn" {
  value = aws_iam_role.bastions-private-corp-example-com.arn
}

output "bastions_role_name" {
  value = aws_iam_role.bastions-private-corp-example-com.name
}

output "cluster_name" {
  value = "private.corp.example.com"
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-masters-private-corp-example-com.id]
}

output "master_security_group_ids" {
  value = [aws_security_group.masters-private-corp-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-private-corp-example-com.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-private-corp-example-com.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.nodes-private-corp-example-com.id]
}

output "node_security_group_ids" {
  value = [aws_security_group.nodes-private-corp-example-com.id]
}

output "node_subnet_ids" {
  value = [aws_subnet.private-a-private-corp-example-com.id]
}

output "nodes_role_arn" {
  value = aws_iam_role.nodes-private-corp-example-com.arn
}

output "nodes_role_name" {
  value = aws_iam_role.nodes-private-corp-example-com.name
}

output "region" {
  value = "eu-west-1"
}

output "route_table_private-eu-west-1a_id" {
  value = aws_route_table.private-eu-west-1a-private-corp-example-com.id
}

output "route_table_public_id" {
  value = aws_route_table.private-corp-example-com.id
}

output "subnet_private-a_id" {
  value = aws_subnet.private-a-private-corp-example-com.id
}

output "subnet_utility-a_id" {
  value = aws_subnet.utility-a-private-corp-example-com.id
}

output "vpc_cidr_block" {
  value = aws_vpc.private-corp-example-com.cidr_block
}

output "vpc_id" {
  value = aws_vpc.private-corp-example-com.id
}

output "vpc_ipv6_cidr_block" {
  value = aws_vpc.private-corp-example-com.ipv6_cidr_block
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

resource "aws_autoscaling_group" "bastions-private-corp-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.bastions-private-corp-example-com.id
    version = aws_launch_template.bastions-private-corp-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "bastions.private.corp.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "private.corp.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "bastions.private.corp.example.com"
  }
  tag {
    key                 = "aws-node-termination-handler/managed"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/role/bastion"
    propagate_at_launch = true
    value               = "1"
  }
  tag {
    key                 = "kops.k8s.io/instancegroup"
    propagate_at_launch = true
    value               = "bastions"
  }
  tag {
    key                 = "kubernetes.io/cluster/private.corp.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.bastion-private-corp-exam-iqevij.id]
  vpc_zone_identifier = [aws_subnet.private-a-private-corp-example-com.id]
}

resource "aws_autoscaling_group" "control-plane-masters-private-corp-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-masters-private-corp-example-com.id
    version = aws_launch_template.control-plane-masters-private-corp-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane.masters.private.corp.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "private.corp.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane.masters.private.corp.example.com"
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
    key                 = "kubernetes.io/cluster/private.corp.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-private-corp-example--qbv6po.id]
  vpc_zone_identifier = [aws_subnet.private-a-private-corp-example-com.id]
}

resource "aws_autoscaling_group" "nodes-private-corp-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.nodes-private-corp-example-com.id
    version = aws_launch_template.nodes-private-corp-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "nodes.private.corp.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "private.corp.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "nodes.private.corp.example.com"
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
    key                 = "kubernetes.io/cluster/private.corp.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.private-a-private-corp-example-com.id]
}

resource "aws_autoscaling_lifecycle_hook" "bastions-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.bastions-private-corp-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "bastions-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-private-corp-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.nodes-private-corp-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "nodes-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "private-corp-example-com-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_private.corp.example.com-ASGLifecycle_event_pattern")
  name          = "private.corp.example.com-ASGLifecycle"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com-ASGLifecycle"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "private-corp-example-com-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_private.corp.example.com-InstanceScheduledChange_event_pattern")
  name          = "private.corp.example.com-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com-InstanceScheduledChange"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "private-corp-example-com-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_private.corp.example.com-InstanceStateChange_event_pattern")
  name          = "private.corp.example.com-InstanceStateChange"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com-InstanceStateChange"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "private-corp-example-com-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_private.corp.example.com-SpotInterruption_event_pattern")
  name          = "private.corp.example.com-SpotInterruption"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com-SpotInterruption"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "private-corp-example-com-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.private-corp-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.private-corp-example-com-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "private-corp-example-com-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.private-corp-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.private-corp-example-com-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "private-corp-example-com-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.private-corp-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.private-corp-example-com-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "private-corp-example-com-SpotInterruption-Target" {
  arn  = aws_sqs_queue.private-corp-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.private-corp-example-com-SpotInterruption.id
}

resource "aws_ebs_volume" "a-etcd-events-private-corp-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "a.etcd-events.private.corp.example.com"
    "k8s.io/etcd/events"                             = "a/a"
    "k8s.io/role/control-plane"                      = "1"
    "k8s.io/role/master"                             = "1"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "a-etcd-main-private-corp-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "a.etcd-main.private.corp.example.com"
    "k8s.io/etcd/main"                               = "a/a"
    "k8s.io/role/control-plane"                      = "1"
    "k8s.io/role/master"                             = "1"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_eip" "eu-west-1a-private-corp-example-com" {
  domain = "vpc"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "eu-west-1a.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "bastions-private-corp-example-com" {
  name = "bastions.private.corp.example.com"
  role = aws_iam_role.bastions-private-corp-example-com.name
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "bastions.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "masters-private-corp-example-com" {
  name = "masters.private.corp.example.com"
  role = aws_iam_role.masters-private-corp-example-com.name
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "masters.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "nodes-private-corp-example-com" {
  name = "nodes.private.corp.example.com"
  role = aws_iam_role.nodes-private-corp-example-com.name
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "nodes.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_iam_role" "bastions-private-corp-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_bastions.private.corp.example.com_policy")
  name               = "bastions.private.corp.example.com"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "bastions.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_iam_role" "masters-private-corp-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_masters.private.corp.example.com_policy")
  name               = "masters.private.corp.example.com"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "masters.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_iam_role" "nodes-private-corp-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_nodes.private.corp.example.com_policy")
  name               = "nodes.private.corp.example.com"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "nodes.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_iam_role_policy" "masters-private-corp-example-com" {
  name   = "masters.private.corp.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.private.corp.example.com_policy")
  role   = aws_iam_role.masters-private-corp-example-com.name
}

resource "aws_iam_role_policy" "nodes-private-corp-example-com" {
  name   = "nodes.private.corp.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_nodes.private.corp.example.com_policy")
  role   = aws_iam_role.nodes-private-corp-example-com.name
}

resource "aws_internet_gateway" "private-corp-example-com" {
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_key_pair" "kubernetes-private-corp-example-com-21ab9a9263910b46d8a0c76519fe08e2" {
  key_name   = "kubernetes.private.corp.example.com-21:ab:9a:92:63:91:0b:46:d8:a0:c7:65:19:fe:08:e2"
  public_key = file("${path.module}/data/aws_key_pair_kubernetes.private.corp.example.com-21ab9a9263910b46d8a0c76519fe08e2_public_key")
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_launch_template" "bastions-private-corp-example-com" {
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      delete_on_termination = true
      encrypted             = true
      iops                  = 3000
      throughput            = 125
      volume_size           = 32
      volume_type           = "gp3"
    }
  }
  iam_instance_profile {
    name = aws_iam_instance_profile.bastions-private-corp-example-com.id
  }
  image_id      = "ami-12345678"
  instance_type = "t3.micro"
  key_name      = aws_key_pair.kubernetes-private-corp-example-com-21ab9a9263910b46d8a0c76519fe08e2.id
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
  name = "bastions.private.corp.example.com"
  network_interfaces {
    associate_public_ip_address = false
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.bastion-private-corp-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                              = "private.corp.example.com"
      "Name"                                           = "bastions.private.corp.example.com"
      "aws-node-termination-handler/managed"           = ""
      "k8s.io/role/bastion"                            = "1"
      "kops.k8s.io/instancegroup"                      = "bastions"
      "kubernetes.io/cluster/private.corp.example.com" = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                              = "private.corp.example.com"
      "Name"                                           = "bastions.private.corp.example.com"
      "aws-node-termination-handler/managed"           = ""
      "k8s.io/role/bastion"                            = "1"
      "kops.k8s.io/instancegroup"                      = "bastions"
      "kubernetes.io/cluster/private.corp.example.com" = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                              = "private.corp.example.com"
      "Name"                                           = "bastions.private.corp.example.com"
      "aws-node-termination-handler/managed"           = ""
      "k8s.io/role/bastion"                            = "1"
      "kops.k8s.io/instancegroup"                      = "bastions"
      "kubernetes.io/cluster/private.corp.example.com" = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "bastions.private.corp.example.com"
    "aws-node-termination-handler/managed"           = ""
    "k8s.io/role/bastion"                            = "1"
    "kops.k8s.io/instancegroup"                      = "bastions"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_launch_template" "control-plane-masters-private-corp-example-com" {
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
    name = aws_iam_instance_profile.masters-private-corp-example-com.id
  }
  image_id      = "ami-12345678"
  instance_type = "m6i.large"
  key_name      = aws_key_pair.kubernetes-private-corp-example-com-21ab9a9263910b46d8a0c76519fe08e2.id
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
  name = "control-plane.masters.private.corp.example.com"
  network_interfaces {
    associate_public_ip_address = false
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-private-corp-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "private.corp.example.com"
      "Name"                                                                                                  = "control-plane.masters.private.corp.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/private.corp.example.com"                                                        = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "private.corp.example.com"
      "Name"                                                                                                  = "control-plane.masters.private.corp.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/private.corp.example.com"                                                        = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "private.corp.example.com"
      "Name"                                                                                                  = "control-plane.masters.private.corp.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/private.corp.example.com"                                                        = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "private.corp.example.com"
    "Name"                                                                                                  = "control-plane.masters.private.corp.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/private.corp.example.com"                                                        = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.private.corp.example.com_user_data")
}

resource "aws_launch_template" "nodes-private-corp-example-com" {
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
    name = aws_iam_instance_profile.nodes-private-corp-example-com.id
  }
  image_id      = "ami-12345678"
  instance_type = "m6i.large"
  key_name      = aws_key_pair.kubernetes-private-corp-example-com-21ab9a9263910b46d8a0c76519fe08e2.id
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
  name = "nodes.private.corp.example.com"
  network_interfaces {
    associate_public_ip_address = false
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-private-corp-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "private.corp.example.com"
      "Name"                                                                       = "nodes.private.corp.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/private.corp.example.com"                             = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "private.corp.example.com"
      "Name"                                                                       = "nodes.private.corp.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/private.corp.example.com"                             = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "private.corp.example.com"
      "Name"                                                                       = "nodes.private.corp.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/private.corp.example.com"                             = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "private.corp.example.com"
    "Name"                                                                       = "nodes.private.corp.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "nodes"
    "kubernetes.io/cluster/private.corp.example.com"                             = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_nodes.private.corp.example.com_user_data")
}

resource "aws_lb" "api-private-corp-example-com" {
  enable_cross_zone_load_balancing = false
  internal                         = true
  load_balancer_type               = "network"
  name                             = "api-private-corp-example--qud3bh"
  security_groups                  = [aws_security_group.api-elb-private-corp-example-com.id]
  subnet_mapping {
    subnet_id = aws_subnet.private-a-private-corp-example-com.id
  }
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "api.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_lb" "bastion-private-corp-example-com" {
  enable_cross_zone_load_balancing = false
  internal                         = false
  load_balancer_type               = "network"
  name                             = "bastion-private-corp-exam-iqevij"
  security_groups                  = [aws_security_group.bastion-elb-private-corp-example-com.id]
  subnet_mapping {
    subnet_id = aws_subnet.utility-a-private-corp-example-com.id
  }
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "bastion.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_lb_listener" "api-private-corp-example-com-443" {
  default_action {
    target_group_arn = aws_lb_target_group.tcp-private-corp-example--qbv6po.id
    type             = "forward"
  }
  load_balancer_arn = aws_lb.api-private-corp-example-com.id
  port              = 443
  protocol          = "TCP"
}

resource "aws_lb_listener" "bastion-private-corp-example-com-22" {
  default_action {
    target_group_arn = aws_lb_target_group.bastion-private-corp-exam-iqevij.id
    type             = "forward"
  }
  load_balancer_arn = aws_lb.bastion-private-corp-example-com.id
  port              = 22
  protocol          = "TCP"
}

resource "aws_lb_target_group" "bastion-private-corp-exam-iqevij" {
  connection_termination = "true"
  deregistration_delay   = "30"
  health_check {
    healthy_threshold   = 2
    interval            = 10
    protocol            = "TCP"
    unhealthy_threshold = 2
  }
  name     = "bastion-private-corp-exam-iqevij"
  port     = 22
  protocol = "TCP"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "bastion-private-corp-exam-iqevij"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_lb_target_group" "tcp-private-corp-example--qbv6po" {
  connection_termination = "true"
  deregistration_delay   = "30"
  health_check {
    healthy_threshold   = 2
    interval            = 10
    protocol            = "TCP"
    unhealthy_threshold = 2
  }
  name     = "tcp-private-corp-example--qbv6po"
  port     = 443
  protocol = "TCP"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "tcp-private-corp-example--qbv6po"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_nat_gateway" "eu-west-1a-private-corp-example-com" {
  allocation_id = aws_eip.eu-west-1a-private-corp-example-com.id
  subnet_id     = aws_subnet.utility-a-private-corp-example-com.id
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "eu-west-1a.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_route" "route-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.private-corp-example-com.id
  route_table_id         = aws_route_table.private-corp-example-com.id
}

resource "aws_route" "route-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.private-corp-example-com.id
  route_table_id              = aws_route_table.private-corp-example-com.id
}

resource "aws_route" "route-private-eu-west-1a-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.eu-west-1a-private-corp-example-com.id
  route_table_id         = aws_route_table.private-eu-west-1a-private-corp-example-com.id
}

resource "aws_route53_record" "api-private-corp-example-com" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-private-corp-example-com.dns_name
    zone_id                = aws_lb.api-private-corp-example-com.zone_id
  }
  name    = "api.private.corp.example.com"
  type    = "A"
  zone_id = "/hostedzone/Z0CORPEXAMPLE"
}

resource "aws_route53_record" "api-private-corp-example-com-AAAA" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-private-corp-example-com.dns_name
    zone_id                = aws_lb.api-private-corp-example-com.zone_id
  }
  name    = "api.private.corp.example.com"
  type    = "AAAA"
  zone_id = "/hostedzone/Z0CORPEXAMPLE"
}

resource "aws_route53_record" "bastion-private-corp-example-com" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.bastion-private-corp-example-com.dns_name
    zone_id                = aws_lb.bastion-private-corp-example-com.zone_id
  }
  name    = "bastion.private.corp.example.com"
  type    = "A"
  zone_id = "/hostedzone/Z0CORPEXAMPLE"
}

resource "aws_route53_record" "bastion-private-corp-example-com-AAAA" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.bastion-private-corp-example-com.dns_name
    zone_id                = aws_lb.bastion-private-corp-example-com.zone_id
  }
  name    = "bastion.private.corp.example.com"
  type    = "AAAA"
  zone_id = "/hostedzone/Z0CORPEXAMPLE"
}

resource "aws_route53_zone_association" "corp-example-com" {
  vpc_id  = aws_vpc.private-corp-example-com.id
  zone_id = "/hostedzone/Z0CORPEXAMPLE"
}

resource "aws_route_table" "private-corp-example-com" {
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
    "kubernetes.io/kops/role"                        = "public"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_route_table" "private-eu-west-1a-private-corp-example-com" {
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private-eu-west-1a.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
    "kubernetes.io/kops/role"                        = "private-eu-west-1a"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_route_table_association" "private-private-a-private-corp-example-com" {
  route_table_id = aws_route_table.private-eu-west-1a-private-corp-example-com.id
  subnet_id      = aws_subnet.private-a-private-corp-example-com.id
}

resource "aws_route_table_association" "utility-a-private-corp-example-com" {
  route_table_id = aws_route_table.private-corp-example-com.id
  subnet_id      = aws_subnet.utility-a-private-corp-example-com.id
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key                    = "private.corp.example.com/cluster-completed.spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key                    = "private.corp.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key                    = "private.corp.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "kops-version-txt" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key                    = "private.corp.example.com/kops-version.txt"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane_content")
  key                    = "private.corp.example.com/igconfig/control-plane/control-plane/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-nodes" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-nodes_content")
  key                    = "private.corp.example.com/igconfig/node/nodes/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_security_group" "api-elb-private-corp-example-com" {
  description = "Security group for api ELB"
  name        = "api-elb.private.corp.example.com"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "api-elb.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_security_group" "bastion-elb-private-corp-example-com" {
  description = "Security group for bastion ELB"
  name        = "bastion-elb.private.corp.example.com"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "bastion-elb.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_security_group" "bastion-private-corp-example-com" {
  description = "Security group for bastion"
  name        = "bastion.private.corp.example.com"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "bastion.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_security_group" "masters-private-corp-example-com" {
  description = "Security group for masters"
  name        = "masters.private.corp.example.com"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "masters.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_security_group" "nodes-private-corp-example-com" {
  description = "Security group for nodes"
  name        = "nodes.private.corp.example.com"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "nodes.private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_security_group_rule" "from-172-20-0-0--16-ingress-tcp-443to443-api-elb-private-corp-example-com" {
  cidr_blocks       = ["172.20.0.0/16"]
  from_port         = 443
  protocol          = "tcp"
  security_group_id = aws_security_group.api-elb-private-corp-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-172-20-4-0--22-ingress-tcp-22to22-bastion-elb-private-corp-example-com" {
  cidr_blocks       = ["172.20.4.0/22"]
  from_port         = 22
  protocol          = "tcp"
  security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port           = 22
  type              = "ingress"
}

resource "aws_security_group_rule" "from-198-51-100-7--32-ingress-tcp-22to22-bastion-elb-private-corp-example-com" {
  cidr_blocks       = ["198.51.100.7/32"]
  from_port         = 22
  protocol          = "tcp"
  security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port           = 22
  type              = "ingress"
}

resource "aws_security_group_rule" "from-2001_db8_ff__--48-ingress-tcp-22to22-bastion-elb-private-corp-example-com" {
  from_port         = 22
  ipv6_cidr_blocks  = ["2001:db8:ff::/48"]
  protocol          = "tcp"
  security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port           = 22
  type              = "ingress"
}

resource "aws_security_group_rule" "from-api-elb-private-corp-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-api-elb-private-corp-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-bastion-elb-private-corp-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-bastion-elb-private-corp-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-bastion-elb-private-corp-example-com-ingress-icmp-3to4-bastion-private-corp-example-com" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.bastion-private-corp-example-com.id
  source_security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-bastion-elb-private-corp-example-com-ingress-tcp-22to22-bastion-private-corp-example-com" {
  from_port                = 22
  protocol                 = "tcp"
  security_group_id        = aws_security_group.bastion-private-corp-example-com.id
  source_security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port                  = 22
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-bastion-private-corp-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.bastion-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-bastion-private-corp-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.bastion-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-bastion-private-corp-example-com-ingress-icmp-3to4-bastion-elb-private-corp-example-com" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.bastion-elb-private-corp-example-com.id
  source_security_group_id = aws_security_group.bastion-private-corp-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-bastion-private-corp-example-com-ingress-tcp-22to22-masters-private-corp-example-com" {
  from_port                = 22
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-private-corp-example-com.id
  source_security_group_id = aws_security_group.bastion-private-corp-example-com.id
  to_port                  = 22
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-bastion-private-corp-example-com-ingress-tcp-22to22-nodes-private-corp-example-com" {
  from_port                = 22
  protocol                 = "tcp"
  security_group_id        = aws_security_group.nodes-private-corp-example-com.id
  source_security_group_id = aws_security_group.bastion-private-corp-example-com.id
  to_port                  = 22
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-private-corp-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-private-corp-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-private-corp-example-com-ingress-all-0to0-masters-private-corp-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-private-corp-example-com.id
  source_security_group_id = aws_security_group.masters-private-corp-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-private-corp-example-com-ingress-all-0to0-nodes-private-corp-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-private-corp-example-com.id
  source_security_group_id = aws_security_group.masters-private-corp-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-private-corp-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-private-corp-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-private-corp-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-private-corp-example-com-ingress-all-0to0-nodes-private-corp-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-private-corp-example-com.id
  source_security_group_id = aws_security_group.nodes-private-corp-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-private-corp-example-com-ingress-tcp-1to2379-masters-private-corp-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-private-corp-example-com.id
  source_security_group_id = aws_security_group.nodes-private-corp-example-com.id
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-private-corp-example-com-ingress-tcp-2382to4000-masters-private-corp-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-private-corp-example-com.id
  source_security_group_id = aws_security_group.nodes-private-corp-example-com.id
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-private-corp-example-com-ingress-tcp-4003to65535-masters-private-corp-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-private-corp-example-com.id
  source_security_group_id = aws_security_group.nodes-private-corp-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-private-corp-example-com-ingress-udp-1to65535-masters-private-corp-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-private-corp-example-com.id
  source_security_group_id = aws_security_group.nodes-private-corp-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "https-elb-to-master" {
  from_port                = 443
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-private-corp-example-com.id
  source_security_group_id = aws_security_group.api-elb-private-corp-example-com.id
  to_port                  = 443
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-api-elb-172-20-0-0--16" {
  cidr_blocks       = ["172.20.0.0/16"]
  from_port         = 3
  protocol          = "icmp"
  security_group_id = aws_security_group.api-elb-private-corp-example-com.id
  to_port           = 4
  type              = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-cp-to-elb" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.api-elb-private-corp-example-com.id
  source_security_group_id = aws_security_group.masters-private-corp-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-elb-to-cp" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.masters-private-corp-example-com.id
  source_security_group_id = aws_security_group.api-elb-private-corp-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-ssh-nlb-172-20-4-0--22" {
  cidr_blocks       = ["172.20.4.0/22"]
  from_port         = 3
  protocol          = "icmp"
  security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port           = 4
  type              = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-ssh-nlb-198-51-100-7--32" {
  cidr_blocks       = ["198.51.100.7/32"]
  from_port         = 3
  protocol          = "icmp"
  security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port           = 4
  type              = "ingress"
}

resource "aws_security_group_rule" "icmpv6-pmtu-ssh-nlb-2001_db8_ff__--48" {
  from_port         = -1
  ipv6_cidr_blocks  = ["2001:db8:ff::/48"]
  protocol          = "icmpv6"
  security_group_id = aws_security_group.bastion-elb-private-corp-example-com.id
  to_port           = -1
  type              = "ingress"
}

resource "aws_sqs_queue" "private-corp-example-com-nth" {
  message_retention_seconds = 300
  name                      = "private-corp-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_private-corp-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private-corp-example-com-nth"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_subnet" "private-a-private-corp-example-com" {
  availability_zone                           = "eu-west-1a"
  cidr_block                                  = "172.20.32.0/20"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private-a.private.corp.example.com"
    "SubnetType"                                     = "Private"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
    "kubernetes.io/role/internal-elb"                = "1"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_subnet" "utility-a-private-corp-example-com" {
  availability_zone                           = "eu-west-1a"
  cidr_block                                  = "172.20.4.0/22"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "utility-a.private.corp.example.com"
    "SubnetType"                                     = "Utility"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
    "kubernetes.io/role/elb"                         = "1"
  }
  vpc_id = aws_vpc.private-corp-example-com.id
}

resource "aws_vpc" "private-corp-example-com" {
  assign_generated_ipv6_cidr_block = true
  cidr_block                       = "172.20.0.0/16"
  enable_dns_hostnames             = true
  enable_dns_support               = true
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options" "private-corp-example-com" {
  domain_name         = "eu-west-1.compute.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  tags = {
    "KubernetesCluster"                              = "private.corp.example.com"
    "Name"                                           = "private.corp.example.com"
    "kubernetes.io/cluster/private.corp.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options_association" "private-corp-example-com" {
  dhcp_options_id = aws_vpc_dhcp_options.private-corp-example-com.id
  vpc_id          = aws_vpc.private-corp-example-com.id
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
