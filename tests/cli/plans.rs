//! Plans and state: alone, over their source, and as another root's world.

use serde_json::{Value, json};

use crate::support::Sandbox;

const VPC: &str = "vpc-0000000a";
const SUBNET: &str = "subnet-0000000a";
const TABLE: &str = "rtb-0000000b";
const GROUP: &str = "sg-0000000a";
const SECRET: &str = "correct-horse-battery";

fn resource(address: &str, values: Value) -> Value {
    let (mode, rest) = address.strip_prefix("data.").map_or(("managed", address), |rest| ("data", rest));
    let (kind, name) = rest.split_once('.').unwrap();
    json!({"address": address, "mode": mode, "type": kind, "name": name, "values": values, "sensitive_values": {}})
}

/// A public subnet, as a refresh leaves it: the table repeats the separate route.
fn network() -> Vec<Value> {
    let route = json!({"cidr_block": "0.0.0.0/0", "gateway_id": "igw-0000000a", "nat_gateway_id": ""});
    vec![
        resource(
            "aws_vpc.lab",
            json!({"id": VPC, "cidr_block": "10.1.0.0/16", "default_route_table_id": "rtb-0000000a", "tags": {"Name": "lab"}}),
        ),
        resource(
            "aws_subnet.edge",
            json!({"id": SUBNET, "vpc_id": VPC, "cidr_block": "10.1.1.0/24", "availability_zone": "eu-north-1a",
                "map_public_ip_on_launch": true, "ipv6_cidr_block": "", "tags": {"Tier": "edge"},
                "arn": "arn:aws:ec2:eu-north-1:111122223333:subnet/subnet-0000000a"}),
        ),
        resource("aws_internet_gateway.lab", json!({"id": "igw-0000000a", "vpc_id": VPC})),
        resource("aws_route_table.edge", json!({"id": TABLE, "vpc_id": VPC, "route": [route]})),
        resource(
            "aws_route.out",
            json!({"id": "r-1", "route_table_id": TABLE, "destination_cidr_block": "0.0.0.0/0", "gateway_id": "igw-0000000a"}),
        ),
        resource(
            "aws_route_table_association.edge",
            json!({"id": "rtbassoc-0000000a", "route_table_id": TABLE, "subnet_id": SUBNET}),
        ),
    ]
}

/// [`network`] with a k3s server and an agent, whose group repeats its separate rule.
fn cluster() -> Vec<Value> {
    let instance = |name: &str, number: u8, command: &str| {
        let values = json!({"id": format!("i-0000000{number}"), "subnet_id": SUBNET, "vpc_security_group_ids": [GROUP],
            "instance_state": "running", "private_ip": format!("10.1.1.{number}"), "public_ip": format!("198.51.100.{number}"),
            "user_data": format!("#!/bin/sh\ncurl -sfL https://get.k3s.io | {command}\n")});
        resource(&format!("aws_instance.{name}"), values)
    };
    let group = json!({"id": GROUP, "vpc_id": VPC,
        "egress": [{"protocol": "-1", "from_port": 0, "to_port": 0, "cidr_blocks": ["0.0.0.0/0"], "self": false}],
        "ingress": [{"protocol": "tcp", "from_port": 6443, "to_port": 6443, "cidr_blocks": [], "self": true},
            {"protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_blocks": ["192.0.2.0/24"], "self": false}]});
    let rule = json!({"id": "sgr-0000000a", "security_group_id": GROUP, "referenced_security_group_id": GROUP,
        "ip_protocol": "tcp", "from_port": 6443, "to_port": 6443, "cidr_ipv4": null});
    let own = [
        resource("aws_security_group.nodes", group),
        resource("aws_vpc_security_group_ingress_rule.api", rule),
        instance("server", 5, "sh -s - server"),
        instance("agent", 6, "K3S_TOKEN=t K3S_URL=https://10.1.1.5:6443 sh -"),
    ];
    [network(), own.into()].concat()
}

