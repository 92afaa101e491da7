//! The NodeConfigs that nodeadm reads on Amazon Linux 2023, and what it makes of them.
//!
//! The image runs it twice. Before cloud-init it reads only the user-data, and asks EC2 for the node's name. After
//! cloud-init, and only if that went well, it reads the drop-ins too. A script may also run it, on sources of its choice.

use super::image::Os;
use super::proxy::{self, NodeProxies};
use super::script;
use super::settings::JoinSettings;
use super::user_data::UserData;
use super::versions::OutdatedSetting;
use crate::check::Obstacle;
use crate::check::events::HandedCommand;
use crate::check::model::url::HttpProxy;
use crate::check::programs::CommandLine;
use crate::check::programs::nodes::NODES;
use crate::document::Node;
use crate::userdata::Text;

const CONFIG_SOURCE: &str = "-c --config-source";

/// The NodeConfigs of some sources, in order.
#[derive(Default)]
struct NodeConfigs {
    configs: Vec<(Text, Node)>,
    /// Why one is refused, or cannot be read.
    obstacle: Option<Obstacle>,
    /// A source is not in the files.
    is_open: bool,
}

impl NodeConfigs {
    /// The value at a path under `spec`. The last that is not empty wins.
    fn get(&self, path: &str) -> Option<Text> {
        let mut values = self.configs.iter().rev().filter_map(|(text, it)| text.scalar_at(it.get("spec")?, path));
        values.find(|value| !value.is_empty())
    }

    fn missing(&self) -> Vec<&'static str> {
        NODES.nodeadm.requires.iter().map(String::as_str).filter(|path| self.get(path).is_none()).collect()
    }

    fn kubelet_flags(&self) -> Vec<Text> {
        let mut flags = Vec::new();
        for (text, config) in &self.configs {
            flags.extend(config.items_at("spec.kubelet.flags").iter().filter_map(|flag| text.scalar(flag)));
        }
        flags
    }
}

