//! "Did you mean" for misspelt names.

/// The candidate that `typed` is most likely a slip for, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = (typed.chars().count() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= 4 * allowed)
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}

/// What to put after a message about `typed`: the near miss, or nothing.
pub fn hint<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let near = nearest(typed, candidates).filter(|near| *near != typed);
    near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

/// Help for a name that is not one of `known`: the near miss, or else the whole list.
pub fn choices(typed: &str, known: &[&str]) -> String {
    match nearest(typed, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_near_misses() {
        let known = ["networkCIDR", "networking", "subnets"];
        assert_eq!(nearest("networkcidr", known), Some("networkCIDR"));
        assert_eq!(nearest("subnest", known), Some("subnets"));
        assert_eq!(nearest("topology", known), None);
    }
}
