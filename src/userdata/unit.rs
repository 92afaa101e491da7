//! A systemd unit, as its file and its drop-ins describe it.

use std::collections::BTreeMap;

use super::shell::binding;
use super::{Environment, Text};

/// Where units are, the folder that wins first.
const FOLDERS: [&str; 5] = [
    "/etc/systemd/system/",
    "/run/systemd/system/",
    "/usr/local/lib/systemd/system/",
    "/usr/lib/systemd/system/",
    "/lib/systemd/system/",
];
/// Stands for what `systemctl set-environment` tells the manager.
pub(super) const RUNTIME_SETTINGS: &str = "/run/systemd/system.conf.d/set-environment.conf";

/// Stands between the files of a unit, and ends the section that the one before was in.
const FILE_BREAK: &str = "\n[]\n";

/// The files of a boot, at some moment.
pub(super) trait BootFiles {
    /// Those whose paths start with `prefix`, in the order of their names.
    fn under(&self, prefix: &str) -> Vec<(String, Text)>;

    fn read(&self, path: &str) -> Option<Text> {
        self.under(path).into_iter().next().filter(|(found, _)| found == path).map(|(_, text)| text)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The units that it is ordered after.
    pub after: Vec<Text>,
    /// The units that starting it starts too.
    pub wants: Vec<Text>,
    /// What its commands get.
    pub environment: Environment,
    /// Every environment file that it names is known.
    pub(super) is_environment_whole: bool,
    pub(super) wanted_by: Vec<Text>,
    /// Its own file, if that has no `[Install]` section for enabling to act on.
    pub(super) file_without_install: Option<Text>,
    pub(super) commands: Vec<Exec>,
    pub(super) restarts: bool,
    pub(super) folder: Option<Text>,
    pub(super) user: Option<Text>,
    /// How much text was read for it.
    pub(super) bytes: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Exec {
    pub line: Text,
    pub words: Vec<Text>,
    /// `systemctl start` returns only when it has ended.
    pub is_awaited: bool,
    pub may_fail: bool,
}

/// `k3s` is `k3s.service`.
pub(super) fn full_name(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or_default();
    let has_kind = ["service", "timer", "target", "socket", "mount", "path"]
        .iter()
        .any(|kind| name.ends_with(&format!(".{kind}")));
    if has_kind { name.to_owned() } else { format!("{name}.service") }
}

impl Unit {
    /// A drop-in alone may only add to the commands of the image's unit.
    pub fn has_commands(&self) -> bool {
        !self.commands.is_empty()
    }

    /// `None` if the boot has written neither the unit nor a drop-in for it.
    pub(super) fn read(name: &str, disk: &dyn BootFiles) -> Option<Self> {
        let (stem, kind) = name.rsplit_once('.')?;
        let (template, instance) =
            stem.split_once('@').map_or((None, ""), |(it, instance)| (Some(format!("{it}@.{kind}")), instance));
        let paths = || {
            [name]
                .into_iter()
                .chain(template.as_deref())
                .flat_map(|name| FOLDERS.map(|folder| format!("{folder}{name}")))
        };
        let drop_ins = paths()
            .rev()
            .flat_map(|path| disk.under(&format!("{path}.d/")))
            .filter(|(path, _)| path.ends_with(".conf"));
        let drop_ins: BTreeMap<_, _> =
            drop_ins.map(|(path, text)| (path.rsplit('/').next().map(str::to_owned), text)).collect();
        let own_file = paths().find_map(|path| disk.read(&path));
        let files: Vec<Text> = own_file.clone().into_iter().chain(drop_ins.into_values()).collect();
        files.first()?;
        let settings = UnitSettings::of(
            &Text::join(&files, FILE_BREAK).replacing("%i", &instance.into()).replacing("%%", &"%".into()),
        );
        let names = |keys: &[&str]| keys.iter().flat_map(|key| settings.list(key)).flat_map(words).collect::<Vec<_>>();
        let mut unit = Self {
            after: names(&["After"]),
            wants: names(&["Wants", "Requires", "BindsTo"]),
            wanted_by: names(&["WantedBy", "RequiredBy"]),
            file_without_install: if names(&INSTALL_KEYS).is_empty() { own_file } else { None },
            environment: default_environment(disk),
            is_environment_whole: true,
            restarts: settings.last("Restart").is_some_and(|when| matches!(when.as_str(), "always" | "on-failure")),
            folder: settings.last("WorkingDirectory").cloned(),
            user: settings.last("User").filter(|user| user.as_str() != "root").cloned(),
            bytes: files.iter().map(Text::footprint).sum(),
            commands: Vec::new(),
        };
        if kind == "timer" {
            unit.wants.push(settings.last("Unit").cloned().unwrap_or_else(|| full_name(stem).as_str().into()));
        }
        unit.environment.extend(names(&["Environment"]).iter().filter_map(binding));
        for path in settings.list("EnvironmentFile") {
            let file = disk.read(path.trim_start_matches('-'));
            unit.is_environment_whole &=
                file.as_ref().is_some_and(|file| !file.lines().any(|line| line.starts_with(super::Hole::is_mark)));
            unit.environment.extend(file.iter().flat_map(|file| assignments(file, "")));
        }
        let is_oneshot = settings.last("Type").is_some_and(|kind| kind.as_str() == "oneshot");
        for key in ["ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost"] {
            for written in settings.list(key) {
                let line = written.part(written.trim_start_matches(['-', '+', '!', ':']));
                let may_fail = written[..written.len() - line.len()].contains('-');
                unit.commands.push(Exec {
                    words: words(&line),
                    line,
                    is_awaited: is_oneshot || key != "ExecStart",
                    may_fail,
                });
            }
        }
        Some(unit)
    }
}

/// The keys that count only under `[Unit]` or `[Install]`. The others that are read count under neither.
const GENERAL_KEYS: [&str; 9] =
    ["After", "Wants", "Requires", "BindsTo", "WantedBy", "RequiredBy", "UpheldBy", "Alias", "Also"];
const INSTALL_KEYS: [&str; 5] = ["WantedBy", "RequiredBy", "UpheldBy", "Alias", "Also"];

/// The values of each key, unless it is in a section where systemd ignores it.
struct UnitSettings(BTreeMap<String, Vec<Text>>);

impl UnitSettings {
    fn of(file: &Text) -> Self {
        let file = file.replacing("\\\n", &" ".into());
        let mut settings: BTreeMap<_, Vec<_>> = BTreeMap::new();
        // Lines may be appended to a file of the image, whose section is not known.
        let mut is_general = None;
        for line in file.lines().map(str::trim) {
            if line.starts_with('[') {
                is_general = (line != FILE_BREAK.trim()).then_some(matches!(line, "[Unit]" | "[Install]"));
            }
            let Some((key, value)) = line.split_once('=') else { continue };
            if is_general.is_some_and(|it| it != GENERAL_KEYS.contains(&key.trim())) {
                continue;
            }
            let values = settings.entry(key.trim().to_owned()).or_default();
            // An empty value takes back those before it.
            if value.trim().is_empty() { values.clear() } else { values.push(file.part(value.trim())) }
        }
        Self(settings)
    }

    fn list(&self, key: &str) -> &[Text] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    fn last(&self, key: &str) -> Option<&Text> {
        self.list(key).last()
    }
}

/// What the manager gives every unit.
pub(super) fn default_environment(disk: &dyn BootFiles) -> Environment {
    let files =
        disk.under("/etc/systemd/system.conf").into_iter().map(|(_, text)| text).chain(disk.read(RUNTIME_SETTINGS));
    let settings = UnitSettings::of(&Text::join(&files.collect::<Vec<_>>(), "\n"));
    settings.list("DefaultEnvironment").iter().flat_map(words).filter_map(|word| binding(&word)).collect()
}

/// The `NAME=value` lines of an environment file. A line may start with `prefix`.
pub(super) fn assignments(file: &Text, prefix: &str) -> Vec<(String, Text)> {
    let lines = file.lines().map(|line| file.part(line.trim().trim_start_matches(prefix)));
    let unquoted = |(name, value): (String, Text)| match value.starts_with(['"', '\'']) {
        true => (name, Text::join(&words(&value), " ")),
        false => (name, value),
    };
    lines.filter_map(|line| binding(&line)).map(unquoted).collect()
}

/// Splits at blanks outside quotes, and takes the quotes off.
pub(super) fn words(line: &Text) -> Vec<Text> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Text>, None);
    let mut rest = line.as_str();
    while !rest.is_empty() {
        let is_special =
            |c: char| c == '\\' || quote.map_or(c.is_whitespace() || c == '"' || c == '\'', |quote| c == quote);
        let (plain, after) = rest.split_at(rest.find(is_special).unwrap_or(rest.len()));
        let mut chars = after.chars();
        let special = chars.next();
        if !plain.is_empty() || special.is_some_and(|c| !c.is_whitespace()) {
            word.get_or_insert_default().push(&line.part(plain));
        }
        match special {
            Some('\\') => word.get_or_insert_default().push_str(&match chars.next() {
                Some('n') => "\n".to_owned(),
                Some(c @ ('\\' | '"' | '\'' | ' ')) => c.to_string(),
                other => ['\\'].into_iter().chain(other).collect(),
            }),
            Some(c @ ('"' | '\'')) => quote = quote.xor(Some(c)),
            _ => words.extend(word.take()),
        }
        rest = chars.as_str();
    }
    words.into_iter().chain(word).collect()
}

/// Fills in each `${NAME}` of a word. `$$` is a dollar, and `$NAME` inside a word is left for a shell.
pub(super) fn fill_in(word: &Text, mut value: impl FnMut(&str) -> Text) -> Text {
    let (mut filled, mut rest) = (Text::default(), word.as_str());
    while let Some((before, after)) = rest.split_once('$') {
        filled.push(&word.part(before));
        let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let variable =
            after.strip_prefix('{').and_then(|inside| inside.split_once('}')).filter(|(name, _)| is_name(name));
        filled.push(&variable.map_or("$".into(), |(name, _)| value(name)));
        rest = variable.map_or(after.strip_prefix('$').unwrap_or(after), |(_, rest)| rest);
    }
    filled.push(&word.part(rest));
    filled
}
