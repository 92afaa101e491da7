//! The files that a Butane config takes from beside the Terraform, by `local`.

use super::config::UNITS;
use crate::check::boot::Root;
use crate::terraform::Value;

/// What a config's `local` names stand for.
#[derive(Default)]
pub struct LocalFiles {
    /// Each path on the machine, with its content.
    pub written: Vec<(String, Value)>,
    /// The configs that it merges.
    pub merged: Vec<Value>,
    /// The names that were found.
    pub names: Vec<String>,
}

impl LocalFiles {
    /// `folder` is the compiler's `files_dir`.
    pub fn of(config: &Value, folder: &str, root: &Root<'_>) -> Self {
        let mut found = Self::default();
        // The reader of the config reports one that does not parse.
        let documents = config.documents().unwrap_or_default();
        let Some(config) = documents.first() else { return found };
        for file in items_at(config, &["storage", "files"]) {
            let name = file.get("contents").and_then(|contents| contents.get("local"));
            found.write(text(file, "path").to_owned(), name, folder, root);
        }
        for unit in items_at(config, &["systemd", "units"]) {
            let path = format!("{UNITS}/{}", text(unit, "name"));
            for drop_in in unit.items_of("dropins") {
                found.write(format!("{path}.d/{}", text(drop_in, "name")), drop_in.get("contents_local"), folder, root);
            }
            found.write(path, unit.get("contents_local"), folder, root);
        }
        for other in items_at(config, &["ignition", "config", "merge"]) {
            let content = found.read(other.get("local"), folder, root);
            found.merged.extend(content);
        }
        found
    }

    fn write(&mut self, path: String, name: Option<&Value>, folder: &str, root: &Root<'_>) {
        if let Some(content) = self.read(name, folder, root) {
            self.written.push((path, content));
        }
    }

    /// A file that cannot be read stays a script that is not in the files.
    fn read(&mut self, name: Option<&Value>, folder: &str, root: &Root<'_>) -> Option<Value> {
        let (name, span) = (name?.as_str()?, name?.span());
        let content = root.file(&Value::string(&format!("{folder}/{name}"), span)).ok()?;
        self.names.push(name.to_owned());
        Some(content)
    }
}

fn items_at<'v>(config: &'v Value, path: &[&str]) -> &'v [Value] {
    path.iter().try_fold(config, |value, key| value.get(key)).map_or(&[], Value::items)
}

fn text<'v>(object: &'v Value, key: &str) -> &'v str {
    object.get(key).and_then(Value::as_str).unwrap_or_default()
}
