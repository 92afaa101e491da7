//! What a machine must be allowed in order to boot. Readers produce calls; `permissions` judges them.

use super::{Demand, Endpoint, Id, Need, Obstacle, Requirement};
use crate::source::Span;
use crate::terraform::Value;

/// One call of AWS's API.
#[derive(Clone, Debug)]
pub struct ApiCall {
    /// As IAM names it, such as `s3:GetObject`.
    pub action: String,
    pub subject: CallSubject,
    /// `None` if nothing of the subject's name is known.
    pub name: Option<GivenName>,
    /// What it is for, such as "its image".
    pub purpose: String,
    /// The region that it goes to, if that is known.
    pub region: Option<String>,
    /// Where it connects, which tells whether it passes a VPC endpoint.
    pub via: Option<Endpoint>,
    pub written: Option<Span>,
    pub requirement: Requirement,
    /// Why the boot may never make it. A denial is then only an unknown.
    pub doubt: Option<Obstacle>,
}

/// The kind of thing that a call acts on, and so what its name holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CallSubject {
    /// The action takes no resource, as with `ec2:DescribeInstances`.
    Nothing,
    /// Some resource of the action's service.
    Unspecified,
    /// The name is `BUCKET`, with or without a path after it.
    Bucket,
    /// The name is `BUCKET/KEY`, or the object's ARN.
    Object,
    /// The same, written with the bucket's default encryption.
    Upload,
    /// The name is the parameter's, or its ARN.
    Parameter,
    /// The same, read with decryption.
    DecryptedParameter,
    /// The name is the secret's, or its ARN.
    Secret,
    /// The name is that of an image in private ECR.
    Image,
    /// EKS's own images, which are in an account of AWS's.
    EksImages,
    /// An image's layers. ECR signs their URLs, so only a VPC endpoint can refuse them.
    ImageLayers,
    LogGroup,
    /// The name is that of the stream's group.
    LogStream,
    /// The name is the cluster's.
    EksCluster,
    NetworkInterface,
}

/// A name as a boot config gives it.
#[derive(Clone, Debug)]
pub struct GivenName {
    pub text: Value,
    /// False if `text` is only its start, and the rest is worked out at boot.
    pub is_whole: bool,
}

impl ApiCall {
    /// A call that the boot cannot do without.
    pub fn new(action: impl Into<String>, subject: CallSubject, purpose: impl Into<String>) -> Self {
        Self {
            action: action.into(),
            subject,
            name: None,
            purpose: purpose.into(),
            region: None,
            via: None,
            written: None,
            requirement: Requirement::Required,
            doubt: None,
        }
    }

    /// A call that goes over the connection of `need`, and matters as much as that does.
    pub fn over(need: &Need, action: impl Into<String>, subject: CallSubject) -> Self {
        let via = need.endpoints.first().cloned();
        Self {
            written: via.as_ref().and_then(|endpoint| endpoint.written.clone()),
            via,
            requirement: if need.demand == Demand::Optional { Requirement::Optional } else { Requirement::Required },
            doubt: need.doubt.clone(),
            ..Self::new(action, subject, &need.purpose)
        }
    }

    pub fn named(self, text: Value) -> Self {
        let written = self.written.clone().or_else(|| Some(text.span().first_line()));
        Self { name: Some(GivenName { text, is_whole: true }), written, ..self }
    }

    pub fn named_if_given(self, text: Option<&Value>) -> Self {
        match text {
            Some(text) => self.named(text.clone()),
            None => self,
        }
    }
}

/// The kind of machine that makes the calls, which tells where its role comes from.
#[derive(Clone, Debug, Default)]
pub enum Signer {
    /// It signs with the role of its instance profile.
    #[default]
    Instance,
    /// The same, but a generator wrote all that the role may do, and nothing else is meant to add to that.
    GeneratedInstance,
    EksNode(EksNode),
    /// An ECS task signs with the execution role of its definition.
    Task {
        role: Option<Value>,
        definition: Span,
    },
}

#[derive(Clone, Debug)]
pub struct EksNode {
    /// The address of its cluster, if that is in the files.
    pub cluster: Option<Id>,
    /// The manifest that starts it, if one does.
    pub class: Option<Value>,
    pub runs_vpc_cni: bool,
}
