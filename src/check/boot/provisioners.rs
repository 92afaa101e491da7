//! What Terraform does to a machine once it runs: its provisioners, and resources that run commands on it.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

use super::hosts::HostIndex;
use super::{Root, Unread};
use crate::check::events::Task;
use crate::check::{Flow, FlowSource, Id, Machine, Obstacle};
use crate::terraform::{Provisioner, Resource, Value};
use crate::userdata::{BootAction, Text};

/// A `local-exec` with one of these sets up the machines that it names.
const REMOTE_TOOLS: [&str; 6] = ["ansible", "k0sctl", "k3sup", "talosctl", "ssh ", "send-command"];
/// These do too, and if it names none they may find any machine in a file of their own.
const INVENTORY_TOOLS: [&str; 4] = ["ansible-playbook", "k0sctl apply", "kubeone apply", "rke up"];
/// Resources that hand the machines that they name to such a tool.
const TOOL_RESOURCES: [&str; 4] = ["ansible_host", "ansible_playbook", "k0s_cluster", "k0sctl_config"];

/// Of a folder that is uploaded, this many files with these endings are read.
const MAX_UPLOADED: usize = 100;
const UPLOADED_ENDINGS: [&str; 8] = [".sh", ".env", ".yaml", ".yml", ".hcl", ".json", ".conf", ".service"];

/// What all the provisioners do to one machine, in order.
#[derive(Clone, Default)]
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
        for provisioner in over_ssh {
            let host = provisioner.connection.as_ref().and_then(|connection| connection.get("host"));
            add(host, remote(provisioner, root));
        }
        let mut from_outside =
            local.iter().filter_map(|it| local_exec(resource, &it.body, machines, &hosts)).collect_vec();
        match resource.address.kind() {
            "ssh_resource" | "ssh_sensitive_resource" => add(resource.get("host"), ssh_resource(resource, root)),
            // `talos` reads what it applies to a machine in the files.
            "talos_machine_configuration_apply" | "talos_machine"
                if hosts.named_by(resource, &["node", "endpoint"]).is_none() =>
            {
                doubts.push(elsewhere(resource));
            }
            "aws_ssm_association" => from_outside.extend(association(resource, machines, &hosts)),
            kind if TOOL_RESOURCES.contains(&kind) => {
                let name = format!("what {} does", resource.address);
                from_outside.push((hosts.in_value(&resource.body), Provisioning::by_tool(name, &resource.body)));
            }
            _ => {}
        }
        for (targets, what) in from_outside {
            for at in targets.into_iter().unique() {
                found.entry(at).or_default().push((resource, what.clone()));
            }
        }
    }
    (found.into_iter().map(|(at, parts)| (machines[at].id().clone(), in_order(parts, root))).collect(), doubts)
}

