//! What a module evaluates to, as a golden file and as JSON.
//!
//! Neither holds a file name or a line number, so moving code about changes nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::GOLDEN_FILE;
use crate::document::emit::emit_readable;
use crate::secrets;
use crate::source::Diagnostic;
use crate::terraform::address::{prefixes, without_keys};
use crate::terraform::{
    Address, Configuration, EVALUATION_HEADER, Exporter, GoldenSection, Mode, Reason, Resource, SteeringBlock,
    StringExport, Symbol, Unknown, Value, is_computed_here,
};
use crate::tree::Tree;

/// What follows [`EVALUATION_HEADER`]. A golden without it holds only the values that were known.
const FORMAT: &str = "Format 3.";

pub struct Description {
    pub text: String,
    /// A warning for each module and file that a value waits for, with the way to let it be read.
    pub unread: Vec<Diagnostic>,
}

/// `configuration` is an exact evaluation.
pub fn golden(configuration: &Configuration) -> Description {
    let mut describer = Describer::new(configuration, StringExport::Unfolded);
    let mut sections =
        vec![("resources".to_owned(), describer.resources()), ("outputs".to_owned(), describer.outputs())];
    sections.extend(describer.steering());
    // Which data sources are needed is known only now.
    sections.insert(1, ("data".to_owned(), describer.data_sources()));
    sections.push(("moved".to_owned(), moves(configuration)));
    sections.push(("open".to_owned(), describer.open()));
    sections.retain(|(name, entries)| name == "resources" || !entries.is_empty());

    let names = sections.iter().map(|(name, _)| name.clone()).collect_vec();
    let mut document: Json = sections.into_iter().collect();
    secrets::conceal_with(&mut document, &configuration.steering.named_secrets);
    let mut text =
        format!("{EVALUATION_HEADER} {FORMAT} `${{...}}` is known only after apply, or is listed under `open`.\n");
    for name in names {
        text += &emit_readable(&object([(&name, document[&name].take())]));
    }
    Description { text, unread: describer.unread() }
}

pub fn json(configuration: &Configuration) -> Description {
    let mut describer = Describer::new(configuration, StringExport::Exact);
    let mut resources = Vec::new();
    for resource in managed(configuration) {
        let mut exported =
            object([("address", resource.address.as_str().into()), ("values", describer.value(&resource.body))]);
        if let Some(amount) = &resource.may_exist {
            exported["count"] = describer.exporter.unknown(amount);
        }
        resources.push(exported);
    }
    let outputs = describer.outputs();
    let arguments = describer.awaited_arguments();
    let mut open = describer.open();
    for (address, arguments) in arguments.into_iter().filter(|(_, arguments)| *arguments != json!({})) {
        open.entry(address).or_insert_with(|| json!({}))["arguments"] = arguments;
    }
    let mut whole = object([("resources", resources.into()), ("outputs", outputs.into()), ("open", open.into())]);
    secrets::conceal_with(&mut whole, &configuration.steering.named_secrets);
    Description { text: format!("{whole:#}\n"), unread: describer.unread() }
}

/// What to tell of an expected directory whose golden an earlier release wrote.
pub fn upgrade_notice(expected: &Tree) -> Option<Diagnostic> {
    let rest = expected.held().get(GOLDEN_FILE)?.strip_prefix(EVALUATION_HEADER.as_bytes())?;
    if rest.trim_ascii_start().starts_with(FORMAT.as_bytes()) {
        return None;
    }
    let problem =
        Diagnostic::warning(format!("{GOLDEN_FILE} has the older form: the upgrade is one `goldpath update-golden`"));
    Some(
        problem.help("run it on a commit that does not change the module; the new form adds what the old one left out"),
    )
}

/// Unlike `json!`, this does not copy the values.
fn object<const N: usize>(entries: [(&str, Json); N]) -> Json {
    entries.into_iter().collect()
}

fn managed(configuration: &Configuration) -> impl Iterator<Item = &Resource> {
    let managed = configuration.managed();
    // The sort is stable, so the instances of a block stay in their own order.
    managed.sorted_by_key(|resource| resource.address.block())
}

