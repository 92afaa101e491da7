//! Defaults for the CNIs and the other add-ons.

use super::table::AppliesWhen::*;
use super::table::DefaultsSection;
use super::table::Is::*;
use crate::generate::kops::model::is_ipv6_only;

const CILIUM: &[&str] = &["networking.cilium"];
const CILIUM_FEATURES: &[&str] =
    &["networking.cilium.gatewayAPI", "networking.cilium.hubble", "networking.cilium.ingress"];
const KINDNET: &[&str] = &["networking.kindnet"];

pub const DEFAULTS: &[DefaultsSection] = &[
    // CNIs.
    DefaultsSection {
        under: &["networking.calico"],
        when: &[Given, Ipv6],
        values: &[("encapsulationMode", Text("none"))],
    },
    DefaultsSection { under: &["networking.calico"], when: &[Given], values: &[("encapsulationMode", Text("ipip"))] },
    DefaultsSection { under: &["networking.flannel"], when: &[Given], values: &[("backend", Text("udp"))] },
    DefaultsSection { under: CILIUM, when: &[Given, Ipv6], values: &[("tunnel", Text("disabled"))] },
    DefaultsSection {
        under: CILIUM,
        when: &[OwnText("ipam", "eni")],
        values: &[("enableBPFMasquerade", Bool(true)), ("tunnel", Text("disabled"))],
    },
    DefaultsSection {
        under: CILIUM,
        when: &[OwnFlag("enableEncryption")],
        values: &[("encryptionType", Text("ipsec"))],
    },
    DefaultsSection { under: CILIUM_FEATURES, when: &[Given], values: &[("enabled", Bool(true))] },
    DefaultsSection { under: CILIUM_FEATURES, when: &[Has("networking.cilium")], values: &[("enabled", Bool(false))] },
    DefaultsSection {
        under: CILIUM,
        when: &[Given],
        values: &[
            ("agentPrometheusPort", Int(9090)),
            ("bpfCTGlobalAnyMax", Int(262_144)),
            ("bpfCTGlobalTCPMax", Int(524_288)),
            ("bpfLBAlgorithm", Text("random")),
            ("bpfLBMaglevTableSize", Text("16381")),
            ("bpfLBMapMax", Int(65_536)),
            ("bpfNATGlobalMax", Int(524_288)),
            ("bpfNeighGlobalMax", Int(524_288)),
            ("bpfPolicyMapMax", Int(16_384)),
            ("clusterName", Text("default")),
            ("cniExclusive", Bool(true)),
            ("cpuRequest", Text("25m")),
            ("disableCNPStatusUpdates", Bool(true)),
            ("disableMasquerade", Derived(|spec| is_ipv6_only(spec).into())),
            ("enableBPFMasquerade", Bool(false)),
            ("enableEndpointHealthChecking", Bool(true)),
            ("enableHostFirewall", Bool(false)),
            ("enableL7Proxy", Bool(true)),
            ("enableLocalRedirectPolicy", Bool(false)),
            ("enableRemoteNodeIdentity", Bool(true)),
            ("enableUnreachableRoutes", Bool(false)),
            ("identityAllocationMode", Text("crd")),
            ("identityChangeGracePeriod", Text("5s")),
            ("ipam", Text("kubernetes")),
            ("memoryRequest", Text("128Mi")),
            ("monitorAggregation", Text("medium")),
            ("sidecarIstioProxyImage", Text("cilium/istio_proxy")),
            ("toFqdnsDnsRejectResponseCode", Text("refused")),
            ("tunnel", Text("vxlan")),
            ("version", Pinned("cilium")),
        ],
    },
    DefaultsSection {
        under: KINDNET,
        when: &[Given, OwnUnset("masquerade"), Ipv6],
        values: &[("masquerade.enabled", Bool(false))],
    },
    DefaultsSection {
        under: KINDNET,
        when: &[Given, OwnUnset("masquerade")],
        values: &[
            ("masquerade.enabled", Bool(true)),
            (
                "masquerade.nonMasqueradeCIDRs",
                Derived(|spec| ["networkCIDR", "podCIDR", "serviceClusterIPRange"].map(|path| spec.copy(path)).into()),
            ),
        ],
    },
    DefaultsSection {
        under: KINDNET,
        when: &[Given],
        values: &[("fastPathThreshold", Int(0)), ("logLevel", Int(2)), ("version", Pinned("kindnet"))],
    },
    // Storage.
    DefaultsSection {
        under: &["cloudConfig.awsEBSCSIDriver"],
        when: &[],
        values: &[("version", Pinned("ebs-csi-driver"))],
    },
    // Scaling and draining. Karpenter does the termination handler's work itself.
    DefaultsSection {
        under: &["karpenter"],
        when: &[Given],
        values: &[("image", Pinned("karpenter-image")), ("logEncoding", Text("console")), ("logLevel", Text("debug"))],
    },
    DefaultsSection {
        under: &["nodeTerminationHandler"],
        when: &[Not(&Flag("karpenter.enabled"))],
        values: &[("enabled", Bool(true))],
    },
    DefaultsSection {
        under: &["nodeTerminationHandler"],
        when: &[OwnFlag("enabled")],
        values: &[
            ("cpuRequest", Text("50m")),
            ("deleteSQSMsgIfNodeNotFound", Bool(false)),
            ("enableOutOfServiceTaint", Bool(false)),
            ("enableRebalanceDraining", Bool(false)),
            ("enableRebalanceMonitoring", Bool(false)),
            ("enableScheduledEventDraining", Bool(true)),
            ("enableSpotInterruptionDraining", Bool(true)),
            ("excludeFromLoadBalancers", Bool(true)),
            ("managedASGTag", Text("aws-node-termination-handler/managed")),
            ("memoryRequest", Text("64Mi")),
            ("podTerminationGracePeriod", Int(-1)),
            ("prometheusEnable", Bool(false)),
            ("taintNode", Bool(false)),
            ("version", Pinned("node-termination-handler")),
        ],
    },
    DefaultsSection {
        under: &["clusterAutoscaler"],
        when: &[OwnFlag("enabled"), OwnText("expander", "priority")],
        values: &[("createPriorityExpanderConfig", Bool(true))],
    },
    DefaultsSection {
        under: &["clusterAutoscaler"],
        when: &[OwnFlag("enabled")],
        values: &[
            ("awsUseStaticInstanceList", Bool(false)),
            ("balanceSimilarNodeGroups", Bool(false)),
            ("emitPerNodegroupMetrics", Bool(false)),
            ("expander", Text("random")),
            ("ignoreDaemonSetsUtilization", Bool(false)),
            ("image", Pinned("cluster-autoscaler-image")),
            ("maxNodeProvisionTime", Text("15m0s")),
            ("newPodScaleUpDelay", Text("0s")),
            ("scaleDownDelayAfterAdd", Text("10m0s")),
            ("scaleDownUnneededTime", Text("10m0s")),
            ("scaleDownUnreadyTime", Text("20m0s")),
            ("scaleDownUtilizationThreshold", Text("0.5")),
            ("skipNodesWithCustomControllerPods", Bool(true)),
            ("skipNodesWithLocalStorage", Bool(true)),
            ("skipNodesWithSystemPods", Bool(true)),
        ],
    },
    DefaultsSection {
        under: &["nodeProblemDetector"],
        when: &[Given],
        values: &[
            ("cpuRequest", Text("20m")),
            ("enabled", Bool(false)),
            ("image", Pinned("node-problem-detector-image")),
            ("memoryLimit", Text("100Mi")),
            ("memoryRequest", Text("100Mi")),
        ],
    },
];
