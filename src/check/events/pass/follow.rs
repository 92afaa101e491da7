//! From the values that set a machine up to one transcript of its first boot.

use std::collections::HashMap;
use std::fmt::Display;
use std::net::IpAddr;
use std::rc::Rc;

use itertools::Itertools;

use super::settings::{self, value_in};
use super::{Invocation, stored};
use crate::check::events::{BootingMachine, Key, Task};
use crate::check::model::url::Authority;
use crate::check::programs::Deed;
use crate::check::programs::nodes::NODES;
use crate::check::{Distribution, KnownImage};
use crate::source::{Base, Source, Span};
use crate::terraform::{Address, Placeholder, Script, Value};
use crate::userdata::{self, BootAction, Gap, Hole, ImageFamily, Knowledge, PartKind, Skip, Step, Text, Transcript};

/// How many characters of a command a finding shows.
const LONGEST_COMMAND: usize = 120;

/// All that the shell reader is told besides the scripts.
#[derive(Default)]
pub(super) struct MachineKnowledge {
    /// The machine's resource, and where that is declared.
    pub resource: Option<(Address, Span)>,
    pub region: Option<String>,
    pub address: Option<IpAddr>,
    pub has_twins: bool,
    pub image: Option<KnownImage>,
    pub distribution: Option<Distribution>,
    pub instance_type: Option<String>,
    /// What the scripts were cut from, if that is Terraform's values and not a file.
    pub script: Option<Script>,
    has_public_interface: bool,
    tags: HashMap<String, String>,
    hostname: Option<String>,
    /// What the machine gets when it fetches each key.
    stored: HashMap<Key, Text>,
}

/// A boot that has been followed. Outside the pass, it only turns the boot's texts into places and endpoints.
pub struct Followed {
    pub(super) transcript: Transcript,
    pub(super) given: Rc<MachineKnowledge>,
    pub(super) edits: settings::Edits,
}

impl Followed {
    pub(in crate::check::events) fn tasks(
        tasks: &[Task],
        stored: &[(Key, &Value)],
        machine: BootingMachine<'_>,
    ) -> Self {
        let values = stored.iter().map(|(_, value)| *value).chain(tasks.iter().flat_map(Task::values)).collect_vec();
        let (mut given, texts) = MachineKnowledge::of(&values, machine);
        let mut texts = texts.into_iter();
        given.stored = stored.iter().map(|(key, _)| key.clone()).zip(&mut texts).collect();

        let mut actions = Vec::new();
        let mut gaps = Vec::new();
        let mut next_text = || texts.next().unwrap_or_default();
        for task in tasks {
            match task {
                Task::UserData(_) => actions.extend(given.cloud_init(next_text(), &mut gaps)),
                Task::Write { .. } => {
                    let path = next_text().to_string();
                    actions.push(BootAction::Write { path, text: next_text(), append: false });
                }
                Task::Run(lines) => {
                    let lines = lines.iter().map(|_| next_text()).collect_vec();
                    actions.push(BootAction::Run(Text::join(&lines, "\n")));
                }
                Task::RunAs { user, lines } => {
                    let lines = lines.iter().map(|_| next_text()).collect_vec();
                    actions.push(BootAction::RunAs { user: user.clone(), script: Text::join(&lines, "\n") });
                }
                Task::Enable(unit) => actions.push(BootAction::Enable(unit.clone())),
                Task::Document(_, read) => actions.extend(read(&next_text())),
            }
        }
        Self::run(&actions, gaps, given)
    }

    pub(in crate::check::events) fn file(file: &Source, hostname: &str) -> Self {
        let given = MachineKnowledge { hostname: Some(hostname.to_owned()), ..MachineKnowledge::default() };
        let mut gaps = Vec::new();
        let action = given.cloud_init(Text::from(&file.whole()), &mut gaps);
        Self::run(action.as_slice(), gaps, given)
    }

    pub(in crate::check::events) fn commands(commands: Vec<Text>) -> Self {
        Self::run(&commands.into_iter().map(BootAction::Run).collect_vec(), Vec::new(), MachineKnowledge::default())
    }

    pub(in crate::check::events) fn documents(values: &[&Value], machine: BootingMachine<'_>) -> (Self, Vec<Text>) {
        let (given, texts) = MachineKnowledge::of(values, machine);
        (Self::new(Transcript::default(), Rc::new(given)), texts)
    }

    fn run(actions: &[BootAction], gaps: Vec<Gap>, given: MachineKnowledge) -> Self {
        let mut transcript = userdata::run_actions(actions, &given);
        transcript.gaps.extend(gaps);
        Self::new(transcript, Rc::new(given))
    }

    /// The same boot, had the mistakes that `is_mended` picks not been made.
    pub(super) fn overlooking(&self, is_mended: &dyn Fn(&Skip) -> bool) -> Self {
        Self::new(userdata::run_again(&self.transcript, &*self.given, is_mended), self.given.clone())
    }

