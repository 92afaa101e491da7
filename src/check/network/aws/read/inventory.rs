//! A root module's resources, by type and by address.

use std::cell::RefCell;

use foldhash::{HashMap, HashMapExt};

use crate::terraform::{Address, Configuration, Mode, Origin, Resource};

pub struct AwsInventory<'a> {
    configuration: &'a Configuration,
    by_kind: HashMap<&'a str, Vec<&'a Resource>>,
    /// The managed resources of AWS, by address.
    managed: HashMap<&'a str, &'a Resource>,
    /// Whether the first resource comes after the second, for each pair that was asked about.
    waits: RefCell<HashMap<[Address; 2], bool>>,
}

impl<'a> AwsInventory<'a> {
    pub fn new(configuration: &'a Configuration) -> Self {
        let mut by_kind: HashMap<_, Vec<_>> = HashMap::new();
        let mut managed = HashMap::new();
        for resource in &configuration.resources {
            by_kind.entry(resource.address.kind()).or_default().push(resource);
            if resource.address.is_managed() && resource.address.kind().starts_with("aws_") {
                managed.insert(resource.address.as_str(), resource);
            }
        }
        Self { configuration, by_kind, managed, waits: RefCell::default() }
    }

    /// Whether there is a resource or a data source of this type.
    pub fn has_any(&self, kind: &str) -> bool {
        self.by_kind.contains_key(kind)
    }

    pub fn is_made(&self, id: &str) -> bool {
        self.managed.contains_key(id)
    }

    /// The managed resource with this address.
    pub fn made(&self, id: &str) -> Option<&'a Resource> {
        self.managed.get(id).copied()
    }

    /// Whether `other` is there when `resource` is created. It is after an EKS cluster, which takes far longer to make.
    pub fn comes_after(&self, resource: &Resource, other: &Resource) -> bool {
        let follow = || {
            let dependencies = self.configuration.dependencies.of(&resource.address);
            let clusters = self.all(&["aws_eks_cluster"]).into_iter().filter(|it| it.origin == Origin::Source);
            clusters.chain([other]).any(|it| dependencies.on(&it.address).is_some())
        };
        *self.waits.borrow_mut().entry([resource.address.clone(), other.address.clone()]).or_insert_with(follow)
    }

    /// The managed resources of these types.
    pub fn all(&self, kinds: &[&'a str]) -> Vec<&'a Resource> {
        kinds.iter().flat_map(|kind| self.of(Mode::Managed, kind)).collect()
    }

    pub fn data(&self, kind: &'a str) -> Vec<&'a Resource> {
        self.of(Mode::Data, kind).collect()
    }

    fn of(&self, mode: Mode, kind: &'a str) -> impl Iterator<Item = &'a Resource> {
        self.by_kind.get(kind).into_iter().flatten().copied().filter(move |resource| resource.address.mode() == mode)
    }

    /// The same, only if applying this root module creates it.
    pub fn made_now(&self, id: &str) -> Option<&Resource> {
        self.made(id).filter(|it| it.origin == Origin::Source && !self.configuration.is_of_other_root(it))
    }

    /// The region of the root module's provider without an alias.
    pub fn main_region(&self) -> Option<&'a str> {
        let mut providers = self.configuration.providers.iter();
        let provider = providers.find(|provider| provider.name == "aws" && provider.body.get("alias").is_none());
        provider?.body.get("region")?.as_str()
    }
}
