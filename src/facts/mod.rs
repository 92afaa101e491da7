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
    /// What exists in the account. Key each thing by its ID, or by what the finding calls it, such as
    /// `data.aws_vpc.shared` or `var.subnet_id`. `default` is the default VPC and also its subnets, and what you leave
    /// out of those is as AWS makes it. A value with a `TODO` in it counts as not given, and so does a whole gateway,
    /// security group or zone with one.
    pub aws: aws::AwsFacts,
    /// Which kOps the built-in generator follows.
    pub kops: release::ReleaseFacts,
    /// How kOps's nodeup retries a config server, which decides what a dead one costs.
    pub nodeup: nodeup::NodeupFacts,
    /// What host names stand for. A name may start with `*.`. A public host whose families are not known is traced both
    /// with and without IPv6, and is `unknown` only if the answers differ.
    pub names: names::NameFacts,
    /// The hosts of a k0sctl config, by login address, `address:port`, `hostname` or `localhost`. Each is the output of
    /// `ip -json address`, or a list of interfaces in the kernel's order, with `name`, `address` and perhaps `network`,
    /// `default` and `secondary`. A map may hold either under `interfaces`, beside `networks` (a name for each
    /// interface's network) and `defaultInterface`. Describe an external load balancer as one more host.
    pub hosts: hosts::HostFacts,
    /// What a running cluster holds besides the checked manifests.
    pub kubernetes: kubernetes::KubernetesFacts,
    /// What the steps of a boot do that the checker does not know, by the name that the finding gives.
    pub programs: programs::ProgramFacts,
    /// Answers for what Terraform leaves open.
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
