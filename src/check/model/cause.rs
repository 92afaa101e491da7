//! Why a flow fails. `docs/causes.md` is the one text behind the manual, `explain` and SARIF.

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    AddressFamily,
    NoRoute,
    NoPublicAddress,
    SecurityGroup,
    NetworkAcl,
    NoListener,
    NoTarget,
    UnresolvableName,
    Metadata,
    ConfigHash,
    BadBootConfig,
    AddressOverlap,
    NetworkPolicy,
    MissingNamespace,
    ForwardingLoop,
    Deadlock,
    Race,
    Permission,
    ForbiddenFlow,
    Unknown,
}

const MANUAL: &str = include_str!("../../../docs/causes.md");

impl Cause {
    /// The cause's section of the manual, in Markdown and without its heading.
    pub fn explanation(self) -> &'static str {
        let name: &str = self.into();
        let section = MANUAL.split("\n## ").find_map(|section| {
            section.split_once('\n').filter(|(heading, _)| heading.trim() == name).map(|(_, body)| body)
        });
        section.unwrap_or_default().trim()
    }

    /// The first line of the explanation: one sentence.
    pub fn summary(self) -> &'static str {
        self.explanation().lines().next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn the_manual_explains_each_cause_and_no_other() {
        for cause in Cause::VARIANTS {
            assert!(cause.summary().ends_with('.'), "{cause}");
            assert!(
                cause.explanation().contains("**Example.**") && cause.explanation().contains("**Fix.**"),
                "{cause}"
            );
        }
        assert_eq!(MANUAL.matches("\n## ").count(), Cause::VARIANTS.len());
    }
}
