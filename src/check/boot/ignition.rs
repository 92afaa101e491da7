//! Ignition, and Butane, which is compiled to it: files to write, and systemd units to start.

use std::collections::HashSet;
use std::rc::Rc;

use percent_encoding::percent_decode_str;

use super::script::{self, Task};
use super::{MachineBoot, Root};
use crate::check::{Flow, Machine, Obstacle};
use crate::document::Node;
use crate::source::diagnostic::Result;
use crate::source::encoding;
use crate::terraform::{Resource, Value};
use crate::userdata::{self, Action, Text};

const UNITS: &str = "/etc/systemd/system";
/// How many configs may hold one another.
const MAX_DEPTH: usize = 8;

pub fn read(machine: &Machine<'_>, root: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Ok(Some(user_data)) = machine.user_data else { return Ok(None) };
    let follow = |units| {
        let settings = ConfigReader { region: machine.region.map(Rc::from), uploaded: Vec::new(), units };
        let mut gatherer = Gatherer { root, settings, tasks: Vec::new(), seen: HashSet::new() };
        if !gatherer.made_by_provider(user_data) {
            let script = user_data.script();
            let is_json = script.text().trim_start().starts_with('{') && script.text().contains("\"ignition\"");
            is_json.then(|| gatherer.document(user_data))?;
        }
        Some(script::follow(machine, root, gatherer.tasks))
    };
    let Some(mut boot) = follow(Units::Enabled) else { return Ok(None) };
    if !boot.takes_part() && follow(Units::All).is_some_and(|meant| meant.takes_part()) {
        let reason = "the unit that joins or founds the cluster is not enabled, and nothing in the config starts it";
        let doubt = Obstacle::unknown(reason, "give it `enabled: true`, or accept this unknown if the image starts it");
        boot.flows.push(Flow::new(
            machine.source.clone(),
            "",
            "its cluster",
            doubt.at(user_data.span().first_line()).into(),
        ));
    }
    Ok(Some(boot))
}

/// Which units are taken to start.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Units {
    Enabled,
    /// To see what those that are not enabled would do.
    All,
}

/// Gathers the values that a config is made of.
struct Gatherer<'r> {
    root: &'r Root<'r>,
    settings: ConfigReader,
    tasks: Vec<Task>,
    /// The resources that were taken already.
    seen: HashSet<String>,
}

impl Gatherer<'_> {
    /// Follows `value` to the data sources of the `ct` and `ignition` providers, and says whether it has any.
    fn made_by_provider(&mut self, value: &Value) -> bool {
        let references = value.references();
        let resources = references.iter().filter_map(|it| self.root.configuration.resource(&it.address));
        let is_ignitions =
            |it: &&Resource| it.address.kind() == "ct_config" || it.address.kind().starts_with("ignition_");
        let mut has_any = false;
        for resource in resources.filter(is_ignitions) {
            has_any = true;
            if self.seen.insert(resource.address.to_string()) {
                self.data_source(resource);
            }
        }
        has_any
    }

    fn data_source(&mut self, resource: &Resource) {
        let block = |name| resource.items_of(name).first();
        match resource.address.kind() {
            "ct_config" => {
                for config in resource.get("content").into_iter().chain(resource.items_of("snippets")) {
                    self.document(config);
                }
            }
            "ignition_file" => {
                let content = block("content").or(block("contents")).and_then(|it| it.get("content"));
                let written = resource.get("path").cloned().zip(content.cloned());
                self.tasks.extend(written.map(|(path, content)| Task::Write { path, content }));
                let source = block("source").or(block("contents")).and_then(|it| it.get("source"));
                let (path, region) = (
                    resource.get("path").and_then(Value::as_str).unwrap_or_default().to_owned(),
                    self.settings.region.clone(),
                );
                let fetch = move |url: &Text| vec![fetch(url, &path, region.as_deref())];
                self.tasks.extend(source.map(|url| Task::Document(url.clone(), Rc::new(fetch))));
            }
            "ignition_systemd_unit" => {
                let name = resource.get("name").and_then(Value::as_str).unwrap_or_default();
                let drop_ins = resource.items_of("dropin").iter().filter_map(|drop_in| {
                    Some((format!("{UNITS}/{name}.d/{}", drop_in.get("name")?.as_str()?), drop_in.get("content")?))
                });
                for (path, content) in
                    resource.get("content").map(|it| (format!("{UNITS}/{name}"), it)).into_iter().chain(drop_ins)
                {
                    self.tasks
                        .push(Task::Write { path: Value::string(&path, content.span()), content: content.clone() });
                }
                if resource.get("enabled").and_then(Value::as_bool) != Some(false) || self.settings.units == Units::All
                {
                    self.tasks.push(Task::Enable(name.to_owned()));
                }
            }
            _ => {
                self.made_by_provider(&resource.body);
                let others = ["replace", "merge", "append"].into_iter().flat_map(|name| resource.items_of(name));
                for url in others.filter_map(|other| other.get("source")) {
                    let reader = self.reader(url);
                    self.tasks.push(Task::Document(url.clone(), Rc::new(move |url| reader.other_config(url, 0))));
                }
            }
        }
    }

    fn document(&mut self, config: &Value) {
        let reader = self.reader(config);
        self.tasks.push(Task::Document(config.clone(), Rc::new(move |text| reader.actions(text, 0))));
    }

    /// Takes in the objects that `value` names and that these files upload, since a large config is often kept in a bucket.
    fn reader(&mut self, value: &Value) -> ConfigReader {
        let (script, mut uploaded) = (value.script(), Vec::new());
        for (key, content) in
            self.root.setup.stored.objects().filter(|(key, _)| script.text().contains(&format!("/{key}")))
        {
            let is_config = content.script().text().contains("\"ignition\"");
            let is_made = self.made_by_provider(content);
            if is_config && !is_made && self.seen.insert(key.to_owned()) {
                self.document(content);
            }
            uploaded.extend((is_made || is_config).then(|| key.to_owned()));
        }
        ConfigReader { uploaded, ..self.settings.clone() }
    }
}

