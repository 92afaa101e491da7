//! Route tables, their associations, and the routes that VPC endpoints add.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::identity::BuiltIn;
use super::security_groups::owns_rules;
use super::values::{Attributes, doubt_about, header, is_from_missing_module, may_not_exist};
use super::{Reader, id_of};
use crate::check::model::known::exists;
use crate::check::network::model::{Family, Gateway, Id, Range, Route, RouteTable, UnseenKind};
use crate::check::{Doubt, Known, Obstacle};
use crate::net::PRIVATE;
use crate::source::Span;
use crate::terraform::{Origin, Resource, Value};

/// The attributes that name a route's target, with what an unseen one is.
const TARGETS: [(&str, UnseenKind); 11] = [
    ("nat_gateway_id", UnseenKind::Nat),
    ("transit_gateway_id", UnseenKind::Transit),
    ("vpc_peering_connection_id", UnseenKind::Peering),
    ("gateway_id", UnseenKind::Other),
    ("egress_only_gateway_id", UnseenKind::Other),
    ("network_interface_id", UnseenKind::Other),
    ("instance_id", UnseenKind::Other),
    ("vpc_endpoint_id", UnseenKind::Other),
    ("core_network_arn", UnseenKind::Other),
    ("local_gateway_id", UnseenKind::Other),
    ("carrier_gateway_id", UnseenKind::Other),
];

