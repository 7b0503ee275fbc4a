//! Hands TOML values to serde as people write them: `1e5` is a count, and a word may have any letter case.
//! Its errors speak of TOML's types, not of Rust's.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};
use toml::Value;

use crate::error::unknown;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The caller words this one, since it may know another table that has the key.
    #[error("unknown key `{key}`")]
    UnknownKey { key: String, known: &'static [&'static str] },
    #[error("{0}")]
    Other(String),
}

impl de::Error for ReadError {
    fn custom<T: Display>(message: T) -> Self {
        Self::Other(message.to_string())
    }

    fn invalid_type(found: de::Unexpected, expected: &dyn de::Expected) -> Self {
        Self::Other(format!("expected {expected}, found {found}"))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::UnknownKey { key: key.to_owned(), known }
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::custom(unknown("value", word, known.iter().copied()))
    }
}

pub struct Reader(pub Value);

impl Reader {
    fn refuse<T>(self, expected: &str) -> Result<T, ReadError> {
        Err(ReadError::Other(format!("expected {expected}, found {}", self.0)))
    }
}

impl IntoDeserializer<'_, ReadError> for Reader {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Reader {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.0 {
            Value::String(text) => visitor.visit_string(text),
            Value::Integer(number) => visitor.visit_i64(number),
            Value::Float(number) => visitor.visit_f64(number),
            Value::Boolean(truth) => visitor.visit_bool(truth),
            Value::Datetime(date) => Err(ReadError::Other(format!("no key takes a date such as {date}"))),
            Value::Array(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Reader))),
            Value::Table(table) => {
                visitor.visit_map(MapDeserializer::new(table.into_iter().map(|(key, value)| (key, Reader(value)))))
            }
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.0 {
            Value::Integer(count @ 0..) => visitor.visit_u64(count as u64),
            Value::Float(count) if count.fract() == 0.0 && (0.0..9e18).contains(&count) => {
                visitor.visit_u64(count as u64)
            }
            _ => self.refuse("a whole number that is not negative"),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if self.0.is_float() || self.0.is_integer() { self.deserialize_any(visitor) } else { self.refuse("a number") }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if self.0.is_bool() { self.deserialize_any(visitor) } else { self.refuse("true or false") }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if self.0.is_str() { self.deserialize_any(visitor) } else { self.refuse("text in quotes") }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match &self.0 {
            Value::Array(_) => self.deserialize_any(visitor),
            // A shell takes the quotes out of `--set KEY=["a"]`, and what is left is read as text.
            Value::String(text) if text.starts_with('[') => {
                self.refuse("a list with each name in quotes (in a shell, put KEY=VALUE in single quotes too)")
            }
            _ => self.refuse("a list in square brackets"),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if self.0.is_table() { self.deserialize_any(visitor) } else { self.refuse("a table") }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        self.deserialize_map(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        words: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        match &self.0 {
            Value::String(word) => visitor.visit_enum(word.trim().to_lowercase().into_deserializer()),
            _ => self.refuse(&format!("one of \"{}\"", words.join("\", \""))),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct
        identifier ignored_any
    }
}
