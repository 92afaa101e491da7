//! What a boot does to its own machine: the units that it starts, the servers that it runs, and reboots.

use std::collections::HashSet;

use super::{Followed, Invocation, clients, opaque};
use crate::check::events::{
    EventKind, FirewallChange, HostChange, Offer, Opaque, OpaqueForm, OpenPort, ServedFile, ServedFolder,
};
use crate::check::programs::{FirewallTool, table};
use crate::check::{Need, Obstacle};
use crate::userdata::{Stage, Text};

/// What the steps so far have put on the machine.
#[derive(Default)]
pub struct MachineState {
    pub has_loaded_images: bool,
    packages: HashSet<String>,
}

impl MachineState {
    pub fn note(&mut self, kinds: &[EventKind]) {
        for kind in kinds {
            if let EventKind::Installs(package) = kind {
                self.packages.insert(package.clone());
            }
        }
    }

    /// A package and its unit nearly always share the start of their names.
    fn has_package_of(&self, unit: &str) -> bool {
        let is_its = |package: &String| !package.is_empty() && (package.contains(unit) || unit.starts_with(package));
        self.packages.iter().any(is_its)
    }
}

pub fn units(boot: &Followed, run: &Invocation<'_>, operands: &[Text], machine: &MachineState) -> Vec<EventKind> {
    // `service NAME start`
    let names = if run.program() == "service" { operands.get(..1).unwrap_or_default() } else { operands };
    names.iter().flat_map(|name| unit(boot, name, machine)).collect()
}

/// What starting a unit means, besides the commands of it that the shell reader follows.
pub fn unit(boot: &Followed, name: &str, machine: &MachineState) -> Vec<EventKind> {
    let name = name.rsplit('/').next().unwrap_or(name).trim_end_matches(".service");
    let mut kinds = vec![EventKind::Starts(name.to_owned())];
    if name.ends_with(".mount") {
        kinds.extend(clients::mount_unit(boot, name));
    }
    let is_followed = boot.transcript.unit(name).is_some_and(|unit| unit.has_commands() || name.contains('.'));
    let is_container = boot.transcript.files.contains_key(&format!("/etc/containers/systemd/{name}.container"));
    let systemd = &table().systemd;
    if is_container || name.ends_with(".target") || systemd.cluster_units.matches(name) {
        return kinds;
    }
    let configs = boot.files(None, &format!("/etc/{name}*"));
    let addresses = opaque::inside_addresses(boot, configs.into_iter().map(|(_, text)| text));
    let name = boot.spell(name);
    if is_followed || systemd.known_units.matches(&name) {
        let reason = format!("the settings of {name} name this address, so it may dial it");
        let doubt = Obstacle::unknown(reason, "open the way if it does, and otherwise accept this unknown");
        let need = |endpoint| Need { doubt: Some(doubt.clone()), ..Need::one(Need::GIVEN_ADDRESS, endpoint) };
        kinds.extend(addresses.into_iter().map(need).map(EventKind::Dials));
    } else {
        let form = if machine.has_package_of(&name) { OpaqueForm::Workload } else { OpaqueForm::Program };
        kinds.push(EventKind::Opaque(Opaque { addresses, ..Opaque::new(name, form) }));
    }
    kinds
}

/// Of the units that a boot stops, only a firewall's matters.
pub fn stopped(units: &[Text]) -> Vec<EventKind> {
    let tool = |unit: &Text| match unit.trim_end_matches(".service") {
        "ufw" => Some(FirewallTool::Ufw),
        "firewalld" => Some(FirewallTool::Firewalld),
        _ => None,
    };
    units
        .iter()
        .filter_map(tool)
        .map(|tool| EventKind::Sets(HostChange::Firewall(tool, FirewallChange::Disable)))
        .collect()
}

/// `python3 -m http.server`
pub fn file_server(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    let Ok(port) = run.arguments.operands.first().map_or(Ok(8000), |port| port.parse()) else {
        return opaque::program(boot, run);
    };
    let folder = run.arguments.value("-d --directory").filter(|folder| folder.starts_with('/'));
    let mut files = Vec::new();
    for (path, file) in &boot.transcript.files {
        let made_by = boot.transcript.sources(&file.text).first().copied();
        files.push(ServedFile { path: path.clone(), after_steps: file.after_steps, made_by });
    }
    let folder = ServedFolder { path: folder.map(|folder| folder.trim_end_matches('/').to_owned()), files };
    vec![EventKind::Serves(OpenPort { port, offer: Offer::Files(folder) })]
}

/// `socat TCP-LISTEN:PORT TCP:HOST:PORT`
pub fn relay(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    let address = |word: &Text, is_wanted: fn(&str) -> bool| {
        let (kind, rest) = word.split_once(':')?;
        is_wanted(&kind.to_ascii_uppercase()).then(|| word.part(rest.split(',').next().unwrap_or(rest)))
    };
    let [listened, dialled] = run.arguments.operands.as_slice() else { return opaque::program(boot, run) };
    let Some(Ok(port)) = address(listened, |kind| kind.ends_with("-LISTEN")).map(|port| port.parse()) else {
        return opaque::program(boot, run);
    };
    let onward = address(dialled, |kind| kind.starts_with("TCP")).map(|address| boot.endpoint(&address, port));
    vec![EventKind::Serves(OpenPort { port, offer: Offer::Relay(Vec::from_iter(onward)) })]
}

/// cloud-init starts its scripts once, so only a reboot that one of them is certain to wait for cuts them short.
pub fn reboot(run: &Invocation<'_>) -> Vec<EventKind> {
    let step = run.step;
    if step.conditional || step.background || step.stage != Some(Stage::Final) {
        return Vec::new();
    }
    vec![EventKind::Reboots]
}
