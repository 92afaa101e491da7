//! A state holds only the latest version of a launch template, though a group may still launch an older one.

use std::collections::HashMap;

use super::Records;
use super::data::{Absence, Data};

/// The arguments by which a block names its template.
const NAMES: [&str; 4] = ["id", "launch_template_id", "name", "launch_template_name"];

/// The default and the latest version of each template that has several, by its ID and by its name.
pub struct TemplateVersions(HashMap<String, (String, String)>);

impl TemplateVersions {
    pub fn of(records: &Records) -> Self {
        let mut versions = HashMap::new();
        for template in records.of_kind("aws_launch_template").map(|record| record.data()) {
            let number = |name| template.get(name)?.spelling();
            let both = number("default_version").zip(number("latest_version")).filter(|(_, latest)| latest != "1");
            let names = NAMES.iter().filter_map(|name| template.text(name));
            versions.extend(names.filter_map(|name| Some((name.to_owned(), both.clone()?))));
        }
        Self(versions)
    }

    /// Leaves a hole wherever a resource asks for a version that is not the latest.
    pub fn hide_older(&self, data: &mut Data) {
        if self.0.is_empty() {
            return;
        }
        let Data::Map(entries) = data else { return };
        for (name, blocks) in entries {
            let Data::List(blocks) = blocks else { continue };
            for block in blocks {
                if name.starts_with("launch_template") && self.asks_for_older(block) {
                    for name in &NAMES {
                        block.remove(name);
                    }
                    block.set("id", Data::Open(Absence::OlderVersion));
                }
                self.hide_older(block);
            }
        }
    }

    fn asks_for_older(&self, block: &Data) -> bool {
        let Some((default, latest)) = NAMES.iter().find_map(|name| self.0.get(block.text(name)?)) else { return false };
        match block.text("version") {
            Some("$Latest") => false,
            Some("$Default") | None => default != latest,
            Some(pinned) => pinned != latest,
        }
    }
}