fn edited(mut resources: Vec<Value>, address: &str, edit: impl FnOnce(&mut Value)) -> Vec<Value> {
    edit(resources.iter_mut().find(|resource| resource["address"] == address).unwrap());
    resources
}

fn without(resources: Vec<Value>, address: &str) -> Vec<Value> {
    resources.into_iter().filter(|resource| resource["address"] != address).collect()
}

/// [`network`], with its subnet on the main route table.
fn network_with_no_way_out() -> Vec<Value> {
    without(network(), "aws_route_table_association.edge")
}

fn state(resources: &[Value]) -> Value {
    json!({"format_version": "1.0", "terraform_version": "1.9.0", "values": {"root_module": {"resources": resources}}})
}

fn tfstate(resources: &[Value], outputs: Value) -> Value {
    let block = |it: &Value| {
        let instance =
            json!({"attributes": it["values"], "sensitive_attributes": it.get("paths").unwrap_or(&json!([]))});
        json!({"mode": it["mode"], "type": it["type"], "name": it["name"], "instances": [instance]})
    };
    let resources: Vec<Value> = resources.iter().map(block).collect();
    json!({"version": 4, "terraform_version": "1.9.0", "lineage": "a", "outputs": outputs, "resources": resources})
}

/// A plan from `before` to `after`. A resource's `unknown` and `expressions` go where Terraform puts them.
fn plan(before: &[Value], after: &[Value]) -> Value {
    let change = |it: &Value, action: &str| {
        let change = json!({"actions": [action], "after": it["values"], "after_unknown": it["unknown"],
            "after_sensitive": it["sensitive_values"]});
        json!({"mode": it["mode"], "type": it["type"], "name": it["name"], "change": change})
    };
    let stays = |it: &&Value| it["mode"] == "data" || after.iter().any(|other| other["address"] == it["address"]);
    let deleted = before.iter().filter(|it| !stays(it)).map(|it| change(it, "delete"));
    let changes: Vec<Value> = after.iter().map(|it| change(it, "update")).chain(deleted).collect();
    let blocks: Vec<Value> =
        after.iter().map(|it| json!({"address": it["address"], "expressions": it["expressions"]})).collect();
    json!({"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": {}, "resource_changes": changes,
        "prior_state": state(before), "configuration": {"root_module": {"resources": blocks}}, "errored": false})
}

fn alone(file: &Value) -> Sandbox {
    Sandbox::new().file("it.json", file.to_string())
}

#[track_caller]
fn verdict(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.run(&format!("check {arguments} --format json")).json()["verdict"].as_str().unwrap().to_owned()
}

/// A root module with one machine in the subnet that `subnet` names.
fn root(lookups: &str, subnet: &str) -> String {
    format!(
        r##"{lookups}
resource "aws_instance" "node" {{
  subnet_id = {subnet}
  user_data = "#!/bin/sh\ncurl -sfL https://get.k3s.io | sh -s - server\n"
}}
"##
    )
}

#[test]
fn a_state_is_traced_in_either_form() {
    for file in [state(&cluster()), tfstate(&cluster(), json!({}))] {
        alone(&file).run("check it.json --strict").exits(0).says("joins aws_instance.server.private_ip:6443");
    }
    let broken = without(cluster(), "aws_route_table_association.edge");
    alone(&state(&broken)).run("check it.json").exits(1).says("error[no-route]").says("it.json#aws_subnet.edge:1");
}

#[test]
fn a_plan_says_what_it_cuts_or_opens_though_the_owner_still_lists_what_is_destroyed() {
    for (destroyed, cause) in
        [("aws_vpc_security_group_ingress_rule.api", "security-group"), ("aws_route.out", "no-route")]
    {
        let sandbox = alone(&plan(&cluster(), &without(cluster(), destroyed)));
        sandbox.run("check it.json").exits(1).says(&format!("error[{cause}]")).says("cuts aws_instance.");
        assert_eq!(sandbox.run("check it.json --format json").json()["cases"][0]["prior_verdict"], "clean");
    }
    let mending = plan(&without(cluster(), "aws_route_table_association.edge"), &cluster());
    alone(&mending).run("check it.json --strict").exits(0).says("opens aws_instance.");
}

