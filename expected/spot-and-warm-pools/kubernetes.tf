locals {
  cluster_name                 = "pools.example.com"
  master_autoscaling_group_ids = [aws_autoscaling_group.control-plane-masters-pools-example-com.id]
  master_security_group_ids    = [aws_security_group.masters-pools-example-com.id]
  masters_role_arn             = aws_iam_role.masters-pools-example-com.arn
  masters_role_name            = aws_iam_role.masters-pools-example-com.name
  node_autoscaling_group_ids   = [aws_autoscaling_group.mixed-pools-example-com.id, aws_autoscaling_group.spot-pools-example-com.id, aws_autoscaling_group.warm-pools-example-com.id]
  node_security_group_ids      = [aws_security_group.nodes-pools-example-com.id]
  node_subnet_ids              = [aws_subnet.public-a-pools-example-com.id]
  nodes_role_arn               = aws_iam_role.nodes-pools-example-com.arn
  nodes_role_name              = aws_iam_role.nodes-pools-example-com.name
  region                       = "eu-west-1"
  route_table_public_id        = aws_route_table.pools-example-com.id
  subnet_public-a_id           = aws_subnet.public-a-pools-example-com.id
  vpc_cidr_block               = aws_vpc.pools-example-com.cidr_block
  vpc_id                       = aws_vpc.pools-example-com.id
  vpc_ipv6_cidr_block          = aws_vpc.pools-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length         = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "cluster_name" {
  value = "pools.example.com"
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-masters-pools-example-com.id]
}

output "master_security_group_ids" {
  value = [aws_security_group.masters-pools-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-pools-example-com.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-pools-example-com.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.mixed-pools-example-com.id, aws_autoscaling_group.spot-pools-example-com.id, aws_autoscaling_group.warm-pools-example-com.id]
}

output "node_security_group_ids" {
  value = [aws_security_group.nodes-pools-example-com.id]
}

output "node_subnet_ids" {
  value = [aws_subnet.public-a-pools-example-com.id]
}

output "nodes_role_arn" {
  value = aws_iam_role.nodes-pools-example-com.arn
}

output "nodes_role_name" {
  value = aws_iam_role.nodes-pools-example-com.name
}

output "region" {
  value = "eu-west-1"
}

output "route_table_public_id" {
  value = aws_route_table.pools-example-com.id
}

output "subnet_public-a_id" {
  value = aws_subnet.public-a-pools-example-com.id
}

output "vpc_cidr_block" {
  value = aws_vpc.pools-example-com.cidr_block
}

output "vpc_id" {
  value = aws_vpc.pools-example-com.id
}

output "vpc_ipv6_cidr_block" {
  value = aws_vpc.pools-example-com.ipv6_cidr_block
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

resource "aws_autoscaling_group" "control-plane-masters-pools-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-masters-pools-example-com.id
    version = aws_launch_template.control-plane-masters-pools-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane.masters.pools.example.com"
  protect_from_scale_in = true
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "pools.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane.masters.pools.example.com"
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
    key                 = "kubernetes.io/cluster/pools.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-pools-example-com.id]
}

resource "aws_autoscaling_group" "mixed-pools-example-com" {
  capacity_rebalance    = true
  enabled_metrics       = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  max_instance_lifetime = 604800
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  mixed_instances_policy {
    instances_distribution {
      on_demand_base_capacity                  = 1
      on_demand_percentage_above_base_capacity = 0
      spot_allocation_strategy                 = "price-capacity-optimized"
      spot_max_price                           = ""
    }
    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.mixed-pools-example-com.id
        version            = aws_launch_template.mixed-pools-example-com.latest_version
      }
      override {
        instance_type = "m6i.large"
      }
      override {
        instance_type = "m6a.large"
      }
    }
  }
  name                  = "mixed.pools.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "pools.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "mixed.pools.example.com"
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
    value               = "mixed"
  }
  tag {
    key                 = "kubernetes.io/cluster/pools.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-pools-example-com.id]
}

