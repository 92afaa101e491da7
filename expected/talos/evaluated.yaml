# Evaluated by goldpath. Format 3. `${...}` is known only after apply, or is listed under `open`.
resources:
  aws_autoscaling_group.workers:
    launch_template:
    - id: ${aws_launch_template.worker.id}
    max_size: 5
    min_size: 2
    vpc_zone_identifier:
    - ${aws_subnet.nodes.id}
  aws_instance.control_plane[0]:
    ami: ami-00000000000000000
    instance_type: m6i.large
    subnet_id: ${aws_subnet.nodes.id}
    user_data: ${data.talos_machine_configuration.this["controlplane"].machine_configuration}
    vpc_security_group_ids:
    - ${aws_security_group.nodes.id}
  aws_instance.control_plane[1]:
    ami: ami-00000000000000000
    instance_type: m6i.large
    subnet_id: ${aws_subnet.nodes.id}
    user_data: ${data.talos_machine_configuration.this["controlplane"].machine_configuration}
    vpc_security_group_ids:
    - ${aws_security_group.nodes.id}
  aws_instance.control_plane[2]:
    ami: ami-00000000000000000
    instance_type: m6i.large
    subnet_id: ${aws_subnet.nodes.id}
    user_data: ${data.talos_machine_configuration.this["controlplane"].machine_configuration}
    vpc_security_group_ids:
    - ${aws_security_group.nodes.id}
  aws_internet_gateway.this:
    vpc_id: ${aws_vpc.this.id}
  aws_launch_template.worker:
    image_id: ami-00000000000000000
    instance_type: m6i.large
    user_data:
      base64encode: ${data.talos_machine_configuration.this["worker"].machine_configuration}
    vpc_security_group_ids:
    - ${aws_security_group.nodes.id}
  aws_lb.api:
    internal: true
    load_balancer_type: network
    subnets:
    - ${aws_subnet.nodes.id}
  aws_lb_listener.api:
    default_action:
    - target_group_arn: ${aws_lb_target_group.api.arn}
      type: forward
    load_balancer_arn: ${aws_lb.api.arn}
    port: 443
    protocol: TCP
  aws_lb_target_group.api:
    port: 6443
    preserve_client_ip: false
    protocol: TCP
    vpc_id: ${aws_vpc.this.id}
  aws_lb_target_group_attachment.api[0]:
    target_group_arn: ${aws_lb_target_group.api.arn}
    target_id: ${aws_instance.control_plane[0].id}
  aws_lb_target_group_attachment.api[1]:
    target_group_arn: ${aws_lb_target_group.api.arn}
    target_id: ${aws_instance.control_plane[1].id}
  aws_lb_target_group_attachment.api[2]:
    target_group_arn: ${aws_lb_target_group.api.arn}
    target_id: ${aws_instance.control_plane[2].id}
  aws_route.out:
    destination_cidr_block: 0.0.0.0/0
    gateway_id: ${aws_internet_gateway.this.id}
    route_table_id: ${aws_vpc.this.main_route_table_id}
  aws_security_group.nodes:
    egress:
    - cidr_blocks:
      - 0.0.0.0/0
      from_port: 0
      protocol: "-1"
      to_port: 0
    ingress:
    - cidr_blocks:
      - 10.30.0.0/16
      from_port: 6443
      protocol: tcp
      to_port: 6443
    - cidr_blocks:
      - 10.30.0.0/16
      from_port: 2379
      protocol: tcp
      to_port: 2380
    - cidr_blocks:
      - 10.30.0.0/16
      from_port: 50000
      protocol: tcp
      to_port: 50001
    vpc_id: ${aws_vpc.this.id}
  aws_subnet.nodes:
    availability_zone: eu-central-1a
    cidr_block: 10.30.1.0/24
    map_public_ip_on_launch: true
    vpc_id: ${aws_vpc.this.id}
  aws_vpc.this:
    cidr_block: 10.30.0.0/16
  talos_machine_secrets.this: {}
data:
  data.talos_machine_configuration.this["controlplane"]:
    cluster_endpoint: https://${aws_lb.api.dns_name}
    cluster_name: example
    machine_secrets: ${talos_machine_secrets.this.machine_secrets}
    machine_type: controlplane
  data.talos_machine_configuration.this["worker"]:
    cluster_endpoint: https://${aws_lb.api.dns_name}
    cluster_name: example
    machine_secrets: ${talos_machine_secrets.this.machine_secrets}
    machine_type: worker
providers:
  aws:
    region: eu-central-1
open:
  data.talos_machine_configuration.this["controlplane"]:
    close_with: machine_configuration under terraform.values in facts.yaml
  data.talos_machine_configuration.this["worker"]:
    close_with: machine_configuration under terraform.values in facts.yaml
