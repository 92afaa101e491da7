//! The one place where bytes become text: in the encoding that a BOM names, or else as UTF-8.

use std::borrow::Cow;

/// The text without its BOM, or `None` if the bytes are not text.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, has_errors) = decode_replacing(bytes);
    (!has_errors && memchr::memchr(0, text.as_bytes()).is_none()).then_some(text)
}

/// For bytes that a machine takes whatever they hold, such as a script. What is not text becomes U+FFFD.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    decode_replacing(bytes).0
}

fn decode_replacing(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    (text, has_errors)
}
