//! The modules of cloud-init that write files, run commands or dial out, in the order that it runs them.

use super::CloudInit;
use super::config::{Yaml, YamlValue};
use crate::userdata::{Fate, Skip, Stage, Step, Text};

pub const SCRIPTS: &str = "/var/lib/cloud/scripts/";

/// Each module's stage and name, and the keys that give it work.
const MODULES: [(Stage, &str, &str); 20] = [
    (Stage::Init, "bootcmd", "bootcmd"),
    (Stage::Init, "write_files", "write_files"),
    (Stage::Init, "mounts", "mounts"),
    (Stage::Init, "set_hostname", "hostname fqdn"),
    (Stage::Init, "update_etc_hosts", "manage_etc_hosts"),
    (Stage::Init, "resolv_conf", "manage_resolv_conf"),
    (Stage::Config, "snap", "snap"),
    (Stage::Config, "ssh_import_id", "ssh_import_id"),
    (Stage::Config, "apt_configure", "apt apt_sources apt_proxy apt_mirror"),
    (Stage::Config, "yum_add_repo", "yum_repos"),
    (Stage::Config, "zypper_add_repo", "zypper"),
    (Stage::Config, "runcmd", "runcmd"),
    (Stage::Final, "package_update_upgrade_install", PACKAGE_KEYS),
    (Stage::Final, "write_files_deferred", "write_files"),
    (Stage::Final, "scripts_per_once", ""),
    (Stage::Final, "scripts_per_boot", ""),
    (Stage::Final, "scripts_per_instance", ""),
    (Stage::Final, "scripts_user", ""),
    (Stage::Final, "phone_home", "phone_home"),
    (Stage::Final, "power_state_change", "power_state"),
];

/// The keys that replace the image's list of modules for each stage.
const MODULE_LISTS: [(Stage, &str); 3] = [
    (Stage::Init, "cloud_init_modules"),
    (Stage::Config, "cloud_config_modules"),
    (Stage::Final, "cloud_final_modules"),
];

const PACKAGE_KEYS: &str = "packages package_update package_upgrade apt_update apt_upgrade repo_update";

/// Keys that hold a cloud-config of their own.
const NESTING_KEYS: [&str; 2] = ["autoinstall", "user-data"];

/// Words that only a shell understands.
const OPERATORS: [&str; 5] = ["|", "&&", "||", ">", ">>"];

/// Keys that start a tool whose work is not in the user-data, and the program that each stands for.
const HAND_OVERS: [(&str, &str); 9] = [
    ("ansible", "ansible-pull"),
    ("chef", "chef-client"),
    ("puppet", "puppet"),
    ("salt_minion", "salt-call"),
    ("rh_subscription", "subscription-manager"),
    ("spacewalk", "rhnreg_ks"),
    ("ubuntu_pro", "pro"),
    ("ubuntu_advantage", "pro"),
    ("landscape", "landscape-config"),
];

/// Settings that become lines of a file: the module, the key's path (`*` is any key or item), the file, and the line's start.
const SETTINGS: [(&str, &str, &str, &str); 13] = [
    ("resolv_conf", "resolv_conf.nameservers.*", "/etc/resolv.conf", "nameserver "),
    ("apt_configure", "apt.sources.*.source", "/etc/apt/sources.list.d/cloud-config.list", ""),
    ("apt_configure", "apt_sources.*.source", "/etc/apt/sources.list.d/cloud-config.list", ""),
    ("apt_configure", "apt.primary.*.uri", APT_LIST, "deb "),
    ("apt_configure", "apt_mirror", APT_LIST, "deb "),
    ("apt_configure", "apt.sources_list", APT_LIST, ""),
    ("apt_configure", "apt.security.*.uri", "/etc/apt/sources.list.d/cloud-config.list", "deb "),
    ("apt_configure", "apt.proxy", APT_PROXY, "Acquire::http::Proxy "),
    ("apt_configure", "apt_proxy", APT_PROXY, "Acquire::http::Proxy "),
    ("apt_configure", "apt.http_proxy", APT_PROXY, "Acquire::http::Proxy "),
    ("apt_configure", "apt.https_proxy", APT_PROXY, "Acquire::https::Proxy "),
    ("apt_configure", "apt.conf", "/etc/apt/apt.conf.d/94cloud-init-config", ""),
    ("zypper_add_repo", "zypper.repos.*.baseurl", "/etc/zypp/repos.d/cloud-config.repo", "baseurl="),
];
const APT_LIST: &str = "/etc/apt/sources.list";
const APT_PROXY: &str = "/etc/apt/apt.conf.d/90cloud-init-aptproxy";

