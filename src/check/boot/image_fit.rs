//! User-data of a kind that nothing on the machine's image reads.

use itertools::Itertools;

use super::{MachineBoot, Root, eks, ignition, talos};
use crate::check::{BootFormat, KnownImage, Machine, Obstacle};
use crate::terraform::Value;
use crate::userdata::{self, PartKind, Text};

pub fn check<'a>(machines: &[Machine<'a>], boots: &mut [Option<MachineBoot>], root: &Root<'a>) {
    for (machine, boot) in machines.iter().zip(boots) {
        let (Ok(Some(user_data)), Some(boot)) = (&machine.user_data, boot) else { continue };
        let Some(obstacle) = uncompiled(user_data).or_else(|| misfit(machine.known_image?, user_data, root)) else {
            continue;
        };
        let obstacle = obstacle.at(user_data.span().first_line());
        let obstacle = obstacle.headline(format!("nothing on {} reads its user-data", machine.source.name));
        boot.flows.push(machine.complaint("its user-data", obstacle));
    }
}

fn uncompiled(user_data: &Value) -> Option<Obstacle> {
    if !ignition::is_butane(user_data) {
        return None;
    }
    let reason = "this is Butane, and Ignition takes only the JSON that it compiles to";
    Some(Obstacle::bad_config(reason, "pass it through `data \"ct_config\"`, and use its `rendered`"))
}

fn misfit(image: KnownImage, user_data: &Value, root: &Root<'_>) -> Option<Obstacle> {
    let takes = image.takes();
    // The reader of EKS's nodes says more exactly what those need.
    if takes.is_empty() || eks::is_for_nodes(image) {
        return None;
    }
    let given = format_of(user_data, root)?;
    if takes.contains(&given) || (given == BootFormat::CloudInit && suits_coreos_cloudinit(takes, user_data)) {
        return None;
    }
    let reason = format!("this is {given}, and {} takes only {}", image.name(), takes.iter().join(" or "));
    let help = "write the user-data in the image's format, or choose an image that reads this one";
    if image.is_stock() {
        return Some(Obstacle::bad_config(reason, help));
    }
    let reason = format!("{reason}, unless this image adds to it");
    Some(Obstacle::unknown(reason, format!("{help}; accept this unknown if it does")))
}

fn format_of<'a>(user_data: &'a Value, root: &Root<'a>) -> Option<BootFormat> {
    if let Some(format) = ignition::format_of(user_data, root) {
        return Some(format);
    }
    if talos::is_config(user_data, root) {
        return Some(BootFormat::Talos);
    }
    let parts = userdata::unwrap(Text::from(user_data.script().text())).ok()?;
    parts.iter().any(|part| part.kind != PartKind::Other).then_some(BootFormat::CloudInit)
}

/// It runs scripts and writes files as cloud-init does, but has no `runcmd`, `bootcmd` or `packages`.
fn suits_coreos_cloudinit(takes: &[BootFormat], user_data: &Value) -> bool {
    let configs = user_data.documents().unwrap_or_default();
    let has = |key| configs.iter().any(|config| config.get(key).is_some());
    takes.contains(&BootFormat::CoreosCloudinit) && !["runcmd", "bootcmd", "packages"].into_iter().any(has)
}
