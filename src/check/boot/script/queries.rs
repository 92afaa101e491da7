//! The tags by which a script, or an agent of Consul, Nomad or Vault, asks EC2 for the machines to join.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Boot;
use crate::check::{Endpoint, Host, Need, NeedKind};
use crate::userdata::{Hole, Step, Text};

/// Agents that join by `provider=aws tag_key=...`: what tells their config, their name, and the ports at which
/// every member reaches the others. The last is taken where nothing tells.
const AGENTS: [(&[&str], &str, &[u16]); 3] = [
    (&["auto_join"], "the other Vault servers", &[8200, 8201]),
    (&["server_join", "nomad.d/"], "the Nomad servers", &[4647]),
    (&[], "the other Consul agents", &[8301]),
];

/// Instances that pass every filter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TagQuery {
    pub filters: Vec<TagFilter>,
    /// It asks for their public addresses.
    pub is_public: bool,
    /// Every one of them is dialled, and not just one.
    pub needs_all: bool,
}

/// A tag with one of these keys and one of these values. Each is a glob.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TagFilter {
    pub keys: Vec<String>,
    pub values: Vec<String>,
}

impl TagQuery {
    /// The tag that an autoscaling group gives its instances.
    pub const GROUP_NAME: &str = "aws:autoscaling:groupName";
}

impl Boot {
    /// The query whose answer `host` stands for.
    pub fn query_for(&self, host: &Host) -> Option<TagQuery> {
        self.queries.borrow().get(host).cloned()
    }

    /// A host that stays unknown unless machines in the files answer `query`.
    fn host_found_by(&self, query: TagQuery) -> Host {
        let tags =
            query.filters.iter().map(|it| format!("{}={}", it.keys.join(","), it.values.join(","))).join(" and ");
        let side = if query.is_public { "public" } else { "private" };
        let host = Host::Unknown {
            reason: format!(
                "it is the {side} address of an instance tagged {tags}, and no machine in the files has such tags"
            ),
            help: "correct the tags; on an autoscaling group they need `propagate_at_launch = true`".to_owned(),
        };
        self.queries.borrow_mut().insert(host.clone(), query);
        host
    }

    /// The host that `text` is, if it is an address from `aws ec2 describe-instances` with a filter on tags.
    pub(super) fn queried_host(&self, text: &str) -> Option<Host> {
        let steps = self.steps_behind(text);
        let mentions = |part: &str| steps.iter().flat_map(|step| step.arguments()).any(|word| word.contains(part));
        let (is_private, is_public) =
            (mentions("PrivateIp") || mentions("PrivateDns"), mentions("PublicIp") || mentions("PublicDns"));
        let calls = steps.iter().filter(|step| step.program() == "aws");
        let filters = calls.flat_map(|step| self.tag_filters(step)).unique().collect_vec();
        let is_usable = text.chars().all(Hole::is_mark) && (is_private || is_public) && !filters.is_empty();
        is_usable.then(|| self.host_found_by(TagQuery { filters, is_public: !is_private, needs_all: false }))
    }

    /// The steps whose output went into `text`, through pipes or through the instance IDs that a later call is given.
    fn steps_behind(&self, text: &str) -> Vec<&Step> {
        let (mut found, mut open) = (BTreeSet::new(), Vec::from_iter(self.transcript.sources(text)));
        while let Some(index) = open.pop() {
            let Some(step) = self.transcript.steps.get(index).filter(|_| found.insert(index)) else { continue };
            let ids = step.arguments().iter().skip_while(|word| !word.starts_with("--instance-id")).take(2);
            open.extend(ids.flat_map(|word| self.transcript.sources(word)));
        }
        found.into_iter().filter_map(|index| self.transcript.steps.get(index)).collect()
    }

