//! The permissions of add-ons, held by the control plane or by each add-on's service account.

use super::policy::Permit::{self, Alone, Pooled};
use super::policy::Pool::{AnyVpc, Anything, Claimed, Owned};
use super::policy::StatementForm::{self, List, One};
use super::policy::{CLAIMING, Grant, KEEPING_OWNER, OWNED, StatementCondition};

const ELB: &str = "elasticloadbalancing";
const CREATE_TAGS: StatementForm = One("ec2:CreateTags");
const CHANGE_TAGS: StatementForm = List(&["ec2:CreateTags", "ec2:DeleteTags"]);

/// The tags are set by one of these calls, as it creates the resource.
const fn during(actions: &'static [&'static str]) -> StatementCondition {
    StatementCondition("StringEquals", "ec2:CreateAction", List(actions))
}

const fn retag(resources: StatementForm) -> Permit {
    Alone(CHANGE_TAGS, resources, &[OWNED, KEEPING_OWNER])
}

const SECURITY_GROUPS: StatementForm = List(&["arn:{partition}:ec2:*:*:security-group/*"]);

/// Both the cloud controller and the load balancer controller need these.
pub const MANAGE_BALANCERS: Grant = &[
    Pooled(
        Anything,
        "ec2",
        &[
            "DescribeAvailabilityZones",
            "DescribeInstances",
            "DescribeSecurityGroups",
            "DescribeSubnets",
            "DescribeVpcs",
        ],
    ),
    Pooled(
        Anything,
        ELB,
        &[
            "DescribeListeners",
            "DescribeLoadBalancerAttributes",
            "DescribeLoadBalancers",
            "DescribeTargetGroupAttributes",
            "DescribeTargetGroups",
            "DescribeTargetHealth",
        ],
    ),
    Pooled(Owned, "ec2", &["AuthorizeSecurityGroupIngress", "DeleteSecurityGroup", "RevokeSecurityGroupIngress"]),
    Pooled(
        Owned,
        ELB,
        &[
            "AddTags",
            "DeleteListener",
            "DeleteLoadBalancer",
            "DeleteTargetGroup",
            "DeregisterTargets",
            "ModifyListener",
            "ModifyLoadBalancerAttributes",
            "ModifyTargetGroup",
            "ModifyTargetGroupAttributes",
            "RegisterTargets",
        ],
    ),
    Pooled(Claimed, ELB, &["CreateListener", "CreateLoadBalancer", "CreateTargetGroup"]),
    Pooled(Claimed, "ec2", &["CreateSecurityGroup"]),
    Pooled(AnyVpc, "ec2", &["CreateSecurityGroup"]),
    Alone(CREATE_TAGS, SECURITY_GROUPS, &[CLAIMING, during(&["CreateSecurityGroup"])]),
    retag(SECURITY_GROUPS),
];

pub const CLOUD_CONTROLLER: Grant = &[
    Pooled(Anything, "autoscaling", &["DescribeAutoScalingGroups", "DescribeTags"]),
    Pooled(Anything, "ec2", &["DescribeInstanceTopology", "DescribeRegions", "DescribeRouteTables"]),
    Pooled(Anything, ELB, &["DescribeLoadBalancerPolicies"]),
    Pooled(Anything, "iam", &["CreateServiceLinkedRole"]),
    Pooled(Anything, "kms", &["DescribeKey"]),
    Pooled(Owned, "ec2", &["ModifyInstanceAttribute"]),
    Pooled(
        Owned,
        ELB,
        &[
            "ApplySecurityGroupsToLoadBalancer",
            "AttachLoadBalancerToSubnets",
            "ConfigureHealthCheck",
            "CreateLoadBalancerListeners",
            "CreateLoadBalancerPolicy",
            "DeleteLoadBalancerListeners",
            "DeregisterInstancesFromLoadBalancer",
            "DetachLoadBalancerFromSubnets",
            "RegisterInstancesWithLoadBalancer",
            "SetLoadBalancerPoliciesForBackendServer",
            "SetLoadBalancerPoliciesOfListener",
        ],
    ),
];

pub const POD_ROUTES: Grant = &[Pooled(Owned, "ec2", &["CreateRoute", "DeleteRoute"])];

pub const BALANCER_SECURITY_GROUPS: Grant = &[Pooled(Owned, ELB, &["SetSecurityGroups"])];

