//! `goldpath check` on kOps output: this project's expected directories, each with one thing changed.

use serde_json::Value;

use crate::support::{CLUSTER, Sandbox};

fn data_file(sandbox: &Sandbox, part: &str) -> String {
    format!("out/{}", sandbox.files("out").into_keys().find(|path| path.contains(part)).unwrap())
}

fn nodes_user_data(sandbox: &Sandbox) -> String {
    data_file(sandbox, "aws_launch_template_nodes")
}

fn report(sandbox: &Sandbox, code: i32) -> Value {
    sandbox.run("check out --format json").exits(code).json()
}

/// Each finding as "severity cause".
fn findings(report: &Value) -> Vec<String> {
    let text = |finding: &Value, field: &str| finding[field].as_str().unwrap().to_owned();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", text(it, "severity"), text(it, "cause")))
        .collect()
}

fn destinations_of(report: &Value, group: &str) -> Vec<String> {
    let flows = report["flows"].as_array().unwrap().iter();
    let own =
        flows.filter(|flow| flow["source"].as_str().unwrap().starts_with(&format!("aws_autoscaling_group.{group}")));
    own.map(|flow| flow["destination"].as_str().unwrap().to_owned()).collect()
}

fn with_a_dead_server() -> Sandbox {
    let sandbox = Sandbox::with_output_of("minimal-ipv6-dns-none");
    sandbox.replace(&nodes_user_data(&sandbox), "  - https://[", "  - https://172.20.6.26:3988/\n  - https://[");
    sandbox
}

#[test]
fn an_ipv4_server_for_ipv6_only_nodes_is_an_error_even_beside_a_live_one() {
    insta::assert_snapshot!(with_a_dead_server().run("check out").exits(1));
}

#[test]
fn facts_set_the_retry_policy() {
    let sandbox = with_a_dead_server().file("facts.yaml", "nodeup: {retryPolicy: capped}");
    sandbox.run("check out --facts facts.yaml").exits(1).says("a node joins 48 min to 52 min late");
    sandbox.write("facts.yaml", "nodeup: {retryPolicy: uncapped}");
    sandbox.run("check out --facts facts.yaml").exits(1).says("a node never joins");
}

#[test]
fn each_role_has_its_own_needs() {
    let report = report(&Sandbox::with_output_of("api-server-nodes"), 0);
    let dials =
        |group: &str, part: &str| destinations_of(&report, group).iter().any(|destination| destination.contains(part));
    for (group, controller, etcd, store) in
        [("control-plane", false, false, true), ("api", true, true, true), ("nodes", true, false, false)]
    {
        assert_eq!(
            (dials(group, ":3988"), dials(group, "main.etcd.internal"), dials(group, "s3.")),
            (controller, etcd, store),
            "{group}"
        );
        assert!(
            ["169.254.169.254:80", "dl.k8s.io:443", "registry.k8s.io:443"].iter().all(|host| dials(group, host)),
            "{group}"
        );
    }
}

#[test]
fn a_bastion_needs_nothing() {
    let report = report(&Sandbox::with_output_of("private-bastion"), 0);
    assert_eq!((destinations_of(&report, "bastion").len(), report["verdict"].as_str()), (0, Some("clean")));
}

#[test]
fn a_proxy_stands_in_for_the_hosts_behind_it() {
    let sandbox = Sandbox::with_output_of("minimal");
    let script = nodes_user_data(&sandbox);
    sandbox.replace(
        &script,
        "export AWS_REGION=",
        "export https_proxy=http://10.99.0.1:3128 no_proxy=.k8s.io\nexport AWS_REGION=",
    );
    let report = report(&sandbox, 1);
    let dialled = destinations_of(&report, "nodes");
    assert!(
        ["10.99.0.1:3128", "dl.k8s.io:443"].iter().all(|host| dialled.contains(&(*host).to_owned())),
        "{dialled:?}"
    );
    assert!(!dialled.contains(&"github.com:443".to_owned()));
    assert_eq!(findings(&report), ["error no-route"]);
}

#[test]
fn a_dead_mirror_beside_a_live_one_is_a_warning() {
    let sandbox = Sandbox::with_output_of("minimal");
    sandbox.replace(&nodes_user_data(&sandbox), "NODEUP_URL_AMD64=", "NODEUP_URL_AMD64=https://10.99.0.1/nodeup,");
    let report = report(&sandbox, 0);
    assert_eq!((findings(&report), report["verdict"].as_str()), (vec!["warning no-route".to_owned()], Some("clean")));
}

#[test]
fn the_hash_covers_the_configs_exact_bytes() {
    let sandbox = Sandbox::with_output_of("minimal");
    sandbox.replace(&data_file(&sandbox, "nodeupconfig-nodes"), "\n", "\r\n");
    sandbox.run("check out").exits(1).says("error[config-hash]").says("CRLF");
}

#[test]
fn names_outside_the_zone_are_not_published() {
    let sandbox = Sandbox::with_output_of("minimal");
    sandbox.replace(&data_file(&sandbox, "cluster-completed"), "  dnsZone: ", "  dnsZone: elsewhere.example.net # ");
    sandbox
        .run("check out")
        .exits(1)
        .says("error[unresolvable-name]")
        .says("may write only to the zone elsewhere.example.net");
}

