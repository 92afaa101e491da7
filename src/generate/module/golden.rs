//! What a module evaluates to, as a golden file and as JSON.
//!
//! Neither holds a file name or a line number, so moving code about changes nothing.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use crate::document::emit::emit_readable;
use crate::source::Diagnostic;
use crate::terraform::address::prefixes;
use crate::terraform::{Configuration, EVALUATION_HEADER, Exporter, Mode, Reason, Resource, Strings, Unknown};

/// The provider settings that change what is made. The others may be credentials.
const PROVIDER_SETTINGS: [&str; 4] = ["default_tags", "project", "region", "zone"];

pub struct Description {
    pub text: String,
    /// A warning for each module and file that a value waits for, with the way to let it be read.
    pub unread: Vec<Diagnostic>,
}

impl Description {
    fn new(text: String, exporter: &Exporter) -> Self {
        let unread = exporter.other_open.values().filter(|why| !matches!(why.reason(), Reason::UnsetVariable(_)));
        let warning =
            |why: &Unknown| Diagnostic::warning(why.to_string()).at(&why.span().first_line()).help(why.help());
        Self { text, unread: unread.map(warning).collect() }
    }
}

pub fn golden(configuration: &Configuration) -> Description {
    let mut exporter = Exporter::new(Strings::Unfolded);
    let resources = managed(configuration).map(|resource| {
        let mut values = exporter.arguments(&resource.body);
        if let Some(why) = &resource.may_exist {
            values["count"] = exporter.unknown(why);
        }
        if let Some(provider) = resource.provider.as_ref().filter(|provider| provider.body.get("alias").is_some()) {
            values["provider"] = provider.title().into();
        }
        (resource.address.to_string(), values)
    });
    let sections = [
        ("resources", resources.collect()),
        ("outputs", outputs(configuration, &mut exporter)),
        ("providers", providers(configuration, &mut exporter)),
        ("moved", moves(configuration)),
        ("open", open(configuration, &mut exporter)),
    ];
    let sections = sections.into_iter().filter(|(name, entries)| *name == "resources" || !entries.is_empty());
    let text = sections.map(|(name, entries)| emit_readable(&object([(name, entries.into())]))).join("");
    let text = format!("{EVALUATION_HEADER} `${{...}}` is known only after apply, or is listed under `open`.\n{text}");
    Description::new(text, &exporter)
}

pub fn json(configuration: &Configuration) -> Description {
    let mut exporter = Exporter::new(Strings::Exact);
    let resources = managed(configuration).map(|resource| {
        let mut exported =
            object([("address", resource.address.as_str().into()), ("values", exporter.arguments(&resource.body))]);
        if let Some(why) = &resource.may_exist {
            exported["count"] = exporter.unknown(why);
        }
        exported
    });
    let (resources, outputs) = (resources.collect_vec(), outputs(configuration, &mut exporter));
    let open = open(configuration, &mut exporter);
    let whole = object([("resources", resources.into()), ("outputs", outputs.into()), ("open", open.into())]);
    Description::new(format!("{whole:#}\n"), &exporter)
}

/// Unlike `json!`, this does not copy the values.
fn object<const N: usize>(entries: [(&str, Json); N]) -> Json {
    entries.into_iter().collect()
}

fn managed(configuration: &Configuration) -> impl Iterator<Item = &Resource> {
    let managed = configuration.resources.iter().filter(|resource| resource.address.mode() == Mode::Managed);
    // The sort is stable, so the instances of a block stay in their own order.
    managed.sorted_by_key(|resource| resource.address.block())
}

fn outputs(configuration: &Configuration, exporter: &mut Exporter) -> Map<String, Json> {
    let outputs = configuration.outputs.iter().map(|output| {
        let value = if output.is_sensitive { exporter.sensitive(&output.value) } else { exporter.value(&output.value) };
        (output.name.to_string(), value)
    });
    outputs.collect()
}

fn providers(configuration: &Configuration, exporter: &mut Exporter) -> Map<String, Json> {
    let providers = configuration.providers.iter().filter_map(|provider| {
        let setting = |name: &&str| Some(((*name).to_owned(), exporter.arguments(provider.body.get(name)?)));
        let settings: Map<_, _> = PROVIDER_SETTINGS.iter().filter_map(setting).collect();
        (!settings.is_empty()).then(|| (provider.title(), settings.into()))
    });
    providers.collect()
}

/// The `moved` blocks that lead, perhaps through others, to something that these inputs make.
fn moves(configuration: &Configuration) -> Map<String, Json> {
    let mut by_target = configuration.moves.iter().into_group_map_by(|it| it.to.as_str());
    let by_prefix =
        configuration.moves.iter().flat_map(|it| prefixes(&it.to).into_iter().map(|start| (start, it.to.as_str())));
    let mut targets_under = by_prefix.into_group_map();
    let mut wanted = managed(configuration).flat_map(|resource| prefixes(resource.address.as_str())).collect_vec();
    let mut kept = Map::new();
    while let Some(target) = wanted.pop() {
        for found in by_target.remove(target).unwrap_or_default() {
            kept.insert(found.from.clone(), found.to.as_str().into());
            wanted.extend(prefixes(&found.from));
            wanted.extend(targets_under.remove(found.from.as_str()).unwrap_or_default());
        }
    }
    kept
}

/// What the values exported so far wait for, with the input that would close each.
fn open(configuration: &Configuration, exporter: &mut Exporter) -> Map<String, Json> {
    let mut arguments = BTreeMap::new();
    for module in &configuration.missing_modules {
        exporter.unknown(&module.reason);
        arguments.insert(module.address.clone(), exporter.arguments(&module.arguments));
    }
    // A data source's own arguments may wait for another.
    let mut seen = HashSet::new();
    loop {
        let unseen = exporter.open_data.keys().filter(|address| seen.insert((*address).clone())).cloned().collect_vec();
        if unseen.is_empty() {
            break;
        }
        for data in unseen.iter().filter_map(|address| configuration.resource(address)) {
            arguments.insert(data.address.to_string(), exporter.arguments(&data.body));
        }
    }
    let data = exporter.open_data.iter().map(|(address, attributes)| {
        let names = if attributes.is_empty() { "its attributes".to_owned() } else { attributes.iter().join(", ") };
        (address.to_string(), format!("{names} under terraform.values in facts.yaml"))
    });
    let others = exporter.other_open.iter().map(|(name, why)| {
        let input = match why.reason() {
            Reason::UnsetVariable(name) => format!("{name} in a tfvars file"),
            Reason::MissingModule { .. } => "the module's files, which `terraform get` downloads".to_owned(),
            _ => "the file, in a folder that the module may read".to_owned(),
        };
        (name.clone(), input)
    });
    let entries = data.chain(others).map(|(name, input)| {
        let mut entry = json!({ "close_with": input });
        if let Some(arguments) = arguments.remove(&name).filter(|arguments| *arguments != json!({})) {
            entry["arguments"] = arguments;
        }
        (name, entry)
    });
    entries.collect()
}