    fn new(transcript: Transcript, given: Rc<MachineKnowledge>) -> Self {
        Self { edits: settings::Edits::of(&transcript), transcript, given }
    }

    /// Where a place in one of its texts is in the user's own files.
    pub fn locate(&self, place: Option<&Span>) -> Option<Span> {
        let place = place?;
        Some(self.given.script.as_ref().map_or_else(|| place.clone(), |script| script.span(place.range())))
    }

    /// `text` as it may be shown: symbols by name, holes as `…`, and no sensitive value.
    pub fn spell(&self, text: &str) -> String {
        let text = text.replace(Hole::is_mark, "…");
        match &self.given.script {
            Some(script) => script.spell(&text),
            None => text,
        }
    }

    /// `text` as a value, with Terraform's symbols back inside.
    pub fn restore(&self, text: &str, span: &Span) -> Value {
        match &self.given.script {
            Some(script) => script.restore(text, span),
            None => Value::string(text, span),
        }
    }

    /// Whether `text` holds neither a symbol nor a hole.
    pub fn is_known(&self, text: &str) -> bool {
        !text.contains(Hole::is_mark) && self.placeholders(text).next().is_none()
    }

    /// The names and the address that the machine is known to go by, its host name first.
    pub fn own_names(&self) -> Vec<String> {
        let hostname = self.transcript.hostname.iter().map(|name| self.spell(name));
        hostname.chain(self.given.address.map(|address| address.to_string())).collect()
    }

    pub fn step_count(&self) -> usize {
        self.transcript.steps.len()
    }

    pub fn place_of(&self, step: usize) -> Option<Span> {
        self.line_of(self.transcript.steps.get(step)?)
    }

    /// A step's command for a finding to show, without its tokens, keys and passwords.
    pub fn shown(&self, step: usize) -> impl Display + use<> {
        let words = self.transcript.steps.get(step).map_or(&[][..], |step| &step.words);
        let texts = words.iter().map(Text::as_str).take(LONGEST_COMMAND).collect_vec();
        let masked = |at: usize| crate::secrets::last_argument(&texts[..=at], at > 0 && self.is_sensitive(&words[at]));
        let line = self.spell(&(0..texts.len()).map(masked).join(" "));
        match line.char_indices().nth(LONGEST_COMMAND) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    }

    /// Whether `text` was cut from a sensitive value.
    pub(super) fn is_sensitive(&self, text: &Text) -> bool {
        let (Some(script), Some(place)) = (&self.given.script, text.place()) else { return false };
        self.placeholders(text).next().is_none() && script.is_sensitive(place.range())
    }

    /// The line of the user's own files on which a place in one of its texts starts.
    pub fn line_at(&self, place: Option<&Span>) -> Option<Span> {
        self.locate(place).map(|place| place.first_line())
    }

    pub fn line_of_text(&self, text: &Text) -> Option<Span> {
        self.line_at(text.place().as_ref())
    }

    pub(super) fn line_of(&self, step: &Step) -> Option<Span> {
        self.line_at(step.place.as_ref())
    }

    pub(super) fn placeholders<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a Placeholder> {
        self.given.script.iter().flat_map(|script| script.placeholders_in(text)).map(|(_, placeholder)| placeholder)
    }

    /// The steps whose output went into `text`, in order.
    pub(super) fn sources(&self, text: &str) -> impl Iterator<Item = &Step> + use<'_> {
        self.transcript.sources(text).into_iter().filter_map(|index| self.transcript.steps.get(index))
    }
}

impl MachineKnowledge {
    /// Also gives the text of each of `values`.
    fn of(values: &[&Value], machine: BootingMachine<'_>) -> (Self, Vec<Text>) {
        let tags = machine.tags.iter().filter_map(|(key, value)| Some(((*key).to_owned(), value.as_str()?.to_owned())));
        let mut given = Self {
            resource: machine.resource.map(|resource| (resource.address.clone(), resource.span.first_line())),
            region: machine.region.map(str::to_owned),
            address: machine.address,
            has_public_interface: machine.has_public_interface,
            has_twins: machine.has_twins,
            image: machine.image,
            distribution: machine.image.and_then(KnownImage::distribution),
            instance_type: machine.instance_type.map(str::to_owned),
            tags: tags.collect(),
            ..Self::default()
        };
        let Some((script, ranges)) = Script::of_all(values) else { return (given, Vec::new()) };
        let whole = Text::from(&Source::new(Base::Tree, "user-data", script.text()).whole());
        given.script = Some(script);
        (given, ranges.into_iter().map(|range| whole.slice(range)).collect())
    }

