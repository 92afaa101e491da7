//! Label selectors, by which firewalls and balancers pick servers.

use crate::check::network::reading::values::doubt_about;
use crate::check::{Doubt, Known};
use crate::logic;
use crate::terraform::{Resource, Value};

/// Whether `selector` picks `server`. Every one of its comma-separated terms must hold.
pub fn selects(selector: &Value, server: &Resource) -> Known<bool> {
    if let Some(unknown) = selector.as_unknown() {
        return Err(Doubt::from(unknown));
    }
    logic::all(terms(&selector.spelled()).into_iter().map(|term| holds(term.trim(), selector, server)))
}

/// A comma between brackets belongs to a list of values.
fn terms(selector: &str) -> Vec<&str> {
    let mut is_in_list = false;
    let ends_a_term = |letter: char| {
        is_in_list = letter == '(' || (is_in_list && letter != ')');
        letter == ',' && !is_in_list
    };
    selector.split(ends_a_term).collect()
}

fn holds(term: &str, selector: &Value, server: &Resource) -> Known<bool> {
    let is_one_of = |key: &str, values: &[&str]| {
        let Some(label) = label(server, key.trim())? else { return Ok(false) };
        if values.iter().any(|value| value.trim() == label.spelled()) {
            return Ok(true);
        }
        // Two texts that are spelt differently may still turn out equal.
        if !label.is_known() {
            return Err(doubt_about(label, "text"));
        }
        if values.iter().any(|value| value.contains("${")) {
            return Err(doubt_about(selector, "text"));
        }
        Ok(false)
    };
    if let Some((key, values)) = term.split_once(" notin ") {
        return logic::not(is_one_of(key, &list(values)));
    }
    if let Some((key, values)) = term.split_once(" in ") {
        return is_one_of(key, &list(values));
    }
    if let Some((key, value)) = term.split_once("!=") {
        return logic::not(is_one_of(key, &[value]));
    }
    if let Some((key, value)) = term.split_once('=') {
        return is_one_of(key, &[value.trim_start_matches('=')]);
    }
    if term.contains("${") {
        return Err(doubt_about(selector, "text"));
    }
    match term.strip_prefix('!') {
        Some(key) => Ok(label(server, key)?.is_none()),
        None => Ok(label(server, term)?.is_some()),
    }
}

fn list(values: &str) -> Vec<&str> {
    values.trim().trim_matches(['(', ')']).split(',').collect()
}

fn label<'a>(server: &'a Resource, key: &str) -> Known<Option<&'a Value>> {
    let Some(labels) = server.get("labels") else { return Ok(None) };
    if let Some(entry) = labels.entry(key) {
        return Ok(Some(&entry.value));
    }
    if key.contains("${") || labels.may_have_more_keys() { Err(doubt_about(labels, "a map")) } else { Ok(None) }
}
