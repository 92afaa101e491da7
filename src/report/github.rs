//! GitHub Actions workflow commands, and then the text report for the job's log.

use super::annotations::{self, Annotation};
use super::{Options, Report, escape, text};
use crate::source::Level;

pub fn render(report: &Report, options: Options) -> String {
    let annotations = annotations::collect(report);
    let commands = annotations.iter().filter(|annotation| annotation.accepted.is_none()).map(command);
    let log = text::render(report, options);
    commands.chain([escape::log(&log)]).collect()
}

fn command(annotation: &Annotation) -> String {
    let name = match annotation.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    let place = annotation.places.first().map(|place| {
        let columns = place.columns.map(|(start, end)| format!(",col={start},endColumn={}", end - 1));
        format!("file={},line={}{},", property(&place.file), place.line, columns.unwrap_or_default())
    });
    let title = property(&format!("goldpath {}", annotation.rule));
    let message = data(&escape::log(&escape::lines(&annotation.message)));
    format!("::{name} {}title={title}::{message}\n", place.unwrap_or_default())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&escape::line(text)).replace(':', "%3A").replace(',', "%2C")
}
