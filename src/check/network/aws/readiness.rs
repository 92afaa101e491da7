//! A NAT gateway or a mount target takes minutes to create, and Terraform starts a machine as soon as what it refers to exists.

use super::Reader;
use crate::check::network::model::{Gateway, Placement};
use crate::check::{Cause, Obstacle, Trace};

impl Reader<'_> {
    /// The warning, if `trace` goes to a mount target that the machine does not wait for.
    pub(super) fn boots_before_its_mount_target(&self, from: Placement<'_>, trace: &Trace) -> Option<Obstacle> {
        let mut passed = trace.hops.iter().filter_map(|hop| hop.resource.as_ref());
        let late = self.inventory.made_now(passed.find(|id| self.own.mount_targets.contains_key(*id))?)?;
        if self.inventory.comes_after(self.inventory.made_now(&from.interface.id)?, late) {
            return None;
        }
        let reason = format!("{} takes a minute or two, and until then the name does not resolve", late.address);
        let help = "add the mount targets to the machine's `depends_on`; or retry the mount until it works";
        let obstacle = Obstacle::new(Cause::Race, reason, help).rooted_in("mount target").by(late.address.as_str());
        Some(obstacle.at(late.span.first_line()).headline("machines can boot before their mount target exists"))
    }

    /// The warning, if `trace` leaves through a NAT gateway or instance whose route the machine does not wait for.
    pub(super) fn boots_before_its_route(&self, from: Placement<'_>, trace: &Trace) -> Option<Obstacle> {
        let passed: Vec<_> = trace.hops.iter().filter_map(|hop| hop.resource.as_ref()).collect();
        let is_nat = |id| matches!(self.model.gateways.get(id), Some(Gateway::Nat(_) | Gateway::Instance(_)));
        let (route, nat) = passed.iter().zip(passed.iter().skip(1)).find(|(_, next)| is_nat(**next))?;
        // A table with inline routes is complete when it is made, so what is late is its association.
        let is_inline = self.inventory.made_now(route)?.address.kind() != "aws_route";
        let association = if is_inline { self.associations.get(&from.subnet.id) } else { None };
        let late = self.inventory.made_now(association.unwrap_or(route))?;
        let machine = self.inventory.made_now(&from.interface.id)?;
        if self.inventory.comes_after(machine, late) {
            return None;
        }
        let reason = format!("{} needs {nat} first, which takes minutes", late.address);
        let help = "add it, or its module, to the machine's `depends_on`; or retry the first download until it works";
        let obstacle = Obstacle::new(Cause::Race, reason, help).rooted_in("NAT route").by(late.address.as_str());
        Some(obstacle.at(late.span.first_line()).headline("machines can boot before their NAT route exists"))
    }
}
