//! The boot config that kOps's user-data writes, and the variables around it.

use std::collections::BTreeMap;

use crate::check::Endpoint;
use crate::check::model::url::Authority;
use crate::document::Node;
use crate::source::{Diagnostic, Result};
use crate::userdata::{self, Leftovers, Part, Text};

const FILE: &str = "kube_env.yaml";
/// How the command that writes it ends: as a here-document, or with `compressUserData`.
const FILE_ENDS: [&str; 2] = ["\n__EOF_KUBE_ENV\n", "> conf/kube_env.yaml\n"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeupRole {
    ControlPlane,
    ApiServer,
    Node,
    /// It has a config, but never runs nodeup.
    Bastion,
}

pub struct BootConfig {
    pub role: NodeupRole,
    pub group: String,
    pub yaml: Node,
    pub variables: BTreeMap<String, Text>,
}

pub fn is_kops_script(part: &Part) -> bool {
    part.text.contains("NODEUP_URL") && part.text.contains(FILE)
}

impl BootConfig {
    /// `None` for user-data that is not kOps's. What cannot be unwrapped is left for the script reader to report.
    pub fn find(user_data: Text) -> Result<Option<Self>> {
        let Some(part) = userdata::unwrap(user_data).unwrap_or_default().into_iter().find(is_kops_script) else {
            return Ok(None);
        };
        let place = part.text.place().map(|place| place.narrow(FILE));
        // The downloads are read from the variables, so what comes after the file, most of the work, is not followed.
        let end = FILE_ENDS.iter().find_map(|end| Some(part.text.rfind(end)? + end.len()));
        let text = part.text.part(&part.text[..end.unwrap_or(part.text.len())]);
        let Leftovers { file, variables } = Leftovers::of(Part { text, ..part }, FILE);
        let documents = file.map(|text| text.yaml()).transpose()?;
        let Some(yaml) = documents.into_iter().flatten().find(|yaml| !yaml.entries().is_empty()) else {
            let problem = Diagnostic::error(format!("this kOps boot script writes no {FILE} that can be read"));
            return Err(problem.near(place.as_ref()).help("generate the output again").into());
        };
        let Some(role) = yaml.str_at("InstanceGroupRole") else {
            let problem = Diagnostic::error("this boot config has no `InstanceGroupRole`").at(&yaml.span.first_line());
            return Err(problem.help("generate the output again").into());
        };
        let role = match role {
            "ControlPlane" | "Master" => NodeupRole::ControlPlane,
            "APIServer" => NodeupRole::ApiServer,
            "Bastion" => NodeupRole::Bastion,
            _ => NodeupRole::Node,
        };
        let group = yaml.str_at("InstanceGroupName").unwrap_or_default().to_owned();
        Ok(Some(Self { role, group, yaml, variables }))
    }

    /// A list field, or the single value that older releases wrote in its place.
    pub fn list(&self, path: &str, older: &str) -> &[Node] {
        match self.yaml.items_at(path) {
            [] => self.yaml.at(older).map_or(&[], std::slice::from_ref),
            items => items,
        }
    }

    pub fn is_on_aws(&self) -> bool {
        self.yaml.str_at("CloudProvider").is_none_or(|cloud| cloud == "aws")
    }

    /// Where it reads the state store. `start` is that of the host name which the client uses for S3.
    pub fn s3(&self, start: &str) -> Endpoint {
        if let Some(url) = self.variable("S3_ENDPOINT") {
            return Authority::parse(url).endpoint(443);
        }
        let region = self.variable("AWS_REGION").map_or("us-east-1", |region| region);
        Endpoint::https(&format!("{start}.{region}.amazonaws.com"))
    }

    pub fn variable(&self, name: &str) -> Option<&Text> {
        self.variables.get(name).filter(|value| !value.is_empty())
    }
}
