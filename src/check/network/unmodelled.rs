//! Machines whose network is not modelled. Whatever they dial is in doubt, bar a name that nobody publishes.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::check::{Cloud, Clouds, Endpoint, FlowSource, Host, Id, Machine, Obstacle, Publication, Trace};
use crate::terraform::{Configuration, Resource, Value};

/// Where providers take a boot config. Each is a path of arguments.
const USER_DATA: [&[&str]; 11] = [
    &["user_data", "cloud-init"],
    &["user_data"],
    &["user_data_base64"],
    &["userdata"],
    &["custom_data"],
    &["cloud_init"],
    &["cloudinit"],
    &["metadata", "user-data"],
    &["metadata", "user_data"],
    &["metadata", "startup-script"],
    &["metadata_startup_script"],
];

/// How the types that start machines end, in providers other than AWS's.
const MACHINE_ENDINGS: &str = "_instance _instance_v2 _instance_template _from_template _instance_group_manager \
    _instance_pool _instances _server _device _droplet _vm _vm_qemu _lxc _domain_vm _machine _scale_set _node _nodes \
    _node_pool _nodepool _nodepools _node_group _nodegroup _nodegroup_v1 _worker_pool _machine_pool _scaling_group \
    _kubernetes _kubernetes_cluster _container_cluster _containerengine_cluster _k8s_cluster _k8s_pool _lke_cluster \
    _containerinfra_cluster_v1 _kube _vpc_cluster _scalinggroup _vmss";

/// A type with one of these words is a managed service or a record, however it ends.
const SERVICE_WORDS: &str = "db database sql mssql mysql mariadb postgresql redis memcache kvstore mongodb rds bigtable \
    spanner filestore alloydb kafka dns route auth oauth resource notebooks workbench looker datadog github vault \
    consul nomad cloudflare talos netbox";

/// The types that may start machines though their names do not say so, and those of AWS that are not read.
/// A type also stands for those that add `_…` to it.
#[rustfmt::skip]
const MACHINE_TYPES: [&str; 22] = [
    "aws_ec2_fleet", "aws_spot_fleet_request", "aws_batch_compute_environment", "aws_emr_cluster",
    "aws_emr_instance_group", "aws_emr_instance_fleet", "aws_lightsail_instance", "aws_elastic_beanstalk_environment",
    "aws_cloudformation_stack", "aws_opsworks_instance", "aws_gamelift_fleet", "aws_cloud9_environment_ec2",
    "libvirt_domain", "rke_cluster", "rancher2_cluster_v2", "rancher2_node_pool", "eksctl_cluster", "kops_instance_group",
    "aws_cloudcontrolapi_resource", "spotinst_ocean", "spotinst_elastigroup", "rhcs_cluster_rosa",
];

/// What others start machines from, and so is no machine itself.
const TEMPLATES: [&str; 4] = [
    "aws_launch_template",
    "aws_launch_configuration",
    "google_compute_instance_template",
    "google_compute_region_instance_template",
];

pub struct Unmodelled<'a> {
    machines: IndexMap<Id, Machine<'a>>,
    names: HashMap<String, Result<Publication, Obstacle>>,
}

impl<'a> Unmodelled<'a> {
    /// Every resource that starts machines, and that none of the `modelled` clouds has read.
    pub fn read(configuration: &'a Configuration, modelled: &Clouds<'a>) -> Self {
        let mut machines = IndexMap::new();
        for resource in configuration.resources.iter().filter(|resource| starts_machines(resource)) {
            let source = FlowSource::named(resource.address.as_str());
            if modelled.placements(&source.id).is_empty() {
                let user_data = user_data(resource).map(Some).ok_or_else(|| doubt(resource).into());
                machines.insert(source.id.clone(), Machine { user_data, ..Machine::new(source, Some(resource)) });
            }
        }
        Self { machines, names: HashMap::new() }
    }
}

fn user_data(resource: &Resource) -> Option<&Value> {
    let at = |path: &&[&str]| path.iter().try_fold(&resource.body, |value, name| Some(&value.entry(name)?.value));
    USER_DATA.iter().filter_map(at).find(|value| !value.is_null() && value.as_str() != Some(""))
}

fn starts_machines(resource: &Resource) -> bool {
    let kind = resource.address.kind();
    let is_listed = MACHINE_TYPES
        .iter()
        .any(|it| kind.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with('_')))
        || (kind == "aws_ecs_capacity_provider" && !resource.items_of("managed_instances_provider").is_empty());
    let is_named_like_one = || {
        !kind.starts_with("aws_")
            && MACHINE_ENDINGS.split_whitespace().any(|ending| kind.ends_with(ending))
            && !kind.split('_').any(|word| SERVICE_WORDS.split_whitespace().any(|service| service == word))
    };
    resource.address.is_managed()
        && !TEMPLATES.contains(&kind)
        && !is_stack_without_machines(resource)
        && (user_data(resource).is_some() || is_listed || is_named_like_one())
}

/// Some modules make a CloudFormation stack of nothing, only to be counted.
fn is_stack_without_machines(resource: &Resource) -> bool {
    let template = resource.str_of("template_body").unwrap_or_default();
    let mut types = template.split("AWS::").skip(1).peekable();
    types.peek().is_some() && types.all(|kind| kind.starts_with("CloudFormation::WaitCondition"))
}

/// All the machines of one provider share a finding.
fn doubt(resource: &Resource) -> Obstacle {
    let kind = resource.address.kind();
    let provider = kind.split('_').next().unwrap_or(kind);
    let help = "no fact settles this; once you have checked the network yourself, accept it with `cause = \"unknown\"`";
    let reason = match provider {
        "google" | "hcloud" => format!("{kind} is traced only from source that holds all that it is made from"),
        _ => format!("the network around {kind} is not modelled"),
    };
    Obstacle::unknown(reason, help)
        .rooted_in(provider)
        .by(resource.address.as_str())
        .at(resource.span.first_line())
        .headline(format!("cannot tell whether the machines of {kind} can reach what they need to boot"))
}

impl<'a> Cloud<'a> for Unmodelled<'a> {
    fn machines(&self) -> Vec<Machine<'a>> {
        self.machines.values().cloned().collect()
    }

    fn placements(&self, machine: &Id) -> Vec<FlowSource> {
        Vec::from_iter(self.machines.get(machine).map(|machine| machine.source.clone()))
    }

    fn trace(&self, from: &FlowSource, to: &Endpoint) -> Option<Trace> {
        let mut trace = Trace::from(doubt(self.machines.get(&from.id)?.resource?));
        match &to.host {
            Host::Name(name) if name.is_empty() => trace.meet(Obstacle::no_host()),
            Host::Name(name) => match self.names.get(name) {
                Some(Ok(publication)) => trace.hop(format!("{} publishes {name}", publication.publisher)),
                Some(Err(obstacle)) => trace.meet(obstacle.clone()),
                None => {}
            },
            _ => {}
        }
        Some(trace)
    }

    fn publish(&mut self, name: &str, publication: &Result<Publication, Obstacle>) {
        self.names.insert(name.to_owned(), publication.clone());
    }

    fn rename(&mut self, machine: &Id, name: &str) {
        self.machines.entry(machine.clone()).and_modify(|machine| machine.source.name = name.into());
    }
}
