locals {
  cluster_name                 = "existing-network.example.com"
  master_autoscaling_group_ids = [aws_autoscaling_group.control-plane-masters-existing-network-example-com.id]
  master_security_group_ids    = ["sg-0aaaaaaaaaaaaaaa1", aws_security_group.masters-existing-network-example-com.id]
  masters_role_arn             = aws_iam_role.masters-existing-network-example-com.arn
  masters_role_name            = aws_iam_role.masters-existing-network-example-com.name
  node_autoscaling_group_ids   = [aws_autoscaling_group.nodes-existing-network-example-com.id]
  node_security_group_ids      = ["sg-0bbbbbbbbbbbbbbb2"]
  node_subnet_ids              = ["subnet-0aaaaaaaaaaaaaaa1"]
  region                       = "eu-west-1"
  subnet_ids                   = ["subnet-0aaaaaaaaaaaaaaa1", "subnet-0bbbbbbbbbbbbbbb2"]
  subnet_private-a_id          = "subnet-0aaaaaaaaaaaaaaa1"
  subnet_utility-a_id          = "subnet-0bbbbbbbbbbbbbbb2"
  vpc_cidr_block               = data.aws_vpc.existing-network-example-com.cidr_block
  vpc_id                       = "vpc-0123456789abcdef0"
  vpc_ipv6_cidr_block          = data.aws_vpc.existing-network-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length         = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

output "cluster_name" {
  value = "existing-network.example.com"
}

output "master_autoscaling_group_ids" {
  value = [aws_autoscaling_group.control-plane-masters-existing-network-example-com.id]
}

output "master_security_group_ids" {
  value = ["sg-0aaaaaaaaaaaaaaa1", aws_security_group.masters-existing-network-example-com.id]
}

output "masters_role_arn" {
  value = aws_iam_role.masters-existing-network-example-com.arn
}

output "masters_role_name" {
  value = aws_iam_role.masters-existing-network-example-com.name
}

output "node_autoscaling_group_ids" {
  value = [aws_autoscaling_group.nodes-existing-network-example-com.id]
}

output "node_security_group_ids" {
  value = ["sg-0bbbbbbbbbbbbbbb2"]
}

output "node_subnet_ids" {
  value = ["subnet-0aaaaaaaaaaaaaaa1"]
}

output "region" {
  value = "eu-west-1"
}

output "subnet_ids" {
  value = ["subnet-0aaaaaaaaaaaaaaa1", "subnet-0bbbbbbbbbbbbbbb2"]
}

output "subnet_private-a_id" {
  value = "subnet-0aaaaaaaaaaaaaaa1"
}

output "subnet_utility-a_id" {
  value = "subnet-0bbbbbbbbbbbbbbb2"
}

output "vpc_cidr_block" {
  value = data.aws_vpc.existing-network-example-com.cidr_block
}

output "vpc_id" {
  value = "vpc-0123456789abcdef0"
}

output "vpc_ipv6_cidr_block" {
  value = data.aws_vpc.existing-network-example-com.ipv6_cidr_block
}

output "vpc_ipv6_cidr_length" {
  value = local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])
}

provider "aws" {
  region = "eu-west-1"
}

provider "aws" {
  alias  = "files"
  region = "eu-central-1"
}

resource "aws_autoscaling_group" "control-plane-masters-existing-network-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.control-plane-masters-existing-network-example-com.id
    version = aws_launch_template.control-plane-masters-existing-network-example-com.latest_version
  }
  max_instance_lifetime = 0
  max_size              = 1
  metrics_granularity   = "1Minute"
  min_size              = 1
  name                  = "control-plane.masters.existing-network.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "existing-network.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "control-plane.masters.existing-network.example.com"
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
    key                 = "kubernetes.io/cluster/existing-network.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = [aws_lb_target_group.tcp-existing-network-exam-sq325u.id]
  vpc_zone_identifier = ["subnet-0aaaaaaaaaaaaaaa1"]
}

