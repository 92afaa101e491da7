//! Which launch templates and launch configurations a resource starts its machines from.

use itertools::Itertools;

use super::Reader;
use super::values::Attributes;
use crate::check::{Doubt, Id, Known};
use crate::terraform::{Resource, Value};

impl<'a> Reader<'a> {
    /// Each instance type of a mixed group may have a template of its own.
    pub(super) fn templates_of(&self, resource: &'a Resource) -> Vec<Known<Id>> {
        let nested = |block: &'a Value, name| block.items_of(name).first();
        let named = |block: &Value| {
            let name = block.first(&["id", "launch_template_id", "name", "launch_template_name"])?;
            Some(self.named("aws_launch_template", name))
        };
        let mixed =
            nested(&resource.body, "mixed_instances_policy").and_then(|policy| nested(policy, "launch_template"));
        let specified = |block| nested(block, "launch_template_specification").and_then(named);
        let Some(usual) = nested(&resource.body, "launch_template").and_then(named).or(mixed.and_then(specified))
        else {
            let configuration = resource.body.first(&["launch_configuration"]);
            return Vec::from_iter(configuration.map(|name| self.named("aws_launch_configuration", name)));
        };
        let overrides = mixed.map_or(&[][..], |mixed| mixed.items_of("override"));
        let own = overrides
            .iter()
            .map(|block| if block.as_unknown().is_some() { None } else { specified(block) })
            .collect_vec();
        let uses_usual = own.is_empty() || own.contains(&None) || overrides.iter().all(|it| it.may_exist().is_some());
        let templates = uses_usual.then_some(usual).into_iter().chain(own.into_iter().flatten());
        templates.unique_by(|id| id.clone().ok()).collect()
    }

    pub(super) fn template(&mut self, id: Known<Id>) -> Known<&'a Resource> {
        let id = id?;
        let template = self.inventory.made(&id);
        let reason = || format!("the launch template {id} is not in the files");
        self.used_templates.insert(id.clone());
        template.ok_or_else(|| Doubt::new(reason(), "check the module that declares it"))
    }

    pub(super) fn template_body(&self, resource: &'a Resource) -> Option<&'a Value> {
        let id = self.templates_of(resource).into_iter().next()?.ok()?;
        self.inventory.made(&id).map(|template| &template.body)
    }
}

/// Each change to a launch template makes a new version, and the files show only the latest.
pub(super) fn assumed_version(resource: &Resource, template: Option<&Resource>) -> Option<String> {
    let mixed = resource.items_of("mixed_instances_policy").iter().flat_map(|it| it.items_of("launch_template"));
    let mixed = mixed.flat_map(|it| it.items_of("launch_template_specification"));
    let version = resource.items_of("launch_template").iter().chain(mixed).next()?.get("version")?.as_i64()?;
    let template = template?;
    if template.get("latest_version").and_then(Value::as_i64) == Some(version) {
        return None;
    }
    Some(format!("assumed: version {version} of {} is the template as written", template.address))
}
