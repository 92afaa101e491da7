//! Each case is a client pod beside a second CoreDNS, with a few more objects, and the findings that they give.

use itertools::Itertools;

use super::*;
use crate::check::judge;
use crate::facts::Facts;
use crate::source::Base;

const FACTS: &str = "kubernetes: {podCIDR: 10.64.0.0/16, existingNamespaces: [kube-system], tunnelAddresses: {n1: 10.64.1.1, n2: 10.64.2.1}}";
const USES_LAB: &str = "dnsPolicy: None, dnsConfig: {nameservers: [10.96.0.99]}";
const LAB_COREFILE: &str =
    r".:1053 {\n hosts {\n 10.96.0.80 web.lab.internal\n fallthrough\n }\n forward . /etc/resolv.conf\n}";

fn object(kind: &str, path: &str, fields: &str) -> String {
    let (namespace, name) = path.split_once('/').unwrap_or(("", path));
    format!(
        "---\napiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: '{namespace}', labels: {{app: {name}}}}}\n{fields}\n"
    )
}

fn nameserver(path: &str, address: &str, port: u16, policy: &str, corefile: &str) -> String {
    let name = path.rsplit('/').next().unwrap();
    let ports = format!("[{{name: u, containerPort: {port}, protocol: UDP}}, {{name: t, containerPort: {port}}}]");
    object("ConfigMap", path, &format!("data: {{Corefile: \"{corefile}\"}}"))
        + &object(
            "Pod",
            path,
            &format!(
                "spec: {{nodeName: n2, dnsPolicy: {policy}, containers: [{{ports: {ports}}}], volumes: [{{configMap: {{name: {name}}}}}]}}"
            ),
        )
        + &object(
            "Service",
            path,
            &format!(
                "spec: {{clusterIP: {address}, selector: {{app: {name}}}, ports: [{{port: 53, protocol: UDP, targetPort: u}}, {{port: 53, targetPort: t}}]}}"
            ),
        )
}

fn policy(namespace: &str, spec: &str) -> String {
    object("NetworkPolicy", &format!("{namespace}/rule"), &format!("spec: {{{spec}}}"))
}

fn client(spec: &str, url: &str) -> String {
    object("Pod", "apps/client", &format!("spec: {{nodeName: n1, containers: [{{args: ['--url={url}']}}], {spec}}}"))
}

fn cluster(client: &str) -> String {
    let web = "spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{ports: [{name: http, containerPort: 8080}]}]}}}";
    [
        object("Namespace", "apps", ""),
        object("Namespace", "lab", ""),
        nameserver(
            "kube-system/kube-dns",
            "10.96.0.10",
            53,
            "Default",
            r". {\n kubernetes cluster.local\n forward . /etc/resolv.conf\n}",
        ),
        nameserver("lab/dns", "10.96.0.99", 1053, "ClusterFirst", LAB_COREFILE),
        object("StatefulSet", "apps/web", web),
        object(
            "Service",
            "apps/web",
            "spec: {clusterIP: 10.96.0.80, selector: {app: web}, ports: [{port: 80, targetPort: http}]}",
        ),
        client.to_owned(),
    ]
    .concat()
}

#[track_caller]
fn expect(facts: &str, manifests: &str, expected: &str) {
    let facts = Facts::parse(&Source::new(Base::Tree, "facts.yaml", facts)).unwrap();
    let context = Context { facts: &facts, flow_rules: &[], variables: &Default::default() };
    let mut traced = Traced::default();
    check(&[Source::new(Base::Tree, "all.yaml", manifests)], false, context, &mut traced).unwrap();
    assert!(!traced.flows.is_empty());
    let findings = judge(&traced.flows, &[]).findings;
    let found =
        findings.iter().map(|finding| format!("{} {}", finding.cause, finding.destinations.join(","))).join("; ");
    assert_eq!(found, expected, "{findings:#?}");
}

