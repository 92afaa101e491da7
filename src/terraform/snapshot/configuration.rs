//! A snapshot as a root module of its own, or laid over one that was evaluated from its source.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::link::Links;
use super::versions::TemplateVersions;
use super::{Data, PlanSide, Snapshot, StateRecord, USE_THE_SOURCE};
use crate::source::Diagnostic;
use crate::terraform::address::without_keys;
use crate::terraform::collection::{Entry, ObjectKind};
use crate::terraform::{Answers, AttributeStep, Configuration, Mode, Origin, Provider, Reference, Resource, Value};
use crate::wording;

/// Attributes that AWS picks when the source does not, and that decide where a connection can go.
const PICKED: [&str; 6] =
    ["availability_zone", "cidr_block", "ipv6_cidr_block", "private_ip", "private_zone", "region"];

/// Resources that exist mostly to hold provisioners.
const SCRIPT_HOLDERS: [&str; 2] = ["null_resource", "terraform_data"];

impl Snapshot {
    /// Its resources, with those of `states` around them, and a doubt for each thing that it cannot show.
    pub fn configuration(&self, stage: PlanSide, states: &[Arc<Snapshot>]) -> (Configuration, Vec<Diagnostic>) {
        if self.is_plan() && !self.is_later_plan() {
            let problem =
                "this is a first plan, in which every ID is unknown, so it does not say what connects to what";
            return (Configuration::default(), vec![Diagnostic::warning(problem).help(USE_THE_SOURCE)]);
        }
        let (mut configuration, mut links) = (Configuration::default(), Links::default());
        self.add_resources(stage, Origin::Recorded, &mut configuration, &mut links);
        configuration.providers.extend(self.provider());
        self.add_named_secrets(&mut configuration);
        finish(&mut configuration, states, links);
        (configuration, self.unseen_provisioners(stage))
    }

    fn add_resources(&self, stage: PlanSide, origin: Origin, configuration: &mut Configuration, links: &mut Links) {
        let (records, first) = (self.records(stage), configuration.resources.len());
        let prefix = if origin == Origin::OtherRoot { format!("{}:", self.path) } else { String::new() };
        let (provider, versions) = (self.provider(), TemplateVersions::of(records));
        let resolve = |address: &str, attribute: &str| {
            let index = *records.by_address.get(address)?;
            let path = [AttributeStep::Name(attribute.into())].into();
            Some(Reference { address: records.all[index].address(&prefix, first + index), path })
        };
        for (index, record) in records.all.iter().enumerate() {
            let (address, mut data) = (record.address(&prefix, first + index), self.tidied(record));
            data.collect_secrets(&mut configuration.secrets);
            versions.hide_older(&mut data);
            links.take(&address, &mut data, &|name| self.block_of(record).is_some_and(|block| block.sets(name)));
            let body = self.view(&address.as_str()[prefix.len()..]).resolving(&resolve).value(&data, None);
            configuration.resources.push(Resource {
                address,
                span: body.span().clone(),
                body,
                may_exist: None,
                provisioners: Vec::new(),
                provider: provider.clone(),
                // Nothing is applied from a record, so its inline rules overwrite no separate ones.
                ignored_arguments: vec!["all".into()],
                origin,
            });
        }
    }

    fn add_named_secrets(&self, configuration: &mut Configuration) {
        let named = self.variables.values().chain(self.outputs.values());
        for value in named {
            value.collect_secrets(&mut configuration.secrets);
        }
    }

    /// A state has no provider block, but the ARN of a VPC or an instance has the region in it.
    fn provider(&self) -> Option<Arc<Provider>> {
        let kinds = ["aws_instance", "aws_autoscaling_group", "aws_eks_cluster", "aws_subnet"];
        let region_of = |record: &StateRecord| Some(record.data().text("arn")?.split(':').nth(3)?.to_owned());
        let recorded = || kinds.iter().flat_map(|kind| self.before.of_kind(kind)).find_map(region_of);
        let region = Data::Text(self.region.clone().or_else(recorded)?);
        let body = self.view("provider.aws").value(&Data::Map(BTreeMap::from([("region".to_owned(), region)])), None);
        Some(Arc::new(Provider { name: "aws".to_owned(), body }))
    }

    /// A plan says where there are provisioners but not whom they connect to, and a state says neither.
    fn unseen_provisioners(&self, stage: PlanSide) -> Vec<Diagnostic> {
        let may_provision = |record: &&StateRecord| match self.block_of(record) {
            Some(block) => block.runs_commands_remotely(),
            None => {
                SCRIPT_HOLDERS.contains(&record.kind.as_str())
                    && record.depends_on.iter().any(|other| other.split('.').contains(&"aws_instance"))
            }
        };
        let blocks = self.records(stage).managed().filter(may_provision).map(StateRecord::block).unique();
        let doubt = |block| format!("`{block}` may set machines up with a provisioner, which only the source shows");
        blocks.map(|block| Diagnostic::warning(doubt(block)).help(USE_THE_SOURCE)).collect()
    }

