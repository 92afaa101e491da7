//! Makes the pages in `docs/reference/` from the program and its tables, and fails if one is stale.
#![cfg(feature = "cli")]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use heck::ToKebabCase;
use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const REWRITE: &str = "UPDATE_REFERENCE=1 cargo test --test reference";

#[test]
fn the_reference_is_up_to_date() {
    let pages = [
        ("commands", "`goldpath --help`", commands()),
        ("configuration", "`goldpath schema config`", keys("Configuration", "config")),
        ("facts", "`goldpath schema facts`", keys("Facts", "facts")),
        ("programs", "`src/check/programs/table/` and its schema", programs()),
        ("software", "`src/check/programs/software.toml`", software()),
        ("images", "`src/check/model/images.toml`", images()),
        ("policies", "`src/check/permissions/read/managed.toml`", policies()),
        ("limits", "the constants in `src/`", limits()),
    ];
    for (name, source, body) in pages {
        let path = Path::new(ROOT).join(format!("docs/reference/{name}.md"));
        let page = format!("*Made from {source} by `{REWRITE}`.*\n\n{body}");
        if std::env::var_os("UPDATE_REFERENCE").is_some() {
            fs::write(&path, &page).unwrap();
        }
        assert!(read(&path) == page, "docs/reference/{name}.md is stale; run `{REWRITE}`");
    }
}

fn commands() -> String {
    let overview = goldpath(&["--help"]);
    let mut page = format!("# Commands\n\n```text\n{overview}```\n");
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help") {
        page += &format!("\n## {name}\n\n```text\n{}```\n", goldpath(&[name, "--help"]));
    }
    page
}

fn keys(title: &str, kind: &str) -> String {
    let schema: Value = serde_json::from_str(&goldpath(&["schema", kind])).unwrap();
    let mut rows = Vec::new();
    add_keys(&schema, &schema, "", &mut rows);
    format!("# {title}\n\n{}", table(&["Key", "Meaning"], rows))
}

/// Adds a row for each key below `node`, at any depth.
fn add_keys(schema: &Value, node: &Value, prefix: &str, rows: &mut Vec<Vec<String>>) {
    for (name, key) in node["properties"].as_object().into_iter().flatten() {
        let path = format!("{prefix}{name}");
        assert!(key["description"].is_string(), "`{path}` needs a doc comment");
        let kind = definition(schema, key);
        let mut meaning = plain(&key["description"]);
        let choices = choices(kind);
        if !choices.is_empty() {
            meaning += &format!(" One of: {}", choices.join(", "));
        }
        let is_required = items(&node["required"]).contains(&Value::from(name.as_str()));
        rows.push(vec![format!("`{path}`{}", if is_required { " (required)" } else { "" }), meaning]);
        add_keys(schema, kind, &format!("{path}."), rows);
        add_keys(schema, definition(schema, &kind["items"]), &format!("{path}[]."), rows);
        add_keys(schema, definition(schema, &kind["additionalProperties"]), &format!("{path}.*."), rows);
    }
}

/// The type that a key refers to, or else the key itself.
fn definition<'a>(schema: &'a Value, key: &'a Value) -> &'a Value {
    match [key, &key["allOf"][0], &key["anyOf"][0]].into_iter().find_map(|it| it["$ref"].as_str()) {
        Some(reference) => schema.pointer(reference.trim_start_matches('#')).unwrap(),
        None => key,
    }
}

fn choices(kind: &Value) -> Vec<String> {
    let mut found = items(&kind["enum"]).iter().map(code).collect_vec();
    for option in items(&kind["oneOf"]) {
        found.extend(choices(option));
        if option["const"].is_string() {
            found.push(format!("{} ({})", code(&option["const"]), plain(&option["description"]).trim_end_matches('.')));
        }
    }
    found
}