resource "aws_autoscaling_group" "nodes-existing-network-example-com" {
  enabled_metrics = ["GroupDesiredCapacity", "GroupInServiceInstances", "GroupMaxSize", "GroupMinSize", "GroupPendingInstances", "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances"]
  launch_template {
    id      = aws_launch_template.nodes-existing-network-example-com.id
    version = aws_launch_template.nodes-existing-network-example-com.latest_version
  }
  load_balancers        = ["legacy-ingress"]
  max_instance_lifetime = 0
  max_size              = 4
  metrics_granularity   = "1Minute"
  min_size              = 2
  name                  = "nodes.existing-network.example.com"
  protect_from_scale_in = false
  tag {
    key                 = "KubernetesCluster"
    propagate_at_launch = true
    value               = "existing-network.example.com"
  }
  tag {
    key                 = "Name"
    propagate_at_launch = true
    value               = "nodes.existing-network.example.com"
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
    key                 = "kubernetes.io/cluster/existing-network.example.com"
    propagate_at_launch = true
    value               = "owned"
  }
  target_group_arns   = ["arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/ingress/0123456789abcdef"]
  vpc_zone_identifier = ["subnet-0aaaaaaaaaaaaaaa1"]
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-existing-network-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "control-plane-NTHLifecycleHook"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  autoscaling_group_name = aws_autoscaling_group.nodes-existing-network-example-com.id
  default_result         = "CONTINUE"
  heartbeat_timeout      = 300
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  name                   = "nodes-NTHLifecycleHook"
}

resource "aws_cloudwatch_event_rule" "existing-network-example-com-ASGLifecycle" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_existing-network.example.com-ASGLifecycle_event_pattern")
  name          = "existing-network.example.com-ASGLifecycle"
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "existing-network.example.com-ASGLifecycle"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "existing-network-example-com-InstanceScheduledChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_existing-network.example.com-InstanceScheduledChange_event_pattern")
  name          = "existing-network.example.com-InstanceScheduledChange"
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "existing-network.example.com-InstanceScheduledChange"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "existing-network-example-com-InstanceStateChange" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_existing-network.example.com-InstanceStateChange_event_pattern")
  name          = "existing-network.example.com-InstanceStateChange"
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "existing-network.example.com-InstanceStateChange"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "existing-network-example-com-SpotInterruption" {
  event_pattern = file("${path.module}/data/aws_cloudwatch_event_rule_existing-network.example.com-SpotInterruption_event_pattern")
  name          = "existing-network.example.com-SpotInterruption"
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "existing-network.example.com-SpotInterruption"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "existing-network-example-com-ASGLifecycle-Target" {
  arn  = aws_sqs_queue.existing-network-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.existing-network-example-com-ASGLifecycle.id
}

resource "aws_cloudwatch_event_target" "existing-network-example-com-InstanceScheduledChange-Target" {
  arn  = aws_sqs_queue.existing-network-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.existing-network-example-com-InstanceScheduledChange.id
}

resource "aws_cloudwatch_event_target" "existing-network-example-com-InstanceStateChange-Target" {
  arn  = aws_sqs_queue.existing-network-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.existing-network-example-com-InstanceStateChange.id
}

resource "aws_cloudwatch_event_target" "existing-network-example-com-SpotInterruption-Target" {
  arn  = aws_sqs_queue.existing-network-example-com-nth.arn
  rule = aws_cloudwatch_event_rule.existing-network-example-com-SpotInterruption.id
}

resource "aws_ebs_volume" "a-etcd-events-existing-network-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "a.etcd-events.existing-network.example.com"
    "k8s.io/etcd/events"                                 = "a/a"
    "k8s.io/role/control-plane"                          = "1"
    "k8s.io/role/master"                                 = "1"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_ebs_volume" "a-etcd-main-existing-network-example-com" {
  availability_zone = "eu-west-1a"
  encrypted         = false
  iops              = 3000
  size              = 20
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "a.etcd-main.existing-network.example.com"
    "k8s.io/etcd/main"                                   = "a/a"
    "k8s.io/role/control-plane"                          = "1"
    "k8s.io/role/master"                                 = "1"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
  throughput = 125
  type       = "gp3"
}

resource "aws_iam_instance_profile" "masters-existing-network-example-com" {
  name = "masters.existing-network.example.com"
  role = aws_iam_role.masters-existing-network-example-com.name
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "masters.existing-network.example.com"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
}