/// The machines that a command on Terraform's own machine sets up.
fn local_exec(
    resource: &Resource,
    body: &Value,
    machines: &[Machine<'_>],
    hosts: &HostIndex<'_>,
) -> Option<(Vec<usize>, Provisioning)> {
    let command = body.get("command")?.spelled();
    let by_inventory = INVENTORY_TOOLS.iter().find(|tool| command.contains(*tool));
    let tool = by_inventory.or_else(|| REMOTE_TOOLS.iter().find(|tool| command.contains(*tool)))?;
    let mut targets = hosts.in_value(body);
    if targets.is_empty() && by_inventory.is_some() {
        // A machine without user-data is idle, or else has a doubt already.
        targets.extend(machines.iter().positions(|machine| matches!(machine.user_data, Ok(Some(_)))));
    }
    Some((targets, Provisioning::by_tool(format!("what {} does with `{}`", resource.address, tool.trim()), body)))
}

/// The machines on which Systems Manager runs a document. Amazon's own, such as those that patch, set nothing up.
fn association(
    resource: &Resource,
    machines: &[Machine<'_>],
    hosts: &HostIndex<'_>,
) -> Option<(Vec<usize>, Provisioning)> {
    let document = resource.get("name")?.spelled();
    let what = match resource.get("parameters").and_then(|parameters| parameters.get("commands")) {
        Some(commands) => Provisioning { tasks: vec![Task::Run(vec![commands.clone()])], unread: Vec::new() },
        None if document.starts_with("AWS-") && !["Ansible", "Script"].iter().any(|it| document.contains(it)) => {
            return None;
        }
        None => Provisioning::by_tool(format!("what {} does", resource.address), &resource.body),
    };
    let is_tagged = |machine: &Machine<'_>| {
        resource.items_of("targets").iter().any(|target| {
            let tag = target.get("key").and_then(|key| machine.tag(key.as_str()?.strip_prefix("tag:")?));
            tag.is_some_and(|tag| target.items_of("values").iter().any(|value| value.is_identical_to(tag)))
        })
    };
    let named = ["targets", "instance_id"].into_iter().filter_map(|name| resource.get(name));
    Some((named.flat_map(|value| hosts.in_value(value)).chain(machines.iter().positions(is_tagged)).collect(), what))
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
    fn by_tool(name: String, written: &Value) -> Self {
        Self { tasks: Vec::new(), unread: vec![Unread::at(written, name, false)] }
    }

    /// A file that cannot be read matters only if it is run, and is then a script that is not in the files.
    fn upload(&mut self, block: &Value, user: Option<&Value>, root: &Root<'_>) {
        let Some(destination) = block.get("destination") else { return };
        let content = block.get("content").cloned().or_else(|| root.file(block.get("source")?).ok());
        // Terraform downloads it itself, so it is a file like any other that is not here.
        if content.as_ref().and_then(Value::as_reference).is_some_and(|from| from.address.kind() == "http") {
            return;
        }
        let Some(path) = destination.as_str() else {
            return self.tasks.extend(content.map(|content| Task::Write { path: destination.clone(), content }));
        };
        let files = match (content, block.get("source")) {
            (Some(content), _) => vec![(path.to_owned(), content)],
            (None, source) => source.map(|source| folder(source, path, root)).unwrap_or_default(),
        };
        for (path, content) in files {
            let paths = spellings(&path, user.and_then(Value::as_str));
            self.tasks.extend(paths.iter().map(|path| Task::write(path, content.clone())));
        }
    }
}

/// Where the files of a folder land. Without a `/` at the end of `source`, the folder itself is copied.
fn folder(source: &Value, destination: &str, root: &Root<'_>) -> Vec<(String, Value)> {
    let Some(written) = source.as_str() else { return Vec::new() };
    let folder = root.configuration.folder.join(written);
    let base = if written.ends_with('/') { folder.clone() } else { folder.parent() };
    let paths = root.tree.files_under(&folder).unwrap_or_default().into_iter();
    let paths = paths.filter(|path| UPLOADED_ENDINGS.iter().any(|ending| path.as_str().ends_with(ending)));
    let files = paths.take(MAX_UPLOADED).filter_map(|path| {
        let inner = path.as_str().strip_prefix(base.as_str())?.trim_start_matches('/');
        let landing = format!("{}/{inner}", destination.trim_end_matches('/'));
        let bytes = root.tree.read(&path).ok()??;
        Some((landing, Value::of_file(path, bytes, source.span())))
    });
    files.collect()
}

/// The ways in which commands can name `path`. They start in the user's home, and the shell reader takes `~` for `/root`.
fn spellings(path: &str, user: Option<&str>) -> Vec<String> {
    let (user, inner) = match path.strip_prefix("/home/").and_then(|rest| rest.split_once('/')) {
        Some((owner, inner)) if user.is_none_or(|user| user == owner) => (Some(owner), inner),
        _ if path.starts_with('/') => return vec![path.to_owned()],
        _ => (user, path.trim_start_matches("~/").trim_start_matches("./")),
    };
    let in_home = user.map(|user| format!("/home/{user}/{inner}"));
    [inner.to_owned(), format!("/root/{inner}")].into_iter().chain(in_home).collect()
}

fn is_outside_home(path: &str) -> bool {
    path.starts_with('/') && !path.starts_with("/home/") && !path.starts_with("/root/")
}

fn remote(Provisioner { body, connection }: &Provisioner, root: &Root<'_>) -> Provisioning {
    let setting = |name| connection.as_ref()?.get(name);
    if setting("type").and_then(Value::as_str) == Some("winrm") && body.get("destination").is_none() {
        return Provisioning::by_tool("what runs over WinRM".to_owned(), body);
    }
    let mut provisioning = Provisioning::default();
    provisioning.upload(body, setting("user"), root);
    // Terraform uploads with the mode 0644. A file in a home folder has several names here, and `chmod` may use any.
    let uploads = provisioning.tasks.iter().filter_map(|task| match task {
        Task::Write { path, .. } if path.as_str().is_some_and(is_outside_home) => Some(Task::deny_execute(path)),
        _ => None,
    });
    provisioning.tasks.extend(uploads.collect_vec());
    let plain_user = setting("user").and_then(Value::as_str).filter(|user| *user != "root");
    let goes_on = body.str_of("on_failure") == Some("continue");
    if let (Some(user), Some(destination), false) = (plain_user.map(str::to_owned), body.get("destination"), goes_on) {
        let upload = move |path: &Text| vec![BootAction::UploadAs { user: user.clone(), path: path.clone() }];
        provisioning.tasks.insert(0, Task::Document(destination.clone(), Rc::new(upload)));
    }
    // Terraform joins the inline commands into one script.
    let mut scripts = Vec::from_iter(body.get("inline").map(|lines| lines.items().to_vec()));
    for path in body.get("script").into_iter().chain(body.items_of("scripts")) {
        match root.file(path) {
            Ok(script) => scripts.push(vec![script]),
            Err(_) => provisioning.unread.push(Unread::at(path, path.spelled(), true)),
        }
    }
    for mut lines in scripts {
        let first = lines.first().map(|line| line.script().text().lines().next().unwrap_or_default().to_owned());
        // Terraform gives a script that has no `#!` line this one. A line that is not known may be one.
        let is_known = lines.first().is_some_and(|line| line.as_symbol().is_none());
        let interpreter = first.filter(|line| line.starts_with("#!") || !is_known).unwrap_or("#!/bin/sh".to_owned());
        if goes_on {
            lines.insert(0, Value::string("(", body.span()));
            lines.push(Value::string(") || true", body.span()));
        }
        if interpreter.starts_with("#!") {
            lines.insert(0, Value::string(&interpreter, body.span()));
        }
        provisioning.tasks.push(match plain_user {
            Some(user) => Task::RunAs { user: user.to_owned(), lines },
            None => Task::Run(lines),
        });
    }
    provisioning
}

fn ssh_resource(resource: &Resource, root: &Root<'_>) -> Provisioning {
    let each = |name| resource.items_of(name).iter().map(|command| Task::Run(vec![command.clone()]));
    let mut provisioning = Provisioning { tasks: each("pre_commands").collect(), unread: Vec::new() };
    for file in resource.items_of("file") {
        provisioning.upload(file, resource.get("user"), root);
    }
    provisioning.tasks.extend(each("commands"));
    provisioning
}

fn elsewhere(resource: &Resource) -> Flow {
    let reason = "it sets up a host that is none of the machines in the files";
    let help = "connect to an attribute of the machine's resource, such as its `public_ip`, or accept this unknown";
    let doubt = Obstacle::unknown(reason, help).by(resource.address.as_str()).at(resource.span.first_line());
    Flow::untraced(FlowSource::named(resource.address.as_str()), doubt)
}
