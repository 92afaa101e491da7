locals {
  apiserver_autoscaling_group_ids = [aws_autoscaling_group.api-servers-apiservers-api-nodes-example-com.id]
  apiserver_security_group_ids    = [aws_security_group.masters-api-nodes-example-com.id]
  apiservers_role_arn             = aws_iam_role.apiservers-api-nodes-example-com.arn
  apiservers_role_name            = aws_iam_role.apiservers-api-nodes-example-com.name
  cluster_name                    = "api-nodes.example.com"
  master_autoscaling_group_ids    = [aws_autoscaling_group.control-plane-masters-api-nodes-example-com.id]
  master_security_group_ids       = [aws_security_group.masters-api-nodes-example-com.id]
  masters_role_arn                = aws_iam_role.masters-api-nodes-example-com.arn
  masters_role_name               = aws_iam_role.masters-api-nodes-example-com.name
  node_autoscaling_group_ids      = [aws_autoscaling_group.nodes-api-nodes-example-com.id]
  node_security_group_ids         = [aws_security_group.nodes-api-nodes-example-com.id]
  node_subnet_ids                 = [aws_subnet.public-a-api-nodes-example-com.id]
  nodes_role_arn                  = aws_iam_role.nodes-api-nodes-example-com.arn
  nodes_role_name                 = aws_iam_role.nodes-api-nodes-example-com.name
  region                          = "eu-west-1"
  route_table_public_id           = aws_route_table.api-nodes-example-com.id
  subnet_public-a_id              = aws_subnet.public-a-api-nodes-example-com.id
  vpc_cidr_block                  = aws_vpc.api-nodes-example-com.cidr_block
  vpc_id                          = aws_vpc.api-nodes-example-com.id
  vpc_ipv6_cidr_block             = aws_vpc.api-nodes-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length            = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "apiserver_autoscaling_group_ids" {
  value = [aws_autoscaling_group.api-servers-apiservers-api-nodes-example-com.id]
}

output "apiserver_security_group_ids" {
  value = [aws_security_group.masters-api-nodes-example-com.id]
}

output "apiservers_role_arn" {
  value = aws_iam_role.apiservers-api-nodes-example-com.arn
}

output "apiservers_role_name" {
  value = aws_iam_role.apiservers-api-nodes-example-com.name
}

output "cluster_name" {
  value = "api-nodes.example.com"
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-masters-api-nodes-example-com.id]
}

output "master_security_group_ids" {
  value = [aws_security_group.masters-api-nodes-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-api-nodes-example-com.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-api-nodes-example-com.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.nodes-api-nodes-example-com.id]
}

output "node_security_group_ids" {
  value = [aws_security_group.nodes-api-nodes-example-com.id]
}

output "node_subnet_ids" {
  value = [aws_subnet.public-a-api-nodes-example-com.id]
}

output "nodes_role_arn" {
  value = aws_iam_role.nodes-api-nodes-example-com.arn
}

output "nodes_role_name" {
  value = aws_iam_role.nodes-api-nodes-example-com.name
}

output "region" {
  value = "eu-west-1"
}

output "route_table_public_id" {
  value = aws_route_table.api-nodes-example-com.id
}

output "subnet_public-a_id" {
  value = aws_subnet.public-a-api-nodes-example-com.id
}

output "vpc_cidr_block" {
  value = aws_vpc.api-nodes-example-com.cidr_block
}

output "vpc_id" {
  value = aws_vpc.api-nodes-example-com.id
}

output "vpc_ipv6_cidr_block" {
  value = aws_vpc.api-nodes-example-com.ipv6_cidr_block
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

resource "aws_autoscaling_group" "api-servers-apiservers-api-nodes-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.api-servers-apiservers-api-nodes-example-com.id
    version = aws_launch_template.api-servers-apiservers-api-nodes-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 2
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "api-servers.apiservers.api-nodes.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "api-nodes.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "api-servers.apiservers.api-nodes.example.com"
  }
  tag {
    key                 = "aws-node-termination-handler/managed"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server"
    propagate_at_launch = true
    value               = ""
  }
  tag {
    key                 = "k8s.io/role/apiserver"
    propagate_at_launch = true
    value               = "1"
  }
  tag {
    key                 = "kops.k8s.io/instancegroup"
    propagate_at_launch = true
    value               = "api-servers"
  }
  tag {
    key                 = "kubernetes.io/cluster/api-nodes.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-api-nodes-example-com-e1aitm.id, aws_lb_target_group.tls-api-nodes-example-com-pauqbs.id]
  vpc_zone_identifier = [aws_subnet.public-a-api-nodes-example-com.id]
}

