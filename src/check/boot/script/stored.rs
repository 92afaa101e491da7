//! What one machine, or Terraform, stores in S3, Parameter Store or Secrets Manager for another machine to fetch.

use std::collections::HashMap;

use super::{Boot, kubeadm_addresses};
use crate::check::programs::clusters::API_PORT;
use crate::check::programs::{Arguments, Invocation};
use crate::check::{Host, Machine};
use crate::terraform::{Configuration, Mode, Value};
use crate::userdata::{Hole, Step, Text};

/// Where something is stored. Buckets are told apart too rarely to compare their names, which are often known only after apply.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Object(String),
    Parameter(String),
    Secret(String),
}

const VALUED: &str = "--region --profile --output --query --name --names --value --type --secret-id --secret-string \
    --bucket --key --body --acl --sse --sse-kms-key-id --key-id --tier --description --endpoint-url";

/// What is stored at each key.
#[derive(Default)]
pub struct Stored(HashMap<Key, Value>);

impl Stored {
    /// The objects that Terraform uploads, and the parameters to which it gives an address.
    pub fn by_terraform(configuration: &Configuration, open: impl Fn(&Value) -> Option<Value>) -> Self {
        let managed = configuration.resources.iter().filter(|resource| resource.address.mode() == Mode::Managed);
        let stored = managed.filter_map(|resource| {
            let spelled = |name| resource.get(name).map(Value::spelled);
            match resource.address.kind() {
                "aws_s3_object" | "aws_s3_bucket_object" => {
                    let key = spelled("key")?.trim_start_matches('/').to_owned();
                    let given = resource.get("content").or(resource.get("content_base64")).cloned();
                    // A bucket may hold archives, which are not worth opening.
                    let is_text = [".sh", ".ign", ".yaml", ".yml"].iter().any(|ending| key.ends_with(ending));
                    Some((Key::Object(key), given.or_else(|| open(resource.get("source").filter(|_| is_text)?))?))
                }
                // A plain value is as often a stand-in that a machine overwrites.
                "aws_ssm_parameter" => {
                    let value = resource.get("value").filter(|value| !value.references().is_empty())?;
                    Some((Key::Parameter(spelled("name")?), value.clone()))
                }
                _ => None,
            }
        });
        Self(stored.collect())
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.0.get(key)
    }

    pub fn objects(&self) -> impl Iterator<Item = (&str, &Value)> {
        let objects = self
            .0
            .iter()
            .filter_map(|(key, value)| if let Key::Object(key) = key { Some((key.as_str(), value)) } else { None });
        itertools::Itertools::sorted_by_key(objects, |(key, _)| *key)
    }

    /// Adds the join commands and addresses that a machine stores as it boots. Of several machines, the first counts.
    /// It gives their keys.
    pub fn learn(&mut self, machine: &Machine<'_>, boot: &Boot) -> Vec<Key> {
        let mut keys = Vec::new();
        for step in boot.transcript.steps.iter().filter(|step| step.program() == "aws") {
            let stored = boot.put_by(step).and_then(|(key, text)| Some((key, boot.stored_value(&text, machine)?)));
            if let Some((key, value)) = stored {
                self.0.entry(key.clone()).or_insert(value);
                keys.push(key);
            }
        }
        keys
    }
}

/// The key that `step` fetches. `spell` writes Terraform's symbols out.
pub fn fetched_by(step: &Step, spell: impl Fn(&str) -> String) -> Option<Key> {
    let arguments = (step.program() == "aws").then(|| Arguments::parse(step.arguments(), VALUED))?;
    let value = |option| arguments.value(option).map(|name| spell(name));
    if let Some([from, ..]) = arguments.after("s3 cp") {
        return object_key(&spell(from));
    }
    let parameter = arguments.after("ssm get-parameter|get-parameters").and_then(|_| value("--name --names"));
    let secret = arguments.after("secretsmanager get-secret-value").and_then(|_| value("--secret-id"));
    parameter.map(Key::Parameter).or(secret.map(Key::Secret))
}

