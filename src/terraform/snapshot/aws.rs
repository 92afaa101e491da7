//! Where the AWS provider stores something other than what was written.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::data::{Absence, Data};
use crate::gzip;
use crate::source::encoding;
use crate::terraform::text::Encoding;

/// The SHA-1 of no user-data at all.
const EMPTY_HASH: &str = "da39a3ee5e6b4b0d3255bfef95601890afd80709";

/// `data` has been pruned.
pub fn tidy(kind: &str, data: &mut Data) {
    if let Some(tags) = data.remove("tags_all").filter(Data::is_known) {
        data.set("tags", tags);
    }
    match kind {
        "aws_instance" | "aws_spot_instance_request" => {
            // The flag says only that it had a public address when it was last looked at.
            if data.text("instance_state") == Some("running") {
                data.set("associate_public_ip_address", Data::Bool(data.get("public_ip").is_some()));
            }
            if data.get("vpc_security_group_ids").is_some() {
                data.remove("security_groups");
            }
            tidy_user_data(data);
        }
        "aws_launch_configuration" | "aws_launch_template" => tidy_user_data(data),
        // Each of these pairs lists the same things twice.
        "aws_lb" | "aws_alb" if data.get("subnets").is_some() => {
            let says_more = data.items("subnet_mapping").iter().any(|mapping| mapping.entries().count() > 1);
            data.remove(if says_more { "subnets" } else { "subnet_mapping" });
        }
        "aws_autoscaling_group" => {
            if data.get("vpc_zone_identifier").is_some() {
                data.remove("availability_zones");
            }
            data.remove("traffic_source");
        }
        "aws_lb_target_group_attachment" | "aws_alb_target_group_attachment"
            if data.get("port") == Some(&Data::Number(0.0)) =>
        {
            data.remove("port");
        }
        _ => {}
    }
}

fn tidy_user_data(data: &mut Data) {
    // Before version 6, the provider stored a hash of an instance's user-data.
    let is_hash = |text: &&str| text.len() == EMPTY_HASH.len() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    match data.text("user_data").filter(is_hash) {
        Some(hash) if hash == EMPTY_HASH || data.get("user_data_base64").is_some() => drop(data.remove("user_data")),
        Some(_) => data.set("user_data", Data::Open(Absence::Hashed)),
        None => {}
    }
    for name in ["user_data", "user_data_base64"] {
        let Some(value) = data.get_mut(name) else { continue };
        let Some(mut decoded) = value.as_str().and_then(decode) else { continue };
        if matches!(value, Data::Secret(_)) {
            decoded.conceal();
        }
        *value = decoded;
    }
}

/// The addresses inside must be seen to be linked. What does not decode is left for the reader of user-data.
fn decode(text: &str) -> Option<Data> {
    let bytes = BASE64_STANDARD.decode(text).ok()?;
    let (encoding, bytes) = match gzip::is_gzip(&bytes) {
        true => (Encoding::Base64Gzip, gzip::inflate(&bytes).ok()?),
        false => (Encoding::Base64, bytes),
    };
    // A BOM is kept, since cloud-init would see it.
    encoding::decode(&bytes)?;
    Some(Data::Encoded(encoding, String::from_utf8(bytes).ok()?))
}