/// Exports a configuration part by part, and keeps track of what the parts so far wait for.
struct Describer<'a> {
    configuration: &'a Configuration,
    exporter: Exporter<'a>,
    /// The attributes that are needed of each data source.
    awaited_data: BTreeMap<Address, BTreeSet<String>>,
    /// The variables, modules and files that leave something unknown, by name.
    missing: BTreeMap<String, Unknown>,
}

impl<'a> Describer<'a> {
    fn new(configuration: &'a Configuration, strings: StringExport) -> Self {
        let exporter = Exporter::new(configuration, strings);
        let mut describer = Self { configuration, exporter, awaited_data: BTreeMap::new(), missing: BTreeMap::new() };
        let modules = configuration.missing_modules.iter().map(|module| &module.reason);
        for why in configuration.unset_variables.iter().chain(modules) {
            describer.note_missing(why);
        }
        describer
    }

    fn value(&mut self, value: &Value) -> Json {
        let exported = self.exporter.value(value);
        self.note_sources();
        exported
    }

    /// Gives what the values that were exported last refer to.
    fn note_sources(&mut self) -> IndexSet<Symbol> {
        let sources = self.exporter.take_sources();
        for source in &sources {
            match source.root() {
                Ok(data) if data.address.mode() == Mode::Data => {
                    let attributes = self.awaited_data.entry(data.address.clone()).or_default();
                    attributes.extend(Some(data.attribute().to_owned()).filter(|name| !name.is_empty()));
                }
                Ok(_) => {}
                Err(why) => self.note_missing(why),
            }
        }
        sources
    }

    fn note_missing(&mut self, why: &Unknown) {
        let name = match why.reason() {
            Reason::UnsetVariable(name) => format!("var.{name}"),
            Reason::MissingModule { address, .. } => address.clone(),
            Reason::File { path, .. } => path.clone(),
            _ => return,
        };
        self.missing.insert(name, why.clone());
    }

    fn resources(&mut self) -> Map<String, Json> {
        managed(self.configuration).map(|resource| (resource.address.to_string(), self.instance(resource))).collect()
    }

    /// Its arguments and its meta-arguments, side by side as in its block.
    fn instance(&mut self, resource: &Resource) -> Json {
        let mut exported = self.exporter.value(&resource.body);
        for entry in self.configuration.meta_arguments(&resource.address).map_or(&[][..], Value::entries) {
            exported[entry.name.as_str()] = self.exporter.value(&entry.value);
        }
        let sources = self.note_sources();
        let named = sources.iter().filter_map(|source| source.root().ok());
        let named: HashSet<String> = named.map(|reference| without_keys(reference.address.as_str())).collect();
        // A module that is waited for as a whole counts as named if anything in it is.
        let is_named = |block: &str| named.contains(block) || named.iter().any(|it| prefixes(it).contains(&block));
        let order = self.configuration.apply_order.iter();
        let unnamed = order.flat_map(|order| order.implicit_dependencies(&resource.address, is_named)).collect_vec();
        if !unnamed.is_empty() {
            exported["implicit_depends_on"] = unnamed.iter().map(|block| format!("${{{block}}}")).collect();
        }
        exported
    }

    /// Data sources and ephemeral resources. One that is worked out here is like a local, and is shown only if that
    /// could not be done.
    fn data_sources(&mut self) -> Map<String, Json> {
        let configuration = self.configuration;
        let is_steered = |it: &Resource| {
            configuration.meta_arguments(&it.address).is_some_and(|meta| meta.get("lifecycle").is_some())
        };
        let mut waiting = configuration.resources.iter().filter(|it| !it.address.is_managed()).collect_vec();
        let mut shown = Map::new();
        loop {
            let is_needed = |it: &mut &Resource| {
                !is_computed_here(&it.address) || is_steered(it) || self.awaited_data.contains_key(&it.address)
            };
            let needed = waiting.extract_if(.., is_needed).collect_vec();
            if needed.is_empty() {
                return shown;
            }
            shown.extend(needed.into_iter().map(|data| (data.address.to_string(), self.instance(data))));
        }
    }

