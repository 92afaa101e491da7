//! GitHub Actions workflow commands, and then the text report for the job's log.

use super::annotations::{self, Annotation};
use super::{Options, Report, escape, text};
use crate::source::diagnostic::Level;

pub fn render(report: &Report, options: Options) -> String {
    let annotations = annotations::collect(report);
    let commands = annotations.iter().filter(|annotation| annotation.accepted.is_none()).filter_map(command);
    let log = text::render(report, options);
    commands.chain(log.lines().map(inert)).collect()
}

fn command(annotation: &Annotation) -> Option<String> {
    let name = match annotation.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    let place = annotation.places.first()?;
    let columns = place.columns.map(|(start, end)| format!(",col={start},endColumn={}", end - 1)).unwrap_or_default();
    let title = property(&format!("goldpath {}", annotation.rule));
    let (file, line, message) = (property(&place.file), place.line, data(&escape::lines(&annotation.message)));
    Some(format!("::{name} file={file},line={line}{columns},title={title}::{message}\n"))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&escape::line(text)).replace(':', "%3A").replace(',', "%2C")
}

/// A line of the log that the runner cannot take for a command, in either of its two syntaxes.
fn inert(line: &str) -> String {
    let line = line.replace("##[", "## [");
    if line.trim_start().starts_with("::") {
        format!("|{}\n", line.strip_prefix(' ').unwrap_or(&line))
    } else {
        line + "\n"
    }
}
