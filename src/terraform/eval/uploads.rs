//! The files that a provider or a provisioner reads by their path. A golden holds a digest, so that an edit shows.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::Evaluator;
use crate::secrets;
use crate::source::Span;
use crate::terraform::collection::{Entry, ObjectKind};
use crate::terraform::spelling::portable_line_ends;
use crate::terraform::stop::Eval;
use crate::terraform::{Value, is_configuration};
use crate::tree::{Tree, TreePath};

/// A kind of resource, data source or provisioner, and its argument that names files or a folder.
const PATH_ARGUMENTS: [(&str, &str); 9] = [
    ("archive_file", "source_dir"),
    ("archive_file", "source_file"),
    ("aws_s3_bucket_object", "source"),
    ("aws_s3_object", "source"),
    ("file", "source"),
    ("google_storage_bucket_object", "source"),
    ("helm_release", "chart"),
    ("remote-exec", "script"),
    ("remote-exec", "scripts"),
];

/// The same for an argument that holds a command, which may name scripts.
const COMMAND_ARGUMENTS: [(&str, &str); 2] = [("external", "program"), ("local-exec", "command")];
const SCRIPT_ENDINGS: [&str; 7] = [".sh", ".bash", ".py", ".rb", ".pl", ".js", ".ps1"];

/// How the names end of what Terraform and goldpath themselves write, perhaps into the very folder.
const PRODUCTS: [&str; 4] = [".zip", ".tfstate", ".tfstate.backup", "evaluated.yaml"];

const DIGEST_DIGITS: usize = 12;
/// A shorter file may be just a password, so it gets as few digits as any secret.
const SHORT_FILE_BYTES: usize = 128;

/// What is known of the files so far, since every instance of a block asks for the same.
#[derive(Default)]
pub(super) struct Uploads {
    digests: HashMap<TreePath, Option<String>>,
    /// By the folder, and how the names start and end.
    of_candidates: HashMap<(TreePath, String, String), Option<String>>,
    ignored: IgnoredFiles,
}

/// What git ignores under each folder.
type IgnoredFiles = HashMap<TreePath, HashSet<TreePath>>;

impl Evaluator<'_> {
    /// The digest of each path that an instance or its `provisioners` read, if there is any that can be read here.
    pub(super) fn upload_digests(
        &mut self,
        instance: usize,
        provisioners: &[Value],
        span: &Span,
    ) -> Eval<Option<Value>> {
        let kind = self.instances[instance].address.kind().to_owned();
        let mut readers: Vec<(&str, Value)> = Vec::new();
        if PATH_ARGUMENTS.iter().chain(&COMMAND_ARGUMENTS).any(|(reader, _)| *reader == kind) {
            readers.push((&kind, self.arguments(instance)?));
        }
        for provisioner in provisioners.iter().flat_map(Value::entries) {
            readers.push((&provisioner.name, provisioner.value.clone()));
        }
        let mut digests = Vec::new();
        for (reader, body) in &readers {
            for path in &paths_read_by(reader, body) {
                let Ok(place) = self.tree_path(path, span) else { continue };
                let (tree, Uploads { digests: known, ignored, .. }) = (self.workdir.tree, &mut self.uploads);
                if let Some(digest) = known.entry(place).or_insert_with_key(|place| digest_of(tree, place, ignored)) {
                    digests.push(Entry::keyed(path, span, Value::string(digest, span)));
                }
            }
        }
        Ok(if digests.is_empty() { None } else { Some(Value::object(ObjectKind::Object, digests, span)) })
    }

    /// The digest of the files that a path with open parts may name, if it starts with a folder below the module's.
    pub(super) fn digest_of_candidates(&mut self, path: &Value, span: &Span) -> Option<Value> {
        let script = path.script();
        let text = script.text();
        let open = script.placeholders_in(text).map(|(range, _)| range).collect_vec();
        let (folder, start) = text[..open.first()?.start].rsplit_once('/')?;
        let ending = &text[open.last()?.end..];
        let (tree, place) = (self.workdir.tree, self.tree_path(&Value::string(folder, span), span).ok()?);
        let Uploads { of_candidates, ignored, .. } = &mut self.uploads;
        let known = of_candidates.entry((place, start.to_owned(), ending.to_owned()));
        let digest = known.or_insert_with_key(|(place, ..)| {
            digest_of_files(tree, place, candidates(tree, place, start, ending)?, ignored)
        });
        Some(Value::string(&format!("files#{}", digest.as_ref()?), span))
    }
}

fn candidates(tree: &Tree, folder: &TreePath, start: &str, ending: &str) -> Option<Vec<TreePath>> {
    let mut files = tree.files_under(folder).ok()?;
    // Without a folder or an ending of their own, they cannot be told from the module's other files.
    if ending.is_empty() && files.iter().any(is_configuration) {
        return None;
    }
    let first = folder.join(start);
    files.retain(|file| {
        file.as_str().ends_with(ending) && (start.is_empty() || file.as_str().starts_with(first.as_str()))
    });
    Some(files)
}

fn paths_read_by(reader: &str, body: &Value) -> Vec<Value> {
    let values = |rows: &'static [(&str, &str)]| {
        rows.iter().filter(|(kind, _)| *kind == reader).flat_map(|(_, argument)| body.items_of(argument))
    };
    let mut paths = values(&PATH_ARGUMENTS).cloned().collect_vec();
    for command in values(&COMMAND_ARGUMENTS).filter(|command| !command.is_sensitive()) {
        let script = command.script();
        let words = script.text().split(|letter: char| letter.is_whitespace() || "\"';&|()".contains(letter));
        let scripts = words.filter(|word| SCRIPT_ENDINGS.iter().any(|ending| word.ends_with(ending)));
        paths.extend(scripts.map(|path| Value::string(path, command.span())));
    }
    paths
}

/// Of a file, or of the files in a folder.
fn digest_of(tree: &Tree, place: &TreePath, ignored: &mut IgnoredFiles) -> Option<String> {
    let files = if tree.read(place).ok()?.is_some() { vec![place.clone()] } else { tree.files_under(place).ok()? };
    digest_of_files(tree, place, files, ignored)
}

/// `files` are at or under `place`. What git ignores is left out, as other checkouts do not have it.
fn digest_of_files(
    tree: &Tree,
    place: &TreePath,
    mut files: Vec<TreePath>,
    ignored: &mut IgnoredFiles,
) -> Option<String> {
    files.retain(|file| !PRODUCTS.iter().any(|ending| file.as_str().ends_with(ending)));
    if files.is_empty() {
        return None;
    }
    let folder = if files.contains(place) { place.parent() } else { place.clone() };
    let ignored = ignored.entry(folder).or_insert_with_key(|folder| tree.ignored_by_git_in(folder));
    let (mut digest, mut length) = (Sha256::new(), 0);
    for file in files.iter().filter(|file| !ignored.contains(*file)) {
        let bytes = tree.read(file).ok()??;
        digest.update(file.as_str());
        digest.update(match str::from_utf8(&bytes) {
            Ok(text) => Sha256::digest(portable_line_ends(text)),
            Err(_) => Sha256::digest(bytes.as_slice()),
        });
        length += bytes.len();
    }
    if length == 0 {
        return None;
    }
    let digits = if length < SHORT_FILE_BYTES { secrets::DIGEST_DIGITS } else { DIGEST_DIGITS };
    Some(hex::encode(digest.finalize())[..digits].to_owned())
}
