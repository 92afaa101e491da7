//! The objects in the state store, and the provider that uploads them.

use super::builder::ModuleBuilder;
use super::hcl::{HclBody, HclExpr, Tags};

const KIND: &str = "aws_s3_object";

/// Where kOps's tests put a `memfs://` store.
const TEST_BUCKET: &str = "testingBucket";
const TEST_REGION: &str = "us-test-1";

pub struct StoreObject {
    /// Names its resource and its data file.
    pub name: String,
    /// An `s3://` or `memfs://` URL.
    pub url: String,
    pub content: String,
    /// It must be readable by anyone.
    pub public: bool,
}

/// A place in a store.
pub struct StorePath<'a> {
    /// A `memfs://` store has none.
    pub bucket: Option<&'a str>,
    pub key: &'a str,
}

impl<'a> StorePath<'a> {
    pub fn of(url: &'a str) -> Self {
        let (scheme, path) = url.split_once("://").unwrap_or(("", url));
        let path = path.trim_matches('/');
        match (scheme, path.split_once('/').unwrap_or((path, ""))) {
            ("s3", (bucket, key)) => Self { bucket: Some(bucket), key },
            _ => Self { bucket: None, key: path },
        }
    }
}

pub fn build(b: &mut ModuleBuilder, objects: Vec<StoreObject>) {
    let spec = &b.cluster.spec;
    let bucket = spec.text("configBase").and_then(|url| StorePath::of(url).bucket);
    let region = bucket.map_or(TEST_REGION, |bucket| b.cloud.bucket_region(bucket));
    let mut provider = Tags::from([("alias".into(), "files".into()), ("region".into(), region.into())]);
    provider.extend(spec.text_map("target.terraform.filesProviderExtraConfig"));
    b.module.provider(&provider);

    for StoreObject { name, url, content, public } in objects {
        let StorePath { bucket, key } = StorePath::of(&url);
        let known = bucket.and_then(|bucket| b.cloud.bucket(bucket));
        let needs_acl = public && bucket.is_some() && !known.is_some_and(|bucket| bucket.public);
        let needs_encrypting = !known.is_some_and(|bucket| bucket.encrypted_by_default);
        let object = HclBody::new()
            .set("provider", HclExpr::code("aws.files"))
            .set("bucket", bucket.unwrap_or(TEST_BUCKET))
            .set("key", key)
            .set("content", b.module.file(KIND, &name, "content", content))
            .maybe("acl", needs_acl.then_some("public-read"))
            .maybe("server_side_encryption", needs_encrypting.then_some("AES256"));
        b.add(KIND, &name, object);
    }
}
