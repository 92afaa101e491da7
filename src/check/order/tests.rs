//! Each case is a few hosts' scripts, and the findings that they give.

use itertools::Itertools;

use super::*;
use crate::check::{Finding, judge};
use crate::source::Base;

const PUBLISH: &str = "k8s get-join-token b > /srv/b; systemd-run python3 -m http.server 81 -d /srv";
const JOIN: &str = "until curl -f -o /t http://a:81/b; do sleep 1; done; k8s join-cluster $(cat /t)";
const INIT: &str = "kubeadm init --token abcdef.0123456789abcdef";
const KUBEADM_JOIN: &str = "kubeadm join a:6443 --token abcdef.0123456789abcdef";
const READY: &str = "kubectl wait --for=condition=Ready nodes --all";
const CNI: &str = "kubectl apply -f https://example.org/calico.yaml";

/// The hosts are called a, b and c, and their scripts start with `set -e`.
fn findings(scripts: &[&str]) -> Vec<Finding> {
    let words = [
        ("PUBLISH", PUBLISH),
        ("KUBEADM_JOIN", KUBEADM_JOIN),
        ("JOIN", JOIN),
        ("INIT", INIT),
        ("READY", READY),
        ("CNI", CNI),
    ];
    let file = |(name, script): (char, &&str)| {
        let script = words.iter().fold(script.to_string(), |script, (word, text)| script.replace(word, text));
        Source::new(Base::Tree, format!("{name}.sh"), format!("#!/bin/sh\nset -e\n{script}\n"))
    };
    let mut traced = Traced::default();
    check(&('a'..).zip(scripts).map(file).collect_vec(), &mut traced).unwrap();
    assert!(!traced.flows.is_empty(), "{scripts:?}");
    judge(&traced.flows, &[]).findings
}

fn expect(cases: &[(&[&str], &str)]) {
    for (scripts, expected) in cases {
        let findings = findings(scripts);
        let found = findings
            .iter()
            .map(|finding| format!("{} {} {}", finding.severity, finding.cause, finding.sources.join(",")))
            .join("; ");
        assert_eq!(found, *expected, "{scripts:?}\n{findings:#?}");
    }
}

#[test]
fn a_control_plane_join_races_with_the_first_registration() {
    expect(&[
        (&["k8s bootstrap; PUBLISH", "JOIN"], "error race b"),
        (&["k8s bootstrap; sleep 60; PUBLISH; k8s status --wait-ready", "JOIN"], "error race b"),
        (&["k8s bootstrap; until k8s kubectl get nodes; do sleep 1; done; PUBLISH", "JOIN"], "error race b"),
        (&["k8s bootstrap; until k8s kubectl get nodes | grep -q a; do sleep 1; done; PUBLISH", "JOIN"], ""),
        (&["k8s bootstrap; until k8s kubectl get node $(hostname); do sleep 1; done; PUBLISH", "JOIN"], ""),
        (&["k8s bootstrap; k8s status --wait-ready; PUBLISH", "JOIN"], ""),
        (&["k8s bootstrap; k8s get-join-token --worker >/srv/b; python3 -m http.server 81 -d /srv", "JOIN"], ""),
        (&["k8s bootstrap; PUBLISH", "until wget -O /t a:81/b && k8s join-cluster $(cat /t); do sleep 1; done"], ""),
        (
            &[
                "k8s bootstrap --file - <<E\ncluster-config:\n  annotations:\n    k8sd/v1alpha/lifecycle/disable-separate-feature-upgrades: 'true'\nE\nPUBLISH",
                "JOIN",
            ],
            "",
        ),
    ]);
}

#[test]
fn a_join_whose_founder_is_not_among_the_files_is_unknown() {
    expect(&[(&["k8s join-cluster abc", "k8s join-cluster def"], "unknown unknown a; unknown unknown b")]);
}

#[test]
fn other_steps_that_do_not_wait_race_too() {
    expect(&[
        (&["k8s bootstrap; k8s kubectl wait --for=condition=Ready node --all"], "error race a"),
        (&["INIT; CNI; kubectl wait --for=condition=Ready node/b", "KUBEADM_JOIN"], "error race a"),
        (&["INIT; CNI; kubectl label node b x=y || true", "KUBEADM_JOIN"], ""),
        (&["INIT; kubectl get node b; kubectl get pods -o wide | head", "KUBEADM_JOIN"], ""),
        (&["INIT; kubectl get node b; CNI", "KUBEADM_JOIN"], "error race a"),
        (&["set +e; INIT; kubectl get node b; CNI", "KUBEADM_JOIN"], ""),
        (&["INIT", "curl -k https://a:6443/livez; KUBEADM_JOIN"], "error race b"),
        (&["INIT", "code=$(curl -w '%{http_code}' https://a:6443); KUBEADM_JOIN"], ""),
        (&["INIT", "curl -k --retry 9 --retry-connrefused https://a:6443/livez; KUBEADM_JOIN"], ""),
        (
            &["python3 -m http.server 81 -d /srv & INIT; echo x >/srv/x", "until curl http://a:81/x; do :; done"],
            "error race b",
        ),
    ]);
}

