//! What a node dials before it is Ready.

use super::cni::PluginCalls;
use super::image::Os;
use super::proxy::NodeProxies;
use super::settings::JoinSettings;
use super::{Compute, JoiningNode};
use crate::check::boot::aws;
use crate::check::model::url::HttpProxy;
use crate::check::{Demand, Endpoint, Host, Need, NeedKind, Obstacle};

/// All that decides what one node dials.
pub struct NodeNeeds<'n> {
    pub node: &'n JoiningNode<'n>,
    pub settings: Option<&'n JoinSettings>,
    pub plugin: PluginCalls,
    pub proxies: NodeProxies,
    pub has_mirrors: bool,
}

impl NodeNeeds<'_> {
    pub fn all(&self, endpoint: Endpoint) -> Vec<Need> {
        let join = Need::one("the Kubernetes API", endpoint).of_kind(NeedKind::Join);
        let mut needs = vec![self.through(self.proxies.kubelet.as_ref(), join)];
        // AWS does not publish what else Fargate and Auto Mode dial.
        let is_on_ec2 = !matches!(self.node.compute, Compute::Fargate | Compute::AutoMode);
        if is_on_ec2 {
            needs.extend(self.of_joiner());
            for need in self.of_plugin() {
                if !needs.contains(&need) {
                    needs.push(need);
                }
            }
        }
        needs.extend(self.images());
        if is_on_ec2 {
            needs.push(Need::metadata());
        }
        needs
    }

    fn of_joiner(&self) -> Vec<Need> {
        let mut needs = Vec::new();
        if !self.settings.is_some_and(|it| it.names_itself) {
            needs.push(self.service("the EC2 API", "ec2"));
        }
        if let Some(settings) = self.settings.filter(|it| it.describes_cluster) {
            let eks = self.service("the EKS API", "eks");
            // Bottlerocket gives up after five minutes and guesses, and only calls at all if nothing tells it.
            if settings.os != Os::Bottlerocket {
                needs.push(eks);
            } else if !self.node.is_given_settings {
                needs.push(Need { demand: Demand::Optional, ..eks });
            }
        }
        needs.into_iter().map(|need| self.through(self.proxies.joiner.as_ref(), need)).collect()
    }

    fn of_plugin(&self) -> Vec<Need> {
        let mut needs = Vec::new();
        if self.plugin.calls_ec2 {
            needs.push(self.service("the EC2 API", "ec2"));
        }
        if self.plugin.calls_sts {
            needs.push(self.service("STS for the CNI", "sts"));
        }
        if self.plugin.calls_pod_identity {
            let endpoint = Endpoint::https(&format!("eks-auth.{}.api.aws", self.region()));
            needs.push(Need::one("Pod Identity for the CNI", endpoint));
        }
        needs.into_iter().map(|need| self.through(self.proxies.of_pods(), need)).collect()
    }

    fn images(&self) -> Vec<Need> {
        let layers = aws::image_layers(self.node.machine.region);
        let mut pulls =
            vec![self.service("EKS's images", "*.dkr.ecr"), self.service("the images' layers in S3", &layers)];
        pulls.extend(self.plugin.images.clone());
        let mut needs = vec![self.through(self.proxies.kubelet.as_ref(), self.service("the ECR API", "api.ecr"))];
        needs.extend(pulls.into_iter().map(|need| self.through(self.proxies.containerd.as_ref(), need)));
        for need in &mut needs {
            need.kind = NeedKind::Download;
            if self.has_mirrors {
                let reason = "the node has registry mirrors, so it may never dial ECR";
                need.doubt = Some(Obstacle::unknown(reason, "accept this unknown if they serve EKS's images"));
            }
        }
        needs
    }

    /// The way to a service is the same whatever the region or the account in its name.
    fn region(&self) -> &str {
        self.node.machine.region.unwrap_or("*")
    }

    fn service(&self, purpose: &str, name: &str) -> Need {
        Need::one(purpose, aws::service(name, self.node.machine.region))
    }

    /// The need as a program with this proxy has it.
    fn through(&self, proxy: Option<&HttpProxy>, need: Need) -> Need {
        let (Some(proxy), [to]) = (proxy, need.endpoints.as_slice()) else { return need };
        let host = match &to.host {
            Host::Name(_) | Host::Ip(_) => to.host.clone(),
            // A cluster's endpoint has a name of this shape.
            _ => Host::Name(format!("id.gr7.{}.eks.amazonaws.com", self.region())),
        };
        let hop = proxy.first_hop(to.clone(), &host);
        if hop.is_proxy() { Need { purpose: "its proxy".to_owned(), endpoints: vec![hop], ..need } } else { need }
    }
}

pub fn is_same(one: &Need, other: &Need) -> bool {
    let places = |need: &Need| need.endpoints.iter().map(ToString::to_string).collect::<Vec<_>>();
    let is_unknown = |need: &Need| need.endpoints.iter().any(|to| matches!(to.host, Host::Unknown { .. }));
    places(one) == places(other) && one.demand != Demand::Optional && !is_unknown(other)
}
