//! The resource that a call acts on: its ARN, and what the files hold of it.

use super::iam::{GapKind, OpenName};
use super::read::{BUCKET, Inventory, PARAMETER, REPOSITORY, SECRET, parameter_path, secret_suffix};
use crate::check::{ApiCall, CallSubject};
use crate::terraform::Resource;

/// How a gap is shown that stands for a whole name.
const UNNAMED: &str = "NAME";

/// The services whose resources have policies that can allow in a role's place.
const WITH_OWN_POLICIES: [&str; 4] = ["ecr", "kms", "s3", "secretsmanager"];

#[derive(Default)]
pub struct CalledResource<'a> {
    /// `None` if the action takes no resource.
    pub arn: Option<OpenName>,
    /// What it is or is part of, if that is in the files.
    pub resource: Option<&'a Resource>,
    /// The type and name of that, if its own policy could allow in the role's place.
    pub holder: Option<(&'static str, OpenName)>,
}

impl<'a> CalledResource<'a> {
    pub fn of(call: &ApiCall, region: Option<&str>, inventory: &Inventory<'a>) -> Self {
        let name = match &call.name {
            Some(name) if name.is_whole => inventory.spell(&name.text),
            Some(start) if start.text.as_str() != Some("") => inventory.spell(&start.text).then(OpenName::anything()),
            _ => OpenName::gap(GapKind::Unknown, UNNAMED),
        };
        let start = |service| OpenName::arn(service, OpenName::region(region));
        let plain = |arn| Self { arn: Some(arn), ..Self::default() };
        match call.subject {
            CallSubject::Nothing => Self::default(),
            CallSubject::Unspecified => {
                let (service, _) = call.action.split_once(':').unwrap_or_default();
                let holder = WITH_OWN_POLICIES.contains(&service).then(|| ("", "its resource".into()));
                Self { holder, ..plain(OpenName::from("arn:aws:").then(service).then(":").then(name)) }
            }
            CallSubject::Bucket => Self::in_bucket(name.before('/'), inventory),
            CallSubject::Object | CallSubject::Upload => {
                Self::in_bucket(name.strip_prefix("arn:aws:s3:::").unwrap_or(name), inventory)
            }
            CallSubject::Parameter | CallSubject::DecryptedParameter => Self::parameter(name, start("ssm"), inventory),
            CallSubject::Secret => Self::secret(name, start("secretsmanager"), inventory),
            CallSubject::Image => Self::repository(&name, inventory),
            CallSubject::EksImages => {
                let account = OpenName::from("arn:aws:ecr:").then(OpenName::region(region)).then(":");
                let account = account.then(OpenName::gap(GapKind::Scope, "*"));
                plain(account.then(":repository/eks/").then(OpenName::anything()))
            }
            CallSubject::ImageLayers => {
                let bucket = OpenName::from("arn:aws:s3:::prod-").then(OpenName::region(region));
                plain(bucket.then("-starport-layer-bucket/").then(OpenName::anything()))
            }
            CallSubject::LogGroup | CallSubject::LogStream => {
                let resource = inventory.named("aws_cloudwatch_log_group", &name);
                let stream = if call.subject == CallSubject::LogStream { ":log-stream:" } else { "" };
                let arn = start("logs").then("log-group:").then(name).then(stream).then(OpenName::anything());
                Self { resource, ..plain(arn) }
            }
            CallSubject::EksCluster => Self {
                resource: inventory.named("aws_eks_cluster", &name),
                ..plain(start("eks").then("cluster/").then(name))
            },
            CallSubject::NetworkInterface => plain(start("ec2").then("network-interface/").then(OpenName::anything())),
        }
    }

    pub fn of_resource(resource: &'a Resource, inventory: &Inventory<'a>) -> Self {
        Self { arn: Some(inventory.arn(resource)), resource: Some(resource), holder: None }
    }

    fn in_bucket(path: OpenName, inventory: &Inventory<'a>) -> Self {
        let bucket = path.before('/');
        let arn = OpenName::from("arn:aws:s3:::").then(path);
        Self { arn: Some(arn), resource: inventory.named(BUCKET, &bucket), holder: Some((BUCKET, bucket)) }
    }

    fn parameter(name: OpenName, start: OpenName, inventory: &Inventory<'a>) -> Self {
        let arn = if name.starts_with("arn:") {
            // A version or a label may follow.
            first_fields(&name, 6)
        } else if name.starts_with_free_text() {
            // It may be a name or an ARN.
            OpenName::from("arn:aws:ssm:").then(name.clone())
        } else {
            start.then("parameter/").then(parameter_path(name.before(':')))
        };
        let resource = inventory.named(PARAMETER, &arn).or_else(|| inventory.named(PARAMETER, &name));
        Self { arn: Some(resource.map_or(arn, |it| inventory.arn(it))), resource, holder: None }
    }

    fn secret(name: OpenName, start: OpenName, inventory: &Inventory<'a>) -> Self {
        // ECS takes a key, a stage and a version after the ARN.
        let is_arn = name.starts_with("arn:");
        let name = if is_arn { first_fields(&name, 7) } else { name };
        let resource = inventory.named(SECRET, &name);
        let arn = match resource {
            Some(secret) => inventory.arn(secret),
            // An ARN may be given without its last six characters.
            None if is_arn => name.clone().then(OpenName::gap(GapKind::Word, "")),
            None => start.then("secret:").then(name.clone()).then(secret_suffix()),
        };
        Self { arn: Some(arn), resource, holder: Some((SECRET, name)) }
    }

    /// `image` is `ACCOUNT.dkr.ecr.REGION.amazonaws.com/REPOSITORY:TAG`.
    fn repository(image: &OpenName, inventory: &Inventory<'a>) -> Self {
        let (registry, path) = image.split_once('/').unwrap_or((OpenName::default(), OpenName::anything()));
        let name = path.before('@').before(':');
        let labels = registry.split(|c| c == '.');
        let label = |at: usize| labels.get(at).cloned().unwrap_or_else(OpenName::anything);
        let arn = OpenName::from("arn:aws:ecr:").then(label(3)).then(":").then(label(0));
        let arn = arn.then(":repository/").then(name.clone()).normalized();
        Self { resource: inventory.named(REPOSITORY, &arn), arn: Some(arn), holder: Some((REPOSITORY, name)) }
    }

    /// The ARN as a policy in Terraform would have it.
    pub fn as_written(&self, inventory: &Inventory<'a>) -> Option<String> {
        let arn = self.arn.as_ref()?.to_string();
        let by_reference = self.resource.and_then(|resource| {
            let rest = arn.strip_prefix(&inventory.arn(resource).to_string())?;
            Some(format!("${{{}.arn}}{rest}", resource.address))
        });
        Some(by_reference.unwrap_or(arn))
    }
}

fn first_fields(arn: &OpenName, count: usize) -> OpenName {
    let mut fields = arn.split(|c| c == ':');
    fields.truncate(count);
    OpenName::join(&fields, ':')
}