resource "aws_autoscaling_group" "spot-pools-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.spot-pools-example-com.id
    version = aws_launch_template.spot-pools-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 8
  metrics_granularity   = "1Minute"
  min_size              = 0
  name                  = "spot.pools.example.com"
  protect_from_scale_in = false
  suspended_processes   = ["AZRebalance"]
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "pools.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "spot.pools.example.com"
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
    value               = "spot"
  }
  tag {
    key                 = "kubernetes.io/cluster/pools.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-pools-example-com.id]
}

resource "aws_autoscaling_group" "warm-pools-example-com" {
  enabled_metrics = ["GroupAndWarmPoolDesiredCapacity", "GroupAndWarmPoolTotalCapacity", "GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances", "WarmPoolDesiredCapacity", "WarmPoolMinSize", "WarmPoolPendingCapacity", "WarmPoolTerminatingCapacity", "WarmPoolTotalCapacity", "WarmPoolWarmedCapacity"]
  launch_template {
    id      = aws_launch_template.warm-pools-example-com.id
    version = aws_launch_template.warm-pools-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "warm.pools.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "pools.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "warm.pools.example.com"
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
    value               = "warm"
  }
  tag {
    key                 = "kubernetes.io/cluster/pools.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-pools-example-com.id]
  warm_pool {
    max_group_prepared_capacity = 3
    min_size                    = 1
  }
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-pools-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "kops-warmpool-warm" {
  autoscaling_group_name = aws_autoscaling_group.warm-pools-example-com.id
  default_result         = "ABANDON"
  heartbeat_timeout      = 600
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_LAUNCHING"
  name                   = "kops-warmpool"
}

resource "aws_autoscaling_lifecycle_hook" "mixed-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.mixed-pools-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "mixed-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "spot-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.spot-pools-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "spot-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "warm-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.warm-pools-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "warm-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "pools-example-com-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_pools.example.com-ASGLifecycle_event_pattern")
  name          = "pools.example.com-ASGLifecycle"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com-ASGLifecycle"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "pools-example-com-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_pools.example.com-InstanceScheduledChange_event_pattern")
  name          = "pools.example.com-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com-InstanceScheduledChange"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "pools-example-com-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_pools.example.com-InstanceStateChange_event_pattern")
  name          = "pools.example.com-InstanceStateChange"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com-InstanceStateChange"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "pools-example-com-RebalanceRecommendation" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_pools.example.com-RebalanceRecommendation_event_pattern")
  name          = "pools.example.com-RebalanceRecommendation"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com-RebalanceRecommendation"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "pools-example-com-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_pools.example.com-SpotInterruption_event_pattern")
  name          = "pools.example.com-SpotInterruption"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com-SpotInterruption"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "pools-example-com-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.pools-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.pools-example-com-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "pools-example-com-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.pools-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.pools-example-com-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "pools-example-com-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.pools-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.pools-example-com-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "pools-example-com-RebalanceRecommendation-Target" {
  arn  = aws_sqs_queue.pools-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.pools-example-com-RebalanceRecommendation.id
}

resource "aws_cloudwatch_event_target" "pools-example-com-SpotInterruption-Target" {
  arn  = aws_sqs_queue.pools-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.pools-example-com-SpotInterruption.id
}

resource "aws_ebs_volume" "a-etcd-events-pools-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "a.etcd-events.pools.example.com"
    "k8s.io/etcd/events"                      = "a/a"
    "k8s.io/role/control-plane"               = "1"
    "k8s.io/role/master"                      = "1"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "a-etcd-main-pools-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "a.etcd-main.pools.example.com"
    "k8s.io/etcd/main"                        = "a/a"
    "k8s.io/role/control-plane"               = "1"
    "k8s.io/role/master"                      = "1"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_iam_instance_profile" "masters-pools-example-com" {
  name = "masters.pools.example.com"
  role = aws_iam_role.masters-pools-example-com.name
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "masters.pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "nodes-pools-example-com" {
  name = "nodes.pools.example.com"
  role = aws_iam_role.nodes-pools-example-com.name
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "nodes.pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_iam_role" "masters-pools-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_masters.pools.example.com_policy")
  name               = "masters.pools.example.com"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "masters.pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_iam_role" "nodes-pools-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_nodes.pools.example.com_policy")
  name               = "nodes.pools.example.com"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "nodes.pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_iam_role_policy" "masters-pools-example-com" {
  name   = "masters.pools.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.pools.example.com_policy")
  role   = aws_iam_role.masters-pools-example-com.name
}

