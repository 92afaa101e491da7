//! What makes a machine a NAT instance: forwarding that is turned on, and a rule that masquerades the right packets.

use ipnet::IpNet;

use super::{Followed, Invocation};
use crate::check::events::{EventKind, HostChange};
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

/// A rule that gives other machines' packets the machine's own address.
pub struct Masquerade<'a> {
    pub written: &'a Text,
    /// It is only for the packets that leave by this interface.
    pub interface: Option<&'a Text>,
    /// It is only for those from this range.
    pub source: Option<IpNet>,
    /// iptables is not told that it is for the table `nat`.
    pub lacks_table: bool,
    /// It is only for another protocol than TCP, or for some destinations.
    pub leaves_downloads_out: bool,
}

pub fn rule(boot: &Followed, rule: &Masquerade<'_>) -> EventKind {
    match (mistake_in(boot, rule), rule.source) {
        (Some(obstacle), _) => sets(NetworkEffect::FailsToForward(obstacle.into())),
        (None, Some(range)) => sets(NetworkEffect::MasqueradesOnly(range)),
        (None, None) => sets(NetworkEffect::Masquerades),
    }
}

fn mistake_in(boot: &Followed, rule: &Masquerade<'_>) -> Option<Obstacle> {
    if rule.lacks_table {
        let reason = "iptables refuses a rule that masquerades outside the table `nat`".to_owned();
        return Some(failure(boot, reason, "add `-t nat`", rule.written));
    }
    if rule.leaves_downloads_out {
        let reason = "the rule masquerades only some protocols or destinations";
        let doubt = Obstacle::unknown(reason, "masquerade all that leaves the network, or accept this unknown");
        return Some(doubt.at(boot.line_of_text(rule.written)));
    }
    missing_interface(boot, rule.interface?)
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
    if values.last() != Some(&true) || is_turned_on_at_once(boot) {
        return Vec::new();
    }
    let reason = format!("IP forwarding is turned on in {}, but nothing loads that file", boot.spell(path));
    let obstacle = failure(boot, reason, "run `sysctl --system` after writing it", written);
    vec![sets(NetworkEffect::FailsToForward(obstacle.into()))]
}

/// Whether the boot also turns forwarding on in the running kernel.
fn is_turned_on_at_once(boot: &Followed) -> bool {
    let commands = boot.transcript.steps.iter().filter(|step| step.program() == "sysctl");
    let by_command = forwarding(commands.flat_map(Step::arguments).map(Text::as_str)).contains(&true);
    by_command || boot.transcript.files.contains_key("/proc/sys/net/ipv4/ip_forward")
}

/// The system has loaded its own sysctl files before cloud-init runs, but not before Ignition does.
fn is_loaded(boot: &Followed, path: &str) -> bool {
    let transcript = &boot.transcript;
    let is_of_sysctl = path.contains("/sysctl") && !path.starts_with("/etc/ufw/");
    !is_of_sysctl
        || transcript.is_there_at_start(path)
        || transcript.reboots
        || transcript.steps.iter().any(|step| loads(step, path))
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
    let image = boot.given.image?;
    let names = image.interface_names(boot.given.instance_type.as_deref())?;
    let is_card = CARD_NAMES.iter().any(|start| name.starts_with(start));
    if !is_card || !boot.is_known(name) || names.matches(name) || name.as_str() == "en+" {
        return None;
    }
    let reason = format!(
        "the rule masquerades what leaves by {}, but on this machine {} names the way out {}",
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
    Obstacle::new(cause, reason, help).at(boot.line_of_text(written))
}

fn sets(effect: NetworkEffect) -> EventKind {
    EventKind::Sets(HostChange::Network(effect))
}
