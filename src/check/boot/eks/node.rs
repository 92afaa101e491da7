//! One node: what starts it, which image it runs, and whether it is told where to join.

use super::image::Os;
use super::settings::JoinSettings;
use super::{node_classes, user_data, versions};
use crate::check::boot::MachineBoot;
use crate::check::programs::nodes::NODES;
use crate::check::{Cause, KnownImage, Machine, NeedKind, Obstacle};
use crate::terraform::{Resource, Value};
use crate::wording;

/// What starts a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compute {
    NodeGroup,
    /// An autoscaling group or an instance.
    SelfManaged,
    Karpenter,
    Fargate,
    AutoMode,
}

pub struct JoiningNode<'n> {
    pub machine: &'n Machine<'n>,
    pub compute: Compute,
    pub image: Option<KnownImage>,
    /// The kind of join settings that it is given or needs. `None` for an image that is not known to be one of EKS's.
    pub os: Option<Os>,
    /// EKS or Karpenter adds the join settings to the user-data.
    pub is_given_settings: bool,
    pub user_data: Option<&'n Value>,
}

impl<'n> JoiningNode<'n> {
    /// `class` is the manifest that starts the machine, if one does.
    pub fn of(machine: &'n Machine<'n>, class: Option<&'n Value>) -> Self {
        let (user_data, image) = (machine.user_data.clone().ok().flatten(), machine.known_image);
        let os = image.and_then(Os::of);
        let node =
            JoiningNode { machine, compute: Compute::SelfManaged, image, os, is_given_settings: true, user_data };
        match machine.resource.map(|resource| (resource.address.kind(), resource)) {
            Some(("aws_eks_fargate_profile", _)) => JoiningNode { compute: Compute::Fargate, ..node },
            Some(("aws_eks_cluster", _)) => JoiningNode { compute: Compute::AutoMode, ..node },
            Some(("aws_eks_node_group", group)) => {
                let typed = group.get("ami_type").and_then(|it| KnownImage::of_family(it.as_str()?));
                // EKS refuses an image together with a type, so one that is not known is then not set.
                let may_be_unset = |image: &Value| image.as_unknown().is_some() && typed.is_some();
                let is_custom = group.str_of("ami_type") == Some("CUSTOM");
                let is_given_settings = !is_custom && machine.image.is_none_or(may_be_unset);
                let image = if is_given_settings { typed } else { image };
                let os = image.and_then(Os::of);
                JoiningNode { compute: Compute::NodeGroup, image, os, is_given_settings, ..node }
            }
            _ => match class {
                Some(class) => node_classes::node(class, node),
                None => JoiningNode { is_given_settings: false, ..node },
            },
        }
    }

    /// One instance of EKS's image may only be there to build another image, but a group of them is meant to join.
    pub fn is_meant_to_join(&self) -> bool {
        self.compute != Compute::SelfManaged || (self.os.is_some() && self.machine.max_count > 1)
    }

    /// Whether its pods get their network without a plugin of the cluster's.
    pub fn has_own_network(&self) -> bool {
        matches!(self.compute, Compute::Fargate | Compute::AutoMode) || self.os == Some(Os::Windows)
    }

    pub fn bad_config(&self, reason: impl Into<String>, help: impl Into<String>) -> Obstacle {
        let place = self.user_data.map(|value| value.span().first_line()).or(self.machine.place.clone());
        Obstacle::bad_config(reason, help).by(self.machine.id().clone()).at(place)
    }

