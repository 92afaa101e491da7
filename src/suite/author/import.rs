//! A user's own kOps spec, whole or split over files, as a fixture's files.

use std::path::Path;

use crate::generate::input::{FACTS_FILE, Files, SPEC_FILES, SSH_KEY_FILE};
use crate::source::{Base, Diagnostic, Result, Source, limits};
use crate::tree::{Tree, TreePath};

/// The files keep their text and their names, but for the Cluster's, which gets the usual one.
pub fn import(path: &Path) -> Result<Tree> {
    let alone = |source: Source| Ok(Tree::from_iter([(SPEC_FILES[0], source.text())]));
    if path == Path::new("-") {
        return alone(Source::decode(Base::WorkingDirectory, "standard input", &limits::read_standard_input()?)?);
    }
    if !path.is_dir() {
        return alone(Source::read(path)?);
    }
    let files = Files::of(path);
    let parts = files.spec_parts()?;
    let clusters: Vec<&str> = parts.iter().filter(|it| it.holds("Cluster")).map(|it| it.name.as_str()).collect();
    let [main] = clusters[..] else {
        let found = if clusters.is_empty() { "none".to_owned() } else { crate::wording::list(&clusters, 4) };
        let problem =
            Diagnostic::error(format!("{} must hold one file with a Cluster, and holds {found}", path.display()));
        return Err(problem.help("name one file, or a folder with only one cluster's YAML files").into());
    };
    let mut tree = Tree::new();
    for part in &parts {
        let name = match part.name.as_str() {
            name if name == main => SPEC_FILES[0].to_owned(),
            name if name == SPEC_FILES[0] => format!("more-{name}"),
            name => name.to_owned(),
        };
        tree.insert(TreePath::new(&name), part.source.text());
    }
    for name in [FACTS_FILE, SSH_KEY_FILE] {
        if let Some(source) = files.original(name)? {
            tree.insert(TreePath::new(name), source.text());
        }
    }
    Ok(tree)
}
