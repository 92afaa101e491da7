locals {
  cluster_name                 = "node-settings.example.com"
  master_autoscaling_group_ids = [aws_autoscaling_group.control-plane-masters-node-settings-example-com.id]
  master_security_group_ids    = [aws_security_group.masters-node-settings-example-com.id]
  masters_role_arn             = aws_iam_role.masters-node-settings-example-com.arn
  masters_role_name            = aws_iam_role.masters-node-settings-example-com.name
  node_autoscaling_group_ids   = [aws_autoscaling_group.gpu-node-settings-example-com.id]
  node_security_group_ids      = [aws_security_group.nodes-node-settings-example-com.id]
  node_subnet_ids              = [aws_subnet.public-a-node-settings-example-com.id]
  nodes_role_arn               = aws_iam_role.nodes-node-settings-example-com.arn
  nodes_role_name              = aws_iam_role.nodes-node-settings-example-com.name
  region                       = "eu-west-1"
  route_table_public_id        = aws_route_table.node-settings-example-com.id
  subnet_public-a_id           = aws_subnet.public-a-node-settings-example-com.id
  vpc_cidr_block               = aws_vpc.node-settings-example-com.cidr_block
  vpc_id                       = aws_vpc.node-settings-example-com.id
  vpc_ipv6_cidr_block          = aws_vpc.node-settings-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length         = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "cluster_name" {
  value = "node-settings.example.com"
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-masters-node-settings-example-com.id]
}

output "master_security_group_ids" {
  value = [aws_security_group.masters-node-settings-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-node-settings-example-com.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-node-settings-example-com.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.gpu-node-settings-example-com.id]
}

output "node_security_group_ids" {
  value = [aws_security_group.nodes-node-settings-example-com.id]
}

output "node_subnet_ids" {
  value = [aws_subnet.public-a-node-settings-example-com.id]
}

output "nodes_role_arn" {
  value = aws_iam_role.nodes-node-settings-example-com.arn
}

output "nodes_role_name" {
  value = aws_iam_role.nodes-node-settings-example-com.name
}

output "region" {
  value = "eu-west-1"
}

output "route_table_public_id" {
  value = aws_route_table.node-settings-example-com.id
}

output "subnet_public-a_id" {
  value = aws_subnet.public-a-node-settings-example-com.id
}

output "vpc_cidr_block" {
  value = aws_vpc.node-settings-example-com.cidr_block
}

output "vpc_id" {
  value = aws_vpc.node-settings-example-com.id
}

output "vpc_ipv6_cidr_block" {
  value = aws_vpc.node-settings-example-com.ipv6_cidr_block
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

resource "aws_autoscaling_group" "control-plane-masters-node-settings-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-masters-node-settings-example-com.id
    version = aws_launch_template.control-plane-masters-node-settings-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane.masters.node-settings.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "node-settings.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane.masters.node-settings.example.com"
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
    key                 = "kubernetes.io/cluster/node-settings.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  tag {
    key                 = "note"
    propagate_at_launch = true
    value               = "text, not a $${template}, with \"quotes\""
  }
  tag {
    key                 = "team"
    propagate_at_launch = true
    value               = "platform"
  }
  vpc_zone_identifier = [aws_subnet.public-a-node-settings-example-com.id]
}

