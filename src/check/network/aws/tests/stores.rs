//! File systems and caches, as destinations.

use super::cases::{reaches, stops};
use super::{Net, trace_with};
use crate::check::Cause::*;
use crate::check::Request;

const OPEN: &str = "aws_vpc_security_group_ingress_rule.in: from_port = 0; to_port = 65535";

const EFS: &str = r#"
aws_efs_file_system.data: encrypted = true
aws_efs_mount_target.a: file_system_id = aws_efs_file_system.data.id; subnet_id = aws_subnet.front.id; security_groups = [aws_security_group.server.id]
"#;
const MOUNT: &str = "aws_efs_file_system.data.id:2049";

#[test]
fn a_file_systems_name_gives_the_mount_target_in_the_clients_zone() {
    reaches(&[EFS, OPEN], MOUNT);
    stops(&[EFS], MOUNT, SecurityGroup, "TCP 2049");
    let elsewhere = r#"aws_subnet.front: availability_zone = "b""#;
    stops(&[EFS, OPEN, elsewhere], MOUNT, UnresolvableName, "no mount target in the zone");
    stops(&[EFS, OPEN, elsewhere], "aws_efs_mount_target.a.dns_name:2049", UnresolvableName, "no mount target");
    reaches(&[EFS, OPEN, elsewhere], "aws_efs_mount_target.a.ip_address:2049");
    stops(&[EFS, OPEN, "aws_vpc.main: enable_dns_hostnames = false"], MOUNT, UnresolvableName, "enable_dns_hostnames");

    let existing = r#"aws_efs_mount_target.a: file_system_id = "fs-0abc""#;
    reaches(&[EFS, OPEN, existing], "fs-0abc.efs.eu-west-1.amazonaws.com:2049");
    stops(&[EFS, OPEN, existing, elsewhere], "fs-0abc:2049", Unknown, "already exists");
    reaches(&[EFS, OPEN, r#"aws_efs_mount_target.a: ip_address = "10.0.1.99""#], "10.0.1.99:2049");
}

#[test]
fn a_mount_that_is_tried_once_must_wait_for_its_target() {
    let once = Request { is_tried_once: true, ..Request::default() };
    let cautions = |layers: &[&str]| trace_with(&Net::new(layers), "", &[], MOUNT, &once).cautions.len();
    assert_eq!(cautions(&[EFS, OPEN]), 1);
    assert_eq!(cautions(&[EFS, OPEN, "aws_instance.client: depends_on = [aws_efs_mount_target.a]"]), 0);
}

#[test]
fn caches_have_their_engines_port_and_their_own_groups() {
    let redis = r#"aws_elasticache_subnet_group.c: name = "c"; subnet_ids = [aws_subnet.front.id]
        aws_elasticache_replication_group.c: subnet_group_name = aws_elasticache_subnet_group.c.name; security_group_ids = [aws_security_group.server.id]"#;
    let primary = "aws_elasticache_replication_group.c.primary_endpoint_address";
    reaches(&[redis, OPEN], &format!("{primary}:6379"));
    stops(&[redis], &format!("{primary}:6379"), SecurityGroup, "TCP 6379");
    stops(&[redis, OPEN], &format!("{primary}:6380"), NoListener, "listens on 6379");

    let memcached = r#"aws_elasticache_cluster.m: engine = "memcached"; subnet_group_name = "c"; security_group_ids = [aws_security_group.server.id]"#;
    reaches(&[redis, memcached, OPEN], "aws_elasticache_cluster.m.cluster_address:11211");
    let serverless = r#"aws_elasticache_serverless_cache.s: engine = "valkey"; subnet_ids = [aws_subnet.front.id]; security_group_ids = [aws_security_group.server.id]"#;
    reaches(&[serverless, OPEN], "aws_elasticache_serverless_cache.s.reader_endpoint:6380");
}

#[test]
fn a_document_database_needs_an_instance() {
    let cluster = r#"aws_docdb_subnet_group.d: name = "d"; subnet_ids = [aws_subnet.front.id]
        aws_docdb_cluster.d: db_subnet_group_name = "d"; vpc_security_group_ids = [aws_security_group.server.id]"#;
    let instance = "aws_docdb_cluster_instance.d: cluster_identifier = aws_docdb_cluster.d.id";
    reaches(&[cluster, instance, OPEN], "aws_docdb_cluster.d.endpoint:27017");
    stops(&[cluster, OPEN], "aws_docdb_cluster.d.endpoint:27017", NoTarget, "aws_docdb_cluster_instance");
}
