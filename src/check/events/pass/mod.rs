//! The one pass from a boot's transcript to its events. Nothing outside this folder sees the transcript.
//!
//! The table says what a command does, as [`Deed`]s, and each deed is a mechanism in one of these files. A command
//! that the table does not know is opaque. An address in a certificate name, a comment or an `echo` is never an
//! argument of a program that dials, so it needs no rule of its own.

mod address;
mod aws;
mod aws_calls;
mod clients;
mod cloud_init;
mod cluster;
mod databases;
mod downloads;
mod files;
mod firewall;
mod follow;
mod handover;
mod images;
mod interfaces;
mod invocation;
mod manifests;
mod metadata;
mod nat;
mod opaque;
mod ordering;
mod packages;
mod proxy;
mod queries;
mod settings;
mod skipped;
mod stored;
mod system;

use std::collections::BTreeSet;

pub use follow::Followed;

use super::{Condition, Event, EventKind, Manner, Timing};
use crate::check::programs::Deed;
use crate::check::{Host, Need, NeedKind, Obstacle};
use crate::userdata::{Retry, Stage, Step, Text};
use invocation::Invocation;

pub fn events(boot: &Followed) -> Vec<Event> {
    let runs = Invocation::all(&boot.transcript);
    let mut events = deeds(boot, &runs);
    events.extend(skipped::events(boot, &events));
    // The sort is stable, so each step's events stay in their order.
    events.sort_by_key(|event| event.step.unwrap_or(usize::MAX));
    // Events are large, and those of every machine are kept to the end.
    events.shrink_to_fit();
    events
}

/// The events of all that does run.
fn deeds(boot: &Followed, runs: &[Invocation<'_>]) -> Vec<Event> {
    let mut pass = Pass {
        boot,
        machine: system::MachineState::default(),
        packages: packages::Packages::new(runs),
        end_of_work: ordering::end_of_work(runs),
    };
    let mut events = Vec::new();
    for run in runs {
        let kinds = pass.step(run);
        events.extend(kinds.into_iter().map(|kind| boot.event(kind, run)));
    }
    events.extend(pass.other_units(&events));
    events.extend(files::events(boot));
    events.extend(clients::mounts_at_reboot(boot));
    events.extend(interfaces::files(boot, runs));
    cluster::add_members(boot, runs, &mut events);
    events.extend(handover::events(boot, runs, &events));
    events.extend(databases::in_settings(boot, runs, &events));
    events.extend(opaque::gaps(boot));
    events
}

struct Pass<'a> {
    boot: &'a Followed,
    /// What the steps so far have put on the machine.
    machine: system::MachineState,
    packages: packages::Packages,
    /// From this step on, the commands only print.
    end_of_work: usize,
}

impl Pass<'_> {
    /// What one step means. It is never nothing.
    fn step(&mut self, run: &Invocation<'_>) -> Vec<EventKind> {
        let boot = self.boot;
        let mut kinds = Vec::new();
        if let Some(installer) = run.installer {
            kinds.extend(downloads::installer(boot, run, installer));
        } else if let Some((command, operands)) = run.command() {
            for deed in &command.does {
                kinds.extend(self.deed(run, deed, operands));
            }
            kinds.extend(ordering::events(boot, run, command, self.end_of_work));
        } else {
            kinds.extend(opaque::unknown(boot, run));
        }
        kinds.extend(stored::events(boot, run));
        kinds.extend(cloud_init::wait(boot, run).map(EventKind::WaitsForCloudInit));

        for kind in &mut kinds {
            if let EventKind::Dials(need) = kind {
                weigh(boot, run, need);
            }
        }
        kinds.retain(|kind| !matches!(kind, EventKind::Dials(need) if need.endpoints.is_empty()));
        if let Some(EventKind::Dials(need)) = kinds.first() {
            let calls = aws_calls::of(boot, run, need);
            kinds.extend(calls.into_iter().map(|call| EventKind::Calls(Box::new(call))));
        }
        if kinds.is_empty() {
            kinds.push(EventKind::Inert);
        }
        self.machine.note(&kinds);
        kinds
    }

    /// The services that start though no step names them: another unit wants them, or Ignition enables them.
    fn other_units(&self, events: &[Event]) -> Vec<Event> {
        let mut units: BTreeSet<&str> =
            self.boot.transcript.started_units.iter().filter_map(|unit| unit.strip_suffix(".service")).collect();
        for event in events {
            if let EventKind::Starts(unit) = &event.kind {
                units.remove(unit.as_str());
            }
        }
        let kinds = units.into_iter().flat_map(|unit| system::unit(self.boot, unit, &self.machine));
        kinds.map(|kind| Event::stated(kind, None)).collect()
    }

    fn deed(&mut self, run: &Invocation<'_>, deed: &'static Deed, operands: &[Text]) -> Vec<EventKind> {
        let boot = self.boot;
        match deed {
            Deed::Requests => downloads::requests(boot, run, operands),
            Deed::UrlOperands => downloads::urls(boot, run, operands.iter()),
            Deed::UrlOptions(options) => downloads::urls(boot, run, run.arguments.values(options)),
            Deed::Dials { .. } if packages::are_local(run, operands) => Vec::new(),
            Deed::Dials { purpose, url, set_by } => downloads::built_in(boot, run, purpose, url, set_by),
            Deed::Clones => downloads::repository(boot, run, operands),
            Deed::Socket => clients::socket(boot, run),
            Deed::Ssh => clients::ssh(boot, run, operands),
            Deed::CopiesOverSsh => clients::copies(boot, run, operands),
            Deed::Queries { host, port, usual_port, purpose } => {
                let server = clients::server(boot, run, host, port, *usual_port);
                let need = server.map(|server| Need::one(purpose.as_deref().unwrap_or("its database"), server));
                Vec::from_iter(need.map(EventKind::Dials))
            }
            Deed::Mounts => clients::mounts(boot, run, operands),
            Deed::AwsCli => aws::cli(boot, run),
            Deed::AwsServices(services) => aws::services(boot, run, services),
            Deed::Packages(managers) => self.packages.events(boot, run, managers, operands),
            Deed::AptRepository => packages::added_by_command(boot, run, operands),
            Deed::Installs => packages::installed(run, operands),
            Deed::Pulls => images::pull(boot, run, operands),
            Deed::RunsContainer => images::container(boot, run, operands, self.machine.has_loaded_images),
            Deed::LoadsImages => {
                self.machine.has_loaded_images = true;
                Vec::new()
            }
            Deed::LogsIn => images::login(boot, run, operands),
            Deed::KubeadmImages => images::of_kubeadm(boot, run),
            Deed::StartsUnits => system::units(boot, run, operands, &self.machine),
            Deed::StopsUnits => system::stopped(operands),
            Deed::Applies => manifests::applied(boot, run),
            Deed::ServesFiles => system::file_server(boot, run),
            Deed::Relays => system::relay(boot, run),
            Deed::MayServe => vec![EventKind::Provides(Condition::SomethingServed, Timing::Perhaps)],
            Deed::Interfaces => interfaces::command(boot, run),
            Deed::Edits => files::edited(boot, run, operands),
            Deed::Sysctl => nat::command(boot, run, operands),
            Deed::Firewall(tool) => firewall::command(boot, run, *tool),
            Deed::Reboots => system::reboot(run),
            Deed::Interprets => opaque::interpreted(boot, run),
            Deed::Configures => opaque::configured(boot, run),
            Deed::PrintsSettings => Vec::new(),
            Deed::HandsOver => files::handed_over(boot, run),
            Deed::Opaque => opaque::program(boot, run),
        }
    }
}

