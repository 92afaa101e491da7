locals {
  cluster_name                 = "high-availability.example.com"
  master_autoscaling_group_ids = [aws_autoscaling_group.control-plane-a-masters-high-availability-example-com.id, aws_autoscaling_group.control-plane-b-masters-high-availability-example-com.id, aws_autoscaling_group.control-plane-c-masters-high-availability-example-com.id]
  master_security_group_ids    = [aws_security_group.masters-high-availability-example-com.id]
  masters_role_arn             = aws_iam_role.masters-high-availability-example-com.arn
  masters_role_name            = aws_iam_role.masters-high-availability-example-com.name
  node_autoscaling_group_ids   = [aws_autoscaling_group.nodes-high-availability-example-com.id]
  node_security_group_ids      = [aws_security_group.nodes-high-availability-example-com.id]
  node_subnet_ids              = [aws_subnet.public-a-high-availability-example-com.id, aws_subnet.public-b-high-availability-example-com.id, aws_subnet.public-c-high-availability-example-com.id]
  nodes_role_arn               = aws_iam_role.nodes-high-availability-example-com.arn
  nodes_role_name              = aws_iam_role.nodes-high-availability-example-com.name
  region                       = "us-east-1"
  route_table_public_id        = aws_route_table.high-availability-example-com.id
  subnet_public-a_id           = aws_subnet.public-a-high-availability-example-com.id
  subnet_public-b_id           = aws_subnet.public-b-high-availability-example-com.id
  subnet_public-c_id           = aws_subnet.public-c-high-availability-example-com.id
  vpc_cidr_block               = aws_vpc.high-availability-example-com.cidr_block
  vpc_id                       = aws_vpc.high-availability-example-com.id
  vpc_ipv6_cidr_block          = aws_vpc.high-availability-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length         = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "cluster_name" {
  value = "high-availability.example.com"
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-a-masters-high-availability-example-com.id, aws_autoscaling_group.control-plane-b-masters-high-availability-example-com.id, aws_autoscaling_group.control-plane-c-masters-high-availability-example-com.id]
}

output "master_security_group_ids" {
  value = [aws_security_group.masters-high-availability-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-high-availability-example-com.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-high-availability-example-com.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.nodes-high-availability-example-com.id]
}

output "node_security_group_ids" {
  value = [aws_security_group.nodes-high-availability-example-com.id]
}

output "node_subnet_ids" {
  value = [aws_subnet.public-a-high-availability-example-com.id, aws_subnet.public-b-high-availability-example-com.id, aws_subnet.public-c-high-availability-example-com.id]
}

output "nodes_role_arn" {
  value = aws_iam_role.nodes-high-availability-example-com.arn
}

output "nodes_role_name" {
  value = aws_iam_role.nodes-high-availability-example-com.name
}

output "region" {
  value = "us-east-1"
}

output "route_table_public_id" {
  value = aws_route_table.high-availability-example-com.id
}

output "subnet_public-a_id" {
  value = aws_subnet.public-a-high-availability-example-com.id
}

output "subnet_public-b_id" {
  value = aws_subnet.public-b-high-availability-example-com.id
}

output "subnet_public-c_id" {
  value = aws_subnet.public-c-high-availability-example-com.id
}

output "vpc_cidr_block" {
  value = aws_vpc.high-availability-example-com.cidr_block
}

output "vpc_id" {
  value = aws_vpc.high-availability-example-com.id
}

output "vpc_ipv6_cidr_block" {
  value = aws_vpc.high-availability-example-com.ipv6_cidr_block
}

output "vpc_ipv6_cidr_length" {
  value = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

provider "aws" {
  region = "us-east-1"
}

provider "aws" {
  alias  = "files"
  region = "us-east-1"
}

resource "aws_autoscaling_group" "control-plane-a-masters-high-availability-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-a-masters-high-availability-example-com.id
    version = aws_launch_template.control-plane-a-masters-high-availability-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane-a.masters.high-availability.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "high-availability.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane-a.masters.high-availability.example.com"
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
    value               = "control-plane-a"
  }
  tag {
    key                 = "kubernetes.io/cluster/high-availability.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-high-availability-exa-dr9dfs.id]
  vpc_zone_identifier = [aws_subnet.public-a-high-availability-example-com.id]
}

