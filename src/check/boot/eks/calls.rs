//! The calls that a node makes with its own role before it is Ready.

use super::image::Os;
use super::settings::JoinSettings;
use super::{Compute, Eks, JoiningNode};
use crate::check::{ApiCall, CallSubject, EksNode, Endpoint, Host, Need, NeedKind, Requirement, Signer};
use crate::terraform::Resource;

/// Each action, what it acts on, and the labels by which the host that takes it is known.
const IMAGE_CALLS: [(&str, CallSubject, &str); 4] = [
    ("ecr:GetAuthorizationToken", CallSubject::Nothing, "api.ecr"),
    ("ecr:BatchGetImage", CallSubject::EksImages, "dkr.ecr"),
    ("ecr:GetDownloadUrlForLayer", CallSubject::EksImages, "dkr.ecr"),
    ("s3:GetObject", CallSubject::ImageLayers, "s3"),
];

impl Eks<'_> {
    pub(super) fn signer(&self, node: &JoiningNode<'_>, cluster: Option<&Resource>) -> Signer {
        Signer::EksNode(EksNode {
            cluster: cluster.map(|cluster| cluster.address.as_str().into()),
            class: self.classes.get(node.machine.id()).cloned(),
            runs_vpc_cni: !node.has_own_network()
                && self.plugins.calls(cluster).calls_ec2
                && !self.plugins.has_release(),
        })
    }
}

/// `needs` are what the node dials. A call is made only if one of them carries it.
pub fn of(
    node: &JoiningNode<'_>,
    settings: Option<&JoinSettings>,
    cluster: Option<&Resource>,
    needs: &[Need],
) -> Vec<ApiCall> {
    let call = |action: &str, subject, host| Some(ApiCall::over(need_of(host, needs)?, action, subject));
    let mut calls = Vec::new();
    for (action, subject, host) in IMAGE_CALLS {
        calls.extend(call(action, subject, host));
    }
    if node.compute == Compute::Fargate {
        // Its pods are not in the files, and may take no image from ECR.
        for call in &mut calls {
            call.requirement = Requirement::Optional;
        }
    }
    if runs_nodeadm(node, settings) && !settings.is_some_and(|it| it.names_itself) {
        calls.extend(call("ec2:DescribeInstances", CallSubject::Nothing, "ec2"));
    }
    let name = cluster.and_then(|cluster| cluster.get("name"));
    calls.extend(call("eks:DescribeCluster", CallSubject::EksCluster, "eks").map(|it| it.named_if_given(name)));
    calls
}

/// A node group that names no image gets Amazon Linux 2023.
fn runs_nodeadm(node: &JoiningNode<'_>, settings: Option<&JoinSettings>) -> bool {
    let has_type = node.machine.resource.is_some_and(|group| group.get("ami_type").is_some());
    let has_default_image = node.compute == Compute::NodeGroup && node.is_given_settings && !has_type;
    has_default_image || node.os.or(settings.map(|settings| settings.os)) == Some(Os::Al2023)
}

/// The need that dials a service's host, by itself or through a proxy.
fn need_of<'n>(labels: &str, needs: &'n [Need]) -> Option<&'n Need> {
    let labels = format!(".{labels}.");
    let is_service = |to: &Endpoint| matches!(&to.host, Host::Name(name) if format!(".{name}").contains(&labels));
    let dials_it = |to: &Endpoint| is_service(to) || to.request.onward.iter().any(is_service);
    // The cluster's own endpoint has `eks` in its name too.
    needs.iter().filter(|need| need.kind != NeedKind::Join).find(|need| need.endpoints.iter().any(dials_it))
}
