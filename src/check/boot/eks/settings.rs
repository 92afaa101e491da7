//! The join settings in user-data, whichever image they are for, and those of Bottlerocket and Windows.

use itertools::Itertools;

use super::image::Os;
use super::proxy::NodeProxies;
use super::user_data::{BOTTLEROCKET, POWERSHELL, UserData};
use super::versions::OutdatedSetting;
use crate::check::model::url::HttpProxy;
use crate::check::programs::nodes::NODES;
use crate::check::{Endpoint, Obstacle};
use crate::document::{self, toml};
use crate::source::{Base, Source, Span};
use crate::userdata::Text;

#[derive(Default)]
pub struct JoinSettings {
    /// The image that takes settings of this kind.
    pub os: Os,
    /// The cluster's name, as [`Value::spelled`] would give it.
    pub name: Option<String>,
    pub endpoint: Option<Endpoint>,
    /// The settings that a node cannot join without, unless EKS adds them.
    pub missing: Vec<&'static str>,
    /// What a message says that they are missing from.
    pub missing_from: &'static str,
    /// Something that is not followed may set more.
    pub may_have_more: bool,
    /// It asks the EKS API for what it is not told.
    pub describes_cluster: bool,
    /// It does not ask EC2 for its node name.
    pub names_itself: bool,
    pub proxies: NodeProxies,
    pub has_mirrors: bool,
    /// Why they are refused, or cannot be judged.
    pub obstacle: Option<Obstacle>,
    pub outdated: Vec<OutdatedSetting>,
    pub place: Option<Span>,
}

impl UserData<'_> {
    /// The settings of each kind that it holds.
    pub fn settings(&self, os: Option<Os>) -> Vec<JoinSettings> {
        let whole = if self.is_mime { None } else { self.parts.first().map(|part| &part.text) };
        let toml = whole.filter(|text| os == Some(Os::Bottlerocket) || text.contains(BOTTLEROCKET));
        let powershell = self.parts.iter().find(|part| part.text.contains(POWERSHELL));
        let found = [
            self.node_config(os),
            self.bootstrap(),
            toml.and_then(|text| self.bottlerocket(text)),
            powershell.map(|part| self.powershell(&part.text)),
        ];
        found.into_iter().flatten().collect()
    }

    pub fn empty(&self, os: Os, place: Option<Span>) -> JoinSettings {
        let place = self.boot.line_at(place.as_ref());
        JoinSettings { os, missing_from: os.join_config(), place, ..JoinSettings::default() }
    }

    pub fn endpoint(&self, url: Option<Text>) -> Option<Endpoint> {
        Some(self.boot.endpoint(&url?, 443))
    }

    /// Why the kubelet does not start with these flags, each of which may hold several words.
    pub fn refused_flag(&self, flags: &[Text]) -> Option<Obstacle> {
        let line = Text::join(flags, " ");
        if let Some((taint, refusal)) = NODES.kubelet.refused_taint(&line, |text| self.boot.is_known(text)) {
            return Some(refusal.at(self.boot.line_of_text(&taint)));
        }
        let label =
            NODES.kubelet.labels_in(&line).into_iter().find(|it| NODES.kubelet.refusal_of_label(it).is_some())?;
        Some(NODES.kubelet.refusal_of_label(&self.boot.spell(&label))?.at(self.boot.line_of_text(&label)))
    }

    /// The text without what a value that is not known stands for, and its table.
    pub fn toml(&self, text: &Text) -> Option<(Text, document::Node)> {
        let settle = |line: &str| match line.split_once('=') {
            _ if !self.boot.is_known(line.split_whitespace().next().unwrap_or_default()) => Text::default(),
            Some((key, value)) if !value.contains(['"', '\'']) && !self.boot.is_known(value) => {
                Text::join([&text.part(key), &Text::from("= '"), &text.part(value.trim()), &Text::from("'")], "")
            }
            _ => text.part(line),
        };
        let text = Text::join(&text.lines().map(settle).collect::<Vec<_>>(), "\n");
        let table = toml::parse(&Source::new(Base::Tree, "user-data", text.as_str())).ok()?;
        Some((text, table))
    }

    fn bottlerocket(&self, written: &Text) -> Option<JoinSettings> {
        let (text, table) = self.toml(written)?;
        let node = |path: &str| table.get("settings")?.at(path);
        let get = |path: &str| text.scalar(node(path)?).filter(|value| !value.is_empty());
        let required = ["kubernetes.cluster-name", "kubernetes.api-server", "kubernetes.cluster-certificate"];
        let no_proxy = table.items_at("settings.network.no-proxy").iter().filter_map(document::Node::as_str).join(",");
        let proxy =
            get("network.https-proxy").map(|url| HttpProxy { endpoint: self.boot.endpoint(&url, 80), no_proxy });
        let labels = node("kubernetes.node-labels").map_or(&[][..], document::Node::entries);
        let refusal = labels.iter().find_map(|label| NODES.kubelet.refusal_of_label(&self.boot.spell(&label.key)));
        let refusal = refusal.map(|refusal| refusal.at(self.boot.line_of_text(written)));
        let misgiven = self.misgiven(get("kubernetes.cluster-name"), get("kubernetes.cluster-certificate"));
        Some(JoinSettings {
            obstacle: refusal.or(misgiven),
            name: get("kubernetes.cluster-name").map(|name| self.boot.spell(&name)),
            endpoint: self.endpoint(get("kubernetes.api-server")),
            missing: required.into_iter().filter(|path| get(path).is_none()).collect(),
            may_have_more: node("bootstrap-containers").or(node("bootstrap-commands")).is_some(),
            describes_cluster: node("kubernetes.cluster-dns-ip").is_none(),
            names_itself: node("kubernetes.hostname-override").is_some()
                || get("kubernetes.hostname-override-source").is_some_and(|source| source.as_str() == "instance-id"),
            proxies: NodeProxies::for_all(proxy),
            has_mirrors: node("container-registry.mirrors").is_some(),
            ..self.empty(Os::Bottlerocket, written.place())
        })
    }

    /// PowerShell is not followed. Its parameters are read as written, or from a variable that is set in view.
    fn powershell(&self, text: &Text) -> JoinSettings {
        let words: Vec<&str> =
            text.split([' ', '\t', '\n', '"', '\'', '`', '=']).filter(|word| !word.is_empty()).collect();
        let after = |name: &str| {
            let at = words.iter().position(|word| word.trim_start_matches("[string]").eq_ignore_ascii_case(name))?;
            words.get(at + 1).copied()
        };
        let get = |name: &str| {
            let value = after(name).filter(|value| !value.starts_with('-'))?;
            Some(text.part(if value.starts_with('$') { after(value).unwrap_or(value) } else { value }))
        };
        let (name, url) = (get("-EKSClusterName"), get("-APIServerEndpoint"));
        let describes_cluster = url.is_none() || get("-Base64ClusterCA").is_none();
        // EC2Launch runs only what is between such tags, or in a task of its own YAML.
        let is_run = ["<powershell>", "<script>", "executeScript"].iter().any(|mark| text.contains(mark));
        let missing = [name.is_none().then_some("-EKSClusterName"), (!is_run).then_some("<powershell>")];
        JoinSettings {
            missing: missing.into_iter().flatten().collect(),
            may_have_more: true,
            name: name.map(|name| self.boot.spell(&name)),
            endpoint: self.endpoint(if describes_cluster { None } else { url }),
            describes_cluster,
            ..self.empty(Os::Windows, text.place())
        }
    }
}