#[test]
fn a_hole_in_a_later_plan_is_unknown_unless_it_is_one_reference() {
    let with = |references: Value| {
        let after = edited(cluster(), "aws_route.out", |route| {
            route["unknown"] = json!({"gateway_id": true, "instance_id": true});
            route["expressions"] = json!({"gateway_id": {"references": references}});
        });
        verdict(&alone(&plan(&cluster(), &after)), "it.json")
    };
    assert_eq!(with(json!(["aws_internet_gateway.lab.id", "aws_internet_gateway.lab"])), "clean");
    assert_eq!(with(json!(["aws_internet_gateway.lab.id", "aws_internet_gateway.lab", "var.on"])), "unknown");
}

#[test]
fn a_hole_is_filled_by_a_list_of_references_or_by_the_only_new_resource_of_its_type() {
    let create = |resources, address| edited(resources, address, |it| it["unknown"] = json!({"id": true}));
    let leave_open = |resources, address, name: &str, references: &[&str]| {
        edited(resources, address, |it| {
            (it["unknown"], it["expressions"]) = (json!({name: true}), json!({name: {"references": references}}));
        })
    };
    let after = |resources: Vec<Value>| verdict(&alone(&plan(&cluster(), &resources)), "it.json");

    let groups = ["aws_security_group.nodes.id", "aws_security_group.nodes"];
    assert_eq!(after(leave_open(cluster(), "aws_instance.agent", "vpc_security_group_ids", &groups)), "clean");

    let moved = leave_open(cluster(), "aws_instance.agent", "subnet_id", &["each.value.id", "each.value"]);
    let subnet = |name: &str| resource(name, json!({"vpc_id": VPC, "cidr_block": "10.1.2.0/24"}));
    let one = create([moved, vec![subnet("aws_subnet.a")]].concat(), "aws_subnet.a");
    assert_eq!(after(one.clone()), "fault");
    assert_eq!(after(create([one, vec![subnet("aws_subnet.b")]].concat(), "aws_subnet.b")), "unknown");
}

#[test]
fn what_a_file_cannot_show_is_unknown() {
    let hashed = edited(cluster(), "aws_instance.agent", |it| it["values"]["user_data"] = json!("ab".repeat(20)));
    let mut provisioner = resource("null_resource.join", json!({"id": "1"}));
    provisioner["depends_on"] = json!(["aws_instance.agent"]);
    for (file, why) in [
        (plan(&[], &cluster()), "a first plan"),
        (state(&hashed), "only as a hash"),
        (state(&[cluster(), vec![provisioner]].concat()), "provisioner"),
    ] {
        alone(&file).run("check it.json --strict").exits(1).says("unknown").says(why);
    }
}

#[test]
fn a_state_does_not_hold_the_older_versions_of_a_launch_template() {
    let template = json!({"id": "lt-0000000a", "default_version": 1, "latest_version": 2, "vpc_security_group_ids": [GROUP],
        "user_data": "IyEvYmluL3NoCmRhdGUK"});
    for (version, expected) in [("$Latest", "clean"), ("2", "clean"), ("1", "unknown"), ("$Default", "unknown")] {
        let group =
            json!({"vpc_zone_identifier": [SUBNET], "launch_template": [{"id": "lt-0000000a", "version": version}]});
        let own = vec![resource("aws_launch_template.a", template.clone()), resource("aws_autoscaling_group.a", group)];
        assert_eq!(verdict(&alone(&state(&[cluster(), own].concat())), "it.json"), expected, "{version}");
    }
}

