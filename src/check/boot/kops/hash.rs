//! nodeup refuses a config whose hash is not the one in its boot config.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::store::StoredObject;
use crate::check::{Cause, Obstacle, Trace};

fn hash(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(Sha256::digest(bytes))
}

pub fn verify(group: &str, baked: Option<&str>, config: Option<&StoredObject<'_>>) -> Trace {
    let Some(config) = config else {
        let reason = format!("the nodeup config of {group} is not among the objects that Terraform uploads");
        return Obstacle::unknown(reason, "check the whole of kOps's output, with its aws_s3_object resources").into();
    };
    let bytes = match config.bytes() {
        Ok(bytes) => bytes,
        Err(doubt) => return doubt.into(),
    };
    let (mut trace, actual) = (Trace::default(), hash(bytes));
    match baked.filter(|baked| !baked.is_empty()) {
        None => trace.hop("no hash is baked, so nodeup takes any config"),
        Some(baked) if baked == actual => trace.hop(format!("{} has the baked hash", config.key)),
        Some(baked) => {
            let obstacle = if hash(String::from_utf8_lossy(bytes).replace("\r\n", "\n").as_bytes()) == baked {
                let reason = "this file has CRLF line ends, and the hash is that of the same text with LF";
                let help = "mark the output `-text` in .gitattributes, and check it out again";
                Obstacle::new(Cause::ConfigHash, reason, help)
            } else {
                let help = "generate the output again, rather than editing it";
                Obstacle::new(Cause::ConfigHash, format!("this file's hash is {actual}"), help)
            };
            let headline = format!("{group} would refuse its nodeup config, whose hash is not the baked one");
            let place = config.text().map(|text| text.first_line());
            trace.meet(obstacle.rooted_in(config.key).at(place).about_address("the baked hash").headline(headline));
        }
    }
    trace
}
