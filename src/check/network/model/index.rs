//! Look-ups into a network, so that a trace costs the same however many records, rules and routes there are.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::successors;
use std::net::IpAddr;

use ipnet::IpNet;
use itertools::Itertools;

use super::memo::{EdgeQuestion, Memo, TargetQuestion};
use super::{
    Extent, Filter, Id, Interface, Model, NetworkAddress, Peer, Range, Record, Route, RouteTable, Rule, Target,
    TargetGroup,
};
use crate::check::Trace;
use crate::net::PRIVATE;

/// Numbers are positions in the network's own lists.
#[derive(Clone, Debug, Default)]
pub struct ModelIndex {
    /// Those whose name is not known are under `None`.
    records_by_name: HashMap<Option<String>, Vec<usize>>,
    records_by_id: HashMap<Id, usize>,
    interfaces_by_address: HashMap<IpAddr, Vec<Id>>,
    interfaces_by_alias: HashMap<Id, Id>,
    /// Rules for several ports, or for an unknown one, are under `None`.
    rules_by_port: HashMap<Id, HashMap<Option<u16>, Vec<usize>>>,
    routes: HashMap<Id, Routes>,
    /// By target group, and then by interface.
    targets: HashMap<Id, HashMap<Id, Vec<usize>>>,
    /// The resources whose own address some rule names.
    named_in_rules: HashSet<Id>,
    edge_crossings: Memo<EdgeQuestion, Trace>,
    best_targets: Memo<TargetQuestion, Option<usize>>,
}

#[derive(Clone, Debug, Default)]
struct Routes {
    by_range: BTreeMap<IpNet, Vec<usize>>,
    /// Those of `by_range` that could hold a host on the internet.
    public: Vec<usize>,
    /// Those whose destination has no numbers.
    others: Vec<usize>,
}

impl ModelIndex {
    fn of(model: &Model) -> Self {
        let records = || model.dns.records.iter().zip(0..);
        let interfaces = || model.interfaces.values();
        let addresses = interfaces().flat_map(|it| it.fixed_addresses.iter().map(|ip| (*ip, it.id.clone())));
        let aliases = interfaces().flat_map(|it| it.aliases().map(|alias| (alias.clone(), it.id.clone())));
        Self {
            records_by_name: records().map(|(record, at)| (record.name.clone().ok(), at)).into_group_map(),
            records_by_id: records().map(|(record, at)| (record.id.clone(), at)).collect(),
            interfaces_by_address: addresses.into_group_map(),
            interfaces_by_alias: aliases.collect(),
            rules_by_port: model.filters.iter().map(|(id, group)| (id.clone(), by_port(group))).collect(),
            routes: model.route_tables.iter().map(|(id, table)| (id.clone(), by_range(table))).collect(),
            targets: model.target_groups.iter().map(|(id, group)| (id.clone(), by_interface(group))).collect(),
            named_in_rules: named_in_rules(model),
            edge_crossings: Memo::default(),
            best_targets: Memo::default(),
        }
    }
}

fn by_interface(group: &TargetGroup) -> HashMap<Id, Vec<usize>> {
    let mut positions: HashMap<Id, Vec<usize>> = HashMap::new();
    for (at, target) in group.targets.iter().enumerate() {
        if let Ok(target) = target {
            positions.entry(target.interface.clone()).or_default().push(at);
        }
    }
    positions
}

fn named_in_rules(model: &Model) -> HashSet<Id> {
    let mut owners = HashSet::new();
    for rule in model.filters.values().flat_map(|filter| &filter.rules).chain(&model.stray_rules) {
        if let Ok(Peer::Range(Range::Single { owner, .. })) = &rule.peer {
            owners.insert(owner.clone());
        }
    }
    owners
}

fn by_port(group: &Filter) -> HashMap<Option<u16>, Vec<usize>> {
    let port = |rule: &Rule| rule.traffic.as_ref().ok().filter(|it| it.ports.len() == 1).map(|it| *it.ports.start());
    group.rules.iter().map(port).zip(0..).into_group_map()
}