#[test]
fn another_roots_state_answers_data_sources_and_is_the_network() {
    let by_filter = r#"data "aws_vpc" "it" { tags = { Name = "lab" } }
data "aws_subnets" "it" {
  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.it.id]
  }
  filter {
    name   = "availabilityZone"
    values = ["eu-north-1a"]
  }
  filter {
    name   = "tag:Tier"
    values = ["ed*"]
  }
}"#;
    for source in [
        root(by_filter, "data.aws_subnets.it.ids[0]"),
        root(
            r#"data "terraform_remote_state" "it" { backend = "s3" }"#,
            "data.terraform_remote_state.it.outputs.subnet",
        ),
        root("", &format!("{SUBNET:?}")),
    ] {
        let outputs = json!({"subnet": {"value": SUBNET}});
        let sandbox = Sandbox::new().file("app/main.tf", &source);
        sandbox.write("good.tfstate", tfstate(&network(), outputs.clone()).to_string());
        sandbox.write("bad.tfstate", tfstate(&network_with_no_way_out(), outputs).to_string());
        let verdicts =
            ["", "--state good.tfstate", "--state bad.tfstate"].map(|it| verdict(&sandbox, &format!("app {it}")));
        assert_eq!(verdicts, ["unknown", "clean", "fault"], "{source}");
    }
}

