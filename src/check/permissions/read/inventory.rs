//! The resources of a root module by type, and which one a name, an ARN or a reference stands for.

use foldhash::{HashMap, HashMapExt};

use super::names::ArnSpeller;
use crate::check::permissions::iam::{OpenName, Scopes};
use crate::logic::any;
use crate::terraform::{Configuration, Resource, Value};

pub struct Inventory<'a> {
    pub configuration: &'a Configuration,
    by_kind: HashMap<&'a str, Vec<&'a Resource>>,
    /// By type, and then by name and by ARN. A name that two resources have stands for neither.
    by_name: HashMap<&'a str, HashMap<String, Option<&'a Resource>>>,
}

/// What an argument that names a resource stands for.
pub enum Referent<'a> {
    To(&'a Resource),
    /// No one resource is known to have this name. One in the files still may.
    Named(OpenName),
}

impl<'a> Inventory<'a> {
    pub fn of(configuration: &'a Configuration) -> Self {
        let mut inventory = Self { configuration, by_kind: HashMap::new(), by_name: HashMap::new() };
        for resource in configuration.managed() {
            let kind = resource.address.kind();
            inventory.by_kind.entry(kind).or_default().push(resource);
            for name in inventory.names(resource).iter().filter(|name| !name.is_wholly_unknown()) {
                let known = inventory.by_name.entry(kind).or_default().entry(name.to_string());
                known.and_modify(|other| *other = None).or_insert(Some(resource));
            }
        }
        inventory
    }

    /// The managed resources of one type.
    pub fn all(&self, kind: &str) -> &[&'a Resource] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn spell(&self, value: &Value) -> OpenName {
        ArnSpeller::new(self.configuration).value(value)
    }

    pub fn name(&self, resource: &Resource) -> OpenName {
        ArnSpeller::new(self.configuration).name(resource).unwrap_or_else(OpenName::anything)
    }

    pub fn arn(&self, resource: &Resource) -> OpenName {
        ArnSpeller::new(self.configuration).arn(resource).unwrap_or_else(OpenName::anything)
    }

    fn names(&self, resource: &Resource) -> Vec<OpenName> {
        let speller = ArnSpeller::new(self.configuration);
        speller.name(resource).into_iter().chain(speller.arn(resource)).collect()
    }

    /// The resource of type `kind` that has this name or ARN.
    pub fn named(&self, kind: &str, name: &OpenName) -> Option<&'a Resource> {
        *self.by_name.get(kind)?.get(&name.to_string())?
    }

    pub fn link(&self, kind: &str, value: &Value) -> Referent<'a> {
        let referred = value.as_reference().and_then(|reference| self.configuration.resource(&reference.address));
        if let Some(resource) = referred
            && resource.address.kind() == kind
            && resource.address.is_managed()
        {
            return Referent::To(resource);
        }
        let name = self.spell(value);
        self.named(kind, &name).map_or(Referent::Named(name), Referent::To)
    }

    pub fn find(&self, kind: &str, value: &Value) -> Option<&'a Resource> {
        match self.link(kind, value) {
            Referent::To(resource) => Some(resource),
            Referent::Named(_) => None,
        }
    }

    /// Whether a name or ARN may turn out to be that of `resource`.
    pub fn may_name(&self, name: &OpenName, resource: &Resource) -> bool {
        let own = self.names(resource);
        own.is_empty() || any(own.iter().map(|own| name.covers(own, Scopes::Match))) != Ok(false)
    }
}
