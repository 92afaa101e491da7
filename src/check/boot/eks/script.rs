//! What the scripts in a node's user-data leave for the programs that join it.

use crate::check::boot::script::Boot;
use crate::source::Span;
use crate::userdata::{Environment, Text};

/// One start of a program that joins the node.
pub struct JoinerRun<'b> {
    pub arguments: &'b [Text],
    pub environment: &'b Environment,
    pub place: Option<Span>,
}

/// Each start of the program whose path ends in `ending`.
pub fn runs_of<'b>(boot: &'b Boot, ending: &str) -> Vec<JoinerRun<'b>> {
    let mut runs = Vec::new();
    for step in &boot.transcript.steps {
        let is_shell = matches!(step.program(), "sh" | "bash");
        let skipped =
            if is_shell { 1 + step.arguments().iter().take_while(|it| it.starts_with('-')).count() } else { 0 };
        if let Some((program, arguments)) = step.words.get(skipped..).and_then(<[Text]>::split_first)
            && program.ends_with(ending)
        {
            runs.push(JoinerRun { arguments, environment: &step.environment, place: step.place.clone() });
        }
    }
    runs
}

/// The files whose paths start with `start`, in the order of their names.
pub fn files_at<'b>(boot: &'b Boot, start: &str) -> Vec<(&'b str, &'b Text)> {
    let files = boot.transcript.files.iter().filter(|(path, _)| path.starts_with(start));
    files.map(|(path, file)| (path.as_str(), &file.text)).collect()
}

/// The variables that the boot gives one of the image's systemd units.
pub fn unit_environment(boot: &Boot, unit: &str) -> Environment {
    boot.transcript.unit_environment(unit)
}
