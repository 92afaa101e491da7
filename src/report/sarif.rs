//! SARIF 2.1.0, for code scanning.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::annotations::{self, AnnotatedPlace, Annotation, AnnotationRule};
use super::{Report, Status};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(report: &Report) -> String {
    // Code scanning refuses a result with no place, so what concerns no file is said of the run.
    let (annotations, placeless): (Vec<_>, Vec<_>) =
        annotations::collect(report).into_iter().partition(|annotation| !annotation.places.is_empty());
    let notification = |it: &Annotation| json!({"level": it.level, "message": message(&it.message)});
    let rules = annotations.iter().map(|annotation| annotation.rule).unique().collect_vec();
    let document = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "goldpath",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().copied().map(rule).collect_vec(),
            }},
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": report.status() != Status::Error,
                "toolExecutionNotifications": placeless.iter().map(notification).collect_vec(),
            }],
            "results": annotations.iter().map(|annotation| result(annotation, &rules)).collect_vec(),
        }],
    });
    format!("{document:#}\n")
}

fn rule(rule: AnnotationRule) -> Value {
    let alike = |text| (text, text);
    let (summary, help) = match rule {
        AnnotationRule::Cause(cause) => (cause.summary(), cause.explanation()),
        AnnotationRule::OutputChanged => alike("The output differs from what was expected."),
        AnnotationRule::NothingTraced => {
            alike("The output holds no machine with a boot config, so no flow was traced.")
        }
        AnnotationRule::Tftest => alike("A run of a Terraform test file fails, or cannot be decided."),
        AnnotationRule::NotCovered => alike("No fixture creates this resource."),
        AnnotationRule::Configuration => {
            alike("Something is wrong with the input, the generator or the configuration.")
        }
    };
    json!({
        "id": rule.to_string(),
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": double_braces(help), "markdown": double_braces(help)},
    })
}

fn result(annotation: &Annotation, rules: &[AnnotationRule]) -> Value {
    let mut places = annotation.places.iter().zip(0..).map(|(place, id)| location(place, id));
    let mut result = json!({
        "ruleId": annotation.rule.to_string(),
        "ruleIndex": rules.iter().position(|rule| *rule == annotation.rule),
        "level": annotation.level,
        "message": message(&annotation.message),
        "locations": places.next().as_slice(),
        "relatedLocations": places.collect_vec(),
    });
    if let Some(reason) = &annotation.accepted {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    result
}

fn location(place: &AnnotatedPlace, id: usize) -> Value {
    let scheme = if place.file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&place.file, ESCAPED_IN_URIS));
    let region = match place.columns {
        Some((start, end)) => json!({"startLine": place.line, "startColumn": start, "endColumn": end}),
        None => json!({"startLine": place.line}),
    };
    let mut location = json!({"id": id, "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}});
    if !place.label.is_empty() {
        location["message"] = message(&place.label);
    }
    location
}

/// SARIF reads `[text](target)` in a message as a link, and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    json!({"text": double_braces(&text.replace("](", "] ("))})
}

fn double_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
