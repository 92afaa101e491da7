//! The manual stays true: its console examples run, and its links lead somewhere.

use std::fs;
use std::path::Path;

use crate::support::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A `...` line stands for the rest of the output.
#[test]
fn the_console_examples_print_what_the_readme_shows() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let blocks = readme.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<&str> = blocks.flat_map(|block| block.split("$ goldpath ").skip(1)).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (arguments, shown) = example.split_once('\n').unwrap();
        let sandbox = Sandbox::new();
        let printed = sandbox.finish(sandbox.command(arguments).current_dir(ROOT)).stdout;
        let matches = shown.strip_suffix("...\n").map_or(printed == shown, |start| printed.starts_with(start));
        assert!(matches, "goldpath {arguments} now prints:\n{printed}");
    }
}

#[test]
fn every_link_between_pages_has_a_target() {
    let root = Path::new(ROOT);
    let docs = walkdir::WalkDir::new(root.join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let others = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| root.join(name));
    for page in docs.filter(|path| path.is_file()).chain(others) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            assert!(anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor), "{page:?}: {link}");
        }
    }
}

/// A page's headings, as GitHub spells them in links.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let is_dropped = |c: char| !c.is_alphanumeric() && c != ' ' && c != '-';
    headings.map(|heading| heading.replace(is_dropped, "").trim().to_lowercase().replace(' ', "-")).collect()
}