resource "aws_iam_role_policy" "nodes-pools-example-com" {
  name   = "nodes.pools.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_nodes.pools.example.com_policy")
  role   = aws_iam_role.nodes-pools-example-com.name
}

resource "aws_internet_gateway" "pools-example-com" {
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
  vpc_id = aws_vpc.pools-example-com.id
}

resource "aws_launch_template" "control-plane-masters-pools-example-com" {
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
    name = aws_iam_instance_profile.masters-pools-example-com.id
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
  name = "control-plane.masters.pools.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-pools-example-com.id]
  }
  placement {
    tenancy = "dedicated"
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "pools.example.com"
      "Name"                                                                                                  = "control-plane.masters.pools.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/pools.example.com"                                                               = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "pools.example.com"
      "Name"                                                                                                  = "control-plane.masters.pools.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/pools.example.com"                                                               = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "pools.example.com"
      "Name"                                                                                                  = "control-plane.masters.pools.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/pools.example.com"                                                               = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "pools.example.com"
    "Name"                                                                                                  = "control-plane.masters.pools.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/pools.example.com"                                                               = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.pools.example.com_user_data")
}

resource "aws_launch_template" "mixed-pools-example-com" {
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
    name = aws_iam_instance_profile.nodes-pools-example-com.id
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
  name = "mixed.pools.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-pools-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "mixed.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "mixed"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "mixed.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "mixed"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "mixed.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "mixed"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "pools.example.com"
    "Name"                                                                       = "mixed.pools.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "mixed"
    "kubernetes.io/cluster/pools.example.com"                                    = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_mixed.pools.example.com_user_data")
}

resource "aws_launch_template" "spot-pools-example-com" {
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
  credit_specification {
    cpu_credits = "unlimited"
  }
  iam_instance_profile {
    name = aws_iam_instance_profile.nodes-pools-example-com.id
  }
  image_id = "ami-12345678"
  instance_market_options {
    market_type = "spot"
    spot_options {
      instance_interruption_behavior = "terminate"
      max_price                      = "0.05"
    }
  }
  instance_type = "t3.large"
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
  name = "spot.pools.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-pools-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "spot.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "spot"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "spot.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "spot"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "spot.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "spot"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "pools.example.com"
    "Name"                                                                       = "spot.pools.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "spot"
    "kubernetes.io/cluster/pools.example.com"                                    = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_spot.pools.example.com_user_data")
}

resource "aws_launch_template" "warm-pools-example-com" {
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
    name = aws_iam_instance_profile.nodes-pools-example-com.id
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
  name = "warm.pools.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-pools-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "warm.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "warm"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "warm.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "warm"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "pools.example.com"
      "Name"                                                                       = "warm.pools.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "warm"
      "kubernetes.io/cluster/pools.example.com"                                    = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "pools.example.com"
    "Name"                                                                       = "warm.pools.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "warm"
    "kubernetes.io/cluster/pools.example.com"                                    = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_warm.pools.example.com_user_data")
}

resource "aws_route" "route-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.pools-example-com.id
  route_table_id         = aws_route_table.pools-example-com.id
}

resource "aws_route" "route-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.pools-example-com.id
  route_table_id              = aws_route_table.pools-example-com.id
}

resource "aws_route_table" "pools-example-com" {
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
    "kubernetes.io/kops/role"                 = "public"
  }
  vpc_id = aws_vpc.pools-example-com.id
}