#[derive(Clone)]
struct ConfigReader {
    region: Option<Rc<str>>,
    /// The keys of the configs in buckets that are read beside this one.
    uploaded: Vec<String>,
    units: Units,
}

impl ConfigReader {
    fn actions(&self, text: &Text, depth: usize) -> Vec<Action> {
        let config = text.detached_yaml().ok().and_then(|documents| documents.into_iter().next());
        // What cannot be read may do anything, as a command that is not known may.
        let Some(config) = config.filter(|config| config.as_scalar().is_none() && depth < MAX_DEPTH) else {
            return if text.trim().is_empty() { Vec::new() } else { vec![unreadable(text)] };
        };
        let field = |node: &Node, path: &str| text.scalar(node.at(path)?);
        let mut actions = Vec::new();
        let merged = ["merge", "append"].into_iter().flat_map(|key| config.items_at(&format!("ignition.config.{key}")));
        for other in merged.chain(config.at("ignition.config.replace")) {
            actions.extend(field(other, "inline").into_iter().flat_map(|inline| self.actions(&inline, depth + 1)));
            actions.extend(field(other, "source").into_iter().flat_map(|url| self.other_config(&url, depth + 1)));
        }
        for file in config.items_at("storage.files") {
            let path = file.str_at("path").unwrap_or_default();
            for (append, contents) in file
                .get("contents")
                .map(|it| (false, it))
                .into_iter()
                .chain(file.items_at("append").iter().map(|it| (true, it)))
            {
                let url =
                    field(contents, "source").or_else(|| field(contents, "remote.url")).filter(|url| !url.is_empty());
                match (field(contents, "inline").or_else(|| data_url(url.as_ref()?)), url) {
                    (Some(text), _) => actions.push(Action::Write { path: path.to_owned(), text, append }),
                    (None, Some(url)) => actions.push(fetch(&url, path, self.region.as_deref())),
                    (None, None) => {}
                }
            }
        }
        let is_on = |unit: &Node, key| unit.get(key).and_then(Node::as_bool) == Some(true);
        for unit in config.items_at("systemd.units").iter().filter(|unit| !is_on(unit, "mask")) {
            let name = unit.str_at("name").unwrap_or_default();
            let drop_ins = unit
                .items_at("dropins")
                .iter()
                .map(|it| (format!("{UNITS}/{name}.d/{}", it.str_at("name").unwrap_or_default()), it));
            for (path, node) in [(format!("{UNITS}/{name}"), unit)].into_iter().chain(drop_ins) {
                actions.extend(field(node, "contents").map(|text| Action::Write { path, text, append: false }));
            }
            let is_enabled = is_on(unit, "enabled") || is_on(unit, "enable") || self.units == Units::All;
            actions.extend(is_enabled.then(|| Action::Enable(name.to_owned())));
        }
        // A link in a target's `.wants` folder is what enabling makes.
        let links =
            config.items_at("storage.links").iter().filter_map(|link| link.str_at("path")?.split_once(".wants/"));
        actions.extend(links.map(|(_, unit)| Action::Enable(unit.to_owned())));
        actions
    }

    /// A config from elsewhere may do anything, as a downloaded script may.
    fn other_config(&self, url: &Text, depth: usize) -> Vec<Action> {
        const SAVED_AT: &str = "/run/ignition/config";
        if let Some(text) = data_url(url) {
            return self.actions(&text, depth);
        }
        let is_read = self.uploaded.iter().any(|key| url.ends_with(key.as_str()));
        let run = Action::Run(Text::derived(&format!("sh {SAVED_AT}"), url.place()));
        [fetch(url, SAVED_AT, self.region.as_deref())].into_iter().chain((!is_read).then_some(run)).collect()
    }
}

fn unreadable(config: &Text) -> Action {
    Action::Run(Text::derived("'./the Ignition config, which does not parse,'", config.place()))
}

fn fetch(url: &Text, path: &str, region: Option<&str>) -> Action {
    let region = region.map(|region| format!(".{region}")).unwrap_or_default();
    let url = match url.strip_prefix("s3://").or(url.strip_prefix("arn:aws:s3:::")) {
        Some(object) => Text::derived(&format!("https://s3{region}.amazonaws.com/{object}"), url.place()),
        None => url.clone(),
    };
    Action::Download { url, path: path.to_owned() }
}

/// What a `data:` URL holds.
fn data_url(url: &Text) -> Option<Text> {
    let (kind, data) = url.strip_prefix("data:")?.split_once(',')?;
    let bytes = match kind.ends_with(";base64") {
        true => userdata::base64(&percent_decode_str(data).decode_utf8_lossy())?,
        false => percent_decode_str(data).collect(),
    };
    Some(Text::derived(&encoding::decode_lossy(&userdata::inflate(&bytes).ok()?), url.place()))
}
