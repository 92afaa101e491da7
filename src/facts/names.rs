//! What host names stand for: the `names` key, over built-in knowledge of public hosts.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::net::Family;
use crate::source::{Base, Source};
use crate::{built_in, document};

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct NameFacts(BTreeMap<String, NameFact>);

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NameFact {
    /// For a host on the internet: the kinds of record that it has.
    pub families: Vec<Family>,
    /// For any host: exactly what the name resolves to.
    pub addresses: Vec<IpAddr>,
}

static PUBLIC_HOSTS: LazyLock<NameFacts> = LazyLock::new(|| {
    let source = Source::new(Base::Tree, "public_hosts.yaml", include_str!("public_hosts.yaml"));
    built_in::table(document::single_document(&source.whole()).and_then(|hosts| hosts.parse()))
});

impl NameFacts {
    /// What the user says about this name, or about the closest `*.` pattern over it.
    pub fn stated(&self, name: &str) -> Option<&NameFact> {
        let parents = name.match_indices('.').map(|(dot, _)| format!("*{}", &name[dot..]));
        self.0.get(name).or_else(|| parents.take_while(|_| !self.0.is_empty()).find_map(|pattern| self.0.get(&pattern)))
    }

    /// What goldpath knows about a public host unless told otherwise.
    pub fn built_in(name: &str) -> Option<&'static NameFact> {
        PUBLIC_HOSTS.stated(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_table_loads_and_patterns_cover_subdomains() {
        assert_eq!(NameFacts::built_in("github.com").unwrap().families, [Family::Ipv4]);
        assert_eq!(NameFacts::built_in("ec2.eu-west-1.api.aws").unwrap().families, Family::BOTH);
        assert!(NameFacts::built_in("example.org").is_none());
    }
}
