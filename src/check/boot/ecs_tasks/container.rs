//! What ECS dials and calls in order to start one container.

use crate::check::boot::{MachineBoot, aws};
use crate::check::model::database;
use crate::check::model::url::{Authority, registry_of};
use crate::check::{ApiCall, CallSubject, Endpoint, Host, Need, NeedKind, Obstacle};
use crate::terraform::{Resource, Value};

const NFS_PORT: u16 = 2049;
/// It stands in for a registry that is not known.
const DOCKER_HUB: &str = "registry-1.docker.io";

/// What the containers of one task need.
pub struct TaskStart<'t> {
    region: Option<&'t str>,
    /// The logins and the secrets do not go through the task's own interface.
    has_second_interface: bool,
    pub boot: MachineBoot,
}

/// The provider takes a container's keys in any case.
fn field<'v>(object: &'v Value, name: &str) -> Option<&'v Value> {
    let entry = object.entries().iter().find(|entry| entry.name.eq_ignore_ascii_case(name))?;
    Some(&entry.value).filter(|value| !value.is_null())
}

fn items<'v>(object: &'v Value, name: &str) -> &'v [Value] {
    field(object, name).map_or(&[], Value::items)
}

/// What a value starts with, where it is not written out.
enum Opening {
    Written(String),
    /// An attribute of a resource of this type.
    Reference(String),
    Unknown,
}

impl Opening {
    fn of(value: &Value) -> Self {
        let script = value.script();
        match script.placeholders_in(script.text()).next() {
            Some((range, first)) if range.start == 0 => match first.symbol.root() {
                Ok(reference) => Self::Reference(reference.address.kind().to_owned()),
                Err(_) => Self::Unknown,
            },
            _ => Self::Written(script.text().to_owned()),
        }
    }
}

/// The region that an ARN or a host name has after `marker`, if it is written out.
fn region_after(value: &Value, marker: &str) -> Option<String> {
    let text = value.spelled();
    let region = text.split_once(marker)?.1.split([':', '.']).next()?;
    (!region.is_empty() && !region.contains('$')).then(|| region.to_owned())
}

impl<'t> TaskStart<'t> {
    pub fn new(region: Option<&'t str>, has_second_interface: bool) -> Self {
        Self { region, has_second_interface, boot: MachineBoot::default() }
    }

    pub fn pull_image(&mut self, container: &Value) {
        let Some(image) = field(container, "image") else { return };
        let spelled = image.spelled();
        let is_repository = matches!(Opening::of(image), Opening::Reference(kind) if kind == "aws_ecr_repository");
        if is_repository || spelled.contains(".dkr.ecr.") {
            return self.pull_from_ecr(image);
        }
        // A tag that is not known leaves the registry as it is.
        let start = spelled.split_once('/').map_or(spelled.split(':').next().unwrap_or_default(), |(start, _)| start);
        let registry = if start.contains("${") { DOCKER_HUB } else { registry_of(&spelled) };
        let endpoint = Authority::parse(registry).endpoint(443);
        let mut need = Need::download("its image", endpoint.written_at(image.span().first_line()));
        if start.contains("${")
            && let Some(unknown) = image.why_unknown()
        {
            let reason = format!("{unknown}, so the image may come from the internet");
            need.doubt = Some(Obstacle::unknown(reason, unknown.help()).at(unknown.span().first_line()));
            self.note("an image's registry is not known, and is taken to be on the internet");
        }
        self.dial(need);
    }

    fn pull_from_ecr(&mut self, image: &Value) {
        let region = region_after(image, ".dkr.ecr.").or(self.region.map(str::to_owned));
        let download =
            |purpose, service: &str| aws_need(purpose, service, region.as_deref(), image).of_kind(NeedKind::Download);
        let login = download("the ECR API", "api.ecr");
        self.call_from_agent(login, "ecr:GetAuthorizationToken", CallSubject::Nothing, image);

        let registry = download("its image", "*.dkr.ecr");
        for action in ["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"] {
            self.boot.calls.push(ApiCall::over(&registry, action, CallSubject::Image).named(image.clone()));
        }
        self.dial(registry);

        let layers = download("the image's layers in S3", &aws::image_layers(region.as_deref()));
        let call = ApiCall::over(&layers, "s3:GetObject", CallSubject::ImageLayers);
        self.boot.calls.push(ApiCall { region, ..call });
        self.dial(layers);
    }

    /// All that only the execution role can fetch, on Fargate and on a host alike.
    pub fn fetch_secrets(&mut self, container: &Value) {
        let for_logs = field(container, "logConfiguration").map_or(&[][..], |logs| items(logs, "secretOptions"));
        for secret in items(container, "secrets").iter().chain(for_logs) {
            self.fetch_secret(field(secret, "valueFrom").unwrap_or(secret));
        }
        if let Some(login) = field(container, "repositoryCredentials").and_then(|it| field(it, "credentialsParameter"))
        {
            self.fetch_from_secrets_manager(login);
        }
        for object in items(container, "environmentFiles").iter().filter_map(|file| field(file, "value")) {
            let need = aws_need("its environment file", "s3", self.region, object);
            self.boot.calls.push(ApiCall::over(&need, "s3:GetObject", CallSubject::Object).named(object.clone()));
            self.dial(need);
        }
    }