resource "aws_autoscaling_group" "control-plane-b-masters-high-availability-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-b-masters-high-availability-example-com.id
    version = aws_launch_template.control-plane-b-masters-high-availability-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane-b.masters.high-availability.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "high-availability.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane-b.masters.high-availability.example.com"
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
    value               = "control-plane-b"
  }
  tag {
    key                 = "kubernetes.io/cluster/high-availability.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-high-availability-exa-dr9dfs.id]
  vpc_zone_identifier = [aws_subnet.public-b-high-availability-example-com.id]
}

resource "aws_autoscaling_group" "control-plane-c-masters-high-availability-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-c-masters-high-availability-example-com.id
    version = aws_launch_template.control-plane-c-masters-high-availability-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane-c.masters.high-availability.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "high-availability.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane-c.masters.high-availability.example.com"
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
    value               = "control-plane-c"
  }
  tag {
    key                 = "kubernetes.io/cluster/high-availability.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-high-availability-exa-dr9dfs.id]
  vpc_zone_identifier = [aws_subnet.public-c-high-availability-example-com.id]
}

resource "aws_autoscaling_group" "nodes-high-availability-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.nodes-high-availability-example-com.id
    version = aws_launch_template.nodes-high-availability-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "nodes.high-availability.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "high-availability.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "nodes.high-availability.example.com"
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
    key                 = "kubernetes.io/cluster/high-availability.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-high-availability-example-com.id, aws_subnet.public-b-high-availability-example-com.id, aws_subnet.public-c-high-availability-example-com.id]
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-a-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-a-masters-high-availability-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-a-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-b-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-b-masters-high-availability-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-b-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-c-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-c-masters-high-availability-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-c-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.nodes-high-availability-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "nodes-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "high-availability-example-com-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_high-availability.example.com-ASGLifecycle_event_pattern")
  name          = "high-availability.example.com-ASGLifecycle"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability.example.com-ASGLifecycle"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "high-availability-example-com-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_high-availability.example.com-InstanceScheduledChange_event_pattern")
  name          = "high-availability.example.com-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability.example.com-InstanceScheduledChange"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "high-availability-example-com-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_high-availability.example.com-InstanceStateChange_event_pattern")
  name          = "high-availability.example.com-InstanceStateChange"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability.example.com-InstanceStateChange"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "high-availability-example-com-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_high-availability.example.com-SpotInterruption_event_pattern")
  name          = "high-availability.example.com-SpotInterruption"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability.example.com-SpotInterruption"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "high-availability-example-com-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.high-availability-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.high-availability-example-com-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "high-availability-example-com-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.high-availability-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.high-availability-example-com-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "high-availability-example-com-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.high-availability-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.high-availability-example-com-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "high-availability-example-com-SpotInterruption-Target" {
  arn  = aws_sqs_queue.high-availability-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.high-availability-example-com-SpotInterruption.id
}

