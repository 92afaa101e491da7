//! A machine whose user-data people wrote: a shell script, or anything else that cloud-init takes.

use super::{Boot, Instance, Task};
use crate::check::boot::{MachineBoot, Root};
use crate::check::{Demand, Host, Machine, Need};
use crate::net::METADATA_IPV4;
use crate::source::Result;

/// Takes any machine that has user-data or a provisioner, so it is the last format to be asked.
pub fn read(machine: &Machine<'_>, root: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Ok(user_data) = machine.user_data else { return Ok(None) };
    let is_set_up = user_data.is_some() || root.setup.provisioning.contains_key(machine.id());
    Ok(is_set_up.then(|| follow(machine, root, Vec::from_iter(user_data.cloned().map(Task::UserData)))))
}

/// Follows what the machine's user-data does, and then its provisioners.
pub fn follow(machine: &Machine<'_>, root: &Root<'_>, mut tasks: Vec<Task>) -> MachineBoot {
    let (has_user_data, provisioning) = (!tasks.is_empty(), root.setup.provisioning.get(machine.id()));
    tasks.extend(provisioning.into_iter().flat_map(|it| it.tasks.clone()));
    let mut script = Boot::of_tasks(&tasks, &[], Instance::from(machine));
    // What a boot fetches is known only once it has been followed.
    let stored: Vec<_> =
        script.fetched_keys().filter_map(|key| Some((key.clone(), root.setup.stored.get(&key)?))).collect();
    if !stored.is_empty() {
        script = Boot::of_tasks(&tasks, &stored, Instance::from(machine));
    }
    let mut flows = script.proxied_metadata(&machine.source);
    flows.extend(script.waits_for_itself(&machine.source));
    flows.extend(script.joins_another(&machine.source));
    let mut boot = MachineBoot { flows, ..MachineBoot::from(script) };
    boot.unread.extend(provisioning.into_iter().flat_map(|it| it.unread.clone()));
    let required = boot.needs.iter().filter(|need| need.demand != Demand::Optional);
    let asks_metadata =
        required.flat_map(|need| &need.endpoints).any(|dialled| dialled.host == Host::Ip(METADATA_IPV4));
    boot.needs.extend((has_user_data && !asks_metadata).then(Need::metadata));
    boot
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