fn by_range(table: &RouteTable) -> Routes {
    let mut routes = Routes::default();
    for (at, route) in table.routes.iter().enumerate() {
        let Range::Net(net) = route.destination else {
            routes.others.push(at);
            continue;
        };
        routes.by_range.entry(net.trunc()).or_default().push(at);
        if !PRIVATE.iter().any(|private| private.contains(&net)) {
            routes.public.push(at);
        }
    }
    routes
}

impl Model {
    fn index(&self) -> &ModelIndex {
        self.index.get_or_init(|| ModelIndex::of(self))
    }

    /// With `None`, the records whose name is not known.
    pub fn records_named(&self, name: Option<&str>) -> impl Iterator<Item = &Record> + use<'_> {
        let found = self.index().records_by_name.get(&name.map(str::to_owned));
        found.into_iter().flatten().map(|at| &self.dns.records[*at])
    }

    pub fn record(&self, id: &str) -> Option<&Record> {
        self.index().records_by_id.get(id).map(|at| &self.dns.records[*at])
    }

    /// Each network may have its own.
    pub fn interfaces_at(&self, ip: IpAddr) -> impl Iterator<Item = &Interface> {
        self.index().interfaces_by_address.get(&ip).into_iter().flatten().filter_map(|id| self.interfaces.get(id))
    }

    /// The interface that is this resource, or that has it as an alias.
    pub fn interface_behind(&self, id: &str) -> Option<&Interface> {
        self.interfaces.get(id).or_else(|| self.interfaces.get(self.index().interfaces_by_alias.get(id)?))
    }

    /// The rules of a filter that may be about this port, in order.
    pub fn rules_for(&self, group: &str, port: u16) -> Vec<&Rule> {
        let Some((group, index)) = self.filters.get(group).zip(self.index().rules_by_port.get(group)) else {
            return Vec::new();
        };
        [None, Some(port)].iter().filter_map(|key| index.get(key)).kmerge().map(|at| &group.rules[*at]).collect()
    }

    /// Each time that the interface is attached to the target group.
    pub fn attachments(&self, group: &Id, interface: &Id) -> Vec<&Target> {
        let Some((group, index)) = self.target_groups.get(group).zip(self.index().targets.get(group)) else {
            return Vec::new();
        };
        index.get(interface).into_iter().flatten().flat_map(|at| &group.targets[*at]).collect()
    }

    /// The address without what no rule can tell, so that those of like machines are equal.
    pub fn as_rules_see(&self, address: &NetworkAddress) -> NetworkAddress {
        let mut seen = address.clone();
        // An allocated address has nothing but its owner to be shown by.
        if !matches!(address.extent, Extent::Allocated { .. }) {
            seen.owners.retain(|owner| self.index().named_in_rules.contains(owner));
        }
        seen
    }

    pub fn edge_crossings(&self) -> &Memo<EdgeQuestion, Trace> {
        &self.index().edge_crossings
    }

    /// Each is a position among the targets of its group.
    pub fn best_targets(&self) -> &Memo<TargetQuestion, Option<usize>> {
        &self.index().best_targets
    }

    /// The routes of a table that may cover this address.
    pub fn routes_for(&self, table: &str, address: &NetworkAddress) -> Vec<&Route> {
        let Some((table, index)) = self.route_tables.get(table).zip(self.index().routes.get(table)) else {
            return Vec::new();
        };
        let numbered: Vec<&usize> = match &address.extent {
            Extent::Within(Range::Net(net)) => {
                let wider = successors(net.supernet(), IpNet::supernet).filter_map(|wider| index.by_range.get(&wider));
                let inside = index.by_range.range(net.trunc()..).take_while(|(inner, _)| net.contains(&inner.addr()));
                wider.chain(inside.map(|(_, routes)| routes)).flatten().collect()
            }
            Extent::Internet { .. } | Extent::Allocated { .. } => index.public.iter().collect(),
            Extent::Within(_) | Extent::Anyone => return table.routes.iter().collect(),
        };
        numbered.into_iter().chain(&index.others).map(|at| &table.routes[*at]).collect()
    }
}
