data "aws_ami" "ubuntu" {
  most_recent = true
  owners      = ["amazon"]

  filter {
    name   = "name"
    values = ["ubuntu/images/*/ubuntu-noble-24.04-amd64-server-*"]
  }
}

data "aws_iam_policy_document" "assume" {
  statement {
    actions = ["sts:AssumeRole"]

    principals {
      type        = "Service"
      identifiers = ["ec2.amazonaws.com"]
    }
  }
}

resource "aws_iam_role" "node" {
  name               = "${var.name}-node"
  assume_role_policy = data.aws_iam_policy_document.assume.json
}

resource "aws_iam_instance_profile" "node" {
  name = aws_iam_role.node.name
  role = aws_iam_role.node.name
}

resource "aws_instance" "server" {
  ami                    = data.aws_ami.ubuntu.id
  instance_type          = "t3.medium"
  iam_instance_profile   = aws_iam_instance_profile.node.name
  subnet_id              = aws_subnet.private[var.zones[0]].id
  vpc_security_group_ids = [aws_security_group.nodes.id]

  user_data = <<-EOT
    #!/bin/sh
    curl -sfL https://get.k3s.io | K3S_TOKEN='${var.token}' sh -s - server
  EOT
}

resource "aws_instance" "agent" {
  for_each               = aws_subnet.private
  ami                    = data.aws_ami.ubuntu.id
  instance_type          = "t3.medium"
  iam_instance_profile   = aws_iam_instance_profile.node.name
  subnet_id              = each.value.id
  vpc_security_group_ids = [aws_security_group.nodes.id]

  user_data = <<-EOT
    #!/bin/sh
    curl -sfL https://get.k3s.io | K3S_TOKEN='${var.token}' K3S_URL=https://${aws_instance.server.private_ip}:6443 sh -
  EOT
}

output "api" {
  description = "The API server, from inside the VPC."
  value       = "https://${aws_instance.server.private_ip}:6443"
}
