//! The KMS keys in the files that a boot depends on: those of what it reads, and those of its disks.

use std::collections::HashMap;

use super::iam::{Asker, IamDecision, IamDenial, OpenName, Question, RequestKey, ResourcePolicies, decide};
use super::read::{BUCKET, Inventory, KEY, given};
use super::ruling::{CallOutcome, Ruling};
use super::subject::CalledResource;
use super::{Permissions, explain};
use crate::check::{ApiCall, CallSubject, Machine};
use crate::terraform::{Address, Resource, Value};

const DECRYPT: &str = "kms:Decrypt";
const AUTO_SCALING_ROLE: &str = "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling";

/// Auto Scaling starts no instance without these.
const DISK_ACTIONS: [&str; 2] = ["kms:CreateGrant", "kms:GenerateDataKeyWithoutPlaintext"];
/// All that its manual asks for.
const ADVISED_DISK_ACTIONS: [&str; 6] =
    ["kms:CreateGrant", "kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*"];

pub struct KeyInUse<'a> {
    pub resource: &'a Resource,
    /// What the caller must be allowed to do with it.
    pub action: &'static str,
    /// False for a bucket's default key, where whoever writes the object may choose another.
    pub is_certain: bool,
}

/// How what is in buckets is encrypted.
pub struct BucketKeys<'a> {
    /// By their ARNs.
    objects: HashMap<String, &'a Resource>,
    defaults: HashMap<&'a Address, &'a Value>,
}

impl<'a> BucketKeys<'a> {
    pub fn of(inventory: &Inventory<'a>) -> Self {
        let mut keys = Self { objects: HashMap::new(), defaults: HashMap::new() };
        if inventory.all(KEY).is_empty() {
            return keys;
        }
        for object in ["aws_s3_object", "aws_s3_bucket_object"].iter().flat_map(|kind| inventory.all(kind)) {
            let arn = inventory.spell(&Value::attribute_of(&object.address, "arn", &object.span));
            keys.objects.insert(arn.to_string(), object);
        }
        for bucket in inventory.all(BUCKET) {
            let key = bucket.items_of("server_side_encryption_configuration").first().and_then(default_key);
            keys.defaults.extend(key.map(|key| (&bucket.address, key)));
        }
        for setting in inventory.all("aws_s3_bucket_server_side_encryption_configuration") {
            let bucket = setting.get("bucket").and_then(|bucket| inventory.find(BUCKET, bucket));
            if let (Some(bucket), Some(key), None) = (bucket, default_key(&setting.body), &setting.may_exist) {
                keys.defaults.insert(&bucket.address, key);
            }
        }
        keys
    }

    fn key_of(&self, subject: &CalledResource<'a>, inventory: &Inventory<'a>) -> Option<KeyInUse<'a>> {
        let object = self.objects.get(&subject.arn.as_ref()?.to_string());
        if let Some(key) = object.and_then(|object| given(&object.body, "kms_key_id")) {
            return Some(KeyInUse { resource: find_key(key, inventory)?, action: DECRYPT, is_certain: true });
        }
        // An object that asks for encryption, but names no key, gets one of AWS's own.
        if object.is_some_and(|object| given(&object.body, "server_side_encryption").is_some()) {
            return None;
        }
        let key = self.defaults.get(&subject.resource?.address)?;
        Some(KeyInUse { resource: find_key(key, inventory)?, action: DECRYPT, is_certain: object.is_some() })
    }
}

fn default_key(encryption: &Value) -> Option<&Value> {
    let default = encryption.items_of("rule").first()?.items_of("apply_server_side_encryption_by_default").first()?;
    given(default, "kms_master_key_id")
}

/// By its ID, its ARN or an alias.
fn find_key<'a>(value: &Value, inventory: &Inventory<'a>) -> Option<&'a Resource> {
    let by_alias = || inventory.find(KEY, inventory.find("aws_kms_alias", value)?.get("target_key_id")?);
    inventory.find(KEY, value).or_else(by_alias)
}

/// The key that the caller must be allowed to use.
pub fn key_of<'a>(call: &ApiCall, subject: &CalledResource<'a>, permissions: &Permissions<'a>) -> Option<KeyInUse<'a>> {
    let inventory = &permissions.inventory;
    let key = match (call.subject, call.action.as_str()) {
        (CallSubject::Object, "s3:GetObject") => return permissions.bucket_keys.key_of(subject, inventory),
        (CallSubject::Upload, _) => {
            let key = permissions.bucket_keys.defaults.get(&subject.resource?.address)?;
            return Some(KeyInUse {
                resource: find_key(key, inventory)?,
                action: "kms:GenerateDataKey",
                is_certain: true,
            });
        }
        (CallSubject::Secret, "secretsmanager:GetSecretValue") => subject.resource?.get("kms_key_id")?,
        (CallSubject::DecryptedParameter, _) if subject.resource?.get("type")?.as_str() == Some("SecureString") => {
            subject.resource?.get("key_id")?
        }
        _ => return None,
    };
    Some(KeyInUse { resource: find_key(key, inventory)?, action: DECRYPT, is_certain: true })
}

