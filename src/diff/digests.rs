//! Hashes that changed only because the file that they are taken from did.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use sha2::Digest;

use crate::tree::TreePath;

/// The sizes in bytes of MD5, SHA-1, SHA-256 and SHA-512.
const SIZES: [usize; 4] = [16, 20, 32, 64];

pub struct ChangedFile<'a> {
    pub file: &'a TreePath,
    pub old: &'a [u8],
    pub new: &'a [u8],
}

/// The digests of the changed files. An algorithm runs only once a value of its size has changed.
pub struct Digests<'a> {
    files: Vec<ChangedFile<'a>>,
    by_size: [OnceCell<Successors>; 4],
}

/// From a digest of a file's old bytes to that file and the digest of its new bytes.
type Successors = HashMap<Vec<u8>, Vec<(usize, Vec<u8>)>>;

/// A text with its old digests brought up to date.
pub struct UpdatedText {
    pub text: String,
    /// For each digest, the file that it is taken from, and the text's line that holds it, counted from 0.
    pub sources: Vec<(TreePath, usize)>,
}

impl<'a> Digests<'a> {
    pub fn new(files: Vec<ChangedFile<'a>>) -> Self {
        Self { files, by_size: Default::default() }
    }

    /// Replaces each digest in `old` that is of a changed file's old bytes, if `new` has that of its new bytes.
    pub fn follow(&self, old: &str, new: &str) -> Option<UpdatedText> {
        let in_new: HashSet<&str> = candidates(new).into_iter().filter_map(|(range, _)| new.get(range)).collect();
        let mut followed = UpdatedText { text: String::new(), sources: Vec::new() };
        let (mut at, mut line) = (0, 0);
        for (range, spelling) in candidates(old) {
            let (Some(before), Some(written)) = (old.get(at..range.start), old.get(range.clone())) else { continue };
            let successors = if in_new.contains(written) { None } else { spelling.decode(written) };
            let mut successors = successors.iter().flat_map(|digest| self.successors(digest));
            let found = successors.find_map(|(file, digest)| Some((*file, in_new.get(&*spelling.encode(digest))?)));
            if let Some((file, successor)) = found {
                line += before.matches('\n').count();
                followed.text.extend([before, successor]);
                followed.sources.push((self.files[file].file.clone(), line));
                at = range.end;
            }
        }
        followed.text.push_str(old.get(at..)?);
        (!followed.sources.is_empty()).then_some(followed)
    }

    /// Replaces each digest that is of a changed file's old bytes with that of its new bytes.
    pub fn update(&self, text: &str) -> String {
        let mut updated = text.to_owned();
        for (range, spelling) in candidates(text) {
            let Some(written) = text.get(range) else { continue };
            if let Some((_, successor)) = spelling.decode(written).and_then(|digest| self.successors(&digest).first()) {
                updated = updated.replace(written, &spelling.encode(successor));
            }
        }
        updated
    }

    fn successors(&self, digest: &[u8]) -> &[(usize, Vec<u8>)] {
        let Some(algorithm) = SIZES.iter().position(|&size| size == digest.len()) else { return &[] };
        let table = self.by_size[algorithm].get_or_init(|| {
            let mut table = Successors::new();
            for (index, file) in self.files.iter().enumerate() {
                // Some generators hash a text without its last newline, and git may have given the old one CRLF.
                let unix = String::from_utf8_lossy(file.old).replace("\r\n", "\n");
                let trimmed = (unix.trim().as_bytes(), file.new.trim_ascii());
                for (old, new) in [(file.old, file.new), (unix.as_bytes(), file.new), trimmed].into_iter().dedup() {
                    table.entry(hash(digest.len(), old)).or_default().push((index, hash(digest.len(), new)));
                }
            }
            table
        });
        table.get(digest).map_or(&[], Vec::as_slice)
    }
}

/// The words of `text` that are digests of any of `files`.
pub fn among(text: &str, files: &[&[u8]]) -> Vec<String> {
    let by_size: [OnceCell<HashSet<Vec<u8>>>; 4] = Default::default();
    let is_of_a_file = |digest: Vec<u8>| {
        let Some(algorithm) = SIZES.iter().position(|&size| size == digest.len()) else { return false };
        let contents = files.iter().flat_map(|bytes| [*bytes, bytes.trim_ascii()]);
        by_size[algorithm].get_or_init(|| contents.map(|bytes| hash(digest.len(), bytes)).collect()).contains(&digest)
    };
    let words = candidates(text).into_iter().filter_map(|(range, spelling)| Some((text.get(range)?, spelling)));
    let digests = words.filter(|(word, spelling)| spelling.decode(word).is_some_and(is_of_a_file));
    digests.map(|(word, _)| word.to_owned()).unique().collect()
}

fn hash(size: usize, bytes: &[u8]) -> Vec<u8> {
    match size {
        16 => md5::Md5::digest(bytes).to_vec(),
        20 => sha1::Sha1::digest(bytes).to_vec(),
        32 => sha2::Sha256::digest(bytes).to_vec(),
        _ => sha2::Sha512::digest(bytes).to_vec(),
    }
}

#[derive(Clone, Copy)]
enum DigestEncoding {
    Hex,
    Base64,
}

impl DigestEncoding {
    fn decode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Hex => hex::decode(text).ok(),
            Self::Base64 => STANDARD.decode(text).ok(),
        }
    }

    fn encode(self, digest: &[u8]) -> String {
        match self {
            Self::Hex => hex::encode(digest),
            Self::Base64 => STANDARD.encode(digest),
        }
    }
}

/// The words that have the alphabet and the length of a digest, in order.
fn candidates(text: &str) -> Vec<(Range<usize>, DigestEncoding)> {
    let hex = runs(text, |byte| byte.is_ascii_hexdigit());
    let hex = hex.filter(|run| SIZES.iter().any(|size| size * 2 == run.len())).map(|run| (run, DigestEncoding::Hex));
    let base64 = runs(text, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')).filter_map(|run| {
        let size = SIZES.into_iter().find(|size| (size * 4).div_ceil(3) == run.len())?;
        let padded = run.start..run.start + size.div_ceil(3) * 4;
        text.get(padded.clone())?.ends_with('=').then_some((padded, DigestEncoding::Base64))
    });
    hex.merge_by(base64, |a, b| a.0.start <= b.0.start).collect()
}

fn runs(text: &str, belongs: fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    text.as_bytes().split(move |&byte| !belongs(byte)).map(move |run| {
        let range = at..at + run.len();
        at = range.end + 1;
        range
    })
}
