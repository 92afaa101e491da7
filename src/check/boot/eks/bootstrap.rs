//! A call of `/etc/eks/bootstrap.sh`, which joins a node of Amazon Linux 2.

use super::image::Os;
use super::proxy::{self, NodeProxies};
use super::script;
use super::settings::JoinSettings;
use super::user_data::{BOOTSTRAP, UserData};
use super::versions::OutdatedSetting;
use crate::check::Obstacle;
use crate::check::events::HandedCommand;
use crate::check::programs::nodes::{NODES, OptionChoice};
use crate::userdata::Text;
use crate::wording;

struct BootstrapCall<'r> {
    run: &'r HandedCommand,
    options: Vec<(&'r str, Option<&'r Text>)>,
    operands: Vec<&'r Text>,
}

impl<'r> BootstrapCall<'r> {
    fn parse(run: &'r HandedCommand) -> Self {
        let mut call = Self { run, options: Vec::new(), operands: Vec::new() };
        let mut words = run.arguments.iter();
        while let Some(word) = words.next() {
            if NODES.bootstrap.options.iter().any(|option| option == word.as_str()) {
                call.options.push((word.as_str(), words.next()));
            } else {
                call.operands.push(word);
            }
        }
        call
    }

    /// An option's value, or else that of the variable of the same name.
    fn get(&self, option: &str) -> Option<Text> {
        let given = self.options.iter().rfind(|(name, _)| *name == option).and_then(|(_, value)| *value);
        let variable = option.trim_start_matches('-').replace('-', "_").to_ascii_uppercase();
        given.or(self.run.environment.get(&variable)).filter(|value| !value.is_empty()).cloned()
    }
}

impl UserData<'_> {
    pub fn bootstrap(&self) -> Option<JoinSettings> {
        let call = BootstrapCall::parse(script::runs_of(self.boot, BOOTSTRAP).next()?);
        let mut settings = self.empty(Os::Al2, call.run.place.clone());
        let url = call.get("--apiserver-endpoint");
        settings.describes_cluster = url.is_none() || call.get("--b64-cluster-ca").is_none();
        // What the EKS API says replaces both.
        if !settings.describes_cluster {
            settings.endpoint = self.endpoint(url);
        }
        let joiner = proxy::of_environment(self.boot, &call.run.environment);
        settings.proxies = NodeProxies { joiner, ..NodeProxies::of_units(self.boot) };
        let certificate = if settings.describes_cluster { None } else { call.get("--b64-cluster-ca") };
        let misgiven = self.misgiven(call.operands.first().copied().cloned(), certificate);
        let flags = call.get("--kubelet-extra-args");
        settings.obstacle = self.refused_flag(flags.as_slice()).or(misgiven);
        settings.outdated = OutdatedSetting::among_flags(flags.as_slice());
        match call.operands.first().filter(|name| !name.is_empty()) {
            None => settings.missing.push("CLUSTER_NAME"),
            Some(word) if word.starts_with("--") => {
                settings.obstacle = Some(mistaken_for_name(word).at(settings.place.clone()))
            }
            Some(name) => settings.name = Some(self.boot.spell(name)),
        }
        for choice in &NODES.bootstrap.choices {
            let Some(value) = call.get(&choice.option).filter(|value| self.boot.is_known(value)) else { continue };
            if !choice.values.iter().any(|allowed| allowed.eq_ignore_ascii_case(&value)) {
                refuse(choice, &mut settings);
            }
        }
        Some(settings)
    }
}

fn mistaken_for_name(word: &str) -> Obstacle {
    let Some((option, _)) = word.split_once('=') else {
        let reason = format!("EKS's bootstrap.sh has no option {word}, and takes it for the cluster's name");
        let help = "put the cluster's name first, or accept this unknown if the image's script has it";
        return Obstacle::unknown(reason, help);
    };
    let reason = format!("bootstrap.sh does not split `{option}=…`, and takes it for the cluster's name");
    Obstacle::bad_config(reason, format!("write `{option} VALUE`, with a space"))
}

/// Adds why the script exits at a value that `choice` does not list.
fn refuse(choice: &OptionChoice, settings: &mut JoinSettings) {
    let OptionChoice { option, values, since_minor } = choice;
    let reason = format!("bootstrap.sh exits unless `{option}` is {}", values.join(" or "));
    let help = format!("leave the option out, or give it one of {}", wording::list(values, 4));
    if let Some(since_minor) = *since_minor {
        settings.outdated.push(OutdatedSetting { since_minor, reason, help });
        return;
    }
    settings.obstacle.get_or_insert(Obstacle::bad_config(reason, help).at(settings.place.clone()));
}
