//! gzip in memory, with a cap on how far data may grow.

use std::fmt;
use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::source::limits;

const MAGIC: [u8; 2] = [0x1f, 0x8b];

/// It displays as the end of a sentence about the data.
#[derive(Debug)]
pub enum InflateError {
    Damaged(io::Error),
    TooLarge,
}

impl fmt::Display for InflateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(error) => write!(f, "is damaged ({error})"),
            Self::TooLarge => write!(f, "inflates past the limit of {} MiB", limits::INFLATED_BYTES >> 20),
        }
    }
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    // Writing to memory cannot fail.
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap_or_default()
}

pub fn inflate(bytes: &[u8]) -> Result<Vec<u8>, InflateError> {
    let mut inflated = Vec::new();
    let mut reader = MultiGzDecoder::new(bytes).take(limits::INFLATED_BYTES + 1);
    reader.read_to_end(&mut inflated).map_err(InflateError::Damaged)?;
    if inflated.len() as u64 > limits::INFLATED_BYTES { Err(InflateError::TooLarge) } else { Ok(inflated) }
}
