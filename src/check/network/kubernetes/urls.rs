//! The URLs that a pod's containers are given, in variables, arguments and mounted ConfigMaps.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::pod::{ConfigMaps, Pod, command_line};
use crate::check::model::url::Authority;
use crate::check::{Endpoint, Host, Protocol};
use crate::document::Node;
use crate::source::Span;

/// A URL in an option or variable with one of these in its name says where the pod is found or whom it trusts, and is not dialled.
const NOT_DIALLED: [&str; 9] =
    ["listen", "bind", "advertise", "issuer", "audience", "origin", "redirect", "external-url", "root-url"];

/// In a file, a setting with one of these in its name holds a URL that is for people, or is only an identifier.
const FOR_READERS: &str = "docs documentation runbook schema xmlns homepage link description summary help license public external callback icon logo return rewrite";
/// Files with these endings are served or shown, and configure nothing.
const CONTENT: &str = "md txt html htm css js svg crt pem";

const SCHEME_PORTS: [(&str, u16); 8] = [
    ("postgres", 5432),
    ("postgresql", 5432),
    ("mysql", 3306),
    ("redis", 6379),
    ("mongodb", 27017),
    ("amqp", 5672),
    ("nats", 4222),
    ("ldap", 389),
];

impl<'a> Pod<'a> {
    /// Where the URLs in the containers' variables, arguments and files lead, each with the name that it is given under.
    pub fn urls(&self, config_maps: &ConfigMaps<'a>) -> Vec<(String, Endpoint)> {
        let mut urls = Vec::new();
        for container in self.containers() {
            let variables = self.variables(container, config_maps);
            let values: HashMap<&str, &str> =
                variables.iter().filter_map(|(name, value)| Some((*name, value.as_str()?))).collect();
            for (name, value) in &variables {
                urls.extend(urls_in(value, name, &values));
            }
            let mut before = "";
            for word in command_line(container) {
                urls.extend(urls_in(
                    word,
                    if before.starts_with('-') && !before.contains('=') { before } else { "" },
                    &values,
                ));
                before = word.as_str().unwrap_or_default();
            }
        }
        for (name, file) in self.mounted_files(config_maps) {
            // A Corefile's upstreams are traced as nameservers.
            let is_corefile = self.corefile.as_ref().is_some_and(|corefile| corefile.place == file.span);
            match name.rsplit('.').next().unwrap_or_default() {
                ending if is_corefile || CONTENT.split(' ').any(|content| content == ending) => {}
                ending if ending == "sh" || file.as_str().is_some_and(|text| text.starts_with("#!")) => {
                    urls.extend(urls_in(file, name, &HashMap::new()))
                }
                _ => urls.extend(settings_in(file).into_iter().map(|endpoint| (name.to_owned(), endpoint))),
            }
        }
        urls
    }

    /// The entries of ConfigMaps that some container sees as files, by their keys.
    fn mounted_files(&self, config_maps: &ConfigMaps<'a>) -> Vec<(&'a str, &'a Node)> {
        let mounts = self.containers().flat_map(|container| container.items_at("volumeMounts"));
        let mounts = mounts.into_group_map_by(|mount| mount.str_at("name"));
        let mut files = Vec::new();
        for volume in self.list("volumes") {
            let Some(mounts) = mounts.get(&volume.str_at("name")) else { continue };
            for source in
                [volume].into_iter().chain(volume.items_at("projected.sources")).filter_map(|it| it.get("configMap"))
            {
                let data = source.str_at("name").and_then(|name| config_maps.get(&(self.namespace, name)).copied());
                let is_seen = |key: &str| {
                    let path = match source.items_at("items") {
                        [] => Some(key),
                        items => items
                            .iter()
                            .find(|item| item.str_at("key") == Some(key))
                            .and_then(|item| item.str_at("path")),
                    };
                    path.is_some_and(|path| {
                        mounts.iter().any(|mount| mount.str_at("subPath").is_none_or(|only| path.starts_with(only)))
                    })
                };
                let entries = data.into_iter().flat_map(Node::entries);
                files
                    .extend(entries.filter(|entry| is_seen(&entry.key)).map(|entry| (entry.key.as_str(), &entry.node)));
            }
        }
        files
    }

    fn variables(&self, container: &'a Node, config_maps: &ConfigMaps<'a>) -> Vec<(&'a str, &'a Node)> {
        let data = |reference: &'a Node| config_maps.get(&(self.namespace, reference.str_at("name")?)).copied();
        let imported = container
            .items_at("envFrom")
            .iter()
            .filter_map(|source| data(source.get("configMapRef")?))
            .flat_map(Node::entries);
        let own = container.items_at("env").iter().filter_map(|variable| {
            let referred = || {
                variable
                    .at("valueFrom.configMapKeyRef")
                    .and_then(|reference| data(reference)?.get(reference.str_at("key")?))
            };
            Some((variable.str_at("name")?, variable.get("value").or_else(referred)?))
        });
        imported.map(|entry| (entry.key.as_str(), &entry.node)).chain(own).collect()
    }
}

