//! What a script asks EC2 in order to find the machines to join.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Boot;
use super::stored::{self, Key};
use crate::check::Host;
use crate::userdata::{Hole, Step, Text};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PeerQuery {
    pub lookup: Lookup,
    /// It asks for their public addresses.
    pub is_public: bool,
    /// Every one of them is dialled, and not just one.
    pub needs_all: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// Instances that pass every filter.
    Tags(Vec<TagFilter>),
    /// The instance whose ID is stored at this key, which is taken for one that writes there.
    StoredId(Key),
}

/// A tag with one of these keys and one of these values. Each is a glob.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TagFilter {
    pub keys: Vec<String>,
    pub values: Vec<String>,
}

impl TagFilter {
    /// The tag that an autoscaling group gives its instances.
    pub const GROUP_NAME: &str = "aws:autoscaling:groupName";
}

impl Boot {
    /// The query whose answer `host` stands for.
    pub fn query_for(&self, host: &Host) -> Option<PeerQuery> {
        self.queries.borrow().get(host).cloned()
    }

    pub fn lookups(&self) -> Vec<Lookup> {
        self.queries.borrow().values().map(|query| query.lookup.clone()).collect()
    }

    /// A host that stays unknown unless machines in the files answer `query`.
    pub(super) fn host_found_by(&self, query: PeerQuery) -> Host {
        let side = if query.is_public { "public" } else { "private" };
        let (which, help) = match &query.lookup {
            Lookup::Tags(filters) => {
                let tags =
                    filters.iter().map(|it| format!("{}={}", it.keys.join(","), it.values.join(","))).join(" and ");
                (
                    format!("an instance tagged {tags}, and no machine in the files has such tags"),
                    "correct the tags; on an autoscaling group they need `propagate_at_launch = true`",
                )
            }
            Lookup::StoredId(key) => (
                format!("the instance whose ID is in {key}, and no machine in the files writes there"),
                "correct the name, or pass the address in from Terraform",
            ),
        };
        let host = Host::Unknown { reason: format!("it is the {side} address of {which}"), help: help.to_owned() };
        self.queries.borrow_mut().insert(host.clone(), query);
        host
    }

    /// The host that `text` is, if it is an address from `aws ec2 describe-instances`.
    pub(super) fn queried_host(&self, text: &str) -> Option<Host> {
        let steps = self.steps_behind(text);
        let mentions = |part: &str| steps.iter().flat_map(|step| step.arguments()).any(|word| word.contains(part));
        let is_public = !(mentions("PrivateIp") || mentions("PrivateDns"));
        if !text.chars().all(Hole::is_mark) || (is_public && !(mentions("PublicIp") || mentions("PublicDns"))) {
            return None;
        }
        let calls = || steps.iter().filter(|step| step.program() == "aws");
        let mut given = calls().flat_map(|step| instance_ids(step)).flat_map(|id| self.placeholders(id));
        if let Some(instance) = given.find_map(|id| id.symbol.root().ok()) {
            let attribute = if is_public { "public_ip" } else { "private_ip" }.to_owned();
            return Some(Host::Attribute { resource: instance.address.to_string(), attribute });
        }
        let filters = calls().flat_map(|step| self.tag_filters(step)).unique().collect_vec();
        let stored = || {
            let key = calls().find_map(|step| stored::fetched_by(step, |text| self.spell(text)))?;
            calls().any(|step| instance_ids(step).next().is_some()).then_some(Lookup::StoredId(key))
        };
        let lookup = if filters.is_empty() { stored()? } else { Lookup::Tags(filters) };
        Some(self.host_found_by(PeerQuery { lookup, is_public, needs_all: false }))
    }

    /// What only the running machine knows may be anything.
    pub(super) fn glob(&self, text: &str) -> String {
        self.spell(&text.trim_matches(['"', '\'', ' ']).replace(Hole::is_mark, "*"))
    }

    /// The steps whose output went into `text`, through pipes or through the instance IDs that a later call is given.
    fn steps_behind(&self, text: &str) -> Vec<&Step> {
        let (mut found, mut open) = (BTreeSet::new(), Vec::from_iter(self.transcript.sources(text)));
        while let Some(index) = open.pop() {
            let Some(step) = self.transcript.steps.get(index).filter(|_| found.insert(index)) else { continue };
            open.extend(instance_ids(step).flat_map(|word| self.transcript.sources(word)));
        }
        found.into_iter().filter_map(|index| self.transcript.steps.get(index)).collect()
    }

    /// A filter that every instance passes is left out.
    fn tag_filters(&self, step: &Step) -> Vec<TagFilter> {
        static FILTER: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r#""?Name"?\s*[=:]\s*"?(tag[:-][^,"]+)"?\s*,\s*"?Values"?\s*[=:]\s*\[?([^\]}]*)"#).ok()
        });
        let glob = |text: &str| self.glob(text);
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
            group.map(|name| TagFilter { keys: vec![TagFilter::GROUP_NAME.to_owned()], values: vec![glob(name)] });
        let tells_nothing = |filter: &TagFilter| {
            filter.values == ["*"] && matches!(filter.keys[0].as_str(), "*" | "Name" | TagFilter::GROUP_NAME)
        };
        filters.chain(group).filter(|filter| !tells_nothing(filter)).collect()
    }
}

fn instance_ids(step: &Step) -> impl Iterator<Item = &Text> {
    step.arguments().iter().skip_while(|word| !word.starts_with("--instance-id")).take(2)
}