    /// The arguments of the modules that are missing, and of the data sources that are waited for.
    fn awaited_arguments(&mut self) -> BTreeMap<String, Json> {
        let configuration = self.configuration;
        let modules = configuration.missing_modules.iter();
        let mut arguments: BTreeMap<_, _> = modules.map(|it| (it.address.clone(), self.value(&it.arguments))).collect();
        self.note_sources();
        // A data source's own arguments may wait for another.
        loop {
            let unseen = self.awaited_data.keys().filter(|address| !arguments.contains_key(address.as_str()));
            let unseen = unseen.filter_map(|address| configuration.resource(address)).collect_vec();
            if unseen.is_empty() {
                return arguments;
            }
            arguments.extend(unseen.into_iter().map(|data| (data.address.to_string(), self.value(&data.body))));
        }
    }

    fn outputs(&mut self) -> Map<String, Json> {
        let mut outputs = Map::new();
        for output in &self.configuration.outputs {
            let value = &output.value;
            let exported =
                if output.is_sensitive { self.exporter.sensitive(value) } else { self.exporter.value(value) };
            outputs.insert(output.name.to_string(), exported);
        }
        self.note_sources();
        outputs
    }

    /// A section for each kind of block that makes no resource.
    fn steering(&mut self) -> Vec<(String, Map<String, Json>)> {
        let configuration = self.configuration;
        let mut sections = BTreeMap::<GoldenSection, BTreeMap<&str, Vec<Json>>>::new();
        for SteeringBlock { section, name, body } in &configuration.steering.blocks {
            sections.entry(*section).or_default().entry(name).or_default().push(self.value(body));
        }
        for module in &configuration.missing_modules {
            let call = object([("arguments", self.value(&module.arguments))]);
            sections.entry(GoldenSection::Modules).or_default().entry(&module.address).or_default().push(call);
        }
        // Two `import` blocks can have one `to`, if each has a `for_each`.
        let entry = |(name, mut bodies): (&str, Vec<Json>)| {
            bodies.sort_by_cached_key(Json::to_string);
            (name.to_owned(), if bodies.len() == 1 { bodies.remove(0) } else { bodies.into() })
        };
        sections
            .into_iter()
            .map(|(section, blocks)| (section.to_string(), blocks.into_iter().map(entry).collect()))
            .collect()
    }

    /// What the parts so far wait for, with the input that would close each.
    fn open(&self) -> Map<String, Json> {
        let data = self.awaited_data.iter().map(|(address, attributes)| {
            let names = if attributes.is_empty() { "its attributes".to_owned() } else { attributes.iter().join(", ") };
            (address.to_string(), format!("{names} under terraform.values in facts.yaml"))
        });
        let others = self.missing.iter().map(|(name, why)| {
            let input = match why.reason() {
                Reason::UnsetVariable(name) => format!("{name} in a tfvars file"),
                Reason::MissingModule { .. } => "the module's files, which `terraform get` downloads".to_owned(),
                _ => "the file, in a folder that the module may read".to_owned(),
            };
            (name.clone(), input)
        });
        data.chain(others).map(|(name, input)| (name, json!({ "close_with": input }))).collect()
    }

    fn unread(&self) -> Vec<Diagnostic> {
        let unread = self.missing.values().filter(|why| !matches!(why.reason(), Reason::UnsetVariable(_)));
        unread.map(|why| Diagnostic::warning(why.to_string()).at(&why.span().first_line()).help(why.help())).collect()
    }
}

/// The `moved` blocks that lead, perhaps through others, to something that these inputs make.
fn moves(configuration: &Configuration) -> Map<String, Json> {
    let mut by_target = configuration.moves.iter().into_group_map_by(|it| it.to.as_str());
    let by_prefix =
        configuration.moves.iter().flat_map(|it| prefixes(&it.to).into_iter().map(|start| (start, it.to.as_str())));
    let mut targets_under = by_prefix.into_group_map();
    let mut wanted = managed(configuration).flat_map(|resource| prefixes(resource.address.as_str())).collect_vec();
    // A block whose instances are open may have any key, and one that is removed keeps what was moved to it.
    let open = managed(configuration).filter(|resource| resource.may_exist.is_some()).map(|it| it.address.as_str());
    let removed = configuration.steering.blocks.iter().filter(|block| block.section == GoldenSection::Removed);
    let any_key = open.chain(removed.map(|block| block.name.as_str())).flat_map(prefixes);
    let any_key: HashSet<String> = any_key.map(without_keys).collect();
    wanted.extend(by_target.keys().filter(|target| any_key.contains(&without_keys(target))));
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
