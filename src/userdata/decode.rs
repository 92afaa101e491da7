//! base64 and gzip, with a cap on how far data may grow.

use std::borrow::Cow;
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::Text;
use crate::limits;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Decodes base64 with any line breaks and padding.
pub fn base64(text: &str) -> Option<Vec<u8>> {
    let is_noise = |byte: &u8| byte.is_ascii_whitespace() || *byte == b'=';
    // Plain text nearly always gives itself away in its first bytes.
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/') || is_noise(&byte)) {
        return None;
    }
    STANDARD_NO_PAD.decode(text.bytes().filter(|byte| !is_noise(byte)).collect::<Vec<_>>()).ok()
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&GZIP_MAGIC)
}

/// Inflates `bytes` if they are gzip. The error completes "cannot read the user-data: ".
pub fn inflate(bytes: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if !is_gzip(bytes) {
        return Ok(Cow::Borrowed(bytes));
    }
    let mut inflated = Vec::new();
    let mut reader = flate2::bufread::MultiGzDecoder::new(bytes).take(limits::INFLATED_BYTES + 1);
    reader.read_to_end(&mut inflated).map_err(|error| format!("its gzip data is damaged ({error})"))?;
    if inflated.len() as u64 > limits::INFLATED_BYTES {
        return Err(format!("its gzip data inflates past the limit of {} MiB", limits::INFLATED_BYTES >> 20));
    }
    Ok(Cow::Owned(inflated))
}

/// The text inside base64, or inside gzip inside base64, placed at the blob.
pub fn unpack(blob: &Text) -> Result<Text, String> {
    let bytes = base64(blob).ok_or("it is not base64")?;
    Ok(Text::derived(&String::from_utf8_lossy(&inflate(&bytes)?), blob.place()))
}
