//! What Terraform does to a machine over SSH once it runs: `remote-exec` and `file` provisioners, and `ssh_resource`.

use std::collections::HashMap;

use super::hosts::HostIndex;
use super::script::Task;
use super::{Root, Unread};
use crate::check::{Flow, FlowSource, Id, Machine, Obstacle};
use crate::terraform::{Provisioner, Resource, Value};

/// A `local-exec` that names a machine and one of these sets that machine up from outside.
const REMOTE_TOOLS: [&str; 8] = ["ansible", "k3sup", "k0sctl", "kubeone", "talosctl", "rke ", "ssh ", "send-command"];

/// What all the provisioners do to one machine, in order.
#[derive(Default)]
pub struct Provisioning {
    pub tasks: Vec<Task>,
    pub unread: Vec<Unread>,
}

/// Each machine's provisioning, and a doubt for each resource that provisions a machine outside the files.
pub fn read(machines: &[Machine<'_>], root: &Root<'_>) -> (HashMap<Id, Provisioning>, Vec<Flow>) {
    let hosts = HostIndex::new(machines);
    let (mut found, mut doubts) = (HashMap::<usize, Vec<(&Resource, Provisioning)>>::new(), Vec::new());
    for resource in &root.configuration.resources {
        let mut add = |host: Option<&Value>, what: Provisioning| {
            let named = host.and_then(|host| hosts.in_value(host).first().copied());
            match named.or_else(|| hosts.of_resource(resource.address.as_str())) {
                Some(at) => found.entry(at).or_default().push((resource, what)),
                None => doubts.push(elsewhere(resource)),
            }
        };
        let (local, over_ssh): (Vec<_>, Vec<_>) =
            resource.provisioners.iter().partition(|provisioner| provisioner.body.entry("command").is_some());
        for Provisioner { body, connection } in over_ssh {
            add(connection.as_ref().and_then(|connection| connection.get("host")), remote(body, root));
        }
        if matches!(resource.address.kind(), "ssh_resource" | "ssh_sensitive_resource") {
            add(resource.get("host"), ssh_resource(resource, root));
        }
        for Provisioner { body, .. } in local {
            let command = body.get("command").map(Value::spelled).unwrap_or_default();
            let Some(tool) = REMOTE_TOOLS.iter().find(|tool| command.contains(*tool)) else { continue };
            for at in hosts.in_value(body) {
                let name = format!("what {} does with `{}`", resource.address, tool.trim());
                let unread = vec![Unread { name, place: Some(body.span().first_line()) }];
                found.entry(at).or_default().push((resource, Provisioning { tasks: Vec::new(), unread }));
            }
        }
    }
    (found.into_iter().map(|(at, parts)| (machines[at].id().clone(), in_order(parts, root))).collect(), doubts)
}

/// Puts each resource's part after those of the resources that it waits for.
fn in_order(mut parts: Vec<(&Resource, Provisioning)>, root: &Root<'_>) -> Provisioning {
    let resources: Vec<&Resource> = parts.iter().map(|(resource, _)| *resource).collect();
    if resources.iter().any(|resource| resource.address != resources[0].address) {
        parts.sort_by_cached_key(|(resource, _)| {
            let dependencies = root.configuration.dependencies.of(&resource.address);
            resources.iter().filter(|other| dependencies.on(&other.address).is_some()).count()
        });
    }
    let mut all = Provisioning::default();
    for (_, part) in parts {
        all.tasks.extend(part.tasks);
        all.unread.extend(part.unread);
    }
    all
}

impl Provisioning {
    /// Opens a file of Terraform's own machine. One that cannot be read is noted as not followed.
    fn open(&mut self, path: &Value, root: &Root<'_>) -> Option<Value> {
        let name = path.spelled();
        root.file(path).inspect_err(|_| self.unread.push(Unread { name, place: Some(path.span().first_line()) })).ok()
    }

    /// A file that cannot be read, or a folder, matters only if it is run, and is then a script that is not in the files.
    fn upload(&mut self, block: &Value, root: &Root<'_>) {
        let content = block.get("content").cloned().or_else(|| root.file(block.get("source")?).ok());
        self.tasks.extend(
            block.get("destination").cloned().zip(content).map(|(path, content)| Task::Write { path, content }),
        );
    }
}

fn remote(body: &Value, root: &Root<'_>) -> Provisioning {
    let mut provisioning = Provisioning::default();
    provisioning.upload(body, root);
    // Terraform joins the inline commands into one script.
    provisioning.tasks.extend(body.get("inline").map(|lines| Task::Run(lines.items().to_vec())));
    for path in body.items_of("script").iter().chain(body.items_of("scripts")) {
        let script = provisioning.open(path, root);
        provisioning.tasks.extend(script.map(|script| Task::Run(vec![script])));
    }
    provisioning
}

fn ssh_resource(resource: &Resource, root: &Root<'_>) -> Provisioning {
    let each = |name| resource.items_of(name).iter().map(|command| Task::Run(vec![command.clone()]));
    let mut provisioning = Provisioning { tasks: each("pre_commands").collect(), unread: Vec::new() };
    resource.items_of("file").iter().for_each(|file| provisioning.upload(file, root));
    provisioning.tasks.extend(each("commands"));
    provisioning
}

fn elsewhere(resource: &Resource) -> Flow {
    let reason = "it runs commands on a host that is none of the machines in the files";
    let help = "connect to an attribute of the machine's resource, such as its `public_ip`, or accept this unknown";
    let doubt = Obstacle::unknown(reason, help).by(resource.address.as_str()).at(resource.span.first_line());
    Flow::untraced(FlowSource::named(resource.address.as_str()), doubt)
}