impl Reader<'_> {
    pub(super) fn read_routes(&mut self) {
        let mut inline = HashSet::new();
        for resource in self.inventory.all(&["aws_route_table", "aws_default_route_table"]) {
            let blocks = resource.items_of("route").iter();
            let routes = blocks
                .flat_map(|block| self.routes(id_of(resource), block, block.may_exist().map(Doubt::from), block.span()))
                .collect();
            let id = id_of(resource);
            if owns_rules(resource, "route") {
                inline.insert(id.clone());
            }
            self.model.incomplete.remove(&id);
            self.model.route_tables.insert(id, RouteTable::new(routes, header(resource)));
        }
        for resource in self.inventory.all(&["aws_route"]) {
            let mut routes = self.routes(id_of(resource), &resource.body, may_not_exist(resource), &resource.span);
            let table = self.linked(&resource.body, &["route_table_id"]).and_then(Result::ok);
            for route in &mut routes {
                route.overwritten = table.as_ref().is_some_and(|it| inline.contains(it));
            }
            self.add_routes(resource.get("route_table_id"), routes);
        }
        self.read_gateway_endpoints();
        self.read_propagation();
        self.read_associations();
    }

    /// A VPN gateway adds a route for whatever it reaches. Unless facts say what that is, it may be any private range.
    fn read_propagation(&mut self) {
        let tables = self.inventory.all(&["aws_route_table", "aws_default_route_table"]).into_iter();
        let inline =
            tables.flat_map(|table| table.items_of("propagating_vgws").iter().map(move |it| (table, None, it)));
        let separate = self.inventory.all(&["aws_vpn_gateway_route_propagation"]).into_iter();
        let separate = separate.filter_map(|it| Some((it, Some(it.get("route_table_id")?), it.get("vpn_gateway_id")?)));
        for (resource, table, gateway) in inline.chain(separate) {
            let gateway = self.gateway(gateway, UnseenKind::Other);
            let stated = gateway.as_ref().ok().and_then(|id| self.facts.aws.gateways.get(&**id));
            let Ok(table) = table.map_or(Ok(id_of(resource)), |table| self.route_table(table)) else { continue };
            if stated.is_none() {
                let reason = format!("{table} takes routes from a VPN gateway, which are not in the files");
                let id = gateway.as_deref().unwrap_or("ID");
                let help =
                    format!("list the ranges that it reaches under `aws.gateways.\"{id}\".reaches` in facts.yaml");
                self.model
                    .incomplete
                    .insert(table.clone(), Obstacle::unknown(reason, help).at(header(resource)).into());
            }
            let routes = &mut self.model.route_tables.entry(table).or_default().routes;
            for net in stated.map_or(&PRIVATE[..], |gateway| &gateway.reaches) {
                // A static route wins over a propagated one of the same range.
                if routes.iter().all(|route| route.destination != Range::Net(*net)) {
                    let route = Route::new(id_of(resource), Range::Net(*net), gateway.clone(), header(resource));
                    routes.push(Route { doubt: may_not_exist(resource), ..route });
                }
            }
        }
    }

    /// An `aws_route`, or a `route` block, which drops the `destination_` from its attributes.
    fn routes(&mut self, id: Id, block: &Value, doubt: Option<Doubt>, place: &Span) -> Vec<Route> {
        let range = |names: &[&str], family| block.first(names).map(|value| self.range(value, family));
        let mut destinations: Vec<Range> =
            block.first(&["destination_prefix_list_id"]).map(|list| self.prefix_list(list)).unwrap_or_default();
        destinations.extend(range(&["destination_cidr_block", "cidr_block"], Family::Ipv4));
        destinations.extend(range(&["destination_ipv6_cidr_block", "ipv6_cidr_block"], Family::Ipv6));
        let target = TARGETS.iter().find_map(|(name, kind)| Some((block.first(&[name])?, *kind)));
        let Some((target, kind)) = target.filter(|(target, _)| target.as_str() != Some("local")) else {
            return Vec::new();
        };
        let gateway = self.gateway(target, kind);
        let route = |destination| Route {
            doubt: doubt.clone(),
            ..Route::new(id.clone(), destination, gateway.clone(), Some(place.first_line()))
        };
        destinations.into_iter().map(route).collect()
    }

    fn add_routes(&mut self, table: Option<&Value>, routes: Vec<Route>) {
        let Some(table) = table.filter(|table| !is_from_missing_module(table)) else { return };
        let listed = self.listed_whole(table);
        match listed.map(<[_]>::to_vec).map_or_else(|| self.route_table(table).map(|id| vec![id]), Ok) {
            Ok(ids) => {
                for id in ids {
                    self.model.route_tables.entry(id).or_default().routes.extend(routes.iter().cloned());
                }
            }
            Err(doubt) => {
                for table in self.model.route_tables.values_mut() {
                    table
                        .routes
                        .extend(routes.iter().map(|route| Route { doubt: Some(doubt.clone()), ..route.clone() }));
                }
            }
        }
    }

    /// The table that `value` names. One that the files do not create may hold more than they show.
    fn route_table(&mut self, value: &Value) -> Known<Id> {
        let id = self.identity(value)?;
        if let Some(vpc) = id.strip_suffix(".main_route_table_id") {
            self.ensure_vpc(&vpc.into(), Some(value));
        }
        if !self.model.route_tables.contains_key(&id) {
            let reason = format!("the route table {id} already exists, so its other routes are not in the files");
            let doubt = Doubt::new(reason, "declare the routes that booting needs, or accept this unknown");
            self.model.incomplete.entry(id.clone()).or_insert(doubt);
            self.model.route_tables.insert(id.clone(), RouteTable::default());
        }
        Ok(id)
    }

    /// A gateway endpoint adds a route to its tables, with no `aws_route`.
    fn read_gateway_endpoints(&mut self) {
        for resource in self.inventory.all(&["aws_vpc_endpoint"]) {
            for table in resource.items_of("route_table_ids") {
                self.route_to_endpoint(resource, table, may_not_exist(resource));
            }
        }
        for association in self.inventory.all(&["aws_vpc_endpoint_route_table_association"]) {
            let endpoint = association.get("vpc_endpoint_id").and_then(Value::as_reference);
            let endpoint = endpoint.and_then(|endpoint| self.configuration.resource(&endpoint.address));
            if let Some((endpoint, table)) = endpoint.zip(association.get("route_table_id")) {
                self.route_to_endpoint(endpoint, table, may_not_exist(association));
            }
        }
    }

    fn route_to_endpoint(&mut self, endpoint: &Resource, table: &Value, doubt: Option<Doubt>) {
        let id = id_of(endpoint);
        let unreadable = || {
            Range::Unknown(
                Family::Ipv4,
                doubt_about(endpoint.get("service_name").unwrap_or(&endpoint.body), "a service"),
            )
        };
        let destination = self.service_of(endpoint).map_or_else(unreadable, Range::Service);
        self.model.gateways.insert(id.clone(), Gateway::Endpoint);
        self.add_routes(
            Some(table),
            vec![Route { doubt, ..Route::new(id.clone(), destination, Ok(id), header(endpoint)) }],
        );
    }

    fn read_associations(&mut self) {
        let mut strays = None;
        let mut picks: IndexMap<Vec<Id>, Vec<(&Resource, Known<Id>)>> = IndexMap::new();
        for resource in self.inventory.all(&["aws_route_table_association"]) {
            let Some((subnet, table)) = resource.get("subnet_id").zip(resource.get("route_table_id")) else { continue };
            let table = exists(&may_not_exist(resource)).and(self.route_table(table));
            if let Some(found @ [_, _, ..]) = self.listed(subnet) {
                picks.entry(found.to_vec()).or_default().push((resource, table));
                continue;
            }
            match self.identity(subnet) {
                Ok(_) => {
                    let id = self.subnet(subnet);
                    strays = strays.or_else(|| self.may_be_own_subnet(&id, resource));
                    self.associate(id, resource, table);
                }
                Err(doubt) if !is_from_missing_module(subnet) => strays = Some(doubt),
                Err(_) => {}
            }
        }
        for (subnets, associations) in picks {
            self.associate_picked(&subnets, &associations);
        }
        let mut main_tables = HashMap::new();
        for resource in self.inventory.all(&["aws_main_route_table_association"]) {
            let Some((vpc, table)) = resource.get("vpc_id").zip(resource.get("route_table_id")) else { continue };
            main_tables.insert(self.vpc(vpc), exists(&may_not_exist(resource)).and(self.route_table(table)));
        }
        let on_main = self
            .model
            .subnets
            .values_mut()
            .filter(|subnet| subnet.route_table == Ok(self.built_ins.of(BuiltIn::RouteTable, &subnet.network)));
        for subnet in on_main {
            if let Some(table) = strays.clone().map(Err).or(main_tables.get(&subnet.network).cloned()) {
                subnet.route_table = table;
            }
        }
    }

    fn associate(&mut self, subnet: Id, association: &Resource, table: Known<Id>) {
        self.associations.insert(subnet.clone(), id_of(association));
        self.model.subnets.entry(subnet).and_modify(|subnet| subnet.route_table = table);
    }

    /// A subnet has one association, so as many as a look-up finds subnets must cover them all.
    fn associate_picked(&mut self, subnets: &[Id], associations: &[(&Resource, Known<Id>)]) {
        let Some((first, table)) = associations.first() else { return };
        let is_settled = associations.len() == subnets.len() && associations.iter().all(|(_, own)| own == table);
        for subnet in subnets {
            let table = if is_settled { table.clone() } else { Err(unsettled(first)) };
            self.associate(subnet.clone(), first, table);
        }
    }

    /// A doubt if `subnet` is a look-up that could not be answered, while its table is in a VPC that the files make.
    fn may_be_own_subnet(&self, subnet: &Id, association: &Resource) -> Option<Doubt> {
        if self.inventory.is_made(subnet) || self.facts.aws.describes(subnet) {
            return None;
        }
        let table = self.inventory.made(&self.linked(&association.body, &["route_table_id"])?.ok()?)?;
        let vpc = self.inventory.made(&self.linked(&table.body, &["vpc_id"])?.ok()?)?;
        (vpc.origin == Origin::Source).then(|| unsettled(association))
    }
}

fn unsettled(association: &Resource) -> Doubt {
    let reason = format!("which subnet {} gives its route table to is not known", association.address);
    let help = "name the `aws_subnet` itself, and not a look-up of it";
    Obstacle::unknown(reason, help).at(association.body.line("subnet_id")).into()
}
