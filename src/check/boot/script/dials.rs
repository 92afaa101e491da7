//! Gathers what a boot connects to, each once, and weighs it by how sure the script is to need it.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Boot, downloads, joins, packages};
use crate::check::programs::Invocation;
use crate::check::{Demand, Endpoint, Flow, Host, Need, Network, Obstacle};
use crate::source::Span;
use crate::userdata::Step;

/// A need, and the reason if the script may never get to it.
pub struct Dial {
    pub need: Need,
    pub doubt: Option<Obstacle>,
    /// Hosts that are traced, but never shown.
    hidden: Vec<String>,
}

impl From<Need> for Dial {
    fn from(need: Need) -> Self {
        Self { need, doubt: None, hidden: Vec::new() }
    }
}

impl Dial {
    /// A block on the way to something that may not be dialled at all is only an unknown.
    pub fn trace<N: Network>(&self, network: &N, origin: &N::Origin) -> Vec<Flow> {
        let mut flows = self.need.trace(network, origin);
        for flow in &mut flows {
            if let Some(doubt) = &self.doubt
                && let Some(blocker) = flow.trace.blocker.take()
            {
                flow.trace.meet(Obstacle {
                    reason: format!("{}; if it does, {}", doubt.reason, blocker.reason),
                    ..doubt.clone()
                });
            }
            for host in &self.hidden {
                flow.texts_mut().for_each(|text| *text = text.replace(host, "(sensitive value)"));
                flow.written = None;
            }
        }
        flows
    }
}

impl Boot {
    /// All that the boot connects to, each once and in order.
    pub fn dials(&self) -> Vec<Dial> {
        let scripts = self.transcript.steps.iter().filter_map(|step| step.script_from).collect();
        let mut found = Found { dials: IndexMap::new(), scripts };
        let runs = Invocation::all(&self.transcript);
        let names_distribution =
            |text: &str| ["k3s", "K3S", "rke2", "RKE2", "k0s", "kubeadm"].iter().any(|name| text.contains(name));
        let shows_cluster = runs.iter().any(|run| {
            run.words.iter().any(|word| names_distribution(word))
                || run.step.environment.keys().any(|name| names_distribution(name))
        });
        let mut packages = packages::Packages::default();
        for run in &runs {
            let mut needs = downloads::needs(self, run);
            needs.extend(packages.needs(self, run));
            needs.extend(self.unread_line(run, shows_cluster));
            found.add_step(self, run, needs);
        }
        for (step, need) in joins::needs(self, &runs, found.dials.values().map(|dial| &dial.need)) {
            found.add(self, need, step);
        }
        for gap in &self.transcript.gaps {
            // A value that stands for whole lines is the likeliest reason that the text cannot be parsed.
            let mut lines = self.script.iter().flat_map(|script| script.text().lines());
            let missing = lines.find_map(|line| self.missing_value(line.split_whitespace().next()?));
            let help = "correct the user-data, or accept this unknown".to_owned();
            let host = missing.unwrap_or_else(|| Host::Unknown { reason: self.spell(&gap.reason), help });
            found.add(self, self.unread(host, gap.place.as_ref()), None);
        }
        let sensitive = self.sensitive_hosts.borrow();
        let with_hidden = |dial: Dial| {
            let hosts = dial.need.endpoints.iter().map(|endpoint| &endpoint.host);
            Dial { hidden: hosts.filter(|host| sensitive.contains(host)).map(Host::to_string).collect(), ..dial }
        };
        found.dials.into_values().map(with_hidden).collect()
    }

    fn unread(&self, why: Host, place: Option<&Span>) -> Need {
        let endpoint = Endpoint { written: self.locate(place), ..Endpoint::tcp(why, 443) };
        Need::one("what the rest of its user-data dials", endpoint)
    }

    /// A whole command that is filled in later, such as a join command from a parameter store, may dial anything.
    /// So may a script from S3, unless the user-data `shows_cluster` set-up of its own.
    fn unread_line(&self, run: &Invocation<'_>, shows_cluster: bool) -> Option<Need> {
        let program =
            run.words.first().filter(|program| run.step.script_from.is_some() || !program.contains(['/', '=', '-']))?;
        let sources = self.transcript.sources(program).into_iter().chain(run.step.script_from);
        let mut words = sources.filter_map(|index| self.transcript.steps.get(index)).flat_map(Step::arguments);
        let store = words.find(|word| {
            matches!(word.as_str(), "ssm" | "secretsmanager") || (word.as_str() == "s3" && !shows_cluster)
        });
        let reason = match store {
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
        let tells_identity = |index| {
            self.transcript.steps.get(index).is_some_and(|source: &Step| {
                matches!(source.program(), "hostname" | "ip" | "ec2-metadata" | "ec2metadata")
                    || source.arguments().iter().any(|word| word.contains("/meta-data/"))
            })
        };
        // A server that only waits for itself does not dial in the arm that the others take.
        let is_cluster_address = |endpoint: &Endpoint| !matches!(endpoint.port, 80 | 443);
        let on_identity = !self.has_twins && self.transcript.sources(&step.guard).into_iter().any(tells_identity);
        (on_identity && need.endpoints.iter().any(is_cluster_address)).then(|| {
            let help = "choose each machine's role in Terraform, or give the instance a `private_ip` to compare with";
            Obstacle::unknown("whether this line runs depends on the machine's own name or address", help).at(place)
        })
    }
}

struct Found {
    dials: IndexMap<Key, Dial>,
    /// The steps that download a script which is then run.
    scripts: HashSet<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Endpoints(Vec<(Host, u16)>),
    /// Steps that stand in for one another.
    Alternatives(usize),
}

impl Found {
    fn add_step(&mut self, boot: &Boot, run: &Invocation<'_>, needs: Vec<Need>) {
        // Nothing that follows makes sense without an installer, whatever the script does about a failure.
        let is_vital = run.step.script_from.is_some();
        for mut need in needs {
            match run.step.alternatives.filter(|_| !is_vital) {
                Some(group) => {
                    need.endpoints.retain(|endpoint| !boot.is_own(&endpoint.host));
                    // A fallback for something that is no download is needed only on a bad day.
                    let demand =
                        if run.step.conditional && !run.step.tolerated { Demand::Optional } else { Demand::Any };
                    let mirrors = Need { demand, endpoints: Vec::new(), purpose: need.purpose.clone() };
                    let dial = Dial { hidden: Vec::new(), need: mirrors, doubt: boot.doubt(run.step, &need) };
                    let known = &mut self.dials.entry(Key::Alternatives(group)).or_insert(dial).need.endpoints;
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
        let key =
            Key::Endpoints(need.endpoints.iter().map(|endpoint| (endpoint.host.clone(), endpoint.port)).collect());
        let dial = Dial { hidden: Vec::new(), doubt: step.and_then(|step| boot.doubt(step, &need)), need };
        let laxity = |dial: &Dial| (dial.need.demand == Demand::Optional, dial.doubt.is_some());
        if self.dials.get(&key).is_none_or(|known| laxity(&dial) < laxity(known)) {
            self.dials.insert(key, dial);
        }
    }
}
