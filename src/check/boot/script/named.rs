//! Addresses of other machines that are handed to a program which is not in the table, and which it may therefore dial.

use itertools::Itertools;

use super::Boot;
use super::agents::settings_lines;
use crate::check::model::url::Authority;
use crate::check::programs::{Invocation, Target};
use crate::check::{Host, Need, Obstacle};
use crate::net::is_private;
use crate::userdata::Text;

/// More than these are a list of something other than peers.
const MAX_NAMED: usize = 16;

/// Programs that take an address only as text.
const ONLY_WRITE: [&str; 9] = ["logger", "sed", "grep", "jq", "yq", "openssl", "chmod", "chown", "envsubst"];
/// Podman starts the containers that are described here.
const QUADLETS: &str = "/etc/containers/systemd/*";

impl Boot {
    /// Each `HOST:PORT` inside the network in a command, or in the configuration of a service that it starts.
    /// A block on the way is a doubt.
    pub(super) fn named_addresses(&self, runs: &[Invocation<'_>]) -> Vec<Need> {
        let is_opaque = |run: &&Invocation<'_>| {
            let runs_image = run.targets().any(|(target, _)| matches!(target, Target::ImageIfMissing));
            runs_image || (run.row.names.is_empty() && !ONLY_WRITE.contains(&run.program()))
        };
        let commands = runs.iter().filter(is_opaque).flat_map(|run| run.words.iter().map(|word| (run.program(), word)));
        let started = runs.iter().flat_map(|run| run.after("systemctl", "start|restart|enable").unwrap_or_default());
        let services = started.map(|unit| format!("/etc/{}*", unit.trim_end_matches(".service")));
        let given = runs.iter().filter(is_opaque).flat_map(|run| run.words.iter().skip(1));
        let given = given.filter_map(|word| word.rsplit('=').next()).filter(|path| path.starts_with("/etc/"));
        let patterns = services.chain(given.map(str::to_owned)).chain([QUADLETS.to_owned()]).unique().join(" ");
        let files = self.files(None, &patterns);
        let named = commands.chain(files).flat_map(|(holder, text)| addresses_in(text).map(move |it| (holder, it)));
        let needs = named.filter_map(|(holder, address)| {
            let is_inside = match Host::parse(Authority::parse(&address).host) {
                Host::Ip(ip) => is_private(ip),
                _ => self.placeholders(&address).next().is_some(),
            };
            let endpoint = is_inside.then(|| self.endpoint(&address, 0)).filter(|it| it.host.is_address())?;
            let reason = format!("{} names this address, and may dial it", self.spell(holder));
            let help = "open the way if it does, and otherwise accept this unknown";
            Some(Need {
                doubt: Some(Obstacle::unknown(reason, help)),
                ..Need::one("an address that it is given", endpoint)
            })
        });
        needs.unique_by(|need| need.endpoints.iter().join("")).take(MAX_NAMED).collect()
    }
}

/// The words that have a port. Proxies are left out, as each program's row says which one it takes.
fn addresses_in(text: &Text) -> impl Iterator<Item = Text> {
    let lines = settings_lines(text).filter(|line| line.contains(':') && !line.to_ascii_lowercase().contains("proxy="));
    let words = lines.flat_map(|line| line.split(|c: char| c.is_whitespace() || "\"'=,;()[]".contains(c)));
    words.filter(|word| Authority::parse(word).port_number().is_some()).map(|word| text.part(word))
}