resource "aws_autoscaling_group" "control-plane-masters-api-nodes-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-masters-api-nodes-example-com.id
    version = aws_launch_template.control-plane-masters-api-nodes-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane.masters.api-nodes.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "api-nodes.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane.masters.api-nodes.example.com"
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
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server"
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
    key                 = "kubernetes.io/cluster/api-nodes.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-api-nodes-example-com-e1aitm.id, aws_lb_target_group.tls-api-nodes-example-com-pauqbs.id]
  vpc_zone_identifier = [aws_subnet.public-a-api-nodes-example-com.id]
}

resource "aws_autoscaling_group" "nodes-api-nodes-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.nodes-api-nodes-example-com.id
    version = aws_launch_template.nodes-api-nodes-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "nodes.api-nodes.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "api-nodes.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "nodes.api-nodes.example.com"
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
    key                 = "kubernetes.io/cluster/api-nodes.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  vpc_zone_identifier = [aws_subnet.public-a-api-nodes-example-com.id]
}

resource "aws_autoscaling_lifecycle_hook" "api-servers-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.api-servers-apiservers-api-nodes-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "api-servers-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-api-nodes-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.nodes-api-nodes-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "nodes-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "api-nodes-example-com-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_api-nodes.example.com-ASGLifecycle_event_pattern")
  name          = "api-nodes.example.com-ASGLifecycle"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes.example.com-ASGLifecycle"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "api-nodes-example-com-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_api-nodes.example.com-InstanceScheduledChange_event_pattern")
  name          = "api-nodes.example.com-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes.example.com-InstanceScheduledChange"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "api-nodes-example-com-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_api-nodes.example.com-InstanceStateChange_event_pattern")
  name          = "api-nodes.example.com-InstanceStateChange"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes.example.com-InstanceStateChange"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "api-nodes-example-com-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_api-nodes.example.com-SpotInterruption_event_pattern")
  name          = "api-nodes.example.com-SpotInterruption"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes.example.com-SpotInterruption"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "api-nodes-example-com-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.api-nodes-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.api-nodes-example-com-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "api-nodes-example-com-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.api-nodes-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.api-nodes-example-com-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "api-nodes-example-com-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.api-nodes-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.api-nodes-example-com-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "api-nodes-example-com-SpotInterruption-Target" {
  arn  = aws_sqs_queue.api-nodes-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.api-nodes-example-com-SpotInterruption.id
}

resource "aws_ebs_volume" "a-etcd-events-api-nodes-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "a.etcd-events.api-nodes.example.com"
    "k8s.io/etcd/events"                          = "a/a"
    "k8s.io/role/control-plane"                   = "1"
    "k8s.io/role/master"                          = "1"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "a-etcd-main-api-nodes-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "a.etcd-main.api-nodes.example.com"
    "k8s.io/etcd/main"                            = "a/a"
    "k8s.io/role/control-plane"                   = "1"
    "k8s.io/role/master"                          = "1"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_iam_instance_profile" "apiservers-api-nodes-example-com" {
  name = "apiservers.api-nodes.example.com"
  role = aws_iam_role.apiservers-api-nodes-example-com.name
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "apiservers.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "masters-api-nodes-example-com" {
  name = "masters.api-nodes.example.com"
  role = aws_iam_role.masters-api-nodes-example-com.name
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "masters.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "nodes-api-nodes-example-com" {
  name = "nodes.api-nodes.example.com"
  role = aws_iam_role.nodes-api-nodes-example-com.name
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "nodes.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_iam_role" "apiservers-api-nodes-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_apiservers.api-nodes.example.com_policy")
  name               = "apiservers.api-nodes.example.com"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "apiservers.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_iam_role" "masters-api-nodes-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_masters.api-nodes.example.com_policy")
  name               = "masters.api-nodes.example.com"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "masters.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_iam_role" "nodes-api-nodes-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_nodes.api-nodes.example.com_policy")
  name               = "nodes.api-nodes.example.com"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "nodes.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_iam_role_policy" "additional-nodes-api-nodes-example-com" {
  name   = "additional.nodes.api-nodes.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_additional.nodes.api-nodes.example.com_policy")
  role   = aws_iam_role.nodes-api-nodes-example-com.name
}

resource "aws_iam_role_policy" "apiservers-api-nodes-example-com" {
  name   = "apiservers.api-nodes.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_apiservers.api-nodes.example.com_policy")
  role   = aws_iam_role.apiservers-api-nodes-example-com.name
}

