//! What one config does, whether it is written in Ignition's JSON or in Butane's YAML.

use std::rc::Rc;

use percent_encoding::percent_decode_str;

use crate::document::Node;
use crate::source::encoding;
use crate::userdata::{self, BootAction, Environment, Text};

pub const UNITS: &str = "/etc/systemd/system";
/// How many configs may hold one another.
const MAX_DEPTH: usize = 8;

/// Which units are taken to start.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Units {
    #[default]
    Enabled,
    /// To see what those that are not enabled would do.
    All,
}

#[derive(Clone, Default)]
pub struct ConfigReader {
    pub region: Option<Rc<str>>,
    /// The keys of the configs in buckets that are read beside this one.
    pub uploaded: Vec<String>,
    /// The `local` files that are read beside it.
    pub local: Vec<String>,
    pub units: Units,
    /// The config's proxy, as variables for a download.
    pub proxy: Environment,
}

impl ConfigReader {
    pub fn actions(&self, text: &Text, depth: usize) -> Vec<BootAction> {
        let config = text.detached_yaml().ok().and_then(|documents| documents.into_iter().next());
        let Some(config) = config.filter(|config| config.as_scalar().is_none() && depth < MAX_DEPTH) else {
            if text.trim().is_empty() {
                return Vec::new();
            }
            return vec![BootAction::Unread(Text::derived("an Ignition config that parses", text.place()))];
        };
        let reader = Self { proxy: proxy(text, &config).unwrap_or_else(|| self.proxy.clone()), ..self.clone() };
        let mut actions = Vec::new();
        let merged = ["merge", "append"].into_iter().flat_map(|key| config.items_at(&format!("ignition.config.{key}")));
        for other in merged.chain(config.at("ignition.config.replace")) {
            actions.extend(text.scalar_at(other, "inline").iter().flat_map(|inline| reader.actions(inline, depth + 1)));
            actions.extend(text.scalar_at(other, "source").iter().flat_map(|url| reader.other_config(url, depth + 1)));
            actions.extend(self.missing(text.scalar_at(other, "local")));
        }
        actions.extend(config.items_at("storage.files").iter().flat_map(|file| reader.file(text, file)));
        let is_spec_3 = config.str_at("ignition.version").is_some_and(|version| version.starts_with("3."));
        // Butane and version 3 ignore the older spelling.
        let switches =
            if is_spec_3 || config.get("variant").is_some() { &["enabled"][..] } else { &["enabled", "enable"] };
        actions.extend(config.items_at("systemd.units").iter().flat_map(|unit| reader.unit(text, unit, switches)));
        // A link in a target's `.wants` folder is what enabling makes.
        for path in config.items_at("storage.links").iter().filter_map(|link| link.str_at("path")) {
            let Some((_, unit)) = path.split_once(".wants/") else { continue };
            actions.insert(0, BootAction::Write { path: path.to_owned(), text: Text::default(), append: false });
            actions.push(BootAction::Enable(unit.to_owned()));
        }
        actions
    }

    fn missing(&self, local: Option<Text>) -> Option<BootAction> {
        let name = local.filter(|name| !self.local.iter().any(|found| found == name.as_str()))?;
        Some(BootAction::Unread(name))
    }

    fn file(&self, text: &Text, file: &Node) -> Vec<BootAction> {
        let path = file.str_at("path").unwrap_or_default();
        let whole = file.get("contents").map(|contents| (contents, false));
        let parts = whole.into_iter().chain(file.items_at("append").iter().map(|contents| (contents, true)));
        let action = |(contents, append)| match text.scalar_at(contents, "inline") {
            Some(text) => Some(BootAction::Write { path: path.to_owned(), text, append }),
            None => {
                let url = text.scalar_at(contents, "source").or_else(|| text.scalar_at(contents, "remote.url"));
                url.filter(|url| !url.is_empty()).map(|url| self.file_from(&url, path, append))
            }
        };
        let mode = text.scalar_at(file, "mode");
        let denied = (file.get("contents").is_some() && !may_execute(mode.as_deref()))
            .then(|| BootAction::DenyExecute(path.to_owned()));
        parts.filter_map(action).chain(denied).collect()
    }