resource "aws_ebs_volume" "a-etcd-events-high-availability-example-com" {
  availability_zone = "us-east-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "a.etcd-events.high-availability.example.com"
    "k8s.io/etcd/events"                                  = "a/a,b,c"
    "k8s.io/role/control-plane"                           = "1"
    "k8s.io/role/master"                                  = "1"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "a-etcd-main-high-availability-example-com" {
  availability_zone = "us-east-1a"
  encrypted         = true
  iops              = 6000
  size              = 40
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "a.etcd-main.high-availability.example.com"
    "k8s.io/etcd/main"                                    = "a/a,b,c"
    "k8s.io/role/control-plane"                           = "1"
    "k8s.io/role/master"                                  = "1"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "b-etcd-events-high-availability-example-com" {
  availability_zone = "us-east-1b"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "b.etcd-events.high-availability.example.com"
    "k8s.io/etcd/events"                                  = "b/a,b,c"
    "k8s.io/role/control-plane"                           = "1"
    "k8s.io/role/master"                                  = "1"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "b-etcd-main-high-availability-example-com" {
  availability_zone = "us-east-1b"
  encrypted         = true
  iops              = 100
  size              = 20
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "b.etcd-main.high-availability.example.com"
    "k8s.io/etcd/main"                                    = "b/a,b,c"
    "k8s.io/role/control-plane"                           = "1"
    "k8s.io/role/master"                                  = "1"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  type = "io2"
}

resource "aws_ebs_volume" "c-etcd-events-high-availability-example-com" {
  availability_zone = "us-east-1c"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "c.etcd-events.high-availability.example.com"
    "k8s.io/etcd/events"                                  = "c/a,b,c"
    "k8s.io/role/control-plane"                           = "1"
    "k8s.io/role/master"                                  = "1"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "c-etcd-main-high-availability-example-com" {
  availability_zone = "us-east-1c"
  encrypted         = true
  size              = 20
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "c.etcd-main.high-availability.example.com"
    "k8s.io/etcd/main"                                    = "c/a,b,c"
    "k8s.io/role/control-plane"                           = "1"
    "k8s.io/role/master"                                  = "1"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  type = "gp2"
}

resource "aws_iam_instance_profile" "masters-high-availability-example-com" {
  name = "masters.high-availability.example.com"
  role = aws_iam_role.masters-high-availability-example-com.name
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "masters.high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "nodes-high-availability-example-com" {
  name = "nodes.high-availability.example.com"
  role = aws_iam_role.nodes-high-availability-example-com.name
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "nodes.high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_iam_role" "masters-high-availability-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_masters.high-availability.example.com_policy")
  name               = "masters.high-availability.example.com"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "masters.high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_iam_role" "nodes-high-availability-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_nodes.high-availability.example.com_policy")
  name               = "nodes.high-availability.example.com"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "nodes.high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_iam_role_policy" "masters-high-availability-example-com" {
  name   = "masters.high-availability.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.high-availability.example.com_policy")
  role   = aws_iam_role.masters-high-availability-example-com.name
}

resource "aws_iam_role_policy" "nodes-high-availability-example-com" {
  name   = "nodes.high-availability.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_nodes.high-availability.example.com_policy")
  role   = aws_iam_role.nodes-high-availability-example-com.name
}

resource "aws_internet_gateway" "high-availability-example-com" {
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_launch_template" "control-plane-a-masters-high-availability-example-com" {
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
    name = aws_iam_instance_profile.masters-high-availability-example-com.id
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
  name = "control-plane-a.masters.high-availability.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-high-availability-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-a.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-a"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-a.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-a"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-a.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-a"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "high-availability.example.com"
    "Name"                                                                                                  = "control-plane-a.masters.high-availability.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane-a"
    "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane-a.masters.high-availability.example.com_user_data")
}

resource "aws_launch_template" "control-plane-b-masters-high-availability-example-com" {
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
    name = aws_iam_instance_profile.masters-high-availability-example-com.id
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
  name = "control-plane-b.masters.high-availability.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-high-availability-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-b.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-b"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-b.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-b"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-b.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-b"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "high-availability.example.com"
    "Name"                                                                                                  = "control-plane-b.masters.high-availability.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane-b"
    "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane-b.masters.high-availability.example.com_user_data")
}

resource "aws_launch_template" "control-plane-c-masters-high-availability-example-com" {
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
    name = aws_iam_instance_profile.masters-high-availability-example-com.id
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
  name = "control-plane-c.masters.high-availability.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-high-availability-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-c.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-c"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-c.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-c"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "high-availability.example.com"
      "Name"                                                                                                  = "control-plane-c.masters.high-availability.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-c"
      "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "high-availability.example.com"
    "Name"                                                                                                  = "control-plane-c.masters.high-availability.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane-c"
    "kubernetes.io/cluster/high-availability.example.com"                                                   = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane-c.masters.high-availability.example.com_user_data")
}

resource "aws_launch_template" "nodes-high-availability-example-com" {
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
    name = aws_iam_instance_profile.nodes-high-availability-example-com.id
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
  name = "nodes.high-availability.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-high-availability-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "high-availability.example.com"
      "Name"                                                                       = "nodes.high-availability.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/high-availability.example.com"                        = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "high-availability.example.com"
      "Name"                                                                       = "nodes.high-availability.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/high-availability.example.com"                        = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "high-availability.example.com"
      "Name"                                                                       = "nodes.high-availability.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/high-availability.example.com"                        = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "high-availability.example.com"
    "Name"                                                                       = "nodes.high-availability.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "nodes"
    "kubernetes.io/cluster/high-availability.example.com"                        = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_nodes.high-availability.example.com_user_data")
}