pub const BALANCER_CONTROLLER: Grant = &[
    Pooled(Anything, "acm", &["DescribeCertificate", "ListCertificates"]),
    Pooled(Anything, "cognito-idp", &["DescribeUserPoolClient"]),
    Pooled(
        Anything,
        "ec2",
        &[
            "DescribeAccountAttributes",
            "DescribeInternetGateways",
            "DescribeNetworkInterfaces",
            "DescribeVpcPeeringConnections",
            "GetSecurityGroupsForVpc",
        ],
    ),
    Pooled(
        Anything,
        ELB,
        &[
            "DescribeCapacityReservation",
            "DescribeListenerAttributes",
            "DescribeListenerCertificates",
            "DescribeRules",
            "DescribeTags",
            "DescribeTrustStores",
            "SetRulePriorities",
        ],
    ),
    Pooled(
        Owned,
        ELB,
        &[
            "AddListenerCertificates",
            "DeleteRule",
            "ModifyCapacityReservation",
            "ModifyListenerAttributes",
            "ModifyRule",
            "RemoveListenerCertificates",
            "RemoveTags",
            "SetIpAddressType",
            "SetSecurityGroups",
            "SetSubnets",
        ],
    ),
    Pooled(Claimed, ELB, &["CreateRule"]),
];

const WEB_ACL_ACTIONS: &[&str] = &["AssociateWebACL", "DisassociateWebACL", "GetWebACL", "GetWebACLForResource"];

pub const WAF: Grant = &[Pooled(Anything, ELB, &["SetWebACL"]), Pooled(Anything, "waf-regional", WEB_ACL_ACTIONS)];

pub const WAF_V2: Grant = &[Pooled(Anything, ELB, &["SetWebACL"]), Pooled(Anything, "wafv2", WEB_ACL_ACTIONS)];

pub const SHIELD: Grant = &[Pooled(
    Anything,
    "shield",
    &["CreateProtection", "DeleteProtection", "DescribeProtection", "GetSubscriptionState"],
)];

const DISKS: StatementForm = List(&["arn:{partition}:ec2:*:*:snapshot/*", "arn:{partition}:ec2:*:*:volume/*"]);

pub const EBS_DRIVER: Grant = &[
    Pooled(
        Anything,
        "ec2",
        &[
            "DescribeAvailabilityZones",
            "DescribeInstanceTypes",
            "DescribeInstances",
            "DescribeTags",
            "DescribeVolumeStatus",
            "DescribeVolumes",
            "DescribeVolumesModifications",
        ],
    ),
    Pooled(Owned, "ec2", &["AttachVolume", "DeleteVolume", "DetachVolume", "ModifyVolume"]),
    Pooled(Claimed, "ec2", &["CopyVolumes", "CreateVolume"]),
    Alone(CREATE_TAGS, DISKS, &[CLAIMING, during(&["CopyVolumes", "CreateVolume"])]),
    retag(DISKS),
];

pub const SNAPSHOTS: Grant = &[
    Pooled(Anything, "ec2", &["CreateSnapshot", "DescribeSnapshots"]),
    Pooled(Owned, "ec2", &["DeleteSnapshot", "EnableFastSnapshotRestores"]),
    Pooled(Claimed, "ec2", &["CreateSnapshot"]),
    Alone(CREATE_TAGS, DISKS, &[CLAIMING, during(&["CreateSnapshot"])]),
    retag(DISKS),
    Alone(One("ec2:CreateVolume"), List(&["arn:{partition}:ec2:*:*:snapshot/*"]), &[OWNED]),
];

pub const AUTOSCALER: Grant = &[
    Pooled(
        Anything,
        "autoscaling",
        &[
            "DescribeAutoScalingGroups",
            "DescribeAutoScalingInstances",
            "DescribeLaunchConfigurations",
            "DescribeScalingActivities",
        ],
    ),
    Pooled(
        Anything,
        "ec2",
        &["DescribeImages", "DescribeLaunchTemplateVersions", "GetInstanceTypesFromInstanceRequirements"],
    ),
    Pooled(Owned, "autoscaling", &["SetDesiredCapacity", "TerminateInstanceInAutoScalingGroup"]),
];

pub const TERMINATION_HANDLER: Grant = &[
    Pooled(Anything, "autoscaling", &["DescribeAutoScalingInstances", "DescribeTags"]),
    Pooled(Anything, "ec2", &["DescribeInstances"]),
    Pooled(Anything, "sqs", &["DeleteMessage", "ReceiveMessage"]),
    Pooled(Owned, "autoscaling", &["CompleteLifecycleAction"]),
];

const ZONES: StatementForm = List(&["arn:{partition}:route53:::hostedzone/{target}"]);
const AWAIT_DNS_CHANGES: Permit =
    Alone(List(&["route53:GetChange"]), List(&["arn:{partition}:route53:::change/*"]), &[]);