resource "aws_iam_role_policy" "masters-api-nodes-example-com" {
  name   = "masters.api-nodes.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.api-nodes.example.com_policy")
  role   = aws_iam_role.masters-api-nodes-example-com.name
}

resource "aws_iam_role_policy" "nodes-api-nodes-example-com" {
  name   = "nodes.api-nodes.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_nodes.api-nodes.example.com_policy")
  role   = aws_iam_role.nodes-api-nodes-example-com.name
}

resource "aws_iam_role_policy_attachment" "master-policyoverride-1121876390" {
  policy_arn = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"
  role       = aws_iam_role.masters-api-nodes-example-com.name
}

resource "aws_internet_gateway" "api-nodes-example-com" {
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
  vpc_id = aws_vpc.api-nodes-example-com.id
}

resource "aws_launch_template" "api-servers-apiservers-api-nodes-example-com" {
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
    name = aws_iam_instance_profile.apiservers-api-nodes-example-com.id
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
  name = "api-servers.apiservers.api-nodes.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-api-nodes-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                = "api-nodes.example.com"
      "Name"                                                                             = "api-servers.apiservers.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                             = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server" = ""
      "k8s.io/role/apiserver"                                                            = "1"
      "kops.k8s.io/instancegroup"                                                        = "api-servers"
      "kubernetes.io/cluster/api-nodes.example.com"                                      = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                = "api-nodes.example.com"
      "Name"                                                                             = "api-servers.apiservers.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                             = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server" = ""
      "k8s.io/role/apiserver"                                                            = "1"
      "kops.k8s.io/instancegroup"                                                        = "api-servers"
      "kubernetes.io/cluster/api-nodes.example.com"                                      = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                = "api-nodes.example.com"
      "Name"                                                                             = "api-servers.apiservers.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                             = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server" = ""
      "k8s.io/role/apiserver"                                                            = "1"
      "kops.k8s.io/instancegroup"                                                        = "api-servers"
      "kubernetes.io/cluster/api-nodes.example.com"                                      = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                = "api-nodes.example.com"
    "Name"                                                                             = "api-servers.apiservers.api-nodes.example.com"
    "aws-node-termination-handler/managed"                                             = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server" = ""
    "k8s.io/role/apiserver"                                                            = "1"
    "kops.k8s.io/instancegroup"                                                        = "api-servers"
    "kubernetes.io/cluster/api-nodes.example.com"                                      = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_api-servers.apiservers.api-nodes.example.com_user_data")
}

resource "aws_launch_template" "control-plane-masters-api-nodes-example-com" {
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
    name = aws_iam_instance_profile.masters-api-nodes-example-com.id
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
  name = "control-plane.masters.api-nodes.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-api-nodes-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "api-nodes.example.com"
      "Name"                                                                                                  = "control-plane.masters.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server"                      = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/api-nodes.example.com"                                                           = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "api-nodes.example.com"
      "Name"                                                                                                  = "control-plane.masters.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server"                      = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/api-nodes.example.com"                                                           = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "api-nodes.example.com"
      "Name"                                                                                                  = "control-plane.masters.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server"                      = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/api-nodes.example.com"                                                           = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "api-nodes.example.com"
    "Name"                                                                                                  = "control-plane.masters.api-nodes.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/api-server"                      = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/api-nodes.example.com"                                                           = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.api-nodes.example.com_user_data")
}

resource "aws_launch_template" "nodes-api-nodes-example-com" {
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
    name = aws_iam_instance_profile.nodes-api-nodes-example-com.id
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
  name = "nodes.api-nodes.example.com"
  network_interfaces {
    associate_public_ip_address = true
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.nodes-api-nodes-example-com.id]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "api-nodes.example.com"
      "Name"                                                                       = "nodes.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/api-nodes.example.com"                                = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "api-nodes.example.com"
      "Name"                                                                       = "nodes.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/api-nodes.example.com"                                = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "api-nodes.example.com"
      "Name"                                                                       = "nodes.api-nodes.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/api-nodes.example.com"                                = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "api-nodes.example.com"
    "Name"                                                                       = "nodes.api-nodes.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "nodes"
    "kubernetes.io/cluster/api-nodes.example.com"                                = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_nodes.api-nodes.example.com_user_data")
}

