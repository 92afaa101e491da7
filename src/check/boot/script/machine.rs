//! A machine whose user-data people wrote: a shell script, or anything else that cloud-init takes.

use super::{Boot, Instance};
use crate::check::boot::{MachineBoot, Root};
use crate::check::{Demand, Host, Machine, Need};
use crate::net::METADATA_IPV4;
use crate::source::diagnostic::Result;

/// Takes any machine that has user-data, so it is the last format to be asked.
pub fn read(machine: &Machine<'_>, _: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Ok(Some(user_data)) = machine.user_data else { return Ok(None) };
    let script = Boot::of_value(user_data, Instance::from(machine));
    let mut flows = script.proxied_metadata(&machine.source);
    flows.extend(script.waits_for_itself(&machine.source));
    let mut boot = MachineBoot { flows, ..MachineBoot::from(script) };
    if !boot
        .needs
        .iter()
        .filter(|need| need.demand != Demand::Optional)
        .flat_map(|need| &need.endpoints)
        .any(|dialled| dialled.host == Host::Ip(METADATA_IPV4))
    {
        boot.needs.push(Need::metadata());
    }
    Ok(Some(boot))
}

impl<'a> From<&'a Machine<'a>> for Instance<'a> {
    fn from(machine: &'a Machine<'a>) -> Self {
        Self {
            region: machine.region,
            address: machine.address,
            has_twins: machine.has_twins(),
            distribution: machine.distribution,
            tags: &machine.tags,
        }
    }
}

impl From<Boot> for MachineBoot {
    fn from(script: Boot) -> Self {
        let needs = script.dials();
        let secrets = script.sensitive_hosts.borrow().iter().map(Host::to_string).collect();
        let (founds, unread) = (script.founds_cluster(), script.unread_scripts());
        Self { needs, secrets, effects: script.effects(), founds, unread, scripts: vec![script], ..Self::default() }
    }
}
