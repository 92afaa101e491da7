//! Puts a finding in generated output into the words of the spec that it was generated from.
//!
//! The checker knows no generator, and the generator no checker, so the two meet here.

mod field;
mod rules;

use itertools::Itertools;

use crate::check::Finding;
use crate::generate::kops::{Group, Provenance};
use crate::report::Checked;
use crate::source::{Base, Label};
use field::SpecField;

/// How many places in the spec a finding shows.
const PLACES: usize = 4;

/// A finding, with what is known of where it came from.
struct Suspects<'a> {
    finding: &'a Finding,
    provenance: &'a Provenance,
    /// The groups whose machines it is about.
    groups: Vec<&'a Group>,
}

/// The fields that cause a finding, and what to do about them.
#[derive(Default)]
struct Blame {
    /// Each with what to say under it. The likeliest one to change comes first.
    fields: Vec<(SpecField, String)>,
    notes: Vec<String>,
    /// Replaces the checker's help, which speaks of Terraform.
    help: Option<String>,
}

/// Makes the spec's lines the first places of each finding, and the help name the field to change.
pub fn point_at_spec(checked: &mut Checked, provenance: &Provenance) {
    let accepted = checked.accepted.iter_mut().map(|accepted| &mut accepted.finding);
    for finding in checked.findings.iter_mut().chain(accepted) {
        let is_source = |group: &&Group| finding.sources.iter().any(|source| provenance.is_source(group, source));
        let groups = provenance.cluster.groups.iter().filter(is_source).collect();
        let suspects = Suspects { finding, provenance, groups };
        let blame = rules::blame(&suspects).unwrap_or_else(|| suspects.blame_groups());
        blame.add_to(finding, provenance);
    }
}

impl Suspects<'_> {
    /// Where no one field is at fault, the groups are the nearest thing that the user wrote.
    fn blame_groups(&self) -> Blame {
        let is_users = |label: &Label| label.span.source().base() == Base::WorkingDirectory;
        if self.finding.labels.first().is_some_and(is_users) {
            return Blame::default();
        }
        let fields =
            self.groups.iter().map(|group| (SpecField::name_of(group), "the machines of this group".to_owned()));
        Blame { fields: fields.collect(), ..Blame::default() }
    }
}

impl Blame {
    fn add_to(self, finding: &mut Finding, provenance: &Provenance) {
        let edits = &provenance.edits;
        let labels = self.fields.into_iter().map(|(field, text)| Label { span: field.place(edits), text });
        let mut labels = labels.unique_by(|label| (label.span.to_string(), label.span.range())).collect_vec();
        // A fixture that extends another has the fault by what it changed.
        labels.sort_by_key(|label| !edits.iter().any(|edit| edit.holds(&label.span)));
        labels.truncate(PLACES);
        finding.labels.splice(0..0, labels);
        finding.notes.extend(self.notes);
        if let Some(help) = self.help {
            finding.help = help;
        }
    }
}