resource "aws_iam_role" "masters-existing-network-example-com" {
  assume_role_policy = file("${path.module}/data/aws_iam_role_masters.existing-network.example.com_policy")
  name               = "masters.existing-network.example.com"
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "masters.existing-network.example.com"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
}

resource "aws_iam_role_policy" "masters-existing-network-example-com" {
  name   = "masters.existing-network.example.com"
  policy = file("${path.module}/data/aws_iam_role_policy_masters.existing-network.example.com_policy")
  role   = aws_iam_role.masters-existing-network-example-com.name
}

resource "aws_launch_template" "control-plane-masters-existing-network-example-com" {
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
    name = aws_iam_instance_profile.masters-existing-network-example-com.id
  }
  image_id      = "ami-0fedcba9876543210"
  instance_type = "m6i.large"
  key_name      = "operators"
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
  name = "control-plane.masters.existing-network.example.com"
  network_interfaces {
    associate_public_ip_address = false
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = [aws_security_group.masters-existing-network-example-com.id, "sg-0aaaaaaaaaaaaaaa1"]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                                                     = "existing-network.example.com"
      "Name"                                                                                                  = "control-plane.masters.existing-network.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/existing-network.example.com"                                                    = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                                                     = "existing-network.example.com"
      "Name"                                                                                                  = "control-plane.masters.existing-network.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/existing-network.example.com"                                                    = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                                                     = "existing-network.example.com"
      "Name"                                                                                                  = "control-plane.masters.existing-network.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/existing-network.example.com"                                                    = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                                                     = "existing-network.example.com"
    "Name"                                                                                                  = "control-plane.masters.existing-network.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/kops-controller-pki"                         = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/existing-network.example.com"                                                    = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.existing-network.example.com_user_data")
}

resource "aws_launch_template" "nodes-existing-network-example-com" {
  block_device_mappings {
    device_name = "/dev/sda1"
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
    name = "shared-nodes"
  }
  image_id      = "ami-0123456789abcdef0"
  instance_type = "m6i.large"
  key_name      = "operators"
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
  name = "nodes.existing-network.example.com"
  network_interfaces {
    associate_public_ip_address = false
    delete_on_termination       = true
    ipv6_address_count          = 0
    security_groups             = ["sg-0bbbbbbbbbbbbbbb2"]
  }
  tag_specifications {
    resource_type = "instance"
    tags = {
      "KubernetesCluster"                                                          = "existing-network.example.com"
      "Name"                                                                       = "nodes.existing-network.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/existing-network.example.com"                         = "owned"
    }
  }
  tag_specifications {
    resource_type = "volume"
    tags = {
      "KubernetesCluster"                                                          = "existing-network.example.com"
      "Name"                                                                       = "nodes.existing-network.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/existing-network.example.com"                         = "owned"
    }
  }
  tag_specifications {
    resource_type = "network-interface"
    tags = {
      "KubernetesCluster"                                                          = "existing-network.example.com"
      "Name"                                                                       = "nodes.existing-network.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/existing-network.example.com"                         = "owned"
    }
  }
  tags = {
    "KubernetesCluster"                                                          = "existing-network.example.com"
    "Name"                                                                       = "nodes.existing-network.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "nodes"
    "kubernetes.io/cluster/existing-network.example.com"                         = "owned"
  }
  user_data = filebase64("${path.module}/data/aws_launch_template_nodes.existing-network.example.com_user_data")
}

resource "aws_lb" "api-existing-network-example-com" {
  enable_cross_zone_load_balancing = false
  internal                         = false
  load_balancer_type               = "network"
  name                             = "api-existing-network-exam-mlrtha"
  security_groups                  = ["sg-0aaaaaaaaaaaaaaa1", aws_security_group.api-elb-existing-network-example-com.id]
  subnet_mapping {
    subnet_id = "subnet-0bbbbbbbbbbbbbbb2"
  }
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "api.existing-network.example.com"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
}

resource "aws_lb_listener" "api-existing-network-example-com-443" {
  default_action {
    target_group_arn = aws_lb_target_group.tcp-existing-network-exam-sq325u.id
    type             = "forward"
  }
  load_balancer_arn = aws_lb.api-existing-network-example-com.id
  port              = 443
  protocol          = "TCP"
}

