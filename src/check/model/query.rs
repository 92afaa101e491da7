//! An address that a machine finds at boot, by asking its cloud for other instances.

use itertools::Itertools;

use super::{Endpoint, Host, NETWORK_TAG, Request};

#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// The instance whose ID is stored in this place, which is taken for one that writes there.
    StoredId(String),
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

impl PeerQuery {
    /// An endpoint whose host stays unknown unless machines in the files answer the query.
    pub fn endpoint(self, port: u16) -> Endpoint {
        let side = if self.is_public { "public" } else { "private" };
        let (which, help) = match &self.lookup {
            Lookup::Tags(filters) => {
                let mut tags = filters.iter().map(|it| format!("{}={}", it.keys.join(","), it.values.join(",")));
                (
                    format!("an instance tagged {}, and no machine in the files has such tags", tags.join(" and ")),
                    if filters.iter().all(|filter| filter.keys == [NETWORK_TAG]) {
                        "give the instances that word among their `tags`"
                    } else {
                        "correct the tags; on an autoscaling group they need `propagate_at_launch = true`"
                    },
                )
            }
            Lookup::StoredId(place) => (
                format!("the instance whose ID is in {place}, and no machine in the files writes there"),
                "correct the name, or pass the address in from Terraform",
            ),
        };
        let host = Host::Unknown { reason: format!("it is the {side} address of {which}"), help: help.to_owned() };
        Endpoint { request: Request { query: Some(self), ..Request::default() }, ..Endpoint::tcp(host, port) }
    }
}
