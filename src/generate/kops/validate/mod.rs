//! The mistakes that one field alone does not show. This runs on the completed spec.

mod cluster;
mod groups;
mod network;
mod release;

use std::collections::HashMap;

pub use release::check_subnet_zones;

use super::fields::FieldsPart;
use super::problems::Problems;
use super::release::Release;
use super::spec::Documents;
use crate::source::{Diagnostic, Span};
use crate::suggest;

pub fn validate(documents: &Documents, region: &str, release: &Release, problems: &mut Problems) {
    release::validate(&documents.cluster, release, problems);
    cluster::validate(&documents.cluster, release, problems);
    network::validate(&documents.cluster.spec, region, problems);
    groups::validate(documents, problems);
}

/// One way for a field to be wrong.
struct ValidationRule {
    /// The rule applies if this field is set. A `*` stands for each item of a list.
    field: &'static str,
    /// Given the innermost list item on the field's path, or else the whole spec.
    broken: fn(&FieldsPart) -> bool,
    message: &'static str,
    help: &'static str,
}

fn apply(rules: &[ValidationRule], spec: &FieldsPart, problems: &mut Problems) {
    for rule in rules {
        apply_at(rule, rule.field, spec, problems);
    }
}

fn apply_at(rule: &ValidationRule, path: &str, scope: &FieldsPart, problems: &mut Problems) {
    if let Some((list, rest)) = path.split_once('*') {
        for item in scope.items(list.trim_end_matches('.')) {
            apply_at(rule, rest.trim_start_matches('.'), &item, problems);
        }
    } else if scope.has(path) && (rule.broken)(scope) {
        problems.error(&scope.span(path), rule.message, rule.help);
    }
}

/// Rules for what a cluster and a group can both hold.
const SHARED: &[ValidationRule] = &[
    ValidationRule {
        field: "hooks.*",
        broken: |hook| !hook.flag("disabled") && runs_nothing(hook),
        message: "this hook has nothing to run",
        help: "give it a `manifest` or an `execContainer`",
    },
    ValidationRule {
        field: "hooks.*.useRawManifest",
        broken: |hook| ["execContainer", "before", "requires"].iter().any(|field| hook.has(field)),
        message: "a raw manifest is the whole unit",
        help: "move `execContainer`, `before` and `requires` into the manifest, or remove `useRawManifest`",
    },
    ValidationRule {
        field: "sysctlParameters.*",
        broken: |parameter| parameter.text("").is_some_and(|text| !text.contains('=')),
        message: "this sysctl has no value",
        help: "write it like `net.ipv4.ip_forward=1`",
    },
    ValidationRule {
        field: "rollingUpdate.maxUnavailable",
        broken: |spec| !is_count_or_percent(spec, "rollingUpdate.maxUnavailable"),
        message: "`maxUnavailable` is neither a count nor a percentage",
        help: "write it like `2` or `25%`",
    },
    ValidationRule {
        field: "rollingUpdate.maxSurge",
        broken: |spec| !is_count_or_percent(spec, "rollingUpdate.maxSurge"),
        message: "`maxSurge` is neither a count nor a percentage",
        help: "write it like `2` or `25%`",
    },
    ValidationRule {
        field: "rollingUpdate.maxSurge",
        broken: |spec| {
            spec.int("rollingUpdate.maxSurge") == Some(0) && spec.int("rollingUpdate.maxUnavailable") == Some(0)
        },
        message: "no machine could ever be replaced",
        help: "raise `maxSurge` or `maxUnavailable` above 0",
    },
    ValidationRule {
        field: "warmPool.maxSize",
        broken: |spec| spec.int("warmPool.maxSize") < spec.int("warmPool.minSize").or(Some(0)),
        message: "the warm pool's `maxSize` is below its `minSize`",
        help: "raise it, or remove it to follow the group's",
    },
    ValidationRule {
        field: "containerd.packages",
        broken: |spec| is_half_given(&spec.part("containerd.packages")),
        message: "a package needs both its URL and its hash",
        help: "pair `urlAmd64` with `hashAmd64`, and `urlArm64` with `hashArm64`",
    },
];

fn runs_nothing(hook: &FieldsPart) -> bool {
    !hook.has("manifest") && !hook.has("execContainer")
}

fn is_count_or_percent(spec: &FieldsPart, path: &str) -> bool {
    let percent = || spec.text(path)?.strip_suffix('%')?.parse().ok();
    spec.int(path).or_else(percent).is_some_and(|number: i64| number >= 0)
}

fn is_half_given(packages: &FieldsPart) -> bool {
    packages.has("urlAmd64") != packages.has("hashAmd64") || packages.has("urlArm64") != packages.has("hashArm64")
}

fn lacks_prefix(scope: &FieldsPart, path: &str, prefixes: &[&str]) -> bool {
    scope.text(path).is_some_and(|text| !prefixes.iter().any(|prefix| text.starts_with(prefix)))
}

/// Whether the field is set to something other than an ARN whose resource starts with `resource`.
fn is_not_arn(text: Option<&str>, resource: &str) -> bool {
    let resource_of =
        |arn: &'_ str| arn.strip_prefix("arn:")?.splitn(5, ':').nth(4).map(|found| found.starts_with(resource));
    text.is_some_and(|text| resource_of(text) != Some(true))
}

/// Kubernetes's rule for an object's name. These names become parts of file names, URLs and shell scripts.
fn is_dns_name(name: &str) -> bool {
    let is_label = |label: &str| {
        let plain = label.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
        plain && !label.is_empty() && !label.starts_with('-') && !label.ends_with('-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

fn check_name(name: &str, span: &Span, problems: &mut Problems) {
    if name.is_empty() {
        problems.error(span, "this document has no name", "add `metadata.name`");
    } else if !is_dns_name(name) {
        let help = "use at most 253 lower-case letters, digits, hyphens and dots, with a letter or digit at each end";
        problems.error(span, format!("`{name}` is not a valid name"), help);
    }
}

/// Reports each name that was already used.
fn refuse_repeats<'a>(what: &str, names: impl Iterator<Item = (&'a str, Span)>, problems: &mut Problems) {
    let mut seen = HashMap::new();
    for (name, span) in names.filter(|(name, _)| !name.is_empty()) {
        if let Some(earlier) = seen.insert(name, span.clone()) {
            let problem = Diagnostic::error(format!("there are two {what} named `{name}`")).at(&span);
            problems.push(problem.label(&earlier, "the other one").help("rename or remove one"));
        }
    }
}

/// [`refuse_repeats`] for the `name` of each item of a list.
fn refuse_repeated_items(what: &str, items: &[FieldsPart], problems: &mut Problems) {
    refuse_repeats(what, items.iter().filter_map(|item| Some((item.text("name")?, item.span("name")))), problems);
}

/// Help for a name that refers to nothing. The search is bounded, since every group may hold such a name.
fn known_names<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.take(200).collect();
    match suggest::nearest(typed, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "add it to the spec".to_owned(),
        None => format!("add it to the spec, which has {}", crate::wording::list(&known, 6)),
    }
}
