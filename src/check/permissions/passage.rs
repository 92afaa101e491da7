//! Whether a call passes a VPC endpoint. An endpoint may have a policy, and a bucket's may ask for one.

use std::collections::HashMap;

use super::iam::{Attached, OpenName, RequestKey, SOURCE_VPC, SOURCE_VPCE};
use super::read::{Attachments, ENDPOINT, Inventory};
use crate::check::{Clouds, Endpoint, FlowVerdict, Id, Trace};
use crate::terraform::{Resource, Value};

const INTERNET_GATEWAYS: [&str; 2] = ["aws_internet_gateway", "aws_egress_only_internet_gateway"];

#[derive(Clone, Copy)]
pub enum CallPath<'a> {
    Through(&'a Resource),
    Internet,
    NotTraced,
}

/// The ways out of a VPC, by their addresses.
pub struct Gateways<'a> {
    by_address: HashMap<&'a str, CallPath<'a>>,
    pub have_policies: bool,
}

impl<'a> Gateways<'a> {
    pub fn of(inventory: &Inventory<'a>, attachments: &Attachments<'a>) -> Self {
        let mut gateways = Self { by_address: HashMap::new(), have_policies: false };
        for endpoint in inventory.all(ENDPOINT) {
            gateways.by_address.insert(endpoint.address.as_str(), CallPath::Through(endpoint));
            gateways.have_policies |= attachments.of(endpoint, inventory).iter().any(Attached::is_certain);
        }
        for gateway in INTERNET_GATEWAYS.iter().flat_map(|kind| inventory.all(kind)) {
            gateways.by_address.insert(gateway.address.as_str(), CallPath::Internet);
        }
        gateways
    }

    /// The way from each place where the machine can start.
    pub fn passages(&self, machine: &Id, to: &Endpoint, clouds: &Clouds<'_>) -> Vec<CallPath<'a>> {
        let is_proxied = !to.request.onward.is_empty();
        let placements = clouds.placements(machine);
        if is_proxied || placements.is_empty() {
            return vec![CallPath::NotTraced];
        }
        placements.iter().map(|from| self.passed_by(&clouds.trace(from, to))).collect()
    }

    fn passed_by(&self, trace: &Trace) -> CallPath<'a> {
        if trace.verdict() != FlowVerdict::Reachable {
            return CallPath::NotTraced;
        }
        let mut passed = trace.hops.iter().filter_map(|hop| hop.resource.as_deref());
        passed.find_map(|address| self.by_address.get(address)).copied().unwrap_or(CallPath::NotTraced)
    }
}

impl CallPath<'_> {
    /// The condition keys that it settles. Every client that is modelled uses TLS.
    pub fn request(self, inventory: &Inventory<'_>) -> Vec<RequestKey> {
        let mut keys = vec![RequestKey { key: "aws:SecureTransport", value: Some("true".into()) }];
        match self {
            Self::Through(endpoint) => {
                let id = inventory.spell(&Value::attribute_of(&endpoint.address, "id", &endpoint.span));
                let vpc = endpoint.get("vpc_id").map_or_else(OpenName::anything, |vpc| inventory.spell(vpc));
                keys.push(RequestKey { key: SOURCE_VPCE, value: Some(id) });
                keys.push(RequestKey { key: SOURCE_VPC, value: Some(vpc) });
            }
            Self::Internet => keys.extend([SOURCE_VPCE, SOURCE_VPC].map(|key| RequestKey { key, value: None })),
            Self::NotTraced => {}
        }
        keys
    }
}
