//! The names and ARNs that AWS gives to resources, so that a reference and a written-out ARN compare.

use super::given;
use crate::check::permissions::iam::{GapKind, OpenName};
use crate::terraform::{Configuration, Reference, Resource, Script, Symbol, Value};

pub const BUCKET: &str = "aws_s3_bucket";
pub const KEY: &str = "aws_kms_key";
pub const PARAMETER: &str = "aws_ssm_parameter";
pub const POLICY: &str = "aws_iam_policy";
pub const PROFILE: &str = "aws_iam_instance_profile";
pub const REPOSITORY: &str = "aws_ecr_repository";
pub const ROLE: &str = "aws_iam_role";
pub const SECRET: &str = "aws_secretsmanager_secret";

/// A name may be made of the names of other resources. This ends a cycle among them.
const MAX_DEPTH: usize = 3;

/// How the resources of one type are named.
struct ArnScheme {
    kind: &'static str,
    /// The argument that holds the name. With `_prefix`, it holds the start of a generated one.
    argument: &'static str,
    service: &'static str,
    /// What comes before the name in the ARN's last part.
    label: &'static str,
    /// Its `id` is its ARN, and not its name.
    id_is_arn: bool,
}

const NAMINGS: [ArnScheme; 11] = [
    ArnScheme { kind: BUCKET, argument: "bucket", service: "s3", label: "", id_is_arn: false },
    ArnScheme { kind: ROLE, argument: "name", service: "iam", label: "role", id_is_arn: false },
    ArnScheme { kind: POLICY, argument: "name", service: "iam", label: "policy", id_is_arn: true },
    ArnScheme { kind: PROFILE, argument: "name", service: "iam", label: "instance-profile", id_is_arn: false },
    ArnScheme { kind: PARAMETER, argument: "name", service: "ssm", label: "parameter/", id_is_arn: false },
    ArnScheme { kind: SECRET, argument: "name", service: "secretsmanager", label: "secret:", id_is_arn: true },
    ArnScheme { kind: REPOSITORY, argument: "name", service: "ecr", label: "repository/", id_is_arn: false },
    ArnScheme { kind: KEY, argument: "key_id", service: "kms", label: "key/", id_is_arn: false },
    ArnScheme { kind: "aws_kms_alias", argument: "name", service: "kms", label: "", id_is_arn: false },
    ArnScheme {
        kind: "aws_cloudwatch_log_group",
        argument: "name",
        service: "logs",
        label: "log-group:",
        id_is_arn: false,
    },
    ArnScheme { kind: "aws_eks_cluster", argument: "name", service: "eks", label: "cluster/", id_is_arn: false },
];

/// Spells values and resources.
#[derive(Clone, Copy)]
pub struct ArnSpeller<'a> {
    configuration: &'a Configuration,
    depth: usize,
}

/// A parameter's name as its ARN has it: without the slash that it may start with.
pub fn parameter_path(name: OpenName) -> OpenName {
    name.strip_prefix("/").unwrap_or(name)
}

fn naming_of(resource: &Resource) -> Option<&'static ArnScheme> {
    let naming = NAMINGS.iter().find(|naming| naming.kind == resource.address.kind())?;
    // A data source says only what it looks for, and it may look for a key by an alias.
    let is_named = naming.kind != KEY && given(&resource.body, naming.argument).is_some();
    (resource.address.is_managed() || is_named).then_some(naming)
}

impl<'a> ArnSpeller<'a> {
    pub fn new(configuration: &'a Configuration) -> Self {
        Self { configuration, depth: 0 }
    }

    pub fn value(self, value: &Value) -> OpenName {
        if let Some(text) = value.to_str() {
            return OpenName::from(&*text).normalized();
        }
        let script = value.script();
        self.text(script.text(), &script)
    }

    /// `text` was cut from `script`.
    pub fn text(self, text: &str, script: &Script) -> OpenName {
        let mut name = OpenName::default();
        let mut done = 0;
        for (range, placeholder) in script.placeholders_in(text) {
            name = name.then(&text[done..range.start]).then(self.symbol(&placeholder.symbol));
            done = range.end;
        }
        name.then(&text[done..]).normalized()
    }

