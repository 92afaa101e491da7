//! The table of images: what boots each, and what is on it. `images.toml` holds the rows.
//!
//! A name tells which image a machine's is built on. Only the maker's own name for it tells that nothing was added, so
//! only then does the table prove that something is missing. An image that is given by its ID has no row.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use super::Citation;
use crate::built_in;
use crate::glob::Glob;

/// The family of Linux that an image is, which decides where its packages come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Distribution {
    Ubuntu,
    Debian,
    /// Amazon Linux 2, or the one before it.
    #[serde(rename = "amazon-linux-2")]
    AmazonLinux2,
    #[serde(rename = "amazon-linux-2023")]
    AmazonLinux2023,
    RedHat,
    /// Rocky, AlmaLinux or CentOS.
    RhelRebuild,
    Fedora,
    Suse,
}

/// A kind of user-data, by what reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum BootFormat {
    #[strum(to_string = "a script or cloud-config for cloud-init")]
    CloudInit,
    /// It runs scripts, and a cloud-config of its own that has no `runcmd`.
    #[strum(to_string = "a script for coreos-cloudinit")]
    CoreosCloudinit,
    #[strum(to_string = "an Ignition config of version 3")]
    Ignition,
    #[serde(rename = "ignition-2")]
    #[strum(to_string = "an Ignition config of version 2")]
    Ignition2,
    #[strum(to_string = "a NodeConfig")]
    NodeConfig,
    #[strum(to_string = "Bottlerocket's TOML")]
    Bottlerocket,
    #[strum(to_string = "a Talos config")]
    Talos,
    #[strum(to_string = "PowerShell")]
    Powershell,
}

/// Something that an image has, or does at boot without being told to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    Nodeadm,
    /// `/etc/eks/bootstrap.sh`.
    EksBootstrap,
    /// `Start-EKSBootstrap.ps1`.
    EksPowershell,
    BottlerocketKubelet,
    EcsAgent,
    /// It forwards other machines' packets under its own address.
    Masquerade,
    /// It asks the cloud to deliver packets that are addressed to others.
    NoSourceCheck,
    /// It makes tokens the default for the metadata service.
    MetadataTokens,
}

/// The pattern that the names of an image's network interfaces fit, on each of EC2's hypervisors.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct InterfaceNames {
    nitro: Option<Glob>,
    xen: Option<Glob>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ImageRow {
    name: String,
    #[serde(rename = "source")]
    _source: Option<Citation>,
    /// An image with such a name is this one, or is built on it.
    called: Vec<Glob>,
    /// The names under which its maker publishes it.
    published_as: Vec<Glob>,
    /// How EKS's `ami_type`, or Karpenter's `amiFamily` or `alias`, starts for it.
    family: Option<String>,
    /// The last minor version of Kubernetes for which it is built.
    last_minor: Option<u32>,
    distribution: Option<Distribution>,
    /// The user-data that it reads. Empty if that is not known.
    takes: Vec<BootFormat>,
    has: Vec<Builtin>,
    /// Common programs that are not on it.
    lacks: Vec<String>,
    interfaces: InterfaceNames,
    dash_has_pipefail: Option<bool>,
    /// The folders in which no boot config can write.
    read_only: Vec<String>,
}

/// Images as a cloud other than AWS publishes them.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct OtherCloudRow {
    #[serde(rename = "source")]
    _source: Citation,
    /// Each is `PUBLISHER/NAME`.
    published_as: Vec<Glob>,
    lacks: Vec<String>,
    /// The pattern that the name of the interface to the internet fits.
    way_out: Option<Glob>,
    /// It comes with such software as Docker and a kubelet, so only what `lacks` lists is known to be missing.
    #[serde(default)]
    has_cluster_software: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ImageTable {
    publishers: Vec<String>,
    xen_families: Vec<String>,
    other_cloud: Vec<OtherCloudRow>,
    image: Vec<ImageRow>,
}

const TEXT: &str = include_str!("images.toml");

static TABLE: LazyLock<ImageTable> = LazyLock::new(|| built_in::toml(TEXT));

/// A machine's image, where the table has a row for it.
#[derive(Clone, Copy, Debug)]
pub struct KnownImage {
    row: &'static ImageRow,
    /// It is as its maker published it.
    is_stock: bool,
    other_cloud: Option<&'static OtherCloudRow>,
}

impl KnownImage {
    /// The image that a look-up finds by any of `names`, which may be patterns, among those of `owners`.
    pub fn named(names: &[String], owners: &[String]) -> Option<Self> {
        let names = names.iter().map(|name| plain_name(name)).collect_vec();
        let fits = |patterns: &[Glob], name: &str| patterns.iter().any(|pattern| pattern.matches(name));
        let row_of = |name: &String| TABLE.image.iter().find(|row| fits(&row.called, name));
        let rows: Vec<&ImageRow> = names.iter().map(row_of).collect::<Option<_>>()?;
        let first = *rows.first()?;
        if rows.iter().any(|row| row.name != first.name) {
            return Self::of_distribution(rows.iter().map(|row| row.distribution).all_equal_value().ok()??);
        }
        let is_published = names.iter().all(|name| fits(&first.published_as, name));
        let is_from_maker = owners.iter().all(|owner| TABLE.publishers.contains(owner));
        Some(Self { row: first, is_stock: is_published && is_from_maker, other_cloud: None })
    }

