//! A whole value as indented HCL or YAML, without its secrets.

use itertools::Itertools;

use super::node::{DiffNode, DiffScalar, DiffValue, ScalarKind, step_to};
use super::path::{PathStep, secrecy_at};
use super::read;
use super::text::without_last_newline;
use crate::secrets;

/// A list or a flow mapping up to this long stays on one line.
pub const ONE_LINE: usize = 60;
const INDENT: &str = "  ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Hcl,
    /// For JSON too, which it shows in fewer lines.
    Yaml,
}

/// `path` leads to the node, and is left as it was.
pub fn lines(node: &DiffNode, path: &mut Vec<PathStep>, syntax: Syntax) -> Vec<String> {
    let mut layout = ValueLayout { path, syntax };
    match (&node.value, syntax) {
        (DiffValue::Scalar(scalar), _) => layout.text(scalar).split('\n').map(str::to_owned).collect(),
        (DiffValue::Repeated(items), _) if items.len() == 1 => lines(&items[0], path, syntax),
        (DiffValue::Repeated(blocks), Syntax::Hcl) => {
            let kind = layout.path.last().map(PathStep::plain).unwrap_or_default();
            layout.blocks(&kind, blocks)
        }
        (DiffValue::Map(_), Syntax::Hcl) if call(node).is_none() => layout.entries(node),
        _ => match layout.value(node) {
            (first, rest) if first.is_empty() => outdented(rest).collect(),
            (first, rest) => std::iter::once(first).chain(rest).collect(),
        },
    }
}

/// Whether a node has parts or lines to lay out.
pub fn is_compound(node: &DiffNode) -> bool {
    match &node.value {
        DiffValue::Scalar(scalar) => {
            without_last_newline(&scalar.text).contains('\n') || read::decode(&scalar.text).is_some()
        }
        DiffValue::Map(entries) => !entries.is_empty(),
        _ => true,
    }
}

/// What follows a key on its line, and the lines below it.
type Laid = (String, Vec<String>);

struct ValueLayout<'a> {
    path: &'a mut Vec<PathStep>,
    syntax: Syntax,
}

