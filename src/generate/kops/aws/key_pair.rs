//! The SSH key pair that machines are started with.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use md5::{Digest, Md5};

use super::builder::ModuleBuilder;
use super::hcl::{HclBody, HclExpr};
use crate::source::Diagnostic;

const KIND: &str = "aws_key_pair";

/// Gives the launch templates' `key_name`, if there is a key.
pub fn build(b: &mut ModuleBuilder) -> Option<HclExpr> {
    let cluster = b.cluster;
    let given_name = cluster.spec.text("sshKeyName");
    if given_name == Some("") {
        return None;
    }
    let Some(key) = &cluster.ssh_key else { return given_name.map(HclExpr::from) };
    let fingerprint = match fingerprint(&key.text) {
        Ok(fingerprint) => fingerprint,
        Err(problem) => {
            // No excerpt: the text may be a private key.
            let problem = Diagnostic::error(format!("{}: {problem}", key.span));
            b.report(problem.help("give an RSA or Ed25519 public key, as in the `.pub` file that ssh-keygen writes"));
            return None;
        }
    };
    let name = given_name.map_or_else(|| format!("kubernetes.{}-{fingerprint}", cluster.name), String::from);
    let label = name.replace(':', "");
    let file = b.module.file(KIND, &label, "public_key", format!("{}\n", key.text.trim()));
    let body = HclBody::new().set("key_name", &name).set("public_key", file);
    Some(b.add(KIND, &label, body.tags(&b.tags(&cluster.name))).id())
}

/// OpenSSH's MD5 fingerprint of a key that EC2 can import, or else what is wrong with it.
fn fingerprint(key: &str) -> Result<String, &'static str> {
    const MALFORMED: &str = "this is not an SSH public key";
    if key.contains("PRIVATE KEY") {
        return Err("this is a private key");
    }
    let blob = key.split_whitespace().nth(1).and_then(|blob| BASE64_STANDARD.decode(blob).ok()).ok_or(MALFORMED)?;
    match wire_fields(&blob).ok_or(MALFORMED)?.as_slice() {
        [b"ssh-rsa", _, _] | [b"ssh-ed25519", _] => Ok(format!("{:02x}", Md5::digest(&blob).iter().format(":"))),
        [] | [b"ssh-rsa" | b"ssh-ed25519", ..] => Err(MALFORMED),
        _ => Err("EC2 cannot import this kind of SSH key"),
    }
}

/// Splits SSH's wire format, in which each field follows its length.
fn wire_fields(mut blob: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while !blob.is_empty() {
        let (length, rest) = blob.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)?;
        fields.push(field);
        blob = rest;
    }
    Some(fields)
}

#[cfg(test)]
mod tests {
    use super::fingerprint;

    #[test]
    fn fingerprints_are_those_of_ssh_keygen() {
        let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFU13tZ75eYiv2ohR2ohM/g5o1TBIJ07G6vJy8AUKivt goldpath-fixture";
        assert_eq!(fingerprint(key).unwrap(), "21:ab:9a:92:63:91:0b:46:d8:a0:c7:65:19:fe:08:e2");
        for (text, problem) in [
            (&key[..60], "not an SSH public key"),
            ("ssh-rsa", "not an SSH public key"),
            ("ssh-dss AAAAB3NzaC1kc3M=", "cannot import"),
            ("-----BEGIN OPENSSH PRIVATE KEY-----", "a private key"),
        ] {
            assert!(fingerprint(text).unwrap_err().contains(problem), "{text}");
        }
    }
}
