//! User-data as the files inside it and the lines around them. Nothing is dropped, and nothing is run.

use std::collections::HashMap;

use itertools::Itertools;

use crate::diff::node::{DiffNode, DiffValue, LineOrigin};
use crate::diff::path::PathStep;
use crate::source::Source;
use crate::{gzip, userdata};

/// Anything shorter is a word or a digest that happens to be base64.
const SHORTEST_BLOB: usize = 24;

/// The document inside base64, and whether it was gzipped too.
pub fn decode(blob: &str) -> Option<(String, bool)> {
    if blob.len() < SHORTEST_BLOB {
        return None;
    }
    let bytes = userdata::base64(blob)?;
    let gzip = gzip::is_gzip(&bytes);
    let text = crate::source::encoding::decode(&userdata::inflate(&bytes).ok()?)?.into_owned();
    let is_document = gzip || text.contains('\n') || text.starts_with('{');
    is_document.then_some((text, gzip))
}

pub fn mime(source: &Source, origin: LineOrigin) -> Option<DiffNode> {
    if !userdata::is_mime(source.text()) {
        return None;
    }
    let mut own_lines = source.text().split('\n').map(Some).collect_vec();
    let mut parts = Vec::new();
    for (index, part) in userdata::unwrap((&source.whole()).into()).ok()?.into_iter().enumerate() {
        let Some(place) = part.text.place() else { continue };
        let line = place.line();
        for own in own_lines.iter_mut().skip(line - 1).take(place.text().lines().count()) {
            *own = None;
        }
        let origin = if place.text() == part.text.as_str() { origin.verbatim_at(line) } else { origin.quoted_at(line) };
        let name = part.name.unwrap_or_else(|| format!("part {}", index + 1));
        parts.push((PathStep::Part(name), DiffNode::text(part.text.as_str(), origin)));
    }
    let own_lines =
        own_lines.into_iter().zip(1..).filter_map(|(text, line)| Some((origin.line(line), text?.to_owned())));
    Some(container(own_lines.collect(), parts, origin))
}

/// A script's here-documents and encoded files become parts of their own.
pub fn script(text: &str, origin: LineOrigin) -> DiffNode {
    let lines = text.strip_suffix('\n').unwrap_or(text).split('\n').collect_vec();
    let positions: HashMap<&str, Vec<usize>> = lines.iter().map(|line| line.trim()).zip(0..).into_group_map();
    let (mut own_lines, mut parts, mut index) = (Vec::new(), Vec::new(), 0);
    while let Some(&line) = lines.get(index) {
        index += 1;
        let (number, mut shown) = (index, line.to_owned());
        let end_of = |delimiter| {
            let ends = positions.get(delimiter)?;
            Some((delimiter, *ends.get(ends.partition_point(|&end| end < number))?))
        };
        if let Some((delimiter, end)) = delimiter(line).and_then(end_of) {
            let body = DiffNode::text(lines[index..end].join("\n") + "\n", origin.verbatim_at(number + 1));
            parts.push((PathStep::Part(target(line).unwrap_or(delimiter).to_owned()), body));
            index = end;
        } else if let Some(blob) = blob(line) {
            let name = target(line).unwrap_or("base64").to_owned();
            parts.push((PathStep::Part(name), DiffNode::text(blob, origin.quoted_at(number))));
            shown = line.replacen(blob, "...", 1);
        }
        own_lines.push((origin.line(number), shown));
    }
    container(own_lines, parts, origin)
}

fn container(own_lines: Vec<(usize, String)>, parts: Vec<(PathStep, DiffNode)>, origin: LineOrigin) -> DiffNode {
    let own = (PathStep::Around, DiffNode::new(DiffValue::Lines(own_lines), origin.line(1)));
    DiffNode::map(std::iter::once(own).chain(parts), origin.line(1))
}

/// The word that ends the here-document that starts on this line.
fn delimiter(line: &str) -> Option<&str> {
    if line.trim_start().starts_with('#') {
        return None;
    }
    let (_, after) = line.split_once("<<")?;
    let word = after.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    word.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '-'))).next().filter(|word| !word.is_empty())
}

/// The encoded text in a line such as `echo "..." | base64 -d`.
fn blob(line: &str) -> Option<&str> {
    let longest = line.split([' ', '"', '\'', '|']).max_by_key(|word| word.len());
    longest.filter(|word| line.contains("base64") && decode(word).is_some())
}

/// The file that a line writes.
fn target(line: &str) -> Option<&str> {
    let after = line.split_once("tee ").or_else(|| line.rsplit_once('>'))?.1;
    let word = after.split([' ', '<', '|', ';']).find(|word| !word.is_empty() && !word.starts_with(['-', '&']))?;
    Some(word.trim_matches(['"', '\'']))
}
