//! Clients that are no downloaders: of a port, of SSH, of a database, and of a file system.

use super::settings::{setting_lines, value_in};
use super::{Followed, Invocation, download, opaque};
use crate::check::events::{Event, EventKind, Mistake, Opaque, OpaqueForm, Remedy};
use crate::check::model::url::Authority;
use crate::check::programs::SettingSource;
use crate::check::{Demand, Endpoint, Need};
use crate::userdata::{Step, Text};

const SSH_PORT: u16 = 22;
const NFS_PORT: u16 = 2049;

/// The host and port that `nc` is given.
pub fn socket_of(boot: &Followed, run: &Invocation<'_>) -> Option<Endpoint> {
    let [host, port] = run.arguments.operands.as_slice() else { return None };
    Some(boot.endpoint(&with_port(host, port), 0))
}

fn with_port(host: &Text, port: &Text) -> Text {
    let (open, close) = if host.contains(':') { ("[", "]:") } else { ("", ":") };
    Text::join([&open.into(), host, &close.into(), port], "")
}

pub fn socket(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    match socket_of(boot, run) {
        Some(endpoint) => vec![EventKind::Dials(Need::one("a port that it waits for", endpoint))],
        None => opaque::program(boot, run),
    }
}

pub fn ssh(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    let Some(first) = operands.first() else { return Vec::new() };
    // sftp takes a path after the host.
    let login =
        if first.contains("://") { first.clone() } else { first.part(first.split(":/").next().unwrap_or(first)) };
    let mut kinds = log_in(boot, run, &login);
    let mut remote_words = operands.iter().chain(&run.step.input).flat_map(|word| word.split_whitespace());
    if remote_words.any(|word| word == "join" || word.starts_with("K3S_URL=")) {
        kinds.push(EventKind::Opaque(Opaque::new("ssh", OpaqueForm::RemoteJoin)));
    }
    kinds
}

pub fn copies(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    let mut kinds = Vec::new();
    for path in operands {
        match path.split_once(':') {
            // rsync has a protocol of its own too.
            Some((_, rest)) if rest.starts_with(':') || rest.starts_with("//") => return opaque::program(boot, run),
            Some((login, _)) => kinds.extend(log_in(boot, run, &path.part(login))),
            None => {}
        }
    }
    kinds
}

fn log_in(boot: &Followed, run: &Invocation<'_>, login: &Text) -> Vec<EventKind> {
    if let Some(jumps) = run.arguments.value("-J") {
        let first = jumps.part(jumps.split(',').next().unwrap_or_default());
        return vec![download(Need::one("its jump host", boot.endpoint(&first, SSH_PORT)))];
    }
    // With a file of options, the first hop may not be the one that is written.
    let is_indirect = run.arguments.has("-F")
        || run.arguments.values("-o").any(|option| option.starts_with("Proxy"))
        || run.arguments.values("-e --rsh").any(|shell| shell.contains("-p") || shell.contains("-J"))
        || !boot.files(Some(run), "/root/.ssh/config").is_empty();
    let by_letter = run.arguments.value(if run.program() == "ssh" { "-p" } else { "-P" }).cloned();
    let port = by_letter.or_else(|| run.arguments.values("-o").find_map(|option| value_in(option, "Port")));
    match port.map_or(Ok(SSH_PORT), |port| port.parse()) {
        Ok(port) if !is_indirect => {
            let dial = download(Need::one("an SSH server", boot.endpoint(login, port)));
            [dial].into_iter().chain(lacks_key(boot, run).map(Mistake::LikelyRejected).map(EventKind::Errs)).collect()
        }
        _ => opaque::program(boot, run),
    }
}

/// A stock image has no private key. A cloud's key pair gives a machine only the public half.
fn lacks_key(boot: &Followed, run: &Invocation<'_>) -> Option<Remedy> {
    let image = boot.given.image.filter(|image| image.is_stock())?;
    // A provisioner may have Terraform's agent.
    if run.step.stage.is_none() || run.step.tolerated || run.step.scheduled {
        return None;
    }
    let may_name_key = |text: &str| [".ssh", "ssh-", "/etc/ssh", "Identity"].iter().any(|sign| text.contains(sign));
    let may_bring_key = |step: &Step| step.script_from.is_some() && Invocation::of(0, step).is_script();
    let earlier = &boot.transcript.steps[..=run.index];
    let has_key = run.arguments.has("-i -e --rsh")
        || boot.transcript.files.keys().any(|path| may_name_key(path))
        || earlier.iter().any(|step| may_bring_key(step) || step.words.iter().any(|word| may_name_key(word)));
    let reason = format!("{} has no key to log in with, and the boot is not seen to give it one", image.name());
    (!has_key).then(|| Remedy::new(reason, "write a private key that the other machine accepts, and name it with `-i`"))
}

