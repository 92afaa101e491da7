//! `goldpath check` of a kOps spec, which is generated in memory first.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::generate::input::{FACTS_FILE, Files, Spec};
use crate::generate::kops;
use crate::report::{self, Case, Checked};
use crate::source::{Diagnostic, Level, Result, Source};
use crate::suite::{Tracer, point_at_spec};
use crate::terraform;
use crate::tree::TreePath;

/// What reports call the folder of output that was never written.
const OUTPUT_FOLDER: &str = "(generated)";

/// The files of one cluster's spec.
pub struct SpecFiles {
    name: String,
    folder: PathBuf,
    sources: Vec<Source>,
}

/// The spec that a folder holds in place of Terraform.
pub struct SpecFolder {
    pub spec: SpecFiles,
    /// It also holds files that may be manifests or Terraform.
    pub has_other_input: bool,
}

impl SpecFolder {
    /// What cannot be read is left for the check of the folder to report.
    pub fn find(folder: &Path) -> Option<Self> {
        let names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
        let names = names.collect_vec();
        let has_cluster = |name: &String| {
            let path = folder.join(name);
            is_yaml(name) && path.is_file() && Source::read(&path).is_ok_and(|source| Spec::has_cluster(&source))
        };
        if names.iter().any(|name| is_terraform(name)) || !names.iter().any(has_cluster) {
            return None;
        }
        let files = Files::of(folder);
        let parts = files.spec_parts().ok()?;
        let mut others =
            files.names().ok()?.filter(|name| *name != FACTS_FILE && parts.iter().all(|it| it.name != *name));
        let has_other_input = others.any(|name| is_yaml(name) || is_terraform(name));
        let sources = parts.into_iter().map(|part| part.source).collect();
        let spec = SpecFiles { folder: folder.to_owned(), ..SpecFiles::of(sources) };
        Some(Self { spec, has_other_input })
    }
}

fn is_yaml(name: &str) -> bool {
    name.ends_with(".yaml") || name.ends_with(".yml")
}

fn is_terraform(name: &str) -> bool {
    terraform::is_configuration(&TreePath::new(name))
}

impl SpecFiles {
    /// Loose files are one spec, unless each has a Cluster of its own.
    pub fn group(sources: Vec<Source>) -> Vec<Self> {
        if sources.iter().all(Spec::has_cluster) {
            return sources.into_iter().map(|source| Self::of(vec![source])).collect();
        }
        vec![Self::of(sources)]
    }

    fn of(sources: Vec<Source>) -> Self {
        let paths = sources.iter().map(Source::path).collect_vec();
        let folder = paths.first().and_then(|path| Path::new(path).parent()).unwrap_or(Path::new("")).to_owned();
        Self { name: crate::wording::list(&paths, 3), folder, sources }
    }

    pub fn case(&self) -> Case {
        Case { source_root: Some(OUTPUT_FOLDER.into()), ..Case::new(&self.name, &self.folder) }
    }

    /// A hint for one who expects the facts beside the spec to be read, as a fixture's are.
    pub fn unread_facts(&self) -> Option<Diagnostic> {
        let file = self.folder.join(FACTS_FILE);
        let note = Diagnostic::note(format!("{} is not read", file.display())).help("give it with `--facts`");
        file.is_file().then_some(note)
    }

    pub fn check(&self, tracer: Tracer<'_>, shown: report::Options, case: &mut Case) -> Result<()> {
        let generated = kops::generate(Spec::parse(&self.sources)?, None, tracer.facts)?;
        case.notices
            .extend(generated.notices.into_iter().filter(|notice| shown.verbose || notice.level != Level::Note));
        let mut facts = tracer.facts.clone();
        if let Some(provenance) = &generated.provenance {
            provenance.complete_facts(&mut facts);
        }
        let traced = Tracer { facts: &facts, inputs: None, ..tracer }.trace(&generated.tree)?;
        let mut checked = Checked::new(traced, &tracer.config.accepts, shown.needs_flows());
        if let Some(provenance) = &generated.provenance {
            point_at_spec(&mut checked, provenance);
        }
        case.checked = Some(checked);
        Ok(())
    }
}
