//! A kOps user's own spec: checking it as it is, choosing its release, and findings in its words.

use std::fs::File;

use crate::support::{CLUSTER, Sandbox};

const RELEASED: &str = "kops: {version: \"1.36\"}\n";
const PRIVATE_SUBNET: &str = "--set 'spec.subnets[public-a].type=Utility' --set 'nodes:spec.subnets=[inner]' \
    --set 'spec.subnets[+]={name: inner, type: Private, zone: us-east-1a, cidr: 10.20.16.0/20}'";

fn classic() -> String {
    CLUSTER.replace("class: Network", "class: Classic")
}

fn suite() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    sandbox
}

#[test]
fn a_spec_is_checked_from_a_file_several_files_a_folder_or_a_pipe() {
    let (cluster, groups) = CLUSTER.split_once("---\n").unwrap();
    let sandbox =
        Sandbox::new().file("whole.yaml", CLUSTER).file("split/c.yml", cluster).file("split/g/all.yml", groups);
    let before = sandbox.files("");
    for paths in ["whole.yaml", "split/c.yml split/g/all.yml", "split"] {
        let report = sandbox.run(&format!("check {paths} --strict --format json")).exits(0).json();
        assert_eq!((&report["verdict"], report["machines"].as_array().unwrap().len()), (&"clean".into(), 2), "{paths}");
    }
    let piped =
        sandbox.finish(sandbox.command("check - --strict").stdin(File::open(sandbox.path("whole.yaml")).unwrap()));
    piped.exits(0).says("clean");
    assert_eq!(sandbox.files(""), before);
}

#[test]
fn files_that_each_hold_a_cluster_are_checked_apart() {
    let faulty = CLUSTER.replace("  maxSize: 2", "  maxSize: 2\n  associatePublicIp: false");
    let sandbox = Sandbox::new().file("a.yaml", CLUSTER).file("b.yaml", faulty);
    sandbox
        .run("check a.yaml b.yaml")
        .exits(1)
        .says("--> b.yaml:")
        .says("--> (generated)/kubernetes.tf:")
        .says("2 paths");
}

#[test]
fn a_spec_for_the_other_release_names_the_setting() {
    let sandbox = Sandbox::new().file("cluster.yaml", classic()).file("facts.yaml", RELEASED);
    sandbox.run("check cluster.yaml").exits(2).says("set `kops.version` to \"1.36\"").says("facts.yaml is not read");
    sandbox.run("check cluster.yaml --facts facts.yaml --strict").exits(0);
}

#[test]
fn a_new_fixture_writes_down_the_release_that_fits() {
    let newest = CLUSTER.replace("1.34.0", "1.37.0");
    let sandbox = suite().file("classic.yaml", classic()).file("newest.yaml", newest).fixture("plain", CLUSTER);
    assert!(sandbox.read("fixtures/starter/facts.yaml").contains("version: \"1.36\""));
    for (name, version) in [("classic", "1.36"), ("newest", "1.37")] {
        sandbox.run(&format!("new {name} --from {name}.yaml")).exits(0).says(&format!("follows kOps {version}"));
        assert!(sandbox.read(&format!("fixtures/{name}/facts.yaml")).contains(&format!("version: \"{version}\"")));
    }
    sandbox.run("new older --extends plain --set spec.kubernetesVersion=1.31.9").exits(0);
    assert!(sandbox.read("fixtures/older/fixture.toml").contains("\"facts.yaml:kops.version\" = \"1.36\""));
    sandbox.run("new same --extends plain --set nodes:spec.maxSize=3").exits(0);
    assert!(!sandbox.read("fixtures/same/fixture.toml").contains("kops.version"));
    // The user's own choice stands, even where it does not fit.
    sandbox.run("new own --from classic.yaml --set facts.yaml:kops.version=1.37").exits(2).says("a classic one");
}

