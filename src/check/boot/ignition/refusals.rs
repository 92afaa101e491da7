//! What Ignition does not apply as it is written. At any failure, the machine does not boot at all.

use crate::check::{KnownImage, Obstacle};
use crate::terraform::Value;

/// How the versions of Ignition's own format start. Butane counts from 1.
const VERSIONS: [&str; 2] = ["2.", "3."];

/// `document` is Ignition's JSON, or Butane.
pub fn of(document: &Value, image: Option<KnownImage>) -> Option<Obstacle> {
    // The reader of the config reports one that does not parse.
    let configs = document.documents().ok()?;
    let config = configs.first()?;
    let version = config.get("ignition").and_then(|ignition| ignition.get("version"));
    if let Some(version) = version
        && let Some(number) = version.as_str()
        && !VERSIONS.iter().any(|start| number.starts_with(start))
    {
        let reason = format!("Ignition has no config of version {number}, so the machine does not boot");
        let obstacle = Obstacle::bad_config(reason, "give the version of Ignition's format, such as 3.4.0");
        return Some(obstacle.at(version.span().first_line()));
    }
    for file in config.get("storage")?.items_of("files") {
        let Some(path) = file.str_of("path") else { continue };
        if let Some(image) = image.filter(|image| image.is_read_only(path)) {
            let reason = format!("{path} is in a read-only part of {}, so the machine does not boot", image.name());
            let obstacle = Obstacle::bad_config(reason, "write it under /etc, /opt or /var");
            return Some(obstacle.at(file.span().first_line()));
        }
        let is_inline = file.get("contents").is_some_and(|contents| contents.get("inline").is_some());
        if version.is_some() && is_inline {
            let reason = format!("only Butane has `contents.inline`, so Ignition leaves {path} empty");
            let obstacle = Obstacle::bad_config(reason, "give it as a `data:` URL in `contents.source`");
            return Some(obstacle.at(file.span().first_line()));
        }
    }
    None
}
