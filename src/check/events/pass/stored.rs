//! What a step fetches from, or leaves for, another machine: in S3, Parameter Store, Secrets Manager or a file.

use itertools::Itertools;

use super::{Followed, Invocation, handover};
use crate::check::Host;
use crate::check::events::{EventKind, Key, Ticket};
use crate::check::model::url::Authority;
use crate::check::programs::CommandLine;
use crate::net::is_private;
use crate::userdata::{Step, Text};

pub fn events(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    let mut keys = Vec::from_iter(fetched_by(run.step, |text| boot.spell(text)));
    if let Some((from, to)) = copied_folders(run) {
        // Of a whole folder, only what later steps name matters.
        let later = boot.transcript.steps.iter().skip(run.index + 1).flat_map(|step| &step.words);
        let names = later.filter_map(|word| word.strip_prefix(&to)).unique();
        keys.extend(names.filter_map(|name| object_key(&boot.spell(&format!("{from}{name}")))));
    }
    keys.into_iter().map(EventKind::Fetches).chain(ticket(run).map(EventKind::Issues)).collect()
}

/// From where and to where `run` copies a whole folder with the AWS CLI. Each ends in a slash.
pub fn copied_folders(run: &Invocation<'_>) -> Option<(String, String)> {
    let command = if run.arguments.has("--recursive") { "s3 cp" } else { "s3 sync" };
    let [from, to] = run.after("aws", command)? else { return None };
    if run.arguments.has("--exclude") {
        return None;
    }
    let as_folder = |path: &Text| format!("{}/", path.trim_end_matches('/'));
    Some((as_folder(from), as_folder(to)))
}

fn ticket(run: &Invocation<'_>) -> Option<Ticket> {
    if run.program() == "kubeadm" && run.arguments.has("--print-join-command") {
        return Some(Ticket::JoinCommand);
    }
    let operands = run.after("k8s", "get-join-token")?;
    let is_for_worker = run.words.iter().any(|word| matches!(word.as_str(), "--worker" | "--worker=true"));
    Some(Ticket::Token { host: operands.first().map(|name| name.to_string()), is_for_worker })
}

/// The key that `step` fetches. `spell` writes Terraform's symbols out.
pub fn fetched_by(step: &Step, spell: impl Fn(&str) -> String) -> Option<Key> {
    let words = step.arguments();
    match (step.program(), words) {
        ("aws", _) => fetched_from_aws(&Invocation::of(0, step).arguments, spell),
        ("scp", [.., source, _]) if source.contains(':') => file_key(source),
        ("ssh", _) => {
            let line = words.iter().map(|word| spell(word)).join(" ");
            match line.split_once(" cat ") {
                Some((_, path)) => file_key(path.trim()),
                None => handover::printed_by(&line).map(|(command, _)| Key::Output(command)),
            }
        }
        ("curl" | "wget", _) => {
            if let Some((_, key)) = words.iter().find_map(|word| word.split_once("/instance/attributes/")) {
                return Some(Key::Metadata(key.split('?').next().unwrap_or(key).to_owned()));
            }
            let url = words.iter().find(|word| word.contains("://"))?;
            let host = Authority::parse(url).host;
            let is_inside = spell(host) != host || matches!(Host::parse(host), Host::Ip(ip) if is_private(ip));
            if is_inside { file_key(url) } else { None }
        }
        _ => None,
    }
}

pub fn file_key(path: &str) -> Option<Key> {
    let name = path.rsplit(['/', ':']).next().filter(|name| !name.is_empty())?;
    Some(Key::File(name.to_owned()))
}

fn fetched_from_aws(arguments: &CommandLine, spell: impl Fn(&str) -> String) -> Option<Key> {
    let value = |command, option| arguments.after(command).and(arguments.value(option)).map(|value| spell(value));
    if let Some([from, ..]) = arguments.after("s3 cp") {
        object_key(&spell(from))
    } else if let Some(key) = value("s3api get-object", "--key") {
        Some(Key::Object(key))
    } else if let Some(name) = value("ssm get-parameter|get-parameters", "--name --names") {
        Some(Key::Parameter(Key::name(name)))
    } else {
        value("secretsmanager get-secret-value", "--secret-id").map(|name| Key::Secret(Key::name(name)))
    }
}

pub fn object_key(url: &str) -> Option<Key> {
    let (_bucket, key) = url.strip_prefix("s3://")?.split_once('/')?;
    Some(Key::Object(key.to_owned()))
}

/// Where `run` stores something, and what.
pub fn put_by<'a>(boot: &'a Followed, run: &'a Invocation<'a>) -> Vec<(Key, &'a Text)> {
    let Some((from, to)) = copied_folders(run) else { return Vec::from_iter(one_put_by(boot, run)) };
    let mut stored = Vec::new();
    for (path, file) in &boot.transcript.files {
        if let Some(name) = path.strip_prefix(&from)
            && let Some(key) = object_key(&boot.spell(&format!("{to}{name}")))
            && file.after_steps <= run.index
        {
            stored.push((key, &file.text));
        }
    }
    stored
}

fn one_put_by<'a>(boot: &'a Followed, run: &'a Invocation<'a>) -> Option<(Key, &'a Text)> {
    let arguments = &run.arguments;
    let name = |option| arguments.value(option).map(|name| Key::name(boot.spell(name)));
    let value = |option| {
        let value = arguments.value(option)?;
        value.strip_prefix("file://").map_or(Some(value), |path| boot.file_named(run, path))
    };
    if let Some([from, to]) = run.after("aws", "s3 cp") {
        let mut url = to.trim_end_matches('/').to_owned();
        let is_folder = to.ends_with('/') || to.matches('/').count() == 2;
        if is_folder {
            url = format!("{url}/{}", from.rsplit('/').next()?);
        }
        return Some((object_key(&boot.spell(&url))?, boot.file_named(run, from)?));
    }
    if run.after("aws", "s3api put-object").is_some() {
        let key = Key::Object(boot.spell(arguments.value("--key")?));
        return Some((key, boot.file_named(run, arguments.value("--body")?)?));
    }
    if run.after("aws", "ssm put-parameter").is_some() {
        return Some((Key::Parameter(name("--name")?), value("--value")?));
    }
    run.after("aws", "secretsmanager put-secret-value|update-secret|create-secret")?;
    Some((Key::Secret(name("--secret-id --name")?), value("--secret-string")?))
}