#[test]
fn a_lookup_that_the_state_does_not_settle_stays_open() {
    let remote = |name: &str| format!("data \"terraform_remote_state\" \"{name}\" {{}}\n");
    for source in [
        root(r#"data "aws_subnet" "it" { tags = { Tier = "other" } }"#, "data.aws_subnet.it.id"),
        root("data \"aws_subnet\" \"it\" {\nfilter {\nname = \"odd\"\nvalues = [1]\n}\n}", "data.aws_subnet.it.id"),
        root(&(remote("a") + &remote("b")), "data.terraform_remote_state.a.outputs.subnet"),
    ] {
        let file = tfstate(&network(), json!({"subnet": {"value": SUBNET}}));
        assert_eq!(verdict(&alone(&file).file("app/main.tf", &source), "app --state it.json"), "unknown", "{source}");
    }
}

#[test]
fn another_roots_machines_are_dialled_but_not_checked() {
    let hashed = edited(cluster(), "aws_instance.agent", |it| it["values"]["user_data"] = json!("ab".repeat(20)));
    let source =
        root("", &format!("{SUBNET:?}")).replace("sh -s - server", "K3S_TOKEN=t K3S_URL=https://10.1.1.5:6443 sh -");
    let sandbox = alone(&state(&hashed)).file("app/main.tf", source);
    sandbox.run("check app --state it.json").exits(1).says("error[security-group]").says("app/main.tf:4");
    sandbox.replace("app/main.tf", "  user_data", &format!("  vpc_security_group_ids = [{GROUP:?}]\n  user_data"));
    assert_eq!(verdict(&sandbox, "app --state it.json"), "clean");
}

#[test]
fn a_plan_settles_what_its_source_leaves_open() {
    let node = resource("aws_instance.node", json!({"subnet_id": SUBNET}));
    let mut file = plan(&[resource("data.aws_subnet.it", json!({"id": SUBNET}))], &[node]);
    file["variables"] = json!({"subnet": {"value": SUBNET}});
    for source in [
        root("variable \"subnet\" { default = \"subnet-0000000f\" }", "var.subnet"),
        root("data \"aws_subnet\" \"it\" { tags = { Made = \"by hand\" } }", "data.aws_subnet.it.id"),
        root("", "file(\"missing.txt\")"),
    ] {
        let sandbox = alone(&file).file("app/main.tf", &source);
        sandbox.write("net.json", state(&network_with_no_way_out()).to_string());
        assert_eq!(verdict(&sandbox, "app --state net.json"), "unknown", "{source}");
        sandbox.run("check app --state net.json --plan it.json").exits(1).says("error[no-route]").says("app/main.tf:4");
    }
}

#[test]
fn a_plan_from_other_source_is_never_clean() {
    let planned = ["aws_instance.node", "aws_instance.more"].map(|address| resource(address, json!({})));
    let sandbox = alone(&plan(&[], &planned)).file("app/main.tf", root("", &format!("{SUBNET:?}")));
    sandbox.write("net.json", state(&network()).to_string());
    sandbox
        .run("check app --plan it.json --state net.json --strict")
        .exits(1)
        .says("`aws_instance.more` that the source");
}

#[test]
fn secrets_reach_no_report() {
    let script = format!(
        "#!/bin/sh\nset -e\ncurl -fO https://{SECRET}.example.com/a\ncurl -sfL https://get.k3s.io | sh -s - agent {SECRET}\n"
    );
    let marked = edited(without(cluster(), "aws_route_table_association.edge"), "aws_instance.agent", |it| {
        it["values"]["user_data"] = json!(script);
        it["sensitive_values"] = json!({"user_data": true});
        it["paths"] = json!([[{"type": "get_attr", "value": "user_data"}]]);
    });
    let unmarked = edited(marked.clone(), "aws_instance.agent", |it| it["sensitive_values"] = json!({}));
    let password = resource("random_password.token", json!({"result": SECRET}));
    let mut by_variable = plan(&cluster(), &unmarked);
    by_variable["variables"] = json!({"word": {"value": SECRET}});
    by_variable["configuration"]["root_module"]["variables"] = json!({"word": {"sensitive": true}});
    for file in [
        state(&marked),
        tfstate(&marked, json!({})),
        plan(&cluster(), &marked),
        state(&[unmarked, vec![password]].concat()),
        by_variable,
    ] {
        let sandbox = alone(&file);
        for format in ["text --verbose", "json", "sarif", "html", "markdown", "junit", "github"] {
            let run = sandbox.run(&format!("check it.json --format {format}")).exits(1);
            assert!(!run.to_string().contains(SECRET), "{run}");
        }
        let report = sandbox.run("check it.json --format json").json();
        let flows = report["flows"].as_array().unwrap();
        assert!(flows.iter().any(|it| it["source"] == "aws_instance.agent" && it["destination"] == "get.k3s.io:443"));
    }
}

#[test]
fn an_unusable_file_is_refused_without_being_quoted() {
    let mut errored = plan(&[], &cluster());
    errored["errored"] = json!(true);
    let whole = state(&[resource("a_b.c", json!({"word": SECRET}))]).to_string();
    for (text, flag, why) in [
        (errored.to_string(), "app --plan", "a plan that failed"),
        (errored.to_string(), "", "a plan that failed"),
        (whole[..whole.len() - 3].to_owned(), "", "ends too soon"),
        (json!({"version": 4, "resources": SECRET}).to_string(), "app --state", "is not laid out as"),
        (json!({"version": 3}).to_string(), "app --state", "version of the format"),
        ("PK\x03\x04tfplan".to_owned(), "app --plan", "terraform show -json"),
        ("PK\x03\x04tfplan".to_owned(), "", "terraform show -json"),
        (String::new(), "", "is empty"),
        (format!("[{}]", "0,".repeat(5_000_001)), "app --state", "more than the limit"),
        (whole.clone(), "app --plan", "a state, not a plan"),
        (plan(&[], &[]).to_string(), "app --state", "a plan, not a state"),
        (plan(&[], &[]).to_string(), ". --plan", "needs the root module"),
    ] {
        let sandbox = Sandbox::new().file("it.json", text).file("app/main.tf", "");
        let run = sandbox.run(&format!("check {flag} it.json")).exits(2).says(why);
        assert!(!run.to_string().contains(SECRET), "{run}");
    }
}

#[test]
fn local_modules_in_the_work_tree_need_no_flag_and_file_stays_inside_them() {
    let sandbox = Sandbox::new()
        .file("repo/examples/a/main.tf", "module \"it\" { source = \"../../module\" }")
        .file("repo/module/main.tf", root("", "file(\"${path.module}/subnet\")"))
        .file("net.json", state(&network()).to_string());
    for path in ["repo/module/subnet", "repo/other things/subnet"] {
        sandbox.write(path, SUBNET);
    }
    let check = |flags: &str| sandbox.run(&format!("check repo/examples/a --state net.json --strict {flags}"));
    check("").exits(1).says("`--allow-read repo/module`");
    sandbox.write("repo/.git/subnet", SUBNET);
    check("").exits(0);

    sandbox.replace("repo/module/main.tf", "/subnet", "/../other things/subnet");
    check("").exits(1).says("`--allow-read 'repo/other things'`");
    check("--allow-read 'repo/other things'").exits(0);
    sandbox.replace("repo/module/main.tf", "other things", ".git");
    check("--allow-read repo").exits(1).says("never reads");
}

#[test]
fn a_recorded_public_address_leads_to_its_machine() {
    let flow = "[[flow]]\nfrom = 'aws_instance.agent'\nto = '198.51.100.5'\nport = 22\n";
    let check = |resources: &[Value]| {
        verdict(&alone(&state(resources)).file("flows.toml", flow), "it.json --config flows.toml")
    };
    assert_eq!(check(&cluster()), "fault");
    let admit = |group: &mut Value| group["values"]["ingress"][1]["cidr_blocks"] = json!(["198.51.100.0/29"]);
    assert_eq!(check(&edited(cluster(), "aws_security_group.nodes", admit)), "clean");
}

#[test]
fn a_plan_that_detaches_a_policy_cuts_the_boot_though_the_role_still_lists_it() {
    let (bucket, policy) = ("arn:aws:s3:::lab-state", "arn:aws:iam::111122223333:policy/reader");
    let allow = |more: &str| format!(r#"{{"Statement": [{{"Effect": "Allow", {more}}}]}}"#);
    let trust = allow(r#""Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}"#);
    let reading = allow(&format!(r#""Action": "s3:GetObject", "Resource": "{bucket}/join/*""#));
    let role = json!({"id": "node", "name": "node", "path": "/", "assume_role_policy": trust, "managed_policy_arns": [policy]});
    let own = [
        resource("aws_s3_bucket.state", json!({"id": "lab-state", "bucket": "lab-state", "arn": bucket})),
        resource("aws_iam_role.node", role),
        resource("aws_iam_policy.reader", json!({"id": policy, "arn": policy, "name": "reader", "policy": reading})),
        resource("aws_iam_role_policy_attachment.reader", json!({"role": "node", "policy_arn": policy})),
        resource("aws_iam_instance_profile.node", json!({"id": "node", "name": "node", "role": "node"})),
    ];
    let before = edited([cluster(), own.into()].concat(), "aws_instance.agent", |agent| {
        let script =
            agent["values"]["user_data"].as_str().unwrap().to_owned() + "aws s3 cp s3://lab-state/join/token .\n";
        agent["values"]["user_data"] = script.into();
        agent["values"]["iam_instance_profile"] = "node".into();
    });
    let after = without(before.clone(), "aws_iam_role_policy_attachment.reader");
    let sandbox = Sandbox::new().file("state.json", state(&before).to_string());
    sandbox.run("check state.json --verbose").exits(0).says("aws_iam_policy.reader allows it");
    sandbox.write("plan.json", plan(&before, &after).to_string());
    sandbox.run("check plan.json").exits(1).says("aws_iam_role.node has no policy");
}

#[test]
fn a_public_literal_may_be_an_unrecorded_address_of_a_balancer() {
    let balancer = json!({"id": "lb", "dns_name": "web-1.elb.eu-north-1.amazonaws.com", "subnets": [SUBNET],
        "load_balancer_type": "network", "internal": false});
    let with_balancer = [cluster(), vec![resource("aws_lb.web", balancer)]].concat();
    let check = |resources: &[Value], to: &str| {
        let flow = format!("[[flow]]\nfrom = 'aws_instance.agent'\nto = '{to}'\nport = 80\n");
        verdict(&alone(&state(resources)).file("flows.toml", flow), "it.json --config flows.toml")
    };
    assert_eq!(check(&cluster(), "13.48.0.9"), "clean");
    assert_eq!(check(&with_balancer, "13.48.0.9"), "unknown");
    assert_eq!(check(&with_balancer, "8.8.8.8"), "clean");
}