resource "aws_lb" "api-api-nodes-example-com" {
  access_logs {
    bucket  = "example-logs"
    enabled = true
    prefix  = "api"
  }
  enable_cross_zone_load_balancing = false
  internal                         = false
  load_balancer_type               = "network"
  name                             = "api-api-nodes-example-com-osqcim"
  security_groups                  = [aws_security_group.api-elb-api-nodes-example-com.id]
  subnet_mapping {
    allocation_id = "eipalloc-0123456789abcdef0"
    subnet_id     = aws_subnet.public-a-api-nodes-example-com.id
  }
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_lb_listener" "api-api-nodes-example-com-443" {
  certificate_arn = "arn:aws:acm:eu-west-1:123456789012:certificate/11111111-2222-3333-4444-555555555555"
  default_action {
    target_group_arn = aws_lb_target_group.tls-api-nodes-example-com-pauqbs.id
    type             = "forward"
  }
  load_balancer_arn = aws_lb.api-api-nodes-example-com.id
  port              = 443
  protocol          = "TLS"
  ssl_policy        = "ELBSecurityPolicy-2016-08"
}

resource "aws_lb_listener" "api-api-nodes-example-com-8443" {
  default_action {
    target_group_arn = aws_lb_target_group.tcp-api-nodes-example-com-e1aitm.id
    type             = "forward"
  }
  load_balancer_arn = aws_lb.api-api-nodes-example-com.id
  port              = 8443
  protocol          = "TCP"
}

resource "aws_lb_target_group" "tcp-api-nodes-example-com-e1aitm" {
  connection_termination = "true"
  deregistration_delay   = "30"
  health_check {
    healthy_threshold   = 2
    interval            = 10
    protocol            = "TCP"
    unhealthy_threshold = 2
  }
  name     = "tcp-api-nodes-example-com-e1aitm"
  port     = 443
  protocol = "TCP"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "tcp-api-nodes-example-com-e1aitm"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
  vpc_id = aws_vpc.api-nodes-example-com.id
}

resource "aws_lb_target_group" "tls-api-nodes-example-com-pauqbs" {
  connection_termination = "true"
  deregistration_delay   = "30"
  health_check {
    healthy_threshold   = 2
    interval            = 10
    protocol            = "TCP"
    unhealthy_threshold = 2
  }
  name     = "tls-api-nodes-example-com-pauqbs"
  port     = 443
  protocol = "TLS"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "tls-api-nodes-example-com-pauqbs"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
  vpc_id = aws_vpc.api-nodes-example-com.id
}

resource "aws_route" "route-0-0-0-0--0" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.api-nodes-example-com.id
  route_table_id         = aws_route_table.api-nodes-example-com.id
}

resource "aws_route" "route-__--0" {
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.api-nodes-example-com.id
  route_table_id              = aws_route_table.api-nodes-example-com.id
}

resource "aws_route53_record" "api-api-nodes-example-com" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-api-nodes-example-com.dns_name
    zone_id                = aws_lb.api-api-nodes-example-com.zone_id
  }
  name    = "api.api-nodes.example.com"
  type    = "A"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route53_record" "api-api-nodes-example-com-AAAA" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-api-nodes-example-com.dns_name
    zone_id                = aws_lb.api-api-nodes-example-com.zone_id
  }
  name    = "api.api-nodes.example.com"
  type    = "AAAA"
  zone_id = "/hostedzone/Z1AFAKE1ZON3YO"
}

resource "aws_route_table" "api-nodes-example-com" {
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
    "kubernetes.io/kops/role"                     = "public"
  }
  vpc_id = aws_vpc.api-nodes-example-com.id
}

