# Evaluated by goldpath. Format 3. `${...}` is known only after apply, or is listed under `open`.
resources:
  aws_autoscaling_group.batch:
    launch_template:
    - id: ${aws_launch_template.batch.id}
    max_size: 8
    min_size: 1
    vpc_zone_identifier:
    - ${aws_subnet.nodes["a"].id}
    - ${aws_subnet.nodes["b"].id}
  aws_eks_addon.network["kube-proxy"]:
    addon_name: kube-proxy
    cluster_name: sealed
    implicit_depends_on:
    - ${aws_eks_cluster.this}
  aws_eks_addon.network["vpc-cni"]:
    addon_name: vpc-cni
    cluster_name: sealed
    implicit_depends_on:
    - ${aws_eks_cluster.this}
  aws_eks_cluster.this:
    bootstrap_self_managed_addons: false
    kubernetes_network_config:
    - service_ipv4_cidr: 172.20.0.0/16
    name: sealed
    role_arn: arn:aws:iam::111122223333:role/cluster
    vpc_config:
    - endpoint_private_access: true
      endpoint_public_access: false
      subnet_ids:
      - ${aws_subnet.nodes["a"].id}
      - ${aws_subnet.nodes["b"].id}
  aws_eks_fargate_profile.cron:
    cluster_name: sealed
    fargate_profile_name: cron
    implicit_depends_on:
    - ${aws_eks_cluster.this}
    pod_execution_role_arn: arn:aws:iam::111122223333:role/fargate
    selector:
    - namespace: cron
    subnet_ids:
    - ${aws_subnet.nodes["a"].id}
    - ${aws_subnet.nodes["b"].id}
  aws_eks_node_group.system:
    cluster_name: sealed
    depends_on:
    - ${aws_eks_addon.network}
    - ${aws_vpc_endpoint.api}
    - ${aws_vpc_endpoint.layers}
    node_role_arn: arn:aws:iam::111122223333:role/node
    scaling_config:
    - desired_size: 2
      max_size: 2
      min_size: 2
    subnet_ids:
    - ${aws_subnet.nodes["a"].id}
    - ${aws_subnet.nodes["b"].id}
  aws_launch_template.batch:
    iam_instance_profile:
    - name: node
    image_id: resolve:ssm:/aws/service/bottlerocket/aws-k8s-1.33/arm64/latest/image_id
    instance_type: c7g.large
    user_data:
      base64encode: |
        [settings.kubernetes]
        cluster-name = "sealed"
        api-server = "${aws_eks_cluster.this.endpoint}"
        cluster-certificate = "${aws_eks_cluster.this.certificate_authority[0].data}"
        cluster-dns-ip = "172.20.0.10"
    vpc_security_group_ids:
    - ${aws_eks_cluster.this.vpc_config[0].cluster_security_group_id}
  aws_subnet.nodes["a"]:
    availability_zone: eu-north-1a
    cidr_block: 10.64.0.0/20
    vpc_id: ${aws_vpc.this.id}
  aws_subnet.nodes["b"]:
    availability_zone: eu-north-1b
    cidr_block: 10.64.16.0/20
    vpc_id: ${aws_vpc.this.id}
  aws_vpc.this:
    cidr_block: 10.64.0.0/16
    enable_dns_hostnames: true
  aws_vpc_endpoint.api["ec2"]:
    private_dns_enabled: true
    security_group_ids:
    - ${aws_eks_cluster.this.vpc_config[0].cluster_security_group_id}
    service_name: com.amazonaws.eu-north-1.ec2
    subnet_ids:
    - ${aws_subnet.nodes["a"].id}
    - ${aws_subnet.nodes["b"].id}
    vpc_endpoint_type: Interface
    vpc_id: ${aws_vpc.this.id}
  aws_vpc_endpoint.api["ecr.api"]:
    private_dns_enabled: true
    security_group_ids:
    - ${aws_eks_cluster.this.vpc_config[0].cluster_security_group_id}
    service_name: com.amazonaws.eu-north-1.ecr.api
    subnet_ids:
    - ${aws_subnet.nodes["a"].id}
    - ${aws_subnet.nodes["b"].id}
    vpc_endpoint_type: Interface
    vpc_id: ${aws_vpc.this.id}
  aws_vpc_endpoint.api["ecr.dkr"]:
    private_dns_enabled: true
    security_group_ids:
    - ${aws_eks_cluster.this.vpc_config[0].cluster_security_group_id}
    service_name: com.amazonaws.eu-north-1.ecr.dkr
    subnet_ids:
    - ${aws_subnet.nodes["a"].id}
    - ${aws_subnet.nodes["b"].id}
    vpc_endpoint_type: Interface
    vpc_id: ${aws_vpc.this.id}
  aws_vpc_endpoint.layers:
    route_table_ids:
    - ${aws_vpc.this.main_route_table_id}
    service_name: com.amazonaws.eu-north-1.s3
    vpc_id: ${aws_vpc.this.id}
providers:
  aws:
    region: eu-north-1
