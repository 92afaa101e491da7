//! Sorts each file once: to the reader that claims it, as not mattering, or as a doubt.

mod content;
mod roots;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::{Flow, FlowSource, Obstacle};
use crate::document;
use crate::source::{Base, Diagnostic, Error, Level, Result, Source, encoding};
use crate::terraform::{Configuration, Inputs, PlanSide, Snapshot};
use crate::tree::{Tree, TreePath};
use crate::userdata;
use content::{Content, NamePromise};
use roots::Roots;

/// How much is read of a file to tell whether the rest is worth reading.
const SAMPLE_BYTES: u64 = 32 << 10;
/// A folder of broken YAML would otherwise fill the report.
const MAX_REMARKS: usize = 3;

#[derive(Default)]
pub struct Contents {
    pub root_modules: Vec<Configuration>,
    /// The plans among the files, or given with the source, that start from applied state.
    pub later_plans: Vec<Arc<Snapshot>>,
    pub k0sctl: Vec<Source>,
    pub manifests: Vec<Source>,
    /// One for each host.
    pub user_data: Vec<Source>,
    /// A doubt for each file or folder that might describe machines, and that no reader takes.
    pub unclaimed: Vec<Flow>,
    /// The same for each boot config beside Terraform that it gives to no machine.
    pub spare: Vec<Flow>,
    /// Files that could not be read, though they show no sign of mattering.
    pub notices: Vec<Diagnostic>,
}

impl Contents {
    pub fn of(tree: &Tree, variables: &Inputs) -> Result<Self> {
        let (files, unlisted) = tree.files_and_problems();
        let mut roots = Roots::find(tree, &files, variables)?;
        let mut sorter = Sorter { tree, roots: &roots, variables, contents: Self::default(), unreadable: Vec::new() };
        sorter.unreadable.extend(unlisted.into_iter().map(|(folder, problem)| (folder, problem.into())));
        for path in files.iter().filter(|path| !roots.owns(path)) {
            if let Err(error) = sorter.sort(path) {
                sorter.unreadable.push((path.clone(), error));
            }
        }
        let Sorter { mut contents, mut unreadable, .. } = sorter;
        unreadable.append(&mut roots.broken);
        contents.root_modules.append(&mut roots.modules);
        contents.later_plans.extend(variables.answers.plan.clone().filter(|plan| plan.is_later_plan()));
        for (folder, doubt) in roots.doubts {
            contents.add_doubt(&folder, "the plan was not made from this source".to_owned(), doubt);
        }
        if contents.is_empty() && !unreadable.is_empty() {
            // With nothing else to check, this is bad input rather than a gap in the result.
            return Err(Error(unreadable.into_iter().flat_map(|(_, error)| error.0).collect()));
        }
        for (path, error) in unreadable {
            for problem in error.0.into_iter().take(1) {
                contents.leave_unclaimed(&path, problem);
            }
        }
        if !contents.is_empty() {
            for notice in &mut contents.notices {
                notice.level = Level::Note;
            }
        }
        Ok(contents)
    }

    fn is_empty(&self) -> bool {
        self.root_modules.is_empty() && [&self.k0sctl, &self.manifests, &self.user_data].iter().all(|it| it.is_empty())
    }

    fn leave_unclaimed(&mut self, path: &TreePath, why: Diagnostic) {
        self.unclaimed.push(unclaimed(path, why));
    }

    fn add_doubt(&mut self, path: &TreePath, headline: String, why: Diagnostic) {
        self.unclaimed.push(doubt(path, headline, why));
    }

    fn remark(&mut self, problem: Diagnostic) {
        if self.notices.len() < MAX_REMARKS {
            self.notices.push(Diagnostic { level: Level::Warning, ..problem });
        }
    }
}

fn unclaimed(path: &TreePath, why: Diagnostic) -> Flow {
    doubt(path, format!("{path} may describe machines, and is not checked"), why)
}

fn doubt(path: &TreePath, headline: String, why: Diagnostic) -> Flow {
    let help = why.help.unwrap_or_else(|| "correct it, or move it out of the checked folder".to_owned());
    let place = why.labels.into_iter().next().map(|label| label.span);
    let root = format!("{path}: {}", why.message);
    let doubt = Obstacle::unknown(why.message, help).rooted_in(root).at(place).headline(headline);
    Flow::untraced(FlowSource::named(&path.to_string()), doubt)
}

struct Sorter<'a> {
    tree: &'a Tree,
    roots: &'a Roots,
    variables: &'a Inputs,
    contents: Contents,
    unreadable: Vec<(TreePath, Error)>,
}

