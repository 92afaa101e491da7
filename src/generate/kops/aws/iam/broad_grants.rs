//! What a release with broad permissions grants in place of, or on top of, the other tables.

use super::policy::Grant;
use super::policy::Permit::Pooled;
use super::policy::Pool::{Anything, ViaService};

/// For etcd-manager, and for a bastion, whose policy may not be empty.
pub const READ_REGIONS: Grant = &[Pooled(Anything, "ec2", &["DescribeRegions"])];

const GRANT_ANY_KEY: &[&str] = &["CreateGrant", "DescribeKey"];
const USE_KEY: &[&str] = &["Decrypt", "Encrypt", "GenerateDataKey*", "ReEncrypt*"];

pub const KEYS_VIA_SERVICES: Grant = &[Pooled(Anything, "kms", GRANT_ANY_KEY), Pooled(ViaService, "kms", USE_KEY)];

pub const KEYS_DIRECTLY: Grant = &[Pooled(Anything, "kms", GRANT_ANY_KEY), Pooled(Anything, "kms", USE_KEY)];

pub const FORWARD_ON_INSTANCE: Grant = &[Pooled(Anything, "ec2", &["ModifyInstanceAttribute"])];

/// On top of what Karpenter reads.
pub const KARPENTER: Grant = &[
    Pooled(
        Anything,
        "ec2",
        &[
            "CreateFleet",
            "CreateLaunchTemplate",
            "CreateTags",
            "DeleteLaunchTemplate",
            "RunInstances",
            "TerminateInstances",
        ],
    ),
    Pooled(
        Anything,
        "iam",
        &[
            "AddRoleToInstanceProfile",
            "DeleteInstanceProfile",
            "PassRole",
            "RemoveRoleFromInstanceProfile",
            "TagInstanceProfile",
        ],
    ),
];
