//! The language of the default tables, and the loop that applies one.

use ipnet::{IpAdd, IpNet};
use serde_json::{Value, json};

use crate::generate::kops::fields::Fields;
use crate::generate::kops::mirrors;
use crate::generate::kops::model::is_ipv6_only;
use crate::generate::kops::release::Release;
use crate::generate::kops::scalar::Minor;

/// Defaults for the fields of some records. Sections apply in order and never overwrite, so a special case comes
/// before the general one.
pub struct DefaultsSection {
    pub under: &'static [&'static str],
    /// All must hold before the section starts.
    pub when: &'static [AppliesWhen],
    pub values: &'static [(&'static str, Is)],
}

/// A condition. `Own…` ones name a field of the section's record; the others, a field of the whole spec.
pub enum AppliesWhen {
    /// The record is in the spec.
    Given,
    OwnFlag(&'static str),
    OwnText(&'static str, &'static str),
    OwnUnset(&'static str),
    Has(&'static str),
    Flag(&'static str),
    Ipv6,
    KubernetesBefore(Minor),
    /// The release, Kubernetes and containerd are all new enough to mount an image as a volume.
    ImageVolumes,
    Not(&'static AppliesWhen),
}

/// A default.
pub enum Is {
    Bool(bool),
    Int(i64),
    Text(&'static str),
    List(&'static [&'static str]),
    Empty,
    /// A setting of the release.
    Pinned(&'static str),
    /// An image that the release sets, behind the cluster's mirror.
    PinnedImage(&'static str),
    /// This Kubernetes component's image, behind the cluster's mirror.
    KubernetesImage(&'static str),
    /// Another field of the whole spec.
    SameAs(&'static str),
    ClusterName,
    /// The tenth address of the service range.
    DnsServiceAddress,
    /// Worked out from the whole spec. Null is no default.
    Derived(fn(&Fields) -> Value),
}

pub fn apply(sections: &[DefaultsSection], spec: &mut Fields, name: &str, release: &Release) {
    let mut path = String::new();
    for section in sections {
        for &under in section.under {
            if !section.when.iter().all(|condition| condition.holds(spec, under, release)) {
                continue;
            }
            for (field, default) in section.values {
                path.clear();
                path.extend([under, if under.is_empty() { "" } else { "." }, field]);
                if !spec.has(&path)
                    && let Some(value) = Some(default.value(spec, name, release)).filter(|value| !value.is_null())
                {
                    spec.set(&path, value);
                }
            }
        }
    }
}

impl AppliesWhen {
    fn holds(&self, spec: &Fields, under: &str, release: &Release) -> bool {
        match *self {
            Self::Given => spec.has(under),
            Self::OwnFlag(field) => spec.part(under).flag(field),
            Self::OwnText(field, text) => spec.part(under).text(field) == Some(text),
            Self::OwnUnset(field) => !spec.part(under).has(field),
            Self::Has(path) => spec.has(path),
            Self::Flag(path) => spec.flag(path),
            Self::Ipv6 => is_ipv6_only(spec),
            Self::KubernetesBefore(version) => release.kubernetes < version,
            Self::ImageVolumes => {
                let containerd = spec.text("containerd.version").unwrap_or(release.setting("containerd"));
                Some(release.kubernetes) >= release.limit("image-volumes")
                    && Minor::parse(containerd) >= Some(Minor(2, 1))
            }
            Self::Not(condition) => !condition.holds(spec, under, release),
        }
    }
}

impl Is {
    fn value(&self, spec: &Fields, name: &str, release: &Release) -> Value {
        match *self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value.into(),
            Self::Text(value) => value.into(),
            Self::List(values) => values.into(),
            Self::Empty => json!({}),
            Self::Pinned(setting) => release.setting(setting).into(),
            Self::PinnedImage(setting) => mirrors::image(spec, release.setting(setting)).into(),
            Self::KubernetesImage(component) => {
                mirrors::image(spec, &mirrors::kubernetes_image(spec, component)).into()
            }
            Self::SameAs(path) => spec.copy(path),
            Self::ClusterName => name.into(),
            Self::DnsServiceAddress => match spec.view("serviceClusterIPRange") {
                Ok(IpNet::V4(range)) => range.network().saturating_add(10).to_string().into(),
                Ok(IpNet::V6(range)) => range.network().saturating_add(10).to_string().into(),
                Err(_) => Value::Null,
            },
            Self::Derived(derive) => derive(spec),
        }
    }
}