impl ValueLayout<'_> {
    fn at<T>(&mut self, step: PathStep, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let laid = inside(self);
        self.path.pop();
        laid
    }

    fn value(&mut self, node: &DiffNode) -> Laid {
        let alone = |text: &str| (text.to_owned(), Vec::new());
        match (&node.value, self.syntax) {
            (DiffValue::Scalar(scalar), _) => self.scalar(scalar),
            (DiffValue::Lines(_), _) => (node.show(self.path), Vec::new()),
            (DiffValue::Map(entries), _) if entries.is_empty() => alone("{}"),
            (DiffValue::Map(_), Syntax::Yaml) => (String::new(), indented(self.entries(node)).collect()),
            (DiffValue::Map(_), Syntax::Hcl) => match call(node) {
                Some((name, arguments)) => self.call(name, arguments),
                None => bracketed("{", self.entries(node), "}"),
            },
            (DiffValue::List(items) | DiffValue::Repeated(items), _) if items.is_empty() => alone("[]"),
            (DiffValue::List(items) | DiffValue::Repeated(items), Syntax::Yaml) => {
                (String::new(), indented(self.items(items).into_iter().flat_map(yaml_item)).collect())
            }
            (DiffValue::List(items) | DiffValue::Repeated(items), Syntax::Hcl) => hcl_list("[", self.items(items), "]"),
        }
    }

    fn items(&mut self, items: &[DiffNode]) -> Vec<Laid> {
        items.iter().enumerate().map(|(index, item)| self.at(step_to(items, index), |it| it.value(item))).collect()
    }

    fn call(&mut self, name: &str, arguments: &[DiffNode]) -> Laid {
        match <[Laid; 1]>::try_from(self.items(arguments)) {
            Ok([(first, rest)]) => followed_by((format!("{name}({first}"), rest), ")"),
            Err(arguments) => hcl_list(&format!("{name}("), arguments, ")"),
        }
    }

    fn entries(&mut self, node: &DiffNode) -> Vec<String> {
        let DiffValue::Map(entries) = &node.value else { return Vec::new() };
        let mut lines = Vec::new();
        for (step, child) in entries.iter() {
            let key = step.plain();
            lines.extend(self.at(step.clone(), |layout| match (&child.value, layout.syntax) {
                (DiffValue::Repeated(blocks), Syntax::Hcl) => layout.blocks(&key, blocks),
                (_, Syntax::Hcl) => {
                    let is_word = key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
                    led_by(&if is_word { format!("{key} =") } else { format!("{key:?} =") }, layout.value(child))
                }
                (_, Syntax::Yaml) => led_by(&format!("{key}:"), layout.value(child)),
            }));
        }
        lines
    }

    /// A block's labels follow its kind after colons, as in `dynamic:ingress`.
    fn blocks(&mut self, kind: &str, blocks: &[DiffNode]) -> Vec<String> {
        let words =
            kind.split(':').zip(0..).map(|(word, at)| if at == 0 { word.to_owned() } else { format!("{word:?}") });
        let heading = words.collect_vec().join(" ");
        self.items(blocks).into_iter().flat_map(|block| led_by(&heading, block)).collect()
    }

    /// Encoded user-data is shown decoded.
    fn text(&self, scalar: &DiffScalar) -> String {
        let place = secrecy_at(self.path);
        match read::decode(&scalar.text) {
            Some((decoded, _)) if !scalar.is_secret(place) => {
                format!("(decoded from base64)\n{}", without_last_newline(&secrets::hide(&decoded)))
            }
            _ => without_last_newline(&scalar.hidden(place)).to_owned(),
        }
    }

    fn scalar(&self, scalar: &DiffScalar) -> Laid {
        let text = self.text(scalar);
        let lines = text.split('\n').map(str::to_owned);
        let shown = match (self.syntax, scalar.kind) {
            (_, ScalarKind::Code) => return (lines.clone().take(1).collect(), lines.skip(1).collect()),
            (Syntax::Hcl, _) if text.contains('\n') => return bracketed("<<-EOT", lines, "EOT"),
            (Syntax::Yaml, _) if text.contains('\n') => return ("|".to_owned(), indented(lines).collect()),
            (Syntax::Hcl, ScalarKind::Template) => format!("\"{text}\""),
            (Syntax::Hcl, _) => format!("{text:?}"),
            (Syntax::Yaml, _) if text == secrets::HIDDEN => text,
            (Syntax::Yaml, _) if text.starts_with(|c| "*&!{[|>'\"%@#".contains(c)) || text.contains(": ") => {
                format!("{text:?}")
            }
            (Syntax::Yaml, _) => scalar.show(secrecy_at(self.path)),
        };
        (shown, Vec::new())
    }
}

/// The HCL reader makes a call a map whose only key is the function's name and `()`.
fn call(node: &DiffNode) -> Option<(&str, &[DiffNode])> {
    let DiffValue::Map(entries) = &node.value else { return None };
    match entries.iter().exactly_one().ok()? {
        (PathStep::Key(key), DiffNode { value: DiffValue::Repeated(arguments), .. }) => {
            Some((key.strip_suffix("()")?, arguments))
        }
        _ => None,
    }
}

fn indented(lines: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| if line.is_empty() { line } else { format!("{INDENT}{line}") })
}

fn outdented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| line.strip_prefix(INDENT).unwrap_or(&line).to_owned())
}

fn bracketed(open: &str, lines: impl IntoIterator<Item = String>, close: &str) -> Laid {
    (open.to_owned(), indented(lines).chain([close.to_owned()]).collect())
}

fn led_by(lead: &str, (first, rest): Laid) -> Vec<String> {
    std::iter::once(if first.is_empty() { lead.to_owned() } else { format!("{lead} {first}") }).chain(rest).collect()
}

fn followed_by((mut first, mut rest): Laid, end: &str) -> Laid {
    rest.last_mut().unwrap_or(&mut first).push_str(end);
    (first, rest)
}

/// A mapping or a list starts on the line of its dash.
fn yaml_item((first, mut rest): Laid) -> Vec<String> {
    let first = if first.is_empty() && !rest.is_empty() { rest.remove(0).trim_start().to_owned() } else { first };
    led_by("-", (first, rest))
}

fn hcl_list(open: &str, items: Vec<Laid>, close: &str) -> Laid {
    let line = items.iter().map(|(first, _)| first).join(", ");
    if line.len() <= ONE_LINE && items.iter().all(|(_, rest)| rest.is_empty()) {
        return (format!("{open}{line}{close}"), Vec::new());
    }
    let items = items.into_iter().map(|item| followed_by(item, ","));
    bracketed(open, items.flat_map(|(first, rest)| std::iter::once(first).chain(rest)), close)
}
