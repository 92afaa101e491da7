//! The files that a provider or a provisioner reads by their path. A golden holds a digest, so that an edit shows.

use sha2::{Digest, Sha256};

use super::Evaluator;
use crate::source::Span;
use crate::terraform::Value;
use crate::terraform::collection::{Entry, ObjectKind};
use crate::terraform::spelling::portable_line_ends;
use crate::terraform::stop::Eval;
use crate::tree::{Tree, TreePath};

/// A kind of resource, data source or provisioner, and its argument that names files or a folder.
const PATH_ARGUMENTS: [(&str, &str); 8] = [
    ("archive_file", "source_dir"),
    ("archive_file", "source_file"),
    ("aws_s3_bucket_object", "source"),
    ("aws_s3_object", "source"),
    ("file", "source"),
    ("google_storage_bucket_object", "source"),
    ("remote-exec", "script"),
    ("remote-exec", "scripts"),
];

/// How the names end of what Terraform and goldpath themselves write, perhaps into the very folder.
const PRODUCTS: [&str; 4] = [".zip", ".tfstate", ".tfstate.backup", "evaluated.yaml"];

const DIGEST_DIGITS: usize = 12;
/// A shorter file may be just a password, so it gets as few digits as any secret.
const SHORT_FILE_BYTES: usize = 128;
const SHORT_DIGEST_DIGITS: usize = 3;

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
        if PATH_ARGUMENTS.iter().any(|(reader, _)| *reader == kind) {
            readers.push((&kind, self.arguments(instance)?));
        }
        for provisioner in provisioners.iter().flat_map(Value::entries) {
            readers.push((&provisioner.name, provisioner.value.clone()));
        }
        let mut digests = Vec::new();
        for (reader, body) in &readers {
            let arguments = PATH_ARGUMENTS.iter().filter(|(kind, _)| kind == reader);
            for path in arguments.flat_map(|(_, argument)| body.items_of(argument)) {
                let Ok(place) = self.tree_path(path, span) else { continue };
                let tree = self.workdir.tree;
                if let Some(digest) = self.uploads.entry(place).or_insert_with_key(|place| digest_of(tree, place)) {
                    digests.push(Entry::keyed(path, span, Value::string(digest, span)));
                }
            }
        }
        Ok(if digests.is_empty() { None } else { Some(Value::object(ObjectKind::Object, digests, span)) })
    }
}

/// Of a file, or of the files in a folder. What git ignores is left out, as other checkouts do not have it.
fn digest_of(tree: &Tree, place: &TreePath) -> Option<String> {
    let mut files =
        if tree.read(place).ok()?.is_some() { vec![place.clone()] } else { tree.files_under(place).ok()? };
    files.retain(|file| !PRODUCTS.iter().any(|ending| file.as_str().ends_with(ending)));
    if files.is_empty() {
        return None;
    }
    let ignored = tree.ignored_by_git_in(place);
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
    let digits = if length < SHORT_FILE_BYTES { SHORT_DIGEST_DIGITS } else { DIGEST_DIGITS };
    Some(hex::encode(digest.finalize())[..digits].to_owned())
}
