//! Which of EKS's images a node runs, since each takes its join settings in a form of its own.

use strum::VariantArray;

use crate::check::{Builtin, KnownImage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, VariantArray)]
pub enum Os {
    #[default]
    #[strum(to_string = "Amazon Linux 2023")]
    Al2023,
    #[strum(to_string = "Amazon Linux 2")]
    Al2,
    Bottlerocket,
    Windows,
}

impl Os {
    pub fn of(image: KnownImage) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|os| image.has(os.joiner()))
    }

    /// What reads the join settings.
    pub fn joiner(self) -> Builtin {
        match self {
            Self::Al2023 => Builtin::Nodeadm,
            Self::Al2 => Builtin::EksBootstrap,
            Self::Bottlerocket => Builtin::BottlerocketKubelet,
            Self::Windows => Builtin::EksPowershell,
        }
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
