//! The permissions that machines need for themselves: booting, etcd, images and pod networking.

use super::policy::Permit::{Alone, Pooled};
use super::policy::Pool::{Anything, ForAwsResource, Owned, ViaService};
use super::policy::StatementForm::{List, One};
use super::policy::{Grant, OWNED, StatementCondition};

pub const ETCD_MANAGER: Grant = &[
    Pooled(Anything, "ec2", &["DescribeInstances", "DescribeVolumes"]),
    Alone(
        One("ec2:AttachVolume"),
        List(&["*"]),
        &[OWNED, StatementCondition("StringEquals", "aws:ResourceTag/k8s.io/role/master", One("1"))],
    ),
];

pub const KOPS_CONTROLLER: Grant = &[Pooled(Anything, "ec2", &["DescribeInstances"])];

/// kops-controller reads each node's IPv6 prefix to set its pod range.
pub const READ_IPV6_PREFIXES: Grant = &[Pooled(Anything, "ec2", &["DescribeNetworkInterfaces"])];

pub const ASSIGN_IPV6_PREFIX: Grant = &[Pooled(Anything, "ec2", &["AssignIpv6Addresses"])];

pub const READ_INSTANCE_TYPES: Grant = &[Pooled(Anything, "ec2", &["DescribeInstanceTypes"])];

pub const WARM_POOL_HOOK: Grant = &[
    Pooled(Anything, "autoscaling", &["DescribeLifecycleHooks"]),
    Pooled(Owned, "autoscaling", &["CompleteLifecycleAction"]),
];

/// The target is a bucket and a path.
pub const READ_STORE: Grant = &[Alone(List(&["s3:Get*"]), One("arn:{partition}:s3:::{target}/*"), &[])];

/// What a node without a config server reads. The target is a bucket and a path.
pub const READ_NODE_CONFIG: Grant = &[Alone(
    List(&["s3:Get*"]),
    List(&["arn:{partition}:s3:::{target}/cluster-completed.spec", "arn:{partition}:s3:::{target}/igconfig/node/*"]),
    &[],
)];

/// protokube finds the machines to gossip with by their tags.
pub const FIND_GOSSIP_PEERS: Grant = &[Pooled(Anything, "ec2", &["DescribeInstances"])];

/// The target is a bucket and a path.
pub const WRITE_STORE: Grant = &[Alone(
    List(&["s3:DeleteObject", "s3:DeleteObjectVersion", "s3:GetObject", "s3:PutObject"]),
    One("arn:{partition}:s3:::{target}/*"),
    &[],
)];

/// The target is a bucket.
pub const LIST_BUCKET: Grant = &[Alone(
    List(&["s3:GetBucketLocation", "s3:GetEncryptionConfiguration", "s3:ListBucket", "s3:ListBucketVersions"]),
    List(&["arn:{partition}:s3:::{target}"]),
    &[],
)];

const KEY_ACTIONS: &[&str] = &["Decrypt", "DescribeKey", "Encrypt", "GenerateDataKey*", "ReEncrypt*"];

/// For encrypted volumes and buckets.
pub const KEYS_VIA_SERVICES: Grant =
    &[Pooled(ForAwsResource, "kms", &["CreateGrant"]), Pooled(ViaService, "kms", KEY_ACTIONS)];

/// An API server that encrypts secrets calls KMS itself.
pub const KEYS_DIRECTLY: Grant =
    &[Pooled(ForAwsResource, "kms", &["CreateGrant"]), Pooled(Anything, "kms", KEY_ACTIONS)];

pub const PULL_IMAGES: Grant = &[Pooled(
    Anything,
    "ecr",
    &[
        "BatchCheckLayerAvailability",
        "BatchGetImage",
        "DescribeRepositories",
        "GetAuthorizationToken",
        "GetDownloadUrlForLayer",
        "GetRepositoryPolicy",
        "ListImages",
    ],
)];

pub const PULL_THROUGH_CACHE: Grant =
    &[Pooled(Anything, "ecr", &["BatchImportUpstreamImage", "CreateRepository", "ReplicateImage", "TagResource"])];

/// What every network plugin that gives pods VPC addresses does.
pub const MANAGE_INTERFACES: Grant = &[Pooled(
    Anything,
    "ec2",
    &[
        "AssignPrivateIpAddresses",
        "AttachNetworkInterface",
        "CreateNetworkInterface",
        "DeleteNetworkInterface",
        "DescribeInstances",
        "DescribeNetworkInterfaces",
        "DescribeSubnets",
        "DescribeTags",
        "ModifyNetworkInterfaceAttribute",
        "UnassignPrivateIpAddresses",
    ],
)];

pub const READ_SECURITY_GROUPS: Grant = &[Pooled(Anything, "ec2", &["DescribeSecurityGroups"])];

pub const AMAZON_VPC_CNI: Grant = &[
    Pooled(Anything, "ec2", &["DetachNetworkInterface"]),
    Alone(List(&["ec2:CreateTags"]), List(&["arn:{partition}:ec2:*:*:network-interface/*"]), &[]),
];

pub const CILIUM_ENI: Grant = &[Pooled(Anything, "ec2", &["CreateTags", "DescribeRouteTables", "DescribeVpcs"])];

/// Calico turns the source/destination check off on the interface.
pub const FORWARD_ON_INTERFACE: Grant =
    &[Pooled(Anything, "ec2", &["DescribeInstances", "ModifyNetworkInterfaceAttribute"])];

/// kindnet and kube-router turn it off on the instance.
pub const FORWARD_ON_INSTANCE: Grant = &[Pooled(Owned, "ec2", &["ModifyInstanceAttribute"])];
