//! Where a row of a built-in table comes from.

use serde::Deserialize;

/// The source, with its version, that a row was read from. It is there for people, so only its presence is checked.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Citation;

impl TryFrom<String> for Citation {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if !text.contains(|c: char| c.is_ascii_digit()) {
            return Err("a source names its version, its commit or its number");
        }
        Ok(Self)
    }
}
