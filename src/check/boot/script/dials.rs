//! Gathers what a boot connects to, each once, and weighs it by how sure the script is to need it.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Boot, cluster, downloads, packages};
use crate::check::programs::Invocation;
use crate::check::programs::clusters::K0S;
use crate::check::{Demand, Endpoint, Host, JOIN_PORTS, Need, NeedKind, Obstacle};
use crate::net::{METADATA_IPV4, METADATA_IPV6};
use crate::source::Span;
use crate::userdata::{Retry, Step};

impl Boot {
    /// All that the boot connects to, each once and in order.
    pub fn dials(&self) -> Vec<Need> {
        let scripts = self.transcript.steps.iter().filter_map(|step| step.script_from).collect();
        let mut found = Found { dials: IndexMap::new(), scripts };
        let runs = Invocation::all(&self.transcript);
        let mut lists_read = packages::ListsRead::new();
        let mut has_waited = false;
        for run in &runs {
            let mut needs: Vec<Need> =
                downloads::needs(self, run, &mut lists_read).into_iter().map(with_kind).collect();
            // Once one download has been retried until it worked, the network is there for the later ones.
            has_waited |= needs.iter().any(|need| need.kind == NeedKind::Download) && retries(run);
            for endpoint in needs.iter_mut().flat_map(|need| &mut need.endpoints) {
                endpoint.request.is_tried_once = !has_waited && !retries(run);
            }
            needs.extend(self.unread_line(run));
            found.add_step(self, run, needs);
        }
        self.add_joins(&runs, &mut found);
        for gap in &self.transcript.gaps {
            // A value that stands for whole lines is the likeliest reason that the text cannot be parsed.
            let mut lines = self.script.iter().flat_map(|script| script.text().lines());
            let missing = lines.find_map(|line| self.missing_value(line.split_whitespace().next()?));
            let help = "correct the user-data, or accept this unknown".to_owned();
            let host = missing.unwrap_or_else(|| Host::Unknown { reason: self.spell(&gap.reason), help });
            found.add(self, self.unread(host, gap.place.as_ref()), None);
        }
        found.dials.into_values().collect()
    }

    fn add_joins(&self, runs: &[Invocation<'_>], found: &mut Found) {
        let waits_at_cluster = found.has_join();
        for member in self.members() {
            let step = member.step.and_then(|index| self.transcript.steps.get(index));
            // The wait shows the address that k0s's token hides.
            let is_shown = |need: &&Need| {
                let is_hidden = need.endpoints.iter().all(|it| matches!(it.host, Host::Unknown { .. }));
                waits_at_cluster && is_hidden && member.software.name == K0S.name
            };
            for need in member.joins.iter().map(|(_, need)| need).filter(|need| !is_shown(need)).chain(&member.needs) {
                found.add(self, need.clone(), step);
            }
        }
        if self.members().iter().all(|member| member.joins.is_empty()) {
            for run in runs {
                cluster::handed_over(self, run).into_iter().for_each(|need| found.add(self, need, Some(run.step)));
            }
        }
        self.ecs_needs().into_iter().chain(self.agent_needs(runs)).for_each(|need| found.add(self, need, None));
        if !self.founds_cluster() && !found.has_join() {
            let dialled: HashSet<_> =
                found.dials.values().flat_map(|need| &need.endpoints).map(Endpoint::to_string).collect();
            let is_new = |need: &Need| need.endpoints.iter().all(|it| !dialled.contains(&it.to_string()));
            self.named_addresses(runs).into_iter().filter(is_new).for_each(|need| found.add(self, need, None));
        }
    }

    fn unread(&self, why: Host, place: Option<&Span>) -> Need {
        let endpoint = Endpoint { written: self.locate(place), ..Endpoint::tcp(why, 443) };
        Need::one("what the rest of its user-data dials", endpoint)
    }

    /// A whole command that is filled in later, such as a join command from a parameter store, may dial anything.
    fn unread_line(&self, run: &Invocation<'_>) -> Option<Need> {
        let program =
            run.words.first().filter(|program| run.step.script_from.is_some() || !program.contains(['/', '=', '-']))?;
        let sources = self.transcript.sources(program).into_iter().chain(run.step.script_from);
        let mut words = sources.filter_map(|index| self.transcript.steps.get(index)).flat_map(Step::arguments);
        let reason = match words.find(|word| matches!(word.as_str(), "ssm" | "secretsmanager")) {
            Some(store) => format!("this command is fetched from {} at boot", store.as_str()),
            None => format!("`{}` is known only after apply", self.placeholders(program).next()?.symbol),
        };
        let help = "write the command in the user-data, and fetch only its token".to_owned();
        Some(
            self.unread(self.missing_value(program).unwrap_or(Host::Unknown { reason, help }), run.step.place.as_ref()),
        )
    }

    /// Why `step` may not run, where that is more than a test of what the image holds.
    fn doubt(&self, step: &Step, need: &Need) -> Option<Obstacle> {
        let place = self.locate(step.place.as_ref()).map(|place| place.first_line());
        if let Some(Host::Unknown { reason, help }) = self.missing_value(&step.guard) {
            return Some(Obstacle::unknown(format!("this line may not run, as {reason}"), help).at(place));
        }
        let tells_identity = |source: &Step| {
            matches!(source.program(), "hostname" | "ip" | "ec2-metadata" | "ec2metadata")
                || source.arguments().iter().any(|word| word.contains("/meta-data/"))
        };
        // A server that only waits for itself does not dial in the arm that the others take.
        let is_cluster_address = |endpoint: &Endpoint| !matches!(endpoint.port, 80 | 443);
        let on_identity = !self.has_twins && self.sources(&step.guard).any(tells_identity);
        (on_identity && need.endpoints.iter().any(is_cluster_address)).then(|| {
            let help = "choose each machine's role in Terraform, or give the instance a `private_ip` to compare with";
            Obstacle::unknown("whether this line runs depends on the machine's own name or address", help).at(place)
        })
    }
}

struct Found {
    dials: IndexMap<Key, Need>,
    /// The steps that download a script which is then run.
    scripts: HashSet<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// With each, whether it lacks a metadata token, and the path if a balancer may choose by it.
    Endpoints(Vec<(Host, u16, bool, Option<String>)>),
    /// Steps that stand in for one another.
    Alternatives(usize),
}

impl Found {
    fn has_join(&self) -> bool {
        self.dials.values().any(|need| need.kind == NeedKind::Join)
    }

