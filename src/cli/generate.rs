//! `goldpath generate`.

use std::path::{Path, PathBuf};

use super::Console;
use super::options::read_facts;
use crate::generate::input::Spec;
use crate::generate::kops;
use crate::report::Status;
use crate::source::{Diagnostic, Result, Source, limits};
use crate::tree::{Tree, TreePath, write};
use crate::{suite, wording};

const MAIN_FILE: &str = "kubernetes.tf";

/// Write Terraform for a kOps spec with the built-in generator
///
/// It does not check, so it writes a faulty cluster faithfully. It deletes nothing, writes through no link, and warns
/// of data files left from an earlier spec.
#[derive(clap::Args)]
pub struct Generate {
    /// A kOps Cluster and its InstanceGroups, as YAML: one file, several, or a folder of them
    #[arg(required = true)]
    spec: Vec<PathBuf>,

    /// Where to write kubernetes.tf and data/
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,

    /// Overwrite files that something else wrote
    ///
    /// goldpath knows its own output by the stand-in CA in the data files. That does not show later edits, so without
    /// this flag each file that it replaces is first copied to `.goldpath/kept` in that folder, unless git has it.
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
        let changed = self.files_that_change(&generated.tree)?;
        if !self.force {
            self.refuse_others_files(&changed)?;
            generated.notices.extend(suite::keep_copies(&self.out, &self.out, &changed)?);
        }
        let replaces_terraform = changed.iter().any(|file| file.as_str() == MAIN_FILE);
        let replaced = if replaces_terraform { format!(", in place of its {MAIN_FILE}") } else { String::new() };
        write::merge_into(&self.out, &generated.tree)?;
        generated.notices.extend(leftovers(&self.out, &generated.tree));
        console.tell(&generated.notices);
        let files = wording::count(generated.tree.held().len(), "file");
        console.print(&format!("wrote {files} to {}{replaced}\n", self.out.display()))?;
        Ok(Status::Passed)
    }

    /// The files in the folder that `new` would overwrite with something else.
    fn files_that_change<'t>(&self, new: &'t Tree) -> Result<Vec<&'t TreePath>> {
        let mut changed = Vec::new();
        for (file, bytes) in new.held() {
            if self.existing(file.as_str())?.is_some_and(|old| old != **bytes) {
                changed.push(file);
            }
        }
        Ok(changed)
    }

    /// A link is refused when it comes to writing.
    fn existing(&self, file: &str) -> Result<Option<Vec<u8>>> {
        limits::read_ordinary(&self.out.join(file))
    }

    /// Ours are a kubernetes.tf that goldpath wrote, and the data files that it names.
    fn refuse_others_files(&self, changed: &[&TreePath]) -> Result<()> {
        if changed.is_empty() {
            return Ok(());
        }
        let terraform = self.existing(MAIN_FILE)?.unwrap_or_default();
        let terraform = String::from_utf8_lossy(&terraform);
        let wrote_terraform = kops::wrote(&terraform, &Tree::open(&self.out, &[])?)?;
        let is_ours = |file: &str| wrote_terraform && (file == MAIN_FILE || terraform.contains(file));
        // The Terraform sorts last, and is the file that a user knows.
        let Some(file) = changed.iter().rfind(|file| !is_ours(file.as_str())) else { return Ok(()) };
        let problem = format!("{} was not written by goldpath", self.out.join(file.as_str()).display());
        let help = "choose another folder, or overwrite it and its data files with `--force`";
        Err(Diagnostic::error(problem).help(help).into())
    }
}

/// Data files from an earlier spec are not ours to delete, but they would mislead a diff.
fn leftovers(out: &Path, written: &Tree) -> Option<Diagnostic> {
    let mut found = Tree::open(out, &[]).ok()?.files_in(&TreePath::new("data")).ok()?;
    found.retain(|path| !written.held().contains_key(path));
    let message = format!("{} also holds {}, which this run did not write", out.display(), wording::list(&found, 3));
    (!found.is_empty()).then(|| Diagnostic::warning(message).help("delete what is left from an earlier spec"))
}
