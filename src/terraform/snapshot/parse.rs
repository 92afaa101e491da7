//! The three file formats: `terraform show -json` of a plan, the same of a state, and `terraform.tfstate`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::holes::BlockSummary;
use super::{Data, Records, Snapshot, StateRecord};
use crate::source::{Base, Diagnostic, Error, Result, Source, limits};
use crate::terraform::Mode;
use crate::terraform::address::InstanceKey;

const HOW_TO_MAKE_ONE: &str = "write a plan with `terraform show -json PLANFILE > plan.json`, or a state with `terraform show -json > state.json`";

/// Counted by commas and braces. A real file meets the limit on its size first.
const MAX_VALUES: usize = 5_000_000;

type Raw = Option<Box<RawValue>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct SnapshotFile {
    format_version: Option<String>,
    values: Option<Values>,

    planned_values: Option<IgnoredAny>,
    prior_state: Option<Box<SnapshotFile>>,
    resource_changes: Vec<StoredInstance>,
    deferred_changes: Vec<IgnoredAny>,
    variables: BTreeMap<String, Named>,
    configuration: SourceSummary,
    errored: bool,

    /// Of a `.tfstate` file.
    version: Option<u64>,
    resources: Vec<StoredInstance>,
    outputs: BTreeMap<String, Named>,
    encrypted_data: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Values {
    root_module: StoredModule,
    outputs: BTreeMap<String, Named>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredModule {
    address: Option<String>,
    resources: Vec<StoredInstance>,
    child_modules: Vec<StoredModule>,
}

/// A variable or an output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    value: Json,
    sensitive: bool,
}

/// The formats differ little. A `.tfstate` file names a block, and lists its `instances` inside.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredInstance {
    #[serde(alias = "module_address")]
    module: Option<String>,
    mode: String,
    r#type: String,
    name: String,
    #[serde(alias = "index_key")]
    index: Json,
    #[serde(alias = "deposed_key")]
    deposed: Option<String>,
    #[serde(alias = "attributes")]
    values: Raw,
    #[serde(alias = "sensitive_attributes")]
    sensitive_values: Raw,
    #[serde(alias = "dependencies")]
    depends_on: Vec<String>,
    instances: Vec<StoredInstance>,
    previous_address: Option<String>,
    change: Option<PlannedChange>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlannedChange {
    actions: Vec<String>,
    after: Raw,
    after_unknown: Raw,
    after_sensitive: Raw,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SourceSummary {
    provider_config: BTreeMap<String, Json>,
    root_module: SourceModule,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SourceModule {
    resources: Vec<BlockSummary>,
    module_calls: BTreeMap<String, StoredCall>,
    variables: BTreeMap<String, Named>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredCall {
    module: SourceModule,
}

/// Whether a text looks like a plan or a state. It may be only the start of one, or have a wrapper's
/// echo of the command above it, which is better refused than passed over.
pub fn is_snapshot(text: &str) -> bool {
    let has = |key: &str| text.contains(key);
    text.trim_start().lines().take(3).any(|line| line.starts_with('{'))
        && has("\"terraform_version\"")
        && (has("\"format_version\"") || has("\"lineage\""))
}

impl Snapshot {
    /// Reads a file that the user named.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, bytes) = (path.display().to_string(), limits::read_file(path)?);
        Self::refuse_binary_plan(&name, &bytes)?;
        let source = Source::decode(Base::WorkingDirectory, name, &bytes)?;
        drop(bytes);
        Self::parse(&source)
    }

    /// What `terraform plan -out` writes is a zip file that holds a `tfplan`.
    pub fn refuse_binary_plan(name: &str, bytes: &[u8]) -> Result<()> {
        if bytes.starts_with(b"PK\x03\x04") && memchr::memmem::find(bytes, b"tfplan").is_some() {
            return Err(refuse(format!("{name} is a plan in Terraform's own binary form"), HOW_TO_MAKE_ONE));
        }
        Ok(())
    }

    /// No error has an excerpt or quotes a value, since any part of the file may be a secret.
    pub fn parse(source: &Source) -> Result<Self> {
        let path = source.path();
        if memchr::memchr2_iter(b',', b'{', source.text().as_bytes()).count() > MAX_VALUES {
            let problem = format!("{path} holds more than the limit of {MAX_VALUES} values");
            return Err(refuse(problem, "check the source without it"));
        }
        let mut file: SnapshotFile = serde_json::from_str(source.text()).map_err(|error| {
            let what = match error.classify() {
                serde_json::error::Category::Data => "is not laid out as a plan or a state is",
                serde_json::error::Category::Eof => "ends too soon",
                _ => "is not one JSON document",
            };
            refuse(format!("{path}:{}:{}: the file {what}", error.line(), error.column()), HOW_TO_MAKE_ONE)
        })?;
        file.refuse_unusable(path)?;

        let is_plan = file.planned_values.is_some() || !file.resource_changes.is_empty();
        let SourceSummary { provider_config, root_module } = std::mem::take(&mut file.configuration);
        let mut variables = std::mem::take(&mut file.variables);
        for (name, variable) in &mut variables {
            variable.sensitive = root_module.variables.get(name).is_some_and(|declared| declared.sensitive);
        }
        let changes = std::mem::take(&mut file.resource_changes);
        let (before, outputs) = file.prior_state.take().map_or(file, |state| *state).into_state();
        let region = provider_config.get("aws").and_then(|it| it["expressions"]["region"]["constant_value"].as_str());
        let mut blocks = HashMap::new();
        root_module.collect_blocks("", &mut blocks);
        Ok(Self {
            base: source.base(),
            path: path.to_owned(),
            after: is_plan.then(|| apply(changes, &before)),
            before,
            variables: data_of(variables),
            outputs: data_of(outputs),
            blocks,
            region: region.map(str::to_owned),
            repeats: OnceLock::new(),
            only_new: OnceLock::new(),
        })
    }
}

impl SnapshotFile {
    fn refuse_unusable(&self, path: &str) -> Result<()> {
        let major = self.format_version.as_deref().and_then(|version| version.split('.').next());
        let (problem, help) = match (major, self.version) {
            _ if self.errored => {
                ("is a plan that failed, so resources are missing from it", "correct what `terraform plan` reports")
            }
            _ if !self.deferred_changes.is_empty() => {
                ("is a plan that defers some resources", "apply it, and check the next plan")
            }
            _ if self.encrypted_data.is_some() => ("is encrypted", HOW_TO_MAKE_ONE),
            (Some("0" | "1"), _) | (None, Some(4)) => return Ok(()),
            (None, None) => ("is neither a plan nor a state", HOW_TO_MAKE_ONE),
            _ => ("is in a version of the format that goldpath does not read", "use Terraform 0.12 or any 1.x"),
        };
        Err(refuse(format!("{path} {problem}"), help))
    }

    fn into_state(self) -> (Records, BTreeMap<String, Named>) {
        let mut records = Records::default();
        for mut block in self.resources {
            for instance in std::mem::take(&mut block.instances) {
                let (module, mode) = (block.module.clone(), block.mode.clone());
                let (r#type, name) = (block.r#type.clone(), block.name.clone());
                StoredInstance { module, mode, r#type, name, ..instance }.add_to(&mut records);
            }
        }
        let Some(Values { root_module, outputs }) = self.values else { return (records, self.outputs) };
        let mut pending = vec![root_module];
        while let Some(StoredModule { address, resources, child_modules }) = pending.pop() {
            for it in resources {
                StoredInstance { module: address.clone(), ..it }.add_to(&mut records);
            }
            pending.extend(child_modules.into_iter().rev());
        }
        (records, outputs)
    }
}

impl StoredInstance {
    /// A deposed object has been replaced already, and only waits to be destroyed.
    fn add_to(self, records: &mut Records) {
        if self.deposed.is_none() {
            records.push(Arc::new(self.into_record()));
        }
    }

    fn into_record(self) -> StateRecord {
        let (values, sensitive, unknown) = match self.change {
            Some(change) => (change.after, change.after_sensitive, change.after_unknown),
            None => (self.values, self.sensitive_values, None),
        };
        StateRecord {
            module: self.module.filter(|module| !module.is_empty()).map(|module| module + ".").unwrap_or_default(),
            mode: if self.mode == "data" { Mode::Data } else { Mode::Managed },
            kind: self.r#type,
            name: self.name,
            key: match self.index {
                Json::String(name) => InstanceKey::Name(name.into()),
                index => index.as_u64().map_or(InstanceKey::Single, |index| InstanceKey::Index(index as usize)),
            },
            values,
            sensitive,
            unknown,
            depends_on: self.depends_on,
            cache: OnceLock::new(),
        }
    }
}

impl SourceModule {
    fn collect_blocks(self, prefix: &str, blocks: &mut HashMap<String, BlockSummary>) {
        blocks.extend(self.resources.into_iter().map(|block| (format!("{prefix}{}", block.address), block)));
        for (name, call) in self.module_calls {
            call.module.collect_blocks(&format!("{prefix}module.{name}."), blocks);
        }
    }
}

/// What is left after the changes. A resource that the plan forgets, or that `-target` left out, stays as it is.
fn apply(changes: Vec<StoredInstance>, before: &Records) -> Records {
    let (mut after, mut gone) = (Records::default(), HashSet::new());
    for mut instance in changes.into_iter().filter(|instance| instance.deposed.is_none()) {
        let actions = instance.change.as_ref().map(|change| change.actions.join(",")).unwrap_or_default();
        gone.extend(instance.previous_address.take());
        let record = instance.into_record();
        match actions.as_str() {
            "delete" => drop(gone.insert(record.full_name())),
            "forget" => {}
            _ => after.push(Arc::new(record)),
        }
    }
    for record in before.all.iter().filter(|record| !gone.contains(&record.full_name())) {
        after.push(record.clone());
    }
    after
}

fn data_of(named: BTreeMap<String, Named>) -> BTreeMap<String, Data> {
    let convert = |(name, Named { value, sensitive })| {
        let mut data = Data::of(value);
        if sensitive {
            data.conceal();
        }
        (name, data)
    };
    named.into_iter().map(convert).collect()
}

fn refuse(problem: String, help: &str) -> Error {
    Diagnostic::error(problem).help(help).into()
}
