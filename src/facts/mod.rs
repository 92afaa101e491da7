//! What the user says about the live world, in `facts.yaml`. Nothing here knows who asks.

pub mod aws;
mod blanks;
pub mod cloud;
pub mod hosts;
pub mod kubernetes;
pub mod names;
pub mod nodeup;
pub mod programs;
pub mod release;
pub mod terraform;

pub use blanks::BLANK;
use serde::Deserialize;

use crate::document;
use crate::source::{Diagnostic, Result, Source};

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Facts {
    pub aws: aws::AwsFacts,
    pub kops: release::ReleaseFacts,
    pub nodeup: nodeup::NodeupFacts,
    pub names: names::NameFacts,
    pub hosts: hosts::HostFacts,
    pub kubernetes: kubernetes::KubernetesFacts,
    pub programs: programs::ProgramFacts,
    pub terraform: terraform::TerraformFacts,
}

impl Facts {
    pub fn parse(source: &Source) -> Result<Self> {
        Self::from_document(Self::document(source)?)
    }

    pub fn from_document(mut document: document::Node) -> Result<Self> {
        blanks::remove(&mut document);
        document.parse()
    }

    /// A file of facts, not yet read as such.
    pub fn document(source: &Source) -> Result<document::Node> {
        if source.text().lines().any(|line| line.starts_with("apiVersion:")) {
            let problem = Diagnostic::error("this is a spec or a manifest, and not a file of facts");
            let help = "facts have keys such as `aws`, `hosts` and `names`";
            return Err(problem.at(&source.whole().narrow("apiVersion:")).help(help).into());
        }
        document::single_document(&source.whole())
    }
}
