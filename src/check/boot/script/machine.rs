//! A machine whose user-data people wrote: a shell script, or anything else that cloud-init takes.

use super::{Boot, Instance};
use crate::check::boot::{MachineBoot, Root};
use crate::check::{Host, Machine, Need};
use crate::net::METADATA_IPV4;
use crate::source::diagnostic::Result;

/// Takes any machine that has user-data, so it is the last format to be asked.
pub fn read(machine: &Machine<'_>, _: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Ok(Some(user_data)) = machine.user_data else { return Ok(None) };
    let script = Boot::of_value(user_data, Instance::from(machine));
    let flows = script.proxied_metadata(&machine.source);
    let mut boot = MachineBoot { flows, ..MachineBoot::from(script) };
    if !boot.needs.iter().flat_map(|need| &need.endpoints).any(|dialled| dialled.host == Host::Ip(METADATA_IPV4)) {
        boot.needs.push(Need::metadata());
    }
    Ok(Some(boot))
}

impl<'a> From<&Machine<'a>> for Instance<'a> {
    fn from(machine: &Machine<'a>) -> Self {
        Self { region: machine.region, address: machine.address, has_twins: machine.has_twins() }
    }
}

impl From<Boot> for MachineBoot {
    fn from(script: Boot) -> Self {
        let needs = script.dials();
        let secrets = script.sensitive_hosts.borrow().iter().map(Host::to_string).collect();
        let (founds, unread) = (script.founds_cluster(), script.unread_scripts());
        Self { needs, secrets, founds, unread, scripts: vec![script], ..Self::default() }
    }
}