    /// Any key among `switches` enables it.
    fn unit(&self, text: &Text, unit: &Node, switches: &[&str]) -> Vec<BootAction> {
        if unit.is_on("mask") {
            return Vec::new();
        }
        let name = unit.str_at("name").unwrap_or_default();
        let drop_in = |node: &Node| format!("{UNITS}/{name}.d/{}", node.str_at("name").unwrap_or_default());
        let drop_ins = unit.items_at("dropins").iter().map(|node| (drop_in(node), node));
        let mut actions = Vec::new();
        for (path, node) in [(format!("{UNITS}/{name}"), unit)].into_iter().chain(drop_ins) {
            let contents = text.scalar_at(node, "contents");
            actions.extend(contents.map(|text| BootAction::Write { path, text, append: false }));
            actions.extend(self.missing(text.scalar_at(node, "contents_local")));
        }
        let is_enabled = switches.iter().any(|key| unit.is_on(key)) || self.units == Units::All;
        if is_enabled {
            actions.push(BootAction::Enable(name.to_owned()));
        }
        actions
    }

    /// A config from elsewhere may do anything, as a downloaded script may.
    pub fn other_config(&self, url: &Text, depth: usize) -> Vec<BootAction> {
        const SAVED_AT: &str = "/run/ignition/config";
        if let Some(text) = data_url(url) {
            return self.actions(&text, depth);
        }
        let mut actions = vec![self.file_from(url, SAVED_AT, false)];
        if !self.uploaded.iter().any(|key| url.ends_with(key.as_str())) {
            actions.push(BootAction::Unread(url.clone()));
        }
        actions
    }

    pub fn file_from(&self, url: &Text, path: &str, append: bool) -> BootAction {
        if let Some(text) = data_url(url) {
            return BootAction::Write { path: path.to_owned(), text, append };
        }
        let region = self.region.as_ref().map(|region| format!(".{region}")).unwrap_or_default();
        let url = match url.strip_prefix("s3://").or(url.strip_prefix("arn:aws:s3:::")) {
            Some(object) => Text::derived(&format!("https://s3{region}.amazonaws.com/{object}"), url.place()),
            None => url.clone(),
        };
        BootAction::Download { url, path: path.to_owned(), proxy: self.proxy.clone() }
    }
}

/// A new file's mode is 0644 unless it is given.
pub fn may_execute(mode: Option<&str>) -> bool {
    mode.is_some_and(|mode| userdata::mode_allows_execute(mode, false))
}

/// Ignition sends HTTPS through the proxy for HTTP, unless it has one of its own.
fn proxy(text: &Text, config: &Node) -> Option<Environment> {
    let settings = config.at("ignition.proxy")?;
    let either = |keys: [&str; 2]| keys.into_iter().find_map(|key| settings.get(key));
    let http = either(["http_proxy", "httpProxy"]).and_then(|url| text.scalar(url));
    let https = either(["https_proxy", "httpsProxy"]).and_then(|url| text.scalar(url)).or(http.clone());
    let exempt = either(["no_proxy", "noProxy"]).map_or(&[][..], Node::items).iter().filter_map(|it| text.scalar(it));
    let exempt = Text::join(&exempt.collect::<Vec<_>>(), ",");
    let variables = [("http_proxy", http.unwrap_or_default()), ("https_proxy", https?), ("no_proxy", exempt)];
    Some(variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

/// What a `data:` URL holds.
fn data_url(url: &Text) -> Option<Text> {
    let (kind, data) = url.strip_prefix("data:")?.split_once(',')?;
    let bytes = match kind.ends_with(";base64") {
        true => userdata::base64(&percent_decode_str(data).decode_utf8_lossy())?,
        false => percent_decode_str(data).collect(),
    };
    Some(Text::derived(&encoding::decode_lossy(&userdata::inflate(&bytes).ok()?), url.place()))
}
