//! Mutates modules mechanically, and asks of each edit that no golden notices why that is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use itertools::Itertools;

use super::mutants::{self, Mutant};
use super::{EVERYTHING, blessed};
use crate::tree::{Tree, TreePath};

const SEED: u64 = 1;

/// The edits of a module that leave its golden as it is, though they could matter.
fn survivors(files: &Tree, mutants: Vec<Mutant>) -> Vec<String> {
    let golden = blessed(files).unwrap();
    let survives = |mutant: &&Mutant| {
        let mut files = files.clone();
        files.insert(TreePath::new(mutant.file()), mutant.text());
        !mutant.cannot_matter() && blessed(&files).is_ok_and(|mutated| mutated == golden)
    };
    let in_order = mutants.iter().filter(survives).sorted_by_key(|it| (it.file(), it.span.range().start));
    in_order.map(|it| format!("{:?} in {}", it.mutation, it.place)).collect()
}

#[test]
fn every_edit_of_every_part_of_the_language_is_noticed() {
    let mutants = EVERYTHING.iter().flat_map(|(path, text)| mutants::of_file(path, text)).collect_vec();
    assert!(mutants.len() > 180, "{}", mutants.len());
    assert_eq!(survivors(&Tree::from_iter(EVERYTHING), mutants), [""; 0]);
}

#[test]
fn a_sample_of_edits_of_the_example_module_is_noticed() {
    let mut files = Tree::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("modules/k3s-cluster")).unwrap();
    let texts = files.held().iter().map(|(path, bytes)| (path.as_str(), str::from_utf8(bytes).unwrap()));
    let mutants = texts.flat_map(|(path, text)| mutants::of_file(path, text)).collect_vec();
    // These say which inputs the module takes, and not what it makes of one.
    let mutants = mutants.into_iter().filter(|it| !it.place.starts_with("variable.")).collect();
    files.insert(TreePath::new("terraform.tfvars"), "name = \"a\"\ntoken = \"made-up\"\nzones = [\"a\", \"b\"]");
    assert_eq!(survivors(&files, mutants::sample(mutants, SEED, 80)), [""; 0]);
}

/// Surveys a public module, with its examples as the fixtures, and prints the survivors that need a look:
///
/// `MODULE=CHECKOUT GOLDPATH=BINARY SAMPLE=500 cargo test --lib survey -- --ignored --nocapture`
///
/// It edits the checkout in place, and puts each file back.
#[test]
#[ignore = "needs a checkout of a module, and a release build"]
fn survey() {
    let module = PathBuf::from(env::var_os("MODULE").unwrap());
    let mut examples = Examples::of(&module);
    let (unseen, all): (Vec<_>, Vec<_>) = module_mutants(&module).into_iter().partition(Mutant::cannot_matter);
    println!("{} examples, {} mutants, and {} more of what is left out", examples.0.len(), all.len(), unseen.len());
    let mut counts = BTreeMap::<_, usize>::new();
    for mutant in mutants::sample(all, SEED, env::var("SAMPLE").map_or(usize::MAX, |size| size.parse().unwrap())) {
        let file = module.join(mutant.file());
        let mut is_noticed = |text: String| {
            fs::write(&file, text).unwrap();
            let is_noticed = examples.differ(&module);
            fs::write(&file, mutant.span.source().text()).unwrap();
            is_noticed
        };
        let fate = if is_noticed(mutant.text()) {
            "noticed"
        } else if is_noticed(mutant.probe()) {
            println!("{}", mutant.describe());
            "survived, though its value is used"
        } else {
            "survived, and nothing comes from it"
        };
        *counts.entry(fate).or_default() += 1;
    }
    println!("{counts:#?}");
}

fn module_mutants(module: &Path) -> Vec<Mutant> {
    let files = Tree::open(module, &[]).unwrap();
    let is_own = |path: &TreePath| {
        path.as_str().ends_with(".tf") && (path.parent() == TreePath::root() || path.as_str().starts_with("modules/"))
    };
    let sources = files.files().unwrap().into_iter().filter(is_own).map(|path| files.source(&path).unwrap().unwrap());
    sources.flat_map(|source| mutants::of_file(source.path(), source.text())).collect()
}

/// Each example's folder, with its golden.
struct Examples(Vec<(PathBuf, Vec<u8>)>);

impl Examples {
    fn of(module: &Path) -> Self {
        let folders = fs::read_dir(module.join("examples")).unwrap().map(|entry| entry.unwrap().path()).sorted();
        Self(folders.filter_map(|folder| Some((folder.clone(), evaluate(module, &folder)?))).collect())
    }

    fn differ(&mut self, module: &Path) -> bool {
        let found = self.0.iter().position(|(folder, golden)| evaluate(module, folder).as_ref() != Some(golden));
        // The example that noticed this edit is likely to notice the next.
        found.inspect(|at| self.0[..=*at].rotate_right(1)).is_some()
    }
}

/// `None` if it would not be blessed.
fn evaluate(module: &Path, example: &Path) -> Option<Vec<u8>> {
    let mut command = Command::new(env::var_os("GOLDPATH").unwrap());
    let output = command.arg("eval").arg(example).arg("--allow-read").arg(module.join("..")).output().unwrap();
    let is_refused = String::from_utf8_lossy(&output.stderr).contains("Terraform would refuse");
    (output.status.success() && !is_refused).then_some(output.stdout)
}
