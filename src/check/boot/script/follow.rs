//! From the values that set a machine up to one transcript of its first boot.

use std::collections::HashMap;
use std::rc::Rc;

use super::settings::value_in;
use super::stored::{self, Key};
use super::{Boot, Instance};
use crate::check::Distribution;
use crate::source::{Base, Source};
use crate::terraform::{Script, Value};
use crate::userdata::{self, Action, Gap, Image, Kind, Knowledge, Skip, Step, Text};

/// One thing that is done to a machine as it boots.
#[derive(Clone)]
pub enum Task {
    /// Whatever cloud-init takes.
    UserData(Value),
    Write {
        path: Value,
        content: Value,
    },
    /// The lines of a script that runs outside cloud-init.
    Run(Vec<Value>),
    /// A systemd unit is started.
    Enable(String),
    /// A config in some other format, and what reads it.
    Document(Value, DocumentReader),
}

pub type DocumentReader = Rc<dyn Fn(&Text) -> Vec<Action>>;

impl Task {
    fn values(&self) -> Vec<&Value> {
        match self {
            Self::UserData(value) | Self::Document(value, _) => vec![value],
            Self::Write { path, content } => vec![path, content],
            Self::Run(lines) => lines.iter().collect(),
            Self::Enable(_) => Vec::new(),
        }
    }
}

/// What the shell reader is told.
#[derive(Default)]
struct ShellContext<'a> {
    machine: Instance<'a>,
    hostname: Option<&'a str>,
    script: Option<&'a Script>,
    /// What the machine gets when it fetches each key.
    stored: HashMap<&'a Key, Text>,
}

impl Knowledge for ShellContext<'_> {
    fn hostname(&self) -> Option<&str> {
        self.hostname
    }

    fn output_of(&self, step: &Step) -> Option<String> {
        let asks = |ending: &str| step.arguments().iter().any(|word| word.ends_with(ending));
        if asks("/local-ipv4") || (step.program() == "hostname" && (asks("-I") || asks("-i"))) {
            return self.machine.address.map(|address| address.to_string());
        }
        if let Some((_, key)) = step.arguments().iter().find_map(|word| word.split_once("/meta-data/tags/instance/")) {
            let tag = self.machine.tags.iter().find(|(own, _)| *own == key);
            return tag.and_then(|(_, value)| value.as_str()).map(str::to_owned);
        }
        self.machine.region.filter(|_| asks("/placement/region")).map(str::to_owned).or_else(|| self.fetched_by(step))
    }

    /// Only AWS's machines are given a region.
    fn is_on_aws(&self) -> bool {
        self.machine.region.is_some()
    }

    fn image(&self) -> Option<Image> {
        self.machine.distribution.map(|distribution| match distribution {
            Distribution::Ubuntu | Distribution::Debian => Image::Debian,
            Distribution::AmazonLinux2 => Image::AmazonLinux2,
            _ => Image::Other,
        })
    }

    fn is_symbolic(&self, text: &str) -> bool {
        self.script.is_some_and(|script| script.placeholders_in(text).next().is_some())
    }
}

impl ShellContext<'_> {
    fn fetched_by(&self, step: &Step) -> Option<String> {
        let script = self.script.filter(|_| !self.stored.is_empty())?;
        if step.program() != "jq" {
            return Some(self.stored.get(&stored::fetched_by(step, |text| script.spell(text))?)?.to_string());
        }
        // The CLI is taken to print the bare value, so `jq` picks only the fields of that value itself.
        let input = step.input.as_ref().filter(|input| self.stored.values().any(|text| text.trim() == input.trim()))?;
        let filter = step.arguments().iter().find(|word| word.contains('.'));
        let field = filter.and_then(|filter| value_in(input, filter.rsplit('.').next()?.trim_matches(['"', ' '])));
        Some(field.filter(|_| input.trim_start().starts_with('{')).as_ref().unwrap_or(input).to_string())
    }

    fn cloud_init(&self, text: Text, gaps: &mut Vec<Gap>) -> Option<Action> {
        let place = text.place().map(|place| place.first_line());
        let gap = |problem: crate::source::Diagnostic| Gap { reason: problem.message, place: place.clone() };
        let mut parts = userdata::unwrap(text).map_err(|error| gaps.extend(error.0.into_iter().map(gap))).ok()?;
        // What starts with a value that is not known may well be a script.
        for part in
            parts.iter_mut().filter(|part| self.is_symbolic(part.text.split_whitespace().next().unwrap_or_default()))
        {
            part.kind = Kind::Script;
        }
        Some(Action::CloudInit(parts))
    }
}

