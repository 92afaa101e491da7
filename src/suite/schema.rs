//! JSON Schemas of the files that users write, made from the types and the table that read them.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

use super::config;
use crate::facts::Facts;
use crate::generate::kops;

/// In the suite's root.
const FOLDER: &str = ".goldpath";

#[derive(Clone, Copy, Debug, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SchemaKind {
    /// goldpath.toml and fixture.toml
    Config,
    /// facts.yaml
    Facts,
    /// A document of a kOps spec
    Spec,
}

impl SchemaKind {
    pub fn text(self) -> String {
        // Draft 7 is the newest that both the YAML and the TOML language servers read.
        fn of<T: JsonSchema>() -> serde_json::Value {
            SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().into()
        }
        let schema = match self {
            Self::Config => of::<config::File>(),
            Self::Facts => of::<Facts>(),
            Self::Spec => kops::json_schema(),
        };
        format!("{schema:#}\n")
    }

    /// Where a suite keeps it.
    pub fn path_in(self, root: &Path) -> PathBuf {
        root.join(FOLDER).join(format!("{self}.schema.json"))
    }

    /// The comment by which an editor finds the schema, for a file this many folders below the root. It is empty if
    /// the suite keeps none.
    pub fn comment(self, root: &Path, depth: usize) -> String {
        let path =
            format!("{}{FOLDER}/{self}.schema.json", if depth == 0 { "./".to_owned() } else { "../".repeat(depth) });
        match self {
            _ if !self.path_in(root).is_file() => String::new(),
            Self::Config => format!("#:schema {path}\n"),
            Self::Facts | Self::Spec => format!("# yaml-language-server: $schema={path}\n"),
        }
    }
}