resource "aws_autoscaling_group" "gpu-node-settings-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.gpu-node-settings-example-com.id
    version = aws_launch_template.gpu-node-settings-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 2
  metrics_granularity   = "1Minute"
  min_size              = 0
  name                  = "gpu.node-settings.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "node-settings.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "gpu.node-settings.example.com"
  }
  tag {
    key                 = "aws-node-termination-handler/managed"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/gpu"
    propagate_at_launch = true
    value               = "1"
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/workload"
    propagate_at_launch = true
    value               = "training"
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/taint/dedicated"
    propagate_at_launch = true
    value               = "training:NoSchedule"
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/taint/nvidia.com/gpu"
    propagate_at_launch = true
    value               = ":NoSchedule"
  }
  tag {
    key                 = "k8s.io/role/node"
    propagate_at_launch = true
    value               = "1"
  }
  tag {
    key                 = "kops.k8s.io/instancegroup"
    propagate_at_launch = true
    value               = "gpu"
  }
  tag {
    key                 = "kubernetes.io/cluster/node-settings.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  tag {
    key                 = "note"
    propagate_at_launch = true
    value               = "text, not a $${template}, with \"quotes\""
  }
  tag {
    key                 = "pool"
    propagate_at_launch = true
    value               = "gpu"
  }
  tag {
    key                 = "team"
    propagate_at_launch = true
    value               = "platform"
  }
  vpc_zone_identifier = [aws_subnet.public-a-node-settings-example-com.id]
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-node-settings-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "gpu-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.gpu-node-settings-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "gpu-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "node-settings-example-com-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_node-settings.example.com-ASGLifecycle_event_pattern")
  name          = "node-settings.example.com-ASGLifecycle"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings.example.com-ASGLifecycle"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_cloudwatch_event_rule" "node-settings-example-com-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_node-settings.example.com-InstanceScheduledChange_event_pattern")
  name          = "node-settings.example.com-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings.example.com-InstanceScheduledChange"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_cloudwatch_event_rule" "node-settings-example-com-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_node-settings.example.com-InstanceStateChange_event_pattern")
  name          = "node-settings.example.com-InstanceStateChange"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings.example.com-InstanceStateChange"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_cloudwatch_event_rule" "node-settings-example-com-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_node-settings.example.com-SpotInterruption_event_pattern")
  name          = "node-settings.example.com-SpotInterruption"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings.example.com-SpotInterruption"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_cloudwatch_event_target" "node-settings-example-com-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.node-settings-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.node-settings-example-com-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "node-settings-example-com-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.node-settings-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.node-settings-example-com-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "node-settings-example-com-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.node-settings-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.node-settings-example-com-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "node-settings-example-com-SpotInterruption-Target" {
  arn  = aws_sqs_queue.node-settings-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.node-settings-example-com-SpotInterruption.id
}

resource "aws_ebs_volume" "a-etcd-events-node-settings-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "a.etcd-events.node-settings.example.com"
    "k8s.io/etcd/events"                              = "a/a"
    "k8s.io/role/control-plane"                       = "1"
    "k8s.io/role/master"                              = "1"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "a-etcd-main-node-settings-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "a.etcd-main.node-settings.example.com"
    "k8s.io/etcd/main"                                = "a/a"
    "k8s.io/role/control-plane"                       = "1"
    "k8s.io/role/master"                              = "1"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_iam_instance_profile" "masters-node-settings-example-com" {
  name = "masters.node-settings.example.com"
  role = aws_iam_role.masters-node-settings-example-com.name
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "masters.node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_iam_instance_profile" "nodes-node-settings-example-com" {
  name = "nodes.node-settings.example.com"
  role = aws_iam_role.nodes-node-settings-example-com.name
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "nodes.node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_iam_role" "masters-node-settings-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_masters.node-settings.example.com_policy")
  name               = "masters.node-settings.example.com"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "masters.node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_iam_role" "nodes-node-settings-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_nodes.node-settings.example.com_policy")
  name               = "nodes.node-settings.example.com"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "nodes.node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_iam_role_policy" "masters-node-settings-example-com" {
  name   = "masters.node-settings.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.node-settings.example.com_policy")
  role   = aws_iam_role.masters-node-settings-example-com.name
}

resource "aws_iam_role_policy" "nodes-node-settings-example-com" {
  name   = "nodes.node-settings.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_nodes.node-settings.example.com_policy")
  role   = aws_iam_role.nodes-node-settings-example-com.name
}

resource "aws_internet_gateway" "node-settings-example-com" {
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
  vpc_id = aws_vpc.node-settings-example-com.id
}

resource "aws_launch_template" "control-plane-masters-node-settings-example-com" {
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
    name = aws_iam_instance_profile.masters-node-settings-example-com.id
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
  name = "control-plane.masters.node-settings.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-node-settings-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "node-settings.example.com"
      "Name"                                                                                                  = "control-plane.masters.node-settings.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/node-settings.example.com"                                                       = "owned"
      "note"                                                                                                  = "text, not a $${template}, with \"quotes\""
      "team"                                                                                                  = "platform"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "node-settings.example.com"
      "Name"                                                                                                  = "control-plane.masters.node-settings.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/node-settings.example.com"                                                       = "owned"
      "note"                                                                                                  = "text, not a $${template}, with \"quotes\""
      "team"                                                                                                  = "platform"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "node-settings.example.com"
      "Name"                                                                                                  = "control-plane.masters.node-settings.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/node-settings.example.com"                                                       = "owned"
      "note"                                                                                                  = "text, not a $${template}, with \"quotes\""
      "team"                                                                                                  = "platform"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "node-settings.example.com"
    "Name"                                                                                                  = "control-plane.masters.node-settings.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/node-settings.example.com"                                                       = "owned"
    "note"                                                                                                  = "text, not a $${template}, with \"quotes\""
    "team"                                                                                                  = "platform"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.node-settings.example.com_user_data")
}

