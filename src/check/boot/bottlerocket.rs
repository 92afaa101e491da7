//! Bottlerocket for ECS. It runs no script, and writes the ECS agent's configuration from the TOML in its user-data.

use std::rc::Rc;

use super::{MachineBoot, Root, scripted};
use crate::check::Machine;
use crate::check::events::Task;
use crate::document::{Node, toml};
use crate::source::{Base, Result, Source};
use crate::userdata::{BootAction, Text};

const AGENT_CONFIG: &str = "/etc/ecs/ecs.config";

/// Each setting that matters to the agent, and its variable there.
const VARIABLES: [(&str, &str); 3] =
    [("ecs.cluster", "ECS_CLUSTER"), ("network.https-proxy", "HTTPS_PROXY"), ("network.no-proxy", "NO_PROXY")];

pub fn read(machine: &Machine<'_>, root: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Ok(Some(user_data)) = machine.user_data else { return Ok(None) };
    if settings_in(user_data.script().text()).is_none_or(|settings| settings.get("ecs").is_none()) {
        return Ok(None);
    }
    Ok(Some(scripted::follow(machine, root, vec![Task::Document(user_data.clone(), Rc::new(agent_config))])))
}

fn settings_in(text: &str) -> Option<Node> {
    // Most user-data is large, and no TOML.
    if !text.trim_start().starts_with(['[', '#', 's']) || text.starts_with("#!") {
        return None;
    }
    toml::parse(&Source::new(Base::Tree, "user-data", text)).ok()?.get("settings").cloned()
}

fn agent_config(text: &Text) -> Vec<BootAction> {
    let Some(settings) = settings_in(text) else { return Vec::new() };
    let mut config = Text::default();
    for (path, variable) in VARIABLES {
        let Some(node) = settings.at(path) else { continue };
        let values: Vec<Text> = node.items().iter().chain([node]).filter_map(|item| text.scalar(item)).collect();
        config.push(&Text::derived(&format!("{variable}="), text.place()));
        config.push(&Text::join(&values, ","));
        config.push_str("\n");
    }
    vec![BootAction::Write { path: AGENT_CONFIG.to_owned(), text: config, append: false }]
}
