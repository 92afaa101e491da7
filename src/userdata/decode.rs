//! base64, gzip and file modes, as loosely as cloud-init takes them.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::Text;
use crate::gzip;
use crate::source::encoding;

fn is_noise(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b'='
}

/// Plain text nearly always gives itself away in its first bytes.
pub fn may_be_base64(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/') || is_noise(&byte))
}

/// Whether a file's mode lets anyone execute it. One that cannot be read is given the benefit of the doubt.
pub fn mode_allows_execute(mode: &str, is_octal: bool) -> bool {
    let radix = if is_octal || mode.starts_with('0') { 8 } else { 10 };
    u32::from_str_radix(mode.trim_start_matches("0o"), radix).map_or(true, |mode| mode & 0o111 != 0)
}

/// Decodes base64 with any line breaks and padding.
pub fn base64(text: &str) -> Option<Vec<u8>> {
    if !may_be_base64(text) {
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
