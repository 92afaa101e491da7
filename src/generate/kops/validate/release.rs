//! What one kOps release takes and another refuses.

use crate::generate::kops::fields::Fields;
use crate::generate::kops::model::{DnsMode, has_classic_balancer};
use crate::generate::kops::problems::Problems;
use crate::generate::kops::release::{Behaviour, BuiltInRelease, Release};
use crate::generate::kops::scalar::Minor;
use crate::generate::kops::spec::Document;
use crate::source::{Diagnostic, Span};

pub fn validate(cluster: &Document, release: &Release, problems: &mut Problems) {
    check_kubernetes(&cluster.spec, release, problems);
    check_containerd(&cluster.spec, release, problems);
    check_etcd(&cluster.spec, release, problems);
    check_behaviours(cluster, release, problems);
}

fn check_behaviours(Document { name, span, spec, .. }: &Document, release: &Release, problems: &mut Problems) {
    let mut require = |behaviour, place: &Span, message: &str, help: &str| {
        if !release.does(behaviour) {
            problems.misfit(Diagnostic::error(message).at(place).help(help), BuiltInRelease::that_does(behaviour));
        }
    };
    if DnsMode::of(name, spec) == DnsMode::Gossip {
        require(
            Behaviour::Gossip,
            span,
            "a name in `k8s.local` asks for gossip DNS, which kOps no longer supports: it was removed in kOps 1.37",
            "name the cluster inside a hosted zone, or set `topology.dns.type` to `None`",
        );
    }
    if has_classic_balancer(spec) || (spec.has("api.loadBalancer") && !spec.has("api.loadBalancer.class")) {
        require(
            Behaviour::ClassicBalancer,
            &spec.span("api.loadBalancer"),
            "this cluster's API load balancer is a classic one, which kOps no longer supports: it was removed in kOps 1.37",
            "set `api.loadBalancer.class` to `Network`",
        );
    }
    if spec.text("assets.fileRepository").is_some_and(|url| url.starts_with("s3://")) {
        require(
            Behaviour::S3FileRepository,
            &spec.span("assets.fileRepository"),
            "nodes of this kOps release cannot download from an `s3://` URL",
            "use the bucket's `https://` URL",
        );
    }
}

/// This runs on the spec as it was written, since completing it fills in the zones that the facts give.
pub fn check_subnet_zones(spec: &Fields, release: &Release, problems: &mut Problems) {
    if release.does(Behaviour::SubnetZoneLookup) {
        return;
    }
    for subnet in spec.items("subnets").filter(|subnet| subnet.has("id") && !subnet.has("zone")) {
        let problem = Diagnostic::error("this kOps release does not look up an existing subnet's zone");
        let problem = problem.at(&subnet.span("id")).help("add its `zone`");
        problems.misfit(problem, BuiltInRelease::that_does(Behaviour::SubnetZoneLookup));
    }
}

fn check_kubernetes(spec: &Fields, release: &Release, problems: &mut Problems) {
    let text = spec.text("kubernetesVersion").unwrap_or_default();
    let refusal = |message: String| Diagnostic::error(message).at(&spec.span("kubernetesVersion"));
    let Some(minor) = Minor::parse(text) else {
        problems.push(if text.contains("://") {
            refusal("the built-in generator does not model custom builds of Kubernetes".to_owned())
                .help("name a release, or run kOps as the suite's generator")
        } else {
            refusal(format!("`{text}` is not a version"))
                .help(format!("write it like `{}`", release.setting("kubernetes")))
        });
        return;
    };
    let runs_it = |other: &BuiltInRelease| {
        other.limit("oldest-kubernetes") <= Some(minor)
            && other.limit("newest-kubernetes").is_none_or(|newest| minor <= newest)
    };
    if let Some(oldest) = release.limit("oldest-kubernetes").filter(|oldest| minor < *oldest) {
        let problem = refusal(format!("kOps no longer supports Kubernetes {minor}{}", dropped_in(minor)));
        let other = BuiltInRelease::find(runs_it);
        let or_run_kops = if other.is_some() { "" } else { ", or run an older kOps as the suite's generator" };
        problems.misfit(problem.help(format!("use {oldest}.0 or newer{or_run_kops}")), other);
    } else if let Some(newest) = release.limit("newest-kubernetes").filter(|newest| minor > *newest) {
        let problem = refusal(format!("kOps {} does not support Kubernetes {minor} yet", release.built_in.version));
        problems.misfit(problem.help(format!("use {newest} or older")), BuiltInRelease::find(runs_it));
    } else if text == minor.to_string() {
        let problem = refusal(format!("`{text}` names no release of Kubernetes"));
        problems.push(problem.help(format!("add the patch number: `{minor}.0`")));
    }
}

/// Since Kubernetes 1.18, each version has been dropped by the kOps release six after its own.
fn dropped_in(kubernetes: Minor) -> String {
    match kubernetes {
        Minor(1, minor @ 18..) => format!(": it was removed in kOps 1.{}", minor + 6),
        _ => ": it was removed before kOps 1.24".to_owned(),
    }
}

fn check_containerd(spec: &Fields, release: &Release, problems: &mut Problems) {
    let version = spec.text("containerd.version").and_then(Minor::parse);
    let Some(oldest) = release.limit("oldest-containerd") else { return };
    if version < Some(oldest) {
        let problem = Diagnostic::error(format!("kOps needs containerd {oldest}.0 or newer"));
        let problem = problem.at(&spec.span("containerd.version")).help("raise the version, or remove it");
        problems.misfit(problem, BuiltInRelease::find(|other| other.limit("oldest-containerd") <= version));
    }
}

fn check_etcd(spec: &Fields, release: &Release, problems: &mut Problems) {
    let Some(oldest) = release.limit("oldest-etcd") else { return };
    // With an image of its own, a cluster may run any version.
    for etcd in spec.items("etcdClusters").filter(|etcd| !etcd.has("image")) {
        if let Some(version @ Minor(3, _)) = etcd.text("version").and_then(Minor::parse)
            && version < oldest
        {
            let help = format!("remove `version`, or use {oldest}.0 or newer");
            let problem = Diagnostic::error(format!("kOps no longer supports etcd {version}"));
            problems.misfit(problem.at(&etcd.span("version")).help(help), None);
        }
    }
}