fn object_key(url: &str) -> Option<Key> {
    Some(Key::Object(url.strip_prefix("s3://")?.split_once('/')?.1.to_owned()))
}

impl Boot {
    pub fn fetched_keys(&self) -> impl Iterator<Item = Key> {
        self.transcript.steps.iter().filter_map(|step| fetched_by(step, |text| self.spell(text)))
    }

    /// Where `step` stores something, and what.
    fn put_by(&self, step: &Step) -> Option<(Key, Text)> {
        let arguments = Arguments::parse(step.arguments(), VALUED);
        let file = |path: &str| Some(self.transcript.file(path)?.text.clone());
        let value = |option| {
            let value = arguments.value(option)?;
            value.strip_prefix("file://").map_or_else(|| Some(value.clone()), file)
        };
        let name = |option| arguments.value(option).map(|name| self.spell(name));
        if let Some([from, to]) = arguments.after("s3 cp") {
            let whole =
                if to.ends_with('/') { format!("{}{}", to.as_str(), from.rsplit('/').next()?) } else { to.to_string() };
            return Some((
                object_key(&self.spell(&whole))?,
                if from.as_str() == "-" { step.input.clone()? } else { file(from)? },
            ));
        }
        if arguments.after("ssm put-parameter").is_some() {
            return Some((Key::Parameter(name("--name")?), value("--value")?));
        }
        arguments.after("secretsmanager put-secret-value|update-secret|create-secret")?;
        Some((Key::Secret(name("--secret-id --name")?), value("--secret-string")?))
    }

    /// `text` as another machine would fetch it, if it tells where to join.
    fn stored_value(&self, text: &Text, machine: &Machine<'_>) -> Option<Value> {
        let span = self.locate(text.place().as_ref()).or(machine.place.clone())?;
        let own = Value::attribute_of(&machine.resource?.address, "private_ip", &span);
        let literal = |text: &str| Value::string(text, &span);
        let restored =
            |text: &str| self.script.as_ref().map_or_else(|| literal(text), |script| script.restore(text, &span));
        let with_own_address = |text: &str| {
            let mut parts = Vec::new();
            for piece in text.split_inclusive(Hole::is_mark) {
                let (known, mark) = piece.split_at(piece.trim_end_matches(Hole::is_mark).len());
                parts.push(restored(known));
                if !mark.is_empty() {
                    parts.push(if self.is_own_address(mark) { own.clone() } else { literal("${STORED_VALUE}") });
                }
            }
            Value::joined(&parts, &span)
        };
        let mut sources =
            self.transcript.sources(text).into_iter().filter_map(|index| self.transcript.steps.get(index));
        let prints_join = |step: &Step| {
            step.program() == "kubeadm"
                && step.arguments().iter().any(|word| matches!(word.as_str(), "init" | "--print-join-command"))
        };
        if !text.contains("kubeadm join") && sources.any(prints_join) {
            let founder = self.members().iter().find(|member| member.founds);
            let runs = Invocation::all(&self.transcript);
            let init = runs.iter().filter(|run| run.after("kubeadm", "init").is_some());
            let endpoint = init.flat_map(|run| kubeadm_addresses(self, run)).next();
            let address = endpoint.map_or(own.clone(), |endpoint| with_own_address(&endpoint));
            let port = founder.and_then(|founder| founder.serves.first()?.1).unwrap_or(API_PORT);
            let has_port = address.script().text().contains(':');
            let rest = if has_port { String::new() } else { format!(":{port}") };
            // Which of the two commands was cut from kubeadm's output is not known, so the role stays open.
            return Some(Value::joined(
                &[literal("kubeadm join "), address, literal(&format!("{rest} \"$STORED_OPTIONS\"\n"))],
                &span,
            ));
        }
        let value = with_own_address(text);
        let names_machine = !value.references().is_empty()
            || machine.address.is_some_and(|own| text.contains(&Host::Ip(own).to_string()));
        (names_machine || text.contains("kubeadm join")).then_some(value)
    }
}
