//! Transit gateways: their attachments, the table that each uses, and the routes in those tables.

use std::collections::{BTreeMap, HashMap};

use super::values::{Attributes, header, is_from_missing_module, may_not_exist};
use super::{Reader, id_of};
use crate::check::network::model::{
    Carved, Family, FarSide, Gateway, Hub, HubExit, Id, PrivateNetwork, Range, Route, RouteTable,
};
use crate::check::{Doubt, Known, Obstacle};
use crate::logic::all;
use crate::terraform::{Origin, Resource, Value};

const GATEWAY: &str = "aws_ec2_transit_gateway";
const TABLE: &str = "transit_gateway_route_table_id";
const ATTACHMENT: &str = "transit_gateway_attachment_id";

/// What attaches networks that are not in the files, and its argument that names the gateway.
const OTHER_ATTACHERS: [(&str, &str); 5] = [
    ("aws_vpn_connection", "transit_gateway_id"),
    ("aws_ec2_transit_gateway_connect", "transit_gateway_id"),
    ("aws_dx_gateway_association", "associated_gateway_id"),
    ("aws_networkmanager_transit_gateway_peering", "transit_gateway_arn"),
    ("aws_ram_resource_association", "resource_arn"),
];

/// A static route wins over a propagated one of the same range.
const PROPAGATED: i64 = 1;

/// A transit gateway while it is read.
struct Transit {
    hub: Hub,
    tables: Vec<Id>,
    /// Where a new attachment is associated, and where it is propagated, unless it asks not to be.
    default_association: Known<Option<Id>>,
    default_propagation: Known<Option<Id>>,
}

type Transits = BTreeMap<Id, Transit>;

/// The table that a gateway comes with.
fn built_in_table(gateway: &str) -> Id {
    format!("{gateway}.association_default_route_table_id").into()
}

impl<'a> Reader<'a> {
    /// Facts that say what a gateway reaches win over what the files say.
    pub(super) fn read_transit_gateways(&mut self) {
        let mut transits = Transits::new();
        for resource in self.inventory.all(&[GATEWAY]) {
            if !self.facts.aws.gateways.contains_key(resource.address.as_str()) {
                transits.insert(id_of(resource), self.transit(resource));
            }
        }
        if transits.is_empty() {
            return;
        }
        self.read_transit_tables(&mut transits);
        self.read_vpc_attachments(&mut transits);
        self.read_transit_peerings(&mut transits);
        self.read_transit_associations(&mut transits);
        self.read_transit_propagations(&transits);
        self.read_transit_routes(&mut transits);
        self.doubt_other_attachments(&transits);
        self.model.gateways.extend(transits.into_iter().map(|(id, transit)| (id, Gateway::Hub(transit.hub))));
    }

    fn transit(&mut self, resource: &Resource) -> Transit {
        let mut tables = Vec::new();
        let mut default = |switch, recorded| -> Known<Option<Id>> {
            if !resource.body.is(switch, "enable", "enable").value? {
                return Ok(None);
            }
            // State names the table.
            let table =
                self.linked(&resource.body, &[recorded]).unwrap_or(Ok(built_in_table(resource.address.as_str())))?;
            self.model.route_tables.insert(table.clone(), RouteTable::new(Vec::new(), header(resource)));
            tables.push(table.clone());
            Ok(Some(table))
        };
        let default_association = default("default_route_table_association", "association_default_route_table_id");
        let default_propagation = default("default_route_table_propagation", "propagation_default_route_table_id");
        let passes_labels = resource.body.is("security_group_referencing_support", "enable", "disable").value;
        let hub = Hub { exits: BTreeMap::new(), passes_labels, place: header(resource) };
        Transit { hub, tables, default_association, default_propagation }
    }