#[test]
fn names_resolve_along_the_chain_of_nameservers() {
    for (spec, url, expected) in [
        ("", "http://web", ""),
        ("", "http://web.apps.svc/x?y=z", ""),
        ("", "https://example.org", ""),
        ("", "http://web.lab", "unresolvable-name web.lab:80"),
        ("", "http://web:81", "no-listener web:81"),
        ("", "http://web.lab.internal", "unresolvable-name web.lab.internal:80"),
        ("", "http://metrics.kube-system", "unknown metrics.kube-system:80"),
        ("hostAliases: [{ip: 10.96.0.80, hostnames: [web.lab.internal]}]", "http://web.lab.internal", ""),
        ("dnsPolicy: Default", "http://web.apps.svc.cluster.local", "unresolvable-name web.apps.svc.cluster.local:80"),
        ("hostNetwork: true", "http://web", "unresolvable-name web:80"),
        ("hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet", "http://web", ""),
        ("", "http://192-0-2-1.apps.pod.cluster.local", ""),
        (
            "dnsPolicy: None, dnsConfig: {nameservers: [169.254.0.53]}",
            "",
            "unknown 169.254.0.53:53/udp,169.254.0.53:53",
        ),
        (USES_LAB, "http://web.lab.internal", ""),
        (USES_LAB, "http://web.apps.svc.cluster.local", ""),
        (USES_LAB, "http://web", "unresolvable-name web:80"),
        ("dnsPolicy: None, dnsConfig: {nameservers: [10.96.0.98]}", "", "no-listener 10.96.0.98:53/udp,10.96.0.98:53"),
    ] {
        expect(FACTS, &cluster(&client(spec, url)), expected);
    }
}

#[test]
fn the_corefile_and_service_must_agree() {
    for (from, to, expected) in [
        (r"\n fallthrough", "", "unresolvable-name example.org:443"),
        (".:1053", ".:53", "no-listener 10.96.0.99:53/udp,10.96.0.99:53; unresolvable-name example.org:443"),
        ("selector: {app: dns}", "selector: {app: other}", "no-target 10.96.0.99:53/udp,10.96.0.99:53"),
        ("dnsPolicy: Default", "dnsPolicy: ClusterFirst", "forwarding-loop the zone .,example.org:443"),
    ] {
        expect(FACTS, &cluster(&client(USES_LAB, "https://example.org")).replace(from, to), expected);
    }
}

#[test]
fn policies_hold_at_both_ends() {
    const BOTH: &str = "network-policy 10.96.0.99:53/udp,10.96.0.99:53";
    let egress =
        |rule: &str| policy("apps", &format!("podSelector: {{matchLabels: {{app: client}}}}, egress: [{rule}]"));
    let ingress = |peer: &str| policy("lab", &format!("podSelector: {{}}, ingress: [{{from: [{peer}]}}]"));
    for (policy, expected) in [
        (egress("{}"), ""),
        (egress("{ports: [{port: 53}, {port: 53, protocol: UDP}]}"), BOTH),
        (egress("{ports: [{port: 1053, protocol: UDP}]}"), "network-policy 10.96.0.99:53"),
        (egress("{ports: [{port: 1000, endPort: 2000}, {port: u, protocol: UDP}]}"), ""),
        (egress("{ports: [{port: u}, {protocol: UDP}]}"), "network-policy 10.96.0.99:53"),
        (egress("{to: [{ipBlock: {cidr: 10.96.0.99/32}}]}"), BOTH),
        (egress("{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}"), ""),
        (egress("{to: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.64.0.0/16]}}]}"), BOTH),
        (policy("lab", "podSelector: {}"), BOTH),
        (policy("lab", "podSelector: {}, policyTypes: [Egress]"), "network-policy 10.96.0.10:53/udp,10.96.0.10:53"),
        (ingress("{podSelector: {matchLabels: {app: client}}}"), BOTH),
        (
            ingress(
                "{namespaceSelector: {}, podSelector: {matchExpressions: [{key: app, operator: In, values: [client]}]}}",
            ),
            "",
        ),
        (ingress("{namespaceSelector: {matchLabels: {app: lab}}, podSelector: {}}"), BOTH),
        (ingress("{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: apps}}}"), ""),
    ] {
        expect(FACTS, &(cluster(&client(USES_LAB, "")) + &policy), expected);
    }
}