impl CloudInit<'_, '_> {
    pub(super) fn run_modules(&mut self) {
        let mut config = std::mem::take(&mut self.config);
        self.note_ignored_keys(&mut config);
        for (stage, module, keys) in MODULES {
            self.shell.enter(stage);
            if self.has_work(&config, module, keys) && self.is_listed(&config, stage, module) {
                self.run_module(&config, module);
            }
        }
        for (program, settings) in HAND_OVERS.iter().filter_map(|(key, program)| Some((*program, config.get(key)?))) {
            self.shell.record(vec![program.into()], settings.place.clone());
        }
    }

    /// Finds work under a key that is misspelt or indented too far.
    fn note_ignored_keys(&mut self, config: &mut Yaml) {
        let YamlValue::Map(entries, _) = &mut config.value else { return };
        let bare = |key: &str| {
            key.to_ascii_lowercase().replace(['-', '_'], "").trim_end_matches('s').replace("command", "cmd")
        };
        for meant in ["bootcmd", "write_files", "runcmd"] {
            let misspelt = entries.iter().find(|(key, _)| *key != meant && bare(key) == bare(meant));
            let misspelt = misspelt.map(|(key, value)| {
                (value, format!("cloud-init knows no key `{key}`, and ignores it"), format!("write `{meant}`"))
            });
            let indented = || {
                let blocks = entries.iter().filter(|(key, _)| !NESTING_KEYS.contains(&key.as_str()));
                let mut maps = blocks.flat_map(|(_, block)| block.items().iter().chain([block]));
                let reason = format!("this `{meant}` is indented under another key, so cloud-init ignores it");
                Some((maps.find_map(|map| map.get(meant))?, reason, format!("move `{meant}` to the left margin")))
            };
            let Some((value, reason, help)) = misspelt.or_else(indented) else { continue };
            let skip = Skip::new(reason, help, value.place.clone());
            if self.shell.report(skip) == Fate::Followed {
                let items = entries.get(meant).into_iter().chain([value]).flat_map(Yaml::items).cloned().collect();
                entries.insert(meant.to_owned(), Yaml { value: YamlValue::List(items), place: None });
            }
        }
    }

    fn has_work(&self, config: &Yaml, module: &str, keys: &str) -> bool {
        match module {
            "ssh_import_id" => config.get(module).is_some() || !config.find("users.*.ssh_import_id").is_empty(),
            "scripts_user" => !self.scripts.is_empty(),
            "write_files_deferred" => config.find("write_files.*.defer").into_iter().any(Yaml::is_true),
            _ if keys.is_empty() => !self.shell.files_under(&script_folder(module)).is_empty(),
            _ => keys.split(' ').any(|key| config.get(key).is_some()),
        }
    }

    /// A list of modules in the user-data replaces the image's.
    fn is_listed(&mut self, config: &Yaml, stage: Stage, module: &str) -> bool {
        let lists = || MODULE_LISTS.iter().filter_map(|(stage, key)| Some((*stage, *key, config.get(key)?)));
        let Some((_, key, list)) = lists().find(|(own, ..)| *own == stage) else { return true };
        let entries = lists().flat_map(|(.., list)| list.items());
        let mut names = entries.filter_map(|entry| entry.items().first().or(entry.get("name")).unwrap_or(entry).text());
        // Amazon Linux 2 installs packages a stage earlier.
        if module.starts_with("package") || names.any(|name| name.replace('-', "_").trim_start_matches("cc_") == module)
        {
            return true;
        }
        let reason = format!("`{key}` replaces the image's list of modules, and leaves out `{module}`");
        self.shell.report(Skip::new(
            reason,
            format!("add `{module}` to the list, or remove the list"),
            list.place.clone(),
        )) == Fate::Followed
    }