/// Fills in `$(NAME)`, as the kubelet does.
fn expanded(text: &str, values: &HashMap<&str, &str>) -> String {
    let mut pieces = text.split("$(");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        match piece
            .split_once(')')
            .and_then(|(name, rest)| Some((values.get(name).filter(|value| value.len() < 1024)?, rest)))
        {
            Some((value, rest)) => done + value + rest,
            None => done + "$(" + piece,
        }
    })
}

fn urls_in(node: &Node, given_as: &str, values: &HashMap<&str, &str>) -> Vec<(String, Endpoint)> {
    let text = expanded(node.as_str().unwrap_or_default(), values);
    // In a script, a URL may as well be in a comment or a message.
    let lines = text.lines().filter(|line| !["#", "echo "].iter().any(|start| line.trim_start().starts_with(start)));
    let mut urls = Vec::new();
    for word in lines.flat_map(str::split_whitespace).filter(|word| word.contains("://")) {
        let name =
            word.split_once('=').map(|(option, _)| option).filter(|option| option.starts_with('-')).unwrap_or(given_as);
        if hints(name, NOT_DIALLED) {
            continue;
        }
        let candidates = word.split([',', '=', '"', '\'', ';']).filter(|candidate| candidate.contains("://"));
        urls.extend(candidates.filter_map(|url| Some((name.to_owned(), endpoint(url, &node.span)?))));
    }
    urls
}

fn hints<'h>(name: &str, hints: impl IntoIterator<Item = &'h str>) -> bool {
    let bare = |text: &str| text.to_ascii_lowercase().replace(['-', '_'], "");
    let name = bare(name);
    hints.into_iter().any(|hint| name.contains(&bare(hint)))
}

/// The URLs that are the values of settings, in a configuration file of any format. One in a comment or a sentence is not.
fn settings_in(file: &Node) -> Vec<Endpoint> {
    let (mut endpoints, mut name) = (Vec::new(), "");
    let text = file.as_str().unwrap_or_default();
    let outside_comments = text.split("<!--").map(|piece| piece.split_once("-->").map_or(piece, |(_, after)| after));
    for line in outside_comments.flat_map(str::lines) {
        let words = line.split_whitespace().take_while(|word| !["#", "//", ";"].iter().any(|it| word.starts_with(it)));
        // More than two words in a row before a URL make a sentence.
        let mut words_in_row = 0;
        for word in words {
            words_in_row +=
                usize::from(word.contains(char::is_alphanumeric) && !word.contains("://") && !word.contains("=\""));
            for token in word
                .split([',', '=', '"', '\'', ';', '[', '{', '<', '>'])
                .filter(|token| token.contains(char::is_alphanumeric))
            {
                if !token.contains("://") {
                    // It lasts to the next line, for the items of a list.
                    name = if token.contains(char::is_alphabetic) { token } else { name };
                } else if words_in_row <= 2 && !hints(name, NOT_DIALLED.into_iter().chain(FOR_READERS.split(' '))) {
                    endpoints.extend(endpoint(token.trim_end_matches([']', '}']), &file.span));
                }
            }
            if word.ends_with([',', '{', ';']) {
                words_in_row = 0;
            }
        }
    }
    // nginx's name for a group of servers is no host.
    let words = text.split(|c: char| c.is_whitespace() || c == '{').tuple_windows();
    let groups: HashSet<&str> = words.filter(|(word, _)| *word == "upstream").map(|(_, name)| name).collect();
    endpoints.retain(|endpoint| !groups.contains(endpoint.host.to_string().as_str()));
    endpoints
}

fn endpoint(url: &str, written: &Span) -> Option<Endpoint> {
    let authority = Authority::parse(url);
    let usual = || {
        SCHEME_PORTS
            .iter()
            .find(|(scheme, _)| authority.port.is_none() && authority.scheme == Some(scheme))
            .map(|(_, port)| *port)
    };
    let (host, port) = (Host::parse(authority.host), authority.port_number().or_else(usual)?);
    let is_plain = !authority.host.is_empty()
        && authority.host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte));
    let protocol = if authority.scheme == Some("udp") { Protocol::Udp } else { Protocol::Tcp };
    (is_plain && !host.is_loopback()).then(|| Endpoint {
        protocol,
        written: Some(written.narrow(authority.host).first_line()),
        ..Endpoint::tcp(host, port)
    })
}
