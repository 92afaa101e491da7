//! Choosing the kOps release that a new fixture follows, and writing it down.

use std::path::Path;

use super::{DEPTH, FixtureOrigin, rewrite};
use crate::document::edit::{EditPath, text};
use crate::generate::input::{FACTS_FILE, InputEdit, read_if_there};
use crate::generate::kops::{self, Preference};
use crate::source::{Base, Diagnostic, Result, Source};
use crate::suite::{Fixture, SchemaKind, Suite};

/// Whether the user chooses the release with one of these edits.
pub fn is_named_in(edits: &[InputEdit]) -> bool {
    let is_version = |edit: &InputEdit| matches!(edit.path.to_string().as_str(), "kops" | "kops.version");
    edits.iter().any(|edit| edit.is_for_file(FACTS_FILE) && is_version(edit))
}

impl Suite {
    /// Writes `kops.version` into a new fixture's facts. A copy keeps its source's release as long as that fits.
    pub(super) fn write_down_release(
        &self,
        folder: &Path,
        name: &str,
        origin: &FixtureOrigin,
    ) -> Result<Option<Diagnostic>> {
        let preference = match origin {
            FixtureOrigin::Starter | FixtureOrigin::Import(_) => Preference::Published,
            FixtureOrigin::Copy(_) | FixtureOrigin::Extend(_) => Preference::Current,
        };
        let Some(version) = self.version_to_write(name, preference)? else { return Ok(None) };
        let file = folder.join(FACTS_FILE);
        let empty = || Source::new(Base::WorkingDirectory, FACTS_FILE, SchemaKind::Facts.comment(&self.root, DEPTH));
        let facts = read_if_there(&file)?.unwrap_or_else(empty);
        let path = EditPath::from_iter(["kops", "version"]);
        rewrite(&file, text::set(&facts, 0, &path, &format!("\"{version}\""))?.text())?;
        Ok((!matches!(origin, FixtureOrigin::Starter)).then(|| note(&file, name, &version)))
    }

    /// The edit that a fixture needs if its own edits call for another release than its base's, and a note on it.
    pub(super) fn release_edit(
        &self,
        file: &Path,
        name: &str,
        edits: &[InputEdit],
    ) -> Result<Option<(InputEdit, Diagnostic)>> {
        if is_named_in(edits) {
            return Ok(None);
        }
        let Some(version) = self.version_to_write(name, Preference::Current)? else { return Ok(None) };
        let edit = InputEdit::from_set_flag(&format!("{FACTS_FILE}:kops.version=\"{version}\""))?;
        Ok(Some((edit, note(file, name, &version))))
    }

    fn version_to_write(&self, name: &str, preference: Preference) -> Result<Option<String>> {
        let fixture = Fixture::load(self, &self.fixture_named(name)?)?;
        let facts = &fixture.input.facts;
        let came_with_one = preference == Preference::Published && facts.kops.version.is_some();
        if !fixture.is_built_in() || fixture.config.expect_error.is_some() || came_with_one {
            return Ok(None);
        }
        kops::version_to_write(&fixture.input.files.spec()?, facts, preference)
    }
}

fn note(file: &Path, name: &str, version: &str) -> Diagnostic {
    Diagnostic::note(format!("{name} follows kOps {version}, which fits its spec"))
        .help(format!("to follow another release, change `kops.version` in {}", file.display()))
}
