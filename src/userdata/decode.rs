//! base64 and gzip, as loosely as cloud-init takes them.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::Text;
use crate::gzip;
use crate::source::encoding;

/// Decodes base64 with any line breaks and padding.
pub fn base64(text: &str) -> Option<Vec<u8>> {
    let is_noise = |byte: &u8| byte.is_ascii_whitespace() || *byte == b'=';
    // Plain text nearly always gives itself away in its first bytes.
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/') || is_noise(&byte)) {
        return None;
    }
    STANDARD_NO_PAD.decode(text.bytes().filter(|byte| !is_noise(byte)).collect::<Vec<_>>()).ok()
}

/// Inflates `bytes` if they are gzip. The error completes "cannot read the user-data: ".
pub fn inflate(bytes: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if !gzip::is_gzip(bytes) {
        return Ok(Cow::Borrowed(bytes));
    }
    gzip::inflate(bytes).map(Cow::Owned).map_err(|error| format!("its gzip data {error}"))
}

/// The text inside base64, or inside gzip inside base64, placed at the blob.
pub fn unpack(blob: &Text) -> Result<Text, String> {
    let bytes = base64(blob).ok_or("it is not base64")?;
    Ok(Text::derived(&encoding::decode_lossy(&inflate(&bytes)?), blob.place()))
}
