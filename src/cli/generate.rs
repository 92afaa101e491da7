//! `goldpath generate`.

use std::path::{Path, PathBuf};

use super::Console;
use super::options::read_facts;
use crate::generate::kops;
use crate::report::Status;
use crate::source::Source;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::tree::{Tree, TreePath, write};
use crate::wording;

/// Write Terraform for a kOps spec with the built-in generator
///
/// It does not check, so it writes a faulty cluster faithfully. Other files in the folder are left alone.
#[derive(clap::Args)]
pub struct Generate {
    /// A kOps Cluster and its InstanceGroups, as YAML
    spec: PathBuf,

    /// Where to write kubernetes.tf and data/
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,

    /// An SSH public key for the instances
    #[arg(long, value_name = "FILE")]
    ssh_key: Option<PathBuf>,

    /// What only the live world knows, such as the load balancer's addresses
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
}

impl Generate {
    pub fn run(self, console: Console) -> Result<Status> {
        let spec = Source::read(&self.spec)?;
        let ssh_key = self.ssh_key.as_deref().map(Source::read).transpose()?;
        let mut generated = kops::generate(&spec, ssh_key.as_ref(), &read_facts(self.facts.as_deref())?)?;
        write::merge_into(&self.out, &generated.tree)?;
        generated.notices.extend(leftovers(&self.out, &generated.tree));
        console.tell(&generated.notices);
        let files = wording::count(generated.tree.held().len(), "file");
        console.print(&format!("wrote {files} to {}\n", self.out.display()))?;
        Ok(Status::Passed)
    }
}

/// Data files from an earlier spec are not ours to delete, but they would mislead a diff.
fn leftovers(out: &Path, written: &Tree) -> Option<Diagnostic> {
    let mut found = Tree::open(out, &[]).ok()?.files_in(&TreePath::new("data")).ok()?;
    found.retain(|path| !written.held().contains_key(path));
    let message = format!("{} also holds {}, which this run did not write", out.display(), wording::list(&found, 3));
    (!found.is_empty()).then(|| Diagnostic::warning(message).help("delete what is left from an earlier spec"))
}
