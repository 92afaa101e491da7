//! What a text means, in a form that the trees of both parsers can be put into.

use std::fmt::Display;

#[derive(Debug, PartialEq)]
pub enum Shape {
    Number(f64),
    Text(String),
    Node(String, Vec<Shape>),
}

impl Shape {
    pub fn node(name: &str, children: impl IntoIterator<Item = Self>) -> Self {
        Self::Node(name.to_owned(), children.into_iter().collect())
    }

    pub fn word(word: impl Display) -> Self {
        Self::Node(word.to_string(), Vec::new())
    }

    pub fn call(name: &str, arguments: impl Iterator<Item = Self>, spread: bool) -> Self {
        let name = name.strip_prefix("core::").unwrap_or(name);
        Self::node("call", [Self::word(name), Self::word(spread)].into_iter().chain(arguments))
    }

    /// A parser may take the sign as a part of the number.
    pub fn negated(operand: Self) -> Self {
        match operand {
            Self::Number(number) => Self::Number(-number),
            other => Self::node("negate", [other]),
        }
    }

    /// Of two items with one key, the last counts.
    pub fn object(items: impl Iterator<Item = (Self, Self)>) -> Self {
        let mut kept: Vec<(Self, Self)> = Vec::new();
        for (key, value) in items {
            match kept.iter_mut().find(|(earlier, _)| *earlier == key) {
                Some((_, earlier)) => *earlier = value,
                None => kept.push((key, value)),
            }
        }
        Self::node("object", kept.into_iter().flat_map(<[Self; 2]>::from))
    }

    /// It does not matter where a parser cuts the text between two tags.
    pub fn template(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Vec::new();
        for part in parts {
            match (joined.last_mut(), part) {
                (_, Self::Text(text)) if text.is_empty() => {}
                (Some(Self::Text(before)), Self::Text(text)) => before.push_str(&text),
                (_, part) => joined.push(part),
            }
        }
        Self::node("template", joined)
    }

    /// The same, with no white space in any text.
    pub fn without_spaces(self) -> Self {
        match self {
            Self::Number(_) => self,
            Self::Text(text) => Self::Text(text.split_whitespace().collect()),
            Self::Node(name, parts) if name == "template" => {
                Self::template(parts.into_iter().map(Self::without_spaces))
            }
            Self::Node(name, children) => Self::node(&name, children.into_iter().map(Self::without_spaces)),
        }
    }
}
