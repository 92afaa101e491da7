//! A machine as every cloud describes it. Boot formats and networks meet here, and know nothing of each other.

use std::net::IpAddr;
use std::sync::Arc;

use super::{Flow, FlowSource, Host, HostFirewall, Known, KnownImage, Obstacle};
use crate::source::Span;
use crate::terraform::{Resource, Value};

/// The ports at which nodes join a cluster: Kubernetes, Canonical's, kops-controller, RKE2's and k0s's.
pub const JOIN_PORTS: [u16; 5] = [6443, 6400, 3988, 9345, 9443];

/// The key under which a machine's `tags` hold each tag that is a bare word, as Google's network tags are.
pub const NETWORK_TAG: &str = "network tag";

/// A resource's Terraform address, or the cloud's ID of something that already exists.
pub type Id = Arc<str>;

/// What a boot script changes about the network, beyond what the resources say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NetworkEffect {
    /// It forwards other machines' packets under its own address.
    Masquerades,
    /// It does that for the packets from this range.
    MasqueradesOnly(ipnet::IpNet),
    /// Its boot means to do that, but for this mistake.
    FailsToForward(Box<super::Obstacle>),
    /// It turns the forwarding of IPv4 packets on or off.
    Forwards(bool),
    Firewall(HostFirewall),
    /// It asks the cloud to deliver packets that are addressed to others.
    DisablesSourceCheck,
    /// It writes a DNS record, of this name if that is known.
    WritesRecord(Option<String>),
    /// It adds itself to a target group or a classic balancer, this one if that is known.
    RegistersTarget(Option<Id>),
    ChangesRoutes,
    /// It takes an address or an interface that it did not start with.
    TakesAddress,
    /// It adds rules to security groups.
    OpensGroups,
    /// By this gateway, if that is known.
    SetsDefaultRoute(Option<IpAddr>),
    SetsResolvers(Vec<Host>),
    /// It asks none of the resolvers that the cloud hands it.
    DropsGivenResolvers,
    /// It adds this address to one of its interfaces.
    Holds(Host),
    /// All of its boot is in view, and nothing in it makes it forward others' packets.
    ForwardsNothing,
}

/// An instance, or a group of like ones.
#[derive(Clone, Debug)]
pub struct Machine<'a> {
    pub source: FlowSource,
    /// None for a machine that a controller starts from a manifest.
    pub resource: Option<&'a Resource>,
    pub user_data: Known<Option<&'a Value>>,
    /// The argument that holds it is not encoded by the provider.
    pub takes_only_base64: bool,
    pub instance_type: Option<&'a str>,
    /// Its `ami` or `image_id`, as written.
    pub image: Option<&'a Value>,
    /// What the table of images says of it.
    pub known_image: Option<KnownImage>,
    /// The managed cluster that it joins, where only its network tells which.
    pub cluster: Option<&'a Resource>,
    pub region: Option<&'a str>,
    /// Its own private address, if that is fixed.
    pub address: Option<IpAddr>,
    /// Its default route leaves from a public address that it holds itself.
    pub has_public_interface: bool,
    /// The keys that its metadata service serves, a startup script among them. The first of a name counts.
    pub metadata: Vec<(&'a str, &'a Value)>,
    /// The tags that its instances get.
    pub tags: Vec<(&'a str, &'a Value)>,
    /// How many instances there can be at once.
    pub max_count: u32,
    /// It is a group that starts with one instance, and has more only once it is scaled up.
    pub starts_alone: bool,
    /// Why the cloud takes it for a cluster's member, such as "is a node group of EKS".
    pub member_because: Option<String>,
    /// Why the cloud certainly starts no instance of it.
    pub cannot_start: Option<Obstacle>,
    /// The other resources whose attributes are this machine's addresses, such as an Elastic IP.
    pub aliases: Vec<Id>,
    /// The launch template or launch configuration that it starts from.
    pub template: Known<Option<&'a Resource>>,
    /// What its cloud's reader has assumed of it, for its line in a report.
    pub notes: Vec<String>,
    pub place: Option<Span>,
}

impl<'a> Machine<'a> {
    /// One instance of which nothing more is known.
    pub fn new(source: FlowSource, resource: Option<&'a Resource>) -> Self {
        Self {
            source,
            resource,
            user_data: Ok(None),
            takes_only_base64: false,
            instance_type: None,
            image: None,
            known_image: None,
            cluster: None,
            region: None,
            address: None,
            has_public_interface: false,
            metadata: Vec::new(),
            tags: Vec::new(),
            max_count: 1,
            starts_alone: false,
            member_because: None,
            cannot_start: None,
            aliases: Vec::new(),
            template: Ok(None),
            notes: Vec::new(),
            place: resource.map(|resource| resource.span.first_line()),
        }
    }

    pub fn id(&self) -> &Id {
        &self.source.id
    }

    /// The flow for what is wrong with `subject`, where the machine's own resource is to blame.
    pub fn complaint(&self, subject: &str, obstacle: Obstacle) -> Flow {
        Flow::about(&self.source, subject, obstacle.by(self.id().clone()))
    }

    pub fn tag(&self, key: &str) -> Option<&'a Value> {
        self.tags.iter().find(|(own, _)| *own == key).map(|(_, value)| *value)
    }

    pub fn metadata_at(&self, key: &str) -> Option<&'a Value> {
        self.metadata.iter().find(|(own, _)| *own == key).map(|(_, value)| *value)
    }

    /// Whether other instances boot from the same block.
    pub fn has_twins(&self) -> bool {
        self.max_count > 1 || self.resource.is_some_and(|resource| resource.address.is_repeated())
    }
}