    fn add_step(&mut self, boot: &Boot, run: &Invocation<'_>, needs: Vec<Need>) {
        // Nothing that follows makes sense without an installer, whatever the script does about a failure.
        let is_vital = run.step.script_from.is_some();
        for mut need in needs {
            match run.step.alternatives.filter(|_| !is_vital) {
                Some(group) => {
                    need.endpoints.retain(|endpoint| !boot.is_own(&endpoint.host));
                    // A download that runs only if some other kind of command fails is not needed on a normal boot.
                    let demand =
                        if run.step.conditional && !run.step.tolerated { Demand::Optional } else { Demand::Any };
                    let mirrors =
                        Need { demand, endpoints: Vec::new(), doubt: boot.doubt(run.step, &need), ..need.clone() };
                    let known = &mut self.dials.entry(Key::Alternatives(group)).or_insert(mirrors).endpoints;
                    need.endpoints.retain(|new| known.iter().all(|old| (&old.host, old.port) != (&new.host, new.port)));
                    known.extend(need.endpoints);
                }
                None if run.step.tolerated && !is_vital && !self.scripts.contains(&run.index) => {
                    self.add(boot, Need { demand: Demand::Optional, ..need }, Some(run.step))
                }
                None => self.add(boot, need, Some(run.step)),
            }
        }
    }

    /// Of two needs for the same endpoints, the stricter stays.
    fn add(&mut self, boot: &Boot, mut need: Need, step: Option<&Step>) {
        need.endpoints.retain(|endpoint| !boot.is_own(&endpoint.host));
        if need.endpoints.is_empty() {
            return;
        }
        let key = |Endpoint { host, port, request, .. }: &Endpoint| {
            let may_be_balancer = matches!(host, Host::Attribute { .. }) && need.kind != NeedKind::Join;
            (host.clone(), *port, request.lacks_token, request.path.clone().filter(|_| may_be_balancer))
        };
        let key = Key::Endpoints(need.endpoints.iter().map(key).collect());
        need.doubt = step.and_then(|step| boot.doubt(step, &need)).or(need.doubt);
        let laxity = |need: &Need| (need.demand == Demand::Optional, need.doubt.is_some());
        let known = self.dials.entry(key).or_insert_with(|| need.clone());
        let kind = if known.kind == NeedKind::Join { known.kind } else { need.kind };
        if laxity(&need) < laxity(known) {
            *known = need;
        }
        known.kind = kind;
    }
}

/// wget, the AWS CLI and snapd retry by themselves.
fn retries(run: &Invocation<'_>) -> bool {
    run.step.retry != Retry::Never || run.arguments.has("--retry") || matches!(run.program(), "wget" | "aws" | "snap")
}

/// A script that waits at a cluster's port shows where it joins, even where the join command hides the address.
fn with_kind(need: Need) -> Need {
    let kind = match need.endpoints.first() {
        Some(endpoint) if JOIN_PORTS.contains(&endpoint.port) => NeedKind::Join,
        Some(Endpoint { host: Host::Ip(METADATA_IPV4 | METADATA_IPV6), .. }) => NeedKind::Other,
        _ => NeedKind::Download,
    };
    need.of_kind(kind)
}
