//! A configuration file as a flat list of settings, whichever format it is in.
//!
//! A boot's files hold values that only Terraform or the machine knows, sometimes in place of whole lines. So where a
//! strict parser would give up, the lines that can be read still count.

use crate::check::events::pass::Followed;
use crate::check::events::pass::settings::setting_lines;
use crate::check::programs::software::ConfigFormat;
use crate::document::Node;
use crate::userdata::Text;

/// Far more than any configuration nests.
const MAX_DEPTH: usize = 32;

/// One way that a file can turn out.
#[derive(Default)]
pub struct FlatConfig {
    /// Each dotted path with a value at it. A map or a block has the value `true`, and each item of a list is a value.
    entries: Vec<(String, Text)>,
    /// The first word that stands for whole lines, which may set anything.
    pub unknown_line: Option<Text>,
}

impl FlatConfig {
    pub fn of(boot: &Followed, text: &Text, format: ConfigFormat) -> Self {
        let mut config = Self::default();
        match format {
            ConfigFormat::Yaml => config.read_yaml(boot, text),
            ConfigFormat::Hcl => config.read_hcl(boot, text),
            ConfigFormat::Variables => config.read_variables(boot, text),
        }
        config
    }

    pub fn values<'c>(&'c self, path: &'c str) -> impl Iterator<Item = &'c Text> {
        self.entries.iter().filter(move |(own, value)| own == path && !value.is_empty()).map(|(_, value)| value)
    }

    fn add_block(&mut self, path: &str, written: &Text) {
        self.entries.push((path.to_owned(), Text::derived("true", written.place())));
    }

    /// `true` if `key` is not known, and so is no key.
    fn note_unknown(&mut self, boot: &Followed, key: &Text) -> bool {
        let is_unknown = !boot.is_known(key);
        if is_unknown && self.unknown_line.is_none() {
            self.unknown_line = Some(key.clone());
        }
        is_unknown
    }

    fn read_variables(&mut self, boot: &Followed, text: &Text) {
        for line in setting_lines(text) {
            let (name, value) = line.split_once('=').unwrap_or((line, ""));
            if !self.note_unknown(boot, &text.part(name)) {
                self.entries.push((name.to_owned(), text.part(value.trim_matches(['"', '\'']))));
            }
        }
    }

    fn read_yaml(&mut self, boot: &Followed, text: &Text) {
        for line in setting_lines(text) {
            let first = line.split([' ', ':']).next().unwrap_or_default();
            self.note_unknown(boot, &text.part(first));
        }
        match text.detached_yaml() {
            Ok(documents) if documents.iter().all(|it| it.as_scalar().is_none() || it.is_null()) => {
                for document in &documents {
                    self.add_node(text, "", document);
                }
            }
            _ => self.read_yaml_lines(text),
        }
    }

    fn add_node(&mut self, text: &Text, path: &str, node: &Node) {
        if !node.is_null() {
            self.entries.extend(text.scalar(node).map(|value| (path.to_owned(), value)));
        }
        for item in node.items() {
            self.add_node(text, path, item);
        }
        if matches!(node.value, crate::document::NodeValue::Map(_)) {
            self.add_block(path, text);
        }
        // kubeadm lists a program's options in this form.
        if let (Some(name), Some(value)) = (node.str_at("name"), node.get("value")) {
            self.add_node(text, &below(path, name), value);
        }
        for entry in node.entries() {
            // k3s appends to a list whose key ends in `+`.
            self.add_node(text, &below(path, entry.key.trim_end_matches('+')), &entry.node);
        }
    }

