//! `additionalUserData`: the parts of a machine's user-data beside kOps's own script.

use std::rc::Rc;

use super::boot_config::is_kops_script;
use crate::check::Machine;
use crate::check::boot::{self, MachineBoot, Root};
use crate::check::events::{Boot, BootingMachine, Task};
use crate::userdata::{self, BootAction, Text};

/// What those parts do, if there are any. They are judged as any user-data is, on a machine that nodeup joins.
pub fn read(machine: &Machine<'_>, user_data: &Text, root: &Root<'_>) -> Option<MachineBoot> {
    let Ok(Some(value)) = machine.user_data else { return None };
    if other_parts(user_data).is_empty() {
        return None;
    }
    let task = Task::Document(value.clone(), Rc::new(|text| vec![BootAction::CloudInit(other_parts(text))]));
    let script = Boot::of_tasks(&[task], &[], BootingMachine::from(machine));
    let mut boot = MachineBoot { always_joins: true, ..MachineBoot::from(script) };
    boot::opaque::apply_facts(&mut boot, root);
    boot::charge_scripts(machine, &mut boot, true);
    Some(boot)
}

fn other_parts(user_data: &Text) -> Vec<userdata::Part> {
    // It has been unwrapped once already, to find kOps's script.
    let mut parts = userdata::unwrap(user_data.clone()).unwrap_or_default();
    parts.retain(|part| !is_kops_script(part));
    parts
}