    /// What cloud-init does with `user_data`. If that cannot be unwrapped, `gaps` gets why.
    fn cloud_init(&self, user_data: Text, gaps: &mut Vec<Gap>) -> Option<BootAction> {
        let place = user_data.place().map(|place| place.first_line());
        let mut parts = match userdata::unwrap(user_data) {
            Ok(parts) => parts,
            Err(error) => {
                gaps.extend(error.0.into_iter().map(|problem| Gap { reason: problem.message, place: place.clone() }));
                return None;
            }
        };
        for part in &mut parts {
            // What starts with a value that is not known may well be a script.
            if self.is_symbolic(part.text.split_whitespace().next().unwrap_or_default()) {
                part.kind = PartKind::Script;
            }
        }
        Some(BootAction::CloudInit(parts))
    }

    fn metadata_asked_by(&self, step: &Step) -> Option<String> {
        let asks = |ending: &str| step.arguments().iter().any(|word| word.ends_with(ending));
        let lists_addresses = step.program() == "hostname" && (asks("-I") || asks("-i"));
        if asks("/local-ipv4") || asks("/network-interfaces/0/ip") || (lists_addresses && !self.has_public_interface) {
            return self.address.map(|address| address.to_string());
        }
        if asks("/placement/region") {
            return self.region.clone();
        }
        let (_, key) = step.arguments().iter().find_map(|word| word.split_once("/meta-data/tags/instance/"))?;
        self.tags.get(key).cloned()
    }

    fn fetched_by(&self, step: &Step) -> Option<String> {
        let script = self.script.as_ref()?;
        if self.stored.is_empty() {
            return None;
        }
        if step.program() != "jq" {
            let key = stored::fetched_by(step, |text| script.spell(text))?;
            return self.stored.get(&key).map(|text| text.to_string());
        }
        // The CLI is taken to print the bare value, so `jq` picks only the fields of that value itself.
        let input = step.input.as_ref()?;
        if !self.stored.values().any(|text| text.trim() == input.trim()) {
            return None;
        }
        if input.trim_start().starts_with('{')
            && let Some((_, field)) = step.arguments().iter().find_map(|word| word.rsplit_once('.'))
            && let Some(value) = value_in(input, field.trim_matches(['"', ' ']))
        {
            return Some(value.to_string());
        }
        Some(input.to_string())
    }
}

impl Knowledge for MachineKnowledge {
    fn hostname(&self) -> Option<&str> {
        self.hostname.as_deref()
    }

    fn output_of(&self, step: &Step) -> Option<String> {
        self.metadata_asked_by(step).or_else(|| self.fetched_by(step))
    }

    fn files_fetched_by(&self, step: &Step) -> Vec<(String, Text)> {
        if self.stored.is_empty() {
            return Vec::new();
        }
        let Some(script) = &self.script else { return Vec::new() };
        let Some((from, to)) = stored::copied_folders(&Invocation::of(0, step)) else { return Vec::new() };
        let Some(Key::Object(folder)) = stored::object_key(&script.spell(&from)) else { return Vec::new() };
        let mut files = Vec::new();
        for (key, text) in &self.stored {
            if let Key::Object(key) = key
                && let Some(name) = key.strip_prefix(&folder)
            {
                files.push((format!("{to}{name}"), Text::derived(text, step.place.clone())));
            }
        }
        files
    }

    /// A download names no port.
    fn is_probe(&self, step: &Step) -> bool {
        let names_port = |word: &Text| Authority::parse(word).port.is_some_and(|port| port.parse::<u16>().is_ok());
        step.program() == "nc" || step.arguments().iter().any(names_port)
    }

    /// Only AWS's machines are given a region.
    fn is_on_aws(&self) -> bool {
        self.region.is_some()
    }

    fn image(&self) -> Option<ImageFamily> {
        self.distribution.map(|distribution| match distribution {
            Distribution::Ubuntu | Distribution::Debian => ImageFamily::Debian,
            Distribution::AmazonLinux2 => ImageFamily::AmazonLinux2,
            _ => ImageFamily::Other,
        })
    }

    fn dash_has_pipefail(&self) -> Option<bool> {
        self.image?.dash_has_pipefail()
    }

    fn image_without(&self, program: &str) -> Option<&str> {
        self.image.filter(|image| image.lacks(program)).map(KnownImage::name)
    }

    fn may_install(&self, step: &Step, program: &str) -> bool {
        let run = Invocation::of(0, step);
        let may_do_anything = run.command().is_none()
            || run.does(|deed| matches!(deed, Deed::Interprets | Deed::Configures | Deed::Opaque));
        if may_do_anything || step.words.iter().any(|word| word.contains(program)) {
            return true;
        }
        // A package may depend on any program but another system's package manager.
        let installs = step.words.iter().any(|word| word.ends_with("install") || word.as_str() == "-i");
        installs && self.can_be_installed(program)
    }

    fn can_be_installed(&self, program: &str) -> bool {
        !["apt", "apt-get", "yum", "dnf", "amazon-linux-extras"].contains(&program)
    }

    fn needs_root(&self, words: &[Text]) -> bool {
        NODES.needs_root.iter().any(|row| row.fits(words))
    }

    fn is_symbolic(&self, text: &str) -> bool {
        self.script.as_ref().is_some_and(|script| script.placeholders_in(text).next().is_some())
    }
}
