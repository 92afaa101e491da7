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
    let pages = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages.chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name))) {
        let text = fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(link.contains("://") || page.with_file_name(link).exists() || link.is_empty(), "{page:?}: {link}");
        }
    }
}
