//! Ignition, and Butane, which is compiled to it: files to write, and systemd units to start.

mod config;
mod gather;
mod local;
mod refusals;

use std::rc::Rc;

use super::{MachineBoot, Root, scripted};
use crate::check::{BootFormat, Flow, Machine, Obstacle};
use crate::source::Result;
use crate::terraform::Value;
use config::{ConfigReader, Units};

pub fn read(machine: &Machine<'_>, root: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Ok(Some(user_data)) = machine.user_data else { return Ok(None) };
    let gather = |units| {
        let settings = ConfigReader { region: machine.region.map(Rc::from), units, ..ConfigReader::default() };
        gather::config(user_data, settings, root)
    };
    let Some(config) = gather(Units::Enabled) else { return Ok(None) };
    let mut boot = scripted::follow(machine, root, config.tasks);
    if let Some(refusal) = config.documents.iter().find_map(|document| refusals::of(document, machine.known_image)) {
        boot.flows.push(machine.complaint("its user-data", refusal));
    }
    if !boot.takes_part()
        && gather(Units::All).is_some_and(|all| scripted::follow(machine, root, all.tasks).takes_part())
    {
        let reason = "the unit that joins or founds the cluster is not enabled, and nothing in the config starts it";
        let doubt = Obstacle::unknown(reason, "give it `enabled: true`, or accept this unknown if the image starts it");
        boot.flows.push(Flow::about(&machine.source, "its cluster", doubt.at(user_data.span().first_line())));
    }
    Ok(Some(boot))
}

/// The version of Ignition that user-data is for, if it is a config. A provider's is taken to be the newer.
pub fn format_of(user_data: &Value, root: &Root<'_>) -> Option<BootFormat> {
    gather::config(user_data, ConfigReader::default(), root)?;
    let configs = user_data.documents().unwrap_or_default();
    let version = configs.first().and_then(|config| config.get("ignition")?.get("version")?.as_str());
    let is_old = version.is_some_and(|version| version.starts_with("2."));
    Some(if is_old { BootFormat::Ignition2 } else { BootFormat::Ignition })
}

pub fn is_butane(user_data: &Value) -> bool {
    // Most user-data is large, and no YAML.
    if !user_data.script().text().lines().any(|line| line.trim_start_matches('"').starts_with("variant")) {
        return false;
    }
    let configs = user_data.documents().unwrap_or_default();
    configs.first().is_some_and(|config| config.get("variant").is_some() && config.get("version").is_some())
}
