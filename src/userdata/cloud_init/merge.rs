//! Merges a cloud-config into those before it, by the rules that it asks for.

use std::collections::HashSet;

use super::config::{Yaml, YamlValue};
use crate::source::Span;
use crate::userdata::shell::Shell;
use crate::userdata::{Fate, Gap, Skip, Text};

/// Without rules of its own, a part replaces each key that it sets.
const DEFAULT_RULES: &str = "dict(replace)+list()+str()";
const APPENDING_RULES: &str = "list(append)+dict(no_replace,recurse_list)+str()";

/// The lists that nobody means to lose entries from.
const WORK: [&str; 4] = ["bootcmd", "write_files", "packages", "runcmd"];

/// The options for `dict`, `list` and `str`, in the order given. The first for each counts.
struct MergeRules(Vec<(String, Vec<String>)>);

/// `header` is the part's `Merge-Type`.
pub fn add(merged: &mut Yaml, mut part: Yaml, header: Option<&str>, place: Option<Span>, shell: &mut Shell<'_>) {
    let YamlValue::Map(entries, _) = &mut part.value else { return };
    let own = entries.shift_remove("merge_how").or_else(|| entries.shift_remove("merge_type"));
    let written = own.iter().flat_map(spelled).chain(header.map(str::to_owned)).collect::<Vec<_>>().join("+");
    if shell.is_open(&written) {
        shell.add_gap(Gap { reason: "how this cloud-config is merged is not known".to_owned(), place: place.clone() });
    }
    let rules = MergeRules::parse(if written.trim().is_empty() { DEFAULT_RULES } else { &written });
    let help = format!("give this part `merge_type = \"{APPENDING_RULES}\"`, or that as `merge_how` in its YAML");
    if rules.is_none() && !shell.is_open(&written) {
        let reason =
            format!("cloud-init drops this cloud-config, as `{written}` is no merge type with a rule for `dict`");
        if shell.report(Skip::new(reason, &help, place)) == Fate::Dropped {
            return;
        }
    }
    let Some(rules) = rules.or_else(|| MergeRules::parse(APPENDING_RULES)) else { return };
    combine(merged, part, &rules, shell, |key, is_earlier| match is_earlier {
        true => (
            format!("a later cloud-config sets `{key}` too, and replaces this one"),
            help.replace("this part", "the later part"),
        ),
        false => (
            format!("an earlier cloud-config sets `{key}` too, and this part's merge type keeps that one"),
            help.clone(),
        ),
    });
}

/// Adds the rest of a cloud-config, from a key that it has had already.
pub fn add_repeated(merged: &mut Yaml, rest: Yaml, shell: &mut Shell<'_>) {
    let Some(rules) = MergeRules::parse(DEFAULT_RULES) else { return };
    combine(merged, rest, &rules, shell, |key, _| {
        (
            format!("`{key}` is given again below, and cloud-init keeps only the last"),
            format!("put all the entries under one `{key}`"),
        )
    });
}

/// `explain` gives the reason and the help for a key that loses entries of the earlier or of the later side.
fn combine(
    merged: &mut Yaml,
    part: Yaml,
    rules: &MergeRules,
    shell: &mut Shell<'_>,
    explain: impl Fn(&str, bool) -> (String, String),
) {
    if merged.entries().is_none() {
        *merged = part;
        return;
    }
    let shared = WORK.iter().filter(|key| part.entries().is_some_and(|entries| entries.contains_key(**key)));
    let sides: Vec<_> = shared
        .filter_map(|key| Some((*key, merged.get(key)?.clone(), part.get(key).cloned().unwrap_or_default())))
        .collect();
    if !shell.spend(sides.iter().map(|(_, earlier, _)| 256 * earlier.items().len()).sum()) {
        return;
    }
    rules.merge(merged, part);
    for (key, earlier, later) in sides {
        let kept: HashSet<String> = merged.get(key).into_iter().flat_map(Yaml::items).map(identity).collect();
        let loses = |side: &&Yaml| !side.items().iter().all(|item| kept.contains(&identity(item)));
        let Some(loser) = [&earlier, &later].into_iter().find(loses) else { continue };
        let (reason, help) = explain(key, std::ptr::eq(loser, &earlier));
        if let (false, YamlValue::Map(entries, _)) =
            (shell.report(Skip::new(reason, help, loser.place.clone())) == Fate::Dropped, &mut merged.value)
        {
            entries.insert(
                key.to_owned(),
                Yaml { value: YamlValue::List([earlier.items(), later.items()].concat()), ..later },
            );
        }
    }
}

