//! Finds the values that a config is made of, in user-data, in the data sources that render it and in buckets.

use std::collections::HashSet;
use std::rc::Rc;

use super::config::{ConfigReader, UNITS, Units, may_execute};
use super::local;
use crate::check::boot::Root;
use crate::check::events::Task;
use crate::terraform::{Resource, Value};
use crate::userdata::Text;

/// The data sources that compile Butane.
const COMPILERS: [&str; 2] = ["ct_config", "butane_config"];

pub struct GatheredConfig {
    pub tasks: Vec<Task>,
    /// The texts that they come from.
    pub documents: Vec<Value>,
}

/// `None` unless `user_data` is an Ignition config.
pub fn config(user_data: &Value, settings: ConfigReader, root: &Root<'_>) -> Option<GatheredConfig> {
    let mut gatherer = Gatherer { root, settings, tasks: Vec::new(), documents: Vec::new(), seen: HashSet::new() };
    if !gatherer.made_by_provider(user_data) {
        let script = user_data.script();
        if !(script.text().trim_start().starts_with('{') && script.text().contains("\"ignition\"")) {
            return None;
        }
        gatherer.document(user_data, None);
    }
    Some(GatheredConfig { tasks: gatherer.tasks, documents: gatherer.documents })
}

struct Gatherer<'r> {
    root: &'r Root<'r>,
    settings: ConfigReader,
    tasks: Vec<Task>,
    documents: Vec<Value>,
    /// The resources that were taken already.
    seen: HashSet<String>,
}

impl Gatherer<'_> {
    /// Follows `value` to the data sources that render a config, and says whether it has any.
    fn made_by_provider(&mut self, value: &Value) -> bool {
        let resources = self.root.configuration.referred_by(value).into_iter();
        let is_ignitions =
            |it: &&Resource| COMPILERS.contains(&it.address.kind()) || it.address.kind().starts_with("ignition_");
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
            kind if COMPILERS.contains(&kind) => {
                for config in resource.get("content").into_iter().chain(resource.items_of("snippets")) {
                    self.document(config, resource.str_of("files_dir"));
                }
            }
            "ignition_file" => {
                let content = block("content").or(block("contents")).and_then(|it| it.get("content"));
                let written = resource.get("path").cloned().zip(content.cloned());
                self.tasks.extend(written.map(|(path, content)| Task::Write { path, content }));
                let source = block("source").or(block("contents")).and_then(|it| it.get("source"));
                let path = resource.str_of("path").unwrap_or_default().to_owned();
                let reader = self.settings.clone();
                let fetch = move |url: &Text| vec![reader.file_from(url, &path, false)];
                self.tasks.extend(source.map(|url| Task::Document(url.clone(), Rc::new(fetch))));
                if !may_execute(resource.get("mode").map(Value::spelled).as_deref()) {
                    self.tasks.extend(resource.get("path").map(Task::deny_execute));
                }
            }
            "ignition_systemd_unit" => {
                let name = resource.str_of("name").unwrap_or_default();
                let mut write = |path: String, block: &Value| {
                    self.tasks.extend(block.get("content").map(|content| Task::write(&path, content.clone())));
                };
                write(format!("{UNITS}/{name}"), &resource.body);
                for drop_in in resource.items_of("dropin") {
                    let Some(own) = drop_in.str_of("name") else { continue };
                    write(format!("{UNITS}/{name}.d/{own}"), drop_in);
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

    /// `folder` is where its `local` files are.
    fn document(&mut self, config: &Value, folder: Option<&str>) {
        self.documents.push(config.clone());
        let local = folder.map(|folder| self.local_files(config, folder)).unwrap_or_default();
        let reader = ConfigReader { local, ..self.reader(config) };
        self.tasks.push(Task::Document(config.clone(), Rc::new(move |text| reader.actions(text, 0))));
    }

    /// Takes in the `local` files that `folder` holds, and gives their names.
    fn local_files(&mut self, config: &Value, folder: &str) -> Vec<String> {
        let mut found = Vec::new();
        for file in local::files_of(config) {
            let Some(name) = file.name.as_str() else { continue };
            let source = Value::string(&format!("{folder}/{name}"), file.name.span());
            // A file that cannot be read stays a script that is not in the files.
            let Ok(content) = self.root.file(&source) else { continue };
            found.push(name.to_owned());
            match file.path {
                Some(path) => self.tasks.push(Task::write(&path, content)),
                None => self.document(&content, None),
            }
        }
        found
    }

    /// Takes in the objects that `value` names and that these files upload, since a large config is often kept in a bucket.
    fn reader(&mut self, value: &Value) -> ConfigReader {
        let (script, mut uploaded) = (value.script(), Vec::new());
        let objects = self.root.setup.stored.objects();
        for (key, content) in objects.filter(|(key, _)| script.text().contains(&format!("/{key}"))) {
            let is_config = content.script().text().contains("\"ignition\"");
            let is_made = self.made_by_provider(content);
            if is_config && !is_made && self.seen.insert(key.to_owned()) {
                self.document(content, None);
            }
            if is_made || is_config {
                uploaded.push(key.to_owned());
            }
        }
        ConfigReader { uploaded, ..self.settings.clone() }
    }
}