#[test]
fn service_traffic_from_outside_the_pod_network_arrives_from_its_node() {
    const BLOCKED: &str = "network-policy 10.96.0.99:53/udp,10.96.0.99:53";
    for (node, peer, expected) in [
        ("n1", "{namespaceSelector: {}}", BLOCKED),
        ("n2", "{podSelector: {}}", ""),
        ("n1", "{ipBlock: {cidr: 10.64.0.0/16}}", ""),
        ("n1", "{ipBlock: {cidr: 10.200.0.0/16}}", BLOCKED),
        ("n1", "{ipBlock: {cidr: 10.64.0.0/16, except: [10.64.1.0/24]}}", BLOCKED),
    ] {
        let client = client(USES_LAB, "").replace("n1", node) + "status: {podIP: 10.200.0.7}\n";
        expect(
            FACTS,
            &(cluster(&client) + &policy("lab", &format!("podSelector: {{}}, ingress: [{{from: [{peer}]}}]"))),
            expected,
        );
    }
}

#[test]
fn what_may_be_in_the_cluster_already_is_unknown_without_facts() {
    let stray = client("", "http://db");
    expect("", &stray, "unknown apps; unknown db:80");
    expect("kubernetes: {existingNamespaces: [apps], existingServices: [apps/db]}", &stray, "");
    expect("kubernetes: {existingNamespaces: [apps], existingServices: []}", &stray, "unresolvable-name db:80");
    expect(FACTS, &stray, "missing-namespace apps");
    let by_address = policy("apps", "egress: [{to: [{ipBlock: {cidr: 169.254.0.53/32}}]}]");
    expect("kubernetes: {existingNamespaces: [apps], clusterDNS: 169.254.0.53}", &(client("", "") + &by_address), "");
    let facts = "kubernetes: {existingNamespaces: [apps], existingServices: []}";
    expect(facts, &client("", "http://db.apps.svc"), "unresolvable-name db.apps.svc:80");
}

#[test]
fn other_projects_policies_are_doubts_and_their_workloads_are_pods() {
    let foreign = |kind, spec: &str| object(kind, "apps/x", &format!("spec: {{{spec}}}")).replace("v1", "a.io/v1");
    for (kind, spec, expected) in [
        ("CiliumNetworkPolicy", "egress: [{}]", "unknown 10.96.0.10:53/udp,10.96.0.10:53"),
        ("CiliumNetworkPolicy", "egress: [{}], endpointSelector: {matchLabels: {app: none}}", ""),
        ("NetworkPolicy", "types: [Ingress]", ""),
        ("Rollout", "template: {spec: {containers: [{args: ['http://web:81']}]}}", "no-listener web:81"),
    ] {
        expect(FACTS, &(cluster(&client("", "")) + &foreign(kind, spec)), expected);
    }
}

#[test]
fn lists_and_json_are_read_and_addresses_that_are_not_dialled_are_left_alone() {
    let pod = r#"{"spec": {"containers": [{"args": ["--listen-url", "http://nowhere.internal", "http://localhost:1", "http://$(POD_IP):1"]}]}}"#;
    let job = format!(
        r#"{{"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {{"name": "j"}}, "spec": {{"jobTemplate": {{"spec": {{"template": {pod}}}}}}}}}"#
    );
    expect("", &format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{job}]}}"#), "");
}

fn node_cache(addresses: &str, spec: &str) -> String {
    let corefile =
        r"cluster.local {\n forward . __PILLAR__CLUSTER__DNS__\n}\n. {\n forward . __PILLAR__UPSTREAM__SERVERS__\n}";
    let container = format!("{{args: [-localip, '{addresses}']}}");
    let pod =
        format!("hostNetwork: true, containers: [{container}], volumes: [{{configMap: {{name: cache}}}}], {spec}");
    object("ConfigMap", "kube-system/cache", &format!("data: {{Corefile: \"{corefile}\"}}"))
        + &object("DaemonSet", "kube-system/cache", &format!("spec: {{template: {{spec: {{{pod}}}}}}}"))
}

