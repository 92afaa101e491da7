//! Why no reader took a file, where that is likely to surprise whoever named it.

use crate::document;
use crate::source::Source;
use crate::source::diagnostic::{Diagnostic, Level};
use crate::userdata;

/// A folder of templates would otherwise fill the report.
const MAX_EXPLAINED: usize = 3;

/// For files of which nothing was traced.
pub fn explain(files: &[Source]) -> Vec<Diagnostic> {
    let is_yaml = |file: &&Source| [".yaml", ".yml"].iter().any(|ending| file.path().ends_with(ending));
    files.iter().filter(is_yaml).filter_map(near_miss).take(MAX_EXPLAINED).collect()
}

fn near_miss(file: &Source) -> Option<Diagnostic> {
    let documents = match document::documents(&file.whole()) {
        Ok(documents) => documents,
        Err(_) if file.text().contains("{{") || userdata::is_user_data(file.text()) => return None,
        Err(error) => return Some(Diagnostic { level: Level::Warning, ..error.0.into_iter().next()? }),
    };
    documents.iter().find_map(|document| {
        let (version, kind) = (document.get("apiVersion")?, document.get("kind")?);
        match (version.as_str()?.split('/').next()?, kind.as_str()?) {
            ("kops.k8s.io" | "kops", "Cluster") => Some(
                Diagnostic::warning("this is a kOps spec, and only the output of one can be checked")
                    .at(&version.span)
                    .help("write the output with `goldpath generate SPEC --out DIR`, and check that folder"),
            ),
            ("k0sctl.k0sproject.io", other) if other != "Cluster" => Some(
                Diagnostic::warning(format!("k0sctl has no kind `{other}`, so this is not checked"))
                    .at(&kind.span)
                    .help("write `kind: Cluster`"),
            ),
            _ => None,
        }
    })
}
