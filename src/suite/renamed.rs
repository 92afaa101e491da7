//! A fixture with no expected directory may be an old one under a new name.

use std::path::Path;
use std::sync::OnceLock;

use super::Tracer;
use crate::check::Traced;
use crate::diff::{self, Fingerprint, relatives};
use crate::report::{Baseline, Case, Relation};
use crate::tree::Tree;
use crate::tree::write::Store;

/// The expected directories that have no fixture. They are read only if a fixture lacks its own.
#[derive(Default)]
pub struct Orphans {
    names: Vec<String>,
    fingerprints: OnceLock<Vec<Fingerprint>>,
}

impl Orphans {
    pub fn new(names: Vec<String>) -> Self {
        Self { names, fingerprints: OnceLock::new() }
    }

    /// If `new` is much like one of them, gives the case its changes from that one.
    pub fn show_rename(&self, expected: &Path, new: &Tree, tracer: Tracer<'_>, traced: &mut Traced, case: &mut Case) {
        if self.names.is_empty() {
            return;
        }
        // One that cannot be read is like no other, and is still reported as having no fixture.
        let read = |name: &String| Store::peek(expected, name).ok().flatten().unwrap_or_default();
        let gone =
            self.fingerprints.get_or_init(|| self.names.iter().map(|it| relatives::fingerprint(&read(it))).collect());
        let Some(&(from, _)) = diff::renames(gone, &[relatives::fingerprint(new)]).first() else { return };
        let (old, mut baseline) = (read(&self.names[from]), Baseline::new(&self.names[from], Relation::RenamedFrom));
        case.diff = baseline.compare(&old, new, &tracer.config.rules).diff;
        case.notices.extend(tracer.add_effects(&mut case.diff, &old, new, traced));
        case.baseline = Some(baseline);
    }
}