#[test]
fn a_node_local_cache_answers_in_place_of_the_resolvers_pods() {
    const BLOCKED: &str = "network-policy 10.96.0.10:53/udp,10.96.0.10:53";
    const BOTH: &str = "169.254.0.53,10.96.0.10";
    const AFFINITY: &str = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
        {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}";
    let (by_label, by_address) = ("{namespaceSelector: {}}", "{ipBlock: {cidr: 10.96.0.10/32}}");
    for (addresses, spec, peer, expected) in [
        (BOTH, "", by_label, BLOCKED),
        (BOTH, "", by_address, ""),
        (BOTH, "nodeSelector: {pool: a}", by_address, BLOCKED),
        (BOTH, AFFINITY, by_address, BLOCKED),
        ("__PILLAR__LOCAL__DNS__", "", by_label, "unknown what it needs to boot"),
        ("169.254.0.53", "", by_label, "unknown 10.96.0.10:53/udp,10.96.0.10:53"),
    ] {
        let rule = policy("apps", &format!("podSelector: {{}}, policyTypes: [Egress], egress: [{{to: [{peer}]}}]"));
        expect(FACTS, &(cluster(&client("", "")) + &node_cache(addresses, spec) + &rule), expected);
    }
}

#[test]
fn a_node_local_cache_asks_the_resolver_only_for_the_zones_that_it_forwards() {
    let hosts = r"kubernetes cluster.local\n hosts {\n 10.96.0.80 web.internal\n fallthrough\n }";
    let with_hosts = |url| cluster(&client("", url)).replace("kubernetes cluster.local", hosts);
    expect(FACTS, &with_hosts("http://web.internal"), "");
    expect(FACTS, &(with_hosts("http://web") + &node_cache("10.96.0.10", "")), "");
    expect(
        FACTS,
        &(with_hosts("http://web.internal") + &node_cache("10.96.0.10", "")),
        "unresolvable-name web.internal:80",
    );
}

#[test]
fn the_settings_in_a_mounted_config_map_are_dialled() {
    const DEAD: &str = "unresolvable-name gone.apps:80";
    for (key, text, mount, expected) in [
        ("a.yaml", r"peers:\n- http://gone.apps", "name: v", DEAD),
        ("a.json", r#"{\"a\": 1, \"b\": 2, \"api\": [\"http://gone.apps\"]}"#, "name: v", DEAD),
        ("a.conf", "proxy_pass http://gone.apps/;", "name: v", DEAD),
        ("a.conf", "proxy_pass http://web/;", "name: v", ""),
        ("a.conf", "proxy_pass http://gone.apps/;", "name: v, subPath: b.conf", ""),
        ("a.conf", "proxy_pass http://gone.apps/;", "name: other", ""),
        (
            "a.yaml",
            r"a: 1 # http://gone.apps\nrunbook_url: http://gone.apps\nb: do not use http://gone.apps",
            "name: v",
            "",
        ),
        ("a.sh", "curl -f -s -o /f http://gone.apps", "name: v", DEAD),
        ("a.xml", r#"<peer id=\"1\" to=\"b\" url=\"http://gone.apps\"/>"#, "name: v", DEAD),
        ("a.xml", r"<!--\n<url>http://gone.apps</url>\n-->", "name: v", ""),
        ("a.conf", r"upstream pool {}\nproxy_pass http://pool;\nreturn 302 http://gone.apps;", "name: v", ""),
        ("a.md", "http://gone.apps", "name: v", ""),
    ] {
        let spec = format!(
            "containers: [{{volumeMounts: [{{{mount}}}]}}], volumes: [{{name: v, configMap: {{name: files}}}}]"
        );
        let pod = object("Pod", "apps/client", &format!("spec: {{{spec}}}"));
        expect(
            FACTS,
            &(cluster(&pod) + &object("ConfigMap", "apps/files", &format!("data: {{{key}: \"{text}\"}}"))),
            expected,
        );
    }
}

#[test]
fn beside_terraform_a_policy_in_another_folder_may_not_be_applied_with_the_pod() {
    let causes = |path: &str, is_beside_terraform| {
        let pod = Source::new(Base::Tree, "app/all.yaml", cluster(&client("", "http://web")));
        let closed = Source::new(Base::Tree, path, policy("apps", "podSelector: {}, policyTypes: [Egress]"));
        let context = Context { facts: &Facts::default(), flow_rules: &[], variables: &Default::default() };
        let mut traced = Traced::default();
        check(&[pod, closed], is_beside_terraform, context, &mut traced).unwrap();
        judge(&traced.flows, &[]).findings.iter().map(|finding| finding.cause.to_string()).unique().join("; ")
    };
    assert_eq!(causes("app/policy.yaml", true), "network-policy");
    assert_eq!(causes("study/policy.yaml", false), "network-policy");
    assert_eq!(causes("study/policy.yaml", true), "unknown");
}