#[test]
fn a_wait_whose_provider_comes_later_or_never_is_a_deadlock() {
    expect(&[
        (&["INIT; READY; CNI", "KUBEADM_JOIN"], "error deadlock a"),
        (&["INIT; READY"], "error deadlock a"),
        (&["INIT; kubectl apply -f https://example.org/dashboard.yaml; READY"], "error deadlock a"),
        (&["INIT; until kubectl get no | grep -w Ready; do :; done; CNI"], "error deadlock a"),
        (&["INIT; READY", "KUBEADM_JOIN; CNI"], ""),
        (
            &["echo 'pod-cidr: 10.9.0.0/16' >/c; k8s bootstrap --file /c; k8s status --wait-ready; PUBLISH", "JOIN"],
            "error deadlock a,b",
        ),
        (&["echo 'cluster-config: {network: {enabled: true}}' | k8s bootstrap --file -; k8s status --wait-ready"], ""),
        (&["echo 'cluster-config: {gateway: {enabled: true}}' | k8s bootstrap --file -"], "error deadlock a"),
        (&["k8s bootstrap; until k8s kubectl get node b; do :; done; PUBLISH", "JOIN"], "error deadlock a,b"),
        (&["k8s bootstrap; k8s status --wait-ready; k8s get-join-token b >/srv/b", "JOIN"], "error deadlock b"),
        (
            &["k8s bootstrap; python3 -m http.server 81 -d /srv; k8s get-join-token b >/srv/b", "JOIN"],
            "error deadlock a,b",
        ),
        (&["until nc -z b 6443; do :; done; INIT", "KUBEADM_JOIN --control-plane"], "error deadlock a,b"),
        (&["kubeadm init", "KUBEADM_JOIN"], "error deadlock b"),
        (&["k8s bootstrap; k8s get-join-token a"], "error deadlock a"),
        (&["curl -sfL https://get.k3s.io | sh -s - --flannel-backend=none; READY; CNI"], "error deadlock a"),
    ]);
}

#[test]
fn a_wait_that_times_out_without_stopping_the_script_only_delays_it() {
    expect(&[
        (&["set +e; INIT; READY; CNI"], "warning deadlock a"),
        (&["INIT; READY || true; CNI"], "warning deadlock a"),
        (&["set +e; INIT; READY && CNI"], "error deadlock a"),
        (&["INIT; READY & CNI"], ""),
        (
            &["set +e; echo 'a: b' | k8s bootstrap --file -; k8s status --wait-ready; PUBLISH", "JOIN"],
            "warning deadlock a",
        ),
    ]);
}

#[test]
fn what_the_files_do_not_tell_is_unknown() {
    expect(&[
        (&["INIT; kubectl apply -f /opt/addons; READY"], "unknown unknown a"),
        (&["INIT; /opt/finish.sh; READY"], "unknown unknown a"),
        (&["k8s bootstrap; /opt/settle.sh; PUBLISH", "JOIN"], "unknown unknown b"),
        (&["kubeadm join elsewhere:6443"], "unknown unknown a"),
        (&["INIT; while true; do"], "unknown unknown a"),
        (&["INIT", "until kubectl get node a; do :; done; cat >/j.sh <<E\nKUBEADM_JOIN\nE"], "unknown unknown b"),
        (&["k8s bootstrap", "until nc -z a 6400; do :; done; k8s join-cluster $(cat /t)"], "unknown unknown b"),
    ]);
}

#[test]
fn a_finding_spells_out_the_cycle_and_no_token() {
    let found = findings(&["until nc -z b 6443; do :; done; INIT", "KUBEADM_JOIN --control-plane"]);
    assert_eq!(
        found[0].reasons,
        [
            "`nc -z b 6443` on a waits for the API server on b, which comes only with `kubeadm join a:6443 --token … --control-plane` on b; \
          `kubeadm join a:6443 --token … --control-plane` on b waits for the API server on a, which comes only with `kubeadm init --token …` on a"
        ]
    );
}
