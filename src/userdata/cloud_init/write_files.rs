//! cloud-init's `write_files`, which runs once early and once for the files that are deferred.

use super::CloudInit;
use super::config::{Yaml, YamlValue};
use crate::userdata::{Fate, Gap, Skip, mode_allows_execute};

impl CloudInit<'_, '_> {
    pub(super) fn write_files(&mut self, config: &Yaml, deferred: bool) {
        if let Some(open) = config.get("write_files").filter(|files| files.text().is_some()) {
            self.shell.add_gap(Gap {
                reason: "`write_files` is not a list that can be read".to_owned(),
                place: open.place.clone(),
            });
        }
        for file in
            config.find("write_files.*").into_iter().filter(|it| it.get("defer").is_some_and(Yaml::is_true) == deferred)
        {
            let text = |key| file.texts(key).next();
            let Some(path) = text("path") else {
                let place = file.place.as_ref().map(|place| place.first_line());
                self.shell.add_gap(Gap { reason: "this entry of `write_files` has no `path`".to_owned(), place });
                continue;
            };
            let mut content = text("content").cloned().unwrap_or_default();
            if text("encoding").is_some_and(|it| ["b64", "base64"].iter().any(|name| it.to_lowercase().contains(name)))
            {
                content = self.shell.decode(content);
            }
            if let Some(url) = text("source.uri").filter(|url| !url.starts_with("file:")) {
                // The content is what cloud-init falls back on.
                let downloaded = self.shell.download(url.clone(), !content.is_empty());
                content = if content.is_empty() { downloaded } else { content };
            }
            self.shell.write_file(path, content, file.get("append").is_some_and(Yaml::is_true));
            self.shell.set_executable(path, file.get("permissions").is_some_and(may_execute));
            if !deferred && self.stops_at_owner(config, file) {
                return;
            }
        }
    }

    /// Users are made after the early files are written, and the module gives up at an owner that is not there yet.
    fn stops_at_owner(&mut self, config: &Yaml, file: &Yaml) -> bool {
        let Some(owner) = file.texts("owner").next() else { return false };
        let user = owner.split(':').next().unwrap_or_default();
        let is_new = user != "root"
            && config.texts("users.*.name").any(|name| name.as_str() == user)
            && !self.shell.steps().iter().any(|step| matches!(step.program(), "useradd" | "adduser"));
        is_new && {
            let reason = format!("the user `{user}` is made only later, so cloud-init writes no file after this one");
            self.shell.report(Skip::new(reason, "give this file `defer: true`", owner.place())) == Fate::Dropped
        }
    }
}

/// Text is octal, even without a leading zero.
fn may_execute(permissions: &Yaml) -> bool {
    permissions.text().is_none_or(|mode| mode_allows_execute(mode, !matches!(permissions.value, YamlValue::Other(..))))
}
