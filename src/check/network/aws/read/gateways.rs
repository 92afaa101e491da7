//! Internet, NAT and peering gateways, and those that the files only name.

use super::values::Attributes;
use super::{Reader, id_of};
use crate::check::model::known::Known;
use crate::check::network::aws::model::{ElasticIp, Gateway, Id, Nat, UnseenGateway, UnseenKind};
use crate::terraform::{Mode, Value};

impl Reader<'_> {
    pub(super) fn read_gateways(&mut self) {
        for (kind, gateway) in
            [("aws_internet_gateway", Gateway::Internet), ("aws_egress_only_internet_gateway", Gateway::EgressOnly)]
        {
            for resource in self.all(&[kind]).into_iter().chain(self.data(kind)) {
                self.network.gateways.insert(id_of(resource), gateway.clone());
            }
        }
        for resource in self.all(&["aws_internet_gateway", "aws_internet_gateway_attachment"]) {
            let Ok(gateway) = self.linked(&resource.body, &["internet_gateway_id"]).unwrap_or(Ok(id_of(resource)))
            else {
                continue;
            };
            match self.linked(&resource.body, &["vpc_id"]).transpose() {
                Ok(vpc) => self.network.attachments.insert(gateway, vpc),
                Err(_) => self.network.attachments.remove(&gateway),
            };
        }
        for resource in self.all(&["aws_nat_gateway"]) {
            // A regional gateway has no subnet, and stays unseen.
            let Some(subnet) = resource.body.first(&["subnet_id"]) else { continue };
            let is_public = resource.body.is("connectivity_type", "public", "public").value;
            let elastic = resource.body.first(&["allocation_id"]).map(|allocation| self.elastic_ip(allocation));
            let nat = Nat {
                subnet: self.subnet(subnet),
                public_address: is_public.map(|public| elastic.filter(|_| public)),
                place: resource.body.line("subnet_id"),
            };
            self.network.gateways.insert(id_of(resource), Gateway::Nat(nat));
        }
        for resource in self.all(&["aws_vpc_peering_connection"]) {
            let own = |name| {
                self.linked(&resource.body, &[name])?
                    .ok()
                    .filter(|id| self.network.vpcs.get(id).is_some_and(|vpc| vpc.unseen.is_none()))
            };
            if let Some((one, other)) = own("vpc_id").zip(own("peer_vpc_id")) {
                self.network.gateways.insert(id_of(resource), Gateway::Peering([one, other]));
            }
        }
    }

    pub(super) fn elastic_ip(&self, allocation: &Value) -> ElasticIp {
        let fresh = allocation.as_reference().is_some_and(|reference| reference.address.mode() == Mode::Managed);
        ElasticIp { id: self.identity_or_label(allocation), fresh }
    }

    pub(super) fn gateway(&mut self, target: &Value, kind: UnseenKind) -> Known<Id> {
        let id = self.identity(target)?;
        let reaches = self.facts.aws.gateways.get(&*id).map(|gateway| gateway.reaches.clone());
        // An existing internet gateway has no settings to be in doubt about.
        self.network.gateways.entry(id.clone()).or_insert_with(|| match id.split_once('-') {
            Some(("igw", _)) => Gateway::Internet,
            Some(("eigw", _)) => Gateway::EgressOnly,
            _ => Gateway::Unseen(UnseenGateway { kind, reaches }),
        });
        Ok(id)
    }
}
