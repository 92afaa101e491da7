//! What to run, or to paste, to resolve a failure.

use itertools::Itertools;

use super::{Case, Mode, Presence, Report, escape};
use crate::check::Finding;

/// Past this many fixtures, the update command names none, and so takes them all.
const MAX_NAMED: usize = 3;

pub struct Remedy {
    /// A sentence that leads up to `paste`.
    pub lead: String,
    pub paste: String,
}

impl std::fmt::Display for Remedy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}:", escape::line(&self.lead))?;
        self.paste.lines().try_for_each(|line| writeln!(f, "    {}", escape::line(line)))
    }
}

/// The `[[accept]]` that covers a finding, if the finding fails its case.
pub fn accept(mode: Mode, case: &Case, finding: &Finding) -> Option<Remedy> {
    if !case.is_failed_by(finding) {
        return None;
    }
    let lead = match (&case.config, mode) {
        (Some(config), _) => format!("If this is known and tolerated, add to {}", config.display()),
        (None, Mode::Check) => {
            "If this is known and tolerated, put this in a file and pass it with --config".to_owned()
        }
        (None, _) => "If this is known and tolerated, add to the fixture's fixture.toml".to_owned(),
    };
    let globs = [("source", covering(&finding.sources)), ("destination", covering(&finding.destinations))];
    // A JSON string is a TOML string too, and always stays on one line.
    let globs = globs.into_iter().filter_map(|(key, glob)| Some(format!("{key} = {}\n", serde_json::json!(glob?))));
    let (cause, globs) = (finding.cause, globs.collect::<String>());
    Some(Remedy { lead, paste: format!("[[accept]]\ncause = \"{cause}\"\n{globs}reason = \"(say why)\"") })
}

/// A narrow glob that matches all the texts, or `None` where only `*` would.
fn covering(texts: &[String]) -> Option<String> {
    let (first, others) = texts.split_first()?;
    if others.is_empty() {
        return Some(first.clone());
    }
    let is_break = |c: char| !c.is_alphanumeric();
    let start = first.match_indices(is_break).filter_map(|(at, mark)| first.get(..at + mark.len()));
    let start = start.take_while(|start| others.iter().all(|text| text.starts_with(start))).last().unwrap_or("");
    let rests = texts.iter().filter_map(|text| text.strip_prefix(start)).collect_vec();
    let rest = rests.first()?;
    let mut ends = rest.match_indices(is_break).filter_map(|(at, _)| rest.get(at..));
    let end = ends.find(|end| rests.iter().all(|rest| rest.ends_with(end))).unwrap_or("");
    (!start.is_empty() || !end.is_empty()).then(|| format!("{start}*{end}"))
}

/// The commands that resolve the differences in these cases.
pub fn commands<'a>(report: &Report, cases: impl IntoIterator<Item = &'a Case>) -> Vec<Remedy> {
    let is_pending = |case: &&Case| match report.mode {
        Mode::Test => case.differs() && case.errors.is_empty(),
        Mode::New => !case.written,
        _ => false,
    };
    let differing = cases.into_iter().filter(is_pending);
    let (orphans, changed): (Vec<_>, Vec<_>) = differing.partition(|case| case.presence == Presence::OnlyOld);
    let mut remedies = Vec::new();
    if !changed.is_empty() {
        let lead = match changed.iter().any(|case| case.has_fault()) {
            _ if report.mode == Mode::New => "Once that is fixed or accepted, run",
            true => "Once the faults are fixed or accepted, and if the changes are intended, run",
            false => "If the changes are intended, run",
        };
        // Fixtures that were not run must not be blessed unseen.
        let is_named = report.is_partial || changed.len() <= MAX_NAMED;
        let names = changed.iter().filter(|_| is_named).map(|case| case.name.as_str()).collect_vec();
        let end_of_options = names.iter().any(|name| name.starts_with('-')).then(|| "--".to_owned());
        let names = end_of_options.into_iter().chain(names.into_iter().map(argument));
        let paste = std::iter::once(report.update_command.clone()).chain(names).join(" ");
        remedies.push(Remedy { lead: lead.to_owned(), paste });
    }
    if !orphans.is_empty() {
        let lead = "To remove the expected directories that have no fixture, run".to_owned();
        remedies.push(Remedy { lead, paste: report.prune_command.clone() });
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
    fn a_glob_covers_every_text_and_little_else() {
        for (texts, glob) in [
            ("a.test:443", Some("a.test:443")),
            ("10.0.1.5:443 10.0.2.5:443", Some("10.0.*.5:443")),
            ("a.test:443 b.example:443", Some("*:443")),
            ("a.test:80 b.example:443", None),
        ] {
            assert_eq!(covering(&texts.split(' ').map(str::to_owned).collect_vec()).as_deref(), glob);
        }
    }

    #[test]
    fn a_name_stays_one_argument() {
        assert_eq!(["plain", "a b; $(c)", "a\nb"].map(argument), ["plain", "'a b; $(c)'", r"$'a\012b'"]);
    }
}