resource "aws_lb" "api-high-availability-example-com" {
  enable_cross_zone_load_balancing = true
  internal                         = false
  load_balancer_type               = "network"
  name                             = "api-high-availability-exa-mdv6pm"
  security_groups                  = [aws_security_group.api-elb-high-availability-example-com.id]
  subnet_mapping {
    subnet_id = aws_subnet.public-a-high-availability-example-com.id
  }
  subnet_mapping {
    subnet_id = aws_subnet.public-b-high-availability-example-com.id
  }
  subnet_mapping {
    subnet_id = aws_subnet.public-c-high-availability-example-com.id
  }
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "api.high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_lb_listener" "api-high-availability-example-com-443" {
  default_action {
    target_group_arn = aws_lb_target_group.tcp-high-availability-exa-dr9dfs.id
    type             = "forward"
  }
  load_balancer_arn = aws_lb.api-high-availability-example-com.id
  port              = 443
  protocol          = "TCP"
}

resource "aws_lb_target_group" "tcp-high-availability-exa-dr9dfs" {
  connection_termination = "true"
  deregistration_delay   = "30"
  health_check {
    healthy_threshold   = 2
    interval            = 10
    protocol            = "TCP"
    unhealthy_threshold = 2
  }
  name     = "tcp-high-availability-exa-dr9dfs"
  port     = 443
  protocol = "TCP"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "tcp-high-availability-exa-dr9dfs"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_route" "route-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.high-availability-example-com.id
  route_table_id         = aws_route_table.high-availability-example-com.id
}

resource "aws_route" "route-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.high-availability-example-com.id
  route_table_id              = aws_route_table.high-availability-example-com.id
}

resource "aws_route53_record" "api-high-availability-example-com" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-high-availability-example-com.dns_name
    zone_id                = aws_lb.api-high-availability-example-com.zone_id
  }
  name    = "api.high-availability.example.com"
  type    = "A"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route53_record" "api-high-availability-example-com-AAAA" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-high-availability-example-com.dns_name
    zone_id                = aws_lb.api-high-availability-example-com.zone_id
  }
  name    = "api.high-availability.example.com"
  type    = "AAAA"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route53_record" "api-internal-high-availability-example-com" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-high-availability-example-com.dns_name
    zone_id                = aws_lb.api-high-availability-example-com.zone_id
  }
  name    = "api.internal.high-availability.example.com"
  type    = "A"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route53_record" "api-internal-high-availability-example-com-AAAA" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-high-availability-example-com.dns_name
    zone_id                = aws_lb.api-high-availability-example-com.zone_id
  }
  name    = "api.internal.high-availability.example.com"
  type    = "AAAA"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route_table" "high-availability-example-com" {
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
    "kubernetes.io/kops/role"                             = "public"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_route_table_association" "public-a-high-availability-example-com" {
  route_table_id = aws_route_table.high-availability-example-com.id
  subnet_id      = aws_subnet.public-a-high-availability-example-com.id
}

resource "aws_route_table_association" "public-b-high-availability-example-com" {
  route_table_id = aws_route_table.high-availability-example-com.id
  subnet_id      = aws_subnet.public-b-high-availability-example-com.id
}

