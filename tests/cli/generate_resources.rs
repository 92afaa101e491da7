//! The built-in generator's AWS resources: rules that the fixtures do not reach, and what is refused.

use crate::support::{Run, Sandbox};

const SPEC: &str = "\
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: shop.example.com}
spec:
  cloudProvider: aws
  configBase: s3://state/shop
  kubernetesVersion: 1.35.0
  api: {loadBalancer: {class: Network, type: Public}}
  topology: {dns: {type: Public}}
  networking: {cni: {}}
  networkCIDR: 10.0.0.0/16
  # cluster
  subnets:
  - {name: inner, type: Private, zone: eu-west-1a, cidr: 10.0.16.0/20}
  - {name: edge, type: Utility, zone: eu-west-1a, cidr: 10.0.0.0/20}
  # subnet
  etcdClusters:
  - {name: main, etcdMembers: [{name: a, instanceGroup: control}]}
  - {name: events, etcdMembers: [{name: b, instanceGroup: control}]}
  # etcd
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: control}
spec:
  role: Master
  machineType: m6i.large
  subnets: [inner]
  # control
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes}
spec:
  role: Node
  machineType: m6i.large
  subnets: [inner]
  # nodes
";

/// Pieces of [`SPEC`], and what to put in their place.
type Edits = &'static [(&'static str, &'static str)];

fn generate(edits: Edits) -> (Sandbox, Run) {
    let sandbox = Sandbox::new().file("cluster.yaml", SPEC);
    for (old, new) in edits {
        sandbox.replace("cluster.yaml", old, new);
    }
    let run = sandbox.run("generate cluster.yaml --out out");
    (sandbox, run)
}

