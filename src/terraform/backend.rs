//! Where a root module keeps its state, and which state a data source reads.

use super::module::Module;
use super::syntax::{Expr, Form};
use super::{Inputs, Value};
use crate::tree::{Tree, TreePath};

/// The settings that tell one state of a backend from another. Each has its default after a `=`, if it has one.
const SETTINGS: [(&str, &str); 11] = [
    ("azurerm", "storage_account_name container_name key"),
    ("consul", "path"),
    ("cos", "bucket prefix= key=terraform.tfstate"),
    ("gcs", "bucket prefix="),
    ("http", "address"),
    ("kubernetes", "secret_suffix namespace=default"),
    ("oci", "namespace bucket key=terraform.tfstate"),
    ("oss", "bucket prefix=env: key=terraform.tfstate"),
    ("pg", "conn_str schema_name=terraform_remote_state"),
    ("remote", "organization workspaces.name"),
    ("s3", "bucket key"),
];
const LOCAL_STATE: &str = "terraform.tfstate";

/// Equal locations hold the same state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StateLocation {
    /// From the tree's root.
    File(TreePath),
    Remote {
        backend: &'static str,
        settings: Vec<String>,
    },
}

/// A root module whose state another may read.
#[derive(Clone, Debug)]
pub struct OtherRoot {
    pub folder: TreePath,
    pub(super) location: StateLocation,
    pub(super) inputs: Inputs,
}

impl OtherRoot {
    /// `None` if its files do not say where its state is, as when `-backend-config` gives a part of that.
    pub fn read(tree: &Tree, folder: &TreePath, inputs: &Inputs) -> Option<Self> {
        // Its own evaluation reports a root that cannot be read.
        let module = Module::load(tree, &TreePath::root(), &tree.files_in(folder).ok()?).ok()??;
        Some(Self { folder: folder.clone(), location: written_by(&module, folder)?, inputs: inputs.clone() })
    }
}

/// A setting, as far as it can be told.
enum BackendSetting {
    Absent,
    Is(String),
    Open,
}

impl StateLocation {
    /// `setting` is given a dotted path. A local path starts from `folder`.
    fn of(backend: &str, folder: &TreePath, setting: impl Fn(&str) -> BackendSetting) -> Option<Self> {
        let or_default = |name: &str, default: Option<&str>| match setting(name) {
            BackendSetting::Is(text) => Some(text),
            BackendSetting::Absent => default.map(str::to_owned),
            BackendSetting::Open => None,
        };
        if backend == "local" {
            return Some(Self::File(folder.join(&or_default("path", Some(LOCAL_STATE))?)));
        }
        let (backend, names) = SETTINGS.iter().find(|(name, _)| *name == backend)?;
        let settings = names.split_whitespace().map(|name| match name.split_once('=') {
            Some((name, default)) => or_default(name, Some(default)),
            None => or_default(name, None),
        });
        Some(Self::Remote { backend, settings: settings.collect::<Option<_>>()? })
    }

    /// What a `terraform_remote_state` or a `tfe_outputs` with these arguments reads, in the root module at `folder`.
    pub(super) fn read_by(kind: &str, arguments: &Value, folder: &TreePath) -> Option<Self> {
        if kind == "tfe_outputs" {
            let argument = |name: &str| if name == "organization" { "organization" } else { "workspace" };
            return Self::of("remote", folder, |name| evaluated(Some(arguments), argument(name)));
        }
        Self::of(arguments.get("backend")?.as_str()?, folder, |name| evaluated(arguments.get("config"), name))
    }
}

fn written_by(module: &Module, folder: &TreePath) -> Option<StateLocation> {
    if let Some(cloud) = module.settings.get("cloud") {
        return StateLocation::of("remote", folder, |name| written(cloud, name));
    }
    let Some(backend) = module.settings.get("backend") else {
        return Some(StateLocation::File(folder.join(LOCAL_STATE)));
    };
    let backend = *backend.each().first()?;
    let mut kinds = SETTINGS.iter().map(|(kind, _)| *kind).chain(["local"]);
    let (kind, body) = kinds.find_map(|kind| Some((kind, backend.field(kind)?)))?;
    StateLocation::of(kind, folder, |name| written(body, name))
}

fn written(mut expr: &Expr, path: &str) -> BackendSetting {
    for name in path.split('.') {
        let Some(inner) = expr.each().first().and_then(|block| block.field(name)) else {
            return BackendSetting::Absent;
        };
        expr = inner;
    }
    match (&expr.form, expr.as_word()) {
        (Form::Literal(_), Some(text)) => BackendSetting::Is(text.to_owned()),
        _ => BackendSetting::Open,
    }
}

fn evaluated(mut value: Option<&Value>, path: &str) -> BackendSetting {
    for name in path.split('.') {
        value = value.and_then(|value| value.items().first()?.get(name));
    }
    match value.map(Value::as_str) {
        None => BackendSetting::Absent,
        Some(Some(text)) => BackendSetting::Is(text.to_owned()),
        Some(None) => BackendSetting::Open,
    }
}