    /// Gives the source's resources what the plan knows of them.
    fn complete(&self, configuration: &mut Configuration, links: &mut Links) {
        self.add_named_secrets(configuration);
        let provider = self.provider();
        for resource in &mut configuration.resources {
            // The region may have come from the environment.
            if resource.region().is_none() && resource.address.kind().starts_with("aws_") {
                resource.provider = resource.provider.take().or(provider.clone());
            }
            let Some(mut data) = self.planned_arguments(&resource.address) else { continue };
            data.collect_secrets(&mut configuration.secrets);
            links.take(&resource.address, &mut data, &|name| resource.get(name).is_some());
            let name = (resource.address.mode() == Mode::Data).then_some("name");
            let picked = PICKED.into_iter().chain(name).filter(|name| resource.get(name).is_none());
            let picked = picked.filter_map(|name| Some((name.to_owned(), data.remove(name).filter(Data::is_known)?)));
            let picked: BTreeMap<_, _> = picked.collect();
            if !picked.is_empty() && resource.address.kind().starts_with("aws_") {
                let picked = self.view(resource.address.as_str()).value(&Data::Map(picked), None);
                let entries: Vec<Entry> = [resource.body.entries(), picked.entries()].concat();
                resource.body = Value::object(ObjectKind::Object, entries, resource.body.span());
            }
        }
    }

    /// A doubt if the plan was made from other source. Instances are counted, as their keys may be spelt differently.
    fn mismatch(&self, configuration: &mut Configuration) -> Option<Diagnostic> {
        let own = configuration.resources.iter().filter(|it| !configuration.is_of_other_root(it));
        let managed = own.filter(|it| it.address.is_managed());
        let block = |resource: &Resource| without_keys(resource.address.as_str());
        let open: HashSet<String> = managed.clone().filter(|it| it.may_exist.is_some()).map(block).collect();
        let unread =
            configuration.missing_modules.iter().map(|module| without_keys(&module.address) + ".").collect_vec();
        let is_compared = |block: &String| !open.contains(block) && !unread.iter().any(|it| block.starts_with(it));
        let written = managed.map(block).filter(is_compared).counts();
        let planned = self.records(PlanSide::After).managed().map(|record| without_keys(&record.block()));
        // What a `removed` block forgets stays in the world, and is in no source.
        let is_declared = |block: &String| self.blocks.is_empty() || self.blocks.contains_key(block);
        let planned = planned.filter(is_compared).filter(is_declared).counts();

        let exceeding = |more: &HashMap<String, usize>, fewer: &HashMap<String, usize>| {
            let blocks = more.iter().filter(|(block, count)| fewer.get(*block).is_none_or(|other| other < count));
            let blocks = blocks.map(|(block, _)| format!("`{block}`")).sorted().collect_vec();
            (!blocks.is_empty()).then(|| wording::list(&blocks, 3))
        };
        let (path, help) = (&self.path, "make the plan again, from this source and without `-target`");
        if let Some(blocks) = exceeding(&written, &planned) {
            let problem = format!("the source has instances of {blocks} that {path} lacks");
            configuration.notices.push(Diagnostic::warning(problem).help(help));
        }
        let blocks = exceeding(&planned, &written)?;
        Some(Diagnostic::warning(format!("{path} has instances of {blocks} that the source lacks")).help(help))
    }

    /// This root module's own state would put a second, older copy of everything beside the source.
    fn is_state_of(&self, configuration: &Configuration) -> bool {
        let own = configuration.managed();
        let shared = own.clone().filter(|it| self.before.get(it.address.as_str()).is_some()).count();
        2 * shared > own.count().max(self.before.managed().count())
    }
}

/// Adds to an evaluated root module what its plan knows of its resources, and the resources of other roots.
/// Gives a doubt if the plan holds more than the source.
pub fn lay_over(configuration: &mut Configuration, answers: &Answers) -> Option<Diagnostic> {
    if answers.plan.is_none() && answers.states.is_empty() {
        return None;
    }
    let mut links = Links::default();
    let doubt = answers.plan.as_ref().and_then(|plan| {
        plan.complete(configuration, &mut links);
        plan.mismatch(configuration)
    });
    finish(configuration, &answers.states, links);
    doubt
}

fn finish(configuration: &mut Configuration, states: &[Arc<Snapshot>], mut links: Links) {
    for state in states.iter().filter(|state| state.is_state_of(configuration)).collect_vec() {
        let problem = format!("{} looks like this root module's own state, but is read as another's", state.path);
        let help = "check its own state alone, or give a plan against it with `--plan`";
        configuration.notices.push(Diagnostic::warning(problem).help(help));
    }
    for state in states {
        state.add_resources(PlanSide::Before, Origin::OtherRoot, configuration, &mut links);
        state.add_named_secrets(configuration);
    }
    for resource in &mut configuration.resources {
        if let Some(linked) = links.in_body(&resource.address, &resource.body) {
            resource.body = linked;
        }
        let provisioners = resource.provisioners.iter_mut();
        for value in provisioners.flat_map(|it| std::iter::once(&mut it.body).chain(&mut it.connection)) {
            if let Some(linked) = links.in_value(value) {
                *value = linked;
            }
        }
    }
    configuration.recorded_hosts = links.hosts();
    configuration.secrets.sort_unstable();
    configuration.secrets.dedup();
}
