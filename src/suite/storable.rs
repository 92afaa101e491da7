//! What a generator may write, but an expected directory must not take in.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use serde_json::Value as Json;

use crate::glob::Glob;
use crate::source::Diagnostic;
use crate::tree::{Tree, TreePath};
use crate::{gzip, secrets};

/// A failure for each file to which an update would add a credential, unless `test_data` names the file.
pub fn new_credentials(directory: &Path, old: &Tree, updated: &Tree, test_data: &[Glob]) -> Vec<Diagnostic> {
    let mut failures = Vec::new();
    for (file, bytes) in updated.held() {
        if old.held().get(file) == Some(bytes) || test_data.iter().any(|glob| glob.names_file(file.as_str())) {
            continue;
        }
        let text = text_of(bytes);
        let mut credentials = secrets::credentials(&text).into_iter();
        let Some(credential) = credentials.find(|it| !holds(old, &text[it.range.clone()])) else { continue };
        let line = 1 + text[..credential.range.start].matches('\n').count();
        let place = format!("{}:{line}", TreePath::of(directory).join(file.as_str()));
        let name = Json::from(file.as_str());
        let help = format!(
            "leave the file out with `ignore = [{name}]`, or mask the text with `redact`; \
             if it guards nothing, say so with `test-data = [{name}]`"
        );
        failures.push(Diagnostic::error(format!("an update would store {} in {place}", credential.kind)).help(help));
    }
    failures
}

fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    match gzip::inflate(bytes) {
        Ok(inflated) => String::from_utf8_lossy(&inflated).into_owned().into(),
        Err(_) => String::from_utf8_lossy(bytes),
    }
}

/// Line ends and indentation do not count.
fn holds(tree: &Tree, credential: &str) -> bool {
    let holds_all = |text: Cow<'_, str>| credential.split_whitespace().all(|line| text.contains(line));
    tree.held().values().any(|bytes| holds_all(text_of(bytes)))
}

/// The failure for two files that a checkout on macOS or Windows would make into one.
pub fn case_clash(output: &Tree) -> Option<Diagnostic> {
    let mut seen: HashMap<String, &TreePath> = HashMap::new();
    for file in output.held().keys() {
        if let Some(other) = seen.insert(file.as_str().to_lowercase(), file) {
            let message = format!("the output has both {other} and {file}, which are one file on macOS and Windows");
            return Some(Diagnostic::error(message).help("rename one, or leave one out with `ignore`"));
        }
    }
    None
}