resource "aws_route_table_association" "public-c-high-availability-example-com" {
  route_table_id = aws_route_table.high-availability-example-com.id
  subnet_id      = aws_subnet.public-c-high-availability-example-com.id
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key                    = "high-availability.example.com/cluster-completed.spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key                    = "high-availability.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key                    = "high-availability.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "kops-version-txt" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key                    = "high-availability.example.com/kops-version.txt"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane-a" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane-a_content")
  key                    = "high-availability.example.com/igconfig/control-plane/control-plane-a/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane-b" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane-b_content")
  key                    = "high-availability.example.com/igconfig/control-plane/control-plane-b/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane-c" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane-c_content")
  key                    = "high-availability.example.com/igconfig/control-plane/control-plane-c/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-nodes" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-nodes_content")
  key                    = "high-availability.example.com/igconfig/node/nodes/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_security_group" "api-elb-high-availability-example-com" {
  description = "Security group for api ELB"
  name        = "api-elb.high-availability.example.com"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "api-elb.high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_security_group" "masters-high-availability-example-com" {
  description = "Security group for masters"
  name        = "masters.high-availability.example.com"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "masters.high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_security_group" "nodes-high-availability-example-com" {
  description = "Security group for nodes"
  name        = "nodes.high-availability.example.com"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "nodes.high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_security_group_rule" "from-0-0-0-0--0-ingress-tcp-443to443-api-elb-high-availability-example-com" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 443
  protocol          = "tcp"
  security_group_id = aws_security_group.api-elb-high-availability-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-api-elb-high-availability-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-high-availability-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-api-elb-high-availability-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-high-availability-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-high-availability-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-high-availability-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-high-availability-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-high-availability-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-high-availability-example-com-ingress-all-0to0-masters-high-availability-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-high-availability-example-com.id
  source_security_group_id = aws_security_group.masters-high-availability-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-high-availability-example-com-ingress-all-0to0-nodes-high-availability-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-high-availability-example-com.id
  source_security_group_id = aws_security_group.masters-high-availability-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-high-availability-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-high-availability-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-high-availability-example-com-ingress-4-0to0-masters-high-availability-example-com" {
  from_port                = 0
  protocol                 = "4"
  security_group_id        = aws_security_group.masters-high-availability-example-com.id
  source_security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-high-availability-example-com-ingress-all-0to0-nodes-high-availability-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-high-availability-example-com.id
  source_security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-high-availability-example-com-ingress-tcp-1to2379-masters-high-availability-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-high-availability-example-com.id
  source_security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-high-availability-example-com-ingress-tcp-2382to4000-masters-high-availability-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-high-availability-example-com.id
  source_security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-high-availability-example-com-ingress-tcp-4003to65535-masters-high-availability-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-high-availability-example-com.id
  source_security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-high-availability-example-com-ingress-udp-1to65535-masters-high-availability-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-high-availability-example-com.id
  source_security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "https-elb-to-master" {
  from_port                = 443
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-high-availability-example-com.id
  source_security_group_id = aws_security_group.api-elb-high-availability-example-com.id
  to_port                  = 443
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-api-elb-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 3
  protocol          = "icmp"
  security_group_id = aws_security_group.api-elb-high-availability-example-com.id
  to_port           = 4
  type              = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-cp-to-elb" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.api-elb-high-availability-example-com.id
  source_security_group_id = aws_security_group.masters-high-availability-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-elb-to-cp" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.masters-high-availability-example-com.id
  source_security_group_id = aws_security_group.api-elb-high-availability-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "nodeport-tcp-external-to-node-192-0-2-0--24" {
  cidr_blocks       = ["192.0.2.0/24"]
  from_port         = 31000
  protocol          = "tcp"
  security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port           = 31999
  type              = "ingress"
}

resource "aws_security_group_rule" "nodeport-udp-external-to-node-192-0-2-0--24" {
  cidr_blocks       = ["192.0.2.0/24"]
  from_port         = 31000
  protocol          = "udp"
  security_group_id = aws_security_group.nodes-high-availability-example-com.id
  to_port           = 31999
  type              = "ingress"
}

resource "aws_sqs_queue" "high-availability-example-com-nth" {
  message_retention_seconds = 300
  name                      = "high-availability-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_high-availability-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability-example-com-nth"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_subnet" "public-a-high-availability-example-com" {
  availability_zone                           = "us-east-1a"
  cidr_block                                  = "10.8.0.0/18"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "public-a.high-availability.example.com"
    "SubnetType"                                          = "Public"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
    "kubernetes.io/role/elb"                              = "1"
    "kubernetes.io/role/internal-elb"                     = "1"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_subnet" "public-b-high-availability-example-com" {
  availability_zone                           = "us-east-1b"
  cidr_block                                  = "10.8.64.0/18"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "public-b.high-availability.example.com"
    "SubnetType"                                          = "Public"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
    "kubernetes.io/role/elb"                              = "1"
    "kubernetes.io/role/internal-elb"                     = "1"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_subnet" "public-c-high-availability-example-com" {
  availability_zone                           = "us-east-1c"
  cidr_block                                  = "10.8.128.0/18"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "public-c.high-availability.example.com"
    "SubnetType"                                          = "Public"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
    "kubernetes.io/role/elb"                              = "1"
    "kubernetes.io/role/internal-elb"                     = "1"
  }
  vpc_id = aws_vpc.high-availability-example-com.id
}

resource "aws_vpc" "high-availability-example-com" {
  assign_generated_ipv6_cidr_block = true
  cidr_block                       = "10.8.0.0/16"
  enable_dns_hostnames             = true
  enable_dns_support               = true
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options" "high-availability-example-com" {
  domain_name         = "ec2.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  tags = {
    "KubernetesCluster"                                   = "high-availability.example.com"
    "Name"                                                = "high-availability.example.com"
    "kubernetes.io/cluster/high-availability.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options_association" "high-availability-example-com" {
  dhcp_options_id = aws_vpc_dhcp_options.high-availability-example-com.id
  vpc_id          = aws_vpc.high-availability-example-com.id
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
