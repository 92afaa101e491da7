//! The cluster's name, version, stores, API, add-ons and etcd.

use super::{
    SHARED, ValidationRule, apply, check_name, is_half_given, is_not_arn, lacks_prefix, refuse_repeated_items,
};
use crate::generate::kops::fields::{Fields, FieldsPart};
use crate::generate::kops::mirrors::host_and_path;
use crate::generate::kops::model::{DnsMode, drains_from_queue, has_classic_balancer, has_etcd_cluster};
use crate::generate::kops::problems::Problems;
use crate::generate::kops::release::{Behaviour, Release};
use crate::generate::kops::scalar::Minor;
use crate::generate::kops::spec::Document;
use crate::suggest;

const POLICY_ROLES: [&str; 4] = ["master", "apiserver", "node", "bastion"];
const ADD_CERT_MANAGER: &str = "add `certManager: {enabled: true}`";
const DISABLE_KUBE_PROXY: &str = "add `kubeProxy: {enabled: false}`";

const RULES: &[ValidationRule] = &[
    ValidationRule {
        field: "topology.dns.type",
        broken: |spec| spec.text("topology.dns.type") == Some("None") && !spec.has("api.loadBalancer"),
        message: "without DNS, nodes can find the control plane only through a load balancer",
        help: "add `api: {loadBalancer: {class: Network, type: Public}}`, or use `type: Public`",
    },
    ValidationRule {
        field: "externalDns.provider",
        broken: |spec| {
            spec.text("externalDns.provider") == Some("external-dns") && spec.text("topology.dns.type") == Some("None")
        },
        message: "external-dns needs a hosted zone",
        help: "remove it, or set `topology.dns.type` to `Public` or `Private`",
    },
    ValidationRule {
        field: "topology.bastion.bastionPublicName",
        broken: |spec| spec.text("topology.dns.type") == Some("None"),
        message: "without DNS, there is no zone for the bastion's name",
        help: "remove it, or set `topology.dns.type` to `Public` or `Private`",
    },
    ValidationRule {
        field: "api.loadBalancer.type",
        broken: |spec| is_internal(spec) && !spec.items("subnets").any(|subnet| subnet.text("type") == Some("Private")),
        message: "an internal load balancer needs a private subnet",
        help: "add a subnet of `type: Private`, or use `type: Public` here",
    },
    ValidationRule {
        field: "api.loadBalancer.useForInternalApi",
        broken: |spec| is_internal(spec) && !has_classic_balancer(spec),
        message: "the control plane cannot reach itself through an internal network load balancer",
        help: "remove `useForInternalApi`, or use `type: Public`",
    },
    ValidationRule {
        field: "api.loadBalancer.sslPolicy",
        broken: |spec| !spec.has("api.loadBalancer.sslCertificate"),
        message: "`sslPolicy` has no certificate to apply to",
        help: "add `sslCertificate`, or remove it",
    },
    ValidationRule {
        field: "api.loadBalancer.securityGroupOverride",
        broken: |spec| lacks_prefix(spec, "api.loadBalancer.securityGroupOverride", &["sg-"]),
        message: "this is not a security group's ID",
        help: "write it like `sg-0123456789abcdef0`",
    },
    ValidationRule {
        field: "api.loadBalancer.additionalSecurityGroups.*",
        broken: |id| lacks_prefix(id, "", &["sg-"]),
        message: "this is not a security group's ID",
        help: "write it like `sg-0123456789abcdef0`",
    },
    ValidationRule {
        field: "kubeAPIServer.oidcRequiredClaim.*",
        broken: |claim| claim.text("").is_some_and(|text| !text.contains('=')),
        message: "this claim has no value",
        help: "write it like `hd=example.com`",
    },
    ValidationRule {
        field: "iam.legacy",
        broken: |spec| spec.flag("iam.legacy"),
        message: "kOps no longer supports legacy IAM permissions: they were removed in kOps 1.19",
        help: "set `legacy: false`",
    },
    ValidationRule {
        field: "iam.serviceAccountExternalPermissions.*.aws",
        broken: |account| account.has("aws.policyARNs") == account.has("aws.inlinePolicy"),
        message: "a service account needs exactly one kind of policy",
        help: "give it either `policyARNs` or `inlinePolicy`",
    },
    ValidationRule {
        field: "serviceAccountIssuerDiscovery.discoveryService",
        broken: |spec| spec.has("serviceAccountIssuerDiscovery.discoveryStore"),
        message: "there are two places to publish the issuer's keys",
        help: "keep either `discoveryStore` or `discoveryService`",
    },
    ValidationRule {
        field: "serviceAccountIssuerDiscovery.enableAWSOIDCProvider",
        broken: |spec| {
            let discovery = spec.part("serviceAccountIssuerDiscovery");
            !discovery.has("discoveryStore") && !discovery.has("discoveryService")
        },
        message: "AWS would have nowhere to read the issuer's keys",
        help: "add `discoveryStore: s3://BUCKET/PATH`",
    },
    ValidationRule {
        field: "serviceAccountIssuerDiscovery.discoveryStore",
        broken: |spec| {
            let store = spec.text("serviceAccountIssuerDiscovery.discoveryStore").unwrap_or_default();
            store.starts_with("s3://") && host_and_path(store).is_some_and(|(bucket, _)| bucket.contains('.'))
        },
        message: "S3's certificate does not cover a bucket with a dot in its name",
        help: "use a bucket without dots",
    },
    ValidationRule {
        field: "assets.containerProxy",
        broken: |spec| spec.has("assets.containerRegistry"),
        message: "images cannot come from both a proxy and a registry",
        help: "keep either `containerProxy` or `containerRegistry`",
    },
    ValidationRule {
        field: "assets.fileRepository",
        broken: |spec| lacks_prefix(spec, "assets.fileRepository", &["https://", "http://", "s3://"]),
        message: "nodes cannot download from this kind of URL",
        help: "start it with `https://`, `http://` or `s3://`",
    },
    ValidationRule {
        field: "containerd.version",
        broken: |spec| {
            let containerd = spec.part("containerd");
            let has_packages = containerd.has("runc.packages.urlAmd64") && containerd.has("runc.packages.urlArm64");
            !containerd.flag("skipInstall") && !containerd.has("runc.version") && !has_packages
        },
        message: "kOps picks runc's version only along with containerd's",
        help: "set `containerd.runc.version` too",
    },
    ValidationRule {
        field: "containerd.runc.packages",
        broken: |spec| is_half_given(&spec.part("containerd.runc.packages")),
        message: "a package needs both its URL and its hash",
        help: "pair `urlAmd64` with `hashAmd64`, and `urlArm64` with `hashArm64`",
    },
    ValidationRule {
        field: "containerd.gvisor",
        broken: |_| true,
        message: "gVisor is set on a group, not on the cluster",
        help: "move it to an InstanceGroup of `role: Node`",
    },
    ValidationRule {
        field: "karpenter.enabled",
        broken: |spec| !spec.flag("iam.useServiceAccountExternalPermissions"),
        message: "Karpenter needs IAM roles for service accounts",
        help: "set `iam.useServiceAccountExternalPermissions: true`",
    },
    ValidationRule {
        field: "nodeTerminationHandler",
        broken: |spec| spec.flag("karpenter.enabled") && spec.boolean("nodeTerminationHandler.enabled") != Some(false),
        message: "Karpenter replaces the termination handler",
        help: "remove `nodeTerminationHandler`",
    },
    ValidationRule {
        field: "nodeTerminationHandler.enableSpotInterruptionDraining",
        broken: |spec| drains_from_queue(spec) && !spec.flag("nodeTerminationHandler.enableSpotInterruptionDraining"),
        message: "a termination handler that reads a queue always drains interrupted spot instances",
        help: "remove it, or set `enableSQSTerminationDraining: false`",
    },
    ValidationRule {
        field: "nodeTerminationHandler.enableRebalanceMonitoring",
        broken: |spec| {
            let handler = spec.part("nodeTerminationHandler");
            drains_from_queue(spec)
                && handler.flag("enableRebalanceMonitoring")
                && !handler.flag("enableRebalanceDraining")
        },
        message: "a termination handler that reads a queue cannot watch for rebalancing without draining",
        help: "set `enableRebalanceDraining: true`, or `enableSQSTerminationDraining: false`",
    },
    ValidationRule {
        field: "certManager.hostedZoneIDs",
        broken: |spec| spec.flag("certManager.enabled") && !spec.flag("iam.useServiceAccountExternalPermissions"),
        message: "cert-manager needs IAM roles for service accounts to answer DNS challenges",
        help: "set `iam.useServiceAccountExternalPermissions: true`",
    },
    ValidationRule {
        field: "awsLoadBalancerController.enabled",
        broken: |spec| spec.flag("awsLoadBalancerController.enabled") && !spec.flag("certManager.enabled"),
        message: "the load balancer controller needs cert-manager",
        help: ADD_CERT_MANAGER,
    },
    ValidationRule {
        field: "metricsServer.enabled",
        broken: |spec| {
            spec.flag("metricsServer.enabled")
                && !spec.flag("metricsServer.insecure")
                && !spec.flag("certManager.enabled")
        },
        message: "the metrics server needs cert-manager unless it is `insecure`",
        help: ADD_CERT_MANAGER,
    },
    ValidationRule {
        field: "snapshotController.enabled",
        broken: |spec| spec.flag("snapshotController.enabled") && !spec.flag("certManager.enabled"),
        message: "the snapshot controller needs cert-manager",
        help: ADD_CERT_MANAGER,
    },
    ValidationRule {
        field: "podIdentityWebhook.enabled",
        broken: |spec| !spec.flag("certManager.enabled"),
        message: "the pod identity webhook needs cert-manager",
        help: ADD_CERT_MANAGER,
    },
    ValidationRule {
        field: "networking.cilium.hubble.enabled",
        broken: |spec| spec.flag("networking.cilium.hubble.enabled") && !spec.flag("certManager.enabled"),
        message: "Hubble needs cert-manager",
        help: ADD_CERT_MANAGER,
    },
    ValidationRule {
        field: "networking.cilium.etcdManaged",
        broken: |spec| !has_etcd_cluster(spec, "cilium"),
        message: "Cilium's etcd cluster is missing",
        help: "add one named `cilium` to `etcdClusters`",
    },
    ValidationRule {
        field: "networking.cilium.enableNodePort",
        broken: runs_kube_proxy,
        message: "Cilium's node ports replace kube-proxy",
        help: DISABLE_KUBE_PROXY,
    },
    ValidationRule {
        field: "networking.calico.bpfEnabled",
        broken: runs_kube_proxy,
        message: "Calico's eBPF mode replaces kube-proxy",
        help: DISABLE_KUBE_PROXY,
    },
    ValidationRule {
        field: "networking.kuberouter",
        broken: runs_kube_proxy,
        message: "kube-router replaces kube-proxy",
        help: DISABLE_KUBE_PROXY,
    },
    ValidationRule {
        field: "etcdClusters",
        broken: |spec| !has_etcd_cluster(spec, "main"),
        message: "the API server has no etcd cluster to use",
        help: "add one named `main`",
    },
    ValidationRule {
        field: "etcdClusters.*.etcdMembers",
        broken: |etcd| etcd.items("etcdMembers").count() % 2 == 0,
        message: "etcd needs an odd number of members to keep a quorum",
        help: "add or remove a member, with its control-plane group",
    },
    ValidationRule {
        field: "etcdClusters.*.version",
        broken: |etcd| !matches!(etcd.text("version").and_then(Minor::parse), Some(Minor(3, _))),
        message: "this is not a version of etcd 3",
        help: "write it like `3.6.12`, or remove it",
    },
];

