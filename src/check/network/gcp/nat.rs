//! Cloud NAT. It serves subnets of one network and one region, and has no subnet or route of its own.

use super::Google;
use super::links::is_same_region;
use super::networks::SUBNET;
use crate::check::model::known::exists;
use crate::check::network::model::{Gateway, Nat, Placement, ReservedAddress, Subnet};
use crate::check::network::reading::parts::may_be_absent;
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, may_not_exist};
use crate::check::{Cause, Id, Known, Obstacle, Trace};
use crate::logic::{all, any};
use crate::terraform::{Resource, Value};

const NAT: &[&str] = &["google_compute_router_nat"];

impl Google<'_> {
    pub(super) fn read_nat(&mut self) {
        for subnet in self.model.subnets.values_mut() {
            if let Some(doubt) = &self.model.networks[&subnet.network].unseen {
                subnet.translator = Err(doubt.clone());
            }
        }
        for nat in self.resources.all(NAT) {
            let id = id_of(nat);
            let gateway = Nat {
                subnet: None,
                public_address: Ok(self.reserved_address(nat.items_of("nat_ips").first())),
                place: header(nat),
            };
            self.model.gateways.insert(id.clone(), Gateway::Nat(gateway));
            let home = self.home_of_nat(nat);
            let subnets = self.model.subnets.values().filter(|subnet| !subnet.is_on_internet);
            let answers = Vec::from_iter(subnets.map(|subnet| (subnet.id.clone(), self.serves(nat, &home, subnet))));
            for (subnet, is_served) in answers {
                let Some(subnet) = self.model.subnets.get_mut(&subnet) else { continue };
                match (is_served, &subnet.translator) {
                    (Ok(true), _) => subnet.translator = Ok(Some(id.clone())),
                    (Err(doubt), Ok(None)) => subnet.translator = Err(doubt),
                    _ => {}
                }
            }
        }
    }

    /// The `google_compute_address` that `value` is an attribute of.
    pub(super) fn reserved_address(&self, value: Option<&Value>) -> Option<ReservedAddress> {
        let value = value?;
        let (id, fresh) = match self.resources.behind(value) {
            Some(address) => (id_of(address), address.address.is_managed()),
            None => (value.spelled().into(), false),
        };
        Some(ReservedAddress::new(id, fresh))
    }

    /// The network and the region of its router.
    fn home_of_nat(&mut self, nat: &Resource) -> Known<(Id, String)> {
        let value = nat.get("router").ok_or_else(|| doubt_about(&nat.body, "a NAT with a router"))?;
        let router = self.require(&["google_compute_router"], value, nat)?;
        Ok((self.network(router.get("network"), router), self.region_of(router)))
    }

    fn serves(&self, nat: &Resource, home: &Known<(Id, String)>, subnet: &Subnet) -> Known<bool> {
        let is_at_home = home.clone().and_then(|(network, region)| {
            all([Ok(network == subnet.network), is_same_region(&region, &self.regions[&subnet.id])])
        });
        let is_listed = |block: &Value| {
            let found = block.get("name").map_or(Ok(None), |name| self.find(SUBNET, name, nat));
            let is_it = found.map(|found| match found {
                Some(listed) => *listed.address.as_str() == *subnet.id,
                // An automatic subnet, or one that exists already.
                None => subnet.place.is_none(),
            });
            let covers = |kind: &Value| match kind.as_str() {
                Some(kind) => Ok(matches!(kind, "ALL_IP_RANGES" | "PRIMARY_IP_RANGE")),
                None => Err(doubt_about(kind, "a kind of range")),
            };
            all([
                is_it,
                any(block.items_of("source_ip_ranges_to_nat").iter().map(covers)),
                exists(&may_be_absent(nat, block)),
            ])
        };
        let covers_subnet = match nat.body.is("source_subnetwork_ip_ranges_to_nat", "LIST_OF_SUBNETWORKS", "").value {
            Ok(true) => any(nat.items_of("subnetwork").iter().map(is_listed)),
            other => other.map(|_| true),
        };
        all([is_at_home, covers_subnet, nat.body.is("type", "PUBLIC", "PUBLIC").value, exists(&may_not_exist(nat))])
    }

    /// Nothing refers to a NAT, so Terraform starts a machine before it unless it is told to wait.
    pub(super) fn boots_before_nat(&self, from: Placement<'_>, trace: &Trace) -> Option<Obstacle> {
        let is_passed =
            |nat: &&Resource| trace.hops.iter().any(|hop| hop.resource.as_deref() == Some(nat.address.as_str()));
        let nat = self.resources.all(NAT).into_iter().find(is_passed)?;
        let machine = self.machines.iter().find(|machine| *machine.id() == from.interface.id)?.resource?;
        if self.resources.configuration.dependencies.of(&machine.address).on(&nat.address).is_some() {
            return None;
        }
        let reason = format!("nothing makes the machines wait for {}", nat.address);
        let help = "add it, or its module, to the machine's `depends_on`; or retry the first download until it works";
        let obstacle = Obstacle::new(Cause::Race, reason, help).by(id_of(nat)).at(header(nat));
        Some(obstacle.headline("machines can boot before their Cloud NAT exists"))
    }
}