resource "aws_launch_template" "gpu-node-settings-example-com" {
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      delete_on_termination = true
      encrypted             = true
      iops                  = 4000
      throughput            = 125
      volume_size           = 200
      volume_type           = "gp3"
    }
  }
  block_device_mappings {
    device_name = "/dev/xvdd"
    ebs {
      delete_on_termination = true
      encrypted             = true
      iops                  = 2000
      volume_size           = 500
      volume_type           = "io2"
    }
  }
  block_device_mappings {
    device_name  = "/dev/sdc"
    virtual_name = "ephemeral0"
  }
  iam_instance_profile {
    name = aws_iam_instance_profile.nodes-node-settings-example-com.id
  }
  image_id      = "ami-12345678"
  instance_type = "g5.xlarge"
  lifecycle {
    create_before_destroy = true
  }
  metadata_options {
    http_endpoint               = "enabled"
    http_protocol_ipv6          = "disabled"
    http_put_response_hop_limit = 2
    http_tokens                 = "required"
  }
  monitoring {
    enabled = true
  }
  name = "gpu.node-settings.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-node-settings-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "node-settings.example.com"
      "Name"                                                                       = "gpu.node-settings.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/gpu"              = "1"
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/cluster-autoscaler/node-template/label/workload"                     = "training"
      "k8s.io/cluster-autoscaler/node-template/taint/dedicated"                    = "training:NoSchedule"
      "k8s.io/cluster-autoscaler/node-template/taint/nvidia.com/gpu"               = ":NoSchedule"
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "gpu"
      "kubernetes.io/cluster/node-settings.example.com"                            = "owned"
      "note"                                                                       = "text, not a $${template}, with \"quotes\""
      "pool"                                                                       = "gpu"
      "team"                                                                       = "platform"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "node-settings.example.com"
      "Name"                                                                       = "gpu.node-settings.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/gpu"              = "1"
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/cluster-autoscaler/node-template/label/workload"                     = "training"
      "k8s.io/cluster-autoscaler/node-template/taint/dedicated"                    = "training:NoSchedule"
      "k8s.io/cluster-autoscaler/node-template/taint/nvidia.com/gpu"               = ":NoSchedule"
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "gpu"
      "kubernetes.io/cluster/node-settings.example.com"                            = "owned"
      "note"                                                                       = "text, not a $${template}, with \"quotes\""
      "pool"                                                                       = "gpu"
      "team"                                                                       = "platform"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "node-settings.example.com"
      "Name"                                                                       = "gpu.node-settings.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/gpu"              = "1"
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/cluster-autoscaler/node-template/label/workload"                     = "training"
      "k8s.io/cluster-autoscaler/node-template/taint/dedicated"                    = "training:NoSchedule"
      "k8s.io/cluster-autoscaler/node-template/taint/nvidia.com/gpu"               = ":NoSchedule"
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "gpu"
      "kubernetes.io/cluster/node-settings.example.com"                            = "owned"
      "note"                                                                       = "text, not a $${template}, with \"quotes\""
      "pool"                                                                       = "gpu"
      "team"                                                                       = "platform"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "node-settings.example.com"
    "Name"                                                                       = "gpu.node-settings.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/gpu"              = "1"
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/cluster-autoscaler/node-template/label/workload"                     = "training"
    "k8s.io/cluster-autoscaler/node-template/taint/dedicated"                    = "training:NoSchedule"
    "k8s.io/cluster-autoscaler/node-template/taint/nvidia.com/gpu"               = ":NoSchedule"
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "gpu"
    "kubernetes.io/cluster/node-settings.example.com"                            = "owned"
    "note"                                                                       = "text, not a $${template}, with \"quotes\""
    "pool"                                                                       = "gpu"
    "team"                                                                       = "platform"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_gpu.node-settings.example.com_user_data")
}

resource "aws_route" "route-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.node-settings-example-com.id
  route_table_id         = aws_route_table.node-settings-example-com.id
}

resource "aws_route" "route-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.node-settings-example-com.id
  route_table_id              = aws_route_table.node-settings-example-com.id
}