/// Equal for entries that say the same.
fn identity(entry: &Yaml) -> String {
    match entry.text() {
        Some(text) => format!("{:?}", text.as_str()),
        None => format!("[{}]", entry.find("*").into_iter().map(identity).collect::<String>()),
    }
}

/// `merge_how` in any of its forms, as the text that a header would hold.
fn spelled(how: &Yaml) -> Vec<String> {
    let rule = |item: &Yaml| {
        let words: Vec<&str> = item.texts("name").chain(item.texts("settings.*")).map(Text::as_str).collect();
        let words = if words.is_empty() { item.texts("*").map(Text::as_str).collect() } else { words };
        format!("{}({})", words.first().unwrap_or(&""), words.get(1..).unwrap_or_default().join(","))
    };
    how.text().map(|text| text.as_str().to_owned()).into_iter().chain(how.items().iter().map(rule)).collect()
}

impl MergeRules {
    /// `None` for rules with which cloud-init takes nothing from a part.
    fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase().replace('-', "_");
        let rule = |rule: &str| {
            let (name, options) =
                rule.strip_suffix(')')?.split_once('(').filter(|(name, _)| ["dict", "list", "str"].contains(name))?;
            Some((
                name.to_owned(),
                options.split(',').map(|option| option.trim().replace("recurse_array", "recurse_list")).collect(),
            ))
        };
        let rules = text.split('+').map(str::trim).filter(|rule| !rule.is_empty()).map(rule).collect::<Option<_>>();
        rules.map(Self).filter(|rules| rules.of("dict").is_some())
    }

    fn of(&self, name: &str) -> Option<impl Fn(&str) -> bool> {
        let (_, options) = self.0.iter().find(|(own, _)| own == name)?;
        Some(move |wanted: &str| options.iter().any(|option| option == wanted))
    }

    fn merge(&self, old: &mut Yaml, new: Yaml) {
        let recurses = |has: &dyn Fn(&str) -> bool, new: &Yaml, maps: bool| match new.value {
            YamlValue::List(_) => has("recurse_list"),
            YamlValue::Text(_) => has("recurse_str"),
            YamlValue::Map(..) => maps,
            _ => false,
        };
        match (&mut old.value, new.value) {
            (YamlValue::Map(entries, _), YamlValue::Map(more, _)) if let Some(has) = self.of("dict") => {
                for (key, new) in more {
                    match entries.get_mut(&key) {
                        Some(_) if has("allow_delete") && matches!(new.value, YamlValue::Null) => {
                            drop(entries.shift_remove(&key))
                        }
                        Some(old) if !has("replace") && recurses(&has, &new, true) => self.merge(old, new),
                        Some(_) if !has("replace") => {}
                        _ => drop(entries.insert(key, new)),
                    }
                }
            }
            (YamlValue::List(items), YamlValue::List(more)) if let Some(has) = self.of("list") => {
                if has("append") {
                    items.extend(more);
                } else if has("prepend") {
                    items.splice(..0, more);
                } else if has("replace") || !has("no_replace") {
                    // Entry by entry, and the list never grows.
                    for (old, new) in items.iter_mut().zip(more) {
                        if recurses(&has, &new, has("recurse_dict")) { self.merge(old, new) } else { *old = new }
                    }
                }
            }
            (YamlValue::Text(text), YamlValue::Text(more)) if let Some(has) = self.of("str") => {
                if has("append") {
                    text.push(&more)
                } else {
                    *text = more
                }
            }
            _ => {}
        }
    }
}
