//! Typed values from a [`Node`], through serde, with errors that keep their place.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::{MapEntry, Node, NodeValue, Scalar};
use crate::source::{Diagnostic, Result, Span};
use crate::suggest;

impl Node {
    /// Reads this node as a `T`. Null stands for an empty list or map.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        T::deserialize(self).map_err(|error| (*error.at(&self.span).0).into())
    }
}

/// A field with the place where it was written. Only [`Node::parse`] can fill one in.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> std::ops::Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

const SPANNED: &str = "$goldpath::Spanned";
const NODE: &str = "$goldpath::Node";

thread_local! {
    /// serde has no channel for a span, so the deserializer leaves it here for the visitor it calls next.
    static HANDED_SPAN: RefCell<Option<Span>> = const { RefCell::new(None) };
    static HANDED_NODE: RefCell<Option<Node>> = const { RefCell::new(None) };
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct WithSpan<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for WithSpan<T> {
            type Value = Spanned<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a YAML value")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
                let span = HANDED_SPAN.take().ok_or_else(|| de::Error::custom("this value has no place"))?;
                Ok(Spanned { value: T::deserialize(inner)?, span })
            }
        }
        deserializer.deserialize_newtype_struct(SPANNED, WithSpan(PhantomData))
    }
}

/// A field of any shape, kept as it was written. Only [`Node::parse`] can fill one in.
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(NODE, de::IgnoredAny)?;
        HANDED_NODE.take().ok_or_else(|| de::Error::custom("this value has no place"))
    }
}

impl<T: JsonSchema> JsonSchema for Spanned<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

#[derive(Debug)]
pub struct Mismatch(Box<Diagnostic>);

impl Mismatch {
    /// Places the error, unless a value further in already has.
    #[cold]
    fn at(mut self, span: &Span) -> Self {
        if self.0.labels.is_empty() {
            *self.0 = self.0.at(&span.first_line());
        }
        self
    }

    #[cold]
    fn expected(wanted: &str, node: &Node) -> Self {
        de::Error::custom(format!("expected {wanted}, found {}", node.describe()))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Box::new(Diagnostic::error(message.to_string())))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self(Box::new(Diagnostic::error(format!("unknown field `{field}`")).help(suggest::choices(field, known))))
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Self {
        Self(Box::new(Diagnostic::error(format!("unknown value `{value}`")).help(suggest::choices(value, known))))
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &'de Node {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match &self.value {
            NodeValue::Scalar(scalar) => visit_untyped(scalar, visitor),
            NodeValue::List(_) => self.deserialize_seq(visitor),
            NodeValue::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_bool(self.as_bool().ok_or_else(|| Mismatch::expected("true or false", self))?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_i64(self.as_i64().ok_or_else(|| Mismatch::expected("a whole number", self))?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let number = self.as_scalar().and_then(Scalar::as_f64);
        visitor.visit_f64(number.ok_or_else(|| Mismatch::expected("a number", self))?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.as_scalar() {
            Some(_) => visitor.visit_borrowed_str(self.as_str().unwrap_or_default()),
            None => Err(Mismatch::expected("text", self)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Mismatch> {
        match name {
            SPANNED => HANDED_SPAN.set(Some(self.span.clone())),
            NODE => HANDED_NODE.set(Some(self.clone())),
            _ => {}
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if !matches!(self.value, NodeValue::List(_)) && !self.is_null() {
            return Err(Mismatch::expected("a list", self));
        }
        visitor.visit_seq(Items(self.items().iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if !matches!(self.value, NodeValue::Map(_)) && !self.is_null() {
            return Err(Mismatch::expected("a map", self));
        }
        visitor.visit_map(Entries { rest: self.entries().iter(), value: self })
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mismatch> {
        match self.as_scalar() {
            Some(scalar) => visitor.visit_enum(BorrowedStrDeserializer::new(&scalar.text)),
            None if self.entries().len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries { rest: self.entries().iter(), value: self }))
            }
            None => Err(Mismatch::expected("one choice", self)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    forward!(deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(deserialize_f64: deserialize_f32);
    forward!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);
    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct);
}

/// Without a type to go by, a scalar is a number only if that loses nothing: `1.30` and `0644` stay text.
fn visit_untyped<'de, V: Visitor<'de>>(scalar: &'de Scalar, visitor: V) -> Result<V::Value, Mismatch> {
    if scalar.is_null() {
        visitor.visit_unit()
    } else if let Some(flag) = scalar.as_strict_bool() {
        visitor.visit_bool(flag)
    } else if let Some(number) = scalar.as_i64().filter(|number| number.to_string() == scalar.text) {
        visitor.visit_i64(number)
    } else if let Some(number) = scalar.as_f64().filter(|number| format!("{number:?}") == scalar.text) {
        visitor.visit_f64(number)
    } else {
        visitor.visit_borrowed_str(&scalar.text)
    }
}

// The methods below are not inlined, or each field of each struct would get its own copy of them to compile.

struct Items<'de>(std::slice::Iter<'de, Node>);

impl<'de> de::SeqAccess<'de> for Items<'de> {
    type Error = Mismatch;

    #[inline(never)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        self.0.next().map(|item| seed.deserialize(item).map_err(|error| error.at(&item.span))).transpose()
    }
}

struct Entries<'de> {
    rest: std::slice::Iter<'de, MapEntry>,
    value: &'de Node,
}

impl<'de> de::MapAccess<'de> for Entries<'de> {
    type Error = Mismatch;

    #[inline(never)]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        let Some(entry) = self.rest.next() else { return Ok(None) };
        self.value = &entry.node;
        let key = seed.deserialize(BorrowedStrDeserializer::<Mismatch>::new(&entry.key));
        key.map(Some).map_err(|error| error.at(&entry.key_span))
    }

    #[inline(never)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        seed.deserialize(self.value).map_err(|error| error.at(&self.value.span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Base, Source};

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Sample {
        version: Spanned<String>,
        #[serde(default)]
        ports: Vec<u16>,
    }

    fn parse(text: &str) -> Result<Sample> {
        crate::document::single_document(&Source::new(Base::Tree, "f", text).whole())?.parse()
    }

    #[test]
    fn text_fields_keep_numbers_as_written() {
        let sample = parse("ports: [443]\nversion: 1.30\n").unwrap();
        assert_eq!((sample.version.as_str(), sample.version.span.line(), sample.ports), ("1.30", 2, vec![443]));
    }

    #[test]
    fn errors_point_at_the_value() {
        let error = |text| parse(text).unwrap_err().to_string();
        assert_eq!(error("version: a\nprots: []\n"), "f:2: unknown field `prots` (did you mean `ports`?)");
        assert_eq!(error("version: a\nports:\n- 1\n- x\n"), "f:4: expected a whole number, found `x`");
    }
}
