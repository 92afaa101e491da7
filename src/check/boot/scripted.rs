//! A machine whose user-data people wrote: a shell script, or anything else that cloud-init takes.

use super::{MachineBoot, Root, Unread, calls, effects, needs, startup_script, stored};
use crate::check::events::{Boot, BootingMachine, Key, OpaqueForm, Task};
use crate::check::{Builtin, Demand, Host, Machine, Need, NetworkEffect};
use crate::net::METADATA_IPV4;
use crate::source::Result;

/// Takes any machine that has user-data, a provisioner or an agent that joins by itself, so it is the last format to be asked.
pub fn read(machine: &Machine<'_>, root: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Ok(user_data) = machine.user_data else { return Ok(None) };
    let joins_by_itself = machine.known_image.is_some_and(|image| image.has(Builtin::EcsAgent));
    let is_set_up = startup_script::is_given(machine) || root.setup.provisioning.contains_key(machine.id());
    if user_data.is_none() && !is_set_up && !joins_by_itself {
        return Ok(None);
    }
    Ok(Some(follow(machine, root, Vec::from_iter(user_data.cloned().map(Task::UserData)))))
}

/// Follows what the machine's user-data does, and then its provisioners.
pub fn follow(machine: &Machine<'_>, root: &Root<'_>, mut tasks: Vec<Task>) -> MachineBoot {
    tasks.extend(startup_script::task(machine));
    let has_user_data = !tasks.is_empty();
    let provisioning = root.setup.provisioning.get(machine.id()).cloned().unwrap_or_default();
    tasks.extend(provisioning.tasks);
    let mut script = Boot::of_tasks(&tasks, &[], BootingMachine::from(machine));
    // What a boot fetches is known only once it has been followed.
    let found = |key: &Key| match key {
        Key::Metadata(name) => Some((key.clone(), machine.metadata_at(name)?)),
        _ => Some((key.clone(), root.setup.stored.get(key)?)),
    };
    let fetched: Vec<_> = stored::fetched_keys(&script).filter_map(found).collect();
    if !fetched.is_empty() {
        script = Boot::of_tasks(&tasks, &fetched, BootingMachine::from(machine));
    }

    let mut boot = MachineBoot::from(script);
    boot.unread.extend(provisioning.unread);
    startup_script::add_the_rest(machine, &mut boot);
    if boot.unread.is_empty() && !boot.kinds().any(effects::may_masquerade) {
        boot.effects.push(NetworkEffect::ForwardsNothing);
    }
    let required = boot.needs.iter().filter(|need| need.demand != Demand::Optional);
    let asks_metadata = required.flat_map(|need| &need.endpoints).any(|to| to.host == Host::Ip(METADATA_IPV4));
    if has_user_data && !asks_metadata {
        boot.needs.push(Need::metadata());
    }
    boot
}

impl From<Boot> for MachineBoot {
    fn from(script: Boot) -> Self {
        Self {
            needs: needs::of(&script),
            calls: calls::of(&script),
            effects: effects::of(&script),
            founds: script.founds_cluster(),
            unread: unread(&script),
            scripts: vec![script],
            ..Self::default()
        }
    }
}

/// The scripts that it runs and that are not followed, and the joins whose address is not in the files.
fn unread(script: &Boot) -> Vec<Unread> {
    let mut found = Vec::new();
    for event in &script.events {
        let (name, is_missing) = match (event.kind.opaque(), event.kind.member()) {
            (Some(opaque), _) if opaque.is_unread() => (opaque.name.clone(), !matches!(opaque.form, OpaqueForm::Tool)),
            (_, Some(member)) if member.lacks_address && member.refusals.is_empty() => {
                (format!("the address at which {} joins", member.software.name), true)
            }
            _ => continue,
        };
        found.push(Unread { name, is_missing, place: event.place.clone(), branch: event.branch.clone() });
    }
    found
}