    /// The gateway that an argument names. If that is not known, each of them may lack what `resource` adds.
    fn transit_of<'t>(
        &mut self,
        transits: &'t mut Transits,
        resource: &Resource,
        name: &str,
    ) -> Option<&'t mut Transit> {
        let id = self.transit_part(transits, resource, name)?;
        transits.get_mut(&id)
    }

    /// What an argument of `resource` names: a gateway, a table or an attachment.
    fn transit_part(&mut self, transits: &Transits, resource: &Resource, name: &str) -> Option<Id> {
        let value = resource.body.first(&[name]).filter(|value| !is_from_missing_module(value))?;
        match self.identity(value) {
            Ok(id) if name == TABLE && transits.contains_key(&id) => Some(built_in_table(&id)),
            Ok(id) => Some(self.accepted_by(&id).unwrap_or(id)),
            Err(doubt) => {
                for (id, transit) in transits {
                    self.leave_incomplete(id, transit, &doubt);
                }
                None
            }
        }
    }

    /// An accepter has the ID of the attachment that it accepts.
    fn accepted_by(&self, accepter: &str) -> Option<Id> {
        let accepter =
            self.inventory.made(accepter).filter(|it| it.address.kind().ends_with("_attachment_accepter"))?;
        self.linked(&accepter.body, &[ATTACHMENT])?.ok()
    }

    fn leave_incomplete(&mut self, id: &Id, transit: &Transit, doubt: &Doubt) {
        let parts = transit.tables.iter().chain(transit.hub.exits.keys()).chain([id]);
        self.model.incomplete.extend(parts.map(|part| (part.clone(), doubt.clone())));
    }

    fn read_transit_tables(&mut self, transits: &mut Transits) {
        for resource in self.inventory.all(&["aws_ec2_transit_gateway_route_table"]) {
            let Some(transit) = self.transit_of(transits, resource, "transit_gateway_id") else { continue };
            transit.tables.push(id_of(resource));
            self.model.route_tables.insert(id_of(resource), RouteTable::new(Vec::new(), header(resource)));
        }
        let kinds = [
            "aws_ec2_transit_gateway_default_route_table_association",
            "aws_ec2_transit_gateway_default_route_table_propagation",
        ];
        for resource in self.inventory.all(&kinds) {
            let table = self.transit_part(transits, resource, TABLE);
            let Some(transit) = self.transit_of(transits, resource, "transit_gateway_id") else { continue };
            match resource.address.kind().ends_with("association") {
                true => transit.default_association = Ok(table),
                false => transit.default_propagation = Ok(table),
            }
        }
    }

    fn read_vpc_attachments(&mut self, transits: &mut Transits) {
        let accepters = self.inventory.all(&["aws_ec2_transit_gateway_vpc_attachment_accepter"]).into_iter();
        let accepters = accepters.filter_map(|it| Some((self.accepted_by(it.address.as_str())?, it)));
        let accepters: HashMap<Id, &Resource> = accepters.collect();
        for resource in self.inventory.all(&["aws_ec2_transit_gateway_vpc_attachment"]) {
            let Some(vpc) = resource.get("vpc_id") else { continue };
            let Some(transit) = self.transit_of(transits, resource, "transit_gateway_id") else { continue };
            let (id, body) = (id_of(resource), &resource.body);
            // Only the gateway's own account can ask for its default tables. State leaves out what is false.
            let asker = accepters.get(&id).unwrap_or(&resource);
            let default = |table: &Known<Option<Id>>, name| {
                let is_asked_for = asker.body.flag_or(name, asker.origin == Origin::Source).value;
                if is_asked_for == Ok(false) || *table == Ok(None) { Ok(None) } else { is_asked_for.and(table.clone()) }
            };
            let exit = HubExit {
                leads_to: FarSide::Network {
                    id: self.vpc(vpc),
                    subnets: self.subnets_in(resource.items_of("subnet_ids")),
                    carries_ipv6: body.is("ipv6_support", "enable", "disable").value,
                },
                route_table: default(&transit.default_association, "transit_gateway_default_route_table_association"),
                doubt: may_not_exist(resource),
                place: body.line("subnet_ids").or(header(resource)),
            };
            match default(&transit.default_propagation, "transit_gateway_default_route_table_propagation") {
                Ok(Some(table)) => self.propagate(&table, &id, &exit, resource, None),
                Ok(None) => {}
                Err(doubt) => {
                    for table in &transit.tables {
                        self.propagate(table, &id, &exit, resource, Some(&doubt));
                    }
                }
            }
            let passes_labels = body.is("security_group_referencing_support", "enable", "enable").value;
            if all([transit.hub.passes_labels.clone(), passes_labels.clone()]) != transit.hub.passes_labels {
                let reason = format!("{id} may not let rules refer to the groups of other VPCs, as its gateway does");
                transit.hub.passes_labels = Err(Doubt::new(reason, "name the other VPC by its range"));
            }
            transit.hub.exits.insert(id, exit);
        }
    }

    /// A peering propagates nothing, and carries nothing until it is accepted.
    fn read_transit_peerings(&mut self, transits: &mut Transits) {
        let accepters = self.inventory.all(&["aws_ec2_transit_gateway_peering_attachment_accepter"]);
        let accepted: Vec<Id> = accepters.iter().filter_map(|it| self.accepted_by(it.address.as_str())).collect();
        for resource in self.inventory.all(&["aws_ec2_transit_gateway_peering_attachment"]) {
            let id = id_of(resource);
            let [own, peer] = ["transit_gateway_id", "peer_transit_gateway_id"]
                .map(|name| self.transit_part(transits, resource, name).filter(|id| transits.contains_key(id)));
            let mut doubt = may_not_exist(resource);
            if !accepted.contains(&id) && resource.origin == Origin::Source {
                let reason = format!("nothing in the files accepts {id}, and until then it carries nothing");
                let help = "add an `aws_ec2_transit_gateway_peering_attachment_accepter`";
                doubt = Some(Obstacle::unknown(reason, help).at(header(resource)).into());
            }
            for (near, far) in [(&own, &peer), (&peer, &own)] {
                let Some((gateway, transit)) = near.as_ref().and_then(|id| Some((id, transits.get_mut(id)?))) else {
                    continue;
                };
                let exit = HubExit {
                    leads_to: far.clone().map_or_else(|| unseen_side(gateway, &id, resource), FarSide::Hub),
                    route_table: transit.default_association.clone(),
                    doubt: doubt.clone(),
                    place: header(resource),
                };
                transit.hub.exits.insert(id.clone(), exit);
            }
        }
    }

    fn read_transit_associations(&mut self, transits: &mut Transits) {
        for resource in self.inventory.all(&["aws_ec2_transit_gateway_route_table_association"]) {
            let Some(table) = self.transit_part(transits, resource, TABLE) else { continue };
            let Some(attachment) = self.transit_part(transits, resource, ATTACHMENT) else { continue };
            let Some((id, transit)) = transits.iter_mut().find(|(_, it)| it.tables.contains(&table)) else { continue };
            match transit.hub.exits.get_mut(&attachment) {
                Some(exit) => exit.route_table = may_not_exist(resource).map_or(Ok(Some(table)), Err),
                None => self.doubt_looked_up_attachment(id, transit, &attachment, resource),
            }
        }
    }

    /// An attachment that a data source finds may be one of those in the files.
    fn doubt_looked_up_attachment(&mut self, id: &Id, transit: &Transit, attachment: &Id, user: &Resource) {
        if self.inventory.made(attachment).is_none() {
            let reason = format!("the files do not say which attachment {attachment} is");
            let doubt = Obstacle::unknown(reason, "refer to the attachment's own resource").at(header(user));
            self.leave_incomplete(id, transit, &doubt.into());
        }
    }

    fn read_transit_propagations(&mut self, transits: &Transits) {
        for resource in self.inventory.all(&["aws_ec2_transit_gateway_route_table_propagation"]) {
            let Some(table) = self.transit_part(transits, resource, TABLE) else { continue };
            let Some(attachment) = self.transit_part(transits, resource, ATTACHMENT) else { continue };
            let Some((id, transit)) = transits.iter().find(|(_, it)| it.tables.contains(&table)) else { continue };
            match transit.hub.exits.get(&attachment) {
                Some(exit) => self.propagate(&table, &attachment, exit, resource, may_not_exist(resource).as_ref()),
                None => drop(self.model.incomplete.insert(table, doubt_beyond(id, &attachment, resource))),
            }
        }
    }

    /// Adds a route for each range of the attachment's VPC.
    fn propagate(&mut self, table: &Id, attachment: &Id, exit: &HubExit, by: &Resource, doubt: Option<&Doubt>) {
        let FarSide::Network { id, .. } = &exit.leads_to else { return };
        let Some(vpc) = self.model.networks.get(id) else { return };
        let routes = ranges_of(id, vpc).into_iter().map(|range| Route {
            priority: PROPAGATED,
            doubt: doubt.cloned(),
            ..Route::new(id_of(by), range, Ok(attachment.clone()), header(by))
        });
        self.model.route_tables.entry(table.clone()).or_default().routes.extend(routes);
    }

    fn read_transit_routes(&mut self, transits: &mut Transits) {
        for resource in
            self.inventory.all(&["aws_ec2_transit_gateway_route", "aws_ec2_transit_gateway_prefix_list_reference"])
        {
            let Some(table) = self.transit_part(transits, resource, TABLE) else { continue };
            let attachment = self.transit_part(transits, resource, ATTACHMENT);
            let Some((id, transit)) = transits.iter_mut().find(|(_, it)| it.tables.contains(&table)) else { continue };
            let way_out = attachment.unwrap_or_else(|| id_of(resource));
            let is_blackhole = resource.body.flag_or("blackhole", false).value;
            transit.hub.exits.entry(way_out.clone()).or_insert_with(|| HubExit {
                leads_to: if is_blackhole == Ok(true) {
                    FarSide::Blackhole
                } else {
                    unseen_side(id, &way_out, resource)
                },
                route_table: Ok(None),
                doubt: None,
                place: header(resource),
            });
            let routes = self.transit_destinations(&resource.body).into_iter().map(|range| Route {
                doubt: may_not_exist(resource).or(is_blackhole.clone().err()),
                ..Route::new(id_of(resource), range, Ok(way_out.clone()), header(resource))
            });
            self.model.route_tables.entry(table).or_default().routes.extend(routes);
        }
    }

    /// One argument holds a range of either family.
    fn transit_destinations(&self, route: &Value) -> Vec<Range> {
        if let Some(list) = route.first(&["prefix_list_id"]) {
            return self.prefix_list(list);
        }
        let Some(range) = route.get("destination_cidr_block") else { return Vec::new() };
        let is_ipv6 = range.references().iter().any(|it| it.attribute().contains("ipv6"));
        vec![self.range(range, if is_ipv6 { Family::Ipv6 } else { Family::Ipv4 })]
    }

    /// A VPN, another account or a module that is not downloaded may attach networks and add routes.
    fn doubt_other_attachments(&mut self, transits: &Transits) {
        for (kind, name) in OTHER_ATTACHERS {
            for resource in self.inventory.all(&[kind]) {
                let Some(Ok(id)) = self.linked(&resource.body, &[name]) else { continue };
                let Some(transit) = transits.get(&id) else { continue };
                let doubt = doubt_beyond(&id, &id_of(resource), resource);
                // What it propagates goes to the default table, unless a propagation says otherwise.
                let parts = transit.default_propagation.iter().flatten().chain([&id]);
                self.model.incomplete.extend(parts.map(|part| (part.clone(), doubt.clone())));
            }
        }
        for module in &self.configuration.missing_modules {
            for reference in module.arguments.references() {
                if let Some((id, transit)) = transits.get_key_value(reference.address.as_str()) {
                    self.leave_incomplete(id, transit, &Doubt::from(&module.reason));
                }
            }
        }
    }
}

fn ranges_of(id: &Id, vpc: &PrivateNetwork) -> Vec<Range> {
    let mut ranges = vpc.ranges.clone();
    // A block whose numbers are not known still holds all that is in the VPC.
    for family in Family::BOTH {
        if ranges.iter().all(|range| range.family() != family) {
            let managed = vpc.unseen.is_none();
            ranges.push(Range::Carved(Carved { network: id.clone(), family, managed, bits: 0, number: 0 }));
        }
    }
    ranges
}

fn doubt_beyond(gateway: &Id, attachment: &Id, user: &Resource) -> Doubt {
    let reason = format!("what {gateway} reaches through {attachment} is not in the files");
    let help = format!("list the ranges that it reaches under `aws.gateways.\"{gateway}\".reaches` in facts.yaml");
    Obstacle::unknown(reason, help).at(header(user)).into()
}

fn unseen_side(gateway: &Id, attachment: &Id, user: &Resource) -> FarSide {
    FarSide::Unseen(doubt_beyond(gateway, attachment, user))
}
