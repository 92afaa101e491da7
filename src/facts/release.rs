//! Facts about the kOps release and its downloads: the `kops` key.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::document::Spanned;

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ReleaseFacts {
    /// The release to follow, in quotes, such as "1.36". Without it, the newest that is built in.
    pub version: Option<Spanned<String>>,
    /// Versions, images and URLs to use in place of the built-in release's, by their names in
    /// `src/generate/kops/release/releases.txt`.
    pub release: BTreeMap<String, Spanned<String>>,
    /// A download's SHA-256, by its URL at its origin, whatever mirror the cluster uses. The stand-in for one that is
    /// not built in is 64 zeros.
    pub asset_hashes: BTreeMap<String, Sha256>,
    /// `KOPS_STATE_STORE`, for a spec without a `configBase`. The stand-in is `s3://kops-state-store`.
    pub state_store: Option<String>,
    /// What kOps derives from its `encryptionconfig` secret. The stand-in is all zero bits.
    pub encryption_config_hash: Option<String>,
}

/// A SHA-256 digest in lower-case hexadecimal.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct Sha256(String);

impl Sha256 {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Sha256 {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let hex = text.strip_prefix("sha256:").unwrap_or(&text);
        let is_digest = hex.len() == 64 && hex.bytes().all(|b| b.is_ascii_hexdigit());
        is_digest.then(|| Self(hex.to_ascii_lowercase())).ok_or("expected a SHA-256 hash: 64 hexadecimal digits")
    }
}