    fn run_module(&mut self, config: &Yaml, module: &str) {
        let mut has_own_list = false;
        for (_, key, path, start) in SETTINGS.iter().filter(|(own, ..)| *own == module) {
            for value in config.texts(key) {
                // The first mirror replaces the image's, unless a template such as `$MIRROR` brings that back.
                let replaces = *path == APT_LIST && !has_own_list && !value.contains('$');
                has_own_list |= replaces;
                self.shell.write_file(path, Text::join([&(*start).into(), value, &"\n".into()], ""), !replaces);
            }
        }
        match module {
            "bootcmd" => {
                if let Some(script) = self.script(config, module) {
                    self.shell.run_script(script);
                }
            }
            "runcmd" => {
                if let Some(it) = self.script(config, module) {
                    self.scripts.entry(module.to_owned()).or_default().push(it);
                }
            }
            "ssh_import_id" => {
                for id in config.texts("ssh_import_id.*").chain(config.texts("users.*.ssh_import_id.*")) {
                    let url = if id.starts_with("gh:") { "https://api.github.com" } else { "https://launchpad.net" };
                    self.shell.download(Text::derived(url, id.place()), true);
                }
            }
            "mounts" => {
                for entry in config.find("mounts.*") {
                    self.mount(entry);
                }
            }
            "phone_home" => {
                for url in config.texts("phone_home.url") {
                    self.shell.download(url.clone(), true);
                }
            }
            "apt_configure" => {
                for source in config.find("apt.sources.*") {
                    self.fetch_apt_key(source);
                }
            }
            "snap" => {
                for command in config.find("snap.commands.*") {
                    self.snap(command);
                }
            }
            "write_files" | "write_files_deferred" => self.write_files(config, module == "write_files_deferred"),
            "set_hostname" if !config.get("preserve_hostname").is_some_and(Yaml::is_true) => {
                let name = config.texts("hostname").chain(config.texts("fqdn")).next().cloned().unwrap_or_default();
                self.shell.set_hostname(name.part(name.split('.').next().unwrap_or_default()));
            }
            "update_etc_hosts" => {
                if let Some(manage) = config.get("manage_etc_hosts") {
                    self.rewrite_hosts(manage);
                }
            }
            "yum_add_repo" => {
                for it in config.get("yum_repos").and_then(Yaml::entries).into_iter().flatten() {
                    self.add_yum_repo(it);
                }
            }
            "package_update_upgrade_install" => {
                let mut asked = PACKAGE_KEYS.split(' ').filter_map(|key| config.get(key));
                if let Some(key) = asked.find(|it| it.is_true() || !it.items().is_empty()) {
                    let words = [Step::PACKAGES.into()].into_iter().chain(config.texts("packages.*").cloned());
                    self.shell.record(words.collect(), key.place.clone());
                }
            }
            "scripts_user" => {
                for it in std::mem::take(&mut self.scripts).into_values().flatten() {
                    self.shell.run_script(it);
                }
            }
            "power_state_change" if config.texts("power_state.mode").any(|mode| mode.as_str() == "reboot") => {
                self.shell.reboot()
            }
            _ if module.starts_with("scripts_") => {
                for (path, script) in self.shell.files_under(&script_folder(module)) {
                    if self.shell.is_open(script.split_whitespace().next().unwrap_or_default())
                        || self.has_interpreter(&script)
                    {
                        self.shell.run_file(&path);
                    }
                }
            }
            _ => {}
        }
    }

    /// `runcmd` or `bootcmd` as one script. An entry is a line of shell, or a list of words that are taken as they stand.
    fn script(&mut self, config: &Yaml, key: &str) -> Option<Text> {
        let list = config.get(key)?;
        let mut lines = vec![Text::from("#!/bin/sh")];
        for entry in if matches!(list.value, YamlValue::List(_)) { list.items() } else { std::slice::from_ref(list) } {
            let mut refuse = |what: &str, help: &str, entry: &Yaml| {
                let place = entry.place.as_ref().map(|place| place.first_line());
                self.shell.report(Skip::new(format!("{what}, so cloud-init runs none of `{key}`"), help, place))
                    == Fate::Dropped
            };
            let is_refused = match &entry.value {
                YamlValue::Map(..) => refuse(
                    "YAML reads this entry as a map",
                    "write the command as a `- |` block, since it holds `: `",
                    entry,
                ),
                YamlValue::Other(..) => {
                    refuse("YAML reads this entry as a number or a boolean", "put it in quotes", entry)
                }
                // One word may be a value that is filled in later, and a list then.
                YamlValue::Text(text) if std::ptr::eq(entry, list) && text.trim().contains(' ') => {
                    refuse("this is text and not a list", "start each command with `- `", entry)
                }
                _ => false,
            };
            if is_refused {
                return None;
            }
            let operator =
                entry.texts("*").find(|word| !entry.items().is_empty() && OPERATORS.contains(&word.as_str()));
            let is_mended = operator.is_some_and(|word| {
                let what = format!("in a list of words `{}` is only an argument", word.as_str());
                self.shell.report(Skip::new(what, "write the command as one line of text", word.place()))
                    == Fate::Followed
            });
            lines.push(if is_mended { Text::join(entry.texts("*"), " ") } else { line(entry) });
        }
        Some(Text::join(&lines, "\n"))
    }

