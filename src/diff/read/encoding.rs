//! One layer of base64 or gzip.

use std::borrow::Cow;
use std::io::Read;

use base64::Engine;

pub fn base64(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<u8> = text.bytes().filter(|byte| !matches!(byte, b'\n' | b'\r' | b'=')).collect();
    base64::engine::general_purpose::STANDARD_NO_PAD.decode(digits).ok()
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

pub fn inflate(bytes: &[u8]) -> std::io::Result<Cow<'_, [u8]>> {
    if !is_gzip(bytes) {
        return Ok(Cow::Borrowed(bytes));
    }
    let mut inflated = Vec::new();
    let size =
        flate2::bufread::MultiGzDecoder::new(bytes).take(crate::limits::INFLATED_BYTES).read_to_end(&mut inflated)?;
    if size as u64 == crate::limits::INFLATED_BYTES {
        Err(std::io::ErrorKind::FileTooLarge.into())
    } else {
        Ok(inflated.into())
    }
}
