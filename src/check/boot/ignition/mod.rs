//! Ignition, and Butane, which is compiled to it: files to write, and systemd units to start.

mod config;
mod gather;

use std::rc::Rc;

use super::{MachineBoot, Root, script};
use crate::check::{Flow, Machine, Obstacle};
use crate::source::Result;
use config::{ConfigReader, Units};

pub fn read(machine: &Machine<'_>, root: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Ok(Some(user_data)) = machine.user_data else { return Ok(None) };
    let follow = |units| {
        let settings = ConfigReader { region: machine.region.map(Rc::from), units, ..ConfigReader::default() };
        Some(script::follow(machine, root, gather::tasks(user_data, settings, root)?))
    };
    let Some(mut boot) = follow(Units::Enabled) else { return Ok(None) };
    if !boot.takes_part() && follow(Units::All).is_some_and(|meant| meant.takes_part()) {
        let reason = "the unit that joins or founds the cluster is not enabled, and nothing in the config starts it";
        let doubt = Obstacle::unknown(reason, "give it `enabled: true`, or accept this unknown if the image starts it");
        boot.flows.push(Flow::new(
            machine.source.clone(),
            "",
            "its cluster",
            doubt.at(user_data.span().first_line()).into(),
        ));
    }
    Ok(Some(boot))
}
