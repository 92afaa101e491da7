//! Hashes.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use super::{Arguments, Function};
use crate::terraform::Value;
use crate::terraform::stop::Eval;
use crate::terraform::text::{Encoding, exact_bytes};

pub const FUNCTIONS: &[Function] = &[
    ("base64sha256", 1..=1, |it| it.give_str(&Encoding::Base64.apply(&digest::<Sha256>(it)?))),
    ("base64sha512", 1..=1, |it| it.give_str(&Encoding::Base64.apply(&digest::<Sha512>(it)?))),
    ("md5", 1..=1, |it| it.give_str(&hex::encode(digest::<Md5>(it)?))),
    ("sha1", 1..=1, |it| it.give_str(&hex::encode(digest::<Sha1>(it)?))),
    ("sha256", 1..=1, |it| it.give_str(&hex::encode(digest::<Sha256>(it)?))),
    ("sha512", 1..=1, |it| it.give_str(&hex::encode(digest::<Sha512>(it)?))),
    ("uuidv5", 2..=2, uuidv5),
];

fn digest<Hash: Digest>(it: &Arguments<'_>) -> Eval<Vec<u8>> {
    let value = it.read(it.get(0)?);
    Ok(Hash::digest(exact_bytes(value).ok_or_else(|| value.expected("a string"))?).to_vec())
}

fn uuidv5(it: &Arguments<'_>) -> Eval<Value> {
    let namespace = match &*it.str(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        written => written.parse().map_err(|_| it.invalid("the namespace is not a UUID"))?,
    };
    it.give_str(&Uuid::new_v5(&namespace, it.str(1)?.as_bytes()).to_string())
}
