//! What each machine of an instance group is started with.

use itertools::Itertools;

use super::builder::ModuleBuilder;
use super::hcl::{BlockName, HclBody, HclExpr, Tags};
use super::names;
use super::network::is_public;
use super::volumes::{DEFAULT_TYPE, Performance};
use crate::generate::kops::fields::{Fields, FieldsPart};
use crate::generate::kops::model::{Cluster, Group, GroupRole};
use crate::source::Diagnostic;

const KIND: &str = "aws_launch_template";

/// What the rest of the cluster gives a group's machines.
pub struct Launch<'a> {
    pub tags: Tags,
    pub security_groups: Vec<HclExpr>,
    pub profile: HclExpr,
    pub key: Option<&'a HclExpr>,
}

pub fn build(b: &mut ModuleBuilder, group: &Group, launch: &Launch, user_data: Option<String>) -> BlockName {
    let (cluster, spec) = (b.cluster, &group.spec);
    let name = names::scaling_group(cluster, group);
    let image = spec.text("image").unwrap_or_default();
    let instance_type = spec.text("machineType").and_then(|types| types.split(',').next()).unwrap_or_default();
    let has_ipv6 = cluster.subnets_of(group).any(|subnet| subnet.ipv6_cidr.is_some());
    let setting = |attribute, field| spec.text(field).map(|value| HclBody::new().set(attribute, value));
    let tagged = |kind: &str| HclBody::new().set("resource_type", kind).tags(&launch.tags);

    let body = HclBody::new()
        .set("name", &name)
        .set("image_id", b.cloud.image_id(image))
        .set("instance_type", instance_type)
        .maybe("key_name", launch.key)
        .maybe("ebs_optimized", spec.boolean("rootVolumeOptimization"))
        .maybe("user_data", user_data.map(|text| b.module.base64_file(KIND, &name, "user_data", text)))
        .block("block_device_mappings", root_disk(group, b.cloud.root_device(image)))
        .blocks("block_device_mappings", extra_disks(b, spec))
        .blocks("block_device_mappings", ephemeral_disks(b.cloud.ephemeral_disks(instance_type)))
        .block("iam_instance_profile", HclBody::new().set("name", &launch.profile))
        .block("lifecycle", HclBody::new().set("create_before_destroy", true))
        .block("metadata_options", metadata_options(spec, has_ipv6))
        .block("monitoring", HclBody::new().set("enabled", spec.flag("detailedInstanceMonitoring")))
        .block("network_interfaces", interface(cluster, group, launch, has_ipv6))
        .blocks("credit_specification", setting("cpu_credits", "cpuCredits"))
        .blocks("placement", setting("tenancy", "tenancy"))
        .blocks("instance_market_options", spot_market(spec))
        .blocks("tag_specifications", ["instance", "volume", "network-interface"].map(tagged))
        .tags(&launch.tags);
    b.add(KIND, &name, body)
}

fn interface<'a>(cluster: &Cluster, group: &Group, launch: &Launch, has_ipv6: bool) -> HclBody<'a> {
    let in_public = cluster.subnets_of(group).next().is_some_and(is_public);
    HclBody::new()
        .set("associate_public_ip_address", in_public && group.spec.boolean("associatePublicIp") != Some(false))
        .set("delete_on_termination", true)
        .set("ipv6_address_count", i32::from(has_ipv6))
        .list("security_groups", &launch.security_groups)
}

fn metadata_options<'a>(spec: &Fields, has_ipv6: bool) -> HclBody<'a> {
    HclBody::new()
        .set("http_endpoint", "enabled")
        .set("http_protocol_ipv6", if has_ipv6 { "enabled" } else { "disabled" })
        .set("http_put_response_hop_limit", spec.int("instanceMetadata.httpPutResponseHopLimit").unwrap_or(1))
        .set("http_tokens", spec.text("instanceMetadata.httpTokens").unwrap_or("required"))
}

/// With mixed instances, the autoscaling group does the bidding instead.
fn spot_market<'a>(spec: &Fields) -> Option<HclBody<'a>> {
    let price = spec.text("maxPrice").filter(|price| !price.is_empty() && !spec.has("mixedInstancesPolicy"))?;
    let options = HclBody::new()
        .set("max_price", price)
        .maybe("block_duration_minutes", spec.int("spotDurationInMinutes"))
        .maybe("instance_interruption_behavior", spec.text("instanceInterruptionBehavior"));
    Some(HclBody::new().set("market_type", "spot").block("spot_options", options))
}

fn root_disk<'a>(group: &Group, device: &str) -> HclBody<'a> {
    let spec = &group.spec;
    let default_gigabytes = match group.role {
        GroupRole::Bastion => 32,
        GroupRole::ControlPlane => 64,
        GroupRole::ApiServer | GroupRole::Node => 128,
    };
    let volume_type = spec.text("rootVolumeType").filter(|name| !name.is_empty()).unwrap_or(DEFAULT_TYPE);
    // Encryption is on by default, but a key counts only if it was turned on in so many words.
    let key = spec.text("rootVolumeEncryptionKey").filter(|key| !key.is_empty() && spec.flag("rootVolumeEncryption"));
    let volume = Performance::least_of(volume_type)
        .raised_to(spec.int("rootVolumeIops"), spec.int("rootVolumeThroughput"))
        .body()
        .set("volume_type", volume_type)
        .set("volume_size", spec.int("rootVolumeSize").filter(|size| *size > 0).unwrap_or(default_gigabytes))
        .set("encrypted", spec.boolean("rootVolumeEncryption").unwrap_or(true))
        .maybe("kms_key_id", key);
    ebs_mapping(device, volume)
}

fn extra_disks<'a>(b: &mut ModuleBuilder, spec: &Fields) -> Vec<HclBody<'a>> {
    let volumes = spec.items("volumes").sorted_by(|a, b| a.text("device").cmp(&b.text("device"))).collect_vec();
    for volume in volumes.iter().filter(|volume| volume.boolean("deleteOnTermination") == Some(false)) {
        b.report(
            Diagnostic::warning("kOps ignores `deleteOnTermination` when it writes Terraform")
                .label(&volume.span("deleteOnTermination"), "the volume is deleted with its machine")
                .help("keep data that must outlive a machine in a persistent volume"),
        );
    }
    volumes.iter().map(extra_disk).collect()
}

fn extra_disk<'a>(volume: &FieldsPart) -> HclBody<'a> {
    let volume_type = volume.text("type").unwrap_or(DEFAULT_TYPE);
    let least = Performance::least_of(volume_type);
    let performance = Performance {
        iops: least.iops.map(|least| volume.int("iops").unwrap_or(least)),
        throughput: volume.int("throughput").or(least.throughput),
    };
    let ebs = performance
        .body()
        .set("volume_type", volume_type)
        .set("volume_size", volume.int("size").unwrap_or(0))
        .set("encrypted", volume.boolean("encrypted").unwrap_or(true))
        .maybe("kms_key_id", volume.text("key"));
    ebs_mapping(volume.text("device").unwrap_or_default(), ebs)
}

fn ebs_mapping<'a>(device: &str, ebs: HclBody<'a>) -> HclBody<'a> {
    HclBody::new().set("device_name", device).block("ebs", ebs.set("delete_on_termination", true))
}

fn ephemeral_disks<'a>(count: u8) -> impl Iterator<Item = HclBody<'a>> {
    (0..count).zip('c'..='z').map(|(index, letter)| {
        HclBody::new().set("device_name", &format!("/dev/sd{letter}")).set("virtual_name", &format!("ephemeral{index}"))
    })
}