impl Followed {
    fn event(&self, kind: EventKind, run: &Invocation<'_>) -> Event {
        let step = run.step;
        // Nothing that follows makes sense without a script that is downloaded, whatever is done about a failure.
        let is_script = step.script_from.is_some();
        let manner = Manner {
            is_conditional: step.conditional,
            is_background: step.background,
            is_tolerated: step.tolerated && !is_script && !run.fetches_script,
            is_vital: step.vital,
            is_timed: step.timed,
            is_in_user_script: step.stage == Some(Stage::Final),
            retry: step.retry,
            alternatives: if is_script { None } else { step.alternatives },
        };
        let branch = self.transcript.branches.get(step.branch);
        Event { kind, step: Some(run.index), place: self.line_of(step), branch, manner }
    }
}

fn download(need: Need) -> EventKind {
    EventKind::Dials(need.of_kind(NeedKind::Download))
}

/// Takes the machine itself out of `need`, and adds how sure the boot is to get to it.
fn weigh(boot: &Followed, run: &Invocation<'_>, need: &mut Need) {
    need.endpoints.retain(|endpoint| !boot.is_own(&endpoint.host));
    let is_retried =
        run.step.retry != Retry::Never || run.arguments.has("--retry") || run.row.is_some_and(|row| row.retries);
    for endpoint in &mut need.endpoints {
        endpoint.request.is_tried_once = !is_retried;
    }
    if let Some(doubt) = why_it_may_not_run(boot, run.step, need) {
        need.doubt = Some(doubt);
    }
}

/// Why the boot may do without what `step` dials, where that is more than a test of what the image holds.
fn why_it_may_not_run(boot: &Followed, step: &Step, need: &Need) -> Option<Obstacle> {
    let doubt = |reason: String, help: &str| Some(Obstacle::unknown(reason, help).at(boot.line_of(step)));
    if step.scheduled {
        let help = "open the way, or accept this unknown if the machine does without the job";
        return doubt("the machine may need this job, which runs later".to_owned(), help);
    }
    if let Some(Host::Unknown { reason, help }) = boot.missing_value(&step.guard) {
        return doubt(format!("this line may not run, as {reason}"), &help);
    }
    // One machine takes only one arm of a branch on its own identity. Its downloads are likely to be in both.
    let is_web = need.endpoints.iter().all(|endpoint| matches!(endpoint.port, 80 | 443));
    if boot.given.has_twins || is_web || !boot.sources(&step.guard).any(tells_identity) {
        return None;
    }
    let help = "choose each machine's role in Terraform, or give the instance a `private_ip` to compare with";
    doubt("whether this line runs depends on the machine's own name or address".to_owned(), help)
}

fn tells_identity(step: &Step) -> bool {
    matches!(step.program(), "hostname" | "ip" | "ec2-metadata" | "ec2metadata")
        || step.arguments().iter().any(|word| word.contains("/meta-data/"))
}
