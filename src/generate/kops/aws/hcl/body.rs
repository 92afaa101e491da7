//! The inside of a block, and its layout: keys sorted, and each run of `=` signs aligned.

use std::collections::BTreeMap;
use std::iter;

use super::expr::{HclExpr, push_quoted};

/// A map of strings, such as a resource's tags.
pub type Tags = BTreeMap<String, String>;

/// Attributes and nested blocks. Blocks of one name keep the order in which they were added.
#[derive(Debug, Default)]
pub struct HclBody<'a>(Vec<(&'a str, BodyEntry<'a>)>);

#[derive(Debug)]
enum BodyEntry<'a> {
    Value(HclExpr),
    Map(&'a Tags),
    Block(HclBody<'a>),
}

impl<'a> HclBody<'a> {
    pub fn new() -> Self {
        Self(Vec::with_capacity(8))
    }

    pub fn set(self, key: &'a str, value: impl Into<HclExpr>) -> Self {
        self.with(key, BodyEntry::Value(value.into()))
    }

    /// Sets `key` if there is a value.
    pub fn maybe(self, key: &'a str, value: Option<impl Into<HclExpr>>) -> Self {
        value.into_iter().fold(self, |body, value| body.set(key, value))
    }

    /// Sets `key` to a list, unless that would be empty.
    pub fn list<T: Into<HclExpr>>(self, key: &'a str, items: impl IntoIterator<Item = T>) -> Self {
        let mut items = items.into_iter().peekable();
        let list = items.peek().is_some().then(|| HclExpr::list(items));
        self.maybe(key, list)
    }

    /// Sets `key` to a list in the order of its source text, unless that would be empty.
    pub fn sorted_list(self, key: &'a str, items: impl IntoIterator<Item = HclExpr>) -> Self {
        self.list(key, itertools::sorted(items))
    }

    pub fn tags(self, tags: &'a Tags) -> Self {
        self.with("tags", BodyEntry::Map(tags))
    }

    pub fn block(self, key: &'a str, body: HclBody<'a>) -> Self {
        self.with(key, BodyEntry::Block(body))
    }

    /// Adds any number of blocks; an `Option` gives one or none.
    pub fn blocks(self, key: &'a str, bodies: impl IntoIterator<Item = HclBody<'a>>) -> Self {
        bodies.into_iter().fold(self, |outer, body| outer.block(key, body))
    }

    fn with(mut self, key: &'a str, entry: BodyEntry<'a>) -> Self {
        self.0.push((key, entry));
        self
    }

    /// Appends ` { … }` and a line end, for a block whose header starts at column `indent`.
    pub(super) fn write(mut self, out: &mut String, indent: usize) {
        self.0.sort_by_key(|(key, _)| *key);
        let is_value = |entry: &BodyEntry| matches!(entry, BodyEntry::Value(_));
        out.push_str(" {\n");
        for run in self.0.chunk_by_mut(|a, b| is_value(&a.1) && is_value(&b.1)) {
            let width = run.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
            for (key, entry) in run {
                write_entry(out, indent + 2, key, width, entry);
            }
        }
        pad(out, indent);
        out.push_str("}\n");
    }
}

fn write_entry(out: &mut String, indent: usize, key: &str, width: usize, entry: &mut BodyEntry) {
    // An empty map is left out, yet still ends the run of aligned values before it.
    if matches!(entry, BodyEntry::Map(map) if map.is_empty()) {
        return;
    }
    pad(out, indent);
    out.push_str(key);
    match entry {
        BodyEntry::Value(value) => {
            pad(out, width - key.len());
            out.extend([" = ", value.as_str(), "\n"]);
        }
        BodyEntry::Map(map) => write_map(out, indent, map),
        BodyEntry::Block(body) => std::mem::take(body).write(out, indent),
    }
}

fn write_map(out: &mut String, indent: usize, map: &Tags) {
    let keys: Vec<HclExpr> = map.keys().map(HclExpr::from).collect();
    let width = keys.iter().map(|key| key.as_str().len()).max().unwrap_or(0);
    out.push_str(" = {\n");
    for (key, value) in iter::zip(&keys, map.values()) {
        pad(out, indent + 2);
        out.push_str(key.as_str());
        pad(out, width - key.as_str().len());
        out.push_str(" = ");
        push_quoted(out, value);
        out.push('\n');
    }
    pad(out, indent);
    out.push_str("}\n");
}

fn pad(out: &mut String, spaces: usize) {
    const SPACES: &str = "                                ";
    match SPACES.get(..spaces) {
        Some(run) => out.push_str(run),
        None => out.push_str(&" ".repeat(spaces)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_sorted_and_each_run_is_aligned() {
        let tags = Tags::from([("Name".into(), "a".into()), ("k".into(), String::new())]);
        let body = HclBody::new()
            .set("vpc_id", HclExpr::code("aws_vpc.a.id"))
            .tags(&tags)
            .block("disk", HclBody::new().set("size", 2))
            .block("disk", HclBody::new().set("size", 1))
            .list("none", Vec::<HclExpr>::new())
            .list("cidrs", ["10.0.0.0/8", "::/0"])
            .set("associate", true);
        let mut text = String::from("example");
        body.write(&mut text, 0);
        insta::assert_snapshot!(text, @r#"
        example {
          associate = true
          cidrs     = ["10.0.0.0/8", "::/0"]
          disk {
            size = 2
          }
          disk {
            size = 1
          }
          tags = {
            "Name" = "a"
            "k"    = ""
          }
          vpc_id = aws_vpc.a.id
        }
        "#);
    }
}
