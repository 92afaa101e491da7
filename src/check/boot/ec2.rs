//! User-data that EC2 does not take, whatever its format, so that none of it runs.

use crate::check::{Flow, Machine, Obstacle, Requirement};
use crate::terraform::{Script, Value};
use crate::userdata;

/// Before base64.
const MAX_BYTES: usize = 16 << 10;

pub fn refusal(machine: &Machine<'_>, requirement: Requirement) -> Option<Flow> {
    let is_on_aws = machine.resource.is_some_and(|resource| resource.address.kind().starts_with("aws_"));
    // User-data that is not known has its doubt already, from the reader of the machine's boot.
    let (Ok(Some(user_data)), true) = (&machine.user_data, is_on_aws) else { return None };
    let not_base64 = if machine.takes_only_base64 { unencoded(user_data) } else { None };
    let obstacle = not_base64.or_else(|| oversized(user_data))?;
    let obstacle = obstacle.at(user_data.span().first_line());
    let obstacle = obstacle.headline(format!("EC2 refuses the user-data of {}", machine.source.name));
    Some(Flow { requirement, ..machine.complaint("its user-data", obstacle) })
}

fn unencoded(user_data: &Value) -> Option<Obstacle> {
    (!user_data.is_encoded() && !userdata::may_be_base64(Script::new(user_data).text())).then(|| {
        let reason = "this is plain text, and the argument that gets it takes only base64";
        Obstacle::bad_config(reason, "pass it through `base64encode(...)`")
    })
}

fn oversized(user_data: &Value) -> Option<Obstacle> {
    let plain = Some(user_data.script()).filter(|plain| plain.text().len() > MAX_BYTES / 2)?;
    let sent = Script::new(user_data);
    let bytes = userdata::base64(sent.text()).map_or(sent.text().len(), |bytes| bytes.len());
    // A value that is filled in later may be shorter than its stand-in, and Terraform's gzip may do a little better.
    let stand_ins: usize = plain.placeholders_in(plain.text()).map(|(range, _)| range.len()).sum();
    let margin = if bytes == plain.text().len() { stand_ins } else { bytes / 50 };
    (bytes - margin > MAX_BYTES).then(|| {
        let reason = format!("this is about {bytes} bytes, and EC2 takes at most {MAX_BYTES}");
        let help = "compress it, as with `user_data_base64 = base64gzip(...)`, or fetch its large files at boot";
        Obstacle::bad_config(reason, help)
    })
}
