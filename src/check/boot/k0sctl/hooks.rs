//! The commands that k0sctl runs on a host before it starts k0s there.

use super::config::ConfigValue;
use crate::check::Flow;
use crate::check::events::{Boot, EventKind, HostChange};
use crate::document::Node;
use crate::source::Span;
use crate::userdata::Text;

/// In the order that they run. k0sctl writes k0s's configuration after the first, and so undoes its edits.
const STAGES: [&str; 3] = ["connect.after", "apply.before", "install.before"];
const CONFIG_FOLDER: &str = "/etc/k0s/";

#[derive(Default)]
pub struct Hooks {
    /// What they set in k0s's configuration, by the path of each field.
    settings: Vec<(String, ConfigValue)>,
    /// Those whose work is not followed, each by its name.
    pub unread: Vec<(String, Option<Span>)>,
}

/// The hooks of `host` that run before k0s does.
pub fn commands(host: &Node) -> impl Iterator<Item = &Node> {
    STAGES.iter().flat_map(|stage| commands_at(host, stage))
}

fn commands_at<'n>(host: &'n Node, stage: &str) -> &'n [Node] {
    host.items_at(&format!("hooks.{stage}"))
}

impl Hooks {
    pub fn of(host: &Node) -> Self {
        let mut hooks = Self::default();
        for (position, stage) in STAGES.iter().enumerate() {
            let written = |node: &Node| Some(Text::derived(node.as_str()?, Some(node.span.clone())));
            let commands: Vec<Text> = commands_at(host, stage).iter().filter_map(written).collect();
            if !commands.is_empty() {
                hooks.take(&Boot::of_commands(commands), position > 0);
            }
        }
        hooks
    }

    fn take(&mut self, boot: &Boot, edits_last: bool) {
        for event in &boot.events {
            let (path, setting) = match &event.kind {
                EventKind::Opaque(opaque) => {
                    self.unread.push((opaque.name.clone(), event.place.clone()));
                    continue;
                }
                EventKind::Sets(HostChange::Edit { path, setting }) => (path, setting.as_ref()),
                EventKind::Sets(HostChange::File { path, .. }) => (path, None),
                _ => continue,
            };
            if !edits_last || !path.starts_with(CONFIG_FOLDER) {
                continue;
            }
            match (setting, event.place.clone()) {
                (Some((key, value)), Some(span)) if !event.manner.is_conditional => {
                    self.settings.push((key.clone(), ConfigValue { text: value.clone(), span }));
                }
                (_, place) => self.unread.push((format!("an edit of {path}"), place)),
            }
        }
        // Only the addresses are read back.
        for (key, field) in &self.settings {
            if ![API_ADDRESS, ETCD_ADDRESS].contains(&key.as_str()) {
                self.unread.push((format!("an edit of `{key}`"), Some(field.span.clone())));
            }
        }
    }

    pub fn setting(&self, path: &str) -> Option<&ConfigValue> {
        self.settings.iter().rfind(|(key, _)| key == path).map(|(_, field)| field)
    }

    /// Makes what blocks `flow` a doubt, if a hook that is not followed may be there to mend just that.
    pub fn soften(&self, flow: &mut Flow) {
        let Some((name, place)) = self.unread.first() else { return };
        let Some(blocker) = flow.trace.blocker.take() else { return };
        flow.trace.meet(blocker.unless(format!("a hook changes that: {name} is not followed")).at(place.clone()));
    }
}

pub const API_ADDRESS: &str = "spec.api.address";
pub const ETCD_ADDRESS: &str = "spec.storage.etcd.peerAddress";