#[test]
fn a_listener_without_targets_is_an_error_only_on_a_port_that_booting_needs() {
    for (port, code, finding) in [(3988, 1, "error no-target"), (8080, 0, "warning no-target")] {
        let sandbox = Sandbox::with_output_of("minimal");
        let extra = r#"
            resource "aws_lb" "extra" { load_balancer_type = "network" }
            resource "aws_lb_target_group" "empty" { port = 80 }
            resource "aws_lb_listener" "extra" {
              load_balancer_arn = aws_lb.extra.arn
              port              = PORT
              default_action { target_group_arn = aws_lb_target_group.empty.arn }
            }
        "#;
        sandbox.write("out/extra.tf", extra.replace("PORT", &port.to_string()));
        assert_eq!(findings(&report(&sandbox, code)), [finding]);
    }
}

#[test]
fn a_blocked_health_check_alone_is_a_warning() {
    let sandbox = Sandbox::with_output_of("minimal-dns-none");
    sandbox.replace("out/kubernetes.tf", "  health_check {\n", "  health_check {\n    port = 10256\n");
    assert_eq!(findings(&report(&sandbox, 0)), ["warning security-group"]);
}

#[test]
fn a_karpenter_group_is_traced_once_its_node_class_is_in_the_files() {
    let sandbox = Sandbox::with_output_of("karpenter");
    assert_eq!(findings(&report(&sandbox, 0)), ["unknown unknown"]);
    let script = sandbox.read(&data_file(&sandbox, "nodeupscript-"));
    let script: String = script.lines().map(|line| format!("    {line}\n")).collect();
    let class = "kind: EC2NodeClass\nmetadata: {name: pool}\nspec:\n  associatePublicIPAddress: false\n  \
                 subnetSelectorTerms: [{tags: {SubnetType: Public}}]\n  securityGroupSelectorTerms: [{tags: {Name: '*'}}]\n";
    sandbox.write("out/data/karpenter", format!("{class}  userData: |\n{script}"));
    sandbox.write("out/data/dns", "kind: Deployment\n");
    let object = |name: &str, key: &str| {
        format!(
            "resource \"aws_s3_object\" \"{name}\" {{\n  key = \"c/addons/{key}/a.yaml\"\n  content = file(\"data/{name}\")\n}}\n"
        )
    };
    sandbox.write("out/addons.tf", object("karpenter", "karpenter.sh") + &object("dns", "dns-controller"));
    sandbox.run("check out").exits(1).says("error[no-public-address]: pool cannot reach");
    sandbox.replace("out/data/dns", "kind: Deployment", "# nothing");
    sandbox.run("check out").exits(1).says("no add-on runs dns-controller");
}

#[test]
fn another_cloud_is_unknown_and_fails_only_under_strict() {
    let sandbox = Sandbox::new().file("out/main.tf", "resource \"vultr_instance\" \"node\" {}\n");
    assert_eq!(report(&sandbox, 0)["verdict"], "unknown");
    sandbox.run("check out --strict").exits(1).says("vultr_instance.node");
}

#[test]
fn a_fixture_asserts_its_own_flows() {
    let sandbox = Sandbox::new().fixture("demo", CLUSTER).file("goldpath.toml", "");
    sandbox.run("update-golden").exits(0);
    let with = |from: &str, to: &str, port: u16, expect: &str| {
        let rule = format!("[[flow]]\nfrom = \"{from}\"\nto = \"{to}\"\nport = {port}\nexpect = \"{expect}\"\n");
        sandbox.write("fixtures/demo/fixture.toml", rule);
        sandbox.run("test")
    };
    with("nodes", "control-plane*", 4001, "blocked").exits(0);
    with("nodes", "github.com", 443, "reachable").exits(0);
    with("nodes", "control-plane*", 4001, "reachable").exits(1).says("error[security-group]");
    insta::assert_snapshot!(with("nodes", "control-plane*", 443, "blocked").exits(1));
    with("ndoes", "github.com", 443, "blocked").exits(2).says("did you mean `nodes`?");
}

#[test]
fn root_modules_in_subfolders_are_found_and_the_modules_that_they_call_are_not_checked_twice() {
    let sandbox = Sandbox::new()
        .file("out/stacks/prod/main.tf", "module \"pool\" { source = \"../../modules/pool\" }\n")
        .file("out/modules/pool/main.tf", "resource \"vultr_instance\" \"node\" {}\n");
    let report = report(&sandbox, 0);
    assert_eq!(report["findings"][0]["sources"], serde_json::json!(["module.pool.vultr_instance.node"]));
}

#[test]
fn a_server_must_lead_to_the_control_plane() {
    for (server, finding) in [
        ("127.0.0.1:3988", "error no-listener"),
        ("203.0.113.123:3988", "error no-listener"),
        ("kops-controller.internal.minimal.example.com:3989", "error no-listener"),
        ("198.51.100.7:3988", "unknown unknown"),
    ] {
        let sandbox = Sandbox::with_output_of("minimal");
        sandbox.replace(&nodes_user_data(&sandbox), "kops-controller.internal.minimal.example.com:3988", server);
        assert_eq!(findings(&sandbox.run("check out --format json").json()), [finding], "{server}");
    }
}

#[test]
fn a_group_that_loses_its_user_data_does_not_drop_out_of_the_report() {
    let sandbox = Sandbox::with_output_of("minimal");
    sandbox.write(&nodes_user_data(&sandbox), "");
    sandbox.run("check out --strict").exits(1).says("no machine in the files boots with it");
    assert_eq!(sandbox.run("check out --format json").json()["machines"].as_array().unwrap().len(), 2);
}