/// The server that a client is pointed at, unless that is on this machine.
pub fn server(
    boot: &Followed,
    run: &Invocation<'_>,
    host: &[SettingSource],
    port: &[SettingSource],
    usual_port: u16,
) -> Option<Endpoint> {
    let setting = |sources| boot.setting(Some(run), sources, "");
    let mut words = run.arguments.operands.iter().chain(run.arguments.values("-u -d --uri --dbname"));
    // Only the clients that have an option for the port take a URL. To `vault kv put`, one is a value.
    let in_url = if port.is_empty() { None } else { words.find_map(server_in) };
    let written = in_url.or_else(|| setting(host))?;
    // The path of a socket.
    if written.is_empty() || written.starts_with('/') || written.starts_with("unix:") {
        return None;
    }
    // After a comma comes another server, or for SQL Server the port.
    let mut parts = written.trim_start_matches("tcp:").split(',').map(|part| written.part(part));
    let address = parts.next()?;
    let own_port = parts.next().filter(|part| part.parse::<u16>().is_ok());
    let address = match own_port.or_else(|| setting(port)) {
        Some(port) if Authority::parse(&address).port.is_none() => with_port(&address, &port),
        _ => address,
    };
    Some(boot.endpoint(&address, usual_port))
}

/// The server in a connection string: a URL, or PostgreSQL's `host=… port=…`.
fn server_in(word: &Text) -> Option<Text> {
    if let Some((_, rest)) = word.split_once("://") {
        // A password may hold characters that would end the host.
        return Some(word.part(rest.rsplit('@').next()?));
    }
    let field = |name: &str| word.split(' ').find_map(|pair| pair.strip_prefix(name)).map(|value| word.part(value));
    let host = field("host=")?;
    Some(field("port=").map_or(host.clone(), |port| with_port(&host, &port)))
}

/// One file system, as a command or a line of `/etc/fstab` gives it.
struct Mount {
    source: Text,
    kind: String,
    options: Text,
}

pub fn mounts(boot: &Followed, run: &Invocation<'_>, operands: &[Text]) -> Vec<EventKind> {
    let mounts = match operands {
        [source, _] => {
            let by_name = run.program().strip_prefix("mount.");
            let kind = by_name.or(run.arguments.value("-t --types").map(Text::as_str)).unwrap_or_default().to_owned();
            let options = Text::join(run.arguments.values("-o --options"), ",");
            vec![Mount { source: source.clone(), kind, options }]
        }
        [target] => in_fstab(boot, Some(run), Some(target)),
        _ if run.arguments.has("-a --all") => in_fstab(boot, Some(run), None),
        _ => Vec::new(),
    };
    mounts.iter().filter_map(|mount| mount.need(boot)).map(EventKind::Dials).collect()
}

/// What the system mounts by itself after a reboot.
pub fn mounts_at_reboot(boot: &Followed) -> Vec<Event> {
    let mounts = if boot.transcript.reboots { in_fstab(boot, None, None) } else { Vec::new() };
    mounts.iter().filter_map(|mount| mount.need(boot)).map(|need| Event::stated(EventKind::Dials(need), None)).collect()
}

/// What starting a systemd unit such as `mnt-data.mount` dials.
pub fn mount_unit(boot: &Followed, name: &str) -> Option<EventKind> {
    let unit = &boot.transcript.file(&format!("/etc/systemd/system/{name}"))?.text;
    let kind = value_in(unit, "Type").unwrap_or_default().to_string();
    let mount = Mount { source: value_in(unit, "What")?, kind, options: value_in(unit, "Options").unwrap_or_default() };
    mount.need(boot).map(EventKind::Dials)
}

/// The entries for `target`, or else those that `mount -a` takes.
fn in_fstab(boot: &Followed, run: Option<&Invocation<'_>>, target: Option<&Text>) -> Vec<Mount> {
    let mut mounts = Vec::new();
    for table in boot.files(run, "/etc/fstab").into_iter().flat_map(|(_, text)| boot.transcript.choices(text)) {
        for line in setting_lines(&table) {
            let fields: Vec<&str> = line.split_whitespace().collect();
            let [source, folder, kind, ref rest @ ..] = fields[..] else { continue };
            let options = rest.first().map(|options| table.part(options)).unwrap_or_default();
            if target.map_or(!options.contains("noauto"), |target| target.as_str() == folder) {
                mounts.push(Mount { source: table.part(source), kind: kind.to_owned(), options });
            }
        }
    }
    mounts
}

impl Mount {
    /// `None` for a disk of the machine's own.
    fn need(&self, boot: &Followed) -> Option<Need> {
        let option = |name: &str| self.options.split(',').find_map(|option| option.strip_prefix(name));
        let (server, port) = match (self.kind.as_str(), self.source.split_once(':')) {
            ("cifs" | "smb3", _) => (self.source.strip_prefix("//")?, 445),
            ("" | "efs" | "nfs" | "nfs4", Some((server, _))) => (server, NFS_PORT),
            ("efs", None) => (self.source.as_str(), NFS_PORT),
            _ => return None,
        };
        let server = option("mounttargetip=").map_or_else(|| self.source.part(server), |ip| self.options.part(ip));
        let port = option("port=").and_then(|port| port.parse().ok()).unwrap_or(port);
        let demand = if option("nofail").is_some() { Demand::Optional } else { Demand::All };
        Some(Need::new("a file system that it mounts", demand, vec![boot.endpoint(&server, port)]))
    }
}
