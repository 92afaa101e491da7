//! Databases, caches and their proxies, as destinations.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::values::{Attributes, header, may_not_exist};
use super::{Reader, id_of};
use crate::check::model::known::exists;
use crate::check::network::aws::own::Database;
use crate::check::network::model::{Family, ManagedService, ServiceKind};
use crate::check::{Doubt, Id, Known};
use crate::logic::any;
use crate::terraform::Resource;

struct StoreType {
    kind: &'static str,
    /// The argument that names its subnet group, and that group's types. Without one it lists its subnets itself.
    subnet_group: Option<(&'static str, &'static [&'static str])>,
    /// The type of its members, and their argument that names it.
    members: Option<(&'static str, &'static str)>,
    /// It answers only through a member.
    needs_member: bool,
    default_engine: &'static str,
    /// The attributes that hold its name.
    addresses: &'static [&'static str],
    /// Those that hold its name and its port.
    endpoints: &'static [&'static str],
}

const STORE: StoreType = StoreType {
    kind: "",
    subnet_group: None,
    members: None,
    needs_member: false,
    default_engine: "",
    addresses: &["endpoint", "reader_endpoint"],
    endpoints: &[],
};

const RDS_GROUP: Option<(&str, &[&str])> =
    Some(("db_subnet_group_name", &["aws_db_subnet_group", "aws_docdb_subnet_group"]));
const CACHE_GROUP: Option<(&str, &[&str])> = Some(("subnet_group_name", &["aws_elasticache_subnet_group"]));

const STORE_TYPES: [StoreType; 8] = [
    StoreType {
        kind: "aws_db_instance",
        subnet_group: RDS_GROUP,
        addresses: &["address"],
        endpoints: &["endpoint"],
        ..STORE
    },
    StoreType {
        kind: "aws_rds_cluster",
        subnet_group: RDS_GROUP,
        members: Some(("aws_rds_cluster_instance", "cluster_identifier")),
        needs_member: true,
        ..STORE
    },
    StoreType {
        kind: "aws_docdb_cluster",
        subnet_group: RDS_GROUP,
        members: Some(("aws_docdb_cluster_instance", "cluster_identifier")),
        needs_member: true,
        default_engine: "docdb",
        ..STORE
    },
    StoreType { kind: "aws_db_proxy", ..STORE },
    StoreType {
        kind: "aws_elasticache_replication_group",
        subnet_group: CACHE_GROUP,
        members: Some(("aws_elasticache_cluster", "replication_group_id")),
        default_engine: "redis",
        addresses: &[
            "primary_endpoint_address",
            "reader_endpoint_address",
            "configuration_endpoint_address",
            "cache_nodes",
        ],
        ..STORE
    },
    StoreType {
        kind: "aws_elasticache_cluster",
        subnet_group: CACHE_GROUP,
        addresses: &["cache_nodes", "cluster_address"],
        endpoints: &["configuration_endpoint"],
        ..STORE
    },
    StoreType { kind: SERVERLESS_CACHE, ..STORE },
    StoreType {
        kind: "aws_memorydb_cluster",
        subnet_group: Some(("subnet_group_name", &["aws_memorydb_subnet_group"])),
        default_engine: "redis",
        addresses: &["cluster_endpoint"],
        ..STORE
    },
];

/// It has a second port, for readers.
const SERVERLESS_CACHE: &str = "aws_elasticache_serverless_cache";

/// The port of each engine whose name holds the word.
const PORTS: [(&str, u16); 11] = [
    ("postgres", 5432),
    ("mysql", 3306),
    ("mariadb", 3306),
    ("aurora", 3306),
    ("oracle", 1521),
    ("sqlserver", 1433),
    ("db2", 50000),
    ("docdb", 27017),
    ("redis", 6379),
    ("valkey", 6379),
    ("memcached", 11211),
];

/// The members of one type of cluster.
#[derive(Default)]
struct ClusterMembers<'a> {
    by_cluster: HashMap<Id, Vec<&'a Resource>>,
    /// Set if one belongs to a cluster that is not known.
    stray: Option<Doubt>,
}

impl<'a> Reader<'a> {
    pub(super) fn read_databases(&mut self) {
        for store in &STORE_TYPES {
            let mut members = self.members_of(store);
            for resource in self.inventory.all(&[store.kind]) {
                // A member of a cluster is only another name for it.
                if !self.own.found.contains_key(resource.address.as_str()) {
                    let own = members.by_cluster.remove(resource.address.as_str()).unwrap_or_default();
                    self.read_database(store, resource, &own, members.stray.as_ref());
                }
            }
        }
    }

