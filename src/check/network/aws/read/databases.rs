//! RDS instances and Aurora clusters, as destinations.

use std::collections::HashMap;

use super::values::{Attributes, header, may_not_exist};
use super::{Reader, id_of};
use crate::check::model::known::exists;
use crate::check::network::aws::own::Database;
use crate::check::network::model::{Family, Service, ServiceKind};
use crate::check::{Doubt, Id, Known};
use crate::logic::any;
use crate::terraform::Resource;

/// The port of each engine whose name holds the word.
const PORTS: [(&str, u16); 7] = [
    ("postgres", 5432),
    ("mysql", 3306),
    ("mariadb", 3306),
    ("aurora", 3306),
    ("oracle", 1521),
    ("sqlserver", 1433),
    ("db2", 50000),
];

impl<'a> Reader<'a> {
    pub(super) fn read_databases(&mut self) {
        let mut instances: HashMap<Id, Vec<&Resource>> = HashMap::new();
        let mut stray = None;
        for instance in self.all(&["aws_rds_cluster_instance"]) {
            match instance.get("cluster_identifier").map(|cluster| self.named("aws_rds_cluster", cluster)) {
                Some(Ok(cluster)) => {
                    self.own.found.insert(id_of(instance), vec![cluster.clone()]);
                    instances.entry(cluster).or_default().push(instance);
                }
                Some(Err(doubt)) => stray = Some(doubt),
                None => {}
            }
        }
        for resource in self.all(&["aws_db_instance", "aws_rds_cluster"]) {
            let (id, body) = (id_of(resource), &resource.body);
            let members = instances.remove(&id).unwrap_or_default();
            let runs_by_itself = [
                Ok(resource.address.kind() == "aws_db_instance" || body.get("db_cluster_instance_class").is_some()),
                body.is("engine_mode", "serverless", "provisioned").value,
                stray.clone().map_or(Ok(false), Err),
            ];
            let subnets = self.database_subnets(resource);
            let first = subnets.as_ref().ok().and_then(|subnets| subnets.first());
            let is_dual = body.is("network_type", "DUAL", "IPV4").value == Ok(true);
            let is_public = |it: &&Resource| it.body.flag_or("publicly_accessible", false).value;
            let interfaces = Service {
                name: id.clone(),
                kind: ServiceKind::Store,
                membership: self.membership(resource.items_of("vpc_security_group_ids"), first),
                families: if is_dual { Family::BOTH.to_vec() } else { vec![Family::Ipv4] },
                subnets: subnets.clone().unwrap_or_default(),
                addresses: Vec::new(),
            };
            self.model.services.insert(id.clone(), interfaces);
            let database = Database {
                port: port(resource),
                is_public: any(members.iter().chain([&resource]).map(is_public)),
                has_instance: any(runs_by_itself
                    .into_iter()
                    .chain(members.iter().map(|it| exists(&may_not_exist(it))))),
                place: header(resource),
                id: id.clone(),
                unplaced: subnets.err(),
            };
            self.own.databases.insert(id, database);
        }
    }

    fn database_subnets(&mut self, database: &'a Resource) -> Known<Vec<Id>> {
        let elsewhere =
            |what: String| Doubt::new(format!("{what} is not in the files"), "check the module that declares it");
        let Some(name) = database.body.first(&["db_subnet_group_name"]) else {
            return match database.get("replicate_source_db") {
                Some(_) => Err(elsewhere(format!("the subnet group of {}", database.address))),
                None => Ok(self.subnets_or_default(&[], database)),
            };
        };
        let id = self.named("aws_db_subnet_group", name)?;
        let group = *self.managed.get(&*id).ok_or_else(|| elsewhere(format!("the subnet group {id}")))?;
        Ok(self.subnets_or_default(group.items_of("subnet_ids"), database))
    }
}

fn port(database: &Resource) -> Known<u16> {
    if let Some(port) = database.body.port("port")? {
        return Ok(port);
    }
    let engine = database.body.text("engine")?.unwrap_or_default();
    let known = PORTS.iter().find(|(word, _)| engine.contains(word)).map(|(_, port)| *port);
    known.ok_or_else(|| Doubt::new(format!("the files do not give the port of {}", database.address), "set its `port`"))
}
