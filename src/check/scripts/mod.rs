//! What a hand-written boot script dials: downloads, cloud APIs and the address that it joins at.
//!
//! Only what a known program is told to connect to counts. An address in a certificate name, a
//! comment or an `echo` is never an argument of one, so it needs no rule of its own.

mod address;
mod downloads;
mod invocation;
mod joins;
mod packages;
mod proxy;
#[cfg(test)]
mod tests;

use std::net::IpAddr;

use indexmap::IndexMap;

pub use downloads::{CURL_VALUED, KUBECTL_VALUED, NC_VALUED, WGET_VALUED, installer, socket};
pub use invocation::{Arguments, Invocation};
pub use joins::{KUBEADM_VALUED, kubeadm_addresses, settings};

use super::{Demand, Endpoint, Flow, Host, Need, Network, Obstacle};
use crate::source::{Base, Source, Span};
use crate::terraform::{self, Value};
use crate::userdata::{self, Gap, Kind, Knowledge, Part, Step, Text, Transcript};

/// What is known of the machine that runs the user-data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Machine<'a> {
    pub region: Option<&'a str>,
    /// Its own private address, if that is fixed.
    pub address: Option<IpAddr>,
    /// Other machines run the same script, so each arm of a branch on a machine's identity runs on one of them.
    pub has_twins: bool,
}

/// One machine's first boot.
pub struct Boot {
    pub transcript: Transcript,
    pub address: Option<IpAddr>,
    region: Option<String>,
    has_twins: bool,
    /// What the transcript was read from, if that is a Terraform value and not a file.
    script: Option<terraform::Script>,
}

/// A need, and the reason if the script may never get to it.
pub struct Dial {
    pub need: Need,
    pub doubt: Option<Obstacle>,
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
        }
        flows
    }
}

/// What the shell reader is told.
struct Briefing<'a> {
    machine: Machine<'a>,
    hostname: Option<&'a str>,
    script: Option<&'a terraform::Script>,
}

impl Knowledge for Briefing<'_> {
    fn hostname(&self) -> Option<&str> {
        self.hostname
    }

    fn output_of(&self, step: &Step) -> Option<String> {
        let asks = |ending: &str| step.arguments().iter().any(|word| word.ends_with(ending));
        if asks("/local-ipv4") || (step.program() == "hostname" && (asks("-I") || asks("-i"))) {
            return self.machine.address.map(|address| address.to_string());
        }
        self.machine.region.filter(|_| asks("/placement/region")).map(str::to_owned)
    }

    fn is_symbolic(&self, text: &str) -> bool {
        self.script.is_some_and(|script| script.placeholders_in(text).next().is_some())
    }
}

impl Boot {
    /// Follows a `user_data` or `user_data_base64` value.
    pub fn of_value(user_data: &Value, machine: Machine<'_>) -> Self {
        let script = user_data.script();
        let text = Text::from(&Source::new(Base::Tree, "user-data", script.text()).whole());
        Self {
            script: Some(script.clone()),
            ..Self::follow(text, &Briefing { machine, hostname: None, script: Some(&script) })
        }
    }

    /// Follows a file of user-data, for a host that has this name unless the file gives it another.
    pub fn of_file(file: &Source, hostname: &str) -> Self {
        Self::follow(
            Text::from(&file.whole()),
            &Briefing { machine: Machine::default(), hostname: Some(hostname), script: None },
        )
    }

    fn follow(text: Text, briefing: &Briefing<'_>) -> Self {
        let place = text.place().map(|place| place.first_line());
        let transcript = match userdata::unwrap(text) {
            Ok(mut parts) => {
                // What starts with a value that is not known may well be a script.
                let is_open =
                    |part: &&mut Part| briefing.is_symbolic(part.text.split_whitespace().next().unwrap_or_default());
                parts.iter_mut().filter(is_open).for_each(|part| part.kind = Kind::Script);
                userdata::run_with(&parts, briefing)
            }
            Err(error) => {
                let mut transcript = Transcript::default();
                transcript
                    .gaps
                    .extend(error.0.into_iter().map(|problem| Gap { reason: problem.message, place: place.clone() }));
                transcript
            }
        };
        let Machine { region, address, has_twins } = briefing.machine;
        Self { transcript, address, region: region.map(str::to_owned), has_twins, script: None }
    }

    /// Where a place in the transcript is in the user's own files.
    pub fn locate(&self, place: Option<&Span>) -> Option<Span> {
        let place = place?;
        Some(self.script.as_ref().map_or_else(|| place.clone(), |script| script.span(place.range())))
    }

    /// `text` as it may be shown: symbols by name, holes as `…`, and no sensitive value.
    pub fn spell(&self, text: &str) -> String {
        let text = text.replace(userdata::Hole::is_mark, "…");
        self.script.as_ref().map_or_else(|| text.clone(), |script| script.spell(&text))
    }

    /// Whether `text` holds neither a symbol nor a hole.
    pub fn is_known(&self, text: &str) -> bool {
        !text.contains(userdata::Hole::is_mark) && self.placeholders(text).next().is_none()
    }

    /// All that the boot connects to, each once and in order.
    pub fn dials(&self) -> Vec<Dial> {
        let mut found = Found::default();
        let runs = Invocation::all(&self.transcript);
        let mut packages = packages::Packages::default();
        for run in &runs {
            let mut needs = downloads::needs(self, run);
            needs.extend(packages.needs(self, run));
            needs.extend(self.unread_line(run));
            found.add_step(self, run, needs);
        }
        for (step, need) in joins::needs(self, &runs, found.dials.values().map(|dial| &dial.need)) {
            found.add(self, need, step);
        }
        for gap in &self.transcript.gaps {
            let host = Host::Unknown {
                reason: self.spell(&gap.reason),
                help: "correct the user-data, or move this part of it into the image".to_owned(),
            };
            found.add(
                self,
                Need::one(UNREAD, Endpoint { written: self.locate(gap.place.as_ref()), ..Endpoint::tcp(host, 443) }),
                None,
            );
        }
        found.dials.into_values().collect()
    }

    /// A line that Terraform could not work out may dial anything.
    fn unread_line(&self, run: &Invocation<'_>) -> Option<Need> {
        let program = run.words.first().filter(|program| !program.contains(['/', '=', '-']))?;
        let host = self.missing_value(program)?;
        Some(Need::one(UNREAD, Endpoint { written: self.locate(program.place().as_ref()), ..Endpoint::tcp(host, 443) }))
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

const UNREAD: &str = "what the rest of its user-data dials";

#[derive(Default)]
struct Found {
    dials: IndexMap<Key, Dial>,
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
                    let mirrors = Need { demand: Demand::Any, endpoints: Vec::new(), purpose: need.purpose.clone() };
                    let dial = Dial { need: mirrors, doubt: boot.doubt(run.step, &need) };
                    let known = &mut self.dials.entry(Key::Alternatives(group)).or_insert(dial).need.endpoints;
                    need.endpoints.retain(|new| known.iter().all(|old| (&old.host, old.port) != (&new.host, new.port)));
                    known.extend(need.endpoints);
                }
                None if run.step.tolerated && !is_vital => {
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
        let dial = Dial { doubt: step.and_then(|step| boot.doubt(step, &need)), need };
        let laxity = |dial: &Dial| (dial.need.demand == Demand::Optional, dial.doubt.is_some());
        if self.dials.get(&key).is_none_or(|known| laxity(&dial) < laxity(known)) {
            self.dials.insert(key, dial);
        }
    }
}