#[test]
fn a_finding_starts_at_the_edit_that_caused_it_and_names_the_field() {
    let no_dns = "--set spec.topology.dns.type=None";
    let cases = [
        ("--set nodes:spec.associatePublicIp=false".to_owned(), "associatePublicIp", "remove `associatePublicIp`"),
        (
            r#"--set 'spec.additionalPolicies.master="[{\"Effect\":\"Deny\",\"Action\":\"s3:*\",\"Resource\":\"*\"}]"'"#.to_owned(),
            "additionalPolicies",
            "the Deny in `additionalPolicies.master`",
        ),
        ("--set spec.dnsZone=other.test".to_owned(), "dnsZone", "set `dnsZone`"),
        ("--set spec.externalDns.provider=none".to_owned(), "externalDns", "remove `externalDns.provider`"),
        (
            "--set control-plane:spec.minSize=0 --set control-plane:spec.maxSize=0".to_owned(),
            "maxSize",
            "`maxSize` to 1",
        ),
        (
            "--set 'spec.egressProxy.httpProxy={host: 10.99.0.5}'".to_owned(),
            "egressProxy",
            "`egressProxy.httpProxy.host`",
        ),
        (
            "--unset spec.kubernetesApiAccess --set spec.api.loadBalancer.useForInternalApi=true".to_owned(),
            "unset = [\"spec.kubernetesApiAccess",
            "to `kubernetesApiAccess`",
        ),
        (
            format!("{PRIVATE_SUBNET} --set 'spec.subnets[inner].egress=External'"),
            "egress",
            "remove `egress: External`",
        ),
        (
            format!("{PRIVATE_SUBNET} {no_dns} --set 'spec.subnets[public-a].ipv6CIDR=\"/64#1\"'"),
            "name = \"inner\"",
            "give `inner` an `ipv6CIDR`",
        ),
        (
            format!("{no_dns} --set 'facts.yaml:aws.loadBalancerAddresses.api=[]'"),
            "dns.type",
            "set `topology.dns.type`",
        ),
    ];
    let sandbox = suite();
    for (index, (edits, on_line, help)) in cases.iter().enumerate() {
        let run = sandbox.run(&format!("new f{index} --extends starter {edits}")).exits(1);
        let (_, place) = run.stdout.split_once(&format!("--> fixtures/f{index}/fixture.toml:")).expect(edits);
        assert_eq!(run.stdout.find("--> "), run.stdout.find("--> fixtures/"), "{run}");
        let line: usize = place.split(':').next().unwrap().parse().unwrap();
        let written = sandbox.read(&format!("fixtures/f{index}/fixture.toml"));
        assert!(written.lines().nth(line - 1).unwrap().contains(on_line), "{run}");
        assert!(run.stdout.lines().any(|line| line.contains("= help:") && line.contains(help)), "{run}");
    }
}

#[test]
fn a_fault_of_the_first_apply_says_so_and_what_a_second_needs() {
    let no_dns = CLUSTER.replace("dns:\n      type: Public", "dns:\n      type: None");
    let shared = no_dns.replace("  networkCIDR:", "  networkID: vpc-0a1b2c3d\n  networkCIDR:");
    let sandbox = Sandbox::new().file("own.yaml", no_dns).file("shared.yaml", shared);
    sandbox.run("check own.yaml").exits(1).says("the first `terraform apply`").says("needs an existing VPC");
    sandbox.run("check shared.yaml").exits(1).says("a second apply needs `kops update cluster` to be run again");
    sandbox.write("second.yaml", "aws: {loadBalancerAddresses: {api: auto}}");
    sandbox.run("check own.yaml --facts second.yaml --strict").exits(0);
}

#[test]
fn the_facts_on_offer_hold_the_specs_own_ranges_and_prove_nothing_unedited() {
    let shared = CLUSTER.replace("  networkCIDR:", "  networkID: vpc-0a1b2c3d\n  networkCIDR:");
    let with_range = shared.replace("    cidr: 10.20.0.0/20", "    cidr: 10.20.0.0/20\n    id: subnet-0a1b2c3d");
    let without = shared.replace("    cidr: 10.20.0.0/20", "    id: subnet-0a1b2c3d");
    let sandbox = Sandbox::new().file("with.yaml", with_range).file("without.yaml", without);
    sandbox.run("check without.yaml").says("zone: us-east-1a, cidrs: TODO,");
    let run = sandbox.run("check with.yaml").says("zone: us-east-1a, cidrs: [10.20.0.0/20, TODO],");
    let block = run.stdout.lines().skip_while(|line| line.trim() != "aws:").take_while(|line| !line.is_empty());
    let block = block.collect::<Vec<_>>().join("\n");
    sandbox.write("facts.yaml", &block);
    sandbox.run("check with.yaml --facts facts.yaml --strict").exits(1).says("replace each TODO");
    let filled = block.replace(", TODO]", "]").replace("wayOut: TODO", "wayOut: internet-gateway");
    sandbox.write("facts.yaml", filled.replace("dns64: TODO", "dns64: false").replace("TODO", "true"));
    sandbox.run("check with.yaml --facts facts.yaml --strict").exits(0);
}

#[test]
fn a_harmless_change_beside_the_guilty_one_cuts_nothing() {
    let sandbox = suite();
    sandbox.replace("fixtures/starter/cluster.yaml", "  maxSize: 2", "  maxSize: 5\n  associatePublicIp: false");
    let report = sandbox.run("test").exits(1).says("max_size: 2 -> 5\n").stdout;
    let (_, after) = report.split_once("associate_public_ip_address: true -> false").unwrap();
    assert!(after.trim_start().starts_with("cuts nodes"), "{report}");
}

#[test]
fn a_resource_that_only_goes_with_the_guilty_change_is_not_blamed() {
    let edit = "--set nodes:spec.iam.profile=arn:aws:iam::123456789012:instance-profile/ours";
    let report = suite().run(&format!("new own --extends starter {edit}")).exits(0).stdout;
    let (before, after) = report.split_once("iam_instance_profile.name:").unwrap();
    assert!(!before.contains("makes unknown") && after.contains("makes unknown nodes"), "{report}");
}
