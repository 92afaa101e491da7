//! Hashes.

use itertools::Itertools;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::{Arguments, Function};
use crate::terraform::Value;
use crate::terraform::stop::Eval;
use crate::terraform::text::{Encoding, exact_bytes};

/// The namespaces of RFC 4122.
const NAMESPACES: [(&str, u128); 4] = [
    ("dns", 0x6ba7b810_9dad_11d1_80b4_00c04fd430c8),
    ("url", 0x6ba7b811_9dad_11d1_80b4_00c04fd430c8),
    ("oid", 0x6ba7b812_9dad_11d1_80b4_00c04fd430c8),
    ("x500", 0x6ba7b814_9dad_11d1_80b4_00c04fd430c8),
];

pub const FUNCTIONS: &[Function] = &[
    ("base64sha256", 1..=1, |it| it.give_str(&Encoding::Base64.apply(&digest::<Sha256>(it)?))),
    ("base64sha512", 1..=1, |it| it.give_str(&Encoding::Base64.apply(&digest::<Sha512>(it)?))),
    ("md5", 1..=1, |it| it.give_str(&hex(&digest::<Md5>(it)?))),
    ("sha1", 1..=1, |it| it.give_str(&hex(&digest::<Sha1>(it)?))),
    ("sha256", 1..=1, |it| it.give_str(&hex(&digest::<Sha256>(it)?))),
    ("sha512", 1..=1, |it| it.give_str(&hex(&digest::<Sha512>(it)?))),
    ("uuidv5", 2..=2, uuidv5),
];

fn digest<Hash: Digest>(it: &Arguments<'_>) -> Eval<Vec<u8>> {
    let value = it.read(it.get(0)?);
    Ok(Hash::digest(exact_bytes(value).ok_or_else(|| value.is_not("a string"))?).to_vec())
}

fn hex(bytes: &[u8]) -> String {
    format!("{:02x}", bytes.iter().format(""))
}

fn uuidv5(it: &Arguments<'_>) -> Eval<Value> {
    let name = it.str(0)?;
    let known = NAMESPACES.iter().find(|(known, _)| *known == name).map(|(_, id)| *id);
    let written = || u128::from_str_radix(&name.replace('-', ""), 16).ok().filter(|_| name.len() >= 32);
    let namespace = known.or_else(written).ok_or_else(|| it.invalid("the namespace is not a UUID"))?;
    let mut id = Sha1::new().chain_update(namespace.to_be_bytes()).chain_update(it.str(1)?.as_bytes()).finalize();
    id[6] = id[6] & 0x0f | 0x50;
    id[8] = id[8] & 0x3f | 0x80;
    it.give_str(&[0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&id[part])).join("-"))
}
