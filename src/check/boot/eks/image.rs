//! Which of EKS's images a node runs, since each takes its join settings in a form of its own.

use crate::check::Distribution;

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
    ("eks_optimized", Os::Windows),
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

    pub fn of_image(names: &[String]) -> Option<Self> {
        // ECS's parameters have the same parts.
        let mut names = names.iter().filter(|name| name.contains("eks") || name.contains("bottlerocket"));
        names.find_map(|name| NAMES.iter().find(|(part, _)| name.contains(part)).map(|(_, os)| *os))
    }

    pub fn distribution(self) -> Option<Distribution> {
        match self {
            Self::Al2023 => Some(Distribution::AmazonLinux2023),
            Self::Al2 => Some(Distribution::AmazonLinux2),
            Self::Bottlerocket | Self::Windows => None,
        }
    }

    pub fn has_cloud_init(self) -> bool {
        self.distribution().is_some()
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