resource "aws_lb_target_group" "tcp-existing-network-exam-sq325u" {
  connection_termination = "true"
  deregistration_delay   = "30"
  health_check {
    healthy_threshold   = 2
    interval            = 10
    protocol            = "TCP"
    unhealthy_threshold = 2
  }
  name     = "tcp-existing-network-exam-sq325u"
  port     = 443
  protocol = "TCP"
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "tcp-existing-network-exam-sq325u"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
  vpc_id = "vpc-0123456789abcdef0"
}

resource "aws_route53_record" "api-existing-network-example-com" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-existing-network-example-com.dns_name
    zone_id                = aws_lb.api-existing-network-example-com.zone_id
  }
  name    = "api.existing-network.example.com"
  type    = "A"
  zone_id = "/hostedzone/Z0EXAMPLE"
}

resource "aws_route53_record" "api-existing-network-example-com-AAAA" {
  alias {
    evaluate_target_health = false
    name                   = aws_lb.api-existing-network-example-com.dns_name
    zone_id                = aws_lb.api-existing-network-example-com.zone_id
  }
  name    = "api.existing-network.example.com"
  type    = "AAAA"
  zone_id = "/hostedzone/Z0EXAMPLE"
}

resource "aws_s3_object" "cluster-completed-spec" {
  bucket   = "example-state"
  content  = file("${path.module}/data/aws_s3_object_cluster-completed.spec_content")
  key      = "existing-network.example.com/cluster-completed.spec"
  provider = aws.files
}

resource "aws_s3_object" "etcd-cluster-spec-events" {
  bucket   = "example-state"
  content  = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-events_content")
  key      = "existing-network.example.com/backups/etcd/events/control/etcd-cluster-spec"
  provider = aws.files
}

resource "aws_s3_object" "etcd-cluster-spec-main" {
  bucket   = "example-state"
  content  = file("${path.module}/data/aws_s3_object_etcd-cluster-spec-main_content")
  key      = "existing-network.example.com/backups/etcd/main/control/etcd-cluster-spec"
  provider = aws.files
}

resource "aws_s3_object" "kops-version-txt" {
  bucket   = "example-state"
  content  = file("${path.module}/data/aws_s3_object_kops-version.txt_content")
  key      = "existing-network.example.com/kops-version.txt"
  provider = aws.files
}

resource "aws_s3_object" "nodeupconfig-control-plane" {
  bucket   = "example-state"
  content  = file("${path.module}/data/aws_s3_object_nodeupconfig-control-plane_content")
  key      = "existing-network.example.com/igconfig/control-plane/control-plane/nodeupconfig.yaml"
  provider = aws.files
}

resource "aws_s3_object" "nodeupconfig-nodes" {
  bucket   = "example-state"
  content  = file("${path.module}/data/aws_s3_object_nodeupconfig-nodes_content")
  key      = "existing-network.example.com/igconfig/node/nodes/nodeupconfig.yaml"
  provider = aws.files
}

resource "aws_security_group" "api-elb-existing-network-example-com" {
  description = "Security group for api ELB"
  name        = "api-elb.existing-network.example.com"
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "api-elb.existing-network.example.com"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
  vpc_id = "vpc-0123456789abcdef0"
}

resource "aws_security_group" "masters-existing-network-example-com" {
  description = "Security group for masters"
  name        = "masters.existing-network.example.com"
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "masters.existing-network.example.com"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
  vpc_id = "vpc-0123456789abcdef0"
}

resource "aws_security_group_rule" "from-198-51-100-0--24-ingress-tcp-443to443-api-elb-existing-network-example-com" {
  cidr_blocks       = ["198.51.100.0/24"]
  from_port         = 443
  protocol          = "tcp"
  security_group_id = aws_security_group.api-elb-existing-network-example-com.id
  to_port           = 443
  type              = "ingress"
}

