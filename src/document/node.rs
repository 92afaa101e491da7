//! The document tree.

use compact_str::CompactString;

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Node {
    pub value: NodeValue,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum NodeValue {
    Scalar(Scalar),
    List(Vec<Node>),
    /// In the order written, with merge keys applied. Keys are unique.
    Map(Vec<MapEntry>),
}

#[derive(Clone, Debug)]
pub struct MapEntry {
    pub key: CompactString,
    pub key_span: Span,
    pub node: Node,
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub text: CompactString,
    /// Quoted, a block or tagged `!!str`: text, whatever it looks like.
    pub quoted: bool,
}

impl Scalar {
    fn plain(&self) -> Option<&str> {
        (!self.quoted).then_some(self.text.as_str())
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    /// `true` or `false` only, as in YAML 1.2.
    pub fn as_strict_bool(&self) -> Option<bool> {
        match self.plain()? {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }

    /// For a field known to be a boolean: also the YAML 1.1 words that Go and Python accept.
    pub fn as_bool(&self) -> Option<bool> {
        match self.plain()? {
            "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => Some(true),
            "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N" => Some(false),
            _ => self.as_strict_bool(),
        }
    }

    /// A leading zero means octal, as it does to the Go and Python tools whose files we read.
    pub fn as_i64(&self) -> Option<i64> {
        let text = self.plain()?;
        match text.as_bytes() {
            [b'0', b'x', ..] => i64::from_str_radix(text.get(2..)?, 16).ok(),
            [b'0', b'o', ..] => i64::from_str_radix(text.get(2..)?, 8).ok(),
            [b'0', _, ..] => i64::from_str_radix(text, 8).ok(),
            _ => text.parse().ok(),
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        self.plain()?.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

impl Node {
    pub fn null(span: &Span) -> Self {
        Self { value: NodeValue::Scalar(Scalar { text: "".into(), quoted: false }), span: span.clone() }
    }

    /// The same value, with one place for all its parts.
    pub fn placed_at(self, span: &Span) -> Self {
        let place =
            |entry: MapEntry| MapEntry { key: entry.key, key_span: span.clone(), node: entry.node.placed_at(span) };
        let value = match self.value {
            NodeValue::List(items) => NodeValue::List(items.into_iter().map(|item| item.placed_at(span)).collect()),
            NodeValue::Map(entries) => NodeValue::Map(entries.into_iter().map(place).collect()),
            scalar => scalar,
        };
        Self { value, span: span.clone() }
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        match &self.value {
            NodeValue::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(Scalar::is_null)
    }

    /// Any scalar but null, as written.
    pub fn as_str(&self) -> Option<&str> {
        self.as_scalar().filter(|scalar| !scalar.is_null()).map(|scalar| scalar.text.as_str())
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_scalar()?.as_bool()
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_scalar()?.as_i64()
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            NodeValue::List(items) => items,
            _ => &[],
        }
    }

    /// A map's entries; none for anything else.
    pub fn entries(&self) -> &[MapEntry] {
        match &self.value {
            NodeValue::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The value under `key`, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let entry = self.entries().iter().find(|entry| entry.key == key)?;
        (!entry.node.is_null()).then_some(&entry.node)
    }

    /// [`Node::get`] along a dotted path, such as `spec.api.address`.
    pub fn at(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, |node, key| node.get(key))
    }

    pub fn str_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_str()
    }

    /// Whether the switch at `path` is set to true.
    pub fn is_on(&self, path: &str) -> bool {
        self.at(path).and_then(Node::as_bool) == Some(true)
    }

    pub fn items_at(&self, path: &str) -> &[Node] {
        self.at(path).map_or(&[], Node::items)
    }

    /// What this is, for "expected a list, found …".
    pub fn describe(&self) -> String {
        match &self.value {
            NodeValue::Scalar(scalar) if scalar.is_null() => "nothing".to_owned(),
            NodeValue::Scalar(scalar) if scalar.quoted => format!("the text {:.40?}", scalar.text.as_str()),
            NodeValue::Scalar(scalar) => format!("`{:.40}`", scalar.text.as_str()),
            NodeValue::List(_) => "a list".to_owned(),
            NodeValue::Map(_) => "a map".to_owned(),
        }
    }
}
