//! An image runs only on instance types of its own architecture.

use itertools::Itertools;

use super::Reader;
use super::machines::Layers;
use crate::check::Obstacle;
use crate::terraform::{Resource, Value};

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Architecture {
    #[strum(to_string = "x86-64")]
    X86,
    #[strum(to_string = "Arm")]
    Arm,
}

/// How the names of images, of their parameters and of EKS's `ami_type`s tell it.
const SPELLINGS: [(&str, Architecture); 5] = [
    ("x86_64", Architecture::X86),
    ("amd64", Architecture::X86),
    ("arm64", Architecture::Arm),
    ("arm_64", Architecture::Arm),
    ("aarch64", Architecture::Arm),
];

impl Architecture {
    /// The one architecture that all of `names` speak of, if there is one.
    fn of_image(names: &[String]) -> Option<Self> {
        let text = names.join(" ").to_ascii_lowercase();
        let named = SPELLINGS.iter().filter(|(spelling, _)| text.contains(spelling));
        named.map(|(_, architecture)| *architecture).all_equal_value().ok()
    }

    /// A Graviton family has a `g` right after its generation, as `t4g` does. Macs and dashed names follow no rule.
    fn of_instance_type(name: &str) -> Option<Self> {
        let (family, _) = name.split_once('.')?;
        if family.starts_with("mac") || family.contains('-') {
            return None;
        }
        let (_, options) = family.rsplit_once(|letter: char| letter.is_ascii_digit())?;
        Some(if family == "a1" || options.starts_with('g') { Self::Arm } else { Self::X86 })
    }
}

impl Reader<'_> {
    /// Why AWS would refuse to start `resource`'s image on one of its instance types.
    pub(super) fn wrong_architecture(&self, resource: &Resource, layers: &Layers<'_>) -> Option<Obstacle> {
        // Its overrides replace the template's type.
        if !resource.items_of("mixed_instances_policy").is_empty() {
            return None;
        }
        let built_for = self.image_architecture(resource, layers)?;
        let is_other =
            |value: &&Value| value.as_str().and_then(Architecture::of_instance_type).is_some_and(|it| it != built_for);
        let misfit = layers.items(&["instance_types", "instance_type"]).iter().find(is_other)?;
        let reason = format!("its image is for {built_for}, and {} has another processor", misfit.as_str()?);
        let help = "choose an image, or an `ami_type`, and an instance type of one architecture";
        let refusal = Obstacle::bad_config(reason, help).by(resource.address.as_str());
        Some(refusal.at(misfit.span().first_line()).headline(format!("AWS refuses to start {}", resource.address)))
    }

    fn image_architecture(&self, resource: &Resource, layers: &Layers<'_>) -> Option<Architecture> {
        if let Some(image) = layers.get(&["ami", "image_id"]) {
            let lookup = self.image_lookup(image)?;
            return Architecture::of_image(&lookup.architectures).or_else(|| Architecture::of_image(&lookup.names));
        }
        if resource.address.kind() != "aws_eks_node_group" {
            return None;
        }
        match layers.get(&["ami_type"]) {
            Some(ami_type) => Architecture::of_image(&[ami_type.as_str()?.to_owned()]),
            None => Some(Architecture::X86),
        }
    }
}
