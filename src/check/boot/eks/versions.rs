//! What works on a node only up to some version of Kubernetes.

use crate::check::programs::nodes::NODES;
use crate::check::{KnownImage, Obstacle};
use crate::terraform::Resource;
use crate::userdata::Text;

/// How many minor versions a kubelet may be behind its cluster.
const VERSION_SKEW: u32 = 3;

/// A setting that is refused from one version of the kubelet on.
pub struct OutdatedSetting {
    pub since_minor: u32,
    pub reason: String,
    pub help: String,
}

impl OutdatedSetting {
    /// One for each of the kubelet's flags that it no longer has.
    pub fn among_flags(flags: &[Text]) -> Vec<Self> {
        let line = Text::join(flags, " ");
        let outdated = |(option, since_minor): (&str, u32)| Self {
            since_minor,
            reason: format!("the kubelet exits at `{option}`, which it no longer has"),
            help: "leave the option out".to_owned(),
        };
        NODES.kubelet.removed_options_in(&line).into_iter().map(outdated).collect()
    }

    /// `None` if the cluster is old enough for it.
    pub fn obstacle(&self, cluster: Option<&Resource>) -> Option<Obstacle> {
        let reason = format!("from Kubernetes 1.{}, {}", self.since_minor, self.reason);
        // A cluster that is given no version gets the newest.
        let is_newest = cluster.is_some_and(|cluster| cluster.get("version").is_none());
        let minor = cluster.and_then(minor_version);
        if minor.is_some_and(|minor| minor < self.since_minor) {
            return None;
        }
        if is_newest || minor.is_some_and(|minor| minor >= self.since_minor + VERSION_SKEW) {
            return Some(Obstacle::bad_config(reason, &self.help));
        }
        let reason = format!("{reason}, and the files do not give the version of the image's kubelet");
        Some(Obstacle::unknown(reason, format!("{}; accept this unknown if the kubelet is older", self.help)))
    }
}

/// Why EKS has no `image` for a managed group, whose version is its cluster's unless it gives its own.
pub fn discontinued_image(image: KnownImage, group: &Resource, cluster: Option<&Resource>) -> Option<Obstacle> {
    let last = image.last_minor()?;
    let versioned = if group.get("version").is_some() { group } else { cluster? };
    let minor = minor_version(versioned).filter(|minor| *minor > last)?;
    let reason = format!("{} ends at Kubernetes 1.{last}, and this group is of 1.{minor}", image.name());
    let place = group.get("ami_type").map(|kind| kind.span().first_line());
    Some(Obstacle::bad_config(reason, "choose an `ami_type` that EKS still builds").at(place))
}

fn minor_version(resource: &Resource) -> Option<u32> {
    resource.get("version")?.to_str()?.split('.').nth(1)?.parse().ok()
}