resource "aws_security_group_rule" "from-api-elb-existing-network-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-existing-network-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-api-elb-existing-network-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.api-elb-existing-network-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-existing-network-example-com-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = aws_security_group.masters-existing-network-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-existing-network-example-com-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = aws_security_group.masters-existing-network-example-com.id
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-masters-existing-network-example-com-ingress-all-0to0-masters-existing-network-example-com" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = aws_security_group.masters-existing-network-example-com.id
  source_security_group_id = aws_security_group.masters-existing-network-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-masters-existing-network-example-com-ingress-all-0to0-sg-0bbbbbbbbbbbbbbb2-Node" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = "sg-0bbbbbbbbbbbbbbb2"
  source_security_group_id = aws_security_group.masters-existing-network-example-com.id
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-sg-0bbbbbbbbbbbbbbb2-Node-egress-all-0to0-0-0-0-0--0" {
  cidr_blocks       = ["0.0.0.0/0"]
  from_port         = 0
  protocol          = "-1"
  security_group_id = "sg-0bbbbbbbbbbbbbbb2"
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-sg-0bbbbbbbbbbbbbbb2-Node-egress-all-0to0-__--0" {
  from_port         = 0
  ipv6_cidr_blocks  = ["::/0"]
  protocol          = "-1"
  security_group_id = "sg-0bbbbbbbbbbbbbbb2"
  to_port           = 0
  type              = "egress"
}

resource "aws_security_group_rule" "from-sg-0bbbbbbbbbbbbbbb2-Node-ingress-all-0to0-sg-0bbbbbbbbbbbbbbb2-Node" {
  from_port                = 0
  protocol                 = "-1"
  security_group_id        = "sg-0bbbbbbbbbbbbbbb2"
  source_security_group_id = "sg-0bbbbbbbbbbbbbbb2"
  to_port                  = 0
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-sg-0bbbbbbbbbbbbbbb2-Node-ingress-tcp-1to2379-masters-existing-network-example-com" {
  from_port                = 1
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-existing-network-example-com.id
  source_security_group_id = "sg-0bbbbbbbbbbbbbbb2"
  to_port                  = 2379
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-sg-0bbbbbbbbbbbbbbb2-Node-ingress-tcp-2382to4000-masters-existing-network-example-com" {
  from_port                = 2382
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-existing-network-example-com.id
  source_security_group_id = "sg-0bbbbbbbbbbbbbbb2"
  to_port                  = 4000
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-sg-0bbbbbbbbbbbbbbb2-Node-ingress-tcp-4003to65535-masters-existing-network-example-com" {
  from_port                = 4003
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-existing-network-example-com.id
  source_security_group_id = "sg-0bbbbbbbbbbbbbbb2"
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "from-sg-0bbbbbbbbbbbbbbb2-Node-ingress-udp-1to65535-masters-existing-network-example-com" {
  from_port                = 1
  protocol                 = "udp"
  security_group_id        = aws_security_group.masters-existing-network-example-com.id
  source_security_group_id = "sg-0bbbbbbbbbbbbbbb2"
  to_port                  = 65535
  type                     = "ingress"
}

resource "aws_security_group_rule" "https-elb-to-master" {
  from_port                = 443
  protocol                 = "tcp"
  security_group_id        = aws_security_group.masters-existing-network-example-com.id
  source_security_group_id = aws_security_group.api-elb-existing-network-example-com.id
  to_port                  = 443
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-api-elb-198-51-100-0--24" {
  cidr_blocks       = ["198.51.100.0/24"]
  from_port         = 3
  protocol          = "icmp"
  security_group_id = aws_security_group.api-elb-existing-network-example-com.id
  to_port           = 4
  type              = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-cp-to-elb" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.api-elb-existing-network-example-com.id
  source_security_group_id = aws_security_group.masters-existing-network-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_security_group_rule" "icmp-pmtu-elb-to-cp" {
  from_port                = 3
  protocol                 = "icmp"
  security_group_id        = aws_security_group.masters-existing-network-example-com.id
  source_security_group_id = aws_security_group.api-elb-existing-network-example-com.id
  to_port                  = 4
  type                     = "ingress"
}

resource "aws_sqs_queue" "existing-network-example-com-nth" {
  message_retention_seconds = 300
  name                      = "existing-network-example-com-nth"
  policy                    = file("${path.module}/data/aws_sqs_queue_existing-network-example-com-nth_policy")
  tags = {
    "KubernetesCluster"                                  = "existing-network.example.com"
    "Name"                                               = "existing-network-example-com-nth"
    "kubernetes.io/cluster/existing-network.example.com" = "owned"
  }
}

data "aws_vpc" "existing-network-example-com" {
  id = "vpc-0123456789abcdef0"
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
