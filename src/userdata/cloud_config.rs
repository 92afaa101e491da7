//! What cloud-init does with a `#cloud-config` part, as files, steps and scripts for the shell reader.

use super::shell::Shell;
use super::{Gap, Step, Text};
use crate::document::Node;

/// cloud-init runs what it finds in these folders, before the user-data's own scripts.
pub const SCRIPT_FOLDERS: [&str; 3] =
    ["/var/lib/cloud/scripts/per-once/", "/var/lib/cloud/scripts/per-boot/", "/var/lib/cloud/scripts/per-instance/"];

/// Keys that make cloud-init use the package manager.
const PACKAGE_KEYS: [&str; 6] =
    ["packages", "package_update", "package_upgrade", "apt_update", "apt_upgrade", "repo_update"];

/// Settings that cloud-init turns into lines of a file: the key's path (`*` is any key or item), the file, and the line's start.
const SETTINGS: [(&str, &str, &str); 9] = [
    ("apt.sources.*.source", "/etc/apt/sources.list.d/cloud-config.list", ""),
    ("apt_sources.*.source", "/etc/apt/sources.list.d/cloud-config.list", ""),
    ("apt.primary.*.uri", "/etc/apt/sources.list", "deb "),
    ("apt.proxy", "/etc/apt/apt.conf.d/90cloud-init-aptproxy", "Acquire::http::Proxy "),
    ("apt.http_proxy", "/etc/apt/apt.conf.d/90cloud-init-aptproxy", "Acquire::http::Proxy "),
    ("apt.https_proxy", "/etc/apt/apt.conf.d/90cloud-init-aptproxy", "Acquire::https::Proxy "),
    ("apt.conf", "/etc/apt/apt.conf.d/94cloud-init-config", ""),
    ("yum_repos.*.baseurl", "/etc/yum.repos.d/cloud-config.repo", "baseurl="),
    ("zypper.repos.*.baseurl", "/etc/zypp/repos.d/cloud-config.repo", "baseurl="),
];

pub struct CloudConfig<'a> {
    text: &'a Text,
    root: Option<Node>,
}

impl<'a> CloudConfig<'a> {
    pub fn parse(text: &'a Text) -> Result<Self, Gap> {
        let documents = text.detached_yaml().map_err(|error| {
            let problem = error.0.into_iter().next();
            let place = problem.as_ref().and_then(|problem| problem.labels.first()).map(|label| label.span.clone());
            let why = problem.map(|problem| problem.message).unwrap_or_default();
            Gap { reason: format!("the cloud-config cannot be read: {why}"), place }
        })?;
        Ok(Self { text, root: documents.into_iter().next() })
    }

    /// Does all that comes before `runcmd`, and gives that as one script.
    pub fn prepare(&self, shell: &mut Shell<'_>) -> Text {
        shell.run_script(self.script("bootcmd.*"));
        if let Some(hostname) = self.texts("hostname").next().or_else(|| self.texts("fqdn").next()) {
            shell.set_hostname(hostname.part(hostname.split('.').next().unwrap_or_default()));
        }
        for file in self.nodes("write_files.*") {
            self.write_file(file, shell);
        }
        for (key, path, start) in SETTINGS {
            for value in self.texts(key) {
                shell.write_file(path, Text::join([&start.into(), &value, &"\n".into()], ""), true);
            }
        }
        shell.run_script(self.script("snap.commands.*"));
        let entries = self.root.iter().flat_map(Node::entries);
        let mut asked = entries.filter(|entry| PACKAGE_KEYS.contains(&entry.key.as_str()));
        if let Some(entry) = asked.find(|entry| entry.node.as_bool() == Some(true) || !entry.node.items().is_empty()) {
            shell.record(vec![Step::PACKAGES.into()], self.text.place_of(entry.key_span.range()));
        }
        self.script("runcmd.*")
    }

    fn nodes(&self, path: &str) -> Vec<&Node> {
        path.split('.').fold(self.root.iter().collect(), |nodes: Vec<&Node>, key| match key {
            "*" => nodes
                .iter()
                .flat_map(|node| node.items().iter().chain(node.entries().iter().map(|entry| &entry.node)))
                .collect(),
            _ => nodes.iter().filter_map(|node| node.get(key)).collect(),
        })
    }

    fn texts(&self, path: &str) -> impl Iterator<Item = Text> {
        self.nodes(path).into_iter().filter_map(|node| self.text.scalar(node))
    }

    /// An entry is a line of shell, or a list of words that are taken as they stand.
    fn script(&self, path: &str) -> Text {
        let mut script = Text::default();
        for entry in self.nodes(path) {
            script.push(&self.text.scalar(entry).unwrap_or_default());
            for word in entry.items().iter().filter_map(|word| self.text.scalar(word)) {
                script.push_str("'");
                script.push(&word.replacing("'", &r"'\''".into()));
                script.push_str("' ");
            }
            script.push_str("\n");
        }
        script
    }

    fn write_file(&self, file: &Node, shell: &mut Shell<'_>) {
        let Some(path) = file.str_at("path") else {
            let place = self.text.place_of(file.span.range()).map(|place| place.first_line());
            return shell.add_gap(Gap { reason: "this entry of `write_files` has no `path`".to_owned(), place });
        };
        let mut content = file.get("content").and_then(|content| self.text.scalar(content)).unwrap_or_default();
        // Bare `gzip` content is `!!binary`, which is base64 too.
        if file
            .str_at("encoding")
            .is_some_and(|encoding| ["b64", "base64", "gz"].iter().any(|name| encoding.contains(name)))
        {
            content = shell.decode(content);
        }
        shell.write_file(path, content, file.get("append").and_then(Node::as_bool) == Some(true));
    }
}

/// An `#include` part is a download for each of its lines.
pub fn include(text: &Text, shell: &mut Shell<'_>) {
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let url = text.part(line);
        let place = url.place();
        shell.record(vec![Step::INCLUDE.into(), url], place);
    }
}
