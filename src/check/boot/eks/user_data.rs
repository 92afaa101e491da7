//! A node's user-data as a whole: its parts, and whether EKS and the image take it in that form.

use super::image::Os;
use super::mime::MimeFault;
use super::{Compute, JoiningNode};
use crate::check::events::Boot;
use crate::check::{Cause, Obstacle};
use crate::gzip::is_gzip;
use crate::source::{Base, Source, encoding};
use crate::terraform::{Script, Value};
use crate::userdata::{self, Part, PartKind, Text};

pub const BOOTSTRAP: &str = "eks/bootstrap.sh";
pub const NODE_CONFIG: &str = "node.eks.aws";
const MEDIA_TYPE: &str = "application/node.eks.aws";
pub const POWERSHELL: &str = "Start-EKSBootstrap";
pub const BOTTLEROCKET: &str = "settings.kubernetes";

pub struct UserData<'u> {
    pub value: &'u Value,
    pub boot: &'u Boot,
    pub parts: Vec<Part>,
    pub is_mime: bool,
    /// It is still in base64 or gzip once EC2 has taken its own base64 off.
    is_wrapped: bool,
    mime_fault: Option<MimeFault>,
}

fn parts(user_data: &Value) -> Vec<Part> {
    let text = Text::from(&Source::new(Base::Tree, "user-data", user_data.script().text()).whole());
    // The shell reader reports user-data that cannot be unwrapped.
    userdata::unwrap(text).unwrap_or_default()
}

/// Whether it is worth reading a machine's user-data as a node's.
pub fn may_join(user_data: &Value) -> bool {
    let words = ["bootstrap.sh", NODE_CONFIG, POWERSHELL, BOTTLEROCKET];
    parts(user_data).iter().any(|part| words.iter().any(|word| part.text.contains(word)))
}

/// Whether a value that is not known stands for a whole line, or the user-data cannot be unwrapped.
pub fn may_hide_settings(user_data: &Value) -> bool {
    let (script, parts) = (user_data.script(), parts(user_data));
    let is_open = |line: &str| script.placeholders_in(line.trim_start()).any(|(range, _)| range.start == 0);
    parts.is_empty() || parts.iter().any(|part| part.text.lines().any(is_open))
}

impl<'u> UserData<'u> {
    pub fn new(value: &'u Value, boot: &'u Boot) -> Self {
        let sent = Script::new(value);
        let received = userdata::base64(sent.text()).unwrap_or_else(|| sent.text().into());
        // nodeadm takes off one more layer of each.
        let decoded = userdata::base64(&encoding::decode_lossy(&received));
        let is_wrapped = decoded.is_some() || is_gzip(&received);
        let packed = decoded.unwrap_or(received);
        // The shell reader reports user-data that cannot be unwrapped.
        let inflated = userdata::inflate(&packed).unwrap_or_default();
        let text = encoding::decode_lossy(&inflated);
        let is_mime = userdata::is_mime(&text);
        let mime_fault = if is_mime { MimeFault::of(&text) } else { None };
        Self { value, boot, parts: parts(value), is_mime, is_wrapped, mime_fault }
    }

    /// Whether cloud-init has anything to do, which it has not with a bare NodeConfig.
    pub fn is_for_cloud_init(&self) -> bool {
        self.is_mime || !self.parts.iter().any(|part| self.is_node_config(part))
    }

    pub fn is_node_config(&self, part: &Part) -> bool {
        if self.is_mime {
            part.media_type == MEDIA_TYPE
        } else {
            part.kind == PartKind::Other && part.text.contains(NODE_CONFIG)
        }
    }

    /// Why the user-data is refused as a whole.
    pub fn refusal(&self, node: &JoiningNode<'_>) -> Option<Obstacle> {
        let part = self.parts.first().filter(|part| !part.text.trim().is_empty() && !may_hide_settings(self.value))?;
        if node.os == Some(Os::Bottlerocket) {
            let reason = "Bottlerocket takes only TOML as user-data, and this is not valid TOML";
            let is_refused = self.is_mime || self.toml(&part.text).is_none();
            return is_refused.then(|| node.bad_config(reason, "write the settings as TOML"));
        }
        let is_mislabelled = |part: &&Part| {
            part.kind == PartKind::Other && part.text.contains(NODE_CONFIG) && !self.is_node_config(part)
        };
        if let Some(part) = self.parts.iter().find(is_mislabelled)
            && !node.is_given_settings
            && self.node_config(node.os).is_none()
        {
            let reason = format!("nodeadm passes over a NodeConfig in a part of type {}", part.media_type);
            return Some(node.bad_config(reason, format!("give the part the content type {MEDIA_TYPE}")));
        }
        let is_merged = node.compute == Compute::NodeGroup && node.is_given_settings;
        // The default image is one of the two Amazon Linuxes.
        let has_default_image = node.machine.resource.is_some_and(|group| group.get("ami_type").is_none());
        let looks_like_linux = self.is_mime || matches!(part.kind, PartKind::Script | PartKind::CloudConfig);
        let is_linux = node.os.map_or(has_default_image || looks_like_linux, Os::has_cloud_init);
        if is_merged && is_linux && (!self.is_mime || self.is_wrapped) {
            let reason =
                "EKS adds its join settings only to a MIME multi-part message, in one layer of base64 and no gzip";
            let help =
                "make it with a `cloudinit_config` that has `gzip = false`, and do not encode its `rendered` again";
            return Some(node.bad_config(reason, help));
        }
        self.unreadable_mime(node, is_merged)
    }

    fn unreadable_mime(&self, node: &JoiningNode<'_>, is_merged: bool) -> Option<Obstacle> {
        let fault = self.mime_fault.as_ref()?;
        let (problem, help) = fault.explain();
        if is_merged {
            // AWS does not publish how much its own reader forgives.
            let is_sure = *fault == MimeFault::NotFirst;
            let outcome = if is_sure { "cannot" } else { "may fail to" };
            let obstacle = node.bad_config(format!("{problem}, so EKS {outcome} add its join settings"), help);
            return Some(if is_sure { obstacle } else { Obstacle { cause: Cause::Unknown, ..obstacle } });
        }
        let is_needed = node.is_given_settings || self.parts.iter().any(|part| self.is_node_config(part));
        if !is_needed {
            return None;
        }
        let reader = if node.compute == Compute::Karpenter { "Karpenter" } else { "nodeadm" };
        Some(node.bad_config(format!("{problem}, so {reader} cannot read it"), help))
    }
}
