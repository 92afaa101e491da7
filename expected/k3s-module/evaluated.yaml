# Evaluated by goldpath. Format 3. `${...}` is known only after apply, or is listed under `open`.
resources:
  aws_eip.nat:
    domain: vpc
  aws_iam_instance_profile.node:
    implicit_depends_on:
    - ${aws_iam_role.node}
    name: demo-node
    role: demo-node
  aws_iam_role.node:
    assume_role_policy:
      jsonencode:
        Statement:
        - Action: sts:AssumeRole
          Effect: Allow
          Principal:
            Service: ec2.amazonaws.com
        Version: "2012-10-17"
    name: demo-node
  aws_instance.agent["eu-west-1a"]:
    ami: ami-0123456789abcdef0
    iam_instance_profile: demo-node
    instance_type: t3.medium
    subnet_id: ${aws_subnet.private["eu-west-1a"].id}
    user_data: |
      #!/bin/sh
      curl -sfL https://get.k3s.io | K3S_TOKEN='********(var.token#bdd)' K3S_URL=https://${aws_instance.server.private_ip}:6443 sh -
    vpc_security_group_ids:
    - ${aws_security_group.nodes.id}
  aws_instance.agent["eu-west-1b"]:
    ami: ami-0123456789abcdef0
    iam_instance_profile: demo-node
    instance_type: t3.medium
    subnet_id: ${aws_subnet.private["eu-west-1b"].id}
    user_data: |
      #!/bin/sh
      curl -sfL https://get.k3s.io | K3S_TOKEN='********(var.token#bdd)' K3S_URL=https://${aws_instance.server.private_ip}:6443 sh -
    vpc_security_group_ids:
    - ${aws_security_group.nodes.id}
  aws_instance.server:
    ami: ami-0123456789abcdef0
    iam_instance_profile: demo-node
    implicit_depends_on:
    - ${aws_iam_instance_profile.node}
    instance_type: t3.medium
    subnet_id: ${aws_subnet.private["eu-west-1a"].id}
    user_data: |
      #!/bin/sh
      curl -sfL https://get.k3s.io | K3S_TOKEN='********(var.token#bdd)' sh -s - server
    vpc_security_group_ids:
    - ${aws_security_group.nodes.id}
  aws_internet_gateway.this:
    vpc_id: ${aws_vpc.this.id}
  aws_nat_gateway.this:
    allocation_id: ${aws_eip.nat.id}
    subnet_id: ${aws_subnet.public.id}
  aws_route_table.private:
    route:
    - cidr_block: 0.0.0.0/0
      nat_gateway_id: ${aws_nat_gateway.this.id}
    vpc_id: ${aws_vpc.this.id}
  aws_route_table.public:
    route:
    - cidr_block: 0.0.0.0/0
      gateway_id: ${aws_internet_gateway.this.id}
    vpc_id: ${aws_vpc.this.id}
  aws_route_table_association.private["eu-west-1a"]:
    route_table_id: ${aws_route_table.private.id}
    subnet_id: ${aws_subnet.private["eu-west-1a"].id}
  aws_route_table_association.private["eu-west-1b"]:
    route_table_id: ${aws_route_table.private.id}
    subnet_id: ${aws_subnet.private["eu-west-1b"].id}
  aws_route_table_association.public:
    route_table_id: ${aws_route_table.public.id}
    subnet_id: ${aws_subnet.public.id}
  aws_security_group.nodes:
    egress:
    - cidr_blocks:
      - 0.0.0.0/0
      from_port: 0
      protocol: "-1"
      to_port: 0
    ingress:
    - from_port: 0
      protocol: "-1"
      self: true
      to_port: 0
    name: demo-nodes
    vpc_id: ${aws_vpc.this.id}
  aws_subnet.private["eu-west-1a"]:
    availability_zone: eu-west-1a
    cidr_block: 10.0.1.0/24
    vpc_id: ${aws_vpc.this.id}
  aws_subnet.private["eu-west-1b"]:
    availability_zone: eu-west-1b
    cidr_block: 10.0.2.0/24
    vpc_id: ${aws_vpc.this.id}
  aws_subnet.public:
    availability_zone: eu-west-1a
    cidr_block: 10.0.0.0/24
    vpc_id: ${aws_vpc.this.id}
  aws_vpc.this:
    cidr_block: 10.0.0.0/16
    enable_dns_hostnames: true
    tags:
      Name: demo
data:
  data.aws_ami.ubuntu:
    filter:
    - name: name
      values:
      - ubuntu/images/*/ubuntu-noble-24.04-amd64-server-*
    most_recent: true
    owners:
    - amazon
outputs:
  api: https://${aws_instance.server.private_ip}:6443
variables:
  cidr:
    validation:
    - condition: ${can(cidrsubnet(var.cidr, 8, 0))}
  token:
    sensitive: true
  zones:
    validation:
    - condition: ${length(var.zones) > 0}
