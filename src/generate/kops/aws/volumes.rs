//! EBS volumes: their least performance, and the disks that hold etcd's data.

use itertools::Itertools;

use super::builder::{ModuleBuilder, role_tags};
use super::hcl::HclBody;
use super::names;
use crate::generate::kops::fields::FieldsPart;
use crate::generate::kops::model::GroupRole;
use crate::source::Diagnostic;

pub const DEFAULT_TYPE: &str = "gp3";
const ETCD_GIGABYTES: i64 = 20;

/// What a volume is provisioned with, where its type lets one choose.
#[derive(Clone, Copy)]
pub struct Performance {
    pub iops: Option<i64>,
    pub throughput: Option<i64>,
}

impl Performance {
    pub fn least_of(volume_type: &str) -> Self {
        match volume_type {
            "gp3" => Self { iops: Some(3000), throughput: Some(125) },
            "io1" | "io2" => Self { iops: Some(100), throughput: None },
            _ => Self { iops: None, throughput: None },
        }
    }

    /// What was asked for, unless that is less.
    pub fn raised_to(self, iops: Option<i64>, throughput: Option<i64>) -> Self {
        Self {
            iops: self.iops.and(self.iops.max(iops)),
            throughput: self.throughput.and(self.throughput.max(throughput)),
        }
    }

    pub fn body<'a>(self) -> HclBody<'a> {
        HclBody::new().maybe("iops", self.iops).maybe("throughput", self.throughput)
    }

    /// The limit of EBS that this breaks, if any.
    fn excess(self, volume_type: &str, gigabytes: i64) -> Option<String> {
        let iops = self.iops?;
        let per_gigabyte = if volume_type == "io1" { 50 } else { 500 };
        let is_baseline = volume_type == "gp3" && iops == 3000;
        if !is_baseline && iops > gigabytes.saturating_mul(per_gigabyte) {
            return Some(format!("{per_gigabyte} IOPS for each GB"));
        }
        (self.throughput? > iops / 4).then(|| "1 MiB/s for every 4 IOPS".into())
    }
}

pub fn build_for_etcd(b: &mut ModuleBuilder) {
    for etcd in b.cluster.spec.items("etcdClusters") {
        let members: Vec<_> = etcd.items("etcdMembers").collect();
        let peers = members.iter().filter_map(|member| member.text("name")).sorted().join(",");
        for member in &members {
            if let Err(problem) = etcd_volume(b, etcd.text("name").unwrap_or_default(), member, &peers) {
                b.report(problem);
            }
        }
    }
}

fn etcd_volume(b: &mut ModuleBuilder, etcd: &str, member: &FieldsPart, peers: &str) -> Result<(), Diagnostic> {
    let cluster = b.cluster;
    let member_name = member.text("name").unwrap_or_default();
    let group = member.text("instanceGroup").and_then(|name| cluster.group(name));
    let mut zones = group.into_iter().flat_map(|group| cluster.subnets_of(group)).map(|subnet| &subnet.zone);
    let zone = zones.all_equal_value().map_err(|_| {
        Diagnostic::error(format!("the group of etcd member `{member_name}` is not in exactly one zone"))
            .at(&member.span("instanceGroup"))
            .help("give the group the subnets of one zone: the member's volume cannot leave it")
    })?;

    let volume_type = member.text("volumeType").unwrap_or(DEFAULT_TYPE);
    let size = member.int("volumeSize").filter(|size| *size != 0).unwrap_or(ETCD_GIGABYTES);
    let performance =
        Performance::least_of(volume_type).raised_to(member.int("volumeIops"), member.int("volumeThroughput"));
    if let Some(limit) = performance.excess(volume_type, size) {
        return Err(Diagnostic::error(format!("a {volume_type} volume can have at most {limit}"))
            .at(&member.span("volumeIops"))
            .help("change the member's `volumeSize`, `volumeIops` or `volumeThroughput`"));
    }

    let name = b.qualify(&format!("{member_name}.etcd-{etcd}"));
    let mut tags = b.identifying_tags(&name);
    tags.extend(role_tags(GroupRole::ControlPlane));
    tags.insert(format!("k8s.io/etcd/{etcd}"), format!("{member_name}/{peers}"));
    tags.insert(names::ownership_tag(cluster), "owned".into());
    let body = performance
        .body()
        .set("availability_zone", zone)
        .set("type", volume_type)
        .set("size", size)
        .set("encrypted", member.flag("encryptedVolume"))
        .maybe("kms_key_id", member.text("kmsKeyId"))
        .tags(&tags);
    let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { "ebs-" } else { "" };
    b.add("aws_ebs_volume", &format!("{prefix}{name}"), body);
    Ok(())
}
