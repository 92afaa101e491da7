//! The files that a Butane config takes from beside the Terraform, by `local`.

use super::config::UNITS;
use crate::terraform::Value;

/// One use of `local`.
pub struct LocalFile {
    pub name: Value,
    /// Where it is written on the machine. `None` for a config that is merged.
    pub path: Option<String>,
}

pub fn files_of(config: &Value) -> Vec<LocalFile> {
    // The reader of the config reports one that does not parse.
    let documents = config.documents().unwrap_or_default();
    let Some(config) = documents.first() else { return Vec::new() };
    let mut files = Vec::new();
    let mut add = |name: Option<&Value>, path| files.extend(name.map(|name| LocalFile { name: name.clone(), path }));
    for file in items_at(config, &["storage", "files"]) {
        let name = file.get("contents").and_then(|contents| contents.get("local"));
        add(name, Some(file.str_of("path").unwrap_or_default().to_owned()));
    }
    for unit in items_at(config, &["systemd", "units"]) {
        let path = format!("{UNITS}/{}", unit.str_of("name").unwrap_or_default());
        for drop_in in unit.items_of("dropins") {
            let name = drop_in.str_of("name").unwrap_or_default();
            add(drop_in.get("contents_local"), Some(format!("{path}.d/{name}")));
        }
        add(unit.get("contents_local"), Some(path));
    }
    for other in items_at(config, &["ignition", "config", "merge"]) {
        add(other.get("local"), None);
    }
    files
}

fn items_at<'v>(config: &'v Value, path: &[&str]) -> &'v [Value] {
    path.iter().try_fold(config, |value, key| value.get(key)).map_or(&[], Value::items)
}
