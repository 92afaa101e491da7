//! The join settings in user-data: a NodeConfig, a call of `bootstrap.sh`, Bottlerocket's TOML, or PowerShell.

use super::image::Os;
use super::user_data::{BOOTSTRAP, BOTTLEROCKET, NODE_CONFIG, POWERSHELL, UserData};
use crate::check::{Cause, Endpoint, Obstacle};
use crate::document::{self, toml};
use crate::source::{Base, Source, Span};
use crate::userdata::{Step, Text};

pub struct JoinSettings {
    /// The image that takes settings of this kind.
    pub os: Os,
    /// The cluster's name, as [`Value::spelled`] would give it.
    pub name: Option<String>,
    pub endpoint: Option<Endpoint>,
    /// The settings that a node cannot join without, unless EKS adds them.
    pub missing: Vec<&'static str>,
    /// Something that is not followed may set more.
    pub may_have_more: bool,
    /// It asks the EKS API for what it is not told.
    pub describes_cluster: bool,
    /// It does not ask EC2 for its node name.
    pub names_itself: bool,
    /// The proxy, and the list of hosts that bypass it.
    pub proxy: Option<(Endpoint, String)>,
    pub has_mirrors: bool,
    /// Why they are refused, or cannot be judged.
    pub obstacle: Option<Obstacle>,
    pub place: Option<Span>,
}

