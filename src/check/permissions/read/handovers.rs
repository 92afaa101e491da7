//! What is handed to something that is not read, which may then give it more permissions than the files show.

use std::collections::HashMap;

use super::Inventory;
use crate::terraform::{Kind, Reason, Resource, Symbol, Value};

/// Well-known modules that grant nothing to what they are given, by the end of their source.
const MODULES_WITHOUT_GRANTS: [&str; 8] =
    ["vpc/aws", "security-group/aws", "alb/aws", "elb/aws", "route53/aws", "acm/aws", "key-pair/aws", "label/null"];

/// Resources that apply a template of their own, and the arguments that fill it.
const TEMPLATES: [(&str, &str); 2] =
    [("aws_cloudformation_stack", "parameters"), ("aws_cloudformation_stack", "template_body")];

/// For each address and each word that is mentioned, who mentions it.
#[derive(Default)]
pub struct Handovers {
    to_code: HashMap<String, String>,
    to_outputs: HashMap<String, String>,
}

impl Handovers {
    pub fn of(inventory: &Inventory<'_>) -> Self {
        let configuration = inventory.configuration;
        let mut handovers = Self::default();
        for module in &configuration.missing_modules {
            let source = module.arguments.str_of("source").unwrap_or_default();
            if !MODULES_WITHOUT_GRANTS.iter().any(|known| source.ends_with(known)) {
                note(&module.arguments, &module.address, inventory, &mut handovers.to_code);
            }
        }
        for resource in configuration.resources.iter().filter(|resource| !resource.provisioners.is_empty()) {
            let holder = format!("a provisioner of {}", resource.address);
            for provisioner in &resource.provisioners {
                note(&provisioner.body, &holder, inventory, &mut handovers.to_code);
            }
        }
        for (kind, argument) in TEMPLATES {
            for resource in inventory.all(kind) {
                let Some(value) = resource.get(argument) else { continue };
                note(value, resource.address.as_str(), inventory, &mut handovers.to_code);
            }
        }
        for output in &configuration.outputs {
            note(&output.value, &format!("the output {}", output.name), inventory, &mut handovers.to_outputs);
        }
        handovers
    }

    /// The missing module, provisioner or stack that is given the resource.
    pub fn code_given(&self, resource: &Resource, inventory: &Inventory<'_>) -> Option<&str> {
        holder(&self.to_code, resource, inventory)
    }

    pub fn output_of(&self, resource: &Resource, inventory: &Inventory<'_>) -> Option<&str> {
        holder(&self.to_outputs, resource, inventory)
    }

    /// The missing module, provisioner or stack that has this word in it.
    pub fn code_with(&self, word: &str) -> Option<&str> {
        self.to_code.get(word).map(String::as_str)
    }
}

fn holder<'h>(
    mentions: &'h HashMap<String, String>,
    resource: &Resource,
    inventory: &Inventory<'_>,
) -> Option<&'h str> {
    let by_name = || mentions.get(&inventory.name(resource).to_string());
    mentions.get(resource.address.as_str()).or_else(by_name).map(String::as_str)
}

fn note(value: &Value, holder: &str, inventory: &Inventory<'_>, mentions: &mut HashMap<String, String>) {
    match value.kind() {
        Kind::List(_) => {
            for item in value.items() {
                note(item, holder, inventory, mentions);
            }
        }
        Kind::Object(_) => {
            for entry in value.entries() {
                note(&entry.value, holder, inventory, mentions);
            }
        }
        Kind::String(_) | Kind::Symbol(_) => {
            let script = value.script();
            let addresses = script.placeholders().iter().filter_map(|placeholder| address_in(&placeholder.symbol));
            let words = inventory.spell(value).split(|c| !c.is_ascii_alphanumeric() && !"+.@_-".contains(c));
            for mention in addresses.chain(words.iter().map(ToString::to_string)) {
                mentions.entry(mention).or_insert_with(|| holder.to_owned());
            }
        }
        Kind::Null | Kind::Bool(_) | Kind::Number(_) => {}
    }
}

/// The resource that a symbol is an attribute of, or is worked out from.
fn address_in(symbol: &Symbol) -> Option<String> {
    let reference = match symbol.root() {
        Ok(reference) => reference,
        Err(unknown) => match unknown.reason() {
            Reason::AfterApply(reference) => reference,
            _ => return None,
        },
    };
    Some(reference.address.to_string())
}
