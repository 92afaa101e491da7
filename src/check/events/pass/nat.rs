//! What makes a machine a NAT instance: forwarding that is turned on, and a rule that masquerades the right packets.

use ipnet::IpNet;
use itertools::Itertools;

use super::{Followed, Invocation};
use crate::check::events::{EventKind, HostChange};
use crate::check::programs::CommandLine;
use crate::check::{Cause, NetworkEffect, Obstacle};
use crate::userdata::{Step, Text};

/// The names of the setting that makes Linux forward IPv4 packets, in sysctl and in systemd-networkd.
const FORWARDING: [&str; 5] = ["ip_forward", ".forwarding", "/forwarding", "IPForward", "IPv4Forwarding"];
/// The file that `sysctl -p` loads, and the link to it.
const MAIN_SYSCTL_FILES: [&str; 2] = ["/etc/sysctl.conf", "/etc/sysctl.d/99-sysctl.conf"];
/// How the kernel and systemd start the names of network cards. Tunnels and bridges have others.
const CARD_NAMES: [&str; 2] = ["eth", "en"];

/// `sysctl KEY=VALUE`, or a `sed` that edits a file of such settings.
pub fn command(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    let values = forwarding(operands.iter().map(Text::as_str));
    match operands.last() {
        Some(path) if run.program() == "sed" => once_loaded(boot, path, path, values),
        _ => values.into_iter().map(NetworkEffect::Forwards).map(sets).collect(),
    }
}

pub fn file(boot: &Followed, path: &str, text: &Text) -> Vec<EventKind> {
    if path.starts_with("/proc/") {
        let line = format!("{path}={}", text.as_str());
        return forwarding([line.as_str()].into_iter()).into_iter().map(NetworkEffect::Forwards).map(sets).collect();
    }
    let texts = boot.transcript.choices(text);
    let values = texts.iter().flat_map(|text| forwarding(super::settings::setting_lines(text))).collect();
    once_loaded(boot, path, text, values)
}

/// An iptables rule with the target `MASQUERADE` or `SNAT`.
pub fn rule(boot: &Followed, words: &[Text], arguments: &CommandLine) -> EventKind {
    let is_negated = |options: [&str; 2]| {
        words.iter().tuple_windows().any(|(not, option)| not.as_str() == "!" && options.contains(&option.as_str()))
    };
    if !is_negated(["-o", "--out-interface"])
        && let Some(name) = arguments.value("-o --out-interface")
        && let Some(obstacle) = missing_interface(boot, name)
    {
        return sets(NetworkEffect::FailsToForward(obstacle.into()));
    }
    match arguments.value("-s --source").map(|range| range.parse::<IpNet>()) {
        Some(Ok(range)) if !is_negated(["-s", "--source"]) => sets(NetworkEffect::MasqueradesOnly(range)),
        _ => sets(NetworkEffect::Masquerades),
    }
}

/// Whether each of `lines` that says so turns forwarding on or off.
fn forwarding<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<bool> {
    let mut values = Vec::new();
    for line in lines.filter(|line| !line.contains("ipv6")) {
        let Some((_, rest)) = FORWARDING.iter().find_map(|key| line.rsplit_once(key)) else { continue };
        // Without a value, it is only read.
        let Some(value) = rest.trim_start().strip_prefix('=') else { continue };
        values.push(!["0", "no", "false"].iter().any(|off| value.trim_start().starts_with(off)));
    }
    values
}

/// What the `values` that are saved in the file at `path` come to.
fn once_loaded(boot: &Followed, path: &str, written: &Text, values: Vec<bool>) -> Vec<EventKind> {
    if is_loaded(boot, path) {
        return values.into_iter().map(NetworkEffect::Forwards).map(sets).collect();
    }
    if values.last() != Some(&true) {
        return Vec::new();
    }
    let reason = format!("IP forwarding is turned on in {}, but nothing loads that file", boot.spell(path));
    let obstacle = failure(boot, reason, "run `sysctl --system` after writing it", written);
    vec![sets(NetworkEffect::FailsToForward(obstacle.into()))]
}

/// The system has loaded its own sysctl files before cloud-init runs, but not before Ignition does.
fn is_loaded(boot: &Followed, path: &str) -> bool {
    let transcript = &boot.transcript;
    let is_of_sysctl = path.contains("/sysctl") && !path.starts_with("/etc/ufw/");
    let is_there_at_start =
        transcript.parts().next().is_none() && transcript.files.get(path).is_some_and(|file| file.after_steps == 0);
    !is_of_sysctl || is_there_at_start || transcript.reboots || transcript.steps.iter().any(|step| loads(step, path))
}

fn loads(step: &Step, path: &str) -> bool {
    let arguments = step.arguments();
    match step.program() {
        "sysctl" => {
            let Some(option) = arguments.iter().position(|word| is_option_to_load(word)) else { return false };
            let loads_only_main_file =
                option + 1 == arguments.len() && matches!(arguments[option].as_str(), "-p" | "--load");
            !loads_only_main_file || MAIN_SYSCTL_FILES.contains(&path)
        }
        "systemctl" | "service" => arguments
            .iter()
            .any(|unit| unit.contains("sysctl") || unit.starts_with("procps") || unit.starts_with("network")),
        program => matches!(program, "systemd-sysctl" | "procps"),
    }
}

fn is_option_to_load(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(long) => long == "system" || long.starts_with("load"),
        None => word.starts_with('-') && word.contains(['p', 'f']),
    }
}

/// Why no network card of the machine has this name.
fn missing_interface(boot: &Followed, name: &Text) -> Option<Obstacle> {
    let (image, instance_type) = (boot.given.image?, boot.given.instance_type.as_ref()?);
    let names = image.interface_names(instance_type)?;
    let is_card = CARD_NAMES.iter().any(|start| name.starts_with(start));
    if !is_card || !boot.is_known(name) || names.matches(name) || name.as_str() == "en+" {
        return None;
    }
    let reason = format!(
        "the rule masquerades what leaves by {}, but on a {instance_type} {} names its interfaces {}",
        name.as_str(),
        image.name(),
        names.0
    );
    Some(failure(boot, reason, "leave `-o` out, or take the name from `ip route show default`", name))
}

/// An image that is not as its maker published it may make up for the mistake.
fn failure(boot: &Followed, reason: String, help: &str, written: &Text) -> Obstacle {
    let is_stock = boot.given.image.is_some_and(|image| image.is_stock());
    let cause = if is_stock { Cause::NoRoute } else { Cause::Unknown };
    Obstacle::new(cause, reason, help).at(boot.line_at(written.place().as_ref()))
}

fn sets(effect: NetworkEffect) -> EventKind {
    EventKind::Sets(HostChange::Network(effect))
}