resource "aws_route_table_association" "public-a-api-nodes-example-com" {
  route_table_id = aws_route_table.api-nodes-example-com.id
  subnet_id      = aws_subnet.public-a-api-nodes-example-com.id
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key                    = "api-nodes.example.com/cluster-completed.spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key                    = "api-nodes.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key                    = "api-nodes.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "kops-version-txt" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key                    = "api-nodes.example.com/kops-version.txt"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-api-servers" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-api-servers_content")
  key                    = "api-nodes.example.com/igconfig/apiserver/api-servers/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-control-plane" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane_content")
  key                    = "api-nodes.example.com/igconfig/control-plane/control-plane/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_s3_object" "nodeupconfig-nodes" {
  bucket                 = "example-state"
  content                = file("${path.module}/data/aws_s3_object_nodeupconfig-nodes_content")
  key                    = "api-nodes.example.com/igconfig/node/nodes/nodeupconfig.yaml"
  provider               = aws.files
  server_side_encryption = "AES256"
}

resource "aws_security_group" "api-elb-api-nodes-example-com" {
  description = "Security group for api ELB"
  name        = "api-elb.api-nodes.example.com"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-elb.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
  vpc_id = aws_vpc.api-nodes-example-com.id
}

resource "aws_security_group" "masters-api-nodes-example-com" {
  description = "Security group for masters"
  name        = "masters.api-nodes.example.com"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "masters.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
  vpc_id = aws_vpc.api-nodes-example-com.id
}

resource "aws_security_group" "nodes-api-nodes-example-com" {
  description = "Security group for nodes"
  name        = "nodes.api-nodes.example.com"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "nodes.api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
  vpc_id = aws_vpc.api-nodes-example-com.id
}

resource "aws_security_group_rule" "from-198-51-100-0--24-ingress-tcp-443to443-api-elb-api-nodes-example-com" {
  cidr_blocks       = ["198.51.100.0/24"]
  from_port         = 443
  protocol          = "tcp"
  security_group_id = aws_security_group.api-elb-api-nodes-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-198-51-100-0--24-ingress-tcp-8443to8443-api-elb-api-nodes-example-com" {
  cidr_blocks       = ["198.51.100.0/24"]
  from_port         = 8443
  protocol          = "tcp"
  security_group_id = aws_security_group.api-elb-api-nodes-example-com.id
  to_port           = 8443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-api-elb-api-nodes-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-api-nodes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-api-elb-api-nodes-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-api-nodes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-api-nodes-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-api-nodes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-api-nodes-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-api-nodes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-api-nodes-example-com-ingress-all-0to0-masters-api-nodes-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.masters-api-nodes-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-api-nodes-example-com-ingress-all-0to0-nodes-api-nodes-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-api-nodes-example-com.id
  source_security_group_id = aws_security_group.masters-api-nodes-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-api-nodes-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-api-nodes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-api-nodes-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.nodes-api-nodes-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-nodes-api-nodes-example-com-ingress-all-0to0-masters-api-nodes-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.nodes-api-nodes-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-api-nodes-example-com-ingress-all-0to0-nodes-api-nodes-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.nodes-api-nodes-example-com.id
  source_security_group_id = aws_security_group.nodes-api-nodes-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-api-nodes-example-com-ingress-tcp-1to2379-masters-api-nodes-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.nodes-api-nodes-example-com.id
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-api-nodes-example-com-ingress-tcp-2382to4000-masters-api-nodes-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.nodes-api-nodes-example-com.id
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-api-nodes-example-com-ingress-tcp-4003to65535-masters-api-nodes-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.nodes-api-nodes-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-nodes-api-nodes-example-com-ingress-udp-1to65535-masters-api-nodes-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.nodes-api-nodes-example-com.id
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "https-elb-to-master" {
  from_port                = 443
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.api-elb-api-nodes-example-com.id
  to_port                  = 443
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-api-elb-198-51-100-0--24" {
  cidr_blocks       = ["198.51.100.0/24"]
  from_port         = 3
  protocol          = "icmp"
  security_group_id = aws_security_group.api-elb-api-nodes-example-com.id
  to_port           = 4
  type              = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-cp-to-elb" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.api-elb-api-nodes-example-com.id
  source_security_group_id = aws_security_group.masters-api-nodes-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-elb-to-cp" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.api-elb-api-nodes-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "tcp-api-cp" {
  from_port                = 8443
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-api-nodes-example-com.id
  source_security_group_id = aws_security_group.api-elb-api-nodes-example-com.id
  to_port                  = 8443
  type                     = "ingress"
}

resource "aws_sqs_queue" "api-nodes-example-com-nth" {
  message_retention_seconds = 300
  name                      = "api-nodes-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_api-nodes-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes-example-com-nth"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_subnet" "public-a-api-nodes-example-com" {
  availability_zone                           = "eu-west-1a"
  cidr_block                                  = "172.20.0.0/20"
  enable_resource_name_dns_a_record_on_launch = true
  private_dns_hostname_type_on_launch         = "resource-name"
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "public-a.api-nodes.example.com"
    "SubnetType"                                  = "Public"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
    "kubernetes.io/role/elb"                      = "1"
    "kubernetes.io/role/internal-elb"             = "1"
  }
  vpc_id = aws_vpc.api-nodes-example-com.id
}

resource "aws_vpc" "api-nodes-example-com" {
  assign_generated_ipv6_cidr_block = true
  cidr_block                       = "172.20.0.0/16"
  enable_dns_hostnames             = true
  enable_dns_support               = true
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options" "api-nodes-example-com" {
  domain_name         = "eu-west-1.compute.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  tags = {
    "KubernetesCluster"                           = "api-nodes.example.com"
    "Name"                                        = "api-nodes.example.com"
    "kubernetes.io/cluster/api-nodes.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options_association" "api-nodes-example-com" {
  dhcp_options_id = aws_vpc_dhcp_options.api-nodes-example-com.id
  vpc_id          = aws_vpc.api-nodes-example-com.id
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