resource "aws_route_table_association" "public-a-pools-example-com" {
  route_table_id = aws_route_table.pools-example-com.id
  subnet_id      = aws_subnet.public-a-pools-example-com.id
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key                    = "pools.example.com/cluster-completed.spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key                    = "pools.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key                    = "pools.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "kops-version-txt" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key                    = "pools.example.com/kops-version.txt"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane_content")
  key                    = "pools.example.com/igconfig/control-plane/control-plane/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-mixed" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-mixed_content")
  key                    = "pools.example.com/igconfig/node/mixed/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-spot" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-spot_content")
  key                    = "pools.example.com/igconfig/node/spot/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-warm" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-warm_content")
  key                    = "pools.example.com/igconfig/node/warm/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_security_group" "masters-pools-example-com" {
  description = "Security group for masters"
  name        = "masters.pools.example.com"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "masters.pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
  vpc_id = aws_vpc.pools-example-com.id
}

resource "aws_security_group" "nodes-pools-example-com" {
  description = "Security group for nodes"
  name        = "nodes.pools.example.com"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "nodes.pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
  vpc_id = aws_vpc.pools-example-com.id
}

resource "aws_security_group_rule" "from-198-51-100-0--24-ingress-tcp-443to443-masters-pools-example-com" {
  cidr_blocks       = ["198.51.100.0/24"]
  from_port         = 443
  protocol          = "tcp"
  security_group_id = aws_security_group.masters-pools-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-masters-pools-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-pools-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-pools-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-pools-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-pools-example-com-ingress-all-0to0-masters-pools-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-pools-example-com.id
  source_security_group_id = aws_security_group.masters-pools-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-pools-example-com-ingress-all-0to0-nodes-pools-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-pools-example-com.id
  source_security_group_id = aws_security_group.masters-pools-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-pools-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-pools-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-pools-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-pools-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-pools-example-com-ingress-all-0to0-nodes-pools-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-pools-example-com.id
  source_security_group_id = aws_security_group.nodes-pools-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-pools-example-com-ingress-tcp-1to2379-masters-pools-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-pools-example-com.id
  source_security_group_id = aws_security_group.nodes-pools-example-com.id
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-pools-example-com-ingress-tcp-2382to4000-masters-pools-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-pools-example-com.id
  source_security_group_id = aws_security_group.nodes-pools-example-com.id
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-pools-example-com-ingress-tcp-4003to65535-masters-pools-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-pools-example-com.id
  source_security_group_id = aws_security_group.nodes-pools-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-pools-example-com-ingress-udp-1to65535-masters-pools-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-pools-example-com.id
  source_security_group_id = aws_security_group.nodes-pools-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_sqs_queue" "pools-example-com-nth" {
  message_retention_seconds = 300
  name                      = "pools-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_pools-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools-example-com-nth"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_subnet" "public-a-pools-example-com" {
  availability_zone                           = "eu-west-1a"
  cidr_block                                  = "172.20.0.0/20"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "public-a.pools.example.com"
    "SubnetType"                              = "Public"
    "kubernetes.io/cluster/pools.example.com" = "owned"
    "kubernetes.io/role/elb"                  = "1"
    "kubernetes.io/role/internal-elb"         = "1"
  }
  vpc_id = aws_vpc.pools-example-com.id
}

resource "aws_vpc" "pools-example-com" {
  assign_generated_ipv6_cidr_block = true
  cidr_block                       = "172.20.0.0/16"
  enable_dns_hostnames             = true
  enable_dns_support               = true
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options" "pools-example-com" {
  domain_name         = "eu-west-1.compute.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  tags = {
    "KubernetesCluster"                       = "pools.example.com"
    "Name"                                    = "pools.example.com"
    "kubernetes.io/cluster/pools.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options_association" "pools-example-com" {
  dhcp_options_id = aws_vpc_dhcp_options.pools-example-com.id
  vpc_id          = aws_vpc.pools-example-com.id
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