fn programs() -> String {
    let files = files_under("src/check/programs/table").into_iter().map(read_toml).collect_vec();
    let all = |key: &'static str| files.iter().flat_map(move |file| items(&file[key]));
    let named = |key: &'static str| files.iter().filter_map(move |file| file[key].as_object()).flatten();
    let programs = all("program").map(|program| {
        let uses = items(&program["commands"]).iter().map(describe_use).join("<br>");
        let names = format!("{} {}", code(&program["names"]), code(&program["paths"]));
        vec![names, uses, code(&program["like"]), code(&program["proxy"])]
    });
    let proxies = named("proxy").map(|(name, proxy)| vec![format!("`{name}`"), by_line(proxy)]);
    let mirrors = named("mirrors").map(|(name, lists)| vec![format!("`{name}`"), by_line(lists)]);
    let managers = named("manager").map(|(name, manager)| vec![format!("`{name}`"), by_line(manager)]);
    let aws = named("aws").map(|(name, setting)| vec![format!("`{name}`"), by_line(setting)]);
    let installers = all("installer").map(|it| vec![plain(&it["product"]), code(&it["urls"]), by_line(&it["fetches"])]);
    let sections = [
        ("Programs", table(&["Program", "Uses; the first that fits counts", "Like", "Proxy"], programs)),
        ("What a use does", variants("Deed")),
        ("What a use needs, waits for, gives or starts", variants("Subject")),
        ("Proxies", table(&["Proxy", "Settings; the first that is set counts"], proxies)),
        ("Registry mirrors", table(&["Runtime", "Listed in"], mirrors)),
        ("Package managers", table(&["Manager", "Settings"], managers)),
        ("The AWS CLI", table(&["About", "Read from"], aws)),
        ("Installers", table(&["Product", "URLs", "Fetches, if not from its own host"], installers)),
        ("Files", table(&["Paths", "Hold"], all("file").map(|it| vec![code(&it["paths"]), code(&it["holds"])]))),
        ("Pod networks", table(&["Network"], all("network").map(|it| vec![code(it)]))),
    ];
    format!("# Programs\n{}", sections.iter().map(|(title, table)| format!("\n## {title}\n\n{table}")).join(""))
}

fn describe_use(command: &Value) -> String {
    let effects = ["does", "needs", "waits", "gives", "starts"].into_iter().filter(|key| !command[key].is_null());
    let mut effects = effects.map(|key| format!("{key} {}", code(&command[key]))).join("; ");
    if effects.is_empty() {
        effects = "inert".to_owned();
    }
    let mut name = if command["is"].is_null() { "any".to_owned() } else { code(&command["is"]) };
    if !command["with"].is_null() {
        name += &format!(" with {}", code(&command["with"]));
    }
    format!("{name}: {effects}")
}

/// The documented variants of an enum in the programs' schema.
fn variants(name: &str) -> String {
    let schema = read("src/check/programs/schema.rs");
    let body = schema.split_once(&format!("pub enum {name} {{")).unwrap().1.split_once("\n}").unwrap().0;
    let variant = Regex::new(r"((?: */// .*\n)+) *(\w+)").unwrap();
    let rows = variant.captures_iter(body).map(|it| vec![format!("`{}`", it[2].to_kebab_case()), comment(&it[1])]);
    table(&["Word", "Meaning"], rows)
}

fn software() -> String {
    let file = read_toml("src/check/programs/software.toml");
    let mut page = "# Cluster software\n".to_owned();
    for software in items(&file["software"]) {
        let mut rows = Vec::new();
        for (key, label) in [("joins", "Joins"), ("legs", "Then dials"), ("dials", "Dials")] {
            for leg in items(&software[key]) {
                let mut text = plain(&leg["purpose"]);
                if let Some(service) = leg["service"].as_str() {
                    text += &format!(", port {}", file["services"][service]["port"]);
                }
                if !leg["at"].is_null() {
                    text += &format!(", from {}", code(&leg["at"]));
                }
                if leg["is-optional"] == true || leg["kind"] == "optional" {
                    text += " (a block is a warning)";
                }
                rows.push(vec![label.to_owned(), text, code(&leg["when"])]);
            }
        }
        for (key, label, doubtful_label) in [
            ("refuses", "Refuses", "May refuse"),
            ("takes-no-servers", "Takes no second server", "May take no second server"),
        ] {
            for rule in items(&software[key]) {
                let reason = plain(&rule["reason"]).replace("`{}`", "an option");
                let label = if rule["is-doubt"] == true { doubtful_label } else { label };
                rows.push(vec![label.to_owned(), reason, code(&rule["when"])]);
            }
        }
        for rule in items(&software["agree"]) {
            let or = rule["or"].as_str().map(|setting| format!(", or have a server's `{setting}`")).unwrap_or_default();
            rows.push(vec!["Members must agree on".to_owned(), code(&rule["on"]) + &or, code(&rule["when"])]);
        }
        let settings =
            [("config", "Configuration"), ("images", "Images"), ("pods", "Pod range"), ("services", "Service range")];
        for (key, label) in settings.into_iter().filter(|(key, _)| !software[key].is_null()) {
            rows.push(vec![label.to_owned(), code(&software[key]), String::new()]);
        }
        rows.push(vec!["Source".to_owned(), plain(&software["source"]), String::new()]);
        page += &format!("\n## {}\n\n{}", plain(&software["name"]), table(&["", "What", "When"], rows));
    }
    page
}

