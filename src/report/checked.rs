//! What the checker made of a case, once its accepts are applied.

use crate::check::{Accept, Accepted, Finding, Flow, MachineResult, Severity, Topology, Traced, Verdict, judge};
use crate::source::{Diagnostic, Label, Span};
use crate::terraform::Download;
use crate::tree::TreePath;

#[derive(Clone, Debug)]
pub struct Checked {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub accepted: Vec<Accepted>,
    /// Where each accept that covered anything was written.
    used_accepts: Vec<Span>,
    /// How many flows were traced, whether or not they were kept.
    pub traced: usize,
    pub flows: Vec<Flow>,
    pub machines: Vec<MachineResult>,
    pub topology: Topology,
    pub notices: Vec<Diagnostic>,
    /// Values that no report may show.
    pub secrets: Vec<String>,
}

/// A download is not in the repository, so nobody can edit it and no annotation can be shown on it.
fn lead_with_own_block(finding: &mut Finding, downloads: &[Download]) {
    let Some(first) = finding.labels.first() else { return };
    let file = TreePath::new(first.span.source().path());
    if let Some(download) = downloads.iter().find(|download| file.is_under(&download.folder)) {
        finding.labels.insert(0, Label { span: download.call.clone(), text: "in this downloaded module".to_owned() });
    }
}

impl Checked {
    /// Judges what was traced. Without `keep_flows` the result stays small, however large the network.
    pub fn new(traced: Traced, accepts: &[Accept], keep_flows: bool) -> Self {
        let Traced { flows, machines, topology, mut notices, secrets, downloads, .. } = traced;
        let mut judgement = judge(&flows, accepts);
        for finding in &mut judgement.findings {
            lead_with_own_block(finding, &downloads);
        }
        let used = || accepts.iter().zip(&judgement.accept_was_used).filter(|(_, used)| **used).map(|(it, _)| it);
        notices.extend(used().filter(|accept| accept.reason.trim() == Accept::NO_REASON).map(|accept| {
            let message =
                format!("the reason of an [[accept]] of `{}` is still \"{}\"", accept.cause, Accept::NO_REASON);
            Diagnostic::warning(message).near(accept.written.as_ref()).help("say why the fault is tolerated")
        }));
        Self {
            verdict: judgement.verdict,
            findings: judgement.findings,
            accepted: judgement.accepted,
            used_accepts: used().filter_map(|accept| accept.written.clone()).collect(),
            traced: flows.len(),
            flows: if keep_flows { flows } else { Vec::new() },
            topology: if keep_flows { topology } else { Topology::default() },
            machines,
            notices,
            secrets,
        }
    }

    pub fn used(&self, accept: &Accept) -> bool {
        accept.written.as_ref().is_some_and(|place| self.used_accepts.contains(place))
    }

    pub(super) fn standing(&self) -> Standing {
        match self.verdict {
            Verdict::Fault => Standing::Fault,
            Verdict::Unknown => Standing::Unknown,
            Verdict::Clean if self.accepted.iter().all(|it| it.finding.severity == Severity::Warning) => {
                Standing::Clean
            }
            Verdict::Clean => Standing::Accepted,
        }
    }
}

/// A verdict as people are shown it, from best to worst. A case can pass with any but the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Clean,
    /// It would not be clean without its accepts.
    Accepted,
    Unknown,
    Fault,
}

/// The failure for an accept that covered nothing.
pub fn stale_accept(accept: &Accept) -> Diagnostic {
    let problem = Diagnostic::error(format!("this [[accept]] of `{}` matches no flow", accept.cause));
    problem
        .near(accept.written.as_ref())
        .help("delete it if the fault is fixed; else correct its case, cause, source or destination")
}
