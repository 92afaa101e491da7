//! `goldpath init` and `goldpath new`.

use insta::assert_snapshot;

use super::{copying, without_dns};
use crate::support::{CLUSTER, Sandbox};

fn started() -> Sandbox {
    let suite = Sandbox::new();
    suite.run("init").exits(0);
    suite
}

#[test]
fn init_starts_a_suite_that_passes() {
    let suite = Sandbox::new();
    assert_snapshot!(suite.run("init").exits(0));
    suite.run("test --strict").exits(0).says("1 passed");
}

#[test]
fn init_overwrites_nothing_and_can_start_elsewhere() {
    for taken in ["goldpath.toml", "fixtures/users.json", "expected/starter/kubernetes.tf"] {
        let project = Sandbox::new().file(taken, "mine").file("Cargo.toml", "");
        let before = project.files("");
        project.run("init").exits(2).says("already exists");
        assert_eq!(project.files(""), before);
        project.run("init tests/golden").exits(0).says(r#"goldpath::Harness::new("tests/golden").run()"#);
        project.run("test --suite tests/golden").exits(0);
    }
}

#[test]
fn new_keeps_comments_and_order_and_supplies_addresses() {
    let suite = started();
    let starter = suite.read("fixtures/starter/cluster.yaml");
    suite
        .run("new no-dns --from starter --set spec.topology.dns.type=None --set nodes:spec.maxSize=5")
        .exits(0)
        .says("wrote stand-in load-balancer addresses into fixtures/no-dns/facts.yaml")
        .says("aws_route53_record")
        .says("max_size");
    assert_eq!(
        suite.read("fixtures/no-dns/cluster.yaml"),
        starter.replace("dns:\n      type: Public", "dns:\n      type: None").replace("maxSize: 2", "maxSize: 5")
    );
    assert_eq!(suite.read("fixtures/starter/cluster.yaml"), starter);
    assert_snapshot!(suite.read("fixtures/no-dns/facts.yaml"));
    suite.run("test --strict").exits(0);
}

#[test]
fn new_edits_another_generators_input() {
    let suite = Sandbox::new()
        .file("goldpath.toml", "[generator]\ncommand = ['cp', '{fixture}/values.yaml', '{out}']\n")
        .file("fixtures/one/values.yaml", "replicas: 1 # enough\n");
    suite.run("update-golden").exits(0);
    assert_snapshot!(suite.run("new three --from one --set replicas=3 --set values.yaml:image.tag=v2").exits(0));
    assert_eq!(suite.read("expected/three/values.yaml"), "replicas: 3 # enough\nimage:\n  tag: v2\n");
}

#[test]
fn new_leaves_nothing_behind_after_a_mistake() {
    let suite = started();
    let before = suite.files("");
    for (arguments, said) in [
        ("new starter", "already exists"),
        ("new a --from stater", "did you mean `starter`?"),
        ("new a --set spec.topology", "PATH=VALUE"),
        ("new a --set node:spec.maxSize=3", "did you mean `nodes`?"),
        ("new a --set spec.subnets[7].cidr=10.0.0.0/24", "no item `7`"),
        ("new a --set spec.topolgy.dns.type=None", "topology"),
    ] {
        suite.run(arguments).exits(2).says(said);
        assert_eq!(suite.files(""), before, "{arguments}");
        assert!(!suite.path("fixtures/a").exists());
    }
    copying(&["a"]).run("new b --from a --set x=1").exits(2).says("cannot tell which file");
}

#[test]
fn new_keeps_a_faulty_fixture_but_does_not_bless_it() {
    let suite =
        started().file("fixtures/starter/facts.yaml", "aws:\n  loadBalancerAddresses:\n    api: [10.20.200.1]\n");
    suite.run("new stale --from starter --set spec.topology.dns.type=None").exits(1).says("[[accept]]");
    assert!(suite.path("fixtures/stale/cluster.yaml").exists() && !suite.path("expected/stale").exists());
}

#[test]
fn new_extends_with_a_fixture_toml_alone() {
    let suite = started();
    let edits = "--set spec.topology.dns.type=None --unset spec.kubernetesApiAccess --set 'spec.sshAccess[+]=10.0.0.0/8' \
                 --set 'spec.sshAccess[+]=::/0' --set 'gpu:spec.subnets=[public-a]' --set gpu:spec.role=Node --unset nodes:";
    suite.run(&format!("new short --extends starter {edits}")).exits(0).says("stand-in load-balancer addresses");
    suite.run(&format!("new long --from starter {edits}")).exits(0);
    assert_eq!(suite.files("fixtures/short").keys().collect::<Vec<_>>(), ["fixture.toml"]);
    assert_snapshot!(suite.read("fixtures/short/fixture.toml"));
    assert_eq!(suite.files("expected/short"), suite.files("expected/long"));
    let terraform = suite.read("expected/short/kubernetes.tf");
    assert!(
        terraform.contains("\"gpu-starter-example-com\"")
            && !terraform.contains("group\" \"nodes-starter-example-com\" {\n  enabled")
    );
    suite.run("new longer --from short --set gpu:spec.maxSize=7").exits(0).says("longer extends short");
    suite.run("test --strict").exits(0);
}

#[test]
fn a_spec_is_imported_and_generated_whole_or_split() {
    let spec = without_dns();
    let suite = started().file("mine/whole.yaml", &spec).file("split/values.yaml", "not: kops\n");
    for (name, document) in ["prod.yaml", "groups/a.yaml", "groups/b.yml"].iter().zip(spec.split("---\n")) {
        suite.write(&format!("split/{name}"), document);
    }
    suite.run("new whole --from mine/whole.yaml").exits(0).says("fixtures/whole/facts.yaml");
    suite.run("new parts --from split").exits(0);
    let files = suite.files("fixtures/parts");
    assert_eq!(files.keys().collect::<Vec<_>>(), ["cluster.yaml", "facts.yaml", "groups/a.yaml", "groups/b.yml"]);
    suite.run("generate split --facts fixtures/whole/facts.yaml --out one").exits(0);
    suite.run("generate split/groups split/prod.yaml --facts fixtures/whole/facts.yaml --out two").exits(0);
    for folder in ["expected/parts", "one", "two"] {
        assert_eq!(suite.files(folder), suite.files("expected/whole"), "{folder}");
    }
    suite.run("new larger --from split --set nodes:spec.maxSize=9").exits(0);
    assert!(suite.read("fixtures/larger/groups/b.yml").contains("maxSize: 9"));

    suite.write("fixtures/whole/cluster.old.yaml", CLUSTER);
    suite.run("test --strict").exits(0);
    suite.run("new a --from missing.yaml").exits(2).says("cannot read missing.yaml");
    suite.run("new a --from split/groups").exits(2).says("one file with a Cluster");
}

#[test]
fn another_clouds_spec_gets_one_error() {
    let spec = CLUSTER.replace("cloudProvider: aws", "cloudProvider: gce\n  cloudConfig: {multizone: true}");
    let run = started().file("gce.yaml", spec.replace("class: Network", "")).run("new a --from gce.yaml").exits(2);
    assert_eq!(run.says("this spec is for `gce`").stderr.matches("error:").count(), 1);
}

#[test]
fn generate_overwrites_only_its_own_terraform_unless_forced() {
    let sandbox = Sandbox::new().file("cluster.yaml", CLUSTER).file("out/kubernetes.tf", "# mine\n");
    sandbox.run("generate cluster.yaml --out out").exits(2).says("was not written by goldpath");
    assert_eq!(sandbox.files("out").into_values().collect::<Vec<_>>(), ["# mine\n"]);
    sandbox.run("generate cluster.yaml --out out --force").exits(0);
    sandbox.replace("cluster.yaml", "t3.medium", "t3.large");
    let edited = sandbox.read("out/kubernetes.tf") + "# mine\n";
    sandbox.write("out/kubernetes.tf", &edited);
    sandbox.run("generate cluster.yaml --out out").exits(0).says("in place of its kubernetes.tf");
    assert_eq!(sandbox.read("out/.goldpath/kept/1/kubernetes.tf"), edited);
}

#[test]
fn init_names_the_schemas_that_schema_prints() {
    let suite = started();
    suite.run("new b --set spec.topology.dns.type=None").exits(0);
    for (kind, file, pointer) in [
        ("config", "goldpath.toml", "/definitions/Accept/properties/case"),
        ("facts", "fixtures/b/facts.yaml", "/definitions/AwsFacts/properties/loadBalancerAddresses"),
        ("spec", "fixtures/starter/cluster.yaml", "/definitions/InstanceGroup/properties/maxSize"),
    ] {
        let printed = suite.run(&format!("schema {kind}")).exits(0);
        assert!(printed.json().pointer(pointer).is_some(), "{printed}");
        let text = suite.read(file);
        let named = text.lines().next().unwrap().rsplit([' ', '=']).next().unwrap();
        assert_eq!(std::fs::read_to_string(suite.path(file).with_file_name(named)).unwrap(), printed.stdout);
    }
}