    fn fetch_secret(&mut self, name: &Value) {
        match Opening::of(name) {
            Opening::Reference(kind) if kind.starts_with("aws_secretsmanager_") => {
                self.fetch_from_secrets_manager(name)
            }
            Opening::Written(text) if text.contains(":secretsmanager:") => self.fetch_from_secrets_manager(name),
            Opening::Reference(kind) if kind == "aws_ssm_parameter" => self.fetch_parameter(name),
            Opening::Written(_) => self.fetch_parameter(name),
            Opening::Reference(_) | Opening::Unknown => {
                let Some(unknown) = name.why_unknown() else { return };
                let reason = format!("{unknown}, so the secret may be in Parameter Store or in Secrets Manager");
                let doubt = Obstacle::unknown(reason, unknown.help()).at(unknown.span().first_line());
                self.note("permissions not checked for a secret that is not known");
                if self.has_second_interface {
                    return;
                }
                for service in ["ssm", "secretsmanager"] {
                    self.dial(Need { doubt: Some(doubt.clone()), ..aws_need("a secret", service, self.region, name) });
                }
            }
        }
    }

    fn fetch_parameter(&mut self, name: &Value) {
        let region = region_after(name, ":ssm:");
        let need = aws_need("its secrets", "ssm", region.as_deref().or(self.region), name);
        self.call_from_agent(need, "ssm:GetParameters", CallSubject::DecryptedParameter, name);
    }

    fn fetch_from_secrets_manager(&mut self, name: &Value) {
        let region = region_after(name, ":secretsmanager:");
        let need = aws_need("its secrets", "secretsmanager", region.as_deref().or(self.region), name);
        self.call_from_agent(need, "secretsmanager:GetSecretValue", CallSubject::Secret, name);
    }

    pub fn open_logs(&mut self, container: &Value) {
        let Some(logs) = field(container, "logConfiguration") else { return };
        let Some(driver) = field(logs, "logDriver").filter(|driver| driver.as_str() == Some("awslogs")) else { return };
        let option = |name| field(logs, "options").and_then(|options| field(options, name));
        let region = option("awslogs-region").and_then(Value::as_str).or(self.region);
        let need = aws_need("its logs", "logs", region, driver);
        let mut actions = vec![("logs:CreateLogStream", CallSubject::LogStream)];
        if option("awslogs-create-group").and_then(Value::as_bool) == Some(true) {
            actions.push(("logs:CreateLogGroup", CallSubject::LogGroup));
        }
        for (action, subject) in actions {
            let call = ApiCall { region: region.map(str::to_owned), ..ApiCall::over(&need, action, subject) };
            self.boot.calls.push(call.named_if_given(option("awslogs-group")));
        }
        self.dial(need);
    }

    /// No container starts until its volumes on EFS are mounted.
    pub fn mount_volumes(&mut self, container: &Value, definition: &Resource) {
        let mounted = items(container, "mountPoints").iter().filter_map(|point| field(point, "sourceVolume"));
        for name in mounted {
            let is_it = |volume: &&Value| volume.get("name").is_some_and(|own| own.is_identical_to(name));
            let volume = definition.items_of("volume").iter().find(is_it);
            let settings = volume.and_then(|volume| volume.items_of("efs_volume_configuration").first());
            let Some(file_system) = settings.and_then(|settings| settings.get("file_system_id")) else { continue };
            match file_system.as_reference() {
                Some(made) if made.address.is_managed() => {
                    let endpoint = Endpoint::tcp(Host::of_reference(made), NFS_PORT);
                    self.dial(Need::one("its volume", endpoint.written_at(file_system.span().first_line())));
                }
                _ => self.note("not traced: a volume whose file system is not in the files"),
            }
        }
    }

    pub fn dial_databases(&mut self, container: &Value) {
        for value in items(container, "environment").iter().filter_map(|variable| field(variable, "value")) {
            for address in value.references().iter().filter(|reference| database::is_address(reference)) {
                let endpoint = Endpoint::tcp(Host::of_reference(address), 0).written_at(value.span().first_line());
                self.dial(database::handed_to_application(endpoint));
            }
        }
    }

    /// A call that old platforms make from an interface of AWS's own.
    fn call_from_agent(&mut self, need: Need, action: &str, subject: CallSubject, name: &Value) {
        let call = ApiCall::over(&need, action, subject).named(name.clone());
        if self.has_second_interface {
            return self.boot.calls.push(ApiCall { via: None, ..call });
        }
        self.boot.calls.push(call);
        self.dial(need);
    }

    fn dial(&mut self, need: Need) {
        let hosts = |need: &Need| need.endpoints.iter().map(ToString::to_string).collect::<Vec<_>>();
        if !self.boot.needs.iter().any(|known| hosts(known) == hosts(&need) && known.doubt.is_none()) {
            self.boot.needs.push(need);
        }
    }

    fn note(&mut self, note: &str) {
        if !self.boot.notes.iter().any(|known| known == note) {
            self.boot.notes.push(note.to_owned());
        }
    }
}

/// `cause` is the value that makes it needed.
fn aws_need(purpose: &str, service: &str, region: Option<&str>, cause: &Value) -> Need {
    Need::one(purpose, aws::service(service, region).written_at(cause.span().first_line()))
}