const USE_NETWORK_CLASS: &str = "set `api.loadBalancer.class` to `Network`; it is `Classic` if left out";

/// What a classic load balancer cannot do, in a release that has them.
const CLASSIC_BALANCER: &[ValidationRule] = &[
    ValidationRule {
        field: "topology.dns.type",
        broken: |spec| spec.text("topology.dns.type") == Some("None"),
        message: "without DNS, the API needs a network load balancer",
        help: USE_NETWORK_CLASS,
    },
    ValidationRule {
        field: "api.loadBalancer.sslCertificate",
        broken: |_| true,
        message: "a certificate needs a network load balancer",
        help: USE_NETWORK_CLASS,
    },
    ValidationRule {
        field: "api.loadBalancer.subnets.*",
        broken: |subnet| subnet.has("privateIPv4Address") || subnet.has("allocationId"),
        message: "only a network load balancer can be given its addresses",
        help: USE_NETWORK_CLASS,
    },
];

pub fn validate(cluster: &Document, release: &Release, problems: &mut Problems) {
    let spec = &cluster.spec;
    check_cluster_name(cluster, problems);
    if release.does(Behaviour::ClassicBalancer) && has_classic_balancer(spec) {
        apply(CLASSIC_BALANCER, &spec.part(""), problems);
    }
    check_stores(spec, problems);
    check_policies(spec, problems);
    apply(RULES, &spec.part(""), problems);
    apply(SHARED, &spec.part(""), problems);
    let etcd_clusters: Vec<_> = spec.items("etcdClusters").collect();
    refuse_repeated_items("etcd clusters", &etcd_clusters, problems);
    for etcd in &etcd_clusters {
        refuse_repeated_items("etcd members", &etcd.items("etcdMembers").collect::<Vec<_>>(), problems);
    }
}