    /// An image on a cloud other than AWS. Anyone can give one of their own such a name, so its publisher counts too.
    pub fn published_by(publisher: &str, name: &str) -> Option<Self> {
        let image = Self::named(&[name.to_owned()], &[publisher.to_owned()])?;
        let path = format!("{publisher}/{name}");
        let other_cloud = TABLE.other_cloud.iter().find(|row| row.published_as.iter().any(|own| own.matches(&path)));
        Some(Self { is_stock: other_cloud.is_some_and(|row| !row.has_cluster_software), other_cloud, ..image })
    }

    /// The image that EKS or Karpenter chooses for an `ami_type`, an `amiFamily` or an `alias`.
    pub fn of_family(family: &str) -> Option<Self> {
        let family = family.to_ascii_lowercase();
        let is_its = |row: &&ImageRow| row.family.as_ref().is_some_and(|start| family.starts_with(start));
        TABLE.image.iter().find(is_its).map(|row| Self { row, is_stock: true, other_cloud: None })
    }

    /// The most general row of a distribution is its last.
    fn of_distribution(distribution: Distribution) -> Option<Self> {
        let row = TABLE.image.iter().rfind(|row| row.distribution == Some(distribution))?;
        Some(Self { row, is_stock: false, other_cloud: None })
    }

    pub fn last_minor(self) -> Option<u32> {
        self.row.last_minor
    }

    pub fn name(self) -> &'static str {
        &self.row.name
    }

    pub fn is_stock(self) -> bool {
        self.is_stock
    }

    /// Empty if that is not known.
    pub fn takes(self) -> &'static [BootFormat] {
        &self.row.takes
    }

    /// Whether `builtin` is certainly not on it.
    pub fn is_without(self, builtin: Builtin) -> bool {
        self.is_stock && !self.has(builtin)
    }

    /// Whether `program` is certainly not on it.
    pub fn lacks(self, program: &str) -> bool {
        let is_in = |lacks: &[String]| lacks.iter().any(|lacked| lacked == program);
        match self.other_cloud {
            Some(row) => is_in(&row.lacks),
            None => self.is_stock && is_in(&self.row.lacks),
        }
    }

    pub fn is_read_only(self, path: &str) -> bool {
        self.row.read_only.iter().any(|folder| path.starts_with(folder))
    }

    /// The pattern that the names of the interfaces to the internet fit. On EC2, that depends on the instance's type.
    pub fn interface_names(self, instance_type: Option<&str>) -> Option<&'static Glob> {
        if let Some(row) = self.other_cloud {
            return row.way_out.as_ref();
        }
        let (family, _) = instance_type?.split_once('.')?;
        let is_on_xen = TABLE.xen_families.iter().any(|xen| xen == family);
        if is_on_xen { self.row.interfaces.xen.as_ref() } else { self.row.interfaces.nitro.as_ref() }
    }

    pub fn dash_has_pipefail(self) -> Option<bool> {
        self.row.dash_has_pipefail
    }

    pub fn distribution(self) -> Option<Distribution> {
        self.row.distribution
    }

    pub fn has(self, builtin: Builtin) -> bool {
        self.row.has.contains(&builtin)
    }
}

/// Without what only says how it is looked up.
fn plain_name(name: &str) -> String {
    name.trim_start_matches("resolve:ssm:").trim_start_matches('^').to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found_by(names: &[&str], owner: &str) -> Option<(&'static str, bool)> {
        let names = names.iter().map(ToString::to_string).collect_vec();
        KnownImage::named(&names, &[owner.to_owned()]).map(|image| (image.name(), image.is_stock()))
    }

    #[test]
    fn the_table_fits_its_schema() {
        let table: ImageTable = toml::from_str(TEXT).unwrap();
        assert!(table.image.iter().map(|row| &row.name).all_unique());
        for row in &table.image {
            assert!(!row.name.is_empty() && !row.called.is_empty(), "{}", row.name);
            assert!(row._source.is_some() || row.takes.is_empty(), "{} cites no source", row.name);
            let mut patterns = row.called.iter().chain(&row.published_as);
            assert!(patterns.all(|pattern| pattern.0 == pattern.0.to_lowercase()), "{}", row.name);
            let example = row.called[0].0.replace('*', "");
            assert_eq!(found_by(&[&example], "self").unwrap().0, row.name, "an earlier row hides it");
        }
    }

    #[test]
    fn only_the_makers_own_name_and_account_make_an_image_stock() {
        let jammy = "ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-*";
        assert_eq!(found_by(&[jammy], "099720109477"), Some(("Ubuntu up to 24.04", true)));
        assert_eq!(found_by(&[jammy], "self"), Some(("Ubuntu up to 24.04", false)));
        assert_eq!(found_by(&["shop-ubuntu-*"], "amazon"), Some(("Ubuntu", false)));
        assert_eq!(found_by(&["al2023-ami-*"], "amazon"), Some(("Amazon Linux 2023", false)));
        assert_eq!(found_by(&["^al2023-ami-ecs-hvm"], "amazon"), Some(("ECS's Amazon Linux 2023", true)));
    }

    #[test]
    fn every_pattern_must_name_the_same_distribution() {
        assert_eq!(found_by(&["ubuntu/images/*-24.04-*", "ubuntu-minimal/*"], "amazon"), Some(("Ubuntu", false)));
        assert_eq!(found_by(&["ubuntu/*", "debian-12-*"], "amazon"), None);
        assert_eq!(found_by(&["base-*"], "amazon"), None);
        assert_eq!(found_by(&[], "amazon"), None);
    }
}
