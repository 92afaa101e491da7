//! `remote-exec` and `file` provisioners, on a machine's own resource or on one that connects to it.

use std::collections::HashMap;

use super::{MachineBoot, Root, Unread};
use crate::check::Machine;

pub fn add(machines: &[Machine<'_>], boots: &mut [Option<MachineBoot>], root: &Root<'_>) {
    let ids = machines
        .iter()
        .enumerate()
        .flat_map(|(index, machine)| machine.aliases.iter().chain([machine.id()]).map(move |id| (&**id, index)));
    let by_id: HashMap<&str, usize> = ids.collect();
    for resource in &root.configuration.resources {
        for provisioner in &resource.provisioners {
            let host = provisioner.connection.as_ref().and_then(|connection| connection.get("host"));
            let references = host.map(|host| host.references()).unwrap_or_default();
            let mut addresses = references.iter().map(|reference| &reference.address).chain([&resource.address]);
            let Some(index) = addresses.find_map(|address| by_id.get(address.as_str())) else { continue };
            let (name, place) = (format!("the provisioner of {}", resource.address), provisioner.body.span());
            boots[*index].get_or_insert_default().unread.push(Unread { name, place: Some(place.first_line()) });
        }
    }
}