    fn members_of(&mut self, store: &StoreType) -> ClusterMembers<'a> {
        let mut members = ClusterMembers::default();
        let Some((kind, argument)) = store.members else { return members };
        for member in self.inventory.all(&[kind]) {
            match member.body.first(&[argument]).map(|cluster| self.named(store.kind, cluster)) {
                Some(Ok(cluster)) => {
                    self.own.found.insert(id_of(member), vec![cluster.clone()]);
                    members.by_cluster.entry(cluster).or_default().push(member);
                }
                Some(Err(doubt)) => members.stray = Some(doubt),
                None => {}
            }
        }
        members
    }

    fn read_database(
        &mut self,
        store: &StoreType,
        resource: &'a Resource,
        members: &[&Resource],
        stray: Option<&Doubt>,
    ) {
        let (id, body) = (id_of(resource), &resource.body);
        let subnets = self.database_subnets(store, resource);
        let first = subnets.as_ref().ok().and_then(|subnets| subnets.first());
        let groups = body.first(&["vpc_security_group_ids", "security_group_ids"]).map_or(&[][..], |it| it.items());
        let network_type = body.first(&["network_type", "endpoint_network_type"]).and_then(|it| it.as_str());
        let interfaces = ManagedService {
            id: id.clone(),
            name: id.clone(),
            kind: ServiceKind::Store,
            membership: self.membership(groups, first),
            families: families(network_type),
            subnets: subnets.clone().unwrap_or_default(),
            unplaced: subnets.err(),
            addresses: Vec::new(),
        };
        self.model.services.insert(id.clone(), interfaces);

        let runs_by_itself = [
            Ok(!store.needs_member || body.get("db_cluster_instance_class").is_some()),
            body.is("engine_mode", "serverless", "provisioned").value,
            stray.cloned().map_or(Ok(false), Err),
        ];
        let is_public = |it: &&Resource| it.body.flag_or("publicly_accessible", false).value;
        let database = Database {
            id: id.clone(),
            addresses: store.addresses,
            endpoints: store.endpoints,
            ports: ports(store, resource),
            is_public: any(members.iter().chain([&resource]).map(is_public)),
            has_instance: any(runs_by_itself.into_iter().chain(members.iter().map(|it| exists(&may_not_exist(it))))),
            instance_type: store.members.map_or(store.kind, |(kind, _)| kind),
            place: header(resource),
        };
        self.own.databases.insert(id, database);
    }

    fn database_subnets(&mut self, store: &StoreType, database: &'a Resource) -> Known<Vec<Id>> {
        let elsewhere =
            |what: String| Doubt::new(format!("{what} is not in the files"), "check the module that declares it");
        let Some((argument, kinds)) = store.subnet_group else {
            let listed = database.body.first(&["subnet_ids", "vpc_subnet_ids"]).map_or(&[][..], |it| it.items());
            return Ok(self.subnets_or_default(listed, database));
        };
        let Some(name) = database.body.first(&[argument]) else {
            return match database.body.first(&["replicate_source_db", "replication_group_id"]) {
                Some(_) if database.address.kind() != "aws_elasticache_replication_group" => {
                    Err(elsewhere(format!("the subnet group of {}", database.address)))
                }
                _ => Ok(self.subnets_or_default(&[], database)),
            };
        };
        let group = kinds.iter().find_map(|kind| self.inventory.made(&self.named(kind, name).ok()?));
        let Some(group) = group else { return Err(elsewhere(format!("the subnet group {}", self.identity(name)?))) };
        Ok(self.subnets_or_default(group.items_of("subnet_ids"), database))
    }
}

/// From a `network_type` or an `ip_address_type`, which each service spells its own way.
pub fn families(setting: Option<&str>) -> Vec<Family> {
    let setting = setting.unwrap_or_default().to_ascii_lowercase();
    if setting.starts_with("dual") {
        Family::BOTH.to_vec()
    } else if setting.starts_with("ipv6") {
        vec![Family::Ipv6]
    } else {
        vec![Family::Ipv4]
    }
}

fn ports(store: &StoreType, database: &Resource) -> Known<RangeInclusive<u16>> {
    if let Some(port) = database.body.port("port")? {
        return Ok(port..=port);
    }
    let engine = database.body.text("engine")?.or(database.body.text("engine_family")?);
    let engine = engine.as_deref().unwrap_or(store.default_engine).to_ascii_lowercase();
    let Some(&(_, port)) = PORTS.iter().find(|(word, _)| engine.contains(word)) else {
        return Err(Doubt::new(format!("the files do not give the port of {}", database.address), "set its `port`"));
    };
    Ok(if store.kind == SERVERLESS_CACHE { port..=port + 1 } else { port..=port })
}