    /// Why the node is never told where to join. `any` may be settings that its image does not take.
    pub fn lacks_settings(
        &self,
        own: Option<&JoinSettings>,
        any: Option<&JoinSettings>,
        boot: &MachineBoot,
    ) -> Option<Obstacle> {
        if let Some(obstacle) = own.and_then(|settings| settings.obstacle.clone()) {
            return Some(obstacle);
        }
        if self.is_given_settings || own.is_some_and(|settings| settings.missing.is_empty()) {
            return None;
        }
        let obstacle = match (own, any, self.os) {
            (Some(JoinSettings { missing, missing_from, place, .. }), ..) => {
                let missing: Vec<_> = missing.iter().map(|name| format!("`{name}`")).collect();
                let reason = format!("{missing_from} lacks {}", wording::list(&missing, 4));
                let obstacle = self.bad_config(reason, "fill in what is missing from the cluster's attributes");
                Obstacle { place: place.clone().or(obstacle.place.clone()), ..obstacle }
            }
            (None, Some(other), Some(os)) => self.bad_config(
                format!("the image is {os}, which does not join by {}", other.os.join_config()),
                format!("write {} in its place", os.join_config()),
            ),
            (None, _, Some(os)) if self.compute == Compute::SelfManaged => self.bad_config(
                format!("the image is EKS's {os}, and the user-data has no join settings"),
                format!("put {} into the user-data", os.join_config()),
            ),
            _ => self.bad_config(
                "nothing adds join settings for an image of your own choice, and the user-data has none",
                "join the cluster in the user-data, or leave the choice of image to EKS",
            ),
        };
        let is_open = self.user_data.is_some_and(user_data::may_hide_settings)
            || self.compute == Compute::NodeGroup && self.machine.image.is_some_and(|it| it.as_unknown().is_some())
            || self.machine.user_data.is_err()
            || own.is_some_and(|settings| settings.may_have_more)
            || !boot.unread.is_empty();
        Some(if is_open { obstacle.unless("that is in a part that could not be read") } else { obstacle })
    }

    /// Why the image cannot use the join settings that it gets.
    pub fn lacks_joiner(&self, settings: Option<&JoinSettings>, boot: &MachineBoot) -> Option<Obstacle> {
        let image = self.image?;
        if self.is_given_settings {
            let (given, taken) = (self.os?, Os::of(image)?);
            let reason =
                format!("the family {given} writes {}, but the image is {}", given.join_config(), image.name());
            let obstacle =
                self.bad_config(reason, "make `amiFamily` that of the image, or select the image by `alias`");
            return (given != taken).then_some(obstacle);
        }
        let os = settings?.os;
        if !image.is_without(os.joiner()) {
            return None;
        }
        let reason = format!("the image is plain {}, on which nothing takes {}", image.name(), os.join_config());
        let obstacle = self.bad_config(reason, "use one of EKS's own images");
        if boot.unread.is_empty() && !boot.needs.iter().any(|need| need.kind == NeedKind::Download) {
            return Some(obstacle);
        }
        Some(obstacle.unless("the user-data installs that"))
    }

    /// Why its kubelet or the script that starts it exits.
    pub fn refuses_settings(&self, settings: Option<&JoinSettings>, cluster: Option<&Resource>) -> Option<Obstacle> {
        if let Some(settings) = settings {
            let refusals = settings.outdated.iter().filter_map(|setting| setting.obstacle(cluster));
            if let Some(refusal) = refusals.min_by_key(|refusal| refusal.cause == Cause::Unknown) {
                return Some(refusal.by(self.machine.id().clone()).at(settings.place.clone()));
            }
        }
        // With an image of one's own, EKS sets a group's labels through the API and not through the kubelet.
        if self.compute != Compute::NodeGroup || !self.is_given_settings {
            return None;
        }
        let group = self.machine.resource?;
        if let Some(refusal) = self.image.and_then(|image| versions::discontinued_image(image, group, cluster)) {
            return Some(refusal.by(self.machine.id().clone()));
        }
        group.get("labels")?.entries().iter().find_map(|label| {
            Some(NODES.kubelet.refusal_of_label(&label.name)?.by(self.machine.id().clone()).at(label.span.first_line()))
        })
    }

    /// A node signs its token for the name that it is given, and a cluster takes only tokens for its own.
    pub fn misnames_cluster(&self, settings: Option<&JoinSettings>, cluster: Option<&Resource>) -> Option<Obstacle> {
        let is_plain = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let (given, real) = (settings?.name.as_deref().filter(is_plain)?, cluster?.get("name")?.as_str()?);
        (given != real && !self.is_given_settings).then(|| {
            let reason = format!("the user-data names the cluster {given}, but the endpoint is that of {real}");
            self.bad_config(reason, "take the name from the cluster's `name`")
        })
    }

    pub fn refuses_ipv6(&self, settings: Option<&JoinSettings>, cluster: Option<&Resource>) -> Option<Obstacle> {
        let family = cluster?.items_of("kubernetes_network_config").first()?.get("ip_family")?;
        let is_windows = self.os.or(settings.map(|settings| settings.os)) == Some(Os::Windows);
        (is_windows && family.as_str() == Some("ipv6")).then(|| {
            let reason = "Windows nodes cannot join an IPv6 cluster";
            Obstacle::new(Cause::AddressFamily, reason, "run them in an IPv4 cluster").at(family.span().first_line())
        })
    }
}