    /// A value that only the running machine knows may be any, and a filter with no other is left out.
    fn tag_filters(&self, step: &Step) -> Vec<TagFilter> {
        static FILTER: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r#""?Name"?\s*[=:]\s*"?(tag[:-][^,"]+)"?\s*,\s*"?Values"?\s*[=:]\s*\[?([^\]}]*)"#).ok()
        });
        let glob = |text: &str| self.spell(&text.trim_matches(['"', '\'', ' ']).replace(Hole::is_mark, "*"));
        let any = || vec!["*".to_owned()];
        let written =
            step.arguments().iter().flat_map(|word| FILTER.iter().flat_map(|filter| filter.captures_iter(word)));
        let filters = written.map(|found| {
            let (_, [name, values]) = found.extract();
            let values = values.split(',').map(glob).collect();
            match name.strip_prefix("tag:") {
                Some(key) => TagFilter { keys: vec![glob(key)], values },
                None if name == "tag-key" => TagFilter { keys: values, values: any() },
                None => TagFilter { keys: any(), values },
            }
        });
        let group = step.arguments().iter().skip_while(|word| !word.starts_with("--auto-scaling-group-name")).nth(1);
        let group =
            group.map(|name| TagFilter { keys: vec![TagQuery::GROUP_NAME.to_owned()], values: vec![glob(name)] });
        let tells_nothing = |filter: &TagFilter| {
            filter.values == ["*"] && matches!(filter.keys[0].as_str(), "*" | "Name" | TagQuery::GROUP_NAME)
        };
        filters.chain(group).filter(|filter| !tells_nothing(filter)).collect()
    }

    /// The joins of agents that are given `provider=aws tag_key=K tag_value=V`, in a file or as an argument.
    pub(super) fn auto_joins(&self) -> Vec<Need> {
        let files = self.transcript.files.iter().map(|(path, file)| (path.as_str(), &file.text));
        let words = self.transcript.steps.iter().flat_map(|step| step.words.iter().map(|word| (step.program(), word)));
        let mut needs = Vec::new();
        for (holder, text) in files.chain(words).filter(|(_, text)| text.contains("provider=aws")) {
            for line in
                text.lines().filter(|line| line.contains("provider=aws") && !line.trim_start().starts_with(['#', '/']))
            {
                needs.extend(self.auto_join(holder, text, line).into_iter().flatten());
            }
        }
        needs
    }

    /// `holder` is the file's path or the program's name.
    fn auto_join(&self, holder: &str, text: &Text, line: &str) -> Option<Vec<Need>> {
        let setting = |key| line.split([' ', '"', '\'', ',']).find_map(|word| word.strip_prefix(key));
        let glob = |key| Some(vec![self.spell(&setting(key)?.replace(Hole::is_mark, "*"))]);
        let filter = TagFilter { keys: glob("tag_key=")?, values: glob("tag_value=")? };
        let is_public = setting("addr_type=").is_some_and(|kind| kind.starts_with("public"));
        let host = self.host_found_by(TagQuery { filters: vec![filter], is_public, needs_all: true });
        let tells =
            |signs: &[&str]| signs.is_empty() || signs.iter().any(|sign| holder.contains(sign) || text.contains(sign));
        let (_, purpose, ports) = AGENTS.iter().find(|(signs, ..)| tells(signs))?;
        let moved = text
            .lines()
            .find_map(|line| line.trim().strip_prefix("auto_join_port")?.trim_matches([' ', '=', '"']).parse().ok());
        let written = self.locate(text.part(line.trim()).place().as_ref());
        let join = |(at, &port): (usize, &u16)| {
            let endpoint = Endpoint::tcp(host.clone(), moved.filter(|_| at == 0).unwrap_or(port));
            Need::one(*purpose, Endpoint { written: written.clone(), ..endpoint }).of_kind(NeedKind::Join)
        };
        let api = Endpoint { written: written.clone(), ..Endpoint::tcp(Host::parse(&self.aws_host("ec2")), 443) };
        Some(ports.iter().enumerate().map(join).chain([Need::one("the EC2 API, to find its peers", api)]).collect())
    }
}
