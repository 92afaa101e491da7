//! What to run, or to paste, to resolve a failure.

use itertools::Itertools;

pub use super::accept::remedy as accept;
use super::{Case, Presence, Report, ReportMode, escape};

/// Past this many fixtures, the update command names none, and so takes them all.
const MAX_NAMED: usize = 3;

#[derive(Clone, Debug)]
pub struct NextStep {
    /// A sentence that leads up to `paste`.
    pub lead: String,
    pub paste: String,
}

impl std::fmt::Display for NextStep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}:", escape::line(&self.lead))?;
        self.paste.lines().try_for_each(|line| writeln!(f, "    {}", escape::line(line)))
    }
}

/// The commands that resolve the differences in these cases.
pub fn commands<'a>(report: &Report, cases: impl IntoIterator<Item = &'a Case>) -> Vec<NextStep> {
    let is_pending = |case: &&Case| match report.mode {
        ReportMode::Test => case.differs() && case.errors.is_empty(),
        ReportMode::New => !case.written && (case.differs() || case.has_fault()),
        _ => false,
    };
    let differing = cases.into_iter().filter(is_pending);
    let (orphans, changed): (Vec<_>, Vec<_>) = differing.partition(|case| case.presence == Presence::OnlyOld);
    let mut remedies = Vec::new();
    if !changed.is_empty() {
        let lead = match changed.iter().any(|case| case.has_fault()) {
            _ if report.mode == ReportMode::New => "Once that is fixed or accepted, run",
            true => "Once the faults are fixed or accepted, and if the changes are intended, run",
            false => "If the changes are intended, run",
        };
        // Fixtures that were not run must not be blessed unseen.
        let is_named = report.is_partial || changed.len() <= MAX_NAMED;
        let names = if is_named { changed.iter().map(|case| case.name.as_str()).collect() } else { Vec::new() };
        let end_of_options = names.iter().any(|name| name.starts_with('-')).then(|| "--".to_owned());
        let names = end_of_options.into_iter().chain(names.into_iter().map(argument));
        let paste = std::iter::once(report.update_command.clone()).chain(names).join(" ");
        remedies.push(NextStep { lead: lead.to_owned(), paste });
    }
    if !orphans.is_empty() {
        let lead = "To remove the expected directories that have no fixture, run".to_owned();
        remedies.push(NextStep { lead, paste: report.prune_command.clone() });
    }
    remedies
}

/// Quoted for a shell, in characters that no report has to escape.
fn argument(name: &str) -> String {
    if !name.contains(|c| escape::is_unsafe(c) || c == '\t') && escape::log(name) == name {
        return shlex::try_quote(name).map_or_else(|_| "''".to_owned(), |quoted| quoted.into_owned());
    }
    let spell = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("\\{byte:03o}") };
    format!("$'{}'", name.bytes().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_argument() {
        assert_eq!(["plain", "a b; $(c)", "a\nb"].map(argument), ["plain", "'a b; $(c)'", r"$'a\012b'"]);
    }
}