impl Sorter<'_> {
    fn sort(&mut self, path: &TreePath) -> Result<()> {
        let naming = NamePromise::of(path);
        let Some(file) = self.read(path, naming)? else { return Ok(()) };
        let is_beside_terraform = self.roots.covers(path);
        let has_terraform = !self.roots.modules.is_empty();
        let here = |message: &str, help: &str| Diagnostic::warning(message).at(&file.whole().first_line()).help(help);
        let why_unclaimed = match Content::of(&file, naming) {
            Content::Irrelevant => return Ok(()),
            // Beside its source, a plan or a state is only a leftover.
            Content::Snapshot if has_terraform => return Ok(()),
            Content::Snapshot => {
                let snapshot = Snapshot::parse(&file)?;
                drop(file);
                let (configuration, doubts) = snapshot.configuration(PlanSide::After, &self.variables.answers.states);
                for doubt in doubts {
                    self.contents.add_doubt(path, format!("{path} is not enough to check its machines"), doubt);
                }
                self.contents.root_modules.push(configuration);
                if snapshot.is_later_plan() {
                    self.contents.later_plans.push(Arc::new(snapshot));
                }
                return Ok(());
            }
            Content::Malformed(error) => {
                for problem in error.0 {
                    self.contents.remark(problem);
                }
                return Ok(());
            }
            // Terraform's own machines are accounted for one by one, with whatever scripts they run.
            Content::Script | Content::UnannouncedScript if is_beside_terraform || naming == NamePromise::Template => {
                return Ok(());
            }
            Content::BootConfig if is_beside_terraform && self.roots.reads_files_like(path) => return Ok(()),
            Content::Manifests if naming == NamePromise::Template => return Ok(()),
            Content::SourceOfTerraform(_) if has_terraform => return Ok(()),
            Content::BootConfig | Content::K0sctl if naming == NamePromise::Template => {
                here("this is a template, and nothing here renders it", "render it, and check the result")
            }
            Content::BootConfig if is_beside_terraform => {
                let why = here(
                    "this is a boot config, but Terraform gives it to no machine",
                    "give it to a machine as its user-data, or check it apart by naming the file",
                );
                self.contents.spare.push(unclaimed(path, why));
                return Ok(());
            }
            Content::UnannouncedScript => {
                here("this does not start as a shell script, so it is not checked", "make `#!/bin/bash` its first line")
            }
            Content::Unsupported(why) | Content::SourceOfTerraform(why) => why,
            Content::Script | Content::BootConfig => {
                self.contents.user_data.push(file);
                return Ok(());
            }
            content @ (Content::K0sctl | Content::Manifests) => {
                // The readers refuse what does not parse, and a stray file must not stop the check of a root module.
                if is_beside_terraform && let Err(error) = document::documents(&file.whole()) {
                    let is_chart = matches!(content, Content::Manifests) && content::has_placeholders(file.text());
                    return if is_chart { Ok(()) } else { Err(error) };
                }
                let Contents { k0sctl, manifests, .. } = &mut self.contents;
                if matches!(content, Content::K0sctl) {
                    k0sctl.push(file.clone());
                }
                // One stream may hold both.
                if matches!(content, Content::Manifests) || content::declares_objects(file.text()) {
                    manifests.push(file);
                }
                return Ok(());
            }
        };
        self.contents.leave_unclaimed(path, why_unclaimed);
        Ok(())
    }

    /// The file as text. It is `None` if it is plainly something else, such as a program or a picture.
    fn read(&mut self, path: &TreePath, naming: NamePromise) -> Result<Option<Source>> {
        let is_generated_or_named = !self.tree.held().is_empty();
        if naming == NamePromise::Prose && !is_generated_or_named {
            return Ok(None);
        }
        let might_matter = |bytes: &[u8]| {
            let file = Source::new(Base::Tree, path.as_str(), encoding::decode_lossy(bytes));
            !matches!(Content::of(&file, naming), Content::Irrelevant | Content::Malformed(_))
        };
        if naming == NamePromise::Other && !is_generated_or_named {
            let sample = self.tree.read_start(path, SAMPLE_BYTES)?;
            if !might_matter(&userdata::inflate(&sample).unwrap_or_default()) {
                return Ok(None);
            }
        }
        let Some(bytes) = self.tree.read(path)? else { return Ok(None) };
        if is_generated_or_named {
            Snapshot::refuse_binary_plan(path.as_str(), &bytes)?;
        }
        let bytes = userdata::inflate(&bytes).unwrap_or(bytes.as_slice().into());
        match Source::decode(Base::Tree, path.as_str(), &bytes) {
            Ok(file) => Ok(Some(file)),
            Err(error) if might_matter(&bytes) => Err(error),
            Err(_) if !matches!(naming, NamePromise::Yaml | NamePromise::Text) => Ok(None),
            // Nothing at all can be made out in a file with NULs.
            Err(error) if bytes.contains(&0) => Err(error),
            Err(error) => {
                for problem in error.0 {
                    self.contents.remark(problem);
                }
                Ok(None)
            }
        }
    }
}
