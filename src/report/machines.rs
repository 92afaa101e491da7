//! A line for each group of machines, so that a hollow result shows at a glance.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Case, Standing, escape};
use crate::check::{MachineResult, MachineVerdict, Severity};

/// Names longer than this push their own line to the right, and no other.
const MAX_NAME_WIDTH: usize = 48;

/// One machine or group, or the instances of one resource that read alike.
pub struct MachineLine {
    /// Such as "agents (5)".
    pub name: String,
    /// `None` if it is idle.
    pub standing: Option<Standing>,
    pub summary: String,
}

/// Each machine, and whether an `[[accept]]` covers all that is wrong with it.
pub fn with_accepted(case: &Case) -> impl Iterator<Item = (&MachineResult, bool)> {
    let open = case.findings().iter().filter(|finding| finding.severity != Severity::Warning);
    let open: HashSet<&str> = open.flat_map(|finding| &finding.sources).map(String::as_str).collect();
    case.checked
        .iter()
        .flat_map(|checked| &checked.machines)
        .map(move |machine| (machine, machine.verdict > MachineVerdict::Clean && !open.contains(&*machine.traced_as)))
}

pub fn groups(case: &Case) -> Vec<MachineLine> {
    let mut alike: IndexMap<_, Vec<&str>> = IndexMap::new();
    for (machine, is_accepted) in with_accepted(case) {
        let standing = match machine.verdict {
            _ if is_accepted => Some(Standing::Accepted),
            MachineVerdict::Idle => None,
            MachineVerdict::Clean => Some(Standing::Clean),
            MachineVerdict::Unknown => Some(Standing::Unknown),
            MachineVerdict::Fault => Some(Standing::Fault),
        };
        alike.entry((without_key(&machine.source), standing, machine.summary())).or_default().push(&machine.name);
    }
    let group = |((resource, standing, summary), names): ((&str, _, _), Vec<&str>)| {
        let name = match names[..] {
            [only] => only.to_owned(),
            _ => {
                let shared = names.iter().copied().map(without_key).all_equal_value();
                format!("{} ({})", shared.unwrap_or(resource), names.len())
            }
        };
        MachineLine { name, standing, summary }
    };
    alike.into_iter().map(group).collect()
}

/// `aws_instance.agent` for `aws_instance.agent[2]`.
fn without_key(address: &str) -> &str {
    let opening = if address.ends_with("\"]") { "[\"" } else { "[" };
    address.strip_suffix(']').and_then(|rest| rest.rsplit_once(opening)).map_or(address, |(resource, _)| resource)
}

/// The groups in two columns. `paint` colours the word that marks a group which is not clean.
pub fn table(case: &Case, paint: impl Fn(Standing, &str) -> String) -> String {
    let groups = groups(case);
    let widths = groups.iter().map(|group| escape::line(&group.name).chars().count());
    let width = widths.filter(|width| *width <= MAX_NAME_WIDTH).max().unwrap_or(0);
    let line = |MachineLine { name, standing, summary }: &MachineLine| {
        let mark = standing.filter(|it| *it != Standing::Clean).map(|it| paint(it, &format!("{it}: ")));
        format!("  {:width$}   {}{}\n", escape::line(name), mark.unwrap_or_default(), escape::line(summary))
    };
    groups.iter().map(line).collect()
}
