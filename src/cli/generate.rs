//! `goldpath generate`.

use std::path::{Path, PathBuf};

use super::Console;
use super::options::read_facts;
use crate::generate::input::Spec;
use crate::generate::kops;
use crate::report::Status;
use crate::source::{Diagnostic, Result, Source, limits};
use crate::tree::{Tree, TreePath, write};
use crate::wording;

const MAIN_FILE: &str = "kubernetes.tf";

/// Write Terraform for a kOps spec with the built-in generator
///
/// It does not check, so it writes a faulty cluster faithfully. Other files in the folder are left alone.
#[derive(clap::Args)]
pub struct Generate {
    /// A kOps Cluster and its InstanceGroups, as YAML: one file, several, or a folder of them
    #[arg(required = true)]
    spec: Vec<PathBuf>,

    /// Where to write kubernetes.tf and data/
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,

    /// Overwrite a kubernetes.tf that something else wrote
    #[arg(long)]
    force: bool,

    /// An SSH public key for the instances
    #[arg(long, value_name = "FILE")]
    ssh_key: Option<PathBuf>,

    /// What only the live world knows, such as the load balancer's addresses
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
}

impl Generate {
    pub fn run(self, console: Console) -> Result<Status> {
        let spec = Spec::read(&self.spec)?;
        let ssh_key = self.ssh_key.as_deref().map(Source::read).transpose()?;
        let mut generated = kops::generate(spec, ssh_key.as_ref(), &read_facts(self.facts.as_deref())?)?;
        let replaced = if self.replaces_terraform(&generated.tree)? {
            format!(", in place of its {MAIN_FILE}")
        } else {
            String::new()
        };
        write::merge_into(&self.out, &generated.tree)?;
        generated.notices.extend(leftovers(&self.out, &generated.tree));
        console.tell(&generated.notices);
        let files = wording::count(generated.tree.held().len(), "file");
        console.print(&format!("wrote {files} to {}{replaced}\n", self.out.display()))?;
        Ok(Status::Passed)
    }

    /// Whether the folder's Terraform will change. If something else wrote it, that is an error.
    fn replaces_terraform(&self, new: &Tree) -> Result<bool> {
        let path = self.out.join(MAIN_FILE);
        // A link is refused when it comes to writing.
        if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            return Ok(false);
        }
        let old = limits::read_file(&path)?;
        if new.held().get(MAIN_FILE).is_some_and(|new| **new == old) {
            return Ok(false);
        }
        if !self.force && !kops::wrote(&String::from_utf8_lossy(&old), &Tree::open(&self.out, &[])?)? {
            let problem = Diagnostic::error(format!("{} was not written by goldpath", path.display()));
            return Err(problem
                .help("choose another folder, or overwrite it and its data files with `--force`")
                .into());
        }
        Ok(true)
    }
}

/// Data files from an earlier spec are not ours to delete, but they would mislead a diff.
fn leftovers(out: &Path, written: &Tree) -> Option<Diagnostic> {
    let mut found = Tree::open(out, &[]).ok()?.files_in(&TreePath::new("data")).ok()?;
    found.retain(|path| !written.held().contains_key(path));
    let message = format!("{} also holds {}, which this run did not write", out.display(), wording::list(&found, 3));
    (!found.is_empty()).then(|| Diagnostic::warning(message).help("delete what is left from an earlier spec"))
}
