//! Takes out of a case its secrets, and every line of its files that no report shows.

use super::Case;
use crate::check::{Finding, Flow, MachineResult};
use crate::secrets::Mask;

/// Masks a case. It then holds on to none of its files, so a suite's finished cases take next to no memory.
pub fn condense(case: &mut Case) {
    let mask = case.mask();
    let diagnostics = case.errors.iter_mut().chain(&mut case.failures).chain(&mut case.notices);
    for diagnostic in diagnostics {
        mask.diagnostic(diagnostic);
    }
    let Some(checked) = &mut case.checked else { return };
    for notice in &mut checked.notices {
        mask.diagnostic(notice);
    }
    for finding in checked.findings.iter_mut().chain(checked.accepted.iter_mut().map(|it| &mut it.finding)) {
        let Finding { message, help, destinations, reasons, notes, cost, labels, .. } = finding;
        let texts = [message, help].into_iter().chain(destinations).chain(reasons).chain(notes).chain(cost);
        for text in texts {
            mask.text(text);
        }
        mask.labels(labels);
    }
    for MachineResult { source, name, joins, notes, .. } in &mut checked.machines {
        for text in joins.iter_mut().chain(notes) {
            mask.text(text);
        }
        // A name may come from a tag.
        if name != source {
            *name = mask.without_known(name).into();
        }
    }
    if mask.knows_values() {
        let ranges = checked.topology.subnets.iter_mut().flat_map(|subnet| &mut subnet.ranges);
        for text in checked.flows.iter_mut().flat_map(Flow::texts_mut).chain(ranges) {
            *text = mask.without_known(text);
        }
        case.diff.hide(&mask);
        let cluster = case.baseline.iter_mut().flat_map(|baseline| &mut baseline.cluster);
        for name in cluster {
            *name = mask.without_known(name);
        }
    }
}

impl Case {
    pub(super) fn mask(&self) -> Mask {
        Mask::new(self.checked.iter().flat_map(|checked| &checked.secrets))
    }
}