impl Boot {
    /// Follows `tasks` in order, on a machine that gets these values when it fetches their keys.
    pub fn of_tasks(tasks: &[Task], stored: &[(Key, &Value)], machine: Instance<'_>) -> Self {
        let values: Vec<&Value> =
            stored.iter().map(|(_, value)| *value).chain(tasks.iter().flat_map(Task::values)).collect();
        let (boot, texts) = Self::of_documents(&values, machine);
        let mut texts = texts.into_iter();
        let stored = stored.iter().map(|(key, _)| key).zip(&mut texts).collect();
        let context = ShellContext { machine, hostname: None, script: boot.script.as_ref(), stored };
        let (mut actions, mut gaps) = (Vec::new(), Vec::new());
        let mut next = || texts.next().unwrap_or_default();
        for task in tasks {
            match task {
                Task::UserData(_) => actions.extend(context.cloud_init(next(), &mut gaps)),
                Task::Write { .. } => {
                    actions.push(Action::Write { path: next().to_string(), text: next(), append: false })
                }
                Task::Run(lines) => {
                    actions.push(Action::Run(Text::join(&Vec::from_iter(lines.iter().map(|_| next())), "\n")))
                }
                Task::Enable(unit) => actions.push(Action::Enable(unit.clone())),
                Task::Document(_, read) => actions.extend(read(&next())),
            }
        }
        let mut transcript = userdata::run_actions(&actions, &context);
        transcript.gaps.extend(gaps);
        Self { transcript, ..boot }
    }

    /// Follows a `user_data` or `user_data_base64` value.
    pub fn of_value(user_data: &Value, machine: Instance<'_>) -> Self {
        Self::of_tasks(&[Task::UserData(user_data.clone())], &[], machine)
    }

    /// Follows a file of user-data, for a host that has this name unless the file gives it another.
    pub fn of_file(file: &Source, hostname: &str) -> Self {
        let (context, mut gaps) = (ShellContext { hostname: Some(hostname), ..ShellContext::default() }, Vec::new());
        let action = context.cloud_init(Text::from(&file.whole()), &mut gaps);
        let mut transcript = userdata::run_actions(action.as_slice(), &context);
        transcript.gaps.extend(gaps);
        Self { transcript, ..Self::default() }
    }

    /// The same boot, had the mistakes that `is_mended` picks not been made.
    pub(super) fn overlooking(&self, is_mended: &dyn Fn(&Skip) -> bool) -> Self {
        let tags: Vec<_> = self.tags.iter().map(|(key, value)| (key.as_str(), value)).collect();
        let Self { address, has_twins, distribution, .. } = *self;
        let machine = Instance { region: self.region.as_deref(), address, has_twins, distribution, tags: &tags };
        let context = ShellContext { machine, script: self.script.as_ref(), ..ShellContext::default() };
        let transcript = userdata::run_again(&self.transcript, &context, is_mended);
        Self { transcript, script: self.script.clone(), ..Self::of_documents(&[], machine).0 }
    }

    /// A boot that runs nothing, and the text of each value. It can turn an address in those texts into an endpoint.
    pub fn of_documents(values: &[&Value], machine: Instance<'_>) -> (Self, Vec<Text>) {
        let Instance { region, address, has_twins, distribution, tags } = machine;
        let tags = tags.iter().map(|(key, value)| ((*key).to_owned(), (*value).clone())).collect();
        let boot =
            Self { address, region: region.map(str::to_owned), has_twins, distribution, tags, ..Self::default() };
        let Some((script, ranges)) = Script::of_all(values) else { return (boot, Vec::new()) };
        let whole = Text::from(&Source::new(Base::Tree, "user-data", script.text()).whole());
        (Self { script: Some(script), ..boot }, ranges.into_iter().map(|range| whole.slice(range)).collect())
    }
}
