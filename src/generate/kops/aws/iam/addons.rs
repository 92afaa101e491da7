//! The add-ons that call AWS: when each is installed, and which grants it gets.

use super::addon_grants::*;
use super::broad_grants;
use super::machine_grants::{FORWARD_ON_INSTANCE, READ_INSTANCE_TYPES};
use super::machines::{keys_via_services, machine_role_name};
use super::policy::Policy;
use crate::generate::kops::aws::builder::ModuleBuilder;
use crate::generate::kops::model::{Cluster, Cni, GroupRole, drains_from_queue};
use crate::generate::kops::release::Behaviour;

/// Each is named for its service account in `kube-system`.
#[derive(Clone, Copy, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Addon {
    AwsCloudControllerManager,
    AwsLoadBalancerController,
    AwsNodeTerminationHandler,
    CertManager,
    ClusterAutoscaler,
    DnsController,
    #[strum(serialize = "ebs-csi-controller-sa")]
    EbsDriver,
    ExternalDns,
    Karpenter,
    KubeRouter,
}

impl Addon {
    /// Whether kOps makes a role for the add-on's service account.
    pub fn has_own_role(self, Cluster { spec, dns, cni, .. }: &Cluster) -> bool {
        let publishes = |provider| dns.has_zone() && spec.text("externalDns.provider") == Some(provider);
        let managed = |field| spec.boolean(field) != Some(false);
        let installed = match self {
            // The control plane never acts for cert-manager, so its role does not wait to be asked for.
            Self::CertManager => {
                return spec.flag("certManager.enabled")
                    && managed("certManager.managed")
                    && spec.has("certManager.hostedZoneIDs.0");
            }
            Self::AwsCloudControllerManager => true,
            Self::AwsLoadBalancerController => spec.flag("awsLoadBalancerController.enabled"),
            Self::AwsNodeTerminationHandler => spec.flag("nodeTerminationHandler.enabled"),
            Self::ClusterAutoscaler => spec.flag("clusterAutoscaler.enabled"),
            Self::DnsController => publishes("dns-controller"),
            Self::EbsDriver => managed("cloudConfig.awsEBSCSIDriver.managed"),
            Self::ExternalDns => publishes("external-dns"),
            Self::Karpenter => spec.flag("karpenter.enabled"),
            Self::KubeRouter => *cni == Cni::KubeRouter,
        };
        installed && spec.flag("iam.useServiceAccountExternalPermissions")
    }

    /// Where add-ons have no roles of their own, the control plane holds their permissions; most of them whether or
    /// not the add-on is installed.
    pub fn grant_to_control_plane(policy: &mut Policy, b: &ModuleBuilder, zone: Option<&str>) {
        for (addon, wanted) in [
            (Self::DnsController, true),
            (Self::EbsDriver, true),
            (Self::AwsCloudControllerManager, true),
            (Self::AwsLoadBalancerController, b.cluster.spec.flag("awsLoadBalancerController.enabled")),
            (Self::ClusterAutoscaler, true),
            (Self::AwsNodeTerminationHandler, drains_from_queue(&b.cluster.spec)),
        ] {
            if wanted {
                addon.grant(policy, b, zone);
            }
        }
    }

    pub fn grant(self, policy: &mut Policy, b: &ModuleBuilder, zone: Option<&str>) {
        let Cluster { spec, cni, .. } = b.cluster;
        match self {
            Self::AwsCloudControllerManager => policy.grant(&[
                (true, MANAGE_BALANCERS),
                (true, CLOUD_CONTROLLER),
                (*cni == Cni::Kubenet, POD_ROUTES),
                (spec.text("cloudConfig.nlbSecurityGroupMode") == Some("Managed"), BALANCER_SECURITY_GROUPS),
            ]),
            Self::AwsLoadBalancerController => policy.grant(&[
                (true, MANAGE_BALANCERS),
                (true, BALANCER_CONTROLLER),
                (spec.flag("awsLoadBalancerController.enableWAF"), WAF),
                (spec.flag("awsLoadBalancerController.enableWAFv2"), WAF_V2),
                (spec.flag("awsLoadBalancerController.enableShield"), SHIELD),
            ]),
            Self::AwsNodeTerminationHandler => policy.grant(&[(true, TERMINATION_HANDLER)]),
            Self::CertManager => policy.grant_on(ACME_CHALLENGES, &spec.texts("certManager.hostedZoneIDs")),
            Self::ClusterAutoscaler => policy.grant(&[
                (true, AUTOSCALER),
                (!spec.flag("clusterAutoscaler.awsUseStaticInstanceList"), READ_INSTANCE_TYPES),
                (b.cluster.does(Behaviour::BroadPermissions), READ_INSTANCE_TYPES),
            ]),
            Self::DnsController | Self::ExternalDns => {
                if let Some(id) = zone {
                    policy.grant_on(PUBLISH_DNS, &[id]);
                }
            }
            Self::EbsDriver => policy.grant(&[
                (spec.flag("snapshotController.enabled"), SNAPSHOTS),
                (true, EBS_DRIVER),
                (true, keys_via_services(b.cluster)),
            ]),
            Self::Karpenter => grant_karpenter(policy, b),
            Self::KubeRouter => policy.grant(&[(true, FORWARD_ON_INSTANCE)]),
        }
    }
}

fn grant_karpenter(policy: &mut Policy, b: &ModuleBuilder) {
    let pools = || b.cluster.groups.iter().filter(|group| group.karpenter).map(|group| &group.spec);
    // The role inside an existing profile is not known.
    let role =
        if pools().any(|pool| pool.has("iam.profile")) { "*".into() } else { machine_role_name(b, GroupRole::Node) };
    let own_keys = pools().any(|pool| {
        pool.flag("rootVolumeEncryption") && pool.text("rootVolumeEncryptionKey").is_some_and(|key| !key.is_empty())
    });
    let launches = if b.cluster.does(Behaviour::BroadPermissions) { broad_grants::KARPENTER } else { KARPENTER };
    policy.grant_on(launches, &[&role]);
    policy.grant(&[(true, KARPENTER_READS), (own_keys, keys_via_services(b.cluster))]);
}