fn is_internal(spec: &FieldsPart) -> bool {
    spec.text("api.loadBalancer.type") == Some("Internal")
}

fn runs_kube_proxy(spec: &FieldsPart) -> bool {
    spec.boolean("kubeProxy.enabled") != Some(false)
}

fn check_cluster_name(Document { name, span, spec, .. }: &Document, problems: &mut Problems) {
    check_name(name, span, problems);
    let dns = DnsMode::of(name, spec);
    if dns.has_zone() && !name.is_empty() && !name.contains('.') {
        let help = "name the cluster inside a hosted zone, or set `topology.dns.type` to `None`";
        problems.error(span, format!("`{name}` is in no DNS zone"), help);
    }
    if dns == DnsMode::Gossip && spec.text("externalDns.provider") == Some("external-dns") {
        let help = "remove it, or name the cluster inside a hosted zone";
        problems.error(&spec.span("externalDns.provider"), "external-dns needs a hosted zone", help);
    }
}

fn check_stores(spec: &Fields, problems: &mut Problems) {
    let is_unusable = |url: &str| {
        let in_a_bucket = host_and_path(url).is_some_and(|(bucket, _)| !bucket.is_empty());
        !in_a_bucket || !(url.starts_with("s3://") || url.starts_with("memfs://"))
    };
    let mut paths = vec!["configBase".to_owned(), "serviceAccountIssuerDiscovery.discoveryStore".to_owned()];
    // The other stores default to places inside `configBase`, and would only repeat its error.
    if !spec.text("configBase").is_some_and(is_unusable) {
        paths.extend(["keyStore", "secretStore"].map(str::to_owned));
        paths.extend((0..spec.items("etcdClusters").count()).map(|i| format!("etcdClusters.{i}.backups.backupStore")));
    }
    for path in paths {
        if let Some(url) = spec.text(&path).filter(|url| is_unusable(url)) {
            problems.error(
                &spec.span(&path),
                format!("`{url}` is not in an S3 bucket"),
                "write it like `s3://BUCKET/PATH`",
            );
        }
    }
}

fn check_policies(spec: &Fields, problems: &mut Problems) {
    for field in ["additionalPolicies", "externalPolicies"] {
        let policies = spec.part(field);
        for role in spec.get(field).and_then(|roles| roles.as_object()).into_iter().flat_map(|roles| roles.keys()) {
            if !POLICY_ROLES.contains(&role.as_str()) {
                problems.error(
                    &policies.span(role),
                    format!("`{role}` is not a role"),
                    suggest::choices(role, &POLICY_ROLES),
                );
            }
            for arn in policies.items(role).filter(|arn| is_not_arn(arn.text(""), "policy/")) {
                let help = "write it like `arn:aws:iam::123456789012:policy/NAME`";
                problems.error(&arn.span(""), "this is not a policy's ARN", help);
            }
        }
    }
}
