//! Internet, NAT and peering gateways, and those that the files only name.

use itertools::Itertools;

use super::values::{Attributes, header};
use super::{Reader, id_of};
use crate::check::Known;
use crate::check::network::aws::missing_facts::{FactsSection, KnownFacts};
use crate::check::network::model::{Gateway, Id, Nat, ReservedAddress, UnseenGateway, UnseenKind};
use crate::logic::any;
use crate::terraform::Value;

impl Reader<'_> {
    pub(super) fn read_gateways(&mut self) {
        for (kind, gateway) in
            [("aws_internet_gateway", Gateway::Internet), ("aws_egress_only_internet_gateway", Gateway::EgressOnly)]
        {
            for resource in self.inventory.all(&[kind]).into_iter().chain(self.inventory.data(kind)) {
                self.model.gateways.insert(id_of(resource), gateway.clone());
            }
        }
        for resource in self.inventory.all(&["aws_internet_gateway", "aws_internet_gateway_attachment"]) {
            let Ok(gateway) = self.linked(&resource.body, &["internet_gateway_id"]).unwrap_or(Ok(id_of(resource)))
            else {
                continue;
            };
            match self.linked(&resource.body, &["vpc_id"]).transpose() {
                Ok(vpc) => self.model.attachments.insert(gateway, vpc),
                Err(_) => self.model.attachments.remove(&gateway),
            };
        }
        for resource in self.inventory.all(&["aws_nat_gateway"]) {
            let subnet = resource.body.first(&["subnet_id"]);
            if subnet.is_none() && resource.body.is("availability_mode", "regional", "zonal").value != Ok(true) {
                continue;
            }
            let is_public = resource.body.is("connectivity_type", "public", "public").value;
            let elastic = resource.body.first(&["allocation_id"]).map(|allocation| self.elastic_ip(allocation));
            let nat = Nat {
                subnet: subnet.map(|subnet| self.subnet(subnet)),
                public_address: is_public.map(|is_public| if is_public { elastic } else { None }),
                place: resource.body.line("subnet_id").or(header(resource)),
            };
            self.model.gateways.insert(id_of(resource), Gateway::Nat(nat));
        }
        self.read_peerings();
    }

    fn read_peerings(&mut self) {
        const ACCEPTER: &str = "aws_vpc_peering_connection_accepter";
        let additions = self.inventory.all(&[ACCEPTER, "aws_vpc_peering_connection_options"]).into_iter();
        let additions =
            additions.filter_map(|it| Some((self.linked(&it.body, &["vpc_peering_connection_id"])?.ok()?, it)));
        let mut additions = additions.into_group_map();
        for resource in self.inventory.all(&["aws_vpc_peering_connection"]) {
            let own = |name| {
                self.linked(&resource.body, &[name])?
                    .ok()
                    .filter(|id| self.model.networks.get(id).is_some_and(|vpc| vpc.unseen.is_none()))
            };
            let Some((requester, accepter)) = own("vpc_id").zip(own("peer_vpc_id")) else { continue };
            let additions = additions.remove(resource.address.as_str()).unwrap_or_default();
            for (side, owner, peer) in [("requester", &requester, &accepter), ("accepter", &accepter, &requester)] {
                let mut options = additions.iter().chain([&resource]).flat_map(|it| it.items_of(side));
                if options.any(|it| it.flag_or("allow_remote_vpc_dns_resolution", false).value != Ok(false)) {
                    self.own.shared_names.insert([peer.clone(), owner.clone()]);
                }
            }
            let has_accepter = additions.iter().any(|it| it.address.kind() == ACCEPTER);
            let is_accepted = any([Ok(has_accepter), resource.body.flag_or("auto_accept", false).value]);
            self.model.gateways.insert(id_of(resource), Gateway::Peering([requester, accepter], is_accepted));
        }
    }

    /// Routes are read before machines, so until now a machine that one leads to counted as unseen.
    pub(super) fn read_nat_instances(&mut self) {
        let model = &self.model;
        let undescribed =
            model.gateways.iter().filter(|(_, it)| matches!(it, Gateway::Unseen(it) if it.reaches.is_none()));
        let instances = undescribed.filter_map(|(id, _)| {
            let machine = model.interface_behind(id).filter(|machine| machine.attached_to.is_none())?;
            Some((id.clone(), Gateway::Instance(machine.id.clone())))
        });
        let instances: Vec<_> = instances.collect();
        self.model.gateways.extend(instances);
    }

    pub(super) fn elastic_ip(&self, allocation: &Value) -> ReservedAddress {
        let fresh = allocation.as_reference().is_some_and(|reference| reference.address.is_managed());
        ReservedAddress::new(self.identity_or_label(allocation), fresh)
    }

    pub(super) fn gateway(&mut self, target: &Value, kind: UnseenKind) -> Known<Id> {
        let id = self.identity(target)?;
        let reaches = self.facts.aws.gateways.get(&*id).map(|gateway| gateway.reaches.clone());
        // An existing internet gateway has no settings to be in doubt about.
        let gateway = self.model.gateways.entry(id.clone()).or_insert_with(|| match id.split_once('-') {
            Some(("igw", _)) => Gateway::Internet,
            Some(("eigw", _)) => Gateway::EgressOnly,
            _ => Gateway::Unseen(UnseenGateway { kind, reaches }),
        });
        if matches!(gateway, Gateway::Unseen(it) if it.reaches.is_none()) && !self.inventory.is_made(&id) {
            self.own.missing_facts.add(FactsSection::Gateways, &id, KnownFacts::default());
        }
        Ok(id)
    }
}