impl UserData<'_> {
    pub fn node_config(&self, os: Option<Os>) -> Option<JoinSettings> {
        let by_image = self.as_the_image_runs_it(os);
        let runs = script::runs_of(self.boot, "nodeadm");
        let inits = runs.filter(|run| run.arguments.iter().any(|word| word.as_str() == "init"));
        let by_scripts = inits.map(|run| self.as_a_script_runs_it(run));
        // One run that has all its settings is enough.
        by_image.into_iter().chain(by_scripts).max_by_key(|settings| settings.missing.is_empty())
    }

    fn as_the_image_runs_it(&self, os: Option<Os>) -> Option<JoinSettings> {
        let (mut first, mut second) = (NodeConfigs::default(), NodeConfigs::default());
        self.read_user_data(&mut first);
        self.read_user_data(&mut second);
        self.read_path(&NODES.nodeadm.drop_ins, &mut second);
        if second.configs.is_empty() && second.obstacle.is_none() {
            return None;
        }
        let mut settings = self.settings_of(&second);
        settings.proxies.joiner = self.proxy_in(&first, "default");
        if settings.missing.is_empty() && !first.missing().is_empty() {
            settings.missing = first.missing();
            settings.missing_from = "the user-data's own NodeConfig, which no drop-in can stand in for,";
            // An image of one's own may run it otherwise.
            settings.may_have_more = os.is_none();
        }
        Some(settings)
    }

    fn as_a_script_runs_it(&self, run: &HandedCommand) -> JoinSettings {
        let line = CommandLine::parse(&run.arguments, CONFIG_SOURCE);
        let sources: Vec<&str> = line.values(CONFIG_SOURCE).flat_map(|list| list.split(',')).collect();
        let mut configs = NodeConfigs::default();
        if sources.is_empty() {
            self.read_user_data(&mut configs);
        }
        for source in &sources {
            match source.strip_prefix("file://") {
                Some(path) => configs.is_open |= !self.read_path(path, &mut configs),
                None if source.starts_with("imds://") => self.read_user_data(&mut configs),
                None => configs.is_open = true,
            }
        }
        let mut settings = self.settings_of(&configs);
        settings.place = settings.place.or(self.boot.line_at(run.place.as_ref()));
        settings.proxies.joiner = settings.proxies.joiner.or(proxy::of_environment(self.boot, &run.environment));
        if sources.is_empty() {
            settings.missing_from = "without `--config-source`, nodeadm reads only the user-data, which";
        }
        settings
    }

    fn read_user_data(&self, configs: &mut NodeConfigs) {
        for part in self.parts.iter().filter(|part| self.is_node_config(part)) {
            self.read_config(&part.text, configs);
        }
    }

    /// Reads a file, or the configs in a folder. `false` if the scripts write nothing there.
    fn read_path(&self, path: &str, configs: &mut NodeConfigs) -> bool {
        let files = script::files_at(self.boot, path);
        for (name, text) in &files {
            if *name == path || NODES.nodeadm.endings.iter().any(|ending| name.ends_with(ending)) {
                self.read_config(text, configs);
            }
        }
        !files.is_empty()
    }

    /// It decodes only the first document of a part or a file.
    fn read_config(&self, text: &Text, configs: &mut NodeConfigs) {
        let place = self.boot.line_of_text(text);
        let first = match text.detached_yaml() {
            Ok(documents) => documents.into_iter().find(|document| !document.is_null()),
            Err(error) => {
                let reason = self.boot.spell(&format!("the NodeConfig could not be read: {error}"));
                configs.obstacle = Some(Obstacle::unknown(reason, "correct its YAML").at(place));
                return;
            }
        };
        let Some(config) = first else { return };
        if config.as_scalar().is_some() {
            // The whole of it is a download, or a value that Terraform could not work out.
            configs.is_open = true;
            return;
        }
        for (key, wanted) in [("apiVersion", NODES.nodeadm.api_version.as_str()), ("kind", "NodeConfig")] {
            if config.str_at(key).is_none_or(|given| given != wanted && self.boot.is_known(given)) {
                let written = config.get(key).and_then(|node| text.place_of(node.span.range()));
                let reason = format!("nodeadm refuses a config whose `{key}` is not `{wanted}`");
                let refusal = Obstacle::bad_config(reason, format!("write `{key}: {wanted}`"));
                configs.obstacle = Some(refusal.at(self.boot.line_at(written.as_ref()).or(place.clone())));
            }
        }
        for path in &NODES.nodeadm.lists {
            let Some(given) = config.str_at(&format!("spec.{path}")) else { continue };
            if !given.is_empty() && self.boot.is_known(given) {
                let reason = format!("nodeadm refuses a config whose `{path}` is not a list");
                let refusal = Obstacle::bad_config(reason, "write it as a list of strings");
                configs.obstacle = Some(refusal.at(place.clone()));
            }
        }
        if config.at("spec.hybrid").is_some() {
            let help = "state it with a [[flow]], and accept this unknown";
            configs.obstacle = Some(Obstacle::unknown("what a hybrid node dials is not modelled", help).at(place));
        }
        configs.configs.push((text.clone(), config));
    }

    fn settings_of(&self, configs: &NodeConfigs) -> JoinSettings {
        let mut all = configs.configs.iter();
        let cluster = all.find_map(|(text, config)| text.place_of(config.at("spec.cluster")?.span.range()));
        let place = cluster.or_else(|| configs.configs.first()?.0.place());
        let (of_units, default) = (NodeProxies::of_units(self.boot), self.proxy_in(configs, "default"));
        let flags = configs.kubelet_flags();
        let misgiven = self.misgiven(configs.get("cluster.name"), configs.get("cluster.certificateAuthority"));
        JoinSettings {
            name: configs.get("cluster.name").map(|name| self.boot.spell(&name)),
            endpoint: self.endpoint(configs.get("cluster.apiServerEndpoint")),
            missing: configs.missing(),
            may_have_more: configs.is_open,
            names_itself: configs.get("featureGates.InstanceIdNodeName").is_some_and(|on| on.as_str() == "true"),
            has_mirrors: configs.get("containerd.config").is_some_and(|config| config.contains("mirrors")),
            proxies: NodeProxies {
                kubelet: self.proxy_in(configs, "kubelet").or(of_units.kubelet).or(default.clone()),
                containerd: self.proxy_in(configs, "containerd").or(of_units.containerd).or(default.clone()),
                joiner: default,
            },
            obstacle: configs.obstacle.clone().or_else(|| self.refused_flag(&flags)).or(misgiven),
            outdated: OutdatedSetting::among_flags(&flags),
            ..self.empty(Os::Al2023, place)
        }
    }

    fn proxy_in(&self, configs: &NodeConfigs, service: &str) -> Option<HttpProxy> {
        proxy::of_variables(self.boot, |name| configs.get(&format!("instance.environment.{service}.{name}")))
    }
}