resource "aws_route_table" "node-settings-example-com" {
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "kubernetes.io/kops/role"                         = "public"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
  vpc_id = aws_vpc.node-settings-example-com.id
}

resource "aws_route_table_association" "public-a-node-settings-example-com" {
  route_table_id = aws_route_table.node-settings-example-com.id
  subnet_id      = aws_subnet.public-a-node-settings-example-com.id
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key                    = "node-settings.example.com/cluster-completed.spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key                    = "node-settings.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key                    = "node-settings.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "kops-version-txt" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key                    = "node-settings.example.com/kops-version.txt"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane_content")
  key                    = "node-settings.example.com/igconfig/control-plane/control-plane/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-gpu" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-gpu_content")
  key                    = "node-settings.example.com/igconfig/node/gpu/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_security_group" "masters-node-settings-example-com" {
  description = "Security group for masters"
  name        = "masters.node-settings.example.com"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "masters.node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
  vpc_id = aws_vpc.node-settings-example-com.id
}

resource "aws_security_group" "nodes-node-settings-example-com" {
  description = "Security group for nodes"
  name        = "nodes.node-settings.example.com"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "nodes.node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
  vpc_id = aws_vpc.node-settings-example-com.id
}

resource "aws_security_group_rule" "from-198-51-100-0--24-ingress-tcp-443to443-masters-node-settings-example-com" {
  cidr_blocks       = ["198.51.100.0/24"]
  from_port         = 443
  protocol          = "tcp"
  security_group_id = aws_security_group.masters-node-settings-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-masters-node-settings-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-node-settings-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-node-settings-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-node-settings-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-node-settings-example-com-ingress-all-0to0-masters-node-settings-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-node-settings-example-com.id
  source_security_group_id = aws_security_group.masters-node-settings-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-node-settings-example-com-ingress-all-0to0-nodes-node-settings-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-node-settings-example-com.id
  source_security_group_id = aws_security_group.masters-node-settings-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-node-settings-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-node-settings-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-node-settings-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-node-settings-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-node-settings-example-com-ingress-all-0to0-nodes-node-settings-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-node-settings-example-com.id
  source_security_group_id = aws_security_group.nodes-node-settings-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-node-settings-example-com-ingress-tcp-1to2379-masters-node-settings-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-node-settings-example-com.id
  source_security_group_id = aws_security_group.nodes-node-settings-example-com.id
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-node-settings-example-com-ingress-tcp-2382to4000-masters-node-settings-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-node-settings-example-com.id
  source_security_group_id = aws_security_group.nodes-node-settings-example-com.id
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-node-settings-example-com-ingress-tcp-4003to65535-masters-node-settings-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-node-settings-example-com.id
  source_security_group_id = aws_security_group.nodes-node-settings-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-node-settings-example-com-ingress-udp-1to65535-masters-node-settings-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-node-settings-example-com.id
  source_security_group_id = aws_security_group.nodes-node-settings-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_sqs_queue" "node-settings-example-com-nth" {
  message_retention_seconds = 300
  name                      = "node-settings-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_node-settings-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings-example-com-nth"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_subnet" "public-a-node-settings-example-com" {
  availability_zone                           = "eu-west-1a"
  cidr_block                                  = "172.20.0.0/20"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "public-a.node-settings.example.com"
    "SubnetType"                                      = "Public"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "kubernetes.io/role/elb"                          = "1"
    "kubernetes.io/role/internal-elb"                 = "1"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
  vpc_id = aws_vpc.node-settings-example-com.id
}

resource "aws_vpc" "node-settings-example-com" {
  assign_generated_ipv6_cidr_block = true
  cidr_block                       = "172.20.0.0/16"
  enable_dns_hostnames             = true
  enable_dns_support               = true
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_vpc_dhcp_options" "node-settings-example-com" {
  domain_name         = "eu-west-1.compute.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  tags = {
    "KubernetesCluster"                               = "node-settings.example.com"
    "Name"                                            = "node-settings.example.com"
    "kubernetes.io/cluster/node-settings.example.com" = "owned"
    "note"                                            = "text, not a $${template}, with \"quotes\""
    "team"                                            = "platform"
  }
}

resource "aws_vpc_dhcp_options_association" "node-settings-example-com" {
  dhcp_options_id = aws_vpc_dhcp_options.node-settings-example-com.id
  vpc_id          = aws_vpc.node-settings-example-com.id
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