/// Auto Scaling encrypts the disks of a group's instances with a role of its own. For a lone instance, Terraform's does.
pub fn disk_rulings<'a>(permissions: &Permissions<'a>, machine: &Machine<'a>) -> Vec<Ruling> {
    let Some(group) = machine.resource else { return Vec::new() };
    if !matches!(group.address.kind(), "aws_autoscaling_group" | "aws_eks_node_group") {
        return Vec::new();
    }
    let Ok(template) = machine.template else { return Vec::new() };
    let mut rulings = Vec::new();
    for value in disk_keys(group, template, &permissions.inventory) {
        let Some(key) = find_key(value, &permissions.inventory) else { continue };
        let outcomes = DISK_ACTIONS.map(|action| ask_for_auto_scaling(permissions, group, key, action));
        let ruling = CallOutcome::worst_of(outcomes.into())
            .map(|it| Ruling::of(format!("the use of {} for disks", key.address), it));
        rulings.extend(ruling.map(|ruling| ruling.written_at(value.span().first_line())));
    }
    rulings
}

fn disk_keys<'a>(group: &Resource, template: Option<&'a Resource>, inventory: &Inventory<'a>) -> Vec<&'a Value> {
    let mappings = template.map_or(&[][..], |template| template.items_of("block_device_mappings"));
    let mappings = mappings.iter().filter(|mapping| mapping.may_exist().is_none());
    let disks: Vec<&Value> = mappings.flat_map(|it| it.items_of("ebs")).filter(|it| it.may_exist().is_none()).collect();
    let mut keys: Vec<&Value> = disks.iter().filter_map(|disk| given(disk, "kms_key_id")).collect();

    let region = |resource: &Resource| resource.region().map(Value::spelled);
    let settings = |kind| inventory.all(kind).iter().filter(|it| it.may_exist.is_none() && region(it) == region(group));
    let is_on = |setting: &&Resource| setting.get("enabled").is_none_or(|flag| flag.as_bool() == Some(true));
    let all_are_encrypted = settings("aws_ebs_encryption_by_default").any(is_on);
    let takes_default_key = |disk: &&Value| {
        let is_encrypted = all_are_encrypted || disk.get("encrypted").and_then(Value::as_bool) == Some(true);
        is_encrypted && given(disk, "kms_key_id").is_none()
    };
    if disks.iter().any(takes_default_key) || (all_are_encrypted && disks.is_empty()) {
        keys.extend(settings("aws_ebs_default_kms_key").filter_map(|setting| setting.get("key_arn")));
    }
    keys
}

/// That role's own policy has no action of KMS, so only the key can allow.
fn ask_for_auto_scaling<'a>(
    permissions: &Permissions<'a>,
    group: &Resource,
    key: &'a Resource,
    action: &str,
) -> CallOutcome {
    let inventory = &permissions.inventory;
    let role = match given(&group.body, "service_linked_role_arn") {
        Some(arn) => inventory.spell(arn),
        None => OpenName::arn("iam", OpenName::default()).then(AUTO_SCALING_ROLE),
    };
    let (principal, who) = (role.to_string(), "Auto Scaling's service-linked role");
    let (asker, arn) = (Asker::Role(role), inventory.arn(key));
    let request = [RequestKey { key: "kms:GrantIsForAWSResource", value: Some("true".into()) }];
    let question = Question { asker: &asker, action, resource: Some(&arn), request: &request };
    let policies = permissions.attachments.of(key, inventory);
    match decide(&question, &[], &[], &ResourcePolicies::Required(&policies)) {
        IamDecision::Allowed(citation) => explain::allowed(&citation, &format!("allows {action} to {who}")),
        IamDecision::Undecided(policy) => CallOutcome::Unchecked(policy.doubt()),
        IamDecision::Denied(IamDenial::ByStatement(citation)) => {
            CallOutcome::Stopped(explain::denied(&citation, &question, who))
        }
        IamDecision::Denied(IamDenial::NoAllow(_)) => match permissions.handovers().code_given(key, inventory) {
            Some(code) => CallOutcome::Unchecked(format!(
                "nothing in the files lets Auto Scaling use {}, but {code} may",
                key.address
            )),
            None => CallOutcome::Stopped(explain::kept_from_key(key, who, action, &principal, &ADVISED_DISK_ACTIONS)),
        },
    }
}
