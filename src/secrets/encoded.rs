//! Secrets inside base64, gzipped or not.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Credential, runs, shapes};
use crate::gzip;

/// Anything shorter holds no more than a word.
const SHORTEST: usize = 24;
/// Base64 that is wrapped has lines at least this long.
const WRAPPED_LINE: usize = 60;
/// Nobody reads a run of this length.
const UNREADABLE: usize = 140;
/// How an SSH public key and a certificate start. A reviewer can tell those by their start, and they hide nothing.
const PUBLIC_STARTS: [&str; 2] = ["AAAA", "LS0tLS1CRUdJTiBDRVJU"];
/// Such as a key in a kubeconfig in user-data in a plan.
const MAX_LAYERS: usize = 4;

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(&byte)
}

/// The stretches of base64 that hold a secret.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let holds_secret = |layer: &[u8]| match str::from_utf8(layer) {
        Ok(text) => !super::find_unencoded(text).is_empty(),
        Err(_) => is_private_der(layer),
    };
    let mut blobs = blobs(text);
    blobs.retain(|blob| layers(&text[blob.clone()], MAX_LAYERS).iter().any(|layer| holds_secret(layer)));
    blobs
}

pub fn credentials(text: &str) -> Vec<Credential> {
    let mut found = Vec::new();
    for range in blobs(text) {
        let layers = layers(&text[range.clone()], MAX_LAYERS);
        let mut inside = layers.iter().flat_map(|layer| shapes::credentials(&String::from_utf8_lossy(layer)));
        found.extend(inside.next().map(|credential| Credential { range, ..credential }));
    }
    found
}

/// The text that a word is the base64 of, or else the word itself.
pub fn as_text(word: &str) -> String {
    let decoded = BASE64_STANDARD.decode(word).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    decoded.unwrap_or_else(|| word.to_owned())
}

pub fn unreadable(text: &str) -> Vec<Range<usize>> {
    let is_public = |run: &Range<usize>| PUBLIC_STARTS.iter().any(|start| text[run.clone()].starts_with(start));
    let long = runs(text, is_base64).filter(|run| run.len() >= UNREADABLE && !is_public(run));
    long.map(|run| with_padding(text, run)).collect()
}

fn with_padding(text: &str, run: Range<usize>) -> Range<usize> {
    run.start..text.len() - text[run.end..].trim_start_matches('=').len()
}

/// Each stretch of base64, on one line or wrapped over several.
fn blobs(text: &str) -> Vec<Range<usize>> {
    let mut blobs: Vec<Range<usize>> = Vec::new();
    let mut last_line_length = 0;
    for run in runs(text, is_base64) {
        let ends_line = text[run.end..].trim_start_matches('=').chars().next().is_none_or(|c| "\r\n\"'".contains(c));
        let length = run.len();
        match blobs.last_mut() {
            Some(blob)
                if last_line_length >= WRAPPED_LINE && ends_line && is_line_break(&text[blob.end..run.start]) =>
            {
                blob.end = with_padding(text, run).end;
            }
            _ if length >= SHORTEST => blobs.push(with_padding(text, run)),
            _ => {}
        }
        last_line_length = length;
    }
    blobs
}

fn is_line_break(gap: &str) -> bool {
    gap.starts_with(['\r', '\n']) && gap.trim().is_empty()
}

/// What a blob decodes to, and what the blobs in that decode to.
fn layers(blob: &str, depth: usize) -> Vec<Vec<u8>> {
    let unwrapped: String = blob.split_whitespace().collect();
    let Ok(mut bytes) = BASE64_STANDARD.decode(unwrapped) else { return Vec::new() };
    if gzip::is_gzip(&bytes) {
        bytes = gzip::inflate(&bytes).unwrap_or(bytes);
    }
    let mut found = Vec::new();
    if let Ok(text) = str::from_utf8(&bytes)
        && depth > 1
    {
        found.extend(blobs(text).into_iter().flat_map(|inner| layers(&text[inner], depth - 1)));
    }
    found.push(bytes);
    found
}

/// A private key and a PKCS #12 store are sequences that start with a version. A certificate is not.
fn is_private_der(bytes: &[u8]) -> bool {
    matches!(bytes, [0x30, 0x82, _, _, 2, 1, ..] | [0x30, 0x81, _, 2, 1, ..] | [0x30, _, 2, 1, ..])
}