/// The target is a hosted zone's ID.
pub const PUBLISH_DNS: Grant = &[
    Alone(
        List(&["route53:ChangeResourceRecordSets", "route53:GetHostedZone", "route53:ListResourceRecordSets"]),
        ZONES,
        &[],
    ),
    AWAIT_DNS_CHANGES,
    Alone(List(&["route53:ListHostedZones", "route53:ListTagsForResource"]), List(&["*"]), &[]),
];

/// The targets are hosted zones' IDs.
pub const ACME_CHALLENGES: Grant = &[
    Alone(One("route53:ListResourceRecordSets"), ZONES, &[]),
    Alone(
        One("route53:ChangeResourceRecordSets"),
        ZONES,
        &[
            StatementCondition(
                "ForAllValues:StringEquals",
                "route53:ChangeResourceRecordSetsRecordTypes",
                List(&["TXT"]),
            ),
            StatementCondition(
                "ForAllValues:StringLike",
                "route53:ChangeResourceRecordSetsNormalizedRecordNames",
                List(&["_acme-challenge.*"]),
            ),
        ],
    ),
    AWAIT_DNS_CHANGES,
    Alone(List(&["route53:ListHostedZonesByName"]), List(&["*"]), &[]),
];

const LAUNCH: StatementForm = List(&["ec2:CreateFleet", "ec2:RunInstances"]);
const INSTANCES: &str = "arn:{partition}:ec2:*:*:instance/*";
const TEMPLATES: &str = "arn:{partition}:ec2:*:*:launch-template/*";
const LAUNCH_INPUTS: StatementForm = List(&[
    "arn:{partition}:ec2:*:*:capacity-reservation/*",
    "arn:{partition}:ec2:*:*:security-group/*",
    "arn:{partition}:ec2:*:*:subnet/*",
    "arn:{partition}:ec2:*::image/*",
    "arn:{partition}:ec2:*::snapshot/*",
]);
const LAUNCHED: StatementForm = List(&[
    "arn:{partition}:ec2:*:*:fleet/*",
    INSTANCES,
    TEMPLATES,
    "arn:{partition}:ec2:*:*:network-interface/*",
    "arn:{partition}:ec2:*:*:spot-instances-request/*",
    "arn:{partition}:ec2:*:*:volume/*",
]);
const IN_POOL: StatementCondition = StatementCondition("StringLike", "aws:ResourceTag/karpenter.sh/nodepool", One("*"));
const FOR_POOL: StatementCondition = StatementCondition("StringLike", "aws:RequestTag/karpenter.sh/nodepool", One("*"));

pub const KARPENTER_READS: Grant = &[
    Pooled(
        Anything,
        "ec2",
        &[
            "DescribeCapacityReservations",
            "DescribeImages",
            "DescribeInstanceStatus",
            "DescribeInstanceTypeOfferings",
            "DescribeInstanceTypes",
            "DescribeInstances",
            "DescribeLaunchTemplates",
            "DescribePlacementGroups",
            "DescribeSecurityGroups",
            "DescribeSpotPriceHistory",
            "DescribeSubnets",
        ],
    ),
    Pooled(Anything, "iam", &["GetInstanceProfile", "ListInstanceProfiles"]),
    Pooled(Anything, "pricing", &["GetProducts"]),
    Pooled(Anything, "ssm", &["GetParameter"]),
];

/// The target is the name of the role that Karpenter's nodes take.
pub const KARPENTER: Grant = &[
    Alone(LAUNCH, LAUNCH_INPUTS, &[]),
    Alone(LAUNCH, List(&[TEMPLATES]), &[OWNED, IN_POOL]),
    Alone(List(&["ec2:CreateFleet", "ec2:CreateLaunchTemplate", "ec2:RunInstances"]), LAUNCHED, &[CLAIMING, FOR_POOL]),
    Alone(
        CREATE_TAGS,
        LAUNCHED,
        &[CLAIMING, FOR_POOL, during(&["CreateFleet", "CreateLaunchTemplate", "RunInstances"])],
    ),
    Alone(CHANGE_TAGS, LAUNCHED, &[OWNED, IN_POOL, KEEPING_OWNER]),
    Alone(
        List(&["ec2:DeleteLaunchTemplate", "ec2:TerminateInstances"]),
        List(&[INSTANCES, TEMPLATES]),
        &[OWNED, IN_POOL],
    ),
    Alone(
        One("iam:PassRole"),
        One("arn:{partition}:iam::*:role/{target}"),
        &[StatementCondition("StringEquals", "iam:PassedToService", One("{ec2}"))],
    ),
];
