//! The generator's rules as data. Each case lays a few fields over `base.yaml` and says what must come of them.

use proptest::prelude::*;
use serde_json::Value;

use super::fields::merged;
use super::spec::untyped;
use super::*;
use crate::document::{self, emit::emit};
use crate::source::Base;

/// The keys of a case that patch the `spec` of each of the base's documents, in order.
const PATCHES: [&str; 3] = ["cluster", "controlPlane", "nodes"];

fn source(text: &str) -> Source {
    Source::new(Base::Tree, "cluster.yaml", text)
}

fn documents(text: &str) -> Vec<Value> {
    document::documents(&source(text).whole()).unwrap().iter().map(untyped).collect()
}

fn generate(spec: &Source, key: Option<&Source>, facts: &Facts) -> Result<Generated> {
    super::generate(Spec::parse(std::slice::from_ref(spec))?, key, facts)
}

/// A null in a patch removes the field.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(map) => {
            map.into_iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k, without_nulls(v))).collect()
        }
        other => other,
    }
}

fn inputs(case: &Value) -> (Source, Facts) {
    let mut spec = documents(include_str!("base.yaml"));
    for (document, patch) in spec.iter_mut().zip(PATCHES) {
        document["spec"] = without_nulls(merged(document["spec"].take(), case.get(patch)));
    }
    spec[0]["metadata"] = merged(spec[0]["metadata"].take(), case.get("metadata"));
    spec.extend(case["documents"].as_array().into_iter().flatten().cloned());
    let text = spec.iter().map(emit).collect::<Vec<_>>().join("---\n");
    (source(&text), Facts::parse(&source(&emit(&case["facts"]))).unwrap())
}

/// Maps may hold more than is expected, and an expected null is an absent field.
fn holds(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(map)) => map.iter().all(|(key, value)| holds(&actual[key], value)),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| holds(a, b)),
        _ => actual == expected,
    }
}

/// `files` maps a part of a file's name to the fields that it holds, or to a list of texts that it contains.
#[test]
fn specs_give_these_files() {
    for case in documents(include_str!("outputs.yaml")) {
        let (spec, facts) = inputs(&case);
        let tree = generate(&spec, None, &facts).unwrap_or_else(|error| panic!("{}: {error}", case["case"])).tree;
        for (name, expected) in case["files"].as_object().unwrap() {
            let path = tree.held().keys().find(|path| path.to_string().contains(name)).expect(name);
            let file = tree.source(path).unwrap().unwrap();
            let is_right = match expected {
                Value::Array(texts) => texts.iter().all(|text| file.text().contains(text.as_str().unwrap())),
                fields => holds(&documents(file.text())[0], fields),
            };
            assert!(is_right, "{}: {path} should hold\n{}but is\n{}", case["case"], emit(expected), file.text());
        }
    }
}

/// `says` has one entry for each error and warning, in order: its level, then a part of its message or help.
#[test]
fn mistakes_give_these_problems() {
    for case in documents(include_str!("problems.yaml")) {
        let (spec, facts) = inputs(&case);
        let mut found = generate(&spec, None, &facts).map_or_else(|error| error.0, |generated| generated.notices);
        found.retain(|problem| problem.level != crate::source::Level::Note);
        let expected =
            case["says"].as_array().unwrap().iter().map(|said| said.as_object().unwrap().iter().next().unwrap());
        let fits = |(problem, (level, text)): (&Diagnostic, (&String, &Value))| {
            let is_complete = !problem.labels.is_empty() && problem.help.is_some();
            is_complete && problem.level.to_string() == *level && problem.to_string().contains(text.as_str().unwrap())
        };
        let is_right = found.len() == expected.len() && found.iter().zip(expected).all(fits);
        assert!(is_right, "expected\n{}but found\n{}", emit(&case["says"]), Error(found));
    }
}

#[test]
fn a_completed_spec_completes_to_itself() {
    let completed = |spec: &Source, facts: &Facts| {
        let tree = generate(spec, None, facts).unwrap().tree;
        let path = tree.held().keys().find(|path| path.to_string().contains("completed")).unwrap();
        tree.source(path).unwrap().unwrap().text().to_owned()
    };
    // As in kOps, a second pass adds the DNS domain that the first filled in to a proxy's exceptions.
    for case in documents(include_str!("outputs.yaml")).iter().filter(|case| case["cluster"]["egressProxy"].is_null()) {
        let (spec, facts) = inputs(case);
        let once = completed(&spec, &facts);
        let (_, groups) = spec.text().split_once("\n---\n").unwrap();
        assert_eq!(completed(&source(&format!("{once}---\n{groups}")), &facts), once, "{}", case["case"]);
    }
}

#[test]
fn stand_in_addresses_lie_in_the_balancers_subnets() {
    let addresses = |case: &str| {
        let (spec, facts) = inputs(&documents(case)[0]);
        stand_in_addresses(Spec::parse(&[spec]).unwrap(), &facts).unwrap()
    };
    let cluster = "cluster: {topology: {dns: {type: None}}, api: {loadBalancer: {class: Network}}, \
                   subnets: [{name: a, type: Public, zone: eu-west-1a, cidr: 10.1.16.0/20, ipv6CIDR: '/64#1f'}]}";
    assert_eq!(addresses(cluster), ["api-0123456789.elb.eu-west-1.amazonaws.com", "10.1.16.10", "2001:db8:0:1f::a"]);
    assert!(addresses(&format!("{cluster}\nfacts: {{aws: {{loadBalancerAddresses: {{api: []}}}}}}")).is_empty());
    assert!(addresses("cluster: {api: {loadBalancer: {class: Network}}}").is_empty());
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn a_damaged_spec_is_generated_or_refused_at_a_place(
        case in prop::sample::select(documents(include_str!("outputs.yaml"))),
        line: prop::sample::Index,
        value in prop::sample::select(&["", "''", "[]", "[[]]", "{}", "{a: b}", "0", "-1", "2147483647", "::/0", "0.0.0.0/32", "é/", "true"][..]),
    ) {
        let (spec, facts) = inputs(&case);
        let mut lines: Vec<_> = spec.text().lines().map(str::to_owned).collect();
        let damaged = line.get_mut(&mut lines);
        *damaged = format!("{}: {value}", damaged.split(':').next().unwrap());
        if let Err(Error(problems)) = generate(&source(&lines.join("\n")), None, &facts) {
            prop_assert!(!problems.is_empty() && problems.iter().all(|problem| !problem.labels.is_empty()), "{problems:?}");
        }
    }
}
