//! A cloud-config as cloud-init loads it, with the place of each value.

use indexmap::IndexMap;

use super::first_line;
use crate::document::{self, Node};
use crate::source::Span;
use crate::userdata::shell::Shell;
use crate::userdata::{Fate, Gap, Skip, Text, decode};

/// The mistakes that cloud-init's YAML parser refuses as surely as ours. It lets some others pass.
const REFUSED: [&str; 5] =
    ["mapping values are not allowed", "expected key", "expected ':'", "expected '-'", "unknown escape character"];

#[derive(Clone, Debug, Default)]
pub struct Yaml {
    pub value: YamlValue,
    /// The place of its key, if it has one.
    pub place: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub enum YamlValue {
    #[default]
    Null,
    Text(Text),
    /// A number or a boolean, with its spelling and whether it is true.
    Other(Text, bool),
    List(Vec<Yaml>),
    /// With its spelling, if it is one line.
    Map(IndexMap<String, Yaml>, Option<Text>),
}

impl Yaml {
    fn new(node: &Node, place: Option<Span>, source: &Text) -> Self {
        let value = match &node.value {
            document::NodeValue::Scalar(scalar) => {
                // A bare `y` or `n` is text to cloud-init.
                let word = if scalar.text.len() > 1 { scalar.as_bool() } else { None };
                let truth = word.or(scalar.as_i64().map(|it| it != 0));
                match (source.scalar(node), truth) {
                    (None, _) => YamlValue::Null,
                    (Some(text), None) => YamlValue::Text(text),
                    (Some(text), Some(truth)) => YamlValue::Other(text, truth),
                }
            }
            document::NodeValue::List(items) => YamlValue::List(
                items.iter().map(|item| Self::new(item, source.place_of(item.span.range()), source)).collect(),
            ),
            document::NodeValue::Map(entries) => {
                let entry = |it: &document::MapEntry| {
                    let mut yaml = Self::new(&it.node, source.place_of(it.key_span.range()), source);
                    let after_key = source.get(it.key_span.range().end..).unwrap_or_default();
                    if let YamlValue::Text(text) = &mut yaml.value
                        && after_key.trim_start_matches([':', ' ']).starts_with("!!binary")
                        && let Ok(decoded) = decode::unpack(text)
                    {
                        *text = decoded;
                    }
                    (it.key.to_string(), yaml)
                };
                YamlValue::Map(
                    entries.iter().map(entry).collect(),
                    (entries.len() == 1).then(|| source.slice(node.span.first_line().range())),
                )
            }
        };
        Self { value, place }
    }

    /// The value under `key`, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().and_then(|entries| entries.get(key)).filter(|it| !matches!(it.value, YamlValue::Null))
    }

    pub fn entries(&self) -> Option<&IndexMap<String, Self>> {
        if let YamlValue::Map(entries, _) = &self.value { Some(entries) } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let YamlValue::List(items) = &self.value { items } else { &[] }
    }

    pub fn text(&self) -> Option<&Text> {
        if let YamlValue::Text(text) | YamlValue::Other(text, _) = &self.value { Some(text) } else { None }
    }

    pub fn is_true(&self) -> bool {
        match &self.value {
            YamlValue::Text(text) => ["true", "1", "on", "yes"].iter().any(|word| text.eq_ignore_ascii_case(word)),
            YamlValue::Other(_, truth) => *truth,
            _ => false,
        }
    }

    /// The values along a dotted path, in which `*` is any key or item.
    pub fn find(&self, path: &str) -> Vec<&Self> {
        path.split('.').fold(vec![self], |nodes, key| match key {
            "*" => nodes
                .iter()
                .flat_map(|it| it.items().iter().chain(it.entries().into_iter().flat_map(IndexMap::values)))
                .collect(),
            _ => nodes.iter().filter_map(|node| node.get(key)).collect(),
        })
    }