    /// `None` for a type that no policy of a boot names.
    pub fn name(self, resource: &Resource) -> Option<OpenName> {
        let naming = naming_of(resource)?;
        if let Some(name) = given(&resource.body, naming.argument) {
            return Some(self.value(name));
        }
        let start = match given(&resource.body, &format!("{}_prefix", naming.argument)) {
            Some(prefix) => self.value(prefix),
            None if naming.kind == KEY => OpenName::default(),
            None => "terraform-".into(),
        };
        Some(start.then(OpenName::gap(GapKind::Generated, format!("${{{}.id}}", resource.address))))
    }

    pub fn arn(self, resource: &Resource) -> Option<OpenName> {
        let (naming, name) = (naming_of(resource)?, self.name(resource)?);
        // A data source may be given an ARN for a name.
        if name.starts_with("arn:") {
            return Some(name);
        }
        let start = |region| OpenName::arn(naming.service, region).then(naming.label);
        Some(match naming.kind {
            BUCKET => OpenName::from("arn:aws:s3:::").then(name),
            ROLE | POLICY | PROFILE => start(OpenName::default()).then(self.path(resource)).then(name),
            PARAMETER => start(region_of(resource)).then(parameter_path(name)),
            SECRET => start(region_of(resource)).then(name).then(secret_suffix()),
            _ => start(region_of(resource)).then(name),
        })
    }

    fn path(self, resource: &Resource) -> OpenName {
        match given(&resource.body, "path") {
            Some(path) => self.value(path),
            None if resource.address.is_managed() => "/".into(),
            None => OpenName::from("/").then(OpenName::gap(GapKind::Text, "")),
        }
    }

    fn symbol(self, symbol: &Symbol) -> OpenName {
        let shown = format!("${{{symbol}}}");
        let Symbol::Reference(reference) = symbol else { return OpenName::gap(GapKind::Unknown, shown) };
        if self.depth < MAX_DEPTH
            && let Some(name) = (Self { depth: self.depth + 1, ..self }).attribute(reference)
        {
            return name;
        }
        let kind = match (reference.address.kind(), reference.attribute()) {
            ("aws_vpc" | "aws_vpc_endpoint", "id") if reference.address.is_managed() => GapKind::Generated,
            ("random_id", "hex" | "dec") | ("random_pet" | "random_uuid" | "random_integer", _) => GapKind::Word,
            _ => GapKind::Text,
        };
        OpenName::gap(kind, shown)
    }

    fn attribute(self, reference: &Reference) -> Option<OpenName> {
        let resource = self.configuration.resource(&reference.address)?;
        let argument = |name| Some(self.value(resource.get(name)?));
        match (resource.address.kind(), reference.attribute()) {
            ("aws_caller_identity", "account_id" | "id") => Some(OpenName::account()),
            ("aws_region", "name" | "id" | "region") => Some(OpenName::region(None)),
            ("aws_partition", "partition" | "id") => Some("aws".into()),
            ("aws_partition", "dns_suffix") => Some("amazonaws.com".into()),
            ("aws_service_principal", "name") => Some(argument("service_name")?.then(".amazonaws.com")),
            ("aws_s3_object" | "aws_s3_bucket_object", "arn") => {
                Some(OpenName::from("arn:aws:s3:::").then(argument("bucket")?).then("/").then(argument("key")?))
            }
            ("aws_secretsmanager_secret_version", "arn" | "secret_arn") => {
                argument("secret_id").filter(|id| id.starts_with("arn:"))
            }
            ("aws_kms_alias", "target_key_arn") => {
                let key = argument("target_key_id")?;
                let start = OpenName::arn("kms", region_of(resource)).then("key/");
                Some(if key.starts_with("arn:") { key } else { start.then(key) })
            }
            (REPOSITORY, "repository_url") => {
                let registry = OpenName::account().then(".dkr.ecr.").then(region_of(resource)).then(".amazonaws.com/");
                Some(registry.then(self.name(resource)?))
            }
            (_, "arn") => self.arn(resource),
            (_, "id") if naming_of(resource)?.id_is_arn => self.arn(resource),
            (_, name) if name == "id" || name == naming_of(resource)?.argument => self.name(resource),
            _ => None,
        }
    }
}

fn region_of(resource: &Resource) -> OpenName {
    OpenName::region(resource.region().and_then(Value::as_str))
}

/// Secrets Manager ends each ARN with six characters of its own.
pub fn secret_suffix() -> OpenName {
    (0..6).fold("-".into(), |suffix: OpenName, _| suffix.then(OpenName::gap(GapKind::Letter, "?")))
}