    /// An entry is the fields of a line of `/etc/fstab`. Only those on the network matter.
    fn mount(&mut self, entry: &Yaml) {
        let line = Text::join(entry.texts("*"), " ");
        if line.contains(":/") || line.contains(" efs") {
            self.shell.write_file("/etc/fstab", Text::join([&line, &"\n".into()], ""), true);
            self.shell.record(vec!["mount".into(), "-a".into()], entry.place.clone());
        }
    }

    /// A list of words may leave out `snap` itself.
    fn snap(&mut self, command: &Yaml) {
        let is_short = command.items().first().and_then(Yaml::text).is_some_and(|first| first.as_str() != "snap");
        self.shell.run_script(Text::join([&if is_short { "snap " } else { "" }.into(), &line(command)], ""));
    }

    /// `/etc/hosts` is made anew from a template, after `bootcmd` and `write_files`.
    fn rewrite_hosts(&mut self, manage: &Yaml) {
        if !manage.is_true() && manage.text().is_none_or(|text| text.as_str() != "template") {
            return;
        }
        let templates: Vec<Text> =
            self.shell.files_under("/etc/cloud/templates/hosts.").into_iter().map(|(_, text)| text).collect();
        let template = Text::join(&templates, "\n");
        let lost = self
            .shell
            .known_file("/etc/hosts")
            .filter(|hosts| !hosts.lines().all(|line| template.contains(line.trim())));
        let reason = "`manage_etc_hosts` writes /etc/hosts anew, without the lines that were added before";
        let help = "add them in `runcmd` or with `defer: true`, or write `manage_etc_hosts: localhost`";
        if lost.is_none() || self.shell.report(Skip::new(reason, help, manage.place.clone())) == Fate::Dropped {
            self.shell.write_file("/etc/hosts", template, false);
        }
    }

    /// A key that is given only by its ID comes from a key server, over HKP.
    fn fetch_apt_key(&mut self, source: &Yaml) {
        if source.get("key").is_some() {
            return;
        }
        let Some(id) = source.texts("keyid").next() else { return };
        let server = source.texts("keyserver").next().cloned();
        let server = server.unwrap_or_else(|| Text::derived("keyserver.ubuntu.com", id.place()));
        let url = match server.split_once("://") {
            Some(("http" | "https", _)) => server.clone(),
            Some(("hkps", _)) => server.replacing("hkps", &"https".into()),
            other => {
                let host = server.part(other.map_or(&server, |(_, host)| host));
                Text::join([&"http://".into(), &host, &if host.contains(':') { "" } else { ":11371" }.into()], "")
            }
        };
        self.shell.download(url, true);
    }

    fn add_yum_repo(&mut self, (id, settings): (&String, &Yaml)) {
        let mut file = Text::from(format!("[{id}]\n").as_str());
        for (key, setting) in settings.entries().into_iter().flatten() {
            let value = match &setting.value {
                YamlValue::Other(_, truth) if key != "priority" => if *truth { "1" } else { "0" }.into(),
                _ => Text::join(setting.text().into_iter().chain(setting.texts("*")), " "),
            };
            file.push(&Text::join([&format!("{}=", key.replace('-', "_")).as_str().into(), &value, &"\n".into()], ""));
        }
        self.shell.write_file(&format!("/etc/yum.repos.d/{id}.repo"), file, false);
    }
}

fn script_folder(module: &str) -> String {
    format!("{SCRIPTS}{}/", module.trim_start_matches("scripts_").replace('_', "-"))
}

fn line(entry: &Yaml) -> Text {
    let quoted = |word: &Text| Text::join([&"'".into(), &word.replacing("'", &r"'\''".into()), &"'".into()], "");
    match &entry.value {
        YamlValue::Map(_, spelling) => spelling.clone().unwrap_or_default(),
        YamlValue::List(_) => Text::join(&entry.texts("*").map(quoted).collect::<Vec<_>>(), " "),
        _ => entry.text().cloned().unwrap_or_default(),
    }
}
