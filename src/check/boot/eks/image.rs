//! Which of EKS's images a node runs, since each takes its join settings in a form of its own.

use crate::check::boot::Root;
use crate::terraform::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Os {
    #[strum(to_string = "Amazon Linux 2023")]
    Al2023,
    #[strum(to_string = "Amazon Linux 2")]
    Al2,
    Bottlerocket,
    Windows,
}

/// Parts of the names of the images, and of the SSM parameters that hold their IDs.
const NAMES: [(&str, Os); 9] = [
    ("/amazon-linux-2023/", Os::Al2023),
    ("amazon-eks-node-al2023", Os::Al2023),
    ("/amazon-linux-2/", Os::Al2),
    ("/amazon-linux-2-", Os::Al2),
    ("amazon-eks-node-1.", Os::Al2),
    ("-gpu-node-1.", Os::Al2),
    ("-arm64-node-1.", Os::Al2),
    ("aws-k8s-", Os::Bottlerocket),
    ("EKS_Optimized", Os::Windows),
];

impl Os {
    /// From an `ami_type`, or from a node class's `amiFamily` or `alias`.
    pub fn of_family(family: &str) -> Option<Self> {
        let starts = [
            ("al2023", Self::Al2023),
            ("al2", Self::Al2),
            ("bottlerocket", Self::Bottlerocket),
            ("windows", Self::Windows),
        ];
        starts.into_iter().find(|(start, _)| family.to_ascii_lowercase().starts_with(start)).map(|(_, os)| os)
    }

    /// From the data source that finds an image, or from a `resolve:ssm:` path.
    pub fn of_image(image: &Value, root: &Root<'_>) -> Option<Self> {
        let lookup = image.references().first().and_then(|reference| root.configuration.resource(&reference.address));
        let filters =
            lookup.into_iter().flat_map(|lookup| lookup.items_of("filter")).flat_map(|it| it.items_of("values"));
        let names = lookup.into_iter().flat_map(|lookup| ["name", "name_regex"].map(|it| lookup.get(it))).flatten();
        let mut names = names.chain(filters).chain([image]).map(Value::spelled);
        names.find_map(|name| NAMES.iter().find(|(part, _)| name.contains(part)).map(|(_, os)| *os))
    }

    pub fn has_cloud_init(self) -> bool {
        matches!(self, Self::Al2023 | Self::Al2)
    }

    pub fn join_config(self) -> &'static str {
        match self {
            Self::Al2023 => "the NodeConfig",
            Self::Al2 => "the call of /etc/eks/bootstrap.sh",
            Self::Bottlerocket => "the TOML table `settings.kubernetes`",
            Self::Windows => "the call of Start-EKSBootstrap.ps1",
        }
    }
}
