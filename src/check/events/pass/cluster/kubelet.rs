//! A kubelet that no distribution sets up joins the API server that its kubeconfig names.

use super::Started;
use crate::check::events::Member;
use crate::check::events::pass::settings::value_in;
use crate::check::events::pass::{Followed, Invocation};
use crate::check::programs::CommandLine;
use crate::check::programs::software::{Service, Software};
use crate::userdata::Text;

/// The kubelet writes the second from the first.
const OPTIONS: [&str; 2] = ["--bootstrap-kubeconfig", "--kubeconfig"];
const UNIT_FILES: &str = "/etc/systemd/system/kubelet.service* /etc/default/kubelet /etc/sysconfig/kubelet";
/// Where the units of packaged kubelets look.
const USUAL_PATHS: [&str; 3] =
    ["/etc/kubernetes/bootstrap-kubelet.conf", "/etc/kubernetes/kubelet.conf", "/var/lib/kubelet/kubeconfig"];

pub(super) fn member<'a>(
    boot: &Followed,
    kubelet: &'static Software,
    runs: &'a [Invocation<'a>],
) -> Option<Started<'a>> {
    let is_named = |word: &Text| word.trim_end_matches(".service").rsplit('/').next() == Some("kubelet");
    // It may run by itself, in a container or as a unit.
    let starts: Vec<&Invocation<'_>> =
        runs.iter().filter(|run| run.program() != "kubectl" && run.words.iter().any(is_named)).collect();
    let units = boot.files(None, UNIT_FILES);
    let paths = OPTIONS.into_iter().flat_map(|option| {
        let given = starts.iter().filter_map(move |run| CommandLine::parse(&run.words, option).value(option).cloned());
        given.chain(units.iter().filter_map(move |(_, unit)| value_in(unit, option)))
    });
    let paths = paths.chain(USUAL_PATHS.map(Text::from));
    let servers = paths.map(|path| servers(boot, runs, &path)).find(|servers| !servers.is_empty())?;
    // Its static pods may serve anything, so it gets no role.
    let mut member = Member::new(kubelet, None);
    for url in &servers {
        member.join(&Service::API, "the API server", boot.endpoint(url, 443));
    }
    Some(Started { member, dials: Vec::new(), run: starts.last().copied(), is_unasked: false })
}

/// The servers in the kubeconfig at `path`, whether the boot writes it whole or with `kubectl config`.
fn servers(boot: &Followed, runs: &[Invocation<'_>], path: &str) -> Vec<Text> {
    let edits = runs.iter().filter(|run| run.after("kubectl", "config set-cluster").is_some());
    let mut edits = edits.filter(|run| {
        run.arguments.value("--kubeconfig").or(run.variable("KUBECONFIG")).is_some_and(|file| file.as_str() == path)
    });
    match (edits.next_back().and_then(|run| run.arguments.value("--server")), boot.transcript.file(path)) {
        (Some(server), _) => vec![server.clone()],
        (None, Some(file)) => {
            boot.transcript.choices(&file.text).iter().flat_map(|text| super::servers_in(boot, text)).collect()
        }
        (None, None) => Vec::new(),
    }
}