/// Every file that was written, as one text with single spaces.
fn output(edits: Edits) -> String {
    let (sandbox, run) = generate(edits);
    run.exits(0);
    sandbox.files("out").values().flat_map(|text| text.split_whitespace()).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_setting_has_its_effect() {
    let cases: &[(Edits, &[&str])] = &[
        (&[("10.0.16.0/20", "10.0.16.0/20, egress: tgw-0a")], &[r#"transit_gateway_id = "tgw-0a""#]),
        (
            &[("10.0.16.0/20", "10.0.16.0/20, publicIP: 203.0.113.9")],
            &[r#""kubernetes.io/cluster/shop.example.com" = "shared""#],
        ),
        (&[("10.0.16.0/20", "10.0.16.0/20, egress: nat-0a")], &[r#"nat_gateway_id = "nat-0a""#]),
        (&[("# cluster", "networkID: vpc-0a")], &[r#"gateway_id = "igw-1""#, r#"vpc_id = "vpc-0a""#]),
        (&[("# cluster", "DisableSubnetTags: true")], &[r#""resource-name" vpc_id"#]),
        (&[("# cluster", "cloudConfig: {useIPBasedNodeNames: true}")], &[r#"on_launch = "ip-name""#]),
        (&[("# cluster", "sshKeyName: ops")], &[r#"key_name = "ops""#]),
        (&[("eu-west-1a", "cn-north-1a")], &["ec2.amazonaws.com.cn", "arn:aws-cn:s3:::state/shop/*"]),
        (&[("# cluster", "keyStore: s3://keys/shop")], &["arn:aws:s3:::keys/shop/*", r#""arn:aws:s3:::keys""#]),
        (&[("# cluster", "encryptionConfig: true")], &[r#""kms:ReEncrypt*", "sqs:DeleteMessage""#]),
        (&[("# cluster", "containerd: {useECRCredentialsForMirrors: true}")], &["ecr:BatchImportUpstreamImage"]),
        (
            &[(
                "# cluster",
                "certManager: {enabled: true}\n  awsLoadBalancerController: {enabled: true, enableWAF: true, enableShield: true}",
            )],
            &["waf-regional:GetWebACL", "shield:CreateProtection"],
        ),
        (
            &[("# etcd", "- {name: leases, etcdMembers: [{name: a, instanceGroup: control}]}")],
            &["tcp-2382to2382-masters", "tcp-2384to4000-masters", "tcp-4003to4003-masters", "tcp-4005to65535-masters"],
        ),
        (
            &[
                ("{cni: {}}", "{cilium: {etcdManaged: true}}"),
                ("dns: {type: Public}", "dns: {type: None}"),
                ("# etcd", "- {name: cilium, etcdMembers: [{name: a, instanceGroup: control}]}"),
            ],
            &[r#""aws_lb_listener" "api-shop-example-com-4003""#, "etcd-cilium-elb-to-cp", "tcp-2383to4000-masters"],
        ),
        (
            &[(
                "Network, type: Public",
                "Network, type: Internal, subnets: [{name: inner, privateIPv4Address: 10.0.16.9}]",
            )],
            &[
                r#"subnet_mapping { private_ipv4_address = "10.0.16.9" subnet_id = aws_subnet.inner-shop-example-com.id }"#,
            ],
        ),
        (
            &[("Network, type: Public", "Network, type: Public, securityGroupOverride: sg-0a")],
            &[r#"security_groups = ["sg-0a"]"#, r#"source_security_group_id = "sg-0a""#],
        ),
        (
            &[("# nodes", "additionalSecurityGroups: [sg-0b, sg-0a]")],
            &[r#"security_groups = [aws_security_group.nodes-shop-example-com.id, "sg-0a", "sg-0b"]"#],
        ),
        (
            &[("# nodes", "rootVolumeType: io1\n  rootVolumeIops: 50")],
            &[r#"iops = 100 volume_size = 128 volume_type = "io1""#],
        ),
        (&[("# nodes", "taints: ['bare:NoExecute']")], &[r#"node-template/taint/bare" = ":NoExecute""#]),
    ];
    let plain = output(&[]);
    for (edits, effects) in cases {
        let text = output(edits);
        for effect in *effects {
            assert!(text.contains(effect) && !plain.contains(effect), "{edits:?} should add {effect}");
        }
    }
}

#[test]
fn external_egress_leaves_the_routing_to_the_user() {
    let text = output(&[("0/20}", "0/20, egress: External}")]);
    assert!(!text.contains("aws_route_table") && !text.contains("_gateway"), "{text}");
}

#[test]
fn a_users_text_evaluates_to_itself() {
    let (sandbox, run) = generate(&[("# cluster", r#"cloudLabels: {note: "${a} $${b} %{if c} \"d\" \\e\nf é"}"#)]);
    run.exits(0);
    let body: hcl::Body = hcl::parse(&sandbox.read("out/kubernetes.tf")).unwrap();
    let vpc = body.blocks().find(|block| block.labels.first().is_some_and(|kind| kind.as_str() == "aws_vpc")).unwrap();
    let tags = vpc.body.attributes().find(|attribute| attribute.key() == "tags").unwrap();
    let tags = hcl::eval::Evaluate::evaluate(&tags.expr, &hcl::eval::Context::new()).unwrap();
    assert_eq!(tags.as_object().unwrap()["note"].as_str(), Some("${a} $${b} %{if c} \"d\" \\e\nf é"));
}

#[test]
fn what_kops_cannot_write_is_refused_at_its_place() {
    let cases: &[(Edits, &str)] = &[
        (&[("type: Utility", "type: Public")], "zone eu-west-1a has no Utility subnet"),
        (
            &[("# subnet", "- {name: more, type: Utility, zone: eu-west-1a, cidr: 10.0.32.0/20}")],
            "more than one Utility",
        ),
        (
            &[("# subnet", "- {name: more, type: Private, zone: eu-west-1a, cidr: 10.0.32.0/20, egress: nat-0a}")],
            "differ in `egress`",
        ),
        (&[("10.0.16.0/20", "10.0.16.0/20, egress: i-0a")], "route to `i-0a`"),
        (&[("type: Utility", "type: Private"), ("0/20}", "0/20, egress: External}")], "has no subnet to go in"),
        (&[("Network, type: Public", "Network, type: Public, accessLog: {}")], "has no `bucket`"),
        (&[("# cluster", "sshAccess: [pl-0a, pl-0b]")], "both `pl-0a` and `pl-0b`"),
        (&[("# cluster", "kubeAPIServer: {serviceNodePortRange: 9-1}")], "not a range of ports"),
        (&[("# cluster", "additionalPolicies: {node: '[{]'}")], "cannot read this IAM policy"),
        (&[("{name: b,", "{name: b, volumeType: io1, volumeIops: 2000,")], "at most 50 IOPS for each GB"),
        (
            &[
                ("# control", "iam: {profile: 'arn:aws:iam::111122223333:instance-profile/p'}"),
                ("# nodes", "iam: {profile: 'arn:aws:iam::111122223333:instance-profile/p'}"),
            ],
            "share a profile but not a role",
        ),
        (
            &[("{name: nodes}", "{name: control-masters}")],
            "would both be called `aws_launch_template.control-masters-shop",
        ),
    ];
    for (edits, message) in cases {
        let (sandbox, run) = generate(edits);
        run.exits(2).says(message).says("cluster.yaml:");
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn what_kops_ignores_gets_a_warning() {
    let (_, run) = generate(&[
        ("# cluster", r#"additionalPolicies: {node: '[{"Effect": "Deny", "NotAction": "s3:*", "Resource": "*"}]'}"#),
        ("# control", "volumes: [{device: /dev/xvdd, size: 20, deleteOnTermination: false}]"),
        ("# nodes", "mixedInstancesPolicy: {instanceRequirements: {cpu: {min: 2}}}"),
    ]);
    run.exits(0).says("drops `NotAction`").says("ignores `deleteOnTermination`").says("ignores `instanceRequirements`");
}

#[test]
fn a_policy_over_iams_limit_is_refused() {
    let policy = format!(r#"[{{"Effect": "Allow", "Action": "s3:*", "Resource": "{}"}}]"#, "x".repeat(10_240));
    let spec = SPEC.replace("# cluster", &format!("additionalPolicies: {{node: '{policy}'}}"));
    Sandbox::new().file("cluster.yaml", spec).run("generate cluster.yaml --out out").exits(2).says("limit is 10240");
}

#[test]
fn a_private_key_is_refused_and_not_shown() {
    let key = "-----BEGIN OPENSSH PRIVATE KEY-----\nc2VjcmV0\n-----END OPENSSH PRIVATE KEY-----\n";
    let sandbox = Sandbox::new().file("cluster.yaml", SPEC).file("id_rsa", key);
    let run = sandbox
        .run("generate cluster.yaml --out out --ssh-key id_rsa")
        .exits(2)
        .says("id_rsa:1: this is a private key");
    assert!(!run.to_string().contains("c2VjcmV0"), "{run}");
}