    pub fn texts(&self, path: &str) -> impl Iterator<Item = &Text> {
        self.find(path).into_iter().filter_map(Self::text)
    }
}

/// `None` for a part that is empty, or that cloud-init drops.
pub fn parse(text: &Text, shell: &mut Shell<'_>) -> Option<Yaml> {
    // A `---` may stand above the first key, and nowhere else.
    let mut later_lines = text.lines().filter(is_content).skip(1);
    if let Some(marker) = later_lines.find(|line| line.trim_end() == "---") {
        let reason = "a second YAML document starts here, so cloud-init drops the whole cloud-config";
        if shell.report(Skip::new(reason, "remove this `---`", text.part(marker).place())) == Fate::Dropped {
            return None;
        }
    }
    let mut config = Yaml::default();
    // A key that is given again replaces the first, just as a later part's does.
    for (index, piece) in cut_before_repeated_keys(text).iter().enumerate() {
        let documents = match piece.detached_yaml() {
            Ok(documents) => documents,
            Err(error) => {
                let problem = error.0.into_iter().next()?;
                return unreadable(
                    text,
                    &problem.message,
                    problem.labels.first().map(|label| label.span.clone()),
                    shell,
                );
            }
        };
        for document in &documents {
            let next = Yaml::new(document, first_line(piece), piece);
            if next.entries().is_none() {
                return unreadable(text, "it is not a map of keys", next.place, shell);
            }
            if index == 0 && documents.len() == 1 {
                config = next;
            } else {
                super::merge::add_repeated(&mut config, next, shell);
            }
        }
    }
    Some(config).filter(|config| config.entries().is_some())
}

fn is_content(line: &&str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

fn cut_before_repeated_keys(text: &Text) -> Vec<Text> {
    let margin = text.lines().find(is_content).map_or(0, |line| line.len() - line.trim_start().len());
    let (mut pieces, mut seen, mut start, mut at) = (Vec::new(), std::collections::HashSet::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        let unindented = line.split_at_checked(margin).filter(|(indent, _)| indent.bytes().all(|byte| byte == b' '));
        let key = unindented.and_then(|(_, rest)| rest.split_once(':'));
        let key = key
            .map(|(key, _)| key.trim_matches('"'))
            .filter(|key| key.bytes().all(|it| it.is_ascii_alphabetic() || it == b'_'));
        if let Some(key) = key.filter(|key| !seen.insert(*key)) {
            pieces.push(text.slice(start..at));
            (seen, start) = ([key].into(), at);
        }
        at += line.len();
    }
    pieces.push(text.slice(start..at));
    pieces
}

/// Notes why `text` cannot be read. If the caller overlooks that, each of its lines is given as a command.
fn unreadable(text: &Text, why: &str, place: Option<Span>, shell: &mut Shell<'_>) -> Option<Yaml> {
    // A value that is not known yet may stand for the lines that would make it valid.
    let stands_for_lines = |line: &str| line.split_whitespace().next().is_some_and(|word| shell.is_open(word));
    let is_open = text.lines().any(|line| {
        stands_for_lines(line)
            || line
                .trim_end()
                .rsplit_once(": ")
                .is_some_and(|(_, value)| shell.is_open(value) && !value.contains([' ', '/']))
    });
    if is_open || !REFUSED.iter().any(|refused| why.contains(refused)) {
        shell.add_gap(Gap { reason: format!("the cloud-config cannot be read: {why}"), place });
        return None;
    }
    let help = "correct the indentation here, and write any command that holds `: ` as a `- |` block";
    if shell.report(Skip::new(format!("cloud-init drops the whole cloud-config ({why})"), help, place)) == Fate::Dropped
    {
        return None;
    }
    let lines = text.lines().map(|line| line.trim().trim_start_matches("- ").trim_matches(['"', '\'', '|']));
    for line in lines {
        shell.run_script(text.part(line));
    }
    None
}
