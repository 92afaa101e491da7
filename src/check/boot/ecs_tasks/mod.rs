//! The tasks of ECS services. On Fargate a task is a machine, which fetches its image and secrets and opens its logs
//! through its own interface. On a host, only its secrets need the execution role.

mod container;

use std::collections::HashSet;

use super::{MachineBoot, Root};
use crate::check::{ApiCall, CallSubject, Doubt, Flow, FlowSource, Id, Known, Machine, Obstacle, Signer};
use crate::source::Result;
use crate::terraform::{Configuration, Mode, Resource, Value};
use container::TaskStart;

const SERVICES: [&str; 2] = ["aws_ecs_service", "aws_ecs_task_set"];
const DEFINITION: &str = "aws_ecs_task_definition";

/// On these, AWS's own interface logs in to ECR and fetches secrets.
const OLD_PLATFORMS: [&str; 4] = ["1.0.0", "1.1.0", "1.2.0", "1.3.0"];

/// `None` unless the machine stands for a service's tasks on Fargate.
pub fn read(machine: &Machine<'_>, root: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Some(service) = machine.resource.filter(|it| SERVICES.contains(&it.address.kind())) else { return Ok(None) };
    let platform = service.str_of("platform_version").unwrap_or_default();
    let mut start = TaskStart::new(machine.region, OLD_PLATFORMS.contains(&platform));
    let definition = match machine.user_data.clone().and(definition_of(service, root.configuration)) {
        Ok(definition) => definition,
        Err(why) => return Ok(Some(MachineBoot::untraced(machine, why))),
    };
    for container in containers_of(definition) {
        match container {
            Ok(container) => {
                start.pull_image(&container);
                start.fetch_secrets(&container);
                start.open_logs(&container);
                start.mount_volumes(&container, definition);
                start.dial_databases(&container);
            }
            Err(why) => start.boot.flows.push(Flow::untraced(machine.source.clone(), why)),
        }
    }
    // ECS assumes the role whether or not it has a call to make.
    if execution_role(definition).is_some() {
        start.boot.calls.push(ApiCall::new("sts:GetCallerIdentity", CallSubject::Nothing, "its execution role"));
    }
    Ok(Some(MachineBoot { signer: signer(definition), ..start.boot }))
}

/// A service whose tasks run on hosts.
pub struct HostedTasks<'a> {
    pub service: Machine<'a>,
    pub signer: Signer,
    pub calls: Vec<ApiCall>,
}

/// The services that are not among `machines`. Their hosts pull their images, so they are no machines themselves.
pub fn on_hosts<'a>(machines: &[Machine<'a>], configuration: &'a Configuration) -> Vec<HostedTasks<'a>> {
    let on_fargate: HashSet<&Id> = machines.iter().map(Machine::id).collect();
    let mut hosted = Vec::new();
    for service in configuration.managed().filter(|it| SERVICES.contains(&it.address.kind())) {
        let source = FlowSource::named(service.address.as_str());
        if on_fargate.contains(&source.id) {
            continue;
        }
        let Ok(definition) = definition_of(service, configuration) else { continue };
        let region = service.region_name();
        let mut start = TaskStart::new(region, false);
        for container in containers_of(definition).into_iter().flatten() {
            start.fetch_secrets(&container);
        }
        let service = Machine { region, ..Machine::new(source, Some(service)) };
        hosted.push(HostedTasks { service, signer: signer(definition), calls: start.boot.calls });
    }
    hosted
}

fn execution_role(definition: &Resource) -> Option<&Value> {
    definition.get("execution_role_arn").filter(|role| role.as_str() != Some(""))
}

fn signer(definition: &Resource) -> Signer {
    Signer::Task { role: execution_role(definition).cloned(), definition: definition.span.first_line() }
}

/// By its ARN, or by its family with or without a revision.
fn definition_of<'a>(service: &'a Resource, configuration: &'a Configuration) -> Known<&'a Resource> {
    let unseen = || {
        let reason =
            format!("the task definition of {} is not in the files, so its image is not known", service.address);
        let help = "check with `--state` of the root module that has it, or accept this unknown";
        Doubt::from(Obstacle::unknown(reason, help).rooted_in("unseen task definition").at(service.span.first_line()))
    };
    let referred = |value| configuration.referred_by(value).into_iter().find(|it| it.address.kind() == DEFINITION);
    let mut name = service.get("task_definition").ok_or_else(unseen)?;
    // A data source finds the latest revision of a family.
    if let Some(lookup) = referred(name).filter(|it| it.address.mode() == Mode::Data) {
        name = lookup.get("task_definition").ok_or_else(unseen)?;
    }
    if let Some(definition) = referred(name).filter(|it| it.address.is_managed()) {
        return Ok(definition);
    }
    let spelled = name.spelled();
    let last = spelled.split_once(":task-definition/").map_or(spelled.as_str(), |(_, last)| last);
    let has_family = |definition: &&Resource| {
        let family = definition.get("family").map(Value::spelled).unwrap_or_default();
        last.strip_prefix(&family).is_some_and(|revision| revision.is_empty() || revision.starts_with(':'))
    };
    configuration.managed().filter(|it| it.address.kind() == DEFINITION).find(has_family).ok_or_else(unseen)
}

/// Each container, or why it is not known.
fn containers_of(definition: &Resource) -> Vec<Known<Value>> {
    let unread = |value: &Value| match value.why_unknown() {
        Some(unknown) => Doubt::from(&unknown),
        None => {
            let reason =
                format!("the `container_definitions` of {} are not a JSON list of objects", definition.address);
            Obstacle::unknown(reason, "correct them").at(value.span().first_line()).into()
        }
    };
    let Some(text) = definition.get("container_definitions") else { return vec![Err(unread(&definition.body))] };
    let documents = text.documents().unwrap_or_default();
    let items = documents.iter().flat_map(Value::items);
    let containers: Vec<_> =
        items.map(|it| if it.entries().is_empty() { Err(unread(it)) } else { Ok(it.clone()) }).collect();
    if containers.is_empty() { vec![Err(unread(text))] } else { containers }
}