    /// Tells by their indentation where the lines of a file that is no YAML belong.
    fn read_yaml_lines(&mut self, text: &Text) {
        let mut open: Vec<(usize, String)> = Vec::new();
        for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let content = line.trim_start_matches([' ', '-']);
            let depth = line.len() - content.len();
            let pair = content.split_once(": ").or(content.trim_end().strip_suffix(':').map(|key| (key, "")));
            let Some((key, value)) = pair else {
                if line.trim_start().starts_with("- ")
                    && let Some((_, path)) = open.last()
                {
                    self.entries.push((path.clone(), first_word(text, content)));
                }
                continue;
            };
            open.retain(|(outer, _)| *outer < depth);
            let parent = open.last().map_or("", |(_, path)| path);
            self.add_block(parent, &text.part(line));
            let path = below(parent, key.trim_matches('"'));
            self.entries.push((path.clone(), first_word(text, value)));
            open.push((depth, path));
        }
    }

    fn read_hcl(&mut self, boot: &Followed, text: &Text) {
        let mut tokens = hcl_tokens(text).into_iter().peekable();
        // JSON is a body in braces.
        tokens.next_if(|token| matches!(token, HclToken::Mark('{')));
        self.read_body(boot, &mut tokens, "", 0);
    }

    /// Reads `KEY = VALUE` and `KEY LABEL... { BODY }` up to the closing brace.
    fn read_body(&mut self, boot: &Followed, tokens: &mut impl Iterator<Item = HclToken>, outer: &str, depth: usize) {
        let mut path = outer.to_owned();
        while let Some(token) = tokens.next() {
            match token {
                HclToken::Mark('}') => return,
                HclToken::Word(word) if path == outer && self.note_unknown(boot, &word) => {}
                HclToken::Word(word) => {
                    if path != outer {
                        self.add_block(&path, &word);
                    }
                    path = below(&path, &word);
                }
                HclToken::Mark('=' | ':') => {
                    let Some(value) = tokens.next() else { return };
                    self.read_value(boot, value, tokens, &std::mem::replace(&mut path, outer.to_owned()), depth);
                }
                HclToken::Mark('{') => {
                    self.read_value(boot, token, tokens, &std::mem::replace(&mut path, outer.to_owned()), depth);
                }
                HclToken::Mark(_) => {}
            }
        }
    }

    fn read_value(
        &mut self,
        boot: &Followed,
        first: HclToken,
        tokens: &mut impl Iterator<Item = HclToken>,
        path: &str,
        depth: usize,
    ) {
        match first {
            HclToken::Word(value) => self.entries.push((path.to_owned(), value)),
            HclToken::Mark(_) if depth > MAX_DEPTH => {}
            HclToken::Mark('{') => {
                self.add_block(path, &Text::default());
                self.read_body(boot, tokens, path, depth + 1);
            }
            HclToken::Mark('[') => {
                while let Some(item) = tokens.next().filter(|token| !matches!(token, HclToken::Mark(']'))) {
                    self.read_value(boot, item, tokens, path, depth + 1);
                }
            }
            HclToken::Mark(_) => {}
        }
    }
}

fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

fn first_word(text: &Text, value: &str) -> Text {
    value.split_whitespace().next().map(|word| text.part(word.trim_matches(['"', '\'', ',']))).unwrap_or_default()
}

enum HclToken {
    Mark(char),
    /// A name, a number, or a string without its quotes.
    Word(Text),
}

const HCL_MARKS: [char; 7] = ['{', '}', '[', ']', '=', ':', ','];

fn hcl_tokens(text: &Text) -> Vec<HclToken> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let after = |end: &str| rest.split_once(end).map_or("", |(_, after)| after);
        rest = if first == '#' || rest.starts_with("//") {
            after("\n")
        } else if rest.starts_with("/*") {
            after("*/")
        } else if let Some(opening) = rest.strip_prefix("<<") {
            // No setting that matters is written as a here-document.
            let (word, body) = opening.trim_start_matches('-').split_once('\n').unwrap_or_default();
            tokens.push(HclToken::Word(Text::default()));
            body.split_once(word.trim()).map_or("", |(_, after)| after)
        } else if HCL_MARKS.contains(&first) {
            tokens.push(HclToken::Mark(first));
            &rest[1..]
        } else if let Some(inside) = rest.strip_prefix('"') {
            let is_end = |at: &usize| !inside[..*at].ends_with('\\');
            let end = inside.match_indices('"').map(|(at, _)| at).find(is_end).unwrap_or(inside.len());
            tokens.push(HclToken::Word(text.part(&inside[..end])));
            inside.get(end + 1..).unwrap_or_default()
        } else {
            let end =
                rest.find(|c: char| c.is_whitespace() || c == '"' || HCL_MARKS.contains(&c)).unwrap_or(rest.len());
            tokens.push(HclToken::Word(text.part(&rest[..end])));
            &rest[end..]
        };
        rest = rest.trim_start();
    }
    tokens
}
