//! What one machine, or Terraform, leaves for another machine to fetch: in S3, Parameter Store, Secrets Manager or a file.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::Boot;
use crate::check::model::url::Authority;
use crate::check::programs::Arguments;
use crate::check::{Host, Machine};
use crate::net::is_private;
use crate::terraform::{Configuration, Mode, Value};
use crate::userdata::{Step, Text};

/// Where something is kept. Buckets and hosts are not told apart, as their names are often known only after apply.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
pub enum Key {
    #[strum(to_string = "the object {0}")]
    Object(String),
    #[strum(to_string = "the parameter {0}")]
    Parameter(String),
    #[strum(to_string = "the secret {0}")]
    Secret(String),
    /// A file of this name on a cluster's first machine, fetched over SSH or HTTP.
    #[strum(to_string = "the file {0}")]
    File(String),
    /// What this command prints there, when it is run over SSH.
    #[strum(to_string = "what `{0}` prints")]
    Output(String),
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
                    Some((Key::Parameter(named(spelled("name")?)), value.clone()))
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
        let objects = self.0.iter().filter_map(|(key, value)| match key {
            Key::Object(key) => Some((key.as_str(), value)),
            _ => None,
        });
        objects.sorted_by_key(|(key, _)| *key)
    }

    /// Adds the joins and addresses that a machine leaves at the `wanted` keys, and gives those keys. Of several
    /// machines, the first counts.
    pub fn learn(&mut self, machine: &Machine<'_>, boot: &Boot, wanted: &HashSet<Key>) -> Vec<Key> {
        let puts = boot.puts().filter(|(key, _)| wanted.contains(key));
        let puts = puts.map(|(key, text)| (key, boot.as_fetched(&text, machine)));
        let held = wanted.iter().filter(|_| boot.founds_cluster()).filter_map(|key| match key {
            Key::File(name) => Some((key.clone(), boot.as_fetched(&boot.transcript.file(name)?.text, machine))),
            Key::Output(command) => Some((key.clone(), boot.printed_join(command, machine))),
            _ => None,
        });
        let mut keys = Vec::new();
        for (key, value) in puts.chain(held).filter_map(|(key, value)| Some((key, value?))) {
            self.0.entry(key.clone()).or_insert(value);
            keys.push(key);
        }
        keys
    }
}

/// The key that `step` fetches. `spell` writes Terraform's symbols out.
pub fn fetched_by(step: &Step, spell: impl Fn(&str) -> String) -> Option<Key> {
    let file = |path: &str| {
        path.rsplit(['/', ':']).next().filter(|name| !name.is_empty()).map(|name| Key::File(name.to_owned()))
    };
    let words = step.arguments();
    match step.program() {
        "aws" => fetched_from_aws(&Arguments::parse(words, VALUED), spell),
        "scp" => file(words.iter().rev().nth(1).filter(|source| source.contains(':'))?),
        "ssh" => {
            let line = words.iter().map(|word| spell(word)).join(" ");
            let read = line.split_once(" cat ").and_then(|(_, path)| file(path.trim()));
            read.or(Some(Key::Output(line)))
        }
        "curl" | "wget" => {
            let url = words.iter().find(|word| word.contains("://"))?;
            let host = Authority::parse(url).host;
            let is_inside = spell(host) != host || matches!(Host::parse(host), Host::Ip(ip) if is_private(ip));
            file(url).filter(|_| is_inside)
        }
        _ => None,
    }
}

fn fetched_from_aws(arguments: &Arguments, spell: impl Fn(&str) -> String) -> Option<Key> {
    let value = |command, option| arguments.after(command).and(arguments.value(option)).map(|name| named(spell(name)));
    if let Some([from, ..]) = arguments.after("s3 cp") {
        return object_key(&spell(from));
    }
    (arguments.after("s3api get-object").and(arguments.value("--key")).map(|key| Key::Object(spell(key))))
        .or(value("ssm get-parameter|get-parameters", "--name --names").map(Key::Parameter))
        .or(value("secretsmanager get-secret-value", "--secret-id").map(Key::Secret))
}

/// A parameter or a secret is the same whichever of its resource's attributes names it.
fn named(name: String) -> String {
    let resource = [".arn}", ".id}", ".name}"].into_iter().find_map(|ending| name.strip_suffix(ending));
    resource.map_or(name.clone(), |resource| format!("{resource}}}"))
}

fn object_key(url: &str) -> Option<Key> {
    Some(Key::Object(url.strip_prefix("s3://")?.split_once('/')?.1.to_owned()))
}

impl Boot {
    pub fn fetched_keys(&self) -> impl Iterator<Item = Key> {
        self.transcript.steps.iter().filter_map(|step| fetched_by(step, |text| self.spell(text)))
    }

    pub fn stores(&self, key: &Key) -> bool {
        self.puts().any(|(own, _)| own == *key)
    }

    fn puts(&self) -> impl Iterator<Item = (Key, Text)> {
        self.transcript.steps.iter().filter(|step| step.program() == "aws").filter_map(|step| self.put_by(step))
    }

    /// Where `step` stores something, and what.
    fn put_by(&self, step: &Step) -> Option<(Key, Text)> {
        let arguments = Arguments::parse(step.arguments(), VALUED);
        let file = |path: &str| Some(self.transcript.file(path)?.text.clone());
        let value = |option| {
            let value = arguments.value(option)?;
            value.strip_prefix("file://").map_or_else(|| Some(value.clone()), file)
        };
        let name = |option| arguments.value(option).map(|name| named(self.spell(name)));
        if let Some([from, to]) = arguments.after("s3 cp") {
            let is_folder = to.ends_with('/') || to.matches('/').count() == 2;
            let name = from.rsplit('/').next().filter(|_| is_folder).map(|name| format!("/{name}"));
            let key = object_key(&self.spell(&format!("{}{}", to.trim_end_matches('/'), name.unwrap_or_default())))?;
            return Some((key, if from.as_str() == "-" { step.input.clone()? } else { file(from)? }));
        }
        if arguments.after("s3api put-object").is_some() {
            return Some((Key::Object(self.spell(arguments.value("--key")?)), file(arguments.value("--body")?)?));
        }
        if arguments.after("ssm put-parameter").is_some() {
            return Some((Key::Parameter(name("--name")?), value("--value")?));
        }
        arguments.after("secretsmanager put-secret-value|update-secret|create-secret")?;
        Some((Key::Secret(name("--secret-id --name")?), value("--secret-string")?))
    }
}