impl UserData<'_> {
    /// The settings of each kind that it holds.
    pub fn settings(&self, os: Option<Os>) -> Vec<JoinSettings> {
        let whole = self.parts.first().filter(|_| !self.is_mime).map(|part| &part.text);
        let toml = whole.filter(|text| os == Some(Os::Bottlerocket) || text.contains(BOTTLEROCKET));
        let powershell = self.parts.iter().find(|part| part.text.contains(POWERSHELL));
        let found = [
            self.node_config(),
            self.boot.transcript.steps.iter().find_map(|step| self.bootstrap(step)),
            toml.and_then(|text| self.bottlerocket(text)),
            powershell.map(|part| self.powershell(&part.text)),
        ];
        found.into_iter().flatten().collect()
    }

    fn empty(&self, os: Os, place: Option<Span>) -> JoinSettings {
        JoinSettings {
            os,
            name: None,
            endpoint: None,
            missing: Vec::new(),
            may_have_more: false,
            describes_cluster: false,
            names_itself: false,
            proxy: self.proxy_in_files().filter(|_| os.has_cloud_init()),
            has_mirrors: self.boot.transcript.files.keys().any(|path| path.starts_with("/etc/containerd/certs.d/")),
            obstacle: None,
            place: self.boot.locate(place.as_ref()).map(|place| place.first_line()),
        }
    }

    fn endpoint(&self, url: Option<Text>) -> Option<Endpoint> {
        Some(self.boot.endpoint(&url?, 443))
    }

    fn proxy(&self, url: Option<Text>, bypassed: Option<String>) -> Option<(Endpoint, String)> {
        Some((self.boot.endpoint(&url?, 80), bypassed.unwrap_or_default()))
    }

    /// A script sets one for the kubelet and containerd in a file that their units read.
    fn proxy_in_files(&self) -> Option<(Endpoint, String)> {
        let files = &self.boot.transcript.files;
        let is_unit =
            |path: &&String| ["kubelet", "containerd"].iter().any(|unit| path.contains(&format!("/{unit}.service.d/")));
        let units: Vec<&Text> = files.iter().filter(|(path, _)| is_unit(path)).map(|(_, file)| &file.text).collect();
        let included = units.iter().flat_map(|unit| unit.lines()).filter_map(|line| {
            Some(&files.get(line.trim().strip_prefix("EnvironmentFile=")?.trim_start_matches('-'))?.text)
        });
        let texts: Vec<&Text> = included.chain(units.iter().copied()).collect();
        let variable = |name: &str| {
            texts.iter().find_map(|text| {
                let start = text.to_ascii_lowercase().find(name)? + name.len();
                Some(text.part(text.get(start..)?.split([' ', '"', '\'', '\n']).find(|word| !word.is_empty())?))
            })
        };
        self.proxy(variable("https_proxy="), variable("no_proxy=").map(|list| list.to_string()))
    }

    /// nodeadm merges its parts of the user-data and the files that it is pointed at. The last value wins.
    pub fn node_config(&self) -> Option<JoinSettings> {
        let transcript = &self.boot.transcript;
        let runs_nodeadm = transcript.steps.iter().any(|step| step.program() == "nodeadm");
        let is_read = |path: &str| runs_nodeadm || path.starts_with("/etc/eks/nodeadm.d/");
        let files = transcript.files.iter().filter(|(path, file)| is_read(path) && file.text.contains(NODE_CONFIG));
        let parts = self.parts.iter().filter(|part| self.is_node_config(part)).map(|part| &part.text);
        let texts: Vec<&Text> = parts.chain(files.map(|(_, file)| &file.text)).collect();
        let mut settings = self.empty(Os::Al2023, texts.first()?.place());

        let mut configs = Vec::new();
        for text in texts {
            match text.detached_yaml() {
                Ok(documents) => configs.extend(documents.into_iter().map(|document| (text, document))),
                Err(error) => {
                    let reason = self.boot.spell(&format!("the NodeConfig could not be read: {error}"));
                    let doubt = Obstacle::unknown(reason, "correct its YAML");
                    settings.obstacle = Some(doubt.at(settings.place.clone()));
                }
            }
        }
        let get = |path: &str| {
            let mut found =
                configs.iter().rev().filter_map(|(text, config)| text.scalar(config.get("spec")?.at(path)?));
            found.find(|value| !value.is_empty())
        };
        let own = configs.iter().find_map(|(text, config)| text.place_of(config.at("spec.cluster")?.span.range()));
        settings.place = self.boot.locate(own.as_ref()).map(|place| place.first_line()).or(settings.place);
        let required = ["cluster.name", "cluster.apiServerEndpoint", "cluster.certificateAuthority", "cluster.cidr"];
        settings.missing = required.into_iter().filter(|path| get(path).is_none()).collect();
        settings.name = get("cluster.name").map(|name| self.boot.spell(&name));
        settings.endpoint = self.endpoint(get("cluster.apiServerEndpoint"));
        settings.names_itself = get("featureGates.InstanceIdNodeName").is_some_and(|on| on.as_str() == "true");
        settings.has_mirrors |= get("containerd.config").is_some_and(|config| config.contains("mirrors"));
        let variable = |name: &str| {
            [name.to_owned(), name.to_ascii_lowercase()]
                .iter()
                .find_map(|name| get(&format!("instance.environment.default.{name}")))
        };
        let proxy = self.proxy(variable("HTTPS_PROXY"), variable("NO_PROXY").map(|list| list.to_string()));
        settings.proxy = proxy.or(settings.proxy);
        let mut kinds = configs.iter().filter(|(_, it)| it.get("spec").is_some()).map(|(_, it)| it.str_at("kind"));
        if kinds.any(|kind| kind.is_none_or(|kind| kind != "NodeConfig" && self.boot.is_known(kind))) {
            let reason = "nodeadm refuses a config whose `kind` is not `NodeConfig`";
            let refusal = Obstacle::new(Cause::BadBootConfig, reason, "write `kind: NodeConfig`");
            settings.obstacle = Some(refusal.at(settings.place.clone()));
        }
        if configs.iter().any(|(_, config)| config.at("spec.hybrid").is_some()) {
            let doubt = Obstacle::unknown(
                "what a hybrid node dials is not modelled",
                "state it with a [[flow]], and accept this unknown",
            );
            settings.obstacle = Some(doubt.at(settings.place.clone()));
        }
        Some(settings)
    }

    fn bootstrap(&self, step: &Step) -> Option<JoinSettings> {
        let is_shell = matches!(step.program(), "sh" | "bash");
        let mut words = step.words.iter().skip(is_shell.into()).skip_while(|word| word.starts_with('-'));
        words.next().filter(|script| script.ends_with(BOOTSTRAP))?;
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            // Each of its options takes a value.
            if word.starts_with("--") { options.push((word.as_str(), words.next())) } else { operands.push(word) }
        }
        let get = |option: &str, variable: &str| {
            let given = options.iter().rfind(|(name, _)| *name == option).and_then(|(_, value)| *value);
            given.or(step.environment.get(variable)).filter(|value| !value.is_empty()).cloned()
        };
        let (url, authority) =
            (get("--apiserver-endpoint", "APISERVER_ENDPOINT"), get("--b64-cluster-ca", "B64_CLUSTER_CA"));
        let describes_cluster = url.is_none() || authority.is_none();
        let name = operands.first().filter(|name| !name.is_empty());
        Some(JoinSettings {
            name: name.map(|name| self.boot.spell(name)),
            missing: Vec::from_iter(name.is_none().then_some("CLUSTER_NAME")),
            // What the EKS API says replaces both.
            endpoint: self.endpoint(url.filter(|_| !describes_cluster)),
            describes_cluster,
            ..self.empty(Os::Al2, step.place.clone())
        })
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
        let bypassed = node("network.no-proxy").map_or(&[][..], document::Node::items).iter();
        let bypassed = bypassed.filter_map(document::Node::as_str).collect::<Vec<_>>().join(",");
        Some(JoinSettings {
            name: get("kubernetes.cluster-name").map(|name| self.boot.spell(&name)),
            endpoint: self.endpoint(get("kubernetes.api-server")),
            missing: required.into_iter().filter(|path| get(path).is_none()).collect(),
            may_have_more: node("bootstrap-containers").or(node("bootstrap-commands")).is_some(),
            describes_cluster: node("kubernetes.cluster-dns-ip").is_none(),
            names_itself: node("kubernetes.hostname-override").is_some()
                || get("kubernetes.hostname-override-source").is_some_and(|source| source.as_str() == "instance-id"),
            proxy: self.proxy(get("network.https-proxy"), Some(bypassed)),
            has_mirrors: node("container-registry.mirrors").is_some(),
            ..self.empty(Os::Bottlerocket, written.place())
        })
    }

    /// PowerShell is not followed. Its parameters are read as written, or from a variable that is set in view.
    fn powershell(&self, text: &Text) -> JoinSettings {
        let words: Vec<&str> =
            text.split([' ', '\t', '\n', '"', '\'', '`', '=']).filter(|word| !word.is_empty()).collect();
        let after = |name: &str| {
            words
                .windows(2)
                .find(|pair| pair[0].trim_start_matches("[string]").eq_ignore_ascii_case(name))
                .map(|pair| pair[1])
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
            endpoint: self.endpoint(url.filter(|_| !describes_cluster)),
            describes_cluster,
            ..self.empty(Os::Windows, text.place())
        }
    }
}