fn images() -> String {
    let file = read_toml("src/check/model/images.toml");
    let rows = items(&file["image"]).iter().map(|image| {
        let cells = ["called", "published_as", "takes", "has", "lacks"].map(|key| code(&image[key]));
        [plain(&image["name"])].into_iter().chain(cells).collect()
    });
    let images = table(&["Image", "Known by", "Stock names", "Reads", "Comes with", "Lacks"], rows);
    let rows = items(&file["other_cloud"]).iter().map(|it| ["published_as", "lacks"].map(|key| code(&it[key])).into());
    format!("# Images\n\n{images}\n## On other clouds\n\n{}", table(&["Stock names", "Lacks"], rows))
}

fn policies() -> String {
    let file = read_toml("src/check/permissions/read/managed.toml");
    let rows = items(&file["policy"])
        .iter()
        .map(|it| ["names", "allows", "allows_on", "touches"].map(|key| code(&it[key])).into());
    let policies = table(&["Policies", "Allow on every resource", "Allow on some", "May allow more of"], rows);
    let regular = ["services", "verbs", "except"].map(|key| code(&file["regular"][key]));
    let regular = table(&["Also judged, in these services", "With these verbs", "Except"], [regular.into()]);
    let judged = code(&file["judged"]);
    format!("# AWS's managed policies\n\n## Judged actions\n\n{judged}\n\n{regular}\n## Policies\n\n{policies}")
}

/// Every number in a `limits.rs`, and elsewhere each that is named as a bound.
fn limits() -> String {
    let constant = Regex::new(r"((?:/// .*\n)*)(?:pub )?const (\w+): (?:usize|u64) = ([\d_ <]+);").unwrap();
    let mut rows = Vec::new();
    for path in files_under("src").into_iter().filter(|path| path.extension().is_some_and(|it| it == "rs")) {
        let file = path.strip_prefix(ROOT).unwrap().iter().map(|part| part.to_string_lossy()).join("/");
        for found in constant.captures_iter(&read(&path)) {
            let is_bound = ["MAX_", "MOST_", "LONGEST_"].iter().any(|start| found[2].starts_with(start));
            if is_bound || file.ends_with("limits.rs") {
                let value = found[3].replace(" << 10", " KiB").replace(" << 20", " MiB").replace(" << 30", " GiB");
                let place = format!("[{}](../../{file})", file.trim_start_matches("src/"));
                rows.push(vec![place, format!("`{}`", &found[2]), value.replace('_', ","), comment(&found[1])]);
            }
        }
    }
    format!("# Limits\n\n{}", table(&["Where", "Limit", "Value", "Why"], rows))
}

fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut text = format!("| {} |\n|{}\n", headings.join(" | "), "---|".repeat(headings.len()));
    for row in rows {
        text += &format!("| {} |\n", row.iter().map(|cell| cell.trim().replace('|', "\\|")).join(" | "));
    }
    text
}

/// A value on one line.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.split_whitespace().join(" "),
        other => other.to_string(),
    }
}

/// A value on one line, with its names set as code.
fn code(value: &Value) -> String {
    match value {
        Value::Array(list) => list.iter().map(code).join(", "),
        Value::Object(map) => format!("({})", map.iter().map(|(key, it)| format!("{key} {}", code(it))).join("; ")),
        _ if plain(value).is_empty() => String::new(),
        _ => format!("`{}`", plain(value)),
    }
}

/// As [`code`], with a line for each item or key.
fn by_line(value: &Value) -> String {
    match value {
        Value::Array(list) => list.iter().map(code).join("<br>"),
        Value::Object(map) => map.iter().map(|(key, it)| format!("{key}: {}", code(it))).join("<br>"),
        _ => code(value),
    }
}

fn comment(lines: &str) -> String {
    lines.split_whitespace().filter(|word| *word != "///").join(" ").replace("[`", "`").replace("`]", "`")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn goldpath(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_goldpath"));
    let output = command.args(arguments).env_clear().env("COLUMNS", "100").output().unwrap();
    assert!(output.status.success(), "{arguments:?}");
    String::from_utf8(output.stdout).unwrap().lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn files_under(folder: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(Path::new(ROOT).join(folder)).sort_by_file_name();
    entries.into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect()
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap().replace("\r\n", "\n")
}

fn read_toml(path: impl AsRef<Path>) -> Value {
    toml::from_str(&read(path)).unwrap()
}
