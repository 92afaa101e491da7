//! Opens a text into whatever it holds, one layer at a time.

pub mod data;
mod hcl;
mod user_data;

pub use user_data::decode;

use super::layout::Syntax;
use super::node::{DiffNode, DiffScalar, LineOrigin};
use super::path::PathStep;
use super::plan::GoldenContents;
use crate::source::{Source, limits};
use crate::tree::TreePath;

/// How many texts may stand inside one another. Past that, they are compared as they are.
const MAX_LAYERS: usize = 8;

/// Files with these endings are prose or programs, even if a YAML parser would take them.
const PLAIN_ENDINGS: [&str; 11] =
    [".md", ".txt", ".toml", ".ini", ".conf", ".service", ".py", ".js", ".ts", ".html", ".csv"];

/// Two texts are compared by their contents only if both have the same layer on the outside.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layer {
    Terraform,
    Data,
    CloudConfig,
    Script,
    Mime,
    Base64 { gzip: bool },
}

pub struct Opener {
    /// How many opened texts the walk is inside.
    pub depth: usize,
    bytes_left: u64,
}

impl Opener {
    pub fn new() -> Self {
        Self { depth: 0, bytes_left: 4 * limits::FILE_BYTES }
    }

    pub fn open(&mut self, scalar: &DiffScalar, name: Option<&str>) -> Option<DiffNode> {
        self.open_layer(scalar, name).map(|(_, node)| node)
    }

    /// The contents of a file, if it is JSON or YAML.
    pub fn open_data(&mut self, scalar: &DiffScalar, name: &str) -> Option<DiffNode> {
        self.open_layer(scalar, Some(name)).filter(|(layer, _)| *layer == Layer::Data).map(|(_, node)| node)
    }

    pub fn open_both(
        &mut self,
        old: &DiffScalar,
        new: &DiffScalar,
        name: Option<&str>,
    ) -> Option<(DiffNode, DiffNode, Syntax)> {
        let (old, new) = (self.open_layer(old, name)?, self.open_layer(new, name)?);
        let syntax = if new.0 == Layer::Terraform { Syntax::Hcl } else { Syntax::Yaml };
        (old.0 == new.0).then_some((old.1, new.1, syntax))
    }

    fn open_layer(&mut self, scalar: &DiffScalar, name: Option<&str>) -> Option<(Layer, DiffNode)> {
        let (text, origin) = (scalar.text.as_str(), scalar.origin);
        if self.depth >= MAX_LAYERS || self.bytes_left < text.len() as u64 {
            return None;
        }
        self.bytes_left -= text.len() as u64;
        if let Some((decoded, gzip)) = user_data::decode(text) {
            self.bytes_left = self.bytes_left.saturating_sub(decoded.len() as u64);
            return Some((Layer::Base64 { gzip }, DiffNode::text(decoded, origin.quoted_at(1))));
        }
        if name.is_none() && !text.contains('\n') && !text.starts_with(['{', '[']) {
            return None;
        }
        let (source, name) = (scalar.text.to_source(), name.unwrap_or_default());
        if let Some(node) = terraform(&source, name, origin) {
            Some((Layer::Terraform, node))
        } else if let Some(node) = user_data::mime(&source, origin) {
            Some((Layer::Mime, node))
        } else if text.trim_start().starts_with("#!") || name.ends_with(".sh") {
            Some((Layer::Script, user_data::script(text, origin)))
        } else if is_data(name, text) {
            // To YAML the first line is a comment, but cloud-init does nothing without it.
            let layer = if text.trim_start().starts_with("#cloud-config") { Layer::CloudConfig } else { Layer::Data };
            Some((layer, data::read(&source, origin)?))
        } else {
            None
        }
    }
}

/// The name of the text at `path`, if that is a whole file and not a value in one.
pub fn file_name<'a>(file: &'a TreePath, path: &'a [PathStep]) -> Option<&'a str> {
    match path.last() {
        None => Some(file.as_str()),
        Some(PathStep::Part(name)) => Some(name),
        Some(_) => None,
    }
}

pub fn terraform(source: &Source, name: &str, origin: LineOrigin) -> Option<DiffNode> {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if ends_in(&[".tf.json", ".tofu.json"]) {
        data::read_terraform(source, origin)
    } else if ends_in(&[".tf", ".tofu", ".tfvars", ".hcl"]) {
        hcl::read(source, origin)
    } else {
        GoldenContents::read(source, origin).map(GoldenContents::into_node)
    }
}

/// The text in a gzip file.
pub fn unpack(bytes: &[u8], origin: LineOrigin) -> Option<DiffNode> {
    let bytes = crate::userdata::inflate(bytes).ok()?;
    Some(DiffNode::text(crate::source::encoding::decode(&bytes)?.into_owned(), origin.quoted_at(1)))
}

/// Generated files often have no ending, so the first line that says anything decides.
fn is_data(name: &str, text: &str) -> bool {
    if [".yaml", ".yml", ".json"].iter().any(|ending| name.ends_with(ending)) {
        return true;
    }
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    let is_entry = first.split(' ').next().is_some_and(|word| word.ends_with(':') || word == "-" || word == "---");
    (is_entry || first.starts_with(['{', '['])) && !PLAIN_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
